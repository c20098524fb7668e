//! An array that stays on the device.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use percell_core::backend::{Array, Data, DeviceBuffer, Target};
use percell_core::data::Element;
use percell_core::future::{BoxFuture, block_on, may_block};
use percell_core::{Error, ErrorKind, Result};

use crate::device::{ArrayOf, peek_patiently};
use crate::runtime::{PendingRun, RunStatus};
use crate::{Device, Runtime, wait_until_idle};

/// A result, an upload, or an array of the app's.
pub struct Buffer<D: Device> {
    /// Its memory.
    pub array: ArrayOf<D>,
    /// The type of its elements.
    pub element: Element,
    /// How many there are.
    pub count: usize,
    pub(crate) status: RunStatus,
    /// Last, so that the array is freed while the device lives.
    pub(crate) runtime: Arc<Runtime<D>>,
}

impl<D: Device> Buffer<D> {
    /// A buffer that is known to be sound, such as a texture of the app's.
    pub fn new(owner: &Arc<Runtime<D>>, array: ArrayOf<D>, element: Element, count: usize) -> Self {
        Self { array, element, count, status: Arc::new(Ok(()).into()), runtime: owner.clone() }
    }

    /// [`Backend::upload`](percell_core::backend::Backend::upload).
    pub fn upload(
        runtime: &Arc<Runtime<D>>,
        array: Array<'_>,
    ) -> Result<Option<Box<dyn DeviceBuffer>>> {
        let Data::Host(elements) = array.data else { return Ok(None) };
        block_on(runtime.enter(async {
            let (stored, record) = runtime.device.upload(array.shape, elements).await?;
            let mut buffer = Self::new(runtime, stored, elements.element(), elements.count());
            if let Some(record) = record {
                let run = PendingRun::new(vec![record], Vec::new(), None);
                buffer.status = runtime.track(run).await?;
            }
            Ok(Some(Box::new(buffer) as _))
        }))
    }

    /// `buffer`, or an error unless it is one of this runtime's.
    pub fn of<'a>(buffer: &'a dyn DeviceBuffer, runtime: &Arc<Runtime<D>>) -> Result<&'a Self> {
        let buffer = (buffer as &dyn Any).downcast_ref::<Self>();
        let foreign = || Error::new(ErrorKind::Argument, "the buffer belongs to another device");
        buffer.filter(|it| Arc::ptr_eq(&it.runtime, runtime)).ok_or_else(foreign)
    }

    /// The device that it is on.
    pub fn device(&self) -> &D {
        &self.runtime.device
    }

    /// Follows its run, without keeping its memory.
    pub fn watch(&self) -> Watch<D> {
        Watch { status: self.status.clone(), runtime: self.runtime.clone() }
    }

    /// Tries to find it sound without a readback. A task that awaits a frame waits for the GPU first.
    async fn settles_unread(&self) -> Result<bool> {
        let (queue, peek) = (self.runtime.device.queue(), || self.runtime.peek(&self.status));
        if may_block().await {
            return peek();
        }
        if self.element != Element::U8 {
            return Ok(false);
        }
        peek()?;
        wait_until_idle(queue).await?;
        Ok(peek_patiently(queue, || Ok(peek()?.then_some(()))).await?.is_some())
    }

    async fn wait_and_read(&self, target: Option<Target<'_>>) -> Result<()> {
        let out = target.map(|it| it.bytes_for(self.element, self.count)).transpose()?;
        let work = async {
            if D::AVOIDS_READBACK && out.is_none() && self.settles_unread().await? {
                return Ok(());
            }
            let copy = out.map(|out| self.runtime.device.read(&self.array, out));
            self.runtime.wait_for(&self.status).await?;
            if let Some(copy) = copy { copy.await } else { Ok(()) }
        };
        self.runtime.enter(work).await.map_err(|error| match error.kind() {
            ErrorKind::DeviceLost => {
                Error::new(error.kind(), format!("this buffer is stale: {}", error.message()))
                    .with_help("open the device again, and compute the buffer anew")
            }
            _ => error,
        })
    }
}

/// The status of a result that was shown rather than read, so that a fault can still be reported.
pub struct Watch<D: Device> {
    status: RunStatus,
    runtime: Arc<Runtime<D>>,
}

impl<D: Device> Watch<D> {
    /// Whether the result is known to be sound by now, or its fault. This neither waits nor reads back.
    pub fn peek(&self) -> Result<bool> {
        match self.status.get() {
            Some(outcome) => outcome.clone().map(|()| true),
            None => self.runtime.device.enter(|| self.runtime.peek(&self.status)),
        }
    }

    /// Waits for the result, and reports any fault.
    pub fn wait(&self) -> Result<()> {
        block_on(self.runtime.enter(self.runtime.wait_for(&self.status)))
    }
}

impl<D: Device> DeviceBuffer for Buffer<D> {
    fn read(&self, target: Target<'_>) -> Result<()> {
        block_on(self.wait_and_read(Some(target)))
    }

    fn wait(&self) -> Result<()> {
        block_on(self.wait_and_read(None))
    }

    fn read_async<'a>(&'a self, target: Option<Target<'a>>) -> BoxFuture<'a, Result<()>> {
        Box::pin(self.wait_and_read(target))
    }
}

impl<D: Device> fmt::Debug for Buffer<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer([{:?}; {}])", self.element, self.count)
    }
}
