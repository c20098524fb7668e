//! Arithmetic on a call's scalars, which the host does in doubles.

use percell_core::ir::{Axis, Intrinsic, Scalar, eval};
use smallvec::SmallVec;

use crate::{Binary, Call, Descriptor, ExitTest, Progression, Unary};

/// The longest constant array whose elements a formula may read, such as `[low, high, step]`.
pub const MAX_SCALAR_ELEMENTS: usize = 64;

/// A formula's place in its signature's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FormulaId(pub(crate) u32);

/// One operation, whose operands come earlier in the list. A boolean is 1 or 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    /// A number or a boolean that is the same in every call.
    Constant(Scalar),
    /// The output's size.
    Size(Axis),
    /// The number or boolean at this position in the call.
    Scalar(usize),
    /// The length of the array at this position, in a dimension.
    Length(usize, u8),
    /// An element of a constant array of at most [`MAX_SCALAR_ELEMENTS`].
    Element {
        /// The array's position in the call.
        position: usize,
        /// The element's index.
        index: usize,
    },
    /// An operator on one number.
    Unary(Unary, FormulaId),
    /// An operator on two numbers.
    Binary(Binary, FormulaId, FormulaId),
    /// The second if the first isn't 0, and otherwise the third.
    Select(FormulaId, FormulaId, FormulaId),
    /// A function of the math library, in doubles.
    Library(Intrinsic, SmallVec<[FormulaId; 2]>),
    /// [`Progression::direction`].
    Direction(Progression<FormulaId>),
    /// [`Progression::count`].
    Count(Progression<FormulaId>, ExitTest<FormulaId>),
}

/// The value of each formula in one call.
#[derive(Clone, Debug, Default)]
pub struct Scalars(SmallVec<[f64; 8]>);

impl std::ops::Index<FormulaId> for Scalars {
    type Output = f64;

    fn index(&self, id: FormulaId) -> &f64 {
        &self.0[id.0 as usize]
    }
}

impl Scalars {
    /// Computes the next formula of a list.
    pub(crate) fn push(&mut self, formula: &Formula, call: Call<'_>) {
        let number = match *formula {
            Formula::Constant(scalar) => scalar.to_f64(),
            Formula::Size(axis) => call.size[axis as usize].into(),
            Formula::Scalar(position) => {
                call.values[position].scalar().expect("the value is a scalar").to_f64()
            }
            Formula::Length(position, dimension) => match call.values[position] {
                Descriptor::Array(_, shape) => shape[usize::from(dimension)] as f64,
                _ => unreachable!("value {position} is not an array"),
            },
            Formula::Element { position, index } => call.survey.element(position, index),
            Formula::Unary(op, a) => op.apply(self[a]),
            Formula::Binary(op, a, b) => op.apply(self[a], self[b]),
            Formula::Select(condition, a, b) => self[if self[condition] != 0.0 { a } else { b }],
            Formula::Library(function, ref operands) => {
                let operands: SmallVec<[_; 2]> = operands.iter().map(|&it| self[it]).collect();
                eval::call(function, &operands).to_f64()
            }
            Formula::Direction(terms) => terms.map(|it| self[it]).direction(),
            Formula::Count(terms, test) => terms.map(|it| self[it]).count(test.map(|it| self[it])),
        };
        self.0.push(number);
    }
}
