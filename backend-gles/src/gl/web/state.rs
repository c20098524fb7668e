//! The context state that our work depends on or changes, which a page such as three.js's keeps track of.

use glow::*;
use js_sys::Reflect;
use wasm_bindgen::{JsCast, JsValue};

use crate::gl::Gl;

const UNPACK_FLIP_Y: u32 = 0x9240;
const UNPACK_PREMULTIPLY_ALPHA: u32 = 0x9241;
const UNPACK_COLORSPACE_CONVERSION: u32 = 0x9243;
const BROWSER_DEFAULT: i32 = 0x9244;

/// What must be off. A page's canvas may have depth, stencil and multisample buffers. WebGL 1 lacks the last.
const SWITCHES: [u32; 9] = [
    BLEND,
    CULL_FACE,
    DEPTH_TEST,
    DITHER,
    SAMPLE_ALPHA_TO_COVERAGE,
    SAMPLE_COVERAGE,
    SCISSOR_TEST,
    STENCIL_TEST,
    RASTERIZER_DISCARD,
];

/// The settings for tight rows, and for images as a 2D canvas reads them. WebGL 1 has the first five.
const PIXEL_STORE: [(u32, i32); 11] = [
    (PACK_ALIGNMENT, 1),
    (UNPACK_ALIGNMENT, 1),
    (UNPACK_FLIP_Y, 0),
    (UNPACK_PREMULTIPLY_ALPHA, 0),
    (UNPACK_COLORSPACE_CONVERSION, BROWSER_DEFAULT),
    (PACK_ROW_LENGTH, 0),
    (PACK_SKIP_PIXELS, 0),
    (PACK_SKIP_ROWS, 0),
    (UNPACK_ROW_LENGTH, 0),
    (UNPACK_SKIP_PIXELS, 0),
    (UNPACK_SKIP_ROWS, 0),
];

/// Buffer targets, and the names of their bindings. WebGL 1 has the first.
const BUFFERS: [(u32, u32); 3] = [
    (ARRAY_BUFFER, ARRAY_BUFFER_BINDING),
    (PIXEL_PACK_BUFFER, PIXEL_PACK_BUFFER_BINDING),
    (PIXEL_UNPACK_BUFFER, PIXEL_UNPACK_BUFFER_BINDING),
];

/// What is saved of attribute 0 where there are no vertex arrays, besides its buffer and its offset.
const ATTRIBUTE: [u32; 4] = [
    VERTEX_ATTRIB_ARRAY_SIZE,
    VERTEX_ATTRIB_ARRAY_TYPE,
    VERTEX_ATTRIB_ARRAY_NORMALIZED,
    VERTEX_ATTRIB_ARRAY_STRIDE,
];

/// A page's state. The first three lists follow the tables above.
pub struct Saved {
    switches: Vec<bool>,
    pixel_store: Vec<i32>,
    buffers: Vec<JsValue>,
    program: JsValue,
    /// The one that is drawn to, and the one that is read.
    framebuffers: [JsValue; 2],
    viewport: [f64; 4],
    scissor: [f64; 4],
    color_mask: [f64; 4],
    /// Only in WebGL 1 do we change it.
    clear_color: Option<[f64; 4]>,
    active_unit: u32,
    /// Each unit's texture and sampler.
    units: Vec<[JsValue; 2]>,
    vertices: Vertices,
    recording_feedback: bool,
}

enum Vertices {
    Array(JsValue),
    /// Which attributes are enabled, and where attribute 0 points.
    Attributes {
        enabled: Vec<bool>,
        buffer: JsValue,
        settings: [i32; 4],
        offset: f64,
    },
}

/// A number, or a boolean as one.
fn number(value: JsValue) -> f64 {
    value.as_f64().unwrap_or_else(|| u8::from(value.is_truthy()).into())
}

/// An object, or `null`, as WebGL's methods take it.
fn object<T: JsCast>(value: &JsValue) -> Option<&T> {
    value.is_object().then(|| value.unchecked_ref())
}

