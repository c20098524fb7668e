//! How far a task has come.

use std::ops::Range;
use std::sync::Mutex;

use percell_core::backend::Monitor;
use web_time::Instant;

use crate::lock;

#[derive(Default)]
pub(crate) struct Progress {
    pub monitor: Monitor,
    position: Mutex<Position>,
}

struct Position {
    /// The part of the task that the present launch is.
    share: Range<f64>,
    cells: usize,
    /// The most that was reported. A launch that moves to `auto`'s fallback starts again.
    reported: f64,
}

impl Default for Position {
    fn default() -> Self {
        Self { share: 0.0..1.0, cells: 1, reported: 0.0 }
    }
}

impl Progress {
    /// That of a run which must end by a deadline.
    pub fn until(deadline: Instant) -> Self {
        Self { monitor: Monitor::until(deadline), ..Self::default() }
    }

    /// Says which part of the task comes next.
    pub fn reach(&self, share: Range<f64>) {
        let mut position = lock(&self.position);
        position.share = share;
        self.monitor.restart();
    }

    /// The monitor for a launch of so many cells.
    pub fn follow(&self, cells: usize) -> &Monitor {
        let mut position = lock(&self.position);
        position.cells = cells;
        self.monitor.restart();
        &self.monitor
    }

    pub fn complete(&self) {
        lock(&self.position).reported = 1.0;
    }

    pub fn fraction(&self) -> f64 {
        let Position { share, cells, reported } = &mut *lock(&self.position);
        let done = (self.monitor.cells() as f64 / *cells as f64).min(1.0);
        *reported = reported.max(share.start + (share.end - share.start) * done).min(1.0);
        *reported
    }
}
