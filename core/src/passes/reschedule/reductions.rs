//! Finds the values that a `For` carries whose iterations may run in any order.

use rustc_hash::FxHashSet;

use crate::analysis::ranges::Ranges;
use crate::analysis::use_counts;
use crate::ir::*;

/// Each is searched for by itself, so a loop that carries more would take too long.
const MAX_CARRIED: usize = 16;

/// What a loop does with one of its carried values.
#[derive(Clone, Copy, PartialEq)]
pub enum Reduction {
    /// Nothing.
    Kept,
    /// It applies an operation that is associative and commutative to it, and to terms that depend on no
    /// carried value. A difference counts as a sum.
    Fold(Binary),
    /// It replaces it with a candidate that wins this comparison, as in `if (v > best) best = v`.
    Best(Contest),
    /// It replaces it whenever it replaces the `Best` at this position, as with the index of that.
    Companion(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Contest {
    /// The `Bool` that says that the candidate wins.
    pub wins: Value,
    pub greater_wins: bool,
    pub later_wins_ties: bool,
}

pub struct Reductions {
    /// One for each carried value.
    pub each: Vec<Reduction>,
    /// Every value that holds a fold's running result.
    pub partial_results: FxHashSet<Value>,
    /// The most terms that an iteration adds to any sum whose rounding depends on their order.
    pub inexact_terms: f64,
}

/// What a loop of `count` iterations does with each value, if all of them are reductions.
pub fn find(module: &Module, it: &For, count: u32) -> Option<Reductions> {
    let has_effect = |it: &Statement| {
        matches!(it, Statement::Store { .. } | Statement::Fill { .. } | Statement::Fail { .. })
    };
    if it.carried.len() > MAX_CARRIED || it.body.any(&has_effect) {
        return None;
    }
    let (ranges, mut each) = (Ranges::of(module), contests(module, it));
    let (mut partial_results, mut inexact_terms) = (FxHashSet::default(), 0f64);
    for (carried, known) in it.carried.iter().zip(&mut each).filter(|(_, it)| it.is_none()) {
        if carried.next == carried.current {
            *known = Some(Reduction::Kept);
            continue;
        }
        let mut chain = Chain::new(module, &ranges, carried.current);
        chain.block(&it.body, 1.0)?;
        it.carried
            .iter()
            .all(|it| chain.has(it.next) == (it.current == carried.current))
            .then_some(())?;
        let (op, ty) = (chain.op?, module.ty(carried.current));
        if ty.is_float() && op == Binary::Add {
            let (initial, digits) =
                (ranges.get(carried.initial), if ty == Type::F32 { 24 } else { 53 });
            let greatest = initial.magnitude() + f64::from(count) * chain.magnitude;
            if initial.fractions || chain.has_fractions || greatest > 2f64.powi(digits) {
                (module.allows_fast_math() && ty == Type::F32).then_some(())?;
                inexact_terms = inexact_terms.max(chain.terms);
            }
        }
        *known = Some(Reduction::Fold(op));
        partial_results.extend(chain.values);
    }
    // Outside double precision, an `F64` passes through memory as an expansion.
    let can_be_stored = |it: &Carried| match (module.ty(it.current), ranges.get(it.current)) {
        (Type::F64, _) if module.uses(Extension::DoublePrecision) => true,
        (Type::F64, range) => !range.fractions && range.magnitude() <= f32::MAX.into(),
        (ty, _) => ty != Type::Bool,
    };
    let each =
        each.into_iter().collect::<Option<_>>().filter(|_| it.carried.iter().all(can_be_stored))?;
    Some(Reductions { each, partial_results, inexact_terms })
}

/// The carried values that are a `Best` or a `Companion`.
fn contests(module: &Module, it: &For) -> Vec<Option<Reduction>> {
    let uses = use_counts(module);
    // What decides whether a value is replaced, and what replaces it.
    let replacement =
        |it: &Carried| match *module.op(it.next).filter(|_| uses[it.next.index()] == 1)? {
            Op::Select(wins, candidate, kept) if kept == it.current => Some((wins, candidate)),
            _ => None,
        };
    let mut each = vec![None; it.carried.len()];
    for (at, best) in it.carried.iter().enumerate() {
        let Some((wins, candidate)) = replacement(best) else { continue };
        let Some(&Op::Compare(test @ (Comparison::Less | Comparison::LessOrEqual), a, b)) =
            module.op(wins)
        else {
            continue;
        };
        let follows = |&other: &usize| {
            let other = &it.carried[other];
            replacement(other).is_some_and(|it| it.0 == wins) && uses[other.current.index()] == 1
        };
        let companions: Vec<_> = (0..it.carried.len()).filter(follows).collect();
        let greater_wins = [a, b] == [best.current, candidate];
        if (greater_wins || [b, a] == [best.current, candidate])
            && uses[best.current.index()] == 2
            && uses[wins.index()] == 1 + companions.len()
        {
            let later_wins_ties = test == Comparison::LessOrEqual;
            each[at] = Some(Reduction::Best(Contest { wins, greater_wins, later_wins_ties }));
            companions.into_iter().for_each(|it| each[it] = Some(Reduction::Companion(at)));
        }
    }
    each
}

/// Follows one carried value through an iteration. Each value of the chain is that one, folded with some
/// terms.
struct Chain<'a> {
    module: &'a Module,
    ranges: &'a Ranges,
    values: FxHashSet<Value>,
    op: Option<Binary>,
    /// The most terms in an iteration, the most that their magnitudes add up to, and whether any may
    /// have a fraction.
    terms: f64,
    magnitude: f64,
    has_fractions: bool,
}

impl<'a> Chain<'a> {
    fn new(module: &'a Module, ranges: &'a Ranges, start: Value) -> Self {
        let values = [start].into_iter().collect();
        Self { module, ranges, values, op: None, terms: 0.0, magnitude: 0.0, has_fractions: false }
    }

