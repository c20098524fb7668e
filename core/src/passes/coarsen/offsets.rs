//! Keeps an integer's constant term outermost, as `base + offset`.
//!
//! So one cell's `row + x + 1` and the next one's `row + x` are the same value, and indices that
//! differ by a constant show it. Integers wrap, which makes each of these steps exact.

use crate::Builder;
use crate::analysis::base_and_offset;
use crate::ir::*;

/// Builds `op`.
pub fn op(b: &mut Builder, op: Op) -> Value {
    lifted(b, &op).unwrap_or_else(|| b.op(op))
}

fn lifted(b: &mut Builder, op: &Op) -> Option<Value> {
    let &Op::Binary(operator, left, right) = op else { return None };
    let (module, ty) = (b.module(), b.ty(left));
    if ty != Type::I32 {
        return None;
    }
    let (base, offset) = match (base_and_offset(module, left), base_and_offset(module, right)) {
        ((Some(x), i), (Some(y), j)) if i != 0 || j != 0 => match operator {
            Binary::Add => (b.add(x, y), i.wrapping_add(j)),
            Binary::Subtract => (b.sub(x, y), i.wrapping_sub(j)),
            _ => return None,
        },
        ((None, i), (Some(y), j)) if operator == Binary::Subtract => (b.neg(y), i.wrapping_sub(j)),
        ((Some(x), i), (None, j)) if i != 0 => match operator {
            Binary::Multiply => (b.mul(x, j), i.wrapping_mul(j)),
            Binary::ShiftLeft => (b.shl(x, j), i.wrapping_shl(j as u32)),
            _ => return None,
        },
        _ => return None,
    };
    Some(b.add(base, offset))
}
