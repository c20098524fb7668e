//! Values and operations.

use naga::{BinaryOperator, MathFunction, UnaryOperator};
use percell_core::ir::*;

use super::Writer;
use super::code::Expr;
use crate::uniform::Uniform;

impl Writer<'_> {
    pub(super) fn value(&mut self, value: Value) -> Expr {
        if let Some(known) = self.values[value.index()] {
            return known;
        }
        let Definition::Ambient(ambient) = *self.module.definition(value) else {
            unreachable!("a value is computed before it is used");
        };
        let contents = match ambient {
            Ambient::Opaque(scalar) => self.uniform(Uniform::Opaque(scalar)),
            Ambient::Constant(scalar) => self.code.literal(scalar),
            Ambient::Undefined(ty) => self.code.zero(ty),
            Ambient::Cell(axis) => self.code.at_top(|code| {
                let coordinate = code.bitcast(Type::I32, self.position[axis as usize]);
                code.name(coordinate, ["cell_x", "cell_y", "cell_z"][axis as usize])
            }),
            _ if let Some((of, part)) = ambient.quantity() => {
                self.uniform(Uniform::Quantity(of, part))
            }
            _ => unasked(),
        };
        *self.values[value.index()].insert(contents)
    }

    /// A number's bits, as a `u32`.
    pub(super) fn bits(&mut self, value: Value) -> Expr {
        match (self.module.ty(value), self.module.constant(value)) {
            (Type::U32, _) => self.value(value),
            (Type::I32, Some(constant)) => self.code.literal(constant.bits() as u32),
            _ => {
                let number = self.value(value);
                self.code.bitcast(Type::U32, number)
            }
        }
    }

    pub(super) fn op(&mut self, value: Value) -> Expr {
        match *self.module.op(value).expect("the module is valid") {
            Op::Unary(op, a) => self.unary(op, a),
            Op::Binary(op, a, b) => self.binary(op, a, b),
            Op::Compare(op, a, b) => self.compare(op, a, b),
            Op::Select(test, a, b) => {
                let [test, a, b] = [test, a, b].map(|it| self.value(it));
                self.code.select(test, a, b)
            }
            Op::Convert(to, a) => {
                let number = self.value(a);
                self.code.convert(to, number)
            }
            Op::Bitcast(to, a) => {
                let number = self.value(a);
                self.code.bitcast(to, number)
            }
            Op::Load(input, ref indices) => self.load(value, input, indices),
            Op::LoadLocal(local, index) => self.load_local(local, index),
            _ => unasked(),
        }
    }

    fn unary(&mut self, op: Unary, a: Value) -> Expr {
        let (ty, operand) = (self.module.ty(a), self.value(a));
        let function = match op {
            Unary::Negate if ty == Type::U32 => {
                let zero = self.code.zero(ty);
                return self.code.binary(zero, BinaryOperator::Subtract, operand);
            }
            Unary::Negate => return self.code.unary(UnaryOperator::Negate, operand),
            Unary::Not if ty == Type::Bool => return self.code.not(operand),
            Unary::Not => return self.code.unary(UnaryOperator::BitwiseNot, operand),
            Unary::IsNan => unreachable!("`float_barriers` expands it"),
            Unary::Abs => MathFunction::Abs,
            Unary::Floor => MathFunction::Floor,
            Unary::Ceil => MathFunction::Ceil,
            Unary::Trunc => MathFunction::Trunc,
            Unary::Sqrt => MathFunction::Sqrt,
        };
        self.code.math(function, operand, None)
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Expr {
        use BinaryOperator as Naga;
        let is_logical = self.module.ty(a) == Type::Bool;
        // A shift's count is always unsigned.
        let is_shift = matches!(op, Binary::ShiftLeft | Binary::ShiftRight);
        let (a, b) = (self.value(a), if is_shift { self.bits(b) } else { self.value(b) });
        let operator = match op {
            Binary::Min => return self.code.math(MathFunction::Min, a, Some(b)),
            Binary::Max => return self.code.math(MathFunction::Max, a, Some(b)),
            Binary::ShiftLeft => Naga::ShiftLeft,
            Binary::ShiftRight => Naga::ShiftRight,
            Binary::And if is_logical => Naga::LogicalAnd,
            Binary::Or if is_logical => Naga::LogicalOr,
            Binary::Xor if is_logical => Naga::NotEqual,
            Binary::Add => Naga::Add,
            Binary::Subtract => Naga::Subtract,
            Binary::Multiply => Naga::Multiply,
            Binary::Divide => Naga::Divide,
            Binary::Remainder => Naga::Modulo,
            Binary::And => Naga::And,
            Binary::Or => Naga::InclusiveOr,
            Binary::Xor => Naga::ExclusiveOr,
        };
        self.code.binary(a, operator, b)
    }

    fn compare(&mut self, op: Comparison, a: Value, b: Value) -> Expr {
        // SPIR-V has two kinds of "not equal", and only the opposite of "equal" holds for NaN.
        let operator = match op {
            Comparison::Equal | Comparison::NotEqual => BinaryOperator::Equal,
            Comparison::Less => BinaryOperator::Less,
            Comparison::LessOrEqual => BinaryOperator::LessEqual,
        };
        let [a, b] = [a, b].map(|it| self.value(it));
        let holds = self.code.binary(a, operator, b);
        if op == Comparison::NotEqual { self.code.not(holds) } else { holds }
    }
}
