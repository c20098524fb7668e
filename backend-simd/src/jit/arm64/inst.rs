//! What ARM64 does in one instruction, or in a few that always go together.

use smallvec::smallvec;

use super::mnemonic::Mnemonic;
use crate::jit::function::{Class, Classes, Operation, Relation};
use crate::jit::lir::Integer;

/// An operation with ARM64's meaning. One with no comment is the [`Op`](crate::jit::lir::Op) of the
/// same name. A vector of `f64`s has only half of the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inst {
    Scalar(Integer),
    Quotient(u32),
    Choose(Relation),
    Offset(i32),
    /// The word in this lane.
    Lane(u8),
    Splat,

    /// An instruction on one or two vectors.
    Vector(Mnemonic),
    /// An instruction on one vector and this shift count or lane.
    WithImmediate(Mnemonic, u8),
    /// An instruction on the first two vectors, that adds its result to the third.
    Accumulate(Mnemonic),
    /// The second vector's bits where the first's are set, and the third's elsewhere.
    Blend,
    /// Converts two vectors of `f64`s to one of `f32`s.
    Narrow,

    /// Loads the low bytes of a vector, and clears the rest. [`Access::at`] has an instruction for
    /// the offset.
    Load(Access, i32),
    /// Likewise, from the element at a scalar position.
    LoadIndexed(Access),
    /// Stores a whole vector, with the same rule for the offset.
    Store(i32),
    /// Stores a vector's first word at a scalar position.
    StoreIndexed,

    Poll(u32),
    Call,
    Return,
}

/// How many bytes an instruction moves, and which way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Load(u8),
    StoreVector,
}

impl Access {
    pub const LOAD_VECTOR: Self = Self::Load(16);

    /// The instruction that does it this far from a pointer, if there is one.
    pub fn at(self, offset: i32) -> Option<Mnemonic> {
        use Mnemonic::*;
        let scaled_and_unscaled = match self {
            Self::Load(1) => [LdrB, LdurB],
            Self::Load(2) => [LdrH, LdurH],
            Self::Load(4) => [LdrS, LdurS],
            Self::Load(8) => [LdrD, LdurD],
            Self::Load(_) => [LdrQ, LdurQ],
            Self::StoreVector => [StrQ, SturQ],
        };
        scaled_and_unscaled.into_iter().find(|it| it.takes(offset))
    }

    /// The instruction that does it at an element's position.
    pub fn indexed(self) -> Mnemonic {
        match self {
            Self::Load(1) => Mnemonic::LdrIndexedB,
            Self::Load(2) => Mnemonic::LdrIndexedH,
            Self::Load(4) => Mnemonic::LdrIndexedS,
            Self::Load(8) => Mnemonic::LdrIndexedD,
            _ => unreachable!("no element takes {self:?}"),
        }
    }
}

impl Operation for Inst {
    fn outputs(self) -> Classes {
        match self {
            Self::Scalar(_)
            | Self::Quotient(_)
            | Self::Choose(_)
            | Self::Offset(_)
            | Self::Lane(_) => {
                smallvec![Class::Scalar]
            }
            Self::Store(_) | Self::StoreIndexed | Self::Poll(_) | Self::Call | Self::Return => {
                smallvec![]
            }
            _ => smallvec![Class::Vector],
        }
    }
}
