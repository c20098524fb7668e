//! Operations on integers and `Bool`s.

use percell_core::ir::{Binary, Type, Unary};

use super::X86Selector;
use super::logic::Logic;
use crate::jit::function::Var;
use crate::jit::x86::inst::Inst;
use crate::jit::x86::mnemonic::Mnemonic::{self, *};

impl X86Selector {
    pub(super) fn integer_unary(&mut self, op: Unary, ty: Type, a: Var) -> Var {
        match op {
            Unary::Not => self.not(ty, a),
            Unary::Abs => self.b.op(Inst::Unary(Vpabsd), &[a]),
            Unary::Negate => {
                let zero = self.b.words(0);
                self.binary(Vpsubd, zero, a)
            }
            _ => unreachable!("{op:?} of an integer"),
        }
    }

    pub(super) fn integer_binary(&mut self, op: Binary, ty: Type, a: Var, b: Var) -> Var {
        let signed = ty == Type::I32;
        let mnemonic = match op {
            Binary::Add => Vpaddd,
            Binary::Subtract => Vpsubd,
            Binary::Multiply => Vpmulld,
            Binary::Min if signed => Vpminsd,
            Binary::Min => Vpminud,
            Binary::Max if signed => Vpmaxsd,
            Binary::Max => Vpmaxud,
            Binary::And => return self.and(ty, a, b),
            Binary::Or => return self.logic(Logic::Or, ty, a, b),
            Binary::Xor => return self.logic(Logic::Xor, ty, a, b),
            Binary::ShiftLeft => return self.wrapping_shift([Vpslld, Vpsllvd], a, b),
            Binary::ShiftRight if signed => return self.wrapping_shift([Vpsrad, Vpsravd], a, b),
            Binary::ShiftRight => return self.wrapping_shift([Vpsrld, Vpsrlvd], a, b),
            Binary::Divide | Binary::Remainder => unreachable!("lowering expands {op:?}"),
        };
        self.binary(mnemonic, a, b)
    }

    /// The IR shifts by the low five bits of a count, where x86's vector shifts use all of it.
    fn wrapping_shift(&mut self, [by_constant, by_lane]: [Mnemonic; 2], a: Var, count: Var) -> Var {
        if let Some(count) = self.b.as_splat(count, Type::U32) {
            return self.shift(by_constant, a, count.bits() as u8 & 31);
        }
        let five_bits = self.b.words(31);
        let count = self.and(Type::U32, count, five_bits);
        self.binary(by_lane, a, count)
    }

    /// Subtracts 2^31 from a `U32`, which gives an `I32` and keeps their order; or adds it back.
    pub(super) fn flip_sign_bit(&mut self, a: Var) -> Var {
        let sign = self.b.words(1 << 31);
        self.binary(Vpxor, a, sign)
    }
}
