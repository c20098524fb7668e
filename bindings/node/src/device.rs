//! An open backend.

use napi::bindgen_prelude::*;
use napi_derive::napi;

use crate::argument::arguments;
use crate::buffer::{Resident, resident};
use crate::error::OrThrow;

#[napi(object)]
pub struct Report {
    pub backend: String,
    pub device: String,
    pub kind: String,
    /// Pairs of a name and a value.
    pub details: Vec<Vec<String>>,
}

#[napi]
pub struct Device {
    pub(crate) device: percell::Device,
}

#[napi]
impl Device {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, backend: String) -> Result<Self> {
        Ok(Self { device: percell::Device::open(&backend).or_throw(env)? })
    }

    #[napi(catch_unwind)]
    pub fn report(&self) -> Report {
        let report = self.device.report().clone();
        let kind = percell_js::device_kind(report.kind);
        let details = report.details.into_iter().map(|(name, value)| vec![name, value]).collect();
        Report { backend: report.backend, device: report.device, kind: kind.into(), details }
    }

    #[napi(catch_unwind)]
    pub fn apply<'env>(
        &self,
        env: &'env Env,
        words: Vec<String>,
        size: u32,
        values: Vec<Unknown<'_>>,
    ) -> Result<ClassInstance<'env, Resident>> {
        let operation = percell_js::operation(&words, size).or_throw(env)?;
        resident(env, self.device.apply(operation, arguments(env, values)?).or_throw(env)?)
    }
}
