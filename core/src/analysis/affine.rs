//! The integers that change by a fixed step from one cell to the next.

use super::Uniformity;
use super::flow::DataFlow;
use crate::ir::*;

/// What an integer gains, with wrapping, from one cell to the next along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slope {
    /// This much.
    Constant(i32),
    /// An amount that is uniform along the axis, but only known at run time.
    Uniform,
}

/// Which integers are affine in one coordinate. An index with a slope of 1 reads contiguous memory.
///
/// Cells are compared as in [`Uniformity`].
#[derive(Clone, Debug)]
pub struct Affine {
    facts: Vec<SlopeFact>,
}

/// What is known of a value's slope, in the order in which the solver raises it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SlopeFact {
    Unreached,
    Sloped(Slope),
    Irregular,
}

const FLAT: SlopeFact = SlopeFact::Sloped(Slope::Constant(0));

impl Affine {
    /// Analyses a valid module, in time that is linear in its size.
    pub fn along(axis: Axis, module: &Module, uniformity: &Uniformity) -> Self {
        let flow = DataFlow::of(module);
        let uniform = |value| uniformity.is_uniform_along(value, axis);
        let factor = |value| {
            let constant = module.constant(value).map(|it| Slope::Constant(it.bits() as i32));
            SlopeFact::Sloped(constant.unwrap_or(Slope::Uniform))
        };
        let facts = flow.solve(SlopeFact::Unreached, |value, facts| {
            let fact = |it: Value| facts[it.index()];
            let found = match module.definition(value) {
                _ if uniform(value) => FLAT,
                _ if !module.ty(value).is_integer() => SlopeFact::Irregular,
                Definition::Ambient(_) => SlopeFact::Sloped(Slope::Constant(1)),
                Definition::Op(op) => match *op {
                    Op::Unary(Unary::Negate | Unary::Not, a) => {
                        FLAT.with(fact(a), i32::wrapping_sub)
                    }
                    Op::Binary(Binary::Add, a, b) => fact(a).with(fact(b), i32::wrapping_add),
                    Op::Binary(Binary::Subtract, a, b) => fact(a).with(fact(b), i32::wrapping_sub),
                    Op::Binary(Binary::Multiply, a, b) if uniform(a) || uniform(b) => {
                        let (a, b) = if uniform(b) { (a, b) } else { (b, a) };
                        fact(a).with(factor(b), i32::wrapping_mul)
                    }
                    Op::Binary(Binary::ShiftLeft, a, b) if uniform(b) => {
                        fact(a).with(factor(b), |slope, count| slope << (count & 31))
                    }
                    Op::Bitcast(_, a) => fact(a),
                    Op::Select(condition, a, b) if uniform(condition) => fact(a).join(fact(b)),
                    _ => SlopeFact::Irregular,
                },
                Definition::Bound if flow.merge(value).control.is_none_or(uniform) => {
                    let choices = flow.merge(value).choices.iter().map(|&it| fact(it));
                    choices.fold(SlopeFact::Unreached, SlopeFact::join)
                }
                Definition::Bound => SlopeFact::Irregular,
            };
            found.join(fact(value))
        });
        Self { facts }
    }

    /// A value's slope, if it is affine. That of a uniform value of any type is 0.
    pub fn slope(&self, value: Value) -> Option<Slope> {
        match self.facts[value.index()] {
            SlopeFact::Sloped(slope) => Some(slope),
            SlopeFact::Unreached | SlopeFact::Irregular => None,
        }
    }
}

impl SlopeFact {
    /// What holds of a value that is one or the other.
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unreached, fact) | (fact, Self::Unreached) => fact,
            _ if self == other => self,
            (Self::Sloped(_), Self::Sloped(_)) => Self::Sloped(Slope::Uniform),
            _ => Self::Irregular,
        }
    }

    /// What holds of a value whose slope is a function of two others.
    fn with(self, other: Self, function: impl Fn(i32, i32) -> i32) -> Self {
        match (self, other) {
            (Self::Irregular, _) | (_, Self::Irregular) => Self::Irregular,
            (Self::Unreached, _) | (_, Self::Unreached) => Self::Unreached,
            (Self::Sloped(Slope::Constant(a)), Self::Sloped(Slope::Constant(b))) => {
                Self::Sloped(Slope::Constant(function(a, b)))
            }
            _ => Self::Sloped(Slope::Uniform),
        }
    }
}
