//! Records and runs a pipeline.

use std::cell::RefCell;

use js_sys::Array;
use wasm_bindgen::prelude::*;

use crate::argument::{argument, arguments};
use crate::device::Device;
use crate::error::Result;
use crate::job::Job;
use crate::kernel::Kernel;

#[wasm_bindgen]
pub struct Recorder {
    recorder: RefCell<percell_js::Recorder>,
}

#[wasm_bindgen]
impl Recorder {
    #[wasm_bindgen(constructor)]
    pub fn new(device: &Device) -> Self {
        Self { recorder: percell_js::Recorder::new(&device.device).into() }
    }

    pub fn parameter(&self) -> Result<u32> {
        Ok(self.recorder.borrow_mut().parameter()?)
    }

    pub fn value(&self, value: &JsValue) -> Result<u32> {
        Ok(self.recorder.borrow_mut().value(argument(value)?)?)
    }

    pub fn call(&self, kernel: &Kernel, arguments: &[u32]) -> Result<u32> {
        Ok(self.recorder.borrow_mut().call(&kernel.kernel.borrow(), arguments)?)
    }

    pub fn build(&self, results: &[u32]) -> Result<Pipeline> {
        Ok(Pipeline { pipeline: self.recorder.borrow_mut().build(results)? })
    }
}

#[wasm_bindgen]
pub struct Pipeline {
    pipeline: percell::Pipeline,
}

#[wasm_bindgen]
impl Pipeline {
    pub fn start(&self, values: &Array, fetches: bool) -> Result<Job> {
        Ok(self.pipeline.start_list(arguments(values)?, fetches).into())
    }
}
