//! Records a pipeline.

use percell::pipeline::{Handle, Plan};
use percell::{Argument, Device, Error, ErrorKind, Pipeline, Result};

use crate::Kernel;

/// A pipeline that is being recorded. JavaScript refers to a handle by its index in `handles`.
pub struct Recorder {
    plan: Option<Plan>,
    handles: Vec<Handle>,
}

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

    /// Ends the recording.
    pub fn build(&mut self, results: &[u32]) -> Result<Pipeline> {
        self.plan.take().ok_or_else(misuse)?.build(self.handles(results)?)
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
