//! Functions to and from 32-bit integers.

use super::Operand;
use super::expr::Expr;
use super::float::two_to;
use crate::ir::Type::{F32, F64, I32, U32};

pub fn wrap((x, range): Operand<'_>) -> Expr<'_> {
    /// The low 32 bits of a whole float. An infinity gives NaN on the way, which converts to 0.
    fn low_bits(whole: Expr<'_>) -> Expr<'_> {
        (whole - (whole / two_to(32)).floor() * two_to(32)).to(U32).to(I32)
    }
    if let Some(ty) = [I32, U32].into_iter().find(|&ty| range.fits(ty)) {
        return x.to(ty).to(I32);
    }
    if x.ty() == F64 {
        return low_bits(if range.fractions { x.trunc() } else { x });
    }
    let large = || {
        let magnitude = low_bits(x.abs());
        x.lt(0.0).select(-magnitude, magnitude)
    };
    x.fits(I32).branch(|| x.to(I32), large)
}

pub fn leading_zeros(x: Expr<'_>) -> Expr<'_> {
    let wide = (x >> 16).ne(0);
    let half = wide.select(x >> 16, x & 0xffff).to(I32).to(F32);
    let exponent = if half.has_bits() {
        ((half.bitcast(I32) >> 23) - 127).max(-1)
    } else {
        half.descend(half.eq(0.0).select(-1.0, 0.0), 15)[1].to(I32)
    };
    wide.select(15, 31) - exponent
}

/// A permutation of the `U32`s in which each bit flips every other half of the time. The constants
/// are those of Chris Wellons's `lowbias32`.
fn mix(x: Expr<'_>) -> Expr<'_> {
    let x = (x ^ (x >> 16)) * 0x7feb_352d_u32;
    let x = (x ^ (x >> 15)) * 0x846c_a68b_u32;
    x ^ (x >> 16)
}

/// The cell and the draw are mixed apart, so that no cell's numbers are another's moved along, and
/// so that a cell's draws share most of the work.
pub fn random([seed_low, seed_high, run, cell, draw]: [Expr<'_>; 5]) -> Expr<'_> {
    // The keys need only lie far apart for seeds and runs that are close. The factors are the
    // fractions of the roots of small primes, made odd.
    let key = |[a, b, c, offset]: [u32; 4]| seed_low * a + seed_high * b + run * c + offset;
    let cell_key = key([0x6a09_e667, 0xbb67_ae85, 0x3c6e_f373, 0xa54f_f53b]);
    let draw_key = key([0x510e_527f, 0x9b05_688d, 0x1f83_d9ab, 0x5be0_cd19]);
    let bits = mix(mix(cell + cell_key) + mix(draw + draw_key));
    (bits >> 8).to(I32).to(F32) / two_to(24)
}
