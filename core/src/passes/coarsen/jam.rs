//! Copies each statement for all of a tile's cells at once.
//!
//! Cells that must agree on a value, by [`Uniformity`], share one copy of it, which is kept under
//! the first of them: their *leader*. Where cells may take different paths, each has a mask that
//! says whether it is *live*. Operations are total, so they ignore the masks; stores, failures and
//! the ends of loops obey them. A block that has a loop only runs while some cell is live.

use super::{Coarsened, Tile, offsets};
use crate::analysis::Uniformity;
use crate::ir::*;
use crate::{Builder, Iteration};

/// An arm that is no longer than this runs even if no cell takes it, which lets it share loads.
const MAX_UNGUARDED: usize = 16;

pub fn run(source: &Module, tile: Tile) -> Coarsened {
    let mut jam = Jam {
        source,
        tile,
        uniformity: Uniformity::of(source),
        builder: Builder::like(source),
        copies: vec![None; source.values.len() * tile.count()],
        locals: Vec::new(),
        failing: Vec::new(),
    };
    jam.builder.hoist();
    jam.builder.declare_tables_of(source);
    for &Local { ty, length, bounds } in &source.locals {
        jam.locals.push((0..tile.count()).map(|_| jam.builder.local(ty, length, bounds)).collect());
    }
    let exists = jam.place_cells();
    jam.block(&source.body, &exists);

    let mut yields = Vec::new();
    for (cell, &exists) in exists.iter().enumerate() {
        for &old in &source.body.yields {
            let number = jam.get(old, cell);
            yields.push(jam.builder.select(exists, number, 0.0f32));
        }
    }
    let module = jam.builder.finish(source.outputs.repeat(tile.count()), yields);
    Coarsened { module, failing: jam.failing }
}

struct Jam<'a> {
    source: &'a Module,
    tile: Tile,
    uniformity: Uniformity,
    builder: Builder,
    /// For each old value, its copy in each cell that is a leader.
    copies: Vec<Option<Value>>,
    /// For each old local array, its copy in each cell.
    locals: Vec<Vec<LocalId>>,
    failing: Vec<usize>,
}

/// An old value in a cell.
type Instance = (Value, usize);

