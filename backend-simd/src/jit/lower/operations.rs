//! Lowers the operations that compute a value.

use percell_core::ir::{self, Binary, Comparison, Type, Unary, Value, unasked};

use super::{DIFFERENT, Lowering, compare};
use crate::jit::builder::Condition;
use crate::jit::function::*;
use crate::jit::lir::{Integer, Op, SMALL};

/// The most operations that are made for one vector before the next.
const BATCH: usize = 24;

/// The operation on scalars that does the same, if there is one.
fn on_scalars(op: Binary, ty: Type) -> Option<Integer> {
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
    /// Computes some values in batches: a batch for one vector, and then the same for the next. The
    /// processor overlaps those, and they need far fewer registers than if the vectors took turns
    /// at every operation.
    pub fn compute(&mut self, values: &[Value]) {
        let uncrowded = self.uncrowded(values);
        let batches = if uncrowded.is_some() { 1 } else { values.len().div_ceil(BATCH).max(1) };
        let values = uncrowded.as_deref().unwrap_or(values);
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
            Some(0) if !starts_row => self.vector(value, at - 1),
            _ => self.operation(value, op, at),
        };
        self.vars[value.index()].vectors.push(vector);
        if slope.is_some() && starts_row && !self.module.ty(value).is_float() {
            let scalar = self.scalar_operation(value, op, at / self.step.columns);
            self.vars[value.index()].scalars.extend(scalar);
            if let Some(scalar) = scalar.filter(|_| self.step.is_scalar) {
                // The vector follows from the scalar, so that nothing is computed twice.
                let class = Class::of(self.module.ty(value));
                self.vars[value.index()].vectors[at] = self.b.op(Op::Splat(class), &[scalar]);
            }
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
        let (op, [a, b]) = match op {
            _ if wanted => (op, [a, b]),
            Equal => (NotEqual, [a, b]),
            NotEqual => (Equal, [a, b]),
            Less => (LessOrEqual, [b, a]),
            LessOrEqual => (Less, [b, a]),
        };
        compare(Relation { op, signed }, a, b)
    }

    /// The first lane of a row, if the operands have theirs and scalars have the operation.
    fn scalar_operation(&mut self, value: Value, op: &ir::Op, row: usize) -> Option<Var> {
        let operands = op.operands();
        // Scalar code moves an integer to a general register, where operations on it are quicker.
        let has_scalar = |it: &Value| {
            !self.vars[it.index()].scalars.is_empty()
                || (self.step.is_scalar && self.module.ty(*it).is_integer())
        };
        if !operands.iter().all(has_scalar) {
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
                let less = Relation { op: Comparison::Less, signed: ty == Type::I32 };
                self.b.op(
                    Op::Choose(less),
                    &if op == Binary::Min { [a, b, a, b] } else { [a, b, b, a] },
                )
            }
            (&ir::Op::Binary(op @ (Binary::Divide | Binary::Remainder), _, by), &[a, b]) => {
                let divisor = self.module.constant(by).filter(|it| it.to_f64() >= 2.0)?;
                let quotient = self.scalar_quotient(ty, a, divisor.bits() as u32);
                if op == Binary::Divide {
                    return Some(quotient);
                }
                let multiple = self.b.op(Op::Scalar(Integer::Multiply), &[quotient, b]);
                self.b.op(Op::Scalar(Integer::Subtract), &[a, multiple])
            }
            (&ir::Op::Binary(op, ..), &[a, b]) => {
                self.b.op(Op::Scalar(on_scalars(op, ty)?), &[a, b])
            }
            (&ir::Op::Compare(op, operand, _), &[a, b]) => {
                let relation = Relation { op, signed: self.module.ty(operand) == Type::I32 };
                self.b.op(Op::Choose(relation), &[a, b, ones, zero])
            }
            (ir::Op::Select(..), &[test, a, b]) => {
                self.b.op(Op::Choose(DIFFERENT), &[test, zero, a, b])
            }
            (ir::Op::Bitcast(..), &[a]) => a,
            _ => return None,
        })
    }

    /// A signed quotient is that of the magnitude, with the sign put back.
    fn scalar_quotient(&mut self, ty: Type, a: Var, divisor: u32) -> Var {
        if ty == Type::U32 {
            return self.b.op(Op::Quotient(divisor), &[a]);
        }
        let count = self.b.immediate(31);
        let sign = self.b.op(Op::Scalar(Integer::ShiftRight), &[a, count]);
        let signed = |this: &mut Self, number| {
            let flipped = this.b.op(Op::Scalar(Integer::Xor), &[number, sign]);
            this.b.op(Op::Scalar(Integer::Subtract), &[flipped, sign])
        };
        let magnitude = signed(self, a);
        let quotient = self.b.op(Op::Quotient(divisor), &[magnitude]);
        signed(self, quotient)
    }

    fn operation(&mut self, value: Value, op: &ir::Op, at: usize) -> Var {
        let module = self.module;
        let lowered = match *op {
            ir::Op::Unary(op, a) => Op::Unary(op, module.ty(a)),
            ir::Op::Binary(op, a, b) if module.ty(a).is_integer() => {
                return self.integer_binary(op, a, b, at);
            }
            ir::Op::Binary(op, a, b) if let Some(fused) = self.fused(op, a, b, at) => return fused,
            ir::Op::Binary(op, a, _) => Op::Binary(op, module.ty(a)),
            ir::Op::Compare(op, a, _) => Op::Compare(op, module.ty(a)),
            ir::Op::Select(..) => Op::Select(module.ty(value)),
            ir::Op::Convert(Type::I32, a) if self.is_small_float(a) => Op::ConvertSmall,
            ir::Op::Convert(to, a) => Op::Convert { from: module.ty(a), to },
            ir::Op::Bitcast(_, a) => return self.vector(a, at),
            ir::Op::Load(input, ref indices) => return self.load_input(input, indices, at),
            ir::Op::LoadTable(table, index) => return self.load_table(table, index, at),
            ir::Op::LoadLocal(local, index) => return self.load_local(local, index, at),
            ir::Op::Call(function, ref operands) => {
                return self.call(value, function, operands, at);
            }
            _ => unasked(),
        };
        let inputs: Vars = op.operands().iter().map(|&it| self.vector(it, at)).collect();
        self.b.op(lowered, &inputs)
    }

    /// A sum or a difference, fused with a product that is one of its operands.
    fn fused(&mut self, op: Binary, a: Value, b: Value, at: usize) -> Option<Var> {
        let (factors, addend, subtracts) = match (op, self.factors(a, at), self.factors(b, at)) {
            (Binary::Add | Binary::Subtract, _, Some(it)) => {
                (it, self.vector(a, at), op != Binary::Add)
            }
            (Binary::Add, Some(it), _) => (it, self.vector(b, at), false),
            (Binary::Subtract, Some(it), _) => {
                (it, self.b.op(Op::Unary(Unary::Negate, Type::F32), &[self.vector(b, at)]), false)
            }
            _ => return None,
        };
        Some(self.b.op(Op::MultiplyAdd { subtracts }, &[factors[0], factors[1], addend]))
    }

    /// The factors of a product that may be fused. One with other uses may not, since the math library
    /// relies on their all seeing the same rounding.
    fn factors(&self, value: Value, at: usize) -> Option<[Var; 2]> {
        let &ir::Op::Binary(Binary::Multiply, a, b) = self.module.op(value)? else { return None };
        let may_fuse =
            self.uses.as_ref()?[value.index()] == 1 && self.module.ty(value) == Type::F32;
        may_fuse.then(|| [a, b].map(|it| self.vector(it, at)))
    }

    /// Whether an interior's ranges prove that a value suits [`Op::ConvertSmall`].
    fn is_small_float(&self, value: Value) -> bool {
        self.module.ty(value) == Type::F32
            && self.views.as_ref().is_some_and(|it| it.ranges.get(value).is_within(-SMALL, SMALL))
    }

    /// Expands division, which no vector unit has, and shifts where a product's factor allows it.
    fn integer_binary(&mut self, op: Binary, left: Value, right: Value, at: usize) -> Var {
        let (ty, a, b) = (self.module.ty(left), self.vector(left, at), self.vector(right, at));
        let known = self.module.constant(right).map(|it| it.bits() as u32);
        match (op, known) {
            (Binary::Multiply, Some(factor)) if factor.is_power_of_two() => {
                self.shift(Binary::ShiftLeft, ty, a, factor.ilog2())
            }
            (Binary::Divide, _) => self.quotient(ty, a, b, known),
            (Binary::Remainder, _) => {
                let quotient = self.quotient(ty, a, b, known);
                let multiple = self.integer(Binary::Multiply, quotient, b);
                self.integer(Binary::Subtract, a, multiple)
            }
            _ => self.b.op(Op::Binary(op, ty), &[a, b]),
        }
    }

    /// `a / b`, where `known` is `b` if that is a constant.
    fn quotient(&mut self, ty: Type, a: Var, b: Var, known: Option<u32>) -> Var {
        if let Some(divisor @ 2..=0x4000_0000) =
            known.filter(|it| it.is_power_of_two() && ty == Type::I32)
        {
            // `divisor - 1` is added to a negative dividend, so that the shift rounds toward zero.
            let bits = divisor.ilog2();
            let sign = self.shift(Binary::ShiftRight, Type::I32, a, 31);
            let bias = self.shift(Binary::ShiftRight, Type::U32, sign, 32 - bits);
            let biased = self.integer(Binary::Add, a, bias);
            return self.shift(Binary::ShiftRight, Type::I32, biased, bits);
        }
        // An `f64` has bits to spare, so rounding never carries a quotient past a whole number.
        let doubles = [a, b].map(|it| self.convert(ty, Type::F64, it));
        let quotient = self.b.op(Op::Binary(Binary::Divide, Type::F64), &doubles);
        let quotient = self.convert(Type::F64, ty, quotient);
        if known.is_some_and(|it| it != 0) {
            return quotient;
        }
        let zero = self.b.words(0);
        let by_zero = self.b.op(Op::Compare(Comparison::Equal, ty), &[b, zero]);
        self.b.op(Op::Select(ty), &[by_zero, zero, quotient])
    }
}
