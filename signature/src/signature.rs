//! What a module assumes of a call, and where its arguments come from.

use std::ops::RangeInclusive;
use std::sync::Arc;

use percell_core::analysis::Interval;
use percell_core::data::{MAX_RANK, Shape};
use percell_core::ir::{Axis, Bounds, Scalar, Type};

use crate::structure::Structure;
use crate::{
    ArrayType, Call, Descriptor, F32_EXACT, Formula, FormulaId, Grain, NumberClass, Probe,
    RandomKey, Scalars, Survey, Values, View,
};

/// The calls that a module is right for, and how to pass them.
#[derive(Clone, Debug)]
pub struct Signature {
    pub(crate) size: [RangeInclusive<usize>; 3],
    pub(crate) partial: bool,
    pub(crate) probe: Option<Probe>,
    pub(crate) structures: Vec<Arc<Structure>>,
    pub(crate) values: Vec<Expected>,
    pub(crate) formulas: Vec<Formula>,
    pub(crate) numbers: Vec<(FormulaId, ExpectedNumber)>,
    /// By the array's position. Arrays of fractions come first, as they are the quickest to check.
    pub(crate) elements: Vec<(usize, ExpectedElements)>,
    pub(crate) uniforms: Vec<UniformSource>,
    pub(crate) inputs: Vec<InputSource>,
}

/// What a module assumes of a constant or an argument.
#[derive(Clone, Debug)]
pub(crate) enum Expected {
    Undefined,
    AnyNumber,
    AnyBoolean,
    Structure,
    Exactly(Scalar),
    Array {
        /// Its [general](ArrayType::general) type.
        ty: ArrayType,
        /// Its exact view, if the compiler asked for that.
        view: Option<View>,
        rank: usize,
        lengths: [RangeInclusive<usize>; MAX_RANK],
        large: bool,
    },
}

/// What a module assumes of a formula's value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ExpectedNumber {
    Exactly(f64),
    InClass { class: NumberClass, any_sign: bool },
}

/// What a module assumes of an array's elements.
#[derive(Clone, Copy, Debug)]
pub enum ExpectedElements {
    /// Some have fractions.
    Fractions {
        /// Whether some are whole numbers that an `f32` can't hold.
        wide: bool,
    },
    /// They are whole numbers of this class, or of a smaller one.
    Within(Values),
    /// They are measured to be of exactly this class, because a smaller one has a faster program.
    Like(Values, Grain),
    /// This [column](Survey::column) is of exactly this [class](Values::column_class).
    Column(ColumnIndex, Values),
}

/// The last index of the elements in a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ColumnIndex {
    /// The same in every call.
    Fixed(usize),
    /// A formula's value, truncated.
    Formula(FormulaId),
}

impl ColumnIndex {
    pub(crate) fn among(self, scalars: &Scalars) -> usize {
        match self {
            Self::Fixed(index) => index,
            Self::Formula(id) => scalars[id] as usize,
        }
    }
}

/// Where the value of one of a module's uniforms comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UniformSource {
    /// A formula's value, as this type.
    Formula(FormulaId, Type),
    /// The first cell of a partial launch.
    Origin(Axis),
    /// The size of the whole output, in a partial launch.
    Size(Axis),
    /// The low half of [`RandomKey::seed`].
    SeedLow,
    /// The high half of [`RandomKey::seed`].
    SeedHigh,
    /// [`RandomKey::run`].
    Run,
}

/// Where one of a module's inputs comes from.
#[derive(Clone, Copy, Debug)]
pub struct InputSource {
    /// The array's position in the call.
    pub position: usize,
    /// Which term of its [expansion](percell_core::expansion), unless it is the array as it is.
    pub term: Option<usize>,
}

impl InputSource {
    /// The bounds of what the input loads, as `loaded`, from an array of whole numbers within `array`.
    pub fn bounds(self, array: Interval, loaded: Type) -> Bounds {
        match self.term {
            None | Some(0) if loaded.is_integer() => array.bounds(),
            None | Some(0) => Bounds { min: array.min as f32 as i64, max: array.max as f32 as i64 },
            Some(term) => {
                let max = (array.magnitude() / F32_EXACT.powi(term as i32)).ceil() as i64;
                Bounds { min: -max, max }
            }
        }
    }
}

