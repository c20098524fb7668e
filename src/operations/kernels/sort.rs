//! A merge sort. Each pass merges neighbouring sorted *runs* into runs of twice their width.
//!
//! A cell that is `k`th in its merged run searches for how many of the `k` elements before it come from
//! the left run (Odeh and others, "Merge Path", 2012). It then takes the lesser of the next two.
//!
//! That count is the cell's *split*, and it grows by at most one from cell to cell. So in wide runs an earlier
//! pass finds every [`SPACING`]th split, and the others search only just after those.

use percell_core::Result;
use percell_core::ir::{Axis, Type, Value};
use percell_signature::{ArrayKind, Translation, Values};

use super::counting_to;
use super::lines::{finish, halvings, partition_point};
use crate::binding::Grid;
use crate::builtin::{ArrayInput, Builtin, KernelWriter};
use crate::fusion::Batch;
use crate::operations::operand::Operand;
use crate::{Argument, Buffer};

/// The cells from one split that is found ahead to the next.
const SPACING: usize = 16;
/// In narrower runs, or among fewer keys, a further pass costs more than shorter searches save.
const MIN_SPACED_WIDTH: usize = 256;
const MIN_SPACED_KEYS: usize = 1 << 13;

/// Sorts each row in runs of `width`, or of the next power of two. It gives the keys, and the index that
/// each had if that is asked.
pub async fn runs<'a>(
    batch: &mut Batch<'a>,
    keys: Operand<'a>,
    width: usize,
    has_order: bool,
    descending: bool,
) -> Result<(Buffer, Option<Buffer>)> {
    let (grid, bound) = (keys.form(keys.shape).grid(), keys.source().bound);
    let kind = if has_order { ArrayKind::Plain } else { keys.kind() };
    let (positions, count) = (counting_to(keys.length()), keys.shape.elements());
    let indices = has_order.then(|| counting_to(keys.length() - 1)).flatten();
    let (order, mut arrays, mut sorted) =
        (Order { bound, descending }, vec![keys.argument], 1usize);
    loop {
        let (numbers, mut splits) = ([sorted, halvings(sorted)].map(Argument::from), None);
        if sorted >= MIN_SPACED_WIDTH && count >= MIN_SPACED_KEYS {
            let grid = [&[grid[0].div_ceil(SPACING)], &grid[1..]].concat();
            let arguments = numbers.iter().chain(&arrays[..1]).cloned();
            splits = Some(
                batch
                    .builtin(Splits { order, bound: positions }, &grid, Vec::from_iter(arguments))
                    .await?,
            );
        }
        let is_first = has_order && sorted == 1;
        let merge =
            Merge { order, indices, splits: splits.as_ref().and(positions), is_first, kind };
        let arguments = numbers.into_iter().chain(arrays).chain(splits.map(Into::into)).collect();
        let mut results = batch.builtin_map(Box::new(merge), Grid::new(&grid), arguments).await?;
        sorted *= 2;
        if sorted >= width {
            return Ok((results.remove(0), results.pop()));
        }
        arrays = results.into_iter().map(Into::into).collect();
    }
}

/// What the keys are, and which way they go.
#[derive(Clone, Copy, Debug)]
struct Order {
    bound: Option<Values>,
    descending: bool,
}

/// Takes the runs' width, the steps of a search in one, and the keys. It gives every [`SPACING`]th split.
#[derive(Debug)]
struct Splits {
    order: Order,
    bound: Option<Values>,
}

impl Builtin for Splits {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let cell = w.cell(Axis::X);
        let position = w.b.mul(cell, SPACING as i32);
        let pair = Pair::at(&mut w, self.order, position);
        let split = pair.split(&mut w, pair.splits, None);
        finish(w, &[(&[split], self.bound)])
    }
}

/// Takes the runs' width, the steps of a search in one, the keys, any indices that they have so far, and any
/// [`Splits`].
#[derive(Debug)]
struct Merge {
    order: Order,
    /// The bound of the indices, if it gives those too.
    indices: Option<Values>,
    /// The bound of the splits, if it takes any.
    splits: Option<Values>,
    /// Whether each key's index is still its position.
    is_first: bool,
    kind: ArrayKind,
}

impl Builtin for Merge {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let cell = w.cell(Axis::X);
        let pair = Pair::at(&mut w, self.order, cell);
        let Pair { starts: [left, right], counts: [left_count, right_count], .. } = pair;
        let from_left = match self.splits {
            None => pair.split(&mut w, pair.splits, None),
            bound => {
                let splits = w.bounded_array(3 + usize::from(self.indices.is_some()), bound);
                let nearest = w.b.shr(cell, SPACING.ilog2() as i32);
                let (known, b) = (w.load(&splits, &[&pair.row[..], &[nearest]].concat()), &mut w.b);
                let (known, past) = (b.convert(Type::I32, known), b.and(cell, SPACING as i32 - 1));
                let furthest = b.add(known, past);
                let range = [b.max(pair.splits[0], known), b.min(pair.splits[1], furthest)];
                pair.split(&mut w, range, Some(SPACING - 1))
            }
        };
        let from_right = w.b.sub(pair.rank, from_left);
        let (is_left, b) = (pair.left_goes_first(&mut w, from_left, from_right), &mut w.b);
        let (has_left, has_right) = (b.lt(from_left, left_count), b.lt(from_right, right_count));
        let is_left = b.and(has_left, is_left);
        let is_left = b.select(has_right, is_left, true);
        let (start, offset) =
            (b.select(is_left, left, right), b.select(is_left, from_left, from_right));

