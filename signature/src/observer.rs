//! The compiler's only view of a call.

use std::ops::{Range, RangeInclusive};

use percell_core::analysis::Interval;
use percell_core::data::{MAX_ELEMENTS, MAX_RANK};
use percell_core::ir::Axis;
use rustc_hash::FxHashMap;

use crate::class::magnitude_class;
use crate::signature::{Expected, ExpectedNumber, is_large};
use crate::{
    ArrayType, Call, ColumnIndex, Descriptor, ExpectedElements, F32_EXACT, Formula, FormulaId,
    InputSource, MAX_WIDTH, NumberClass, Placed, Probe, Scalars, Signature, Survey, UniformSource,
    Values,
};

const ANY_EXTENT: RangeInclusive<usize> = 0..=usize::MAX;

/// What every signature fixes about a value, so that the compiler learns it for free.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "one variant for each of `Descriptor`'s")]
pub enum Outline {
    Undefined,
    Number,
    Boolean,
    Array(ArrayOutline),
    Structure,
}

/// What every signature fixes about an array.
#[derive(Clone, Copy)]
pub struct ArrayOutline {
    /// Its type, as if it were a plain array. [`Observer::exact_type`] gives the rest.
    pub ty: ArrayType,
    /// How many dimensions it has.
    pub rank: u8,
    /// Whether it has more elements than an `f32` can count.
    pub large: bool,
}

/// One of a call's sizes.
#[derive(Clone, Copy)]
pub enum Extent {
    /// The output's size along an axis.
    Size(Axis),
    /// The length of the array at this position, in a dimension.
    Length(usize, u8),
}

impl ArrayOutline {
    /// No array with this outline has more elements.
    pub fn max_elements(self) -> u32 {
        if self.large { MAX_ELEMENTS as u32 } else { F32_EXACT as u32 }
    }
}

/// Answers questions about a call, and narrows a signature to the calls with the same answers.
pub struct Observer<'a> {
    call: Call<'a>,
    signature: Signature,
    formulas: FxHashMap<Formula, FormulaId>,
    scalars: Scalars,
    /// The first value that the kernel indexed more deeply than its rank allows.
    pub too_shallow: Option<usize>,
    /// Whether the kernel read each value.
    pub read: Vec<bool>,
}

impl<'a> Observer<'a> {
    /// An observer that has answered nothing yet.
    pub fn new(call: Call<'a>) -> Self {
        let expect = |&value: &Descriptor| match value {
            Descriptor::Undefined => Expected::Undefined,
            Descriptor::Number(_) => Expected::AnyNumber,
            Descriptor::Boolean(_) => Expected::AnyBoolean,
            Descriptor::Structure => Expected::Structure,
            Descriptor::Array(ty, shape) => {
                let (rank, large) = (shape.len(), is_large(&shape));
                Expected::Array {
                    ty: ty.general(),
                    view: None,
                    rank,
                    lengths: [ANY_EXTENT; MAX_RANK],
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
                size: [ANY_EXTENT; 3],
                partial: call.origin.is_some(),
                probe: call.probe,
                structures: call.structures.iter().map(|it| it.structure.clone()).collect(),
                values,
                formulas: Vec::new(),
                numbers: Vec::new(),
                elements: Vec::new(),
                uniforms: Vec::new(),
                inputs: Vec::new(),
            },
        }
    }

    /// The signature of a module with these arguments, and the observed call's scalars.
    pub fn finish(
        mut self,
        uniforms: Vec<UniformSource>,
        inputs: Vec<InputSource>,
    ) -> (Signature, Scalars) {
        self.signature
            .elements
            .sort_by_key(|it| !matches!(it.1, ExpectedElements::Fractions { .. }));
        (Signature { uniforms, inputs, ..self.signature }, self.scalars)
    }

    /// The names of the constants, which are the first values of the call.
    pub fn constants(&self) -> &'a [String] {
        self.call.constants
    }

    /// Whether only a part of the output is launched.
    pub fn is_partial(&self) -> bool {
        self.signature.partial
    }

    /// [`Call::arguments`].
    pub fn arguments(&self) -> Range<usize> {
        self.call.arguments()
    }

    /// [`Call::is_constant`].
    pub fn is_constant(&self, position: usize) -> bool {
        self.call.is_constant(position)
    }

