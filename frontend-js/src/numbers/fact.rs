//! What is known of a node's values.

use percell_core::ir::Type;
use percell_signature::{NumberClass, Values, is_nearly_whole};

use super::{F32_EXACT, F64_EXACT, Interval};

/// Why a number is whole, which says how far a program may count on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// It came from among fractions, and happens to be.
    Chance,
    /// Whole numbers were divided, and may have left no remainder.
    Division,
    /// A float was rounded.
    Rounding,
    /// It was given so, or comes from integer arithmetic.
    Integer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fact {
    /// Whether its finite values are all whole, and all within `range`.
    pub integer: bool,
    /// For an integer, the range of its finite values. For anything else, an estimate of its whole
    /// ones. `None` if it has none, or if they come from no integer.
    pub range: Option<Interval>,
    /// The most reliable origin that a whole value of the node may have.
    pub origin: Origin,
    /// The most reliable origin among its whole values that an `f32` would round. See
    /// [`Self::wide`].
    pub wide: Option<Origin>,
    /// Whether an integer past 2^24 was added into it. See [`Self::has_large_integer`].
    pub offset: bool,
    /// Whether it may have a fraction. A rounded float has none, though nothing bounds it.
    pub fractions: bool,
    pub nan: bool,
    pub infinite: bool,
    pub minus_zero: bool,
    /// Whether a test has ruled out zero.
    pub nonzero: bool,
    pub boolean: bool,
}

impl Fact {
    pub const FLOAT: Self = Self::estimate(None, Origin::Chance);
    pub const BOOLEAN: Self = Self { boolean: true, ..Self::integer(Interval::new(0.0, 1.0)) };

    pub const fn integer(range: Interval) -> Self {
        Self {
            integer: true,
            fractions: false,
            nan: false,
            infinite: false,
            minus_zero: false,
            ..Self::estimate(Some(range), Origin::Integer)
        }
    }

    pub const fn estimate(range: Option<Interval>, origin: Origin) -> Self {
        let is_large = matches!(range, Some(it) if it.min < -F32_EXACT || it.max > F32_EXACT);
        Self {
            integer: false,
            range,
            origin,
            wide: if is_large { Some(origin) } else { None },
            offset: false,
            fractions: true,
            nan: true,
            infinite: true,
            minus_zero: true,
            nonzero: false,
            boolean: false,
        }
    }

    pub fn constant(number: f64) -> Self {
        if number.is_finite() && number.fract() != 0.0 {
            let near = Self::estimate(Some(Interval::point(number.round())), Origin::Division);
            return if is_nearly_whole(number) { near } else { Self::FLOAT };
        }
        // Adding 0 makes -0 into 0.
        let whole = Self::integer(Interval::point(number + 0.0));
        // Past 2^53 a double isn't exact either, so rounding to an `f32` is accepted.
        let is_rounded = f64::from(number as f32) != number && number.abs() <= F64_EXACT;
        Self {
            range: whole.range.filter(|_| number.is_finite()),
            wide: whole.wide.filter(|_| is_rounded),
            nan: number.is_nan(),
            infinite: number.is_infinite(),
            minus_zero: number == 0.0 && number.is_sign_negative(),
            ..whole
        }
    }

    /// A scalar of this class.
    pub fn scalar(class: NumberClass) -> Self {
        match class {
            NumberClass::Whole { range, minus_zero } => {
                // Past the whole numbers that a double can count, a float is as good for all but a hash.
                let is_counted = range.magnitude() <= F64_EXACT;
                let origin = if is_counted { Origin::Integer } else { Origin::Chance };
                let wide = Self::estimate(Some(range), origin).wide;
                Self { wide, minus_zero, ..Self::integer(range) }
            }
            NumberClass::NearlyWhole { range, is_large } => Self {
                wide: is_large.then_some(Origin::Division),
                ..Self::estimate(Some(range), Origin::Division)
            },
            NumberClass::Fraction => Self::FLOAT,
            NumberClass::Infinite => Self::constant(f64::INFINITY),
            NumberClass::NaN => Self::constant(f64::NAN),
        }
    }

