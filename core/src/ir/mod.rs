//! The intermediate representation. Its doc comments are its specification.
//!
//! A [`Module`] computes one cell. Each [`Value`] is assigned once, and is visible from its
//! statement to the end of that statement's [`Block`]. Control flow is a tree with no jumps: a block
//! runs to its end and yields values to the [`If`], [`Loop`] or [`For`] that holds it.
//!
//! Every [`Op`] is total and has no effect, so a backend may compute it for a cell that doesn't
//! need it. Only [`Local`] arrays change.
//!
//! The operations are a closed set that every backend implements. The IR grows by [`Intrinsic`]s,
//! which core rewrites as those operations unless a backend asks for them. What can't be rewritten
//! is an [`Extension`], which never reaches a backend that lacks it.
//!
//! For a backend without integers, whole `F32`s stand wherever an index or a count is said to be an
//! `I32`; see [`Capabilities::integers`](crate::backend::Capabilities::integers).

pub mod eval;
mod extension;
mod module;
mod op;
mod part;
mod scalar;
mod statement;
mod template;
mod text;
mod validate;

pub use extension::{Check, Extension, Native, NativeSource, NativeType};
pub(crate) use module::ValueData;
pub use module::{
    Bounds, Input, InputId, Local, LocalId, Module, NativeId, Output, Table, TableId, Value,
};
pub use op::{Ambient, Axis, Binary, Comparison, Definition, Intrinsic, Op, Operands, Unary};
pub use part::{MAX_EXACT, Part, Quantity};
pub use scalar::{Scalar, Type};
pub use statement::{Block, Carried, Fault, For, If, Instruction, Loop, Statement};
pub use template::Template;
pub use validate::validate;
