//! Chooses the form of a kernel that suits a launch: how many cells an invocation computes, which
//! loops are partly unrolled, which loads share a fetch, and which need no bounds check.

use std::sync::Arc;

use super::Cost;
use super::quads::{self, QUAD};
use crate::analysis::ranges::Ranges;
use crate::analysis::{CoalescedLoad, Uniformity, coalesced_loads};
use crate::backend::Launch;
use crate::data::Shape;
use crate::ir::*;
use crate::passes::{Coarsened, Tile, UNROLL_FACTOR, coarsen, row_walks};

/// The cells that an invocation can have. Rows of a quad make loads and stores vectors, and four
/// rows let a product of matrices use each element that it loads four times.
pub const TILES: [[u32; 2]; 2] = [[QUAD as u32, 1], [QUAD as u32, 4]];

/// A shorter run is taken as it is, since analysing it would take longer than it can save.
const STEPS_WORTH_ANALYSING: f64 = 1e6;

/// Fewer would leave much of a GPU idle.
const MIN_INVOCATIONS: usize = 1 << 14;
/// A larger tile takes more registers, so it must save this share of a cell's work.
const MIN_SAVING: f64 = 0.15;
/// The most instructions in a tile, and elements in its local arrays.
const MAX_INSTRUCTIONS: usize = 8192;
const MAX_LOCAL_ELEMENTS: usize = 128;

/// The most loops that are partly unrolled, since each becomes two, with several copies of its body.
const MAX_PARTIAL_UNROLLS: usize = 4;

const MAX_FORMS: usize = 8;

/// How a kernel's module is coarsened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// The cells of one invocation.
    pub tile: Tile,
    unrolled: Vec<Value>,
}

/// A module that computes a tile.
pub struct Form {
    /// How it was made.
    pub recipe: Recipe,
    /// It is launched over tiles, with [these uniforms](Self::uniforms).
    pub module: Module,
    /// How many uniforms are the kernel's own. Any others are the grid's size along x and y.
    pub scalars: usize,
    /// The cell of the tile that each `Fail` speaks for; none if that is the first for all.
    pub failing: Vec<usize>,
}

impl Form {
    /// A module as it is, which computes one cell.
    pub fn plain(module: Module) -> Self {
        let recipe = Recipe { tile: Tile::SINGLE, unrolled: Vec::new() };
        Self { recipe, scalars: module.uniforms().len(), module, failing: Vec::new() }
    }

    /// The uniforms of any form in a launch of its kernel.
    pub fn uniforms(launch: &Launch<'_>) -> Vec<Scalar> {
        let sizes = [0, 1].map(|axis| Scalar::I32(launch.size[axis] as i32));
        [launch.uniforms, &sizes].concat()
    }
}

/// How a launch is run.
pub struct Schedule {
    /// What is run.
    pub form: Arc<Form>,
    /// The loads that need no bounds check, in order.
    pub inside: Vec<Value>,
    /// The loads that can be served by whole quads.
    pub coalesced_loads: Vec<CoalescedLoad>,
    /// The work in one invocation.
    pub cost: Cost,
}

impl Schedule {
    /// The cells of one invocation.
    pub fn tile(&self) -> Tile {
        self.form.recipe.tile
    }

    fn steps(&self, launch: &Launch<'_>) -> f64 {
        self.cost.in_all(invocations(self.tile(), launch))
    }
}

/// All of a launch that a schedule depends on.
#[derive(PartialEq)]
struct Occasion {
    size: [u32; 3],
    uniforms: Vec<Scalar>,
    inputs: Vec<Shape>,
}

/// What a program keeps between its launches.
#[derive(Default)]
pub struct Scheduler {
    is_software: bool,
    /// The one that was used last is last.
    forms: Vec<Arc<Form>>,
    last: Option<(Occasion, Arc<Schedule>)>,
}

impl Scheduler {
    /// For a driver that runs on the host's processor, or as by default for a real GPU.
    pub fn new(is_software: bool) -> Self {
        Self { is_software, ..Self::default() }
    }

    /// The schedule for a launch of a [plain](Form::plain) form.
    ///
    /// `shapes` are those of [`TILES`] that the backend can write in this launch, or `None` if it
    /// takes only the plain form. `always` is the user's choice, if any: the largest tile, or none.
    pub fn schedule(
        &mut self,
        plain: &Arc<Form>,
        launch: &Launch<'_>,
        shapes: Option<&[[u32; 2]]>,
        always: Option<bool>,
    ) -> Arc<Schedule> {
        let inputs = launch.inputs.iter().map(|it| it.shape).collect();
        let occasion = Occasion { size: launch.size, uniforms: launch.uniforms.to_vec(), inputs };
        let schedule = match self.last.take() {
            Some((last, schedule)) if last == occasion => schedule,
            _ => Arc::new(self.choose(plain, launch, shapes, always)),
        };
        self.last = Some((occasion, schedule.clone()));
        schedule
    }

