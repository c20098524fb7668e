//! Records and runs a pipeline.

use std::cell::RefCell;

use js_sys::Array;
use wasm_bindgen::prelude::*;

use crate::argument::{argument, arguments};
use crate::device::Device;
use crate::error::Result;
use crate::job::Job;
use crate::kernel::Kernel;
use crate::object::list;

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

    pub fn apply(&self, words: Vec<String>, size: u32, operands: &[u32]) -> Result<u32> {
        Ok(self.recorder.borrow_mut().apply(&words, size, operands)?)
    }

    pub fn read(&self, array: u32) -> Result<u32> {
        Ok(self.recorder.borrow_mut().read(array)?)
    }

    #[wasm_bindgen(js_name = openLoop)]
    pub fn open_loop(&self) -> Result<()> {
        Ok(self.recorder.borrow_mut().open_loop()?)
    }

    #[wasm_bindgen(js_name = closeLoop)]
    pub fn close_loop(&self, state: &[u32]) -> Result<u32> {
        Ok(self.recorder.borrow_mut().close_loop(state)?)
    }

    #[wasm_bindgen(js_name = stopIf)]
    pub fn stop_if(&self, value: u32, comparison: &str, limit: u32, state: &[u32]) -> Result<()> {
        Ok(self.recorder.borrow_mut().stop_if(value, comparison, limit, state)?)
    }

    pub fn build(&self, results: &[u32], fuses: bool) -> Result<Pipeline> {
        Ok(Pipeline { pipeline: self.recorder.borrow_mut().build(results, fuses)? })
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

    pub fn report(&self) -> JsValue {
        list(percell_js::report(&self.pipeline).into_iter().map(list))
    }
}