        let key = [pair.load(&mut w, &pair.keys, start, offset)];
        let index = match self.indices {
            None => return finish(w, &[(&key, self.order.bound)]),
            Some(_) if self.is_first => w.b.add(start, offset),
            Some(_) => {
                let indices = w.bounded_array(3, self.indices);
                pair.load(&mut w, &indices, start, offset)
            }
        };
        finish(w, &[(&key, self.order.bound), (&[index], self.indices)])
    }

    fn kind(&self) -> ArrayKind {
        self.kind
    }
}

/// The two runs that are merged at some position in the cell's row.
struct Pair {
    order: Order,
    keys: ArrayInput,
    row: Vec<Value>,
    /// The most that a row's length can be.
    max: usize,
    starts: [Value; 2],
    counts: [Value; 2],
    /// The position, from the start of the left run.
    rank: Value,
    /// The least and the greatest that its split can be.
    splits: [Value; 2],
}

impl Pair {
    fn at(w: &mut KernelWriter<'_>, order: Order, position: Value) -> Self {
        let keys = w.bounded_array(2, order.bound);
        let last = keys.rank - 1;
        let (length, max) = (w.length(&keys, last), w.max_length(&keys, last));
        let row = Vec::from_iter(Axis::ALL[1..=last.into()].iter().rev().map(|&it| w.cell(it)));

        let (width, b) = (w.integer(0, 1..=max), &mut w.b);
        let both = b.add(width, width);
        let rank = b.rem(position, both);
        let left = b.sub(position, rank);
        let mut run_at = |start| {
            let rest = b.sub(length, start);
            let count = b.min(rest, width);
            (count, b.add(start, count))
        };
        let (left_count, right) = run_at(left);
        let (right_count, _) = run_at(right);
        let beyond_right = b.sub(rank, right_count);
        let splits = [b.max(beyond_right, 0), b.min(rank, left_count)];
        let (starts, counts) = ([left, right], [left_count, right_count]);
        Self { order, keys, row, max, starts, counts, rank, splits }
    }

    fn load(
        &self,
        w: &mut KernelWriter<'_>,
        array: &ArrayInput,
        start: Value,
        offset: Value,
    ) -> Value {
        let index = w.b.add(start, offset);
        w.load(array, &[&self.row[..], &[index]].concat())
    }

    /// Of two equal keys the left one goes first, which keeps the sort stable.
    fn left_goes_first(
        &self,
        w: &mut KernelWriter<'_>,
        from_left: Value,
        from_right: Value,
    ) -> Value {
        let ([left, right], keys) = (self.starts, &self.keys);
        let pair = [self.load(w, keys, right, from_right), self.load(w, keys, left, from_left)];
        let overtakes = self.order.precedes(w, keys.values, pair);
        w.b.not(overtakes)
    }

    /// Finds the split in a range. Its ends are at most `span` apart, or else the runs' width.
    fn split(&self, w: &mut KernelWriter<'_>, range: [Value; 2], span: Option<usize>) -> Value {
        let steps = match span {
            Some(span) => w.b.constant(halvings(span) as i32),
            None => w.integer(1, 1..=halvings(self.max)),
        };
        let just_before = w.b.sub(self.rank, 1);
        partition_point(w, range, (steps, self.max), |w, from_left| {
            let from_right = w.b.sub(just_before, from_left);
            self.left_goes_first(w, from_left, from_right)
        })
    }
}

impl Order {
    /// Whether the first key must come before the second.
    fn precedes(self, w: &mut KernelWriter<'_>, values: Values, mut pair: [Value; 2]) -> Value {
        if self.descending {
            pair.reverse();
        }
        let ([low, high], b) = (pair, &mut w.b);
        let mut precedes = b.lt(low, high);
        if b.ty(low).is_float() && values.minus_zero {
            // Only their reciprocals tell the two zeros apart on every GPU.
            let [below, above] = pair.map(|it| {
                let single = b.convert(Type::F32, it);
                b.div(1f32, single)
            });
            let (is_tie, is_less) = (b.eq(low, high), b.lt(below, above));
            precedes = b.select(is_tie, is_less, precedes);
        }
        if b.ty(low).is_float() && values.special {
            let [low_is_nan, high_is_nan] = pair.map(|it| b.is_nan(it));
            precedes = b.or(precedes, high_is_nan);
            precedes = b.select(low_is_nan, false, precedes);
        }
        precedes
    }
}
