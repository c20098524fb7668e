//! Finds out whether a run did all of its work, without making it wait.
//!
//! A fragment shader reports in its own target. The target starts out *blank*, and a cell that
//! fails stores a code in place of its result: in a NaN's spare bits, or in a spare channel. A
//! second draw, the inspection, boils the target down to a small summary. A compute shader reports
//! in a tally. Either is read when a result is, or when too many are waiting.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::Launch;
use percell_core::gpu::{Cases, Site, Verdict, dropped_work};
use percell_core::passes::Tile;

use crate::gl::{Blank, Gl, Setting, Shader, StorageBuffer, Texture};
use crate::layout::{Format, Rect};
use crate::{Tier, glsl};

/// The code of a texel that was never drawn. Those of [`Site`]s count from 1.
pub const BLANK_CODE: usize = 0xffff;

/// A summary has a texel for each block of this many texels square.
pub const BLOCK: usize = 16;

/// A GPU draws in tiles, so work that was dropped shows in a sample. A fault may be in any texel.
const SAMPLING_STRIDE: usize = 4;

/// A chain of runs waits for the GPU when it is this far ahead, which bounds memory.
const MAX_OPEN_CASES: usize = 32;

/// What the GPU wrote down about a page of a pass.
pub enum Record {
    Summary {
        texture: Texture,
        serial: u8,
    },
    /// Three words: a fresh word plus the work groups that finished, a code, and the texel that gave it.
    Tally {
        buffer: StorageBuffer,
        groups: u32,
    },
}

/// A record, and what it takes to read it.
pub struct Evidence {
    pub record: Record,
    pub sites: Arc<[Site]>,
    pub size: [u32; 3],
    pub origin: [u32; 3],
    pub tile: Tile,
    pub spread: usize,
    pub width: usize,
    pub first_row: usize,
}

/// The runs whose verdicts are open, oldest first.
pub struct Ledger {
    open: Cases<Vec<Evidence>>,
    inspectors: Vec<((Tier, Format, usize), Shader)>,
    serial: u32,
}

impl Default for Ledger {
    fn default() -> Self {
        // So that no picture is mistaken for a blank in every process.
        let serial = RandomState::new().hash_one(()) as u32;
        Self { open: Cases::default(), inspectors: Vec::new(), serial }
    }
}

impl Ledger {
    /// A word that is unlike those before it, and so unlike what reused memory holds.
    pub fn fresh_word(&mut self) -> u32 {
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
                let [red, green, blue, alpha] = self.fresh_word().to_be_bytes();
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
    ) -> Result<Record> {
        let key = (tier, target.format, if may_hold_faults { 1 } else { SAMPLING_STRIDE });
        if !self.inspectors.iter().any(|it| it.0 == key) {
            self.inspectors.push((key, gl.shader(tier, &glsl::inspector(key.0, key.1, key.2))?));
        }
        let (_, shader) = self.inspectors.iter().find(|it| it.0 == key).expect("it was just added");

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
        Ok(Record::Summary { texture, serial })
    }

    /// Opens the case of a run.
    pub fn open(
        &mut self,
        gl: &mut Gl,
        premises: Vec<Verdict>,
        evidence: Vec<Evidence>,
    ) -> Verdict {
        let verdict = self.open.open(premises, evidence);
        if self.open.count() > MAX_OPEN_CASES {
            self.close_oldest(gl);
        }
        verdict
    }

    /// Waits for a verdict.
    pub fn settle(&mut self, gl: &mut Gl, verdict: &Verdict) -> Result<()> {
        loop {
            match verdict.get() {
                Some(outcome) => return outcome.clone(),
                None => self.close_oldest(gl),
            }
        }
    }

    /// Waits for every verdict, which frees their evidence.
    pub fn settle_all(&mut self, gl: &mut Gl) {
        while self.open.count() > 0 {
            self.close_oldest(gl);
        }
    }

    fn close_oldest(&mut self, gl: &mut Gl) {
        self.open.close_oldest(|evidence| evidence.iter().try_for_each(|it| it.weigh(gl)));
    }
}

impl Evidence {
    fn weigh(&self, gl: &mut Gl) -> Result<()> {
        self.each_code(gl, |code, texel| self.judge(code, texel))
    }

    /// Looks for a failed cell in a page that is not finished yet.
    pub fn weigh_so_far(&self, gl: &mut Gl) -> Result<()> {
        self.each_code(
            gl,
            |code, texel| if code == BLANK_CODE { Ok(()) } else { self.judge(code, texel) },
        )
    }

    fn each_code(&self, gl: &mut Gl, judge: impl Fn(usize, usize) -> Result<()>) -> Result<()> {
        match &self.record {
            Record::Summary { texture, serial } => {
                let mut blocks = vec![[0u8; 4]; texture.width * texture.height];
                gl.read_texels(texture, 0, 4, blocks.as_flattened_mut())?;
                blocks.iter().enumerate().try_for_each(|(at, &[low, high, within, signature])| {
                    let (x, y) = (at % texture.width, at / texture.width);
                    let x = x * BLOCK + usize::from(within) % BLOCK;
                    let y = y * BLOCK + usize::from(within) / BLOCK;
                    let code = u16::from_le_bytes([low, high]).into();
                    judge(if signature == *serial { code } else { BLANK_CODE }, y * self.width + x)
                })
            }
            Record::Tally { buffer, groups } => {
                let mut words = [0u32; 3];
                gl.read_buffer(buffer, 0, bytemuck::cast_slice_mut(&mut words))?;
                let [finished, code, texel] = words;
                judge(code as usize, texel as usize)?;
                judge(if finished == *groups { 0 } else { BLANK_CODE }, 0)
            }
        }
    }

    /// The error that a code stands for in a texel of the page.
    fn judge(&self, code: usize, texel: usize) -> Result<()> {
        let Some(site) = code.checked_sub(1) else { return Ok(()) };
        let mut launch = Launch::new(self.tile.covering(self.size), &[], &[]);
        launch.origin = self.origin;
        let cell = ((self.first_row * self.width + texel) / self.spread).min(launch.cells() - 1);
        Err(match self.sites.get(site) {
            Some(site) => site.error(|it| launch.in_whole(self.tile.locate(launch.cell(cell), it))),
            None => dropped_work(),
        })
    }
}
