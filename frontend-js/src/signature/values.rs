//! What an array's elements are, and the classes that one program serves.

use crate::numbers::{F64_EXACT, Interval};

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

/// How finely magnitudes are told apart: by powers of two with exponents this far apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grain(u32);

impl Grain {
    pub const COARSEST: Self = Self(8);
    pub const MEDIUM: Self = Self(4);
    pub const FINEST: Self = Self(1);
    pub const ALL: [Self; 3] = [Self::COARSEST, Self::MEDIUM, Self::FINEST];
}

impl Values {
    /// Fractions, with no whole number that needs care.
    pub const FLOATS: Self =
        Self { min: 0.0, max: 0.0, fractions: true, wide: false, special: true, minus_zero: true };

    /// Whole numbers within a range.
    pub fn whole(min: f64, max: f64) -> Self {
        let wide = max.max(-min) > crate::numbers::F32_EXACT;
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

    pub(crate) fn range(self) -> Interval {
        Interval::new(self.min, self.max)
    }

    /// Whether these are whole numbers that a program for `class` can take.
    pub(crate) fn is_within(self, class: Self) -> bool {
        self.join(class) == class
    }

    pub(crate) fn column_class(self) -> Self {
        if self.fractions { Self::FLOATS } else { self.class(Grain::MEDIUM) }
    }

    /// The summary that stands for all those of about the same magnitude.
    pub(crate) fn class(self, Grain(step): Grain) -> Self {
        let magnitude = self.range().magnitude();
        let mut edges = (step..53).step_by(step as usize).map(|bits| (1u64 << bits) as f64);
        let most = edges.find(|&it| it >= magnitude).unwrap_or(F64_EXACT);
        let mut range = Interval::new(if self.min < 0.0 { -most } else { 0.0 }, most);
        // A class that reached past an integer type would need doubles.
        if let Some(&ty) =
            [Interval::I32, Interval::U32].iter().find(|&&it| self.range().within(it))
        {
            range = range.clamp(ty);
        }
        let wide = if self.fractions { self.wide } else { Self::whole(range.min, range.max).wide };
        let special = self.fractions || self.special;
        let minus_zero = self.fractions || self.minus_zero;
        Self { min: range.min, max: range.max, wide, special, minus_zero, ..self }
    }
}
