//! Results that have one right answer on every device.

use percell_backend_cpu::Cpu;
use percell_core::Builder;
use percell_core::data::Element;
use percell_core::ir::Intrinsic::{self, *};
use percell_core::ir::{Scalar, Type};

use crate::harness::*;

const UNARY: [Intrinsic; 21] = [
    Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Exp, Expm1, Log, Log1p,
    Log2, Log10, Cbrt, Round, Sign,
];

#[track_caller]
fn check<const N: usize>(
    function: Intrinsic,
    cases: &[[f32; N]],
    expected: impl Fn([f64; N]) -> f64,
) {
    for device in devices() {
        let expected = |case: [f32; N]| expected(case.map(f64::from)) as f32;
        assert_exact(device.as_ref(), cases, |b, it| b.call(function, &it), expected);
    }
}

fn singles(operands: impl IntoIterator<Item = f32>) -> Vec<[f32; 1]> {
    operands.into_iter().map(|it| [it]).collect()
}

fn floats() -> Vec<f32> {
    let halves =
        (-20..20).map(|it| it as f32 / 2.0).flat_map(|it| [it.next_down(), it, it.next_up()]);
    let large = Dice(1).list(500, |it| it.between(-1.0, 1.0) * 2f32.powi(it.below(60) as i32));
    [landmarks(), halves.collect(), large].concat()
}

#[test]
fn round_and_sign() {
    let round = |[x]: [f64; 1]| if x.fract() == 0.0 { x } else { (x + 0.5).floor().copysign(x) };
    check(Round, &singles(floats()), round);
    check(Sign, &singles(floats()), |[x]| if x == 0.0 { x } else { x.signum() });
}

#[test]
fn values_at_zero_and_one() {
    for function in [Cos, Cosh, Exp] {
        check(function, &[[0.0], [-0.0]], |_| 1.0);
    }
    for function in [Log, Log2, Log10, Acos, Acosh] {
        check(function, &[[1.0]], |_| 0.0);
    }
}

#[test]
fn logarithms_of_powers() {
    check(Log2, &singles((-149..128).map(|n| f64::from(n).exp2() as f32)), |[x]| x.log2().round());
    check(Log10, &singles((-37..39).map(|n| 10f64.powi(n) as f32)), |[x]| x.log10().round());
}

#[test]
fn roots_of_perfect_powers() {
    let scales = [1.0, -0.125, 2f32.powi(60), 2f32.powi(-120)];
    let cubes = (0..=256).flat_map(|n| scales.map(|scale| (n * n * n) as f32 * scale));
    check(Cbrt, &singles(cubes), |[x]| x.cbrt());

    let scales = [1.0, -8.0, 2f32.powi(40)];
    let triples = (1..46).flat_map(|m| (0..m).map(move |n| [m * m - n * n, 2 * m * n]));
    let sides: Vec<_> =
        triples.flat_map(|it| scales.map(|by| it.map(|side| side as f32 * by))).collect();
    check(Hypot, &sides, |[x, y]| x.hypot(y));
}

#[test]
fn whole_powers() {
    let bases =
        (-70..70).flat_map(|n| [n as f32, n as f32 / 8.0]).chain([4095.0, 255.0, 1e5, 1e-3]);
    let all = bases.flat_map(|x| (-150..150).map(move |n| [x, n as f32]));
    let pow = |[x, n]: [f64; 2]| x.powi(n as i32);
    let held = |case: &[f32; 2]| {
        let power = pow(case.map(f64::from));
        f64::from(power as f32) == power && (case[0] == 0.0 || power.is_normal())
    };
    check(Pow, &all.filter(held).collect::<Vec<_>>(), pow);
}

#[test]
fn remainders() {
    let mut dice = Dice(2);
    let whole = |it: &mut Dice| it.up_to_bits(26) as f32;
    let cases = [
        pairs(&landmarks()),
        dice.list(3000, |it| [it.any_float(), it.any_float()]),
        dice.list(3000, |it| [whole(it), whole(it)]),
        dice.list(3000, |it| [it.between(-1.0, 1.0) * whole(it), it.between(0.0, 4.0)]),
        dice.list(3000, |it| [it.between(-1.0, 1.0) * whole(it), it.up_to_bits(8) as f32]),
        dice.list(3000, |it| {
            let divisor = it.between(0.0, 2.0);
            [(divisor * whole(it)).next_down(), divisor]
        }),
    ];
    check(Fmod, &cases.concat(), |[x, y]| x % y);

    let dividends = singles([floats(), dice.list(1000, whole)].concat());
    for divisor in [1.0f32, 2.0, -256.0, 0.5, 3.0, 10.0, 65521.0, 16777215.0, 0.1, 6.3, 0.0, 1e38] {
        for device in devices() {
            let build = |b: &mut Builder, [x]: [_; 1]| {
                let divisor = b.constant(divisor);
                b.call(Fmod, &[x, divisor])
            };
            assert_exact(device.as_ref(), &dividends, build, |[x]| x % divisor);
        }
    }
}

