//! Interval arithmetic, which the front end's analysis of numbers and [`ranges`](super::ranges) share.
//!
//! Doubles round monotonically, so ends that are computed in doubles bound the results.

use crate::ir::{Bounds, Type};

/// The numbers from `min` to `max`. Either end may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the ends are documented above")]
pub struct Interval {
    pub min: f64,
    pub max: f64,
}

impl Interval {
    /// Every number.
    pub const ALL: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);
    /// What an `I32` holds.
    pub const I32: Self = Self::new(i32::MIN as f64, i32::MAX as f64);
    /// What a `U32` holds.
    pub const U32: Self = Self::new(0.0, u32::MAX as f64);

    /// Gives every number if an end is NaN, since such an end says nothing.
    pub const fn new(min: f64, max: f64) -> Self {
        if min.is_nan() || max.is_nan() {
            return Self { min: f64::NEG_INFINITY, max: f64::INFINITY };
        }
        Self { min, max }
    }

    /// Just one number.
    pub const fn point(number: f64) -> Self {
        Self::new(number, number)
    }

    /// The least interval around these numbers.
    pub fn around(numbers: impl IntoIterator<Item = f64>) -> Self {
        numbers.into_iter().map(Self::point).reduce(Self::join).unwrap_or(Self::ALL)
    }

    /// Whether it holds `number`.
    pub fn contains(self, number: f64) -> bool {
        self.min <= number && number <= self.max
    }

    /// Whether `other` holds all of it.
    pub fn within(self, other: Self) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    /// The greatest magnitude in it.
    pub fn magnitude(self) -> f64 {
        self.max.max(-self.min) + 0.0
    }

    /// The integer type that holds all of it.
    pub fn integer_type(self) -> Option<Type> {
        [(Self::I32, Type::I32), (Self::U32, Type::U32)]
            .into_iter()
            .find_map(|(all, ty)| self.within(all).then_some(ty))
    }

    /// Its ends as integers.
    pub fn bounds(self) -> Bounds {
        Bounds { min: self.min as i64, max: self.max as i64 }
    }

    /// The least interval that holds both.
    pub fn join(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// What both hold, if anything.
    pub fn meet(self, other: Self) -> Option<Self> {
        Some(Self::new(self.min.max(other.min), self.max.min(other.max)))
            .filter(|it| it.min <= it.max)
    }

    /// Its numbers, each clamped to `limits`.
    pub fn clamp(self, limits: Self) -> Self {
        let clamp = |number: f64| number.max(limits.min).min(limits.max);
        Self::new(clamp(self.min), clamp(self.max))
    }

    /// `-a`
    pub fn negated(self) -> Self {
        Self::new(-self.max, -self.min)
    }

    /// `|a|`
    pub fn abs(self) -> Self {
        Self::new(self.min.max(-self.max).max(0.0), self.magnitude())
    }

    /// The results of an operation that is monotonic in each operand.
    pub fn corners(self, other: Self, op: impl Fn(f64, f64) -> f64) -> Self {
        let (a, b) = (self, other);
        Self::around([op(a.min, b.min), op(a.min, b.max), op(a.max, b.min), op(a.max, b.max)])
    }

    /// `a + b`
    pub fn plus(self, other: Self) -> Self {
        Self::around([self.min + other.min, self.max + other.max])
    }

    /// `a * b`, where 0 times an infinite end is 0.
    pub fn times(self, other: Self) -> Self {
        self.corners(other, |a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
    }

    /// `a % b`, which has the sign of `a` and is no larger, where it is also no larger than `limit`.
    pub fn remainder(self, limit: f64) -> Self {
        self.join(Self::point(0.0)).clamp(Self::new(-limit, limit))
    }

    /// `~a`, for integers.
    pub fn inverted(self) -> Self {
        self.negated().plus(Self::point(-1.0))
    }

    /// `a & b`, for integers. An operand that isn't negative is a mask, which bounds the result.
    pub fn and(self, other: Self) -> Self {
        let masks = [self, other].into_iter().filter(|it| it.min >= 0.0);
        let max = masks.map(|it| it.max).reduce(f64::min);
        max.map_or_else(|| self.bitwise(other), |max| Self::new(0.0, max))
    }

    /// Any bitwise logic on integers: the result needs no more bits than the longer operand.
    pub fn bitwise(self, other: Self) -> Self {
        let both = self.join(other);
        let span = ((both.max + 1.0).max(-both.min) as u64).next_power_of_two() as f64;
        Self::new(if both.min < 0.0 { -span } else { 0.0 }, span - 1.0)
    }

    /// `a << b`, before it wraps.
    pub fn shifted_left(self, count: Self) -> Self {
        self.corners(count.shift_factors(), |a, factor| a * factor)
    }

    /// `a >> b`
    pub fn shifted_right(self, count: Self) -> Self {
        self.corners(count.shift_factors(), |a, factor| (a / factor).floor())
    }

    /// The powers of two that these counts shift by. A shift reads the low five bits of its count.
    fn shift_factors(self) -> Self {
        let all = Self::new(0.0, 31.0);
        let Self { min, max } = if self.within(all) { self } else { all };
        Self::new((1u32 << min as u32).into(), (1u32 << max as u32).into())
    }
}
