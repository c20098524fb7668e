//! Operations with one right answer, from whatever the device has.

use super::Operand;
use super::expr::Expr;
use super::float::two_to;
use crate::ir::Type::{F32, I32};

pub fn round(x: Expr<'_>) -> Expr<'_> {
    (x - x.floor()).ge(0.5).select(x.ceil(), x.floor())
}

pub fn sign(x: Expr<'_>) -> Expr<'_> {
    x.gt(0.0).select(1.0, x.lt(0.0).select(-1.0, x))
}

/// Knuth's two-sum.
pub fn sum_error<'a>(a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    let sum = (a + b).pinned();
    let from_b = (sum - a).pinned();
    let from_a = (sum - from_b).pinned();
    let error = (a - from_a).pinned() + (b - from_b).pinned();
    (a + b).abs().lt(two_to(127)).select(error, 0.0)
}

/// An `F32` rounded to its leading `bits` bits.
fn shorten(x: Expr<'_>, bits: u32) -> Expr<'_> {
    let unit = 1 << (24 - bits);
    ((x.bitcast(I32) + unit / 2) & -unit).bitcast(F32)
}

/// A quotient that is exact if it is whole and the operands are whole and at most 2^24, or if the
/// divisor is a power of two.
///
/// It rounds the device's quotient to a nearby *anchor*, whose product with the divisor is exact in
/// those cases, and then adds the remainder over the divisor.
pub fn divide<'a>(a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    let quotient = a / b;
    if a.code.target.exact_division || a.ty() != F32 || quotient.constant().is_some() {
        return quotient;
    }
    let size = quotient.abs();
    let anchor = if quotient.has_bits() {
        shorten(quotient, 20)
    } else {
        // A large anchor is made even, since its product may pass 2^24, where only even numbers are
        // exact.
        let whole = size.lt(two_to(20)).select(quotient.nearest(), (quotient * 0.5).floor() * 2.0);
        (quotient - whole).abs().le(size * two_to(-19)).select(whole, quotient)
    };
    let correction = (a - anchor * b) / b;
    // This fails for zeros, infinities and NaN, and where the remainder might have been flushed.
    let sound = correction.abs().lt(size) & size.min(a.abs()).gt(two_to(-100));
    sound.select(anchor + correction, quotient)
}

/// The correctly rounded quotient of a small whole number and a small whole constant, such as a
/// picture's channel, where a device's division isn't.
///
/// The reciprocal is split in two, of which the first is short enough for an exact product. What the
/// second loses is less than any such quotient's distance from a tie.
pub fn divide_small<'a>((a, range): Operand<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
    const BITS: i32 = 10;
    let divisor =
        b.constant().filter(|it| it.fract() == 0.0 && (3.0..two_to(BITS)).contains(it))?;
    let is_small = !range.fractions && range.is_within(-two_to(BITS), two_to(BITS));
    if a.code.target.exact_division || !is_small {
        return None;
    }
    let short = f64::from(f32::from_bits((1.0 / divisor as f32).to_bits() >> BITS << BITS));
    Some((a * short).pinned() + a * (1.0 / divisor - short))
}

/// A square root that is exact for a perfect square.
pub fn sqrt(x: Expr<'_>) -> Expr<'_> {
    let root = x.sqrt();
    if x.code.target.exact_division || root.constant().is_some() {
        return root;
    }
    // An exact root has at most twelve bits.
    let short = if root.has_bits() {
        shorten(root, 12)
    } else {
        // The root is rounded to a multiple of a unit. Any unit serves that is between the root's
        // error and its last bit.
        let coarser = |units: [_; 2], power: i32| {
            let large = root.ge(two_to(power + 11));
            [large.select(two_to(power), units[0]), large.select(two_to(-power), units[1])]
        };
        let [unit, inverse] = (8..56).step_by(8).fold([root.like(1.0); 2], coarser);
        (root * inverse).nearest() * unit
    };
    ((short * short).eq(x) & x.gt(0.0)).select(short, root)
}
