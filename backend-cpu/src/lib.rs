//! Backend `cpu`: a scalar interpreter on rayon's threads, or in WebAssembly on its caller's.
//!
//! It is the reference that other backends are compared with, so it is written to be read.

#![forbid(unsafe_code)]

mod interpreter;
#[cfg_attr(target_arch = "wasm32", path = "no_threads.rs")]
mod threads;

use percell_core::Result;
use percell_core::backend::{
    Backend, Capabilities, DeviceKind, Launch, Program, Report, Storage, Target,
};
use percell_core::data::Element;
use percell_core::ir::{Extension, Module};

/// The reference backend.
#[derive(Debug)]
pub struct Cpu {
    report: Report,
}

impl Default for Cpu {
    fn default() -> Self {
        let report = Report::new("cpu", "scalar interpreter", DeviceKind::Cpu);
        Self { report: report.with("threads", threads::count()) }
    }
}

impl Backend for Cpu {
    fn report(&self) -> &Report {
        &self.report
    }

    fn capabilities(&self) -> Capabilities {
        let mut capabilities = Capabilities::default();
        capabilities.outputs = vec![Element::I32, Element::U32, Element::F64];
        capabilities.with(Extension::DoublePrecision).with(Extension::Checks)
    }

    fn addition_time(&self) -> Option<f32> {
        Some(5.0)
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        Ok(Box::new(Interpreted(module)))
    }
}

/// A program of this backend. In WebAssembly, `simd` falls back on one.
#[doc(hidden)]
pub struct Interpreted(Module);

impl Interpreted {
    pub fn new(module: Module) -> Self {
        Self(module)
    }

    pub fn module(&self) -> &Module {
        &self.0
    }
}

impl Program for Interpreted {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        Storage::run_on_host(self, self.0.outputs(), launch)
    }

    fn run_into(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<()> {
        threads::run(&self.0, launch, targets)
    }

    #[cfg(target_arch = "wasm32")]
    fn run_into_async<'a>(
        &'a self,
        launch: &'a Launch<'a>,
        targets: &'a mut [Target<'_>],
    ) -> percell_core::future::BoxFuture<'a, Result<()>> {
        Box::pin(threads::run_in_slices(&self.0, launch, targets))
    }
}

/// Writes a cell's components as the cell at `offset` of each target.
fn store(
    module: &Module,
    targets: &mut [Target<'_>],
    offset: usize,
    mut components: impl Iterator<Item = f64>,
) {
    for (target, output) in targets.iter_mut().zip(module.outputs()) {
        let places = offset * output.components()..(offset + 1) * output.components();
        for (place, component) in places.zip(&mut components) {
            target.set(place, if component.is_nan() { f64::NAN } else { component });
        }
    }
}
