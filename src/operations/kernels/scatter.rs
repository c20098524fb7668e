//! Histograms and scatters.
//!
//! The indices are sorted in runs that are about as long as the result. The values of one place then lie
//! together in each run, as a *segment*, which a search finds. So there is a cell for each place in each
//! run, no more cells than there are indices, and no cell has a long loop however uneven the indices are.

use percell_core::Result;
use percell_core::ir::{Axis, Binary, Type, Value};
use percell_signature::{Translation, Values};

use super::lines::{Cells, Reader, Source, combine, finish, halvings, partition_point};
use super::scan::{BLOCK, fold};
use super::{Arrange, counting_to, sort, take};
use crate::builtin::{Builtin, KernelWriter};
use crate::fusion::Batch;
use crate::operations::Combine;
use crate::operations::operand::{Form, Operand};
use crate::{Argument, Buffer};

/// Indices that are sorted in runs. One that is outside has become `size`.
struct Sorted<'a> {
    keys: Operand<'a>,
    width: usize,
    size: usize,
}

pub async fn histogram<'a>(
    batch: &mut Batch<'a>,
    indices: Operand<'a>,
    form: Form,
) -> Result<Buffer> {
    let total = indices.length();
    let (sorted, _) = Sorted::new(batch, indices, form.shape[0], false).await?;
    let counts = sorted.counts(batch).await?;
    let counts = arrange(batch, counts, None, form).await?;
    counts.0.total.get_or_init(|| total);
    Ok(counts)
}

/// `bound` holds for whatever any of the values combine to.
pub async fn scatter<'a>(
    batch: &mut Batch<'a>,
    indices: Operand<'a>,
    values: Operand<'a>,
    combine: Combine,
    bound: Option<Values>,
    form: Form,
) -> Result<Buffer> {
    let length = indices.length();
    let (sorted, order) = Sorted::new(batch, indices, form.shape[0], true).await?;
    let order = order.expect("it was asked for");
    let op = match combine {
        Combine::Sum => Binary::Add,
        Combine::Min => Binary::Min,
        Combine::Max => Binary::Max,
        Combine::Last => {
            let (order, bound) = (Operand::line_of(order), counting_to(length));
            let what = Tallied::Position(order.source());
            let last = sorted.tally(batch, what, Some(order), Binary::Max, bound).await?;
            return take(batch, values, last, 1, form).await;
        }
    };

    let (each, mut lines) = (form.with_length(length), values.lines);
    lines.along = 1;
    let in_lines = |buffer| Operand { lines, ..Operand::line_of(buffer) };
    let mut values = in_lines(take(batch, values, order, 0, each).await?);
    let mut stride = 1usize;
    while stride < sorted.width.min(length) {
        let keys = sorted.keys.source();
        let segments = Segments { keys, from: values.source(), cells: each.cells(), op, bound };
        let arguments = sorted.arguments(stride).into_iter().chain([values.argument]);
        values = in_lines(batch.builtin(segments, &each.grid(), arguments).await?);
        stride = stride.saturating_mul(BLOCK);
    }
    let what = Tallied::Value(values.source(), op);
    let combined = sorted.tally(batch, what, Some(values), op, bound).await?;
    let counts = if op == Binary::Add { None } else { Some(sorted.counts(batch).await?) };
    arrange(batch, combined, counts, form).await
}

async fn arrange(
    batch: &mut Batch<'_>,
    answers: Buffer,
    counts: Option<Buffer>,
    form: Form,
) -> Result<Buffer> {
    let answers = Operand::elements_of(answers);
    let (from, has_counts) = (answers.source(), counts.is_some());
    let arrange = Arrange {
        from,
        cells: form.cells(),
        is_mean: false,
        has_counts,
        bound: from.bound,
        kind: form.kind,
    };
    batch
        .builtin(arrange, &form.grid(), [answers.argument, counts.map_or(0.into(), Into::into)])
        .await
}

impl<'a> Sorted<'a> {
    /// It also gives each key's position among the indices, if that is asked.
    async fn new(
        batch: &mut Batch<'a>,
        indices: Operand<'a>,
        size: usize,
        has_order: bool,
    ) -> Result<(Self, Option<Buffer>)> {
        let (length, places) =
            (indices.length(), Places { from: indices.source(), bound: counting_to(size) });
        let places = batch.builtin(places, &[length], [indices.argument, size.into()]).await?;
        let width = size.max(BLOCK).next_power_of_two().min(length);
        let (keys, order) =
            sort::runs(batch, Operand::line_of(places), width, has_order, false).await?;
        Ok((Self { keys: Operand::line_of(keys), width, size }, order))
    }

    /// The first arguments of [`Tally`] and [`Segments`].
    fn arguments(&self, number: usize) -> [Argument<'a>; 3] {
        [self.keys.argument.clone(), self.width.into(), number.into()]
    }

    async fn counts(&self, batch: &mut Batch<'a>) -> Result<Buffer> {
        self.tally(batch, Tallied::Count, None, Binary::Add, counting_to(self.keys.length())).await
    }

    /// Takes something from each segment, and combines it over the runs. It gives a row of one element for
    /// each component of each place.
    async fn tally(
        &self,
        batch: &mut Batch<'a>,
        what: Tallied,
        from: Option<Operand<'a>>,
        op: Binary,
        bound: Option<Values>,
    ) -> Result<Buffer> {
        let components = from.as_ref().map_or(1, Operand::components);
        let grid = [self.keys.length().div_ceil(self.width), self.size * components];
        let arguments =
            self.arguments(halvings(self.width)).into_iter().chain(from.map(|it| it.argument));
        let tallies = batch
            .builtin(Tally { keys: self.keys.source(), what, bound }, &grid, arguments)
            .await?;
        fold(batch, Operand::rows_of(tallies), op, bound).await
    }
}

