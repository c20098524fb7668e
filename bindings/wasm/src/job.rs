//! A run that leaves the page responsive. It is polled in a task of the event loop whenever it asks to be.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use js_sys::Function;
use percell::{Buffer, Task};
use percell_core::time_slice;
use wasm_bindgen::prelude::*;

use crate::buffer::residents;
use crate::error::Result;

/// The turn of the event loop in which the present slice of time began.
static TURN: AtomicU32 = AtomicU32::new(0);

/// A task is first polled as it starts, and must know by then that it shares its thread.
#[wasm_bindgen(start)]
fn begin_first_slice() {
    time_slice::begin();
}

/// Calls a function of JavaScript's, which arranges the next poll.
struct Callback(Function);

impl Wake for Callback {
    fn wake(self: Arc<Self>) {
        self.0.call0(&JsValue::NULL).expect("arranging a poll can't fail");
    }
}

#[wasm_bindgen]
pub struct Job {
    task: RefCell<Task<Vec<Buffer>>>,
    has_ended: Cell<bool>,
    outcome: RefCell<Option<percell::Result<Vec<Buffer>>>>,
}

impl From<Task<Vec<Buffer>>> for Job {
    fn from(task: Task<Vec<Buffer>>) -> Self {
        Self { task: task.into(), has_ended: false.into(), outcome: RefCell::default() }
    }
}

#[wasm_bindgen]
impl Job {
    /// Advances the run, and says whether it has ended. If not, `wake` is called when it can go on.
    pub fn poll(&self, wake: Function, turn: u32) -> bool {
        // A run that ends as it is polled has woken its caller once more.
        if self.has_ended.get() {
            return true;
        }
        if TURN.swap(turn, Relaxed) != turn {
            time_slice::begin();
        }
        let waker = Waker::from(Arc::new(Callback(wake)));
        let polled = Pin::new(&mut *self.task.borrow_mut()).poll(&mut Context::from_waker(&waker));
        let Poll::Ready(outcome) = polled else { return false };
        self.outcome.replace(Some(outcome));
        self.has_ended.set(true);
        true
    }

    /// The results of a run that has ended.
    pub fn results(&self) -> Result<JsValue> {
        Ok(residents(self.outcome.take().expect("the run has ended")?))
    }

    pub fn stop(&self) {
        self.task.borrow().cancel();
    }
}
