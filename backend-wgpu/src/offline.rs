//! Shaders without a device.

use percell_core::Result;
use percell_core::backend::{Backend, Capabilities, DeviceKind, Program, Report};
use percell_core::ir::Module;
use percell_gpu::typical_shaders;

use crate::NAME;
use crate::open::GUARDS;
use crate::placement::Limits;
use crate::plan::Profile;
use crate::shader::{self, Language};

/// A backend whose programs can't run. They give their shader by [`Program::code`], or by
/// [`Program::binary`] if it is SPIR-V.
///
/// The shader is the one for small arrays within WebGPU's default limits, and naga has validated it.
#[derive(Debug)]
pub struct Offline {
    language: Language,
    report: Report,
}

impl Offline {
    /// A backend that writes this language.
    pub fn new(language: Language) -> Self {
        Self { language, report: Report::new(NAME, "no driver", DeviceKind::SoftwareGpu) }
    }
}

impl Backend for Offline {
    fn report(&self) -> &Report {
        &self.report
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::shader()
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        let profile =
            Profile { limits: Limits::typical(), workarounds: GUARDS, tiles: None, shares: None };
        let (variant, keys) = typical_shaders(module, &profile)?;
        Ok(Box::new(shader::translate(&variant, &keys[0], self.language)?))
    }
}
