//! Divides integers by constants without dividing: vector units can't.

use super::replace::replace;
use crate::backend::Capabilities;
use crate::ir::Type::{F32, F64, I32, U32};
use crate::ir::{Binary, Module, Op, Value};
use crate::library::Operand;
use crate::library::expr::Expr;
use crate::library::float::two_to;

pub fn applies(module: &Module, value: Value) -> bool {
    let divides =
        matches!(module.op(value), Some(Op::Binary(Binary::Divide | Binary::Remainder, ..)));
    divides && module.ty(value).is_integer()
}

pub fn run(module: &Module, target: &Capabilities) -> Module {
    replace(module, target, |op, operands| {
        let (&Op::Binary(op @ (Binary::Divide | Binary::Remainder), ..), &[a, (b, _)]) =
            (op, operands)
        else {
            return None;
        };
        let divisor = b.constant().filter(|it| b.ty().is_integer() && it.abs() >= 2.0)?;
        let (size, (x, range)) = (divisor.abs() as u32, a);
        if op == Binary::Remainder && size.is_power_of_two() && range.min >= 0.0 {
            return Some(x & (size - 1));
        }
        let quotient = quotient(a, size)?;
        Some(match op {
            Binary::Remainder => x - quotient * size,
            _ if divisor < 0.0 => -quotient,
            _ => quotient,
        })
    })
}

/// `None` leaves it to a backend, which has a shorter way: the high half of a product, or a shift
/// that rounds toward zero.
fn quotient((x, range): Operand<'_>, divisor: u32) -> Option<Expr<'_>> {
    if divisor.is_power_of_two() {
        return (range.min >= 0.0).then(|| x >> divisor.ilog2());
    }
    if range.min >= 0.0
        && let Some((factor, shift)) = fixed_point(range.max as u64, divisor.into())
    {
        return Some(((x.to(U32) * factor) >> shift).to(x.ty()));
    }
    // A reciprocal that is a few ulp too large lifts a whole quotient over its rounding errors, and
    // is still too small to lift any other to the next whole number.
    if range.magnitude() <= two_to(21) {
        let reciprocal = (1.0 + two_to(-22)) / f64::from(divisor);
        return Some((x.to(I32).to(F32) * reciprocal).to(I32).to(x.ty()));
    }
    let reciprocal = (1.0 + two_to(-40)) / f64::from(divisor);
    x.code.target.f64.then(|| (x.to(F64) * reciprocal).to(x.ty()))
}

/// A factor and a shift that divide every number up to `most` within 32 bits.
fn fixed_point(most: u64, divisor: u64) -> Option<(u32, u32)> {
    (0..32).find_map(|shift| {
        let factor = (1u64 << shift).div_ceil(divisor);
        let excess = factor * divisor - (1 << shift);
        (excess * most < 1 << shift && factor * most < 1 << 32).then_some((factor as u32, shift))
    })
}
