//! Keeps freed buffers for later runs.
//!
//! The queue runs its work in order, so a buffer can be reused while a run that reads it is waiting.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use percell_core::{Error, ErrorKind, Result};
use wgpu::BufferUsages;

use crate::context::{Driver, lock};

const MAX_BYTES: u64 = 256 << 20;
const MAX_BUFFERS: usize = 256;
const MIN_SIZE: u64 = 256;

/// The spare buffers; the one that was freed last is last.
#[derive(Debug, Default)]
pub struct Pool(Mutex<Vec<wgpu::Buffer>>);

impl Pool {
    fn take(&self, size: u64) -> Option<wgpu::Buffer> {
        let mut spare = lock(&self.0);
        spare.iter().rposition(|it| it.size() == size).map(|at| spare.remove(at))
    }

    fn give(&self, buffer: wgpu::Buffer) {
        if buffer.size() > MAX_BYTES {
            return;
        }
        let mut spare = lock(&self.0);
        spare.push(buffer);
        let mut bytes: u64 = spare.iter().map(wgpu::Buffer::size).sum();
        while bytes > MAX_BYTES || spare.len() > MAX_BUFFERS {
            bytes -= spare.remove(0).size();
        }
    }
}

/// A storage buffer that goes back to its pool when it is dropped.
#[derive(Debug)]
pub struct Memory {
    buffer: wgpu::Buffer,
    pool: Arc<Pool>,
}

impl Deref for Memory {
    type Target = wgpu::Buffer;

    fn deref(&self) -> &wgpu::Buffer {
        &self.buffer
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.pool.give(self.buffer.clone());
    }
}

impl Driver<'_> {
    /// Memory for at least this many words, and for whole quads. Its contents are anything.
    pub fn allocate(&self, words: u64) -> Result<Memory> {
        self.gpu.limits.admit(words)?;
        // Sizes are a sixteenth apart at most, so that arrays of nearly one size share buffers.
        let bytes = (4 * words).max(MIN_SIZE);
        let size =
            bytes.next_multiple_of(1 << (bytes.ilog2() - 4)).min(self.gpu.limits.buffer_bytes);
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let buffer = self.pool.take(size).map_or_else(|| self.fresh_buffer(size, usage), Ok)?;
        Ok(Memory { buffer, pool: self.pool.clone() })
    }

    /// A new buffer, for which spare ones are freed if need be.
    pub fn fresh_buffer(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let is_full = |error: &Error| error.kind() == ErrorKind::OutOfMemory;
        let first = self.gpu.buffer(size, usage);
        if !first.as_ref().is_err_and(is_full) {
            return first;
        }
        self.trim()?;
        self.gpu.buffer(size, usage).map_err(|error| match is_full(&error) {
            true => Error::new(error.kind(), format!("{} for {size} bytes", error.message())),
            false => error,
        })
    }

    /// Frees the spare buffers, and waits until the GPU has let go of them.
    pub fn trim(&self) -> Result<()> {
        lock(&self.pool.0).clear();
        self.gpu.finish()
    }
}
