//! wgpu's device and queue, and how their failures become errors.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{self, Poll, Waker};

use percell_core::future::BoxFuture;
use percell_core::pool::Pool;
use percell_core::{Error, ErrorKind, Result};
use percell_gpu::{Allocation, MAX_SPARES, Queue, lock, unavailable};
use wgpu::wgt::PollType;
use wgpu::{BufferUsages, ErrorFilter};

use crate::placement::Limits;

const MIN_BUFFER_BYTES: u64 = 256;

/// A buffer that goes back to its pool when it is dropped.
pub type Memory = Allocation<(u64, BufferUsages), wgpu::Buffer>;

/// An error's own words and those of its causes, on one line.
pub fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |it| it.source());
    chain.map(|it| it.to_string().trim().replace('\n', " ")).collect::<Vec<_>>().join(": ")
}

pub struct Context {
    pub device: wgpu::Device,
    queue: wgpu::Queue,
    pub limits: Limits,
    pub pool: Arc<Pool<(u64, BufferUsages), wgpu::Buffer>>,
    /// The bytes that wgpu has staged for writes since its queue was last empty.
    pub staged: AtomicUsize,
    /// Whether there are writes that have not been submitted.
    needs_flush: AtomicBool,
    /// Set once the GPU has reached the latest fence.
    fence: Mutex<Arc<OnceLock<()>>>,
    /// The error scopes that have no answer yet. Only a browser's answer comes late.
    scopes: Mutex<Vec<BoxFuture<'static, Option<wgpu::Error>>>>,
    /// Why the device was lost, once it is.
    loss: Arc<OnceLock<String>>,
}

impl Context {
    pub fn new(adapter: &wgpu::Adapter) -> Result<Self> {
        let request = wgpu::DeviceDescriptor {
            label: Some("percell"),
            required_limits: adapter.limits(),
            // Freed buffers are pooled here already, and a phone has little to spare.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&request))
            .map_err(|it| unavailable(causes(&it)))?;
        let loss = Arc::new(OnceLock::new());
        let noted = loss.clone();
        device.set_device_lost_callback(move |_, message| drop(noted.set(message)));
        // wgpu would panic otherwise. The errors that matter arise inside `checked`.
        device.on_uncaptured_error(Arc::new(|error| log::warn!("{error}")));
        let (staged, needs_flush, fence, scopes) = Default::default();
        let (limits, pool) = (Limits::of(&device.limits()), Arc::new(Pool::new(MAX_SPARES)));
        Ok(Self { device, queue, limits, pool, staged, needs_flush, fence, scopes, loss })
    }

    fn check_alive(&self) -> Result<()> {
        // The callback may come only with a later poll.
        if self.device.as_core().is_none_or(|it| it.is_valid()) {
            return Ok(());
        }
        let reason = self.loss.get().filter(|it| !it.is_empty());
        let reason = reason.map_or(String::new(), |it| format!(" ({it})"));
        Err(Error::new(ErrorKind::DeviceLost, format!("the GPU device was lost{reason}"))
            .with_help("open the device again, and make its buffers anew"))
    }

    /// Does some work, and fails with whatever wgpu had against it. That comes before the work's
    /// own error, which it has probably caused.
    pub fn checked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_alive()?;
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let opened = filters.map(|it| self.device.push_error_scope(it));
        let result = work();
        let (mut scopes, mut errors) = (lock(&self.scopes), Vec::new());
        scopes.extend(opened.into_iter().rev().map(|it| Box::pin(it.pop()) as BoxFuture<'_, _>));
        scopes.retain_mut(|scope| {
            let answer = scope.as_mut().poll(&mut task::Context::from_waker(Waker::noop()));
            answer.map(|error| errors.extend(error)) == Poll::Pending
        });
        self.check_alive()?;
        match errors.into_iter().next() {
            None => result,
            Some(wgpu::Error::OutOfMemory { .. }) => {
                Err(Error::new(ErrorKind::OutOfMemory, "the GPU is out of memory"))
            }
            Some(wgpu::Error::Validation { source, .. } | wgpu::Error::Internal { source, .. }) => {
                let message = format!("wgpu or the driver refused: {}", causes(&*source));
                Err(Error::new(ErrorKind::Device, message).with_help("use another backend"))
            }
        }
    }

    /// A storage buffer for at least this many words, and for whole quads. Its contents are anything.
    pub fn storage(&self, words: u64) -> Result<Memory> {
        self.limits.admit(words)?;
        self.allocate(4 * words, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    /// A buffer of at least this size, which can be written to.
    pub fn allocate(&self, bytes: u64, usage: BufferUsages) -> Result<Memory> {
        // Sizes are a sixteenth apart at most, so that arrays of nearly one size share buffers.
        let (bytes, usage) = (bytes.max(MIN_BUFFER_BYTES), usage | BufferUsages::COPY_DST);
        let size = bytes.next_multiple_of(1 << (bytes.ilog2() - 4)).min(self.limits.buffer_bytes);
        Allocation::new(self.pool.clone(), (size, usage), size as usize, |spares_were_freed| {
            if spares_were_freed {
                // Their memory comes back only once the GPU has let go of them.
                self.finish()?;
            }
            log::trace!("allocating {size} bytes");
            let request =
                wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
            let created = self.checked(|| Ok(self.device.create_buffer(&request)));
            created.map_err(|error| match error.kind() {
                kind @ ErrorKind::OutOfMemory => {
                    Error::new(kind, format!("{} for {size} bytes", error.message()))
                }
                _ => error,
            })
        })
    }

    /// Writes whole words, ahead of the next submission.
    pub fn write(&self, to: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        self.needs_flush.store(true, Relaxed);
        self.queue.write_buffer(to, offset, bytes);
    }

    /// Starts the writes so far, and then the commands that `record` gives.
    pub fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        self.needs_flush.store(false, Relaxed);
    }

    /// Starts the writes so far.
    pub fn flush(&self) {
        if self.needs_flush.swap(false, Relaxed) {
            self.queue.submit([]);
        }
    }

    /// Runs the callbacks of finished work. A browser does that by itself.
    fn poll(&self, how: PollType<u64>) -> Result<()> {
        // `wgpu::Device::poll` panics if the device is lost meanwhile.
        let polled = self.device.as_core().map(|it| it.poll(how)).transpose();
        self.check_alive()?;
        let polled = polled.map_err(|it| Error::new(ErrorKind::Device, causes(&it)))?;
        if polled.is_some_and(|it| it.is_queue_empty()) {
            self.staged.store(0, Relaxed);
        }
        Ok(())
    }
}

impl Queue for Context {
    fn insert_fence(&self) -> Result<()> {
        self.flush();
        let reached = Arc::new(OnceLock::new());
        *lock(&self.fence) = reached.clone();
        self.queue.on_submitted_work_done(move || *reached.get_or_init(|| ()));
        Ok(())
    }

    fn has_reached_fence(&self) -> Result<bool> {
        self.poll(PollType::Poll).map(|()| lock(&self.fence).get().is_some())
    }

    fn finish(&self) -> Result<()> {
        self.flush();
        self.poll(PollType::wait_indefinitely())
    }
}
