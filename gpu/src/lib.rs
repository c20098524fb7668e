//! The runtime under percell's GPU backends. It may change in any release.
//!
//! A backend implements [`Planner`], which lays arrays out and writes shaders, and [`Device`], which
//! talks to the driver. The [`Runtime`] does the rest of a run:
//!
//! | Step | Module |
//! | --- | --- |
//! | Choose a variant of the kernel for the launch | `schedule`, `cost`, `variant` |
//! | Compile its shaders, or find them in the cache | `program` |
//! | Submit the work in chunks that a driver's watchdog allows | `run`, `chunks` |
//! | Find out later whether every cell was computed | `status` |
//! | Keep the results, and read them back | `buffer`, `memory` |
//!
//! Whatever waits for the GPU is a [future](percell_core::future), which the blocking calls wrap.

#![deny(unsafe_code)]

mod buffer;
mod chunks;
mod cost;
mod device;
mod memory;
mod offline;
mod program;
pub mod quads;
mod run;
mod runtime;
mod schedule;
pub mod self_test;
mod status;
mod variant;
mod workarounds;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use buffer::Buffer;
pub use chunks::{Chunk, Dispatch};
pub use device::{Device, Job, Operand, Planner, Settings, Source, wait_until_idle};
pub use memory::{Allocation, Allocator};
pub use offline::{Listing, typical_shaders};
pub use program::GpuProgram;
pub use runtime::Runtime;
pub use schedule::{Schedule, TILES};
pub use status::{Status, dropped_work};
pub use variant::{Variant, opaque_name};
pub use workarounds::Workarounds;

/// Locks a mutex. Nothing that the GPU crates lock is left half changed by a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
