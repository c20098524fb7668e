//! Sweeps of each function against Rust's `f64` ones. `--nocapture` prints the worst errors, and
//! `PERCELL_SWEEP` sets how many operands of each kind are tried.

use std::f64::consts::FRAC_PI_2;

use percell_core::backend::Backend;
use percell_core::ir::Intrinsic::{self, *};

use crate::harness::*;

fn count() -> usize {
    std::env::var("PERCELL_SWEEP").map_or(2000, |it| it.parse().unwrap())
}

fn ulps(got: f32, exact: f64) -> f64 {
    let exponent = exact.abs().log2().floor().clamp(-126.0, 127.0);
    (f64::from(got) - exact).abs() / (exponent - 23.0).exp2()
}

/// The error of one result, and the most that is allowed: in ulp on a CPU, and relative or absolute
/// on a GPU.
fn error(strict: bool, function: Intrinsic, got: f32, exact: f64) -> (f64, f64) {
    let absolute = (f64::from(got) - exact).abs();
    match (strict, function) {
        (true, Sin | Cos) => (ulps(got, exact).min(absolute * 2f64.powi(25)), 4.0),
        (true, _) => (ulps(got, exact), 4.0),
        (false, Sin | Cos) => (absolute, 1e-6),
        (false, _) => (absolute / exact.abs().max(1.0), 2e-5),
    }
}

fn sweep<const N: usize>(
    device: &dyn Backend,
    function: Intrinsic,
    cases: &[[f32; N]],
    reference: impl Fn([f64; N]) -> f64,
) {
    let strict = device.capabilities().strict_floats;
    // The models are slow, so a long sweep is thinned for them.
    let is_model = device.report().backend.starts_with("careless");
    let stride = if is_model { cases.len().div_ceil(100_000) } else { 1 };
    let cases = &cases.iter().copied().step_by(stride).collect::<Vec<_>>();
    let results = map(device, cases, |b, operands| b.call(function, &operands));
    let mut worst = (0.0, cases[0]);
    for (case, got) in cases.iter().zip(results) {
        let exact = reference(case.map(f64::from));
        if !strict && case.iter().any(|it| it.is_subnormal()) {
            continue;
        }
        let rounded = exact as f32;
        let (error, allowed) = error(strict, function, got, exact);
        // Overflow may come as early or late as the error allows.
        let overflows = |it: f32| it.abs() >= f32::MAX * 0.99998 && it.signum() == rounded.signum();
        let right = if exact == 0.0 || !exact.is_finite() {
            same(got, rounded)
        } else {
            error <= allowed || (overflows(got) && overflows(rounded))
        };
        assert!(
            right,
            "{}: {function:?}{case:?} gave {got:?}, not {exact:?}: {error:?}",
            name(device)
        );
        if error <= allowed && error > worst.0 {
            worst = (error, *case);
        }
    }
    println!("{function:?} on {}: {:.2e} at {:?}", name(device), worst.0, worst.1);
}

fn unary(function: Intrinsic, reference: fn(f64) -> f64, spans: &[(f64, f64)], more: &[f32]) {
    let mut dice = Dice(format!("{function:?}").bytes().map(u64::from).sum());
    let mut operands = [&landmarks(), more, &dice.list(count(), Dice::any_float)].concat();
    for &(low, high) in spans {
        operands.extend(dice.list(count(), |it| it.between(low, high)));
    }
    let cases: Vec<_> = operands.into_iter().map(|it| [it]).collect();
    devices().iter().for_each(|it| sweep(it.as_ref(), function, &cases, |[x]| reference(x)));
}

#[test]
fn circular_functions() {
    // The last is the float that comes nearest to a multiple of π/2.
    let poles = (1..count()).flat_map(|k| [k, k * 37]).map(|k| (k as f64 * FRAC_PI_2) as f32);
    let poles: Vec<_> = poles.chain([16367173.0 * 2f32.powi(72)]).collect();
    let spans = [(-4.0, 4.0), (-100.0, 100.0), (-1e5, 1e5)];
    unary(Sin, f64::sin, &spans, &poles);
    unary(Cos, f64::cos, &spans, &poles);
    unary(Tan, f64::tan, &spans, &poles);
}

#[test]
fn inverse_functions() {
    let asinh = |x: f64| if x.abs() > 1e8 { (2.0 * x.abs()).ln().copysign(x) } else { x.asinh() };
    unary(Asin, f64::asin, &[(-1.0, 1.0), (0.999, 1.0)], &[]);
    unary(Acos, f64::acos, &[(-1.0, 1.0), (0.999, 1.0)], &[]);
    unary(Atan, f64::atan, &[(-4.0, 4.0)], &[]);
    unary(Asinh, asinh, &[(-0.3, 0.3), (-4.0, 4.0)], &[]);
    unary(Acosh, f64::acosh, &[(1.0, 1.01), (1.0, 4.0)], &[]);
    unary(Atanh, f64::atanh, &[(-1.0, 1.0), (0.999, 1.0)], &[]);
}

#[test]
fn exponentials() {
    let spans = [(-2.0, 2.0), (-20.0, 20.0), (-110.0, 92.0)];
    unary(Exp, f64::exp, &spans, &[]);
    unary(Expm1, f64::exp_m1, &spans, &[]);
    unary(Sinh, f64::sinh, &spans, &[]);
    unary(Cosh, f64::cosh, &spans, &[]);
    unary(Tanh, f64::tanh, &spans, &[]);
}

#[test]
fn logarithms() {
    let spans = [(0.0, 4.0), (0.99, 1.01), (-1.0, 1.0)];
    unary(Log, f64::ln, &spans, &[]);
    unary(Log2, f64::log2, &spans, &[]);
    unary(Log10, f64::log10, &spans, &[]);
    unary(Log1p, f64::ln_1p, &spans, &[]);
    unary(Cbrt, f64::cbrt, &[(-9.0, 9.0)], &[]);
}

fn any_pairs(dice: &mut Dice) -> Vec<[f32; 2]> {
    let wild = dice.list(count(), |it| [it.any_float(), it.any_float()]);
    let tame = dice.list(count(), |it| [it.between(-9.0, 9.0), it.between(-9.0, 9.0)]);
    [pairs(&landmarks()), wild, tame].concat()
}

#[test]
fn atan2_and_hypot() {
    let cases = any_pairs(&mut Dice(1));
    let sides = Dice(2).list(count(), |it| [(); 7].map(|()| it.between(-9.0, 9.0)));
    for device in devices() {
        sweep(device.as_ref(), Atan2, &cases, |[y, x]| y.atan2(x));
        sweep(device.as_ref(), Hypot, &cases, |[x, y]| x.hypot(y));
        sweep(device.as_ref(), Hypot, &sides, |it| it.into_iter().fold(0.0, f64::hypot));
    }
}

#[test]
fn powers() {
    let mut dice = Dice(3);
    let mut cases = any_pairs(&mut dice);
    cases.extend(dice.list(count(), |it| [it.between(-9.0, 9.0), it.between(-40.0, 40.0).round()]));
    // Results of every size, from bases near 1 and from any.
    for near_one in [false, true] {
        cases.extend(dice.list(count(), |it| {
            let base = if near_one { it.between(0.5, 2.0) } else { it.any_float().abs() };
            [base, it.between(-150.0, 128.0) / base.log2()]
        }));
    }
    let pow =
        |[x, y]: [f64; 2]| if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { x.powf(y) };
    devices().iter().for_each(|it| sweep(it.as_ref(), Pow, &cases, pow));
}
