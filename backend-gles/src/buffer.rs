//! An array on the device.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use percell_core::backend::{DeviceBuffer, Target};
use percell_core::data::Element;
use percell_core::gpu::Verdict;
use percell_core::{Error, ErrorKind, Result};

use crate::context::{Context, Driver};
use crate::gl::{StorageBuffer, Texture};
use crate::layout::Layout;
use crate::placement::Origin;
use crate::transfer;

/// Waking the GPU's thread to free less than this costs more than it saves.
const LARGE_ELEMENTS: usize = 1 << 20;

pub enum Contents {
    Textures { layout: Layout, pages: Vec<Texture> },
    Block(StorageBuffer),
}

/// A result, an upload, or a texture of the app's.
pub struct Buffer {
    pub contents: Contents,
    pub element: Element,
    pub elements: usize,
    pub verdict: Verdict,
    /// What was uploaded, if the driver may be unable to give it back.
    pub original: Option<Vec<u8>>,
    /// A copy with one cell a texel, once a result in quads has been exported.
    pub unpacked: OnceLock<Box<Buffer>>,
    /// Last, so that the contents are in the bin by the time it is dropped.
    pub owner: Owner,
}

/// Keeps the context alive, and has it free a large buffer promptly.
pub struct Owner {
    pub context: Arc<Context>,
    is_large: bool,
}

impl Drop for Owner {
    fn drop(&mut self) {
        if self.is_large {
            self.context.sweep_soon();
        }
    }
}

impl Buffer {
    pub fn new(
        context: &Arc<Context>,
        contents: Contents,
        (element, elements): (Element, usize),
        verdict: Verdict,
    ) -> Self {
        let owner = Owner { context: context.clone(), is_large: elements >= LARGE_ELEMENTS };
        Self {
            contents,
            element,
            elements,
            verdict,
            original: None,
            unpacked: OnceLock::new(),
            owner,
        }
    }

    /// The buffer, if it is one of this context's.
    pub fn of<'a>(buffer: &'a dyn DeviceBuffer, context: &Arc<Context>) -> Option<&'a Self> {
        let buffer = (buffer as &dyn Any).downcast_ref::<Self>();
        buffer.filter(|it| Arc::ptr_eq(&it.owner.context, context))
    }

    pub fn origin(&self) -> Origin {
        match self.contents {
            Contents::Textures { layout, .. } => Origin::Textures(layout),
            Contents::Block(_) => Origin::Block,
        }
    }

    /// Waits for the verdict, and copies every element to `out`: a byte, or a word of the device's.
    pub fn download(&self, driver: &mut Driver, out: &mut [u8]) -> Result<()> {
        let Driver { gl, ledger, readback } = driver;
        ledger.settle(gl, &self.verdict)?;
        match (&self.original, &self.contents) {
            (Some(original), _) => out.copy_from_slice(original),
            (None, Contents::Block(buffer)) => readback.read(gl, buffer, out)?,
            (None, Contents::Textures { layout, pages }) => {
                transfer::read(gl, (*layout, pages), out)?
            }
        }
        Ok(())
    }

    /// Does some work on the buffer, and says so if it went with its context.
    pub fn with<T: Send>(&self, work: impl FnOnce(&mut Driver) -> Result<T> + Send) -> Result<T> {
        self.owner.context.with(work).map_err(|error| match error.kind() {
            ErrorKind::DeviceLost => {
                Error::new(error.kind(), format!("this buffer is stale: {}", error.message()))
                    .with_help("open the device again, and compute the buffer anew")
            }
            _ => error,
        })
    }
}

impl DeviceBuffer for Buffer {
    fn read(&self, target: Target<'_>) -> Result<()> {
        let out = target.bytes_for(self.element, self.elements)?;
        self.with(|driver| self.download(driver, out))
    }

    fn wait(&self) -> Result<()> {
        self.with(|driver| driver.ledger.settle(&mut driver.gl, &self.verdict))
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}s on {}", self.elements, self.element, self.owner.context.info.renderer)
    }
}
