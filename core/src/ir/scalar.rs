//! Types, and constants of them.

use std::hash::{Hash, Hasher};

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// True or false.
    Bool,
    /// A signed integer that wraps.
    I32,
    /// An unsigned integer that wraps.
    U32,
    /// IEEE binary32, rounding to nearest even. A NaN's sign and payload are unspecified.
    F32,
    /// IEEE binary64, likewise. Where it is emulated, denormals may be flushed to zero.
    F64,
}

impl Type {
    /// Whether it is `I32` or `U32`.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::U32)
    }

    /// Whether it is `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

/// A constant. Two are equal when their types and bits are.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "one variant for each `Type`")]
pub enum Scalar {
    Bool(bool),
    I32(i32),
    U32(u32),
    F32(f32),
    F64(f64),
}

impl Scalar {
    /// The constant of type `ty` that is nearest to `number`.
    pub fn of(ty: Type, number: f64) -> Self {
        match ty {
            Type::Bool => Self::Bool(number != 0.0 && !number.is_nan()),
            Type::I32 => Self::I32(number as i32),
            Type::U32 => Self::U32(number as u32),
            Type::F32 => Self::F32(number as f32),
            Type::F64 => Self::F64(number),
        }
    }

    /// Its type.
    #[inline]
    pub fn ty(self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::I32(_) => Type::I32,
            Self::U32(_) => Type::U32,
            Self::F32(_) => Type::F32,
            Self::F64(_) => Type::F64,
        }
    }

    /// Its exact value, with true as 1.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(v) => u8::from(v).into(),
            Self::I32(v) => v.into(),
            Self::U32(v) => v.into(),
            Self::F32(v) => v.into(),
            Self::F64(v) => v,
        }
    }

    /// Its bits, extended with zeros.
    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            Self::Bool(v) => v.into(),
            Self::I32(v) => v.cast_unsigned().into(),
            Self::U32(v) => v.into(),
            Self::F32(v) => v.to_bits().into(),
            Self::F64(v) => v.to_bits(),
        }
    }

    /// The constant of type `ty` with these low bits.
    #[inline]
    pub fn from_bits(ty: Type, bits: u64) -> Self {
        match ty {
            Type::Bool => Self::Bool(bits != 0),
            Type::I32 => Self::I32(bits as i32),
            Type::U32 => Self::U32(bits as u32),
            Type::F32 => Self::F32(f32::from_bits(bits as u32)),
            Type::F64 => Self::F64(f64::from_bits(bits)),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.ty() == other.ty() && self.bits() == other.bits()
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.ty(), self.bits()).hash(state);
    }
}

macro_rules! scalar_from {
    ($($variant:ident($rust:ty)),*) => {$(
        impl From<$rust> for Scalar {
            #[inline]
            fn from(value: $rust) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}

scalar_from!(Bool(bool), I32(i32), U32(u32), F32(f32), F64(f64));
