//! Float arithmetic, and conversions. `fmin` and `fmax` mean just what the IR's do.

use percell_core::ir::{Binary, Comparison, Scalar, Type, Unary};

use super::NeonSelector;
use crate::jit::arm64::inst::Inst;
use crate::jit::arm64::mnemonic::Mnemonic::{self, *};
use crate::jit::function::{Class, Var, Vars};
use crate::jit::masks::VectorMasks;
use crate::jit::select::Pair;

const TWO_TO_31: f64 = 2_147_483_648.0;

impl NeonSelector {
    /// Runs one of two instructions, for `F32`s and for `F64`s, on each half of some pairs. The builder
    /// shares the halves if they are equal.
    fn halves(&mut self, [single, double]: [Mnemonic; 2], ty: Type, inputs: &[Pair]) -> Pair {
        let op = if ty == Type::F64 { double } else { single };
        [0, 1].map(|half| self.vector(op, &inputs.iter().map(|it| it[half]).collect::<Vars>()))
    }

    /// Like [`Self::halves`], for an instruction that gives integers or masks: the low word of each.
    fn low_words(&mut self, ops: [Mnemonic; 2], ty: Type, inputs: &[Pair]) -> Var {
        let halves = self.halves(ops, ty, inputs);
        if ty == Type::F64 { self.vector(Uzp1, &halves) } else { halves[0] }
    }

    pub(super) fn float_unary(&mut self, op: Unary, ty: Type, a: Pair) -> Pair {
        let ops = match op {
            Unary::Negate => [Fneg, FnegD],
            Unary::Abs => [Fabs, FabsD],
            Unary::Floor => [Frintm, FrintmD],
            Unary::Ceil => [Frintp, FrintpD],
            Unary::Trunc => [Frintz, FrintzD],
            Unary::Sqrt => [Fsqrt, FsqrtD],
            Unary::IsNan => return [self.compare_floats(Comparison::NotEqual, ty, a, a); 2],
            Unary::Not => unreachable!("{op:?} of a float"),
        };
        self.halves(ops, ty, &[a])
    }

    pub(super) fn float_binary(&mut self, op: Binary, ty: Type, a: Pair, b: Pair) -> Pair {
        let ops = match op {
            Binary::Add => [Fadd, FaddD],
            Binary::Subtract => [Fsub, FsubD],
            Binary::Multiply if ty == Type::F32 => {
                let (op, factors) = self.product([Fmul, FmulByLane], a[0], b[0]);
                return [self.vector(op, &factors); 2];
            }
            Binary::Multiply => [Fmul, FmulD],
            Binary::Divide => [Fdiv, FdivD],
            Binary::Min => [Fmin, FminD],
            Binary::Max => [Fmax, FmaxD],
            _ => unreachable!("{op:?} of floats"),
        };
        self.halves(ops, ty, &[a, b])
    }

    pub(super) fn multiply_add(&mut self, subtracts: bool, a: Var, b: Var, addend: Var) -> Var {
        let ops = if subtracts { [Fmls, FmlsByLane] } else { [Fmla, FmlaByLane] };
        let (op, [a, b]) = self.product(ops, a, b);
        self.b.op(Inst::Accumulate(op), &[a, b, addend])
    }

    /// The instruction and the factors for a product. One that is a broadcast needn't be made.
    fn product(&self, [plain, by_lane]: [Mnemonic; 2], a: Var, b: Var) -> (Mnemonic, [Var; 2]) {
        match [a, b].map(|it| self.broadcasts.get(&it).copied()) {
            [_, Some(first)] => (by_lane, [a, first]),
            [Some(first), _] => (by_lane, [b, first]),
            _ => (plain, [a, b]),
        }
    }

    pub(super) fn compare_floats(&mut self, op: Comparison, ty: Type, a: Pair, b: Pair) -> Var {
        let greater = match op {
            Comparison::Equal | Comparison::NotEqual => [Fcmeq, FcmeqD],
            Comparison::Less => [Fcmgt, FcmgtD],
            Comparison::LessOrEqual => [Fcmge, FcmgeD],
        };
        let mask = self.low_words(greater, ty, &[b, a]);
        if op == Comparison::NotEqual { self.not(mask) } else { mask }
    }

    pub(super) fn convert(&mut self, from: Type, to: Type, a: Pair) -> Pair {
        use Type::*;
        let word = match (from, to) {
            (I32, F64) => return self.widen([Sxtl, Sxtl2], ScvtfD, a[0]),
            (U32, F64) => return self.widen([Uxtl, Uxtl2], UcvtfD, a[0]),
            (F32, F64) => return [Fcvtl, Fcvtl2].map(|it| self.vector(it, &a[..1])),
            (F64, F32) => self.b.op(Inst::Narrow, &a),
            (I32, F32) => self.vector(Scvtf, &a[..1]),
            (U32, F32) => self.vector(Ucvtf, &a[..1]),
            // The IR wants the least integer for NaN and for what doesn't fit. An unsigned conversion
            // already gives it for what is negative.
            (F32 | F64, I32 | U32) => {
                let (convert, exceeds, limit, least) = match to {
                    I32 => ([Fcvtzs, FcvtzsD], [Facgt, FacgtD], TWO_TO_31, i32::MIN as u32),
                    _ => ([Fcvtzu, FcvtzuD], [Fcmgt, FcmgtD], 2.0 * TWO_TO_31, 0),
                };
                let limit = self.b.splat(Class::Vector, Scalar::of(from, limit));
                let fits = self.low_words(exceeds, from, &[[limit; 2], a]);
                let (converted, least) = (self.low_words(convert, from, &[a]), self.b.words(least));
                self.blend(fits, converted, least)
            }
            _ => unreachable!("a conversion from {from:?} to {to:?}"),
        };
        [word; 2]
    }

    /// Extends each half of some integers to 64 bits, and converts those.
    fn widen(&mut self, extensions: [Mnemonic; 2], convert: Mnemonic, words: Var) -> Pair {
        extensions.map(|extend| {
            let wide = self.vector(extend, &[words]);
            self.vector(convert, &[wide])
        })
    }
}
