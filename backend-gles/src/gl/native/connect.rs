//! Loads a driver's functions.

use std::ffi::{CStr, CString, c_char, c_void};

use glow::HasContext;
use percell_core::Result;
use percell_gpu::unavailable;

use super::Loader;
use crate::gl::Info;

/// The functions that `gl` calls, by the version that has them. glow panics on a call to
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
        let (names, extensions) = (
            [string(glow::RENDERER)?, string(glow::VENDOR)?, version_text],
            api.supported_extensions(),
        );
        let info = Info::read(&api, names, claimed, extensions.clone());
        Ok((api, info))
    }
}

fn parse_version(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.strip_prefix("OpenGL ES ")?.split(|it: char| !it.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
