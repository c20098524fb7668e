//! Records and runs a pipeline.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use percell::pipeline::Handle;

use crate::argument::{argument, arguments};
use crate::device::Device;
use crate::error::OrThrow;
use crate::job::Job;
use crate::kernel::Kernel;

/// A pipeline that is being recorded. JavaScript refers to a handle by its index in `handles`.
#[napi]
pub struct Recorder {
    plan: Option<percell::pipeline::Plan>,
    handles: Vec<Handle>,
}

fn misuse() -> Error {
    Error::from_reason("this pipeline's recording is over")
}

impl Recorder {
    fn record(
        &mut self,
        step: impl FnOnce(&mut percell::pipeline::Plan) -> Vec<Handle>,
    ) -> Result<u32> {
        let first = self.handles.len() as u32;
        self.handles.extend(step(self.plan.as_mut().ok_or_else(misuse)?));
        Ok(first)
    }

    fn handles(&self, indices: Vec<u32>) -> Result<Vec<Handle>> {
        indices
            .into_iter()
            .map(|at| self.handles.get(at as usize).copied().ok_or_else(misuse))
            .collect()
    }
}

#[napi]
impl Recorder {
    #[napi(constructor, catch_unwind)]
    pub fn new(device: &Device) -> Self {
        Self { plan: Some(device.device.pipeline()), handles: Vec::new() }
    }

    #[napi(catch_unwind)]
    pub fn parameter(&mut self) -> Result<u32> {
        self.record(|plan| vec![plan.parameter()])
    }

    #[napi(catch_unwind)]
    pub fn value(&mut self, env: &Env, value: Unknown<'_>) -> Result<u32> {
        let value = argument(env, value)?;
        self.record(|plan| vec![plan.value(value)])
    }

    /// Gives the handle of the kernel's result. Those of its mapped functions have the next indices.
    #[napi(catch_unwind)]
    pub fn call(&mut self, env: &Env, kernel: &Kernel, arguments: Vec<u32>) -> Result<u32> {
        let (kernel, arguments) = (kernel.get(env)?, self.handles(arguments)?);
        self.record(|plan| plan.call_map(kernel, arguments))
    }

    #[napi(catch_unwind)]
    pub fn build(&mut self, env: &Env, results: Vec<u32>) -> Result<Pipeline> {
        let plan = self.plan.take().ok_or_else(misuse)?;
        Ok(Pipeline { pipeline: plan.build(self.handles(results)?).or_throw(env)? })
    }
}

#[napi]
pub struct Pipeline {
    pipeline: percell::Pipeline,
}

#[napi]
impl Pipeline {
    #[napi(catch_unwind)]
    pub fn start(&self, env: &Env, values: Vec<Unknown<'_>>, fetches: bool) -> Result<Job> {
        Ok(Job::new(self.pipeline.start_list(arguments(env, values)?, fetches)))
    }
}