    fn choose(
        &mut self,
        plain: &Arc<Form>,
        launch: &Launch<'_>,
        shapes: Option<&[[u32; 2]]>,
        always: Option<bool>,
    ) -> Schedule {
        let form = plain.clone();
        let cost = Cost::of(&form.module, launch, &[]);
        if cost.in_all(launch.cells()) < STEPS_WORTH_ANALYSING && always != Some(true) {
            return Schedule { form, inside: Vec::new(), coalesced_loads: Vec::new(), cost };
        }
        let may_tile = always != Some(false) && !form.module.uses(Extension::Glsl);
        let Some(shapes) = shapes.filter(|_| may_tile) else {
            let ranges = Ranges::proven_in(&form.module, launch);
            let inside = loads_inside(&form.module, &ranges, launch);
            return Schedule { form, inside, coalesced_loads: Vec::new(), cost };
        };
        let (unrolled, is_software) = (loops_to_unroll(&form.module, launch), self.is_software);
        let mut analyse = |tile| {
            let form = self.form(plain, Recipe { tile, unrolled: unrolled.clone() });
            analyse(form, launch)
        };
        let mut tiles = possible_tiles(&plain.module, shapes, launch.size);
        if always == Some(true) {
            return analyse(tiles.next_back().unwrap_or(Tile::SINGLE));
        }
        let mut best = analyse(Tile::SINGLE);
        for tile in tiles.filter(|it| invocations(*it, launch) >= MIN_INVOCATIONS) {
            let larger = analyse(tile);
            // A processor has no other threads to run while one waits for a result, so there a few
            // independent cells are quicker even if they share nothing.
            let is_free = is_software && best.tile() == Tile::SINGLE;
            let saving = if is_free { 0.0 } else { MIN_SAVING };
            if larger.steps(launch) < (1.0 - saving) * best.steps(launch) {
                best = larger;
            }
        }
        best
    }

    fn form(&mut self, plain: &Form, recipe: Recipe) -> Arc<Form> {
        let form = match self.forms.iter().position(|it| it.recipe == recipe) {
            Some(at) => self.forms.remove(at),
            None => {
                let Form { module, scalars, .. } = plain;
                let Coarsened { module, failing, .. } =
                    coarsen(module, recipe.tile, &recipe.unrolled);
                Arc::new(Form { recipe, module, scalars: *scalars, failing })
            }
        };
        if self.forms.len() >= MAX_FORMS {
            self.forms.remove(0);
        }
        self.forms.push(form.clone());
        form
    }
}

fn invocations(tile: Tile, launch: &Launch<'_>) -> usize {
    tile.covering(launch.size).iter().map(|&it| it as usize).product()
}

/// The tiles that a kernel can have on a grid, smallest first.
fn possible_tiles(
    module: &Module,
    shapes: &[[u32; 2]],
    size: [u32; 3],
) -> impl DoubleEndedIterator<Item = Tile> {
    let instructions = module.body().size();
    let elements: usize = module.locals().iter().map(|it| it.length as usize).sum();
    let fitting = shapes.iter().filter(move |it| it[1] == 1 || size[1] > 1);
    fitting.map(move |&cells| Tile::new(cells, size)).filter(move |it| {
        it.count() * instructions <= MAX_INSTRUCTIONS && it.count() * elements <= MAX_LOCAL_ELEMENTS
    })
}

/// A partly unrolled loop is two loops. Where counts are small or differ between cells, that would
/// only spend more of the iterations that a driver allows.
fn loops_to_unroll(module: &Module, launch: &Launch<'_>) -> Vec<Value> {
    let mut walks = row_walks(module);
    if walks.is_empty() {
        return Vec::new();
    }
    let (ranges, uniformity) = (Ranges::proven_in(module, launch), Uniformity::of(module));
    let most = |count| ranges.get(count).max;
    walks.retain(|it| {
        uniformity.is_uniform(it.count) && most(it.count) >= f64::from(2 * UNROLL_FACTOR)
    });
    walks.sort_by(|a, b| most(b.count).total_cmp(&most(a.count)));
    walks.iter().take(MAX_PARTIAL_UNROLLS).map(|it| it.index).collect()
}

fn analyse(form: Arc<Form>, launch: &Launch<'_>) -> Schedule {
    let module = &form.module;
    let uniforms = Form::uniforms(launch);
    let launch = &Launch::new(form.recipe.tile.covering(launch.size), &uniforms, launch.inputs);
    let ranges = Ranges::proven_in(module, launch);
    let mut coalesced_loads = coalesced_loads(module, &ranges, QUAD as u32);
    coalesced_loads.retain(|it| quads::fetches(it).is_some());
    let (inside, cost) =
        (loads_inside(module, &ranges, launch), Cost::of(module, launch, &coalesced_loads));
    Schedule { form, inside, coalesced_loads, cost }
}

/// The loads whose indices are always inside their array.
fn loads_inside(module: &Module, ranges: &Ranges, launch: &Launch<'_>) -> Vec<Value> {
    let is_inside = |value: &Value| {
        let (Op::Load(input, indices) | Op::LoadPart(_, input, indices)) = module.op(*value)?
        else {
            return None;
        };
        let shape = launch.inputs[input.index()].shape;
        let mut dimensions = indices.chunks(indices.len() / shape.len()).zip(shape.iter());
        Some(dimensions.all(|(parts, &length)| {
            let parts = || parts.iter().map(|&it| ranges.get(it));
            let greatest = parts().fold(0.0, |high, low| high * 65536.0 + low.max);
            parts().all(|it| it.is_within(0.0, f64::MAX)) && greatest < length as f64
        }))
    };
    module.values().filter(|it| is_inside(it) == Some(true)).collect()
}
