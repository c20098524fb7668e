//! What a compiled kernel assumes of a call.
//!
//! The compiler learns about a call only through an [`Observer`], which writes down each answer it
//! gives. The module is right for every call that would have given the same answers, so the one
//! [`Signature`] is both the cache's key and the check of the arguments.

mod call;
mod formula;
mod observer;
mod progression;
mod values;

use percell_core::data::{MAX_RANK, Shape};
use percell_core::ir::{Axis, Scalar, Type};

use crate::numbers::{F32_EXACT, Fact, Interval};

pub use call::{Argument, ArrayType, Call, RandomKey, Survey, View};
pub use formula::Scalars;
pub(crate) use formula::{Formula, FormulaId};
pub(crate) use observer::{Extent, Observer, Outline};
pub(crate) use progression::{Progression, Test};
pub(crate) use values::Grain;
pub use values::Values;

/// The calls that a module is right for, and how to pass them.
#[derive(Clone, Debug)]
pub struct Signature {
    size: [Interval; 3],
    partial: bool,
    values: Vec<Expected>,
    formulas: Vec<Formula>,
    numbers: Vec<(FormulaId, ExpectedNumber)>,
    /// For the arrays whose elements matter. Those that hold fractions come first, as they are the
    /// quickest to check.
    elements: Vec<(usize, ExpectedElements)>,
    uniforms: Vec<Uniform>,
    inputs: Vec<Input>,
}

#[derive(Clone, Debug)]
enum Expected {
    Undefined,
    AnyNumber,
    AnyBoolean,
    Exactly(Scalar),
    /// Of a [general](ArrayType::general) type, and with just this `view` if there is one.
    Array {
        ty: ArrayType,
        view: Option<View>,
        rank: usize,
        lengths: [Interval; MAX_RANK],
        large: bool,
    },
}

#[derive(Clone, Copy, Debug)]
enum ExpectedNumber {
    Exactly(f64),
    /// Of the class that [`observer::number_class`] gives.
    Like {
        class: Fact,
        any_sign: bool,
    },
}

/// What a module assumes of an array's elements.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ExpectedElements {
    /// Some have fractions, and some need more than an `f32` or none does.
    Fractions { wide: bool },
    /// Whole numbers within a class.
    Within(Values),
    /// Measured values of just this class. Smaller ones have a better program.
    Like(Values, Grain),
    /// A [column](Survey::column) of just this [class](Values::column_class).
    Column(usize, Values),
}

/// Where a uniform's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Uniform {
    Formula(FormulaId, Type),
    /// The first cell of a part, and the size of the whole.
    Origin(Axis),
    Size(Axis),
    SeedLow,
    SeedHigh,
    Run,
}

/// Where one of a module's inputs comes from.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// The array's position in the call.
    pub position: usize,
    /// Which term of its [expansion](percell_core::expansion), unless it is the array as it is.
    pub term: Option<usize>,
}

fn is_large(shape: &Shape) -> bool {
    shape.elements() as f64 > F32_EXACT
}

fn scalar(argument: Argument) -> Option<Scalar> {
    match argument {
        Argument::Number(number) => Some(number.into()),
        Argument::Boolean(truth) => Some(truth.into()),
        Argument::Undefined | Argument::Array(..) => None,
    }
}

impl Signature {
    /// The call's scalars, if the module is right for it.
    ///
    /// Unless it `measures`, an array that has a bound is judged by that, which may be too loose.
    pub fn admit(&self, call: Call<'_>, measures: bool) -> Option<Scalars> {
        let Call { size, origin, values, .. } = call;
        let is_shaped = self.partial == origin.is_some()
            && self.size.iter().zip(size).all(|(expected, size)| expected.contains(size.into()))
            && self.values.len() == values.len()
            && self.values.iter().zip(values).all(|(expected, &value)| expected.admits(value));
        let mut scalars = is_shaped.then(Scalars::default)?;
        self.formulas.iter().for_each(|it| scalars.push(it, call));
        let admits = self.numbers.iter().all(|&(id, it)| it.admits(scalars[id]))
            && self.elements.iter().all(|&(at, it)| it.admits(call.survey, at, measures));
        admits.then_some(scalars)
    }

    /// The module's uniforms for a call that it admits.
    pub fn uniforms(
        &self,
        call: Call<'_>,
        scalars: &Scalars,
        random: RandomKey,
    ) -> impl Iterator<Item = Scalar> {
        self.uniforms.iter().map(move |&uniform| match uniform {
            Uniform::Formula(id, ty) => Scalar::of(ty, scalars[id]),
            Uniform::Origin(axis) => {
                Scalar::I32(call.origin.map_or(0, |it| it[axis as usize] as i32))
            }
            Uniform::Size(axis) => Scalar::I32(call.size[axis as usize] as i32),
            Uniform::SeedLow => (random.seed as u32).into(),
            Uniform::SeedHigh => ((random.seed >> 32) as u32).into(),
            Uniform::Run => random.run.into(),
        })
    }

    /// The module's inputs.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }
}

impl Expected {
    fn admits(&self, value: Argument) -> bool {
        match (self, value) {
            (Self::AnyNumber, Argument::Number(_))
            | (Self::AnyBoolean, Argument::Boolean(_))
            | (Self::Undefined, Argument::Undefined) => true,
            (Self::Exactly(expected), _) => scalar(value) == Some(*expected),
            (Self::Array { ty, view, rank, lengths, large }, Argument::Array(actual, shape)) => {
                (*ty, *rank, *large) == (actual.general(), shape.len(), is_large(&shape))
                    && view.is_none_or(|it| it == actual.view)
                    && lengths.iter().zip(shape.iter()).all(|(it, &n)| it.contains(n as f64))
            }
            _ => false,
        }
    }
}

impl ExpectedNumber {
    fn admits(self, number: f64) -> bool {
        match self {
            Self::Exactly(expected) => number == expected,
            Self::Like { class, any_sign } => observer::number_class(number, any_sign) == class,
        }
    }
}

impl ExpectedElements {
    fn admits(self, survey: &dyn Survey, position: usize, measures: bool) -> bool {
        let known = survey.glance(position);
        let measured = |thoroughly| survey.measure(position, thoroughly);
        match self {
            Self::Fractions { wide } => {
                let values = known.unwrap_or_else(|| measured(false));
                values.fractions && values.wide == wide
            }
            Self::Within(class) => match known {
                Some(bound) if bound.is_within(class) => true,
                Some(bound) if bound.fractions || !measures => false,
                _ => measured(false).is_within(class),
            },
            Self::Column(column, class) => {
                survey.column(position, column, usize::MAX).column_class() == class
            }
            Self::Like(class, grain) => {
                known.is_none_or(|it| it.fractions == class.fractions && (measures || it.fractions))
                    && measured(class.fractions).class(grain) == class
            }
        }
    }
}
