//! An open GPU, which finds out whether each run did all of its work without making it wait.
//!
//! The GPU writes a status record for each dispatch. The records are read when a result is needed, or
//! when too many runs are pending. A run fails if any run that it depends on did.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll};

use percell_core::Result;
use percell_core::future::block_on;

use crate::{Device, Status, Variant, dropped_work, lock};

/// The host waits when it is this many runs ahead of the GPU, which bounds memory.
const MAX_PENDING: usize = 64;

/// Whether a run's results can be trusted; empty until that is known. Clones share it.
pub(crate) type RunStatus = Arc<OnceLock<Result<()>>>;

/// A run whose work is all submitted.
pub(crate) struct PendingRun<D: Device> {
    pub records: Vec<D::Record>,
    pub dependencies: Vec<RunStatus>,
    /// Its variant, and where its first cell lies in a larger output. An upload has neither.
    pub cells: Option<(Arc<Variant>, [u32; 3])>,
}

impl<D: Device> PendingRun<D> {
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
        if lock(&self.pending).len() >= MAX_PENDING {
            // Only half of the runs are waited for, so that the others keep the GPU busy.
            self.resolve_oldest(MAX_PENDING / 2).await?;
        }
        let status = RunStatus::default();
        lock(&self.pending).push_back((status.clone(), Arc::new(run)));
        Ok(status)
    }

    /// Waits for a run, and gives its fault if it had one.
    pub(crate) async fn wait_for(&self, status: &RunStatus) -> Result<()> {
        let position = lock(&self.pending).iter().position(|it| Arc::ptr_eq(&it.0, status));
        self.resolve_oldest(position.map_or(0, |it| it + 1)).await?;
        status.get().expect("a run is pending until it has a status").clone()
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
