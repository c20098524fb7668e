//! Exponentials, logarithms and the hyperbolic functions.

use std::f64::consts::{LOG2_E, LOG10_E};

use super::coefficients::*;
use super::expr::Expr;
use super::float::{INFINITY, MAX, MIN_NORMAL, NAN};
use crate::ir::Type::F32;

/// `[p, k]` such that eˣ is `(1 + p) 2^k`, for an `x` of moderate size.
fn exp_parts(x: Expr<'_>) -> [Expr<'_>; 2] {
    let [ln_2, ln_2_rest] = LN_2.map(f64::from);
    let k = (x * LOG2_E).nearest();
    let r = (x - k * ln_2).pinned() - k * ln_2_rest;
    [r + r * r * r.polynomial(&EXPM1), k]
}

pub fn exp(x: Expr<'_>) -> Expr<'_> {
    let [p, k] = exp_parts(x.max(-105.0).min(90.0));
    (p + 1.0).scaled(k).or_nan_of(x)
}

/// 2ˣ as an `F32`, of an `F32` or an `F64`. It is exact for a whole `x`.
pub fn exp2(x: Expr<'_>) -> Expr<'_> {
    let held = x.max(-152.0).min(130.0);
    let k = held.to(F32).nearest();
    let r = (held - k.to(x.ty())).to(F32);
    (r * r.polynomial(&EXP2) + 1.0).scaled(k).or_nan_of(x.to(F32))
}

pub fn expm1(x: Expr<'_>) -> Expr<'_> {
    let [p, k] = exp_parts(x.max(-20.0).min(90.0));
    let one = x.like(1.0);
    let result = (p + (one - one.scaled(-k)).pinned()).scaled(k);
    x.eq(0.0).select(x, result).or_nan_of(x)
}

/// Half of e to the power of `magnitude`. It stays finite a little beyond where the whole overflows.
fn half_exp(magnitude: Expr<'_>) -> Expr<'_> {
    let [p, k] = exp_parts(magnitude.min(90.0));
    (p + 1.0).scaled(k - 1.0)
}

pub fn sinh(x: Expr<'_>) -> Expr<'_> {
    let half = half_exp(x.abs());
    let far = (half - 0.25 / half).signed_like(x);
    x.abs().ge(1.0).select(far, x.odd_polynomial(&SINH))
}

pub fn cosh(x: Expr<'_>) -> Expr<'_> {
    let half = half_exp(x.abs());
    x.eq(0.0).select(1.0, half + 0.25 / half).or_nan_of(x)
}

pub fn tanh(x: Expr<'_>) -> Expr<'_> {
    let [p, k] = exp_parts(x.abs().min(10.0) * 2.0);
    let far = 1.0 - 2.0 / ((p + 1.0) * k.exact_exp2(29) + 1.0);
    x.abs().ge(0.625).select(far.signed_like(x), x.odd_polynomial(&TANH))
}

/// A logarithm of `x`, which `finish` makes from `[m, e]` such that `x` is `m 2^e` and `m` is near 1.
pub fn logarithm<'a>(x: Expr<'a>, finish: impl Fn([Expr<'a>; 2]) -> Expr<'a>) -> Expr<'a> {
    const MIN_MANTISSA: f32 = std::f32::consts::FRAC_1_SQRT_2;
    let usual = finish(x.split_normal(MIN_MANTISSA));
    let rare = || {
        let mut tiny = usual.like(-INFINITY);
        if x.code.target.strict_floats {
            tiny = x.eq(0.0).select(tiny, finish(x.split(MIN_MANTISSA)));
        }
        x.lt(0.0).select(NAN, x.lt(1.0).select(tiny, x.to(usual.ty())))
    };
    (x.ge(MIN_NORMAL) & x.le(MAX)).branch(|| usual, rare)
}

/// ln m, for an `m` within a factor of √2 of 1.
fn log_near_one(m: Expr<'_>) -> Expr<'_> {
    let f = m - 1.0;
    let s = f / (m + 1.0);
    let square = s * s;
    // That is 2s + s³ P(s²), arranged so that the quotient's error touches only a small term.
    f - s * (f - square * square.polynomial(&LOG))
}

pub fn log(x: Expr<'_>) -> Expr<'_> {
    logarithm(x, |[m, e]| e * std::f64::consts::LN_2 + log_near_one(m))
}

pub fn log2(x: Expr<'_>) -> Expr<'_> {
    logarithm(x, |[m, e]| e + (log_near_one(m) * LOG2_E).pinned())
}

pub fn log10(x: Expr<'_>) -> Expr<'_> {
    // Only the last sum rounds by much, so a power of ten gives a whole number.
    let [log_2, log_2_rest] = LOG10_2.map(f64::from);
    logarithm(x, |[m, e]| e * log_2 + (e * log_2_rest + log_near_one(m) * LOG10_E).pinned())
}

pub fn log1p(x: Expr<'_>) -> Expr<'_> {
    let sum = x + 1.0;
    let lost = (x - (sum.pinned() - 1.0).pinned()) / sum;
    let result = logarithm(sum, |[m, e]| e * std::f64::consts::LN_2 + (log_near_one(m) + lost));
    x.eq(0.0).select(x, result)
}
