//! Shaders without a driver.

use percell_core::backend::{Backend, Capabilities, DeviceKind, Launch, Program, Report, Storage};
use percell_core::ir::Module;
use percell_core::{Error, ErrorKind, Result};

use crate::Tier;
use crate::kernel::Kernel;
use crate::profile::{Encoding, Limits, Profile};

/// A backend whose programs give a tier's shaders by [`Program::code`], and can't run.
///
/// The shaders are those for small arrays on a phone that has no extension.
#[derive(Debug)]
pub struct Offline {
    tier: Tier,
    report: Report,
}

impl Offline {
    /// A backend that writes this tier's dialect.
    pub fn new(tier: Tier) -> Self {
        Self { tier, report: Report::new(tier.name(), "no driver", DeviceKind::SoftwareGpu) }
    }
}

impl Backend for Offline {
    fn report(&self) -> &Report {
        &self.report
    }

    fn capabilities(&self) -> Capabilities {
        self.tier.capabilities()
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        let tier = self.tier;
        let encoding = if tier == Tier::Gles2 { Encoding::Packed } else { Encoding::of(tier)[0] };
        let kernel = Kernel::new(module, Profile::new(tier, encoding, Limits::TYPICAL));
        Ok(Box::new(Text(kernel.typical_code()?)))
    }
}

struct Text(String);

impl Program for Text {
    fn run(&self, _: &Launch<'_>) -> Result<Vec<Storage>> {
        Err(Error::new(
            ErrorKind::Unsupported,
            "this backend only writes shaders, and has no driver",
        ))
    }

    fn code(&self) -> Option<String> {
        Some(self.0.clone())
    }
}
