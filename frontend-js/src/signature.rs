//! What a compiled kernel assumes of a call.
//!
//! The compiler learns about a call only through an [`Observer`], which writes down each answer it
//! gives. The module is right for every call that would have given the same answers, so the one
//! [`Signature`] is both the cache's key and the check of the arguments.

use percell_core::data::{Element, MAX_ELEMENTS, MAX_RANK, Shape};
use percell_core::ir::{Axis, Scalar, Type};

use crate::builtins::ArrayKind;
use crate::graph::is_whole;
use crate::numbers::{F32_EXACT, Interval};

/// An argument or a constant, without an array's elements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    /// Nothing, so that a default applies.
    Undefined,
    /// A number.
    Number(f64),
    /// A boolean.
    Boolean(bool),
    /// An array.
    Array(ArrayType, Shape),
}

/// How a kernel sees an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayType {
    /// As they are.
    Plain(Element),
    /// Bytes of shape `[height][width][4]`, seen as 0 to 1 with row 0 at the bottom.
    Image {
        /// Whether the top row is stored first.
        top_first: bool,
    },
}

impl ArrayType {
    /// How they are stored.
    pub fn element(self) -> Element {
        match self {
            Self::Plain(element) => element,
            Self::Image { .. } => Element::U8,
        }
    }
}

/// A call of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The output's size along x, y and z.
    pub size: [u32; 3],
    /// The first cell, if only a part of the output is launched.
    pub origin: Option<[u32; 3]>,
    /// The names of the constants.
    pub constants: &'a [String],
    /// The constants in that order, and then the arguments.
    pub values: &'a [Argument],
}

/// The key of `Math.random()` for one run.
#[derive(Clone, Copy, Debug)]
pub struct RandomKey {
    /// The kernel's seed.
    pub seed: u64,
    /// How many runs came before this one.
    pub run: u32,
}

/// The calls that a module is right for, and how to pass them.
///
/// The module's inputs are the call's arrays, in order.
#[derive(Clone, Debug)]
pub struct Signature {
    size: [Interval; 3],
    partial: bool,
    values: Vec<Expected>,
    uniforms: Vec<Uniform>,
}

#[derive(Clone, Debug)]
enum Expected {
    Undefined,
    AnyNumber,
    Fraction,
    Whole(Interval),
    AnyBoolean,
    Exactly(Scalar),
    Array { ty: ArrayType, rank: usize, lengths: [Interval; MAX_RANK], large: bool },
}

/// Where a uniform's value comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Uniform {
    Value(usize, Type),
    /// The first cell of a part, and the size of the whole.
    Origin(Axis),
    Size(Axis),
    SeedLow,
    SeedHigh,
    Run,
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

/// The whole numbers of about the same size and the same sign as `number`. Coarser classes would
/// push index arithmetic past 32 bits; finer ones would compile more often.
fn class(number: f64) -> Interval {
    if number == 0.0 {
        return Interval::point(0.0);
    }
    let edges = [i32::MAX.into(), u32::MAX.into(), 2f64.powi(53), f64::MAX];
    let mut least = 1.0;
    for most in (4..=30).step_by(2).map(|bits| f64::from(1 << bits)).chain(edges) {
        if number.abs() <= most {
            let class = Interval::new(least, most);
            return if number < 0.0 { class.negated() } else { class };
        }
        least = most + 1.0;
    }
    Interval::ALL
}

impl Signature {
    /// Whether the module is right for a call.
    pub fn admits(&self, Call { size, origin, values, .. }: Call<'_>) -> bool {
        self.partial == origin.is_some()
            && self.size.iter().zip(size).all(|(expected, size)| expected.contains(size.into()))
            && self.values.len() == values.len()
            && self.values.iter().zip(values).all(|(expected, &value)| expected.admits(value))
    }

    /// The module's uniforms for a call that it admits.
    pub fn uniforms(&self, call: Call<'_>, random: RandomKey) -> impl Iterator<Item = Scalar> {
        self.uniforms.iter().map(move |&uniform| match uniform {
            Uniform::Value(position, ty) => {
                Scalar::of(ty, scalar(call.values[position]).map_or(0.0, Scalar::to_f64))
            }
            Uniform::Origin(axis) => {
                Scalar::I32(call.origin.map_or(0, |it| it[axis as usize] as i32))
            }
            Uniform::Size(axis) => Scalar::I32(call.size[axis as usize] as i32),
            Uniform::SeedLow => (random.seed as u32).into(),
            Uniform::SeedHigh => ((random.seed >> 32) as u32).into(),
            Uniform::Run => random.run.into(),
        })
    }
}

impl Expected {
    fn admits(&self, value: Argument) -> bool {
        match (self, value) {
            (Self::AnyNumber, Argument::Number(_)) | (Self::AnyBoolean, Argument::Boolean(_)) => {
                true
            }
            (Self::Undefined, Argument::Undefined) => true,
            (Self::Fraction, Argument::Number(number)) => !is_whole(number),
            (Self::Whole(class), Argument::Number(it)) => is_whole(it) && class.contains(it),
            (Self::Exactly(expected), _) => scalar(value) == Some(*expected),
            (Self::Array { ty, rank, lengths, large }, Argument::Array(actual, shape)) => {
                (*ty, *rank, *large) == (actual, shape.len(), is_large(&shape))
                    && lengths.iter().zip(shape.iter()).all(|(it, &n)| it.contains(n as f64))
            }
            _ => false,
        }
    }
}

/// What the compiler may know of any value in a call.
#[derive(Clone, Copy)]
pub(crate) enum Outline {
    Undefined,
    Number,
    Boolean,
    Array(ArrayOutline),
}

