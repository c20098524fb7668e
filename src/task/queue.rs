//! A device's tasks, run in order by a thread that lives only while there are some.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use percell_core::{Error, ErrorKind, Result};

use crate::lock;

type Job = Box<dyn FnOnce() + Send>;

/// The jobs that wait, while there is a thread to take them.
#[derive(Default)]
pub(crate) struct Queue(Mutex<Option<VecDeque<Job>>>);

impl Queue {
    pub fn push(self: &Arc<Self>, job: Job) -> Result<()> {
        let mut jobs = lock(&self.0);
        if jobs.is_none() {
            let queue = self.clone();
            let work = move || std::iter::from_fn(|| queue.next()).for_each(|job| job());
            std::thread::Builder::new().name("percell tasks".into()).spawn(work).map_err(
                |why| {
                    Error::new(ErrorKind::OutOfMemory, format!("no thread could be started: {why}"))
                },
            )?;
        }
        jobs.get_or_insert_default().push_back(job);
        Ok(())
    }

    fn next(&self) -> Option<Job> {
        let mut jobs = lock(&self.0);
        let job = jobs.as_mut()?.pop_front();
        if job.is_none() {
            *jobs = None;
        }
        job
    }
}
