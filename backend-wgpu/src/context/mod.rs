//! wgpu's device and queue, and how their failures become errors.
//!
//! A native driver answers at once and can be waited for, and a browser does neither. `platform` has
//! what differs.

#[cfg_attr(target_arch = "wasm32", path = "browser.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "native.rs")]
mod platform;

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use percell_core::pool::Pool;
use percell_core::{Error, ErrorKind, Result};
use percell_gpu::{Allocation, MAX_SPARES, Queue, unavailable};
use wgpu::{BufferUsages, ErrorFilter};

use crate::placement::Limits;
use crate::signal::Signal;
use platform::{Block, State};

const MIN_BUFFER_BYTES: u64 = 256;

/// A buffer's size and usage, and the [generation](Context::generation) that it was made in.
type Kind = (u64, BufferUsages, u32);

/// A buffer that goes back to its pool when it is dropped.
pub struct Memory(Allocation<Kind, Block>);

impl Deref for Memory {
    type Target = wgpu::Buffer;

    fn deref(&self) -> &wgpu::Buffer {
        &self.0.0
    }
}

/// An error's own words and those of its causes, on one line.
pub fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |it| it.source());
    chain.map(|it| it.to_string().trim().replace('\n', " ")).collect::<Vec<_>>().join(": ")
}

fn refusal(error: &wgpu::Error) -> Error {
    let message = match error {
        wgpu::Error::OutOfMemory { .. } => {
            return Error::new(ErrorKind::OutOfMemory, "the GPU is out of memory");
        }
        // A browser's words are in the description alone.
        _ if cfg!(target_arch = "wasm32") => {
            format!("WebGPU refused: {}", error.to_string().trim())
        }
        wgpu::Error::Validation { source, .. } | wgpu::Error::Internal { source, .. } => {
            format!("wgpu or the driver refused: {}", causes(&**source))
        }
    };
    Error::new(ErrorKind::Device, message).with_help("use another backend")
}

pub struct Context {
    pub device: wgpu::Device,
    queue: wgpu::Queue,
    pub limits: Limits,
    pub pool: Arc<Pool<Kind, Block>>,
    /// How many errors have come late. A buffer from before the last may be invalid, so it isn't reused.
    generation: AtomicU32,
    /// Whether there are writes that have not been submitted.
    needs_flush: AtomicBool,
    /// Why the device was lost, once it is.
    loss: Arc<OnceLock<String>>,
    state: State,
}

impl Context {
    pub async fn new(adapter: &wgpu::Adapter) -> Result<Self> {
        let request = wgpu::DeviceDescriptor {
            label: Some("percell"),
            required_limits: adapter.limits(),
            // Freed buffers are pooled here already, and a phone has little to spare.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) =
            adapter.request_device(&request).await.map_err(|it| unavailable(causes(&it)))?;
        let loss = Arc::new(OnceLock::new());
        let noted = loss.clone();
        device.set_device_lost_callback(move |_, message| drop(noted.set(message)));
        // wgpu would panic otherwise. The errors that matter arise inside `checked`.
        device.on_uncaptured_error(Arc::new(|error| log::warn!("{error}")));
        let (generation, needs_flush, state) = Default::default();
        let (limits, pool) = (Limits::of(&device.limits()), Arc::new(Pool::new(MAX_SPARES)));
        Ok(Self { device, queue, limits, pool, generation, needs_flush, loss, state })
    }

    fn check_alive(&self) -> Result<()> {
        if !self.is_lost() {
            return Ok(());
        }
        let reason = self.loss.get().filter(|it| !it.is_empty());
        let reason = reason.map_or(String::new(), |it| format!(" ({it})"));
        Err(Error::new(ErrorKind::DeviceLost, format!("the GPU device was lost{reason}"))
            .with_help("open the device again, and make its buffers anew"))
    }

    /// Does some work, and fails with whatever wgpu had against it. That comes before the work's
    /// own error, which it has probably caused. A browser's objection fails the next wait instead.
    pub fn checked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_alive()?;
        let (result, error) = self.scoped(work);
        self.check_alive()?;
        error.map_or(result, |it| Err(refusal(&it)))
    }

    /// Opens a scope for each kind of error. They must be closed in the order given.
    fn push_scopes(&self) -> [wgpu::ErrorScopeGuard; 3] {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let mut scopes = filters.map(|it| self.device.push_error_scope(it));
        scopes.reverse();
        scopes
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
        let kind = (size, usage, self.generation.load(Relaxed));
        let create = |spares_were_freed| {
            if spares_were_freed {
                // Their memory comes back only once the GPU has let go of them.
                self.finish()?;
            }
            log::trace!("allocating {size} bytes");
            let request =
                wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
            let created = self.checked(|| Ok(Block(self.device.create_buffer(&request))));
            created.map_err(|error| match error.kind() {
                kind @ ErrorKind::OutOfMemory => {
                    Error::new(kind, format!("{} for {size} bytes", error.message()))
                }
                _ => error,
            })
        };
        let bytes = size.try_into().unwrap_or(usize::MAX);
        Allocation::new(self.pool.clone(), kind, bytes, create).map(Memory)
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

    /// A signal that is raised once the GPU has done the work so far.
    fn fence(&self) -> Arc<Signal> {
        self.flush();
        let (signal, raise) = Signal::new();
        self.queue.on_submitted_work_done(raise);
        signal
    }
}
