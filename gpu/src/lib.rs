//! The runtime under percell's GPU backends. It may change in any release.
//!
//! A backend implements [`Planner`], which lays arrays out and writes shaders, and [`Device`], which
//! talks to the driver. The [`Runtime`] does the rest of a run:
//!
//! | Step | Module |
//! | --- | --- |
//! | Choose a variant of the kernel for the launch | `kernel`, `schedule`, `interior`, `cost`, `variant`, `race` |
//! | Compile its shaders, or find them in the cache | `program` |
//! | Submit the work in chunks that a driver's watchdog allows | `program`, `chunks` |
//! | Find out later whether every cell was computed | `runtime` |
//! | Keep the results, and read them back | `buffer`, `memory` |
//!
//! Whatever waits for the GPU is a [future](percell_core::future), which the blocking calls wrap.

#![deny(unsafe_code)]

mod buffer;
mod chunks;
mod cost;
mod device;
mod interior;
mod kernel;
mod memory;
mod program;
pub mod quads;
mod race;
mod runtime;
mod schedule;
pub mod self_test;
mod variant;
mod workarounds;

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use percell_core::{Error, ErrorKind};

pub use buffer::{Buffer, Watch};
pub use chunks::{Chunk, Dispatch, volume};
pub use device::{Device, Job, Operand, Planner, Queue, Source, Status, back_off, wait_until_idle};
pub use kernel::{Listing, typical_shaders};
pub use memory::{Allocation, MAX_SPARES};
pub use program::GpuProgram;
pub use runtime::Runtime;
pub use schedule::{Schedule, TILES};
pub use variant::{Settings, Variant, opaque_name};
pub use workarounds::Workarounds;

/// The error for a device that can't be used.
pub fn unavailable(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}

/// The error for work that a driver accepted, and never did.
pub fn dropped_work() -> Error {
    Error::new(ErrorKind::Device, "the driver dropped some of this run's work")
        .with_help("it may have taken too long for the GPU; run it again, or on a CPU backend")
}

/// A word that is unlike those before it, and so unlike what reused memory holds.
pub fn stamp() -> u32 {
    // The start is random, so that no data is mistaken for a stamp in every process.
    static NEXT: LazyLock<AtomicU32> =
        LazyLock::new(|| (RandomState::new().hash_one(()) as u32).into());
    NEXT.fetch_add(1, Relaxed).wrapping_mul(0x9e37_79b9)
}

/// Locks a mutex. Nothing that the GPU crates lock is left half changed by a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
