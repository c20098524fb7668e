//! An open backend.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use percell::ResultType;
use percell_core::backend::Target;

use crate::argument::arguments;
use crate::buffer::{Layout, Resident, resident};
use crate::error::OrThrow;
use crate::typed::Typed;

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
        // Node unloads an addon with the last worker that used it, but a device's threads live on.
        retain_current_module_for_unload_safety();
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
        allocate: Option<Function<'_, Layout, Unknown<'_>>>,
    ) -> Result<Option<ClassInstance<'env, Resident>>> {
        let operation = percell_js::operation(&words, size).or_throw(env)?;
        let memory = |shape: &[usize], ty| {
            // If that fails, so will the copy that is made instead, and with a better error.
            let array = allocate.as_ref()?.call(Layout::new(shape, 1, false, ty)).ok()?;
            let array = Typed::new(env, array).ok()?;
            // SAFETY: `allocate` has just made the array, and does nothing to the operands.
            unsafe {
                match ty {
                    ResultType::F32 => array.into_target::<f32>().map(Target::new),
                    _ => array.into_target::<f64>().map(Target::new),
                }
            }
        };
        let result = self.device.apply_into(operation, arguments(env, values)?, memory);
        result.or_throw(env)?.map(|it| resident(env, it)).transpose()
    }
}
