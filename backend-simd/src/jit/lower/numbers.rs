//! Lowers operations on floats, and conversions.

use percell_core::ir::{Binary, Scalar, Type, Unary, Value};

use super::{Lowering, Pair};
use crate::jit::lir::*;

const TWO_TO_31: f64 = 2_147_483_648.0;

fn precision(ty: Type) -> Precision {
    if ty == Type::F64 { Precision::Double } else { Precision::Single }
}

impl Lowering<'_> {
    fn number(&mut self, ty: Type, number: f64) -> Pair {
        let bits = Scalar::of(ty, number).bits();
        [if ty == Type::F64 { self.b.doubles(bits) } else { self.b.words(bits as u32) }; 2]
    }

    pub fn float_unary(&mut self, op: Unary, ty: Type, a: Pair) -> Pair {
        let rounding = match op {
            Unary::Negate | Unary::Abs => {
                let sign = self.number(ty, -0.0);
                let op = if op == Unary::Abs { Op::AndNot } else { Op::Integer(Integer::Xor) };
                return self.halves(op, [sign, a]);
            }
            Unary::Sqrt => return self.halves(Op::Sqrt, [a]),
            Unary::IsNan => return self.float_test(Float::Unordered, ty, [a, a]),
            Unary::Floor => Rounding::Down,
            Unary::Ceil => Rounding::Up,
            Unary::Trunc | Unary::Not => Rounding::TowardZero,
        };
        self.halves(Op::Round(rounding, precision(ty)), [a])
    }

    pub fn float_test(&mut self, test: Float, ty: Type, inputs: [Pair; 2]) -> Pair {
        let masks = self.halves(Op::Float(test, precision(ty)), inputs);
        if ty == Type::F64 { [self.b.op(Op::Unzip(0), &masks); 2] } else { masks }
    }

    pub fn float_binary(&mut self, op: Binary, left: Value, right: Value, at: usize) -> Pair {
        let (ty, a, b) = (self.module.ty(left), self.pair(left, at), self.pair(right, at));
        let float = |op| Op::Float(op, precision(ty));
        let extreme = match op {
            Binary::Add => return self.halves(float(Float::Add), [a, b]),
            Binary::Subtract => return self.halves(float(Float::Subtract), [a, b]),
            Binary::Multiply => return self.halves(float(Float::Multiply), [a, b]),
            Binary::Divide => return self.halves(float(Float::Divide), [a, b]),
            Binary::Min => float(Float::Lesser),
            _ => float(Float::Greater),
        };
        // This is `a` if either is NaN or both are zeros.
        let favouring_a = self.halves(extreme, [b, a]);
        match self.module.constant(right).map(Scalar::to_f64) {
            Some(limit) if limit != 0.0 && !limit.is_nan() => return favouring_a,
            Some(limit) if limit.to_bits() == 0 && op == Binary::Min => return favouring_a,
            Some(limit) if limit.to_bits() == 0 => {
                return self.halves(float(Float::Add), [favouring_a, b]);
            }
            _ => {}
        }
        let both = [favouring_a, self.halves(extreme, [a, b])];
        if op == Binary::Min {
            return self.halves(Op::Integer(Integer::Or), both);
        }
        let greater = self.halves(Op::Integer(Integer::And), both);
        let unordered = self.halves(float(Float::Unordered), [a, b]);
        self.halves(Op::Integer(Integer::Or), [greater, unordered])
    }

    pub fn convert(&mut self, to: Type, from: Type, a: Pair) -> Pair {
        use Type::*;
        let word = |ty| if ty == F32 { Word::F32 } else { Word::I32 };
        let sign = self.b.words(1 << 31);
        match (from, to) {
            (I32, F32) | (F32, I32) => self.halves(Op::Convert(word(to)), [a]),
            (I32 | F32, F64) => [0, 1].map(|half| self.b.op(Op::Widen(word(from), half), &a[..1])),
            (F64, I32 | F32) => [self.b.op(Op::Narrow(word(to)), &a); 2],
            (U32, F64) => {
                let lowered = self.b.integer(Integer::Xor, a[0], sign);
                let inputs = [self.convert(F64, I32, [lowered; 2]), self.number(F64, TWO_TO_31)];
                self.halves(Op::Float(Float::Add, Precision::Double), inputs)
            }
            // What doesn't fit becomes `i32::MIN`, and so 0.
            (F64, U32) => {
                let inputs = [self.float_unary(Unary::Trunc, F64, a), self.number(F64, TWO_TO_31)];
                let lowered = self.halves(Op::Float(Float::Subtract, Precision::Double), inputs);
                let lowered = self.convert(I32, F64, lowered)[0];
                [self.b.integer(Integer::Xor, lowered, sign); 2]
            }
            // Both halves convert exactly, so only their sum is rounded.
            (U32, F32) => {
                let low_bits = self.b.words(0xffff);
                let high = self.b.op(Op::Shift(Integer::ShiftRightUnsigned, 16), &a[..1]);
                let low = self.b.integer(Integer::And, a[0], low_bits);
                let [high, low] = [high, low].map(|it| self.convert(F32, I32, [it; 2]));
                let place = self.number(F32, 65536.0);
                let high =
                    self.halves(Op::Float(Float::Multiply, Precision::Single), [high, place]);
                self.halves(Op::Float(Float::Add, Precision::Single), [high, low])
            }
            _ => {
                let double = self.convert(F64, from, a);
                self.convert(to, F64, double)
            }
        }
    }
}
