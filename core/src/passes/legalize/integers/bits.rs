//! The operations on an emulated integer's bits.

use super::exact::Exact;
use super::int::Int;
use crate::analysis::ranges::Range;
use crate::ir::{Binary, Type};
use crate::library::expr::Expr;
use crate::library::float::{INFINITY, MAX, MIN_NORMAL, NAN, two_to};

/// `And`, `Or` or `Xor`, where `b` isn't negative.
fn logic<'a>(op: Binary, a: Exact<'a>, b: Exact<'a>) -> Exact<'a> {
    let common = a.and(b);
    let result = match op {
        Binary::And => return common,
        Binary::Or => a + b - common,
        _ => a + b - (common << 1),
    };
    if a.range.min < 0.0 {
        return result;
    }
    let span = (a.range.max.max(b.range.max) as u64 + 1).next_power_of_two();
    result.within(Range::whole(0.0, span as f64 - 1.0))
}

/// 2 to a power from 0 to 31.
fn power_of_two(power: Exact<'_>) -> Exact<'_> {
    let [min, max] = [power.range.min, power.range.max].map(|it| it as i32);
    let float = power.float.exact_exp2(max.max(1));
    Exact { float, range: Range::whole(two_to(min), two_to(max)), zeros: min }
}

impl<'a> Int<'a> {
    pub fn logic(self, op: Binary, other: Self) -> Self {
        let short = |it: Self| it.range().magnitude() < two_to(22);
        for (a, b) in [(self, other), (other, self)] {
            let a_suits = short(a) || op == Binary::And && a.narrow().is_some();
            if a_suits && short(b) && b.range().min >= 0.0 {
                return Self::from_float(self.ty, logic(op, a.near, b.near));
            }
        }
        let high = logic(op, self.high.low_bits(16), other.high.low_bits(16));
        Self::from_halves(Type::U32, high, logic(op, self.low, other.low)).to(self.ty)
    }

    pub fn inverted(self) -> Self {
        self.like(if self.ty == Type::U32 { u32::MAX.into() } else { -1.0 }).minus(self)
    }

    fn shift_count(self) -> Exact<'a> {
        self.narrow().unwrap_or(self.low).low_bits(5)
    }

    pub fn shifted_left(self, count: Self) -> Self {
        self.scaled(power_of_two(count.shift_count()))
    }

    pub fn shifted_right(self, count: Self) -> Self {
        let count = count.shift_count();
        let max = count.range.max as i32;
        let inverse = power_of_two(count.like(max.into()) - count).float * two_to(-max);
        let shift = |it: Exact<'a>| {
            let range =
                it.range.corners(count.range, |it, count| (it / two_to(count as i32)).floor());
            let zeros = (it.zeros - max).max(0);
            Exact { zeros, ..Exact::new((it.float * inverse).floor(), range) }
        };
        if let Some(narrow) = self.narrow() {
            return Self::from_float(self.ty, shift(narrow));
        }
        // The two halves are shifted apart. The high one's result can have a fraction only when the
        // low one's is 0, so rounding each down is exact.
        let [high, low] = shift(self.high << 16).split(16);
        let low = (low + shift(self.low)).within(Range::whole(0.0, 65535.0));
        let shifted = Self::from_halves(self.ty, high, low);
        if count.range.min < 8.0 {
            return shifted;
        }
        let near = shift(self.high << 16) + shift(self.low);
        Self::from_float(self.ty, near.within(shifted.range()))
    }

    /// The bits of an `F32`, as a `U32`.
    pub fn bits_of(x: Expr<'a>) -> Self {
        let magnitude = x.abs();
        let ([m, e], normal, finite) =
            (magnitude.split_normal(1.0), magnitude.ge(MIN_NORMAL), magnitude.le(MAX));
        let fraction = normal.select(m - 1.0, magnitude * two_to(126)) * two_to(23);
        let fraction = finite.select(fraction, x.is_nan().select(two_to(22), 0.0));
        let exponent = finite.select(normal.select(e + 127.0, 0.0), 255.0);
        let top = x.is_negative().select(exponent + 256.0, exponent);
        let [high, low] = Exact::new(fraction, Range::whole(0.0, two_to(23) - 1.0)).split(16);
        Self::from_halves(Type::U32, (Exact::new(top, Range::whole(0.0, 511.0)) << 7) + high, low)
    }

    /// The `F32` with these bits.
    pub fn as_float(self) -> Expr<'a> {
        let [top, high] = self.high.low_bits(16).split(7);
        let [sign, exponent] = top.split(8).map(|it| it.float);
        let fraction = ((high << 16) + self.low).float;
        let significand = exponent.gt(0.0).select(fraction + two_to(23), fraction);
        let special = fraction.gt(0.0).select(NAN, INFINITY);
        let finite = significand.abs().scaled(exponent.max(1.0) - 150.0);
        let magnitude = exponent.eq(255.0).select(special, finite);
        sign.gt(0.0).select(-magnitude, magnitude)
    }
}
