//! Plans a run: its passes, the places of its arguments, and a dispatch for each page of each pass.

use std::ops::Range;
use std::sync::Arc;

use percell_core::Result;
use percell_core::ir::{Output, Table};
use percell_core::passes::FillLoops;
use percell_gpu::{Dispatch, Operand, Planner, Settings, Source, Variant, quads};

use crate::Tier;
use crate::array::{GlArray, Job};
use crate::glsl::{self, ShaderKey};
use crate::layout::Grid;
use crate::pass::{MIN_SIDE, Pass, Walk};
use crate::placement::{ArrayUse, Placement, Residence};
use crate::profile::Profile;
use crate::uniform::MAX_COUNTED_TEXELS;

/// Chunks start at multiples of this, so that they hold whole work groups and whole blocks of an
/// inspection.
const GROUP: [u32; 3] = [32, 16, 1];

/// A longer local array is filled by a loop.
const MAX_UNROLLED_FILL: u32 = 256;

pub struct RunLayout {
    pub tier: Tier,
    pub placement: Placement,
    pub passes: Vec<Pass>,
    /// What each dispatch computes.
    pub pages: Vec<Page>,
}

/// A page of a pass's targets.
pub struct Page {
    pub pass: usize,
    /// Its number among that pass's pages.
    pub index: usize,
    pub rows: Range<usize>,
}

impl Planner for Profile {
    type Array = Arc<GlArray>;
    type Layout = RunLayout;
    type Key = ShaderKey;

    fn settings(&self) -> Settings {
        let max_unrolled = if self.has_computed_stores() { MAX_UNROLLED_FILL } else { u32::MAX };
        Settings {
            integers: self.tier.has_integers(),
            workarounds: self.workarounds,
            fills: FillLoops { max_unrolled, stores: 1 },
            tiles: self.tiles,
            shares: self.shares,
        }
    }

    fn inlines(&self, table: &Table) -> bool {
        glsl::spells_out(table, self.tier)
    }

    fn tiles(&self, outputs: &[Output], size: [u32; 3]) -> Option<&'static [[u32; 2]]> {
        self.has_quads().then(|| Pass::tiles(outputs, size, self))
    }

    fn has_square_groups(&self, [x, y, z]: [u32; 3]) -> bool {
        let [x, y] = [x, y].map(|it| it as usize);
        self.tier.is_compute()
            && z == 1
            && x.min(y) >= MIN_SIDE
            && Grid::exact(x, y, self).is_some()
    }

    fn plan(&self, job: &Job<'_>) -> Result<(RunLayout, Vec<Dispatch<ShaderKey>>)> {
        let schedule = job.schedule;
        let usage = |(at, operand): (usize, &Option<Operand<'_, Arc<GlArray>>>)| {
            let &Operand { shape, element, ref source } = operand.as_ref()?;
            let residence =
                if let Source::Device(it) = source { it.residence() } else { Residence::Host };
            let mut loads = schedule.coalesced_loads.iter();
            let wants_quads = loads.any(|it| it.input.index() == at && quads::saving(it) > 0);
            Some(ArrayUse { element, shape, residence, wants_quads })
        };
        let uses: Vec<_> = job.operands.iter().enumerate().map(usage).collect();
        let passes = Pass::plan(job, self);
        let placement =
            Placement::new(&uses, passes.iter().map(Pass::blocks).max().unwrap_or(0), self)?;

        let (mut pages, mut dispatches) = (Vec::new(), Vec::new());
        for (at, pass) in passes.iter().enumerate() {
            let counts_in_floats = !self.tier.has_integers() && pass.writes.walk != Walk::Direct;
            let max_texels = if counts_in_floats { MAX_COUNTED_TEXELS } else { usize::MAX };
            for (index, rows) in pass.grid.pages().enumerate() {
                dispatches.push(Dispatch {
                    shader: ShaderKey::new(&placement, pass, schedule),
                    size: [pass.grid.width as u32, rows.len() as u32, 1],
                    group: GROUP,
                    max_groups: max_texels / (GROUP[0] * GROUP[1]) as usize,
                    max_span: u32::MAX,
                });
                pages.push(Page { pass: at, index, rows });
            }
        }
        Ok((RunLayout { tier: self.tier, placement, passes, pages }, dispatches))
    }

    fn shader_text(&self, variant: &Variant, key: &ShaderKey) -> Result<String> {
        glsl::write(variant, key, self).map(|(text, _)| text)
    }
}
