//! Finds what is decided in the middle of a region, how far that holds, and the module that is left.

use crate::Builder;
use crate::analysis::ranges::Simplification::{Constant, Operand, Wrapped};
use crate::analysis::ranges::{LaunchBounds, Ranges, Region, Simplification};
use crate::backend::Launch;
use crate::ir::*;
use crate::passes::rewrite::{Rewriter, Rule};

#[derive(Clone, Copy, PartialEq)]
enum Decision {
    Simplify(Simplification),
    InBounds,
}

/// What is known besides where the cells are.
#[derive(Clone, Copy)]
pub(super) enum Known<'a> {
    Nothing,
    /// The shapes of a launch's arrays. Loads that are in bounds then go to views.
    Shapes(&'a Launch<'a>),
    Bounds(&'a LaunchBounds),
}

/// Narrows `region` to where the result is right.
pub(super) fn run(
    module: &Module,
    middle: &Region,
    region: &mut Region,
    known: Known<'_>,
) -> Module {
    let decisions = decide(module, middle, known);
    *region = grow(middle.clone(), region, |larger| {
        let mut pairs = decisions.iter().zip(decide(module, larger, known));
        pairs.all(|(&inner, outer)| inner.is_none() || inner == outer)
    });

    let mut rewriter = Rewriter::new(module, Apply { decisions, known });
    for input in module.inputs().iter().filter(|_| matches!(known, Known::Shapes(_))) {
        rewriter.builder.input(input.element, 1, input.max_elements);
    }
    rewriter.finish()
}

/// What is decided of each value throughout a region.
fn decide(module: &Module, region: &Region, known: Known<'_>) -> Vec<Option<Decision>> {
    let ranges = match known {
        Known::Bounds(bounds) => Ranges::bounded(module, region, bounds),
        _ => Ranges::within(module, region),
    };
    let decision = |value| match module.op(value)? {
        Op::Load(input, indices) if let Known::Shapes(launch) = known => {
            let mut pairs = indices.iter().zip(launch.inputs[input.index()].shape.iter());
            let fits = |(&index, &length)| ranges.get(index).is_within(0.0, length as f64 - 1.0);
            pairs.all(fits).then_some(Decision::InBounds)
        }
        // The library pins a float with a `max` that never bites, against a shader compiler's regrouping.
        Op::Binary(Binary::Max, ..)
            if matches!(known, Known::Bounds(_)) && module.ty(value).is_float() =>
        {
            None
        }
        op => Simplification::of(module, op, |it| ranges.get(it)).map(Decision::Simplify),
    };
    module.values().map(decision).collect()
}

/// Grows each side of `region` toward `limit`. It leaves the least margin, of 0 or a power of two,
/// for which `holds` is true.
fn grow(mut region: Region, limit: &Region, holds: impl Fn(&Region) -> bool) -> Region {
    if holds(limit) {
        return limit.clone();
    }
    for (axis, is_start) in (0..3).flat_map(|axis| [(axis, true), (axis, false)]) {
        let (inner, outer) = (region[axis].clone(), &limit[axis]);
        let room = if is_start { inner.start - outer.start } else { outer.end - inner.end };
        let margins = [0].into_iter().chain((0..31).map(|it| 1 << it));
        let mut candidates = margins.take_while(|&it| it < room).map(|margin| {
            let mut larger = region.clone();
            larger[axis] = match is_start {
                true => outer.start + margin..inner.end,
                false => inner.start..outer.end - margin,
            };
            larger
        });
        region = candidates.find(&holds).unwrap_or(region);
    }
    region
}

struct Apply<'a> {
    decisions: Vec<Option<Decision>>,
    known: Known<'a>,
}

impl Rule for Apply<'_> {
    fn compute(rewriter: &mut Rewriter<'_, Self>, value: Value, op: &Op) -> Option<Value> {
        let (source, decision) = (rewriter.source, rewriter.rule.decisions[value.index()]?);
        let integer = |bits: i32| Scalar::from_bits(source.ty(value), bits.cast_unsigned().into());
        Some(match (decision, op, rewriter.rule.known) {
            (Decision::Simplify(Constant(scalar)), ..) => rewriter.builder.constant(scalar),
            (Decision::Simplify(Operand(operand)), ..) => rewriter.get(operand),
            (Decision::Simplify(Wrapped { quotient, .. }), &Op::Binary(operator, a, by), _) => {
                let ([a, by], b) = ([a, by].map(|it| rewriter.get(it)), &mut rewriter.builder);
                let divisor = if operator == Binary::And { b.add(by, integer(1)) } else { by };
                let multiple = b.mul(divisor, integer(quotient.cast_signed()));
                b.sub(a, multiple)
            }
            (Decision::InBounds, Op::Load(input, indices), Known::Shapes(launch)) => {
                let indices = rewriter.get_all(indices.iter().copied());
                let shape = &launch.inputs[input.index()].shape;
                let position = flatten(&mut rewriter.builder, &indices, shape);
                let view = InputId(input.0 + source.inputs().len() as u32);
                rewriter.builder.op(Op::Load(view, [position][..].into()))
            }
            _ => unreachable!("a decision suits its operation"),
        })
    }
}

/// The position of an element among all of its array's.
fn flatten(b: &mut Builder, indices: &[Value], shape: &[usize]) -> Value {
    let mut position = indices[0];
    for (&index, &length) in indices.iter().zip(shape).skip(1) {
        let length = b.constant(length as i32);
        position = split_number(b.module(), position, index, length).unwrap_or_else(|| {
            let row = b.mul(position, length);
            b.add(row, index)
        });
    }
    position
}

/// The number that gives this quotient and remainder when it is divided by `divisor`.
fn split_number(module: &Module, quotient: Value, rest: Value, divisor: Value) -> Option<Value> {
    let &Op::Binary(Binary::Remainder, number, by) = module.op(rest)? else { return None };
    let divided = Op::Binary(Binary::Divide, number, divisor);
    (by == divisor && *module.op(quotient)? == divided).then_some(number)
}