    fn has(&self, value: Value) -> bool {
        self.values.contains(&value)
    }

    /// Follows a block that runs at most so often. `None` if it uses the chain in any other way.
    fn block(&mut self, block: &Block, runs: f64) -> Option<()> {
        block.instructions.iter().try_for_each(|it| self.statement(&it.statement, runs))
    }

    fn statement(&mut self, statement: &Statement, runs: f64) -> Option<()> {
        let reads_chain =
            |this: &Self| statement.operands(this.module).iter().any(|&it| this.has(it));
        match statement {
            Statement::Compute(value) if reads_chain(self) => return self.compute(*value, runs),
            Statement::If(it) => {
                self.block(&it.then, runs)?;
                self.block(&it.otherwise, runs)?;
                for (at, &result) in it.results.iter().enumerate() {
                    self.choose(result, [it.then.yields[at], it.otherwise.yields[at]])?;
                }
            }
            Statement::For(it) => {
                for carried in &it.carried {
                    self.values.extend(self.has(carried.initial).then_some(carried.current));
                }
                let starts = it.carried.iter().filter(|it| self.has(it.current)).count();
                self.block(&it.body, runs * f64::from(it.max_repeats.unwrap_or(u32::MAX)))?;
                for (carried, &result) in it.carried.iter().zip(&it.results) {
                    self.choose(result, [carried.current, carried.next])?;
                }
                (starts <= 1).then_some(())?;
            }
            Statement::Loop(it) => {
                self.block(&it.body, f64::INFINITY)?;
                let mut passed =
                    it.carried.iter().flat_map(|it| [&it.initial, &it.next]).chain(&it.body.yields);
                passed.all(|&it| !self.has(it)).then_some(())?;
            }
            _ => {}
        }
        (!reads_chain(self)).then_some(())
    }

    /// A choice must be between two values of the chain, or two others.
    fn choose(&mut self, result: Value, [a, b]: [Value; 2]) -> Option<()> {
        self.values.extend(self.has(a).then_some(result));
        (self.has(a) == self.has(b)).then_some(())
    }

    fn compute(&mut self, value: Value, runs: f64) -> Option<()> {
        use Binary::*;
        let (op, term) = match *self.module.op(value)? {
            Op::Select(condition, a, b) if !self.has(condition) => {
                return self.choose(value, [a, b]);
            }
            Op::Binary(Subtract, _, b) => (Add, b),
            Op::Binary(Multiply, ..) if self.module.ty(value).is_float() => return None,
            Op::Binary(op, a, b) if op.commutes() => (op, if self.has(a) { b } else { a }),
            _ => return None,
        };
        let range = self.ranges.get(term);
        self.terms += runs;
        self.magnitude += runs * range.magnitude();
        self.has_fractions |= range.fractions;
        self.values.insert(value);
        (*self.op.get_or_insert(op) == op && !self.has(term)).then_some(())
    }
}
