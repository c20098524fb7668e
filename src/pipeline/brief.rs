//! Runs a pipeline on its caller's thread, if that takes about as long as starting it would.
//!
//! A task needs a copy of each borrowed array, and an event loop stands still while those are made and while
//! the results are copied back. A pipeline that waits for memory can be done in that time, with no copy at all.

use std::time::Duration;

use percell_core::backend::DeviceKind;
use percell_core::data::Element;
use percell_core::future::block_on;
use percell_core::{ErrorKind, Result};
use web_time::Instant;

use super::run::{Draws, Machine};
use super::{Pipeline, Recording};
use crate::argument::{Held, Passed};
use crate::task::Progress;
use crate::{Argument, Arguments, Buffer, ResultType, Task, lock};

/// Fewer bytes are copied in no time.
const MIN_BYTES: usize = 256 << 10;
/// The nanoseconds for each borrowed byte that the last run may have taken, and after which this one gives up.
const PACES: [f32; 2] = [1.5, 2.5];

/// A run that may have ended already.
pub enum Started {
    /// It has. A result that went to the caller's memory has no elements of its own.
    Ended(Result<Vec<Buffer>>),
    /// It is a task, and whatever memory the caller gave is unused.
    Running(Task<Vec<Buffer>>),
}

pub(super) fn borrowed_bytes(arguments: &[Argument<'_>]) -> usize {
    let bytes = |it: &Argument<'_>| match &it.0 {
        Passed::Host(.., Held::Borrowed(elements)) => elements.bytes().len(),
        _ => 0,
    };
    arguments.iter().map(bytes).sum()
}

impl Recording {
    pub(super) fn note_pace(&self, start: Instant, bytes: usize) {
        if bytes >= MIN_BYTES {
            *lock(&self.pace) = start.elapsed().as_nanos() as f32 / bytes as f32;
        }
    }
}

impl Pipeline {
    /// Like [`Self::start_list`], but a brief run ends first. `allocate` is then asked for the memory of
    /// each result of floats that can be computed straight into it, by that result's position.
    #[doc(hidden)]
    pub fn run_or_start<'a>(
        &self,
        arguments: impl Into<Arguments<'a>>,
        fetches: bool,
        mut allocate: impl FnMut(usize, &Buffer) -> Option<&'a mut [f32]>,
    ) -> Started {
        let (recording, arguments) = (&*self.0, arguments.into().0.into_vec());
        let (device, bytes) = (&recording.device, borrowed_bytes(&arguments));
        let is_brief = bytes >= MIN_BYTES
            && device.report().kind == DeviceKind::Cpu
            && !device.is_inherited()
            && device.0.queue.is_idle()
            && *lock(&recording.pace) <= PACES[0];
        if !is_brief {
            return Started::Running(self.spawn(arguments, fetches, Vec::new()));
        }

        let (start, mut draws) = (Instant::now(), Draws::Noting(Vec::new()));
        let progress =
            Progress::until(start + Duration::from_nanos((bytes as f32 * PACES[1]) as u64));
        let outcome = block_on(async {
            let mut machine =
                Machine::run(recording, arguments.clone(), &mut draws, Some(&progress)).await?;
            machine.redirect(|at, result| {
                let is_floats =
                    result.0.ty.element == Element::F32 && result.result_type() == ResultType::F32;
                is_floats.then(|| allocate(at, result))?.map(|it| &mut *it)
            });
            machine.finish().await
        });
        recording.note_pace(start, bytes);
        match (outcome, draws) {
            (Err(error), Draws::Noting(keys)) if error.kind() == ErrorKind::Cancelled => {
                Started::Running(self.spawn(arguments, fetches, keys))
            }
            (outcome, _) => Started::Ended(outcome),
        }
    }
}
