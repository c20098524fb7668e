//! What percell's front end and backends share.
//!
//! A front end builds an [`ir::Module`] with a [`Builder`]. [`passes::prepare`] optimises it and
//! rewrites whatever a backend's [`Capabilities`](backend::Capabilities) lack. The
//! [`Backend`](backend::Backend) compiles the result. Nothing here knows JavaScript.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod backend;
mod build;
mod capabilities;
pub mod data;
mod error;
pub mod glsl;
pub mod gpu;
pub mod ir;
mod library;
mod monitor;
pub mod passes;
mod source;

pub use build::{Builder, Iteration};
pub use error::{Error, ErrorKind, Location, Result};
pub use source::{SourceFile, Span};
