//! Lowers reads of inputs and tables. Only those from an interior's views go unchecked.

use percell_core::data::Element;
use percell_core::ir::{Comparison, InputId, Quantity, TableId, Type, Value, unasked};

use super::addresses::Spaced;
use super::{BELOW, Lowering, Pair};
use crate::jit::lir::*;

/// An input or a table.
#[derive(Clone, Copy)]
struct Array {
    number: u32,
    element: Element,
}

impl Array {
    fn size(self) -> i32 {
        match self.element {
            Element::I8 | Element::U8 => 1,
            Element::I16 | Element::U16 => 2,
            Element::I32 | Element::U32 | Element::F32 => 4,
            Element::F64 => 8,
            _ => unasked(),
        }
    }
}

impl Lowering<'_> {
    pub fn load_input(&mut self, input: InputId, indices: &[Value], at: usize) -> Var {
        let viewed = self.views.as_ref().and_then(|it| it.interior.viewed(input));
        let array = Array {
            number: viewed.unwrap_or(input.index()) as u32,
            element: self.module[input].element,
        };
        let loaded = if viewed.is_some() {
            self.unchecked(array, input, indices[0], at)
        } else {
            let lengths: Vars = (0..indices.len() as u8)
                .map(|it| self.quantity(Quantity::Length(input, it)))
                .collect();
            self.checked(array, indices, &lengths, at)
        };
        match array.element {
            Element::F64 => self.convert(Type::F32, Type::F64, loaded)[0],
            _ => loaded[0],
        }
    }

    pub fn load_table(&mut self, table: TableId, index: Value, at: usize) -> Pair {
        let inputs = self.module.inputs().len() / if self.views.is_some() { 2 } else { 1 };
        let element = if self.module[table].ty == Type::F64 { Element::F64 } else { Element::U32 };
        let length = self.b.immediate(self.module[table].elements.len() as i32);
        self.checked(
            Array { number: (inputs + table.index()) as u32, element },
            &[index],
            &[length],
            at,
        )
    }

    fn start(&mut self, array: Array) -> Var {
        self.b.argument(Class::Scalar, Argument::Array(array.number))
    }

    fn unchecked(&mut self, array: Array, view: InputId, index: Value, at: usize) -> Pair {
        let Some(position) = self.position(index) else {
            let all = self.b.words(u32::MAX);
            return self.gather(array, self.vector(index, at), all);
        };
        let start = self.start(array);
        let spaced @ Spaced { pointer, offset, stride } =
            self.spaced(start, array.size(), &position, at);
        let Some(place) = self.place_in_tile(view, &position, at) else {
            return self.load_spaced(array, spaced);
        };
        let tile = self
            .b
            .op(Op::LoadTile { offset: 4 * (offset - place), stride: 4 * stride }, &[pointer]);
        [Var(tile.0 + place as u32); 2]
    }

    fn checked(&mut self, array: Array, indices: &[Value], lengths: &[Var], at: usize) -> Pair {
        let slopes: Vec<_> = indices.iter().map(|&it| self.slope(it)).collect();
        let (last, others) = slopes.split_last().expect("an array has a dimension");
        let in_one_row = others.iter().all(|it| *it == Some(0));
        match last {
            Some(0) if in_one_row => {
                let (mut pointer, firsts) = self.first_element(array, indices, lengths, at);
                let zeros = self.b.argument(Class::Scalar, Argument::Zeros);
                for (index, &length) in firsts.into_iter().zip(lengths) {
                    pointer = self.b.op(Op::Choose(BELOW), &[index, length, pointer, zeros]);
                }
                self.load_spaced(array, Spaced { pointer, offset: 0, stride: 0 })
            }
            Some(1) if in_one_row && array.size() == 4 => {
                let (pointer, _) = self.first_element(array, indices, lengths, at);
                let inside = self.inside(indices, lengths, at);
                [self.b.op(Op::LoadWhere, &[pointer, inside]); 2]
            }
            _ => {
                let mut position = self.vector(indices[0], at);
                for (&index, &length) in indices.iter().zip(lengths).skip(1) {
                    let length = self.b.op(Op::Splat, &[length]);
                    let row = self.b.integer(Integer::Multiply, position, length);
                    position = self.b.integer(Integer::Add, row, self.vector(index, at));
                }
                let inside = self.inside(indices, lengths, at);
                self.gather(array, position, inside)
            }
        }
    }

    /// Where the first lane of a vector would read, and its indices. The last may be out of bounds.
    fn first_element(
        &mut self,
        array: Array,
        indices: &[Value],
        lengths: &[Var],
        at: usize,
    ) -> (Var, Vars) {
        let mut firsts: Vars =
            indices.iter().map(|&it| self.scalar(it, at / self.step.columns)).collect();
        let (mut pointer, last) = (self.start(array), indices.len() - 1);
        let along = self.step.first_lane(at) as i32 * self.slope(indices[last]).unwrap_or(0);
        let along = self.b.immediate(along);
        firsts[last] = self.b.op(Op::Scalar(Integer::Add), &[firsts[last], along]);
        let mut row = None;
        for (&index, &length) in firsts.iter().zip(&lengths[1..]) {
            let index = row.map_or(index, |row| self.b.op(Op::Scalar(Integer::Add), &[row, index]));
            row = Some(self.b.op(Op::Scalar(Integer::Multiply), &[index, length]));
        }
        for scalar in row.into_iter().chain([firsts[last]]) {
            pointer = self.b.op(Op::Offset(array.size()), &[pointer, scalar]);
        }
        (pointer, firsts)
    }

    /// The lanes in which every index is in bounds.
    fn inside(&mut self, indices: &[Value], lengths: &[Var], at: usize) -> Var {
        let each = indices.iter().zip(lengths).map(|(&index, &length)| {
            let length = self.b.op(Op::Splat, &[length]);
            self.integer_compare(Comparison::Less, false, self.vector(index, at), length)
        });
        let each: Vars = each.collect();
        each.into_iter()
            .reduce(|a, b| self.b.integer(Integer::And, a, b))
            .expect("an array has a dimension")
    }

    fn load_spaced(&mut self, array: Array, Spaced { pointer, offset, stride }: Spaced) -> Pair {
        let (offset, stride, slot) =
            (offset * array.size(), stride * array.size(), self.b.slot_bytes());
        let mut load =
            |element, offset, stride| self.b.op(Op::Load { element, offset, stride }, &[pointer]);
        match array.element {
            Element::F64 if stride == 8 => {
                [0, slot].map(|half| load(Element::U32, offset + half, 4))
            }
            Element::F64 => {
                let [low, high] = [0, 4].map(|word| load(Element::U32, offset + word, stride));
                self.zip(low, high)
            }
            element => [load(element, offset, stride); 2],
        }
    }

    /// The elements at some positions, in the lanes of `mask`, and zeros in the others.
    fn gather(&mut self, array: Array, positions: Var, mask: Var) -> Pair {
        let (start, scale) = (self.start(array), array.size() as u8);
        let mut words = |offset| self.b.op(Op::Gather { offset, scale }, &[start, positions, mask]);
        match array.element {
            Element::I32 | Element::U32 | Element::F32 => return [words(0); 2],
            Element::F64 => {
                let [low, high] = [0, 4].map(words);
                return self.zip(low, high);
            }
            _ => {}
        }
        // A word that would pass the end is read from further back, and shifted.
        let (b, bits) = (&mut self.b, 8 * scale);
        let last = b.argument(Class::Scalar, Argument::LastWord(array.number));
        let last = b.op(Op::Splat, &[last]);
        let held = b.op(Op::Min { signed: false }, &[positions, last]);
        let word = b.op(Op::Gather { offset: 0, scale }, &[start, held, mask]);
        let (back, fits) = (b.integer(Integer::Subtract, positions, held), b.words(3));
        let back = b.integer(Integer::And, back, fits);
        let back = b.op(Op::Shift(Integer::ShiftLeft, bits.ilog2() as u8), &[back]);
        let lowest = b.integer(Integer::ShiftRightUnsigned, word, back);
        let highest = b.op(Op::Shift(Integer::ShiftLeft, 32 - bits), &[lowest]);
        let is_signed = matches!(array.element, Element::I8 | Element::I16);
        let extend = if is_signed { Integer::ShiftRight } else { Integer::ShiftRightUnsigned };
        [b.op(Op::Shift(extend, 32 - bits), &[highest]); 2]
    }
}
