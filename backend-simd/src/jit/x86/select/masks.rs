//! Comparisons, and the selections that use them.
//!
//! `f64`s take two vectors, and each has its own mask. In AVX2 that has 64 bits for a lane, and in
//! AVX-512 it is the low eight bits of a mask register.

use percell_core::ir::{Comparison, Scalar, Type};

use super::logic::Logic;
use super::{X86Selector, for_float};
use crate::jit::function::Var;
use crate::jit::select::Pair;
use crate::jit::x86::inst::{Inst, Predicate};
use crate::jit::x86::mnemonic::Mnemonic::*;

impl X86Selector {
    pub(super) fn compare_integers(&mut self, op: Comparison, ty: Type, a: Var, b: Var) -> Var {
        if self.has_avx512() {
            let compare = if ty == Type::I32 { Vpcmpd } else { Vpcmpud };
            return self.b.op(Inst::CompareToMask(compare, op.into()), &[a, b]);
        }
        // AVX2 compares only for `==` and signed `>`.
        let opposite = match op {
            Comparison::Equal => return self.binary(Vpcmpeqd, a, b),
            Comparison::Less if ty == Type::I32 => return self.binary(Vpcmpgtd, b, a),
            Comparison::Less => {
                let [b, a] = [b, a].map(|it| self.flip_sign_bit(it));
                return self.binary(Vpcmpgtd, b, a);
            }
            Comparison::NotEqual => self.compare_integers(Comparison::Equal, ty, a, b),
            Comparison::LessOrEqual => self.compare_integers(Comparison::Less, ty, b, a),
        };
        self.not(Type::Bool, opposite)
    }

    pub(super) fn compare_floats(
        &mut self,
        predicate: Predicate,
        ty: Type,
        a: Pair,
        b: Pair,
    ) -> Var {
        let [low, high] = self.compare_halves(predicate, ty, a, b);
        match ty {
            Type::F64 if self.has_avx512() => self.b.op(Inst::MaskLogic(Kunpckbw), &[high, low]),
            Type::F64 => self.b.op(Inst::Unzip(0), &[low, high]),
            _ => low,
        }
    }

    /// A mask for each half of some floats.
    pub(super) fn compare_halves(
        &mut self,
        predicate: Predicate,
        ty: Type,
        a: Pair,
        b: Pair,
    ) -> Pair {
        let compare = if self.has_avx512() { Inst::CompareToMask } else { Inst::Compare };
        self.halves(compare(for_float(ty, Vcmpps, Vcmppd), predicate), [a, b])
    }

    pub(super) fn select(&mut self, ty: Type, mask: Var, then: Pair, otherwise: Pair) -> Pair {
        if let Some(&opposite) = self.inverses.get(&mask) {
            return self.select(ty, opposite, otherwise, then);
        }
        if ty != Type::F64 {
            return [self.blend(ty, mask, then[0], otherwise[0]); 2];
        }
        let masks = if self.has_avx512() {
            [mask, self.b.op(Inst::HighHalfOfMask, &[mask])]
        } else {
            self.zip(mask, mask)
        };
        [0, 1].map(|half| self.blend(ty, masks[half], then[half], otherwise[half]))
    }

    /// Selects in one register, by a mask for that register.
    pub(super) fn blend(&mut self, ty: Type, mask: Var, then: Var, otherwise: Var) -> Var {
        if self.has_avx512() && ty != Type::Bool {
            let blend = Inst::BlendByMask(for_float(ty, Vblendmps, Vblendmpd));
            return self.b.op(blend, &[mask, then, otherwise]);
        }
        // The mask has the same form as the values. With all ones or zeros on one side, plain logic
        // will do, and is faster.
        match [then, otherwise].map(|it| self.b.as_splat(it, Type::I32)) {
            [Some(Scalar::I32(-1)), Some(Scalar::I32(0))] => mask,
            [Some(Scalar::I32(-1)), _] => self.logic(Logic::Or, ty, otherwise, mask),
            [_, Some(Scalar::I32(0))] => self.logic(Logic::And, ty, mask, then),
            [Some(Scalar::I32(0)), _] => self.logic(Logic::AndNot, ty, mask, otherwise),
            _ if self.has_avx512() => {
                let then = self.logic(Logic::And, ty, mask, then);
                let otherwise = self.logic(Logic::AndNot, ty, mask, otherwise);
                self.logic(Logic::Or, ty, then, otherwise)
            }
            _ => self.b.op(Inst::Blend, &[mask, then, otherwise]),
        }
    }
}
