//! Finds out whether a run did all of its work, without making it wait.
//!
//! The GPU writes a status record for each dispatch. The records are read when a result is needed, or
//! when too many runs are pending. A run fails if any run that it depends on did.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use percell_core::Result;

use crate::{Device, Status, Variant, dropped_work, lock};

/// The host waits when it is this many runs ahead of the GPU, which bounds memory.
const MAX_PENDING: usize = 64;

/// Whether a run's results can be trusted; empty until that is known. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct RunStatus(Arc<OnceLock<Result<()>>>);

impl RunStatus {
    pub fn sound() -> Self {
        Self(Arc::new(Ok(()).into()))
    }
}

/// A run's variant, and where its first cell lies in a larger output.
type Cells = (Arc<Variant>, [u32; 3]);

pub(crate) struct PendingRun<D: Device> {
    status: RunStatus,
    records: Vec<D::Record>,
    dependencies: Vec<RunStatus>,
    /// An upload has none.
    cells: Option<Cells>,
}

impl<D: Device> PendingRun<D> {
    fn outcome(&self, statuses: &[Status]) -> Result<()> {
        // Dependencies are older, so they were resolved first.
        self.dependencies.iter().filter_map(|it| it.0.get()).try_for_each(Clone::clone)?;
        statuses.iter().try_for_each(|status| match (status.fault, &self.cells) {
            (Some(fault), Some((variant, origin))) => Err(variant.error(fault, *origin)),
            _ if status.is_incomplete => Err(dropped_work()),
            _ => Ok(()),
        })
    }
}

/// The runs whose status is not known yet, oldest first.
pub(crate) struct PendingRuns<D: Device>(pub Mutex<VecDeque<Arc<PendingRun<D>>>>);

impl<D: Device> PendingRuns<D> {
    /// Adds a run whose work is all submitted.
    pub async fn add(
        &self,
        device: &D,
        records: Vec<D::Record>,
        dependencies: Vec<RunStatus>,
        cells: Option<Cells>,
    ) -> Result<RunStatus> {
        if lock(&self.0).len() >= MAX_PENDING {
            // The other half keeps the GPU busy meanwhile.
            self.resolve_oldest(device, MAX_PENDING / 2).await?;
        }
        let status = RunStatus::default();
        let run = PendingRun { status: status.clone(), records, dependencies, cells };
        lock(&self.0).push_back(Arc::new(run));
        Ok(status)
    }

    /// Waits for a run, and gives its fault if it had one.
    pub async fn wait_for(&self, device: &D, status: &RunStatus) -> Result<()> {
        let position = lock(&self.0).iter().position(|it| Arc::ptr_eq(&it.status.0, &status.0));
        self.resolve_oldest(device, position.map_or(0, |it| it + 1)).await?;
        status.0.get().expect("a run is pending until it has a status").clone()
    }

    /// Reads the records of some runs. If that fails or is abandoned, they stay pending.
    pub async fn resolve_oldest(&self, device: &D, count: usize) -> Result<()> {
        let runs: Vec<_> = lock(&self.0).iter().take(count).cloned().collect();
        if runs.is_empty() {
            return Ok(());
        }
        let records: Vec<_> = runs.iter().flat_map(|it| &it.records).collect();
        let mut statuses = device.statuses(&records).await?.into_iter();
        for run in &runs {
            let own: Vec<_> = statuses.by_ref().take(run.records.len()).collect();
            run.status.0.get_or_init(|| run.outcome(&own));
        }
        lock(&self.0).retain(|it| it.status.0.get().is_none());
        Ok(())
    }
}
