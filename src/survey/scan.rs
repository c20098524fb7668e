//! Summarises an array's elements, about as fast as memory gives them.

use std::ops::{Add, Sub};

use percell_core::data::{Elements, Number, Shape};
use percell_core::ir::unasked;
use percell_signature::Values;

use super::parts::{Summary, in_parts};

/// Elements are looked at one by one only in a chunk that has something unusual.
const CHUNK: usize = 2048;
/// How many elements `glance` looks at.
const GLANCE: usize = 16;

/// `Values::FLOATS` if the elements are `f32`s and one of the first has a fraction.
pub fn glance(elements: Elements<'_>) -> Option<Values> {
    let Elements::F32(floats) = elements else { return None };
    floats.iter().take(GLANCE).any(|&it| of_one(it.into()).fractions).then_some(Values::FLOATS)
}

/// See [`Survey::measure`](percell_signature::Survey::measure).
pub fn scan(elements: Elements<'_>, thoroughly: bool) -> Values {
    let values = match elements {
        Elements::I8(it) => in_parts(it, IntegerSummary),
        Elements::U8(it) => in_parts(it, IntegerSummary),
        Elements::I16(it) => in_parts(it, IntegerSummary),
        Elements::U16(it) => in_parts(it, IntegerSummary),
        Elements::I32(it) => in_parts(it, IntegerSummary),
        Elements::U32(it) => in_parts(it, IntegerSummary),
        Elements::F32(it) => in_parts(it, FloatSummary { thoroughly }),
        Elements::F64(it) => in_parts(it, FloatSummary { thoroughly }),
        _ => unasked(),
    };
    if values.fractions && !thoroughly {
        Values { wide: values.wide, ..Values::FLOATS }
    } else {
        values
    }
}

/// See [`Survey::column`](percell_signature::Survey::column).
pub fn column(elements: Elements<'_>, shape: &Shape, column: usize, rows: usize) -> Values {
    fn of<T: Number>(rows: impl Iterator<Item = T>) -> Option<Values> {
        let mut each = rows.map(|it| of_one(it.into()));
        each.try_fold(Values::default(), |all, it| (!it.fractions).then(|| all.join(it)))
    }
    let Some(&width) = shape.last().filter(|&&width| column < width) else {
        return Values::default();
    };
    let values = match elements {
        Elements::F32(it) => of(it.iter().copied().skip(column).step_by(width).take(rows)),
        Elements::F64(it) => of(it.iter().copied().skip(column).step_by(width).take(rows)),
        _ => None,
    };
    values.unwrap_or(Values::FLOATS)
}

#[derive(Clone, Copy)]
struct IntegerSummary;

impl<T: Number + Ord + Default> Summary<T> for IntegerSummary {
    #[inline(always)]
    fn of(self, integers: &[T]) -> Values {
        let (mut min, mut max) = (T::default(), T::default());
        for &integer in integers {
            (min, max) = (min.min(integer), max.max(integer));
        }
        Values::whole(min.into(), max.into())
    }
}

fn of_one(number: f64) -> Values {
    let minus_zero = number.is_sign_negative() && !number.is_nan();
    if !number.is_finite() {
        return Values { special: true, minus_zero, ..Values::default() };
    }
    if number.abs() > (1u64 << 53) as f64 || number as i64 as f64 != number {
        return Values { fractions: true, ..Values::default() };
    }
    Values { wide: f64::from(number as f32) != number, minus_zero, ..Values::whole(number, number) }
}

trait Float: Number + Default + PartialOrd + Add<Output = Self> + Sub<Output = Self> {
    /// Adding this and taking it away again rounds a small number to a whole one.
    const ROUNDER: Self;
    /// Whether it can hold a whole number that an `f32` can't.
    const IS_WIDE: bool;

    fn single(self) -> f32;
}

impl Float for f32 {
    const ROUNDER: Self = (3 << 22) as Self;
    const IS_WIDE: bool = false;

    fn single(self) -> f32 {
        self
    }
}

impl Float for f64 {
    const ROUNDER: Self = (3u64 << 51) as Self;
    const IS_WIDE: bool = true;

    fn single(self) -> f32 {
        self as f32
    }
}

#[derive(Clone, Copy)]
struct FloatSummary {
    thoroughly: bool,
}

impl<T: Float> Summary<T> for FloatSummary {
    #[inline(always)]
    fn of(self, floats: &[T]) -> Values {
        let mut values = Values::default();
        for chunk in floats.chunks(CHUNK) {
            let is_settled = values.fractions && !self.thoroughly;
            if is_settled && (values.wide || !T::IS_WIDE) {
                break;
            }
            values = match small(chunk) {
                Some((all, true)) => values.join(all),
                Some(_) if is_settled => values,
                _ => chunk.iter().map(|&it| of_one(it.into())).fold(values, Values::join),
            };
        }
        values
    }
}

/// The fast path, for a chunk whose numbers are all below 2^22. It gives the summary that the chunk has
/// if all are whole, and whether they are.
#[inline(always)]
fn small<T: Float>(chunk: &[T]) -> Option<(Values, bool)> {
    // The extremes are found on the bits, because integer `max` vectorises and float `max` doesn't.
    // Floats of one sign are ordered as their bits are.
    let (mut above, mut below, mut others) = (0i32, 0u32, 0u32);
    for &number in chunk {
        let bits = number.single().to_bits();
        (above, below) = (above.max(bits as i32), below.max(bits));
        others |= u32::from(number + T::ROUNDER - T::ROUNDER != number);
    }
    let minus_zero = below >> 31 != 0;
    let [min, max] = [if minus_zero { below } else { 0 }, above as u32].map(f32::from_bits);
    let is_small = [min, max].iter().all(|it| it.abs() < (1 << 22) as f32);
    is_small.then(|| (Values { minus_zero, ..Values::whole(min.into(), max.into()) }, others == 0))
}

#[test]
fn one_element_anywhere_decides_the_summary() {
    let expected = [
        (0.5, Values::FLOATS),
        (1e20, Values::FLOATS),
        (f64::NAN, Values { special: true, ..Values::whole(0.0, 7.0) }),
        (-0.0, Values { minus_zero: true, ..Values::whole(0.0, 7.0) }),
        (-9.0, Values { minus_zero: true, ..Values::whole(-9.0, 7.0) }),
        (16_777_217.0, Values::whole(0.0, 16_777_217.0)),
    ];
    for (odd, values) in expected {
        for at in [0, 15, CHUNK, 3 * CHUNK - 1, 3 * CHUNK + 4] {
            let mut numbers = vec![7.0; 3 * CHUNK + 5];
            numbers[at] = odd;
            assert_eq!(scan(numbers[..].into(), false), values, "{odd} at {at}");
        }
    }
    let mut long = vec![1f32; 1 << 20];
    (long[3], long[(1 << 20) - 1]) = (-4.0, 9.0);
    let values = Values { minus_zero: true, ..Values::whole(-4.0, 9.0) };
    assert_eq!(scan(long[..].into(), false), values);
    // A NaN hides no large number from the search among fractions.
    let mut numbers = vec![0.5; 3 * CHUNK];
    (numbers[2 * CHUNK], numbers[2 * CHUNK + 16]) = (16_777_217.0, f64::NAN);
    assert_eq!(scan(numbers[..].into(), false), Values { wide: true, ..Values::FLOATS });
}
