//! Tries a profile on a context, since what a driver says it can do is not evidence.
//!
//! One small kernel goes the whole way that any other would. It copies floats of every exponent,
//! reads a wrapped array backwards, divides, compares with NaN and stores to a local array, in
//! rows wider than a coarse `gl_FragCoord` can count.

use std::sync::Arc;

use percell_core::backend::{Array, Data, Launch, Program, Target};
use percell_core::data::{Element, Elements, Shape};
use percell_core::ir::*;
use percell_core::{Builder, Error, ErrorKind, Result};

use crate::Tier;
use crate::context::Context;
use crate::gl::Info;
use crate::kernel::Kernel;
use crate::profile::{Encoding, Profile};
use crate::program::Compiled;

const WIDEST: usize = 1367;
const ROWS: usize = 4;
/// What core assumes of a GPU's division.
const DIVISION_ULPS: u32 = 3;

/// Dividends and divisors, in the first cells, with which only a whole IEEE 754 gets by.
const SPECIAL: [(f32, f32); 6] = [
    (f32::NAN, 1.0),
    (f32::INFINITY, f32::INFINITY),
    (f32::NEG_INFINITY, 2.0),
    (-0.0, 1.0),
    (1.0, 0.0),
    (0.0, 0.0),
];

/// What the self-test found out about a profile that works.
#[derive(Clone, Copy, Debug)]
pub struct Findings {
    /// Whether NaN, the infinities and -0 work.
    pub special_values: bool,
    /// What [`Profile::computed_stores`] should be.
    pub computed_stores: bool,
}

fn failure(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unavailable, reason)
}

/// Refuses a GPU on which no tier can work.
pub fn check_precision(info: &Info) -> Result<()> {
    match info.highp {
        Some((23.., 127..)) => Ok(()),
        Some((bits, range)) => Err(failure(format!(
            "its fragment shaders' `highp` is short of f32: {bits} bits of precision, up to 2^{range}"
        ))),
        None => Err(failure("its fragment shaders have no `highp` floats")),
    }
}

/// Refuses a profile that the driver doesn't even claim.
pub fn check_claims(info: &Info, Profile { tier, encoding, limits, .. }: Profile) -> Result<()> {
    let (es3, (major, minor)) = (info.version >= (3, 0), tier.version());
    let samples_floats = es3 || info.has("GL_OES_texture_float");
    let draws_floats = ["GL_EXT_color_buffer_float", "GL_CHROMIUM_color_buffer_float_rgba"]
        .iter()
        .any(|it| info.has(it));
    let lack = match encoding {
        _ if info.version < tier.version() => &format!("OpenGL ES {major}.{minor}"),
        Encoding::Floats | Encoding::FloatArguments if !samples_floats => "float textures",
        Encoding::Floats if es3 && !draws_floats => "float render targets",
        Encoding::Buffers if limits.storage_blocks < 2 => "storage blocks",
        _ => return Ok(()),
    };
    Err(failure(format!("the driver has no {lack}")))
}

/// Runs the self-test.
pub fn run(context: &Arc<Context>, profile: Profile) -> Result<Findings> {
    let width = (profile.limits.side / 3).min(WIDEST);
    let cells = width * ROWS;
    let (mut dividends, mut divisors): (Vec<f32>, Vec<f32>) =
        (0..cells as u32).map(operands).unzip();
    for (at, (dividend, divisor)) in SPECIAL.into_iter().enumerate().take(cells) {
        (dividends[at], divisors[at]) = (dividend, divisor);
    }
    let mut backwards: Vec<f32> = divisors.iter().rev().copied().collect();
    // Too long for one row, so that it wraps.
    backwards.resize(cells.max(profile.limits.side + 1), 0.0);

    let array = |lengths: &[usize], values| Array {
        shape: Shape::new(lengths).expect("the shape is small"),
        data: Data::Host(Elements::F32(values)),
    };
    let inputs = [array(&[ROWS, width], &dividends), array(&[backwards.len()], &backwards)];
    let program = Compiled::new(context.clone(), Kernel::new(module(profile.tier, width), profile));
    let mut results = vec![[0.0f32; 3]; cells];
    let launch = Launch::new([width as u32, ROWS as u32, 1], &[], &inputs);
    program.run_into(&launch, &mut [Target::Floats(results.as_flattened_mut())])?;

    let mut findings = Findings { special_values: true, computed_stores: profile.computed_stores };
    for (at, [copy, quotient, flags]) in results.into_iter().enumerate() {
        let store_was_lost = flags < 0.0;
        findings.computed_stores &= !store_was_lost;
        let result = [copy, quotient, if store_was_lost { -1.0 - flags } else { flags }];
        match check_cell(at, dividends[at], divisors[at], result) {
            // Only OpenGL ES 2.0 may lack them.
            Err(_) if at < SPECIAL.len() && !profile.tier.has_integers() => {
                findings.special_values = false
            }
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

fn check_cell(
    at: usize,
    dividend: f32,
    divisor: f32,
    [copy, quotient, flags]: [f32; 3],
) -> Result<()> {
    let near = |got: f32, want: f32, ulps| {
        let ulps = if want.is_normal() { ulps } else { 0 };
        (got.is_nan() && want.is_nan()) || got.to_bits().abs_diff(want.to_bits()) <= ulps
    };
    let want = dividend / divisor;
    let position = flags.floor();
    let fault = if !near(copy, dividend, 0) {
        format!("round trip: {dividend:e} came back as {copy:e}")
    } else if position != at as f32 {
        format!("addressing: cell {at} took itself for cell {position}")
    } else if !near(quotient, want, DIVISION_ULPS) {
        format!("division: {dividend:e} / {divisor:e} gave {quotient:e}")
    } else if flags - position
        != if want.is_nan() {
            0.75
        } else if want < 9.0 {
            0.0
        } else {
            0.25
        }
    {
        format!("NaN: {want:e} compared wrongly")
    } else {
        return Ok(());
    };
    Err(failure(format!("it failed the self-test of {fault}")))
}

/// The kernel. It is written in what the tier has, so that core corrects none of it.
fn module(tier: Tier, width: usize) -> Module {
    let mut b = Builder::default();
    let whole = if tier.has_integers() { Type::I32 } else { Type::F32 };
    let [x, y] = [Axis::X, Axis::Y].map(|axis| match tier.has_integers() {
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
    if tier.has_integers() {
        let (kept, mirrored) = (stores_by_index(&mut b, x), b.sub(-1.0f32, flags));
        flags = b.select(kept, flags, mirrored);
    }
    b.finish(vec![Output::Floats(3)], vec![dividend, quotient, flags])
}

/// Whether each cell can set its own element of a local array, too long to become selects.
fn stores_by_index(b: &mut Builder, x: Value) -> Value {
    let local = b.local(Type::I32, 32, None);
    let (unset, index) = (b.constant(-1), b.and(x, 31));
    b.fill(local, unset);
    b.store(local, index, x);
    // The same index, but not so that a compiler can skip the array.
    let size = b.ambient(Ambient::Size(Axis::Y));
    let nothing = b.sub(size, ROWS as i32);
    let index = b.add(index, nothing);
    let found = b.op(Op::LoadLocal(local, index));
    b.eq(found, x)
}
