//! Tries a profile on a context, since what a driver says it can do is not evidence.

use std::sync::Arc;

use percell_core::gpu::{Findings, SelfTest, shift_test};
use percell_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::gl::Info;
use crate::kernel::Kernel;
use crate::profile::{Encoding, Profile};
use crate::program::Compiled;

fn failure(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unavailable, reason)
}

/// Refuses a GPU on which no tier can work.
pub fn check_precision(info: &Info) -> Result<()> {
    match info.highp {
        Some((23.., 127..)) => Ok(()),
        Some((bits, range)) => Err(failure(format!(
            "its fragment shaders' `highp` is short of f32: {bits} bits of precision, up to 2^{range}"
        ))),
        None => Err(failure("its fragment shaders have no `highp` floats")),
    }
}

/// Refuses a profile that the driver doesn't even claim.
pub fn check_claims(info: &Info, Profile { tier, encoding, limits, .. }: Profile) -> Result<()> {
    let (es3, (major, minor)) = (info.version >= (3, 0), tier.version());
    let samples_floats = es3 || info.has("GL_OES_texture_float");
    let draws_floats = ["GL_EXT_color_buffer_float", "GL_CHROMIUM_color_buffer_float_rgba"]
        .iter()
        .any(|it| info.has(it));
    let lack = match encoding {
        _ if info.version < tier.version() => &format!("OpenGL ES {major}.{minor}"),
        Encoding::Floats | Encoding::FloatArguments if !samples_floats => "float textures",
        Encoding::Floats if es3 && !draws_floats => "float render targets",
        Encoding::Buffers if limits.storage_blocks < 2 => "storage blocks",
        _ => return Ok(()),
    };
    Err(failure(format!("the driver has no {lack}")))
}

/// Runs the self-test.
pub fn run(context: &Arc<Context>, profile: Profile) -> Result<Findings> {
    let test =
        SelfTest { integers: profile.tier.has_integers(), max_row_length: profile.limits.side };
    let compile = |module| Compiled::new(context.clone(), Kernel::new(module, profile));
    let mut findings = test.run(&compile(test.module()))?;
    if test.integers {
        shift_test::run(&compile(shift_test::module()))?;
    }
    findings.computed_stores &= profile.computed_stores;
    Ok(findings)
}
