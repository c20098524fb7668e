//! Local arrays. One element's words for a chunk's lanes are adjacent, so that a uniform index
//! reads and writes whole vectors.

use fearless_simd::prelude::*;
use percell_core::Result;
use percell_core::data::zeros;

use super::mask::{Chunk, EVERY_CHUNK};
use super::registers::{Registers, Words};
use super::vectors::U;
use crate::portable::bytecode::{CHUNK, Local, Operand, Register};

pub struct Locals<'a> {
    words: &'a mut [u32],
    /// How many lanes the memory holds.
    lanes: usize,
    /// How many of a chunk's lanes it holds: all, unless the block is smaller than a chunk.
    width: usize,
}

/// One local array, for every lane.
pub struct LocalArray<'a> {
    words: &'a mut [u32],
    length: u32,
    width: usize,
}

impl<'a> Locals<'a> {
    pub fn new(words: &'a mut Vec<u32>, words_per_lane: usize, lanes: usize) -> Result<Self> {
        let (lanes, width) =
            if lanes < CHUNK { (lanes, lanes) } else { (lanes.next_multiple_of(CHUNK), CHUNK) };
        let count = words_per_lane.saturating_mul(lanes);
        if words.len() < count {
            *words = zeros(count)?;
        }
        Ok(Self { words, lanes, width })
    }

    #[inline(always)]
    pub fn array(&mut self, Local { start, length }: Local) -> LocalArray<'_> {
        let words = &mut self.words[start * self.lanes..][..length as usize * self.lanes];
        LocalArray { words, length, width: self.width }
    }
}

impl LocalArray<'_> {
    #[inline(never)]
    pub fn load<S: Simd>(
        mut self,
        simd: S,
        registers: &mut Registers<'_>,
        to: Register,
        index: Operand,
    ) {
        if let Some(index) = self.uniform(registers, index) {
            return simd.vectorize(
                #[inline(always)]
                move || {
                    registers.fill(
                        simd,
                        to,
                        [],
                        EVERY_CHUNK,
                        #[inline(always)]
                        |chunk, [], to| {
                            *to = *self.element(chunk, index);
                        },
                    );
                },
            );
        }
        simd.vectorize(
            #[inline(always)]
            move || {
                let (length, width) = (self.length, self.width);
                registers.fill(
                    simd,
                    to,
                    [index],
                    EVERY_CHUNK,
                    #[inline(always)]
                    |chunk, [index], to| {
                        let part = self.part(chunk);
                        *to = *index.min(length);
                        // Loading each index from memory is cheaper than extracting it from a
                        // vector.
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
        mut self,
        simd: S,
        registers: &Registers<'_>,
        index: Operand,
        value: Operand,
    ) {
        if let Some(index) = self.uniform(registers, index) {
            return simd.vectorize(
                #[inline(always)]
                move || {
                    registers.read(
                        simd,
                        [value],
                        #[inline(always)]
                        |chunk, [value]| {
                            set(self.element(chunk, index), chunk, value);
                        },
                    );
                },
            );
        }
        simd.vectorize(
            #[inline(always)]
            move || {
                let (length, width) = (self.length, self.width);
                registers.read(
                    simd,
                    [index, value],
                    #[inline(always)]
                    |chunk, [index, value]| {
                        let part = self.part(chunk);
                        let index = chunk.blend(index.min(length), U::splat(simd, length));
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
    pub fn fill<S: Simd>(mut self, simd: S, registers: &Registers<'_>, value: Operand) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let width = self.width;
                registers.read(
                    simd,
                    [value],
                    #[inline(always)]
                    |chunk, [value]| {
                        let part = self.part(chunk);
                        if width == CHUNK {
                            for element in part.as_chunks_mut().0 {
                                set(element, chunk, value);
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

    /// An index that is uniform and in bounds, if elements fill whole chunks.
    #[inline(always)]
    fn uniform(&self, registers: &Registers<'_>, index: Operand) -> Option<usize> {
        let Operand::Scalar(slot) = index else { return None };
        let index = registers.word(slot);
        (index < self.length && self.width == CHUNK).then_some(index as usize)
    }

    #[inline(always)]
    fn element(&mut self, chunk: Chunk, index: usize) -> &mut Words {
        &mut self.words.as_chunks_mut().0[chunk.first / CHUNK * self.length as usize + index]
    }

    /// A chunk's elements.
    #[inline(always)]
    fn part(&mut self, chunk: Chunk) -> &mut [u32] {
        let length = self.length as usize;
        &mut self.words[chunk.first * length..][..self.width * length]
    }
}

#[inline(always)]
fn set<S: Simd>(element: &mut Words, chunk: Chunk, value: U<S>) {
    *element = *chunk.blend(value, U::load_array_ref(value.simd, element));
}
