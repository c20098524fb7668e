//! An open device, and how its failures become errors.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use percell_core::{Error, ErrorKind, Result};
use wgpu::{BufferUsages, ErrorFilter};

use crate::placement::Limits;
use crate::pool::Pool;
use crate::tally::Tallies;
use crate::transfer::Port;

/// Nothing that this crate locks is left half changed by a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An error's own words and those of its causes, on one line.
pub fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |it| it.source());
    chain.map(|it| it.to_string().trim().replace('\n', " ")).collect::<Vec<_>>().join(": ")
}

/// wgpu's device and queue.
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: Limits,
    /// Why the device was lost, once it is.
    loss: Arc<OnceLock<String>>,
}

impl Gpu {
    fn new(adapter: &wgpu::Adapter) -> Result<Self> {
        let request = wgpu::DeviceDescriptor {
            label: Some("percell"),
            required_limits: adapter.limits(),
            // Freed buffers are pooled here already, and a phone has little to spare.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&request))
            .map_err(|it| Error::new(ErrorKind::Unavailable, causes(&it)))?;
        let loss = Arc::new(OnceLock::new());
        let noted = loss.clone();
        device.set_device_lost_callback(move |_, message| drop(noted.set(message)));
        // In place of a panic. What matters is inside `checked`.
        device.on_uncaptured_error(Arc::new(|error| log::warn!("{error}")));
        Ok(Self { limits: Limits::of(&device.limits()), device, queue, loss })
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
        let scopes = filters.map(|it| self.device.push_error_scope(it));
        let result = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().map(|it| pollster::block_on(it.pop())).collect();
        self.check_alive()?;
        match errors.into_iter().flatten().next() {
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

    pub fn buffer(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        log::trace!("allocating {size} bytes");
        let request =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.checked(|| Ok(self.device.create_buffer(&request)))
    }

    /// Starts the writes so far, and then the commands that `record` gives.
    pub fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    /// Waits for all that has been submitted.
    pub fn finish(&self) -> Result<()> {
        // `wgpu::Device::poll` panics if the device is lost meanwhile.
        let core = self.device.as_core().expect("this is no browser");
        let waited = core.poll(wgpu::wgt::PollType::wait_indefinitely());
        self.check_alive()?;
        waited.map(drop).map_err(|it| Error::new(ErrorKind::Device, causes(&it)))
    }
}

/// A device, for one thread at a time.
pub struct Driver<'a> {
    pub gpu: &'a Gpu,
    pub pool: &'a Arc<Pool>,
    /// The uniform block of every dispatch. The queue keeps its writes in order with them.
    pub words: &'a wgpu::Buffer,
    pub port: &'a mut Port,
    pub tallies: &'a mut Tallies,
}

pub struct Context {
    pub gpu: Gpu,
    pool: Arc<Pool>,
    words: wgpu::Buffer,
    exclusive: Mutex<(Port, Tallies)>,
}

impl Context {
    pub fn new(adapter: &wgpu::Adapter) -> Result<Arc<Self>> {
        let gpu = Gpu::new(adapter)?;
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let words = gpu.buffer(4 * gpu.limits.uniform_words as u64, usage)?;
        let exclusive = Mutex::new((Port::new(&gpu)?, Tallies::new(&gpu)?));
        Ok(Arc::new(Self { gpu, pool: Arc::default(), words, exclusive }))
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Driver<'_>) -> Result<T>) -> Result<T> {
        let Self { gpu, pool, words, exclusive } = self;
        let (port, tallies) = &mut *lock(exclusive);
        gpu.checked(|| work(&mut Driver { gpu, pool, words, port, tallies }))
    }
}