impl Jam<'_> {
    /// Gives each cell its ambient values, and returns whether each is in the grid.
    fn place_cells(&mut self) -> Vec<Value> {
        let (source, tile) = (self.source, self.tile);
        let sizes = [(); 2].map(|()| self.builder.uniform(Type::I32));
        let coordinate = |b: &mut Builder, axis: Axis, cell| {
            let position = b.ambient(Ambient::Cell(axis));
            let first = b.mul(position, tile.cells[axis as usize] as i32);
            b.add(first, tile.offset(cell)[axis as usize] as i32)
        };
        for (old, cell) in self.instances(source.values()) {
            let new = match *source.definition(old) {
                Definition::Ambient(Ambient::Cell(axis @ (Axis::X | Axis::Y))) => {
                    coordinate(&mut self.builder, axis, cell)
                }
                Definition::Ambient(Ambient::Size(axis @ (Axis::X | Axis::Y))) => {
                    sizes[axis as usize]
                }
                Definition::Ambient(ambient) => {
                    let new = self.builder.ambient(ambient);
                    self.builder.promise(new, source.promised(old));
                    new
                }
                _ => continue,
            };
            self.set(&[(old, cell)], [new]);
        }
        let b = &mut self.builder;
        let exists = |cell| {
            let may_overhang = |&axis: &Axis| {
                tile.is_ragged[axis as usize] && tile.offset(cell)[axis as usize] > 0
            };
            let always = b.constant(true);
            [Axis::X, Axis::Y].into_iter().filter(may_overhang).fold(always, |exists, axis| {
                // As unsigned numbers, since the last tile of the longest grid passes `i32::MAX`.
                let pair = [coordinate(b, axis, cell), sizes[axis as usize]];
                let [at, size] = pair.map(|it| b.bitcast(Type::U32, it));
                let inside = b.lt(at, size);
                b.and(exists, inside)
            })
        };
        (0..tile.count()).map(exists).collect()
    }

    fn leader(&self, old: Value, cell: usize) -> usize {
        let [x, y] = self.tile.offset(cell);
        let along = |axis, at| if self.uniformity.is_uniform_along(old, axis) { 0 } else { at };
        (along(Axis::Y, y) * self.tile.cells[0] + along(Axis::X, x)) as usize
    }

    /// Each of some values, in each cell that has a copy of its own.
    fn instances(&self, old: impl IntoIterator<Item = Value>) -> Vec<Instance> {
        let in_each_cell = |old| (0..self.tile.count()).map(move |cell| (old, cell));
        let all = old.into_iter().flat_map(in_each_cell);
        all.filter(|&(old, cell)| self.leader(old, cell) == cell).collect()
    }

    /// For each instance of the first value of a pair, the second value in the same cell.
    fn partners(&self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Vec<Value> {
        let partner = |(key, old)| {
            self.instances([key]).into_iter().map(move |(_, cell)| self.get(old, cell))
        };
        pairs.into_iter().flat_map(partner).collect()
    }

    fn get(&self, old: Value, cell: usize) -> Value {
        let at = old.index() * self.tile.count() + self.leader(old, cell);
        self.copies[at].expect("a value is copied before it is used")
    }

    fn set(&mut self, instances: &[Instance], new: impl IntoIterator<Item = Value>) {
        for (&(old, cell), new) in instances.iter().zip(new) {
            self.copies[old.index() * self.tile.count() + cell] = Some(new);
        }
    }

    /// The copy of a value that all cells share, if they do.
    fn shared(&self, old: Value) -> Option<Value> {
        (self.leader(old, self.tile.count() - 1) == 0).then(|| self.get(old, 0))
    }

    fn any(&mut self, masks: impl IntoIterator<Item = Value>) -> Value {
        let mut masks: Vec<_> = masks.into_iter().collect();
        masks.sort();
        masks.dedup();
        masks.into_iter().reduce(|a, b| self.builder.or(a, b)).expect("a tile has a cell")
    }

    /// For each instance of `old`, whether any cell that shares it is live.
    fn needed(&mut self, old: Value, live: &[Value]) -> Vec<Value> {
        let instances = self.instances([old]);
        let needed = |(_, leader): Instance| {
            let cells = (0..live.len()).filter(|&cell| self.leader(old, cell) == leader);
            let masks: Vec<_> = cells.map(|cell| live[cell]).collect();
            self.any(masks)
        };
        instances.into_iter().map(needed).collect()
    }

    /// The masks of the live cells for which a test holds.
    fn narrowed(&mut self, live: &[Value], tests: &[Value]) -> Vec<Value> {
        live.iter().zip(tests).map(|(&live, &test)| self.builder.and(live, test)).collect()
    }

    fn block(&mut self, block: &Block, live: &[Value]) {
        let outer = self.builder.span();
        for Instruction { statement, span } in &block.instructions {
            self.builder.at(*span);
            match statement {
                Statement::Compute(old) => self.compute(*old),
                Statement::If(it) => self.branch(it, live),
                Statement::Loop(it) => self.repeat(it, live),
                Statement::For(it) => self.count(it, live),
                _ => (0..live.len()).for_each(|cell| self.effect(statement, cell, live[cell])),
            }
        }
        self.builder.at(outer);
    }

    fn compute(&mut self, old: Value) {
        let op = self.source.op(old).expect("the module is valid");
        for instance @ (_, cell) in self.instances([old]) {
            let mut op = op.map(|it| self.get(it, cell));
            if let Op::LoadLocal(local, _) = &mut op {
                *local = self.locals[local.index()][cell];
            }
            let new = offsets::op(&mut self.builder, op);
            self.set(&[instance], [new]);
        }
    }

    fn effect(&mut self, statement: &Statement, cell: usize, live: Value) {
        let (local, index, value) = match *statement {
            Statement::Store { local, index, value } => (local, Some(index), value),
            Statement::Fill { local, value } => (local, None, value),
            Statement::Fail { condition, fault } => {
                let fails = self.builder.and(live, self.get(condition, cell));
                if self.builder.module().constant(fails) != Some(false.into()) {
                    self.builder.fail(fails, fault);
                    self.failing.push(cell);
                }
                return;
            }
            _ => unreachable!("`block` copies the other statements"),
        };
        let (local, value) = (self.locals[local.index()][cell], self.get(value, cell));
        let index = index.map(|it| self.get(it, cell));
        let store = |b: &mut Builder| {
            match index {
                Some(index) => b.store(local, index, value),
                None => b.fill(local, value),
            }
            Vec::new()
        };
        self.builder.if_else(live, store, |_| Vec::new());
    }

    fn branch(&mut self, it: &If, live: &[Value]) {
        let results = self.instances(it.results.iter().copied());
        let arms = [&it.then, &it.otherwise];
        if let Some(condition) = self.shared(it.condition) {
            let [then, otherwise] = arms.map(|arm| {
                self.builder.open();
                let yields = self.arm(it, arm, live);
                self.builder.close(yields)
            });
            let new = self.builder.branch(condition, then, otherwise);
            return self.set(&results, new);
        }
        let holds: Vec<_> = (0..live.len()).map(|cell| self.get(it.condition, cell)).collect();
        let fails = holds.iter().map(|&it| self.builder.not(it)).collect();
        let [then, otherwise] = [(arms[0], &holds), (arms[1], &fails)].map(|(arm, tests)| {
            let live = self.narrowed(live, tests);
            self.guarded_arm(it, arm, &live)
        });
        for ((&(old, cell), a), b) in results.iter().zip(then).zip(otherwise) {
            let chosen = self.builder.select(holds[cell], a, b);
            self.set(&[(old, cell)], [chosen]);
        }
    }

    /// Copies an arm, and returns what it gives to each instance of the results.
    fn arm(&mut self, it: &If, arm: &Block, live: &[Value]) -> Vec<Value> {
        self.block(arm, live);
        self.partners(it.results.iter().copied().zip(arm.yields.iter().copied()))
    }

    /// Likewise, so that a long one is skipped when no cell is live.
    fn guarded_arm(&mut self, it: &If, arm: &Block, live: &[Value]) -> Vec<Value> {
        if arm.size() <= MAX_UNGUARDED && !arm.any(&Statement::is_loop) {
            return self.arm(it, arm, live);
        }
        let is_taken = self.any(live.iter().copied());
        self.builder.open();
        let yields = self.arm(it, arm, live);
        let undefined = yields.iter().map(|&it| self.builder.undefined(self.builder.ty(it)));
        let skipped = Block { instructions: Vec::new(), yields: undefined.collect() };
        let taken = self.builder.close(yields);
        self.builder.branch(is_taken, taken, skipped)
    }

    /// Pairs the first of a new loop's carried values with an old one's, and returns the others.
    fn carry(&mut self, old: &[Carried], new: &[Carried]) -> Vec<Value> {
        let instances = self.instances(old.iter().map(|it| it.current));
        for (&(old, _), new) in instances.iter().zip(new) {
            self.builder.promise(new.current, self.source.promised(old));
        }
        let mut current = new.iter().map(|it| it.current);
        self.set(&instances, current.by_ref().take(instances.len()));
        current.collect()
    }

    fn initial(&self, carried: &[Carried]) -> Vec<Value> {
        self.partners(carried.iter().map(|it| (it.current, it.initial)))
    }

    fn next(&self, carried: &[Carried]) -> Vec<Value> {
        self.partners(carried.iter().map(|it| (it.current, it.next)))
    }

    /// Each instance of a loop's results: from `pair[0]` if its cell is still in the loop, or else
    /// as it was in `pair[1]`.
    fn kept(&mut self, results: &[Instance], is_in: &[Value], pair: [&[Value]; 2]) -> Vec<Value> {
        let each = results.iter().zip(pair[0].iter().zip(pair[1]));
        each.map(|(&(_, cell), (&new, &old))| self.builder.select(is_in[cell], new, old)).collect()
    }

    /// A `Loop` that cells may leave apart goes on until the last has. It carries which are still
    /// in it, and the results of those that aren't.
    fn repeat(&mut self, it: &Loop, live: &[Value]) {
        let results = self.instances(it.results.iter().copied());
        let lasts = || it.results.iter().copied().zip(it.body.yields.iter().copied());
        let deciders = self.instances([it.repeat]);
        let mut initial = self.initial(&it.carried);
        if deciders.len() > 1 {
            initial.extend(self.needed(it.repeat, live));
            initial.extend(results.iter().map(|it| self.builder.undefined(self.source.ty(it.0))));
        }
        let carried = self.builder.open_loop(&initial);
        let extra = self.carry(&it.carried, &carried);
        let iteration = if extra.is_empty() {
            self.block(&it.body, live);
            let (repeat, next) = (self.get(it.repeat, 0), self.next(&it.carried));
            Iteration { repeat, next, results: self.partners(lasts()) }
        } else {
            let (active, earlier) = extra.split_at(deciders.len());
            let decider =
                |cell| deciders.iter().position(|at| at.1 == self.leader(it.repeat, cell));
            let is_in: Vec<_> = (0..live.len()).filter_map(decider).map(|at| active[at]).collect();
            let live = self.narrowed(live, &is_in);
            self.block(&it.body, &live);
            let results = self.kept(&results, &is_in, [&self.partners(lasts()), earlier]);
            let stays = self.narrowed(active, &self.partners([(it.repeat, it.repeat)]));
            let repeat = self.any(stays.iter().copied());
            let next = [self.next(&it.carried), stays, results.clone()].concat();
            Iteration { repeat, next, results }
        };
        let new = self.builder.close_loop(carried, iteration, it.max_repeats);
        self.set(&results, new);
    }

    /// A `For` whose counts may differ runs the greatest, and carries its results besides.
    fn count(&mut self, it: &For, live: &[Value]) {
        let results = self.instances(it.results.iter().copied());
        let states = |jam: &Self, state: fn(&Carried) -> Value| {
            jam.partners(it.results.iter().copied().zip(it.carried.iter().map(state)))
        };
        let shared = self.shared(it.count);
        let count = shared.unwrap_or_else(|| self.greatest(it.count, live));
        let mut initial = self.initial(&it.carried);
        let own = initial.len();
        if shared.is_none() {
            initial.extend(states(self, |it| it.initial));
        }
        let (index, carried) = self.builder.open_for(&initial);
        let earlier = self.carry(&it.carried, &carried);
        self.set(&[(it.index, 0)], [index]);
        let next = if shared.is_some() {
            self.block(&it.body, live);
            self.next(&it.carried)
        } else {
            let is_in =
                (0..live.len()).map(|cell| self.builder.lt(index, self.get(it.count, cell)));
            let is_in: Vec<_> = is_in.collect();
            let live = self.narrowed(live, &is_in);
            self.block(&it.body, &live);
            let kept = self.kept(&results, &is_in, [&states(self, |it| it.next), &earlier]);
            [self.next(&it.carried), kept].concat()
        };
        let new = self.builder.close_for(count, (index, carried), next, it.max_repeats);
        self.set(&results, new.into_iter().skip(if shared.is_some() { 0 } else { own }));
    }

    /// The greatest count of any live cell.
    fn greatest(&mut self, count: Value, live: &[Value]) -> Value {
        let (needed, counts) = (self.needed(count, live), self.partners([(count, count)]));
        let b = &mut self.builder;
        let none = b.constant(0);
        needed.into_iter().zip(counts).fold(none, |max, (needed, count)| {
            let count = b.select(needed, count, none);
            b.max(max, count)
        })
    }
}
