//! What only the OpenGL ES backends have: their options, and living in an app's context.
//!
//! ```no_run
//! use percell::gles::{GlesDevice, Options, Tier};
//!
//! let device = GlesDevice::open(&Options::default().tier(Tier::Gles2).packed(true))?;
//! let ramp = device.kernel("function () { return this.thread.x; }").output([3]).build()?;
//! assert_eq!(ramp.run(())?.to_vec()?, [0.0, 1.0, 2.0]);
//! # Ok::<(), percell::Error>(())
//! ```

use std::ffi::{CStr, c_void};
use std::ops::Deref;

use percell_backend_gles::{Gles, Offline};
use percell_core::backend::Storage;
use percell_core::data::Element;
use percell_core::ir::Output;
use percell_core::{Error, ErrorKind, Result};
use percell_signature::{ArrayKind, Values};

use crate::binding::Grid;
use crate::buffer::Contents;
use crate::{Buffer, Device};

pub use percell_backend_gles::{Options, Texture, TextureFormat, Tier, gpus};

/// A [`Device`] that is known to be OpenGL ES. Clones share it.
#[derive(Clone, Debug)]
pub struct GlesDevice {
    device: Device,
    backend: Gles,
}

impl GlesDevice {
    fn new(backend: Gles) -> Self {
        Self { device: Device::with_backend(backend.clone()), backend }
    }

    /// Opens a device with a headless context of its own. It can be used from any thread, and
    /// leaves the caller's current context alone.
    pub fn open(options: &Options) -> Result<Self> {
        Gles::open(options).map(Self::new)
    }

    /// Opens a device on the context that is current on this thread. `loader` gives the address of
    /// a function such as `glDrawArrays`, or null.
    ///
    /// Every call puts the context's state back as it found it. A call from another thread is an
    /// error, and what is dropped there is freed by the next call on this one.
    ///
    /// # Safety
    ///
    /// `loader` must give that context's functions, which must stay callable for as long as the
    /// device, its kernels or its buffers live.
    #[expect(unsafe_code, reason = "only the app can vouch for its function pointers")]
    pub unsafe fn adopt(
        loader: impl FnMut(&CStr) -> *const c_void,
        options: &Options,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Gles::adopt(loader, options) }.map(Self::new)
    }

    /// [Adopts](Self::adopt) the context that the system's EGL has current on this thread, as it
    /// has in an Android app's renderer.
    pub fn adopt_egl(options: &Options) -> Result<Self> {
        Gles::adopt_egl(options).map(Self::new)
    }

    /// The app's texture as an argument, without a copy. An [`Rgba8`](TextureFormat::Rgba8) texture
    /// is a picture, and any other an array of rows.
    ///
    /// The texture stays the app's, and must outlive the buffer. Each run reads what it holds then.
    /// Before OpenGL ES 3.1 its size and format can't be checked, and wrong ones give wrong results.
    pub fn import(&self, texture: Texture) -> Result<Buffer> {
        self.device.check_process("the texture")?;
        let storage = Storage::Device(self.backend.import(texture)?);
        let (element, shape) = texture.array()?;
        let output = match element {
            Element::U8 => Output::Pixel,
            _ => Output::floats(shape.get(2).map_or(1, |&channels| channels as u8)),
        };
        let grid = Grid::new(&[shape[1], shape[0]])?;
        let mut contents = Contents::result(&self.device, grid, output, ArrayKind::Plain)?;
        // The app may draw to it again, so nothing can be assumed of its whole numbers.
        (contents.storage, contents.bound) = (storage.into(), Some(Values::FLOATS));
        Ok(Buffer::new(contents))
    }

    /// The texture that holds a result, without a copy, once the result is known to be whole.
    ///
    /// It stays the buffer's: the app may sample it for as long as the buffer lives, and must not
    /// change its texels or delete it.
    pub fn export(&self, buffer: &Buffer) -> Result<Texture> {
        self.device.check_process("the GPU")?;
        buffer.check_open()?;
        let buffer = buffer.expansion().map_or(buffer, |terms| &terms[0]);
        let Some(Storage::Device(resident)) = buffer.0.storage.get() else {
            return Err(Error::new(
                ErrorKind::Argument,
                "the buffer is in host memory, not a texture",
            ));
        };
        self.backend.export(resident.as_ref()).map_err(|error| buffer.0.lineage.locate(error))
    }

    /// Waits for the runs so far, and frees the memory that is kept for further ones.
    pub fn trim(&self) -> Result<()> {
        self.device.check_process("the GPU")?;
        self.backend.trim()
    }
}

impl Deref for GlesDevice {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

impl From<GlesDevice> for Device {
    fn from(it: GlesDevice) -> Self {
        it.device
    }
}

/// A device with no driver. Its kernels give a tier's shaders by [`code`](crate::Kernel::code), and
/// can't run.
pub fn offline(tier: Tier) -> Device {
    Device::with_backend(Offline::new(tier))
}

#[cfg(doctest)]
#[doc = include_str!("../docs/gles.md")]
struct Manual;
