//! Ranges of numbers. Doubles round monotonically, so the ends bound what JavaScript computes.

use percell_core::ir::{Bounds, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub min: f64,
    pub max: f64,
}

impl Interval {
    pub const ALL: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);
    pub const I32: Self = Self::new(i32::MIN as f64, i32::MAX as f64);
    pub const U32: Self = Self::new(0.0, u32::MAX as f64);

    /// Everything, if an end is NaN. Such an end would say nothing, and would never equal itself.
    pub const fn new(min: f64, max: f64) -> Self {
        if min.is_nan() || max.is_nan() {
            return Self { min: f64::NEG_INFINITY, max: f64::INFINITY };
        }
        Self { min, max }
    }

    pub const fn point(number: f64) -> Self {
        Self::new(number, number)
    }

    /// The least interval around these numbers; everything if one is NaN.
    pub fn around(numbers: impl IntoIterator<Item = f64>) -> Self {
        numbers.into_iter().map(Self::point).reduce(Self::join).unwrap_or(Self::ALL)
    }

    pub fn contains(self, number: f64) -> bool {
        self.min <= number && number <= self.max
    }

    pub fn within(self, other: Self) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn magnitude(self) -> f64 {
        self.min.abs().max(self.max.abs())
    }

    /// The integer type that holds all of it.
    pub fn integer_type(self) -> Option<Type> {
        [(Self::I32, Type::I32), (Self::U32, Type::U32)]
            .into_iter()
            .find_map(|(all, ty)| self.within(all).then_some(ty))
    }

    pub fn bounds(self) -> Bounds {
        Bounds { min: self.min as i64, max: self.max as i64 }
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        Some(Self::new(self.min.max(other.min), self.max.min(other.max)))
            .filter(|it| it.min <= it.max)
    }

    /// The part that is inside `limits`, or else their nearest end.
    pub fn held_to(self, limits: Self) -> Self {
        let hold = |number: f64| number.max(limits.min).min(limits.max);
        Self::new(hold(self.min), hold(self.max))
    }

    pub fn negated(self) -> Self {
        Self::new(-self.max, -self.min)
    }

    pub fn abs(self) -> Self {
        Self::new(self.min.max(-self.max).max(0.0), self.magnitude())
    }

    /// The results of an operation that is monotonic in each operand.
    pub fn corners(self, other: Self, op: impl Fn(f64, f64) -> f64) -> Self {
        let (a, b) = (self, other);
        Self::around([op(a.min, b.min), op(a.min, b.max), op(a.max, b.min), op(a.max, b.max)])
    }

    pub fn plus(self, other: Self) -> Self {
        Self::around([self.min + other.min, self.max + other.max])
    }

    pub fn times(self, other: Self) -> Self {
        self.corners(other, |a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
    }

    /// `grown`, with each end that has moved pushed on to a round number, so that a loop settles.
    pub fn widened(self, grown: Self) -> Self {
        let stops = [
            0,
            1,
            1 << 4,
            1 << 8,
            1 << 12,
            1 << 16,
            1 << 24,
            1 << 30,
            1 << 31,
            1 << 32,
            1u64 << 53,
        ];
        let beyond = |number: f64, shortfall: f64| {
            let mut stops = stops
                .iter()
                .map(|&it| it as f64)
                .map(|it| if it > 2e9 { it - shortfall } else { it });
            stops.find(|&it| it >= number).unwrap_or(f64::INFINITY)
        };
        Self::new(
            if grown.min < self.min { -beyond(-grown.min, 0.0) } else { self.min },
            if grown.max > self.max { beyond(grown.max, 1.0) } else { self.max },
        )
    }
}
