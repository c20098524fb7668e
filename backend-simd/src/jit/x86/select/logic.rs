//! Logic on the bits of vectors, and on masks.

use percell_core::ir::Type;

use super::X86Selector;
use crate::jit::function::Var;
use crate::jit::x86::inst::Inst;
use crate::jit::x86::mnemonic::Mnemonic::*;

#[derive(Clone, Copy)]
pub enum Logic {
    And,
    /// `!a & b`
    AndNot,
    Or,
    Xor,
}

impl X86Selector {
    fn is_in_mask_register(&self, ty: Type) -> bool {
        ty == Type::Bool && self.has_avx512()
    }

    pub(super) fn logic(&mut self, op: Logic, ty: Type, a: Var, b: Var) -> Var {
        let (on_vectors, on_masks) = match op {
            Logic::And => (Vpand, Kandw),
            Logic::AndNot => (Vpandn, Kandnw),
            Logic::Or => (Vpor, Korw),
            Logic::Xor => (Vpxor, Kxorw),
        };
        if self.is_in_mask_register(ty) {
            self.b.op(Inst::MaskLogic(on_masks), &[a, b])
        } else {
            self.binary(on_vectors, a, b)
        }
    }

    /// Inverts each bit. It is remembered, since most uses can take the original at no cost.
    pub(super) fn not(&mut self, ty: Type, a: Var) -> Var {
        if let Some(&original) = self.inverses.get(&a) {
            return original;
        }
        let inverse = if self.is_in_mask_register(ty) {
            self.b.op(Inst::MaskLogic(Knotw), &[a])
        } else {
            let ones = self.b.words(u32::MAX);
            self.binary(Vpxor, a, ones)
        };
        self.inverses.insert(inverse, a);
        inverse
    }

    pub(super) fn and(&mut self, ty: Type, a: Var, b: Var) -> Var {
        match [a, b].map(|it| self.inverses.get(&it).copied()) {
            [Some(not_a), _] => self.logic(Logic::AndNot, ty, not_a, b),
            [_, Some(not_b)] => self.logic(Logic::AndNot, ty, not_b, a),
            _ => self.logic(Logic::And, ty, a, b),
        }
    }
}
