//! Has neighbouring units take turns on each band of rows, so that what lies between them stays in the cache.
//!
//! Each unit is a *stage*. For a band of the last one's rows, an earlier stage computes the
//! [window](Windows) that later ones read, into scratch memory. Neighbouring windows overlap, so a few rows
//! are computed twice, and in return bands are independent and threads never wait for each other.

mod choose;
mod run;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use percell_core::Result;
use percell_core::analysis::{CostModel, Locality};
use percell_core::backend::{Array, Backend, Data, Launch, Program};
use percell_core::data::{Elements, Shape};
use percell_core::ir::{Axis, Module, Output, Scalar};
use percell_core::passes::fuse::Windows;

use super::Fuser;
use super::batch::Calls;
use super::outline::Same;
use super::units::{Unit, compile};
use crate::binding::Grid;
use crate::javascript::with_deep_stack;
pub(super) use choose::passes;
pub(crate) use run::Stream;

/// Units that run band by band.
pub struct Bands {
    pub units: Vec<Unit>,
    chain: Chain,
    /// The rows in a band.
    pub height: u32,
}

/// Stages, and how they read each other.
struct Chain {
    stages: Vec<Stage>,
    /// The rows that bands are cut from. A stage that has another number gets its share of each band.
    rows: u32,
    /// What each operand of the operation that follows comes from, if that takes it a band at a time.
    streamed: Vec<Option<Link>>,
}

struct Stage {
    windowed: Arc<Windowed>,
    /// For each input, unless it comes from outside the chain.
    links: Vec<Option<Link>>,
    /// Whether its results are needed whole.
    is_stored: bool,
    /// The last stage that reads it, if any does. The operation that follows counts as one more.
    last_reader: Option<usize>,
}

/// An output of a stage.
#[derive(Clone, Copy)]
struct Link {
    stage: usize,
    output: usize,
}

/// A unit's module for bands of one grid, with arrays of certain shapes.
pub struct Windowed {
    module: Same<Module>,
    grid: Grid,
    shapes: Vec<Shape>,
    windows: Windows,
    /// How many additions a row is worth.
    row_effort: f32,
    programs: [OnceLock<Result<Box<dyn Program>>>; 2],
}

impl Windowed {
    fn of(
        fuser: &Fuser,
        backend: &dyn Backend,
        calls: &Calls<'_>,
        unit: &Unit,
    ) -> Option<Arc<Self>> {
        let (module, grid) = (unit.module.clone()?, calls[unit.last()].prepared.grid);
        let (shapes, uniforms) =
            (Vec::from_iter(unit.inputs.iter().map(|it| it.0.shape)), unit.uniforms(calls));
        let is_theirs = |it: &Self| {
            (&it.module, it.grid, &it.shapes) == (&module, grid, &shapes) && it.suits(&uniforms)
        };
        if let Some((known, ())) = fuser.windowed.find(|it| is_theirs(it).then_some(())) {
            return Some(known);
        }
        let inputs =
            Vec::from_iter(shapes.iter().map(|&it| Array::new(it, Data::Host(Elements::F32(&[])))));
        let (launch, target) = (Launch::new(grid.size, &uniforms, &inputs), backend.capabilities());
        let (windows, cell_effort) = with_deep_stack(|| {
            let windows = Windows::of(&module, &launch, Axis::ALL[grid.axes - 1], &target);
            let inner = &windows.modules[0];
            let effort =
                CostModel::new(inner, &target).block_time(inner.body(), Locality::Adjacent);
            (windows, effort)
        });
        let row_effort = cell_effort * (grid.cells() / grid.size[grid.axes - 1] as usize) as f32;
        let windowed = Arc::new(Self {
            module,
            grid,
            shapes,
            windows,
            row_effort,
            programs: Default::default(),
        });
        fuser.windowed.insert(windowed.clone());
        Some(windowed)
    }

    fn suits(&self, uniforms: &[Scalar]) -> bool {
        self.windows.fixed.iter().all(|&(at, fixed)| uniforms[at] == fixed)
    }

    fn program(&self, backend: &dyn Backend, is_edge: bool) -> Result<&dyn Program> {
        let (program, module) =
            (&self.programs[usize::from(is_edge)], &self.windows.modules[usize::from(is_edge)]);
        program.get_or_init(|| compile(backend, module)).as_deref().map_err(Clone::clone)
    }

    fn rows(&self) -> u32 {
        self.grid.size[self.grid.axes - 1]
    }

    fn outputs(&self) -> &[Output] {
        self.module.outputs()
    }

    /// The elements in a row of an output.
    fn row_length(&self, output: Output) -> usize {
        self.grid.cells() / self.rows() as usize * output.components()
    }
}

impl Bands {
    /// Whether the numbers that are built into its code are those of these calls.
    pub fn suits(&self, calls: &Calls<'_>) -> bool {
        self.units
            .iter()
            .zip(&self.chain.stages)
            .all(|(unit, it)| it.windowed.suits(&unit.uniforms(calls)))
    }

    pub fn is_streamed(&self) -> bool {
        self.chain.is_streamed()
    }
}

impl Chain {
    fn is_streamed(&self) -> bool {
        self.streamed.iter().any(Option::is_some)
    }

    /// A stage's share of a band.
    fn share(&self, stage: &Stage, band: &Range<u32>) -> Range<u32> {
        let at =
            |row| (u64::from(row) * u64::from(stage.windowed.rows()) / u64::from(self.rows)) as u32;
        at(band.start)..at(band.end)
    }

    /// The rows that each stage must compute for a band.
    fn needs(&self, band: &Range<u32>) -> Vec<Range<u32>> {
        let is_final = |it: &Stage| it.is_stored || it.last_reader == Some(self.stages.len());
        let own = |it| if is_final(it) { self.share(it, band) } else { 0..0 };
        let mut needs = Vec::from_iter(self.stages.iter().map(own));
        for (at, Stage { windowed, links, .. }) in self.stages.iter().enumerate().rev() {
            for piece in windowed.windows.pieces(&needs[at]) {
                for (input, link) in links.iter().enumerate() {
                    if let (Some(link), Some(window)) =
                        (link, windowed.windows.window(&piece, input))
                    {
                        needs[link.stage] = hull(&needs[link.stage], window);
                    }
                }
            }
        }
        needs
    }
}

/// The least range that holds two, of which only the first may be empty.
fn hull(a: &Range<u32>, b: Range<u32>) -> Range<u32> {
    if a.is_empty() { b } else { a.start.min(b.start)..a.end.max(b.end) }
}
