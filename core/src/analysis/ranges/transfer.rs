//! The range of an operation's result, from those of its operands. None of them is empty.

use super::Range;
use crate::analysis::Interval;
use crate::ir::{Binary, Intrinsic, MAX_EXACT, Module, Op, Type, Unary, Value};

pub fn unary(op: Unary, ty: Type, a: Range) -> Range {
    let rounded = |f: fn(f64) -> f64| Range { min: f(a.min), max: f(a.max), fractions: false, ..a };
    match op {
        _ if ty == Type::Bool => Range::all(ty),
        Unary::Negate if ty.is_integer() => a.negated().wrapped(ty),
        Unary::Abs if ty.is_integer() => a.abs().wrapped(ty),
        Unary::Not => a.with(a.interval().inverted()).wrapped(ty),
        Unary::Negate => a.negated(),
        Unary::Abs => a.abs(),
        Unary::Floor => rounded(f64::floor),
        Unary::Ceil => rounded(f64::ceil),
        Unary::Trunc => rounded(f64::trunc),
        Unary::Sqrt if a.min >= 0.0 => {
            inexact(ty, Range { min: a.min.sqrt(), max: a.max.sqrt(), fractions: true, ..a })
        }
        Unary::Sqrt | Unary::IsNan => Range::all(ty),
    }
}

pub fn binary(op: Binary, ty: Type, a: Range, b: Range) -> Range {
    match ty {
        Type::Bool => Range::all(ty),
        Type::I32 | Type::U32 => Range::from(integer(op, a.interval(), b.interval())).wrapped(ty),
        Type::F32 | Type::F64 => float(op, ty, a, b),
    }
}

/// The result of an integer operation, before it wraps.
fn integer(op: Binary, a: Interval, b: Interval) -> Interval {
    let count = if b.min == b.max { Interval::point(b.min.rem_euclid(32.0)) } else { b };
    match op {
        Binary::Add => a.plus(b),
        Binary::Subtract => a.plus(b.negated()),
        Binary::Multiply => a.times(b),
        Binary::Divide if !b.contains(0.0) => a.corners(b, |a, b| (a / b).trunc()),
        Binary::Divide if b.min >= 0.0 => a.join(Interval::point(0.0)),
        Binary::Divide => a.join(a.negated()),
        Binary::Remainder if b.contains(0.0) => a.remainder(f64::INFINITY),
        Binary::Remainder => a.remainder(b.magnitude() - 1.0),
        Binary::Min => a.corners(b, f64::min),
        Binary::Max => a.corners(b, f64::max),
        Binary::ShiftLeft => a.shifted_left(count),
        Binary::ShiftRight => a.shifted_right(count),
        Binary::And => a.and(b),
        Binary::Or | Binary::Xor => a.bitwise(b),
    }
}

fn float(op: Binary, ty: Type, a: Range, b: Range) -> Range {
    let finite = a.union(b).magnitude().is_finite();
    let extreme = |f| {
        // A device may answer a NaN with the other operand.
        let result = a.corners(b, f);
        result.union(if a.nan { b } else { result }).union(if b.nan { a } else { result })
    };
    match op {
        Binary::Min => extreme(f64::min as fn(f64, f64) -> f64),
        Binary::Max => extreme(f64::max),
        Binary::Add if finite => inexact(ty, a.corners(b, |a, b| a + b)),
        Binary::Subtract if finite => inexact(ty, a.corners(b, |a, b| a - b)),
        Binary::Multiply if finite => inexact(ty, a.corners(b, |a, b| a * b)),
        Binary::Divide if finite && b.abs().min > 1e-30 => {
            inexact(ty, Range { fractions: true, ..a.corners(b, |a, b| a / b) })
        }
        _ => Range::all(ty),
    }
}

/// Allows for whatever any device does to exact results: rounding, a few ulp of error, overflow,
/// and flushing to zero.
fn inexact(ty: Type, exact: Range) -> Range {
    let (max_exact, slack, greatest) = match ty {
        Type::F64 => (2f64.powi(53) - 1.0, 2f64.powi(-50), f64::MAX),
        _ => (MAX_EXACT.into(), 2f64.powi(-20), f32::MAX.into()),
    };
    if !exact.fractions && exact.magnitude() <= max_exact {
        return exact;
    }
    let raise = |bound: f64| match bound * (1.0 + slack.copysign(bound)) {
        raised if raised > greatest => f64::INFINITY,
        raised if raised < -1e-30 => raised.max(-greatest),
        raised if raised > 0.0 => raised.max(1e-30),
        _ => 0.0,
    };
    Range { min: -raise(-exact.min), max: raise(exact.max), ..exact }
}

/// The `F32` that some bits are a rounding of, as in `(bits(x) + 8) & -16`. The library's exact roots and
/// quotients have this.
pub fn shortened(module: &Module, bits: Value) -> Option<Value> {
    let &Op::Binary(Binary::And, raised, mask) = module.op(bits)? else { return None };
    let &Op::Binary(Binary::Add, whole, half) = module.op(raised)? else { return None };
    let &Op::Bitcast(_, float) = module.op(whole)? else { return None };
    let is_in_fraction = |bits: u64| (bits as u32) < 1 << 23;
    let (half, mask) = (module.constant(half)?.bits(), module.constant(mask)?.bits());
    (module.ty(float) == Type::F32 && is_in_fraction(half) && is_in_fraction(!mask))
        .then_some(float)
}

/// What a float can be once it is [`shortened`].
pub fn nearby(a: Range) -> Range {
    let reach = |end: f64| 2.0 * end.max(1e-30);
    match a.is_within(-1e37, 1e37) {
        true => Range { fractions: true, ..Range::whole(-reach(-a.min), reach(a.max)) },
        false => Range::all(Type::F32),
    }
}

pub fn convert(to: Type, a: Range) -> Range {
    if to.is_float() {
        return inexact(to, a);
    }
    let (all, whole) = (Range::all(to), unary(Unary::Trunc, Type::F64, a));
    let fitting = whole.intersection(all);
    if whole.fits(to) { fitting } else { fitting.union(Range::whole(all.min, all.min)) }
}

pub fn call(function: Intrinsic, ty: Type, operands: &[Range]) -> Range {
    let a = operands[0];
    match function {
        Intrinsic::Round => Range { min: a.min.floor(), max: a.max.ceil(), fractions: false, ..a },
        Intrinsic::Sign => Range { nan: a.nan, ..Range::whole(-1.0, 1.0) },
        Intrinsic::LeadingZeros => Range::whole(0.0, 32.0),
        Intrinsic::Random => Range { fractions: true, ..Range::whole(0.0, 1.0) },
        Intrinsic::Wrap => {
            let whole = Range::whole(a.min.trunc(), a.max.trunc()).wrapped(ty);
            if a.nan { whole.union(Range::whole(0.0, 0.0)) } else { whole }
        }
        Intrinsic::Fmod => {
            let b = operands[1];
            let Range { fractions, nan, .. } = a.union(b);
            let nan = nan || a.magnitude().is_infinite() || b.abs().min < 1e-30;
            let limit = if fractions { b.magnitude() } else { (b.magnitude() - 1.0).max(0.0) };
            Range { fractions, nan, ..a.interval().remainder(limit).into() }
        }
        _ => Range::all(ty),
    }
}
