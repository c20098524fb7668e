//! Copies between the host and the device, in parts, so that staging takes little memory.

use std::ops::Range;
use std::sync::Arc;

use percell_core::Result;
use percell_core::data::Elements;
use percell_gpu::{dropped_work, stamp};
use wgpu::BufferUsages;

use crate::context::{Context, Memory};
use crate::signal::Signal;

/// The most bytes in one copy.
pub const PART_BYTES: usize = 8 << 20;
/// The stamp comes first in a download, and leaves the rest aligned.
const STAMP_BYTES: u64 = 16;

/// Bytes on their way to the host.
///
/// A stamp is written and copied along with them. If a driver drops the writes or the copy, as iOS does
/// for an app in the background, stale bytes don't pass for fresh ones.
pub struct Download<'a> {
    context: &'a Context,
    staging: Memory,
    size: u64,
    stamp: [u8; 4],
    is_mapped: Arc<Signal>,
}

impl<'a> Download<'a> {
    /// Starts to copy these ranges of bytes, one after another, once the work so far is done.
    pub fn start(context: &'a Context, parts: &[(&wgpu::Buffer, Range<u64>)]) -> Result<Self> {
        let size = STAMP_BYTES + parts.iter().map(|(_, it)| it.end - it.start).sum::<u64>();
        let (staging, source) =
            (context.allocate(size, BufferUsages::MAP_READ)?, context.storage(1)?);
        let stamp = stamp().to_le_bytes();
        context.write(&source, 0, &stamp);
        context.submit(|encoder| {
            let mut end = 0;
            for (from, range) in [(&*source, 0..STAMP_BYTES)].iter().chain(parts) {
                let length = range.end - range.start;
                encoder.copy_buffer_to_buffer(from, range.start, &staging, end, length);
                end += length;
            }
        });
        let (is_mapped, raise) = Signal::new();
        // If this fails, so does asking for the range.
        staging.map_async(wgpu::MapMode::Read, ..size, move |_| raise());
        context.ask_for_errors();
        Ok(Self { context, staging, size, stamp, is_mapped })
    }

    /// Waits for the bytes, and fills `out` with the first of them.
    pub async fn finish(self, out: &mut [u8]) -> Result<()> {
        self.context.wait_for(&self.is_mapped).await?;
        let view = self.staging.get_mapped_range(..self.size).map_err(|_| dropped_work())?;
        let mut stamp = [0; 4];
        Context::copy_mapped(&view, 0, &mut stamp);
        if stamp != self.stamp {
            return Err(dropped_work());
        }
        Context::copy_mapped(&view, STAMP_BYTES as usize, out);
        Ok(())
    }
}

impl Drop for Download<'_> {
    fn drop(&mut self) {
        self.staging.unmap();
    }
}

/// Fills `out` from the start of a buffer. The first part is on its way before the future is polled.
pub fn read(
    context: &Context,
    from: &wgpu::Buffer,
    out: &mut [u8],
) -> impl Future<Output = Result<()>> + Send {
    log::trace!("reading {} bytes back", out.len());
    let end = out.len().next_multiple_of(4);
    let start_part = move |at: usize| {
        Download::start(context, &[(from, at as u64..end.min(at + PART_BYTES) as u64)])
    };
    let mut first = Some(start_part(0));
    async move {
        for (part, at) in out.chunks_mut(PART_BYTES).zip((0..).step_by(PART_BYTES)) {
            let download = first.take().unwrap_or_else(|| start_part(at))?;
            download.finish(part).await?;
        }
        Ok(())
    }
}

/// Writes an array from the word `start` on. It goes with the next submission.
pub async fn write(
    context: &Context,
    to: &wgpu::Buffer,
    start: u64,
    elements: Elements<'_>,
) -> Result<()> {
    log::trace!("uploading {} elements", elements.count());
    // A double takes half of its bytes on the device.
    let shrinks = if let Elements::F64(_) = elements { 2 } else { 1 };
    let parts = elements.bytes().chunks(shrinks * PART_BYTES);
    for (part, offset) in parts.zip((4 * start..).step_by(PART_BYTES)) {
        let floats: Vec<f32>;
        let mut bytes = part;
        if shrinks > 1 {
            floats = bytemuck::cast_slice::<_, f64>(part).iter().map(|&it| it as f32).collect();
            bytes = bytemuck::cast_slice(&floats);
        }
        context.make_room(bytes.len()).await?;
        let (words, rest) = bytes.split_at(bytes.len() & !3);
        context.write(to, offset, words);
        if !rest.is_empty() {
            let last: [u8; 4] = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
            context.write(to, offset + words.len() as u64, &last);
        }
    }
    Ok(())
}
