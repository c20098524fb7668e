//! The intermediate representation. Its doc comments are its specification.
//!
//! A [`Module`] computes one cell. Each [`Value`] is assigned once, and is visible from its
//! statement to the end of that statement's [`Block`]. Control flow is a tree with no jumps: a block
//! runs to its end and yields values to the [`If`], [`Loop`] or [`For`] that holds it.
//!
//! Every [`Op`] is total and has no effect, so a backend may compute it for a cell that doesn't
//! need it. Only [`Local`] arrays change.
//!
//! Every backend implements the operations here. The IR grows by [`Intrinsic`]s, which core rewrites
//! as those operations unless a backend asks for them. What can't be rewritten is an [`Extension`],
//! which never reaches a backend that lacks it. So a backend goes on working as enums here gain
//! variants, and its matches can end in [`unasked`].
//!
//! For a backend without integers, whole `F32`s stand wherever an index or a count is said to be an
//! `I32`; see [`Capabilities::integers`](crate::backend::Capabilities::integers).

pub mod eval;
mod extension;
mod module;
mod op;
mod operands;
mod part;
mod scalar;
mod statement;
mod template;
mod text;
mod typing;
mod validate;

pub use extension::{Check, Extension, Native, NativeSource, NativeType};
pub(crate) use module::ValueData;
pub use module::{
    Bounds, Input, InputId, Local, LocalId, Module, NativeId, Output, Table, TableId, Value,
};
pub use op::{Ambient, Axis, Binary, Comparison, Definition, Intrinsic, Op, Unary};
pub use operands::{IntoValues, Operands};
pub use part::{MAX_EXACT, Part, Quantity};
pub use scalar::{Scalar, Type};
pub use statement::{Block, Carried, Fault, For, If, Instruction, Loop, Statement};
#[doc(hidden)]
pub use template::Template;
#[doc(hidden)]
pub use text::parse;
pub use validate::validate;

/// The last arm of a backend's `match`. A variant that is newer than a backend reaches it only if its
/// [`Capabilities`](crate::backend::Capabilities) ask for that.
///
/// # Panics
///
/// Always.
#[track_caller]
pub fn unasked() -> ! {
    unreachable!("the backend was given something that its capabilities don't ask for")
}