    /// [`Call::structures`], which every signature fixes.
    pub fn structures(&self) -> &'a [Placed<'a>] {
        self.call.structures
    }

    /// [`Call::probe`], which every signature fixes.
    pub fn probe(&self) -> Option<Probe> {
        self.call.probe
    }

    /// How many values there are, leaves included.
    pub fn count(&self) -> usize {
        self.call.values.len()
    }

    /// The outline of the value at a position.
    pub fn outline(&self, position: usize) -> Outline {
        match self.call.values[position] {
            Descriptor::Undefined => Outline::Undefined,
            Descriptor::Number(_) => Outline::Number,
            Descriptor::Boolean(_) => Outline::Boolean,
            Descriptor::Structure => Outline::Structure,
            Descriptor::Array(ty, shape) => Outline::Array(ArrayOutline {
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

    /// An array's whole type, with its kind and view.
    pub fn exact_type(&mut self, position: usize) -> ArrayType {
        let (Descriptor::Array(ty, _), Expected::Array { view, .. }) =
            (self.call.values[position], &mut self.signature.values[position])
        else {
            unreachable!("value {position} is not an array")
        };
        *view = Some(ty.view);
        ty
    }

    /// The value of a number or a boolean.
    pub fn exact_scalar(&mut self, position: usize) -> f64 {
        let scalar = self.call.values[position].scalar().expect("the value is a scalar");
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

    /// A formula's value.
    pub fn exact_number(&mut self, id: FormulaId) -> f64 {
        self.signature.numbers.push((id, ExpectedNumber::Exactly(self.scalars[id])));
        self.scalars[id]
    }

    /// Whether a formula is whole, and if so about how large.
    pub fn number_class(&mut self, id: FormulaId, any_sign: bool) -> NumberClass {
        let class = NumberClass::of(self.scalars[id], any_sign);
        self.signature.numbers.push((id, ExpectedNumber::InClass { class, any_sign }));
        class
    }

    /// The arrays' elements. Whatever is taken from them must be passed to [`Self::expect`].
    pub fn survey(&self) -> &'a dyn Survey {
        self.call.survey
    }

    /// [`Survey::column`]. Whatever is taken from it must be passed to [`Self::expect`].
    pub fn column(&self, position: usize, index: ColumnIndex, rows: usize) -> Values {
        self.call.survey.column(position, index.among(&self.scalars), rows)
    }

    /// Records what the module assumes of an array's elements.
    pub fn expect(&mut self, position: usize, elements: ExpectedElements) {
        self.signature.elements.push((position, elements));
    }

    /// Narrows what is expected of an extent to the class that `classify` gives for its actual value.
    fn narrow(
        &mut self,
        extent: Extent,
        classify: impl FnOnce(usize) -> RangeInclusive<usize>,
    ) -> RangeInclusive<usize> {
        let (actual, expected) = match extent {
            Extent::Size(axis) => {
                (self.call.size[axis as usize] as usize, &mut self.signature.size[axis as usize])
            }
            Extent::Length(position, dimension) => {
                let dimension = usize::from(dimension);
                match (self.call.values[position], &mut self.signature.values[position]) {
                    (Descriptor::Array(_, shape), Expected::Array { lengths, .. }) => {
                        (shape[dimension], &mut lengths[dimension])
                    }
                    _ => unreachable!("value {position} is not an array"),
                }
            }
        };
        let (min, max) = classify(actual).into_inner();
        *expected = min.max(*expected.start())..=max.min(*expected.end());
        expected.clone()
    }

    /// A range that holds an extent, and is no wider than a power of four.
    pub fn extent_class(&mut self, extent: Extent) -> RangeInclusive<usize> {
        self.narrow(extent, |actual| {
            let Interval { min, max } = magnitude_class(actual as f64);
            match extent {
                // A size of 1 is a class of its own, so that an unused axis folds away.
                Extent::Size(_) if actual == 1 => 1..=1,
                Extent::Size(_) => (min as usize).max(2)..=max as usize,
                Extent::Length(..) => min as usize..=max as usize,
            }
        })
    }

    /// An extent's value.
    pub fn exact_extent(&mut self, extent: Extent) -> usize {
        *self.narrow(extent, |actual| actual..=actual).start()
    }

    /// Whether an extent is more than `max`.
    pub fn exceeds(&mut self, extent: Extent, max: usize) -> bool {
        let side = |actual| if actual <= max { 0..=max } else { max + 1..=usize::MAX };
        *self.narrow(extent, side).start() > max
    }

    /// A length, if a cell can return an array of it.
    pub fn vector_length(&mut self, extent: Extent) -> Option<usize> {
        let class = self.narrow(extent, |actual| match actual {
            0..=1 => 0..=1,
            2..=MAX_WIDTH => actual..=actual,
            _ => MAX_WIDTH + 1..=usize::MAX,
        });
        Some(*class.start()).filter(|it| (2..=MAX_WIDTH).contains(it))
    }
}
