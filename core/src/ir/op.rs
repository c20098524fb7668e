//! Where values come from.

use super::{InputId, LocalId, NativeId, Operands, Part, Quantity, Scalar, TableId, Type, Value};

/// How a value gets its contents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// It has no statement, and is visible everywhere.
    Ambient(Ambient),
    /// A [`Compute`](super::Statement::Compute) statement evaluates this.
    Op(Op),
    /// An `If`, `Loop` or `For` sets it: a result, a carried value or an index.
    Bound,
}

/// A value that is fixed before the cell starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ambient {
    /// A constant.
    Constant(Scalar),
    /// Anything of this type. It stands where a path has no value to give, and never decides a
    /// cell's result, so a backend need not copy it.
    Undefined(Type),
    /// The cell's coordinate, an `I32`.
    Cell(Axis),
    /// The number of cells along an axis, an `I32`.
    Size(Axis),
    /// The scalar argument with this index.
    Uniform(u32),
    /// An input's length in a dimension, outermost first; an `I32`.
    Length(InputId, u8),
    /// A piece of one of the four above, for a backend that lacks its type.
    Part(Part, Quantity),
    /// A constant that a driver's compiler must not see, so a shader reads it from a uniform. Nothing
    /// folds it. Only the passes that percell's GPU runtime runs after preparing make one.
    #[doc(hidden)]
    Opaque(Scalar),
}

/// An axis of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// The axis that varies fastest in an output.
    X,
    /// The middle axis.
    Y,
    /// The axis that varies slowest.
    Z,
}

impl Axis {
    /// All three, so that `ALL[axis as usize] == axis`.
    pub const ALL: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];
}

/// A computation. [`eval`](super::eval) is the executable form of these rules.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// An operation on one value.
    Unary(Unary, Value),
    /// An operation on two values of one type, giving that type.
    Binary(Binary, Value, Value),
    /// Compares two numbers of one type, giving a `Bool`. With a NaN only `NotEqual` holds.
    Compare(Comparison, Value, Value),
    /// The second value if the first, a `Bool`, is true; otherwise the third.
    Select(Value, Value, Value),
    /// A number as another type, unless both are integer types: that is a `Bitcast`.
    ///
    /// To a float it rounds to nearest even. To an integer it truncates; NaN and what doesn't fit
    /// give `i32::MIN` as an `I32`, which no array has as an index, and 0 as a `U32`.
    Convert(Type, Value),
    /// The same bits as another of `I32`, `U32` and `F32`.
    Bitcast(Type, Value),
    /// An input's element, by one `I32` index a dimension, outermost first. It is 0 if any index is
    /// outside its own dimension.
    Load(InputId, Operands),
    /// A piece of what `Load` gives for an integer input, for a backend without integers.
    LoadPart(Part, InputId, Operands),
    /// A table's element by an `I32` index, or zero if it has none there.
    LoadTable(TableId, Value),
    /// A local array's element by an `I32` index, or zero if it has none there.
    LoadLocal(LocalId, Value),
    /// A library function.
    Call(Intrinsic, Operands),
}

/// An operation on one value. It gives that value's type, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Negates a float or an integer, which wraps.
    Negate,
    /// The magnitude of a float or an `I32`; `i32::MIN` stays itself.
    Abs,
    /// Inverts a `Bool`, or each bit of an integer.
    Not,
    /// Rounds a float down.
    Floor,
    /// Rounds a float up.
    Ceil,
    /// Rounds a float toward zero.
    Trunc,
    /// The correctly rounded square root of an `F32`.
    Sqrt,
    /// Whether a float is NaN, as a `Bool`.
    IsNan,
}

/// An operation on two values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// The sum of two numbers.
    Add,
    /// The difference of two numbers.
    Subtract,
    /// The product of two numbers. A CPU fuses it with a sum only under
    /// [fast math](super::Module::allows_fast_math).
    Multiply,
    /// The quotient of two numbers. Integers truncate, `n / 0` is 0, and `i32::MIN / -1` wraps.
    Divide,
    /// What `Divide` leaves of two integers, `a - a / b * b`, so `n % 0` is `n`.
    Remainder,
    /// The lesser number; NaN if either is, and -0 is less than 0.
    Min,
    /// The greater number, likewise.
    Max,
    /// Both of two `Bool`s, or of each pair of bits of two integers.
    And,
    /// Either, likewise.
    Or,
    /// Exactly one, likewise.
    Xor,
    /// Shifts an integer left by the low five bits of another.
    ShiftLeft,
    /// Shifts right, likewise: an `I32` by copies of its sign, a `U32` by zeros.
    ShiftRight,
}

