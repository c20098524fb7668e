//! The kernels for one stage of a reduction, which makes each row [`FAN_IN`] times shorter.
//!
//! Cell `x` combines elements `x`, `x + width`, `x + 2 * width` and so on of its row, in a balanced
//! tree. So neighbouring cells read neighbouring elements, and the tree depends only on the row's
//! length. With a fan-in of 4, a stage of a sum would be:
//!
//! ```text
//! out[y][x] = (in[y][x] + in[y][x + width]) + (in[y][x + 2 * width] + in[y][x + 3 * width])
//! ```
//!
//! In a row's last stage it becomes one cell, and the grid loses an axis.
//!
//! In a long flat array those elements would be far apart, and would push each other out of the cache. So
//! it is first taken as rows of [`STRIP`], and its stages go down the columns until one row is left.

use std::ops::Range;

use percell_core::Builder;
use percell_core::ir::{Axis, Binary, Op, Type, Value};
use percell_signature::{Extent, F64_EXACT, Forecast, Translation, Values};

use super::{FAN_IN, Scope};
use crate::builtin::{ArrayInput, Builtin, KernelWriter, sum_bound, widened};

pub const STRIP: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub task: Task,
    pub goes_down: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Task {
    Sum,
    /// The least or the greatest.
    Extreme(Binary),
    /// The first stage of a search, whose later ones find the least index. A second array has the
    /// element that is sought in the whole, or one for each row.
    Find(Scope),
}

impl Builtin for Stage {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let array = w.array(0, if matches!(self.task, Task::Sum) { FAN_IN } else { 1 });
        let slice =
            if self.goes_down { Slice::down(&mut w, array) } else { Slice::across(&mut w, array) };
        match self.task {
            Task::Sum => sum(w, slice),
            Task::Extreme(op) => extreme(w, slice, op),
            Task::Find(scope) => find(w, slice, scope),
        }
    }

    fn reads_once(&self) -> bool {
        true
    }
}

/// The elements that one cell combines: `first`, `first + stride` and so on, in a dimension of `array`.
struct Slice {
    array: ArrayInput,
    /// The indices before that dimension's, and any after it.
    row: Vec<Value>,
    column: Option<Value>,
    length: Value,
    first: Value,
    stride: Value,
}

impl Slice {
    fn across(w: &mut KernelWriter<'_>, array: ArrayInput) -> Self {
        let last = array.rank - 1;
        let (first, stride, row_axes) =
            match w.observer.exceeds(Extent::Length(array.position, last), FAN_IN) {
                true => (w.cell(Axis::X), w.size(Axis::X), &Axis::ALL[1..]),
                false => (w.b.constant(0), w.b.constant(1), &Axis::ALL[..]),
            };
        let row = row_axes[..last.into()].iter().rev().map(|&axis| w.cell(axis)).collect();
        Self { row, column: None, length: w.length(&array, last), first, stride, array }
    }

    fn down(w: &mut KernelWriter<'_>, array: ArrayInput) -> Self {
        let ([x, y], length) = ([Axis::X, Axis::Y].map(|it| w.cell(it)), w.length(&array, 0));
        let (stride, column) = if array.rank == 1 { (STRIP, None) } else { (1, Some(x)) };
        let start = w.b.mul(y, (FAN_IN * stride) as i32);
        let first = if column.is_none() { w.b.add(start, x) } else { start };
        Self { row: Vec::new(), column, length, first, stride: w.b.constant(stride as i32), array }
    }

    /// The index of the cell's `k`th element, which may be past the end.
    fn index(&self, b: &mut Builder, k: usize) -> Value {
        let offset = b.mul(self.stride, k as i32);
        b.add(self.first, offset)
    }

    fn load(&self, w: &mut KernelWriter<'_>, index: Value) -> Value {
        w.load(&self.array, &[&self.row[..], &[index], self.column.as_slice()].concat())
    }

    /// The cell's `k`th element, or `filler` if that is past the end.
    fn element_or(&self, w: &mut KernelWriter<'_>, k: usize, filler: Value) -> Value {
        let index = self.index(&mut w.b, k);
        let (is_inside, element) = (w.b.lt(index, self.length), self.load(w, index));
        w.b.select(is_inside, element, filler)
    }
}

