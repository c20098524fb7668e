//! How two results of one kernel differ.

use anyhow::Result;
use percell::{Buffer, ResultType};

use crate::files::spelled;
use crate::numbers::Numbers;

/// The most that the language allows one operation on a GPU: relative, or absolute below 1.
const GPU_TOLERANCE: f64 = 2e-5;

pub struct Difference {
    /// The lengths of the grid, width first.
    size: Vec<usize>,
    /// Cells that aren't the same bit for bit, but are within the tolerance.
    near: Cells,
    far: Cells,
}

#[derive(Default)]
struct Cells {
    count: usize,
    first: Option<Cell>,
    worst: Option<Cell>,
}

#[derive(Clone)]
struct Cell {
    index: usize,
    distance: f64,
    got: Vec<f64>,
    expected: Vec<f64>,
}

/// The same number as an `f32`, if there is one.
fn as_float(number: f64) -> Option<f32> {
    Some(number as f32).filter(|&it| f64::from(it) == number)
}

/// `None` for the same number. Zeros of two signs differ, by a distance of 0.
fn distance(got: f64, expected: f64, is_byte: bool) -> Option<f64> {
    if got.to_bits() == expected.to_bits() || (got.is_nan() && expected.is_nan()) {
        return None;
    }
    let scale = if is_byte { 1.0 } else { expected.abs().max(1.0) };
    let distance = (got - expected).abs() / scale;
    Some(if distance.is_nan() { f64::INFINITY } else { distance })
}

impl Difference {
    /// Only a GPU or fast math has any tolerance, and not for integers. For a picture it is one step, as rounding
    /// may go either way.
    pub fn between(got: &Buffer, expected: &Buffer, is_inexact: bool) -> Result<Self> {
        let (width, is_picture) = (got.components(), got.is_picture());
        let tolerance = if is_picture { 1.0 } else { GPU_TOLERANCE };
        let may_round = is_inexact
            && (is_picture || matches!(expected.result_type(), ResultType::F32 | ResultType::F64));
        let size = got.shape().iter().rev().skip(usize::from(width > 1)).copied().collect();
        let mut difference = Self { size, near: Cells::default(), far: Cells::default() };
        let (got, expected) = (Numbers::read(got.clone())?, Numbers::read(expected.clone())?);
        for index in 0..got.count() / width {
            let pairs =
                (index * width..(index + 1) * width).map(|at| (got.get(at), expected.get(at)));
            let distances = pairs.clone().filter_map(|(a, b)| distance(a, b, is_picture));
            let Some(distance) = distances.reduce(f64::max) else { continue };
            // A GPU's fractions are floats, so any other number is an integer.
            let is_integer = |it: f64| !it.is_nan() && as_float(it).is_none();
            let integers_differ =
                pairs.clone().any(|(a, b)| a != b && (is_integer(a) || is_integer(b)));
            let is_near = may_round && !integers_differ && distance <= tolerance;
            let cells = if is_near { &mut difference.near } else { &mut difference.far };
            let cell = || {
                let (got, expected) = pairs.clone().unzip();
                Cell { index, distance, got, expected }
            };
            cells.count += 1;
            cells.first.get_or_insert_with(cell);
            if cells.worst.as_ref().is_none_or(|it| distance > it.distance) {
                cells.worst = Some(cell());
            }
        }
        Ok(difference)
    }

    pub fn is_tolerable(&self) -> bool {
        self.far.count == 0
    }

    /// A verdict, then the first and the worst of the cells that decide it.
    pub fn describe(&self, origin: &[usize], reference: &str) -> Vec<String> {
        let all: usize = self.size.iter().product();
        let (verdict, cells) = match (self.far.count, self.near.count) {
            (0, 0) => return vec!["identical".to_owned()],
            (0, near) => {
                (format!("within tolerance: {near} of {all} cells are not identical"), &self.near)
            }
            (far, 0) => (format!("different: {far} of {all} cells"), &self.far),
            (far, near) => (
                format!("different: {far} of {all} cells, and {near} more within tolerance"),
                &self.far,
            ),
        };
        let example = |(which, cell): (&str, &Option<Cell>)| {
            let Cell { index, got, expected, .. } = cell.as_ref()?;
            let (place, got, expected) = (self.place(*index, origin), list(got), list(expected));
            Some(format!("  {which}: cell {place} is {got}, and {expected} on {reference}"))
        };
        let examples = [("first", &cells.first), ("worst", &cells.worst)];
        [verdict].into_iter().chain(examples.into_iter().filter_map(example)).collect()
    }

    /// A cell's `this.thread`, as errors write it.
    fn place(&self, mut index: usize, origin: &[usize]) -> String {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let length = self.size.get(axis).unwrap_or(&1);
            let within = index % length;
            index /= length;
            origin.get(axis).unwrap_or(&0) + within
        });
        format!("({x}, {y}, {z})")
    }
}

fn list(numbers: &[f64]) -> String {
    let shortest = |&it: &f64| match as_float(it) {
        Some(float) => spelled(float).to_string(),
        None => spelled(it).to_string(),
    };
    let spelled: Vec<_> = numbers.iter().map(shortest).collect();
    if let [only] = &spelled[..] { only.clone() } else { format!("[{}]", spelled.join(", ")) }
}
