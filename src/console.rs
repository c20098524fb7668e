//! Prints what a kernel logs. A kernel is pure, so the cells that log are found and then run again, once for
//! each line. That needs nothing of a backend.

use std::sync::Arc;

use percell_core::Result;
use percell_signature::Probe;

use crate::binding::Grid;
use crate::download::HostCopies;
use crate::launch::{CallOptions, Destination, Prepared};
use crate::{Argument, Kernel};

const MAX_CELLS: usize = 8;
const MAX_LINES: usize = 16;

/// Takes each line.
#[derive(Clone)]
pub(crate) struct Console(pub Arc<dyn Fn(&str) + Send + Sync>);

impl std::fmt::Debug for Console {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Console")
    }
}

impl Kernel {
    /// Prints the lines that led to a cell's failure.
    pub(crate) async fn print_failure(
        &self,
        arguments: &[Argument<'_>],
        call: CallOptions<'_>,
    ) -> Result<()> {
        let (programs, mut copies) = (&self.code.programs, HostCopies::default());
        let Prepared { compiled, whole, grid, origin, .. } =
            self.prepare(programs, arguments, call.random, false, &mut copies).await?;
        match compiled.returns.formatter {
            Some(_) => self.print_log(arguments, call, [whole, grid], origin).await,
            None => Ok(()),
        }
    }

    /// Prints the lines of a call that computed a `grid` of the `whole` output, from its `origin`.
    pub(crate) async fn print_log(
        &self,
        arguments: &[Argument<'_>],
        call: CallOptions<'_>,
        [whole, grid]: [Grid; 2],
        origin: [u32; 3],
    ) -> Result<()> {
        let print = |line: String| {
            self.console.as_ref().map_or_else(|| eprintln!("{line}"), |it| it.0(&line))
        };
        let kernel = Self { grid: Some(whole), ..self.clone() };
        let (counts, _) = kernel.probe(arguments, call, (Probe::Count, 0)).await?;
        // A cell that fails gives `-1 - count`. If any does, only those are of interest.
        let any_fails = counts.iter().any(|&it| it < 0.0);
        let counts = counts.iter().map(|&it| if any_fails { -1.0 - it } else { it } as usize);
        let mut cells = counts.enumerate().filter(|it| it.1 > 0);
        for (at, count) in Vec::from_iter(cells.by_ref().take(MAX_CELLS)) {
            let [width, height, _] = grid.size.map(|it| it as usize);
            let place = [at % width, at / width % height, at / width / height];
            let place = Vec::from_iter(
                place.iter().zip(origin).map(|(it, first)| it + first as usize).take(grid.axes),
            );
            let cell = kernel.region(&place, &[1; 3][..grid.axes]);
            for line in 0..count.min(MAX_LINES) {
                print(format!(
                    "{place:?}{}",
                    cell.probe(arguments, call, (Probe::Line, line)).await?.1
                ));
            }
            if count > MAX_LINES {
                print(format!("{place:?} … and {} more lines", count - MAX_LINES));
            }
        }
        if let more @ 1.. = cells.count() {
            print(format!("… and {more} more cells"));
        }
        Ok(())
    }

    /// The numbers that a probe gives, and for a line its text.
    async fn probe(
        &self,
        arguments: &[Argument<'_>],
        call: CallOptions<'_>,
        probe: (Probe, usize),
    ) -> Result<(Vec<f64>, String)> {
        let (kernel, call) = (
            Self { probe: Some(probe), ..self.clone() },
            CallOptions { progress: None, waits: true, ..call },
        );
        let launched = kernel.run_program(arguments, call, Destination::Buffers).await?;
        let (returns, mut results) = (&launched.compiled.returns, launched.results);
        if !returns.cells.is_empty() {
            results = kernel.assemble(&returns.cells, launched.grids[1], results).await?;
        }
        let numbers = results[0].fetched().await?.to_vec_f64()?;
        let formatter = returns.formatter.as_ref().filter(|_| probe.0 == Probe::Line);
        let text = formatter.map(|it| it(&numbers)).unwrap_or_default();
        Ok((numbers, text))
    }
}