impl Gl {
    /// As much of a table as this context has.
    fn known<'a, T>(&self, table: &'a [T], in_webgl1: usize) -> &'a [T] {
        if self.is_es3() { table } else { &table[..in_webgl1] }
    }

    fn switches(&self) -> &'static [u32] {
        self.known(&SWITCHES, SWITCHES.len() - 1)
    }

    fn pixel_store(&self) -> &'static [(u32, i32)] {
        self.known(&PIXEL_STORE, 5)
    }

    fn buffer_targets(&self) -> &'static [(u32, u32)] {
        self.known(&BUFFERS, 1)
    }

    fn four_numbers(&self, name: u32) -> [f64; 4] {
        let list = self.parameter(name);
        [0, 1, 2, 3].map(|at| Reflect::get_u32(&list, at).map_or(0.0, number))
    }

    pub(super) fn save(&self) -> Saved {
        let (raw, es3, get) = (&self.extra.raw, self.is_es3(), |name| self.parameter(name));
        let unit = |unit| {
            raw.active_texture(TEXTURE0 + unit as u32);
            [get(TEXTURE_BINDING_2D), if es3 { get(SAMPLER_BINDING) } else { JsValue::NULL }]
        };
        let read_framebuffer = if es3 { READ_FRAMEBUFFER_BINDING } else { FRAMEBUFFER_BINDING };
        Saved {
            switches: self.switches().iter().map(|&it| raw.is_enabled(it)).collect(),
            pixel_store: self.pixel_store().iter().map(|it| number(get(it.0)) as i32).collect(),
            buffers: self.buffer_targets().iter().map(|it| get(it.1)).collect(),
            program: get(CURRENT_PROGRAM),
            framebuffers: [get(FRAMEBUFFER_BINDING), get(read_framebuffer)],
            viewport: self.four_numbers(VIEWPORT),
            scissor: self.four_numbers(SCISSOR_BOX),
            color_mask: self.four_numbers(COLOR_WRITEMASK),
            clear_color: (!es3).then(|| self.four_numbers(COLOR_CLEAR_VALUE)),
            active_unit: number(get(ACTIVE_TEXTURE)) as u32,
            units: (0..self.info.limits.texture_units).map(unit).collect(),
            vertices: self.vertices(),
            recording_feedback: es3
                && get(TRANSFORM_FEEDBACK_ACTIVE).is_truthy()
                && !get(TRANSFORM_FEEDBACK_PAUSED).is_truthy(),
        }
    }

    fn vertices(&self) -> Vertices {
        if self.info.has_vertex_arrays() {
            return Vertices::Array(self.parameter(VERTEX_ARRAY_BINDING));
        }
        let raw = &self.extra.raw;
        let get = |at, name| raw.get_vertex_attrib(at, name).unwrap_or(JsValue::NULL);
        let count = number(self.parameter(MAX_VERTEX_ATTRIBS)) as u32;
        Vertices::Attributes {
            enabled: (0..count)
                .map(|at| get(at, VERTEX_ATTRIB_ARRAY_ENABLED).is_truthy())
                .collect(),
            buffer: get(0, VERTEX_ATTRIB_ARRAY_BUFFER_BINDING),
            settings: ATTRIBUTE.map(|name| number(get(0, name)) as i32),
            offset: raw.get_vertex_attrib_offset(0, VERTEX_ATTRIB_ARRAY_POINTER),
        }
    }

    /// Turns off whatever would change what we upload, draw or read.
    pub(super) fn neutralise(&self) {
        let raw = &self.extra.raw;
        self.switches().iter().for_each(|&it| raw.disable(it));
        self.pixel_store().iter().for_each(|&(name, value)| raw.pixel_storei(name, value));
        self.buffer_targets().iter().for_each(|it| raw.bind_buffer(it.0, None));
        raw.color_mask(true, true, true, true);
        raw.active_texture(TEXTURE0);
        let Some(saved) = &self.extra.saved else { return };
        if saved.recording_feedback {
            raw.pause_transform_feedback();
        }
        for (unit, _) in (0..).zip(&saved.units).filter(|(_, it)| it[1].is_object()) {
            raw.bind_sampler(unit, None);
        }
        if let Vertices::Attributes { enabled, .. } = &saved.vertices {
            (0..enabled.len() as u32).for_each(|at| raw.disable_vertex_attrib_array(at));
        }
    }

    /// Leaves our own context so that a page can start to draw with it.
    pub(super) fn release_state(&self) {
        self.extra.raw.disable(SCISSOR_TEST);
        if self.info.has_vertex_arrays() {
            self.bind_vertex_array(&JsValue::NULL);
        }
    }

    fn bind_vertex_array(&self, array: &JsValue) {
        match &self.extra.vertex_arrays {
            Some(extension) => extension.bind_vertex_array_oes(object(array)),
            None => self.extra.raw.bind_vertex_array(object(array)),
        }
    }

    pub(super) fn restore(&self, saved: &Saved) {
        let raw = &self.extra.raw;
        for (&switch, &on) in self.switches().iter().zip(&saved.switches) {
            if on { raw.enable(switch) } else { raw.disable(switch) }
        }
        for (&(name, _), &value) in self.pixel_store().iter().zip(&saved.pixel_store) {
            raw.pixel_storei(name, value);
        }
        let [draw, read] = &saved.framebuffers;
        raw.bind_framebuffer(FRAMEBUFFER, object(draw));
        if read != draw {
            raw.bind_framebuffer(READ_FRAMEBUFFER, object(read));
        }
        let [x, y, width, height] = saved.viewport.map(|it| it as i32);
        raw.viewport(x, y, width, height);
        let [x, y, width, height] = saved.scissor.map(|it| it as i32);
        raw.scissor(x, y, width, height);
        let [red, green, blue, alpha] = saved.color_mask.map(|it| it != 0.0);
        raw.color_mask(red, green, blue, alpha);
        if let Some([red, green, blue, alpha]) = saved.clear_color {
            raw.clear_color(red as f32, green as f32, blue as f32, alpha as f32);
        }
        for (unit, [texture, sampler]) in (0..).zip(&saved.units) {
            raw.active_texture(TEXTURE0 + unit);
            raw.bind_texture(TEXTURE_2D, object(texture));
            if sampler.is_object() {
                raw.bind_sampler(unit, object(sampler));
            }
        }
        raw.active_texture(saved.active_unit);
        self.restore_vertices(&saved.vertices);
        for (&(target, _), buffer) in self.buffer_targets().iter().zip(&saved.buffers) {
            raw.bind_buffer(target, object(buffer));
        }
        raw.use_program(object(&saved.program));
        if saved.recording_feedback {
            raw.resume_transform_feedback();
        }
    }

    fn restore_vertices(&self, vertices: &Vertices) {
        let raw = &self.extra.raw;
        match vertices {
            Vertices::Array(array) => self.bind_vertex_array(array),
            Vertices::Attributes { enabled, buffer, settings, offset } => {
                let [size, ty, normalised, stride] = *settings;
                raw.bind_buffer(ARRAY_BUFFER, object(buffer));
                let (ty, normalised) = (ty as u32, normalised != 0);
                raw.vertex_attrib_pointer_with_i32(0, size, ty, normalised, stride, *offset as i32);
                raw.disable_vertex_attrib_array(0);
                for (at, _) in (0..).zip(enabled).filter(|it| *it.1) {
                    raw.enable_vertex_attrib_array(at);
                }
            }
        }
    }
}
