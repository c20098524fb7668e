//! Shares a run among rayon's threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use percell_core::Result;
use percell_core::backend::{Launch, Target};
use percell_core::host::{DefaultFloats, has_thread_pool};
use percell_core::ir::Module;

use crate::interpreter::Interpreter;
use crate::store;

/// A run of this many cells or fewer stays on one thread.
const CELLS_PER_TASK: usize = 256;
/// Progress is told this often, so that it moves even in a run of few slow cells.
const CELLS_PER_REPORT: usize = 16;

pub fn count() -> usize {
    if has_thread_pool() { rayon::current_num_threads() } else { 1 }
}

pub fn run(module: &Module, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<()> {
    let run = Run { module, launch, first_failed: AtomicUsize::new(usize::MAX) };
    run.cells(0, launch.cells(), targets.iter_mut().map(Target::reborrow).collect())
}

struct Run<'a> {
    module: &'a Module,
    launch: &'a Launch<'a>,
    /// The least index of a cell that has failed. Cells before it still run, so that the one which
    /// is reported doesn't depend on the threads.
    first_failed: AtomicUsize,
}

impl Run<'_> {
    fn matters(&self, cell: usize) -> bool {
        cell < self.first_failed.load(Relaxed)
    }

    /// Computes `count` cells from index `first`; `targets` hold just those.
    fn cells(&self, first: usize, count: usize, mut targets: Vec<Target<'_>>) -> Result<()> {
        let outputs = self.module.outputs();
        if !self.matters(first) {
            return Ok(());
        }
        if count > CELLS_PER_TASK && !self.launch.is_solo && has_thread_pool() {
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

        // A thread of the pool may have inherited the host's setting.
        let _floats = DefaultFloats::enter();
        let mut interpreter = Interpreter::new(self.module, self.launch);
        for offset in (0..count).take_while(|it| self.matters(first + it)) {
            self.launch.proceed()?;
            let cell = interpreter.run(self.launch.cell(first + offset));
            let components = cell.inspect_err(|_| {
                self.first_failed.fetch_min(first + offset, Relaxed);
            })?;
            store(self.module, &mut targets, offset, components);
            if (offset + 1) % CELLS_PER_REPORT == 0 {
                self.launch.advance(CELLS_PER_REPORT);
            }
        }
        self.launch.advance(count % CELLS_PER_REPORT);
        Ok(())
    }
}
