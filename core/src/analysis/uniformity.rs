//! The axes along which each value can change.

use super::flow::DataFlow;
use crate::ir::*;

const EVERY_AXIS: u8 = 0b111;

/// Which values are the same in neighbouring cells.
///
/// A value is *uniform along an axis* if cells that differ only in that coordinate agree on it,
/// whenever they compute it in the same iteration of every loop around it. So the counter of a loop
/// that cells leave at different times is uniform inside the loop, though not as its result.
#[derive(Clone, Debug)]
pub struct Uniformity {
    /// For each value, one bit for each axis along which it may change.
    varies: Vec<u8>,
}

impl Uniformity {
    /// Analyses a valid module, in time that is linear in its size.
    pub fn of(module: &Module) -> Self {
        let flow = DataFlow::of(module);
        let varies = flow.solve(0, |value, varies| {
            let union = |axes, it: &Value| axes | varies[it.index()];
            match module.definition(value) {
                Definition::Ambient(Ambient::Cell(axis)) => 1 << *axis as u8,
                Definition::Ambient(_) => 0,
                Definition::Op(Op::LoadLocal(..)) => EVERY_AXIS,
                Definition::Op(op) => op.operands().iter().fold(0, union),
                Definition::Bound => {
                    let merge = flow.merge(value);
                    merge.choices.iter().chain(&merge.control).fold(0, union)
                }
            }
        });
        Self { varies }
    }

    /// Whether a value is uniform along an axis.
    pub fn is_uniform_along(&self, value: Value, axis: Axis) -> bool {
        self.varies[value.index()] & 1 << axis as u8 == 0
    }

    /// Whether a value is uniform along every axis.
    pub fn is_uniform(&self, value: Value) -> bool {
        self.varies[value.index()] == 0
    }
}
