//! Backends `gles2`, `gles3` and `gles31`: kernels as OpenGL ES shaders.
//!
//! A run goes through these modules:
//!
//! | Step | Module |
//! | --- | --- |
//! | Choose how many cells an invocation computes, and which loads share a fetch | [`percell_core::gpu`] |
//! | Decide where the arguments go, and the results | `placement`, `pass`, `layout` |
//! | Write and compile a shader for that, or reuse one | `glsl`, `program` |
//! | Upload | `upload`, `transfer` |
//! | Draw or dispatch, in pieces that a watchdog allows | `run`, `pieces`, `uniform` |
//! | Find out later whether all of it was done | `verdict` |
//! | Keep the results, and read them back | `buffer`, `readback` |
//!
//! Only `gl` and `egl` call the driver, and only `context` hands out the means to.

mod buffer;
mod context;
mod egl;
mod gl;
mod glsl;
mod interop;
mod kernel;
mod layout;
mod offline;
mod open;
mod options;
mod pass;
mod pieces;
mod placement;
mod profile;
mod program;
mod readback;
mod run;
mod self_test;
mod transfer;
mod uniform;
mod upload;
mod verdict;
mod workarounds;

use std::ffi::{CStr, c_void};
use std::fmt;
use std::sync::{Arc, OnceLock};

use percell_core::Result;
use percell_core::backend::{Array, Backend, Capabilities, Data, DeviceBuffer, Program, Report};
use percell_core::gpu::fit_for_software;
use percell_core::host::DefaultFloats;
use percell_core::ir::Module;

use context::Context;
pub use interop::{Texture, TextureFormat};
pub use offline::Offline;
pub use options::{Options, Tier};

/// An OpenGL ES device that has passed its self-test. A clone is the same device.
#[derive(Clone)]
pub struct Gles {
    report: Report,
    profile: profile::Profile,
    /// Copies a result that is in quads to a texture that an app can use.
    unpacker: Arc<OnceLock<program::Compiled>>,
    context: Arc<Context>,
}

impl Gles {
    /// Opens a device with a headless context of its own. It can be used from any thread, and
    /// leaves the caller's current context alone.
    pub fn open(options: &Options) -> Result<Self> {
        // The driver's threads and the self-test must not get the host's setting.
        let _floats = DefaultFloats::enter();
        open::best(options)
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
    /// device, its programs or its buffers live.
    pub unsafe fn adopt(
        mut loader: impl FnMut(&CStr) -> *const c_void,
        options: &Options,
    ) -> Result<Self> {
        let _floats = DefaultFloats::enter();
        // SAFETY: the caller's promise.
        let context = unsafe { Context::adopt(&mut loader) }?;
        let device = open::on(context.clone(), options, || Ok(context.clone()))?;
        device.trim().map(|()| device)
    }

    /// [Adopts](Self::adopt) the context that the system's EGL has current on this thread.
    pub fn adopt_egl(options: &Options) -> Result<Self> {
        // SAFETY: that loader gives the current context's functions, and they stay loaded.
        unsafe { Self::adopt(egl::current_loader()?, options) }
    }

    /// The tier that it runs.
    pub fn tier(&self) -> Tier {
        self.profile.tier
    }

    /// Waits for the runs so far, and frees the memory that is kept for further ones.
    pub fn trim(&self) -> Result<()> {
        self.context.with(|driver| {
            driver.ledger.settle_all(&mut driver.gl);
            driver.gl.trim();
            Ok(())
        })
    }
}

/// The name of each GPU that [`Options::gpu`] can pick. If one is `unusable`, or there is none,
/// opening a device says why.
pub fn gpus() -> Vec<String> {
    let _floats = DefaultFloats::enter();
    let name = |gpu| Context::create(gpu).map_or("unusable".into(), |it| it.info.renderer.clone());
    egl::gpus().into_iter().flatten().map(name).collect()
}

impl Backend for Gles {
    fn report(&self) -> &Report {
        &self.report
    }

    fn capabilities(&self) -> Capabilities {
        self.profile.tier.capabilities()
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        let module = if self.profile.is_software { fit_for_software(module)? } else { module };
        let kernel = kernel::Kernel::new(module, self.profile);
        Ok(Box::new(program::Compiled::new(self.context.clone(), kernel)))
    }

    fn owns(&self, buffer: &dyn DeviceBuffer) -> bool {
        buffer::Buffer::of(buffer, &self.context).is_some()
    }

    fn upload(
        &self,
        Array { shape, data, .. }: Array<'_>,
    ) -> Result<Option<Box<dyn DeviceBuffer>>> {
        let Data::Host(elements) = data else { return Ok(None) };
        Ok(Some(Box::new(upload::resident(&self.context, &self.profile, shape, elements)?)))
    }
}

impl fmt::Debug for Gles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gles").field(&self.report).finish()
    }
}
