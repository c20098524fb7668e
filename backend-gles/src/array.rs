//! An array in the GPU's memory.

use std::sync::Arc;

use percell_core::Result;

use crate::context::{Context, Driver};
use crate::gl::StorageBuffer;
use crate::placement::Residence;
use crate::transfer::Pages;

/// A launch whose arrays on the device are these.
pub type Job<'a> = percell_gpu::Job<'a, Arc<GlArray>>;

/// Waking the context's thread to free less than this costs more than it saves.
const LARGE_ELEMENTS: usize = 1 << 20;

/// An array's memory. A clone shares it.
#[derive(Clone)]
pub enum Backing {
    Textures(Pages),
    Block(Arc<StorageBuffer>),
}

/// A result, an upload, or a texture of the app's.
pub struct GlArray {
    pub backing: Backing,
    /// What was uploaded, if the driver may be unable to give it back.
    pub original: Option<Vec<u8>>,
    /// A copy with one cell a texel, once a result in quads has been exported.
    #[cfg(not(target_arch = "wasm32"))]
    pub unpacked: std::sync::OnceLock<Arc<GlArray>>,
    /// Last, so that the contents have been dropped by the time it is.
    _sweeper: Option<Sweeper>,
}

/// Has a context delete a large array's objects promptly, if its pool doesn't keep them.
struct Sweeper(Arc<Context>);

impl Drop for Sweeper {
    fn drop(&mut self) {
        self.0.sweep_soon();
    }
}

impl GlArray {
    pub fn new(context: &Arc<Context>, backing: Backing, elements: usize) -> Self {
        let _sweeper = (elements >= LARGE_ELEMENTS).then(|| Sweeper(context.clone()));
        Self {
            backing,
            original: None,
            #[cfg(not(target_arch = "wasm32"))]
            unpacked: Default::default(),
            _sweeper,
        }
    }

    pub fn residence(&self) -> Residence {
        match self.backing {
            Backing::Textures(Pages { layout, .. }) => Residence::Textures(layout),
            Backing::Block(_) => Residence::Block,
        }
    }

    /// Copies every element to `out`: a byte, or a word of the device's.
    pub fn read(&self, Driver { gl, readback, .. }: &mut Driver, out: &mut [u8]) -> Result<()> {
        match (&self.original, &self.backing) {
            (Some(original), _) => out.copy_from_slice(original),
            (None, Backing::Block(buffer)) => readback.read(gl, buffer, out)?,
            (None, Backing::Textures(pages)) => pages.read(gl, out)?,
        }
        Ok(())
    }
}
