//! Puts a run's arrays where its placement says.

use std::ops::Range;

use percell_core::Result;
use percell_core::data::Elements;
use percell_core::gpu::Verdict;

use crate::buffer::Buffer;
use crate::context::Driver;
use crate::placement::{Demand, Limits, Placement};
use crate::pool::Memory;

/// Where an array is before a run.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Host(Elements<'a>),
    Device(&'a Buffer),
}

impl Source<'_> {
    pub fn verdict(&self) -> Option<Verdict> {
        if let Self::Device(buffer) = self { Some(buffer.verdict.clone()) } else { None }
    }
}

/// A copy between an array's own buffer and the block that it shares.
struct Move {
    from: (wgpu::Buffer, u64),
    to: (wgpu::Buffer, u64),
    words: u64,
}

impl Move {
    fn record(&self, encoder: &mut wgpu::CommandEncoder) {
        let Self { from, to, words } = self;
        encoder.copy_buffer_to_buffer(&from.0, 4 * from.1, &to.0, 4 * to.1, 4 * words);
    }
}

#[derive(Default)]
pub struct Arrays {
    /// The buffer of each block, and how many words of it are used.
    blocks: Vec<(wgpu::Buffer, u64)>,
    moves_in: Vec<Move>,
    moves_out: Vec<Move>,
    /// The blocks that only this run needs.
    scratch: Vec<Memory>,
    results: Vec<(usize, Memory)>,
}

impl Arrays {
    pub fn gather(
        driver: &mut Driver<'_>,
        placement: &Placement,
        demands: &[Option<Demand>],
        sources: &[Source<'_>],
    ) -> Result<Self> {
        let mut this = Self::default();
        for block in &placement.blocks {
            if let [array] = block.arrays[..]
                && let Some(Source::Device(resident)) = sources.get(array)
            {
                this.blocks.push((resident.memory.clone(), block.words));
                continue;
            }
            let memory = driver.allocate(block.words)?;
            this.blocks.push((memory.clone(), block.words));
            if block.is_written
                && let [array] = block.arrays[..]
            {
                this.results.push((array, memory));
                continue;
            }
            for &array in &block.arrays {
                let (start, words) =
                    (placement.starts[array], demands[array].map_or(0, |it| it.words));
                let shared = (memory.clone(), start);
                match sources.get(array) {
                    Some(&Source::Host(elements)) => driver.write(&memory, start, elements)?,
                    Some(Source::Device(it)) => {
                        this.moves_in.push(Move {
                            from: (it.memory.clone(), 0),
                            to: shared,
                            words,
                        });
                    }
                    None => {
                        let own = driver.allocate(words)?;
                        this.moves_out.push(Move { from: shared, to: (own.clone(), 0), words });
                        this.results.push((array, own));
                    }
                }
            }
            this.scratch.push(memory);
        }
        Ok(this)
    }

    /// The bytes that each page shows, which are whole quads.
    pub fn pages(&self, limits: &Limits) -> impl Iterator<Item = (&wgpu::Buffer, Range<u64>)> {
        let page = 4 * u64::from(limits.page_words);
        self.blocks.iter().flat_map(move |(buffer, words)| {
            let end = (4 * words).next_multiple_of(16);
            (0..end.div_ceil(page)).map(move |at| (buffer, at * page..end.min((at + 1) * page)))
        })
    }

    /// Records what comes before the first dispatch.
    pub fn move_in(&self, encoder: &mut wgpu::CommandEncoder) {
        self.moves_in.iter().for_each(|it| it.record(encoder));
    }

    /// Records what comes after the last.
    pub fn move_out(&self, encoder: &mut wgpu::CommandEncoder) {
        self.moves_out.iter().for_each(|it| it.record(encoder));
    }

    pub fn into_results(mut self) -> Vec<Memory> {
        self.results.sort_by_key(|it| it.0);
        self.results.into_iter().map(|it| it.1).collect()
    }
}
