//! Takes what a `For` does only every so often out of it, by running it in strips.
//!
//! ```text
//! for %i < %n {                        =>    for %strip < %n / 4096, rounded up {
//!   sum += x[%i]; count += 1                   for %i in the strip { sum += x[%i] }
//!   if count >= 4096 {                         count += the strip's length
//!     total += sum; sum = count = 0            if count >= 4096 {
//!   }                                            total += sum; sum = count = 0
//! }                                            }
//!                                            }
//! ```
//!
//! A sum in blocks has this form, and its inner loop is then that of a plain sum.

use super::rewrite::{Rewriter, Rule, rewrite};
use crate::Builder;
use crate::analysis::use_counts;
use crate::ir::*;

pub(super) fn run(module: Module) -> Module {
    let rule = StripMine { uses: use_counts(&module), false_tests: Vec::new() };
    let has_counter =
        |it: &Statement| matches!(it, Statement::For(it) if !rule.counters(&module, it).is_empty());
    if module.body.any(&has_counter) { rewrite(&module, rule) } else { module }
}

struct StripMine {
    /// How often each value is read.
    uses: Vec<usize>,
    /// The tests of block counters, which are false everywhere inside a strip.
    false_tests: Vec<Value>,
}

/// A carried count that goes up by `step`, and back to 0 when it is `full`.
struct BlockCounter<'a> {
    /// Its position among the carried values.
    position: usize,
    initial: Value,
    step: i32,
    full: i32,
    is_full: Value,
    /// The branches that run when it is full. Each only computes new carried values from the old ones.
    on_full: Vec<&'a If>,
}

impl StripMine {
    /// The block counters of a loop that are full in the same iterations as its first.
    fn counters<'a>(&self, module: &Module, it: &'a For) -> Vec<BlockCounter<'a>> {
        let mut all: Vec<_> =
            (0..it.carried.len()).filter_map(|at| self.counter(module, it, at)).collect();
        let timing = |it: &BlockCounter<'_>| (it.initial, it.step, it.full);
        let first = all.first().map(timing);
        all.retain(|it| Some(timing(it)) == first);
        all
    }

    fn counter<'a>(&self, module: &Module, it: &'a For, at: usize) -> Option<BlockCounter<'a>> {
        let Carried { current, initial, next } = it.carried[at];
        let integer =
            |value| if let Scalar::I32(it) = module.constant(value)? { Some(it) } else { None };
        let &Op::Select(is_full, reset, raised) = module.op(next)? else { return None };
        let &Op::Compare(Comparison::LessOrEqual, full, tested) = module.op(is_full)? else {
            return None;
        };
        let &Op::Binary(Binary::Add, from, step) = module.op(raised)? else { return None };
        let (step, full) = (integer(step)?, integer(full)?);
        let is_bounded = module.promised(current).is_some_and(|it| it.min >= 0 && it.max < 1 << 30);
        let is_counted = (from, tested, integer(reset)?) == (current, raised, 0);
        if !is_bounded || !is_counted || step <= 0 || !(step..1 << 30).contains(&full) {
            return None;
        }

        let branches = it.body.instructions.iter().filter_map(|it| match &it.statement {
            Statement::If(branch) if branch.condition == is_full => Some(&**branch),
            _ => None,
        });
        let on_full: Vec<_> = branches.collect();
        let is_only_carried = |value: &Value| {
            self.uses[value.index()] == 1 && it.carried.iter().any(|it| it.next == *value)
        };
        let can_wait = |branch: &&If| {
            is_self_contained(module, branch) && branch.results.iter().all(is_only_carried)
        };
        let is_separable =
            self.uses[is_full.index()] == 1 + on_full.len() && is_only_carried(&next);
        let is_movable = is_separable && on_full.iter().all(can_wait);
        is_movable.then_some(BlockCounter { position: at, initial, step, full, is_full, on_full })
    }
}

/// Whether a branch has no effect, and reads only constants and the values that its `else` yields.
fn is_self_contained(module: &Module, branch: &If) -> bool {
    let mut known = branch.otherwise.yields.clone();
    let is_known =
        |known: &[Value], it: &Value| known.contains(it) || module.constant(*it).is_some();
    for instruction in &branch.then.instructions {
        let Statement::Compute(value) = instruction.statement else { return false };
        let op = module.op(value).filter(|it| it.is_pure());
        if !op.is_some_and(|op| op.operands().iter().all(|it| is_known(&known, it))) {
            return false;
        }
        known.push(value);
    }
    branch.otherwise.instructions.is_empty()
        && branch.then.yields.iter().all(|it| is_known(&known, it))
}

