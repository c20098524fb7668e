//! Divides integers without integer division, which vector units lack.
//!
//! ```text
//! assume cell.x in [0, 63]    =>    %1 = multiply cell.x, 37u
//! %0 = divide cell.x, 7             %0 = shift_right %1, 8u
//! ```

use super::replace::replace;
use crate::analysis::Uniformity;
use crate::analysis::ranges::Ranges;
use crate::backend::Capabilities;
use crate::ir::Type::{F32, F64, I32, U32};
use crate::ir::{Axis, Binary, Module, Op, Statement};
use crate::library::Operand;
use crate::library::expr::Expr;
use crate::library::float::two_to;

/// Up to this magnitude, a dividend's quotient can be found with `F32`s.
const SMALL: f64 = two_to(21);

pub fn run(
    module: Module,
    ranges: impl FnOnce(&Module) -> Ranges,
    target: &Capabilities,
) -> Module {
    let divides = |statement: &Statement| {
        matches!(statement, &Statement::Compute(value) if module.ty(value).is_integer()
            && matches!(module.op(value), Some(Op::Binary(Binary::Divide | Binary::Remainder, ..))))
    };
    if !module.body().any(&divides) {
        return module;
    }
    let uniformity = Uniformity::of(&module);
    let has_exact_floats = target.f64 && target.exact_division && target.strict_floats;
    replace(&module, ranges(&module), target, |op, operands| {
        let (&Op::Binary(op @ (Binary::Divide | Binary::Remainder), _, by), &[a, b]) =
            (op, operands)
        else {
            return None;
        };
        match b.0.constant() {
            _ if !b.0.ty().is_integer() => None,
            Some(divisor) => by_constant(op, a, divisor),
            None if has_exact_floats => {
                let quotient = by_variable(a, b, uniformity.is_uniform_along(by, Axis::X))?;
                Some(if op == Binary::Divide { quotient } else { a.0 - quotient * b.0 })
            }
            None => None,
        }
    })
}

fn by_constant(op: Binary, a: Operand<'_>, divisor: f64) -> Option<Expr<'_>> {
    let (size, (x, range)) = (divisor.abs() as u32, a);
    if size < 2 {
        return None;
    }
    if op == Binary::Remainder && size.is_power_of_two() && range.min >= 0.0 {
        return Some(x & (size - 1));
    }
    let quotient = quotient(a, size)?;
    Some(match op {
        Binary::Remainder => x - quotient * size,
        _ if divisor < 0.0 => -quotient,
        _ => quotient,
    })
}

/// Where neighbouring cells share a divisor, they share its reciprocal; see [`quotient`].
fn by_variable<'a>(a: Operand<'a>, b: Operand<'a>, shared: bool) -> Option<Expr<'a>> {
    let ((x, of_x), (y, of_y)) = (a, b);
    let unless_zero = |it: Expr<'a>| if of_y.contains(0.0) { y.eq(0).select(0, it) } else { it };
    if of_x.magnitude() > SMALL {
        return shared.then(|| {
            let reciprocal = unless_zero((1.0 + two_to(-40)) / y.to(F64));
            (x.to(F64) * reciprocal).to(x.ty())
        });
    }
    let held = if of_y.max > i32::MAX.into() { y.min(i32::MAX) } else { y };
    let [dividend, divisor] = [x, held].map(|it| it.to(I32).to(F32));
    let quotient = match shared {
        true => dividend * unless_zero((1.0 + two_to(-22)) / divisor),
        false => unless_zero(dividend / divisor),
    };
    Some(quotient.to(I32).to(x.ty()))
}

/// A quotient by a constant. `None` leaves it to the backend, which has a shorter way: the high
/// half of a product, or a shift that rounds toward zero.
fn quotient((x, range): Operand<'_>, divisor: u32) -> Option<Expr<'_>> {
    if divisor.is_power_of_two() {
        return (range.min >= 0.0).then(|| x >> divisor.ilog2());
    }
    if range.min >= 0.0
        && let Some((factor, shift)) = fixed_point(range.max as u64, divisor.into())
    {
        return Some(((x.to(U32) * factor) >> shift).to(x.ty()));
    }
    if x.code.target.divides_by_constants {
        return None;
    }
    // A reciprocal that is a few ulp too large lifts a whole quotient over its rounding errors, and
    // is still too small to lift any other to the next whole number.
    if range.magnitude() <= SMALL {
        let reciprocal = (1.0 + two_to(-22)) / f64::from(divisor);
        return Some((x.to(I32).to(F32) * reciprocal).to(I32).to(x.ty()));
    }
    let reciprocal = (1.0 + two_to(-40)) / f64::from(divisor);
    x.code.target.f64.then(|| (x.to(F64) * reciprocal).to(x.ty()))
}

/// A factor and a shift that divide every number up to `max` within 32 bits.
fn fixed_point(max: u64, divisor: u64) -> Option<(u32, u32)> {
    (0..32).find_map(|shift| {
        let factor = (1u64 << shift).div_ceil(divisor);
        let excess = factor * divisor - (1 << shift);
        (excess * max < 1 << shift && factor * max < 1 << 32).then_some((factor as u32, shift))
    })
}
