//! A progress bar for long runs.

use std::io::{IsTerminal, stderr};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use percell::{Argument, Kernel, Outputs, Result};

/// A run that ends within this shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const FRAME: Duration = Duration::from_millis(100);
const STEPS: u64 = 1 << 20;

/// Runs a kernel to its end. On a terminal, a bar after `label` shows how far a long run has come.
pub fn run(kernel: &Kernel, arguments: &[Argument<'_>], label: &str) -> Result<Outputs> {
    if !stderr().is_terminal() {
        let outputs = kernel.run_map(arguments)?;
        outputs.result().wait()?;
        return Ok(outputs);
    }
    let task = kernel.start_map(arguments);
    if !task.wait_timeout(PATIENCE) {
        let style = ProgressStyle::with_template("{prefix}{wide_bar} {percent:>3}% in {elapsed}");
        let bar = ProgressBar::new(STEPS)
            .with_style(style.expect("the template is valid"))
            .with_prefix(label.to_owned());
        while !task.wait_timeout(FRAME) {
            bar.set_position((task.progress() * STEPS as f64) as u64);
            bar.tick();
        }
        bar.finish_and_clear();
    }
    task.wait()
}
