//! The frame of a pass that replaces single operations, knowing their operands' ranges.

use smallvec::SmallVec;

use crate::analysis::ranges::Ranges;
use crate::backend::Capabilities;
use crate::ir::{Module, Op, Operands, Value};
use crate::library::Operand;
use crate::library::expr::{Code, Expr};
use crate::passes::is_too_large;
use crate::passes::rewrite::{Rewriter, Rule, rewrite};

/// Copies `module` with whatever `replace` makes of an operation and its operands.
pub fn replace(
    module: &Module,
    ranges: Ranges,
    target: &Capabilities,
    replace: impl for<'a> FnMut(&Op, &[Operand<'a>]) -> Option<Expr<'a>>,
) -> Module {
    rewrite(module, Replace { ranges, target, replace })
}

struct Replace<'t, F> {
    ranges: Ranges,
    target: &'t Capabilities,
    replace: F,
}

impl<F: for<'a> FnMut(&Op, &[Operand<'a>]) -> Option<Expr<'a>>> Rule for Replace<'_, F> {
    fn compute(rewriter: &mut Rewriter<'_, Self>, _: Value, op: &Op) -> Option<Value> {
        if is_too_large(rewriter.builder.module()) {
            return None;
        }
        let old = op.operands();
        let new: Operands = old.iter().map(|&it| rewriter.get(it)).collect();
        let Self { ranges, target, replace } = &mut rewriter.rule;
        Code::with(&mut rewriter.builder, target, |code| {
            let operand = |(&old, new)| (code.expr(new), ranges.get(old));
            let operands: SmallVec<[_; 4]> = old.iter().zip(new).map(operand).collect();
            replace(op, &operands).map(|it| it.value)
        })
    }
}
