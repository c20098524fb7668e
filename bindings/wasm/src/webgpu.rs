//! What only the WebGPU module exports. `js/browser/modules.d.ts` declares it.

use js_sys::Array;
use percell::wgpu::{Options, WgpuDevice};
use percell_js::operation;
use wasm_bindgen::prelude::*;

use crate::argument::arguments;
use crate::buffer::Resident;
use crate::device::Device;
use crate::error::Result;
use crate::job::Job;
use crate::object::nullable;

/// The browser's GPU, once it has passed its self-test.
#[wasm_bindgen]
pub struct WebGpu(WgpuDevice);

#[wasm_bindgen(js_name = requestGpu)]
pub async fn request_gpu() -> Result<WebGpu> {
    Ok(WebGpu(WgpuDevice::request(&Options::default()).await?))
}

#[wasm_bindgen]
impl WebGpu {
    pub fn device(&self) -> Device {
        percell::Device::from(self.0.clone()).into()
    }

    pub fn handle(&self) -> JsValue {
        self.0.handle().into()
    }

    #[wasm_bindgen(js_name = blankPictures)]
    pub fn blank_pictures(&self, shape: &[usize]) -> Result<Resident> {
        Ok(self.0.blank_pictures(shape)?.into())
    }

    #[wasm_bindgen(js_name = handleOf)]
    pub fn handle_of(&self, resident: &Resident) -> Result<JsValue> {
        Ok(nullable(self.0.handle_of(&resident.buffer()?)))
    }
}

#[wasm_bindgen]
impl Resident {
    pub fn fetch(&self) -> Result<Job> {
        Ok(self.buffer()?.fetch_list().into())
    }
}

#[wasm_bindgen]
impl Device {
    pub fn start(
        &self,
        words: Vec<String>,
        size: u32,
        values: &Array,
        fetches: bool,
    ) -> Result<Job> {
        Ok(self.device.start_list(operation(&words, size)?, arguments(values)?, fetches).into())
    }
}
