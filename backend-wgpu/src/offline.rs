//! Shaders without a device.

use percell_core::backend::{Backend, Capabilities, DeviceKind, Launch, Program, Report, Storage};
use percell_core::ir::Module;
use percell_core::{Error, ErrorKind, Result};

use crate::NAME;
use crate::placement::Limits;
use crate::plan::{Kernel, Profile};
use crate::shader::{self, Language, Translation, with_deep_stack};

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
        let kernel = Kernel::new(
            module,
            Profile {
                limits: Limits::typical(),
                is_guarded: true,
                is_software: false,
                tiles: None,
            },
        );
        let translation = with_deep_stack(|| {
            let shader = shader::write(&kernel.plain, &kernel.typical_plan()?);
            shader::translate(&shader.module, self.language)
        })?;
        Ok(Box::new(translation))
    }
}

impl Program for Translation {
    fn run(&self, _: &Launch<'_>) -> Result<Vec<Storage>> {
        Err(Error::new(
            ErrorKind::Unsupported,
            "this backend only writes shaders, and has no driver",
        ))
    }

    fn code(&self) -> Option<String> {
        if let Self::Text(text) = self { Some(text.clone()) } else { None }
    }

    fn binary(&self) -> Option<Vec<u8>> {
        if let Self::Binary(bytes) = self { Some(bytes.clone()) } else { None }
    }
}
