//! Shares a run among threads.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use percell_core::Result;
use percell_core::backend::{Launch, Target};
use percell_core::host::{DefaultFloats, has_thread_pool};
use percell_core::ir::Output;
use smallvec::SmallVec;

use crate::grid::Grid;

/// A thread takes this fraction of its fair share of what is left. Items shrink toward the end, so
/// that threads finish together however uneven the cells are.
const ITEMS_PER_SHARE: usize = 8;

/// How many threads a run can have.
pub fn count() -> usize {
    if has_thread_pool() { rayon::current_num_threads() } else { 1 }
}

/// How many of them a launch may use.
pub fn count_for(launch: &Launch<'_>) -> usize {
    if launch.is_solo { 1 } else { count() }
}

/// Some bands, and the part of each output that they fill.
pub struct WorkItem<'a> {
    pub bands: Range<usize>,
    pub targets: SmallVec<[Target<'a>; 2]>,
}

/// The threads of a run, which all stop if one fails.
pub struct Workers<'a> {
    launch: &'a Launch<'a>,
    failed: AtomicBool,
}

impl<'a> Workers<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Self {
        Self { launch, failed: AtomicBool::new(false) }
    }

    /// Runs `worker` on this thread and on rayon's, and returns the first error, which stops the
    /// rest.
    pub fn work(&self, threads: usize, worker: impl Fn(&Self) -> Result<()> + Sync) -> Result<()> {
        let failure = OnceLock::new();
        let work = || {
            // A thread of the pool may have inherited the host's setting.
            let _floats = DefaultFloats::enter();
            if let Err(error) = worker(self) {
                failure.get_or_init(|| error);
                self.failed.store(true, Relaxed);
            }
        };
        if threads > 1 {
            rayon::in_place_scope(|scope| {
                (1..threads).for_each(|_| scope.spawn(|_| work()));
                work();
            });
        } else {
            work();
        }
        failure.into_inner().map_or_else(|| self.launch.proceed(), Err)
    }

    /// Whether another thread has failed or the run is cancelled, so that this one should give up.
    pub fn is_stopped(&self) -> bool {
        self.failed.load(Relaxed) || self.launch.proceed().is_err()
    }
}

/// The bands that no thread has taken yet.
pub struct BlockQueue<'a> {
    pub workers: Workers<'a>,
    grid: &'a Grid,
    outputs: &'a [Output],
    threads: usize,
    rest: Mutex<WorkItem<'a>>,
}

/// Runs `worker` on as many threads as a grid has work for.
pub fn share(
    launch: &Launch<'_>,
    grid: &Grid,
    outputs: &[Output],
    targets: &mut [Target<'_>],
    worker: impl Fn(&BlockQueue<'_>) -> Result<()> + Sync,
) -> Result<()> {
    let threads = count_for(launch).min(grid.bands());
    let targets = targets.iter_mut().map(Target::reborrow).collect();
    let rest = Mutex::new(WorkItem { bands: 0..grid.bands(), targets });
    let queue = BlockQueue { workers: Workers::new(launch), grid, outputs, threads, rest };
    queue.workers.work(threads, |_| worker(&queue))
}

impl<'a> BlockQueue<'a> {
    pub fn take(&self) -> Option<WorkItem<'a>> {
        let mut rest = self.rest.lock().unwrap_or_else(PoisonError::into_inner);
        if rest.bands.is_empty() {
            return None;
        }
        let start = rest.bands.start;
        let end = start + rest.bands.len().div_ceil(self.threads * ITEMS_PER_SHARE);
        let cells = self.grid.first_cell(end) - self.grid.first_cell(start);
        let parts = std::mem::take(&mut rest.targets).into_iter().zip(self.outputs);
        let (targets, others) =
            parts.map(|(it, kind)| it.split_at(cells * kind.components())).unzip();
        *rest = WorkItem { bands: end..rest.bands.end, targets: others };
        Some(WorkItem { bands: start..end, targets })
    }
}
