//! Submits a run's dispatches, a chunk at a time.
//!
//! A dispatch that is small by its estimated cost is one chunk, and nobody waits for it. A larger one is
//! timed: each chunk is waited for, and its time sizes the next.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use percell_core::Result;
use web_time::Instant;

use crate::chunks::{ChunkSizer, volume};
use crate::device::{ArrayOf, KeyOf};
use crate::{Device, Dispatch, Job, lock, wait_until_idle};

/// A run that someone follows is timed if it is at least this share of a chunk, since progress is only
/// true of work that was waited for.
const MIN_FOLLOWED_SHARE: usize = 16;

/// When a timed run first stops to look for a fault, so that one runaway cell needn't wait for all the
/// others. Each further look comes twice as late, so that they cost little.
const FIRST_LOOK: Duration = Duration::from_millis(250);

/// Gives each dispatch's status record.
#[expect(clippy::type_complexity, reason = "each dispatch has a shader")]
pub(crate) async fn submit<D: Device>(
    device: &D,
    job: &Job<'_, ArrayOf<D>>,
    bindings: &mut D::Bindings,
    (dispatches, shaders): (&[Dispatch<KeyOf<D>>], &[Arc<D::Shader>]),
    sizer: &Mutex<ChunkSizer>,
) -> Result<Vec<D::Record>> {
    let (launch, variant, cost) = (job.launch, &job.schedule.variant, job.schedule.cost);
    let affordable = || lock(sizer).invocations(cost);
    let total: usize = dispatches.iter().map(|it| volume(it.size)).sum();
    let cells_in = |done: usize| (launch.cells() as u128 * done as u128 / total as u128) as usize;
    let (started, mut next_look) = (Instant::now(), FIRST_LOOK);
    let (mut records, mut done) = (Vec::new(), 0);

    for (index, (dispatch, shader)) in dispatches.iter().zip(shaders).enumerate() {
        let share = if launch.monitor.is_some() { MIN_FOLLOWED_SHARE } else { 1 };
        let is_timed = volume(dispatch.size) > affordable() / share;
        if is_timed {
            // Earlier work must not count as the first chunk's.
            wait_until_idle(device.queue()).await?;
        }
        let mut taken = 0;
        while let Some(chunk) = dispatch.take(&mut taken, affordable()) {
            launch.proceed()?;
            let start = Instant::now();
            device.submit(job, bindings, shader, (index, chunk))?;
            if !is_timed {
                continue;
            }
            // Some drivers do the work inside the call.
            let submitting = start.elapsed();
            let (min, max) = wait_until_idle(device.queue()).await?.into_inner();
            lock(sizer).learn(volume(chunk.size), cost, submitting + min..=submitting + max);
            launch.advance(cells_in(done + volume(chunk.size)) - cells_in(done));
            done += volume(chunk.size);
            if variant.can_fail() && started.elapsed() > next_look {
                next_look = 2 * started.elapsed();
                let record = device.record(bindings)?;
                if let Some(fault) = device.statuses(&[&record]).await?[0].fault {
                    return Err(variant.error(fault, launch.origin));
                }
            }
        }
        records.push(device.record(bindings)?);
    }
    Ok(records)
}
