//! Tells what this process made from what it inherited through `fork`.
//!
//! A child has its parent's memory but only one of its threads. Whatever waits for another thread,
//! or for a lock that one held, would wait for ever.

use std::ops::Deref;
use std::sync::OnceLock;

use crate::{Error, ErrorKind, Result};

/// One process, as opposed to its forks.
#[derive(Clone, Debug)]
pub struct Process(forkguard::Guard);

impl Process {
    /// The caller's.
    pub fn current() -> Self {
        Self(forkguard::new())
    }

    /// Whether it is the caller's. This reads a counter, and makes no system call.
    #[inline]
    pub fn is_current(&self) -> bool {
        // A guard reports each fork only once, so a copy is asked.
        !self.0.clone().detected_fork()
    }

    /// An error if `what`, which this process made, is being used in a fork of it.
    #[inline]
    pub fn check(&self, what: &str) -> Result<()> {
        if self.is_current() { Ok(()) } else { Err(inherited(what)) }
    }
}

#[cold]
fn inherited(what: &str) -> Error {
    let message = format!("{what} can't be used: its device was opened before this process forked");
    Error::new(ErrorKind::DeviceLost, message)
        .with_help("open a device in the child process, and make it anew there")
}

/// A value that only the process which made it drops. A fork leaks it, since dropping may wait for a
/// driver's threads, or free what the parent still uses on the GPU.
pub struct ProcessBound<T> {
    /// Absent only while it is being dropped.
    value: Option<T>,
    process: Process,
}

impl<T> ProcessBound<T> {
    /// Binds a value to the current process.
    pub fn new(value: T) -> Self {
        Self { value: Some(value), process: Process::current() }
    }

    /// The process that made it.
    pub fn process(&self) -> &Process {
        &self.process
    }
}

impl<T> Deref for ProcessBound<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("it has not been dropped")
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if !self.process.is_current() {
            std::mem::forget(self.value.take());
        }
    }
}

/// Whether rayon's global pool has threads here. The first process to ask is the one that starts
/// them, and its forks have none.
#[inline]
pub fn has_thread_pool() -> bool {
    static OWNER: OnceLock<Process> = OnceLock::new();
    OWNER.get_or_init(Process::current).is_current()
}

/// Must come before a GPU driver is loaded. A driver's threads and its connection to the kernel
/// belong to the process that first loads it, so in that one's forks this is an error.
pub fn claim_gpu_drivers() -> Result<()> {
    static OWNER: OnceLock<Process> = OnceLock::new();
    if OWNER.get_or_init(Process::current).is_current() {
        return Ok(());
    }
    let message =
        "the GPU's drivers were loaded before this process forked, and don't survive that";
    Err(Error::new(ErrorKind::Unavailable, message)
        .with_help("fork before opening `auto` or a GPU, or use a CPU backend in the child"))
}
