//! Float arithmetic, and conversions.

use percell_core::ir::{Binary, Comparison, Scalar, Type, Unary};

use super::WasmSelector;
use crate::jit::function::{Class, Var, Vars};
use crate::jit::lir::SMALL;
use crate::jit::masks::VectorMasks;
use crate::jit::select::Pair;
use crate::jit::wasm::inst::Simd::{self, *};

const TWO_TO_31: f64 = 2_147_483_648.0;

impl WasmSelector {
    /// Runs one of two instructions, for `F32`s and for `F64`s, on each half of some pairs. The builder
    /// shares the halves if they are equal.
    fn halves(&mut self, [single, double]: [Simd; 2], ty: Type, inputs: &[Pair]) -> Pair {
        let op = if ty == Type::F64 { double } else { single };
        [0, 1].map(|half| self.simd(op, &inputs.iter().map(|it| it[half]).collect::<Vars>()))
    }

    pub(super) fn float_unary(&mut self, op: Unary, ty: Type, a: Pair) -> Pair {
        let ops = match op {
            Unary::Negate => [F32x4Neg, F64x2Neg],
            Unary::Abs => [F32x4Abs, F64x2Abs],
            Unary::Floor => [F32x4Floor, F64x2Floor],
            Unary::Ceil => [F32x4Ceil, F64x2Ceil],
            Unary::Trunc => [F32x4Trunc, F64x2Trunc],
            Unary::Sqrt => [F32x4Sqrt, F64x2Sqrt],
            Unary::IsNan => return [self.compare_floats(Comparison::NotEqual, ty, a, a); 2],
            Unary::Not => unreachable!("the module is valid"),
        };
        self.halves(ops, ty, &[a])
    }

    /// `min` and `max` mean what the IR's do, but take eight instructions on x86. `pmin` and `pmax` take
    /// one, and give `a` if it is NaN or ties, so they suit a constant `b` that never has to win a tie.
    pub(super) fn float_binary(&mut self, op: Binary, ty: Type, a: Pair, b: Pair) -> Pair {
        let limit = self.b.as_splat(b[0], ty).filter(|_| b[0] == b[1]).map(Scalar::to_f64);
        let limit = limit.filter(|it| !it.is_nan()).map(f64::to_bits);
        let ops = match op {
            Binary::Add => [F32x4Add, F64x2Add],
            Binary::Subtract => [F32x4Sub, F64x2Sub],
            Binary::Multiply => [F32x4Mul, F64x2Mul],
            Binary::Divide => [F32x4Div, F64x2Div],
            Binary::Min if limit.is_some_and(|it| it != (-0f64).to_bits()) => {
                [F32x4Pmin, F64x2Pmin]
            }
            Binary::Min => [F32x4Min, F64x2Min],
            // Adding +0 turns -0 into +0, and changes nothing else.
            Binary::Max if limit == Some(0) => {
                let greater = self.halves([F32x4Pmax, F64x2Pmax], ty, &[a, b]);
                return self.float_binary(Binary::Add, ty, greater, b);
            }
            Binary::Max if limit.is_some() => [F32x4Pmax, F64x2Pmax],
            Binary::Max => [F32x4Max, F64x2Max],
            _ => unreachable!("the module is valid"),
        };
        self.halves(ops, ty, &[a, b])
    }

    pub(super) fn compare_floats(&mut self, op: Comparison, ty: Type, a: Pair, b: Pair) -> Var {
        let ops = match op {
            Comparison::Equal => [F32x4Eq, F64x2Eq],
            Comparison::NotEqual => [F32x4Ne, F64x2Ne],
            Comparison::Less => [F32x4Lt, F64x2Lt],
            Comparison::LessOrEqual => [F32x4Le, F64x2Le],
        };
        let masks = self.halves(ops, ty, &[a, b]);
        if ty == Type::F64 { self.unzip(masks, 0) } else { masks[0] }
    }

    pub(super) fn convert(&mut self, from: Type, to: Type, a: Pair) -> Pair {
        use Type::*;
        let converted = match (from, to) {
            (I32, F64) => return self.widen(F64x2ConvertLowI32x4S, a[0]),
            (U32, F64) => return self.widen(F64x2ConvertLowI32x4U, a[0]),
            (F32, F64) => return self.widen(F64x2PromoteLowF32x4, a[0]),
            (I32, F32) => self.simd(F32x4ConvertI32x4S, &a[..1]),
            (U32, F32) => self.simd(F32x4ConvertI32x4U, &a[..1]),
            (F32, I32) => self.simd(I32x4TruncSatF32x4S, &a[..1]),
            (F32, U32) => self.simd(I32x4TruncSatF32x4U, &a[..1]),
            (F64, F32) => self.narrow(F32x4DemoteF64x2Zero, a),
            (F64, I32) => self.narrow(I32x4TruncSatF64x2SZero, a),
            (F64, U32) => self.narrow(I32x4TruncSatF64x2UZero, a),
            _ => unreachable!("the module is valid"),
        };
        // Saturation gives the IR's least integer for what is too small. The IR wants it for NaN and
        // for what is too large, too.
        let (limit, least) = match to {
            I32 => (TWO_TO_31, i32::MIN as u32),
            U32 => (2.0 * TWO_TO_31, 0),
            _ => return [converted; 2],
        };
        let limit = self.b.splat(Class::Vector, Scalar::of(from, limit));
        let fits = self.compare_floats(Comparison::Less, from, a, [limit; 2]);
        let least = self.b.words(least);
        [self.blend(fits, converted, least); 2]
    }

    /// A sum puts the integer in a float's low bits. That is three instructions on x86, where a
    /// conversion and its correction are nine.
    pub(super) fn convert_small(&mut self, a: Var) -> Var {
        let (whole, bias) = (self.simd(F32x4Trunc, &[a]), (3.0 * SMALL) as f32);
        let bias = self.b.words(bias.to_bits());
        let biased = self.simd(F32x4Add, &[whole, bias]);
        self.simd(I32x4Sub, &[biased, bias])
    }

    /// Converts four words by an instruction that takes the first two.
    fn widen(&mut self, op: Simd, words: Var) -> Pair {
        let high = self.shuffle([words; 2], [2, 3, 2, 3]);
        [self.simd(op, &[words]), self.simd(op, &[high])]
    }

    /// Converts four `f64`s by an instruction that gives two words.
    fn narrow(&mut self, op: Simd, doubles: Pair) -> Var {
        let halves = [self.simd(op, &doubles[..1]), self.simd(op, &doubles[1..])];
        self.shuffle(halves, [0, 1, 4, 5])
    }
}
