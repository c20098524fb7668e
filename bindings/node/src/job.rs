//! A run that leaves the event loop free.

use std::time::Duration;

use napi::bindgen_prelude::*;
use napi_derive::napi;
use percell::{Buffer, Task};

use crate::buffer::{Resident, residents};
use crate::error::OrThrow;

/// How long a cancelled run gets to leave the driver, which may be unloaded next.
const GRACE: Duration = Duration::from_secs(2);

#[napi]
pub struct Job {
    /// Absent once its results are taken.
    task: Option<Task<Vec<Buffer>>>,
}

impl Job {
    pub fn new(task: Task<Vec<Buffer>>) -> Self {
        Self { task: Some(task) }
    }
}

#[napi]
impl Job {
    /// A promise that resolves once the run has ended, in any way. No thread waits for that.
    #[napi(catch_unwind)]
    pub fn ended<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let (deferred, promise) = env.create_deferred()?;
        self.task.as_ref().ok_or_else(taken)?.on_finish(move || deferred.resolve(|_| Ok(())));
        Ok(promise)
    }

    /// The results of a run that has ended.
    #[napi(catch_unwind)]
    pub fn results<'env>(&mut self, env: &'env Env) -> Result<Vec<ClassInstance<'env, Resident>>> {
        residents(env, self.task.take().ok_or_else(taken)?.wait().or_throw(env)?)
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        if let Some(task) = &self.task {
            task.cancel();
            task.wait_timeout(GRACE);
        }
    }
}

fn taken() -> Error {
    Error::from_reason("this job's results were already taken")
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop();
    }
}
