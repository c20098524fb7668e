//! The numbers that each value can be.
//!
//! A range holds on every device, wherever the value decides a result. It rests on the front end's
//! [promises](Module::promised), so it may choose an encoding or drop a check of a result, but
//! memory safety must not rest on it unless it comes from [`Ranges::proven`].

mod bounds;
mod range;
mod simplification;
mod strips;
mod transfer;
mod windows;

use rustc_hash::FxHashMap;

use crate::backend::Launch;
use crate::ir::*;

pub use bounds::LaunchBounds;
pub use range::Range;
pub(crate) use simplification::Simplification;
use strips::Strips;

/// A box of cells: their coordinates along x, y and z.
pub type Region = [std::ops::Range<u32>; 3];

/// How often the module is gone over. Each round is sound by itself, and narrows what loops carry
/// and local arrays hold for the next.
const MAX_ROUNDS: usize = 6;

/// The range of each value and local array of a module.
#[derive(Clone, Debug)]
pub struct Ranges {
    values: Vec<Range>,
    locals: Vec<Range>,
}

impl Ranges {
    /// Analyses a valid module.
    pub fn of(module: &Module) -> Self {
        Analysis::run(module, Given::Promises)
    }

    /// Analyses it without believing any promise or `max_repeats`, and with anything at all in an
    /// undefined value or a local array.
    pub fn proven(module: &Module) -> Self {
        Analysis::run(module, Given::Nothing)
    }

    /// Likewise, for one launch, whose sizes and scalars are known.
    pub fn proven_in(module: &Module, launch: &Launch<'_>) -> Self {
        Analysis::run(module, Given::Launch(launch))
    }

    /// Like [`Self::proven`], for the cells of a region, which may decide tests and branches.
    ///
    /// These ranges also hold in a vector lane whose cell is idle while others of the region take an
    /// arm or stay in a loop, since the results of branches and loops are taken to be anything.
    pub fn within(module: &Module, region: &Region) -> Self {
        Analysis::run(module, Given::Region(region, None))
    }

    /// Likewise, in every launch that has these bounds.
    pub fn bounded(module: &Module, region: &Region, bounds: &LaunchBounds) -> Self {
        Analysis::run(module, Given::Region(region, Some(bounds)))
    }

    /// What a value can be.
    pub fn get(&self, value: Value) -> Range {
        self.values[value.index()]
    }

    /// What loading from a local array can give, which includes 0.
    pub fn local(&self, local: LocalId) -> Range {
        self.locals[local.index()]
    }

    /// Widens each of two values to what the other can be.
    pub(crate) fn unite(&mut self, a: Value, b: Value) {
        let both = self.get(a).union(self.get(b));
        (self.values[a.index()], self.values[b.index()]) = (both, both);
    }
}

/// What an analysis knows besides the module's operations.
#[derive(Clone, Copy)]
enum Given<'a> {
    Nothing,
    Promises,
    Launch(&'a Launch<'a>),
    Region(&'a Region, Option<&'a LaunchBounds>),
}

struct Analysis<'a> {
    module: &'a Module,
    bounds: Option<&'a LaunchBounds>,
    trusts_promises: bool,
    /// Whether it is for [`Ranges::within`].
    regional: bool,
    ranges: Ranges,
    tables: Vec<Range>,
    /// What this round has seen stored in each local array.
    stored: Vec<Range>,
    /// The values that each result of an `If` chooses between.
    arms: FxHashMap<Value, [Value; 2]>,
    strips: Strips,
    narrowed: bool,
}

const ZERO: Range = Range::whole(0.0, 0.0);

impl<'a> Analysis<'a> {
    fn run(module: &'a Module, given: Given<'a>) -> Ranges {
        let trusts_promises = matches!(given, Given::Promises);
        let bounds = if let Given::Region(_, bounds) = given { bounds } else { None };
        let believed = |ty, bounds: Option<Bounds>| {
            let (all, bounds) = (Range::all(ty), bounds.filter(|_| trusts_promises));
            bounds.map_or(all, |it| all.intersection(it.into()))
        };
        let value = |value| {
            let promised = believed(module.ty(value), module.promised(value));
            match module.definition(value) {
                Definition::Ambient(Ambient::Undefined(_)) if trusts_promises => Range::EMPTY,
                Definition::Ambient(Ambient::Cell(axis))
                    if let Given::Region(region, _) = given =>
                {
                    let cells = &region[*axis as usize];
                    Range::whole(cells.start.into(), f64::from(cells.end) - 1.0)
                }
                Definition::Ambient(it) => {
                    let launched = match given {
                        Given::Launch(launch) => launched(launch, *it),
                        _ => bounds.and_then(|bounds| bounds.ambient(*it)),
                    };
                    promised.intersection(launched.or(ambient(module, *it)).unwrap_or(promised))
                }
                _ => promised,
            }
        };
        let locals = module.locals().iter().map(|it| believed(it.ty, it.bounds).union(ZERO));
        let table = |it: &Table| it.elements.iter().fold(ZERO, |all, &it| all.union(it.into()));
        let values = module.values().map(value).collect();
        let mut analysis = Self {
            module,
            bounds,
            trusts_promises,
            regional: matches!(given, Given::Region(..)),
            ranges: Ranges { values, locals: locals.collect() },
            tables: module.tables().iter().map(table).collect(),
            stored: Vec::new(),
            arms: FxHashMap::default(),
            strips: Strips::default(),
            narrowed: true,
        };
        for _ in 0..MAX_ROUNDS {
            if std::mem::take(&mut analysis.narrowed) {
                analysis.round();
            }
        }
        analysis.ranges
    }

