//! Chooses the variant of a kernel that suits a launch: how many cells an invocation computes, which
//! loops are partly unrolled, which loads share a fetch, and which need no bounds check.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use percell_core::analysis::ranges::Ranges;
use percell_core::analysis::{CoalescedLoad, Uniformity, coalesced_loads};
use percell_core::backend::Launch;
use percell_core::data::Shape;
use percell_core::ir::*;
use percell_core::passes::{Tile, UNROLL_FACTOR, row_walks};

use crate::cost::Cost;
use crate::quads::{self, QUAD};
use crate::variant::Tiling;
use crate::{Settings, Variant, Workarounds, volume};

/// The cells that an invocation can have. Rows of a quad make loads and stores vectors, and four
/// rows let a product of matrices use each element that it loads four times.
pub const TILES: [[u32; 2]; 2] = [[QUAD as u32, 1], [QUAD as u32, 4]];

/// A shorter run is taken as it is, since analysing it would take longer than it can save.
const STEPS_WORTH_ANALYSING: f64 = 1e6;

/// A tile must leave this many invocations, or much of a GPU would be idle.
const MIN_INVOCATIONS: usize = 1 << 14;
/// A larger tile takes more registers, so it must save this share of a cell's work.
const MIN_SAVING: f64 = 0.15;
/// The most instructions in a tile, and elements in its local arrays.
const MAX_INSTRUCTIONS: usize = 8192;
const MAX_LOCAL_ELEMENTS: usize = 128;

/// The most loops that are partly unrolled, since each becomes two, with several copies of its body.
const MAX_PARTIAL_UNROLLS: usize = 4;

const MAX_VARIANTS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// How a launch is run.
pub struct Schedule {
    /// What is run.
    pub variant: Arc<Variant>,
    /// The loads that need no bounds check, in order.
    pub inside: Vec<Value>,
    /// The loads that can be served by whole quads.
    pub coalesced_loads: Vec<CoalescedLoad>,
    /// The work in one invocation.
    pub(crate) cost: Cost,
}

/// All of a launch that a schedule depends on.
#[derive(PartialEq)]
struct LaunchKey {
    size: [u32; 3],
    uniforms: Vec<Scalar>,
    inputs: Vec<Shape>,
}

/// A kernel, and its recent variants.
pub(crate) struct Scheduler {
    pub kernel: Module,
    settings: Settings,
    plain: Arc<Variant>,
    tiled: LruCache<Tiling, Arc<Variant>>,
    last: Option<(LaunchKey, Arc<Schedule>)>,
}

impl Scheduler {
    pub fn new(kernel: Module, settings: Settings) -> Self {
        let plain = Arc::new(Variant::new(&kernel, None, settings));
        Self { kernel, settings, plain, tiled: LruCache::new(MAX_VARIANTS), last: None }
    }

    /// The schedule for a launch. `tiles` is what [`Planner::tiles`](crate::Planner::tiles) gave.
    pub fn schedule(&mut self, launch: &Launch<'_>, tiles: Option<&[[u32; 2]]>) -> Arc<Schedule> {
        let inputs = launch.inputs.iter().map(|it| it.shape).collect();
        let key = LaunchKey { size: launch.size, uniforms: launch.uniforms.to_vec(), inputs };
        let schedule = match self.last.take() {
            Some((last, schedule)) if last == key => schedule,
            _ => Arc::new(self.choose(launch, tiles)),
        };
        self.last.insert((key, schedule)).1.clone()
    }

    /// The schedule that computes one cell an invocation, and checks every load.
    pub fn plain(&self, launch: &Launch<'_>) -> Schedule {
        let (variant, cost) = (self.plain.clone(), Cost::of(&self.plain.module, launch, &[]));
        Schedule { variant, inside: Vec::new(), coalesced_loads: Vec::new(), cost }
    }

