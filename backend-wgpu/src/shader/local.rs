//! Local arrays, in variables or [spilled](crate::spill).

use std::num::NonZeroU32;

use naga::BinaryOperator::{Add, Less, Multiply};
use naga::BuiltIn;
use percell_core::ir::*;

use super::Writer;
use super::code::Expr;
use crate::grid::GROUP_SIZE;
use crate::uniform::Uniform;

/// How far a spilled element is from the next.
const STEP: u32 = GROUP_SIZE as u32;

impl Writer<'_> {
    /// Finds the invocation's first word in the buffer, if anything is spilled.
    pub(super) fn locate_spill(&mut self, index_in_group: Expr) {
        let (code, share) = (&mut self.code, self.spill.group_words());
        if share == 0 {
            return;
        }
        let ty = code.triple_type();
        let group = code.built_in("group", BuiltIn::WorkGroupId, ty);
        let groups = code.built_in("groups", BuiltIn::NumWorkGroups, ty);
        let mut index = code.member(group, 2);
        for axis in [1, 0] {
            let (length, within) = (code.member(groups, axis), code.member(group, axis));
            let start = code.binary(index, Multiply, length);
            index = code.binary(start, Add, within);
        }
        let start = code.by(index, Multiply, share as u32);
        let first = code.binary(start, Add, index_in_group);
        self.first_spilled = Some(code.name(first, "first_spilled"));
    }

    /// The index in the buffer of an element of the array at `start`.
    fn spilled(&mut self, start: u32, index: Expr) -> Expr {
        let at = self.code.by(index, Add, start);
        let offset = self.code.by(at, Multiply, STEP);
        self.code.binary(self.first_spilled.expect("an array is spilled"), Add, offset)
    }

    fn local(&mut self, id: LocalId) -> Expr {
        let (code, Local { ty, length, .. }) = (&mut self.code, self.module[id]);
        *self.locals[id.index()].get_or_insert_with(|| {
            let base = code.scalar_type(ty);
            let ty = code.array_type(base, NonZeroU32::new(length));
            code.variable_of("scratch", ty)
        })
    }

    /// An element's index, and a test unless that is known to be inside the array.
    fn local_index(&mut self, id: LocalId, index: Value) -> (Expr, Option<Expr>) {
        let length = self.module[id].length;
        let range = self.ranges.as_ref().map(|it| it.get(index));
        let index = self.bits(index);
        if range.is_some_and(|it| it.is_within(0.0, f64::from(length - 1))) {
            return (index, None);
        }
        let is_inside = self.code.by(index, Less, length);
        (self.or_zero(Some(is_inside), index), Some(self.code.name(is_inside, "inside")))
    }

    pub(super) fn load_local(&mut self, id: LocalId, index: Value) -> Expr {
        if let Some(pointer) = self.shared_element(id, index) {
            return self.code.load(pointer);
        }
        let ((index, is_inside), ty) = (self.local_index(id, index), self.module[id].ty);
        let element = if let Some(start) = self.spill.start(id) {
            let index = self.spilled(start, index);
            let word = self.load_word(self.key.spill(), index);
            self.typed(ty, word)
        } else {
            let array = self.local(id);
            let pointer = self.code.element(array, index);
            self.code.load(pointer)
        };
        let Some(is_inside) = is_inside else { return element };
        let opaque = Uniform::Opaque(0.0f32.into());
        let zero = if ty == Type::F32 { self.uniform(opaque) } else { self.code.zero(ty) };
        self.code.select(is_inside, element, zero)
    }

    pub(super) fn store(&mut self, id: LocalId, index: Value, value: Value) {
        if let Some(pointer) = self.shared_element(id, index) {
            let value = self.value(value);
            return self.code.store(pointer, value);
        }
        let (index, is_inside) = self.local_index(id, index);
        is_inside.inspect(|_| self.code.open());
        self.store_inside(id, index, value);
        is_inside.inspect(|&it| self.code.close_if(it));
    }

    pub(super) fn fill(&mut self, id: LocalId, value: Value) {
        for at in 0..self.module[id].length {
            let index = self.code.literal(at);
            self.store_inside(id, index, value);
        }
    }

    fn store_inside(&mut self, id: LocalId, index: Expr, value: Value) {
        if let Some(start) = self.spill.start(id) {
            let (index, word) = (self.spilled(start, index), self.bits(value));
            self.store_word(self.key.spill(), index, word);
        } else {
            let (array, value) = (self.local(id), self.value(value));
            let pointer = self.code.element(array, index);
            self.code.store(pointer, value);
        }
    }
}
