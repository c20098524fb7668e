//! Backends `gles2`, `gles3` and `gles31`: kernels as OpenGL ES shaders.
//!
//! [`percell_gpu`] runs them. This crate gives it a planner and a device:
//!
//! | Step | Module |
//! | --- | --- |
//! | Decide where the arguments go, and the results | `plan`, `placement`, `pass`, `layout` |
//! | Write a shader for that | `glsl`, `uniform` |
//! | Upload | `upload`, `transfer` |
//! | Draw or dispatch a chunk | `submit` |
//! | Have the GPU write down whether all of it was done | `status` |
//! | Keep the results, and read them back | `array`, `readback` |
//!
//! Only `gl` and `egl` call the driver, and only `context` hands out the means to.

mod array;
mod context;
mod device;
mod egl;
mod gl;
mod glsl;
mod interop;
mod layout;
mod offline;
mod open;
mod options;
mod pass;
mod placement;
mod plan;
mod profile;
mod readback;
mod status;
mod submit;
mod transfer;
mod uniform;
mod upload;

use std::ffi::{CStr, c_void};
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::thread::ThreadId;

use percell_core::Result;
use percell_core::backend::{Array, Backend, Capabilities, DeviceBuffer, Program, Report};
use percell_core::host::DefaultFloats;
use percell_core::ir::Module;
use percell_gpu::{Buffer, GpuProgram, Planner, Runtime};

use context::Context;
use device::GlDevice;
pub use interop::{Texture, TextureFormat};
pub use offline::Offline;
pub use options::{Options, Tier};

/// An OpenGL ES device that has passed its self-test. A clone is the same device.
#[derive(Clone)]
pub struct Gles {
    report: Report,
    /// Copies a result that is in quads to a texture that an app can use.
    unpacker: Arc<OnceLock<Result<GpuProgram<GlDevice>>>>,
    runtime: Arc<Runtime<GlDevice>>,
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
        self.runtime.device.profile.tier
    }

    /// Waits for the runs so far, and frees the memory that is kept for further ones.
    pub fn trim(&self) -> Result<()> {
        self.runtime.trim()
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
        self.runtime.device.profile.workarounds.restrict(self.tier().capabilities())
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        let settings = self.runtime.device.profile.settings();
        Ok(Box::new(GpuProgram::new(&self.runtime, module, settings)?))
    }

    fn owns(&self, buffer: &dyn DeviceBuffer) -> bool {
        Buffer::of(buffer, &self.runtime).is_ok()
    }

    fn upload(&self, array: Array<'_>) -> Result<Option<Box<dyn DeviceBuffer>>> {
        Buffer::upload(&self.runtime, array)
    }

    fn thread(&self) -> Option<ThreadId> {
        self.runtime.device.context.app_thread()
    }
}

impl fmt::Debug for Gles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gles").field(&self.report).finish()
    }
}
