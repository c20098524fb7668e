//! Stands in for `threads` in WebAssembly, where a run has only its caller's thread.

use percell_core::backend::{Launch, Target};
use percell_core::future::block_on;
use percell_core::ir::Module;
use percell_core::{Result, time_slice};

use crate::interpreter::Interpreter;
use crate::store;

pub fn count() -> usize {
    1
}

pub fn run(module: &Module, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<()> {
    block_on(run_in_slices(module, launch, targets))
}

pub async fn run_in_slices(
    module: &Module,
    launch: &Launch<'_>,
    targets: &mut [Target<'_>],
) -> Result<()> {
    let mut interpreter = Interpreter::new(module, launch);
    for index in 0..launch.cells() {
        time_slice::pause().await;
        launch.proceed()?;
        store(module, targets, index, interpreter.run(launch.cell(index))?);
        launch.advance(1);
    }
    Ok(())
}
