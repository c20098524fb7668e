//! The context state that our work depends on or changes.
//!
//! Depth, stencil and multisample settings are left alone, since our framebuffer has none of those
//! buffers.

use std::num::NonZeroU32;

use glow::*;

use crate::gl::Gl;

const IMAGE_UNITS: u32 = 4;

/// What is saved of each storage block, of each image unit, and of vertex attribute 0.
const BLOCK: [u32; 3] =
    [SHADER_STORAGE_BUFFER_BINDING, SHADER_STORAGE_BUFFER_START, SHADER_STORAGE_BUFFER_SIZE];
const IMAGE: [u32; 6] = [
    IMAGE_BINDING_NAME,
    IMAGE_BINDING_LEVEL,
    IMAGE_BINDING_LAYERED,
    IMAGE_BINDING_LAYER,
    IMAGE_BINDING_ACCESS,
    IMAGE_BINDING_FORMAT,
];
const ATTRIBUTE: [u32; 6] = [
    VERTEX_ATTRIB_ARRAY_ENABLED,
    VERTEX_ATTRIB_ARRAY_BUFFER_BINDING,
    VERTEX_ATTRIB_ARRAY_SIZE,
    VERTEX_ATTRIB_ARRAY_TYPE,
    VERTEX_ATTRIB_ARRAY_NORMALIZED,
    VERTEX_ATTRIB_ARRAY_STRIDE,
];

/// An app's state.
pub struct Saved {
    switches: Vec<(u32, bool)>,
    pixel_store: Vec<(u32, i32)>,
    buffers: Vec<(u32, u32)>,
    program: u32,
    /// The one that is drawn to, and the one that is read.
    framebuffers: [u32; 2],
    viewport: [i32; 4],
    scissor: [i32; 4],
    clear_color: [f32; 4],
    color_mask: [bool; 4],
    /// Blending and the colour mask of each draw buffer, where they can differ.
    draw_buffers: Vec<(bool, [u8; 4])>,
    active_unit: u32,
    /// Each unit's texture and sampler.
    units: Vec<[u32; 2]>,
    vertices: Vertices,
    recording_feedback: bool,
    /// Each storage block's buffer, start and size.
    blocks: Vec<[i64; 3]>,
    /// Each image unit's texture, level, layering, layer, access and format.
    images: Vec<[i32; 6]>,
}

enum Vertices {
    Array(u32),
    /// The [`ATTRIBUTE`] settings of attribute 0, and its pointer.
    Attribute([u32; 6], usize),
}

fn name<T>(wrap: impl Fn(NonZeroU32) -> T, name: u32) -> Option<T> {
    NonZeroU32::new(name).map(wrap)
}

impl Gl {
    /// What must be off.
    fn switches(&self) -> impl Iterator<Item = u32> + use<> {
        let discard = self.is_es3().then_some(RASTERIZER_DISCARD);
        [BLEND, CULL_FACE, DITHER, SCISSOR_TEST].into_iter().chain(discard)
    }

    /// The pixel-store settings that this context has, and their values for tight rows.
    fn pixel_store(&self) -> Vec<(u32, i32)> {
        let mut settings = vec![(PACK_ALIGNMENT, 1), (UNPACK_ALIGNMENT, 1)];
        if self.is_es3() || self.info.has("GL_EXT_unpack_subimage") {
            let names = [UNPACK_ROW_LENGTH, UNPACK_SKIP_ROWS, UNPACK_SKIP_PIXELS];
            settings.extend(names.map(|it| (it, 0)));
        }
        if self.is_es3() || self.info.has("GL_NV_pack_subimage") {
            settings.extend([(PACK_ROW_LENGTH, 0), (PACK_SKIP_ROWS, 0), (PACK_SKIP_PIXELS, 0)]);
        }
        // Two extensions can have rows read in reverse.
        settings.extend(self.info.has("GL_ANGLE_pack_reverse_row_order").then_some((0x93A4, 0)));
        settings.extend(self.info.has("GL_MESA_pack_invert").then_some((0x8758, 0)));
        settings
    }

    /// The buffer targets that matter in this context, and the names of their bindings.
    fn buffer_targets(&self) -> Vec<(u32, u32)> {
        let mut targets = vec![(ARRAY_BUFFER, ARRAY_BUFFER_BINDING)];
        if self.is_es3() || self.info.has("GL_NV_pixel_buffer_object") {
            targets.push((PIXEL_PACK_BUFFER, PIXEL_PACK_BUFFER_BINDING));
            targets.push((PIXEL_UNPACK_BUFFER, PIXEL_UNPACK_BUFFER_BINDING));
        }
        if self.info.version >= (3, 1) {
            targets.push((SHADER_STORAGE_BUFFER, SHADER_STORAGE_BUFFER_BINDING));
        }
        targets
    }