impl Binary {
    /// Whether the operands' order makes no difference.
    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Multiply | Min | Max | And | Or | Xor)
    }
}

/// A relation between two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `a == b`; -0 equals 0.
    Equal,
    /// `a != b`
    NotEqual,
    /// `a < b`
    Less,
    /// `a <= b`
    LessOrEqual,
}

/// A function of the math library.
///
/// Unless it says otherwise it takes one `F32` and gives one, with the special values of C's
/// function of that name. The library's versions are within 4 ulp (`Sin` and `Cos`: or 2^-23
/// absolute), and give f(0) exactly where that is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "most are named after C's functions")]
pub enum Intrinsic {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    /// Takes y, then x.
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Exp,
    Expm1,
    Log,
    Log1p,
    Log2,
    Log10,
    Cbrt,
    /// Takes a base and an exponent. A whole power is exact when an `F32` can hold it. Unlike C's,
    /// it is NaN for 1 to the power of NaN, and for ±1 to an infinite power.
    Pow,
    /// The length of a vector of two or more operands, without overflow on the way.
    Hypot,
    /// The nearest whole number, with halves rounded up and the operand's sign. Exact.
    Round,
    /// -1 or 1; a zero or a NaN stays itself.
    Sign,
    /// C's `fmod` of two `F32`s or two `F64`s: exact, with the dividend's sign.
    Fmod,
    /// What rounding takes from the sum of two `F32`s, so that the two add up to the exact sum. It is
    /// 0 unless the sum is below 2^127.
    SumError,
    /// Truncates an `F32` or `F64` and gives its low 32 bits as an `I32`; 0 if it isn't finite.
    Wrap,
    /// How many zeros lead the bits of a `U32`, as an `I32`.
    LeadingZeros,
    /// An `F32` in `[0, 1)` that depends only on five `U32`s: the two halves of a seed, a run, a
    /// cell and a draw. It is the same on every backend.
    Random,
    /// One component of what a [`Native`](super::Native) gives. Only with
    /// [`Extension::Glsl`](super::Extension::Glsl).
    Native {
        function: NativeId,
        component: u8,
        ty: Type,
    },
}

impl Op {
    /// The values it reads.
    pub fn operands(&self) -> Operands {
        use Op::*;
        match self {
            Unary(_, a) | Convert(_, a) | Bitcast(_, a) | LoadTable(_, a) | LoadLocal(_, a) => {
                [*a].into()
            }
            Binary(_, a, b) | Compare(_, a, b) => [*a, *b].into(),
            Select(a, b, c) => [*a, *b, *c].into(),
            Load(_, operands) | LoadPart(_, _, operands) | Call(_, operands) => operands.clone(),
        }
    }

    /// The same operation on other values.
    #[must_use]
    pub fn map(&self, mut f: impl FnMut(Value) -> Value) -> Op {
        use Op::*;
        match self {
            Unary(op, a) => Unary(*op, f(*a)),
            Binary(op, a, b) => Binary(*op, f(*a), f(*b)),
            Compare(op, a, b) => Compare(*op, f(*a), f(*b)),
            Select(a, b, c) => Select(f(*a), f(*b), f(*c)),
            Convert(ty, a) => Convert(*ty, f(*a)),
            Bitcast(ty, a) => Bitcast(*ty, f(*a)),
            Load(input, indices) => Load(*input, indices.iter().copied().map(f).collect()),
            LoadPart(part, input, indices) => {
                LoadPart(*part, *input, indices.iter().copied().map(f).collect())
            }
            LoadTable(table, index) => LoadTable(*table, f(*index)),
            LoadLocal(local, index) => LoadLocal(*local, f(*index)),
            Call(function, operands) => Call(*function, operands.iter().copied().map(f).collect()),
        }
    }

    /// Whether it always ends, with the same result for the same operands, so that it may move or
    /// be shared.
    pub fn is_pure(&self) -> bool {
        !matches!(self, Op::LoadLocal(..) | Op::Call(Intrinsic::Native { .. }, _))
    }
}
