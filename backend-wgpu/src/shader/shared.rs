//! The arrays that a work group [shares](Sharing), and the blocks that fill them.

use std::num::NonZeroU32;

use naga::BinaryOperator::{Add, Multiply};
use naga::{Barrier, BuiltIn};
use percell_core::ir::*;
use percell_core::passes::{GROUP_SIDE, Sharing};

use super::Writer;
use super::code::Expr;

impl Writer<'_> {
    pub(super) fn declare_shared(&mut self) {
        let (Some(_), code) = (self.sharing, &mut self.code) else { return };
        let ty = code.triple_type();
        let place = code.built_in("place", BuiltIn::LocalInvocationId, ty);
        self.place = (0..2).map(|axis| code.member(place, axis)).collect();
        for (local, pointer) in self.module.locals().iter().zip(&mut self.locals) {
            let base = code.scalar_type(local.ty);
            let ty = code.array_type(base, NonZeroU32::new(GROUP_SIDE * Sharing::pitch(local)));
            *pointer = Some(code.work_group_variable("staged", ty));
        }
    }

    /// A pointer to an element of a local array, if that is shared.
    pub(super) fn shared_element(&mut self, id: LocalId, index: Value) -> Option<Expr> {
        let axis = self.sharing?.arrays[id.index()];
        let copy = self.place[usize::from(axis == Axis::X)];
        let (index, start) =
            (self.bits(index), self.code.by(copy, Multiply, Sharing::pitch(&self.module[id])));
        let index = self.code.binary(start, Add, index);
        Some(self.code.element(self.locals[id.index()]?, index))
    }

    /// Writes this invocation's part of a loop, and returns true, if the group runs it together.
    pub(super) fn shared_loop(&mut self, it: &For) -> bool {
        let Some(axis) = self.sharing.and_then(|all| all.axis_of(it)) else { return false };
        self.values[it.index.index()] =
            Some(self.code.bitcast(Type::I32, self.place[axis as usize]));
        self.block(&it.body);
        true
    }

    /// Writes a barrier, if a block fills shared arrays.
    pub(super) fn barrier_of(&mut self, block: &Block) {
        if self.sharing.is_some_and(|it| it.is_stage(block)) {
            self.code.push(naga::Statement::ControlBarrier(Barrier::WORK_GROUP));
        }
    }
}
