//! Copies a module, so that the builder folds, shares and hoists its operations, and turns short
//! branches into selects.

use super::rewrite::{Rewriter, Rule, rewrite};
use crate::ir::*;

/// Computing this much that a cell doesn't need is cheaper than a branch, on lanes and on GPUs.
const MAX_SPECULATED_COST: usize = 12;

/// Drops unused values and declarations, and changes nothing else.
pub(super) fn compact(module: Module) -> Module {
    struct Copy;
    impl Rule for Copy {}
    rewrite(&module, Copy)
}

/// Flattens short branches, and moves what doesn't change in a loop out of it.
pub(super) fn hoisting(module: Module) -> Module {
    let mut rewriter = Rewriter::new(&module, Flatten);
    rewriter.builder.hoist();
    rewriter.finish()
}

struct Flatten;

impl Rule for Flatten {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> bool {
        let Statement::If(it) = statement else { return false };
        let mut budget = MAX_SPECULATED_COST;
        if spend(rewriter.source, statement, &mut budget).is_none() {
            return false;
        }
        let condition = rewriter.get(it.condition);
        let (then, otherwise) = (rewriter.inline(&it.then), rewriter.inline(&it.otherwise));
        for ((&result, a), b) in it.results.iter().zip(then).zip(otherwise) {
            let selected = rewriter.builder.select(condition, a, b);
            rewriter.set(result, selected);
        }
        true
    }
}

/// Takes the cost of always running `statement` from `budget`, if it can be run and paid for.
fn spend(module: &Module, statement: &Statement, budget: &mut usize) -> Option<()> {
    let cost = match statement {
        Statement::If(_) => 1,
        Statement::Compute(value) => match module.op(*value)? {
            Op::Call(..) => return None,
            _ if module.ty(*value) == Type::F64 => MAX_SPECULATED_COST / 2,
            Op::Load(..) | Op::LoadPart(..) | Op::LoadTable(..) | Op::LoadLocal(..) => 4,
            Op::Binary(Binary::Divide | Binary::Remainder, ..) | Op::Unary(Unary::Sqrt, _) => 4,
            _ => 1,
        },
        _ => return None,
    };
    *budget = budget.checked_sub(cost)?;
    let mut inside = statement.blocks().flat_map(|block| &block.instructions);
    inside.try_for_each(|it| spend(module, &it.statement, budget))
}
