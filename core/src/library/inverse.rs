//! The inverse circular and hyperbolic functions.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI};

use super::coefficients::{ASIN, ATAN};
use super::exponential::log1p;
use super::expr::Expr;
use super::float::{NAN, two_to};

/// Whether `x` is past a half either way, and then half of acos |x|; otherwise asin x.
fn arc(x: Expr<'_>) -> [Expr<'_>; 2] {
    let far = x.abs().gt(0.5);
    let square = far.select((1.0 - x.abs()) * 0.5, x * x);
    let sine = far.select(square.sqrt(), x);
    [far, sine + sine * (square * square.polynomial(&ASIN))]
}

pub fn asin(x: Expr<'_>) -> Expr<'_> {
    let [far, arc] = arc(x);
    far.select((FRAC_PI_2 - arc * 2.0).signed_like(x), arc)
}

pub fn acos(x: Expr<'_>) -> Expr<'_> {
    let [far, arc] = arc(x);
    far.select(x.lt(0.0).select(PI - arc * 2.0, arc * 2.0), FRAC_PI_2 - arc)
}

/// The angle of a point in the first quadrant other than the origin.
fn first_quadrant<'a>(y: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    let steep = y.gt(x);
    let angle = (steep.select(x, y) / steep.select(y, x)).odd_polynomial(&ATAN);
    y.eq(x).select(FRAC_PI_4, steep.select(FRAC_PI_2 - angle, angle))
}

pub fn atan(x: Expr<'_>) -> Expr<'_> {
    first_quadrant(x.abs(), x.like(1.0)).signed_like(x)
}

pub fn atan2<'a>(y: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    let angle = (y.eq(0.0) & x.eq(0.0)).select(0.0, first_quadrant(y.abs(), x.abs()));
    x.is_negative().select(PI - angle, angle).signed_like(y)
}

/// ln (1 + t), where `t` is so near `2x` for a huge `x` that it may have overflowed.
fn log1p_or_doubled<'a>(t: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    let huge = x.gt(two_to(30));
    log1p(huge.select(x, t)) + huge.select(LN_2, 0.0)
}

pub fn asinh(x: Expr<'_>) -> Expr<'_> {
    let (magnitude, square) = (x.abs(), x * x);
    log1p_or_doubled(magnitude + square / ((square + 1.0).sqrt() + 1.0), magnitude).signed_like(x)
}

pub fn acosh(x: Expr<'_>) -> Expr<'_> {
    let excess = x - 1.0;
    x.lt(1.0).select(NAN, log1p_or_doubled(excess + (excess * (x + 1.0)).sqrt(), x))
}

pub fn atanh(x: Expr<'_>) -> Expr<'_> {
    let magnitude = x.abs();
    let result = (log1p(magnitude * 2.0 / (1.0 - magnitude)) * 0.5).signed_like(x);
    magnitude.gt(1.0).select(NAN, result)
}
