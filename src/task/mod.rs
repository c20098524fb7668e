//! Runs that don't block their caller.

mod progress;
mod queue;
mod state;

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake};
use std::time::Duration;

use percell_core::host::ProcessBound;
use percell_core::{Error, ErrorKind, Result};
use web_time::Instant;

use crate::{Device, lock};
pub(crate) use progress::Progress;
pub(crate) use queue::TaskQueue;
use state::{Stage, TaskState};

/// How often [`Task::wait_timeout`] polls a device that has no worker.
const POLL_INTERVAL: Duration = Duration::from_micros(500);

/// A century, which any clock can add.
const MAX_TIMEOUT: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// A run in progress: [wait](Self::wait) for it, [poll](Self::is_finished) it, or `.await` it on
/// any runtime. Dropping it cancels the run.
///
/// A device runs its tasks one at a time, in the order that they were started. On an app's GL context
/// they advance whenever that context's thread waits for one, polls one or asks for its progress.
#[must_use = "dropping a task cancels it"]
pub struct Task<T> {
    state: ProcessBound<Arc<TaskState<T>>>,
    queue: ProcessBound<Arc<TaskQueue>>,
}

impl<T: Send + 'static> Task<T> {
    pub(crate) fn spawn<F>(device: &Device, work: impl FnOnce(Arc<Progress>) -> F) -> Self
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let (queue, progress) = (device.0.queue.clone(), Arc::<Progress>::default());
        let state = Arc::new(TaskState::new(Box::pin(work(progress.clone())), progress));
        let usable = device.check_process("the task").and_then(|()| queue.check_thread());
        state.abandon_if(usable.map(|()| queue.push(state.clone())));
        Self { state: ProcessBound::new(state), queue: ProcessBound::new(queue) }
    }
}

impl<T> Task<T> {
    /// Blocks until the run ends.
    pub fn wait(self) -> Result<T> {
        take(&mut *self.wait_until(None)?).expect("the task has ended")
    }

    /// Like [`Self::wait`], for a task that threads share: it can still be followed and cancelled.
    pub fn result(&self) -> Result<T>
    where
        T: Clone,
    {
        self.wait_until(None)?.outcome().expect("the task has ended").clone()
    }

    /// Calls `listener` once the run has ended, in any way: on the thread that ends it, or at once
    /// if it already has. It must not wait for another task of the device.
    pub fn on_finish(&self, listener: impl FnOnce() + Send + 'static) {
        let Some(_stage) = self.stage().ok().filter(|it| !matches!(**it, Stage::Finished(_)))
        else {
            return listener();
        };
        lock(&self.state.listeners).push(Box::new(listener));
    }

    /// Blocks until the run ends or the time is up, and says whether it has ended.
    pub fn wait_timeout(&self, time: Duration) -> bool {
        let stage = self.wait_until(Some(Instant::now() + time.min(MAX_TIMEOUT)));
        stage.map_or(true, |mut it| it.outcome().is_some())
    }

    /// Whether [`Self::wait`] would return at once.
    pub fn is_finished(&self) -> bool {
        self.advance(false);
        self.stage().map_or(true, |mut it| it.outcome().is_some())
    }

    /// How much of the run is done, from 0 to 1. It never falls, and is 1 after a success.
    pub fn progress(&self) -> f64 {
        self.advance(false);
        if self.state.process().is_current() { self.state.progress.fraction() } else { 0.0 }
    }

    /// Asks the run to stop soon, with [`ErrorKind::Cancelled`]. One that is nearly done may still
    /// give its whole result.
    pub fn cancel(&self) {
        if self.state.process().is_current() {
            self.state.progress.monitor.cancel();
            self.state.abandon_if(self.state.progress.monitor.proceed());
            // The tasks behind it may have been waiting for its waker.
            self.queue.wake_by_ref();
        }
    }

    /// An error in the child of a `fork`, where no thread would ever end the run.
    fn stage(&self) -> Result<MutexGuard<'_, Stage<T>>> {
        self.state.process().check("the task").map(|()| lock(&self.state.stage))
    }

    /// [`TaskQueue::advance`], unless this task has ended.
    fn advance(&self, may_block: bool) -> bool {
        self.state.process().is_current()
            && !self.state.is_finished()
            && self.queue.advance(may_block)
    }

    fn wait_until(&self, deadline: Option<Instant>) -> Result<MutexGuard<'_, Stage<T>>> {
        loop {
            let polls = self.advance(deadline.is_none());
            let mut stage = self.stage()?;
            let left =
                deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
            if stage.outcome().is_some() || left.is_zero() {
                return Ok(stage);
            }
            if deadline.is_none() {
                // The thread that could end the task may be waiting for this one.
                self.queue.check_thread()?;
            }
            let time = if polls { left.min(POLL_INTERVAL) } else { left };
            drop(
                self.state
                    .finished
                    .wait_timeout(stage, time)
                    .unwrap_or_else(PoisonError::into_inner),
            );
        }
    }
}

/// A task's outcome, if it has ended.
fn take<T>(stage: &mut Stage<T>) -> Option<Result<T>> {
    let taken = || Err(Error::new(ErrorKind::Output, "the task's result was already taken"));
    stage.outcome().map(|outcome| std::mem::replace(outcome, taken()))
}

impl<T> Future for Task<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.state.process().check("the task")?;
        // Before the look below, so that a run which ends just after it finds the waker.
        *lock(&self.state.waker) = Some(context.waker().clone());
        self.advance(false);
        let Some(outcome) = take(&mut *self.stage()?) else { return Poll::Pending };
        // The waker may be what owns this task.
        lock(&self.state.waker).take();
        Poll::Ready(outcome)
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The usual accessors would advance the task.
        let mut task = f.debug_struct("Task");
        if let Ok(is_finished) = self.stage().map(|mut it| it.outcome().is_some()) {
            task.field("finished", &is_finished).field("progress", &self.state.progress.fraction());
        }
        task.finish()
    }
}
