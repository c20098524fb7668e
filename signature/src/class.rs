//! The classes of numbers that share a program.

use percell_core::analysis::Interval;

use crate::{F32_EXACT, F64_EXACT};

/// What all the scalars that share a program have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NumberClass {
    /// A whole number.
    Whole {
        /// A range that holds it.
        range: Interval,
        /// Whether it may be -0.
        minus_zero: bool,
    },
    /// A fraction that [an `f32` would make whole](is_nearly_whole).
    NearlyWhole {
        /// A range that holds the nearest whole number.
        range: Interval,
        /// Whether that number is past 2^24.
        is_large: bool,
    },
    /// Any other fraction.
    Fraction,
    /// Either infinity.
    Infinite,
    /// NaN.
    NaN,
}

impl NumberClass {
    /// The class of `number`. With `any_sign` the range is symmetric and holds 0, so that a number
    /// which keeps changing its sign needs only one program.
    pub fn of(number: f64, any_sign: bool) -> Self {
        let range = || {
            if !any_sign {
                return magnitude_class(number);
            }
            let max = magnitude_class(number.abs().max(1.0)).max;
            Interval::new(-max, max)
        };
        if number.is_nan() {
            Self::NaN
        } else if number.is_infinite() {
            Self::Infinite
        } else if number.fract() == 0.0 {
            let minus_zero = any_sign || (number == 0.0 && number.is_sign_negative());
            Self::Whole { range: range(), minus_zero }
        } else if is_nearly_whole(number) {
            Self::NearlyWhole { range: range(), is_large: number.round().abs() > F32_EXACT }
        } else {
            Self::Fraction
        }
    }
}

/// Whether rounding a fraction to `f32` makes it a whole number other than 0, as it does a timestamp.
pub fn is_nearly_whole(fraction: f64) -> bool {
    (fraction as f32).fract() == 0.0 && fraction.abs() > 0.5
}

/// The whole numbers with the sign of a finite `number`, and within the same power of four. Coarser
/// classes would push index arithmetic past 32 bits; finer ones would compile more often.
pub(crate) fn magnitude_class(number: f64) -> Interval {
    if number == 0.0 {
        return Interval::point(0.0);
    }
    let powers_of_four = (4..=30).step_by(2).map(|bits| f64::from(1 << bits));
    let edges = powers_of_four.chain([i32::MAX.into(), u32::MAX.into(), 2f64.powi(44), F64_EXACT]);
    let (mut min, mut max) = (1.0, f64::MAX);
    for edge in edges {
        if number.abs() <= edge {
            max = edge;
            break;
        }
        min = edge + 1.0;
    }
    let class = Interval::new(min, max);
    if number < 0.0 { class.negated() } else { class }
}
