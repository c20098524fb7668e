//! Waits for a browser's WebGPU, whose every answer is a promise.
//!
//! Work that a browser refuses leaves invalid objects, and all later work on those is dropped. So no
//! run passes for sound meanwhile: its status record and its stamps are never written.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Poll, ready};
use std::time::Duration;

use percell_core::future::{BoxFuture, may_block};
use percell_core::{Error, ErrorKind, Result};
use percell_gpu::{Queue, lock};

use super::{Context, refusal};
use crate::signal::Signal;

/// How late a page may hear that the GPU is idle: the browser may poll its driver, and the page be busy.
const MAX_DELAY: Duration = Duration::from_millis(100);

/// A buffer that is freed when it is dropped. The garbage collector knows nothing of its size.
pub struct Block(pub wgpu::Buffer);

impl Drop for Block {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

struct OpenScopes([wgpu::ErrorScopeGuard; 3]);

#[cfg(not(target_feature = "atomics"))]
#[expect(unsafe_code, reason = "wgpu ties an error scope to its thread")]
// SAFETY: a module without atomics has one thread.
unsafe impl Send for OpenScopes {}

#[derive(Default)]
pub struct State {
    /// The error scopes that work goes into. Closing them takes a message to the browser's GPU
    /// process, so they stay open until there is something to wait for.
    open: Mutex<Option<OpenScopes>>,
    /// The closed scopes whose answers nobody has seen, oldest first.
    scopes: Mutex<VecDeque<BoxFuture<'static, Option<wgpu::Error>>>>,
}

fn would_block() -> Error {
    Error::new(ErrorKind::Unsupported, "a browser can't wait for WebGPU inside a synchronous call")
        .with_help("make the call asynchronously")
}

impl Context {
    pub(super) fn is_lost(&self) -> bool {
        self.loss.get().is_some()
    }

    /// Does some work in the open error scopes. Its errors come later.
    pub(super) fn scoped<T>(&self, work: impl FnOnce() -> T) -> (T, Option<wgpu::Error>) {
        lock(&self.state.open).get_or_insert_with(|| OpenScopes(self.push_scopes()));
        (work(), None)
    }

    /// Asks whether the work so far was refused, so that the answer comes along with the next wait's.
    pub fn ask_for_errors(&self) {
        let mut open = lock(&self.state.open);
        let closed = open.take().into_iter().flat_map(|it| it.0);
        lock(&self.state.scopes).extend(closed.map(|it| Box::pin(it.pop()) as BoxFuture<'_, _>));
        *open = Some(OpenScopes(self.push_scopes()));
    }

    /// Waits for a signal that submitted work raises, and [confirms](Self::confirm) that work.
    pub async fn wait_for(&self, signal: &Signal) -> Result<()> {
        if may_block().await {
            return Err(would_block());
        }
        signal.raised().await;
        self.confirm().await
    }

    /// Fails if any work that was [asked about](Self::ask_for_errors) was refused.
    pub async fn confirm(&self) -> Result<()> {
        let error = self.first_error().await;
        self.check_alive()?;
        let Some(error) = error else { return Ok(()) };
        self.generation.fetch_add(1, Relaxed);
        self.pool.clear();
        Err(refusal(&error))
    }

    /// The first error in the closed scopes. Later ones are likely to follow from it.
    async fn first_error(&self) -> Option<wgpu::Error> {
        let mut first = None;
        poll_fn(|context| {
            let mut scopes = lock(&self.state.scopes);
            while let Some(scope) = scopes.front_mut() {
                let answer = ready!(scope.as_mut().poll(context));
                first = first.take().or(answer);
                scopes.pop_front();
            }
            Poll::Ready(first.take())
        })
        .await
    }

    /// A browser bounds its own staging memory.
    pub async fn make_room(&self, _bytes: usize) -> Result<()> {
        Ok(())
    }

    /// Copies a part of a mapped buffer. Borrowing it as a slice would take another copy.
    pub fn copy_mapped(view: &wgpu::BufferView, start: usize, to: &mut [u8]) {
        view.as_uint8array().subarray(start as u32, (start + to.len()) as u32).copy_to(to);
    }
}

impl Queue for Context {
    fn insert_fence(&self) -> Result<()> {
        Err(would_block())
    }

    fn has_reached_fence(&self) -> Result<bool> {
        Err(would_block())
    }

    fn finish(&self) -> Result<()> {
        Err(would_block())
    }

    fn announce_idle(&self) -> Option<BoxFuture<'_, Result<Duration>>> {
        let fence = self.fence();
        self.ask_for_errors();
        Some(Box::pin(async move { self.wait_for(&fence).await.map(|()| MAX_DELAY) }))
    }
}
