//! Histograms and scatters. Each part of the indices fills a table of its own, and those are combined
//! in order. A sum's parts depend only on the shapes, so it has the same bits on any number of threads.

use std::ops::Range;

use percell_core::Result;
use percell_core::data::{Element, ElementVec, Elements, Number, zeros};
use percell_core::ir::{Binary, eval};

use super::{PART, with_slice};
use crate::fusion::{Batch, HAS_BANDS, Stream};
use crate::operations::Combine;
use crate::operations::operand::Operand;
use crate::read::fit_floats;
use crate::{parallel, survey};

const MAX_PARTS: usize = 64;
/// A part has at least this many elements for each place, so that tables are cheap beside it.
const MIN_PER_PLACE: usize = 16;
/// The values that are made doubles at a time. They stay in the L1 cache.
const CHUNK: usize = 1024;
/// A small histogram has this many tables in turn, so that a run of one index doesn't wait on one count.
const TURNS: usize = 4;
const MAX_TURNING_PLACES: usize = 1024;

/// A histogram, or a scatter if there is a way to combine values.
pub async fn run<'a>(
    batch: &mut Batch<'a>,
    operands: &[Operand<'a>],
    size: usize,
    combine: Option<Combine>,
) -> Result<ElementVec> {
    let (indices, values) = (&operands[0], &operands[operands.len() - 1]);
    let (components, element) = (values.components(), values.ty.element);
    let most = indices.length() / PART.max(MIN_PER_PLACE.saturating_mul(size));
    let (most, threads) = (most.clamp(1, MAX_PARTS.min(indices.shape[0])), parallel::threads());
    let parts = match combine {
        // Doubles are added in JavaScript's order, since every bit of their sums shows.
        Some(Combine::Sum) if element == Element::F64 => 1,
        Some(Combine::Sum) => 1 << most.ilog2(),
        _ if most > threads => most - most % threads,
        _ => most,
    };
    let scatter = Scatter { operands, size, components, parts };

    let finish = |stream: Option<&Stream<'_>>| match combine {
        None => scatter.counts(stream),
        Some(combine) => narrowed(scatter.combined(stream, combine)?, combine, element),
    };
    let (mut result, arguments) = (None, Vec::from_iter(operands.iter().map(|it| &it.argument)));
    // A part then also computes its operands, so threads must not be left idle.
    if HAS_BANDS && parts.next_multiple_of(threads) <= parts + parts / 8 {
        let take = &mut |stream: &Stream<'_>| finish(Some(stream)).map(|it| result = Some(it));
        batch.flush_into(&arguments, take).await?;
    }
    batch.flush().await?;
    result.map_or_else(|| finish(None), Ok)
}

/// A sum that has a fraction is an `f32`, unless it is of doubles. Any other result is one of the values.
fn narrowed(results: Vec<f64>, combine: Combine, values: Element) -> Result<ElementVec> {
    let doubles = Elements::F64(&results);
    let element = match combine {
        _ if values == Element::F64 => Element::F64,
        Combine::Sum if fit_floats(doubles) || survey::scan(doubles, false).fractions => {
            Element::F32
        }
        Combine::Sum => Element::F64,
        _ => values,
    };
    let mut elements = ElementVec::zeros(element, results.len())?;
    let mut target = elements.target();
    results.into_iter().enumerate().for_each(|(at, number)| target.set(at, number));
    Ok(elements)
}

/// A number that can say where a value goes.
trait Index: Number {
    /// Its place in a table, or `size` if it has none. A fraction is truncated, as in a kernel.
    fn place(self, size: usize) -> usize;
}

macro_rules! indices {
    ($($($number:ty),* => |$index:ident| $natural:expr;)*) => {$($(
        impl Index for $number {
            #[inline(always)]
            fn place(self, size: usize) -> usize {
                let $index = self;
                ($natural as usize).min(size)
            }
        }
    )*)*};
}

indices! {
    i8, u8, i16, u16, i32, u32 => |index| index as u32;
    f32, f64 => |index| if index > -1.0 { index as u32 } else { u32::MAX };
}

struct Scatter<'s, 'a> {
    operands: &'s [Operand<'a>],
    size: usize,
    components: usize,
    parts: usize,
}

/// What has been combined at each place. The last place takes what is dropped.
struct Table {
    values: Vec<f64>,
    /// Whether a place has had a value. A sum starts from 0, and needn't know.
    is_filled: Vec<bool>,
}

