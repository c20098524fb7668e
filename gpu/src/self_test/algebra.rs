//! The self-test of the expressions that fast math gets wrong, for each pair of some special numbers.

use std::sync::Arc;

use percell_core::backend::Capabilities;
use percell_core::data::Element;
use percell_core::ir::*;
use percell_core::passes::{Options, prepare};
use percell_core::{Builder, Result};

use super::{failure, run};
use crate::{Device, Runtime};

const NUMBERS: [f32; 9] =
    [0.0, -0.0, 1.0, -0.25, 4.0, (1u64 << 40) as f32, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

/// An expression: how it is written, how it is built, and what it is.
type Case = (&'static str, fn(&mut Builder, Value, Value) -> Value, fn(f32, f32) -> f32);

#[rustfmt::skip]
#[expect(clippy::eq_op, reason = "those are the cases")]
const CASES: [Case; 12] = [
    ("a * 0", |k, a, _| k.mul(a, 0.0f32), |a, _| a * 0.0),
    ("a + 0", |k, a, _| k.add(a, 0.0f32), |a, _| a + 0.0),
    ("a - a", |k, a, _| k.sub(a, a), |a, _| a - a),
    ("a + b - a", |k, a, b| { let it = k.add(a, b); k.sub(it, a) }, |a, b| a + b - a),
    ("-(a - b)", |k, a, b| { let it = k.sub(a, b); k.neg(it) }, |a, b| -(a - b)),
    ("a < b ? a : b", |k, a, b| { let it = k.lt(a, b); k.select(it, a, b) }, |a, b| if a < b { a } else { b }),
    ("a == b ? a : b", |k, a, b| { let it = k.eq(a, b); k.select(it, a, b) }, |a, b| if a == b { a } else { b }),
    ("a <= b ? -0 : NaN", |k, a, b| { let it = k.le(a, b); k.select(it, -0.0f32, f32::NAN) }, |a, b| if a <= b { -0.0 } else { f32::NAN }),
    ("a != a ? b : 1", |k, a, b| { let it = k.ne(a, a); k.select(it, b, 1.0f32) }, |a, b| if a != a { b } else { 1.0 }),
    ("ceil(a)", |k, a, _| k.ceil(a), |a, _| a.ceil()),
    ("sqrt(a)", |k, a, _| k.sqrt(a), |a, _| a.sqrt()),
    ("a / b", |k, a, b| k.div(a, b), |a, b| a / b),
];

/// Tests the expressions that fast math gets wrong, on a device that has integers.
pub async fn algebra(runtime: &Arc<Runtime<impl Device>>) -> Result<()> {
    // The kernel's x and y choose `a` and `b`, and it has a component for each case.
    let mut builder = Builder::default();
    let numbers = builder.input(Element::F32, 1, NUMBERS.len() as u32);
    let [a, b] = [Axis::X, Axis::Y].map(|axis| {
        let index = builder.ambient(Ambient::Cell(axis));
        builder.op(Op::Load(numbers, [index][..].into()))
    });
    let results = CASES.iter().map(|(_, build, _)| build(&mut builder, a, b)).collect();
    let module = builder.finish(vec![Output::floats(4); CASES.len() / 4], results);
    let (module, side) =
        (prepare(module, &Capabilities::shader(), Options::default())?, NUMBERS.len());
    let outputs = run(runtime, module, [side; 2], &[(&[side], &NUMBERS)]).await?;
    for (output, cases) in outputs.iter().zip(CASES.chunks(4)) {
        for (at, cell) in output.chunks(4).enumerate() {
            let (a, b) = (NUMBERS[at % side], NUMBERS[at / side]);
            for (got, (text, _, expected)) in cell.iter().zip(cases) {
                let want = expected(a, b);
                if got.to_bits() != want.to_bits() && !(got.is_nan() && want.is_nan()) {
                    let fault = format!("algebra: `{text}` gave {got:e} for {a:e} and {b:e}");
                    return Err(failure(fault));
                }
            }
        }
    }
    Ok(())
}
