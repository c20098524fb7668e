//! Keeps a shader compiler from relating a signed comparison to an unsigned one.
//!
//! ```text
//! %n = less %a, 0                          %n = less (xor %a, opaque.0), 0
//! %b = less (bitcast.u32 %a), %u     =>    %b = less (bitcast.u32 %a), %u
//! %either = or %n, %b                      %either = or %n, %b
//! ```
//!
//! FXC, Microsoft's compiler, sees two bounds on one number there, and drops the first. It is the signed
//! side that is hidden, because a shader writer adds unsigned comparisons of its own, to check indices.

use super::rewrite::{Rewriter, Rule, rewrite};
use super::run_pass;
use crate::ir::*;

/// Changes nothing that a cell computes.
pub fn sign_barriers(module: &Module) -> Module {
    run_pass("sign-barriers", || rewrite(module, HideSigned))
}

struct HideSigned;

impl Rule for HideSigned {
    fn compute(rewriter: &mut Rewriter<'_, Self>, _: Value, op: &Op) -> Option<Value> {
        let Op::Compare(op @ (Comparison::Less | Comparison::LessOrEqual), a, b) = *op else {
            return None;
        };
        if rewriter.source.ty(a) != Type::I32 {
            return None;
        }
        let zero = rewriter.builder.opaque(0i32);
        let [a, b] = [a, b].map(|it| {
            let (is_constant, new) = (rewriter.source.constant(it).is_some(), rewriter.get(it));
            if is_constant { new } else { rewriter.builder.xor(new, zero) }
        });
        Some(rewriter.builder.op(Op::Compare(op, a, b)))
    }
}
