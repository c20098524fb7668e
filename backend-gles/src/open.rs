//! Chooses a GPU, a tier and an encoding, and says why.

use std::sync::Arc;

use percell_core::backend::{DeviceKind, Report};
use percell_core::gpu::Findings;
use percell_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::egl::{self, Gpu};
use crate::gl::Info;
use crate::profile::{Encoding, Profile};
use crate::self_test;
use crate::{Gles, Options, Tier};

/// Opens the first real GPU that works, or failing that a software one.
pub fn best(options: &Options) -> Result<Gles> {
    if !options.software && egl::has_only_software()? {
        return Err(Error::new(ErrorKind::Unavailable, "EGL has only a software driver"));
    }
    let mut gpus: Vec<_> = egl::gpus()?.into_iter().enumerate().collect();
    if let Some(index) = options.gpu {
        let count = gpus.len();
        gpus.retain(|it| it.0 == index);
        if gpus.is_empty() {
            let message = format!("there is no GPU {index}: EGL lists {count}, numbered from 0");
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
    }
    let (mut software, mut refusals) = (Vec::new(), Vec::new());
    let open = |index: usize, gpu: Gpu, context: Arc<Context>| {
        // Each trial has a context of its own, in case failing breaks it.
        let device = on(context, options, || Context::create(gpu));
        device.map(|it| Gles { report: it.report.with("gpu", index), ..it })
    };
    for (index, gpu) in gpus {
        match Context::create(gpu) {
            Ok(context) if context.info.is_software() => software.push((index, gpu, context)),
            context => match context.and_then(|context| open(index, gpu, context)) {
                Ok(device) => return Ok(device),
                Err(error) => refusals.push(error),
            },
        }
    }
    for (index, gpu, context) in software {
        if !options.software {
            refusals.push(refusal(&context.info, "it is a software driver"));
            continue;
        }
        match open(index, gpu, context) {
            Ok(device) => return Ok(device),
            Err(error) => refusals.push(error),
        }
    }
    let reasons: Vec<_> = refusals.iter().map(Error::message).collect();
    let summary = Error::new(ErrorKind::Unavailable, reasons.join("; "));
    Err(if refusals.len() == 1 { refusals.remove(0) } else { summary })
}

/// A device on `context`, with the first profile that passes the self-test on a `trial` context.
pub fn on(
    context: Arc<Context>,
    options: &Options,
    trial: impl Fn() -> Result<Arc<Context>>,
) -> Result<Gles> {
    let info = &context.info;
    self_test::check_precision(info).map_err(|error| refusal(info, error.message()))?;
    let mut passed_over = Vec::new();
    for profile in candidates(options, info)? {
        let claimed = self_test::check_claims(info, profile);
        match claimed.and_then(|()| self_test::run(&trial()?, profile)) {
            Ok(findings) => {
                let profile = Profile {
                    computed_stores: findings.computed_stores,
                    tiles: options.tiles,
                    ..profile
                };
                let report = report(&context, profile, findings, &passed_over);
                return Ok(Gles { report, profile, unpacker: Arc::default(), context });
            }
            Err(error) if error.kind() == ErrorKind::DeviceLost && context.is_adopted() => {
                return Err(error);
            }
            Err(error) => {
                let (tier, encoding) = (profile.tier.name(), profile.encoding.describe());
                passed_over.push(format!("{tier} with {encoding}: {}", error.message()));
            }
        }
    }
    Err(refusal(info, &passed_over.join("; ")))
}

/// The profiles that the options allow, best first.
fn candidates(options: &Options, info: &Info) -> Result<Vec<Profile>> {
    let tiers = [Tier::Gles31, Tier::Gles3, Tier::Gles2].into_iter();
    let profiles: Vec<_> = tiers
        .filter(|&tier| options.tier.is_none_or(|wanted| wanted == tier))
        .flat_map(|tier| Encoding::of(tier).iter().map(move |&encoding| (tier, encoding)))
        .filter(|&(_, encoding)| !options.packed || encoding == Encoding::Packed)
        .map(|(tier, encoding)| Profile::new(tier, encoding, info.limits))
        .map(|profile| Profile {
            is_software: info.is_software(),
            workarounds: info.workarounds,
            ..profile
        })
        .collect();
    if profiles.is_empty() {
        let message = "`gles31` keeps its arrays in storage buffers, and can't pack them";
        return Err(Error::new(ErrorKind::Unsupported, message).with_help("use `gles3` or `gles2`"));
    }
    Ok(profiles)
}

fn refusal(info: &Info, reason: &str) -> Error {
    Error::new(ErrorKind::Unavailable, format!("{} can't be used: {reason}", info.renderer))
        .with_help("use a CPU backend, such as `simd`")
}

fn report(
    context: &Context,
    profile: Profile,
    findings: Findings,
    passed_over: &[String],
) -> Report {
    let info = &context.info;
    let kind = if info.is_software() { DeviceKind::SoftwareGpu } else { DeviceKind::Gpu };
    let checks = match profile.tier.has_integers() {
        true => "passed round trip, addressing, division and shifts",
        false => "passed round trip, addressing and division",
    };
    let mut report = Report::new(profile.tier.name(), &info.renderer, kind)
        .with("vendor", &info.vendor)
        .with("version", &info.version_text)
        .with("context", if context.is_adopted() { "adopted" } else { "own" })
        .with("storage", profile.encoding.describe())
        .with("self-test", checks)
        .with("special values", if findings.special_values { "supported" } else { "unsupported" })
        .with("texture size", profile.limits.side)
        .with("texture units", profile.limits.texture_units);
    if profile.tier.has_integers() && !profile.computed_stores {
        report = report.with("workaround", "local arrays are written by constant indices");
    }
    if passed_over.is_empty() { report } else { report.with("passed over", passed_over.join("; ")) }
}
