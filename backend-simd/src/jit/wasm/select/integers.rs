//! Operations on integers and `Bool`s.

use percell_core::ir::{Binary, Comparison, Type, Unary};

use super::WasmSelector;
use crate::jit::function::Var;
use crate::jit::lir::Integer;
use crate::jit::masks::VectorMasks;
use crate::jit::wasm::LANES;
use crate::jit::wasm::inst::Simd::{self, *};
use crate::jit::wasm::inst::{Inst, Scalar};

impl From<Integer> for Scalar {
    fn from(op: Integer) -> Self {
        match op {
            Integer::Add => Self::Add,
            Integer::Subtract => Self::Sub,
            Integer::Multiply => Self::Mul,
            Integer::And => Self::And,
            Integer::Or => Self::Or,
            Integer::Xor => Self::Xor,
            Integer::ShiftLeft => Self::Shl,
            Integer::ShiftRight => Self::ShrS,
            Integer::ShiftRightUnsigned => Self::ShrU,
        }
    }
}

impl WasmSelector {
    pub(super) fn integer_unary(&mut self, op: Unary, a: Var) -> Var {
        let op = match op {
            Unary::Not => return self.not(a),
            Unary::Abs => I32x4Abs,
            Unary::Negate => I32x4Neg,
            _ => unreachable!("the module is valid"),
        };
        self.simd(op, &[a])
    }

    pub(super) fn integer_binary(&mut self, op: Binary, ty: Type, a: Var, b: Var) -> Var {
        let signed = ty == Type::I32;
        let op = match op {
            Binary::Add => I32x4Add,
            Binary::Subtract => I32x4Sub,
            Binary::Multiply => I32x4Mul,
            Binary::Min if signed => I32x4MinS,
            Binary::Min => I32x4MinU,
            Binary::Max if signed => I32x4MaxS,
            Binary::Max => I32x4MaxU,
            Binary::And => return self.and(a, b),
            Binary::Or => Or,
            Binary::Xor => Xor,
            Binary::ShiftLeft => return self.shift(I32x4Shl, Scalar::Shl, a, b),
            Binary::ShiftRight if signed => return self.shift(I32x4ShrS, Scalar::ShrS, a, b),
            Binary::ShiftRight => return self.shift(I32x4ShrU, Scalar::ShrU, a, b),
            Binary::Divide | Binary::Remainder => unreachable!("lowering expands division"),
        };
        self.simd(op, &[a, b])
    }

    pub(super) fn compare_integers(&mut self, op: Comparison, ty: Type, a: Var, b: Var) -> Var {
        let op = match op {
            Comparison::Equal => I32x4Eq,
            Comparison::NotEqual => {
                let equal = self.simd(I32x4Eq, &[a, b]);
                return self.not(equal);
            }
            Comparison::Less if ty == Type::I32 => I32x4LtS,
            Comparison::Less => I32x4LtU,
            Comparison::LessOrEqual if ty == Type::I32 => I32x4LeS,
            Comparison::LessOrEqual => I32x4LeU,
        };
        self.simd(op, &[a, b])
    }

    pub(super) fn shift_by(&mut self, op: Simd, a: Var, count: i32) -> Var {
        let count = self.b.immediate(count);
        self.simd(op, &[a, count])
    }

    /// Shifts the lanes together if they have one count, and otherwise one by one. Both kinds of shift
    /// use the low five bits of a count, as the IR's do.
    fn shift(&mut self, together: Simd, alone: Scalar, a: Var, counts: Var) -> Var {
        if let Some(count) = self.as_word(counts) {
            return self.shift_by(together, a, count);
        }
        if let Some(&count) = self.splats.get(&counts) {
            return self.simd(together, &[a, count]);
        }
        (0..LANES as u8).fold(a, |all, lane| {
            let operands = [self.lane(a, lane), self.lane(counts, lane)];
            let shifted = self.scalar(alone, &operands);
            self.b.op(Inst::Lane(I32x4ReplaceLane, lane), &[all, shifted])
        })
    }
}
