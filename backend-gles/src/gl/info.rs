//! What a driver says of itself.

use std::collections::HashSet;
use std::ffi::{CStr, CString, c_char, c_void};

use glow::HasContext;
use percell_core::Result;
use percell_core::backend::DeviceKind;
use percell_gpu::{Workarounds, unavailable};

use super::Loader;
use crate::profile::Limits;

/// Every unit and block that may be used has to be saved and restored in an app's context.
const MAX_BINDINGS: usize = 16;
const MAX_DRAW_BUFFERS: usize = 8;

/// The functions that this module calls, by the version that has them. glow panics on a call to
/// one that is missing.
const FUNCTIONS: [((u32, u32), &str); 4] = [
    (
        (2, 0),
        "ActiveTexture AttachShader BindAttribLocation BindBuffer BindFramebuffer BindTexture \
         BufferData BufferSubData CheckFramebufferStatus Clear ClearColor ColorMask CompileShader \
         CreateProgram CreateShader DeleteBuffers DeleteFramebuffers DeleteProgram DeleteShader \
         DeleteTextures Disable DisableVertexAttribArray DrawArrays Enable \
         EnableVertexAttribArray Finish Flush FramebufferTexture2D GenBuffers GenFramebuffers \
         GenTextures GetBooleanv GetBufferParameteriv GetError GetFloatv GetIntegerv \
         GetProgramInfoLog GetProgramiv GetShaderInfoLog GetShaderPrecisionFormat GetShaderiv \
         GetTexParameteriv GetUniformLocation GetVertexAttribPointerv GetVertexAttribfv IsBuffer \
         IsEnabled IsFramebuffer IsTexture LinkProgram PixelStorei ReadPixels Scissor \
         ShaderSource TexImage2D TexParameteri TexSubImage2D Uniform1f Uniform1i Uniform2f \
         Uniform2i Uniform4f UseProgram VertexAttribPointer Viewport",
    ),
    (
        (3, 0),
        "BindBufferBase BindBufferRange BindSampler BindVertexArray ClearBufferfv ClearBufferuiv \
         ClientWaitSync DeleteSync FenceSync \
         DeleteVertexArrays DrawBuffers GenVertexArrays GetInteger64i_v GetInteger64v \
         GetIntegeri_v GetStringi MapBufferRange PauseTransformFeedback ResumeTransformFeedback \
         TexStorage2D Uniform1ui UnmapBuffer",
    ),
    ((3, 1), "BindImageTexture DispatchCompute GetTexLevelParameteriv MemoryBarrier"),
    ((3, 2), "ColorMaski Disablei Enablei"),
];

/// A driver's claims. The self-test decides which to believe.
#[derive(Clone, Debug)]
pub struct Info {
    pub renderer: String,
    pub vendor: String,
    pub version_text: String,
    pub version: (u32, u32),
    pub limits: Limits,
    pub workarounds: Workarounds,
    /// The bits of precision and the greatest exponent of a fragment shader's `highp float`.
    pub highp: Option<(i32, i32)>,
    extensions: HashSet<String>,
}

impl Info {
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.contains(extension)
    }

    /// Whether the driver runs on the host's processor.
    pub fn kind(&self) -> DeviceKind {
        const SOFTWARE: [&str; 5] =
            ["llvmpipe", "softpipe", "swiftshader", "software", "basic render"];
        let renderer = self.renderer.to_lowercase();
        let is_software = SOFTWARE.iter().any(|it| renderer.contains(it));
        if is_software { DeviceKind::SoftwareGpu } else { DeviceKind::Gpu }
    }
}

/// Loads glow, once it is known not to panic, and reads the driver's claims.
///
/// # Safety
///
/// `loader` must give the functions of the current context, or null.
pub(super) unsafe fn connect(loader: Loader<'_>) -> Result<(glow::Context, Info)> {
    type GetString = unsafe extern "system" fn(u32) -> *const c_char;
    // SAFETY: that is the function's signature, and null becomes `None`.
    let get_string =
        unsafe { std::mem::transmute::<*const c_void, Option<GetString>>(loader(c"glGetString")) };
    let get_string = get_string.ok_or_else(|| unavailable("`glGetString` is missing"))?;
    let string = |name| {
        // SAFETY: it gives a C string, or null when no context is current.
        let text = unsafe { get_string(name).as_ref().map(|text| CStr::from_ptr(text)) };
        text.map(|it| it.to_string_lossy().into_owned())
            .ok_or_else(|| unavailable("no OpenGL ES context is current"))
    };

    let version_text = string(glow::VERSION)?;
    let claimed = parse_version(&version_text).filter(|&it| it >= (2, 0)).ok_or_else(|| {
        unavailable(format!("the context is `{version_text}`, not OpenGL ES 2.0 or later"))
    })?;
    for (_, names) in FUNCTIONS.iter().filter(|(version, _)| *version <= claimed) {
        let mut names = names.split_whitespace().map(|name| format!("gl{name}"));
        let missing = |name: &String| CString::new(&**name).is_ok_and(|it| loader(&it).is_null());
        if let Some(name) = names.find(missing) {
            return Err(unavailable(format!("the context is `{version_text}` but lacks `{name}`")));
        }
    }

    // SAFETY: a context is current, and has the functions of its version.
    unsafe {
        let api = glow::Context::from_loader_function_cstr(loader);
        let highp = api.get_shader_precision_format(glow::FRAGMENT_SHADER, glow::HIGH_FLOAT);
        let renderer = string(glow::RENDERER)?;
        let info = Info {
            workarounds: Workarounds::of(&renderer),
            renderer,
            vendor: string(glow::VENDOR)?,
            version_text,
            version: claimed,
            limits: limits(&api, claimed),
            highp: highp.map(|it| (it.precision, it.range_max)),
            extensions: api.supported_extensions().clone(),
        };
        Ok((api, info))
    }
}

fn parse_version(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.strip_prefix("OpenGL ES ")?.split(|it: char| !it.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// # Safety
///
/// The context must be current, and have this version.
unsafe fn limits(api: &glow::Context, version: (u32, u32)) -> Limits {
    // SAFETY: the caller's promise; only the viewport's limit has two values.
    unsafe {
        let get = |name| api.get_parameter_i32(name).max(0) as usize;
        let mut viewport = [0; 2];
        api.get_parameter_i32_slice(glow::MAX_VIEWPORT_DIMS, &mut viewport);
        let viewport = viewport[0].min(viewport[1]).max(0) as usize;
        let mut limits = Limits {
            side: get(glow::MAX_TEXTURE_SIZE).min(viewport).max(1),
            texture_units: get(glow::MAX_TEXTURE_IMAGE_UNITS).min(MAX_BINDINGS),
            draw_buffers: 1,
            storage_blocks: 0,
            storage_bytes: 0,
        };
        if version >= (3, 0) {
            let max = get(glow::MAX_DRAW_BUFFERS).min(get(glow::MAX_COLOR_ATTACHMENTS));
            limits.draw_buffers = max.clamp(1, MAX_DRAW_BUFFERS);
        }
        if version >= (3, 1) {
            let blocks = get(glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS);
            let bytes = api.get_parameter_i64(glow::MAX_SHADER_STORAGE_BLOCK_SIZE);
            limits.storage_blocks =
                blocks.min(get(glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS)).min(MAX_BINDINGS);
            limits.storage_bytes = bytes.clamp(0, i32::MAX.into()) as usize;
        }
        limits
    }
}
