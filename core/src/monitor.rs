//! Following and stopping a run from another thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, ErrorKind, Result};

/// What a run shares with whoever waits for it.
#[derive(Debug, Default)]
pub struct Monitor {
    cancelled: AtomicBool,
    cells: AtomicU64,
}

impl Monitor {
    /// Asks the run to stop.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// An error once the run has been asked to stop.
    pub fn proceed(&self) -> Result<()> {
        match self.cancelled.load(Relaxed) {
            true => Err(Error::new(ErrorKind::Cancelled, "the run was cancelled")),
            false => Ok(()),
        }
    }

    /// Counts more cells as computed.
    pub fn advance(&self, cells: usize) {
        self.cells.fetch_add(cells as u64, Relaxed);
    }

    /// How many cells have been counted.
    pub fn cells(&self) -> u64 {
        self.cells.load(Relaxed)
    }

    /// Starts the count again, for another run.
    pub fn restart(&self) {
        self.cells.store(0, Relaxed);
    }
}