    /// The binding of the framebuffer that is read, which in some contexts is the one drawn to.
    fn read_framebuffer(&self) -> u32 {
        let is_apart = self.is_es3()
            || self.info.has("GL_APPLE_framebuffer_multisample")
            || self.info.has("GL_ANGLE_framebuffer_blit")
            || self.info.has("GL_NV_framebuffer_blit");
        if is_apart { READ_FRAMEBUFFER_BINDING } else { FRAMEBUFFER_BINDING }
    }

    pub(super) fn save(&self) -> Saved {
        let (api, limits, es3) = (&self.api, &self.info.limits, self.is_es3());
        // SAFETY: current; each query has room for as many values as it gives.
        unsafe {
            let get = |name| api.get_parameter_i32(name) as u32;
            let rect = |name| {
                let mut rect = [0; 4];
                api.get_parameter_i32_slice(name, &mut rect);
                rect
            };
            let mut clear_color = [0.0; 4];
            api.get_parameter_f32_slice(COLOR_CLEAR_VALUE, &mut clear_color);
            let unit = |unit| {
                api.active_texture(TEXTURE0 + unit as u32);
                [get(TEXTURE_BINDING_2D), if es3 { get(SAMPLER_BINDING) } else { 0 }]
            };
            let block = |at| BLOCK.map(|name| api.get_parameter_indexed_i64(name, at as u32));
            let image = |at| IMAGE.map(|name| api.get_parameter_indexed_i32(name, at));
            let draw_buffer = |at| {
                let mut mask = [0; 4];
                self.extra.booleans_at?(COLOR_WRITEMASK, at, mask.as_mut_ptr());
                Some((self.extra.is_enabled_at?(BLEND, at) != 0, mask))
            };
            let images = if self.info.version >= (3, 1) { IMAGE_UNITS } else { 0 };
            Saved {
                switches: self.switches().map(|it| (it, api.is_enabled(it))).collect(),
                pixel_store: self.pixel_store().iter().map(|it| (it.0, get(it.0) as i32)).collect(),
                buffers: self.buffer_targets().iter().map(|it| (it.0, get(it.1))).collect(),
                program: get(CURRENT_PROGRAM),
                framebuffers: [FRAMEBUFFER_BINDING, self.read_framebuffer()].map(get),
                viewport: rect(VIEWPORT),
                scissor: rect(SCISSOR_BOX),
                clear_color,
                color_mask: api.get_parameter_bool_array(COLOR_WRITEMASK),
                draw_buffers: (0..limits.draw_buffers as u32).map_while(draw_buffer).collect(),
                active_unit: get(ACTIVE_TEXTURE),
                units: (0..limits.texture_units.max(1)).map(unit).collect(),
                vertices: self.vertices(),
                recording_feedback: self.is_recording_feedback(),
                blocks: (0..limits.storage_blocks).map(block).collect(),
                images: (0..images).map(image).collect(),
            }
        }
    }

    fn vertices(&self) -> Vertices {
        if self.is_es3() {
            // SAFETY: current.
            let array = unsafe { self.api.get_parameter_i32(VERTEX_ARRAY_BINDING) };
            return Vertices::Array(array as u32);
        }
        let mut pointer = std::ptr::null_mut();
        // SAFETY: current; each query gives one value.
        let settings = unsafe {
            if let Some(get) = self.extra.attribute_pointer {
                get(0, VERTEX_ATTRIB_ARRAY_POINTER, &mut pointer);
            }
            ATTRIBUTE.map(|name| {
                let mut value = [0.0];
                self.api.get_vertex_attrib_parameter_f32_slice(0, name, &mut value);
                value[0] as u32
            })
        };
        Vertices::Attribute(settings, pointer.expose_provenance())
    }

    fn is_recording_feedback(&self) -> bool {
        // SAFETY: current.
        let holds = |name| unsafe { self.api.get_parameter_bool(name) };
        self.is_es3() && holds(TRANSFORM_FEEDBACK_ACTIVE) && !holds(TRANSFORM_FEEDBACK_PAUSED)
    }

