//! Unsigned 64-bit arithmetic on pairs of `U32`s. It wraps.

use std::ops;

use crate::ir::Type::{F32, I32, U32};
use crate::library::expr::{Code, Expr};
use crate::library::float::two_to;
use crate::library::integer::leading_zeros;

#[derive(Clone, Copy)]
pub struct Long<'a> {
    pub high: Expr<'a>,
    pub low: Expr<'a>,
}

impl<'a> Long<'a> {
    pub fn constant(code: &'a Code<'a>, number: u64) -> Self {
        let [high, low] = [number >> 32, number].map(|it| code.number(U32, (it as u32).into()));
        Self { high, low }
    }

    /// A `U32`, or a `Bool` as 0 or 1.
    pub fn of(low: Expr<'a>) -> Self {
        let low = low.to(U32);
        Self { high: low.like(0), low }
    }

    pub fn like(self, number: u64) -> Self {
        Self::constant(self.low.code, number)
    }

    pub fn select(condition: Expr<'a>, a: Self, b: Self) -> Self {
        Self { high: condition.select(a.high, b.high), low: condition.select(a.low, b.low) }
    }

    pub fn eq(self, other: Self) -> Expr<'a> {
        self.high.eq(other.high) & self.low.eq(other.low)
    }

    pub fn is_zero(self) -> Expr<'a> {
        self.eq(self.like(0))
    }

    pub fn lt(self, other: Self) -> Expr<'a> {
        self.high.lt(other.high) | (self.high.eq(other.high) & self.low.lt(other.low))
    }

    /// The whole product of two `U32`s.
    pub fn product(a: Expr<'a>, b: Expr<'a>) -> Self {
        let ([a1, a0], [b1, b0]) = ([a >> 16, a & 0xffff], [b >> 16, b & 0xffff]);
        let first = a1 * b0 + ((a0 * b0) >> 16);
        let second = a0 * b1 + (first & 0xffff);
        Self { high: a1 * b1 + (first >> 16) + (second >> 16), low: a * b }
    }

    /// Shifts by a `U32` from 0 to 63.
    pub fn shifted_left(self, count: Expr<'a>) -> Self {
        let (far, count) = (count.ge(32), count & 31);
        let low = self.low << count;
        let high = (self.high << count) + ((self.low >> 1) >> (31 - count));
        Self { high: far.select(low, high), low: far.select(0, low) }
    }

    /// Shifts by a `U32` from 0 to 63, and says whether any bit that was set fell off.
    pub fn shifted_right(self, count: Expr<'a>) -> (Self, Expr<'a>) {
        let (far, count) = (count.ge(32), count & 31);
        let spill = |word: Expr<'a>| (word << 1) << (31 - count);
        let (high, low) = (self.high >> count, (self.low >> count) + spill(self.high));
        let lost = far.select(self.low.ne(0) | spill(self.high).ne(0), spill(self.low).ne(0));
        (Self { high: far.select(0, high), low: far.select(high, low) }, lost)
    }

    /// Sets its lowest bit if `inexact`, so that rounding sees that something lay below.
    pub fn sticky(self, inexact: Expr<'a>) -> Self {
        Self { low: inexact.select(self.low | 1, self.low), ..self }
    }

    /// A `U32` from 0 to 63; for zero, 63.
    pub fn leading_zeros(self) -> Expr<'a> {
        let short = self.high.eq(0);
        let zeros = leading_zeros(short.select(self.low, self.high)).max(0).min(31);
        (zeros + short.select(32, 0)).to(U32)
    }

    /// One step of long division: a digit of this times `2^shift` over `divisor`, and what it leaves.
    ///
    /// The digit must be below 2^18. It is estimated in floats and may be short, so what is left may
    /// be up to one and a half divisors.
    pub fn reduce(self, shift: u32, divisor: Self) -> (Expr<'a>, Self) {
        let roughly = |it: Self| it.high.to(F32) * two_to(32) + it.low.to(F32);
        let scale = two_to(shift as i32) * (1.0 - two_to(-20));
        let estimate = (roughly(self) * (scale / roughly(divisor))).min(two_to(18)).max(0.0);
        // The mask changes nothing, but shows later passes how short the digit is.
        let digit = estimate.to(I32).to(U32) & 0x3_ffff;
        (digit, (self << shift) - divisor * Self::of(digit))
    }

    /// Ends a long division: whether the last digit was short, and the true remainder.
    pub fn settle(self, divisor: Self) -> (Expr<'a>, Self) {
        let short = !self.lt(divisor);
        (short, Self::select(short, self - divisor, self))
    }
}

impl ops::Add for Long<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { high: self.high + other.high + low.lt(self.low).to(U32), low }
    }
}

impl ops::Sub for Long<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let borrow = self.low.lt(other.low).to(U32);
        Self { high: self.high - other.high - borrow, low: self.low - other.low }
    }
}

impl ops::Mul for Long<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let Self { high, low } = Self::product(self.low, other.low);
        Self { high: high + self.high * other.low + self.low * other.high, low }
    }
}

impl ops::Shl<u32> for Long<'_> {
    type Output = Self;

    fn shl(self, count: u32) -> Self {
        match count {
            0 => self,
            1..32 => Self {
                high: (self.high << count) + (self.low >> (32 - count)),
                low: self.low << count,
            },
            _ => Self { high: self.low << (count - 32), low: self.low.like(0) },
        }
    }
}

impl ops::Shr<u32> for Long<'_> {
    type Output = Self;

    fn shr(self, count: u32) -> Self {
        match count {
            0 => self,
            1..32 => Self {
                high: self.high >> count,
                low: (self.low >> count) + (self.high << (32 - count)),
            },
            _ => Self::of(self.high >> (count - 32)),
        }
    }
}
