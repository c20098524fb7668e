//! Which of a block's lanes are active.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, mask32x16, u16x32, u32x16};

use crate::portable::bytecode::{CHUNK, MAX_LANES};

/// For each chunk, a bit for each of its lanes, from the lowest.
pub type LaneBits = [u16; MAX_LANES / CHUNK];

pub const EVERY_CHUNK: u64 = u64::MAX;

/// A set of lanes.
#[derive(Clone, Copy)]
pub struct Mask {
    lanes: LaneBits,
    /// A bit for each chunk that has any of the lanes.
    chunks: u64,
}

/// A chunk with at least one active lane.
#[derive(Clone, Copy)]
pub struct Chunk {
    /// Its first lane.
    pub first: usize,
    /// A bit for each active lane.
    pub active: u16,
}

impl Default for Mask {
    fn default() -> Self {
        Self { lanes: [0; _], chunks: 0 }
    }
}

impl Mask {
    /// The first `count` lanes.
    pub fn first(count: usize) -> Self {
        let mut lanes = [0; _];
        lanes[..count / CHUNK].fill(u16::MAX);
        if !count.is_multiple_of(CHUNK) {
            lanes[count / CHUNK] = (1 << (count % CHUNK)) - 1;
        }
        Self { lanes, chunks: first_chunks(count.div_ceil(CHUNK)) }
    }

    /// Those of its lanes whose bit is `when`.
    #[inline(always)]
    pub fn filter<S: Simd>(&self, simd: S, bits: &LaneBits, when: bool) -> Self {
        let mut kept = Self::default();
        let flip = if when { 0 } else { u16::MAX };
        for start in [0, 32] {
            let half = start..start + 32;
            let lanes = u16x32::from_slice(simd, &self.lanes[half.clone()])
                & (u16x32::from_slice(simd, &bits[half.clone()]) ^ flip);
            lanes.store_slice(&mut kept.lanes[half]);
            kept.chunks |= (!lanes.simd_eq(0)).to_bitmask() << start;
        }
        kept
    }

    pub fn has_any(&self, chunks: u64) -> bool {
        self.chunks & chunks != 0
    }

    pub fn is_empty(&self) -> bool {
        self.chunks == 0
    }

    pub fn lanes(&self) -> &LaneBits {
        &self.lanes
    }

    pub fn lane_count(&self) -> usize {
        self.lanes.iter().map(|it| it.count_ones() as usize).sum()
    }

    pub fn chunk_count(&self) -> usize {
        self.chunks.count_ones() as usize
    }

    /// Visits the chunks that have any of its lanes and a bit in `among`, in order.
    #[inline(always)]
    pub fn for_each_chunk(&self, among: u64, mut visit: impl FnMut(Chunk)) {
        // A counted loop over consecutive chunks is far quicker than a search for each one.
        let mut left = self.chunks & among;
        while left != 0 {
            let carried = left.wrapping_add(left & left.wrapping_neg());
            let (mut index, end) =
                (left.trailing_zeros() as usize, carried.trailing_zeros() as usize);
            left &= carried;
            loop {
                visit(Chunk { first: index * CHUNK, active: self.lanes[index % self.lanes.len()] });
                index += 1;
                if index == end {
                    break;
                }
            }
        }
    }
}

impl Chunk {
    /// `new` in the active lanes, and `old` in the others.
    #[inline(always)]
    pub fn blend<S: Simd>(self, new: u32x16<S>, old: u32x16<S>) -> u32x16<S> {
        mask32x16::from_bitmask(new.simd, self.active.into()).select(new, old)
    }
}

/// A bit for each lane of a condition.
#[inline(always)]
pub fn bits<S: Simd>(condition: u32x16<S>) -> u16 {
    let (low, high) = condition.split();
    let [low, high] = [mask32x8::from_vector(low.bitcast()), mask32x8::from_vector(high.bitcast())];
    (low.to_bitmask() + high.to_bitmask() * 256) as u16
}

/// A bit for each of the first `count` chunks.
#[inline(always)]
pub fn first_chunks(count: usize) -> u64 {
    if count < 64 { (1 << count) - 1 } else { EVERY_CHUNK }
}
