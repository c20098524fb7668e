//! WebAssembly's operations. Each takes its inputs from the stack in order, and each enum's values are
//! opcodes.

use percell_core::ir::Comparison;
use smallvec::smallvec;

use crate::jit::function::{Class, Classes, Operation, Relation};

/// An operation on `i32`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// The first input unless the third is zero, and then the second.
    Select = 0x1b,
    Eq = 0x46,
    Ne = 0x47,
    LtS = 0x48,
    LtU = 0x49,
    LeS = 0x4c,
    LeU = 0x4d,
    Add = 0x6a,
    Sub = 0x6b,
    Mul = 0x6c,
    DivU = 0x6e,
    And = 0x71,
    Or = 0x72,
    Xor = 0x73,
    Shl = 0x74,
    ShrS = 0x75,
    ShrU = 0x76,
}

/// An operation of SIMD128.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Simd {
    Load = 0x00,
    Load16x4S = 0x03,
    Load16x4U = 0x04,
    Load8Splat = 0x07,
    Load16Splat = 0x08,
    Load32Splat = 0x09,
    Load64Splat = 0x0a,
    Store = 0x0b,
    Const = 0x0c,
    Shuffle = 0x0d,
    I32x4Splat = 0x11,
    I32x4ExtractLane = 0x1b,
    I32x4ReplaceLane = 0x1c,
    I32x4Eq = 0x37,
    I32x4LtS = 0x39,
    I32x4LtU = 0x3a,
    I32x4LeS = 0x3d,
    I32x4LeU = 0x3e,
    F32x4Eq = 0x41,
    F32x4Ne = 0x42,
    F32x4Lt = 0x43,
    F32x4Le = 0x45,
    F64x2Eq = 0x47,
    F64x2Ne = 0x48,
    F64x2Lt = 0x49,
    F64x2Le = 0x4b,
    Not = 0x4d,
    And = 0x4e,
    /// `a & !b`
    AndNot = 0x4f,
    Or = 0x50,
    Xor = 0x51,
    /// The first input's bits where the third has ones, and the second's elsewhere.
    Bitselect = 0x52,
    AnyTrue = 0x53,
    Load8Lane = 0x54,
    Load16Lane = 0x55,
    Load32Lane = 0x56,
    Load64Lane = 0x57,
    Store32Lane = 0x5a,
    Load32Zero = 0x5c,
    Load64Zero = 0x5d,
    F32x4DemoteF64x2Zero = 0x5e,
    F64x2PromoteLowF32x4 = 0x5f,
    F32x4Ceil = 0x67,
    F32x4Floor = 0x68,
    F32x4Trunc = 0x69,
    F64x2Ceil = 0x74,
    F64x2Floor = 0x75,
    F64x2Trunc = 0x7a,
    I16x8ExtendLowI8x16S = 0x87,
    I16x8ExtendLowI8x16U = 0x89,
    I32x4Abs = 0xa0,
    I32x4Neg = 0xa1,
    I32x4AllTrue = 0xa3,
    I32x4ExtendLowI16x8S = 0xa7,
    I32x4ExtendLowI16x8U = 0xa9,
    I32x4Shl = 0xab,
    I32x4ShrS = 0xac,
    I32x4ShrU = 0xad,
    I32x4Add = 0xae,
    I32x4Sub = 0xb1,
    I32x4Mul = 0xb5,
    I32x4MinS = 0xb6,
    I32x4MinU = 0xb7,
    I32x4MaxS = 0xb8,
    I32x4MaxU = 0xb9,
    F32x4Abs = 0xe0,
    F32x4Neg = 0xe1,
    F32x4Sqrt = 0xe3,
    F32x4Add = 0xe4,
    F32x4Sub = 0xe5,
    F32x4Mul = 0xe6,
    F32x4Div = 0xe7,
    F32x4Min = 0xe8,
    F32x4Max = 0xe9,
    /// `b < a ? b : a`
    F32x4Pmin = 0xea,
    /// `a < b ? b : a`
    F32x4Pmax = 0xeb,
    F64x2Abs = 0xec,
    F64x2Neg = 0xed,
    F64x2Sqrt = 0xef,
    F64x2Add = 0xf0,
    F64x2Sub = 0xf1,
    F64x2Mul = 0xf2,
    F64x2Div = 0xf3,
    F64x2Min = 0xf4,
    F64x2Max = 0xf5,
    F64x2Pmin = 0xf6,
    F64x2Pmax = 0xf7,
    I32x4TruncSatF32x4S = 0xf8,
    I32x4TruncSatF32x4U = 0xf9,
    F32x4ConvertI32x4S = 0xfa,
    F32x4ConvertI32x4U = 0xfb,
    I32x4TruncSatF64x2SZero = 0xfc,
    I32x4TruncSatF64x2UZero = 0xfd,
    F64x2ConvertLowI32x4S = 0xfe,
    F64x2ConvertLowI32x4U = 0xff,
}

/// An operation, with its immediates. A mask is a vector, and true is all ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inst {
    Scalar(Scalar),
    Simd(Simd),
    /// Extracts or replaces this lane.
    Lane(Simd, u8),
    /// These words of two vectors. The second's are numbered from 4.
    Shuffle([u8; 4]),
    /// A load or a store, of one lane if it names one. An address past 2^32 traps, and doesn't wrap.
    Memory {
        op: Simd,
        offset: u32,
        lane: Option<u8>,
    },
    Poll(u32),
    Call,
    Return,
}

impl Operation for Inst {
    fn outputs(self) -> Classes {
        match self {
            Self::Memory { op: Simd::Store | Simd::Store32Lane, .. }
            | Self::Poll(_)
            | Self::Call
            | Self::Return => Classes::new(),
            Self::Scalar(_)
            | Self::Simd(Simd::I32x4AllTrue)
            | Self::Lane(Simd::I32x4ExtractLane, _) => smallvec![Class::Scalar],
            _ => smallvec![Class::Vector],
        }
    }
}

impl From<Relation> for Scalar {
    fn from(Relation { op, signed }: Relation) -> Self {
        match op {
            Comparison::Equal => Self::Eq,
            Comparison::NotEqual => Self::Ne,
            Comparison::Less if signed => Self::LtS,
            Comparison::Less => Self::LtU,
            Comparison::LessOrEqual if signed => Self::LeS,
            Comparison::LessOrEqual => Self::LeU,
        }
    }
}
