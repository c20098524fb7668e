//! Chooses the shape of a *step*: the cells that one iteration of the generated code's loop over
//! the grid computes.
//!
//! More vectors hide the latency of each one's chain of operations, and more rows share loads. Both
//! need registers.

use percell_core::analysis::{Linear, Uniformity};
use percell_core::ir::{Ambient, Axis, Block, Definition, For, Module, Op, Statement, Type, Value};
use percell_core::passes::{self, Interior};

use crate::lanes::{Kind, Lanes};

/// The most operations in a step, so that its code stays in the processor's caches.
const MAX_OPERATIONS: usize = 2400;
/// The most words in a step's local arrays, so that they stay in the L1 cache.
const MAX_LOCAL_WORDS: usize = 4096;
/// The iterations that make the cost of entering a loop negligible.
const LONG_LOOP: u32 = 1024;
/// Words that are a multiple of this apart share a set of the L1 cache.
const CACHE_WAY: i32 = 1024;
/// The lines that one such set holds.
const CACHE_WAYS: usize = 8;
/// The most lanes of a step that each walk along a row. The processor doesn't prefetch for many
/// more.
const MAX_WALKING_LANES: usize = 32;
/// The consecutive words that a transposed load reads for each lane.
const TRANSPOSED_WORDS: usize = 4;
/// The most cells in a step of scalar code. More would run out of general registers.
const MAX_SCALAR_ROWS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct StepShape {
    pub lanes: usize,
    /// The vectors in a row.
    pub columns: usize,
    pub rows: usize,
    /// In scalar code every lane of a vector has the same cell. It has one column, and its rows are
    /// neighbours along x.
    pub is_scalar: bool,
}

/// What decides the shape of a module's step.
#[derive(Default)]
struct ModuleTraits {
    /// The most registers that a loop carries for one vector.
    carried: usize,
    /// Whether lanes may leave a loop at different times.
    diverges: bool,
    /// Whether a loop carries a vector from one iteration to the next.
    has_chain: bool,
    /// Whether a loop has a load whose lanes are in different rows.
    walks_rows: bool,
    /// Whether the rows that lanes walk along compete for the same few lines of the cache.
    collides: bool,
    /// Whether a loop loads vectors that every row needs.
    shares_rows: bool,
    /// Whether neighbouring rows read neighbouring words, and lanes don't.
    transposes: bool,
    /// Whether rows may take different paths where a row's lanes don't.
    splits_rows: bool,
}

impl StepShape {
    pub fn single(lanes: usize) -> Self {
        Self { lanes, columns: 1, rows: 1, is_scalar: false }
    }

    pub fn scalar(lanes: usize) -> Self {
        Self { is_scalar: true, ..Self::single(lanes) }
    }

    /// The scalar shape that suits an interior. Several cells at a time hide each one's latency, if they
    /// all take the same path.
    pub fn scalar_for_interior(interior: &Interior, lanes: usize) -> Self {
        let (module, uniformity) = (&interior.module, Uniformity::of(&interior.module));
        let splits = |it: &Statement| {
            it.blocks().next().is_some()
                && !uniformity.is_uniform_along(it.operands(module)[0], Axis::X)
        };
        let is_small =
            module.body().size() * MAX_SCALAR_ROWS <= MAX_OPERATIONS && module.locals().is_empty();
        let rows = if is_small && !module.body().any(&splits) { MAX_SCALAR_ROWS } else { 1 };
        Self { rows: rows.min(interior.region[0].len()), ..Self::scalar(lanes) }
    }

    /// The shape that suits an interior, on a processor with this many lanes and vector registers.
    pub fn for_interior(interior: &Interior, lanes: usize, registers: usize) -> Self {
        let module = &interior.module;
        let mut traits = ModuleTraits::default();
        traits.block(interior, &Lanes::new(module, Some(Axis::X)), module.body(), false);
        let [width, height, _] = interior.region.clone().map(|it| it.len());

        let local_words =
            module.locals().iter().map(|it| it.length as usize * lanes).sum::<usize>();
        // The most vectors and rows. Shared loads need two vectors, a broadcast and a product besides.
        let (max_vectors, max_rows) = match traits.shares_rows {
            true if registers > 24 => (16, 4),
            true => (10, 5),
            false => (8, 1),
        };
        let mut vectors = (MAX_OPERATIONS / module.body().size().max(1))
            .min(MAX_LOCAL_WORDS / local_words.max(1))
            .min((registers - 3) / traits.carried.max(1))
            .clamp(1, max_vectors);
        if module.body().size() <= MAX_OPERATIONS / 2 && local_words <= MAX_LOCAL_WORDS / 2 {
            vectors = vectors.max(2);
        }
        let rows = match vectors {
            _ if traits.splits_rows || traits.diverges => 1,
            TRANSPOSED_WORDS.. if traits.transposes && height >= TRANSPOSED_WORDS => {
                TRANSPOSED_WORDS
            }
            // The rows are spread evenly over the fewest steps, since the last overlaps the one before.
            _ => height.div_ceil(height.div_ceil((vectors / 2).clamp(1, max_rows))),
        };
        let mut columns = (vectors / rows).clamp(1, 4);
        if traits.walks_rows {
            columns = columns.min(MAX_WALKING_LANES / lanes);
        }
        // In a divergent loop every vector waits for the step's slowest lane, so more vectors pay
        // only if there is latency to hide.
        if traits.diverges && !traits.has_chain && local_words == 0 {
            columns = 1;
        }
        if traits.collides {
            columns = columns.min(CACHE_WAYS.div_ceil(lanes));
        }
        // The last step of a row overlaps the one before, which must not waste much.
        let wastes = |columns: usize| width.next_multiple_of(columns * lanes) > width + width / 4;
        while columns > 1 && (columns * lanes > width || wastes(columns)) {
            columns -= 1;
        }
        Self { lanes, columns, rows, is_scalar: false }
    }