/// Whether an array has more elements than an `f32` can count.
pub(crate) fn is_large(shape: &Shape) -> bool {
    shape.elements() as f64 > F32_EXACT
}

impl Signature {
    /// The call's scalars, if the module is right for it.
    ///
    /// Without `may_measure`, an array whose elements have a known bound is judged by that bound. That
    /// costs nothing, but may refuse a call whose actual elements would fit.
    pub fn admit(&self, call: Call<'_>, may_measure: bool) -> Option<Scalars> {
        let Call { size, origin, values, .. } = call;
        let is_shaped =
            self.partial == origin.is_some()
                && self
                    .size
                    .iter()
                    .zip(size)
                    .all(|(expected, size)| expected.contains(&(size as usize)))
                && self.values.len() == values.len()
                && self.values.iter().zip(values).all(|(expected, &value)| expected.admits(value))
                && self.probe == call.probe
                && self.structures.iter().zip(call.structures).all(|(it, actual)| {
                    Arc::ptr_eq(it, actual.structure) || it == actual.structure
                });
        let mut scalars = is_shaped.then(Scalars::default)?;
        self.formulas.iter().for_each(|it| scalars.push(it, call));
        let admits = self.numbers.iter().all(|&(id, it)| it.admits(scalars[id]))
            && self
                .elements
                .iter()
                .all(|&(at, it)| it.admits(call.survey, at, &scalars, may_measure));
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
            UniformSource::Formula(id, ty) => Scalar::of(ty, scalars[id]),
            UniformSource::Origin(axis) => {
                Scalar::I32(call.origin.map_or(0, |it| it[axis as usize] as i32))
            }
            UniformSource::Size(axis) => Scalar::I32(call.size[axis as usize] as i32),
            UniformSource::SeedLow => (random.seed as u32).into(),
            UniformSource::SeedHigh => ((random.seed >> 32) as u32).into(),
            UniformSource::Run => random.run.into(),
        })
    }

    /// The module's inputs.
    pub fn inputs(&self) -> &[InputSource] {
        &self.inputs
    }
}

impl Expected {
    fn admits(&self, value: Descriptor) -> bool {
        match (self, value) {
            (Self::AnyNumber, Descriptor::Number(_))
            | (Self::AnyBoolean, Descriptor::Boolean(_))
            | (Self::Structure, Descriptor::Structure)
            | (Self::Undefined, Descriptor::Undefined) => true,
            (Self::Exactly(expected), _) => value.scalar() == Some(*expected),
            (Self::Array { ty, view, rank, lengths, large }, Descriptor::Array(actual, shape)) => {
                (*ty, *rank, *large) == (actual.general(), shape.len(), is_large(&shape))
                    && view.is_none_or(|it| it == actual.view)
                    && lengths.iter().zip(shape.iter()).all(|(it, length)| it.contains(length))
            }
            _ => false,
        }
    }
}

impl ExpectedNumber {
    fn admits(self, number: f64) -> bool {
        match self {
            Self::Exactly(expected) => number == expected,
            Self::InClass { class, any_sign } => NumberClass::of(number, any_sign) == class,
        }
    }
}

impl ExpectedElements {
    fn admits(
        self,
        survey: &dyn Survey,
        position: usize,
        scalars: &Scalars,
        may_measure: bool,
    ) -> bool {
        let known = survey.glance(position);
        let measured = |thoroughly| survey.measure(position, thoroughly);
        match self {
            Self::Fractions { wide } => {
                let values = known.unwrap_or_else(|| measured(false));
                values.fractions && values.wide == wide
            }
            Self::Within(class) => match known {
                Some(bound) if bound.is_within(class) => true,
                Some(bound) if bound.fractions || !may_measure => false,
                _ => measured(false).is_within(class),
            },
            Self::Column(column, class) => {
                let column = column.among(scalars);
                (may_measure || !survey.is_remote(position, Some(column)))
                    && survey.column(position, column, usize::MAX).column_class() == class
            }
            Self::Like(..) if !may_measure && survey.is_remote(position, None) => false,
            Self::Like(class, grain) => {
                let may_match =
                    |it: Values| it.fractions == class.fractions && (may_measure || it.fractions);
                known.is_none_or(may_match) && measured(class.fractions).class(grain) == class
            }
        }
    }
}
