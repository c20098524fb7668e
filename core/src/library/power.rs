//! Powers and roots.

use super::coefficients::{CBRT, LOG2_WIDE};
use super::exact;
use super::exponential::{exp2, log2, logarithm};
use super::expr::Expr;
use super::float::{INFINITY, MAX, MIN_NORMAL, NAN, two_to};
use crate::ir::Type::{F32, F64};

/// The highest power that is computed by products. 3^15 is the last power of an odd number that an
/// `F32` holds. A higher one is exact only for a power of two, and the logarithm gets those right.
const MAX_BY_PRODUCTS: i32 = 15;

/// `Pow`. The method is chosen by the exponent's value, so a constant exponent folds to one method,
/// and gives the same result as a variable would.
pub fn pow<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    // Unlike a square root, it is positive for -0 and for -∞.
    let root = || x.eq(-INFINITY).select(INFINITY, exact::sqrt(x + 0.0));
    let otherwise = || y.eq(0.5).branch(root, || by_logarithm(x, y));
    if x.constant() == Some(2.0) {
        return y.eq(0.5).select(root(), exp2(y));
    }
    (y.is_whole() & y.abs().le(MAX_BY_PRODUCTS)).branch(|| whole_power(x, y), otherwise)
}

fn whole_power<'a>(x: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let inverted = |x: Expr<'a>| n.lt(0.0).branch(|| exact::divide(x.like(1.0), x), || x);
    if !x.code.target.f64 {
        return by_products(inverted(x), n.abs(), MAX_BY_PRODUCTS);
    }
    // Each product may add an ulp.
    (n.ge(0.0) & n.le(4.0)).branch(
        || by_products(x, n, 4),
        || inverted(by_products(x.to(F64), n.abs(), MAX_BY_PRODUCTS)).to(F32),
    )
}

/// `x` to a whole power from 0 to `max`. If the result is exact, so is each product on the way.
fn by_products<'a>(x: Expr<'a>, n: Expr<'a>, max: i32) -> Expr<'a> {
    let (mut power, mut left) = (x.like(1.0), n);
    for bit in (0..=max.ilog2()).rev() {
        let set = left.ge(1 << bit);
        power = power * power * set.select(x, 1.0);
        left = set.select(left - (1 << bit), left);
    }
    power
}

fn by_logarithm<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    // An error in the logarithm grows up to 128 times in the result.
    let log = if x.code.target.f64 { logarithm(x.abs(), wide_log2) } else { log2(x.abs()) };
    let magnitude = exp2(y.to(log.ty()) * log);
    let signed = || {
        let odd = y.is_whole() & !(y * 0.5).is_whole();
        let unreal = x.lt(0.0) & x.ge(-MAX) & !y.is_whole();
        unreal.select(NAN, (odd & x.is_negative()).select(-magnitude, magnitude))
    };
    x.le(0.0).branch(signed, || magnitude)
}

fn wide_log2([m, e]: [Expr<'_>; 2]) -> Expr<'_> {
    let m = m.to(F64);
    let s = (m - 1.0) / (m + 1.0);
    e.to(F64) + s * (s * s).polynomial(&LOG2_WIDE)
}

pub fn cbrt(x: Expr<'_>) -> Expr<'_> {
    let [m, e] = x.abs().split(1.0);
    let third = ((e + 0.5) * (1.0 / 3.0)).floor();
    let m = m * (e - third * 3.0).exact_exp2(2);
    let mut root = m.polynomial(&CBRT);
    for _ in 0..3 {
        root = root - (root - m / (root * root)) * (1.0 / 3.0);
    }
    // The root of a perfect cube has at most eight bits.
    let short = (root * 128.0).nearest() / 128.0;
    let root = (short * short * short).eq(m).select(short, root);
    let nonzero = if x.code.target.strict_floats { x.ne(0.0) } else { x.abs().ge(MIN_NORMAL) };
    (nonzero & x.abs().le(MAX)).select(root.scaled(third).signed_like(x), x)
}

pub fn hypot<'a>(sides: &[Expr<'a>]) -> Expr<'a> {
    let sum = sum_of_squares(sides);
    let rescaled = || {
        let huge = sum.gt(1.0);
        let scale = huge.select(two_to(-80), two_to(100));
        let scaled: Vec<_> = sides.iter().map(|&side| side * scale).collect();
        let length = exact::sqrt(sum_of_squares(&scaled)) * huge.select(two_to(80), two_to(-100));
        // An infinite side outweighs a NaN.
        sides.iter().fold(length, |length, side| side.abs().gt(MAX).select(side.abs(), length))
    };
    (sum.ge(two_to(-100)) & sum.le(MAX)).branch(|| exact::sqrt(sum), rescaled)
}

/// Adds by halves, so that the error grows slowly with the number of sides.
fn sum_of_squares<'a>(sides: &[Expr<'a>]) -> Expr<'a> {
    match sides.split_at(sides.len() / 2) {
        ([], &[side]) => side * side,
        (first, second) => sum_of_squares(first) + sum_of_squares(second),
    }
}
