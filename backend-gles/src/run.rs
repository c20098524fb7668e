//! The draws and dispatches of a run.

use std::ops::Range;
use std::time::Instant;

use percell_core::Result;
use percell_core::backend::Launch;

use crate::Tier;
use crate::buffer::Contents;
use crate::context::Driver;
use crate::gl::{Gl, Texture};
use crate::glsl::WORK_GROUP;
use crate::layout::{Format, Rect};
use crate::pace::{Cost, Pace, Pieces};
use crate::pass::{Pass, Store, TALLY_BINDING, Target, Walk};
use crate::placement::Placement;
use crate::program::Variant;
use crate::uniform::{Draw, MOST_COUNTED_TEXELS};
use crate::upload::{Arguments, allocate};
use crate::verdict::{Evidence, Record};

pub struct Run<'a> {
    pub tier: Tier,
    pub launch: &'a Launch<'a>,
    pub placement: &'a Placement,
    pub arguments: &'a Arguments<'a>,
    pub cost: Cost,
    pub pace: &'a mut Pace,
    pub evidence: Vec<Evidence>,
}

/// A page of a pass's targets.
struct Page<'a> {
    pass: &'a Pass,
    variant: &'a Variant,
    targets: &'a [Contents],
    index: usize,
    rows: Range<usize>,
}

impl Run<'_> {
    /// Computes each of a pass's targets.
    pub fn pass(
        &mut self,
        driver: &mut Driver,
        pass: &Pass,
        variant: &Variant,
    ) -> Result<Vec<Contents>> {
        let gl = &mut driver.gl;
        let storage = |target: &Target| match target.store {
            Store::Block => {
                gl.buffer(4 * target.components() * pass.grid.texels).map(Contents::Block)
            }
            Store::Texture(format) => {
                let layout = pass.layout(target, format);
                allocate(gl, layout).map(|pages| Contents::Textures { layout, pages })
            }
        };
        let targets = pass.writes.targets.iter().map(storage).collect::<Result<Vec<_>>>()?;
        for (index, rows) in pass.grid.pages().enumerate() {
            let page = Page { pass, variant, targets: &targets, index, rows };
            let record = match self.tier {
                Tier::Gles31 => self.dispatch(&mut driver.gl, &page)?,
                Tier::Gles2 | Tier::Gles3 => self.draw(driver, &page)?,
            };
            self.evidence.push(Evidence {
                record,
                sites: variant.sites.clone(),
                size: self.launch.size,
                spread: pass.writes.spread,
                width: pass.grid.width,
                first_row: page.rows.start,
            });
        }
        Ok(targets)
    }

    fn draw(&mut self, Driver { gl, ledger }: &mut Driver, page: &Page<'_>) -> Result<Record> {
        let targets: Vec<&Texture> = page
            .targets
            .iter()
            .map(|it| match it {
                Contents::Textures { pages, .. } => &pages[page.index],
                Contents::Block(_) => unreachable!("a fragment shader writes textures"),
            })
            .collect();
        // Every target is written by the same draws, so one can speak for all.
        let speaker = targets.iter().position(|it| it.format != Format::PIXELS);
        let may_hold_faults = speaker.is_some() && !page.variant.sites.is_empty();
        let speaker = speaker.unwrap_or(0);
        let blank = ledger.blank(targets[speaker].format);
        gl.attach(&targets)?;
        gl.clear(speaker, blank);
        // A driver that kills a job would take the clear with it.
        gl.flush();
        self.in_pieces(gl, page, |gl, piece| gl.draw(&page.variant.shader, piece))?;
        ledger.inspect(gl, self.tier, (targets[speaker], blank), may_hold_faults)
    }

    fn dispatch(&mut self, gl: &mut Gl, page: &Page<'_>) -> Result<Record> {
        let buffer = gl.buffer_of(&[0; 12])?;
        gl.bind_block(TALLY_BINDING, &buffer, 0..buffer.bytes);
        let texels = page.pass.grid.span(&page.rows);
        for (at, (contents, target)) in
            page.targets.iter().zip(&page.pass.writes.targets).enumerate()
        {
            let size = 4 * target.components();
            match contents {
                Contents::Textures { pages, .. } => gl.bind_image(at, &pages[page.index]),
                Contents::Block(it) => {
                    gl.bind_block(
                        TALLY_BINDING + 1 + at,
                        it,
                        texels.start * size..texels.end * size,
                    );
                }
            }
        }
        let mut groups = 0;
        self.in_pieces(gl, page, |gl, Rect { width, height, .. }| {
            let [x, y] = [width.div_ceil(WORK_GROUP[0]), height.div_ceil(WORK_GROUP[1])];
            groups += (x * y) as u32;
            gl.dispatch([x, y]);
        })?;
        Ok(Record::Tally { buffer, groups })
    }

    /// Covers a page with pieces at the program's pace, and has `issue` start each.
    fn in_pieces(
        &mut self,
        gl: &mut Gl,
        page: &Page<'_>,
        mut issue: impl FnMut(&Gl, Rect),
    ) -> Result<()> {
        let Self { tier, launch, placement, cost, .. } = *self;
        let (pass, width, height) = (page.pass, page.pass.grid.width, page.rows.len());
        let counts_in_floats = !tier.has_integers() && pass.writes.walk != Walk::Direct;
        let most = if counts_in_floats { MOST_COUNTED_TEXELS } else { usize::MAX };
        let is_timed = width * height > self.pace.texels(cost);
        if is_timed {
            gl.finish()?;
        }
        self.arguments.bind(gl);
        gl.use_shader(&page.variant.shader);
        let mut pieces = Pieces::new(width, height);
        while let Some(piece) = pieces.take(self.pace.texels(cost).min(most)) {
            let draw = Draw { tier, launch, placement, pass, page: &page.rows, piece };
            for (uniform, location) in &page.variant.uniforms {
                gl.set(Some(location), draw.value(*uniform));
            }
            let start = Instant::now();
            issue(gl, piece);
            if is_timed {
                gl.finish()?;
                self.pace.learn(piece, cost, start.elapsed());
            }
        }
        Ok(())
    }
}
