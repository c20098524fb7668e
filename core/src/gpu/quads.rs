//! How a [`Stretch`] of loads is served from *quads*: four neighbouring elements of a row, which one
//! fetch reads. A row's first element starts a quad, and zeros fill its last.
//!
//! The loads of an aligned stretch are at known places in their quads. Those of any other are at
//! known places in *windows*, which start at its first load, and are each cut from two quads.

use crate::analysis::Stretch;

/// The elements in a quad.
pub const QUAD: usize = 4;

/// The offset at which a stretch's first quad or window starts.
pub fn start(stretch: &Stretch) -> i32 {
    let first = stretch.loads[0].1;
    if stretch.is_aligned { first & -(QUAD as i32) } else { first }
}

/// How many quads a stretch is read from, unless its loads are better off on their own.
pub fn fetches(stretch: &Stretch) -> Option<usize> {
    let last = stretch.loads[stretch.loads.len() - 1].1.abs_diff(start(stretch)) as usize;
    if stretch.is_aligned {
        return Some(last / QUAD + 1);
    }
    Some(last.div_ceil(QUAD) + 1).filter(|&it| it < stretch.loads.len())
}

/// How many fetches quads save a stretch.
pub fn saving(stretch: &Stretch) -> usize {
    fetches(stretch).map_or(0, |it| stretch.loads.len().saturating_sub(it))
}
