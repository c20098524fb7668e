//! The arrays that a work group [shares](Sharing), and the blocks that fill them.

use percell_core::ir::*;
use percell_core::passes::{GROUP_SIDE, Sharing};

use super::expression::Expression;
use super::{Writer, type_name};

/// An invocation's place in its group.
fn place(axis: Axis) -> String {
    format!("int(gl_LocalInvocationID.{})", ["x", "y"][axis as usize])
}

impl Writer<'_> {
    /// An element of a local array, if that is shared.
    pub(super) fn shared_element(&mut self, id: LocalId, index: Value) -> Option<String> {
        let (axis, local) = (self.variant.sharing.as_ref()?.arrays[id.index()], &self.module[id]);
        let (name, pitch) = (format!("shared{}", id.index()), Sharing::pitch(local));
        self.global(format!("shared {} {name}[{}];", type_name(local.ty), GROUP_SIDE * pitch));
        let copy = place(if axis == Axis::X { Axis::Y } else { Axis::X });
        Some(format!("{name}[{copy} * {pitch} + {}]", self.value(index).operand()))
    }

    /// Writes this invocation's part of a loop, and returns true, if the group runs it together.
    pub(super) fn shared_loop(&mut self, it: &For) -> bool {
        let Some(axis) = self.variant.sharing.as_ref().and_then(|all| all.axis_of(it)) else {
            return false;
        };
        let index = self.variable("i", "int", &place(axis));
        self.values[it.index.index()] = Some(Expression::atom(index));
        self.block(&it.body);
        true
    }

    /// Writes a barrier, if a block fills shared arrays.
    pub(super) fn barrier_of(&mut self, block: &Block) {
        if self.variant.sharing.as_ref().is_some_and(|it| it.is_stage(block)) {
            self.line("memoryBarrierShared();\nbarrier();");
        }
    }
}
