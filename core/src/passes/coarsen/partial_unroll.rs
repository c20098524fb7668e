//! Runs a loop that walks along a row several iterations at a time, so that its loads are
//! neighbours in one block. A second loop runs the iterations that are left.
//!
//! ```text
//! for %i < %n { body(%i) }    =>    for %j < %n / 4 { body(4 * %j); ...; body(4 * %j + 3) }
//!                                   for %j < %n % 4 { body(%n / 4 * 4 + %j) }
//! ```

use rustc_hash::FxHashMap;

use super::UNROLL_FACTOR;
use crate::ir::Binary::{Add, Multiply, Subtract};
use crate::ir::*;
use crate::passes::rewrite::{Rewriter, Rule};

/// A longer body gains little from coalesced loads, and its five copies take a driver long to compile.
const MAX_BODY: usize = 128;

/// The short innermost `For`s in which a load moves one element along a row with each iteration.
pub fn row_walks(module: &Module) -> Vec<&For> {
    let mut walks = Vec::new();
    module.body().walk(&mut |instruction| {
        if let Statement::For(it) = &instruction.statement
            && !it.body.any(&Statement::is_loop)
            && it.body.size() <= MAX_BODY
            && walks_a_row(module, it)
        {
            walks.push(&**it);
        }
    });
    walks
}

fn walks_a_row(module: &Module, it: &For) -> bool {
    // What each of the loop's own values gains in an iteration, if that is a constant.
    let mut steps: FxHashMap<_, _> = it.carried.iter().map(|it| (it.current, None)).collect();
    steps.insert(it.index, Some(1i32));
    for Instruction { statement, .. } in &it.body.instructions {
        let step = |value| steps.get(value).copied().unwrap_or(Some(0));
        let found = match statement.results().first().and_then(|&it| module.op(it)) {
            Some(Op::Load(_, indices)) => {
                let (last, row) = indices.split_last().expect("an input has a dimension");
                if matches!(step(last), Some(1 | -1)) && row.iter().all(|it| step(it) == Some(0)) {
                    return true;
                }
                None
            }
            Some(Op::Binary(Add, a, b)) => step(a).zip(step(b)).map(|(a, b)| a.wrapping_add(b)),
            Some(Op::Binary(Subtract, a, b)) => {
                step(a).zip(step(b)).map(|(a, b)| a.wrapping_sub(b))
            }
            Some(Op::Binary(Multiply, a, b)) => {
                step(a).zip(module.constant(*b)).map(|(a, b)| a.wrapping_mul(b.bits() as i32))
            }
            _ => None,
        };
        steps.extend(statement.results().iter().map(|&it| (it, found)));
    }
    false
}

/// Partly unrolls the `For`s that have these indices.
pub struct PartialUnroll<'a>(pub &'a [Value]);

impl Rule for PartialUnroll<'_> {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let Statement::For(it) = statement else { return None };
        if !rewriter.rule.0.contains(&it.index) {
            return None;
        }
        let count = rewriter.get(it.count);
        let b = &mut rewriter.builder;
        let (zero, count) = (b.constant(0), b.max(count, 0));
        let (groups, rest) =
            (b.shr(count, UNROLL_FACTOR.ilog2() as i32), b.and(count, UNROLL_FACTOR as i32 - 1));
        let done = b.mul(groups, UNROLL_FACTOR as i32);

        let state = rewriter.initial(&it.carried);
        let state = rewriter.repeat(it, state, (zero, UNROLL_FACTOR), groups);
        Some(match rewriter.builder.module().constant(rest) {
            Some(rest) => rewriter.unrolled(it, state, done, rest.bits() as u32),
            None => rewriter.repeat(it, state, (done, 1), rest),
        })
    }
}

impl Rewriter<'_, PartialUnroll<'_>> {
    /// A loop that runs `count` times, `factor` iterations of `it` each time, from `first` on.
    fn repeat(
        &mut self,
        it: &For,
        state: Vec<Value>,
        (first, factor): (Value, u32),
        count: Value,
    ) -> Vec<Value> {
        let (index, carried) = self.builder.open_for(&state);
        self.carry(&it.carried, &carried);
        let moved = self.builder.mul(index, factor as i32);
        let first = self.builder.add(first, moved);
        let next = self.unrolled(it, carried.iter().map(|it| it.current).collect(), first, factor);
        let max_repeats =
            if factor == 1 { Some(UNROLL_FACTOR - 1) } else { it.max_repeats.map(|n| n / factor) };
        self.builder.close_for(count, (index, carried), next, max_repeats)
    }
}