    fn choose(&mut self, launch: &Launch<'_>, tiles: Option<&[[u32; 2]]>) -> Schedule {
        let (plain, always) = (self.plain(launch), self.settings.tiles);
        if plain.cost.in_all(launch.cells()) < STEPS_WORTH_ANALYSING && always != Some(true) {
            return plain;
        }
        let may_tile = always != Some(false) && !self.kernel.uses(Extension::Glsl);
        let Some(tiles) = tiles.filter(|_| may_tile) else {
            let module = &self.plain.module;
            let inside = loads_inside(module, &Ranges::proven_in(module, launch), launch);
            return Schedule { inside, ..plain };
        };
        let Self { kernel, settings, tiled, .. } = self;
        let unrolled = loops_to_unroll(kernel, launch);
        let mut analyse = |tile| {
            let tiling = Tiling { tile, unrolled: unrolled.clone() };
            let make = || Arc::new(Variant::new(kernel, Some(tiling.clone()), *settings));
            analyse(tiled.get_or_insert_ref(&tiling, make).clone(), launch)
        };
        let shapes = tiles.iter().filter(|it| it[1] == 1 || launch.size[1] > 1);
        let max_cells = max_cells(kernel);
        let mut tiles =
            shapes.map(|&it| Tile::new(it, launch.size)).filter(|it| it.count() <= max_cells);
        if always == Some(true) {
            return analyse(tiles.next_back().unwrap_or(Tile::SINGLE));
        }
        let invocations = |tile: Tile| volume(tile.covering(launch.size));
        let steps = |it: &Schedule| it.cost.in_all(invocations(it.variant.tile()));
        let mut best = analyse(Tile::SINGLE);
        let mut is_eager = settings.workarounds.contains(Workarounds::TILE_EAGERLY);
        for tile in tiles.filter(|it| invocations(*it) >= MIN_INVOCATIONS) {
            let (larger, saving) = (analyse(tile), if is_eager { 0.0 } else { MIN_SAVING });
            if steps(&larger) < (1.0 - saving) * steps(&best) {
                (best, is_eager) = (larger, false);
            }
        }
        best
    }
}

/// How many cells a kernel's tile may have.
fn max_cells(module: &Module) -> usize {
    let elements: usize = module.locals().iter().map(|it| it.length as usize).sum();
    (MAX_INSTRUCTIONS / module.body().size().max(1)).min(MAX_LOCAL_ELEMENTS / elements.max(1))
}

/// A partly unrolled loop is two loops. Where counts are small or differ between cells, that would
/// only spend more of the iterations that a driver allows.
fn loops_to_unroll(module: &Module, launch: &Launch<'_>) -> Vec<Value> {
    let mut walks = row_walks(module);
    if walks.is_empty() {
        return Vec::new();
    }
    let (ranges, uniformity) = (Ranges::proven_in(module, launch), Uniformity::of(module));
    let max = |count| ranges.get(count).max;
    walks.retain(|it| {
        uniformity.is_uniform(it.count) && max(it.count) >= f64::from(2 * UNROLL_FACTOR)
    });
    walks.sort_by(|a, b| max(b.count).total_cmp(&max(a.count)));
    walks.iter().take(MAX_PARTIAL_UNROLLS).map(|it| it.index).collect()
}

fn analyse(variant: Arc<Variant>, launch: &Launch<'_>) -> Schedule {
    let module = &variant.module;
    let launch = &Launch::new(variant.tile().covering(launch.size), launch.uniforms, launch.inputs);
    let ranges = Ranges::proven_in(module, launch);
    let mut coalesced_loads = coalesced_loads(module, &ranges, QUAD as u32);
    coalesced_loads.retain(|it| quads::fetches(it).is_some());
    let (inside, cost) =
        (loads_inside(module, &ranges, launch), Cost::of(module, launch, &coalesced_loads));
    Schedule { variant, inside, coalesced_loads, cost }
}

/// The loads whose indices are always inside their array.
fn loads_inside(module: &Module, ranges: &Ranges, launch: &Launch<'_>) -> Vec<Value> {
    let is_inside = |value: &Value| {
        let Some(Op::Load(input, indices) | Op::LoadPart(_, input, indices)) = module.op(*value)
        else {
            return false;
        };
        let shape = launch.inputs[input.index()].shape;
        let mut dimensions = indices.chunks(indices.len() / shape.len()).zip(shape.iter());
        dimensions.all(|(parts, &length)| {
            let parts = || parts.iter().map(|&it| ranges.get(it));
            let greatest = parts().fold(0.0, |high, low| high * 65536.0 + low.max);
            parts().all(|it| it.is_within(0.0, f64::MAX)) && greatest < length as f64
        })
    };
    module.values().filter(is_inside).collect()
}
