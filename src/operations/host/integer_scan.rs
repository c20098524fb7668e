//! Running sums of one row, if they all fit an `i32`, which adds three times as fast as a double.

use percell_core::Result;
use percell_core::data::{Elements, Number};

use super::memory::{Allocate, Written, callers};
use super::{PART, unwritten, with_slice};
use crate::parallel;
use crate::read::fit_floats;

/// The sums that are converted at a time. They stay in the L1 cache.
const CHUNK: usize = 1024;

/// A number that is known to be whole, and to fit an `i32`.
trait Whole {
    fn integer(self) -> i32;
}

macro_rules! whole {
    ($($number:ty),*) => {$(
        impl Whole for $number {
            fn integer(self) -> i32 {
                self as _
            }
        }
    )*};
}
whole!(i8, u8, i16, u16, i32, u32, f32, f64);

pub struct IntegerScan<'a> {
    values: Elements<'a>,
    exclusive: bool,
    /// The sum of all that comes before each part.
    starts: Vec<i32>,
}

impl<'a> IntegerScan<'a> {
    pub fn new(values: Elements<'a>, exclusive: bool) -> Self {
        let totals = parallel::map(0..(values.count() - 1) / PART, |part| {
            with_slice!(values.slice(part * PART..(part + 1) * PART), |values| {
                values.iter().fold(0, |sum, &it| sum + it.integer())
            })
        });
        let mut starts = vec![0];
        totals.into_iter().for_each(|total| starts.push(starts[starts.len() - 1] + total));
        Self { values, exclusive, starts }
    }

    /// `may_be_wide` says whether a sum might not fit an `f32`.
    pub fn written(&self, may_be_wide: bool, allocate: &mut Allocate<'_, '_>) -> Result<Written> {
        let count = self.values.count();
        if !may_be_wide && let Some(sums) = callers::<f32>(allocate, count)? {
            self.fill(sums);
            return Ok(None);
        }
        // Each start is one of the sums, so any that an `f32` would round makes them all doubles.
        if !fit_floats(Elements::I32(&self.starts))
            && let Some(sums) = callers::<f64>(allocate, count)?
        {
            self.fill(sums);
            return Ok(None);
        }
        let mut sums = unwritten::<i32>(count)?;
        self.fill(&mut sums);
        Ok(Some(sums.into()))
    }

    fn fill<T: Number>(&self, sums: &mut [T]) {
        parallel::for_each(sums.chunks_mut(PART).enumerate(), |(part, sums)| {
            // The sum before a chunk, and then that after each of its values.
            let mut running = [0; CHUNK + 1];
            running[CHUNK] = self.starts[part];
            for (sums, first) in sums.chunks_mut(CHUNK).zip((part * PART..).step_by(CHUNK)) {
                let (before, skipped) = (running[CHUNK], usize::from(!self.exclusive));
                running[0] = before;
                accumulate(self.values.slice(first..first + sums.len()), before, &mut running[1..]);
                Elements::I32(&running[skipped..][..sums.len()]).convert(sums);
            }
        });
    }
}

fn accumulate(values: Elements<'_>, mut sum: i32, sums: &mut [i32]) {
    with_slice!(values, |values| {
        for (to, &value) in sums.iter_mut().zip(values) {
            sum += value.integer();
            *to = sum;
        }
    });
}
