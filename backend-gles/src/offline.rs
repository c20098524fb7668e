//! Shaders without a driver.

use percell_core::Result;
use percell_core::backend::{Backend, Capabilities, DeviceKind, Program, Report};
use percell_core::ir::Module;
use percell_gpu::{Listing, Planner, Workarounds, typical_shaders};

use crate::Tier;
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
        let workarounds = Workarounds::of(&self.report.device);
        let profile = Profile {
            tier,
            encoding,
            limits: Limits::TYPICAL,
            workarounds,
            tiles: None,
            shares: None,
        };
        let (variant, keys) = typical_shaders(module, &profile)?;
        let texts = keys.iter().map(|key| profile.shader_text(&variant, key));
        Ok(Box::new(Listing::Text(texts.collect::<Result<Vec<_>>>()?.join("\n"))))
    }
}
