//! Lowers the stores of a step's results.

use percell_core::ir::{Axis, Binary, Output, Quantity, Scalar, Type, Unary, Value};

use super::Lowering;
use crate::jit::function::*;
use crate::jit::lir::{Integer, Op};

/// The most vectors that one `Store` interleaves.
const MAX_INTERLEAVED: usize = 4;

impl Lowering<'_> {
    pub fn store_results(&mut self) {
        let [width, height] = [Axis::X, Axis::Y].map(|axis| self.quantity(Quantity::Size(axis)));
        let [x, y, z] = self.origin;
        let next_row = if self.step.is_scalar { self.b.immediate(1) } else { width };
        let mut scalar = |op, a, b| self.b.op(Op::Scalar(op), &[a, b]);
        let planes = scalar(Integer::Multiply, z, height);
        let rows = scalar(Integer::Add, planes, y);
        let mut cells = vec![scalar(Integer::Multiply, rows, width)];
        (1..self.step.rows)
            .for_each(|row| cells.push(scalar(Integer::Add, cells[row - 1], next_row)));

        let mut yields = &self.module.body().yields[..];
        for (position, &output) in (0..).zip(self.module.outputs()) {
            let values = yields.split_off(..output.components()).expect("the module is valid");
            let start = self.b.argument(Class::Scalar, Argument::Output(position));
            for at in 0..self.step.vectors() {
                let words = self.stored_words(output, values, at);
                let cell_bytes = 4 * words.len() as i32;
                let row =
                    self.b.op(Op::Offset(cell_bytes), &[start, cells[at / self.step.columns]]);
                let pointer = self.b.op(Op::Offset(cell_bytes), &[row, x]);
                self.store_cells(pointer, self.step.first_lane(at) as i32 * cell_bytes, &words);
            }
        }
    }

    /// Stores vectors so that each lane's words are together.
    fn store_cells(&mut self, pointer: Var, offset: i32, words: &[Var]) {
        if self.step.is_scalar {
            for (offset, &word) in (offset..).step_by(4).zip(words) {
                self.b.effect(Op::StoreFirstLane { offset }, &[pointer, word]);
            }
            return;
        }
        if words.len() <= MAX_INTERLEAVED {
            let store = Op::Store { offset, components: words.len() as u8 };
            return self.b.effect(store, &[&[pointer], words].concat());
        }
        let positions = self.b.constant(Class::Vector, |lane| lane * words.len() as u32);
        for (offset, &word) in (offset..).step_by(4).zip(words) {
            self.b.effect(Op::Scatter { offset }, &[pointer, positions, word]);
        }
    }

    /// The vectors whose words make up the cells of one vector of an output.
    fn stored_words(&mut self, output: Output, values: &[Value], at: usize) -> Vars {
        let words: Vars = values.iter().map(|&it| self.vector(it, at)).collect();
        if output == Output::Pixel {
            let bytes: Vars =
                words.iter().map(|&it| self.convert(Type::F32, Type::I32, it)).collect();
            let pixel = bytes.into_iter().rev().reduce(|higher, byte| {
                let higher = self.shift(Binary::ShiftLeft, Type::I32, higher, 8);
                self.integer(Binary::Or, higher, byte)
            });
            return pixel.into_iter().collect();
        }
        if output.ty().is_integer() {
            return words;
        }
        // Processors differ in which NaN an operation gives, so every NaN is stored as the same one.
        let ty = output.ty();
        let nan = self.b.splat(Class::of(ty), Scalar::of(ty, f64::NAN));
        let mut stored = Vars::new();
        for float in words {
            let is_nan = self.b.op(Op::Unary(Unary::IsNan, ty), &[float]);
            let canonical = self.b.op(Op::Select(ty), &[is_nan, nan, float]);
            match ty {
                Type::F64 => {
                    stored.extend([0, 1].map(|it| self.b.op(Op::WordOfDoubles(it), &[canonical])))
                }
                _ => stored.push(canonical),
            }
        }
        stored
    }
}