/// Combines `leaves` in a balanced tree. `combine` is also told how many leaves its operands cover.
fn tree(
    w: &mut KernelWriter<'_>,
    leaves: Range<usize>,
    leaf: &impl Fn(&mut KernelWriter<'_>, usize) -> Value,
    combine: &impl Fn(&mut Builder, [Value; 2], usize) -> Value,
) -> Value {
    if leaves.len() == 1 {
        return leaf(w, leaves.start);
    }
    let middle = leaves.start + leaves.len() / 2;
    let halves = [leaves.start..middle, middle..leaves.end].map(|it| tree(w, it, leaf, combine));
    combine(&mut w.b, halves, leaves.len())
}

fn sum(mut w: KernelWriter<'_>, slice: Slice) -> Translation {
    let values = slice.array.values;
    // A load past the end gives 0 by itself. But Mesa regroups a sum of bare loads, which changes its
    // last bits, so each term is still selected.
    let zero = w.b.number(slice.array.ty, 0.0);
    let term = |w: &mut KernelWriter<'_>, k| slice.element_or(w, k, zero);
    let add = |b: &mut Builder, operands: [Value; 2], terms| {
        let ty = widened(b.ty(operands[0]), sum_bound(values, terms));
        let [left, right] = operands.map(|it| b.convert(ty, it));
        b.add(left, right)
    };
    let mut total = tree(&mut w, 0..FAN_IN, &term, &add);
    if values.fractions && values.wide {
        total = round_fraction(&mut w.b, total);
    }
    w.finish(&[(&[total], sum_bound(values, FAN_IN).wide)], forecast(values, FAN_IN))
}

/// A double as a kernel's result: a whole number is kept if an `f32` reaches it, and all else is rounded.
fn round_fraction(b: &mut Builder, number: Value) -> Value {
    let (floor, single) = (b.floor(number), b.convert(Type::F32, number));
    let (magnitude, rounded) = (b.abs(single), b.convert(Type::F64, single));
    let (is_whole, is_finite) = (b.eq(floor, number), b.le(magnitude, f32::MAX));
    let is_kept = b.and(is_whole, is_finite);
    b.select(is_kept, number, rounded)
}

fn extreme(mut w: KernelWriter<'_>, slice: Slice, op: Binary) -> Translation {
    // The first element stands in for those past the end, as repeating it changes nothing. A cell
    // that has none takes the last of all.
    let (values, last) = (slice.array.values, w.b.sub(slice.length, 1));
    let first = w.b.min(slice.first, last);
    let first = slice.load(&mut w, first);
    let element = |w: &mut KernelWriter<'_>, k| slice.element_or(w, k, first);
    let choose = |b: &mut Builder, [left, right]: [Value; 2], _| b.op(Op::Binary(op, left, right));
    let extreme = tree(&mut w, 0..FAN_IN, &element, &choose);
    w.finish(&[(&[extreme], values.wide)], forecast(values, 1))
}

/// What a stage gives that adds `terms` elements of an array of the class `values`.
fn forecast(values: Values, terms: usize) -> Forecast {
    let bound = move |values: Values| match sum_bound(values, terms) {
        sum if sum.fractions => (!sum.wide).then_some(sum),
        sum => (sum.range().magnitude() <= F64_EXACT).then_some(sum),
    };
    let forecast = Forecast::new(vec![bound(values)]);
    if values.fractions {
        return forecast;
    }
    forecast.refined_by(move |survey| vec![survey.glance(0).and_then(bound)])
}

/// Gives the index of a cell's first element that is the one sought, or NaN. A cell that has none
/// gives a number that is above every index.
fn find(mut w: KernelWriter<'_>, slice: Slice, scope: Scope) -> Translation {
    let sought = w.array(1, 1);
    // An extreme that is a fraction was rounded to the sought array's type, so its elements must be too.
    let ty = if sought.values.fractions { sought.ty } else { slice.array.ty };
    let place = if scope == Scope::Rows { slice.row.clone() } else { vec![w.b.constant(0)] };
    let sought = w.load(&sought, &place);
    let sought = w.b.convert(ty, sought);

    let mut found = w.b.constant(-1);
    for k in (0..FAN_IN).rev() {
        let index = slice.index(&mut w.b, k);
        let element = slice.load(&mut w, index);
        let element = w.b.convert(ty, element);
        let mut matches = w.b.eq(element, sought);
        if slice.array.values.special && ty.is_float() {
            let is_nan = w.b.is_nan(element);
            matches = w.b.or(matches, is_nan);
        }
        let is_inside = w.b.lt(index, slice.length);
        let is_found = w.b.and(is_inside, matches);
        found = w.b.select(is_found, index, found);
    }

    // The dimensions that an index counts through, and the most elements that they can have.
    let last = slice.array.rank - 1;
    let dimensions = if scope == Scope::Rows { last..=last } else { 0..=last };
    let (mut index, mut count) = (w.b.constant(0), 1usize);
    for dimension in dimensions {
        let length = w.length(&slice.array, dimension);
        let start = w.b.mul(index, length);
        index = w.b.add(start, *slice.row.get(usize::from(dimension)).unwrap_or(&found));
        count = count.saturating_mul(*w.observer.extent_class(Extent::Length(0, dimension)).end());
    }
    let count = count.min(w.observer.array(0).max_elements() as usize) as i32;
    let is_missing = w.b.lt(found, 0);
    let index = w.b.select(is_missing, count, index);
    let values = Values::whole(0.0, count.into());
    w.finish(&[(&[index], values.wide)], Forecast::new(vec![Some(values)]))
}
