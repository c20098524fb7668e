//! The two small shaders that a page needs besides its kernels'.

use percell_core::Result;

use crate::Tier;
use crate::gl::{Gl, Query, Setting, Shader, Texture};
use crate::layout::{Format, Rect};

/// What becomes of a picture's alpha on a canvas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alpha {
    /// All four channels are stored as they are.
    Straight,
    /// The colours are multiplied by it.
    Premultiplied,
    /// It is 1.
    Opaque,
}

/// Each shader is compiled when it is first needed.
#[derive(Default)]
pub struct Painter {
    show: Option<Shader>,
    alarm: Option<Shader>,
}

impl Painter {
    /// Draws a picture at the bottom left of the canvas.
    pub fn show(&mut self, gl: &mut Gl, picture: &Texture, alpha: Alpha) -> Result<()> {
        let setting = [Alpha::Premultiplied, Alpha::Opaque].map(|it| u8::from(it == alpha));
        let shader = prepare(gl, &mut self.show, include_str!("show.glsl"), picture, setting)?;
        gl.on_canvas(|gl| gl.draw(shader, whole(picture)))
    }

    /// Asks whether a summary has anything to report.
    pub fn alarm(&mut self, gl: &mut Gl, summary: &Texture, serial: u8) -> Result<Query> {
        let target = gl.texture(Format::PIXELS, summary.width, summary.height)?;
        gl.attach(&[&target])?;
        let shader =
            prepare(gl, &mut self.alarm, include_str!("alarm.glsl"), summary, [serial, 0])?;
        gl.query(|gl| gl.draw(shader, whole(summary)))
    }
}

/// Puts a shader in use, and has it read `source`.
fn prepare<'a>(
    gl: &mut Gl,
    slot: &'a mut Option<Shader>,
    main: &str,
    source: &Texture,
    setting: [u8; 2],
) -> Result<&'a Shader> {
    let shader = match slot {
        Some(shader) => shader,
        None => slot.insert(gl.shader(Tier::Gles2, &[include_str!("paint.glsl"), main].concat())?),
    };
    gl.bind_texture(0, source);
    gl.use_shader(shader);
    let set = |name, value| gl.set(gl.locate(shader, name).as_ref(), Setting::Vec2(value));
    set("size", [source.width as f32, source.height as f32]);
    set("setting", setting.map(f32::from));
    Ok(shader)
}

fn whole(texture: &Texture) -> Rect {
    Rect { x: 0, y: 0, width: texture.width, height: texture.height }
}
