//! Puts a run's arrays where its placement says.

use std::ops::Range;
use std::sync::Arc;

use percell_core::Result;
use percell_gpu::{Device, Job, Source};

use crate::context::{Context, Memory};
use crate::placement::{Limits, Placement};
use crate::plan::RunLayout;
use crate::status::Record;
use crate::transfer;

/// A copy between an array's own buffer and the block that it shares. Offsets are in words.
pub struct BufferCopy {
    from: (Arc<Memory>, u64),
    to: (Arc<Memory>, u64),
    words: u64,
}

impl BufferCopy {
    pub fn record(&self, encoder: &mut wgpu::CommandEncoder) {
        let Self { from, to, words } = self;
        encoder.copy_buffer_to_buffer(&from.0, 4 * from.1, &to.0, 4 * to.1, 4 * words);
    }
}

pub struct Bindings {
    pub placement: Placement,
    /// The buffer of each of the placement's blocks.
    blocks: Vec<Arc<Memory>>,
    /// What comes before the first chunk, and after the last.
    pub copies_in: Vec<BufferCopy>,
    pub copies_out: Vec<BufferCopy>,
    /// Each array that is written, and its number.
    pub results: Vec<(usize, Arc<Memory>)>,
    pub record: Record,
}

impl Bindings {
    pub async fn new(
        gpu @ (context, _): (&Context, &impl Device),
        job: &Job<'_, Arc<Memory>>,
        RunLayout { uses, placement }: RunLayout,
    ) -> Result<Self> {
        let source = |array: usize| Some(&job.operands.get(array)?.as_ref()?.source);
        let (mut blocks, mut copies_in, mut copies_out, mut results) =
            (vec![], vec![], vec![], vec![]);
        for block in &placement.blocks {
            if let [array] = block.arrays[..]
                && let Some(&Source::Device(resident)) = source(array)
            {
                blocks.push(resident.clone());
                continue;
            }
            let memory = Arc::new(context.storage(block.words)?);
            for &array in &block.arrays {
                let (start, words) =
                    (placement.starts[array], uses[array].map_or(0, |it| it.words));
                let shared = (memory.clone(), start);
                match source(array) {
                    Some(&Source::Host(elements)) => {
                        transfer::write(gpu, (&memory, start), elements).await?
                    }
                    Some(&Source::Device(it)) => {
                        copies_in.push(BufferCopy { from: (it.clone(), 0), to: shared, words })
                    }
                    None if block.arrays.len() == 1 => results.push((array, shared.0)),
                    None => {
                        let own = Arc::new(context.storage(words)?);
                        copies_out.push(BufferCopy { from: shared, to: (own.clone(), 0), words });
                        results.push((array, own));
                    }
                }
            }
            blocks.push(memory);
        }
        Ok(Self {
            placement,
            blocks,
            copies_in,
            copies_out,
            results,
            record: Record::new(context)?,
        })
    }

    /// The bytes that each page shows, which are whole quads.
    pub fn pages(&self, limits: &Limits) -> impl Iterator<Item = (&wgpu::Buffer, Range<u64>)> {
        let page = 4 * u64::from(limits.page_words);
        self.blocks.iter().zip(&self.placement.blocks).flat_map(move |(memory, block)| {
            let end = (4 * block.words).next_multiple_of(16);
            (0..end.div_ceil(page)).map(move |at| (&***memory, at * page..end.min((at + 1) * page)))
        })
    }
}
