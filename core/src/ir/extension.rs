//! The parts of the IR that core can't rewrite, so that a backend either has them or refuses.

use std::sync::Arc;

use super::Type;

/// Something that a module [uses](super::Module::uses), and that a backend sees only if it lists
/// it in [`Capabilities::extensions`](crate::backend::Capabilities::extensions).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extension {
    /// `F64` is as complete as `F32`, and keeps its denormals:
    ///
    /// - `Sqrt` and every [`Intrinsic`](super::Intrinsic) that takes `F32`s take `F64`s too. Core
    ///   expands `Round`, `Sign`, `Fmod` and `Wrap`. The backend implements the other calls itself, as
    ///   [`eval::call`](super::eval::call) does.
    /// - A `Load` of an `f64` element gives an `F64`.
    /// - An output may hold `F64`s, whatever [`Capabilities::outputs`] lists.
    ///
    /// [`Capabilities::outputs`]: crate::backend::Capabilities::outputs
    DoublePrecision,
    /// A cell may fail a [`Check`]. It stops at once, and of the cells that fail in any way, the
    /// run reports the one that comes first in the output.
    Checks,
    /// The module may call [`Native`] functions.
    Glsl,
}

/// What to tell the user when a cell does something that the front end watches for.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// What the cell does, as the end of a sentence about it. `{0}` and `{1}` stand for the
    /// fault's numbers.
    pub message: &'static str,
    /// A way out.
    pub help: &'static str,
}

impl Check {
    /// A check with this wording.
    pub const fn new(message: &'static str, help: &'static str) -> Self {
        Self { message, help }
    }
}

/// A function that the user wrote in GLSL ES. Its result depends only on its operands, but it may
/// never end, so a call stays where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Native {
    /// What the user calls it.
    pub name: String,
    /// What [`Self::sources`] call it.
    pub symbol: String,
    /// Its parameters. A call has an operand for each of their components.
    pub parameters: Vec<NativeType>,
    /// Its result.
    pub result: NativeType,
    /// The texts that define it, each after those that it uses. Functions may share some.
    pub sources: Vec<Arc<NativeSource>>,
}

impl Native {
    #[doc(hidden)]
    pub fn new(
        [name, symbol]: [String; 2],
        parameters: Vec<NativeType>,
        result: NativeType,
        sources: Vec<Arc<NativeSource>>,
    ) -> Self {
        Self { name, symbol, parameters, result, sources }
    }
}

/// A text of GLSL declarations.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NativeSource {
    /// What messages call it.
    pub label: String,
    /// The user's text, line for line. Each global name in it starts with [`Self::PREFIX`], and
    /// belongs to only one text.
    pub code: String,
}

impl NativeSource {
    /// No name that a backend makes up may start with this.
    pub const PREFIX: &str = "native";

    #[doc(hidden)]
    pub fn new(label: String, code: String) -> Self {
        Self { label, code }
    }

    /// What a global name of the text with this number becomes. GLSL reserves two underscores in a row.
    #[doc(hidden)]
    pub fn symbol(text: usize, name: &str) -> String {
        let joint = if name.starts_with('_') { "u" } else { "_" };
        format!("{}{text}{joint}{name}", Self::PREFIX)
    }

    /// A driver's message, with each [symbol](Self::symbol) as the user wrote it.
    #[doc(hidden)]
    pub fn demangle(message: &str) -> String {
        let mut pieces = message.split(Self::PREFIX);
        let mut restored = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit());
            match rest.strip_prefix(['_', 'u']).filter(|_| rest.len() < piece.len()) {
                Some(name) => restored += name,
                None => restored.extend([Self::PREFIX, piece]),
            }
        }
        restored
    }
}

/// The type of a native function's parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeType {
    /// `bool`.
    Bool,
    /// `int`.
    Int,
    /// `float` if it has one component, else `vec2` to `vec4`.
    Floats(u8),
}

impl NativeType {
    /// How many values stand for it.
    pub fn components(self) -> usize {
        if let Self::Floats(count) = self { count.into() } else { 1 }
    }

    /// The type of those values. Without integers, an `int` is a whole `F32`.
    pub fn component(self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::Int => Type::I32,
            Self::Floats(_) => Type::F32,
        }
    }

    /// Its name in GLSL.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Floats(2) => "vec2",
            Self::Floats(3) => "vec3",
            Self::Floats(4) => "vec4",
            Self::Floats(_) => "float",
        }
    }

    pub(super) fn admits(self, ty: Type) -> bool {
        ty == self.component() || (self == Self::Int && ty == Type::F32)
    }
}
