//! Division by what cells share, and loops over a window.

use percell_backend_cpu::Cpu;
use percell_core::backend::{Backend, Capabilities, Launch, Storage};
use percell_core::data::ElementVec;
use percell_core::ir::*;
use percell_core::passes::{Options, prepare};
use percell_core::{Builder, Iteration};

fn prepared(mut b: Builder, integers: &[Value]) -> Module {
    let floats = integers.iter().map(|&it| b.convert(Type::F32, it)).collect();
    let module = b.finish(vec![Output::floats(integers.len() as u8)], floats);
    prepare(module, &Capabilities::default(), Options::default()).unwrap()
}

fn run(module: &Module, width: u32, uniforms: &[Scalar]) -> Vec<f32> {
    let program = Cpu::default().compile(module.clone()).unwrap();
    match program.run(&Launch::new([width, 1, 1], uniforms, &[])).unwrap().pop() {
        Some(Storage::Host(ElementVec::F32(floats))) => floats,
        other => panic!("{other:?}"),
    }
}

/// Each dividend is on one side of a multiple, among the largest that its range allows.
#[test]
fn a_variable_divisor_needs_no_integer_division() {
    for (most, is_shared) in [(1 << 21, true), (1 << 21, false), (i32::MAX, true)] {
        let mut b = Builder::default();
        let (x, multiple, mut divisor) =
            (b.ambient(Ambient::Cell(Axis::X)), b.uniform(Type::I32), b.uniform(Type::I32));
        let near = b.sub(multiple, x);
        let above = b.max(near, -most);
        let dividend = b.min(above, most);
        if !is_shared {
            let zero = b.shr(x, 8);
            divisor = b.add(divisor, zero);
        }
        let results = [b.div(dividend, divisor), b.rem(dividend, divisor)];
        let module = prepared(b, &results);
        let divides =
            |it| matches!(module.op(it), Some(Op::Binary(Binary::Divide | Binary::Remainder, ..)));
        assert!(!module.values().any(|it| module.ty(it).is_integer() && divides(it)), "{module}");

        for divisor in (-300..300).chain([65_537, (1 << 21) - 1, (1 << 24) + 1, i32::MAX, i32::MIN])
        {
            for multiple in
                [1, -1].map(|sign| sign * (most - most.checked_rem(divisor).unwrap_or(0)))
            {
                let expected = (0..2).flat_map(|x| {
                    let dividend = (multiple - x).clamp(-most, most);
                    [
                        dividend.checked_div(divisor).unwrap_or(0),
                        dividend.checked_rem(divisor).unwrap_or(dividend),
                    ]
                });
                let expected: Vec<_> = expected.map(|it| it as f32).collect();
                assert_eq!(
                    run(&module, 2, &[multiple.into(), divisor.into()]),
                    expected,
                    "{multiple} / {divisor}"
                );
            }
        }
    }
}

/// `for (let i = x - 2; i <= x + 2; i++) sum += i * i`
#[test]
fn a_window_has_a_constant_count_and_is_unrolled() {
    let mut b = Builder::default();
    let x = b.ambient(Ambient::Cell(Axis::X));
    b.promise(x, Some(Bounds { min: 0, max: 1023 }));
    let (first, last, zero) = (b.sub(x, 2), b.add(x, 2), b.constant(0));
    let sum = b.repeat(&[first, zero], Some(2000), |b, state| {
        let square = b.mul(state[0], state[0]);
        let next = vec![b.add(state[0], 1), b.add(state[1], square)];
        Iteration { repeat: b.le(state[0], last), next, results: vec![state[1]] }
    });
    let module = prepared(b, &sum);
    assert!(!module.body().any(&Statement::is_loop), "{module}");
    assert_eq!(run(&module, 3, &[]), [10.0, 15.0, 30.0]);
}
