//! The compiler's only view of a call.

use percell_core::data::{MAX_ELEMENTS, MAX_RANK};
use percell_core::ir::Axis;

use super::{Argument, ArrayType, Call, Expected, Signature, Uniform, is_large, scalar};
use crate::builtins::ArrayKind;
use crate::graph::is_whole;
use crate::numbers::{F32_EXACT, Interval};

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
