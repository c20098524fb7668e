//! Operations that their operands' ranges decide.

use super::Range;
use crate::ir::*;

/// What an operation comes to, for all the operands that it can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Simplification {
    /// A constant, as with a test that has one answer or a quotient that never changes.
    Constant(Scalar),
    /// One of its operands, as with a clamp that never bites.
    Operand(Value),
    /// A remainder whose quotient never changes, as with an index that always wraps as often.
    Wrapped { dividend: Value, quotient: u32, divisor: i64 },
}

impl Simplification {
    pub fn of(module: &Module, op: &Op, range: impl Fn(Value) -> Range) -> Option<Self> {
        use {Binary::*, Comparison::*};
        let decided = |truth: bool| Self::Constant(truth.into());
        let truth = |value| point(range(value)).map(|it| it != 0.0);
        match *op {
            Op::Compare(test, a, b) => compare(test, range(a), range(b)).map(decided),
            Op::Select(test, a, b) => Some(Self::Operand(if truth(test)? { a } else { b })),
            Op::Unary(Unary::Not, a) if module.ty(a) == Type::Bool => Some(decided(!truth(a)?)),
            Op::Unary(Unary::Abs, a) if module.ty(a).is_integer() => {
                (range(a).min >= 0.0).then_some(Self::Operand(a))
            }
            // A quotient that is computed in floats ends so.
            Op::Convert(to, a) if to.is_integer() && range(a).fits(to) => {
                let Range { min, max, .. } = range(a);
                (min.trunc() == max.trunc()).then(|| Self::Constant(Scalar::of(to, min.trunc())))
            }
            Op::Binary(op @ (And | Or), a, b) if module.ty(a) == Type::Bool => {
                let decisive = op == Or;
                match [truth(a), truth(b)] {
                    truths if truths.contains(&Some(decisive)) => Some(decided(decisive)),
                    [Some(_), Some(_)] => Some(decided(!decisive)),
                    _ => None,
                }
            }
            Op::Binary(op @ (Min | Max), a, b) => {
                // Equal floats may be zeros of either sign.
                let test = if module.ty(a).is_float() { Less } else { LessOrEqual };
                let is_below = |low, high| compare(test, range(low), range(high)) == Some(true);
                let (low, high) = [(a, b), (b, a)].into_iter().find(|&(a, b)| is_below(a, b))?;
                Some(Self::Operand(if op == Min { low } else { high }))
            }
            Op::Binary(op @ (Divide | Remainder | And | ShiftRight), a, b)
                if module.ty(a).is_integer() =>
            {
                let divisor = match (op, point(range(b))? as i64) {
                    (And, mask @ 0..) if mask & (mask + 1) == 0 => mask + 1,
                    (ShiftRight, count) => 1 << (count & 31),
                    (Divide | Remainder, divisor @ 1..) => divisor,
                    _ => return None,
                };
                let Range { min, max, .. } = range(a);
                let quotient = min as i64 / divisor;
                (min >= 0.0 && max as i64 / divisor == quotient).then_some(match op {
                    Divide | ShiftRight => {
                        Self::Constant(Scalar::of(module.ty(a), quotient as f64))
                    }
                    _ => Self::Wrapped { dividend: a, quotient: quotient as u32, divisor },
                })
            }
            _ => None,
        }
    }

    /// What a value of type `ty` can be, once it is simplified so.
    pub fn range(self, ty: Type, range: impl Fn(Value) -> Range) -> Range {
        match self {
            Self::Constant(scalar) => scalar.into(),
            Self::Operand(value) => range(value),
            Self::Wrapped { dividend, quotient, divisor } => {
                let multiple = (i64::from(quotient) * divisor) as f64;
                let Range { min, max, .. } = range(dividend);
                Range::whole(min - multiple, max - multiple).wrapped(ty)
            }
        }
    }
}

fn point(range: Range) -> Option<f64> {
    (range.min == range.max && !range.nan).then_some(range.min)
}

fn compare(test: Comparison, a: Range, b: Range) -> Option<bool> {
    let apart = a.max < b.min || b.max < a.min;
    let same = a.max <= b.min && b.max <= a.min;
    let (always, never) = match test {
        _ if a.nan || b.nan => return None,
        Comparison::Equal => (same, apart),
        Comparison::NotEqual => (apart, same),
        Comparison::Less => (a.max < b.min, b.max <= a.min),
        Comparison::LessOrEqual => (a.max <= b.min, b.max < a.min),
    };
    (always != never).then_some(always)
}
