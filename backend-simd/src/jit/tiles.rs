//! Cuts a grid into tiles for threads to take, and a tile into its interior and its edges.

use std::ops::Range;

use percell_core::analysis::ranges::Region;
use smallvec::SmallVec;

use super::step::StepShape;

/// The widest tile for a step whose rows share loads. What one step loads is then still in the
/// cache for the step below it.
const MAX_SHARING_WIDTH: u32 = 128;

/// A grid's tiles. The last along an axis also has what is left over, so none is smaller than the
/// others.
pub struct Tiles {
    grid: [u32; 3],
    tile: [u32; 3],
    counts: [usize; 3],
}

impl Tiles {
    /// Tiles of about `cells`, that are a whole number of steps.
    pub fn new(grid: [u32; 3], step: StepShape, cells: usize) -> Self {
        let [across, down] = step.size();
        let fitting = |wanted: usize, unit: u32, length: u32| {
            ((wanted.min(u32::MAX as usize) as u32 / unit).max(1) * unit).min(length)
        };
        let widest = if step.rows > 1 { MAX_SHARING_WIDTH as usize } else { usize::MAX };
        let width = fitting((cells / down as usize).min(widest), across, grid[0]);
        let height = fitting(cells / width as usize, down, grid[1]);
        let depth = if height < grid[1] {
            1
        } else {
            fitting(cells / (width * height) as usize, 1, grid[2])
        };
        let tile = [width, height, depth];
        Self { grid, tile, counts: [0, 1, 2].map(|axis| (grid[axis] / tile[axis]) as usize) }
    }

    pub fn count(&self) -> usize {
        self.counts.iter().product()
    }

    pub fn get(&self, mut number: usize) -> Region {
        [0, 1, 2].map(|axis| {
            let (count, length) = (self.counts[axis], self.tile[axis]);
            let at = number % count;
            number /= count;
            at as u32 * length..if at + 1 == count {
                self.grid[axis]
            } else {
                (at as u32 + 1) * length
            }
        })
    }
}

/// The part of `outer` that is in `region`, shortened so that what is left on each side is either
/// nothing or at least `edge` long.
pub fn between_edges(outer: &Range<u32>, region: &Range<u32>, edge: usize) -> Range<u32> {
    let mut inner = outer.start.max(region.start)..outer.end.min(region.end);
    if inner.start > outer.start {
        inner.start = inner.start.max(outer.start + edge as u32);
    }
    if inner.end < outer.end {
        inner.end = inner.end.min(outer.end.saturating_sub(edge as u32));
    }
    inner
}

/// The part of a tile that is in `region`, if it holds a step, and the boxes around that. Those to
/// its left and right are at least `edge` wide.
pub fn split(
    tile: &Region,
    region: &Region,
    step: StepShape,
    edge: usize,
) -> Option<(Region, SmallVec<[Region; 2]>)> {
    let inner =
        [0, 1, 2].map(|it| between_edges(&tile[it], &region[it], if it == 0 { edge } else { 0 }));
    let [across, down] = step.size();
    if inner.iter().zip([across, down, 1]).any(|(it, least)| it.len() < least as usize) {
        return None;
    }
    let (mut edges, mut rest) = (SmallVec::new(), tile.clone());
    for axis in [2, 1, 0] {
        for side in [rest[axis].start..inner[axis].start, inner[axis].end..rest[axis].end] {
            rest[axis] = side;
            edges.extend((!rest[axis].is_empty()).then(|| rest.clone()));
        }
        rest[axis] = inner[axis].clone();
    }
    Some((inner, edges))
}