    fn round(&mut self) {
        self.stored = vec![ZERO; self.ranges.locals.len()];
        self.block(self.module.body());
        for (local, stored) in self.ranges.locals.iter_mut().zip(&self.stored) {
            let narrower = if self.trusts_promises { local.intersection(*stored) } else { *local };
            self.narrowed |= std::mem::replace(local, narrower) != narrower;
        }
    }

    fn get(&self, value: Value) -> Range {
        self.ranges.get(value)
    }

    /// Intersects a value's range with `range`, and returns whether that changed it.
    fn narrow(&mut self, value: Value, range: Range) -> bool {
        let known = &mut self.ranges.values[value.index()];
        let narrower = known.intersection(range);
        std::mem::replace(known, narrower) != narrower
    }

    fn block(&mut self, block: &Block) {
        for Instruction { statement, .. } in &block.instructions {
            match statement {
                Statement::Compute(value) => {
                    self.ranges.values[value.index()] = self.compute(*value)
                }
                Statement::Store { local, value, .. } | Statement::Fill { local, value } => {
                    self.stored[local.index()] = self.stored[local.index()].union(self.get(*value));
                }
                Statement::Fail { .. } => {}
                _ if self.regional => self.control_within(statement),
                Statement::If(it) => {
                    self.block(&it.then);
                    self.block(&it.otherwise);
                    for (i, &result) in it.results.iter().enumerate() {
                        let arms @ [a, b] = [it.then.yields[i], it.otherwise.yields[i]];
                        self.arms.insert(result, arms);
                        self.narrow(result, self.get(a).union(self.get(b)));
                    }
                }
                Statement::Loop(it) => {
                    self.block(&it.body);
                    self.carry(&it.carried, self.repeats(it.max_repeats));
                    for (&result, &last) in it.results.iter().zip(&it.body.yields) {
                        self.narrow(result, self.get(last));
                    }
                }
                Statement::For(it) => {
                    let repeats = self.repeats(it.max_repeats).min(self.get(it.count).max);
                    self.narrow(it.index, Range::whole(0.0, repeats.max(1.0) - 1.0));
                    self.block(&it.body);
                    let last = self.carry(&it.carried, repeats.max(0.0));
                    for (&result, last) in it.results.iter().zip(last) {
                        self.narrow(result, last);
                    }
                }
            }
        }
    }

    /// A branch or a loop, for [`Ranges::within`].
    fn control_within(&mut self, statement: &Statement) {
        match statement {
            Statement::If(it) => {
                let Range { min, max, .. } = self.get(it.condition);
                let arms = [(&it.then, max == 1.0), (&it.otherwise, min == 0.0)];
                for (arm, _) in arms.into_iter().filter(|&(_, taken)| taken) {
                    self.block(arm);
                    let results = it.results.iter().zip(&arm.yields);
                    for (&result, &last) in results.filter(|_| min == max) {
                        self.narrow(result, self.get(last));
                    }
                }
            }
            Statement::Loop(it) => {
                self.block(&it.body);
                self.carry(&it.carried, f64::INFINITY);
            }
            Statement::For(it) => {
                let last = self.get(it.count).max.max(1.0) - 1.0;
                self.narrow(it.index, Range::whole(0.0, last));
                self.strips.enter(self.module, it);
                self.block(&it.body);
                self.carry(&it.carried, last);
            }
            _ => {}
        }
    }

    fn repeats(&self, max_repeats: Option<u32>) -> f64 {
        max_repeats.filter(|_| self.trusts_promises).map_or(f64::INFINITY, f64::from)
    }

    /// Narrows a loop's carried values, and returns what each can be after any number of repeats.
    fn carry(&mut self, carried: &[Carried], repeats: f64) -> Vec<Range> {
        let each = |it: &Carried| {
            let (ty, initial) = (self.module.ty(it.current), self.get(it.initial));
            let mut range = initial.union(self.get(it.next));
            if ty.is_integer()
                && repeats.is_finite()
                && !initial.is_empty()
                && let Some(step) = self.step(it.current, it.next, &mut 64)
            {
                let step = step.union(ZERO);
                let reach = initial.corners(step, |start, step| start + step * repeats);
                range = range.intersection(reach.wrapped(ty));
            }
            self.narrowed |= self.narrow(it.current, range);
            range
        };
        carried.iter().map(each).collect()
    }

