//! Emulated `F64` against the processor's, bit for bit.

use percell_backend_cpu::Cpu;
use percell_core::Builder;
use percell_core::backend::{Backend, Capabilities};
use percell_core::data::Element;
use percell_core::ir::Type::{F32, F64, I32, U32};
use percell_core::ir::*;

use crate::harness::*;
use crate::integers::word;

fn edges() -> Vec<f64> {
    let magnitudes = [
        0.0,
        f64::MIN_POSITIVE,
        1e-300,
        1e-46,
        0.1,
        0.5,
        1f64.next_down(),
        1.0,
        1f64.next_up(),
        1.5,
        3.0,
        16777217.0,
        2147483647.5,
        2147483648.0,
        4294967295.5,
        4294967296.0,
        4503599627370497.0,
        9007199254740991.0,
        9007199254740992.0,
        1.8446744073709552e19,
        1e25,
        3.4028235677973366e38,
        1e300,
        f64::MAX,
        f64::INFINITY,
    ];
    magnitudes.into_iter().flat_map(|it| [it, -it]).chain([f64::NAN]).collect()
}

fn operands() -> Vec<[f64; 2]> {
    let mut dice = Dice(1);
    let any = |it: &mut Dice| f64::from_bits(it.bits());
    let whole = |it: &mut Dice| it.up_to_bits(64) as f64 * it.pick(&[1.0, -1.0]);
    // Few bits make ties, and close exponents make cancellation.
    let sparse = |it: &mut Dice| {
        let fraction = it.bits() & it.bits() & it.bits() & (u64::MAX << it.below(53));
        let fraction = if it.below(4) == 0 { !fraction } else { fraction };
        f64::from_bits(it.bits() << 63 | (1000 + it.below(70)) << 52 | fraction & ((1 << 52) - 1))
    };
    let close = |it: &mut Dice| {
        let x = sparse(it);
        [x, -f64::from_bits(x.to_bits() + it.up_to_bits(54))]
    };
    let lists = [
        pairs(&edges()),
        dice.list(300, |it| [any(it), any(it)]),
        dice.list(600, |it| [whole(it), whole(it)]),
        dice.list(1500, |it| [sparse(it), sparse(it)]),
        dice.list(300, close),
    ];
    lists.concat().into_iter().filter(|it| !it.iter().any(|x| x.is_subnormal())).collect()
}

/// Checks `build` on operands that come from tables. An `F64` result is compared with a third table
/// on the device, which leaves only its sign to be read.
#[track_caller]
fn check(build: impl Fn(&mut Builder, [Value; 2]) -> Value, expected: impl Fn([f64; 2]) -> Scalar) {
    let tiny = |it: Scalar| match it {
        Scalar::F64(x) => x != 0.0 && x.abs() <= f64::MIN_POSITIVE,
        Scalar::F32(x) => x.is_subnormal(),
        _ => false,
    };
    let cases: Vec<_> = operands().into_iter().filter(|&it| !tiny(expected(it))).collect();
    for device in devices() {
        let mut b = Builder::default();
        let cell = b.ambient(Ambient::Cell(Axis::X));
        let mut column = |of: &dyn Fn([f64; 2]) -> f64| {
            let table = b.table(F64, cases.iter().map(|&it| of(it).into()).collect());
            b.op(Op::LoadTable(table, cell))
        };
        let (operands, wanted) =
            ([0, 1].map(|i| column(&|it| it[i])), column(&|it| expected(it).to_f64()));
        let result = build(&mut b, operands);
        let (equal, shown) = match b.ty(result) {
            F64 => (b.eq(result, wanted), b.convert(F32, result)),
            F32 => (b.constant(true), result),
            _ => (b.constant(true), b.convert(U32, result)),
        };
        let [high, low] = halves(&mut b, shown);
        let yields = vec![b.convert(F32, equal), high, low];
        let module = b.finish(vec![Output::floats(3)], yields);
        let results = launch(device.as_ref(), module, cases.len(), &[], &[]);
        for (&case, got) in cases.iter().zip(results[0].chunks(3)) {
            let bits = (got[1] as u32) << 16 | got[2] as u32;
            let right = match expected(case) {
                Scalar::F64(x) if x.is_nan() => f32::from_bits(bits).is_nan(),
                Scalar::F64(x) => got[0] == 1.0 && (bits >> 31 == 1) == x.is_sign_negative(),
                Scalar::F32(x) => same(x, f32::from_bits(bits)),
                other => other.bits() == bits.into(),
            };
            let (name, expected) = (name(device.as_ref()), expected(case));
            assert!(right, "{name}: {case:?} gave {bits:#x}, not {expected}");
        }
    }
}

#[test]
fn comparisons() {
    use Comparison::*;
    for op in [Equal, NotEqual, Less, LessOrEqual] {
        check(
            |b, [x, y]| b.op(Op::Compare(op, x, y)),
            |[x, y]| eval::compare(op, x.into(), y.into()).into(),
        );
    }
}

#[test]
fn arithmetic() {
    use Binary::*;
    for op in [Add, Subtract, Multiply, Divide, Min, Max] {
        check(
            |b, [x, y]| b.op(Op::Binary(op, x, y)),
            |[x, y]| eval::binary(op, x.into(), y.into()),
        );
    }
}

#[test]
fn signs_and_rounding() {
    use Unary::*;
    for op in [Negate, Abs, Floor, Ceil, Trunc, IsNan] {
        check(|b, [x, _]| b.op(Op::Unary(op, x)), |[x, _]| eval::unary(op, x.into()));
    }
}

