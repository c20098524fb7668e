//! Arithmetic notation for building IR: `x * x + 1.0` adds two operations to a [`Code`].

use std::cell::{RefCell, RefMut};
use std::ops;

use crate::backend::Capabilities;
use crate::ir::*;
use crate::{Builder, Iteration};

/// A builder that expressions share, and the device that they are written for.
pub(crate) struct Code<'a> {
    builder: RefCell<Builder>,
    pub target: &'a Capabilities,
}

/// A value, with the code that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Expr<'a> {
    pub code: &'a Code<'a>,
    pub value: Value,
}

/// An expression, or a Rust number that takes the type of the expression beside it.
pub(crate) trait Term: Copy {
    /// Its type, if it is an expression.
    fn fixed_type(self) -> Option<Type>;
    fn value(self, code: &Code<'_>, ty: Option<Type>) -> Value;
}

impl Term for Expr<'_> {
    fn fixed_type(self) -> Option<Type> {
        Some(self.ty())
    }

    fn value(self, _: &Code<'_>, _: Option<Type>) -> Value {
        self.value
    }
}

macro_rules! literals {
    ($($rust:ty => $alone:ident),*) => {$(
        impl Term for $rust {
            fn fixed_type(self) -> Option<Type> {
                None
            }

            fn value(self, code: &Code<'_>, ty: Option<Type>) -> Value {
                code.number(ty.unwrap_or(Type::$alone), self.into()).value
            }
        }
    )*};
}

literals!(f64 => F32, i32 => I32, u32 => U32);

impl<'a> Code<'a> {
    pub fn new(builder: Builder, target: &'a Capabilities) -> Self {
        Self { builder: RefCell::new(builder), target }
    }

    /// Lends `builder` to expressions for the length of `build`.
    pub fn with<T>(
        builder: &mut Builder,
        target: &Capabilities,
        build: impl FnOnce(&Code<'_>) -> T,
    ) -> T {
        let code = Code::new(std::mem::take(builder), target);
        let result = build(&code);
        *builder = code.builder.into_inner();
        result
    }

    pub fn builder(&self) -> RefMut<'_, Builder> {
        self.builder.borrow_mut()
    }

