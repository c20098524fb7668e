//! Values and operations.
//!
//! Every driver simplifies floats as if they were real numbers; see [`percell_core::gpu::barrier`].
//! One with *fast math* also assumes that no float is NaN or infinite, and that a zero's sign means
//! nothing. A [guarded](crate::plan::Plan::is_guarded) shader decides those things on the bits, with
//! masks that the compiler can't see, so that it has nothing to assume.

use naga::{BinaryOperator, MathFunction, UnaryOperator};
use percell_core::gpu::barrier::{Chain, operand_to_hide, was_integer};
use percell_core::ir::unasked;
use percell_core::ir::*;

use super::Writer;
use super::code::Expr;
use crate::word::Word;

const SIGN: u32 = 1 << 31;

/// Whether a compiler would draw a wrong conclusion from seeing this constant, or has no literal
/// for it. Core's own code puts the least finite float in a compiler's way.
fn is_special(constant: f32) -> bool {
    !constant.is_normal() || constant.abs() == f32::MAX
}

impl Writer<'_> {
    pub(super) fn value(&mut self, value: Value) -> Expr {
        if let Some(known) = self.values[value.index()] {
            return known;
        }
        let Definition::Ambient(ambient) = *self.module.definition(value) else {
            unreachable!("a value is computed before it is used");
        };
        let whole = |quantity| Word::Quantity(quantity, None);
        let contents = match ambient {
            Ambient::Constant(Scalar::F32(it)) if is_special(it) => self.hidden(it),
            Ambient::Constant(scalar) => self.code.literal(scalar),
            Ambient::Undefined(ty) => self.code.zero(ty),
            Ambient::Cell(axis) => self.code.at_top(|code| {
                let coordinate = code.bitcast(Type::I32, self.position[axis as usize]);
                code.name(coordinate, ["cell_x", "cell_y", "cell_z"][axis as usize])
            }),
            Ambient::Size(axis) => self.word(whole(Quantity::Size(axis))),
            Ambient::Uniform(index) => self.word(whole(Quantity::Uniform(index))),
            Ambient::Length(input, dimension) => {
                self.word(whole(Quantity::Length(input, dimension)))
            }
            Ambient::Part(part, quantity) => self.word(Word::Quantity(quantity, Some(part))),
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
                let is_round_trip = to.is_integer() && was_integer(self.module, a);
                let number = if is_round_trip { self.hide(a, Chain::Sum) } else { self.value(a) };
                self.code.convert(to, number)
            }
            Op::Bitcast(to, a) => {
                let number = self.value(a);
                self.code.bitcast(to, number)
            }
            Op::Load(input, ref indices) => self.load(value, input, indices),
            Op::LoadTable(table, index) => self.load_table(table, index),
            Op::LoadLocal(local, index) => self.load_local(local, index),
            _ => unasked(),
        }
    }

    fn guards(&self, value: Value) -> bool {
        self.plan.is_guarded && self.module.ty(value) == Type::F32
    }

    fn unary(&mut self, op: Unary, a: Value) -> Expr {
        let (ty, operand) = (self.module.ty(a), self.value(a));
        let function = match op {
            Unary::Negate if self.guards(a) => {
                return self.masked(a, BinaryOperator::ExclusiveOr, SIGN);
            }
            Unary::Abs if self.guards(a) => return self.masked(a, BinaryOperator::And, !SIGN),
            Unary::Negate if ty == Type::U32 => {
                let zero = self.code.zero(ty);
                return self.code.binary(zero, BinaryOperator::Subtract, operand);
            }
            Unary::Negate => return self.code.unary(UnaryOperator::Negate, operand),
            Unary::Not if ty == Type::Bool => return self.code.not(operand),
            Unary::Not => return self.code.unary(UnaryOperator::BitwiseNot, operand),
            Unary::IsNan => return self.is_nan(a),
            Unary::Abs => MathFunction::Abs,
            Unary::Floor => MathFunction::Floor,
            Unary::Ceil => MathFunction::Ceil,
            Unary::Trunc => MathFunction::Trunc,
            Unary::Sqrt => MathFunction::Sqrt,
        };
        self.code.math(function, operand, None)
    }

    /// A float whose bits are combined with a hidden mask.
    fn masked(&mut self, float: Value, op: BinaryOperator, mask: u32) -> Expr {
        let (bits, mask) = (self.bits(float), self.hidden(mask));
        let bits = self.code.binary(bits, op, mask);
        self.code.bitcast(Type::F32, bits)
    }

    fn is_nan(&mut self, float: Value) -> Expr {
        let (bits, mask) = (self.bits(float), self.hidden(!SIGN));
        let magnitude = self.code.binary(bits, BinaryOperator::And, mask);
        self.code.by(magnitude, BinaryOperator::Greater, f32::INFINITY.to_bits())
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Expr {
        use BinaryOperator as Naga;
        let is_logical = self.module.ty(a) == Type::Bool;
        let operator = match op {
            Binary::Min | Binary::Max => {
                let function =
                    if op == Binary::Min { MathFunction::Min } else { MathFunction::Max };
                let [a, b] = [a, b].map(|it| self.value(it));
                return self.code.math(function, a, Some(b));
            }
            Binary::ShiftLeft | Binary::ShiftRight => {
                let shift =
                    if op == Binary::ShiftLeft { Naga::ShiftLeft } else { Naga::ShiftRight };
                let (number, count) = (self.value(a), self.bits(b));
                return self.code.binary(number, shift, count);
            }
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
        let is_sum = matches!(op, Binary::Add | Binary::Subtract);
        let chain = if is_sum { Chain::Sum } else { Chain::Product };
        let [a, b] = self.kept_apart([a, b], chain, op == Binary::Divide);
        self.code.binary(a, operator, b)
    }

    fn compare(&mut self, op: Comparison, a: Value, b: Value) -> Expr {
        // SPIR-V has two kinds of "not equal", and only the opposite of "equal" holds for NaN.
        let (operator, orders) = match op {
            Comparison::Equal | Comparison::NotEqual => (BinaryOperator::Equal, false),
            Comparison::Less => (BinaryOperator::Less, true),
            Comparison::LessOrEqual => (BinaryOperator::LessEqual, true),
        };
        let [left, right] = self.kept_apart([a, b], Chain::Sum, false);
        let mut holds = self.code.binary(left, operator, right);
        let fallible: Vec<_> = [a, b].into_iter().filter(|&it| self.ranges.get(it).nan).collect();
        // A driver takes `!(a < b)` for `a >= b`, and `a < b ? a : b` for `min`. With fast math it
        // also takes `a == b ? a : b` for `b`.
        if self.guards(a) || (orders && !fallible.is_empty()) {
            let no = self.hidden(false);
            holds = self.code.binary(holds, BinaryOperator::NotEqual, no);
        }
        if self.guards(a) {
            for operand in fallible {
                let is_nan = self.is_nan(operand);
                let is_number = self.code.not(is_nan);
                holds = self.code.binary(holds, BinaryOperator::LogicalAnd, is_number);
            }
        }
        if op == Comparison::NotEqual { self.code.not(holds) } else { holds }
    }

    /// Two operands, with one hidden if they are floats that a driver would simplify together.
    fn kept_apart(&mut self, values: [Value; 2], chain: Chain, divides: bool) -> [Expr; 2] {
        let mut operands = values.map(|it| self.value(it));
        if self.module.ty(values[0]) == Type::F32
            && let Some(at) = operand_to_hide(self.module, chain, values, divides)
        {
            operands[at] = self.hide(values[at], chain);
        }
        operands
    }

    /// The same float, by an operation that is no part of `chain`.
    fn hide(&mut self, float: Value, chain: Chain) -> Expr {
        // Fast math would multiply a product of sums out.
        if self.plan.is_guarded {
            return self.masked(float, BinaryOperator::ExclusiveOr, 0);
        }
        let (operator, neutral) = match chain {
            Chain::Sum => (BinaryOperator::Multiply, 1.0f32),
            Chain::Product => (BinaryOperator::Add, -0.0),
        };
        let (float, neutral) = (self.value(float), self.hidden(neutral));
        self.code.binary(float, operator, neutral)
    }
}
