//! Lowers operations.

use percell_core::analysis::Slope;
use percell_core::ir::{Binary, Comparison, Intrinsic, Op, Type, Unary, Value, unasked};
use smallvec::{SmallVec, smallvec};

use super::lowering::{Lowering, ValueStorage, Words};
use crate::lanes::Kind;
use crate::math;
use crate::portable::bytecode::*;
use crate::portable::execute::{LaneOp, ScalarOp};

impl Lowering<'_> {
    pub fn compute(&mut self, value: Value) {
        let op = self.module.op(value).expect("the module is valid");
        let storage = match self.kind(value) {
            Kind::Uniform => ValueStorage::Uniform(self.in_first_lane(op)),
            Kind::Affine(slope) => {
                let slope = match slope {
                    Slope::Constant(slope) => self.constant(slope.cast_unsigned().into()),
                    Slope::Uniform => self.slope(op),
                };
                let ramp = Ramp { first: self.in_first_lane(op), slope };
                ValueStorage::Affine(ramp, self.spread(ramp))
            }
            Kind::Varying => ValueStorage::Varying(self.in_every_lane(op)),
        };
        self.set(value, storage);
    }

    fn in_first_lane(&mut self, op: &Op) -> Slot {
        let ty = |value| self.module.ty(value);
        let (op, a, b) = match *op {
            Op::Unary(op, a) => (ScalarOp::unary(op, ty(a)), a, a),
            Op::Binary(op, a, b) => (ScalarOp::binary(op, ty(a)), a, b),
            Op::Compare(op, a, b) => (ScalarOp::compare(op, ty(a)), a, b),
            Op::Convert(to, a) => (ScalarOp::convert(to, ty(a)), a, a),
            Op::Bitcast(_, a) => return self.first(a),
            Op::Select(condition, a, b) => {
                return self.choose(condition, self.first(a), self.first(b));
            }
            Op::Load(input, ref indices) => {
                return self.load_scalar(self.inputs[input.index()].clone(), indices);
            }
            Op::LoadTable(table, index) => {
                return self.load_scalar(self.tables[table.index()].clone(), &[index]);
            }
            Op::Call(function, ref operands) => {
                let operands: Vec<_> = operands.iter().map(|&it| self.first(it)).collect();
                return math::chain(&operands, |a, b| {
                    let (function, to) = (math::number(function), self.slot());
                    self.emit(BlockInstruction::Call { function, to, a, b });
                    to
                });
            }
            Op::LoadLocal(..) => unreachable!("local arrays vary"),
            _ => unasked(),
        };
        self.scalar(op, self.first(a), self.first(b))
    }

    fn choose(&mut self, condition: Value, then: Slot, otherwise: Slot) -> Slot {
        let to = self.slot();
        self.emit(BlockInstruction::Choose {
            to,
            condition: self.first(condition),
            then,
            otherwise,
        });
        to
    }

    /// Computes the slope of an affine operation from those of its operands.
    fn slope(&mut self, op: &Op) -> Slot {
        let flat = self.constant(0);
        let mut slope = |value| self.ramp(value).slope;
        let (op, a, b) = match *op {
            Op::Bitcast(_, a) => return slope(a),
            Op::Select(condition, a, b) => {
                let (a, b) = (slope(a), slope(b));
                return self.choose(condition, a, b);
            }
            Op::Unary(_, a) => (Binary::Subtract, flat, slope(a)),
            Op::Binary(op @ (Binary::Add | Binary::Subtract), a, b) => (op, slope(a), slope(b)),
            Op::Binary(op, a, b) => match self.kind(b) {
                Kind::Uniform => (op, self.ramp(a).slope, self.first(b)),
                _ => (op, self.ramp(b).slope, self.first(a)),
            },
            _ => unreachable!("{op:?} is not affine"),
        };
        match op {
            Binary::Add | Binary::Subtract if b == flat => a,
            Binary::Add if a == flat => b,
            Binary::Multiply if a == self.constant(1) => b,
            _ => self.integer(op, a, b),
        }
    }

    fn in_every_lane(&mut self, op: &Op) -> Words<Register> {
        let ty = |value| self.module.ty(value);
        let uniform = |value| self.kind(value) == Kind::Uniform;
        let (op, operands): (_, SmallVec<[Value; 2]>) = match *op {
            Op::Unary(op, a) => (unary(op, ty(a)), smallvec![a]),
            Op::Binary(op, a, b) if op.commutes() && uniform(a) => {
                (binary(op, ty(a)), smallvec![b, a])
            }
            Op::Binary(op, a, b) if uniform(b) => (self.binary_by_uniform(op, b), smallvec![a, b]),
            Op::Binary(op, a, b) => (binary(op, ty(a)), smallvec![a, b]),
            Op::Compare(op, a, b) => (compare(op, ty(a)), smallvec![a, b]),
            Op::Convert(to, a) => (convert(to, ty(a)), smallvec![a]),
            Op::Bitcast(_, a) => return smallvec![self.vector(a)],
            Op::Select(condition, a, b) => {
                let condition = self.word(condition);
                let pairs = self.words(a).into_iter().zip(self.words(b));
                return pairs
                    .map(|(a, b)| self.call(LaneOp::Select, &[condition, a, b])[0])
                    .collect();
            }
            Op::Load(input, ref indices) => return self.load(input, indices),
            Op::Call(function, ref operands) => return self.call_in_lanes(function, operands),
            Op::LoadTable(table, index) => return self.load_table(table, index),
            Op::LoadLocal(local, index) => return self.load_local(local, index),
            _ => unasked(),
        };
        let words: SmallVec<[_; 4]> = operands.into_iter().flat_map(|it| self.words(it)).collect();
        self.call(op, &words)
    }

    fn call_in_lanes(&mut self, function: Intrinsic, operands: &[Value]) -> Words<Register> {
        let function = Operand::Scalar(self.constant(math::number(function).into()));
        let operands: Vec<_> = operands.iter().map(|&it| self.words(it)).collect();
        let result = math::chain(&operands, |a, b| {
            let words = self.call(LaneOp::CallF64, &[function, a[0], a[1], b[0], b[1]]);
            words.into_iter().map(Operand::Vector).collect()
        });
        result.into_iter().filter_map(|mut it| it.register().copied()).collect()
    }

    fn binary_by_uniform(&self, op: Binary, by: Value) -> LaneOp {
        let constant = self.module.constant(by);
        let power_of_two =
            constant.is_some_and(|it| it.to_f64() > 0.0 && it.bits().is_power_of_two());
        let other_than =
            |zero: f32| constant.is_some_and(|it| it != zero.into() && !it.to_f64().is_nan());
        match (op, self.module.ty(by)) {
            (Binary::ShiftLeft, _) => LaneOp::ShiftAllLeft,
            (Binary::ShiftRight, Type::I32) => LaneOp::ShiftAllRightI32,
            (Binary::ShiftRight, _) => LaneOp::ShiftAllRightU32,
            (Binary::Divide, Type::I32) if power_of_two => LaneOp::DivideByPowerOfTwo,
            (Binary::Remainder, Type::I32) if power_of_two => LaneOp::RemainderByPowerOfTwo,
            (Binary::Max, Type::F32) if other_than(-0.0) => LaneOp::RaiseTo,
            (Binary::Min, Type::F32) if other_than(0.0) => LaneOp::LowerTo,
            (op, ty) => binary(op, ty),
        }
    }
}