#[test]
fn conversions() {
    for to in [I32, U32, F32] {
        check(|b, [x, _]| b.convert(to, x), |[x, _]| eval::convert(to, x.into()));
        let there_and_back = |b: &mut Builder, [x, _]: [_; 2]| {
            let narrow = b.convert(to, x);
            b.convert(F64, narrow)
        };
        let flushed = |x: f64| if (x as f32).is_subnormal() { f64::MIN_POSITIVE } else { x };
        check(there_and_back, |[x, _]| match flushed(x) {
            f64::MIN_POSITIVE => f64::MIN_POSITIVE.into(),
            _ => eval::convert(to, x.into()).to_f64().into(),
        });
    }
    check(
        |b, [x, _]| b.call(Intrinsic::Wrap, &[x]),
        |[x, _]| ((x % 4294967296.0) as i64 as i32).into(),
    );
}

#[test]
fn remainders() {
    check(|b, it| b.call(Intrinsic::Fmod, &it), |[x, y]| (x % y).into());
    for divisor in [4294967296.0, -2.0, 2147483647.0, 7.0, 0.1] {
        let build = |b: &mut Builder, [x, _]: [_; 2]| {
            let divisor = b.constant(divisor);
            b.call(Intrinsic::Fmod, &[x, divisor])
        };
        check(build, |[x, _]| (x % divisor).into());
    }
}

/// The operands' ranges choose among the methods.
#[test]
fn remainders_of_whole_products() {
    let cases = Dice(2).list(1500, |it| [word(it), word(it), word(it)]);
    let divisors = [Some(2.0), Some(4294967296.0), Some(2f64.powi(40)), Some(1000003.0), None];
    for (shift, fixed) in [0u32, 12].into_iter().flat_map(|shift| divisors.map(|it| (shift, it))) {
        let build = |b: &mut Builder, [x, y, z]: [Value; 3]| {
            let (x, y, z) = (b.bitcast(I32, x), b.shr(y, shift), b.max(z, 1u32));
            let [x, y, z] = [x, y, z].map(|it| b.convert(F64, it));
            let operands = [b.mul(x, y), fixed.map_or(z, |it| b.constant(it))];
            let remainder = b.call(Intrinsic::Fmod, &operands);
            let (low, rounded) = (b.call(Intrinsic::Wrap, &[remainder]), b.convert(F32, remainder));
            let rounded = b.bitcast(I32, rounded);
            b.add(low, rounded)
        };
        let expected = cases.iter().map(|&[x, y, z]| {
            let remainder =
                f64::from(x as i32) * f64::from(y >> shift) % fixed.unwrap_or(z.max(1).into());
            (remainder as i64 as u32).wrapping_add((remainder as f32).to_bits())
        });
        let expected: Vec<_> = expected.collect();
        for device in models() {
            let right = map_words(device.as_ref(), &cases, build) == expected;
            assert!(right, "{}: {shift}, {fixed:?}", name(device.as_ref()));
        }
    }
}

/// Steps a generator whose state is an `F64`, from uniforms and through a branch and a local array.
fn generate(device: &dyn Backend, uniforms: [f64; 2]) -> Vec<f32> {
    let mut b = Builder::default();
    let [factor, modulus] = [(); 2].map(|()| b.uniform(F64));
    let (cell, count) = (b.ambient(Ambient::Cell(Axis::X)), b.constant(20));
    let (history, seed) = (b.local(F64, 20, None), b.convert(F64, cell));
    b.count(count, &[seed], None, |b, index, state| {
        let zero = b.eq(state[0], 0f64);
        let next = b.if_else(
            zero,
            |_| vec![factor],
            |b| {
                let product = b.mul(state[0], factor);
                vec![b.call(Intrinsic::Fmod, &[product, modulus])]
            },
        );
        b.store(history, index, next[0]);
        next
    });
    let chosen = b.op(Op::LoadLocal(history, cell));
    let bits = b.call(Intrinsic::Wrap, &[chosen]);
    let yields = halves(&mut b, bits).to_vec();
    launch(device, b.finish(vec![Output::floats(2)], yields), 22, &uniforms.map(Scalar::F64), &[])
        .remove(0)
}

#[test]
fn uniforms_branches_loops_and_arrays() {
    let uniforms = [25214903917.0, 281474976710597.0];
    for gpu in gpus() {
        assert_eq!(generate(gpu.as_ref(), uniforms), generate(&Cpu::default(), uniforms));
    }
}

#[test]
fn generators_are_short() {
    let size = |capabilities: Capabilities, factor: f64, increment: f64, modulus: Option<f64>| {
        let mut b = Builder::default();
        let state = element(&mut b, Element::I32);
        let state = b.and(state, i32::MAX);
        let state = b.convert(F64, state);
        let mut next = b.mul(state, factor);
        if increment != 0.0 {
            next = b.add(next, increment);
        }
        if let Some(modulus) = modulus.map(|it| b.constant(it)) {
            next = b.call(Intrinsic::Fmod, &[next, modulus]);
        }
        let next = b.call(Intrinsic::Wrap, &[next]);
        let result = b.convert(F32, next);
        prepared_size(b, result, &capabilities)
    };
    let sizes =
        [Capabilities::default(), Capabilities::shader(), Capabilities::floats_only()].map(|it| {
            [
                size(it.clone(), 48271.0, 0.0, Some(2147483647.0)),
                size(it, 1103515245.0, 12345.0, None),
            ]
        });
    for (sizes, limit) in sizes.into_iter().zip([30, 100, 500]) {
        assert!(sizes.iter().all(|&it| it < limit), "{sizes:?}");
    }
}
