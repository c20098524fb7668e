//! A run that leaves the event loop free.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use napi::ScopedTask;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use percell::Buffer;

use crate::buffer::{Resident, residents};
use crate::error::OrThrow;

/// How long a cancelled job may hold up the process's exit, beyond the backend's own delay.
const PATIENCE: Duration = Duration::from_millis(20);

type Outcome = percell::Result<Vec<Buffer>>;
type Wait = Box<dyn FnOnce() -> Outcome + Send>;

#[napi]
pub struct Job {
    wait: Cell<Option<Wait>>,
    cancelled: Arc<AtomicBool>,
}

impl Job {
    pub fn new<T: Send + 'static>(task: percell::Task<T>, buffers: fn(T) -> Vec<Buffer>) -> Self {
        let cancelled = Arc::<AtomicBool>::default();
        let asked = cancelled.clone();
        let wait = move || {
            while !task.wait_timeout(PATIENCE) {
                if asked.load(Relaxed) {
                    task.cancel();
                }
            }
            task.wait().map(buffers)
        };
        Self { wait: Cell::new(Some(Box::new(wait))), cancelled }
    }
}

#[napi]
impl Job {
    /// Waits on one of Node's pool threads, which can also fetch the results from a GPU.
    #[napi(catch_unwind)]
    pub fn finish(&self, fetches: bool) -> AsyncTask<Finish> {
        AsyncTask::new(Finish { wait: self.wait.take(), fetches })
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }
}

pub struct Finish {
    wait: Option<Wait>,
    fetches: bool,
}

fn fetch(buffers: Vec<Buffer>) -> Outcome {
    let host = percell::Device::open("cpu")?;
    buffers.iter().map(|it| host.upload(it)).collect()
}

impl<'env> ScopedTask<'env> for Finish {
    type Output = Outcome;
    type JsValue = Vec<ClassInstance<'env, Resident>>;

    fn compute(&mut self) -> Result<Outcome> {
        let outcome = self.wait.take().ok_or_else(|| Error::from_status(Status::InvalidArg))?();
        Ok(if self.fetches { outcome.and_then(fetch) } else { outcome })
    }

    fn resolve(&mut self, env: &'env Env, outcome: Outcome) -> Result<Self::JsValue> {
        residents(env, outcome.or_throw(env)?)
    }
}
