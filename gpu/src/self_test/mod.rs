//! Tries a device, since what a driver says it can do is not evidence.
//!
//! Each test is a small kernel that goes the whole way that any other would.

mod algebra;
mod floats;
mod shifts;

use std::sync::Arc;

use percell_core::backend::{Array, Data, DeviceBuffer, Launch, Target};
use percell_core::data::{Elements, Shape};
use percell_core::ir::Module;
use percell_core::{Error, Result};

use crate::{Device, GpuProgram, Planner, Runtime, Settings, unavailable};

pub use algebra::algebra;

/// What the self-test found out about a device that works.
#[derive(Clone, Copy, Debug)]
pub struct Findings {
    /// Whether NaN, the infinities and -0 work. Only a device without integers may lack them.
    pub special_values: bool,
    /// Whether a store to a local array can take a computed index.
    pub computed_stores: bool,
}

/// Tests round trips, addressing, division and any shifts. An array wraps beyond `max_row_length`.
pub async fn arithmetic<D: Device>(
    runtime: &Arc<Runtime<D>>,
    max_row_length: usize,
) -> Result<Findings> {
    let integers = runtime.device.planner().settings().integers;
    let findings = floats::test(runtime, integers, max_row_length).await?;
    if integers { shifts::test(runtime).await.map(|()| findings) } else { Ok(findings) }
}

/// The error of a device that fails the test of something.
pub fn failure(fault: impl std::fmt::Display) -> Error {
    unavailable(format!("it failed the self-test of {fault}"))
}

/// Runs a kernel on arrays of these lengths, one cell an invocation, and gives each output's floats.
async fn run(
    runtime: &Arc<Runtime<impl Device>>,
    module: Module,
    [width, height]: [usize; 2],
    arrays: &[(&[usize], &[f32])],
) -> Result<Vec<Vec<f32>>> {
    let shape = |lengths| Shape::new(lengths).expect("the shape is small");
    let inputs = arrays.iter().map(|it| Array::new(shape(it.0), Data::Host(Elements::F32(it.1))));
    let outputs = module.outputs().iter().map(|it| vec![0.0; width * height * it.components()]);
    let (inputs, mut outputs): (Vec<_>, Vec<_>) = (inputs.collect(), outputs.collect());
    let settings = Settings { tiles: Some(false), ..runtime.device.planner().settings() };
    let launch = Launch::new([width as u32, height as u32, 1], &[], &inputs);
    let program = GpuProgram::new(runtime, module, settings)?;
    for (result, output) in program.launch(&launch).await?.iter().zip(&mut outputs) {
        result.read_async(Some(Target::new(output))).await?;
    }
    Ok(outputs)
}
