//! Faults that come to light after their run has returned.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use crate::ir::Fault;
use crate::{Error, ErrorKind, Result, Span};

/// A place in a kernel at which a cell can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// A fault, and which cell of the tile has it.
    Fault(Fault, Span, usize),
    /// A loop that the driver may end early.
    Loop(Span),
}

impl Site {
    /// The error for a failure here, in a tile whose cells `locate` gives the coordinates of.
    pub fn error(self, locate: impl Fn(usize) -> [u32; 3]) -> Error {
        let [x, y, z] = locate(0);
        match self {
            Self::Fault(fault, span, cell) => fault.error(span, Some(locate(cell))),
            Self::Loop(span) => Error::new(
                ErrorKind::LoopLimit,
                format!(
                    "cell ({x}, {y}, {z}) passed this GPU's loop limit, which ended a loop early"
                ),
            )
            .at(span)
            .with_help(
                "check that this loop ends; if it does, split the work or use a CPU backend \
                 (llvmpipe allows 65535 iterations in all)",
            ),
        }
    }
}

/// Whether a run's results can be trusted; empty until that is known.
pub type Verdict = Arc<OnceLock<Result<()>>>;

/// The verdict on what no run computed.
pub fn sound() -> Verdict {
    Arc::new(OnceLock::from(Ok(())))
}

/// The error for work that a driver accepted, and never did.
pub fn dropped_work() -> Error {
    Error::new(ErrorKind::Device, "the driver dropped some of this run's work")
        .with_help("it may have taken too long for the GPU; run it again, or on a CPU backend")
}

struct Case<E> {
    verdict: Verdict,
    premises: Vec<Verdict>,
    evidence: E,
}

/// The runs whose verdicts are open, oldest first, each with what the device wrote down about it.
pub struct Cases<E>(VecDeque<Case<E>>);

impl<E> Default for Cases<E> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<E> Cases<E> {
    /// Opens the case of a run. `premises` are the verdicts on its arguments, and it fails with any
    /// of them.
    pub fn open(&mut self, premises: Vec<Verdict>, evidence: E) -> Verdict {
        let verdict = Verdict::default();
        self.0.push_back(Case { verdict: verdict.clone(), premises, evidence });
        verdict
    }

    /// How many are open.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Reaches the verdict of the oldest case.
    ///
    /// # Panics
    ///
    /// If none is open.
    pub fn close_oldest(&mut self, weigh: impl FnOnce(&E) -> Result<()>) {
        let case = self.0.pop_front().expect("an empty verdict has an open case");
        // Premises are older, so they are closed.
        let inherited = case.premises.iter().filter_map(|it| it.get()).try_for_each(Clone::clone);
        let _ = case.verdict.set(inherited.and_then(|()| weigh(&case.evidence)));
    }
}
