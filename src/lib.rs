//! Runs a JavaScript function over a grid: on vector units and threads, or on a GPU.
//!
//! The function computes one cell. Every backend gives what plain JavaScript gives for that cell,
//! with exact integers and `f32` fractions, or else an [`Error`].
//!
//! ```
//! let device = percell::Device::new()?;
//! let scale = device.kernel("function (a, k) { return a[this.thread.x] * k; }").output([4]).build()?;
//! let doubled = scale.run((&[1.0, 2.0, 3.0, 4.0], 2.0))?.to_vec()?;
//! assert_eq!(doubled, [2.0, 4.0, 6.0, 8.0]);
//! # Ok::<(), percell::Error>(())
//! ```
//!
//! Each backend is a cargo feature: `cpu`, `simd` and `gles`, and `wgpu`, which is not a default.
//! With `jit`, a default, `simd` generates machine code. The features `ndarray` and `image` add
//! conversions for those crates, and `serde` makes your own types arguments and results.

#![deny(unsafe_code)]

mod argument;
mod binding;
mod buffer;
mod builder;
mod builtin;
mod cache;
mod canvas;
mod cells;
mod code;
mod console;
#[cfg(feature = "serde")]
#[doc(hidden)]
pub mod data;
mod default_grid;
mod device;
mod download;
mod fallback;
mod fusion;
#[cfg(all(feature = "gles", not(target_arch = "wasm32")))]
pub mod gles;
#[cfg(feature = "image")]
mod image;
mod inspect;
mod integers;
#[doc(hidden)]
pub mod javascript;
mod kernel;
mod launch;
mod layout;
#[cfg(feature = "ndarray")]
mod ndarray;
mod nested;
mod objects;
mod operations;
mod outputs;
mod parallel;
pub mod pipeline;
mod programs;
mod read;
mod registry;
mod result_type;
mod sources;
mod survey;
mod task;
mod upload;
#[cfg(all(feature = "gles", target_arch = "wasm32"))]
pub mod webgl;
#[cfg(all(feature = "wgpu", target_arch = "wasm32"))]
mod webgpu;
#[cfg(feature = "wgpu")]
pub mod wgpu;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use argument::{Argument, Arguments, Array, Image};
pub use buffer::Buffer;
pub use builder::{KernelBuilder, Precision};
pub use canvas::Canvas;
pub use device::Device;
#[doc(hidden)]
pub use inspect::Depth;
pub use kernel::{Kernel, Parameter, RandomStream};
pub use layout::Layout;
pub use nested::{Element, Nested};
pub use objects::{Object, Objects, Strings};
pub use operations::{Combine, Operation, Reduction};
pub use outputs::Outputs;
pub use percell_core::backend::{DeviceKind, Report};
pub use percell_core::{Error, ErrorKind, Location, Result};
#[doc(hidden)]
pub use percell_core::{ir::Module, passes::PassObserver, passes::set_observer};
#[doc(hidden)]
pub use percell_signature::{ArrayKind, MAX_SCALAR_ELEMENTS, View, structure};
pub use pipeline::Pipeline;
pub use result_type::ResultType;
pub use task::Task;

/// Nothing that this crate locks is left half changed by a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The manual's examples run as tests.
#[cfg(doctest)]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/rust.md"))]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../docs/programs.md")]
struct Programs;

#[cfg(doctest)]
#[doc = concat!(include_str!("../docs/operations.md"), include_str!("../docs/pipelines.md"))]
struct Operations;

#[cfg(doctest)]
#[doc = include_str!("../docs/modes.md")]
struct Modes;

#[cfg(doctest)]
#[doc = include_str!("../docs/getting-started.md")]
struct GettingStarted;
