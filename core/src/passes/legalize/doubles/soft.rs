//! Any `F64`, taken apart. Results are correctly rounded, and denormals are flushed to zero.

use super::long::Long;
use super::whole::Whole;
use crate::ir::Type::{F32, I32, U32};
use crate::ir::{Comparison, Unary};
use crate::library::expr::Expr;
use crate::library::float::{MAX, MIN_NORMAL, NAN, two_to};

/// The exponent of 1.
const BIAS: i32 = 1023;
/// The exponent at which the significand's last bit is worth 1.
const WHOLE: i32 = BIAS + 52;
/// The exponent of infinity.
const INFINITE: i32 = 2047;

#[derive(Clone, Copy)]
pub struct Soft<'a> {
    pub negative: Expr<'a>,
    /// A biased `I32`; 0 for zero.
    pub exponent: Expr<'a>,
    /// From 2^52 up to 2^53; 0 for zero, and 2^52 for infinity.
    pub significand: Long<'a>,
    /// If it is true, the other fields mean nothing.
    pub nan: Expr<'a>,
}

impl<'a> Soft<'a> {
    pub fn from_bits(Long { high, low }: Long<'a>) -> Self {
        let exponent = ((high >> 20) & INFINITE).to(I32);
        let fraction = Long { high: high & 0xf_ffff, low };
        let significand = Long { high: fraction.high + (1 << 20), low };
        Self {
            negative: (high >> 31).ne(0),
            exponent,
            significand: Long::select(exponent.eq(0), fraction.like(0), significand),
            nan: exponent.eq(INFINITE) & !fraction.is_zero(),
        }
    }

