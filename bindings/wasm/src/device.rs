//! An open backend.

use js_sys::Array;
use wasm_bindgen::prelude::*;

use crate::argument::arguments;
use crate::buffer::Resident;
use crate::error::Result;
use crate::object::{list, object};

#[wasm_bindgen]
pub struct Device {
    pub(crate) device: percell::Device,
}

impl From<percell::Device> for Device {
    fn from(device: percell::Device) -> Self {
        Self { device }
    }
}

#[wasm_bindgen]
impl Device {
    #[wasm_bindgen(constructor)]
    pub fn new(backend: &str) -> Result<Self> {
        Ok(Self { device: percell::Device::open(backend)? })
    }

    pub fn report(&self) -> JsValue {
        let report = self.device.report();
        object([
            ("backend", (&report.backend).into()),
            ("device", (&report.device).into()),
            ("kind", percell_js::device_kind(report.kind).into()),
            ("details", list(report.details.iter().map(|(name, value)| list([name, value])))),
        ])
    }

    pub fn apply(&self, words: Vec<String>, size: u32, values: &Array) -> Result<Resident> {
        Ok(self.device.apply(percell_js::operation(&words, size)?, arguments(values)?)?.into())
    }
}
