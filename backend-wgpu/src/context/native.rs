//! Waits for a native driver, which is polled.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use percell_core::future::block_on;
use percell_core::{Error, ErrorKind, Result};
use percell_gpu::{Queue, lock, wait_until_idle};
use wgpu::wgt::PollType;

use super::{Context, causes};
use crate::signal::Signal;
use crate::transfer::{Download, PART_BYTES};

/// Writes wait for the GPU when they are this far ahead. wgpu stages each, and gives the device up
/// for lost if there is no memory for that.
const MAX_STAGED: usize = 4 * PART_BYTES;

pub struct Block(pub wgpu::Buffer);

#[derive(Default)]
pub struct State {
    /// The bytes that wgpu has staged for writes since its queue was last empty.
    staged: AtomicUsize,
    /// Raised once the GPU has reached the latest fence.
    fence: Mutex<Arc<Signal>>,
}

impl Context {
    pub(super) fn is_lost(&self) -> bool {
        // The callback may come only with a later poll.
        self.device.as_core().is_some_and(|it| !it.is_valid())
    }

    /// Does some work in error scopes of its own, and gives the first error too.
    pub(super) fn scoped<T>(&self, work: impl FnOnce() -> T) -> (T, Option<wgpu::Error>) {
        let scopes = self.push_scopes();
        let result = work();
        (result, scopes.map(|it| block_on(it.pop())).into_iter().flatten().next())
    }

    /// Nothing is left to ask, as [checked](Self::checked) work has its answer at once.
    pub fn ask_for_errors(&self) {}

    /// Waits for a signal that submitted work raises.
    pub async fn wait_for(&self, signal: &Signal) -> Result<()> {
        if signal.is_raised() { Ok(()) } else { wait_until_idle(self).await.map(drop) }
    }

    /// [Checked](Self::checked) work has failed already if it was refused.
    pub async fn confirm(&self) -> Result<()> {
        Ok(())
    }

    /// Waits until a write of this many bytes can be staged.
    pub async fn make_room(&self, bytes: usize) -> Result<()> {
        if self.state.staged.fetch_add(bytes, Relaxed) + bytes > MAX_STAGED {
            Download::start(self, &[])?.finish(&mut []).await?;
            self.state.staged.store(bytes, Relaxed);
        }
        Ok(())
    }

    /// Copies a part of a mapped buffer.
    pub fn copy_mapped(view: &wgpu::BufferView, start: usize, to: &mut [u8]) {
        to.copy_from_slice(&view[start..][..to.len()]);
    }

    /// Runs the callbacks of finished work.
    fn poll(&self, how: PollType<u64>) -> Result<()> {
        // `wgpu::Device::poll` panics if the device is lost meanwhile.
        let polled = self.device.as_core().map(|it| it.poll(how)).transpose();
        self.check_alive()?;
        let polled = polled.map_err(|it| Error::new(ErrorKind::Device, causes(&it)))?;
        if polled.is_some_and(|it| it.is_queue_empty()) {
            self.state.staged.store(0, Relaxed);
        }
        Ok(())
    }
}

impl Queue for Context {
    fn insert_fence(&self) -> Result<()> {
        *lock(&self.state.fence) = self.fence();
        Ok(())
    }

    fn has_reached_fence(&self) -> Result<bool> {
        self.poll(PollType::Poll).map(|()| lock(&self.state.fence).is_raised())
    }

    fn finish(&self) -> Result<()> {
        self.flush();
        self.poll(PollType::wait_indefinitely())
    }
}
