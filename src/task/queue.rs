//! A device's tasks, which are polled one at a time, in order.
//!
//! One worker thread polls them, and lives only while there are some. A device that belongs to an app's
//! thread has no worker, nor has a platform without threads. There, asking about a task polls the queue,
//! and the queue is the waker of the task that it polls.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};
use std::thread::{self, ThreadId};

use percell_core::{Error, ErrorKind, Result};

use crate::lock;

/// A task of any type.
pub(super) trait AnyTask: Send + Sync {
    /// Polls it unless it is being polled already, and says whether it has ended. Without a waker
    /// it may block, and runs to its end.
    fn poll(&self, waker: Option<&Waker>) -> bool;

    /// The waker of whoever awaits it.
    fn take_waker(&self) -> Option<Waker>;
}

pub(crate) struct TaskQueue {
    /// The one thread that may poll, unless any may.
    thread: Option<ThreadId>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tasks: VecDeque<Arc<dyn AnyTask>>,
    has_worker: bool,
}

impl TaskQueue {
    pub fn new(thread: Option<ThreadId>) -> Arc<Self> {
        Arc::new(Self { thread, state: Mutex::default() })
    }

    /// An error on a thread that may not poll.
    pub(super) fn check_thread(&self) -> Result<()> {
        if self.thread.is_none_or(|it| it == thread::current().id()) {
            return Ok(());
        }
        let message = "the task's device belongs to another thread";
        Err(Error::new(ErrorKind::Unsupported, message).with_help(
            "start its tasks, and wait for them, on the thread that adopted its context",
        ))
    }

    pub fn is_idle(&self) -> bool {
        let state = lock(&self.state);
        state.tasks.is_empty() && !state.has_worker
    }

    pub(super) fn push(self: &Arc<Self>, task: Arc<dyn AnyTask>) {
        let mut state = lock(&self.state);
        state.tasks.push_back(task);
        if self.thread.is_none() && !state.has_worker {
            let (queue, builder) =
                (self.clone(), thread::Builder::new().name("percell tasks".into()));
            state.has_worker = builder.spawn(move || queue.work()).is_ok();
        }
        drop(state);
        self.advance(false);
    }

    fn work(&self) {
        loop {
            let mut state = lock(&self.state);
            let task = state.tasks.pop_front();
            state.has_worker = task.is_some();
            drop(state);
            let Some(task) = task else { return };
            task.poll(None);
        }
    }

    /// Polls, if that is up to this thread, and says whether it is. If it may block, one task runs to
    /// its end. If not, each runs until one must wait.
    pub(super) fn advance(self: &Arc<Self>, may_block: bool) -> bool {
        if self.check_thread().is_err() {
            return false;
        }
        let waker = (!may_block).then(|| Waker::from(self.clone()));
        loop {
            let state = lock(&self.state);
            let (has_worker, first) = (state.has_worker, state.tasks.front().cloned());
            drop(state);
            let Some(task) = first.filter(|it| !has_worker && it.poll(waker.as_ref())) else {
                return !has_worker;
            };
            lock(&self.state).tasks.pop_front_if(|it| Arc::ptr_eq(it, &task));
            if may_block {
                self.wake_by_ref();
                return true;
            }
        }
    }
}

impl Wake for TaskQueue {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    /// Wakes the first task that is awaited, since polling any one advances them all.
    fn wake_by_ref(self: &Arc<Self>) {
        let waker = lock(&self.state).tasks.iter().find_map(|it| it.take_waker());
        waker.into_iter().for_each(Waker::wake);
    }
}
