//! What a task's handle shares with its device's queue.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex};
use std::task::{Context, Poll, Waker};

use percell_core::future::{BoxFuture, block_on};
use percell_core::host::DefaultFloats;
use percell_core::{Error, ErrorKind, Result};

use super::Progress;
use super::queue::AnyTask;
use crate::lock;

pub(super) struct TaskState<T> {
    pub stage: Mutex<Stage<T>>,
    pub finished: Condvar,
    pub waker: Mutex<Option<Waker>>,
    pub listeners: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
    pub progress: Arc<Progress>,
}

pub(super) enum Stage<T> {
    /// Not begun, or between two polls.
    Idle(BoxFuture<'static, Result<T>>),
    Running,
    Finished(Result<T>),
}

impl<T> Stage<T> {
    pub fn outcome(&mut self) -> Option<&mut Result<T>> {
        if let Self::Finished(outcome) = self { Some(outcome) } else { None }
    }
}

impl<T> TaskState<T> {
    pub fn new(work: BoxFuture<'static, Result<T>>, progress: Arc<Progress>) -> Self {
        let (finished, waker, listeners) = Default::default();
        Self { stage: Mutex::new(Stage::Idle(work)), finished, waker, listeners, progress }
    }

    pub fn is_finished(&self) -> bool {
        lock(&self.stage).outcome().is_some()
    }

    /// The work, unless someone else has claimed it.
    fn claim(&self) -> Option<BoxFuture<'static, Result<T>>> {
        let mut stage = lock(&self.stage);
        match std::mem::replace(&mut *stage, Stage::Running) {
            Stage::Idle(work) => Some(work),
            other => {
                *stage = other;
                None
            }
        }
    }

    /// Fails the task if a check did, unless it is running or has ended.
    pub fn abandon_if(&self, check: Result<()>) {
        if let Err(error) = check
            && self.claim().is_some()
        {
            self.finish(Err(error));
        }
    }

    fn finish(&self, outcome: Result<T>) {
        if outcome.is_ok() {
            self.progress.complete();
        }
        *lock(&self.stage) = Stage::Finished(outcome);
        self.finished.notify_all();
        let mut listeners = std::mem::take(&mut *lock(&self.listeners));
        if let Some(waker) = lock(&self.waker).take() {
            listeners.insert(0, Box::new(|| waker.wake()));
        }
        // One that panics must not end the thread that runs the device's other tasks.
        listeners.into_iter().for_each(|it| drop(catch_unwind(AssertUnwindSafe(it))));
    }
}

impl<T: Send> AnyTask for TaskState<T> {
    fn take_waker(&self) -> Option<Waker> {
        lock(&self.waker).take()
    }

    fn poll(&self, waker: Option<&Waker>) -> bool {
        let Some(mut work) = self.claim() else { return self.is_finished() };
        let poll = || {
            let _floats = DefaultFloats::enter();
            match waker {
                Some(waker) => work.as_mut().poll(&mut Context::from_waker(waker)),
                None => Poll::Ready(block_on(&mut work)),
            }
        };
        let panicked = |_| Poll::Ready(Err(Error::new(ErrorKind::Internal, "the run panicked")));
        match catch_unwind(AssertUnwindSafe(poll)).unwrap_or_else(panicked) {
            Poll::Ready(outcome) => {
                // Whoever hears of the end may expect the arguments to be free.
                drop(work);
                self.finish(outcome);
            }
            Poll::Pending => {
                *lock(&self.stage) = Stage::Idle(work);
                self.abandon_if(self.progress.monitor.proceed());
            }
        }
        self.is_finished()
    }
}
