//! A whole number that one `F32` holds exactly, with enough known of it to skip needless work.

use std::ops;

use crate::analysis::ranges::Range;
use crate::ir::Type::F32;
use crate::library::expr::{Code, Expr};
use crate::library::float::two_to;

/// A whole float. Its operations don't check that their results are exact: each caller must make
/// sure of that.
#[derive(Clone, Copy)]
pub struct Exact<'a> {
    /// A zero may have either sign.
    pub float: Expr<'a>,
    pub range: Range,
    /// How many of its lowest bits are known to be clear.
    pub zeros: i32,
}

impl<'a> Exact<'a> {
    pub fn new(float: Expr<'a>, range: Range) -> Self {
        match float.constant() {
            Some(number) => Self::constant(float.code, number),
            None if range.min == range.max => Self::constant(float.code, range.min),
            None => Self { float, range, zeros: 0 },
        }
    }

    pub fn constant(code: &'a Code<'a>, number: f64) -> Self {
        let zeros = (number as i64).trailing_zeros() as i32;
        Self { float: code.number(F32, number + 0.0), range: Range::whole(number, number), zeros }
    }

    pub fn like(self, number: f64) -> Self {
        Self::constant(self.float.code, number)
    }

    fn with_zeros(self, zeros: i32) -> Self {
        Self { zeros: self.zeros.max(zeros), ..self }
    }

    fn is_zero(self) -> bool {
        self.float.constant() == Some(0.0)
    }

    /// The same number, which is known to be in `range` too.
    pub fn within(self, range: Range) -> Self {
        match self.range.intersection(range) {
            both if both.is_empty() => self,
            both => Self::new(self.float, both).with_zeros(self.zeros),
        }
    }

    pub fn select(condition: Expr<'a>, a: Self, b: Self) -> Self {
        match condition.constant() {
            Some(0.0) => b,
            Some(_) => a,
            None => Self::new(condition.select(a.float, b.float), a.range.union(b.range))
                .with_zeros(a.zeros.min(b.zeros)),
        }
    }

    /// This over 2^`bits`, rounded down, and what that leaves. Both are exact for a number of any
    /// size, if `bits` is at most 24.
    pub fn split(self, bits: i32) -> [Self; 2] {
        let unit = two_to(bits);
        let range = Range::whole((self.range.min / unit).floor(), (self.range.max / unit).floor());
        if self.zeros >= bits {
            let quotient = Self::new(self.float / unit, range).with_zeros(self.zeros - bits);
            return [quotient, self.like(0.0)];
        }
        let quotient = Self::new((self.float / unit).floor(), range);
        let mut rest = self - (quotient << bits);
        if self.range.magnitude() > two_to(22) {
            // A driver mustn't add something to the large number before it has been reduced.
            rest.float = rest.float.pinned();
        }
        [quotient, rest.within(Range::whole(0.0, unit - two_to(self.zeros)))]
    }

    pub fn low_bits(self, bits: i32) -> Self {
        self.split(bits)[1]
    }

    /// How many bits it takes, if it isn't negative.
    fn length(self) -> i32 {
        64 - (self.range.max as u64).leading_zeros() as i32
    }

    /// The bits that both have. `other` isn't negative, and has at most 24 bits.
    pub fn and(self, other: Self) -> Self {
        if self.float.constant().is_some_and(|it| it >= 0.0) && other.float.constant().is_none() {
            return other.and(self);
        }
        let length =
            if self.range.min < 0.0 { other.length() } else { self.length().min(other.length()) };
        let bits = self.zeros.max(other.zeros)..length;
        let common = match other.float.constant() {
            _ if bits.is_empty() => self.like(0.0),
            Some(mask) => self.masked(mask as u32 & ((1 << length) - 1)),
            None => {
                let mut state =
                    [self, other].map(|it| it.low_bits(length).split(bits.start)[0].float);
                let mut common = self.like(0.0).float;
                for bit in (0..bits.len() as i32).rev().map(two_to) {
                    let set = state.map(|it| it.ge(bit));
                    state = [0, 1].map(|i| set[i].select(state[i] - bit, state[i]));
                    common = (set[0] & set[1]).select(common + bit, common);
                }
                Self::new(common, Range::whole(0.0, two_to(bits.len() as i32) - 1.0)) << bits.start
            }
        };
        common.within(Range::whole(0.0, other.range.max))
    }

    /// `And` with a constant, as a sum of fields: one for each run of ones in the mask.
    fn masked(self, mut mask: u32) -> Self {
        let mut fields = self.like(0.0);
        while mask != 0 {
            let start = mask.trailing_zeros();
            let width = (mask >> start).trailing_ones();
            fields = fields + (self.split(start as i32)[0].low_bits(width as i32) << start as i32);
            mask &= mask + (1 << start);
        }
        fields
    }
}

impl ops::Add for Exact<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other } else { self };
        }
        let range = self.range.corners(other.range, |a, b| a + b);
        Self::new(self.float + other.float, range).with_zeros(self.zeros.min(other.zeros))
    }
}

impl ops::Sub for Exact<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        if self.is_zero() {
            return -other;
        }
        let range = self.range.corners(other.range, |a, b| a - b);
        Self::new(self.float - other.float, range).with_zeros(self.zeros.min(other.zeros))
    }
}

impl ops::Neg for Exact<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.float, self.range.negated()).with_zeros(self.zeros)
    }
}

impl ops::Mul for Exact<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let range = self.range.corners(other.range, |a, b| a * b);
        Self::new(self.float * other.float, range).with_zeros((self.zeros + other.zeros).min(64))
    }
}

impl ops::Shl<i32> for Exact<'_> {
    type Output = Self;

    fn shl(self, bits: i32) -> Self {
        ops::Mul::mul(self, self.like(two_to(bits)))
    }
}
