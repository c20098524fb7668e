//! Chooses a tier and an encoding, and says why.

use std::sync::Arc;

use percell_core::backend::Report;
use percell_core::future::block_on;
use percell_core::{Error, ErrorKind, Result};
use percell_gpu::self_test::{self, Findings};
use percell_gpu::{Runtime, Workarounds, unavailable};

use crate::context::Context;
use crate::device::GlDevice;
use crate::gl::Info;
use crate::profile::{Encoding, Profile};
use crate::{Gles, IS_WEB, Options, Tier};

/// A device on `context`, with the first profile that passes the self-test on a `trial` context.
pub fn on(
    context: Arc<Context>,
    options: &Options,
    trial: impl Fn() -> Result<Arc<Context>>,
) -> Result<Gles> {
    let info = &context.info;
    check_precision(info).map_err(|error| refusal(info, error.message()))?;
    let mut passed_over = Vec::new();
    for mut profile in candidates(options, info)? {
        let test = |()| {
            let runtime = Runtime::new(GlDevice { context: trial()?, profile });
            block_on(self_test::arithmetic(&runtime, profile.limits.side))
        };
        match check_profile(info, profile).and_then(test) {
            Ok(findings) => {
                let loses_stores = profile.tier.has_integers() && !findings.computed_stores;
                profile.workarounds.set(Workarounds::CONSTANT_INDEX_STORES, loses_stores);
                let report = report(&context, profile, findings, &passed_over);
                let runtime = Runtime::new(GlDevice { context, profile });
                return Ok(Gles {
                    report,
                    #[cfg(not(target_arch = "wasm32"))]
                    unpacker: Arc::default(),
                    runtime,
                });
            }
            Err(error) if error.kind() == ErrorKind::DeviceLost && context.is_lost() => {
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
    let (&Info { limits, workarounds, .. }, &Options { tiles, shares, .. }) = (info, options);
    let profiles: Vec<_> = tiers
        .filter(|&tier| !IS_WEB || tier != Tier::Gles31)
        .filter(|&tier| options.tier.is_none_or(|wanted| wanted == tier))
        .flat_map(|tier| Encoding::of(tier).iter().map(move |&encoding| (tier, encoding)))
        .filter(|&(_, encoding)| !options.packed || encoding == Encoding::Packed)
        .map(|(tier, encoding)| Profile { tier, encoding, limits, workarounds, tiles, shares })
        .collect();
    if profiles.is_empty() {
        let message = "`gles31` keeps its arrays in storage buffers, and can't pack them";
        return Err(Error::new(ErrorKind::Unsupported, message).with_help("use `gles3` or `gles2`"));
    }
    Ok(profiles)
}

pub fn refusal(info: &Info, reason: &str) -> Error {
    unavailable(format!("{} can't be used: {reason}", info.renderer))
        .with_help("use a CPU backend, such as `simd`")
}

fn report(context: &Context, profile: Profile, findings: Findings, refusals: &[String]) -> Report {
    let info = &context.info;
    let checks = match profile.tier.has_integers() {
        true => "passed round trip, addressing, division and shifts",
        false => "passed round trip, addressing and division",
    };
    let report = Report::new(profile.tier.name(), &info.renderer, info.kind())
        .with("vendor", &info.vendor)
        .with("version", &info.version_text)
        .with("context", if context.is_adopted() { "adopted" } else { "own" })
        .with("storage", profile.encoding.describe())
        .with("self-test", checks)
        .with("special values", if findings.special_values { "supported" } else { "unsupported" })
        .with("texture size", profile.limits.side)
        .with("texture units", profile.limits.texture_units);
    profile.workarounds.report(report, refusals)
}

/// Refuses a GPU on which no tier can work, before any self-test is tried.
pub fn check_precision(info: &Info) -> Result<()> {
    match info.highp {
        Some((23.., 127..)) => Ok(()),
        Some((bits, range)) => Err(unavailable(format!(
            "its fragment shaders' `highp` is short of f32: {bits} bits of precision, up to 2^{range}"
        ))),
        None => Err(unavailable("its fragment shaders have no `highp` floats")),
    }
}

/// Refuses a profile that the driver doesn't even claim.
pub fn check_profile(info: &Info, Profile { tier, encoding, limits, .. }: Profile) -> Result<()> {
    let (es3, (major, minor)) = (info.version >= (3, 0), tier.version());
    let samples_floats = es3 || info.has("GL_OES_texture_float");
    let draws_floats =
        info.has("GL_EXT_color_buffer_float") || info.has("GL_CHROMIUM_color_buffer_float_rgba");
    let lack = match encoding {
        _ if info.version < tier.version() => &format!("OpenGL ES {major}.{minor}"),
        Encoding::Floats | Encoding::FloatArguments if !samples_floats => "float textures",
        Encoding::Floats if es3 && !draws_floats => "float render targets",
        Encoding::Buffers if limits.storage_blocks < 2 => "storage blocks",
        _ => return Ok(()),
    };
    Err(unavailable(format!("the driver has no {lack}")))
}
