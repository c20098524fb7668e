//! Local arrays. One element's words for a chunk's lanes are adjacent, so that a uniform index reads
//! and writes whole vectors.

use fearless_simd::prelude::*;
use percell_core::Result;
use percell_core::data::zeros;

use super::mask::{Chunk, EVERY_CHUNK};
use super::registers::{Registers, Words};
use super::vectors::U;
use crate::portable::plan::{CHUNK, Local, Operand, Register};

pub struct Locals<'a> {
    words: &'a mut [u32],
    words_per_lane: usize,
    /// The lanes of a chunk that have room: all, unless the block is smaller than one.
    width: usize,
}

impl<'a> Locals<'a> {
    pub fn new(words: &'a mut Vec<u32>, words_per_lane: usize, lanes: usize) -> Result<Self> {
        let width = lanes.min(CHUNK);
        let count = words_per_lane.saturating_mul(lanes.next_multiple_of(width));
        if words.len() < count {
            *words = zeros(count)?;
        }
        Ok(Self { words, words_per_lane, width })
    }

    /// A chunk's part of an array.
    #[inline(always)]
    fn part(&mut self, local: Local, chunk: Chunk) -> &mut [u32] {
        let start = chunk.first * self.words_per_lane + local.start * self.width;
        &mut self.words[start..][..local.length as usize * self.width]
    }

    #[inline(never)]
    pub fn load<S: Simd>(
        &mut self,
        simd: S,
        registers: &mut Registers<'_>,
        to: Register,
        local: Local,
        index: Operand,
    ) {
        let width = self.width;
        simd.vectorize(
            #[inline(always)]
            || {
                registers.fill(
                    simd,
                    to,
                    [index],
                    EVERY_CHUNK,
                    #[inline(always)]
                    |chunk, [index], to| {
                        let part = self.part(local, chunk);
                        if let Some(element) = common_element(part, width, index) {
                            return *to = *element;
                        }
                        *to = *index.min(local.length);
                        for (lane, word) in std::hint::black_box(to).iter_mut().enumerate() {
                            *word = part.get(*word as usize * width + lane).copied().unwrap_or(0);
                        }
                    },
                );
            },
        );
    }

    #[inline(never)]
    pub fn store<S: Simd>(
        &mut self,
        simd: S,
        registers: &Registers<'_>,
        local: Local,
        [index, value]: [Operand; 2],
    ) {
        let width = self.width;
        simd.vectorize(
            #[inline(always)]
            || {
                registers.read(
                    simd,
                    [index, value],
                    #[inline(always)]
                    |chunk, [index, value]| {
                        let part = self.part(local, chunk);
                        if let Some(element) = common_element(part, width, index) {
                            return *element =
                                *chunk.blend(value, U::load_array_ref(simd, element));
                        }
                        let index =
                            chunk.blend(index.min(local.length), U::splat(simd, local.length));
                        for (lane, (&index, &value)) in index.iter().zip(value.iter()).enumerate() {
                            if let Some(word) = part.get_mut(index as usize * width + lane) {
                                *word = value;
                            }
                        }
                    },
                );
            },
        );
    }

    #[inline(never)]
    pub fn fill<S: Simd>(
        &mut self,
        simd: S,
        registers: &Registers<'_>,
        local: Local,
        value: Operand,
    ) {
        let width = self.width;
        simd.vectorize(
            #[inline(always)]
            || {
                registers.read(
                    simd,
                    [value],
                    #[inline(always)]
                    |chunk, [value]| {
                        let part = self.part(local, chunk);
                        if width == CHUNK {
                            for element in part.as_chunks_mut().0 {
                                *element = *chunk.blend(value, U::load_array_ref(simd, element));
                            }
                            return;
                        }
                        for lane in (0..width).filter(|lane| chunk.active >> lane & 1 == 1) {
                            part[lane..]
                                .iter_mut()
                                .step_by(width)
                                .for_each(|word| *word = value[lane]);
                        }
                    },
                );
            },
        );
    }
}

/// The element that every lane indexes, if there is one and it fills a chunk.
#[inline(always)]
fn common_element<S: Simd>(part: &mut [u32], width: usize, index: U<S>) -> Option<&mut Words> {
    if width < CHUNK || !index.simd_eq(index[0]).all_true() {
        return None;
    }
    part.as_chunks_mut().0.get_mut(index[0] as usize)
}
