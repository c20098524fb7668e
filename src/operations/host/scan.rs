//! Running sums, added in doubles as JavaScript adds them.
//!
//! Threads take whole rows. One long row of whole numbers is cut into parts too, since its sums are
//! exact in any order.

use percell_core::Result;
use percell_core::analysis::Interval;
use percell_core::data::{Element, ElementVec, Elements, Number};
use percell_signature::F64_EXACT;

use super::integer_scan::IntegerScan;
use super::memory::{Allocate, Written};
use super::{PART, unwritten};
use crate::builtin::sum_bound;
use crate::{parallel, survey};

/// The elements that are made doubles at a time. They stay in the L1 cache.
const CHUNK: usize = 1024;

struct Scan<'a> {
    values: Elements<'a>,
    /// The elements in a row.
    row: usize,
    components: usize,
    exclusive: bool,
    is_exact: bool,
}

pub fn run(
    values: Elements<'_>,
    length: usize,
    components: usize,
    exclusive: bool,
    allocate: &mut Allocate<'_, '_>,
) -> Result<Written> {
    let sums = sum_bound(survey::scan(values, false), length);
    let is_exact = !sums.fractions && sums.range().magnitude() <= F64_EXACT;
    let scan = Scan { values, row: length * components, components, exclusive, is_exact };
    let fits_i32 = sums.certain().is_some_and(|it| it.within(Interval::I32));
    let sums = match values.element() {
        Element::F64 => scan.stored_as(|sum| sum),
        _ if fits_i32 && components == 1 && length == values.count() => {
            return IntegerScan::new(values, exclusive).written(sums.wide, allocate);
        }
        _ if !sums.wide => scan.stored_as(|sum| sum as f32),
        _ => scan.stored_as(|sum| sum),
    };
    sums.map(Some)
}

impl Scan<'_> {
    fn stored_as<T: Number>(&self, narrow: impl Fn(f64) -> T + Sync) -> Result<ElementVec> {
        let (count, components) = (self.values.count(), self.components);
        let is_cut = self.is_exact && count == self.row && parallel::threads() > 1;
        let part = PART.next_multiple_of(if is_cut { components } else { self.row });
        let starts = if is_cut { self.sums_before(part) } else { Vec::new() };

        let mut sums = unwritten::<T>(count)?;
        parallel::for_each(sums.chunks_mut(part).enumerate(), |(at, sums)| {
            let mut running = starts.get(at).cloned().unwrap_or_else(|| vec![0.0; components]);
            for (row, sums) in sums.chunks_mut(self.row).enumerate() {
                let mut rest = sums;
                self.chunks(at * part + row * self.row, rest.len(), &mut |chunk| {
                    self.accumulate(chunk, &mut running);
                    let sums =
                        rest.split_off_mut(..chunk.len()).expect("there is one for each value");
                    sums.iter_mut().zip(chunk).for_each(|(to, sum)| *to = narrow(*sum));
                });
                running.fill(0.0);
            }
        });
        Ok(sums.into())
    }

    /// The sums of all that comes before each part.
    fn sums_before(&self, part: usize) -> Vec<Vec<f64>> {
        let own = parallel::map(0..(self.values.count() - 1) / part, |at| {
            // Several sums for each component keep the adder busy.
            let mut lanes = vec![0.0; self.components * if self.components <= 4 { 16 } else { 1 }];
            self.chunks(at * part, part, &mut |chunk| {
                for terms in chunk.chunks(lanes.len()) {
                    lanes.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                }
            });
            lanes
        });
        let mut before = vec![vec![0.0; self.components]];
        for lanes in own {
            let mut sums = before[before.len() - 1].clone();
            lanes.iter().enumerate().for_each(|(at, sum)| sums[at % self.components] += sum);
            before.push(sums);
        }
        before
    }

    /// Calls `take` with `count` values from `first` on, as doubles, some whole vectors at a time.
    fn chunks(&self, first: usize, count: usize, take: &mut dyn FnMut(&mut [f64])) {
        let size = CHUNK.next_multiple_of(self.components).min(count);
        let mut doubles = smallvec::SmallVec::<[f64; 32]>::from_elem(0.0, size);
        for start in (first..first + count).step_by(size) {
            let doubles = &mut doubles[..size.min(first + count - start)];
            self.values.slice(start..start + doubles.len()).convert(doubles);
            take(doubles);
        }
    }

    /// Replaces values with their running sums.
    fn accumulate(&self, values: &mut [f64], running: &mut [f64]) {
        let add = |value: &mut f64, sum: f64| {
            let after = sum + *value;
            *value = if self.exclusive { sum } else { after };
            after
        };
        if let [sum] = running {
            *sum = values.iter_mut().fold(*sum, |sum, value| add(value, sum));
            return;
        }
        for vector in values.chunks_exact_mut(running.len()) {
            vector.iter_mut().zip(&mut *running).for_each(|(value, sum)| *sum = add(value, *sum));
        }
    }
}
