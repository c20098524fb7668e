//! Cuts a tile, which is a box of a grid's cells, into its interior and its edges.

use std::ops::Range;

use percell_core::analysis::ranges::Region;
use smallvec::SmallVec;

use super::step::StepShape;

/// The widest tile for a step whose rows share loads. What one step loads is then still in the
/// cache for the step below it.
pub const MAX_SHARING_WIDTH: u32 = 128;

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
