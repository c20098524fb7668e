//! The self-test of the expressions that fast math gets wrong, for each pair of some special numbers.

use percell_core::backend::{Array, Capabilities, Data, Launch, Program, Target};
use percell_core::data::{Element, Elements, Shape};
use percell_core::ir::*;
use percell_core::passes::{Options, prepare};
use percell_core::{Builder, Result};

use super::failure;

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

/// A kernel whose x and y choose `a` and `b`, and which has an output for each case.
pub fn module() -> Result<Module> {
    let mut builder = Builder::default();
    let numbers = builder.input(Element::F32, 1, NUMBERS.len() as u32);
    let [a, b] = [Axis::X, Axis::Y].map(|axis| {
        let index = builder.ambient(Ambient::Cell(axis));
        builder.op(Op::Load(numbers, [index][..].into()))
    });
    let results = CASES.iter().map(|(_, build, _)| build(&mut builder, a, b)).collect();
    let module = builder.finish(vec![Output::floats(4); CASES.len() / 4], results);
    prepare(module, &Capabilities::shader(), Options::default())
}

pub fn run(program: &dyn Program) -> Result<()> {
    let side = NUMBERS.len();
    let shape = Shape::new(&[side]).expect("the shape is small");
    let inputs = [Array::new(shape, Data::Host(Elements::F32(&NUMBERS)))];
    let results = program.run(&Launch::new([side as u32, side as u32, 1], &[], &inputs))?;
    for (result, cases) in results.iter().zip(CASES.chunks(4)) {
        let mut cells = vec![[0.0f32; 4]; side * side];
        result.read(Target::new(cells.as_flattened_mut()))?;
        for (at, cell) in cells.into_iter().enumerate() {
            let (a, b) = (NUMBERS[at % side], NUMBERS[at / side]);
            for (got, (text, _, expected)) in cell.into_iter().zip(cases) {
                let want = expected(a, b);
                if got.to_bits() != want.to_bits() && !(got.is_nan() && want.is_nan()) {
                    return Err(failure(format!(
                        "algebra: `{text}` gave {got:e} for {a:e} and {b:e}"
                    )));
                }
            }
        }
    }
    Ok(())
}
