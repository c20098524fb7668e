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
//! Only `gl` and `egl` call the driver, and only `context` hands out the means to. In a browser the driver is
//! WebGL, and `web` takes the place of `egl`, `system` and `interop`.

mod array;
mod context;
mod device;
#[cfg(not(target_arch = "wasm32"))]
mod egl;
mod gl;
mod glsl;
#[cfg(not(target_arch = "wasm32"))]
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
#[cfg(not(target_arch = "wasm32"))]
mod system;
mod transfer;
mod uniform;
mod upload;
#[cfg(target_arch = "wasm32")]
mod web;

use std::fmt;
use std::sync::Arc;
use std::thread::ThreadId;

use percell_core::Result;
use percell_core::backend::{Array, Backend, Capabilities, DeviceBuffer, Program, Report};
use percell_core::ir::Module;
use percell_gpu::{Buffer, GpuProgram, Planner, Runtime};

use device::GlDevice;
#[cfg(not(target_arch = "wasm32"))]
pub use interop::{Texture, TextureFormat};
pub use offline::Offline;
pub use options::{Options, Tier};
#[cfg(not(target_arch = "wasm32"))]
pub use system::gpus;
#[cfg(target_arch = "wasm32")]
pub use web::{Alpha, Frame, WebGl};

/// Whether the driver is a browser's WebGL.
const IS_WEB: bool = cfg!(target_arch = "wasm32");

/// An OpenGL ES device that has passed its self-test. A clone is the same device.
#[derive(Clone)]
pub struct Gles {
    report: Report,
    /// Copies a result that is in quads to a texture that an app can use.
    #[cfg(not(target_arch = "wasm32"))]
    unpacker: Arc<std::sync::OnceLock<Result<GpuProgram<GlDevice>>>>,
    runtime: Arc<Runtime<GlDevice>>,
}

impl Gles {
    /// The tier that it runs.
    pub fn tier(&self) -> Tier {
        self.runtime.device.profile.tier
    }

    /// Waits for the runs so far, and frees the memory that is kept for further ones.
    pub fn trim(&self) -> Result<()> {
        self.runtime.trim()
    }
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
