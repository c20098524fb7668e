//! One method for each operation, so that library code reads like arithmetic.

use super::Builder;
use crate::ir::*;

/// A value, or a Rust constant of an IR type.
pub trait Operand: Copy {
    fn value(self, builder: &mut Builder) -> Value;
}

impl Operand for Value {
    fn value(self, _: &mut Builder) -> Value {
        self
    }
}

impl<T: Into<Scalar> + Copy> Operand for T {
    fn value(self, builder: &mut Builder) -> Value {
        builder.constant(self)
    }
}

macro_rules! unary {
    ($($method:ident => $op:ident,)*) => {$(
        #[doc = concat!("[`Unary::", stringify!($op), "`].")]
        pub fn $method(&mut self, a: Value) -> Value {
            self.op(Op::Unary(Unary::$op, a))
        }
    )*};
}

macro_rules! binary {
    ($variant:ident, $kind:ident: $($method:ident => $op:ident,)*) => {$(
        #[doc = concat!("[`", stringify!($kind), "::", stringify!($op), "`].")]
        pub fn $method(&mut self, a: impl Operand, b: impl Operand) -> Value {
            let (a, b) = (a.value(self), b.value(self));
            self.op(Op::$variant($kind::$op, a, b))
        }
    )*};
}

impl Builder {
    unary! {
        neg => Negate,
        abs => Abs,
        not => Not,
        floor => Floor,
        ceil => Ceil,
        trunc => Trunc,
        sqrt => Sqrt,
        is_nan => IsNan,
    }

    binary! { Binary, Binary:
        add => Add,
        sub => Subtract,
        mul => Multiply,
        div => Divide,
        rem => Remainder,
        min => Min,
        max => Max,
        and => And,
        or => Or,
        xor => Xor,
        shl => ShiftLeft,
        shr => ShiftRight,
    }

    binary! { Compare, Comparison:
        eq => Equal,
        ne => NotEqual,
        lt => Less,
        le => LessOrEqual,
    }

    /// Whether `a` is greater than `b`.
    pub fn gt(&mut self, a: impl Operand, b: impl Operand) -> Value {
        self.lt(b, a)
    }

    /// Whether `a` is at least `b`.
    pub fn ge(&mut self, a: impl Operand, b: impl Operand) -> Value {
        self.le(b, a)
    }

    /// [`Ambient::Constant`].
    pub fn constant(&mut self, scalar: impl Into<Scalar>) -> Value {
        self.ambient(Ambient::Constant(scalar.into()))
    }

    /// The constant of type `ty` that is nearest to `number`.
    pub fn number(&mut self, ty: Type, number: f64) -> Value {
        self.constant(Scalar::of(ty, number))
    }

    /// [`Ambient::Opaque`].
    pub fn opaque(&mut self, scalar: impl Into<Scalar>) -> Value {
        self.ambient(Ambient::Opaque(scalar.into()))
    }

    /// [`Ambient::Undefined`].
    pub fn undefined(&mut self, ty: Type) -> Value {
        self.ambient(Ambient::Undefined(ty))
    }

    /// [`Op::Select`].
    pub fn select(&mut self, condition: Value, a: impl Operand, b: impl Operand) -> Value {
        let (a, b) = (a.value(self), b.value(self));
        self.op(Op::Select(condition, a, b))
    }

    /// [`Op::Convert`], or whatever else gives a number of any type as `to`. True is 1, and one
    /// integer type wraps to the other.
    pub fn convert(&mut self, to: Type, a: Value) -> Value {
        match self.ty(a) {
            from if from == to => a,
            from if from.is_integer() && to.is_integer() => self.bitcast(to, a),
            Type::Bool => self.select(a, Scalar::of(to, 1.0), Scalar::of(to, 0.0)),
            _ => self.op(Op::Convert(to, a)),
        }
    }

    /// [`Op::Bitcast`], unless `a` has that type already.
    pub fn bitcast(&mut self, to: Type, a: Value) -> Value {
        if self.ty(a) == to { a } else { self.op(Op::Bitcast(to, a)) }
    }

    /// [`Op::Call`].
    pub fn call(&mut self, function: Intrinsic, operands: &[Value]) -> Value {
        self.op(Op::Call(function, operands.into()))
    }
}
