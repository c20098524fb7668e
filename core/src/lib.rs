//! What percell's front end and backends share.
//!
//! A front end builds an [`ir::Module`]. The passes optimise it, and rewrite whatever a backend's
//! [`Capabilities`](backend::Capabilities) lack. The [`Backend`](backend::Backend) compiles the
//! result. Nothing here knows JavaScript.
//!
//! What is documented here is what a backend needs, and it is stable. The hidden items (the builder,
//! the passes and the analyses) may change in any release, so a crate that uses them must require an
//! exact version.

#![deny(unsafe_code)]

#[doc(hidden)]
pub mod analysis;
pub mod backend;
mod build;
mod capabilities;
pub mod data;
mod error;
#[doc(hidden)]
pub mod expansion;
#[doc(hidden)]
pub mod future;
#[doc(hidden)]
pub mod host;
pub mod ir;
mod library;
mod monitor;
#[doc(hidden)]
pub mod passes;
#[doc(hidden)]
pub mod pool;
mod source;
#[doc(hidden)]
pub mod time_slice;

#[doc(hidden)]
pub use build::{Builder, Iteration};
pub use error::{Error, ErrorKind, Location, Result};
pub use source::{Origin, SourceFile, Span};