/// Takes indices and the result's size, and gives each index's place, or that size if it has none.
#[derive(Debug)]
struct Places {
    from: Source,
    bound: Option<Values>,
}

impl Builtin for Places {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let (from, cell) = (self.from.declare(&mut w, 0), w.cell(Axis::X));
        let size = w.integer(1, 1..=self.bound.map_or(i32::MAX as usize, |it| it.max as usize));
        let (index, b) = (from.integer_at(&mut w, cell), &mut w.b);
        let (is_negative, place) = (b.lt(index, 0), b.min(index, size));
        let place = b.select(is_negative, size, place);
        finish(w, &[(&[place], self.bound)])
    }

    fn reads_once(&self) -> bool {
        true
    }
}

/// Takes sorted keys, their runs' width, a stride and values. It combines each value with those that are
/// up to [`BLOCK`] strides before it in its segment, so after enough passes a segment's last has them all.
#[derive(Debug)]
struct Segments {
    keys: Source,
    from: Source,
    cells: Cells,
    op: Binary,
    bound: Option<Values>,
}

impl Builtin for Segments {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let (keys, from) = (self.keys.declare(&mut w, 0), self.from.declare(&mut w, 3));
        let (ty, (_, max)) = (from.combined_type(self.op, self.bound), keys.length(&mut w));
        let (width, stride) = (w.integer(1, 1..=max), w.integer(2, 1..=max));
        let (indices, components) = self.cells.indices(&mut w);
        let (own, key) = (indices[0], keys.at(&mut w, indices[0]));
        let rank = w.b.rem(own, width);
        let values_at = |w: &mut KernelWriter<'_>, index| {
            let value = |&component| {
                let value = from.load(w, component, index);
                w.b.convert(ty, value)
            };
            Vec::from_iter(components.iter().map(value))
        };
        let mut combined = values_at(&mut w, own);
        for steps in 1..BLOCK as i32 {
            let back = w.b.mul(stride, steps);
            let index = w.b.sub(own, back);
            let other = keys.at(&mut w, index);
            let (is_in_run, is_equal) = (w.b.le(back, rank), w.b.eq(other, key));
            let is_in_segment = w.b.and(is_in_run, is_equal);
            for (all, value) in combined.iter_mut().zip(values_at(&mut w, index)) {
                let more = combine(&mut w, self.op, value, *all);
                *all = w.b.select(is_in_segment, more, *all);
            }
        }
        finish(w, &[(&combined, self.bound)])
    }
}

/// What is taken from a segment.
#[derive(Debug)]
enum Tallied {
    Count,
    /// One more than its last key's position among the indices, or 0 if it is empty.
    Position(Source),
    /// Its last value, or if it is empty one that this operation ignores.
    Value(Source, Binary),
}

/// Takes sorted keys, their runs' width, the steps of a search in one, and what it takes from. Its x is a
/// run, and its y a place's component.
#[derive(Debug)]
struct Tally {
    keys: Source,
    what: Tallied,
    bound: Option<Values>,
}

impl Builtin for Tally {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let (keys, line) = (self.keys.declare(&mut w, 0), w.cell(Axis::Y));
        let tally = match self.what {
            Tallied::Count => {
                let [start, end] = segment(&mut w, &keys, line);
                w.b.sub(end, start)
            }
            Tallied::Position(order) => {
                let order = order.declare(&mut w, 3);
                let (last, has_any) = last_of(&mut w, &keys, line);
                let position = order.integer_at(&mut w, last);
                let position = w.b.add(position, 1);
                w.b.select(has_any, position, 0)
            }
            Tallied::Value(source, op) => {
                let from = source.declare(&mut w, 3);
                let components = match source.lines.has_components {
                    true => w.length(&from.array, 1),
                    false => w.b.constant(1),
                };
                let (place, component) = (w.b.div(line, components), w.b.rem(line, components));
                let (last, has_any) = last_of(&mut w, &keys, place);
                let value = from.load(&mut w, component, last);
                let ignored =
                    w.b.number(from.array.ty, ignored(op, from.array.values, from.array.ty));
                w.b.select(has_any, value, ignored)
            }
        };
        finish(w, &[(&[tally], self.bound)])
    }
}

/// A number that changes nothing when it is combined with any of some values.
fn ignored(op: Binary, values: Values, ty: Type) -> f64 {
    let is_bounded = values.certain().is_some() || ty.is_integer();
    match op {
        Binary::Min => {
            if is_bounded {
                values.max
            } else {
                f64::INFINITY
            }
        }
        Binary::Max => {
            if is_bounded {
                values.min
            } else {
                f64::NEG_INFINITY
            }
        }
        _ => 0.0,
    }
}

/// Where a place's keys start and end, in the cell's run.
fn segment(w: &mut KernelWriter<'_>, keys: &Reader, place: Value) -> [Value; 2] {
    let ((length, max), run) = (keys.length(w), w.cell(Axis::X));
    let (width, steps) = (w.integer(1, 1..=max), w.integer(2, 1..=halvings(max)));
    let start = w.b.mul(run, width);
    let rest = w.b.sub(length, start);
    let count = w.b.min(rest, width);
    let (end, next) = (w.b.add(start, count), w.b.add(place, 1));
    [place, next].map(|place| {
        partition_point(w, [start, end], (steps, max), |w, index| {
            let key = keys.integer_at(w, index);
            w.b.lt(key, place)
        })
    })
}

/// The position of a segment's last key, and whether it has one.
fn last_of(w: &mut KernelWriter<'_>, keys: &Reader, place: Value) -> (Value, Value) {
    let [start, end] = segment(w, keys, place);
    (w.b.sub(end, 1), w.b.lt(start, end))
}
