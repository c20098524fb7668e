//! Lowers the operations that compute a value.

use percell_core::ir::{self, Binary, Comparison, Type, Unary, Value, unasked};

use super::{DIFFERENT, Lowering, Pair};
use crate::jit::builder::Condition;
use crate::jit::lir::*;

/// The most operations that are made for one vector before the next.
const BATCH: usize = 24;

/// The same operation on 32 bits, if it is a plain one.
fn plain(op: Binary, ty: Type) -> Option<Integer> {
    Some(match op {
        Binary::Add => Integer::Add,
        Binary::Subtract => Integer::Subtract,
        Binary::Multiply => Integer::Multiply,
        Binary::And => Integer::And,
        Binary::Or => Integer::Or,
        Binary::Xor => Integer::Xor,
        Binary::ShiftLeft => Integer::ShiftLeft,
        Binary::ShiftRight if ty == Type::I32 => Integer::ShiftRight,
        Binary::ShiftRight => Integer::ShiftRightUnsigned,
        Binary::Divide | Binary::Remainder | Binary::Min | Binary::Max => return None,
    })
}

impl Lowering<'_> {
    /// Computes some values, a few for one vector before the same few for the next. The processor
    /// overlaps those, and they need far fewer registers than all the vectors in step would.
    pub fn compute(&mut self, values: &[Value]) {
        let batches = values.len().div_ceil(BATCH).max(1);
        for batch in values.chunks(values.len().div_ceil(batches).max(1)) {
            self.effort += batch.iter().map(|&it| self.lanes.effort(it)).sum::<usize>() as f32;
            for at in 0..self.step.vectors() {
                batch.iter().for_each(|&value| self.compute_vector(value, at));
            }
        }
    }

    fn compute_vector(&mut self, value: Value, at: usize) {
        let op = self.module.op(value).expect("the module is valid");
        let (slope, starts_row) = (self.slope(value), at.is_multiple_of(self.step.columns));
        let vector = match slope {
            Some(0) if !starts_row => self.pair(value, at - 1),
            _ => self.operation(value, op, at),
        };
        self.places[value.index()].vectors.push(vector);
        if slope.is_some() && starts_row && !self.module.ty(value).is_float() {
            let scalar = self.scalar_operation(value, op, at / self.step.columns);
            self.places[value.index()].scalars.extend(scalar);
        }
    }

    /// Whether a uniform `Bool` is `wanted` in a row.
    pub fn condition(&mut self, value: Value, wanted: bool, row: usize) -> Condition {
        use Comparison::*;
        let (op, signed, [a, b]) = match self.module.op(value) {
            Some(&ir::Op::Compare(op, a, b)) if self.module.ty(a).is_integer() => {
                (op, self.module.ty(a) == Type::I32, [a, b].map(|it| self.scalar(it, row)))
            }
            _ => (NotEqual, true, [self.scalar(value, row), self.b.immediate(0)]),
        };
        let (op, inputs) = match op {
            _ if wanted => (op, [a, b]),
            Equal => (NotEqual, [a, b]),
            NotEqual => (Equal, [a, b]),
            Less => (LessOrEqual, [b, a]),
            LessOrEqual => (Less, [b, a]),
        };
        (Test::Compare { op, signed }, inputs)
    }

    fn scalar_operation(&mut self, value: Value, op: &ir::Op, row: usize) -> Option<Var> {
        let operands = op.operands();
        if operands.iter().any(|it| self.places[it.index()].scalars.is_empty()) {
            return None;
        }
        let inputs: Vars = operands.iter().map(|&it| self.scalar(it, row)).collect();
        let ty = self.module.ty(value);
        let [zero, ones] = [0, -1].map(|it| self.b.immediate(it));
        Some(match (op, &inputs[..]) {
            (ir::Op::Unary(Unary::Negate, _), &[a]) => {
                self.b.op(Op::Scalar(Integer::Subtract), &[zero, a])
            }
            (ir::Op::Unary(Unary::Not, _), &[a]) => self.b.op(Op::Scalar(Integer::Xor), &[a, ones]),
            (&ir::Op::Binary(op @ (Binary::Min | Binary::Max), ..), &[a, b]) => {
                let less = Test::Compare { op: Comparison::Less, signed: ty == Type::I32 };
                self.b.op(
                    Op::Choose(less),
                    &if op == Binary::Min { [a, b, a, b] } else { [a, b, b, a] },
                )
            }
            (&ir::Op::Binary(op, ..), &[a, mut b]) => {
                if matches!(op, Binary::ShiftLeft | Binary::ShiftRight) {
                    let five_bits = self.b.immediate(31);
                    b = self.b.op(Op::Scalar(Integer::And), &[b, five_bits]);
                }
                self.b.op(Op::Scalar(plain(op, ty)?), &[a, b])
            }
            (ir::Op::Compare(..), _) => {
                let (test, [a, b]) = self.condition(value, true, row);
                self.b.op(Op::Choose(test), &[a, b, ones, zero])
            }
            (ir::Op::Select(..), &[test, a, b]) => {
                self.b.op(Op::Choose(DIFFERENT), &[test, zero, a, b])
            }
            (ir::Op::Bitcast(..), &[a]) => a,
            _ => return None,
        })
    }

    fn operation(&mut self, value: Value, op: &ir::Op, at: usize) -> Pair {
        let module = self.module;
        match *op {
            ir::Op::Unary(op, a) if module.ty(a).is_float() => {
                self.float_unary(op, module.ty(a), self.pair(a, at))
            }
            ir::Op::Unary(op, a) => [self.integer_unary(op, self.vector(a, at)); 2],
            ir::Op::Binary(op, a, b) if module.ty(a).is_float() => self.float_binary(op, a, b, at),
            ir::Op::Binary(op, a, b) => [self.integer_binary(op, a, b, at); 2],
            ir::Op::Compare(op, a, b) if module.ty(a).is_float() => self.float_test(
                Float::Compare(op),
                module.ty(a),
                [a, b].map(|it| self.pair(it, at)),
            ),
            ir::Op::Compare(op, a, b) => {
                let signed = module.ty(a) == Type::I32;
                [self.integer_compare(op, signed, self.vector(a, at), self.vector(b, at)); 2]
            }
            ir::Op::Select(test, a, b) => self.blend(
                module.ty(value),
                self.vector(test, at),
                self.pair(a, at),
                self.pair(b, at),
            ),
            ir::Op::Convert(to, a) => self.convert(to, module.ty(a), self.pair(a, at)),
            ir::Op::Bitcast(_, a) => self.pair(a, at),
            ir::Op::Load(input, ref indices) => [self.load_input(input, indices, at); 2],
            ir::Op::LoadTable(table, index) => self.load_table(table, index, at),
            ir::Op::LoadLocal(local, index) => self.load_local(local, index, at),
            ir::Op::LoadPart(..) | ir::Op::Call(..) => {
                unreachable!("this backend asks for neither")
            }
            _ => unasked(),
        }
    }

    fn integer_unary(&mut self, op: Unary, a: Var) -> Var {
        match op {
            Unary::Not => self.b.not(a),
            Unary::Abs => self.b.op(Op::Abs, &[a]),
            _ => {
                let zero = self.b.words(0);
                self.b.integer(Integer::Subtract, zero, a)
            }
        }
    }

    fn integer_binary(&mut self, op: Binary, left: Value, right: Value, at: usize) -> Var {
        let (ty, a, b) = (self.module.ty(left), self.vector(left, at), self.vector(right, at));
        let (signed, known) =
            (ty == Type::I32, self.module.constant(right).map(|it| it.bits() as u32));
        match (op, plain(op, ty), known) {
            (Binary::Min, ..) => self.b.op(Op::Min { signed }, &[a, b]),
            (Binary::Max, ..) => self.b.op(Op::Max { signed }, &[a, b]),
            (Binary::ShiftLeft | Binary::ShiftRight, Some(shift), Some(count)) => {
                self.b.op(Op::Shift(shift, (count & 31) as u8), &[a])
            }
            (Binary::ShiftLeft | Binary::ShiftRight, Some(shift), None) => {
                let five_bits = self.b.words(31);
                let count = self.b.integer(Integer::And, b, five_bits);
                self.b.integer(shift, a, count)
            }
            (Binary::Multiply, _, Some(factor)) if factor.is_power_of_two() => {
                self.b.op(Op::Shift(Integer::ShiftLeft, factor.ilog2() as u8), &[a])
            }
            (_, Some(op), _) => self.b.integer(op, a, b),
            (Binary::Divide, ..) => self.quotient(ty, a, b, known),
            _ => {
                let quotient = self.quotient(ty, a, b, known);
                let multiple = self.b.integer(Integer::Multiply, quotient, b);
                self.b.integer(Integer::Subtract, a, multiple)
            }
        }
    }

    fn quotient(&mut self, ty: Type, a: Var, b: Var, known: Option<u32>) -> Var {
        if let Some(divisor @ 2..=0x4000_0000) =
            known.filter(|it| it.is_power_of_two() && ty == Type::I32)
        {
            // A negative number is raised first, so that the shift rounds toward zero.
            let bits = divisor.ilog2() as u8;
            let sign = self.b.op(Op::Shift(Integer::ShiftRight, 31), &[a]);
            let lift = self.b.op(Op::Shift(Integer::ShiftRightUnsigned, 32 - bits), &[sign]);
            let lifted = self.b.integer(Integer::Add, a, lift);
            return self.b.op(Op::Shift(Integer::ShiftRight, bits), &[lifted]);
        }
        let doubles = [a, b].map(|it| self.convert(Type::F64, ty, [it; 2]));
        let quotient = self.halves(Op::Float(Float::Divide, Precision::Double), doubles);
        let (quotient, zero) = (self.convert(ty, Type::F64, quotient)[0], self.b.words(0));
        let by_zero = self.b.op(Op::Equal, &[b, zero]);
        self.b.op(Op::AndNot, &[by_zero, quotient])
    }

    pub fn integer_compare(&mut self, op: Comparison, signed: bool, a: Var, b: Var) -> Var {
        let mut less = |a: Var, b: Var| {
            let sign = self.b.words(1 << 31);
            let inputs =
                [b, a].map(|it| if signed { it } else { self.b.integer(Integer::Xor, it, sign) });
            self.b.op(Op::Greater, &inputs)
        };
        let opposite = match op {
            Comparison::Equal => return self.b.op(Op::Equal, &[a, b]),
            Comparison::Less => return less(a, b),
            Comparison::NotEqual => self.b.op(Op::Equal, &[a, b]),
            Comparison::LessOrEqual => less(b, a),
        };
        self.b.not(opposite)
    }
}
