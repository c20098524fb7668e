//! Copies between the host and the device, in pieces, so that staging takes little memory.

use std::ops::Range;

use percell_core::Result;
use percell_core::data::Elements;
use percell_core::gpu::dropped_work;
use wgpu::BufferUsages;

use crate::context::{Driver, Gpu};

/// The most bytes in one copy.
pub const CHUNK: usize = 8 << 20;
/// Writes wait for the GPU when they are this far ahead. wgpu stages each, and gives the device up
/// for lost if there is no memory for that.
const MAX_STAGED: usize = 4 * CHUNK;
const MIN_LANDING: u64 = 64 << 10;
/// The stamp comes first in what is fetched, and leaves the rest aligned.
const STAMP_BYTES: u64 = 16;

/// What transfers keep between calls.
pub struct Port {
    /// The buffer that the host reads.
    landing: wgpu::Buffer,
    stamp: wgpu::Buffer,
    serial: u32,
    /// The bytes that were written since the last wait.
    staged: usize,
}

const LANDING_USAGE: BufferUsages = BufferUsages::MAP_READ.union(BufferUsages::COPY_DST);

impl Port {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let stamp = gpu.buffer(STAMP_BYTES, BufferUsages::COPY_SRC | BufferUsages::COPY_DST)?;
        Ok(Self { landing: gpu.buffer(MIN_LANDING, LANDING_USAGE)?, stamp, serial: 0, staged: 0 })
    }

    /// A word that is unlike those before it, and so unlike what reused memory holds.
    pub fn fresh_word(&mut self) -> u32 {
        self.serial = self.serial.wrapping_add(1);
        self.serial.wrapping_mul(0x9e37_79b9)
    }
}

impl Driver<'_> {
    /// Writes an array from the word `start` on. It goes with the next submission.
    pub fn write(&mut self, to: &wgpu::Buffer, start: u64, elements: Elements<'_>) -> Result<()> {
        log::trace!("uploading {} elements", elements.count());
        let offsets = (4 * start..).step_by(CHUNK);
        if let Elements::F64(doubles) = elements {
            return doubles.chunks(CHUNK / 4).zip(offsets).try_for_each(|(doubles, offset)| {
                let floats: Vec<f32> = doubles.iter().map(|&it| it as f32).collect();
                self.write_chunk(to, offset, bytemuck::cast_slice(&floats))
            });
        }
        let mut chunks = elements.bytes().chunks(CHUNK).zip(offsets);
        chunks.try_for_each(|(bytes, offset)| self.write_chunk(to, offset, bytes))
    }

    fn write_chunk(&mut self, to: &wgpu::Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        if self.port.staged + bytes.len() > MAX_STAGED {
            self.fetch(&[], |_| Ok(()))?;
        }
        self.port.staged += bytes.len();
        let (words, rest) = bytes.split_at(bytes.len() & !3);
        self.gpu.queue.write_buffer(to, offset, words);
        if !rest.is_empty() {
            let mut last = [0; 4];
            last[..rest.len()].copy_from_slice(rest);
            self.gpu.queue.write_buffer(to, offset + words.len() as u64, &last);
        }
        Ok(())
    }

    /// Waits for all work so far, and shows `inspect` these ranges of bytes, one after another.
    ///
    /// A stamp is written and fetched along with them. If a driver drops the writes or the copy, as
    /// iOS does for an app in the background, stale bytes don't pass for fresh ones.
    pub fn fetch<T>(
        &mut self,
        parts: &[(&wgpu::Buffer, Range<u64>)],
        inspect: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let size = STAMP_BYTES + parts.iter().map(|(_, it)| it.end - it.start).sum::<u64>();
        if self.port.landing.size() < size {
            self.port.landing =
                self.fresh_buffer(size.next_multiple_of(1 << (size.ilog2() - 1)), LANDING_USAGE)?;
        }
        let word = self.port.fresh_word().to_le_bytes();
        let Port { landing, stamp, staged, .. } = &mut *self.port;
        self.gpu.queue.write_buffer(stamp, 0, &word);
        self.gpu.submit(|encoder| {
            let mut end = 0;
            for (from, range) in [(&*stamp, 0..STAMP_BYTES)].iter().chain(parts) {
                let length = range.end - range.start;
                encoder.copy_buffer_to_buffer(from, range.start, landing, end, length);
                end += length;
            }
        });
        // If this fails, so does asking for the range.
        landing.map_async(wgpu::MapMode::Read, ..size, drop);
        let result = self.gpu.finish().and_then(|()| match landing.get_mapped_range(..size) {
            Ok(bytes) if bytes.starts_with(&word) => inspect(&bytes[STAMP_BYTES as usize..]),
            _ => Err(dropped_work()),
        });
        landing.unmap();
        *staged = 0;
        result
    }
}
