//! Each integer operation on every device, and what ordinary kernels cost without integers.

use percell_core::Builder;
use percell_core::backend::{Backend, Capabilities};
use percell_core::data::{Element, Elements};
use percell_core::ir::Binary::*;
use percell_core::ir::Type::{F32, I32, U32};
use percell_core::ir::*;
use percell_core::passes::Options;

use crate::harness::*;

pub const BINARY: [Binary; 12] =
    [Add, Subtract, Multiply, Divide, Remainder, Min, Max, And, Or, Xor, ShiftLeft, ShiftRight];

pub fn edges() -> Vec<u32> {
    let powers = [0, 1, 5, 15, 16, 20, 24, 31].map(|bit| 1u32 << bit);
    powers
        .into_iter()
        .flat_map(|it| [it - 1, it, it + 1])
        .flat_map(|it| [it, it.wrapping_neg()])
        .collect()
}

pub fn word(dice: &mut Dice) -> u32 {
    match dice.below(6) {
        0 => dice.pick(&edges()),
        1 => (dice.up_to_bits(32) as u32).wrapping_neg(),
        2 => dice.bits() as u32,
        _ => dice.up_to_bits(32) as u32,
    }
}

#[track_caller]
fn check<const N: usize>(
    devices: Vec<Box<dyn Backend>>,
    what: impl std::fmt::Debug,
    cases: &[[u32; N]],
    build: impl Fn(&mut Builder, [Value; N]) -> Value,
    expected: impl Fn([u32; N]) -> Scalar,
) {
    for device in devices {
        for (&case, got) in cases.iter().zip(map_words(device.as_ref(), cases, &build)) {
            let (name, expected) = (name(device.as_ref()), expected(case).bits() as u32);
            assert!(got == expected, "{name}: {what:?} of {case:?} gave {got}, not {expected}");
        }
    }
}

fn typed(ty: Type, bits: u32) -> Scalar {
    Scalar::from_bits(ty, bits.into())
}

#[test]
fn operations_on_all_32_bits() {
    let cases = [pairs(&edges()), Dice(1).list(2000, |it| [word(it), word(it)])].concat();
    for ty in [I32, U32] {
        for op in BINARY {
            let build = |b: &mut Builder, operands: [Value; 2]| {
                let [x, y] = operands.map(|it| b.bitcast(ty, it));
                b.op(Op::Binary(op, x, y))
            };
            check(devices(), (op, ty), &cases, build, |[x, y]| {
                eval::binary(op, typed(ty, x), typed(ty, y))
            });
        }
    }
}

/// The dividend's range and the divisor choose among the methods.
#[test]
fn division_by_constants() {
    let divisors =
        [0, 1, -1, 2, -8, 3, -3, 7, 10, 255, 641, 4097, 65537, 1000003, i32::MAX, i32::MIN];
    let mut dice = Dice(2);
    for (ty, shift) in
        [I32, U32].into_iter().flat_map(|ty| [0, 8, 10, 11, 12, 17].map(|it| (ty, it)))
    {
        for (divisor, op) in divisors.into_iter().flat_map(|it| [(it, Divide), (it, Remainder)]) {
            let near_multiple = |it: &mut Dice| {
                let number =
                    i64::from(it.bits() as i32 >> shift) + it.pick(&[0, 1 << (32 - shift)]);
                let multiple = number - number.checked_rem(divisor.into()).unwrap_or(0);
                [((multiple + it.pick(&[-1, 0, 1])) as u32) << shift]
            };
            let cases =
                [dice.list(150, near_multiple), edges().into_iter().map(|it| [it]).collect()];
            let (shift, divisor) = (typed(ty, shift), typed(ty, divisor as u32));
            let build = |b: &mut Builder, [x]: [Value; 1]| {
                let (x, divisor) = (b.bitcast(ty, x), b.constant(divisor));
                let x = b.shr(x, shift);
                b.op(Op::Binary(op, x, divisor))
            };
            let expected = |[x]: [u32; 1]| {
                eval::binary(op, eval::binary(ShiftRight, typed(ty, x), shift), divisor)
            };
            check(
                if divisor.bits() == 7 { devices() } else { models() },
                (op, divisor, shift),
                &cases.concat(),
                build,
                expected,
            );
        }
    }
}

/// A GPU divides these as floats, and those just under a multiple of the divisor are the hardest.
#[test]
fn small_dividends_by_any_divisor() {
    const MAX: i32 = 1_100_000;
    let near_multiple = |it: &mut Dice| {
        let (number, divisor) = (MAX as u32 - it.up_to_bits(20) as u32, it.up_to_bits(12) as u32);
        [(number - number % divisor.max(1)).wrapping_sub(it.pick(&[0, 1])), divisor]
    };
    let cases = [pairs(&edges()), Dice(4).list(4000, near_multiple)].concat();
    for (ty, op) in [(I32, Divide), (I32, Remainder), (U32, Divide), (U32, Remainder)] {
        let [least, most] = [if ty == I32 { -MAX } else { 0 }, MAX].map(|it| typed(ty, it as u32));
        let build = |b: &mut Builder, operands: [Value; 2]| {
            let [x, y] = operands.map(|it| b.bitcast(ty, it));
            let x = b.max(x, least);
            let x = b.min(x, most);
            b.op(Op::Binary(op, x, y))
        };
        check(devices(), (op, ty), &cases, build, |[x, y]| {
            let x = eval::binary(Min, eval::binary(Max, typed(ty, x), least), most);
            eval::binary(op, x, typed(ty, y))
        });
    }
}

