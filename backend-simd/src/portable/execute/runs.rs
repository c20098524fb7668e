//! Finds where a register of indices is evenly spaced, as clamped and wrapped ones are away from the
//! edges. A gather reads that part as an affine load would.

use fearless_simd::prelude::*;

use super::registers::Registers;
use super::vectors::{U, iota};
use crate::portable::plan::{CHUNK, Register, Run};

/// Sets `run` to the evenly spaced chunks around the middle one.
pub fn survey<S: Simd>(simd: S, registers: &mut Registers<'_>, index: Register, run: Run) {
    let chunks = registers.contents(index);
    let middle = chunks.len() / 2;
    let slope = chunks[middle][1].wrapping_sub(chunks[middle][0]);
    let step = slope.wrapping_mul(CHUNK as u32);
    let (before, after) = simd.vectorize(
        #[inline(always)]
        move || {
            let mut expected = iota(simd) * slope + chunks[middle][0];
            let mut after = 0;
            for chunk in &chunks[middle..] {
                if U::load_array_ref(simd, chunk).simd_eq(expected).any_false() {
                    break;
                }
                (expected, after) = (expected + step, after + 1);
            }
            expected -= step.wrapping_mul(after as u32 + 1);
            let mut before = 0;
            for chunk in chunks[..middle].iter().rev() {
                if U::load_array_ref(simd, chunk).simd_eq(expected).any_false() {
                    break;
                }
                (expected, before) = (expected - step, before + 1);
            }
            (before, after)
        },
    );
    let first = chunks[middle][0].wrapping_sub(step.wrapping_mul(middle as u32));
    registers.set(run.ramp.first, first.into());
    registers.set(run.ramp.slope, slope.into());
    registers.set(run.start, ((middle - before) * CHUNK) as u64);
    registers.set(run.end, ((middle + after) * CHUNK) as u64);
}
