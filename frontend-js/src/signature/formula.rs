//! Arithmetic on a call's scalars, which the host does in doubles.

use percell_core::ir::{Intrinsic, eval};
use smallvec::SmallVec;

use super::progression::{Progression, Test};
use super::{Argument, Call};
use crate::graph::{Binary, Leaf, Unary};

/// A formula's place in its list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FormulaId(pub u32);

/// One step, whose operands come earlier in the list. A boolean is 1 or 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Formula {
    Leaf(Leaf),
    /// An element of a constant array.
    Element {
        position: usize,
        index: usize,
    },
    Unary(Unary, FormulaId),
    Binary(Binary, FormulaId, FormulaId),
    Select(FormulaId, FormulaId, FormulaId),
    Library(Intrinsic, SmallVec<[FormulaId; 2]>),
    /// [`Progression::direction`].
    Direction(Progression<FormulaId>),
    /// [`Progression::count`].
    Count(Progression<FormulaId>, Test<FormulaId>),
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
            Formula::Leaf(leaf) => given(leaf, call),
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

fn given(leaf: Leaf, call: Call<'_>) -> f64 {
    match leaf {
        Leaf::Number(bits) => f64::from_bits(bits),
        Leaf::Boolean(truth) => u8::from(truth).into(),
        Leaf::Size(axis) => call.size[axis as usize].into(),
        Leaf::Scalar(position) => match call.values[position] {
            Argument::Number(number) => number,
            Argument::Boolean(truth) => u8::from(truth).into(),
            _ => unreachable!("value {position} is not a scalar"),
        },
        Leaf::Length(position, dimension) => match call.values[position] {
            Argument::Array(_, shape) => shape[usize::from(dimension)] as f64,
            _ => unreachable!("value {position} is not an array"),
        },
        Leaf::Cell(_) | Leaf::Formula { .. } => unreachable!("a formula can't read {leaf:?}"),
    }
}
