//! Chooses the variant of a kernel that suits a launch: whether the interior has code of its own, how many
//! cells an invocation computes, which loops are partly unrolled, which loads share a fetch, and which need
//! no bounds check.

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use lru::LruCache;
use percell_core::analysis::ranges::{LaunchBounds, Ranges};
use percell_core::analysis::{CoalescedLoad, Uniformity, coalesced_loads};
use percell_core::backend::Launch;
use percell_core::data::Shape;
use percell_core::ir::*;
use percell_core::passes::{Tile, UNROLL_FACTOR, row_walks, structural_uniforms};

use crate::cost::{Cost, Edge};
use crate::interior::{Interior, Interiors};
use crate::quads::{self, QUAD};
use crate::variant::Tiling;
use crate::{Settings, Variant, Workarounds, volume};

/// The cells that an invocation can have. Rows of a quad make loads and stores vectors, and four
/// rows let a product of matrices use each element that it loads four times.
pub const TILES: [[u32; 2]; 2] = [[QUAD as u32, 1], [QUAD as u32, 4]];

/// A shorter run is taken as it is, since analysing it would take longer than it can save.
const STEPS_WORTH_ANALYSING: f64 = 1e6;
/// Likewise for finding its interior.
const STEPS_WORTH_AN_INTERIOR: f64 = 5e7;
/// The most kinds of launch whose interior is sought.
const MAX_KINDS: usize = 32;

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
    /// The variant's last uniforms, which say where the interior is.
    pub limits: Vec<Scalar>,
    /// The loads that need no bounds check, in order.
    pub inside: Vec<Value>,
    /// The loads that can be served by whole quads.
    pub coalesced_loads: Vec<CoalescedLoad>,
    /// The work in one invocation.
    pub(crate) cost: Cost,
    shared: OnceLock<Arc<Self>>,
}

/// All of a launch that a schedule depends on, but for the elements of short arrays.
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
    structural: Vec<usize>,
    plain: Arc<Variant>,
    tiled: LruCache<Tiling, Arc<Variant>>,
    interiors: Interiors,
    /// Each kind of long launch, and its schedule with an interior if that paid.
    kinds: Vec<(LaunchBounds, Option<Schedule>)>,
    /// The bounds are there if the schedule rests on them.
    last: Option<(LaunchKey, Option<LaunchBounds>, Arc<Schedule>)>,
}

impl Scheduler {
    pub fn new(kernel: Module, settings: Settings) -> Self {
        Self {
            structural: structural_uniforms(&kernel),
            plain: Arc::new(Variant::plain(&kernel, settings)),
            tiled: LruCache::new(MAX_VARIANTS),
            interiors: Interiors::default(),
            kinds: Vec::new(),
            last: None,
            kernel,
            settings,
        }
    }

    /// The schedule for a launch. `tiles` is what [`Planner::tiles`](crate::Planner::tiles) gave.
    pub fn schedule(&mut self, launch: &Launch<'_>, tiles: Option<&[[u32; 2]]>) -> Arc<Schedule> {
        let inputs = launch.inputs.iter().map(|it| it.shape).collect();
        let key = LaunchKey { size: launch.size, uniforms: launch.uniforms.to_vec(), inputs };
        if let Some((last, bounds, schedule)) = &self.last
            && *last == key
            && bounds.as_ref().is_none_or(|it| *it == LaunchBounds::of(launch, &self.structural))
        {
            return schedule.clone();
        }
        let (schedule, bounds) = self.choose(launch, tiles);
        self.last.insert((key, bounds, Arc::new(schedule))).2.clone()
    }

    /// The schedule that computes one cell an invocation, and checks every load.
    pub fn plain(&self, launch: &Launch<'_>) -> Schedule {
        let (variant, cost) = (self.plain.clone(), Cost::of(&self.plain.module, launch, &[], None));
        Schedule {
            variant,
            limits: Vec::new(),
            inside: Vec::new(),
            coalesced_loads: Vec::new(),
            cost,
            shared: OnceLock::new(),
        }
    }

    fn choose(
        &mut self,
        launch: &Launch<'_>,
        tiles: Option<&[[u32; 2]]>,
    ) -> (Schedule, Option<LaunchBounds>) {
        let (plain, always) = (self.plain(launch), self.settings.tiles);
        let steps = if always == Some(true) { f64::INFINITY } else { plain.steps(launch) };
        if steps < STEPS_WORTH_ANALYSING {
            return (plain, None);
        }
        let may_tile = always != Some(false) && !self.kernel.uses(Extension::Glsl);
        let Some(tiles) = tiles.filter(|_| may_tile) else {
            let module = &self.plain.module;
            let inside = loads_inside(module, &Ranges::proven_in(module, launch), launch);
            return (Schedule { inside, ..plain }, None);
        };
        let bounds =
            (steps >= STEPS_WORTH_AN_INTERIOR).then(|| LaunchBounds::of(launch, &self.structural));
        let with_interior = bounds.as_ref().and_then(|it| self.with_interior(launch, tiles, it));
        (with_interior.or_else(|| self.best_tiling(launch, tiles, None)).unwrap_or(plain), bounds)
    }

