//! Lowers local arrays.
//!
//! Each vector of a step has a *plane* for each word of an element, with a slot for each element. Two
//! more follow: zeros for loads that miss, and a bin for stores that do.

use percell_core::data::Element;
use percell_core::ir::{Comparison, LocalId, Type, Value};

use super::{BELOW, LESS, Lowering, Pair};
use crate::jit::lir::*;

/// A longer array is filled by a loop.
const SHORT: u32 = 16;

fn words(ty: Type) -> usize {
    if ty == Type::F64 { 2 } else { 1 }
}

impl Lowering<'_> {
    pub fn declare_locals(&mut self) {
        for local in self.module.locals() {
            let (first, slots) = (self.b.function.local_slots, local.length as usize + 2);
            let planes = words(local.ty) * self.step.vectors();
            self.locals.push(first);
            self.b.function.local_slots += planes * slots;
            let inputs = [self.b.argument(Class::Scalar, Argument::Locals), self.b.words(0)];
            for plane in 0..planes {
                let offset =
                    (first + plane * slots + local.length as usize) as i32 * self.b.slot_bytes();
                self.b.effect(Op::Store { offset, components: 1 }, &inputs);
            }
        }
    }

    /// The offset of a plane.
    fn plane(&self, local: LocalId, at: usize, word: usize) -> i32 {
        let (it, first) = (&self.module[local], self.locals[local.index()]);
        (first + (at * words(it.ty) + word) * (it.length as usize + 2)) as i32 * self.b.slot_bytes()
    }

    /// Points to the slot of a scalar index in the first plane of all, or else to slot `missed`.
    fn slot(&mut self, local: LocalId, index: Var, missed: u32) -> Var {
        let [length, missed] =
            [self.module[local].length, missed].map(|it| self.b.immediate(it as i32));
        let slot = self.b.op(Op::Choose(BELOW), &[index, length, index, missed]);
        let start = self.b.argument(Class::Scalar, Argument::Locals);
        self.b.op(Op::Offset(self.b.slot_bytes()), &[start, slot])
    }

    /// The position of each lane's own word in its slot.
    fn positions(&mut self, slots: Var) -> Var {
        let firsts =
            self.b.op(Op::Shift(Integer::ShiftLeft, self.step.lanes.ilog2() as u8), &[slots]);
        let lanes = self.b.constant(|lane| lane);
        self.b.integer(Integer::Add, firsts, lanes)
    }

    fn words_of(&mut self, value: Value, at: usize) -> Vars {
        let pair = self.pair(value, at);
        match self.module.ty(value) {
            Type::F64 => (0..2).map(|word| self.b.op(Op::Unzip(word), &pair)).collect(),
            _ => pair[..1].into(),
        }
    }

    pub fn load_local(&mut self, local: LocalId, index: Value, at: usize) -> Pair {
        let (ty, length) = (self.module[local].ty, self.module[local].length);
        let mut load = |word| {
            let offset = self.plane(local, at, word);
            if self.slope(index) == Some(0) {
                let index = self.scalar(index, at / self.step.columns);
                let slot = self.slot(local, index, length);
                return self.b.read(Op::Load { element: Element::U32, offset, stride: 4 }, &[slot]);
            }
            let [zeros, all] = [length, u32::MAX].map(|it| self.b.words(it));
            let slots = self.b.op(Op::Min { signed: false }, &[self.vector(index, at), zeros]);
            let inputs =
                [self.b.argument(Class::Scalar, Argument::Locals), self.positions(slots), all];
            self.b.read(Op::Gather { offset, scale: 4 }, &inputs)
        };
        let low = load(0);
        if ty != Type::F64 {
            return [low; 2];
        }
        let high = load(1);
        self.zip(low, high)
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
            let [limit, bin] = [length, length + 1].map(|it| self.b.words(it));
            let mut stored =
                self.integer_compare(Comparison::Less, false, self.vector(index, at), limit);
            if let Some(&mask) = self.mask.get(at) {
                stored = self.b.integer(Integer::And, stored, mask);
            }
            let slots = self.b.op(Op::Blend, &[stored, self.vector(index, at), bin]);
            let (start, positions) =
                (self.b.argument(Class::Scalar, Argument::Locals), self.positions(slots));
            for (word, vector) in self.words_of(value, at).into_iter().enumerate() {
                let offset = self.plane(local, at, word);
                self.b.effect(Op::Scatter { offset }, &[start, positions, vector]);
            }
        }
    }

    /// Sets the active lanes of the slot that is `past` one that [`Self::slot`] gave.
    fn store_slot(&mut self, local: LocalId, slot: Var, past: u32, value: Value, at: usize) {
        for (word, mut vector) in self.words_of(value, at).into_iter().enumerate() {
            let offset = self.plane(local, at, word) + past as i32 * self.b.slot_bytes();
            if let Some(&mask) = self.mask.get(at) {
                let old =
                    self.b.read(Op::Load { element: Element::U32, offset, stride: 4 }, &[slot]);
                vector = self.b.op(Op::Blend, &[mask, vector, old]);
            }
            self.b.effect(Op::Store { offset, components: 1 }, &[slot, vector]);
        }
    }

    pub fn fill_local(&mut self, local: LocalId, value: Value) {
        let (length, vectors) = (self.module[local].length, 0..self.step.vectors());
        let start = self.b.argument(Class::Scalar, Argument::Locals);
        self.effort += length as f32;
        if length <= SHORT {
            for at in vectors {
                (0..length).for_each(|index| self.store_slot(local, start, index, value, at));
            }
            return;
        }
        let [zero, one, length] = [0, 1, length as i32].map(|it| self.b.immediate(it));
        let index = self.b.open_loop(&[zero])[0];
        let slot = self.b.op(Op::Offset(self.b.slot_bytes()), &[start, index]);
        vectors.for_each(|at| self.store_slot(local, slot, 0, value, at));
        let next = self.b.op(Op::Scalar(Integer::Add), &[index, one]);
        self.b.close_loop(&[(LESS, [next, length])], &[next]);
    }
}
