//! Records and runs a pipeline.

use napi::bindgen_prelude::*;
use napi_derive::napi;

use crate::argument::{argument, arguments};
use crate::device::Device;
use crate::error::OrThrow;
use crate::job::Job;
use crate::kernel::Kernel;

#[napi]
pub struct Recorder {
    recorder: percell_js::Recorder,
}

#[napi]
impl Recorder {
    #[napi(constructor, catch_unwind)]
    pub fn new(device: &Device) -> Self {
        Self { recorder: percell_js::Recorder::new(&device.device) }
    }

    #[napi(catch_unwind)]
    pub fn parameter(&mut self, env: &Env) -> Result<u32> {
        self.recorder.parameter().or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn value(&mut self, env: &Env, value: Unknown<'_>) -> Result<u32> {
        self.recorder.value(argument(env, value)?).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn call(&mut self, env: &Env, kernel: &Kernel, arguments: Vec<u32>) -> Result<u32> {
        self.recorder.call(&kernel.kernel, &arguments).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn build(&mut self, env: &Env, results: Vec<u32>) -> Result<Pipeline> {
        Ok(Pipeline { pipeline: self.recorder.build(&results).or_throw(env)? })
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
