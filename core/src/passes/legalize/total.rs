//! Keeps integer operations to the operands for which shading languages define them.
//!
//! ```text
//! %0 = shift_left %x, %n    =>    %1 = and %n, 31
//!                                 %0 = shift_left %x, %1
//! ```

use super::replace::replace;
use crate::analysis::ranges::{Range, Ranges};
use crate::backend::Capabilities;
use crate::ir::Binary::{Divide, Remainder, ShiftLeft, ShiftRight};
use crate::ir::Type::{F32, I32, U32};
use crate::ir::{Binary, Module, Op, Type, Unary};
use crate::library::Operand;
use crate::library::expr::Expr;

/// Up to this dividend, `(a + 0.5) / b` in floats truncates to the right quotient even if it is 3
/// ulp off.
const SMALL: f64 = 1.1e6;

pub fn run(module: &Module, target: &Capabilities) -> Module {
    replace(module, Ranges::of(module), target, |op, operands| match (op, operands) {
        (&Op::Convert(to, _), &[x]) if to.is_integer() => convert(to, x),
        (_, [(first, _), ..]) if !first.ty().is_integer() => None,
        (Op::Unary(Unary::Abs, _), &[(x, range)]) if range.contains(i32::MIN.into()) => {
            Some(x.max(-x))
        }
        (&Op::Binary(op @ (ShiftLeft | ShiftRight), ..), &[(x, _), (count, range)]) => {
            let count = if range.is_within(0.0, 31.0) { count } else { count & 31 };
            Some(if op == ShiftLeft { x << count } else { x >> count })
        }
        (&Op::Binary(op @ (Divide | Remainder), ..), &[a, b]) => divide(op, a, b),
        _ => None,
    })
}

fn convert(to: Type, (x, range): Operand<'_>) -> Option<Expr<'_>> {
    if range.fits(to) {
        return None;
    }
    Some(x.fits(to).select(x.to(to), Range::all(to).min))
}

fn divide<'a>(op: Binary, (a, of_a): Operand<'a>, (b, of_b): Operand<'a>) -> Option<Expr<'a>> {
    // GPUs have no integer divider, and a driver's routine is long since it serves all 32 bits. So
    // small dividends are divided as floats.
    let is_small = of_a.magnitude() <= SMALL && b.constant().is_none();
    if of_a.min >= 0.0 && of_b.min >= 1.0 && !is_small {
        return None;
    }
    let negative =
        |x: Expr<'a>, range: Range| if range.min < 0.0 { x.lt(0) } else { x.code.truth(false) };
    let (a_negative, b_negative) = (negative(a, of_a), negative(b, of_b));
    let zero = if of_b.contains(0.0) { b.eq(0) } else { b.code.truth(false) };
    let dividend = a_negative.select(-a, a).to(U32);
    let divisor = zero.select(1, b_negative.select(-b, b)).to(U32);
    let by_floats = || ((dividend.to(I32).to(F32) + 0.5) / divisor.to(F32)).to(I32).to(U32);
    Some(if op == Divide {
        let quotient = if is_small { by_floats() } else { dividend / divisor }.to(a.ty());
        zero.select(0, (a_negative ^ b_negative).select(-quotient, quotient))
    } else {
        let remainder =
            if is_small { dividend - by_floats() * divisor } else { dividend % divisor };
        let remainder = remainder.to(a.ty());
        zero.select(a, a_negative.select(-remainder, remainder))
    })
}
