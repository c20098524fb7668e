//! Copies a module, so that the builder folds, shares and hoists its operations, and turns short
//! branches into selects.
//!
//! ```text
//! %0 = if %c {              =>    %1 = multiply %x, 3
//!   %2 = add 1, 2                 %0 = select %c, %1, 0
//!   %1 = multiply %x, %2
//!   yield %1
//! } else { yield 0 }
//! ```

use super::rewrite::{Rewriter, Rule};
use crate::analysis::{CostModel, Locality};
use crate::backend::Capabilities;
use crate::ir::*;

/// Computing this much that a cell doesn't need is cheaper than a branch, on lanes and on GPUs.
const MAX_SPECULATED_SIZE: usize = 12;

pub(super) fn run(module: &Module, target: &Capabilities) -> Module {
    // Integers are weighed as native, so that a kernel has the same branches with and without them.
    let target = &Capabilities { integers: true, ..target.clone() };
    let mut rewriter =
        Rewriter::new(module, Flatten { module, costs: CostModel::new(module, target) });
    rewriter.builder.hoist();
    rewriter.finish()
}

struct Flatten<'a> {
    module: &'a Module,
    costs: CostModel<'a>,
}

impl Rule for Flatten<'_> {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let Statement::If(it) = statement else { return None };
        rewriter.rule.speculate(statement, MAX_SPECULATED_SIZE)?;
        let condition = rewriter.get(it.condition);
        let pairs = std::iter::zip(rewriter.inline(&it.then), rewriter.inline(&it.otherwise));
        Some(pairs.map(|(a, b)| rewriter.builder.select(condition, a, b)).collect())
    }
}

impl Flatten<'_> {
    /// What is left of `budget` if `statement` always runs; `None` if it can't, or costs more.
    fn speculate(&self, statement: &Statement, budget: usize) -> Option<usize> {
        match statement {
            // A native call may never end, and an intrinsic expands to long code.
            Statement::Compute(it) if matches!(self.module.op(*it), Some(Op::Call(..))) => None,
            Statement::Compute(it) => budget.checked_sub(self.costs.size(*it, Locality::Unknown)),
            Statement::If(_) => (statement.blocks().flat_map(|arm| &arm.instructions))
                .try_fold(budget.checked_sub(1)?, |left, it| self.speculate(&it.statement, left)),
            _ => None,
        }
    }
}
