//! Local arrays, in variables or [spilled](crate::spill).

use std::num::NonZeroU32;

use naga::BinaryOperator::{Add, Multiply};
use naga::BuiltIn;
use percell_core::Span;
use percell_core::ir::*;

use super::Writer;
use super::code::Expr;
use crate::grid::GROUP_SIZE;
use crate::spill::FILLED_AT_ONCE;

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
        if let Some(at) =
            self.module.constant(index).and_then(|it| eval::position(it, length as usize))
        {
            return (self.code.literal(at as u32), None);
        }
        let (index, is_inside) = self.confine(index, length);
        (index, Some(is_inside))
    }

    fn word_of(&mut self, id: LocalId, value: Value) -> Expr {
        let element = self.value(value);
        if self.module[id].ty == Type::U32 {
            element
        } else {
            self.code.bitcast(Type::U32, element)
        }
    }

    pub(super) fn load_local(&mut self, id: LocalId, index: Value) -> Expr {
        let ((index, is_inside), ty) = (self.local_index(id, index), self.module[id].ty);
        let element = if let Some(start) = self.spill.start(id) {
            let index = self.spilled(start, index);
            let word = self.load_word(self.plan.spill(), index);
            self.typed(ty, word)
        } else {
            let array = self.local(id);
            let pointer = self.code.element(array, index);
            self.code.load(pointer)
        };
        let Some(is_inside) = is_inside else { return element };
        let zero = if ty == Type::F32 { self.hidden(0.0f32) } else { self.code.zero(ty) };
        self.code.select(is_inside, element, zero)
    }

    pub(super) fn store(&mut self, id: LocalId, index: Value, value: Value) {
        let (index, is_inside) = self.local_index(id, index);
        is_inside.inspect(|_| self.code.open());
        if let Some(start) = self.spill.start(id) {
            let (index, word) = (self.spilled(start, index), self.word_of(id, value));
            self.store_word(self.plan.spill(), index, word);
        } else {
            let (array, value) = (self.local(id), self.value(value));
            let pointer = self.code.element(array, index);
            self.code.store(pointer, value);
        }
        is_inside.inspect(|&it| self.code.close_if(it));
    }

    pub(super) fn fill(&mut self, id: LocalId, value: Value, span: Span) {
        let length = self.module[id].length;
        let Some(start) = self.spill.start(id) else {
            let (array, value) = (self.local(id), self.value(value));
            for at in 0..length {
                let pointer = self.code.member(array, at);
                self.code.store(pointer, value);
            }
            return;
        };
        // Several at a time, as a driver may count the iterations.
        let count = self.code.literal(length.div_ceil(FILLED_AT_ONCE).cast_signed());
        // Seeing the count, a driver unrolls the loop, and then takes seconds over the stores.
        let zero = self.hidden(0);
        let (count, word) = (self.code.binary(count, Add, zero), self.word_of(id, value));
        self.counted(count, span, |this, turn| {
            let turn = this.code.bitcast(Type::U32, turn);
            let first = this.code.by(turn, Multiply, FILLED_AT_ONCE);
            let first = this.spilled(start, first);
            for at in 0..FILLED_AT_ONCE {
                let index = this.code.by(first, Add, at * STEP);
                this.store_word(this.plan.spill(), index, word);
            }
        });
    }
}
