//! Expands intrinsics, and corrects the float operations that a device only approximates.
//!
//! ```text
//! %0 = max %x, 1.0    =>    %1 = max %x, 1.0
//!                           %0 = select (is_nan %x), %x, %1
//! ```
//!
//! It is one pass so that the library's own divisions and maximums stay plain.

use super::replace::replace;
use crate::analysis::ranges::Ranges;
use crate::backend::Capabilities;
use crate::ir::Intrinsic::{Fmod, Round, Sign, Wrap};
use crate::ir::Type::{F32, F64, I32};
use crate::ir::{Binary, Extension, Intrinsic, Module, Op, Unary};
use crate::library::expr::Expr;
use crate::library::{Library, Operand, exact};

pub fn run(module: &Module, target: &Capabilities) -> Module {
    let mut library = Library::default();
    replace(module, Ranges::of(module), target, |op, operands| match (op, operands) {
        (Op::Call(Intrinsic::Native { .. }, _), _) => None,
        (&Op::Call(function, _), [(first, _), ..]) => {
            let kept = match first.ty() {
                F64 => {
                    let is_exact = matches!(function, Round | Sign | Fmod | Wrap);
                    !target.f64 || (module.uses(Extension::DoublePrecision) && !is_exact)
                }
                _ if function == Wrap && !target.integers => true,
                ty => ty == F32 && target.intrinsics.contains(&function),
            };
            (!kept).then(|| library.call(function, operands))
        }
        (_, [(first, _), ..]) if first.ty() != F32 => None,
        (Op::Unary(Unary::Sqrt, _), &[(x, _)]) => Some(exact::sqrt(x)),
        (Op::Binary(Binary::Divide, ..), &[(a, of_a), (b, _)]) => {
            Some(exact::divide_small((a, of_a), b).unwrap_or_else(|| exact::divide(a, b)))
        }
        (&Op::Binary(op @ (Binary::Min | Binary::Max), ..), &[a, b]) if !target.exact_min_max => {
            Some(extreme(op == Binary::Max, a, b))
        }
        _ => None,
    })
}

/// `Max` or `Min`, from one that may give either operand for a NaN or for two zeros.
fn extreme<'a>(greatest: bool, (a, of_a): Operand<'a>, (b, of_b): Operand<'a>) -> Expr<'a> {
    let mut result = if greatest { a.max(b) } else { a.min(b) };
    if greatest && b.constant().is_some_and(|it| it.to_bits() == 0) {
        result = result.abs();
    } else if of_a.contains(0.0) && of_b.contains(0.0) {
        result = a.eq(b).select(of_equals(greatest, a, b), result);
    }
    let fallible = [(a, of_a), (b, of_b)].into_iter().filter(|(_, range)| range.nan);
    fallible.fold(result, |result, (operand, _)| result.or_nan_of(operand))
}

/// The greater or lesser of two equal numbers, which differ only if they are zeros.
fn of_equals<'a>(greatest: bool, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    if a.code.target.integers {
        let (a, b) = (a.bitcast(I32), b.bitcast(I32));
        return if greatest { a & b } else { a | b }.bitcast(F32);
    }
    // A sum of zeros is -0 only if both are.
    a.eq(0.0).select(if greatest { a + b } else { -(-a - b) }, a)
}
