//! Local arrays.

use std::num::NonZeroU32;

use percell_core::Span;
use percell_core::ir::*;

use super::Writer;
use super::code::Expr;

/// A longer array is filled by a loop, which spends iterations that a driver may count.
const LONGEST_FILLED_IN_TURN: u32 = 256;

impl Writer<'_> {
    fn local(&mut self, id: LocalId) -> Expr {
        let (code, Local { ty, length, .. }) = (&mut self.code, self.module[id]);
        *self.locals[id.index()].get_or_insert_with(|| {
            let base = code.scalar_type(ty);
            let ty = code.array_type(base, NonZeroU32::new(length));
            code.variable_of("scratch", ty)
        })
    }

    /// A pointer to an element, and a test unless the index is known to be inside the array.
    fn local_element(&mut self, id: LocalId, index: Value) -> (Expr, Option<Expr>) {
        let (array, length) = (self.local(id), self.module[id].length);
        if let Some(at) =
            self.module.constant(index).and_then(|it| eval::position(it, length as usize))
        {
            return (self.code.member(array, at as u32), None);
        }
        let (index, is_inside) = self.confine(index, length);
        (self.code.element(array, index), Some(is_inside))
    }

    pub(super) fn load_local(&mut self, id: LocalId, index: Value) -> Expr {
        let (pointer, is_inside) = self.local_element(id, index);
        let element = self.code.load(pointer);
        let Some(is_inside) = is_inside else { return element };
        let ty = self.module[id].ty;
        let zero = if ty == Type::F32 { self.hidden(0.0f32) } else { self.code.zero(ty) };
        self.code.select(is_inside, element, zero)
    }

    pub(super) fn store(&mut self, id: LocalId, index: Value, value: Value) {
        let ((pointer, is_inside), value) = (self.local_element(id, index), self.value(value));
        is_inside.inspect(|_| self.code.open());
        self.code.store(pointer, value);
        is_inside.inspect(|&it| self.code.close_if(it));
    }

    pub(super) fn fill(&mut self, id: LocalId, value: Value, span: Span) {
        let (array, value, length) = (self.local(id), self.value(value), self.module[id].length);
        if length <= LONGEST_FILLED_IN_TURN {
            for at in 0..length {
                let pointer = self.code.member(array, at);
                self.code.store(pointer, value);
            }
            return;
        }
        let count = self.code.literal(length.cast_signed());
        self.counted(count, span, |this, index| {
            let pointer = this.code.element(array, index);
            this.code.store(pointer, value);
        });
    }
}
