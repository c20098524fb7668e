//! The self-test of floats and addressing.
//!
//! Its kernel copies floats of every exponent, reads a wrapped array backwards, divides, compares with
//! NaN and stores to a local array, in rows wider than a coarse `gl_FragCoord` can count.

use std::sync::Arc;

use percell_core::data::Element;
use percell_core::ir::*;
use percell_core::{Builder, Result};

use super::{Findings, failure, run};
use crate::{Device, Runtime};

const WIDEST: usize = 1367;
const ROWS: usize = 4;
/// What core assumes of a GPU's division.
const DIVISION_ULPS: u32 = 3;

/// Dividends and divisors, in the first cells, whose quotients need NaN, the infinities and -0.
const SPECIAL: [(f32, f32); 6] = [
    (f32::NAN, 1.0),
    (f32::INFINITY, f32::INFINITY),
    (f32::NEG_INFINITY, 2.0),
    (-0.0, 1.0),
    (1.0, 0.0),
    (0.0, 0.0),
];

pub async fn test(
    gpu: &Arc<Runtime<impl Device>>,
    integers: bool,
    max_row: usize,
) -> Result<Findings> {
    let width = (max_row / 3).min(WIDEST);
    let cells = width * ROWS;
    let (mut dividends, mut divisors): (Vec<f32>, Vec<f32>) =
        (0..cells as u32).map(operands).unzip();
    for (at, (dividend, divisor)) in SPECIAL.into_iter().enumerate().take(cells) {
        (dividends[at], divisors[at]) = (dividend, divisor);
    }
    let mut backwards: Vec<f32> = divisors.iter().rev().copied().collect();
    // The array is made too long for one row, so that it wraps.
    backwards.resize(cells.max(max_row + 1), 0.0);

    let arrays = [(&[ROWS, width][..], &dividends[..]), (&[backwards.len()], &backwards)];
    let results = run(gpu, module(integers, width), [width, ROWS], &arrays).await?;

    let mut findings = Findings { special_values: true, computed_stores: integers };
    for (at, &[copy, quotient, flags]) in results[0].as_chunks().0.iter().enumerate() {
        let store_was_lost = flags < 0.0;
        findings.computed_stores &= !store_was_lost;
        let result = [copy, quotient, if store_was_lost { -1.0 - flags } else { flags }];
        match check_cell(at, dividends[at], divisors[at], result) {
            Err(_) if at < SPECIAL.len() && !integers => findings.special_values = false,
            outcome => outcome?,
        }
    }
    Ok(findings)
}

/// A dividend and a divisor with scattered bits, whose quotient is a normal float.
fn operands(cell: u32) -> (f32, f32) {
    let scatter = |n: u32| (n ^ (n >> 7)).wrapping_mul(0x9e37_79b9) & 0x807f_ffff;
    let exponent = 1 + cell % 254;
    let divisor = scatter(cell + 77_777) | (exponent.clamp(32, 222) << 23);
    (f32::from_bits(scatter(cell) | (exponent << 23)), f32::from_bits(divisor))
}

fn check_cell(at: usize, dividend: f32, divisor: f32, result: [f32; 3]) -> Result<()> {
    let [copy, quotient, flags] = result;
    let near = |got: f32, want: f32, ulps| {
        let ulps = if want.is_normal() { ulps } else { 0 };
        (got.is_nan() && want.is_nan()) || got.to_bits().abs_diff(want.to_bits()) <= ulps
    };
    let want = dividend / divisor;
    let (position, if_number) = (flags.floor(), if want < 9.0 { 0.0 } else { 0.25 });
    let fault = if !near(copy, dividend, 0) {
        format!("round trip: {dividend:e} came back as {copy:e}")
    } else if position != at as f32 {
        format!("addressing: cell {at} took itself for cell {position}")
    } else if !near(quotient, want, DIVISION_ULPS) {
        format!("division: {dividend:e} / {divisor:e} gave {quotient:e}")
    } else if flags - position != if want.is_nan() { 0.75 } else { if_number } {
        format!("NaN: {want:e} compared wrongly")
    } else {
        return Ok(());
    };
    Err(failure(fault))
}

/// The kernel. It is written in what the device has, and is compiled without being prepared, so that
/// core corrects none of it.
fn module(integers: bool, width: usize) -> Module {
    let mut b = Builder::default();
    let whole = if integers { Type::I32 } else { Type::F32 };
    let [x, y] = [Axis::X, Axis::Y].map(|axis| match integers {
        true => b.ambient(Ambient::Cell(axis)),
        false => b.ambient(Ambient::Part(Part::Whole, Quantity::Cell(axis))),
    });
    let [dividends, divisors] = [2, 1].map(|rank| b.input(Element::F32, rank, MAX_EXACT));
    let row = b.mul(y, Scalar::of(whole, width as f64));
    let index = b.add(row, x);
    let from_end = b.sub(Scalar::of(whole, (width * ROWS - 1) as f64), index);

    let dividend = b.op(Op::Load(dividends, [y, x][..].into()));
    let divisor = b.op(Op::Load(divisors, [from_end][..].into()));
    let quotient = b.div(dividend, divisor);

    let (is_nan, is_small) = (b.is_nan(quotient), b.lt(quotient, 9.0f32));
    let (half, quarter) = (b.select(is_nan, 0.5f32, 0.0f32), b.select(is_small, 0.0f32, 0.25f32));
    let (position, flags) = (b.convert(Type::F32, index), b.add(half, quarter));
    let mut flags = b.add(position, flags);
    if integers {
        let (kept, mirrored) = (stores_by_index(&mut b, x), b.sub(-1.0f32, flags));
        flags = b.select(kept, flags, mirrored);
    }
    b.finish(vec![Output::floats(3)], vec![dividend, quotient, flags])
}

/// Whether each cell can set its own element of a local array, too long to become selects.
fn stores_by_index(b: &mut Builder, x: Value) -> Value {
    let local = b.local(Type::I32, 32, None);
    let (unset, index) = (b.constant(-1), b.and(x, 31));
    b.fill(local, unset);
    b.store(local, index, x);
    // The load's index is the same, but computed so that a compiler can't tell and skip the array.
    let size = b.ambient(Ambient::Size(Axis::Y));
    let nothing = b.sub(size, ROWS as i32);
    let index = b.add(index, nothing);
    let found = b.op(Op::LoadLocal(local, index));
    b.eq(found, x)
}
