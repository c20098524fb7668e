//! Arithmetic in doubles, exactly as JavaScript does it. A boolean is 1 or 0.

use percell_core::ir::{self, eval};

/// An operator on one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is named after its operator or function")]
pub enum Unary {
    Negate,
    Abs,
    Floor,
    Ceil,
    Trunc,
    Round,
    Sign,
    Sqrt,
    Fround,
    LeadingZeros,
    Truthy,
    /// Of a boolean.
    Not,
    IsNan,
}

/// An operator on two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is named after its operator or function")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    Imul,
    Less,
    LessOrEqual,
    Equal,
}

/// JavaScript's `ToInt32`.
pub fn to_int32(number: f64) -> i32 {
    (number % 4_294_967_296.0) as i64 as i32
}

impl Unary {
    /// Its result.
    pub fn apply(self, a: f64) -> f64 {
        let truthy = a != 0.0 && !a.is_nan();
        match self {
            Self::Negate => -a,
            Self::Abs => a.abs(),
            Self::Floor => a.floor(),
            Self::Ceil => a.ceil(),
            Self::Trunc => a.trunc(),
            Self::Round => (a.floor() + f64::from(a - a.floor() >= 0.5)).copysign(a),
            Self::Sign if truthy => a.signum(),
            Self::Sign => a,
            Self::Sqrt => a.sqrt(),
            Self::Fround => (a as f32).into(),
            Self::LeadingZeros => to_int32(a).leading_zeros().into(),
            Self::Truthy => truthy.into(),
            Self::Not => (!truthy).into(),
            Self::IsNan => a.is_nan().into(),
        }
    }

    /// Whether it rounds to a whole number.
    pub fn rounds(self) -> bool {
        matches!(self, Self::Floor | Self::Ceil | Self::Trunc | Self::Round)
    }

    /// Whether its result is a boolean.
    pub fn gives_boolean(self) -> bool {
        matches!(self, Self::Truthy | Self::Not | Self::IsNan)
    }
}

impl Binary {
    /// Its result.
    pub fn apply(self, a: f64, b: f64) -> f64 {
        let (x, y) = (to_int32(a), to_int32(b));
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => a % b,
            Self::Min => eval::binary(ir::Binary::Min, a.into(), b.into()).to_f64(),
            Self::Max => eval::binary(ir::Binary::Max, a.into(), b.into()).to_f64(),
            Self::And => (x & y).into(),
            Self::Or => (x | y).into(),
            Self::Xor => (x ^ y).into(),
            Self::ShiftLeft => (x << (y & 31)).into(),
            Self::ShiftRight => (x >> (y & 31)).into(),
            Self::ShiftRightUnsigned => (x.cast_unsigned() >> (y & 31)).into(),
            Self::Imul => x.wrapping_mul(y).into(),
            Self::Less => (a < b).into(),
            Self::LessOrEqual => (a <= b).into(),
            Self::Equal => (a == b).into(),
        }
    }

    /// Whether it takes the low 32 bits of each operand.
    pub fn is_bitwise(self) -> bool {
        use Binary::*;
        matches!(self, And | Or | Xor | ShiftLeft | ShiftRight | ShiftRightUnsigned | Imul)
    }

    /// Whether its result is a boolean.
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual | Self::Equal)
    }
}
