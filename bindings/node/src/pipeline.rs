//! Records and runs a pipeline.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use percell::Buffer;
use percell::pipeline::Started;

use crate::argument::{argument, arguments};
use crate::buffer::{Layout, Resident, residents};
use crate::device::Device;
use crate::error::OrThrow;
use crate::job::Job;
use crate::kernel::Kernel;
use crate::typed::Typed;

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
    pub fn apply(
        &mut self,
        env: &Env,
        words: Vec<String>,
        size: u32,
        operands: Vec<u32>,
    ) -> Result<u32> {
        self.recorder.apply(&words, size, &operands).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn read(&mut self, env: &Env, array: u32) -> Result<u32> {
        self.recorder.read(array).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn open_loop(&mut self, env: &Env) -> Result<()> {
        self.recorder.open_loop().or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn close_loop(&mut self, env: &Env, state: Vec<u32>) -> Result<u32> {
        self.recorder.close_loop(&state).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn stop_if(
        &mut self,
        env: &Env,
        value: u32,
        comparison: String,
        limit: u32,
        state: Vec<u32>,
    ) -> Result<()> {
        self.recorder.stop_if(value, &comparison, limit, &state).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn build(&mut self, env: &Env, results: Vec<u32>, fuses: bool) -> Result<Pipeline> {
        Ok(Pipeline { pipeline: self.recorder.build(&results, fuses).or_throw(env)? })
    }
}

#[napi]
pub struct Pipeline {
    pipeline: percell::Pipeline,
}

#[napi]
impl Pipeline {
    #[napi(catch_unwind)]
    pub fn start<'env>(
        &self,
        env: &'env Env,
        values: Vec<Unknown<'_>>,
        fetches: bool,
        allocate: Function<'_, FnArgs<(u32, Layout)>, Unknown<'_>>,
    ) -> Result<Either<Job, Vec<ClassInstance<'env, Resident>>>> {
        let memory = |at: usize, result: &Buffer| {
            // If that fails, so will the copy that is made instead, and with a better error.
            let array = allocate.call((at as u32, Layout::of(result)).into()).ok()?;
            // SAFETY: `allocate` has just made the array, and does nothing to the arguments.
            unsafe { Typed::new(env, array).ok()?.into_target() }
        };
        Ok(match self.pipeline.run_or_start(arguments(env, values)?, fetches, memory) {
            Started::Running(task) => Either::A(Job::new(task)),
            Started::Ended(results) => Either::B(residents(env, results.or_throw(env)?)?),
        })
    }

    #[napi(catch_unwind)]
    pub fn report(&self) -> Vec<Vec<u32>> {
        percell_js::report(&self.pipeline)
    }
}
