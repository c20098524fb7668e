//! The draws and dispatches of a run.

use std::ops::Range;
use std::time::Instant;

use percell_core::Result;
use percell_core::backend::Launch;
use percell_core::gpu::{Cost, Meter, Pace, Patience};
use percell_core::passes::Tile;

use crate::Tier;
use crate::buffer::Contents;
use crate::context::Driver;
use crate::gl::{Gl, Texture};
use crate::glsl::WORK_GROUP;
use crate::layout::{Format, Rect};
use crate::pass::{Pass, Store, TALLY_BINDING, Target, Walk};
use crate::pieces::Pieces;
use crate::placement::Placement;
use crate::program::Variant;
use crate::transfer::allocate;
use crate::uniform::{Draw, MAX_COUNTED_TEXELS};
use crate::upload::Arguments;
use crate::verdict::{Evidence, Record};

pub struct Run<'a> {
    pub tier: Tier,
    pub launch: &'a Launch<'a>,
    pub placement: &'a Placement,
    pub arguments: &'a Arguments<'a>,
    pub cost: Cost,
    pub pace: &'a mut Pace,
    pub meter: Meter,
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

/// How far a page has got.
struct Progress {
    pieces: Pieces,
    patience: Patience,
}

impl Progress {
    fn new(page: &Page<'_>, can_fail: bool) -> Self {
        let pieces = Pieces::new(page.pass.grid.width, page.rows.len());
        Self { pieces, patience: Patience::new(can_fail) }
    }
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
                gl.buffer(4 * target.components() * self.launch.cells()).map(Contents::Block)
            }
            Store::Texture(format) => {
                let layout = pass.layout(target, format);
                allocate(gl, layout).map(|pages| Contents::Textures { layout, pages })
            }
        };
        let targets = pass.writes.targets.iter().map(storage).collect::<Result<Vec<_>>>()?;
        for (index, rows) in pass.grid.pages().enumerate() {
            let page = Page { pass, variant, targets: &targets, index, rows };
            let evidence = match self.tier {
                Tier::Gles31 => self.dispatch(driver, &page)?,
                Tier::Gles2 | Tier::Gles3 => self.draw(driver, &page)?,
            };
            self.evidence.push(evidence);
        }
        Ok(targets)
    }

    fn evidence(&self, page: &Page<'_>, record: Record) -> Evidence {
        Evidence {
            record,
            sites: page.variant.sites.clone(),
            size: self.launch.size,
            origin: self.launch.origin,
            tile: page.pass.writes.tile,
            spread: page.pass.writes.spread,
            width: page.pass.grid.width,
            first_row: page.rows.start,
        }
    }

    fn draw(
        &mut self,
        Driver { gl, ledger, .. }: &mut Driver,
        page: &Page<'_>,
    ) -> Result<Evidence> {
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
        let mut progress = Progress::new(page, may_hold_faults);
        loop {
            let done = self.in_pieces(gl, page, &mut progress, |gl, piece| {
                gl.draw(&page.variant.shader, piece)
            })?;
            let record =
                ledger.inspect(gl, self.tier, (targets[speaker], blank), may_hold_faults)?;
            let evidence = self.evidence(page, record);
            if done {
                return Ok(evidence);
            }
            evidence.weigh_so_far(gl)?;
            gl.attach(&targets)?;
        }
    }

    fn dispatch(
        &mut self,
        Driver { gl, ledger, .. }: &mut Driver,
        page: &Page<'_>,
    ) -> Result<Evidence> {
        let first = ledger.fresh_word();
        let buffer = gl.buffer_of(bytemuck::cast_slice(&[first, 0, 0]))?;
        gl.bind_block(TALLY_BINDING, &buffer, 0..buffer.bytes);
        let (texels, image) = match page.pass.writes.tile {
            Tile::SINGLE => (page.pass.grid.span(&page.rows), page.index),
            _ => (0..self.launch.cells(), 0),
        };
        for (at, (contents, target)) in
            page.targets.iter().zip(&page.pass.writes.targets).enumerate()
        {
            let size = 4 * target.components();
            match contents {
                Contents::Textures { pages, .. } => gl.bind_image(at, &pages[image]),
                Contents::Block(it) => {
                    gl.bind_block(
                        TALLY_BINDING + 1 + at,
                        it,
                        texels.start * size..texels.end * size,
                    );
                }
            }
        }
        let mut evidence = self.evidence(page, Record::Tally { buffer, groups: first });
        let mut progress = Progress::new(page, !page.variant.sites.is_empty());
        while !self.in_pieces(gl, page, &mut progress, |gl, Rect { width, height, .. }| {
            let [x, y] = [width.div_ceil(WORK_GROUP[0]), height.div_ceil(WORK_GROUP[1])];
            if let Record::Tally { groups, .. } = &mut evidence.record {
                *groups = groups.wrapping_add((x * y) as u32);
            }
            gl.dispatch([x, y]);
        })? {
            evidence.weigh_so_far(gl)?;
        }
        Ok(evidence)
    }

    /// Covers a page with pieces at the program's pace, and has `issue` start each. Returns
    /// false if it pauses before the end, for the caller to look for a fault.
    fn in_pieces(
        &mut self,
        gl: &mut Gl,
        page: &Page<'_>,
        progress: &mut Progress,
        mut issue: impl FnMut(&Gl, Rect),
    ) -> Result<bool> {
        let Self { tier, launch, placement, cost, .. } = *self;
        let (pass, width, height) = (page.pass, page.pass.grid.width, page.rows.len());
        let counts_in_floats = !tier.has_integers() && pass.writes.walk != Walk::Direct;
        let most = if counts_in_floats { MAX_COUNTED_TEXELS } else { usize::MAX };
        // Progress is only true of work that was waited for.
        let is_timed = width * height > self.pace.invocations(cost) || launch.monitor.is_some();
        if is_timed {
            gl.finish()?;
        }
        self.arguments.bind(gl);
        gl.use_shader(&page.variant.shader);
        while let Some(piece) = progress.pieces.take(self.pace.invocations(cost).min(most)) {
            launch.proceed()?;
            let draw = Draw { tier, launch, placement, pass, page: &page.rows, piece };
            for (uniform, location) in &page.variant.uniforms {
                gl.set(Some(location), draw.value(*uniform));
            }
            let start = Instant::now();
            issue(gl, piece);
            if is_timed {
                gl.finish()?;
                self.pace.learn(piece.width * piece.height, cost, start.elapsed());
                self.meter.advance(launch, piece.width * piece.height);
                if progress.patience.pauses() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
