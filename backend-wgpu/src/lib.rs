//! Backend `wgpu`: kernels as compute shaders on Metal, Vulkan, DirectX 12 or a browser's WebGPU.
//!
//! [`percell_gpu`] runs them. This crate gives it a planner and a device:
//!
//! | Step | Module |
//! | --- | --- |
//! | Decide which bindings hold the arrays, and the shape of a work group | `plan`, `placement`, `spill` |
//! | Write a naga module for that, and compile it | `shader`, `uniform`, `pipeline` |
//! | Allocate, upload and read back | `bindings`, `transfer` |
//! | Dispatch a chunk | `device` |
//! | Have the GPU write down whether all of it was done | `status` |

#![deny(unsafe_code)]

mod bindings;
#[cfg(target_arch = "wasm32")]
mod browser;
mod context;
mod device;
mod grid;
mod offline;
mod open;
mod options;
mod pipeline;
mod placement;
mod plan;
mod shader;
mod signal;
mod spill;
mod status;
#[cfg(test)]
mod tests;
mod transfer;
mod uniform;

use std::fmt;
use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::{Array, Backend, Capabilities, DeviceBuffer, Program, Report};
use percell_core::host::DefaultFloats;
use percell_core::ir::Module;
use percell_gpu::{Buffer, GpuProgram, Planner, Runtime, Workarounds};

pub use offline::Offline;
pub use options::Options;
pub use shader::Language;
#[cfg(target_arch = "wasm32")]
pub use wgpu::webgpu::{GpuBuffer, GpuDevice};

const NAME: &str = "wgpu";

/// Chromium allows WGSL 127 levels, and counts a statement and its block apart. A shader adds a few of its own.
const MAX_WGSL_NESTING: usize = 56;

/// A device that has passed its self-test. A clone is the same device.
#[derive(Clone)]
pub struct Wgpu {
    report: Report,
    runtime: Arc<Runtime<device::WgpuDevice>>,
}

impl Wgpu {
    /// Opens a device, which can be used from any thread.
    pub fn open(options: &Options) -> Result<Self> {
        // The driver's threads and the self-test must not get the host's setting.
        let _floats = DefaultFloats::enter();
        open::best(options)
    }

    /// Waits for the runs so far, and frees the memory that is kept for further ones.
    pub fn trim(&self) -> Result<()> {
        self.runtime.trim()
    }
}

/// The name of each GPU that [`Options::gpu`] can pick, best first.
pub fn gpus() -> Vec<String> {
    let _floats = DefaultFloats::enter();
    open::gpus()
}

impl Backend for Wgpu {
    fn report(&self) -> &Report {
        &self.report
    }

    fn capabilities(&self) -> Capabilities {
        let workarounds = self.runtime.device.profile.workarounds;
        let mut capabilities = workarounds.restrict(Capabilities::shader());
        if cfg!(target_arch = "wasm32") {
            capabilities.max_nesting = Some(MAX_WGSL_NESTING);
        }
        capabilities
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        let settings = self.runtime.device.profile.settings();
        if settings.workarounds.contains(Workarounds::LIMIT_SHADER_SIZE) {
            spill::Spill::of(&module).check_accesses(&module)?;
        }
        Ok(Box::new(GpuProgram::new(&self.runtime, module, settings)?))
    }

    fn owns(&self, buffer: &dyn DeviceBuffer) -> bool {
        Buffer::of(buffer, &self.runtime).is_ok()
    }

    fn upload(&self, array: Array<'_>) -> Result<Option<Box<dyn DeviceBuffer>>> {
        Buffer::upload(&self.runtime, array)
    }
}

impl fmt::Debug for Wgpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Wgpu").field(&self.report).finish()
    }
}
