//! Backend `cpu`: a scalar interpreter on rayon's threads.
//!
//! It is the reference that other backends are compared with, so it is written to be read.

#![forbid(unsafe_code)]

mod interpreter;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use percell_core::Result;
use percell_core::backend::{Backend, DeviceKind, Launch, Program, Report, Storage, Target};
use percell_core::ir::Module;

use interpreter::Interpreter;

/// A run of this many cells or fewer stays on one thread.
const CELLS_PER_TASK: usize = 256;

/// The reference backend.
#[derive(Debug)]
pub struct Cpu {
    report: Report,
}

impl Default for Cpu {
    fn default() -> Self {
        let report = Report::new("cpu", "scalar interpreter", DeviceKind::Cpu);
        Self { report: report.with("threads", rayon::current_num_threads()) }
    }
}

impl Backend for Cpu {
    fn report(&self) -> &Report {
        &self.report
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        Ok(Box::new(Interpreted(module)))
    }
}

struct Interpreted(Module);

impl Program for Interpreted {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        Storage::run_on_host(self, self.0.outputs(), launch)
    }

    fn run_into(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<()> {
        let run = Run { module: &self.0, launch, failed: AtomicBool::new(false) };
        run.cells(0, launch.cells(), targets.iter_mut().map(Target::reborrow).collect())
    }
}

struct Run<'a> {
    module: &'a Module,
    launch: &'a Launch<'a>,
    failed: AtomicBool,
}

impl Run<'_> {
    /// Computes `count` cells from index `first`; `targets` hold just those.
    fn cells(&self, first: usize, count: usize, mut targets: Vec<Target<'_>>) -> Result<()> {
        let outputs = self.module.outputs();
        if self.failed.load(Relaxed) {
            return Ok(());
        }
        if count > CELLS_PER_TASK {
            let half = count / 2;
            let halves = targets.into_iter().zip(outputs);
            let (low, high) =
                halves.map(|(it, output)| it.split_at(half * output.components())).unzip();
            let (low, high) = rayon::join(
                || self.cells(first, half, low),
                || self.cells(first + half, count - half, high),
            );
            return low.and(high);
        }

        let mut interpreter = Interpreter::new(self.module, self.launch);
        for offset in (0..count).take_while(|_| !self.failed.load(Relaxed)) {
            self.launch.proceed()?;
            let cell = interpreter.run(self.launch.cell(first + offset));
            let mut components = cell.inspect_err(|_| self.failed.store(true, Relaxed))?;
            for (target, output) in targets.iter_mut().zip(outputs) {
                let places = offset * output.components()..(offset + 1) * output.components();
                for (place, component) in places.zip(&mut components) {
                    match target {
                        Target::Floats(floats) if component.is_nan() => floats[place] = f32::NAN,
                        Target::Floats(floats) => floats[place] = component,
                        Target::Bytes(bytes) => bytes[place] = component as u8,
                    }
                }
            }
        }
        self.launch.advance(count);
        Ok(())
    }
}
