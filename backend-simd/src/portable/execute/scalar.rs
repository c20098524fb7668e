//! Operations on slots. Each is [`eval`]'s rule, compiled for one type.

use std::fmt;

use percell_core::ir::{Binary, Comparison, Scalar, Type, Unary, eval};

/// A function of two slots; one that needs a single operand ignores the second.
#[derive(Clone, Copy)]
pub struct ScalarOp {
    name: &'static &'static str,
    pub function: fn(u64, u64) -> u64,
}

/// A scalar as a slot holds it.
#[inline(always)]
pub fn slot_bits(scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Bool(true) => u32::MAX.into(),
        _ => scalar.bits(),
    }
}

/// A `ScalarOp` for each combination of a variant of `$kind` and a type.
macro_rules! specialise {
    ($op:expr, $ty:expr, $kind:ident[$($variant:ident)*], $function:expr) => {
        match $op {
            $($kind::$variant => specialise!($ty, $kind::$variant, $function; Bool I32 U32 F32 F64),)*
        }
    };
    ($ty:expr, $kind:ident::$variant:ident, $function:expr; $($type:ident)*) => {
        match $ty {
            $(Type::$type => ScalarOp {
                name: &concat!(stringify!($variant), ".", stringify!($type)),
                function: |a, b| {
                    let [a, b] = [a, b].map(|bits| Scalar::from_bits(Type::$type, bits));
                    slot_bits($function($kind::$variant, a, b))
                },
            },)*
        }
    };
}

impl ScalarOp {
    pub const HIGH_HALF: Self = Self { name: &"HighHalf", function: |bits, _| bits >> 32 };
    pub const JOIN_HALVES: Self =
        Self { name: &"JoinHalves", function: |low, high| high << 32 | low };

    pub fn unary(op: Unary, ty: Type) -> Self {
        specialise!(op, ty, Unary[Negate Abs Not Floor Ceil Trunc Sqrt IsNan], |op, a, _| {
            eval::unary(op, a)
        })
    }

    pub fn binary(op: Binary, ty: Type) -> Self {
        specialise!(
            op,
            ty,
            Binary[Add Subtract Multiply Divide Remainder Min Max And Or Xor ShiftLeft ShiftRight],
            eval::binary
        )
    }

    pub fn compare(op: Comparison, ty: Type) -> Self {
        specialise!(op, ty, Comparison[Equal NotEqual Less LessOrEqual], |op, a, b| {
            Scalar::Bool(eval::compare(op, a, b))
        })
    }

    pub fn convert(to: Type, from: Type) -> Self {
        specialise!(to, from, Type[Bool I32 U32 F32 F64], |to, a, _| eval::convert(to, a))
    }
}

impl fmt::Debug for ScalarOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
