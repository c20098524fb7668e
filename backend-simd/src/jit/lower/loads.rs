//! Lowers reads of inputs and tables. Each checks its bounds, unless it is from an interior's view.

use percell_core::data::Element;
use percell_core::ir::{Binary, Comparison, Extension, InputId, Quantity, TableId, Type, Value};

use super::addresses::Spaced;
use super::{BELOW, Lowering};
use crate::jit::function::*;
use crate::jit::lir::{Integer, Op};

/// An input or a table.
#[derive(Clone, Copy)]
struct Array {
    number: u32,
    element: Element,
}

impl Array {
    fn size(self) -> i32 {
        self.element.size() as i32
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
            Element::F64 if !self.module.uses(Extension::DoublePrecision) => {
                self.convert(Type::F64, Type::F32, loaded)
            }
            _ => loaded,
        }
    }

    pub fn load_table(&mut self, table: TableId, index: Value, at: usize) -> Var {
        // Tables are numbered after the launch's inputs. An interior adds a view of each of those.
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

    fn unchecked(&mut self, array: Array, view: InputId, index: Value, at: usize) -> Var {
        let Some(position) = self.position(index) else {
            let all = self.every_lane();
            return self.gather(array, self.vector(index, at), all);
        };
        let start = self.start(array);
        let spaced @ Spaced { pointer, offset, stride } =
            self.spaced(start, array.size(), &position, at);
        let Some(word) = self.word_of_transposed(view, &position, at) else {
            return self.load_spaced(array, spaced);
        };
        let load = Op::LoadTransposed { offset: 4 * (offset - word), stride: 4 * stride };
        Var(self.b.op(load, &[pointer]).0 + word as u32)
    }

    fn checked(&mut self, array: Array, indices: &[Value], lengths: &[Var], at: usize) -> Var {
        let slopes: Vec<_> = indices.iter().map(|&it| self.slope(it)).collect();
        let (last, others) = slopes.split_last().expect("an array has a dimension");
        let in_one_row = others.iter().all(|it| *it == Some(0));
        match last {
            // Every lane reads one element, or else the zeros.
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
                self.b.op(Op::LoadMasked, &[pointer, inside])
            }
            _ => {
                let mut position = self.vector(indices[0], at);
                for (&index, &length) in indices.iter().zip(lengths).skip(1) {
                    let length = self.b.op(Op::Splat(Class::Vector), &[length]);
                    let row = self.integer(Binary::Multiply, position, length);
                    position = self.integer(Binary::Add, row, self.vector(index, at));
                }
                let inside = self.inside(indices, lengths, at);
                self.gather(array, position, inside)
            }
        }
    }

    /// A pointer to where a vector's first lane would read, and its indices. Neither is checked.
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

    /// The lanes in which every index is in bounds. As a `U32`, a negative index is too large.
    fn inside(&mut self, indices: &[Value], lengths: &[Var], at: usize) -> Var {
        let each = indices.iter().zip(lengths).map(|(&index, &length)| {
            let length = self.b.op(Op::Splat(Class::Vector), &[length]);
            self.b.op(Op::Compare(Comparison::Less, Type::U32), &[self.vector(index, at), length])
        });
        let each: Vars = each.collect();
        each.into_iter().reduce(|a, b| self.both(a, b)).expect("an array has a dimension")
    }

    fn load_spaced(&mut self, array: Array, Spaced { pointer, offset, stride }: Spaced) -> Var {
        let (offset, stride) = (offset * array.size(), stride * array.size());
        self.b.op(Op::Load { element: array.element, offset, stride }, &[pointer])
    }

    fn gather(&mut self, array: Array, positions: Var, mask: Var) -> Var {
        self.b.op(Op::Gather { array: array.number, element: array.element }, &[positions, mask])
    }
}
