//! Division, roots, `Min` and `Max`, on devices whose own fall short.

use percell_core::Builder;
use percell_core::ir::{Binary, Op, eval};

use crate::harness::*;

fn whole(dice: &mut Dice) -> f32 {
    let number = if dice.below(4) == 0 { (1 << 24) - dice.below(9) } else { dice.up_to_bits(24) };
    number.max(1) as f32
}

#[test]
fn whole_quotients_are_exact() {
    let cases = Dice(1).list(20_000, |it| {
        let (dividend, divisor) = (whole(it), whole(it));
        [dividend - dividend % divisor, divisor].map(|x| x * it.pick(&[1.0, -1.0]))
    });
    for gpu in gpus() {
        assert_exact(gpu.as_ref(), &cases, |b, [x, y]| b.div(x, y), |[x, y]| x / y);
    }
}

#[test]
fn the_floor_of_a_quotient_of_whole_numbers_is_exact() {
    let cases = Dice(2).list(20_000, |it| {
        let (dividend, divisor) = (whole(it), whole(it));
        let near_multiple = dividend - dividend % divisor + it.pick(&[-1.0, 0.0, 1.0]);
        [near_multiple.clamp(1.0, 16777215.0) * it.pick(&[1.0, -1.0]), divisor]
    });
    for gpu in gpus() {
        let build = |b: &mut Builder, [x, y]: [_; 2]| {
            let quotient = b.div(x, y);
            b.floor(quotient)
        };
        let expected = |[x, y]: [f32; 2]| (f64::from(x) / f64::from(y)).floor() as f32;
        assert_exact(gpu.as_ref(), &cases, build, expected);
    }
}

#[test]
fn division_by_a_power_of_two_is_exact() {
    let power = |dice: &mut Dice| 2f32.powi(dice.below(80) as i32 - 40);
    let cases = Dice(3).list(10_000, |it| [it.between(-2.0, 2.0) * power(it), power(it)]);
    for gpu in gpus() {
        assert_exact(gpu.as_ref(), &cases, |b, [x, y]| b.div(x, y), |[x, y]| x / y);
    }
}

#[test]
fn no_quotient_or_root_is_made_worse() {
    let wild = Dice(4).list(10_000, |it| [it.any_float(), it.any_float()]);
    let mut cases = [pairs(&landmarks()), wild].concat();
    cases.retain(|[x, y]| !x.is_subnormal() && !y.is_subnormal() && !(x / y).is_subnormal());
    // Past 2^126 a device may flush the divisor's reciprocal.
    cases.retain(|[_, y]| !(2f32.powi(126)..=f32::MAX).contains(&y.abs()));
    let close =
        |a: f32, b: f32| same(a, b) || (b.is_normal() && a.to_bits().abs_diff(b.to_bits()) <= 3);
    for gpu in gpus() {
        let quotients = map(gpu.as_ref(), &cases, |b, [x, y]| b.div(x, y));
        let roots = map(gpu.as_ref(), &cases, |b, [x, _]| b.sqrt(x));
        for (([x, y], quotient), root) in cases.iter().zip(quotients).zip(roots) {
            assert!(
                close(quotient, x / y),
                "{}: {x:?} / {y:?} gave {quotient:?}",
                name(gpu.as_ref())
            );
            assert!(close(root, x.sqrt()), "{}: √{x:?} gave {root:?}", name(gpu.as_ref()));
        }
    }
}

#[test]
fn roots_of_perfect_squares_are_exact() {
    let roots = (0..=4096).flat_map(|n| [0, n % 52].map(|shift| n as f32 * 2f32.powi(shift)));
    let cases: Vec<_> = roots.map(|it| [it * it]).collect();
    for gpu in gpus() {
        assert_exact(gpu.as_ref(), &cases, |b, [x]| b.sqrt(x), |[x]| x.sqrt());
    }
}

#[test]
fn min_and_max_keep_nan_and_order_zeros() {
    let operands = [0.0, -0.0, 1.0, -2.5, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    for (gpu, op) in gpus().iter().flat_map(|it| [(it, Binary::Min), (it, Binary::Max)]) {
        let expected = |[x, y]: [f32; 2]| eval::binary(op, x.into(), y.into()).to_f64() as f32;
        assert_exact(
            gpu.as_ref(),
            &pairs(&operands),
            |b, [x, y]| b.op(Op::Binary(op, x, y)),
            expected,
        );
        for fixed in operands {
            let build = |b: &mut Builder, [x]: [_; 1]| {
                let fixed = b.constant(fixed);
                b.op(Op::Binary(op, x, fixed))
            };
            assert_exact(gpu.as_ref(), &operands.map(|it| [it]), build, |[x]| expected([x, fixed]));
        }
    }
}
