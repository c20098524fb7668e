//! Following and stopping a run from another thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use web_time::Instant;

use crate::{Error, ErrorKind, Result};

/// What a run shares with whoever waits for it.
#[derive(Debug, Default)]
pub struct Monitor {
    cancelled: AtomicBool,
    cells: AtomicU64,
    /// A run that is still going then stops as if it were cancelled.
    deadline: Option<Instant>,
}

impl Monitor {
    /// A monitor that also stops its run at a deadline.
    #[doc(hidden)]
    pub fn until(deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..Self::default() }
    }

    /// Asks the run to stop.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// An error once the run has been asked to stop.
    pub fn proceed(&self) -> Result<()> {
        match self.cancelled.load(Relaxed) || self.deadline.is_some_and(|it| Instant::now() > it) {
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
