//! Backend `wgpu`: kernels as compute shaders on Metal, Vulkan or DirectX 12.
//!
//! A run goes through these modules:
//!
//! | Step | Module |
//! | --- | --- |
//! | Decide which bindings hold the arrays, and what an invocation does | `placement`, `spill`, `plan` |
//! | Write a naga module for that and compile it, or reuse one | `shader`, `pipeline`, `program` |
//! | Allocate and upload | `arrays`, `pool`, `transfer` |
//! | Dispatch, in pieces that a watchdog allows | `run`, `grid`, `word` |
//! | Find out later whether all of it was done | `tally` |
//! | Keep the results, and read them back | `buffer` |
//!
//! The rules that hold for any GPU are in [`percell_core::gpu`].

#![deny(unsafe_code)]

mod arrays;
mod buffer;
mod context;
mod grid;
mod offline;
mod open;
mod options;
mod pipeline;
mod placement;
mod plan;
mod pool;
mod program;
mod run;
mod self_test;
mod shader;
mod spill;
mod tally;
#[cfg(test)]
mod tests;
mod transfer;
mod word;

use std::fmt;
use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::{Array, Backend, Capabilities, Data, DeviceBuffer, Program, Report};
use percell_core::gpu::fit_for_software;
use percell_core::host::DefaultFloats;
use percell_core::ir::Module;

use buffer::Buffer;
pub use offline::Offline;
pub use options::Options;
pub use shader::Language;

const NAME: &str = "wgpu";

/// A device that has passed its self-test. A clone is the same device.
#[derive(Clone)]
pub struct Wgpu {
    report: Report,
    profile: plan::Profile,
    context: Arc<context::Context>,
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
        self.context.with(|driver| driver.trim())
    }
}

/// The name of each GPU that [`Options::gpu`] can pick, best first.
pub fn gpus() -> Vec<String> {
    let _floats = DefaultFloats::enter();
    open::adapters().iter().flatten().map(|it| open::name(&it.get_info())).collect()
}

impl Backend for Wgpu {
    fn report(&self) -> &Report {
        &self.report
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::shader()
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        let module = if self.profile.is_software { fit_for_software(module)? } else { module };
        let kernel = plan::Kernel::new(module, self.profile);
        Ok(Box::new(program::Compiled::new(self.context.clone(), kernel)?))
    }

    fn owns(&self, buffer: &dyn DeviceBuffer) -> bool {
        Buffer::of(buffer, &self.context).is_some()
    }

    fn upload(&self, array: Array<'_>) -> Result<Option<Box<dyn DeviceBuffer>>> {
        let Data::Host(elements) = array.data else { return Ok(None) };
        Ok(Some(Box::new(Buffer::upload(&self.context, elements)?)))
    }
}

impl fmt::Debug for Wgpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Wgpu").field(&self.report).finish()
    }
}