    /// The schedule that gives the interior code of its own, if that pays.
    fn with_interior(
        &mut self,
        launch: &Launch<'_>,
        tiles: &[[u32; 2]],
        bounds: &LaunchBounds,
    ) -> Option<Schedule> {
        let at = self.kinds.iter().position(|it| it.0 == *bounds).unwrap_or(self.kinds.len());
        if at == self.kinds.len() && at < MAX_KINDS {
            let interior = self.interiors.find(&self.kernel, bounds, self.settings);
            let found = interior.and_then(|it| self.best_tiling(launch, tiles, Some(&it)));
            let pays = |found: &Schedule| {
                let general =
                    |it: Schedule| found.steps(launch) < (1.0 - MIN_SAVING) * it.steps(launch);
                self.settings.tiles == Some(true)
                    || self.best_tiling(launch, tiles, None).is_some_and(general)
            };
            let found = found.filter(pays);
            self.kinds.push((bounds.clone(), found));
        }
        let Schedule { variant, limits, .. } = self.kinds.get(at)?.1.as_ref()?;
        Some(analyse(variant.clone(), limits.clone(), launch, self.settings))
    }

    /// The schedule with the tile that suits a launch best. An interior may have room for none.
    fn best_tiling(
        &mut self,
        launch: &Launch<'_>,
        tiles: &[[u32; 2]],
        interior: Option<&Interior>,
    ) -> Option<Schedule> {
        let Self { kernel, settings, tiled, .. } = self;
        let main = interior.map_or(&*kernel, |it| &it.module);
        let edge = interior.and_then(|it| it.region.as_ref()).map(|_| &*kernel);
        let unrolled = loops_to_unroll(main, launch);
        let mut analyse = |tile| {
            let limits = interior.map_or(Some(Vec::new()), |it| it.limits(tile))?;
            let number = interior.map(|it| (it.number, edge.is_some()));
            let tiling = Tiling { tile, unrolled: unrolled.clone(), interior: number };
            let make = || Arc::new(Variant::tiled(kernel, interior, tiling.clone(), *settings));
            Some(analyse(tiled.get_or_insert_ref(&tiling, make).clone(), limits, launch, *settings))
        };
        let shapes = tiles.iter().filter(|it| it[1] == 1 || launch.size[1] > 1);
        let max_cells = max_cells([main].into_iter().chain(edge));
        if max_cells == 0 && interior.is_some() {
            return None;
        }
        let tiles =
            shapes.map(|&it| Tile::new(it, launch.size)).filter(|it| it.count() <= max_cells);
        if settings.tiles == Some(true) {
            return tiles.rev().chain([Tile::SINGLE]).find_map(analyse);
        }
        let mut best = analyse(Tile::SINGLE)?;
        let mut is_eager = settings.workarounds.contains(Workarounds::TILE_EAGERLY);
        let tiles = tiles.filter(|it| volume(it.covering(launch.size)) >= MIN_INVOCATIONS);
        for larger in tiles.filter_map(analyse) {
            let saving = if is_eager { 0.0 } else { MIN_SAVING };
            if larger.steps(launch) < (1.0 - saving) * best.steps(launch) {
                (best, is_eager) = (larger, false);
            }
        }
        Some(best)
    }
}

impl Schedule {
    /// The work in a whole launch.
    pub(crate) fn steps(&self, launch: &Launch<'_>) -> f64 {
        self.cost.in_all(volume(self.variant.tile().covering(launch.size)))
    }

    /// The same with the variant that [shares](Variant::shared) its loads, which there must be.
    pub(crate) fn shared(&self, launch: &Launch<'_>, settings: Settings) -> Arc<Self> {
        let make = || {
            let variant = self.variant.shared().expect("the caller has looked").clone();
            // An estimate would count each stage as if no neighbour helped.
            Arc::new(Self {
                cost: self.cost,
                ..analyse(variant, self.limits.clone(), launch, settings)
            })
        };
        self.shared.get_or_init(make).clone()
    }
}

/// How many cells the tile of a shader with these modules may have.
fn max_cells<'a>(modules: impl Iterator<Item = &'a Module> + Clone) -> usize {
    let instructions: usize = modules.clone().map(|it| it.body().size()).sum();
    let elements: usize = modules.flat_map(Module::locals).map(|it| it.length as usize).sum();
    (MAX_INSTRUCTIONS / instructions.max(1)).min(MAX_LOCAL_ELEMENTS / elements.max(1))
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

fn analyse(
    variant: Arc<Variant>,
    limits: Vec<Scalar>,
    launch: &Launch<'_>,
    settings: Settings,
) -> Schedule {
    let (module, uniforms) = (&variant.module, [launch.uniforms, &limits].concat());
    let launch = &Launch::new(variant.tile().covering(launch.size), &uniforms, launch.inputs);
    let ranges = Ranges::proven_in(module, launch);
    let mut coalesced_loads = coalesced_loads(module, &ranges, QUAD as u32);
    coalesced_loads.retain(|it| quads::fetches(it).is_some());
    let inner: f64 = limits.chunks(2).map(|it| it[1].to_f64() - it[0].to_f64() + 1.0).product();
    let edge = (!limits.is_empty()).then(|| Edge {
        share: 1.0 - inner / launch.cells() as f64,
        is_never_skipped: settings.workarounds.contains(Workarounds::COUNT_BOTH_ARMS),
    });
    let (inside, cost) =
        (loads_inside(module, &ranges, launch), Cost::of(module, launch, &coalesced_loads, edge));
    Schedule { variant, limits, inside, coalesced_loads, cost, shared: OnceLock::new() }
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