    /// An element of an array of these values.
    pub fn element(values: Values) -> Self {
        let range = values.range();
        match values {
            Values { fractions: true, wide: true, .. } => {
                Self::estimate(Some(Interval::new(-F64_EXACT, F64_EXACT)), Origin::Integer)
            }
            Values { fractions: true, .. } => {
                let is_large = range.magnitude() > F32_EXACT;
                let origin = if is_large { Origin::Rounding } else { Origin::Chance };
                Self { wide: None, ..Self::estimate(Some(range), origin) }
            }
            Values { special, minus_zero, .. } => {
                Self { nan: special, infinite: special, minus_zero, ..Self::integer(range) }
            }
        }
    }

    /// What an array of the node's values holds, if that is known without scanning the array.
    pub fn values(self) -> Option<Values> {
        let Interval { min, max } = self.range.unwrap_or(Interval::point(0.0));
        if self.integer && self.magnitude() <= F64_EXACT {
            let (special, minus_zero) = (self.nan || self.infinite, self.minus_zero);
            return Some(Values { special, minus_zero, ..Values::whole(min, max) });
        }
        (self.fractions && self.wide() < Some(Origin::Rounding)).then_some(Values::FLOATS)
    }

    /// The range of an integer that is always finite.
    pub fn certain(self) -> Option<Interval> {
        self.range.filter(|_| self.integer && !self.nan && !self.infinite)
    }

    /// The one value that it has, if it has only one.
    pub fn only(self) -> Option<f64> {
        self.certain().filter(|it| it.min == it.max && !self.minus_zero).map(|it| it.min + 0.0)
    }

    /// The integer type that holds all its values, but for the sign of a zero.
    pub fn integer_type(self) -> Option<Type> {
        self.certain()?.integer_type()
    }

    pub fn magnitude(self) -> f64 {
        self.range.map_or(0.0, Interval::magnitude)
    }

    /// Whether it may be past the range in which an `f32` holds every whole number.
    pub fn is_large(self) -> bool {
        self.magnitude() > F32_EXACT
    }

    /// The most reliable origin among its whole values that an `f32` would round, if it may have
    /// any. A large number has none if it was read as an `f32`, or is a power of two.
    pub fn wide(self) -> Option<Origin> {
        self.wide.filter(|_| self.is_large())
    }

    /// Whether it is large because an integer is, and not just by the estimate for a rounded float.
    pub fn has_large_integer(self) -> bool {
        let is_one = self.integer && self.origin == Origin::Integer;
        self.is_large() && (is_one || self.offset || self.wide == Some(Origin::Integer))
    }

    pub fn may_be_zero(self) -> bool {
        !self.nonzero && (!self.integer || self.range.is_some_and(|it| it.contains(0.0)))
    }

    /// Whether it may be below 0, or be -0.
    pub fn may_be_negative(self) -> bool {
        self.minus_zero || self.infinite || self.range.is_some_and(|it| it.min < 0.0)
    }

    pub fn may_be_infinite(self) -> bool {
        self.infinite || self.magnitude().is_infinite()
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            integer: self.integer && other.integer,
            range: self.range.into_iter().chain(other.range).reduce(Interval::join),
            origin: self.origin.max(other.origin),
            wide: self.wide().max(other.wide()),
            offset: [self, other].iter().any(|it| it.offset || it.has_large_integer()),
            fractions: self.fractions || other.fractions,
            nan: self.nan || other.nan,
            infinite: self.infinite || other.infinite,
            minus_zero: self.minus_zero || other.minus_zero,
            nonzero: !self.may_be_zero() && !other.may_be_zero(),
            boolean: self.boolean && other.boolean,
        }
    }
}
