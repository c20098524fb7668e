//! Moves a call from `auto`'s GPU to its CPU: at once if the GPU refuses it, or later if a fault shows
//! only when its result is read.
//!
//! For the second case a result keeps its call until it is known to be sound. That call's arguments may
//! be such results too. They are kept as their own calls, without their memory, so that a feedback loop
//! doesn't hold every state. A *checkpoint* now and then waits for the GPU, and lets all those calls go.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use percell_core::data::{ElementVec, Elements, zeros};
use percell_core::future::block_on;
use percell_core::{Error, ErrorKind, Result, expansion};
use percell_signature::RandomKey;

use crate::argument::Passed;
use crate::buffer::Contents;
use crate::launch::{CallOptions, Destination, Launched, Results};
use crate::programs::Programs;
use crate::{Argument, Buffer, Kernel, lock};

/// A checkpoint comes after this many calls, or once their arguments take this much memory.
const MAX_CALLS: usize = 32;
const MAX_BYTES: usize = 128 << 20;

/// Whether a CPU may succeed where a GPU failed like this.
pub(crate) fn suits_fallback(error: &Error) -> bool {
    use ErrorKind::*;
    matches!(error.kind(), Unsupported | Limit | LoopLimit | OutOfMemory | Device | DeviceLost)
}

/// The calls that a device has kept since its last checkpoint.
#[derive(Default)]
pub(crate) struct Journal {
    results: Vec<Weak<Contents>>,
    calls: usize,
    bytes: usize,
}

/// A call that can be run again on the CPU, and then its results.
struct Replay {
    call: Mutex<Option<(Kernel, Vec<Argument<'static>>, RandomKey)>>,
    results: OnceLock<Result<Results>>,
}

/// Which of a call's results a buffer is, and which term of it if that is an expansion.
type Origin = (Arc<Replay>, usize, Option<usize>);

/// How a buffer gets its elements if its GPU fails.
#[derive(Default)]
pub(crate) struct Recovery {
    /// Present until the buffer is known to be sound.
    origin: Mutex<Option<Origin>>,
    recomputed: OnceLock<ElementVec>,
}

impl Recovery {
    /// The elements that the CPU has computed, if it had to.
    pub fn elements(&self) -> Option<Elements<'_>> {
        self.recomputed.get().map(ElementVec::elements)
    }

    fn origin(&self) -> Option<Origin> {
        lock(&self.origin).clone()
    }
}

