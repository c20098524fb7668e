//! What a kernel's caller and its compiler tell each other, whatever language the kernel is in.
//!
//! Only percell's own crates use this one, so nothing in it is stable.
//!
//! 1. The caller describes a [`Call`]: its output size, its scalars, its arrays' types and shapes.
//! 2. A [`FrontEnd`] compiles the kernel. It sees the call only through an [`Observer`], which records
//!    each answer that it gives.
//! 3. Those answers are the module's [`Signature`]. The module is right for every call that would give
//!    the same answers, so the signature is both the cache's key and the check of the arguments.

#![doc(hidden)]
#![forbid(unsafe_code)]

mod call;
mod class;
mod forecast;
mod formula;
mod front_end;
mod observer;
mod operator;
mod progression;
mod returns;
mod signature;
pub mod structure;
mod usage;
mod values;

pub use call::{ArrayKind, ArrayType, Call, Descriptor, Placed, RandomKey, Survey, View};
pub use class::{NumberClass, is_nearly_whole};
pub use forecast::Forecast;
pub use formula::{Formula, FormulaId, MAX_SCALAR_ELEMENTS, Scalars};
pub use front_end::{FrontEnd, Interface, Parameter, Translation};
pub use observer::{ArrayOutline, Extent, Observer, Outline};
pub use operator::{Binary, Unary, to_int32};
pub use progression::{ExitTest, Progression};
pub use returns::{Cell, Formatter, MAX_WIDTH, Probe, Returns};
pub use signature::{ColumnIndex, ExpectedElements, InputSource, Signature, UniformSource};
pub use usage::{ElementUse, Usage, Walk};
pub use values::{Grain, Values};

/// An `f32` holds every whole number up to this.
pub const F32_EXACT: f64 = (1 << 24) as f64;
/// A double holds every whole number up to this.
pub const F64_EXACT: f64 = (1u64 << 53) as f64;
