//! Records a pipeline.

use percell::pipeline::{Fused, Handle, Plan};
use percell::{Argument, Device, Error, ErrorKind, Pipeline, Result};

use crate::names::choice;
use crate::{Kernel, operation};

/// A pipeline that is being recorded. JavaScript refers to a handle by its index in `handles`.
pub struct Recorder {
    plan: Option<Plan>,
    handles: Vec<Handle>,
}

type Comparison = fn(f64, f64) -> bool;

fn misuse() -> Error {
    Error::new(ErrorKind::Internal, "this pipeline's recording is over")
}

impl Recorder {
    /// Starts one.
    pub fn new(device: &Device) -> Self {
        Self { plan: Some(device.pipeline()), handles: Vec::new() }
    }

    /// Adds a parameter.
    pub fn parameter(&mut self) -> Result<u32> {
        self.record(|plan| vec![plan.parameter()])
    }

    /// Adds a value that is the same in every call.
    pub fn value(&mut self, value: Argument<'_>) -> Result<u32> {
        self.record(|plan| vec![plan.value(value)])
    }

    /// Gives the handle of the kernel's result. Those of its mapped functions have the next indices.
    pub fn call(&mut self, kernel: &Kernel, arguments: &[u32]) -> Result<u32> {
        let (kernel, arguments) = (kernel.get()?, self.handles(arguments)?);
        self.record(|plan| plan.call_map(kernel, arguments))
    }

    /// Adds an [`operation`].
    pub fn apply(&mut self, words: &[String], size: u32, operands: &[u32]) -> Result<u32> {
        let (operation, operands) = (operation(words, size)?, self.handles(operands)?);
        self.record(|plan| vec![plan.apply(operation, operands)])
    }

    /// Adds the number in an array of one element.
    pub fn read(&mut self, array: u32) -> Result<u32> {
        let array = self.handles(&[array])?[0];
        self.record(|plan| vec![plan.read(array)])
    }

    /// Starts the iterations of a loop that may stop early.
    pub fn open_loop(&mut self) -> Result<()> {
        self.plan.as_mut().ok_or_else(misuse).map(Plan::open_block)
    }

    /// Ends that loop with this state, if a value compares so with a limit. `truthy` ignores the limit.
    pub fn stop_if(
        &mut self,
        value: u32,
        comparison: &str,
        limit: u32,
        state: &[u32],
    ) -> Result<()> {
        let tests: [(_, Comparison); 7] = [
            ("<", |a, b| a < b),
            ("<=", |a, b| a <= b),
            (">", |a, b| a > b),
            (">=", |a, b| a >= b),
            ("===", |a, b| a == b),
            ("!==", |a, b| a != b),
            ("truthy", |a, _| a.abs() > 0.0),
        ];
        let (test, numbers) = (choice(comparison, &tests)?, self.handles(&[value, limit])?);
        let state = self.handles(state)?;
        self.plan.as_mut().ok_or_else(misuse)?.exit_if([numbers[0], numbers[1]], test, &state);
        Ok(())
    }

    /// Takes the state after its last iteration, and gives the first handle of the one that it ends with.
    pub fn close_loop(&mut self, state: &[u32]) -> Result<u32> {
        let state = self.handles(state)?;
        self.record(|plan| plan.close_block(&state))
    }

    /// Ends the recording.
    pub fn build(&mut self, results: &[u32], fuses: bool) -> Result<Pipeline> {
        let mut plan = self.plan.take().ok_or_else(misuse)?;
        plan.fuse(fuses);
        plan.build(self.handles(results)?)
    }

    fn record(&mut self, step: impl FnOnce(&mut Plan) -> Vec<Handle>) -> Result<u32> {
        let first = self.handles.len() as u32;
        self.handles.extend(step(self.plan.as_mut().ok_or_else(misuse)?));
        Ok(first)
    }

    fn handles(&self, indices: &[u32]) -> Result<Vec<Handle>> {
        let handle = |&at: &u32| self.handles.get(at as usize).copied().ok_or_else(misuse);
        indices.iter().map(handle).collect()
    }
}

/// Each group of steps that a pipeline has fused: the rows in its band or else 0, and then its steps.
pub fn report(pipeline: &Pipeline) -> Vec<Vec<u32>> {
    let numbers = |it: Fused| {
        [it.band.unwrap_or(0)].into_iter().chain(it.steps).map(|it| it as u32).collect()
    };
    pipeline.report().into_iter().map(numbers).collect()
}
