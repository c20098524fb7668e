//! What x86 does in one instruction, or in a few that always go together.

use percell_core::data::Element;
use percell_core::ir::Comparison;
use smallvec::smallvec;

use super::mnemonic::Mnemonic;
use crate::jit::function::{Class, Classes, Operation, Relation};
use crate::jit::lir::Integer;

/// An operation with x86's meaning. One with no comment is the [`Op`](crate::jit::lir::Op) of the
/// same name. A vector of `f64`s has only half of the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inst {
    Scalar(Integer),
    Quotient(u32),
    Choose(Relation),
    Offset(i32),
    FirstLane,
    Splat,

    /// An instruction on one vector.
    Unary(Mnemonic),
    /// An instruction on two vectors.
    Binary(Mnemonic),
    /// A shift of one vector by this count.
    Shift(Mnemonic, u8),
    Round(Mnemonic, Rounding),
    MultiplyAdd {
        subtracts: bool,
    },
    /// Converts the low (0) or high (1) half of a vector to `f64`s.
    Widen(Mnemonic, u8),
    /// Converts two vectors of `f64`s to the halves of one vector.
    Narrow(Mnemonic),
    /// Interleaves the words in the low (0) or high (1) halves of two vectors.
    Zip(u8),
    /// The even (0) or odd (1) words of two vectors.
    Unzip(u8),

    // Masks in AVX2.
    /// Compares floats, and gives all ones where the predicate holds.
    Compare(Mnemonic, Predicate),
    /// The second vector where the first is all ones, and the third elsewhere.
    Blend,

    // Masks in AVX-512.
    SplatMask,
    /// Compares integers or floats.
    CompareToMask(Mnemonic, Predicate),
    /// An instruction on one or two masks.
    MaskLogic(Mnemonic),
    /// A mask's upper eight bits, moved down to govern the second vector of some `f64`s.
    HighHalfOfMask,
    /// The first vector where a mask is true, and the second elsewhere.
    BlendByMask(Mnemonic),

    /// Never of `f64`s.
    Load {
        element: Element,
        offset: i32,
        stride: i32,
    },
    LoadTransposed {
        offset: i32,
        stride: i32,
    },
    LoadMasked,
    /// Takes a pointer, signed positions and a mask, and reads a whole word at each position.
    Gather {
        offset: i32,
        scale: u8,
    },
    Scatter {
        offset: i32,
    },
    Store {
        offset: i32,
        components: u8,
    },
    StoreFirstLane {
        offset: i32,
    },

    Poll(u32),
    Call,
    Return,
}

/// The immediate of `vroundps`. Bit 3 keeps it from reporting an inexact result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down = 0b1001,
    Up = 0b1010,
    TowardZero = 0b1011,
}

/// The immediate of `vcmpps` and, but for `Unordered`, of `vpcmpd`. With a NaN, only `Unordered`
/// and `NotEqual` hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Equal = 0,
    Less = 1,
    LessOrEqual = 2,
    Unordered = 3,
    NotEqual = 4,
}

impl From<Comparison> for Predicate {
    fn from(op: Comparison) -> Self {
        match op {
            Comparison::Equal => Self::Equal,
            Comparison::NotEqual => Self::NotEqual,
            Comparison::Less => Self::Less,
            Comparison::LessOrEqual => Self::LessOrEqual,
        }
    }
}

impl Predicate {
    pub fn commutes(self) -> bool {
        !matches!(self, Self::Less | Self::LessOrEqual)
    }
}

impl Operation for Inst {
    fn outputs(self) -> Classes {
        match self {
            Self::Scalar(_)
            | Self::Quotient(_)
            | Self::Choose(_)
            | Self::Offset(_)
            | Self::FirstLane => {
                smallvec![Class::Scalar]
            }
            Self::SplatMask
            | Self::CompareToMask(..)
            | Self::MaskLogic(_)
            | Self::HighHalfOfMask => smallvec![Class::Mask],
            Self::LoadTransposed { .. } => smallvec![Class::Vector; 4],
            Self::Scatter { .. }
            | Self::Store { .. }
            | Self::StoreFirstLane { .. }
            | Self::Poll(_)
            | Self::Call
            | Self::Return => smallvec![],
            _ => smallvec![Class::Vector],
        }
    }
}
