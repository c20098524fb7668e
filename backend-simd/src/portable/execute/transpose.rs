//! Speeds up a loop in which each lane walks along a row of its own, as in `weights[x][i]`.
//!
//! One iteration would touch a cache line for each lane, and use one word of it. A transpose cache
//! reads 16 words of each row at once, and keeps them transposed for the iterations that follow.

use fearless_simd::prelude::*;
use fearless_simd::u32x4;

use super::mask::EVERY_CHUNK;
use super::registers::{Registers, Words, at_least};
use crate::portable::bytecode::{CHUNK, Register};

const COLUMNS: usize = 16;

/// The offset that the first lane reads, the distance to the next lane's, and the number of lanes.
type Column = (usize, usize, usize);

#[derive(Clone, Default)]
pub struct TransposeCache {
    /// For each chunk, its columns.
    words: Vec<[Words; COLUMNS]>,
    /// The first column that `words` holds.
    held: Column,
    /// The column that was last asked for.
    previous: Column,
}

impl TransposeCache {
    /// Forgets what it holds, since another run has other inputs.
    pub fn clear(&mut self) {
        (self.held, self.previous) = Default::default();
    }

    /// Reads a column of `array`, unless the loop doesn't seem to be walking along rows.
    #[inline(never)]
    pub fn load<S: Simd>(
        &mut self,
        simd: S,
        registers: &mut Registers<'_>,
        to: Register,
        array: &[u32],
        column: Column,
    ) -> bool {
        let past = |(first, stride, lanes): Column| {
            column.0.checked_sub(first).filter(|_| (stride, lanes) == (column.1, column.2))
        };
        let walking = matches!(past(std::mem::replace(&mut self.previous, column)), Some(1..=4));
        let position = match past(self.held) {
            Some(position @ ..COLUMNS) => position,
            _ if walking && self.read(simd, array, column) => 0,
            _ => return false,
        };
        simd.vectorize(
            #[inline(always)]
            || {
                registers.fill(
                    simd,
                    to,
                    [],
                    EVERY_CHUNK,
                    #[inline(always)]
                    |chunk, [], to| {
                        *to = self.words[chunk.first / CHUNK][position];
                    },
                );
            },
        );
        true
    }

    /// Reads this column and those after it, if the array doesn't end first.
    fn read<S: Simd>(&mut self, simd: S, array: &[u32], column: Column) -> bool {
        let (first, stride, lanes) = column;
        if first + stride * (lanes - 1) + COLUMNS > array.len() {
            return false;
        }
        self.held = column;
        let words = at_least(&mut self.words, lanes.div_ceil(CHUNK));
        let row = |lane: usize| &array[first + stride * lane.min(lanes - 1)..][..COLUMNS];
        simd.vectorize(
            #[inline(always)]
            || {
                for lane in (0..lanes).step_by(4) {
                    let rows = [row(lane), row(lane + 1), row(lane + 2), row(lane + 3)];
                    let squares = words[lane / CHUNK].as_chunks_mut::<4>().0;
                    for (i, square) in squares.iter_mut().enumerate() {
                        let [a, b, c, d] = rows.map(|row| &row[4 * i..][..4]);
                        let (ac0, ac1) =
                            u32x4::from_slice(simd, a).interleave(u32x4::from_slice(simd, c));
                        let (bd0, bd1) =
                            u32x4::from_slice(simd, b).interleave(u32x4::from_slice(simd, d));
                        let ((w, x), (y, z)) = (ac0.interleave(bd0), ac1.interleave(bd1));
                        for (column, words) in square.iter_mut().zip([w, x, y, z]) {
                            column.as_chunks_mut().0[lane % CHUNK / 4] = *words;
                        }
                    }
                }
            },
        );
        true
    }
}
