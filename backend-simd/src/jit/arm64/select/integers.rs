//! Operations on integers and `Bool`s.

use percell_core::ir::{Binary, Comparison, Type, Unary};

use super::NeonSelector;
use crate::jit::arm64::inst::Inst;
use crate::jit::arm64::mnemonic::Mnemonic::{self, *};
use crate::jit::function::Var;
use crate::jit::masks::VectorMasks;

impl NeonSelector {
    pub(super) fn integer_unary(&mut self, op: Unary, a: Var) -> Var {
        match op {
            Unary::Not => self.not(a),
            Unary::Abs => self.vector(Abs, &[a]),
            Unary::Negate => self.vector(Neg, &[a]),
            _ => unreachable!("{op:?} of an integer"),
        }
    }

    pub(super) fn integer_binary(&mut self, op: Binary, ty: Type, a: Var, b: Var) -> Var {
        let signed = ty == Type::I32;
        let mnemonic = match op {
            Binary::Add => Add,
            Binary::Subtract => Sub,
            Binary::Multiply => Mul,
            Binary::Min if signed => Smin,
            Binary::Min => Umin,
            Binary::Max if signed => Smax,
            Binary::Max => Umax,
            Binary::And => return self.and(a, b),
            Binary::Or => Orr,
            Binary::Xor => Eor,
            Binary::ShiftLeft => return self.wrapping_shift(Shl, a, b),
            Binary::ShiftRight => {
                return self.wrapping_shift(if signed { Sshr } else { Ushr }, a, b);
            }
            Binary::Divide | Binary::Remainder => unreachable!("lowering expands {op:?}"),
        };
        self.vector(mnemonic, &[a, b])
    }

    pub(super) fn compare_integers(&mut self, op: Comparison, ty: Type, a: Var, b: Var) -> Var {
        let greater = match (op, ty == Type::I32) {
            (Comparison::Equal, _) => return self.vector(Cmeq, &[a, b]),
            (Comparison::NotEqual, _) => {
                let equal = self.vector(Cmeq, &[a, b]);
                return self.not(equal);
            }
            (Comparison::Less, true) => Cmgt,
            (Comparison::Less, false) => Cmhi,
            (Comparison::LessOrEqual, true) => Cmge,
            (Comparison::LessOrEqual, false) => Cmhs,
        };
        self.vector(greater, &[b, a])
    }

    /// `Shl`, `Sshr` or `Ushr` by a count below 32.
    pub(super) fn shift(&mut self, mnemonic: Mnemonic, a: Var, count: u8) -> Var {
        if count == 0 { a } else { self.b.op(Inst::WithImmediate(mnemonic, count), &[a]) }
    }

    /// The same shifts, by the low five bits of each lane's count.
    fn wrapping_shift(&mut self, mnemonic: Mnemonic, a: Var, counts: Var) -> Var {
        if let Some(count) = self.as_word(counts) {
            return self.shift(mnemonic, a, count as u8 & 31);
        }
        let five_bits = self.b.words(31);
        let counts = self.and(counts, five_bits);
        // A shift by lanes goes right if its count is negative.
        let leftward = if mnemonic == Shl { counts } else { self.vector(Neg, &[counts]) };
        self.vector(if mnemonic == Sshr { Sshl } else { Ushl }, &[a, leftward])
    }
}
