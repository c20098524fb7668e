//! What each operation gives. Constant folding and the reference backend both use this.
//!
//! # Panics
//!
//! On operands of a type that [`validate`](super::validate) refuses.

use super::{Binary, Comparison, Intrinsic, Op, Scalar, Type, Unary, Value};

/// What an operation gives, if it is no load or call, and `known` has the operands that it needs.
#[doc(hidden)]
pub fn op(op: &Op, known: impl Fn(Value) -> Option<Scalar>) -> Option<Scalar> {
    Some(match *op {
        Op::Unary(op, a) => unary(op, known(a)?),
        Op::Binary(op, a, b) => binary(op, known(a)?, known(b)?),
        Op::Compare(op, a, b) => compare(op, known(a)?, known(b)?).into(),
        Op::Select(test, a, b) => known(if known(test)? == true.into() { a } else { b })?,
        Op::Convert(to, a) => convert(to, known(a)?),
        Op::Bitcast(to, a) => bitcast(to, known(a)?),
        _ => return None,
    })
}

/// [`Op::Unary`].
#[inline]
pub fn unary(op: Unary, a: Scalar) -> Scalar {
    macro_rules! float {
        ($a:ident) => {
            match op {
                Unary::Negate => (-$a).into(),
                Unary::Abs => $a.abs().into(),
                Unary::Floor => $a.floor().into(),
                Unary::Ceil => $a.ceil().into(),
                Unary::Trunc => $a.trunc().into(),
                Unary::Sqrt => $a.sqrt().into(),
                Unary::IsNan => $a.is_nan().into(),
                Unary::Not => unreachable!("`Not` of a float"),
            }
        };
    }
    match (op, a) {
        (_, Scalar::F32(a)) => float!(a),
        (_, Scalar::F64(a)) => float!(a),
        (Unary::Negate, Scalar::I32(a)) => a.wrapping_neg().into(),
        (Unary::Negate, Scalar::U32(a)) => a.wrapping_neg().into(),
        (Unary::Abs, Scalar::I32(a)) => a.wrapping_abs().into(),
        (Unary::Not, Scalar::Bool(a)) => (!a).into(),
        (Unary::Not, Scalar::I32(a)) => (!a).into(),
        (Unary::Not, Scalar::U32(a)) => (!a).into(),
        _ => unreachable!("{op:?} of {a:?}"),
    }
}

/// [`Op::Binary`].
#[inline]
pub fn binary(op: Binary, a: Scalar, b: Scalar) -> Scalar {
    use Binary::*;
    macro_rules! float {
        ($a:ident, $b:ident) => {
            match op {
                Add => $a + $b,
                Subtract => $a - $b,
                Multiply => $a * $b,
                Divide => $a / $b,
                Min | Max if $a.is_nan() || $b.is_nan() => $a + $b,
                Min => std::cmp::min_by($a, $b, |a, b| a.total_cmp(b)),
                Max => std::cmp::max_by($a, $b, |a, b| a.total_cmp(b)),
                _ => unreachable!("{op:?} of floats"),
            }
        };
    }
    macro_rules! integer {
        ($a:ident, $b:ident) => {
            match op {
                Add => $a.wrapping_add($b),
                Subtract => $a.wrapping_sub($b),
                Multiply => $a.wrapping_mul($b),
                Divide if $b == 0 => 0,
                Divide => $a.wrapping_div($b),
                Remainder if $b == 0 => $a,
                Remainder => $a.wrapping_rem($b),
                Min => $a.min($b),
                Max => $a.max($b),
                And => $a & $b,
                Or => $a | $b,
                Xor => $a ^ $b,
                ShiftLeft => $a << ($b & 31),
                ShiftRight => $a >> ($b & 31),
            }
        };
    }
    match (a, b) {
        (Scalar::F32(a), Scalar::F32(b)) => float!(a, b).into(),
        (Scalar::F64(a), Scalar::F64(b)) => float!(a, b).into(),
        (Scalar::I32(a), Scalar::I32(b)) => integer!(a, b).into(),
        (Scalar::U32(a), Scalar::U32(b)) => integer!(a, b).into(),
        (Scalar::Bool(a), Scalar::Bool(b)) if op == And => (a & b).into(),
        (Scalar::Bool(a), Scalar::Bool(b)) if op == Or => (a | b).into(),
        (Scalar::Bool(a), Scalar::Bool(b)) if op == Xor => (a ^ b).into(),
        _ => unreachable!("{op:?} of {a:?} and {b:?}"),
    }
}

