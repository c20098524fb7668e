//! Runs that don't block their caller.

mod progress;
mod queue;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use percell_core::host::ProcessBound;
use percell_core::{Error, ErrorKind, Result};

use crate::{Device, lock};
pub(crate) use progress::Progress;
pub(crate) use queue::Queue;

/// A run in progress: [wait](Self::wait) for it, [poll](Self::is_finished) it, or `.await` it on
/// any runtime. Dropping it cancels the run.
///
/// A device runs its tasks one at a time, in the order that they were started.
#[must_use = "dropping a task cancels it"]
pub struct Task<T>(ProcessBound<Arc<Shared<T>>>);

type Work<T> = Box<dyn FnOnce(&Progress) -> Result<T> + Send>;

struct Shared<T> {
    stage: Mutex<Stage<T>>,
    finished: Condvar,
    waker: Mutex<Option<Waker>>,
    listeners: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
    progress: Progress,
}

enum Stage<T> {
    Queued(Work<T>),
    Running,
    Finished(Result<T>),
}

impl<T> Stage<T> {
    fn is_finished(&self) -> bool {
        matches!(self, Self::Finished(_))
    }

    /// The outcome, if it is finished.
    fn take(&mut self) -> Option<Result<T>> {
        let Self::Finished(outcome) = self else { return None };
        let taken = Error::new(ErrorKind::Output, "the task's result was already taken");
        Some(std::mem::replace(outcome, Err(taken)))
    }
}

impl<T> Shared<T> {
    /// The work, unless someone else has claimed it.
    fn claim(&self) -> Option<Work<T>> {
        let mut stage = lock(&self.stage);
        match std::mem::replace(&mut *stage, Stage::Running) {
            Stage::Queued(work) => Some(work),
            other => {
                *stage = other;
                None
            }
        }
    }

    fn run(&self) {
        let Some(work) = self.claim() else { return };
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&self.progress)));
        self.finish(
            outcome.unwrap_or_else(|_| Err(Error::new(ErrorKind::Internal, "the run panicked"))),
        );
    }

    /// Fails the task, if it hasn't begun.
    fn abandon(&self, error: Error) {
        if self.claim().is_some() {
            self.finish(Err(error));
        }
    }

    fn finish(&self, outcome: Result<T>) {
        if outcome.is_ok() {
            self.progress.complete();
        }
        *lock(&self.stage) = Stage::Finished(outcome);
        self.finished.notify_all();
        let waker = lock(&self.waker).take();
        waker.into_iter().for_each(Waker::wake);
        let listeners = std::mem::take(&mut *lock(&self.listeners));
        // One that panics must not end the thread that runs the device's other tasks.
        listeners.into_iter().for_each(|it| drop(catch_unwind(AssertUnwindSafe(it))));
    }
}

impl<T: Send + 'static> Task<T> {
    pub(crate) fn spawn(
        device: &Device,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Self {
        let shared = Arc::new(Shared {
            stage: Mutex::new(Stage::Queued(Box::new(work))),
            finished: Condvar::new(),
            waker: Mutex::default(),
            listeners: Mutex::default(),
            progress: Progress::default(),
        });
        let queued = shared.clone();
        let push = |()| device.0.queue.push(Box::new(move || queued.run()));
        if let Err(error) = device.check_process("the task").and_then(push) {
            shared.abandon(error);
        }
        Self(ProcessBound::new(shared))
    }
}

impl<T> Task<T> {
    /// Blocks until the run ends.
    pub fn wait(self) -> Result<T> {
        let mut stage = self.stage()?;
        loop {
            if let Some(outcome) = stage.take() {
                return outcome;
            }
            stage = self.0.finished.wait(stage).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Like [`Self::wait`], for a task that threads share: it can still be followed and cancelled.
    pub fn result(&self) -> Result<T>
    where
        T: Clone,
    {
        let mut stage = self.stage()?;
        loop {
            if let Stage::Finished(outcome) = &*stage {
                return outcome.clone();
            }
            stage = self.0.finished.wait(stage).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Calls `listener` once the run has ended, in any way: on the thread that ends it, or at once
    /// if it already has. It must not wait for another task of the device.
    pub fn on_finish(&self, listener: impl FnOnce() + Send + 'static) {
        let Some(_stage) = self.stage().ok().filter(|it| !it.is_finished()) else {
            return listener();
        };
        lock(&self.0.listeners).push(Box::new(listener));
    }

    /// Blocks until the run ends or the time is up, and says whether it has ended.
    pub fn wait_timeout(&self, time: Duration) -> bool {
        let Ok(stage) = self.stage() else { return true };
        let waited = self.0.finished.wait_timeout_while(stage, time, |it| !it.is_finished());
        waited.unwrap_or_else(PoisonError::into_inner).0.is_finished()
    }

    /// Whether [`Self::wait`] would return at once.
    pub fn is_finished(&self) -> bool {
        self.stage().map_or(true, |it| it.is_finished())
    }

    /// How much of the run is done, from 0 to 1. It never falls, and is 1 after a success.
    pub fn progress(&self) -> f64 {
        if self.0.process().is_current() { self.0.progress.fraction() } else { 0.0 }
    }

    /// Asks the run to stop soon, with [`ErrorKind::Cancelled`]. One that is nearly done may still
    /// give its whole result.
    pub fn cancel(&self) {
        if !self.0.process().is_current() {
            return;
        }
        self.0.progress.monitor.cancel();
        if let Err(cancelled) = self.0.progress.monitor.proceed() {
            self.0.abandon(cancelled);
        }
    }

    /// An error in the child of a `fork`, where no thread would ever end the run.
    fn stage(&self) -> Result<MutexGuard<'_, Stage<T>>> {
        self.0.process().check("the task").map(|()| lock(&self.0.stage))
    }
}

impl<T> Future for Task<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.0.process().check("the task")?;
        // Before the look below, so that a run which ends just after it finds the waker.
        *lock(&self.0.waker) = Some(context.waker().clone());
        self.stage()?.take().map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut task = f.debug_struct("Task");
        task.field("finished", &self.is_finished()).field("progress", &self.progress()).finish()
    }
}
