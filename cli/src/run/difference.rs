//! How two results of one kernel differ.

use anyhow::Result;
use percell::Buffer;

use crate::files::spelled;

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
    got: Vec<f32>,
    expected: Vec<f32>,
}

/// A result's numbers, or a picture's bytes, in the order of its cells.
fn numbers(result: &Buffer) -> Result<Vec<f32>> {
    if !result.is_picture() {
        return Ok(result.to_vec()?);
    }
    let pixels = result.to_pixels()?;
    let rows = pixels.chunks_exact(result.shape()[1] * 4).rev();
    Ok(rows.flatten().map(|&byte| byte.into()).collect())
}

/// `None` for the same number. Zeros of two signs differ, by a distance of 0.
fn distance(got: f32, expected: f32, is_byte: bool) -> Option<f64> {
    if got.to_bits() == expected.to_bits() || (got.is_nan() && expected.is_nan()) {
        return None;
    }
    let scale = if is_byte { 1.0 } else { f64::from(expected).abs().max(1.0) };
    let distance = (f64::from(got) - f64::from(expected)).abs() / scale;
    Some(if distance.is_nan() { f64::INFINITY } else { distance })
}

impl Difference {
    /// Only a GPU has any tolerance. For a picture that is one step, as rounding may go either way.
    pub fn between(got: &Buffer, expected: &Buffer, is_gpu: bool) -> Result<Self> {
        let (width, is_picture) = (got.components(), got.is_picture());
        let tolerance = if is_picture { 1.0 } else { GPU_TOLERANCE };
        let size = got.shape().iter().rev().skip(usize::from(width > 1)).copied().collect();
        let mut difference = Self { size, near: Cells::default(), far: Cells::default() };
        let (got, expected) = (numbers(got)?, numbers(expected)?);
        for (index, (got, expected)) in got.chunks(width).zip(expected.chunks(width)).enumerate() {
            let distances = got.iter().zip(expected).map(|(&a, &b)| distance(a, b, is_picture));
            let Some(distance) = distances.flatten().reduce(f64::max) else { continue };
            let is_near = is_gpu && distance <= tolerance;
            let cells = if is_near { &mut difference.near } else { &mut difference.far };
            let cell = || Cell { index, distance, got: got.into(), expected: expected.into() };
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

fn list(numbers: &[f32]) -> String {
    let spelled: Vec<_> = numbers.iter().map(|&it| spelled(it).to_string()).collect();
    if let [only] = &spelled[..] { only.clone() } else { format!("[{}]", spelled.join(", ")) }
}
