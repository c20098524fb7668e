//! Puts a run's arrays where its placement says.

use std::ops::Range;
use std::sync::Arc;

use percell_core::Result;
use percell_gpu::{Job, Source};

use crate::context::{Context, Memory};
use crate::placement::Placement;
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
    /// The array of each output, and then the spill, if there is one.
    pub results: Vec<Option<Arc<Memory>>>,
    pub record: Record,
}

impl Bindings {
    pub async fn new(
        context: &Context,
        job: &Job<'_, Arc<Memory>>,
        placement: Placement,
    ) -> Result<Self> {
        let source = |array: usize| Some(&job.operands.get(array)?.as_ref()?.source);
        let (mut blocks, mut copies_in, mut copies_out) = (vec![], vec![], vec![]);
        let (inputs, mut results) = (job.operands.len(), vec![None; job.outputs.len() + 1]);
        for block in &placement.blocks {
            if let [array] = block.arrays[..]
                && let Some(&Source::Device(resident)) = source(array)
            {
                blocks.push(resident.clone());
                continue;
            }
            let memory = Arc::new(context.storage(block.words)?);
            for &array in &block.arrays {
                let Range { start, end } = placement.spans[array];
                let (shared, words) = ((memory.clone(), start), end - start);
                match source(array) {
                    Some(&Source::Host(elements)) => {
                        transfer::write(context, &memory, start, elements).await?
                    }
                    Some(&Source::Device(it)) => {
                        copies_in.push(BufferCopy { from: (it.clone(), 0), to: shared, words })
                    }
                    None if block.arrays.len() == 1 => results[array - inputs] = Some(shared.0),
                    None => {
                        let own = Arc::new(context.storage(words)?);
                        copies_out.push(BufferCopy { from: shared, to: (own.clone(), 0), words });
                        results[array - inputs] = Some(own);
                    }
                }
            }
            blocks.push(memory);
        }
        let record = Record::new(context)?;
        Ok(Self { placement, blocks, copies_in, copies_out, results, record })
    }

    /// The bytes that each page shows, which are whole quads.
    pub fn pages(&self) -> impl Iterator<Item = (&wgpu::Buffer, Range<u64>)> {
        let page = 4 * u64::from(self.placement.page_words);
        self.blocks.iter().zip(&self.placement.blocks).flat_map(move |(memory, block)| {
            let end = (4 * block.words).next_multiple_of(16);
            (0..end.div_ceil(page)).map(move |at| (&***memory, at * page..end.min((at + 1) * page)))
        })
    }
}
