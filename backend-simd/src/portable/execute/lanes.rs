//! The operations on registers, in one table.

use fearless_simd::prelude::*;

use super::registers::{ANY, Registers};
use super::vectors::*;
use crate::portable::bytecode::LaneCall;

/// The bit set for a pattern such as `"vs"`: a vector, then a scalar.
const fn scalars(pattern: &str) -> u8 {
    let (mut bits, mut i) = (0, 0);
    while i < pattern.len() {
        bits |= ((pattern.as_bytes()[i] == b's') as u8) << i;
        i += 1;
    }
    bits
}

macro_rules! width {
    (D) => {
        2
    };
    ($other:ident) => {
        1
    };
}

/// Each row is a name, operand and result types, the patterns of operands that are common enough
/// to get a loop of their own, and the rule.
macro_rules! lane_ops {
    ($($name:ident $operands:tt -> $result:ident $([$($pattern:literal)*])? = $rule:expr;)*) => {
        /// An operation on registers. One with no type in its name is on `F32`s or on plain bits.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum LaneOp {
            $($name,)*
        }

        impl LaneOp {
            /// How many registers or scalars it reads.
            pub fn operands(self) -> usize {
                match self {
                    $(Self::$name => lane_ops!(@count $operands),)*
                }
            }

            /// How many registers it writes.
            pub fn results(self) -> usize {
                match self {
                    $(Self::$name => width!($result),)*
                }
            }
        }

        #[inline(always)]
        pub fn apply<S: Simd>(simd: S, registers: &mut Registers<'_>, call: &LaneCall) {
            match call.op {
                $(LaneOp::$name => {
                    lane_ops!(@function $name $operands -> $result = $rule);
                    match call.scalars {
                        $($(bits if bits == const { scalars($pattern) } => {
                            $name::<S, { scalars($pattern) }>(simd, registers, call)
                        })*)?
                        _ => $name::<S, ANY>(simd, registers, call),
                    }
                })*
            }
        }
    };
    (@count ($($operand:ident: $ty:ident),*)) => {
        0 $(+ width!($ty))*
    };
    (@function $name:ident ($($operand:ident: $ty:ident),*) -> $result:ident = $rule:expr) => {
        #[allow(non_snake_case)]
        #[inline(always)]
        fn $name<S: Simd, const SCALARS: u8>(simd: S, registers: &mut Registers<'_>, call: &LaneCall) {
            const N: usize = 0 $(+ width!($ty))*;
            const M: usize = width!($result);
            simd.vectorize(#[inline(always)] move || {
                let (to, from) = (call.to.first_chunk(), call.from.first_chunk());
                let (Some(&to), Some(&from)) = (to, from) else { unreachable!() };
                registers.map::<S, N, M, SCALARS>(simd, to, from, #[inline(always)] |_, words| {
                    let next = &mut 0;
                    $(let $operand = $ty::<S>::take(&words, next);)*
                    let result: $result<S> = $rule;
                    result.to_words()
                });
            });
        }
    };
}

