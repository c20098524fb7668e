//! What an array's elements are, and the classes that one program serves.

use percell_core::analysis::Interval;

use crate::{F32_EXACT, F64_EXACT};

/// A summary of an array's elements. It depends on their values alone, never on their container.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Values {
    /// No whole number among them is less. It is at most 0.
    pub min: f64,
    /// No whole number among them is greater. It is at least 0.
    pub max: f64,
    /// Whether one has a fraction, or is too large for a double to count up to.
    pub fractions: bool,
    /// Whether one may be a whole number that an `f32` can't hold.
    pub wide: bool,
    /// Whether one may be NaN or infinite.
    pub special: bool,
    /// Whether one may be -0.
    pub minus_zero: bool,
}

/// How finely magnitudes are classed: the number of bits from one class to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grain(u32);

impl Grain {
    /// Classes end at 2^8, 2^16 and so on.
    pub const COARSEST: Self = Self(8);
    /// Classes end at 2^4, 2^8 and so on.
    pub const MEDIUM: Self = Self(4);
    /// Classes end at every power of two.
    pub const FINEST: Self = Self(1);
    /// All three, the coarsest first.
    pub const ALL: [Self; 3] = [Self::COARSEST, Self::MEDIUM, Self::FINEST];
}

impl Values {
    /// Fractions, among which every whole number fits an `f32`.
    pub const FLOATS: Self =
        Self { min: 0.0, max: 0.0, fractions: true, wide: false, special: true, minus_zero: true };

    /// Whole numbers within a range.
    pub fn whole(min: f64, max: f64) -> Self {
        let wide = max.max(-min) > F32_EXACT;
        Self { min: min.min(0.0), max: max.max(0.0), wide, ..Self::default() }
    }

    /// A summary of two arrays together.
    #[must_use]
    pub fn join(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            fractions: self.fractions | other.fractions,
            wide: self.wide | other.wide,
            special: self.special | other.special,
            minus_zero: self.minus_zero | other.minus_zero,
        }
    }

    /// The range of the whole numbers among them.
    pub fn range(self) -> Interval {
        Interval::new(self.min, self.max)
    }

    /// Their range, if every one is whole and finite.
    pub fn certain(self) -> Option<Interval> {
        (!self.fractions && !self.special).then(|| self.range())
    }

    /// Whether a program for `class` can take these.
    pub fn is_within(self, class: Self) -> bool {
        self.join(class) == class
    }

    /// The class of a [column](crate::Survey::column) that holds these.
    pub fn column_class(self) -> Self {
        if self.fractions { Self::FLOATS } else { self.class(Grain::MEDIUM) }
    }

    /// The summary that stands for all those of about the same magnitude.
    #[must_use]
    pub fn class(self, Grain(step): Grain) -> Self {
        let mut edges = (step..53).step_by(step as usize).map(|bits| (1u64 << bits) as f64);
        let max = edges.find(|&it| it >= self.range().magnitude()).unwrap_or(F64_EXACT);
        let mut range = Interval::new(if self.min < 0.0 { -max } else { 0.0 }, max);
        // A class stays within its members' integer type, as one that reached past it would need doubles.
        if let Some(&ty) =
            [Interval::I32, Interval::U32].iter().find(|&&it| self.range().within(it))
        {
            range = range.clamp(ty);
        }
        let Interval { min, max } = range;
        let wide = if self.fractions { self.wide } else { Self::whole(min, max).wide };
        let special = self.fractions || self.special;
        let minus_zero = self.fractions || self.minus_zero;
        Self { min, max, wide, special, minus_zero, ..self }
    }
}
