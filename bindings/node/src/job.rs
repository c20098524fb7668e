//! A run that leaves the event loop free.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use napi::ScopedTask;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use percell::Buffer;

use crate::buffer::{Resident, residents};
use crate::error::OrThrow;

/// Node can't end a worker or the process while a pool thread waits, so each wait is short.
const SLICE: Duration = Duration::from_millis(50);
/// How long a cancelled run gets to leave the driver, which may be unloaded next.
const GRACE: Duration = Duration::from_secs(2);

type Outcome = percell::Result<Vec<Buffer>>;

/// A task of any type.
trait Running: Send {
    /// Its outcome, if it ends in time. It gives that only once.
    fn wait(&mut self, time: Duration) -> Option<Outcome>;
    fn cancel(&self);
}

impl<T: Send> Running for (Option<percell::Task<T>>, fn(T) -> Vec<Buffer>) {
    fn wait(&mut self, time: Duration) -> Option<Outcome> {
        self.0.take_if(|task| task.wait_timeout(time)).map(|task| task.wait().map(self.1))
    }

    fn cancel(&self) {
        self.0.iter().for_each(percell::Task::cancel);
    }
}

#[napi]
pub struct Job {
    running: Arc<Mutex<dyn Running>>,
}

impl Job {
    pub fn new<T: Send + 'static>(task: percell::Task<T>, buffers: fn(T) -> Vec<Buffer>) -> Self {
        Self { running: Arc::new(Mutex::new((Some(task), buffers))) }
    }
}

#[napi]
impl Job {
    /// Waits for a moment on one of Node's pool threads, which can also fetch the results from a
    /// GPU. It gives `null` if the run goes on.
    #[napi(catch_unwind)]
    pub fn wait(&self, fetches: bool) -> AsyncTask<Wait> {
        AsyncTask::new(Wait { running: self.running.clone(), fetches })
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        running.cancel();
        running.wait(GRACE);
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop();
    }
}

pub struct Wait {
    running: Arc<Mutex<dyn Running>>,
    fetches: bool,
}

fn fetch(buffers: Vec<Buffer>) -> Outcome {
    let host = percell::Device::open("cpu")?;
    buffers.iter().map(|it| host.upload(it)).collect()
}

impl<'env> ScopedTask<'env> for Wait {
    type Output = Option<Outcome>;
    type JsValue = Option<Vec<ClassInstance<'env, Resident>>>;

    fn compute(&mut self) -> Result<Self::Output> {
        let outcome = self.running.lock().unwrap_or_else(PoisonError::into_inner).wait(SLICE);
        Ok(outcome.map(|it| if self.fetches { it.and_then(fetch) } else { it }))
    }

    fn resolve(&mut self, env: &'env Env, outcome: Self::Output) -> Result<Self::JsValue> {
        outcome.map(|it| residents(env, it.or_throw(env)?)).transpose()
    }
}