impl Rule for StripMine {
    fn compute(rewriter: &mut Rewriter<'_, Self>, value: Value, _: &Op) -> Option<Value> {
        rewriter.rule.false_tests.contains(&value).then(|| rewriter.builder.constant(false))
    }

    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let Statement::For(it) = statement else { return None };
        let counters = rewriter.rule.counters(rewriter.source, it);
        (!counters.is_empty()).then(|| rewriter.in_strips(it, &counters))
    }
}

impl Rewriter<'_, StripMine> {
    fn in_strips(&mut self, it: &For, counters: &[BlockCounter<'_>]) -> Vec<Value> {
        let (count, counted_before) = (self.get(it.count), self.get(counters[0].initial));
        let strips = Strips::new(&mut self.builder, &counters[0], counted_before, count);
        let initial = self.initial(&it.carried);
        let (strip, outer) = self.builder.open_for(&initial);
        self.carry(&it.carried, &outer);
        let (start, length) = strips.at(&mut self.builder, strip);

        let before: Vec<_> = outer.iter().map(|it| it.current).collect();
        let (within, inner) = self.builder.open_for(&before);
        self.carry(&it.carried, &inner);
        let index = self.builder.add(start, within);
        self.rule.false_tests.extend(counters.iter().map(|it| it.is_full));
        let next = self.for_body(it, index);
        let max = it.max_repeats.unwrap_or(u32::MAX).min(strips.length as u32);
        let is_kept: Vec<_> =
            inner.iter().zip(&next).map(|(it, &next)| it.current == next).collect();
        let results = self.builder.close_for(length, (within, inner), next, Some(max));

        // A value that the strip leaves alone, or only counts in, is worked out here, so that the inner
        // loop needn't carry it.
        let mut state: Vec<_> = (0..before.len())
            .map(|at| if is_kept[at] { before[at] } else { results[at] })
            .collect();
        let counted = self.builder.mul(length, counters[0].step);
        for counter in counters {
            state[counter.position] = self.builder.add(before[counter.position], counted);
        }
        counters.iter().for_each(|counter| self.end_strip(it, counter, &mut state));
        let max = it.max_repeats.map(|it| it / strips.length as u32 + 2);
        self.builder.close_for(strips.count, (strip, outer), state, max)
    }

    /// Runs the branches for a full counter, which were left out of the strip's last iteration.
    fn end_strip(&mut self, it: &For, counter: &BlockCounter<'_>, state: &mut [Value]) {
        let is_full = self.builder.ge(state[counter.position], counter.full);
        state[counter.position] = self.builder.select(is_full, 0, state[counter.position]);
        for branch in &counter.on_full {
            let carrier = |result: &Value| it.carried.iter().position(|it| it.next == *result);
            let positions: Vec<_> = branch.results.iter().filter_map(carrier).collect();
            let (operands, now): (_, Vec<_>) =
                (&branch.otherwise.yields, positions.iter().map(|&at| state[at]).collect());
            // An operand may come from outside the loop, and be used again after it.
            let before = self.get_all(operands.iter().copied());
            self.set_all(operands.iter().copied(), &now);
            let results = self.branch(is_full, branch, Self::inline);
            self.set_all(operands.iter().copied(), &before);
            positions.into_iter().zip(results).for_each(|(at, result)| state[at] = result);
        }
    }
}

/// How a loop's iterations fall into strips. The first is shorter if the counter doesn't start at
/// 0.
struct Strips {
    count: Value,
    /// The iterations in a whole strip.
    length: i32,
    /// How many iterations the first strip has fewer than a whole one.
    shortfall: Value,
    iterations: Value,
}

impl Strips {
    /// `counted` is what the counter holds as the loop starts.
    fn new(b: &mut Builder, counter: &BlockCounter<'_>, counted: Value, iterations: Value) -> Self {
        let length = (counter.full + counter.step - 1) / counter.step;
        let room = b.sub(counter.full + counter.step - 1, counted);
        let first = b.div(room, counter.step);
        let first = b.max(first, 1);
        let (has_more, rest) = (b.lt(first, iterations), b.sub(iterations, first));
        let rest = b.sub(rest, 1);
        let rest = b.div(rest, length);
        let (several, one) = (b.add(rest, 2), b.min(iterations, 1));
        let (count, shortfall) = (b.select(has_more, several, one), b.sub(length, first));
        Self { count, length, shortfall, iterations }
    }

    /// A strip's first iteration, and how many it has.
    fn at(&self, b: &mut Builder, strip: Value) -> (Value, Value) {
        let start = b.mul(strip, self.length);
        let start = b.sub(start, self.shortfall);
        let (start, skipped) = match b.module().constant(self.shortfall) {
            Some(Scalar::I32(0)) => (start, self.shortfall),
            _ => (b.max(start, 0), b.min(start, 0)),
        };
        let (left, max) = (b.sub(self.iterations, start), b.add(skipped, self.length));
        (start, b.min(left, max))
    }
}
