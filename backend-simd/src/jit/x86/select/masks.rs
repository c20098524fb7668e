//! Comparisons, and the selections that use them. A mask is a vector with all ones for true.

use percell_core::ir::{Comparison, Scalar, Type};

use super::{X86Selector, for_float};
use crate::jit::function::Var;
use crate::jit::select::Pair;
use crate::jit::x86::inst::{Inst, Predicate};
use crate::jit::x86::mnemonic::Mnemonic::*;

impl X86Selector {
    /// AVX2 compares integers only for `==` and signed `>`.
    pub(super) fn compare_integers(&mut self, op: Comparison, ty: Type, a: Var, b: Var) -> Var {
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
        self.not(opposite)
    }

    pub(super) fn compare_floats(
        &mut self,
        predicate: Predicate,
        ty: Type,
        a: Pair,
        b: Pair,
    ) -> Var {
        let masks = self.compare_halves(predicate, ty, a, b);
        if ty == Type::F64 { self.b.op(Inst::Unzip(0), &masks) } else { masks[0] }
    }

    /// A mask for each half of some floats, with lanes as wide as theirs.
    pub(super) fn compare_halves(
        &mut self,
        predicate: Predicate,
        ty: Type,
        a: Pair,
        b: Pair,
    ) -> Pair {
        self.halves(Inst::Compare(for_float(ty, Vcmpps, Vcmppd), predicate), [a, b])
    }

    pub(super) fn select(&mut self, ty: Type, mask: Var, then: Pair, otherwise: Pair) -> Pair {
        if let Some(&opposite) = self.inverses.get(&mask) {
            return self.select(ty, opposite, otherwise, then);
        }
        if ty != Type::F64 {
            return [self.blend(mask, then[0], otherwise[0]); 2];
        }
        let masks = self.zip(mask, mask);
        [0, 1].map(|half| self.blend(masks[half], then[half], otherwise[half]))
    }

    /// Selects in one vector. With all ones or zeros on one side, that is plain logic, which is
    /// faster.
    pub(super) fn blend(&mut self, mask: Var, then: Var, otherwise: Var) -> Var {
        match [then, otherwise].map(|it| self.b.as_splat(it, Type::I32)) {
            [Some(Scalar::I32(-1)), Some(Scalar::I32(0))] => mask,
            [Some(Scalar::I32(-1)), _] => self.binary(Vpor, otherwise, mask),
            [_, Some(Scalar::I32(0))] => self.binary(Vpand, mask, then),
            [Some(Scalar::I32(0)), _] => self.binary(Vpandn, mask, otherwise),
            _ => self.b.op(Inst::Blend, &[mask, then, otherwise]),
        }
    }
}