impl Kernel {
    pub(crate) async fn launch_or_fall_back(
        &self,
        cpu: &Programs,
        arguments: &[Argument<'_>],
        mut call: CallOptions<'_>,
        mut destination: Destination<'_>,
    ) -> Result<Launched> {
        // A call that is too large to keep is waited for, which costs little beside its work.
        let bytes = self.retained_bytes(arguments);
        call.waits |= bytes > MAX_BYTES;
        match self.launch_on(&self.code.programs, arguments, call, &mut destination).await {
            Err(reason) if suits_fallback(&reason) => {
                self.note_fallback(reason);
                self.launch_on_cpu(cpu, arguments, call, &mut destination).await
            }
            outcome => {
                self.code.fell_back.store(false, Relaxed);
                let launched = outcome?;
                if !call.waits && !launched.results.is_empty() {
                    self.keep(arguments, call.random, bytes, &launched.results).await;
                }
                Ok(launched)
            }
        }
    }

    /// Has the CPU stand behind a call that was put off, and compute it if the GPU has just failed to.
    pub(crate) async fn stand_behind(
        &self,
        arguments: &[Argument<'_>],
        random: RandomKey,
        results: &[Buffer],
        outcome: Result<()>,
    ) -> Result<()> {
        if self.code.fallback.is_none() || outcome.as_ref().is_err_and(|it| !suits_fallback(it)) {
            return outcome;
        }
        let bytes = self.retained_bytes(arguments);
        self.keep(arguments, random, bytes.min(MAX_BYTES), results).await;
        for part in results.iter().flat_map(Buffer::parts) {
            if outcome.is_err() {
                part.recover(outcome.clone())?;
            } else if bytes > MAX_BYTES && !part.is_pending() {
                part.settle().await?;
            }
        }
        Ok(())
    }

    fn retained_bytes(&self, arguments: &[Argument<'_>]) -> usize {
        self.constants.iter().chain(arguments).map(retained_bytes).fold(0, usize::saturating_add)
    }

    async fn launch_on_cpu(
        &self,
        cpu: &Programs,
        arguments: &[Argument<'_>],
        call: CallOptions<'_>,
        destination: &mut Destination<'_>,
    ) -> Result<Launched> {
        // Recomputing an argument may need `cpu` too, so it must not happen while that is locked.
        self.settle_arguments(arguments).await?;
        self.launch_on(cpu, arguments, call, destination).await
    }

    /// Waits for the arguments that are not yet known to be sound, and recomputes those that aren't.
    pub(crate) async fn settle_arguments(&self, arguments: &[Argument<'_>]) -> Result<()> {
        for buffer in Vec::from_iter(self.buffers(arguments)) {
            if buffer.parts().iter().any(|it| it.0.recovery.origin().is_some()) {
                buffer.settle().await?;
            }
        }
        Ok(())
    }

    fn note_fallback(&self, reason: Error) {
        log::warn!("{} runs on the CPU: {}", self.code.name(), reason.message());
        *lock(&self.code.fallback_reason) = Some(reason);
        self.code.fell_back.store(true, Relaxed);
    }

    /// Has a call's results keep the call.
    async fn keep(
        &self,
        arguments: &[Argument<'_>],
        random: RandomKey,
        bytes: usize,
        results: &[Buffer],
    ) {
        let due = {
            let mut journal = lock(&self.device.0.journal);
            let is_full = journal.calls >= MAX_CALLS || journal.bytes + bytes > MAX_BYTES;
            if is_full { std::mem::take(&mut *journal).results } else { Vec::new() }
        };
        for contents in due {
            if let Some(contents) = contents.upgrade() {
                // A fault that the CPU can't mend stays with the buffer, for whoever reads it.
                let _ = Buffer(contents).settle().await;
            }
        }

        let mut kernel = self.clone();
        kernel.constants = self.constants.iter().map(retained).collect();
        let call = Mutex::new(Some((kernel, arguments.iter().map(retained).collect(), random)));
        let replay = Arc::new(Replay { call, results: OnceLock::new() });
        let mut journal = lock(&self.device.0.journal);
        (journal.calls, journal.bytes) = (journal.calls + 1, journal.bytes + bytes);
        for (index, result) in results.iter().enumerate() {
            for (term, part) in result.parts().iter().enumerate() {
                *lock(&part.0.recovery.origin) =
                    Some((replay.clone(), index, result.expansion().map(|_| term)));
                // A result that was inlined into its reader has nothing to wait for.
                journal.results.extend((!part.is_pending()).then(|| Arc::downgrade(&part.0)));
            }
        }
    }
}

/// An argument in the form that a [`Replay`] keeps.
fn retained(argument: &Argument<'_>) -> Argument<'static> {
    match (&argument.0, argument.buffer().and_then(Buffer::stand_in)) {
        (&Passed::Squeezed(_, shape), Some(buffer)) => Argument(Passed::Squeezed(buffer, shape)),
        (_, Some(buffer)) => buffer.into(),
        (Passed::Structure(structure, leaves), _) => {
            Argument::structure(structure.clone(), leaves.iter().map(retained).collect())
        }
        _ => argument.clone().into_owned(),
    }
}

/// The memory that [`retained`] keeps alive.
fn retained_bytes(argument: &Argument<'_>) -> usize {
    match (&argument.0, argument.buffer()) {
        (Passed::Host(.., held), _) => held.elements().bytes().len(),
        (Passed::Structure(_, leaves), _) => {
            leaves.iter().map(retained_bytes).fold(0, usize::saturating_add)
        }
        // It is a texture that the app may draw to again, or another GPU's result.
        (_, Some(buffer))
            if buffer.0.device.0.fallback.is_none() && buffer.host_elements().is_none() =>
        {
            usize::MAX
        }
        (_, Some(buffer)) if buffer.parts()[0].0.recovery.origin().is_none() => {
            buffer.0.shape.elements() * buffer.0.ty.element.size()
        }
        _ => 0,
    }
}

impl Buffer {
    /// A buffer with the same origin and no memory, unless this one is known to be sound.
    fn stand_in(&self) -> Option<Buffer> {
        let mut contents = self.0.like();
        match self.expansion() {
            Some(terms) => {
                contents.terms =
                    terms.iter().map(Self::stand_in).collect::<Option<Vec<_>>>()?.into()
            }
            None => contents.recovery.origin = Some(self.0.recovery.origin()?).into(),
        }
        Some(Buffer::new(contents))
    }

    /// Takes what its GPU said of it, and says whether the CPU has recomputed it.
    pub(crate) fn recover(&self, outcome: Result<()>) -> Result<bool> {
        match (outcome, self.0.recovery.origin()) {
            (Err(reason), Some((replay, ..))) if suits_fallback(&reason) => {
                lock(&replay.call)
                    .iter()
                    .for_each(|(kernel, ..)| kernel.note_fallback(reason.clone()));
                self.recompute().map(|()| true)
            }
            (outcome, _) => {
                // It is sound, or has a fault that a CPU would have too. Its call is of no more use.
                *lock(&self.0.recovery.origin) = None;
                // Another thread may have recomputed it meanwhile.
                if self.0.recovery.elements().is_some() {
                    Ok(true)
                } else {
                    outcome.map(|()| false)
                }
            }
        }
    }

    /// Computes it on the CPU, if it has an origin.
    pub(crate) fn recompute(&self) -> Result<()> {
        let Some((replay, index, term)) = self.0.recovery.origin() else { return Ok(()) };
        let result =
            &replay.results.get_or_init(|| replay.run()).as_ref().map_err(Error::clone)?[index];
        let mut elements = ElementVec::zeros(self.0.ty.element, self.0.shape.elements())?;
        let (mut numbers, mut target) = (zeros::<f64>(self.0.shape.elements())?, elements.target());
        result.with_elements(|it| it.convert(&mut numbers))?;
        for (at, number) in numbers.into_iter().enumerate() {
            target.set(at, term.map_or(number, |it| expansion::of(number)[it].into()));
        }
        self.0.recovery.recomputed.get_or_init(|| elements);
        *lock(&self.0.recovery.origin) = None;
        Ok(())
    }
}

impl Replay {
    fn run(&self) -> Result<Results> {
        let (kernel, arguments, random) = lock(&self.call).take().expect("a call is replayed once");
        let cpu = kernel.code.fallback.as_ref().expect("only a kernel with a fallback is kept");
        let call = CallOptions { random, progress: None, waits: true };
        block_on(kernel.launch_on_cpu(cpu, &arguments, call, &mut Destination::Buffers))
            .map(|it| it.results)
    }
}
