//! Lets a task compute on the thread of an event loop, a slice of time at a turn.
//!
//! All tasks share the slice, so many short runs give way as soon as one long run would.

use std::cell::Cell;
use std::time::Duration;

use web_time::Instant;

use crate::future::{may_block, yield_now};

/// Half of a frame at 60 Hz.
const SLICE: Duration = Duration::from_millis(8);

thread_local! {
    /// `None` on a thread that has no event loop.
    static START: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Starts a slice. An event loop that has called this must do so again in each turn that polls tasks.
pub fn begin() {
    START.set(Some(Instant::now()));
}

/// Waits for the next slice if this one is over, unless the caller blocks.
pub async fn pause() {
    while !may_block().await && START.get().is_some_and(|it| it.elapsed() >= SLICE) {
        yield_now().await;
    }
}
