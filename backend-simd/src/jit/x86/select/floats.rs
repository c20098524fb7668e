//! Float arithmetic, and conversions.

use percell_core::ir::{Binary, Comparison, Scalar, Type, Unary};

use super::{X86Selector, for_float};
use crate::jit::function::Class;
use crate::jit::select::Pair;
use crate::jit::x86::inst::{Inst, Predicate, Rounding};
use crate::jit::x86::mnemonic::Mnemonic::*;

const TWO_TO_31: f64 = 2_147_483_648.0;

impl X86Selector {
    fn number(&mut self, ty: Type, number: f64) -> Pair {
        [self.b.splat(Class::Vector, Scalar::of(ty, number)); 2]
    }

    pub(super) fn float_unary(&mut self, op: Unary, ty: Type, a: Pair) -> Pair {
        let rounding = match op {
            Unary::Negate | Unary::Abs => {
                let sign = self.number(ty, -0.0);
                let mnemonic = if op == Unary::Abs { Vpandn } else { Vpxor };
                return self.halves(Inst::Binary(mnemonic), [sign, a]);
            }
            Unary::Sqrt => return self.halves(Inst::Unary(for_float(ty, Vsqrtps, Vsqrtpd)), [a]),
            Unary::IsNan => return [self.compare_floats(Predicate::Unordered, ty, a, a); 2],
            Unary::Floor => Rounding::Down,
            Unary::Ceil => Rounding::Up,
            Unary::Trunc => Rounding::TowardZero,
            Unary::Not => unreachable!("{op:?} of a float"),
        };
        self.halves(Inst::Round(for_float(ty, Vroundps, Vroundpd), rounding), [a])
    }

    pub(super) fn float_binary(&mut self, op: Binary, ty: Type, a: Pair, b: Pair) -> Pair {
        let mnemonic = match op {
            Binary::Add => for_float(ty, Vaddps, Vaddpd),
            Binary::Subtract => for_float(ty, Vsubps, Vsubpd),
            Binary::Multiply => for_float(ty, Vmulps, Vmulpd),
            Binary::Divide => for_float(ty, Vdivps, Vdivpd),
            Binary::Min => return self.minimum(ty, a, b),
            Binary::Max => return self.maximum(ty, a, b),
            _ => unreachable!("{op:?} of floats"),
        };
        self.halves(Inst::Binary(mnemonic), [a, b])
    }

    /// `vminps` gives its second input if either is NaN or both are zeros. The IR wants the NaN, or
    /// -0, so this tries both orders and joins their bits.
    fn minimum(&mut self, ty: Type, a: Pair, b: Pair) -> Pair {
        let min = Inst::Binary(for_float(ty, Vminps, Vminpd));
        let favouring_a = self.halves(min, [b, a]);
        // One order will do if `b` is a constant that never has to win a tie.
        let limit = self.b.as_splat(b[0], ty).filter(|_| b[0] == b[1]).map(Scalar::to_f64);
        if limit.is_some_and(|it| !it.is_nan() && it.to_bits() != (-0f64).to_bits()) {
            return favouring_a;
        }
        let favouring_b = self.halves(min, [a, b]);
        self.halves(Inst::Binary(Vpor), [favouring_a, favouring_b])
    }

    /// Like [`Self::minimum`], but +0 must win. Intersecting the bits gives that and can lose a
    /// NaN, which is then put back.
    fn maximum(&mut self, ty: Type, a: Pair, b: Pair) -> Pair {
        let max = Inst::Binary(for_float(ty, Vmaxps, Vmaxpd));
        let favouring_a = self.halves(max, [b, a]);
        match self.b.as_splat(b[0], ty).filter(|_| b[0] == b[1]).map(Scalar::to_f64) {
            // Adding +0 turns -0 into +0, and changes nothing else.
            Some(limit) if limit.to_bits() == 0 => {
                return self.float_binary(Binary::Add, ty, favouring_a, b);
            }
            Some(limit) if !limit.is_nan() => return favouring_a,
            _ => {}
        }
        let favouring_b = self.halves(max, [a, b]);
        let greater = self.halves(Inst::Binary(Vpand), [favouring_a, favouring_b]);
        let unordered = self.compare_halves(Predicate::Unordered, ty, a, b);
        let nan = self.b.words(u32::MAX);
        [0, 1].map(|half| self.blend(ty, unordered[half], nan, greater[half]))
    }

    /// x86's conversions to `I32` give `i32::MIN` for NaN and for what doesn't fit, as the IR's do.
    /// AVX2 has none for `U32`, so those go by way of signed ones.
    pub(super) fn convert(&mut self, from: Type, to: Type, a: Pair) -> Pair {
        use Type::*;
        match (from, to) {
            (I32, F32) => self.halves(Inst::Unary(Vcvtdq2ps), [a]),
            (F32, I32) => self.halves(Inst::Unary(Vcvttps2dq), [a]),
            (I32, F64) => [0, 1].map(|half| self.b.op(Inst::Widen(Vcvtdq2pd, half), &a[..1])),
            (F32, F64) => [0, 1].map(|half| self.b.op(Inst::Widen(Vcvtps2pd, half), &a[..1])),
            (F64, I32) => [self.b.op(Inst::Narrow(Vcvttpd2dq), &a); 2],
            (F64, F32) => [self.b.op(Inst::Narrow(Vcvtpd2ps), &a); 2],
            (U32, F32) if self.has_avx512() => self.halves(Inst::Unary(Vcvtudq2ps), [a]),
            (U32, F64) if self.has_avx512() => {
                [0, 1].map(|half| self.b.op(Inst::Widen(Vcvtudq2pd, half), &a[..1]))
            }
            // What doesn't fit becomes `u32::MAX`, which no `F32` truncates to. The IR wants 0.
            (F32, U32) if self.has_avx512() => {
                let converted = self.b.op(Inst::Unary(Vcvttps2udq), &a[..1]);
                let [invalid, zero] = [u32::MAX, 0].map(|it| self.b.words(it));
                let is_invalid = self.compare_integers(Comparison::Equal, U32, converted, invalid);
                [self.blend(U32, is_invalid, zero, converted); 2]
            }
            // The two 16-bit halves convert exactly, so only their sum is rounded.
            (U32, F32) => {
                let low_bits = self.b.words(0xffff);
                let halves = [self.shift(Vpsrld, a[0], 16), self.binary(Vpand, a[0], low_bits)];
                let [high, low] = halves.map(|it| self.convert(I32, F32, [it; 2]));
                let weight = self.number(F32, 65536.0);
                let high = self.float_binary(Binary::Multiply, F32, high, weight);
                self.float_binary(Binary::Add, F32, high, low)
            }
            (U32, F64) => {
                let lowered = self.flip_sign_bit(a[0]);
                let (lowered, bias) =
                    (self.convert(I32, F64, [lowered; 2]), self.number(F64, TWO_TO_31));
                self.float_binary(Binary::Add, F64, lowered, bias)
            }
            // What doesn't fit becomes `i32::MIN`, and flipping its sign bit gives the IR's 0.
            (F64, U32) => {
                let (whole, bias) =
                    (self.float_unary(Unary::Trunc, F64, a), self.number(F64, TWO_TO_31));
                let lowered = self.float_binary(Binary::Subtract, F64, whole, bias);
                let lowered = self.convert(F64, I32, lowered);
                [self.flip_sign_bit(lowered[0]); 2]
            }
            (F32, U32) => {
                let doubles = self.convert(F32, F64, a);
                self.convert(F64, U32, doubles)
            }
            _ => unreachable!("a conversion from {from:?} to {to:?}"),
        }
    }
}
