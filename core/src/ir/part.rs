//! How a number reaches a device that lacks its type.

use super::{Ambient, Axis, InputId, Scalar, Type};

/// An `F32` holds every whole number up to this magnitude.
pub const MAX_EXACT: u32 = 1 << 24;

/// A piece of an integer or of an `F64`. Only a module that was prepared for a backend without
/// that type has parts; see [`Capabilities`](crate::backend::Capabilities).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// An integer whose magnitude is at most [`MAX_EXACT`], as an `F32`.
    Whole,
    /// An integer divided by 65536 and rounded down, as an `F32`. It is negative if the integer is.
    High,
    /// What `High` leaves: an `F32` from 0 to 65535.
    Low,
    /// 32 of an `F64`'s bits, as a `U32`. Word 0 is the least significant.
    Word(u8),
    /// 16 of an `F64`'s bits, as an `F32` from 0 to 65535. Quarter 0 is the least significant.
    Quarter(u8),
}

impl Part {
    /// Its type.
    pub fn ty(self) -> Type {
        if matches!(self, Self::Word(_)) { Type::U32 } else { Type::F32 }
    }

    /// This part of `number`.
    pub fn of(self, number: Scalar) -> Scalar {
        let piece = match self {
            Self::Whole => number.to_f64(),
            Self::High => (number.to_f64() / 65536.0).floor(),
            Self::Low => (number.bits() as u16).into(),
            Self::Word(index) => ((number.bits() >> (32 * index)) as u32).into(),
            Self::Quarter(index) => ((number.bits() >> (16 * index)) as u16).into(),
        };
        Scalar::of(self.ty(), piece)
    }
}

/// A number that a launch supplies: one of the [`Ambient`]s of the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is documented in `Ambient`")]
pub enum Quantity {
    Cell(Axis),
    Size(Axis),
    Uniform(u32),
    Length(InputId, u8),
}

impl Ambient {
    /// The quantity that it is, or is a part of, if a launch supplies it.
    #[doc(hidden)]
    pub fn quantity(self) -> Option<(Quantity, Option<Part>)> {
        Some(match self {
            Self::Constant(_) | Self::Opaque(_) | Self::Undefined(_) => return None,
            Self::Cell(axis) => (Quantity::Cell(axis), None),
            Self::Size(axis) => (Quantity::Size(axis), None),
            Self::Uniform(index) => (Quantity::Uniform(index), None),
            Self::Length(input, dimension) => (Quantity::Length(input, dimension), None),
            Self::Part(part, quantity) => (quantity, Some(part)),
        })
    }
}

impl From<Quantity> for Ambient {
    fn from(quantity: Quantity) -> Self {
        match quantity {
            Quantity::Cell(axis) => Self::Cell(axis),
            Quantity::Size(axis) => Self::Size(axis),
            Quantity::Uniform(index) => Self::Uniform(index),
            Quantity::Length(input, dimension) => Self::Length(input, dimension),
        }
    }
}
