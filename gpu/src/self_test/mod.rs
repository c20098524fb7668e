//! Tries a device, since what a driver says it can do is not evidence.
//!
//! Each test is a small kernel that goes the whole way that any other would.

mod algebra;
mod floats;
mod shifts;

use std::sync::Arc;

use percell_core::ir::Module;
use percell_core::{Error, ErrorKind, Result};

use crate::{Device, GpuProgram, Planner, Runtime, Settings};

/// What the self-test found out about a device that works.
#[derive(Clone, Copy, Debug)]
pub struct Findings {
    /// Whether NaN, the infinities and -0 work. Only a device without integers may lack them.
    pub special_values: bool,
    /// Whether a store to a local array can take a computed index.
    pub computed_stores: bool,
}

/// Tests round trips, addressing, division and any shifts. An array wraps beyond `max_row_length`.
pub fn arithmetic<D: Device>(runtime: &Arc<Runtime<D>>, max_row_length: usize) -> Result<Findings> {
    let test =
        floats::Floats { integers: runtime.device.planner().settings().integers, max_row_length };
    let findings = test.run(&compile(runtime, test.module())?)?;
    if test.integers {
        shifts::run(&compile(runtime, shifts::module())?)?;
    }
    Ok(findings)
}

/// Tests the expressions that fast math gets wrong, on a device that has integers.
pub fn algebra<D: Device>(runtime: &Arc<Runtime<D>>) -> Result<()> {
    algebra::run(&compile(runtime, algebra::module()?)?)
}

/// The error of a device that fails the test of something.
pub fn failure(fault: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("it failed the self-test of {fault}"))
}

fn compile<D: Device>(runtime: &Arc<Runtime<D>>, module: Module) -> Result<GpuProgram<D>> {
    GpuProgram::new(
        runtime,
        module,
        Settings { tiles: Some(false), ..runtime.device.planner().settings() },
    )
}
