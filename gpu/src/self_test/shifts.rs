//! The self-test of shifts, for a device that has integers.
//!
//! Adreno drivers have computed each of these wrongly, and hashes and bit masks are made of them.
//! The shader writers avoid the known faults, and this finds a driver on which that isn't enough.

use percell_core::ir::*;
use percell_core::{Builder, Result};
use std::sync::Arc;

use super::{failure, run};
use crate::{Device, Runtime};

const CELLS: usize = 64;
/// A cell's x times this has scattered bits, and is negative in half of the cells.
const SCATTER: i32 = 0x9e37_79b9_u32 as i32;

/// A result: how JavaScript writes it, and its value in cell x. An `f32` holds each exactly.
type Case = (&'static str, fn(i32) -> i32);

const CASES: [Case; 3] = [
    // The sign may be copied in, as if the integer had not been made unsigned.
    ("hash >>> 16", |x| (x.wrapping_mul(SCATTER) as u32 >> 16) as i32),
    // No operand of these two has a precision in GLSL, so they may be computed in 16 bits.
    ("(hash < 0 ? 1 : 0) << 15", |x| i32::from(x.wrapping_mul(SCATTER) < 0) << 15),
    ("1 << x", |x| 1 << (x & 31)),
];

/// The kernel is compiled without being prepared, so that core rewrites none of it.
pub async fn test(runtime: &Arc<Runtime<impl Device>>) -> Result<()> {
    let mut b = Builder::default();
    let x = b.ambient(Ambient::Cell(Axis::X));
    let hash = b.mul(x, SCATTER);

    let unsigned = b.bitcast(Type::U32, hash);
    let high = b.shr(unsigned, 16u32);
    let is_negative = b.lt(hash, 0);
    let flag = b.select(is_negative, 1, 0);
    let count = b.and(x, 31);

    let results = [b.bitcast(Type::I32, high), b.shl(flag, 15), b.shl(1, count)];
    let results = results.map(|it| b.convert(Type::F32, it));
    let module = b.finish(vec![Output::floats(3)], results.into());
    for (x, cell) in (0..).zip(run(runtime, module, [CELLS, 1], &[]).await?[0].chunks(CASES.len()))
    {
        for (&got, (text, expected)) in cell.iter().zip(CASES) {
            let want = expected(x);
            if got != want as f32 {
                return Err(failure(format!("shifts: `{text}` gave {got}, not {want}")));
            }
        }
    }
    Ok(())
}