/// [`Op::Compare`].
#[inline]
pub fn compare(op: Comparison, a: Scalar, b: Scalar) -> bool {
    let (a, b) = (a.to_f64(), b.to_f64());
    match op {
        Comparison::Equal => a == b,
        Comparison::NotEqual => a != b,
        Comparison::Less => a < b,
        Comparison::LessOrEqual => a <= b,
    }
}

/// [`Op::Convert`].
#[inline]
pub fn convert(to: Type, a: Scalar) -> Scalar {
    let number = a.to_f64();
    let within = |min: f64, max: f64| number > min - 1.0 && number < max + 1.0;
    match to {
        Type::I32 if !within(i32::MIN.into(), i32::MAX.into()) => Scalar::I32(i32::MIN),
        Type::U32 if !within(0.0, u32::MAX.into()) => Scalar::U32(0),
        _ => Scalar::of(to, number),
    }
}

/// [`Op::Bitcast`].
#[inline]
pub fn bitcast(to: Type, a: Scalar) -> Scalar {
    Scalar::from_bits(to, a.bits())
}

/// [`Op::Call`] on `F64`s.
pub fn call(function: Intrinsic, operands: &[f64]) -> Scalar {
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    match function {
        Intrinsic::Wrap => Scalar::I32((x % 4_294_967_296.0) as i64 as i32),
        Intrinsic::Hypot => Scalar::F64(operands.iter().copied().fold(0.0, libm::hypot)),
        _ => Scalar::F64(on_doubles(function)(x, y)),
    }
}

/// A function from `F64`s to an `F64`, for many calls. One that takes a single operand ignores the second.
/// `libm` is plain Rust, so it gives the same bits on every machine.
pub fn on_doubles(function: Intrinsic) -> fn(f64, f64) -> f64 {
    use Intrinsic::*;
    match function {
        Sin => |x, _| libm::sin(x),
        Cos => |x, _| libm::cos(x),
        Tan => |x, _| libm::tan(x),
        Asin => |x, _| libm::asin(x),
        Acos => |x, _| libm::acos(x),
        Atan => |x, _| libm::atan(x),
        Atan2 => libm::atan2,
        Sinh => |x, _| libm::sinh(x),
        Cosh => |x, _| libm::cosh(x),
        Tanh => |x, _| libm::tanh(x),
        Asinh => |x, _| libm::asinh(x),
        Acosh => |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
        Atanh => |x, _| libm::atanh(x),
        // `libm` is one ulp off at 1, where programs compare.
        Exp => |x, _| if x == 1.0 { std::f64::consts::E } else { libm::exp(x) },
        Expm1 => |x, _| libm::expm1(x),
        Log => |x, _| libm::log(x),
        Log1p => |x, _| libm::log1p(x),
        Log2 => |x, _| libm::log2(x),
        Log10 => |x, _| libm::log10(x),
        Cbrt => |x, _| libm::cbrt(x),
        Pow => |x, y| if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { libm::pow(x, y) },
        Hypot => |x, y| libm::hypot(libm::hypot(0.0, x), y),
        Round => |x, _| if x - x.floor() >= 0.5 { x.ceil() } else { x.floor() },
        Sign => |x, _| if x == 0.0 { x } else { x.signum() },
        Fmod => |x, y| x % y,
        Wrap | LeadingZeros | Random | SumError | Native { .. } => {
            unreachable!("{function:?} of doubles")
        }
    }
}

/// The position that an index names among `length` elements, if any.
#[inline]
pub fn position(index: Scalar, length: usize) -> Option<usize> {
    let index = if let Scalar::F32(whole) = index { whole as i32 } else { index.bits() as i32 };
    usize::try_from(index).ok().filter(|&position| position < length)
}