#[derive(Clone, Copy)]
pub(crate) struct ArrayOutline {
    pub ty: ArrayType,
    pub rank: u8,
    /// Whether it has more elements than an `f32` can count.
    pub large: bool,
}

impl ArrayOutline {
    /// The kind of array that `slice` and `map` make of a row at `depth`. Only in `double`
    /// precision does the type of a float show.
    pub fn copied_as(self, depth: u8, double: bool) -> ArrayKind {
        match self.ty {
            ArrayType::Plain(element)
                if depth + 1 == self.rank && (double || element.bounds().is_some()) =>
            {
                ArrayKind::Typed(element)
            }
            _ => ArrayKind::Plain,
        }
    }

    pub fn max_elements(self) -> u32 {
        if self.large { MAX_ELEMENTS as u32 } else { F32_EXACT as u32 }
    }
}

/// Answers questions about a call, and narrows a signature to the calls with the same answers.
pub(crate) struct Observer<'a> {
    call: Call<'a>,
    signature: Signature,
    /// The first value that was indexed when only a number was left of it.
    pub too_shallow: Option<usize>,
    /// Whether each value was read.
    pub read: Vec<bool>,
}

impl<'a> Observer<'a> {
    pub fn new(call: Call<'a>) -> Self {
        let expect = |&value: &Argument| match value {
            Argument::Undefined => Expected::Undefined,
            Argument::Number(_) => Expected::AnyNumber,
            Argument::Boolean(_) => Expected::AnyBoolean,
            Argument::Array(ty, shape) => {
                let (rank, large) = (shape.len(), is_large(&shape));
                Expected::Array { ty, rank, lengths: [Interval::ALL; MAX_RANK], large }
            }
        };
        let values = call.values.iter().map(expect).collect();
        Self {
            call,
            too_shallow: None,
            read: vec![false; call.values.len()],
            signature: Signature {
                size: [Interval::ALL; 3],
                partial: call.origin.is_some(),
                values,
                uniforms: Vec::new(),
            },
        }
    }

    pub fn finish(self, uniforms: Vec<Uniform>) -> Signature {
        Signature { uniforms, ..self.signature }
    }

    pub fn constants(&self) -> &'a [String] {
        self.call.constants
    }

    /// Whether only a part of the output is launched.
    pub fn is_partial(&self) -> bool {
        self.signature.partial
    }

    /// How many constants and arguments there are.
    pub fn count(&self) -> usize {
        self.call.values.len()
    }

    pub fn outline(&self, position: usize) -> Outline {
        match self.call.values[position] {
            Argument::Undefined => Outline::Undefined,
            Argument::Number(_) => Outline::Number,
            Argument::Boolean(_) => Outline::Boolean,
            Argument::Array(ty, shape) => Outline::Array(ArrayOutline {
                ty,
                rank: shape.len() as u8,
                large: is_large(&shape),
            }),
        }
    }

    /// The outline of a value that is known to be an array.
    pub fn array(&self, position: usize) -> ArrayOutline {
        match self.outline(position) {
            Outline::Array(array) => array,
            _ => unreachable!("value {position} is not an array"),
        }
    }

    pub fn exact_scalar(&mut self, position: usize) -> f64 {
        let scalar = scalar(self.call.values[position]).expect("the value is a scalar");
        self.signature.values[position] = Expected::Exactly(scalar);
        scalar.to_f64()
    }

    /// A number's class, if it is whole.
    pub fn whole_class(&mut self, position: usize) -> Option<Interval> {
        let Argument::Number(number) = self.call.values[position] else { return None };
        let class = is_whole(number).then(|| class(number));
        self.signature.values[position] = class.map_or(Expected::Fraction, Expected::Whole);
        class
    }

    /// A length or a size, and what is expected of it.
    fn extent(&mut self, extent: Extent) -> (f64, &mut Interval) {
        match extent {
            Extent::Size(axis) => {
                (self.call.size[axis as usize].into(), &mut self.signature.size[axis as usize])
            }
            Extent::Length(position, dimension) => {
                let dimension = usize::from(dimension);
                match (self.call.values[position], &mut self.signature.values[position]) {
                    (Argument::Array(_, shape), Expected::Array { lengths, .. }) => {
                        (shape[dimension] as f64, &mut lengths[dimension])
                    }
                    _ => unreachable!("value {position} is not an array"),
                }
            }
        }
    }

    /// The interval that `classify` puts an extent in.
    fn classified(&mut self, extent: Extent, classify: impl FnOnce(f64) -> Interval) -> Interval {
        let (actual, expected) = self.extent(extent);
        let class = classify(actual);
        *expected = expected.meet(class).unwrap_or(class);
        *expected
    }

    pub fn extent_class(&mut self, extent: Extent) -> Interval {
        self.classified(extent, |actual| match extent {
            // An axis that isn't there costs nothing if it has its own class.
            Extent::Size(_) if actual == 1.0 => Interval::point(1.0),
            Extent::Size(_) => Interval { min: class(actual).min.max(2.0), ..class(actual) },
            Extent::Length(..) => class(actual),
        })
    }

    pub fn exact_extent(&mut self, extent: Extent) -> usize {
        self.classified(extent, Interval::point).min as usize
    }

    /// A length, if it is that of a vector.
    pub fn vector_length(&mut self, extent: Extent) -> Option<usize> {
        let class = self.classified(extent, |actual| match actual {
            ..2.0 => Interval::new(0.0, 1.0),
            2.0..=4.0 => Interval::point(actual),
            _ => Interval::new(5.0, f64::MAX),
        });
        (2.0..=4.0).contains(&class.min).then_some(class.min as usize)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Extent {
    Size(Axis),
    Length(usize, u8),
}
