//! An `F64` that is known to be whole and below 2^64, as hashes, sums and timestamps are.
//!
//! As an integer it needs no aligning, normalising or special values.

use super::long::Long;
use crate::analysis::ranges::Range;
use crate::ir::Comparison;
use crate::ir::Type::{self, F32, I32, U32};
use crate::library::expr::Expr;
use crate::library::float::two_to;
use crate::library::integer::leading_zeros;

/// The sign is apart, so that -0 survives.
#[derive(Clone, Copy)]
pub struct Whole<'a> {
    pub negative: Expr<'a>,
    pub magnitude: Long<'a>,
}

impl<'a> Whole<'a> {
    /// Whether every number in `range` has this form, with room to round up.
    pub fn holds(range: Range) -> bool {
        let max = two_to(64) - two_to(12);
        !range.fractions && range.is_within(-max, max)
    }

    pub fn of_integer(x: Expr<'a>, range: Range) -> Self {
        let negative = if range.min < 0.0 { x.lt(0) } else { x.code.truth(false) };
        Self { negative, magnitude: Long::of(negative.select(-x, x)) }
    }

    /// A whole `F32` in `range`.
    pub fn of_f32(x: Expr<'a>, range: Range) -> Self {
        let (size, negative) = (x.abs(), x.is_negative());
        if range.magnitude() < two_to(32) {
            return Self { negative, magnitude: Long::of(size) };
        }
        let high = (size * two_to(-32)).floor();
        let magnitude = Long { high: high.to(U32), low: (size - high * two_to(32)).to(U32) };
        Self { negative, magnitude }
    }

    /// The nearest `F32` to a number in `range`: the sum of two halves of 24 bits, rounded once.
    pub fn to_f32(self, range: Range) -> Expr<'a> {
        let (mut bits, mut unit) = (self.magnitude, self.negative.code.number(F32, 1.0));
        if range.magnitude() >= two_to(48) {
            let is_long = bits.high.ge(1 << 16);
            bits = Long::select(is_long, (bits >> 16).sticky((bits.low & 0xffff).ne(0)), bits);
            unit = is_long.select(two_to(16), unit);
        }
        let [high, low] = [(bits >> 24).low, bits.low].map(|it| (it & 0xff_ffff).to(I32).to(F32));
        let size = (high * two_to(24) + low) * unit;
        self.negative.select(-size, size)
    }

    /// Two words that hold it, if it is below 2^63.
    pub fn words(self) -> [Expr<'a>; 2] {
        [self.magnitude.high + self.negative.select(1u32 << 31, 0u32), self.magnitude.low]
    }

    pub fn from_words([high, low]: [Expr<'a>; 2], range: Range) -> Self {
        // The mask also shows later passes how short the high word is.
        let mask = (((range.magnitude() as u64) >> 32) + 1).next_power_of_two() as u32 - 1;
        Self { negative: (high >> 31).ne(0), magnitude: Long { high: high & mask, low } }
    }

    /// Whether it comes before `other`, with -0 before 0.
    pub fn precedes(self, other: Self) -> Expr<'a> {
        let (a, b) = (self.magnitude, other.magnitude);
        (self.negative ^ other.negative)
            .select(self.negative, self.negative.select(b.lt(a), a.lt(b)))
    }

    pub fn compare(self, op: Comparison, other: Self) -> Expr<'a> {
        let zeros = self.magnitude.is_zero() & other.magnitude.is_zero();
        let equal =
            zeros | (self.magnitude.eq(other.magnitude) & !(self.negative ^ other.negative));
        match op {
            Comparison::Equal => equal,
            Comparison::NotEqual => !equal,
            Comparison::Less => !zeros & self.precedes(other),
            Comparison::LessOrEqual => zeros | !other.precedes(self),
        }
    }

    pub fn select(condition: Expr<'a>, a: Self, b: Self) -> Self {
        let magnitude = Long::select(condition, a.magnitude, b.magnitude);
        Self { negative: condition.select(a.negative, b.negative), magnitude }
    }

    /// What an `F64` keeps of an exact result in `range`: its leading 53 bits, rounded to even.
    pub fn rounded(self, range: Range) -> Self {
        let Long { high, low } = self.magnitude;
        if range.magnitude() < two_to(32) {
            return Self { magnitude: Long::of(low), ..self };
        } else if range.magnitude() <= two_to(53) {
            return self;
        }
        let excess = (32 - leading_zeros(high >> 21)).max(0).min(11).to(U32);
        let dropped = (low.like(1) << excess) - 1;
        let Long { high, low } = self.magnitude + Long::of((dropped + ((low >> excess) & 1)) >> 1);
        Self { magnitude: Long { high, low: (low >> excess) << excess }, ..self }
    }

    pub fn sum(self, other: Self) -> Self {
        let (a, b, opposed) = (self.magnitude, other.magnitude, self.negative ^ other.negative);
        let outweighed = opposed & a.lt(b);
        let difference = Long::select(outweighed, b - a, a - b);
        let negative = (self.negative ^ outweighed) & !(opposed & a.eq(b));
        Self { negative, magnitude: Long::select(opposed, difference, a + b) }
    }

    pub fn product(self, other: Self) -> Self {
        let negative = self.negative ^ other.negative;
        Self { negative, magnitude: self.magnitude * other.magnitude }
    }

    /// `Fmod` by a divisor from 1 to 2^47, where the quotient is at most `max`.
    pub fn remainder(self, divisor: Self, max: f64) -> Self {
        let (dividend, divisor) = (self.magnitude, divisor.magnitude);
        let digits = (0..3).take_while(|it| max >= two_to(17 + 16 * it)).count() as u32;
        let mut rest = (dividend >> (16 * digits)).reduce(0, divisor).1;
        for place in (0..digits).rev() {
            let Long { high, low } = rest << 16;
            let next = (dividend >> (16 * place)).low & 0xffff;
            rest = Long { high, low: low + next }.reduce(0, divisor).1;
        }
        Self { magnitude: rest.settle(divisor).1, ..self }
    }

    /// `Fmod` by one more than `mask`, which is a power of two.
    pub fn low_bits(self, mask: u64) -> Self {
        let (Long { high, low }, mask) = (self.magnitude, self.magnitude.like(mask));
        Self { magnitude: Long { high: high & mask.high, low: low & mask.low }, ..self }
    }

    pub fn wrap(self) -> Expr<'a> {
        self.negative.select(-self.magnitude.low, self.magnitude.low).to(I32)
    }

    /// `Convert` to an integer type, of a number in `range`.
    pub fn to_integer(self, ty: Type, range: Range) -> Expr<'a> {
        let (Long { high, low }, all) = (self.magnitude, Range::all(ty));
        if range.fits(ty) {
            return self.wrap().to(ty);
        }
        let fits = high.eq(0) & if ty == I32 { low.le(i32::MAX) } else { !self.negative };
        fits.select(self.wrap().to(ty), all.min)
    }
}