    /// Turns off whatever would change what we upload, draw or read.
    pub(super) fn neutralise(&self) {
        let api = &self.api;
        // SAFETY: current.
        unsafe {
            if self.is_recording_feedback() {
                api.pause_transform_feedback();
            }
            self.switches().for_each(|it| api.disable(it));
            self.pixel_store().iter().for_each(|&(name, value)| api.pixel_store_i32(name, value));
            self.buffer_targets().into_iter().for_each(|(target, _)| api.bind_buffer(target, None));
            api.color_mask(true, true, true, true);
            api.active_texture(TEXTURE0);
            let samplers = if self.is_es3() { self.info.limits.texture_units as u32 } else { 0 };
            (0..samplers).for_each(|unit| api.bind_sampler(unit, None));
        }
    }

    pub(super) fn restore(&self, saved: &Saved) {
        let api = &self.api;
        // SAFETY: current; these are the values that the context had.
        unsafe {
            for &(switch, on) in &saved.switches {
                if on { api.enable(switch) } else { api.disable(switch) }
            }
            saved.pixel_store.iter().for_each(|&(name, value)| api.pixel_store_i32(name, value));
            let [draw, read] = saved.framebuffers.map(|it| name(NativeFramebuffer, it));
            api.bind_framebuffer(FRAMEBUFFER, draw);
            if read != draw {
                api.bind_framebuffer(READ_FRAMEBUFFER, read);
            }
            let [x, y, width, height] = saved.viewport;
            api.viewport(x, y, width, height);
            let [x, y, width, height] = saved.scissor;
            api.scissor(x, y, width, height);
            let [red, green, blue, alpha] = saved.clear_color;
            api.clear_color(red, green, blue, alpha);
            let [red, green, blue, alpha] = saved.color_mask;
            api.color_mask(red, green, blue, alpha);
            for (at, &(blends, mask)) in (0..).zip(&saved.draw_buffers) {
                match blends {
                    true => api.enable_draw_buffer(BLEND, at),
                    false => api.disable_draw_buffer(BLEND, at),
                }
                let [red, green, blue, alpha] = mask.map(|it| it != 0);
                api.color_mask_draw_buffer(at, red, green, blue, alpha);
            }
            self.restore_bindings(saved);
            // A program that the app deleted while it was in use went when ours took its place.
            api.use_program(name(NativeProgram, saved.program).filter(|&it| api.is_program(it)));
            if saved.recording_feedback {
                api.resume_transform_feedback();
            }
        }
    }

    fn restore_bindings(&self, saved: &Saved) {
        let api = &self.api;
        // SAFETY: current; these are the values that the context had.
        unsafe {
            for (unit, &[texture, sampler]) in (0..).zip(&saved.units) {
                api.active_texture(TEXTURE0 + unit);
                api.bind_texture(TEXTURE_2D, self.living_texture(texture));
                if sampler != 0 {
                    api.bind_sampler(unit, name(NativeSampler, sampler));
                }
            }
            api.active_texture(saved.active_unit);
            for (at, &[buffer, start, size]) in (0..).zip(&saved.blocks) {
                let (target, buffer) = (SHADER_STORAGE_BUFFER, name(NativeBuffer, buffer as u32));
                match size {
                    0 => api.bind_buffer_base(target, at, buffer),
                    _ => api.bind_buffer_range(target, at, buffer, start as i32, size as i32),
                }
            }
            for (at, &image) in (0..).zip(&saved.images) {
                let [texture, level, layered, layer, access, format] = image;
                let (texture, access) = (self.living_texture(texture as u32), access as u32);
                // Mesa starts with a format that only desktop GL accepts.
                let format = if format as u32 == R8 { R32UI } else { format as u32 };
                api.bind_image_texture(at, texture, level, layered != 0, layer, access, format);
            }
            match saved.vertices {
                Vertices::Array(array) => api.bind_vertex_array(name(NativeVertexArray, array)),
                Vertices::Attribute([enabled, buffer, size, ty, normalised, stride], pointer) => {
                    let pointer = std::ptr::with_exposed_provenance(pointer);
                    api.bind_buffer(ARRAY_BUFFER, name(NativeBuffer, buffer));
                    if let Some(set) = self.extra.set_attribute {
                        set(0, size as i32, ty, normalised as u8, stride as i32, pointer);
                    }
                    if enabled == 0 {
                        api.disable_vertex_attrib_array(0);
                    }
                }
            }
            for &(target, buffer) in &saved.buffers {
                api.bind_buffer(target, name(NativeBuffer, buffer));
            }
        }
    }

    /// The app may have had a result bound that has just been deleted; binding would revive it.
    fn living_texture(&self, texture: u32) -> Option<Texture> {
        // SAFETY: current.
        name(NativeTexture, texture).filter(|&it| unsafe { self.api.is_texture(it) })
    }
}
