//! Takes what a `For` does only every so often out of it, by running it in strips.
//!
//! ```text
//! for i in 0..n { work; if ++t >= 4096 { rare; t = 0 } }
//!     =>    for each strip { for i in strip { work; ++t }; if t >= 4096 { rare; t = 0 } }
//! ```
//!
//! A sum in blocks has this form, and its inner loop is then that of a plain sum.

use super::rewrite::{Rewriter, Rule, rewrite};
use crate::Builder;
use crate::ir::*;

pub(super) fn run(module: Module) -> Module {
    let rule = StripMine { uses: use_counts(&module), quiet: Vec::new() };
    let has_tally =
        |it: &Statement| matches!(it, Statement::For(it) if !rule.tallies(&module, it).is_empty());
    if module.body.any(&has_tally) { rewrite(&module, rule) } else { module }
}

struct StripMine {
    /// How often each value is read.
    uses: Vec<usize>,
    /// The tests that can't hold inside a strip.
    quiet: Vec<Value>,
}

fn use_counts(module: &Module) -> Vec<usize> {
    let mut uses = vec![0; module.values().len()];
    module.body.walk(&mut |Instruction { statement, .. }| {
        let ends =
            |it: &[Carried]| it.iter().flat_map(|it| [it.initial, it.next]).collect::<Vec<_>>();
        let mut read = |values: &[Value]| values.iter().for_each(|it| uses[it.index()] += 1);
        statement.blocks().for_each(|it| read(&it.yields));
        match statement {
            Statement::Compute(value) => {
                module.op(*value).into_iter().for_each(|it| read(&it.operands()))
            }
            Statement::Store { index, value, .. } => read(&[*index, *value]),
            Statement::Fill { value, .. } => read(&[*value]),
            Statement::Fail { condition, fault } => {
                read(&[&[*condition], fault.operands()].concat())
            }
            Statement::If(it) => read(&[it.condition]),
            Statement::Loop(it) => read(&[ends(&it.carried), vec![it.repeat]].concat()),
            Statement::For(it) => read(&[ends(&it.carried), vec![it.count]].concat()),
        }
    });
    uses
}

/// A carried count that goes up by `step`, and back to 0 when it is `full`.
struct Tally<'a> {
    /// Its position among the carried values.
    position: usize,
    initial: Value,
    step: i32,
    full: i32,
    is_full: Value,
    /// What happens when it is full. These only change carried values, by what those are otherwise.
    rare: Vec<&'a If>,
}

impl StripMine {
    /// The tallies of a loop that are full in the same iterations as its first.
    fn tallies<'a>(&self, module: &Module, it: &'a For) -> Vec<Tally<'a>> {
        let mut all: Vec<_> =
            (0..it.carried.len()).filter_map(|at| self.tally(module, it, at)).collect();
        let timing = |it: &Tally<'_>| (it.initial, it.step, it.full);
        let first = all.first().map(timing);
        all.retain(|it| Some(timing(it)) == first);
        all
    }

    fn tally<'a>(&self, module: &Module, it: &'a For, position: usize) -> Option<Tally<'a>> {
        let Carried { current, initial, next } = it.carried[position];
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
        let rare: Vec<_> = branches.collect();
        let is_only_carried = |value: &Value| {
            self.uses[value.index()] == 1 && it.carried.iter().any(|it| it.next == *value)
        };
        let can_wait =
            |branch: &&If| is_closed(module, branch) && branch.results.iter().all(is_only_carried);
        let is_apart = self.uses[is_full.index()] == 1 + rare.len() && is_only_carried(&next);
        (is_apart && rare.iter().all(can_wait)).then_some(Tally {
            position,
            initial,
            step,
            full,
            is_full,
            rare,
        })
    }
}

/// Whether a branch only computes, and from nothing but what it would yield otherwise.
fn is_closed(module: &Module, branch: &If) -> bool {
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
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> bool {
        match statement {
            Statement::Compute(test) if rewriter.rule.quiet.contains(test) => {
                let never = rewriter.builder.constant(false);
                rewriter.set(*test, never);
                true
            }
            Statement::For(it) => {
                let tallies = rewriter.rule.tallies(rewriter.source, it);
                if !tallies.is_empty() {
                    in_strips(rewriter, it, &tallies);
                }
                !tallies.is_empty()
            }
            _ => false,
        }
    }
}

