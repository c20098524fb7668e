//! What a driver says of itself.

use std::collections::HashSet;

use glow::HasContext;
use percell_core::backend::DeviceKind;
use percell_gpu::Workarounds;

use crate::IS_WEB;
use crate::profile::Limits;

/// Every unit and block that may be used has to be saved and restored in an app's context.
const MAX_BINDINGS: usize = 16;
const MAX_DRAW_BUFFERS: usize = 8;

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
    /// # Safety
    ///
    /// The context must be current, and have this version.
    pub(super) unsafe fn read(
        api: &glow::Context,
        [renderer, vendor, version_text]: [String; 3],
        version: (u32, u32),
        extensions: HashSet<String>,
    ) -> Self {
        // SAFETY: the caller's promise.
        let (limits, highp) = unsafe {
            let highp = api.get_shader_precision_format(glow::FRAGMENT_SHADER, glow::HIGH_FLOAT);
            (limits(api, version), highp.map(|it| (it.precision, it.range_max)))
        };
        let workarounds = Workarounds::of(&renderer);
        Self { renderer, vendor, version_text, version, limits, workarounds, highp, extensions }
    }

    /// Whether it has vertex array objects that glow can reach.
    pub fn has_vertex_arrays(&self) -> bool {
        self.version >= (3, 0) || (IS_WEB && self.has("GL_OES_vertex_array_object"))
    }

    pub fn has(&self, extension: &str) -> bool {
        self.extensions.contains(extension)
    }

    /// Whether the driver runs on the host's processor.
    pub fn kind(&self) -> DeviceKind {
        const SOFTWARE: [&str; 5] =
            ["llvmpipe", "softpipe", "swiftshader", "software", "basic render"];
        let renderer = self.renderer.to_ascii_lowercase();
        let is_software = SOFTWARE.iter().any(|it| renderer.contains(it));
        if is_software { DeviceKind::SoftwareGpu } else { DeviceKind::Gpu }
    }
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
        if !IS_WEB && version >= (3, 1) {
            let blocks = get(glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS);
            let bytes = api.get_parameter_i64(glow::MAX_SHADER_STORAGE_BLOCK_SIZE);
            limits.storage_blocks =
                blocks.min(get(glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS)).min(MAX_BINDINGS);
            limits.storage_bytes = bytes.clamp(0, i32::MAX.into()) as usize;
        }
        limits
    }
}
