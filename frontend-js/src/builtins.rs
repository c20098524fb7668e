//! The names that a kernel needn't declare.

use std::f64::consts;

use percell_core::data::Element;
use percell_core::ir::Intrinsic;
use percell_signature::ArrayKind;

use crate::graph::{Binary, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// The bits of a number.
    Constant(u64),
    Namespace(Namespace),
    Function(Function),
    /// `Array`, or a typed array's constructor.
    Constructor(ArrayKind),
    /// What a variable has in place of a function that an earlier iteration made.
    Expired,
    /// Likewise for a property's getter and setter.
    ExpiredAccessor,
    /// What an object has in place of a property that it hasn't been given yet.
    Absent,
    /// What scratch space holds before the cell has written to it.
    Stale,
    /// Every string. Its one index says which.
    String,
    /// Every object from outside the kernel, while two are compared. Its one index says which.
    Identity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    This,
    Thread,
    Output,
    Constants,
    Math,
    Object,
    Console,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Unary(Unary),
    Binary(Binary),
    Library(Intrinsic),
    /// `Number(x)`
    Number,
    IsFinite,
    /// `Number.isFinite` and its kin, which are false for anything but a number.
    NumberIs(NumberTest),
    Clamp,
    Mix,
    Mod,
    Fract,
    Step,
    Smoothstep,
    Color,
    /// `Array.from`, or a typed array's.
    From(ArrayKind),
    /// Likewise `of`.
    Of(ArrayKind),
    IsArray,
    Reflection(Reflection),
    /// `console.log`, and its kin.
    Log,
}

/// The functions of `Object`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reflection {
    Assign,
    Create,
    DefineProperty,
    Entries,
    Freeze,
    GetPrototypeOf,
    HasOwn,
    Keys,
    SetPrototypeOf,
    Values,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumberTest {
    Finite,
    Integer,
    SafeInteger,
}

pub const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

fn constant(number: f64) -> Builtin {
    Builtin::Constant(number.to_bits())
}

impl Builtin {
    /// An upper bound on the number of built-ins that are objects.
    pub const MAX_OBJECTS: usize = 144;

    pub fn global(name: &str) -> Option<Self> {
        let typed = |element| Self::Constructor(ArrayKind::Typed(element));
        Some(match name {
            "Math" => Self::Namespace(Namespace::Math),
            "Object" => Self::Namespace(Namespace::Object),
            "console" => Self::Namespace(Namespace::Console),
            "NaN" => constant(f64::NAN),
            "Infinity" => constant(f64::INFINITY),
            "Array" => Self::Constructor(ArrayKind::Plain),
            "Uint8ClampedArray" => Self::Constructor(ArrayKind::Clamped),
            "Int8Array" => typed(Element::I8),
            "Uint8Array" => typed(Element::U8),
            "Int16Array" => typed(Element::I16),
            "Uint16Array" => typed(Element::U16),
            "Int32Array" => typed(Element::I32),
            "Uint32Array" => typed(Element::U32),
            "Float32Array" => typed(Element::F32),
            "Float64Array" => typed(Element::F64),
            _ => Self::Function(match name {
                "Number" => Function::Number,
                "Boolean" => Function::Unary(Unary::Truthy),
                "isNaN" => Function::Unary(Unary::IsNan),
                "isFinite" => Function::IsFinite,
                "clamp" => Function::Clamp,
                "mix" => Function::Mix,
                "mod" => Function::Mod,
                "fract" => Function::Fract,
                "step" => Function::Step,
                "smoothstep" => Function::Smoothstep,
                "color" => Function::Color,
                _ => math_function(name)?,
            }),
        })
    }

    /// Whether JavaScript has no such global, so that the name is GLSL's or one of `Math`'s.
    pub fn is_our_own(name: &str) -> bool {
        name.starts_with(|it: char| it.is_ascii_lowercase())
            && !["console", "isNaN", "isFinite"].contains(&name)
    }

    /// The one at a path such as `Math.sin`.
    pub fn at(path: &str) -> Option<Self> {
        let mut names = path.split('.');
        names.next().and_then(Self::global).and_then(|it| names.try_fold(it, Self::member))
    }