fn unary(op: Unary, ty: Type) -> LaneOp {
    use {LaneOp::*, Type::*};
    match (op, ty) {
        (Unary::Negate, F32) => NegateF32,
        (Unary::Negate, F64) => NegateF64,
        (Unary::Negate, _) => NegateInt,
        (Unary::Abs, F32) => AbsF32,
        (Unary::Abs, F64) => AbsF64,
        (Unary::Abs, _) => AbsI32,
        (Unary::Not, _) => Not,
        (Unary::Floor, F64) => FloorF64,
        (Unary::Floor, _) => FloorF32,
        (Unary::Ceil, F64) => CeilF64,
        (Unary::Ceil, _) => CeilF32,
        (Unary::Trunc, F64) => TruncF64,
        (Unary::Trunc, _) => TruncF32,
        (Unary::Sqrt, F64) => SqrtF64,
        (Unary::Sqrt, _) => SqrtF32,
        (Unary::IsNan, F64) => IsNanF64,
        (Unary::IsNan, _) => IsNanF32,
    }
}

/// The one of four operations, for `I32`, `U32`, `F32` and `F64`, that takes `ty`.
fn by_type(ty: Type, [signed, unsigned, single, double]: [LaneOp; 4]) -> LaneOp {
    match ty {
        Type::I32 => signed,
        Type::U32 | Type::Bool => unsigned,
        Type::F32 => single,
        Type::F64 => double,
    }
}

fn binary(op: Binary, ty: Type) -> LaneOp {
    use LaneOp::*;
    match op {
        Binary::Add => by_type(ty, [AddInt, AddInt, Add, AddF64]),
        Binary::Subtract => by_type(ty, [SubInt, SubInt, Sub, SubF64]),
        Binary::Multiply => by_type(ty, [MulInt, MulInt, Mul, MulF64]),
        Binary::Divide => by_type(ty, [DivideI32, DivideU32, Divide, DivideF64]),
        Binary::Min => by_type(ty, [MinI32, MinU32, MinF32, MinF64]),
        Binary::Max => by_type(ty, [MaxI32, MaxU32, MaxF32, MaxF64]),
        Binary::Remainder if ty == Type::I32 => RemainderI32,
        Binary::Remainder => RemainderU32,
        Binary::And => And,
        Binary::Or => Or,
        Binary::Xor => Xor,
        Binary::ShiftLeft => ShiftLeft,
        Binary::ShiftRight if ty == Type::I32 => ShiftRightI32,
        Binary::ShiftRight => ShiftRightU32,
    }
}

fn compare(op: Comparison, ty: Type) -> LaneOp {
    use LaneOp::*;
    let ops = match op {
        Comparison::Equal => [EqualInt, EqualInt, EqualF32, EqualF64],
        Comparison::NotEqual => [UnequalInt, UnequalInt, UnequalF32, UnequalF64],
        Comparison::Less => [LessI32, LessU32, LessF32, LessF64],
        Comparison::LessOrEqual => [AtMostI32, AtMostU32, AtMostF32, AtMostF64],
    };
    by_type(ty, ops)
}

fn convert(to: Type, from: Type) -> LaneOp {
    use {LaneOp::*, Type::*};
    match (from, to) {
        (I32, F32) => I32ToF32,
        (U32, F32) => U32ToF32,
        (F64, F32) => F64ToF32,
        (I32, F64) => I32ToF64,
        (U32, F64) => U32ToF64,
        (F32, F64) => F32ToF64,
        (F32, I32) => F32ToI32,
        (F64, I32) => F64ToI32,
        (F32, U32) => F32ToU32,
        (F64, U32) => F64ToU32,
        _ => unreachable!("the module is valid"),
    }
}
