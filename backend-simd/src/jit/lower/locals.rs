//! Lowers local arrays.
//!
//! Each vector of a step has its own copy of an array: a *plane*, with one slot for each element.
//! An array of `F64`s has a plane for the low words and one for the high. A plane ends with two
//! more slots: zeros for loads that are out of bounds, and a discard slot for stores that are.

use percell_core::ir::{Binary, Comparison, LocalId, Type, Value};

use super::{BELOW, LESS, Lowering, compare};
use crate::jit::function::*;
use crate::jit::lir::{Integer, Op};

/// An array longer than this is filled by a loop.
const MAX_UNROLLED_FILL: u32 = 16;

fn words(ty: Type) -> usize {
    if ty == Type::F64 { 2 } else { 1 }
}

impl Lowering<'_> {
    pub fn declare_locals(&mut self) {
        for local in self.module.locals() {
            let (first, slots) = (self.local_slots, local.length as usize + 2);
            let planes = words(local.ty) * self.step.vectors();
            self.locals.push(first);
            self.local_slots += planes * slots;
            let inputs = [self.b.argument(Class::Scalar, Argument::Locals), self.b.words(0)];
            for plane in 0..planes {
                let offset =
                    (first + plane * slots + local.length as usize) as i32 * self.b.vector_bytes();
                self.b.effect(Op::Store { offset, components: 1 }, &inputs);
            }
        }
    }

    /// The offset in bytes of the plane for one vector and one word of the elements.
    fn plane(&self, local: LocalId, at: usize, word: usize) -> i32 {
        let (it, first) = (&self.module[local], self.locals[local.index()]);
        (first + (at * words(it.ty) + word) * (it.length as usize + 2)) as i32
            * self.b.vector_bytes()
    }

    /// A pointer that, with a plane's offset, reaches the slot of a scalar index. An index that is
    /// out of bounds gets slot `missed`.
    fn slot(&mut self, local: LocalId, index: Var, missed: u32) -> Var {
        let [length, missed] =
            [self.module[local].length, missed].map(|it| self.b.immediate(it as i32));
        let slot = self.b.op(Op::Choose(BELOW), &[index, length, index, missed]);
        let start = self.b.argument(Class::Scalar, Argument::Locals);
        self.b.op(Op::Offset(self.b.vector_bytes()), &[start, slot])
    }

    /// The position within a plane of each lane's own word, given each lane's slot.
    fn positions(&mut self, slots: Var) -> Var {
        let firsts = self.shift(Binary::ShiftLeft, Type::I32, slots, self.step.lanes.ilog2());
        let lanes = self.b.constant(Class::Vector, |lane| lane);
        self.integer(Binary::Add, firsts, lanes)
    }

    /// One vector of a value, or its low words and its high words if it is an `F64`.
    pub fn words_of(&mut self, value: Value, at: usize) -> Vars {
        let vector = self.vector(value, at);
        match self.module.ty(value) {
            Type::F64 => (0..2).map(|word| self.b.op(Op::WordOfDoubles(word), &[vector])).collect(),
            _ => Vars::from_slice(&[vector]),
        }
    }

    pub fn load_local(&mut self, local: LocalId, index: Value, at: usize) -> Var {
        let (ty, length) = (self.module[local].ty, self.module[local].length);
        let mut load = |word| {
            let offset = self.plane(local, at, word);
            if self.slope(index) == Some(0) {
                let index = self.scalar(index, at / self.step.columns);
                let slot = self.slot(local, index, length);
                return self.b.read(Op::LoadLocal { offset }, &[slot]);
            }
            let zeros_slot = self.b.words(length);
            let slots = self
                .b
                .op(Op::Binary(Binary::Min, Type::U32), &[self.vector(index, at), zeros_slot]);
            let inputs = [self.b.argument(Class::Scalar, Argument::Locals), self.positions(slots)];
            self.b.read(Op::GatherLocal { offset }, &inputs)
        };
        let low = load(0);
        if ty != Type::F64 {
            return low;
        }
        let high = load(1);
        self.b.op(Op::DoublesOfWords, &[low, high])
    }

    pub fn store_local(&mut self, local: LocalId, index: Value, value: Value) {
        let length = self.module[local].length;
        self.effort += 8.0;
        for at in 0..self.step.vectors() {
            if self.slope(index) == Some(0) {
                let index = self.scalar(index, at / self.step.columns);
                let slot = self.slot(local, index, length + 1);
                self.store_slot(local, slot, 0, value, at);
                continue;
            }
            let [limit, discard] = [length, length + 1].map(|it| self.b.words(it));
            let mut stored = self
                .b
                .op(Op::Compare(Comparison::Less, Type::U32), &[self.vector(index, at), limit]);
            if let Some(&mask) = self.mask.get(at) {
                stored = self.both(stored, mask);
            }
            let slots =
                self.b.op(Op::Select(Type::U32), &[stored, self.vector(index, at), discard]);
            let (start, positions) =
                (self.b.argument(Class::Scalar, Argument::Locals), self.positions(slots));
            for (word, vector) in self.words_of(value, at).into_iter().enumerate() {
                let offset = self.plane(local, at, word);
                self.b.effect(Op::Scatter { offset }, &[start, positions, vector]);
            }
        }
    }

    /// Stores the active lanes, `past` slots after the one that [`Self::slot`] gave.
    fn store_slot(&mut self, local: LocalId, slot: Var, past: u32, value: Value, at: usize) {
        for (word, mut vector) in self.words_of(value, at).into_iter().enumerate() {
            let offset = self.plane(local, at, word) + past as i32 * self.b.vector_bytes();
            if let Some(&mask) = self.mask.get(at) {
                let old = self.b.read(Op::LoadLocal { offset }, &[slot]);
                vector = self.b.op(Op::Select(Type::U32), &[mask, vector, old]);
            }
            self.b.effect(Op::Store { offset, components: 1 }, &[slot, vector]);
        }
    }

    pub fn fill_local(&mut self, local: LocalId, value: Value) {
        let (length, vectors) = (self.module[local].length, 0..self.step.vectors());
        let start = self.b.argument(Class::Scalar, Argument::Locals);
        self.effort += length as f32;
        if length <= MAX_UNROLLED_FILL {
            for at in vectors {
                (0..length).for_each(|index| self.store_slot(local, start, index, value, at));
            }
            return;
        }
        let [zero, one, length] = [0, 1, length as i32].map(|it| self.b.immediate(it));
        let index = self.b.open_loop(&[zero])[0];
        let slot = self.b.op(Op::Offset(self.b.vector_bytes()), &[start, index]);
        vectors.for_each(|at| self.store_slot(local, slot, 0, value, at));
        let next = self.b.op(Op::Scalar(Integer::Add), &[index, one]);
        self.b.close_loop(&[compare(LESS, next, length)], &[next]);
    }
}
