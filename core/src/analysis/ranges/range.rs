//! An interval, and whether fractions and NaN are in it.

use crate::analysis::Interval;
use crate::ir::{Bounds, Scalar, Type};

/// What a value can be. A `Bool` counts as 0 or 1, and -0 as 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Range {
    /// No number in it is less. It may be infinite.
    pub min: f64,
    /// No number in it is greater. It may be infinite.
    pub max: f64,
    /// Whether it may hold a number that isn't whole.
    pub fractions: bool,
    /// Whether it may hold NaN.
    pub nan: bool,
}

impl Range {
    /// What [`Ambient::Undefined`](crate::ir::Ambient::Undefined) can be where it matters.
    pub const EMPTY: Self = Self::whole(f64::INFINITY, f64::NEG_INFINITY);

    /// The whole numbers from `min` to `max`.
    pub const fn whole(min: f64, max: f64) -> Self {
        Self { min, max, fractions: false, nan: false }
    }

    /// Every value of a type.
    pub fn all(ty: Type) -> Self {
        match ty {
            Type::Bool => Self::whole(0.0, 1.0),
            Type::I32 => Interval::I32.into(),
            Type::U32 => Interval::U32.into(),
            Type::F32 | Type::F64 => Self { fractions: true, nan: true, ..Interval::ALL.into() },
        }
    }

    /// Its ends.
    pub fn interval(self) -> Interval {
        Interval { min: self.min, max: self.max }
    }

    /// The same kinds of number, between other ends.
    pub(crate) fn with(self, Interval { min, max }: Interval) -> Self {
        Self { min, max, ..self }
    }

    /// Whether it holds no number. It may still hold NaN.
    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    /// Whether it holds only numbers from `min` to `max`.
    pub fn is_within(self, min: f64, max: f64) -> bool {
        !self.nan && self.min >= min && self.max <= max
    }

    /// Whether it holds only numbers between the ends of a type.
    pub(crate) fn fits(self, ty: Type) -> bool {
        self.is_within(Self::all(ty).min, Self::all(ty).max)
    }

    /// Whether it may hold `number`.
    pub fn contains(self, number: f64) -> bool {
        let is_of_its_kind = self.fractions || number.floor() == number;
        if number.is_nan() { self.nan } else { is_of_its_kind && self.interval().contains(number) }
    }

    /// The greatest magnitude in it.
    pub fn magnitude(self) -> f64 {
        self.interval().magnitude()
    }

    /// What either holds.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let either = self.interval().join(other.interval()).into();
        Self { fractions: self.fractions || other.fractions, nan: self.nan || other.nan, ..either }
    }

    /// What both hold.
    #[must_use]
    pub fn intersection(self, other: Self) -> Self {
        let both = self.interval().meet(other.interval()).map_or(Self::EMPTY, Self::from);
        Self { fractions: self.fractions && other.fractions, nan: self.nan && other.nan, ..both }
    }

    pub(crate) fn negated(self) -> Self {
        self.with(self.interval().negated())
    }

    pub(crate) fn abs(self) -> Self {
        self.with(self.interval().abs())
    }

    /// The results of a function that is monotonic in each operand, and never NaN for these.
    pub(crate) fn corners(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        self.union(other).with(self.interval().corners(other.interval(), f))
    }

    /// What these whole numbers are once they have wrapped to an integer type.
    pub(crate) fn wrapped(self, ty: Type) -> Self {
        const TURN: f64 = 4_294_967_296.0;
        let all = Self::all(ty);
        let offset = ((self.min - all.min) / TURN).floor() * TURN;
        let moved = Self::whole(self.min - offset, self.max - offset);
        let exact = self.magnitude() < 2f64.powi(52);
        if exact && moved.fits(ty) { moved } else { all }
    }
}

impl From<Scalar> for Range {
    fn from(scalar: Scalar) -> Self {
        match scalar.to_f64() {
            number if number.is_nan() => Self { nan: true, ..Self::EMPTY },
            number => Self { fractions: number.floor() != number, ..Self::whole(number, number) },
        }
    }
}

/// The whole numbers in an interval.
impl From<Interval> for Range {
    fn from(Interval { min, max }: Interval) -> Self {
        Self::whole(min, max)
    }
}

impl From<Bounds> for Range {
    fn from(Bounds { min, max }: Bounds) -> Self {
        Self::whole(min as f64, max as f64)
    }
}