    pub fn vectors(self) -> usize {
        self.columns * self.rows
    }

    /// Its cells along x and y.
    pub fn size(self) -> [u32; 2] {
        let size =
            if self.is_scalar { [self.rows, 1] } else { [self.columns * self.lanes, self.rows] };
        size.map(|it| it as u32)
    }

    pub fn cells(self) -> usize {
        self.size().iter().product::<u32>() as usize
    }

    /// The axis along which its rows follow each other.
    pub fn row_axis(self) -> Axis {
        if self.is_scalar { Axis::X } else { Axis::Y }
    }

    /// How far along x a vector's first lane is from the step's.
    pub fn first_lane(self, vector: usize) -> usize {
        vector % self.columns * self.lanes
    }
}

/// How much an index grows when the cell's coordinate on an axis grows by one.
fn factor(module: &Module, index: &Linear, axis: Axis) -> i32 {
    let is_cell = |term| *module.definition(term) == Definition::Ambient(Ambient::Cell(axis));
    index.terms.iter().find(|it| is_cell(it.0)).map_or(0, |it| it.1)
}

/// The index of a load from a view whose lanes are far apart.
fn scattered(interior: &Interior, statement: &Statement) -> Option<Linear> {
    let (module, &Statement::Compute(value)) = (&interior.module, statement) else { return None };
    let Op::Load(input, indices) = module.op(value)? else { return None };
    let index = interior.viewed(*input).map(|_| Linear::of(module, indices[0]))?;
    (factor(module, &index, Axis::X).unsigned_abs() as usize >= TRANSPOSED_WORDS).then_some(index)
}

/// The indices of the loops in which each cell walks along its own row, so that a few iterations
/// can share one transposed load.
///
/// Their counts are the same in every cell. Otherwise an idle lane would go on from its own last
/// iteration, to an index that the interior never proved to be in bounds.
pub fn walks_along_rows(interior: &Interior) -> Vec<Value> {
    let uniformity = Uniformity::of(&interior.module);
    let reads_along_rows = |it: &&For| {
        let mut indices =
            it.body.instructions.iter().filter_map(|it| scattered(interior, &it.statement));
        uniformity.is_uniform(it.count)
            && indices.any(|index| index.factor(it.index).unsigned_abs() == 1)
    };
    passes::row_walks(&interior.module)
        .into_iter()
        .filter(reads_along_rows)
        .map(|it| it.index)
        .collect()
}

impl ModuleTraits {
    fn block(&mut self, interior: &Interior, lanes: &Lanes<'_>, block: &Block, in_loop: bool) {
        let module = &interior.module;
        let is_level = |value| lanes.uniformity.is_uniform_along(value, Axis::Y);
        let is_uniform = |value| lanes.kind(value) == Kind::Uniform;
        let registers = |values: &mut dyn Iterator<Item = Value>| -> usize {
            let varying = values.filter(|&it| lanes.kind(it) == Kind::Varying);
            varying.map(|it| if module.ty(it) == Type::F64 { 2 } else { 1 }).sum()
        };
        for statement in block.instructions.iter().map(|it| &it.statement) {
            let (control, carried, diverges) = match statement {
                Statement::If(it) => (Some(it.condition), 0, false),
                Statement::Loop(it) => {
                    let stay = lanes.stay(it);
                    self.has_chain |= registers(&mut it.carried.iter().map(|it| it.current)) > 0;
                    let saved = it.results.iter().filter(|_| stay.varying.is_some());
                    let mut all = it.carried.iter().map(|it| &it.current).chain(saved).copied();
                    (stay.uniform, registers(&mut all), stay.varying.is_some())
                }
                Statement::For(it) => (
                    Some(it.count),
                    registers(&mut it.results.iter().copied()),
                    !is_uniform(it.count),
                ),
                &Statement::Compute(value) => {
                    let is_load = matches!(module.op(value), Some(Op::Load(..)));
                    self.shares_rows |= in_loop && is_load && is_level(value) && !is_uniform(value);
                    let index = scattered(interior, statement);
                    self.walks_rows |= in_loop && index.is_some();
                    self.collides |= in_loop
                        && index
                            .as_ref()
                            .is_some_and(|it| factor(module, it, Axis::X) % CACHE_WAY == 0);
                    self.transposes |=
                        index.is_some_and(|it| factor(module, &it, Axis::Y).unsigned_abs() == 1);
                    continue;
                }
                _ => continue,
            };
            self.splits_rows |= control.is_some_and(|it| is_uniform(it) && !is_level(it));
            // A loop around a long one needs no registers for what it carries: that can be spilled.
            let is_long = |it: &Statement| matches!(it, Statement::For(it) if it.max_repeats >= Some(LONG_LOOP));
            if !statement.blocks().any(|it| it.any(&is_long)) {
                self.carried = self.carried.max(carried + usize::from(diverges));
            }
            self.has_chain |= matches!(statement, Statement::For(_)) && carried > 0;
            self.diverges |= diverges;
            for inner in statement.blocks() {
                self.block(interior, lanes, inner, in_loop || statement.is_loop());
            }
        }
    }
}
