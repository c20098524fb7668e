//! The compiler's only view of a call.

use percell_core::data::{MAX_ELEMENTS, MAX_RANK};
use percell_core::ir::Axis;
use rustc_hash::FxHashMap;

use super::{
    Argument, ArrayType, Call, Expected, ExpectedElements, ExpectedNumber, Formula, FormulaId,
    Input, Scalars, Signature, Survey, Uniform, is_large, scalar,
};
use crate::numbers::{F32_EXACT, F64_EXACT, Fact, Interval, Origin};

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
    pub fn max_elements(self) -> u32 {
        if self.large { MAX_ELEMENTS as u32 } else { F32_EXACT as u32 }
    }
}

/// Answers questions about a call, and narrows a signature to the calls with the same answers.
pub(crate) struct Observer<'a> {
    call: Call<'a>,
    signature: Signature,
    formulas: FxHashMap<Formula, FormulaId>,
    scalars: Scalars,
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
                Expected::Array {
                    ty: ty.general(),
                    view: None,
                    rank,
                    lengths: [Interval::ALL; MAX_RANK],
                    large,
                }
            }
        };
        let values = call.values.iter().map(expect).collect();
        Self {
            call,
            formulas: FxHashMap::default(),
            scalars: Scalars::default(),
            too_shallow: None,
            read: vec![false; call.values.len()],
            signature: Signature {
                size: [Interval::ALL; 3],
                partial: call.origin.is_some(),
                values,
                formulas: Vec::new(),
                numbers: Vec::new(),
                elements: Vec::new(),
                uniforms: Vec::new(),
                inputs: Vec::new(),
            },
        }
    }

    pub fn finish(mut self, uniforms: Vec<Uniform>, inputs: Vec<Input>) -> (Signature, Scalars) {
        self.signature
            .elements
            .sort_by_key(|it| !matches!(it.1, ExpectedElements::Fractions { .. }));
        (Signature { uniforms, inputs, ..self.signature }, self.scalars)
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
                ty: ty.general(),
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

    /// An array's type, with what its outline leaves out.
    pub fn exact_type(&mut self, position: usize) -> ArrayType {
        let (Argument::Array(ty, _), Expected::Array { view, .. }) =
            (self.call.values[position], &mut self.signature.values[position])
        else {
            unreachable!("value {position} is not an array")
        };
        *view = Some(ty.view);
        ty
    }

    pub fn exact_scalar(&mut self, position: usize) -> f64 {
        let scalar = scalar(self.call.values[position]).expect("the value is a scalar");
        self.signature.values[position] = Expected::Exactly(scalar);
        scalar.to_f64()
    }

    /// Has the host compute a formula for each call.
    pub fn formula(&mut self, formula: Formula) -> FormulaId {
        *self.formulas.entry(formula).or_insert_with_key(|formula| {
            self.scalars.push(formula, self.call);
            self.signature.formulas.push(formula.clone());
            FormulaId(self.signature.formulas.len() as u32 - 1)
        })
    }

    pub fn exact_number(&mut self, id: FormulaId) -> f64 {
        self.signature.numbers.push((id, ExpectedNumber::Exactly(self.scalars[id])));
        self.scalars[id]
    }

    /// Whether a formula is whole, and if so about how large.
    pub fn number_class(&mut self, id: FormulaId, any_sign: bool) -> Fact {
        let class = number_class(self.scalars[id], any_sign);
        self.signature.numbers.push((id, ExpectedNumber::Like { class, any_sign }));
        class
    }

    /// The arrays' elements. Whatever is taken from them must be passed to [`Self::expect`].
    pub fn survey(&self) -> &'a dyn Survey {
        self.call.survey
    }

    pub fn expect(&mut self, position: usize, elements: ExpectedElements) {
        self.signature.elements.push((position, elements));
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

    /// Whether an extent is more than `most`.
    pub fn exceeds(&mut self, extent: Extent, most: usize) -> bool {
        let (within, beyond) =
            (Interval::new(0.0, most as f64), Interval::new((most + 1) as f64, f64::MAX));
        !self
            .classified(extent, |it| if within.contains(it) { within } else { beyond })
            .within(within)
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

/// What all the numbers that share a program with `number` have in common. With `any_sign`, one that
/// wanders about zero needs no further programs.
pub(super) fn number_class(number: f64, any_sign: bool) -> Fact {
    let fact = Fact::constant(number);
    if fact.range.is_none() {
        return fact;
    }
    let range = class(if any_sign { number.abs().max(1.0) } else { number });
    let range = if any_sign { range.join(range.negated()) } else { range };
    if !fact.integer {
        return Fact { range: Some(range), ..fact };
    }
    // Past the whole numbers that a double can count, a float is as good for all but a hash.
    let origin = if number.abs() <= F64_EXACT { Origin::Integer } else { Origin::Chance };
    let wide = Fact::estimate(Some(range), origin).wide;
    Fact { wide, minus_zero: any_sign || fact.minus_zero, ..Fact::integer(range) }
}

/// The whole numbers of about the same size and the same sign as `number`. Coarser classes would
/// push index arithmetic past 32 bits; finer ones would compile more often.
fn class(number: f64) -> Interval {
    if number == 0.0 {
        return Interval::point(0.0);
    }
    let edges = [i32::MAX.into(), u32::MAX.into(), 2f64.powi(44), F64_EXACT, f64::MAX];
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
