//! Refuses what a driver doesn't even claim to have, before any self-test is tried.

use percell_core::Result;
use percell_gpu::unavailable;

use crate::gl::Info;
use crate::profile::{Encoding, Profile};

/// Refuses a GPU on which no tier can work.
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
