//! Drawing textures to the window, with nothing newer than OpenGL ES 2.0.

#![expect(unsafe_code, reason = "every OpenGL ES call is unsafe")]

use std::num::NonZeroU32;

use anyhow::{Error, Result, ensure};
use glow::HasContext;

use super::window::Window;
use crate::view::layout::Rectangle;

const VERTEX: &str = "
attribute vec2 corner;
varying highp vec2 place;
void main() {
    place = corner;
    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
}";

const FRAGMENT: &str = "
#ifdef GL_FRAGMENT_PRECISION_HIGH
precision highp float;
#else
precision mediump float;
#endif
uniform sampler2D picture;
varying vec2 place;
void main() {
    gl_FragColor = vec4(texture2D(picture, place).rgb, 1.0);
}";

/// One triangle that covers the viewport.
const CORNERS: [u8; 12] = [0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0];

/// The textures that are filled from host memory.
#[derive(Clone, Copy)]
pub enum Slot {
    Picture,
    Banner,
}

/// It must not outlive its window. Its state is set once, since an adopted device puts back all that
/// it changes, and its objects go with the context.
pub struct Painter {
    gl: glow::Context,
    slots: [glow::Texture; 2],
}

impl Painter {
    pub fn new(window: &Window) -> Result<Self> {
        let gl = window.gl();
        // SAFETY: the window's context is current, and the attribute reads within its buffer.
        let slots = unsafe {
            let program = gl.create_program().map_err(Error::msg)?;
            for (kind, source) in [(glow::VERTEX_SHADER, VERTEX), (glow::FRAGMENT_SHADER, FRAGMENT)]
            {
                let shader = gl.create_shader(kind).map_err(Error::msg)?;
                gl.shader_source(shader, source);
                gl.compile_shader(shader);
                gl.attach_shader(program, shader);
            }
            gl.bind_attrib_location(program, 0, "corner");
            gl.link_program(program);
            ensure!(
                gl.get_program_link_status(program),
                "the driver rejected the window's shader: {}",
                gl.get_program_info_log(program)
            );
            gl.use_program(Some(program));

            gl.bind_buffer(glow::ARRAY_BUFFER, Some(gl.create_buffer().map_err(Error::msg)?));
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, &CORNERS, glow::STATIC_DRAW);
            gl.vertex_attrib_pointer_f32(0, 2, glow::UNSIGNED_BYTE, false, 4, 0);
            gl.enable_vertex_attrib_array(0);
            gl.disable(glow::DITHER);
            gl.clear_color(0.0, 0.0, 0.0, 1.0);

            let texture = || {
                let texture = gl.create_texture().map_err(Error::msg)?;
                gl.bind_texture(glow::TEXTURE_2D, Some(texture));
                for (name, value) in [
                    (glow::TEXTURE_MIN_FILTER, glow::NEAREST),
                    (glow::TEXTURE_MAG_FILTER, glow::NEAREST),
                    (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
                    (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
                ] {
                    gl.tex_parameter_i32(glow::TEXTURE_2D, name, value as i32);
                }
                anyhow::Ok(texture)
            };
            [texture()?, texture()?]
        };
        Ok(Self { gl, slots })
    }

    /// Fills a slot with RGBA pixels, bottom row first, and gives its texture's name.
    pub fn upload(&self, slot: Slot, [width, height]: [u32; 2], pixels: &[u8]) -> Result<u32> {
        assert_eq!(pixels.len(), width as usize * height as usize * 4);
        let texture = self.slots[slot as usize];
        // SAFETY: the context is current, and the driver reads as many bytes as there are.
        let error = unsafe {
            self.gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            self.gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                glow::RGBA as i32,
                width as i32,
                height as i32,
                0,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                glow::PixelUnpackData::Slice(Some(pixels)),
            );
            self.gl.get_error()
        };
        ensure!(error == glow::NO_ERROR, "a picture of {width} x {height} is too large to show");
        Ok(texture.0.get())
    }

    /// Blackens the window, and stretches each texture over its rectangle.
    pub fn paint(&self, layers: impl IntoIterator<Item = (u32, Rectangle)>) {
        // SAFETY: the context is current, and the triangle's buffer holds three corners.
        unsafe {
            self.gl.clear(glow::COLOR_BUFFER_BIT);
            for (texture, Rectangle { corner: [x, y], size: [width, height] }) in layers {
                let texture = NonZeroU32::new(texture).map(glow::NativeTexture);
                self.gl.bind_texture(glow::TEXTURE_2D, texture);
                self.gl.viewport(x, y, width as i32, height as i32);
                self.gl.draw_arrays(glow::TRIANGLES, 0, 3);
            }
        }
    }
}
