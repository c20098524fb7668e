//! Taking floats apart and putting them together, by their bits where the device has integers and
//! by exact powers of two where it hasn't.

use super::expr::Expr;
use crate::ir::Type::{self, F32, F64, I32};

pub const INFINITY: f64 = f64::INFINITY;
pub const NAN: f64 = f64::NAN;
/// The greatest finite `F32`.
pub const MAX: f64 = f32::MAX as f64;
/// The least normal `F32`.
pub const MIN_NORMAL: f64 = f32::MIN_POSITIVE as f64;

/// 2 to a power from -1022 to 1023. Unlike `powi`, it is the same on every machine.
pub const fn two_to(power: i32) -> f64 {
    f64::from_bits(((power + 1023) as u64) << 52)
}

/// Whether it is 1, 2, 4 or so on, and far from overflowing.
pub fn is_whole_power_of_two(number: f64) -> bool {
    (1.0..=two_to(100)).contains(&number) && number.to_bits() << 12 == 0
}

/// Descending powers of two whose sum is at least `max`.
fn descending_powers(max: i32) -> impl Iterator<Item = i32> {
    (0..=max.ilog2()).rev().map(|bit| 1 << bit)
}

impl Expr<'_> {
    /// Whether its bits can be read cheaply.
    pub fn has_bits(self) -> bool {
        self.ty() == F32 && (self.code.target.integers || self.constant().is_some())
    }

    /// The exponent of the greatest finite number of its type.
    fn max_exponent(self) -> i32 {
        if self.ty() == F64 { 1023 } else { 127 }
    }

    /// The polynomial with these coefficients, constant term first.
    pub fn polynomial(self, coefficients: &[impl Into<f64> + Copy]) -> Self {
        let terms = coefficients.iter().rev().map(|&it| self.like(it.into()));
        terms.reduce(|sum, term| sum * self + term).expect("there is a constant term")
    }

    /// `x + x³ P(x²)`. Its zero has the sign of `x`.
    pub fn odd_polynomial(self, coefficients: &[f32]) -> Self {
        let square = self * self;
        self * (square.polynomial(coefficients) * square + 1.0)
    }

    /// A whole number at most a little over a half away, for magnitudes below 2^23.
    pub fn nearest(self) -> Self {
        (self + 0.5).floor()
    }

    /// Whether it is in the range of an integer type.
    pub fn fits(self, ty: Type) -> Self {
        if ty == I32 { self.abs().lt(two_to(31)) } else { self.ge(0.0) & self.lt(two_to(32)) }
    }

    pub fn is_whole(self) -> Self {
        self.floor().eq(self)
    }

    /// The same finite number, computed before whatever uses it: a driver can't fuse or reorder
    /// across a maximum. A NaN may be lost.
    pub fn pinned(self) -> Self {
        if self.code.target.strict_floats { self } else { self.max(-MAX) }
    }

    /// This result, or NaN if `source` was, which a device's `min` and `max` may have lost.
    pub fn or_nan_of(self, source: Self) -> Self {
        if self.code.target.exact_min_max { self } else { source.is_nan().select(source, self) }
    }

    /// Whether it is below 0, or is -0.
    pub fn is_negative(self) -> Self {
        if self.has_bits() { self.bitcast(I32).lt(0) } else { self.lt(0.0) | (1.0 / self).lt(0.0) }
    }

    /// This magnitude, negated if `source` is negative.
    pub fn signed_like(self, source: Self) -> Self {
        if self.has_bits() && source.has_bits() {
            (self.bitcast(I32) | (source.bitcast(I32) & i32::MIN)).bitcast(F32)
        } else {
            source.is_negative().select(-self, self)
        }
    }

    /// `[m, e]` for a positive normal number `m * 2^e`, with `m` from `min` up to twice that.
    /// `min` is from a half to 1. Any other number gives an `e` of about the same range.
    pub fn split_normal(self, min: f32) -> [Self; 2] {
        if self.has_bits() {
            let bits = self.bitcast(I32);
            let exponent = (bits - min.to_bits()) >> 23;
            return [(bits - (exponent << 23)).bitcast(F32), exponent.to(F32)];
        }
        let max = self.max_exponent();
        let small = self.lt(1.0);
        let raised = small.select(self * two_to(max), self);
        let [m, e] = raised.descend(small.select(self.like(-max), 0.0), max);
        if min == 1.0 {
            return [m, e];
        }
        let over = m.ge(2.0 * f64::from(min));
        [over.select(m * 0.5, m), over.select(e + 1.0, e)]
    }

    /// Halves a number of at least 1 up to `max` times, until it is below 2, and counts the
    /// halvings onto `exponent`.
    pub fn descend(self, exponent: Self, max: i32) -> [Self; 2] {
        descending_powers(max).fold([self, exponent], |[m, e], rung| {
            let over = m.ge(two_to(rung));
            [over.select(m * two_to(-rung), m), over.select(e + rung, e)]
        })
    }

    /// [`Self::split_normal`] for denormals too, where the device keeps them.
    pub fn split(self, min: f32) -> [Self; 2] {
        if !self.code.target.strict_floats {
            return self.split_normal(min);
        }
        let denormal = self.lt(two_to(1 - self.max_exponent()));
        let [m, e] = denormal.select(self * two_to(64), self).split_normal(min);
        [m, denormal.select(e - 64.0, e)]
    }

    /// 2 to this whole power, which is from 0 to `max`.
    pub fn exact_exp2(self, max: i32) -> Self {
        if self.has_bits() {
            return normal_power(self.to(I32));
        }
        let climb = |[power, left]: [Self; 2], rung: i32| {
            let over = left.ge(rung);
            [over.select(power * two_to(rung), power), over.select(left - rung, left)]
        };
        descending_powers(max).fold([self.like(1.0), self], climb)[0]
    }

    /// This number times 2 to a whole power, which may be half as large again as any exponent.
    pub fn scaled(self, power: Self) -> Self {
        if power.has_bits() {
            let power = power.to(I32);
            let half = power >> 1;
            return self * normal_power(half) * normal_power(power - half);
        }
        let down = power.lt(0.0);
        let climb = |[x, left]: [Self; 2], rung: i32| {
            let factor = down.select(self.like(two_to(-rung)), two_to(rung));
            let over = left.ge(rung);
            [over.select(x * factor, x), over.select(left - rung, left)]
        };
        let max = self.max_exponent();
        let rungs = descending_powers(max).take(1).chain(descending_powers(max));
        rungs.fold([self, power.abs()], climb)[0]
    }
}

fn normal_power(exponent: Expr<'_>) -> Expr<'_> {
    ((exponent + 127) << 23).bitcast(F32)
}
