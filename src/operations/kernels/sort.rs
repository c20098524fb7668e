//! A merge sort. Each pass merges neighbouring sorted *runs* into runs of twice their width.
//!
//! A cell that is `k`th in its merged run searches for how many of the `k` elements before it come from
//! the left run (Odeh and others, "Merge Path", 2012). It then takes the lesser of the next two.

use percell_core::Result;
use percell_core::ir::{Axis, Type, Value};
use percell_signature::{ArrayKind, Translation, Values};

use super::counting_to;
use super::lines::{finish, halvings, partition_point};
use crate::Buffer;
use crate::binding::Grid;
use crate::builtin::{ArrayInput, Builtin, KernelWriter};
use crate::fusion::Batch;
use crate::operations::operand::Operand;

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
    let indices = has_order.then(|| counting_to(keys.length() - 1)).flatten();
    let (mut arrays, mut sorted) = (vec![keys.argument], 1usize);
    loop {
        let merge = Merge { bound, indices, is_first: has_order && sorted == 1, descending, kind };
        let arguments =
            [sorted.into(), halvings(sorted).into()].into_iter().chain(arrays).collect();
        let mut results = batch.builtin_map(Box::new(merge), Grid::new(&grid), arguments).await?;
        sorted *= 2;
        if sorted >= width {
            return Ok((results.remove(0), results.pop()));
        }
        arrays = results.into_iter().map(Into::into).collect();
    }
}

/// Takes the runs' width, the steps of a search in one, the keys, and any indices that they have so far.
#[derive(Debug)]
struct Merge {
    bound: Option<Values>,
    /// The bound of the indices, if it gives those too.
    indices: Option<Values>,
    /// Whether each key's index is still its position.
    is_first: bool,
    descending: bool,
    kind: ArrayKind,
}

impl Builtin for Merge {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let keys = w.bounded_array(2, self.bound);
        let last = keys.rank - 1;
        let (length, max) = (w.length(&keys, last), w.max_length(&keys, last));
        let (width, steps) = (w.integer(0, 1..=max), w.integer(1, 1..=halvings(max)));
        let row = Vec::from_iter(Axis::ALL[1..=last.into()].iter().rev().map(|&it| w.cell(it)));
        let load = |w: &mut KernelWriter<'_>, array: &ArrayInput, start: Value, offset: Value| {
            let index = w.b.add(start, offset);
            w.load(array, &[&row[..], &[index]].concat())
        };

        let (cell, b) = (w.cell(Axis::X), &mut w.b);
        let both = b.add(width, width);
        let rank = b.rem(cell, both);
        let left = b.sub(cell, rank);
        let mut run_at = |start| {
            let rest = b.sub(length, start);
            let count = b.min(rest, width);
            (count, b.add(start, count))
        };
        let (left_count, right) = run_at(left);
        let (right_count, _) = run_at(right);
        let beyond_right = b.sub(rank, right_count);
        let range = [b.max(beyond_right, 0), b.min(rank, left_count)];
        let just_before = b.sub(rank, 1);

        // Of two equal keys the left one goes first, which keeps the sort stable.
        let left_goes_first = |w: &mut KernelWriter<'_>, from_left, from_right| {
            let pair = [load(w, &keys, right, from_right), load(w, &keys, left, from_left)];
            let overtakes = self.precedes(w, keys.values, pair);
            w.b.not(overtakes)
        };
        let from_left = partition_point(&mut w, range, (steps, max), |w, from_left| {
            let from_right = w.b.sub(just_before, from_left);
            left_goes_first(w, from_left, from_right)
        });
        let from_right = w.b.sub(rank, from_left);
        let (is_left, b) = (left_goes_first(&mut w, from_left, from_right), &mut w.b);
        let (has_left, has_right) = (b.lt(from_left, left_count), b.lt(from_right, right_count));
        let is_left = b.and(has_left, is_left);
        let is_left = b.select(has_right, is_left, true);
        let (start, offset) =
            (b.select(is_left, left, right), b.select(is_left, from_left, from_right));

        let key = [load(&mut w, &keys, start, offset)];
        let index = match self.indices {
            None => return finish(w, &[(&key, self.bound)]),
            Some(_) if self.is_first => w.b.add(start, offset),
            Some(_) => {
                let indices = w.bounded_array(3, self.indices);
                load(&mut w, &indices, start, offset)
            }
        };
        finish(w, &[(&key, self.bound), (&[index], self.indices)])
    }

    fn kind(&self) -> ArrayKind {
        self.kind
    }
}

impl Merge {
    /// Whether the first key must come before the second.
    fn precedes(&self, w: &mut KernelWriter<'_>, values: Values, mut pair: [Value; 2]) -> Value {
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