    pub fn bits(self) -> Long<'a> {
        let Long { high, low } = self.significand;
        let sign = self.negative.select(1u32 << 31, 0u32);
        let high = sign + (self.exponent.to(U32) << 20) + (high & 0xf_ffff);
        Long { high: self.nan.select(0x7ff8_0000, high), low }
    }

    /// A number whose significand is in its range, unless it is `zero`, with any exponent.
    fn new(negative: Expr<'a>, exponent: Expr<'a>, significand: Long<'a>, zero: Expr<'a>) -> Self {
        let (zero, infinite) = (zero | exponent.le(0), exponent.ge(INFINITE));
        let special = significand.like(0);
        let special = Long { high: zero.select(special.high, 1 << 20), ..special };
        Self {
            negative,
            exponent: zero.select(0, exponent.max(0).min(INFINITE)),
            significand: Long::select(zero | infinite, special, significand),
            nan: negative.code.truth(false),
        }
    }

    /// Rounds a significand with ten more bits: from 2^62 up to 2^63, or 0.
    fn rounded(negative: Expr<'a>, exponent: Expr<'a>, wide: Long<'a>) -> Self {
        let Long { high, low } = (wide + Long::of(((wide.low >> 10) & 1) + 0x1ff)) >> 10;
        let carried = high.ge(1 << 21);
        let significand = Long { high: carried.select(1 << 20, high), low };
        Self::new(negative, exponent + carried.to(I32), significand, wide.high.eq(0))
    }

    /// Rounds any number below 2^63, which has `exponent` if it is at least 2^62.
    fn normalized(negative: Expr<'a>, exponent: Expr<'a>, wide: Long<'a>) -> Self {
        let shift = wide.leading_zeros().max(1) - 1;
        Self::rounded(negative, exponent - shift.to(I32), wide.shifted_left(shift))
    }

    /// A number of at most 53 bits, times the worth of a last bit at `exponent`.
    fn exactly(Whole { negative, magnitude }: Whole<'a>, exponent: Expr<'a>) -> Self {
        let zeros = magnitude.leading_zeros();
        let significand = magnitude.shifted_left(zeros) >> 11;
        Self::new(negative, exponent + 11 - zeros.to(I32), significand, magnitude.is_zero())
    }

    pub fn from_whole(whole: Whole<'a>) -> Self {
        Self::exactly(whole, whole.negative.code.number(I32, WHOLE.into()))
    }

    pub fn from_f32(x: Expr<'a>) -> Self {
        let [m, e] = x.abs().split(1.0);
        let exponent = x.abs().gt(MAX).select(INFINITE, e.to(I32) + BIAS);
        let significand = Long::of((m * two_to(23)).to(I32)) << 29;
        let zero = if x.code.target.strict_floats { x.eq(0.0) } else { x.abs().lt(MIN_NORMAL) };
        Self { nan: x.is_nan(), ..Self::new(x.is_negative(), exponent, significand, zero) }
    }

    pub fn to_f32(self) -> Expr<'a> {
        // A denormal keeps fewer bits.
        let exponent = (self.exponent - BIAS).max(-152).min(128);
        let last = exponent.max(-126) - 23;
        let top = (self.significand >> 22).sticky((self.significand.low << 10).ne(0)).low;
        let (top, lost) =
            Long::of(top).shifted_right((last + 23 - exponent).max(0).min(31).to(U32));
        let top = top.sticky(lost).low;
        let kept = ((top + 0x3f + ((top >> 7) & 1)) >> 7).min(1 << 24);
        let magnitude = kept.to(I32).to(F32).scaled(last.to(F32));
        self.nan.select(NAN, self.negative.select(-magnitude, magnitude))
    }

    /// Its whole part, and whether there is more. It must be below 2^53.
    fn truncated(self) -> (Whole<'a>, Expr<'a>) {
        let shift = (WHOLE - self.exponent).max(0).min(63).to(U32);
        let (magnitude, inexact) = self.significand.shifted_right(shift);
        (Whole { negative: self.negative, magnitude }, inexact)
    }

    /// Its whole part if that is below 2^53, and otherwise another that fits no integer type.
    pub fn saturated(self) -> Whole<'a> {
        let whole = self.truncated().0;
        let high = self.nan.select(1, whole.magnitude.high);
        Whole { magnitude: Long { high, ..whole.magnitude }, ..whole }
    }

    pub fn wrap(self) -> Expr<'a> {
        let (whole, shift) = (self.truncated().0, (self.exponent - WHOLE).max(0));
        (self.nan | shift.ge(32)).select(0, whole.wrap() << shift.min(31))
    }

    /// `Floor`, `Ceil` or `Trunc`.
    pub fn to_whole(self, op: Unary) -> Self {
        let (whole, inexact) = self.truncated();
        let away = match op {
            Unary::Floor => inexact & self.negative,
            Unary::Ceil => inexact & !self.negative,
            _ => inexact.code.truth(false),
        };
        let rounded =
            Self::from_whole(Whole { magnitude: whole.magnitude + Long::of(away), ..whole });
        Self::select(self.nan | self.exponent.ge(WHOLE), self, rounded)
    }

    pub fn select(condition: Expr<'a>, a: Self, b: Self) -> Self {
        Self {
            negative: condition.select(a.negative, b.negative),
            exponent: condition.select(a.exponent, b.exponent),
            significand: Long::select(condition, a.significand, b.significand),
            nan: condition.select(a.nan, b.nan),
        }
    }

    fn is_zero(self) -> Expr<'a> {
        self.exponent.eq(0)
    }

    fn is_infinite(self) -> Expr<'a> {
        self.exponent.eq(INFINITE)
    }

    /// Whether its magnitude is less than `other`'s.
    fn is_smaller(self, other: Self) -> Expr<'a> {
        let level = self.exponent.eq(other.exponent);
        self.exponent.lt(other.exponent) | (level & self.significand.lt(other.significand))
    }

    /// Whether it comes before `other`, with -0 before 0.
    fn precedes(self, other: Self) -> Expr<'a> {
        let by_size = self.negative.select(other.is_smaller(self), self.is_smaller(other));
        (self.negative ^ other.negative).select(self.negative, by_size)
    }

    pub fn compare(self, op: Comparison, other: Self) -> Expr<'a> {
        let (ordered, zeros) = (!(self.nan | other.nan), self.is_zero() & other.is_zero());
        let alike = self.exponent.eq(other.exponent) & self.significand.eq(other.significand);
        let equal = ordered & (zeros | (alike & !(self.negative ^ other.negative)));
        match op {
            Comparison::Equal => equal,
            Comparison::NotEqual => !equal,
            Comparison::Less => ordered & !zeros & self.precedes(other),
            Comparison::LessOrEqual => ordered & (zeros | !other.precedes(self)),
        }
    }

    /// `Max` or `Min`.
    pub fn extreme(self, other: Self, greatest: bool) -> Self {
        let (a, b) = if greatest { (other, self) } else { (self, other) };
        Self { nan: self.nan | other.nan, ..Self::select(self.precedes(other), a, b) }
    }

    pub fn sum(self, other: Self) -> Self {
        let (swap, opposed) = (self.is_smaller(other), self.negative ^ other.negative);
        let (large, small) = (Self::select(swap, other, self), Self::select(swap, self, other));
        let gap = (large.exponent - small.exponent).max(0).min(63).to(U32);
        let (aligned, lost) = (small.significand << 9).shifted_right(gap);
        let (a, b) = (large.significand << 9, aligned.sticky(lost));
        let total = Long::select(opposed, a - b, a + b);
        let negative = large.negative & !(opposed & total.is_zero());
        let exponent = large.is_infinite().select(2 * INFINITE, large.exponent + 1);
        let nan = self.nan | other.nan | (opposed & small.is_infinite());
        Self { nan, ..Self::normalized(negative, exponent, total) }
    }

    pub fn product(self, other: Self) -> Self {
        let (a, b) = (self.significand, other.significand);
        // With 21 bits in each high word, the middle terms can't overflow.
        let min = Long::product(a.low, b.low);
        let middle =
            Long::product(a.high, b.low) + Long::product(a.low, b.high) + Long::of(min.high);
        let max = Long::product(a.high, b.high) + Long::of(middle.high);
        let wide = (max << 21) + Long::of(middle.low >> 11);
        let full = wide.high.ge(1 << 30);
        let wide =
            Long::select(full, wide, wide << 1).sticky(min.low.ne(0) | (middle.low << 21).ne(0));

        let infinite = self.is_infinite() | other.is_infinite();
        let exponent = self.exponent + other.exponent - BIAS + full.to(I32);
        let nan = self.nan | other.nan | (infinite & (self.is_zero() | other.is_zero()));
        let negative = self.negative ^ other.negative;
        Self { nan, ..Self::rounded(negative, infinite.select(INFINITE, exponent), wide) }
    }

    pub fn quotient(self, other: Self) -> Self {
        let (dividend, divisor) = (self.significand, other.divisor());
        let short = dividend.lt(divisor);
        let (mut quotient, mut rest) =
            (dividend.like(0), Long::select(short, dividend << 1, dividend));
        for _ in 0..4 {
            let (digit, left) = rest.reduce(14, divisor);
            (quotient, rest) = ((quotient << 14) + Long::of(digit), left);
        }
        let (more, rest) = rest.settle(divisor);
        let wide = ((quotient + Long::of(more)) << 6).sticky(!rest.is_zero());

        let exponent = self.exponent - other.exponent + BIAS - short.to(I32);
        let exponent = (self.is_infinite() | other.is_zero()).select(INFINITE, exponent);
        let undefined =
            (self.is_zero() & other.is_zero()) | (self.is_infinite() & other.is_infinite());
        let negative = self.negative ^ other.negative;
        let result = Self::rounded(negative, other.is_infinite().select(-1, exponent), wide);
        Self { nan: self.nan | other.nan | undefined, ..result }
    }

    /// Its significand, or for zero that of 1.
    fn divisor(self) -> Long<'a> {
        Long { high: self.significand.high.max(1 << 20), ..self.significand }
    }

    /// [`Self::remainder`], which for such a divisor is just the bits below it.
    pub fn remainder_by_power_of_two(self, other: Self) -> Self {
        let below = (other.exponent - self.exponent + 52).max(0).min(53).to(U32);
        let magnitude =
            self.significand - self.significand.shifted_right(below).0.shifted_left(below);
        let rest = Self::exactly(Whole { negative: self.negative, magnitude }, self.exponent);
        Self { nan: self.nan | self.is_infinite(), ..rest }
    }

    pub fn remainder(self, other: Self) -> Self {
        let (divisor, gap) = (other.divisor(), (self.exponent - other.exponent).max(0).to(U32));
        // The bits of the gap that don't fill a digit go first: 11 fit above the significand.
        let first = self.significand.shifted_left(gap & 7);
        let first =
            Long::select((gap & 8).eq(0), first.reduce(0, divisor).1, first.reduce(8, divisor).1);
        let state = [first.high, first.low, gap >> 4];
        let [high, low, _] = gap.code.repeat(state, INFINITE as u32 >> 4, |[high, low, digits]| {
            let rest = Long { high, low };
            let Long { high, low } = Long::select(digits.eq(0), rest, rest.reduce(16, divisor).1);
            (digits.gt(1), [high, low, digits.max(1) - 1])
        });
        let magnitude = Long { high, low }.settle(divisor).1;
        let rest = Self::exactly(Whole { negative: self.negative, magnitude }, other.exponent);
        let nan = self.nan | other.nan | self.is_infinite() | other.is_zero();
        Self { nan, ..Self::select(self.is_smaller(other), self, rest) }
    }
}