    /// A property that is the same in every run.
    pub fn member(self, name: &str) -> Option<Self> {
        Some(match (self, name) {
            (Self::Namespace(Namespace::This), "thread") => Self::Namespace(Namespace::Thread),
            (Self::Namespace(Namespace::This), "output") => Self::Namespace(Namespace::Output),
            (Self::Namespace(Namespace::This), "constants") => {
                Self::Namespace(Namespace::Constants)
            }
            (Self::Namespace(Namespace::This), "color") => Self::Function(Function::Color),
            (Self::Namespace(Namespace::Math), _) => {
                math_constant(name).map(constant).or(math_function(name).map(Self::Function))?
            }
            (Self::Function(Function::Number), _) => number_member(name)?,
            (Self::Constructor(kind), "from") => Self::Function(Function::From(kind)),
            (Self::Constructor(kind), "of") => Self::Function(Function::Of(kind)),
            (Self::Constructor(ArrayKind::Plain), "isArray") => Self::Function(Function::IsArray),
            (Self::Namespace(Namespace::Object), _) => {
                Self::Function(Function::Reflection(reflection(name)?))
            }
            (Self::Namespace(Namespace::Console), "log" | "debug" | "info" | "warn" | "error") => {
                Self::Function(Function::Log)
            }
            _ => return None,
        })
    }
}

fn reflection(name: &str) -> Option<Reflection> {
    Some(match name {
        "assign" => Reflection::Assign,
        "create" => Reflection::Create,
        "defineProperty" => Reflection::DefineProperty,
        "entries" => Reflection::Entries,
        "freeze" => Reflection::Freeze,
        "getPrototypeOf" => Reflection::GetPrototypeOf,
        "hasOwn" => Reflection::HasOwn,
        "keys" => Reflection::Keys,
        "setPrototypeOf" => Reflection::SetPrototypeOf,
        "values" => Reflection::Values,
        _ => return None,
    })
}

fn math_constant(name: &str) -> Option<f64> {
    Some(match name {
        "E" => consts::E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "PI" => consts::PI,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        "SQRT2" => consts::SQRT_2,
        _ => return None,
    })
}

fn math_function(name: &str) -> Option<Function> {
    use Function::Library;
    Some(match name {
        "abs" => Function::Unary(Unary::Abs),
        "ceil" => Function::Unary(Unary::Ceil),
        "clz32" => Function::Unary(Unary::LeadingZeros),
        "floor" => Function::Unary(Unary::Floor),
        "fround" => Function::Unary(Unary::Fround),
        "round" => Function::Unary(Unary::Round),
        "sign" => Function::Unary(Unary::Sign),
        "sqrt" => Function::Unary(Unary::Sqrt),
        "trunc" => Function::Unary(Unary::Trunc),
        "imul" => Function::Binary(Binary::Imul),
        "max" => Function::Binary(Binary::Max),
        "min" => Function::Binary(Binary::Min),
        "acos" => Library(Intrinsic::Acos),
        "acosh" => Library(Intrinsic::Acosh),
        "asin" => Library(Intrinsic::Asin),
        "asinh" => Library(Intrinsic::Asinh),
        "atan" => Library(Intrinsic::Atan),
        "atan2" => Library(Intrinsic::Atan2),
        "atanh" => Library(Intrinsic::Atanh),
        "cbrt" => Library(Intrinsic::Cbrt),
        "cos" => Library(Intrinsic::Cos),
        "cosh" => Library(Intrinsic::Cosh),
        "exp" => Library(Intrinsic::Exp),
        "expm1" => Library(Intrinsic::Expm1),
        "hypot" => Library(Intrinsic::Hypot),
        "log" => Library(Intrinsic::Log),
        "log10" => Library(Intrinsic::Log10),
        "log1p" => Library(Intrinsic::Log1p),
        "log2" => Library(Intrinsic::Log2),
        "pow" => Library(Intrinsic::Pow),
        "random" => Library(Intrinsic::Random),
        "sin" => Library(Intrinsic::Sin),
        "sinh" => Library(Intrinsic::Sinh),
        "tan" => Library(Intrinsic::Tan),
        "tanh" => Library(Intrinsic::Tanh),
        _ => return None,
    })
}

fn number_member(name: &str) -> Option<Builtin> {
    let test = |test| Builtin::Function(Function::NumberIs(test));
    Some(match name {
        "EPSILON" => constant(f64::EPSILON),
        "MAX_SAFE_INTEGER" => constant(MAX_SAFE_INTEGER),
        "MIN_SAFE_INTEGER" => constant(-MAX_SAFE_INTEGER),
        "MAX_VALUE" => constant(f64::MAX),
        "MIN_VALUE" => Builtin::Constant(1),
        "NaN" => constant(f64::NAN),
        "NEGATIVE_INFINITY" => constant(f64::NEG_INFINITY),
        "POSITIVE_INFINITY" => constant(f64::INFINITY),
        "isNaN" => Builtin::Function(Function::Unary(Unary::IsNan)),
        "isFinite" => test(NumberTest::Finite),
        "isInteger" => test(NumberTest::Integer),
        "isSafeInteger" => test(NumberTest::SafeInteger),
        _ => return None,
    })
}