fn in_strips(rewriter: &mut Rewriter<'_, StripMine>, it: &For, tallies: &[Tally<'_>]) {
    let (count, tallied) = (rewriter.get(it.count), rewriter.get(tallies[0].initial));
    let strips = Strips::new(&mut rewriter.builder, &tallies[0], tallied, count);
    let initial = rewriter.get_all(it.carried.iter().map(|it| it.initial));
    let (strip, outer) = rewriter.builder.open_for(&initial);
    rewriter.carry(&it.carried, &outer);
    let (start, length) = strips.at(&mut rewriter.builder, strip);

    let before: Vec<_> = outer.iter().map(|it| it.current).collect();
    let (within, inner) = rewriter.builder.open_for(&before);
    rewriter.carry(&it.carried, &inner);
    let index = rewriter.builder.add(start, within);
    rewriter.set(it.index, index);
    rewriter.rule.quiet.extend(tallies.iter().map(|it| it.is_full));
    rewriter.inline(&it.body);
    let next = rewriter.get_all(it.carried.iter().map(|it| it.next));
    let most = it.max_repeats.unwrap_or(u32::MAX).min(strips.length as u32);
    let is_kept: Vec<_> = inner.iter().zip(&next).map(|(it, &next)| it.current == next).collect();
    let results = rewriter.builder.close_for(length, (within, inner), next, Some(most));

    // What the strip doesn't change, or only counts, then need not be carried through it.
    let mut state: Vec<_> =
        (0..before.len()).map(|at| if is_kept[at] { before[at] } else { results[at] }).collect();
    let counted = rewriter.builder.mul(length, tallies[0].step);
    tallies
        .iter()
        .for_each(|it| state[it.position] = rewriter.builder.add(before[it.position], counted));

    tallies.iter().for_each(|tally| end_strip(rewriter, it, tally, &mut state));
    let most = it.max_repeats.map(|it| it / strips.length as u32 + 2);
    let results = rewriter.builder.close_for(strips.count, (strip, outer), state, most);
    rewriter.set_all(it.results.iter().copied(), &results);
}

/// Does to the carried values what the last iteration of a strip left undone.
fn end_strip(
    rewriter: &mut Rewriter<'_, StripMine>,
    it: &For,
    tally: &Tally<'_>,
    state: &mut [Value],
) {
    let is_full = rewriter.builder.ge(state[tally.position], tally.full);
    state[tally.position] = rewriter.builder.select(is_full, 0, state[tally.position]);
    for branch in &tally.rare {
        let carrier = |result: &Value| it.carried.iter().position(|it| it.next == *result);
        let positions: Vec<_> = branch.results.iter().filter_map(carrier).collect();
        let (operands, now): (_, Vec<_>) =
            (&branch.otherwise.yields, positions.iter().map(|&at| state[at]).collect());
        // An operand may come from outside the loop, and be used again after it.
        let before = rewriter.get_all(operands.iter().copied());
        rewriter.set_all(operands.iter().copied(), &now);
        let results = rewriter.branch(is_full, branch, Rewriter::inline);
        rewriter.set_all(operands.iter().copied(), &before);
        positions.into_iter().zip(results).for_each(|(at, result)| state[at] = result);
    }
}

/// How a loop's iterations fall into strips. The first is shorter if the tally doesn't start at 0.
struct Strips {
    count: Value,
    /// Of a whole one.
    length: i32,
    /// How many iterations the first lacks.
    lack: Value,
    iterations: Value,
}

impl Strips {
    fn new(b: &mut Builder, tally: &Tally<'_>, tallied: Value, iterations: Value) -> Self {
        let length = (tally.full + tally.step - 1) / tally.step;
        let room = b.sub(tally.full + tally.step - 1, tallied);
        let first = b.div(room, tally.step);
        let first = b.max(first, 1);
        let (has_more, rest) = (b.lt(first, iterations), b.sub(iterations, first));
        let rest = b.sub(rest, 1);
        let rest = b.div(rest, length);
        let (several, one) = (b.add(rest, 2), b.min(iterations, 1));
        let (count, lack) = (b.select(has_more, several, one), b.sub(length, first));
        Self { count, length, lack, iterations }
    }

    /// A strip's first iteration, and how many it has.
    fn at(&self, b: &mut Builder, strip: Value) -> (Value, Value) {
        let start = b.mul(strip, self.length);
        let start = b.sub(start, self.lack);
        let (start, missed) = match b.module().constant(self.lack) {
            Some(Scalar::I32(0)) => (start, self.lack),
            _ => (b.max(start, 0), b.min(start, 0)),
        };
        let (left, most) = (b.sub(self.iterations, start), b.add(missed, self.length));
        (start, b.min(left, most))
    }
}
