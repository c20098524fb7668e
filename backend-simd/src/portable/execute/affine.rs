//! Finds where a register of indices is evenly spaced, as clamped and wrapped ones are away from
//! the edges. A gather reads that part as an affine load would.

use fearless_simd::prelude::*;

use super::registers::Registers;
use super::vectors::{U, iota};
use crate::portable::bytecode::{AffineLanes, CHUNK, Register};

/// Sets `affine` to the chunks around the middle one in which `index` is evenly spaced.
pub fn find_affine_lanes<S: Simd>(
    simd: S,
    registers: &mut Registers<'_>,
    index: Register,
    affine: AffineLanes,
) {
    let chunks = registers.contents(index);
    let middle = chunks.len() / 2;
    let slope = chunks[middle][1].wrapping_sub(chunks[middle][0]);
    let chunk_slope = slope.wrapping_mul(CHUNK as u32);
    let (before, after) = simd.vectorize(
        #[inline(always)]
        move || {
            let mut expected = iota(simd) * slope + chunks[middle][0];
            let mut after = 0;
            for chunk in &chunks[middle..] {
                if U::load_array_ref(simd, chunk).simd_eq(expected).any_false() {
                    break;
                }
                (expected, after) = (expected + chunk_slope, after + 1);
            }
            expected -= chunk_slope.wrapping_mul(after as u32 + 1);
            let mut before = 0;
            for chunk in chunks[..middle].iter().rev() {
                if U::load_array_ref(simd, chunk).simd_eq(expected).any_false() {
                    break;
                }
                (expected, before) = (expected - chunk_slope, before + 1);
            }
            (before, after)
        },
    );
    let first = chunks[middle][0].wrapping_sub(chunk_slope.wrapping_mul(middle as u32));
    registers.set(affine.ramp.first, first.into());
    registers.set(affine.ramp.slope, slope.into());
    registers.set(affine.start, ((middle - before) * CHUNK) as u64);
    registers.set(affine.end, ((middle + after) * CHUNK) as u64);
}
