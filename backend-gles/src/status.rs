//! How a shader reports its status.
//!
//! A fragment shader reports in its own target. The target starts out *blank*, and a cell that fails
//! stores a code in place of its result: in a NaN's spare bits, or in a spare channel. A second draw,
//! the inspection, boils the target down to a small summary. A compute shader reports in a storage block.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::Launch;
use percell_gpu::{Status, stamp};

use crate::Tier;
use crate::gl::{Blank, Gl, Setting, Shader, StorageBuffer, Texture};
use crate::glsl::{self, BLANK_CODE, SUMMARY_BLOCK as BLOCK};
use crate::layout::{Format, Rect};
use crate::pass::Pass;

/// A GPU draws in tiles, so work that was dropped shows in a sample. A fault may be in any texel.
const SAMPLING_STRIDE: usize = 4;

/// The status record of a page of a pass.
pub struct Record {
    pub written: Written,
    pub pass: Pass,
    /// The rows in earlier pages.
    pub first_row: usize,
    /// The query of whether its summary has any code, once that has been made.
    #[cfg(target_arch = "wasm32")]
    pub alarm: std::sync::OnceLock<crate::gl::Query>,
}

pub enum Written {
    /// A summary, and the serial number that each of its texels should have.
    Summary(Texture, u8),
    /// Three words: a stamp plus the work groups that finished, then a fault's code, and the texel
    /// that had it. It comes with what the first should be.
    Block(Arc<StorageBuffer>, u32),
}

impl Record {
    pub fn read(&self, gl: &mut Gl) -> Result<Status> {
        let (Pass { writes, grid, size }, mut status) = (&self.pass, Status::default());
        let (tiles, width) = (Launch::new(writes.tile.covering(*size), &[], &[]), grid.width);
        let mut note = |code: usize, texel: usize| {
            let invocation = (self.first_row * width + texel) / writes.spread;
            let position = || tiles.cell(invocation.min(tiles.cells() - 1));
            match code {
                0 => {}
                BLANK_CODE => status.is_incomplete = true,
                _ => status.fault = status.fault.or_else(|| Some((code, position()))),
            }
        };
        match &self.written {
            Written::Summary(texture, serial) => {
                let mut blocks = vec![[0u8; 4]; texture.width * texture.height];
                gl.read_texels(texture, 0, 4, blocks.as_flattened_mut())?;
                for (at, [low, high, within, signature]) in blocks.into_iter().enumerate() {
                    let x = at % texture.width * BLOCK + usize::from(within) % BLOCK;
                    let y = at / texture.width * BLOCK + usize::from(within) / BLOCK;
                    let code = u16::from_le_bytes([low, high]).into();
                    note(if signature == *serial { code } else { BLANK_CODE }, y * width + x);
                }
            }
            Written::Block(buffer, count) => {
                let mut words = [0u32; 3];
                gl.read_buffer(buffer, 0, bytemuck::cast_slice_mut(&mut words))?;
                let [finished, code, texel] = words;
                note(if finished == *count { code as usize } else { BLANK_CODE }, texel as usize);
            }
        }
        Ok(status)
    }
}

/// What to clear a target to before it is drawn.
pub fn blank(format: Format) -> Blank {
    match format {
        Format::Words(_) => Blank::Word(u32::MAX),
        Format::Packed => Blank::Color([1.0; 4]),
        Format::Floats(_) => Blank::Color([0.0; 4]),
        // Any colour can be a result, so take a new, faint one each time. It counts as blank
        // only where it fills a whole block.
        Format::Bytes(_) => {
            let [red, green, blue, alpha] = stamp().to_be_bytes();
            Blank::Color([red, green, blue, 1 + alpha % 127].map(|it| f32::from(it) / 255.0))
        }
    }
}

/// Makes summaries.
#[derive(Default)]
pub struct Inspector {
    shaders: HashMap<(Tier, Format, usize), Shader>,
    serial: u8,
}

impl Inspector {
    /// Draws the summary of a target.
    pub fn inspect(
        &mut self,
        gl: &mut Gl,
        tier: Tier,
        (target, blank): (&Texture, Blank),
        may_hold_faults: bool,
    ) -> Result<Written> {
        let key = (tier, target.format, if may_hold_faults { 1 } else { SAMPLING_STRIDE });
        let shader = match self.shaders.entry(key) {
            Entry::Occupied(it) => it.into_mut(),
            Entry::Vacant(it) => it.insert(gl.shader(tier, &glsl::inspector(tier, key.1, key.2))?),
        };

        // Only a summary that was really drawn has this serial number, which is never 0.
        self.serial = self.serial % 255 + 1;
        let [width, height] = [target.width, target.height].map(|it| it.div_ceil(BLOCK));
        let texture = gl.texture(Format::PIXELS, width, height)?;
        gl.attach(&[&texture])?;
        gl.clear(0, Blank::Color([0.0; 4]));
        gl.bind_texture(0, target);
        gl.use_shader(shader);
        let set = |name, setting| gl.set(gl.locate(shader, name).as_ref(), setting);
        set("size", Setting::Vec2([target.width as f32, target.height as f32]));
        set("serial", Setting::Scalar(f32::from(self.serial).into()));
        if let Blank::Color(color) = blank {
            set("blank", Setting::Vec4(color));
        }
        gl.draw(shader, Rect { x: 0, y: 0, width, height });
        Ok(Written::Summary(texture, self.serial))
    }
}
