//! Makes a cell fail when its loops repeat more often than the limit.
//!
//! ```text
//! for %i < %n { ... }    =>    local0[..] = 100
//!                              %left = subtract local0[0], %n
//!                              local0[..] = %left
//!                              fail loop_limit(100) if %left < 0
//!                              for %i < (%left < 0 ? 0 : %n) { ... }
//! ```
//!
//! Most kernels' loops are bounded well below it, and are left alone. Otherwise the cell gets a
//! budget, which a `Loop` pays for each repeat and a `For` on entry. Once it is overdrawn no loop
//! repeats, so the cell ends soon on a backend that can't stop it at once.

use super::rewrite::{Rewriter, Rule};
use crate::Builder;
use crate::ir::*;

pub(super) fn run(module: Module, limit: u32) -> Module {
    if max_repeats(&module.body) <= limit.into() {
        return module;
    }
    let mut rewriter = Budget::rewriter(&module, Some(limit));
    let full = rewriter.builder.constant(limit as i32);
    rewriter.builder.fill(rewriter.rule.left, full);
    rewriter.finish()
}

pub(super) fn max_repeats(block: &Block) -> u64 {
    let of = |statement: &Statement| {
        let inside = statement.blocks().map(max_repeats).max().unwrap_or(0);
        let (repeats, last) = match statement {
            Statement::Loop(it) => (it.max_repeats, inside),
            Statement::For(it) => (it.max_repeats, 0),
            _ => return inside,
        };
        let repeats = repeats.map_or(u64::MAX, u64::from);
        repeats.saturating_mul(inside.saturating_add(1)).saturating_add(last)
    };
    block.instructions.iter().map(|it| of(&it.statement)).fold(0, u64::saturating_add)
}

#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// The loop limit. Without one, a cell that overdraws its budget ends quietly, with any result.
    limit: Option<u32>,
    /// An array of one element: the repeats that are left, which is negative once the budget is
    /// overdrawn.
    pub left: LocalId,
}

impl Budget {
    /// A copy in which loops pay from a budget that has yet to be filled.
    pub fn rewriter(module: &Module, limit: Option<u32>) -> Rewriter<'_, Self> {
        let mut rewriter = Rewriter::new(module, Self { limit, left: LocalId(0) });
        let bounds = Bounds { min: -2, max: limit.unwrap_or(i32::MAX as u32).into() };
        rewriter.rule.left = rewriter.builder.local(Type::I32, 1, Some(bounds));
        rewriter
    }

    pub fn left(self, b: &mut Builder) -> Value {
        let first = b.constant(0);
        b.op(Op::LoadLocal(self.left, first))
    }

    fn check(self, b: &mut Builder) {
        if let Some(limit) = self.limit {
            let left = self.left(b);
            let overdrawn = b.lt(left, 0);
            b.fail(overdrawn, Fault::LoopLimit(limit));
        }
    }

    fn bound(self, max_repeats: Option<u32>) -> Option<u32> {
        max_repeats.into_iter().chain(self.limit).min()
    }
}

impl Rule for Budget {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let budget = rewriter.rule;
        Some(match statement {
            Statement::Loop(it) => {
                let carried = rewriter.open_loop(&it.carried);
                let mut iteration = rewriter.iteration(it);
                let b = &mut rewriter.builder;
                // Every iteration pays, and the last one is refunded after the loop. So the budget
                // is uniform among the cells that are still in the loop.
                let left = budget.left(b);
                let less = b.sub(left, 1);
                b.fill(budget.left, less);
                let affordable = b.gt(left, 0);
                let kept = b.select(iteration.repeat, -1, left);
                iteration.results.push(kept);
                iteration.repeat = b.and(iteration.repeat, affordable);
                let results = b.close_loop(carried, iteration, budget.bound(it.max_repeats));
                b.fill(budget.left, results[it.results.len()]);
                budget.check(b);
                results
            }
            Statement::For(it) => {
                let count = rewriter.get(it.count);
                let b = &mut rewriter.builder;
                let count = b.max(count, 0);
                let left = budget.left(b);
                let left = b.sub(left, count);
                let held = b.max(left, -1);
                b.fill(budget.left, held);
                let affordable = b.ge(left, 0);
                budget.check(b);
                // A short loop keeps its constant count, so that it can still be unrolled.
                let short = b.module().constant(count).is_some_and(|it| it.to_f64() <= 16.0)
                    && !it.body.any(&Statement::is_loop);
                let count = if short { count } else { b.select(affordable, count, 0) };
                rewriter.copy_for(it, count, budget.bound(it.max_repeats))
            }
            // What an overdrawn cell computes is meaningless, so it must not fail.
            Statement::Fail { condition, fault } if budget.limit.is_none() => {
                let (condition, fault) =
                    (rewriter.get(*condition), fault.map(|it| rewriter.get(it)));
                let b = &mut rewriter.builder;
                let left = budget.left(b);
                let is_solvent = b.ge(left, 0);
                let fails = b.and(condition, is_solvent);
                b.fail(fails, fault);
                Vec::new()
            }
            _ => return None,
        })
    }
}