lane_ops! {
    Not(a: U) -> U = !a;
    And(a: U, b: U) -> U ["vv" "vs"] = a & b;
    Or(a: U, b: U) -> U ["vv" "vs"] = a | b;
    Xor(a: U, b: U) -> U ["vv" "vs"] = a ^ b;
    Select(test: B, a: U, b: U) -> U ["vvv"] = test.select(a, b);

    NegateInt(a: I) -> I = -a;
    AbsI32(a: I) -> I = a.abs();
    AddInt(a: U, b: U) -> U ["vv" "vs"] = a + b;
    SubInt(a: U, b: U) -> U = a - b;
    MulInt(a: U, b: U) -> U = a * b;
    MinI32(a: I, b: I) -> I = a.min(b);
    MinU32(a: U, b: U) -> U = a.min(b);
    MaxI32(a: I, b: I) -> I = a.max(b);
    MaxU32(a: U, b: U) -> U = a.max(b);
    DivideI32(a: I, b: I) -> I ["vs"] = divide_i32(a, b);
    DivideU32(a: U, b: U) -> U ["vs"] = divide_u32(a, b);
    RemainderI32(a: I, b: I) -> I ["vs"] = match small_remainder(a.bitcast(), b.bitcast()) {
        Some(remainder) => remainder.bitcast(),
        None => a - divide_i32(a, b) * b,
    };
    RemainderU32(a: U, b: U) -> U ["vs"] = match small_remainder(a, b) {
        Some(remainder) => remainder,
        None => a - divide_u32(a, b) * b,
    };
    ShiftLeft(a: U, b: U) -> U = a << (b & 31);
    ShiftRightI32(a: I, b: I) -> I = a >> (b & 31);
    ShiftRightU32(a: U, b: U) -> U = a >> (b & 31);
    EqualInt(a: U, b: U) -> B = a.simd_eq(b);
    UnequalInt(a: U, b: U) -> B = !a.simd_eq(b);
    LessI32(a: I, b: I) -> B = a.simd_lt(b);
    LessU32(a: U, b: U) -> B = a.simd_lt(b);
    AtMostI32(a: I, b: I) -> B = a.simd_le(b);
    AtMostU32(a: U, b: U) -> B = a.simd_le(b);

    // The second operand of these is uniform.
    ShiftAllLeft(a: U, b: U) -> U ["vs"] = a << (b[0] & 31);
    ShiftAllRightI32(a: I, b: U) -> I ["vs"] = a >> (b[0] & 31);
    ShiftAllRightU32(a: U, b: U) -> U ["vs"] = a >> (b[0] & 31);
    DivideByPowerOfTwo(a: I, b: I) -> I ["vs"] = (a + shift_bias(a, b)) >> b[0].trailing_zeros();
    RemainderByPowerOfTwo(a: I, b: I) -> I ["vs"] = a - ((a + shift_bias(a, b)) & -b);

    // `MaxF32` and `MinF32` with a constant that is neither NaN nor the zero that would lose.
    RaiseTo(a: F, b: F) -> F ["vs"] = raise_to(a, b);
    LowerTo(a: F, b: F) -> F ["vs"] = lower_to(a, b);

    // Two indices as one, which is out of bounds if either is.
    Flatten(row: U, rows: U, column: U, columns: U) -> U ["vsvs"] = {
        let inside = row.simd_lt(rows) & column.simd_lt(columns);
        (row * columns + column) | (!inside).to_words()[0]
    };

    NegateF32(a: F) -> F = -a;
    AbsF32(a: F) -> F = a.abs();
    FloorF32(a: F) -> F = a.floor();
    CeilF32(a: F) -> F = a.ceil();
    TruncF32(a: F) -> F = a.trunc();
    SqrtF32(a: F) -> F = a.sqrt();
    Add(a: F, b: F) -> F ["vv" "vs"] = a + b;
    Sub(a: F, b: F) -> F ["vv" "vs" "sv"] = a - b;
    Mul(a: F, b: F) -> F ["vv" "vs"] = a * b;
    Divide(a: F, b: F) -> F = a / b;
    MinF32(a: F, b: F) -> F = min(a, b);
    MaxF32(a: F, b: F) -> F = max(a, b);
    IsNanF32(a: F) -> B = !a.simd_eq(a);
    EqualF32(a: F, b: F) -> B = a.simd_eq(b);
    UnequalF32(a: F, b: F) -> B = !a.simd_eq(b);
    LessF32(a: F, b: F) -> B = a.simd_lt(b);
    AtMostF32(a: F, b: F) -> B = a.simd_le(b);

    NegateF64(a: D) -> D = double!(a => -a);
    AbsF64(a: D) -> D = double!(a => a.abs());
    FloorF64(a: D) -> D = double!(a => a.floor());
    CeilF64(a: D) -> D = double!(a => a.ceil());
    TruncF64(a: D) -> D = double!(a => a.trunc());
    SqrtF64(a: D) -> D = double!(a => a.sqrt());
    CallF64(function: U, a: D, b: D) -> D = double!(a, b => call_each(function[0], a, b));
    AddF64(a: D, b: D) -> D ["vvss"] = double!(a, b => a + b);
    SubF64(a: D, b: D) -> D = double!(a, b => a - b);
    MulF64(a: D, b: D) -> D ["vvss"] = double!(a, b => a * b);
    DivideF64(a: D, b: D) -> D = double!(a, b => a / b);
    MinF64(a: D, b: D) -> D = double!(a, b => min(a, b));
    MaxF64(a: D, b: D) -> D = double!(a, b => max(a, b));
    IsNanF64(a: D) -> B = !condition(halves!(a => a.simd_eq(a)));
    EqualF64(a: D, b: D) -> B = condition(halves!(a, b => a.simd_eq(b)));
    UnequalF64(a: D, b: D) -> B = !condition(halves!(a, b => a.simd_eq(b)));
    LessF64(a: D, b: D) -> B = condition(halves!(a, b => a.simd_lt(b)));
    AtMostF64(a: D, b: D) -> B = condition(halves!(a, b => a.simd_le(b)));

    I32ToF32(a: I) -> F = a.to_float();
    U32ToF32(a: U) -> F = a.to_float();
    F64ToF32(a: D) -> F = a.to_f32();
    I32ToF64(a: U) -> D = D::from_i32(a);
    U32ToF64(a: U) -> D = D::from_u32(a);
    F32ToF64(a: F) -> D = D::from_f32(a);
    F32ToI32(a: F) -> I = f32_to_i32(a);
    F64ToI32(a: D) -> U = a.to_i32();
    F32ToU32(a: F) -> U = f32_to_u32(a);
    F64ToU32(a: D) -> U = a.to_u32();

    // The operations from here on are made only by `fuse`.
    AddAdd(a: F, b: F, c: F) -> F ["vvv"] = a + b + c;
    SubAdd(a: F, b: F, c: F) -> F ["vvv"] = a - b + c;
    MulAdd(a: F, b: F, c: F) -> F ["vvv" "vsv" "vvs" "vss"] = a * b + c;
    AddSub(a: F, b: F, c: F) -> F = a + b - c;
    SubSub(a: F, b: F, c: F) -> F = a - b - c;
    MulSub(a: F, b: F, c: F) -> F = a * b - c;
    SubProduct(a: F, b: F, c: F) -> F ["vvs" "vvv"] = a - b * c;
    AddMul(a: F, b: F, c: F) -> F = (a + b) * c;
    SubMul(a: F, b: F, c: F) -> F = (a - b) * c;
    MulMul(a: F, b: F, c: F) -> F ["vsv" "vvv"] = a * b * c;
    ConvertMul(a: I, b: F) -> F = a.to_float::<F<S>>() * b;
    ConvertDivide(a: I, b: F) -> F = a.to_float::<F<S>>() / b;
    DivideBySum(a: F, b: F, c: F) -> F = a / (b + c);
    DivideByProduct(a: F, b: F, c: F) -> F = a / (b * c);
    MulAddAdd(a: F, b: F, c: F, d: F) -> F = a * b + c + d;
    ConvertMulAdd(a: I, b: F, c: F) -> F ["vss"] = a.to_float::<F<S>>() * b + c;
    FloorMulAdd(a: F, b: F, c: F) -> F ["vss"] = (a * b + c).floor();
    SubTwoProducts(a: F, b: F, c: F, d: F, e: F) -> F ["vvsvs"] = a - b * c - d * e;
    RaiseLower(a: F, b: F, c: F) -> F ["vss"] = lower_to(raise_to(a, b), c);
    LowerRaise(a: F, b: F, c: F) -> F ["vss"] = raise_to(lower_to(a, b), c);
    MulMulAdd(a: F, b: F, c: F, d: F) -> F ["vsvv" "vsvs"] = a * b * c + d;
    AddProducts(a: F, b: F, c: F, d: F) -> F ["vvvv" "vsvs"] = a * b + c * d;
    SubProducts(a: F, b: F, c: F, d: F) -> F ["vvvv"] = a * b - c * d;
    AddAddAdd(a: F, b: F, c: F, d: F) -> F ["vvvv"] = a + b + c + d;
    Horner(a: F, b: F, c: F, d: F, e: F) -> F ["vvsvs" "vssvs"] = (a * b + c) * d + e;
    AccumulateProducts(a: F, b: F, c: F, d: F, e: F) -> F ["vsvsv"] = a * b + (c * d + e);
    SumAtMost(a: F, b: F, c: F) -> B ["vvs"] = (a + b).simd_le(c);
    SumLess(a: F, b: F, c: F) -> B ["vvs"] = (a + b).simd_lt(c);
    SumToI32(a: F, b: F) -> I ["vs"] = f32_to_i32(a + b);
    FloorToI32(a: F) -> I = f32_to_i32(a.floor());

    MulAddInt(a: U, b: U, c: U) -> U = a * b + c;
    AddAddInt(a: U, b: U, c: U) -> U = a + b + c;
    MaxMinI32(a: I, b: I, c: I) -> I ["vss"] = a.max(b).min(c);
    MinMaxI32(a: I, b: I, c: I) -> I ["vss"] = a.min(b).max(c);
    ShiftLeftXor(a: U, b: U, c: U) -> U ["vsv"] = (a << (b[0] & 31)) ^ c;
    ShiftRightXor(a: U, b: U, c: U) -> U ["vsv"] = (a >> (b[0] & 31)) ^ c;
    ShiftRightAnd(a: U, b: U, c: U) -> U ["vss"] = (a >> (b[0] & 31)) & c;
    AddShiftLeft(a: U, b: U, c: U) -> U ["vss"] = (a + b) << (c[0] & 31);
    AndAnd(a: U, b: U, c: U) -> U = a & b & c;
    OrOr(a: U, b: U, c: U) -> U = a | b | c;
    NotAnd(a: U, b: U) -> U = !a & b;
    Neither(a: U, b: U) -> U = !(a | b);

    LessI32And(a: I, b: I, c: B) -> B ["vsv"] = a.simd_lt(b) & c;
    AtMostI32And(a: I, b: I, c: B) -> B = a.simd_le(b) & c;
    UnequalIntAnd(a: U, b: U, c: B) -> B ["vsv"] = !a.simd_eq(b) & c;
    LessF32And(a: F, b: F, c: B) -> B = a.simd_lt(b) & c;
    AtMostF32And(a: F, b: F, c: B) -> B = a.simd_le(b) & c;
    EqualIntOr(a: U, b: U, c: B) -> B ["vsv"] = a.simd_eq(b) | c;
    LessF32Or(a: F, b: F, c: B) -> B = a.simd_lt(b) | c;

    SelectSum(test: B, a: F, b: F, c: F) -> F ["vvvv"] = test.select(a + b, c);
    SelectSumInt(test: B, a: U, b: U, c: U) -> U ["vvsv"] = test.select(a + b, c);
    SelectLessF32(a: F, b: F, c: U, d: U) -> U = a.simd_lt(b).select(c, d);
    SelectAtMostF32(a: F, b: F, c: U, d: U) -> U = a.simd_le(b).select(c, d);
    SelectEqualF32(a: F, b: F, c: U, d: U) -> U = a.simd_eq(b).select(c, d);
    SelectLessI32(a: I, b: I, c: U, d: U) -> U = a.simd_lt(b).select(c, d);
    SelectEqualInt(a: U, b: U, c: U, d: U) -> U = a.simd_eq(b).select(c, d);
}

impl LaneOp {
    /// About how many times longer it takes than an addition.
    pub fn effort(self) -> usize {
        use LaneOp::*;
        match self {
            DivideI32 | DivideU32 | RemainderI32 | RemainderU32 | DivideF64 | SqrtF64 => 8,
            CallF64 => 256,
            Divide | SqrtF32 => 4,
            _ => self.results() * self.results(),
        }
    }
}
