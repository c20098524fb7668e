//! Runs a pipeline's calls together, so that what lies between them stays out of main memory.
//!
//! A call's program depends on what its arguments hold, so fusion is decided as a pipeline runs. Each call
//! is bound and given its program exactly as it would be alone, and is then put off in a [`Batch`]. Its
//! results are *pending*: they have a shape and a bound, and no elements. Once anything needs elements,
//! the batch runs.
//!
//! | Module | Job |
//! | --- | --- |
//! | `batch` | Puts calls off, and runs them |
//! | `outline` | What a batch's schedule depends on, which is its cache's key |
//! | `units` | Inlines calls into their readers. A *unit* is what is left: one launch |
//! | `bands` | On a CPU, has neighbouring units take turns on each band of rows |
//!
//! If fused calls fail in any way, they run again one at a time. So an error is the one that they give alone.

mod bands;
mod batch;
mod outline;
mod units;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use percell_core::backend::Backend;

use crate::cache::Cache;
pub(crate) use bands::Stream;
use bands::{Bands, Windowed};
pub(crate) use batch::Batch;
use batch::Calls;
use outline::Outline;
use units::{Linked, Unit};

/// A browser's workers get a copy of each launch's arrays, so there a launch must stay whole.
pub(crate) const HAS_BANDS: bool = !cfg!(target_arch = "wasm32");

const MAX_SCHEDULES: usize = 32;
const MAX_MODULES: usize = 64;
/// A pipeline gets this many schedules with bands, and more only while it reuses them. Each is compiled
/// for exact sizes, which would cost more than it saves if those kept changing.
const FREE_SCHEDULES: usize = 8;

/// Some steps of a pipeline that ran together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fused {
    /// The steps, in the order that they ran. Calls and operations are numbered from 0 as they are recorded.
    pub steps: Vec<usize>,
    /// How many rows they computed at a time, in turn. `None` means that all were inlined into the last.
    pub band: Option<usize>,
}

/// What a pipeline fuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Policy {
    Nothing,
    WhatPays,
    /// For tests: all that can be, in bands of this many rows.
    Everything(u32),
}

/// A pipeline's schedules, and the modules that they share.
pub(crate) struct Fuser {
    policy: Policy,
    schedules: Cache<Schedule>,
    linked: Cache<Linked>,
    windowed: Cache<Windowed>,
    made: AtomicUsize,
    reused: AtomicUsize,
}

/// How to run the batches that have one outline.
struct Schedule {
    outline: Outline,
    passes: Vec<Pass>,
    /// Set once its calls have succeeded alone after failing together, as past a GPU's limits.
    is_refused: AtomicBool,
}

enum Pass {
    Unit(Unit),
    Bands(Bands),
}

impl Pass {
    fn units(&self) -> &[Unit] {
        match self {
            Self::Unit(unit) => std::slice::from_ref(unit),
            Self::Bands(bands) => &bands.units,
        }
    }
}

impl Fuser {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            schedules: Cache::new(MAX_SCHEDULES),
            linked: Cache::new(MAX_MODULES),
            windowed: Cache::new(MAX_MODULES),
            made: AtomicUsize::new(0),
            reused: AtomicUsize::new(0),
        }
    }

    fn schedule(
        &self,
        backend: &dyn Backend,
        calls: &Calls<'_>,
        outline: Outline,
    ) -> Arc<Schedule> {
        let suits = |pass: &Pass| !matches!(pass, Pass::Bands(it) if !it.suits(calls));
        let is_theirs = |it: &Schedule| it.outline == outline && it.passes.iter().all(suits);
        if let Some((known, ())) = self.schedules.find(|it| is_theirs(it).then_some(())) {
            self.reused.fetch_add(1, Relaxed);
            return known;
        }
        let units = units::of(self, backend, calls, &outline);
        let is_steady =
            self.made.fetch_add(1, Relaxed) < FREE_SCHEDULES + self.reused.load(Relaxed) / 4;
        let passes = match HAS_BANDS && is_steady {
            true => bands::passes(self, backend, calls, &outline, units),
            false => units.into_iter().map(Pass::Unit).collect(),
        };
        let schedule = Arc::new(Schedule { outline, passes, is_refused: false.into() });
        self.schedules.insert(schedule.clone());
        schedule
    }
}