    /// What an iteration adds to `current` to make `value`, if following `budget` operations shows
    /// that.
    fn step(&self, current: Value, value: Value, budget: &mut u32) -> Option<Range> {
        *budget = budget.checked_sub(1)?;
        if value == current {
            return Some(ZERO);
        }
        let mut moved = |from, by: Range| {
            let step = self.step(current, from, budget).filter(|_| !by.is_empty())?;
            Some(step.corners(by.wrapped(Type::I32), |a, b| a + b))
        };
        let [a, b] = match self.module.op(value) {
            Some(&Op::Binary(Binary::Add, a, b)) => {
                return moved(a, self.get(b)).or_else(|| moved(b, self.get(a)));
            }
            Some(&Op::Binary(Binary::Subtract, a, b)) => return moved(a, self.get(b).negated()),
            Some(&Op::Select(_, a, b)) => [a, b],
            _ => *self.arms.get(&value)?,
        };
        let mut arm =
            |it| if self.get(it).is_empty() { Some(ZERO) } else { self.step(current, it, budget) };
        Some(arm(a)?.union(arm(b)?))
    }

    fn compute(&self, value: Value) -> Range {
        let (module, ty) = (self.module, self.module.ty(value));
        let operand = |it| match self.get(it) {
            range if range.is_empty() => range.union(ZERO),
            range => range,
        };
        let op = module.op(value).expect("the module is valid");
        if self.regional
            && let Some(simplification) = Simplification::of(module, op, |it| self.get(it))
        {
            return simplification.range(ty, |it| self.get(it));
        }
        match *op {
            Op::Unary(op, a) => transfer::unary(op, ty, operand(a)),
            Op::Binary(Binary::Add, a, b) if let Some(it) = self.strips.position(a, b, operand) => {
                it
            }
            Op::Binary(Binary::Subtract, a, b)
                if let Some(it) = windows::length(module, a, b, operand) =>
            {
                it
            }
            Op::Binary(Binary::Multiply, a, b) if a == b && ty.is_float() => {
                transfer::binary(Binary::Multiply, ty, operand(a).abs(), operand(a).abs())
            }
            Op::Binary(op, a, b) => transfer::binary(op, ty, operand(a), operand(b)),
            Op::Select(_, a, b) => self.get(a).union(self.get(b)),
            Op::Convert(to, a) => transfer::convert(to, operand(a)),
            Op::Bitcast(to, a) if to.is_integer() && module.ty(a).is_integer() => {
                operand(a).wrapped(to)
            }
            Op::Bitcast(Type::F32, bits) if let Some(it) = transfer::shortened(module, bits) => {
                transfer::nearby(operand(it))
            }
            Op::Load(input, _) => {
                let stored = module[input].element.bounds().map(|(min, max)| Bounds { min, max });
                let promised = module[input].promised.filter(|_| self.trusts_promises);
                let any = promised.or(stored).map_or(Range::all(ty), Into::into);
                self.bounds.and_then(|it| it.loaded(input)).map_or(any, |it| it.intersection(any))
            }
            Op::LoadTable(table, _) => self.tables[table.index()],
            Op::LoadLocal(local, _) => self.ranges.local(local),
            Op::Call(Intrinsic::Native { .. }, _) => Range::all(ty),
            Op::Call(function, ref operands) => {
                let ranges: Vec<_> = operands.iter().map(|&it| operand(it)).collect();
                transfer::call(function, ty, &ranges)
            }
            Op::Compare(..) | Op::Bitcast(..) | Op::LoadPart(..) => Range::all(ty),
        }
    }
}

/// What an ambient value is in the cells of a launch, unless that says nothing new.
fn launched(launch: &Launch<'_>, ambient: Ambient) -> Option<Range> {
    let (quantity, part) = ambient.quantity()?;
    // A coordinate's low half wraps in a long grid, so its first and last values aren't its ends.
    if let (Quantity::Cell(axis), Some(Part::Low)) = (quantity, part)
        && launch.size[axis as usize] > 65536
    {
        return None;
    }
    let [first, last] = [[0; 3], launch.size.map(|it| it - 1)].map(|cell| {
        let number = launch.quantity(quantity, cell);
        Range::from(part.map_or(number, |part| part.of(number)))
    });
    Some(first.union(last))
}

fn ambient(module: &Module, ambient: Ambient) -> Option<Range> {
    let max = f64::from(i32::MAX);
    Some(match ambient {
        Ambient::Constant(scalar) | Ambient::Opaque(scalar) => scalar.into(),
        Ambient::Cell(_) => Range::whole(0.0, max - 1.0),
        Ambient::Size(_) => Range::whole(1.0, max),
        // An empty array's other lengths can be anything.
        Ambient::Length(input, _) if module[input].rank == 1 => {
            Range::whole(0.0, module[input].max_elements.into())
        }
        Ambient::Length(..) => Range::whole(0.0, max),
        Ambient::Part(Part::Low | Part::Quarter(_), _) => Range::whole(0.0, 65535.0),
        Ambient::Undefined(_) | Ambient::Uniform(_) | Ambient::Part(..) => return None,
    })
}