#[test]
fn wrap_and_leading_zeros() {
    let floats: Vec<_> = floats().into_iter().map(|it| [it.to_bits()]).collect();
    let words: Vec<_> = (0..32).flat_map(|n| [[1 << n], [(1 << n) - 1], [u32::MAX >> n]]).collect();
    for device in devices() {
        let wrapped = map_words(device.as_ref(), &floats, |b, [bits]| {
            let x = b.bitcast(Type::F32, bits);
            b.call(Wrap, &[x])
        });
        for ([bits], got) in floats.iter().zip(wrapped) {
            let x = f64::from(f32::from_bits(*bits));
            assert_eq!(got, (x % 4294967296.0) as i64 as u32, "{x} on {}", name(device.as_ref()));
        }
        let zeros = map_words(device.as_ref(), &words, |b, it| b.call(LeadingZeros, &it));
        assert_eq!(zeros, words.iter().map(|[it]| it.leading_zeros()).collect::<Vec<_>>());
    }
}

/// Whether an operand is a constant may depend on the optimiser, or on earlier calls.
#[test]
fn constant_operands_change_no_result() {
    let (cpu, operands) = (Cpu::default(), landmarks());
    let folded = |function, operands: &[f32]| {
        let mut b = Builder::default();
        let operands: Vec<_> = operands.iter().map(|&it| b.constant(it)).collect();
        let result = b.call(function, &operands);
        let Some(Scalar::F32(result)) = b.module().constant(result) else { panic!("{function:?}") };
        result
    };
    for function in UNARY {
        let cases = singles(operands.clone());
        assert_exact(&cpu, &cases, |b, it| b.call(function, &it), |it| folded(function, &it));
    }
    for function in [Pow, Fmod, Atan2, Hypot] {
        for (&fixed, place) in operands.iter().flat_map(|it| [(it, 0), (it, 1)]) {
            let build = |b: &mut Builder, [free]: [_; 1]| {
                let mut both = [free; 2];
                both[place] = b.constant(fixed);
                b.call(function, &both)
            };
            let expected = |[free]: [f32; 1]| {
                let mut both = [free; 2];
                both[place] = fixed;
                folded(function, &both)
            };
            assert_exact(&cpu, &singles(operands.clone()), build, expected);
        }
    }
}

/// How many instructions the sum of some calls on one operand, and constants after it, becomes.
fn size(calls: &[(Intrinsic, &[f32])]) -> usize {
    let mut b = Builder::default();
    let x = element(&mut b, Element::F32);
    let mut sum = x;
    for (function, constants) in calls {
        let constants = constants.iter().map(|&it| b.constant(it));
        let operands: Vec<_> = [x].into_iter().chain(constants).collect();
        let result = b.call(*function, &operands);
        sum = b.add(sum, result);
    }
    prepared_size(b, sum, &Default::default()) - 1 - calls.len()
}

#[test]
fn common_calls_are_short() {
    assert_eq!(size(&[(Pow, &[2.0])]), 1);
    assert_eq!(size(&[(Pow, &[3.0])]), 2);
    assert!(size(&[(Pow, &[0.5])]) <= 4);
    assert!(size(&[(Fmod, &[2.0])]) <= 10);
    assert!(size(&[(Sin, &[]), (Cos, &[])]) <= size(&[(Sin, &[])]) + 4);
}

/// llvmpipe allows a cell 65,535 iterations, and charges one for a loop in a branch that it skips.
#[test]
fn a_remainder_in_a_long_loop() {
    for device in drivers() {
        let build = |b: &mut Builder, [start, modulus]: [_; 2]| {
            let count = b.constant(30_000);
            b.count(count, &[start], None, |b, _, state| {
                let sum = b.add(state[0], 3f32);
                vec![b.call(Fmod, &[sum, modulus])]
            })[0]
        };
        assert_exact(device.as_ref(), &[[1.0, 7.0]], build, |[start, m]| (start + 90_000.0) % m);
    }
}
