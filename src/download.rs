//! Waits for a buffer on a GPU, and copies it to the host. Every blocking read wraps these futures.

use std::slice;
use std::sync::Arc;

use percell_core::backend::{Backend, Storage, Target};
use percell_core::data::{ElementVec, Elements};
use percell_core::{Error, ErrorKind, Result};
use percell_signature::{MAX_SCALAR_ELEMENTS, Values};

use crate::argument::Passed;
use crate::read::convert;
use crate::{Argument, Buffer, Task, lock};

/// Copies of buffers on the host. While they are held, reading those buffers waits for nothing.
#[derive(Default)]
pub(crate) struct HostCopies(Vec<Arc<ElementVec>>);

impl HostCopies {
    pub async fn add(&mut self, buffer: &Buffer) -> Result<()> {
        for part in buffer.parts().iter().filter(|it| it.host_elements().is_none()) {
            let mut copy = ElementVec::zeros(part.0.ty.element, part.0.shape.elements())?;
            part.wait_and_read(Some(copy.target())).await?;
            *lock(&part.0.host_copy) = Arc::downgrade(self.0.push_mut(Arc::new(copy)));
        }
        Ok(())
    }
}

impl Buffer {
    /// Starts to copy it to the host, and returns at once. The task gives a buffer with the same
    /// contents, which can be read without waiting for a GPU.
    pub fn fetch(&self) -> Task<Buffer> {
        let buffer = self.clone();
        Task::spawn(&self.0.device, |_| async move { buffer.fetched().await })
    }

    /// [`Self::fetch`], with the buffer in a list.
    #[doc(hidden)]
    pub fn fetch_list(&self) -> Task<Vec<Buffer>> {
        let buffer = self.clone();
        Task::spawn(&self.0.device, |_| async move { Ok(vec![buffer.fetched().await?]) })
    }

    pub(crate) async fn fetched(&self) -> Result<Buffer> {
        self.check_open()?;
        if self.host_elements().is_some() {
            return Ok(self.clone());
        }
        if let Some(Argument(Passed::Structure(structure, leaves))) = &self.0.structure {
            let mut fetched = Vec::new();
            for leaf in leaves {
                fetched.push(match leaf.buffer() {
                    Some(buffer) => Box::pin(buffer.fetched()).await?.into(),
                    None => leaf.clone(),
                });
            }
            return self.0.device.structured(Argument::structure(structure.clone(), fetched));
        }
        let (mut copies, mut contents) = (HostCopies::default(), self.0.like());
        copies.add(self).await?;
        contents.original = match self.expansion() {
            Some(_) => Some(Arc::new(self.on_host()?)),
            None => copies.0.pop().or_else(|| self.host_elements().map(|it| Arc::new(it.to_vec()))),
        };
        contents.ty.is_expansion = false;
        Ok(Buffer::new(contents))
    }

    pub(crate) async fn fetch_all(buffers: &mut [Buffer]) -> Result<()> {
        for buffer in buffers {
            *buffer = buffer.fetched().await?;
        }
        Ok(())
    }

    /// [`Self::wait`], as a future.
    pub(crate) async fn settle(&self) -> Result<()> {
        self.check_open()?;
        let leaves = self.0.structure.iter().flat_map(Argument::buffers);
        for part in Vec::from_iter([self].into_iter().chain(leaves).flat_map(Self::parts)) {
            part.wait_and_read(None).await?;
        }
        Ok(())
    }

    pub(crate) async fn settle_all(buffers: &[Buffer]) -> Result<()> {
        for buffer in buffers {
            buffer.settle().await?;
        }
        Ok(())
    }

    /// The buffers that hold its elements: its terms if it is an expansion, and else itself.
    pub(crate) fn parts(&self) -> &[Buffer] {
        self.expansion().unwrap_or(slice::from_ref(self))
    }

    /// Whether a kernel could read it as scalars if it were a constant, and none has yet.
    pub(crate) fn has_unread_scalars(&self) -> bool {
        self.0.shape.elements() <= MAX_SCALAR_ELEMENTS && self.0.scalars.get().is_none()
    }

    /// Whether a call on `backend` may read it on the host, to pass it on or to measure its values.
    pub(crate) fn may_be_read(&self, backend: &dyn Backend, may_measure: bool) -> bool {
        let is_unknown = (self.0.bound != Some(Values::FLOATS) || self.may_hide_whole_numbers())
            && !self.0.ty.is_image();
        let is_foreign = || self.parts().iter().any(|it| it.data(backend).is_none());
        ((may_measure && is_unknown) || is_foreign()) && !self.is_pending()
    }

    /// Waits for one of its [parts](Self::parts), and copies it to a target of its own element and size.
    pub(crate) async fn wait_and_read(&self, mut target: Option<Target<'_>>) -> Result<()> {
        let copy = lock(&self.0.host_copy).upgrade();
        let on_host = || self.host_elements().or(copy.as_deref().map(ElementVec::elements));
        let is_at_hand =
            self.0.recovery.elements().is_some() || (target.is_some() && on_host().is_some());
        match self.0.storage.get() {
            _ if is_at_hand => {}
            Some(Storage::Device(buffer)) => {
                let outcome = buffer.read_async(target.as_mut().map(Target::reborrow)).await;
                if !self.recover(outcome.map_err(|it| self.0.lineage.locate(it)))? {
                    return Ok(());
                }
            }
            Some(_) => {}
            None => self.recompute()?,
        }
        let pending = || Error::new(ErrorKind::Internal, "a result was read before its call ran");
        target.map_or(Ok(()), |it| copy_to(it, on_host().ok_or_else(pending)?))
    }
}

fn copy_to(target: Target<'_>, elements: Elements<'_>) -> Result<()> {
    convert(elements.bytes().into(), target.bytes_for(elements.element(), elements.count())?);
    Ok(())
}
