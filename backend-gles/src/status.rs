//! How a shader reports its status.
//!
//! A fragment shader reports in its own target. The target starts out *blank*, and a cell that fails
//! stores a code in place of its result: in a NaN's spare bits, or in a spare channel. A second draw,
//! the inspection, boils the target down to a small summary. A compute shader reports in a storage block.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::Launch;
use percell_gpu::Status;

use crate::Tier;
use crate::gl::{Blank, Gl, Setting, Shader, StorageBuffer, Texture};
use crate::glsl::{self, BLANK_CODE, SUMMARY_BLOCK as BLOCK};
use crate::layout::{Format, Rect};

/// A GPU draws in tiles, so work that was dropped shows in a sample. A fault may be in any texel.
const SAMPLING_STRIDE: usize = 4;

/// The status record of a page of a pass.
pub struct Record {
    pub written: Written,
    pub texels: PageTexels,
}

pub enum Written {
    Summary {
        texture: Texture,
        serial: u8,
    },
    /// Three words: a stamp plus the work groups that finished, which should be `count`, then a
    /// fault's code, and the texel that had it.
    Block {
        buffer: Arc<StorageBuffer>,
        count: u32,
    },
}

/// Which invocation each texel of a page belongs to.
pub struct PageTexels {
    /// The invocations along each axis.
    pub tiles: [u32; 3],
    /// The texels of one invocation.
    pub spread: usize,
    pub width: usize,
    /// The texels in earlier pages.
    pub first: usize,
}

impl Record {
    pub fn read(&self, gl: &mut Gl) -> Result<Status> {
        let PageTexels { tiles, spread, width, first } = self.texels;
        let (grid, mut status) = (Launch::new(tiles, &[], &[]), Status::default());
        let mut note = |code: usize, texel: usize| {
            let position = || grid.cell(((first + texel) / spread).min(grid.cells() - 1));
            match code {
                0 => {}
                BLANK_CODE => status.is_incomplete = true,
                _ => status.fault = status.fault.or_else(|| Some((code, position()))),
            }
        };
        match &self.written {
            Written::Summary { texture, serial } => {
                let mut blocks = vec![[0u8; 4]; texture.width * texture.height];
                gl.read_texels(texture, 0, 4, blocks.as_flattened_mut())?;
                for (at, [low, high, within, signature]) in blocks.into_iter().enumerate() {
                    let x = at % texture.width * BLOCK + usize::from(within) % BLOCK;
                    let y = at / texture.width * BLOCK + usize::from(within) / BLOCK;
                    let code = u16::from_le_bytes([low, high]).into();
                    note(if signature == *serial { code } else { BLANK_CODE }, y * width + x);
                }
            }
            Written::Block { buffer, count } => {
                let mut words = [0u32; 3];
                gl.read_buffer(buffer, 0, bytemuck::cast_slice_mut(&mut words))?;
                let [finished, code, texel] = words;
                note(if finished == *count { code as usize } else { BLANK_CODE }, texel as usize);
            }
        }
        Ok(status)
    }
}

/// Makes blanks and summaries.
pub struct Inspector {
    shaders: Vec<((Tier, Format, usize), Shader)>,
    serial: u32,
}

impl Default for Inspector {
    fn default() -> Self {
        // A random start, so that no picture is mistaken for a blank in every process.
        Self { shaders: Vec::new(), serial: RandomState::new().hash_one(()) as u32 }
    }
}

impl Inspector {
    /// A word that is unlike those before it, and so unlike what reused memory holds.
    pub fn stamp(&mut self) -> u32 {
        self.serial = self.serial.wrapping_add(1);
        self.serial.wrapping_mul(0x9e37_79b9)
    }

    /// What to clear a target to before it is drawn.
    pub fn blank(&mut self, format: Format) -> Blank {
        match format {
            Format::Words(_) => Blank::Word(u32::MAX),
            Format::Packed => Blank::Color([1.0; 4]),
            Format::Floats(_) => Blank::Color([0.0; 4]),
            // Any colour can be a result, so take a new, faint one each time. It counts as blank
            // only where it fills a whole block.
            Format::Bytes(_) => {
                let [red, green, blue, alpha] = self.stamp().to_be_bytes();
                Blank::Color([red, green, blue, 1 + alpha % 127].map(|it| f32::from(it) / 255.0))
            }
        }
    }

    /// Draws the summary of a target.
    pub fn inspect(
        &mut self,
        gl: &mut Gl,
        tier: Tier,
        (target, blank): (&Texture, Blank),
        may_hold_faults: bool,
    ) -> Result<Written> {
        let key = (tier, target.format, if may_hold_faults { 1 } else { SAMPLING_STRIDE });
        if !self.shaders.iter().any(|it| it.0 == key) {
            self.shaders.push((key, gl.shader(tier, &glsl::inspector(key.0, key.1, key.2))?));
        }
        let (_, shader) = self.shaders.iter().find(|it| it.0 == key).expect("it was just added");

        // Only a summary that was really drawn has this, and zeros never do.
        self.serial = self.serial.wrapping_add(1);
        let serial = 1 + (self.serial % 255) as u8;
        let [width, height] = [target.width, target.height].map(|it| it.div_ceil(BLOCK));
        let texture = gl.texture(Format::PIXELS, width, height)?;
        gl.attach(&[&texture])?;
        gl.clear(0, Blank::Color([0.0; 4]));
        gl.bind_texture(0, target);
        gl.use_shader(shader);
        let set = |name, setting| gl.set(gl.locate(shader, name).as_ref(), setting);
        set("size", Setting::Vec2([target.width as f32, target.height as f32]));
        set("serial", Setting::Float(serial.into()));
        if let Blank::Color(color) = blank {
            set("blank", Setting::Vec4(color));
        }
        gl.draw(shader, Rect { x: 0, y: 0, width, height });
        Ok(Written::Summary { texture, serial })
    }
}