impl Scatter<'_, '_> {
    /// Each part's table. `add` is given some elements of each operand at a time.
    fn tables<T: Send>(
        &self,
        stream: Option<&Stream<'_>>,
        new: impl Fn() -> Result<T> + Sync,
        add: impl Fn(&mut T, &[Elements<'_>]) + Sync,
    ) -> Result<Vec<T>> {
        let whole = |(at, operand)| {
            let is_streamed = stream.is_some_and(|it| it.has(at));
            (!is_streamed).then(|| Operand::elements(operand)).transpose()
        };
        let wholes = self.operands.iter().enumerate().map(whole).collect::<Result<Vec<_>>>()?;
        let rows = self.operands[0].shape[0];
        let tables = parallel::map(0..self.parts, |part| {
            let mut table = new()?;
            let mut take = |some: Range<usize>, streamed: &[Option<Elements<'_>>]| {
                let of = |at: usize| {
                    let row = self.operands[at].shape.elements() / rows;
                    let whole = wholes[at].as_ref().map(|it| it.elements());
                    let slice = whole.map(|it| it.slice(some.start * row..some.end * row));
                    slice.or_else(|| streamed[at])
                };
                add(&mut table, &Vec::from_iter((0..wholes.len()).filter_map(of)));
            };
            let [from, to] =
                [part, part + 1].map(|it| (it as u64 * rows as u64 / self.parts as u64) as usize);
            match stream {
                Some(stream) => stream.rows(from..to, &mut take)?,
                None => take(from..to, &[]),
            }
            Ok(table)
        });
        tables.into_iter().collect()
    }

    fn counts(&self, stream: Option<&Stream<'_>>) -> Result<ElementVec> {
        let (size, turns) = (self.size, if self.size <= MAX_TURNING_PLACES { TURNS } else { 1 });
        let add = |counts: &mut Vec<i32>, operands: &[Elements<'_>]| {
            with_slice!(operands[0], |indices| count(indices, size, counts));
        };
        let mut counts = zeros::<i32>(size)?;
        for table in self.tables(stream, || zeros((size + 1) * turns), add)? {
            for turn in table.chunks(size + 1) {
                counts.iter_mut().zip(turn).for_each(|(all, own)| *all += own);
            }
        }
        Ok(counts.into())
    }

    fn combined(&self, stream: Option<&Stream<'_>>, combine: Combine) -> Result<Vec<f64>> {
        let Self { size, components, .. } = *self;
        let new =
            || Ok(Table { values: zeros((size + 1) * components)?, is_filled: zeros(size + 1)? });
        let add = |table: &mut Table, operands: &[Elements<'_>]| {
            let (count, step) = (operands[0].count(), CHUNK.div_ceil(components));
            let (mut places, mut values) = (Vec::new(), Vec::new());
            for chunk in (0..count).step_by(step).map(|it| it..count.min(it + step)) {
                values.resize(chunk.len() * components, 0.0);
                operands[1]
                    .slice(chunk.start * components..chunk.end * components)
                    .convert(&mut values);
                places.clear();
                with_slice!(operands[0].slice(chunk), |indices| {
                    places.extend(indices.iter().map(|&it| it.place(size)));
                });
                if (combine, components) == (Combine::Sum, 1) {
                    places.iter().zip(&values).for_each(|(&at, value)| table.values[at] += value);
                } else {
                    table.add(places.iter().copied().zip(values.chunks_exact(components)), combine);
                }
            }
        };
        let merge = |mut all: Table, other: Table| {
            let places = other.values.chunks_exact(components).enumerate();
            all.add(places.filter(|it| combine == Combine::Sum || other.is_filled[it.0]), combine);
            all
        };
        let all = self.tables(stream, new, add)?.into_iter().reduce(merge);
        let mut values = all.expect("there is a part").values;
        values.truncate(size * components);
        Ok(values)
    }
}

/// Adds to one table of counts, or to several in turn.
fn count<T: Index>(mut indices: &[T], size: usize, tables: &mut [i32]) {
    if tables.len() == TURNS * (size + 1) {
        let mut each = tables.chunks_exact_mut(size + 1);
        let mut each = [(); TURNS].map(|()| &mut each.next().expect("it has that many")[..=size]);
        let (turns, rest) = indices.as_chunks::<TURNS>();
        for turn in turns {
            each.iter_mut().zip(turn).for_each(|(table, &it)| table[it.place(size)] += 1);
        }
        indices = rest;
    }
    indices.iter().for_each(|&it| tables[it.place(size)] += 1);
}

impl Table {
    fn add<'v>(&mut self, values: impl Iterator<Item = (usize, &'v [f64])>, combine: Combine) {
        let extreme = |op, a: f64, b: f64| eval::binary(op, a.into(), b.into()).to_f64();
        for (place, vector) in values {
            let is_first = !std::mem::replace(&mut self.is_filled[place], true);
            for (old, &new) in self.values[place * vector.len()..].iter_mut().zip(vector) {
                *old = match combine {
                    Combine::Sum => *old + new,
                    Combine::Min if !is_first => extreme(Binary::Min, *old, new),
                    Combine::Max if !is_first => extreme(Binary::Max, *old, new),
                    _ => new,
                };
            }
        }
    }
}
