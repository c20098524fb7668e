//! Drawing into textures.

use glow::HasContext;
use percell_core::Result;

use super::object::Name;
use super::{Gl, Texture, failed};
use crate::IS_WEB;
use crate::layout::Rect;

/// One triangle that covers the unit square. Two would shade the blocks on their seam twice.
const CORNERS: [f32; 6] = [0.0, 0.0, 2.0, 0.0, 0.0, 2.0];

/// What a target is cleared to.
#[derive(Clone, Copy)]
pub enum Blank {
    Color([f32; 4]),
    Word(u32),
}

impl Gl {
    /// Binds our framebuffer and our triangle, which the first call makes.
    pub(super) fn prepare_to_draw(&mut self) -> Result<()> {
        // SAFETY: current; the buffer that attribute 0 reads holds all three corners.
        unsafe {
            if self.framebuffer.is_none() {
                let created = self.api.create_framebuffer();
                self.api.bind_framebuffer(glow::FRAMEBUFFER, created.clone().ok());
                self.framebuffer = Some(self.own(created.map(Name::Framebuffer))?);
            }
            if self.vertex_array.is_none() && self.info.has_vertex_arrays() {
                let created = self.api.create_vertex_array();
                self.vertex_array = Some(self.own(created.map(Name::VertexArray))?);
            }
            if self.corners.is_none() {
                let created = self.api.create_buffer();
                self.api.bind_buffer(glow::ARRAY_BUFFER, created.clone().ok());
                let corners = self.own(created.map(Name::Buffer))?;
                let mut bytes = bytemuck::cast_slice(&CORNERS).to_vec();
                bytes.resize(self.signature, 0);
                self.api.buffer_data_u8_slice(glow::ARRAY_BUFFER, &bytes, glow::STATIC_DRAW);
                self.check()?;
                self.corners = Some(corners);
            }
            let objects = [&self.framebuffer, &self.vertex_array, &self.corners];
            for object in objects.into_iter().flatten() {
                match object.name {
                    Name::Framebuffer(it) => self.api.bind_framebuffer(glow::FRAMEBUFFER, Some(it)),
                    Name::VertexArray(it) => self.api.bind_vertex_array(Some(it)),
                    Name::Buffer(it) => self.api.bind_buffer(glow::ARRAY_BUFFER, Some(it)),
                    _ => {}
                }
            }
            self.api.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, 0);
            self.api.enable_vertex_attrib_array(0);
        }
        Ok(())
    }

    /// Makes these textures the only targets, and fails unless they can be drawn to: drawing to an
    /// incomplete framebuffer breaks some drivers for good.
    pub fn attach(&mut self, targets: &[&Texture]) -> Result<()> {
        self.set_attachments(targets);
        let formats = || targets.iter().map(|it| it.format);
        if self.complete.iter().any(|it| it.iter().copied().eq(formats())) {
            return Ok(());
        }
        // SAFETY: current.
        let status = unsafe { self.api.check_framebuffer_status(glow::FRAMEBUFFER) };
        if status == glow::FRAMEBUFFER_COMPLETE {
            // In a browser the question is a round trip to another process.
            self.complete.extend(IS_WEB.then(|| formats().collect()));
            return Ok(());
        }
        self.set_attachments(&[]);
        self.check()?;
        Err(failed(format!("the framebuffer is incomplete (status {status:#06x})")))
    }

    /// An attached texture keeps its memory even when it is deleted, so none stays attached.
    pub(super) fn set_attachments(&mut self, targets: &[&Texture]) {
        let point = |index| glow::COLOR_ATTACHMENT0 + index as u32;
        // SAFETY: current.
        unsafe {
            for index in 0..targets.len().max(self.attached) {
                let (target, name) = (glow::FRAMEBUFFER, targets.get(index).map(|it| it.name));
                self.api.framebuffer_texture_2d(target, point(index), glow::TEXTURE_2D, name, 0);
            }
            if self.is_es3() && !targets.is_empty() {
                self.api.draw_buffers(&(0..targets.len()).map(point).collect::<Vec<_>>());
            }
        }
        self.attached = targets.len();
    }

    /// Clears the whole of an attached target.
    pub fn clear(&self, index: usize, blank: Blank) {
        // SAFETY: current; a colour has four components.
        unsafe {
            self.api.disable(glow::SCISSOR_TEST);
            match blank {
                Blank::Word(word) => {
                    self.api.clear_buffer_u32_slice(glow::COLOR, index as u32, &[word; 4]);
                }
                Blank::Color(color) if self.is_es3() => {
                    self.api.clear_buffer_f32_slice(glow::COLOR, index as u32, &color);
                }
                Blank::Color([red, green, blue, alpha]) => {
                    self.api.clear_color(red, green, blue, alpha);
                    self.api.clear(glow::COLOR_BUFFER_BIT);
                }
            }
        }
    }

    /// Runs the current shader for each texel of a rectangle of the targets.
    pub fn draw(&self, shader: &super::Shader, Rect { x, y, width, height }: Rect) {
        // A viewport that holds the whole triangle spares it from being clipped into two.
        let [w, h] = [width, height].map(|it| (2 * it).min(self.info.limits.side));
        let extent = [width, height, w, h].map(|it| it as f32);
        self.set(shader.extent.as_ref(), super::Setting::Vec4(extent));
        // SAFETY: current; `prepare_to_draw` gave attribute 0 three vertices.
        unsafe {
            self.api.viewport(x as i32, y as i32, w as i32, h as i32);
            self.api.scissor(x as i32, y as i32, width as i32, height as i32);
            self.api.enable(glow::SCISSOR_TEST);
            self.api.draw_arrays(glow::TRIANGLES, 0, 3);
        }
    }
}
