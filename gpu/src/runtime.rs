//! An open GPU, which finds out whether each run did all of its work without making it wait.
//!
//! The GPU writes a status record for each dispatch. The records are read when a result is needed, or
//! when too many runs are pending. A run fails if any run that it depends on did.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll};

use percell_core::Result;
use percell_core::future::block_on;

use crate::{Device, Status, Variant, dropped_work, lock};

/// The host waits when it is this many runs ahead of the GPU, which bounds memory.
const MAX_PENDING: usize = 64;
/// The same on a device that [avoids readback](Device::AVOIDS_READBACK), for runs that a peek can't settle.
const MAX_UNREAD: usize = 1024;

/// Whether a run's results can be trusted; empty until that is known. Clones share it.
pub(crate) type RunStatus = Arc<OnceLock<Result<()>>>;

/// A run whose work is all submitted.
pub(crate) struct PendingRun<D: Device> {
    records: Vec<D::Record>,
    dependencies: Vec<RunStatus>,
    /// Its variant, and where its first cell lies in a larger output. An upload has neither.
    cells: Option<(Arc<Variant>, [u32; 3])>,
    was_peeked_at: AtomicBool,
}

impl<D: Device> PendingRun<D> {
    pub fn new(
        records: Vec<D::Record>,
        dependencies: Vec<RunStatus>,
        cells: Option<(Arc<Variant>, [u32; 3])>,
    ) -> Self {
        Self { records, dependencies, cells, was_peeked_at: false.into() }
    }

    /// What its records say, if that is known without reading them. If no cell can fail, it is.
    fn peek(&self, device: &D) -> Result<Option<Vec<Status>>> {
        let can_fail = self.cells.as_ref().is_some_and(|(variant, _)| variant.can_fail());
        let records = if can_fail { &self.records[..] } else { &[] };
        let statuses: Vec<_> = records.iter().map(|it| device.peek(it)).collect::<Result<_>>()?;
        Ok(statuses.into_iter().collect())
    }

    fn outcome(&self, statuses: &[Status]) -> Result<()> {
        // Dependencies are older, so they were resolved first.
        self.dependencies.iter().filter_map(|it| it.get()).try_for_each(Clone::clone)?;
        statuses.iter().try_for_each(|status| match (status.fault, &self.cells) {
            (Some(fault), Some((variant, origin))) => Err(variant.error(fault, *origin)),
            _ if status.is_incomplete => Err(dropped_work()),
            _ => Ok(()),
        })
    }
}

/// What the programs and buffers of one device share.
pub struct Runtime<D: Device> {
    /// The runs whose status is not known yet, oldest first. This field comes first, so that their
    /// records are freed while the device lives.
    pending: Mutex<VecDeque<(RunStatus, Arc<PendingRun<D>>)>>,
    /// The backend's device.
    pub device: D,
}

impl<D: Device> Runtime<D> {
    /// Takes charge of a device.
    pub fn new(device: D) -> Arc<Self> {
        Arc::new(Self { pending: Mutex::default(), device })
    }

    /// Waits for the runs so far, and frees the memory that is kept for further ones.
    pub fn trim(&self) -> Result<()> {
        block_on(self.enter(async {
            self.resolve_oldest(usize::MAX).await?;
            self.device.trim()
        }))
    }

    /// Polls `work` only [inside the device](Device::enter). Others can use it between two polls.
    pub(crate) async fn enter<T: Send>(
        &self,
        work: impl Future<Output = Result<T>> + Send,
    ) -> Result<T> {
        let mut work = pin!(work);
        std::future::poll_fn(|context| {
            let waker = context.waker();
            let poll = || Ok(work.as_mut().poll(&mut Context::from_waker(waker))?);
            self.device.enter(poll).map_or_else(|it| Poll::Ready(Err(it)), |it| it.map(Ok))
        })
        .await
    }

    /// Adds a run to the pending ones.
    pub(crate) async fn track(&self, run: PendingRun<D>) -> Result<RunStatus> {
        let count = lock(&self.pending).len();
        if D::AVOIDS_READBACK && count >= MAX_PENDING {
            self.peek_at_oldest(count - MAX_PENDING / 2)?;
        }
        let max = if D::AVOIDS_READBACK { MAX_UNREAD } else { MAX_PENDING };
        if lock(&self.pending).len() >= max {
            // Only half of the runs are waited for, so that the others keep the GPU busy.
            self.resolve_oldest(max / 2).await?;
        }
        let status = RunStatus::default();
        lock(&self.pending).push_back((status.clone(), Arc::new(run)));
        Ok(status)
    }

    /// Waits for a run, and gives its fault if it had one.
    pub(crate) async fn wait_for(&self, status: &RunStatus) -> Result<()> {
        self.resolve_oldest(self.count_through(status)).await?;
        status.get().expect("a run is pending until it has a status").clone()
    }

    /// Whether a run is known to be sound without waiting or reading back, or its fault.
    pub(crate) fn peek(&self, status: &RunStatus) -> Result<bool> {
        self.peek_at_oldest(self.count_through(status))?;
        status.get().cloned().transpose().map(|it| it.is_some())
    }

    /// How many runs are pending, up to and including this one.
    fn count_through(&self, status: &RunStatus) -> usize {
        let position = lock(&self.pending).iter().position(|it| Arc::ptr_eq(&it.0, status));
        position.map_or(0, |it| it + 1)
    }

    /// Resolves some runs, in order, for as long as that takes no waiting or reading back.
    fn peek_at_oldest(&self, count: usize) -> Result<()> {
        let mut pending = lock(&self.pending);
        let (mut left, mut is_blocked) = (count, false);
        let mut outcome = Ok(());
        pending.retain(|(status, run)| {
            let is_among = left > 0 && outcome.is_ok();
            left = left.saturating_sub(1);
            // A status that only this list holds is one that nobody can ask about.
            if !is_among || Arc::strong_count(status) == 1 {
                return !is_among;
            }
            // Behind an unresolved run, each is still peeked at once, so that their answers come together.
            if run.was_peeked_at.swap(true, Relaxed) && is_blocked {
                return true;
            }
            match run.peek(&self.device) {
                Ok(Some(own)) if !is_blocked => drop(status.set(run.outcome(&own))),
                Ok(_) => is_blocked = true,
                Err(error) => outcome = Err(error),
            }
            status.get().is_none()
        });
        outcome
    }

    /// Reads the records of some runs. If that fails or is abandoned, they stay pending.
    async fn resolve_oldest(&self, count: usize) -> Result<()> {
        let runs: Vec<_> = lock(&self.pending).iter().take(count).cloned().collect();
        if runs.is_empty() {
            return Ok(());
        }
        let records: Vec<_> = runs.iter().flat_map(|(_, run)| &run.records).collect();
        let mut statuses = self.device.statuses(&records).await?.into_iter();
        for (status, run) in &runs {
            let own: Vec<_> = statuses.by_ref().take(run.records.len()).collect();
            status.get_or_init(|| run.outcome(&own));
        }
        lock(&self.pending).retain(|(status, _)| status.get().is_none());
        Ok(())
    }
}