    pub fn expr(&'a self, value: Value) -> Expr<'a> {
        Expr { code: self, value }
    }

    pub fn op(&'a self, op: Op) -> Expr<'a> {
        self.expr(self.builder().op(op))
    }

    pub fn truth(&'a self, truth: bool) -> Expr<'a> {
        self.expr(self.builder().constant(truth))
    }

    pub fn part(&'a self, part: Part, of: Quantity) -> Expr<'a> {
        self.expr(self.builder().ambient(Ambient::Part(part, of)))
    }

    /// A constant. An integer wraps, so that one mask suits both integer types.
    pub fn number(&'a self, ty: Type, number: f64) -> Expr<'a> {
        let scalar = match ty {
            Type::I32 | Type::U32 => Scalar::from_bits(ty, number as i64 as u64),
            _ => Scalar::of(ty, number),
        };
        self.expr(self.builder().constant(scalar))
    }

    /// Runs `step` from `initial` until it gives false with the next state, which is the result.
    /// Iterations that involve only constants happen here and now.
    pub fn repeat<const N: usize>(
        &'a self,
        mut initial: [Expr<'a>; N],
        max_repeats: u32,
        step: impl Fn([Expr<'a>; N]) -> (Expr<'a>, [Expr<'a>; N]),
    ) -> [Expr<'a>; N] {
        let known = |state: &[Expr<'_>]| state.iter().all(|it| it.constant().is_some());
        while known(&initial) {
            let (again, next) = step(initial);
            match again.constant() {
                Some(0.0) => return next,
                Some(_) if known(&next) => initial = next,
                _ => break,
            }
        }
        let carried = self.builder().open_loop(&initial.map(|it| it.value));
        let (again, next) = step(std::array::from_fn(|i| self.expr(carried[i].current)));
        let next = next.map(|it| it.value).to_vec();
        let iteration = Iteration { repeat: again.value, results: next.clone(), next };
        let results = self.builder().close_loop(carried, iteration, Some(max_repeats));
        std::array::from_fn(|i| self.expr(results[i]))
    }
}

macro_rules! methods {
    (unary: $($method:ident => $op:ident),*) => {$(
        pub fn $method(self) -> Self {
            self.code.op(Op::Unary(Unary::$op, self.value))
        }
    )*};
    ($variant:ident, $kind:ident: $($method:ident => $op:ident),*) => {$(
        pub fn $method(self, other: impl Term) -> Self {
            self.code.op(Op::$variant($kind::$op, self.value, self.like(other).value))
        }
    )*};
}

impl Expr<'_> {
    methods!(unary: abs => Abs, floor => Floor, ceil => Ceil, trunc => Trunc, sqrt => Sqrt);
    methods!(unary: is_nan => IsNan);
    methods!(Binary, Binary: min => Min, max => Max);
    methods!(Compare, Comparison: eq => Equal, ne => NotEqual, lt => Less, le => LessOrEqual);

    pub fn gt(self, other: impl Term) -> Self {
        self.like(other).lt(self)
    }

    pub fn ge(self, other: impl Term) -> Self {
        self.like(other).le(self)
    }

    pub fn ty(self) -> Type {
        self.code.builder().ty(self.value)
    }

    /// Its value, if it is a constant; true is 1.
    pub fn constant(self) -> Option<f64> {
        self.code.builder().module().constant(self.value).map(Scalar::to_f64)
    }

    /// `term`, with this expression's type.
    pub fn like(self, term: impl Term) -> Self {
        self.code.expr(term.value(self.code, Some(self.ty())))
    }

    /// [`Builder::convert`].
    pub fn to(self, ty: Type) -> Self {
        self.code.expr(self.code.builder().convert(ty, self.value))
    }

    /// [`Builder::bitcast`].
    pub fn bitcast(self, ty: Type) -> Self {
        self.code.expr(self.code.builder().bitcast(ty, self.value))
    }

    /// `a` where this condition holds, and `b` elsewhere. Both are computed.
    pub fn select(self, a: impl Term, b: impl Term) -> Self {
        let ty = a.fixed_type().or(b.fixed_type());
        self.code.op(Op::Select(self.value, a.value(self.code, ty), b.value(self.code, ty)))
    }

    /// Like [`Self::select`], but a cell computes only the arm that it takes.
    pub fn branch(self, then: impl FnOnce() -> Self, otherwise: impl FnOnce() -> Self) -> Self {
        let [result] = self.branch_all(|| [then()], || [otherwise()]);
        result
    }

    /// [`Self::branch`] with several results.
    pub fn branch_all<const N: usize>(
        self,
        then: impl FnOnce() -> [Self; N],
        otherwise: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        if let Some(truth) = self.constant() {
            return if truth == 0.0 { otherwise() } else { then() };
        }
        let code = self.code;
        let close = |yields: [Self; N]| code.builder().close(yields.map(|it| it.value).to_vec());
        code.builder().open();
        let then = close(then());
        code.builder().open();
        let otherwise = close(otherwise());
        let results = code.builder().branch(self.value, then, otherwise);
        std::array::from_fn(|i| code.expr(results[i]))
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident => $op:ident $(after $($literal:ty),*)?;)*) => {$(
        impl<T: Term> ops::$operator<T> for Expr<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.code.op(Op::Binary(Binary::$op, self.value, self.like(other).value))
            }
        }

        $($(impl<'a> ops::$operator<Expr<'a>> for $literal {
            type Output = Expr<'a>;

            fn $method(self, other: Expr<'a>) -> Expr<'a> {
                other.like(self).$method(other)
            }
        })*)?
    )*};
}

operators! {
    Add::add => Add after f64;
    Sub::sub => Subtract after f64, i32;
    Mul::mul => Multiply after f64;
    Div::div => Divide after f64;
    Rem::rem => Remainder;
    BitAnd::bitand => And;
    BitOr::bitor => Or;
    BitXor::bitxor => Xor;
    Shl::shl => ShiftLeft;
    Shr::shr => ShiftRight;
}

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.code.op(Op::Unary(Unary::Negate, self.value))
    }
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.code.op(Op::Unary(Unary::Not, self.value))
    }
}
