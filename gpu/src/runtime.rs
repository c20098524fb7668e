//! An open GPU: a backend's device, and the runs on it whose status is not known yet.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use percell_core::Result;
use percell_core::future::block_on;

use crate::Device;
use crate::status::PendingRuns;

/// What the programs and buffers of one device share.
pub struct Runtime<D: Device> {
    /// First, so that the records in it are freed while the device lives.
    pub(crate) pending: PendingRuns<D>,
    /// The backend's device.
    pub device: D,
}

impl<D: Device> Runtime<D> {
    /// Takes charge of a device.
    pub fn new(device: D) -> Arc<Self> {
        Arc::new(Self { pending: PendingRuns(Default::default()), device })
    }

    /// Polls `work` only [inside the device](Device::enter). Others can use it between two polls.
    pub(crate) async fn enter<T: Send>(
        &self,
        work: impl Future<Output = Result<T>> + Send,
    ) -> Result<T> {
        let mut work = pin!(work);
        poll_fn(|context| {
            let waker = context.waker();
            let poll = || Ok(work.as_mut().poll(&mut Context::from_waker(waker))?);
            self.device.enter(poll).map_or_else(|it| Poll::Ready(Err(it)), |it| it.map(Ok))
        })
        .await
    }

    /// Waits for the runs so far, and frees the memory that is kept for further ones.
    pub fn trim(&self) -> Result<()> {
        block_on(self.enter(async {
            self.pending.resolve_oldest(&self.device, usize::MAX).await?;
            self.device.trim()
        }))
    }
}