#[test]
fn conversions_and_bitcasts() {
    let mut dice = Dice(3);
    let floats = [
        landmarks(),
        dice.list(1000, Dice::any_float),
        dice.list(1000, |it| word(it) as i32 as f32 / 2.0),
    ];
    let floats = floats.concat().into_iter().filter(|it| !it.is_subnormal());
    let floats: Vec<_> =
        floats.map(|it| [if it.is_nan() { 0x7fc0_0000 } else { it.to_bits() }]).collect();
    let words = dice.list(2000, |it| [word(it)]);
    for (from, to, cases) in
        [(F32, I32, &floats), (F32, U32, &floats), (I32, F32, &words), (U32, F32, &words)]
    {
        let build = |b: &mut Builder, [x]: [Value; 1]| {
            let x = b.bitcast(from, x);
            b.convert(to, x)
        };
        check(devices(), (from, to), cases, build, |[x]| eval::convert(to, typed(from, x)));
    }
    let negated = |b: &mut Builder, [x]: [Value; 1]| {
        let x = b.bitcast(F32, x);
        b.neg(x)
    };
    let numbers: Vec<_> = floats.iter().copied().filter(|&[it]| it != 0x7fc0_0000).collect();
    check(devices(), "negation", &numbers, negated, |[x]| (x ^ 1 << 31).into());
}

#[test]
fn indices_past_24_bits_find_their_element() {
    let elements: Vec<u8> = (0..MAX_EXACT + 40).map(|it| (it % 251) as u8).collect();
    let length = elements.len() as i32;
    for device in devices() {
        let mut b = Builder::default();
        let (input, first) = (b.input(Element::U8, 1, i32::MAX as u32), b.uniform(I32));
        let cell = b.ambient(Ambient::Cell(Axis::X));
        let index = b.add(first, cell);
        let loaded = b.op(Op::Load(input, [index].into_iter().collect()));
        let yields = vec![b.convert(F32, loaded)];
        let module = b.finish(vec![Output::floats(1)], yields);
        let got = launch(
            device.as_ref(),
            module,
            60,
            &[(length - 50).into()],
            &[Elements::U8(&elements)],
        );
        let expected =
            (length - 50..length + 10).map(|it| if it < length { (it % 251) as f32 } else { 0.0 });
        assert_eq!(got[0], expected.collect::<Vec<_>>(), "{}", name(device.as_ref()));
    }
}

#[test]
fn a_count_that_may_pass_24_bits_is_kept() {
    let mut options = Options::default();
    options.loop_limit = 1 << 30;
    for device in devices() {
        let mut b = Builder::default();
        let (count, start) = (element(&mut b, Element::I32), b.constant(0f32));
        let sum = b.count(count, &[start], None, |b, index, sum| {
            let term = b.convert(F32, index);
            vec![b.add(sum[0], term)]
        });
        let module = b.finish(vec![Output::floats(1)], sum);
        let got = launch_with(
            device.as_ref(),
            options,
            module,
            4,
            &[],
            &[Elements::I32(&[-5, 0, 1, 100])],
        );
        assert_eq!(got[0], [0.0, 0.0, 0.0, 4950.0]);
    }
}

#[test]
fn ordinary_indices_are_plain_float_arithmetic() {
    let size = |side: i64, index: fn(&mut Builder, [Value; 3]) -> Value| {
        let mut b = Builder::default();
        let input = b.input(Element::F32, 1, MAX_EXACT);
        let [x, y, width] =
            [Ambient::Cell(Axis::X), Ambient::Cell(Axis::Y), Ambient::Size(Axis::X)].map(|it| {
                let value = b.ambient(it);
                b.promise(value, Some(Bounds { min: 0, max: side }));
                value
            });
        let index = index(&mut b, [x, y, width]);
        let loaded = b.op(Op::Load(input, [index].into_iter().collect()));
        prepared_size(b, loaded, &Capabilities::floats_only()) - 1
    };
    let flat = |b: &mut Builder, [x, y, width]: [Value; 3]| {
        let row = b.mul(y, width);
        b.add(row, x)
    };
    assert_eq!(size(1024, flat), 2);
    assert_eq!(size(16384, flat), 2, "an index too large for a float is too large for the array");
    assert_eq!(size(4096, |b, [x, ..]| b.shr(x, 1)), 2);
    assert_eq!(size(4096, |b, [x, ..]| b.and(x, 1)), 4);
    assert_eq!(size(4096, |b, [x, _, width]| b.rem(x, width)), 5);
}
