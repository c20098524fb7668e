//! How a [`CoalescedLoad`] is served from *quads*: four neighbouring elements of a row, which one
//! fetch reads. A row's first element starts a quad, and zeros fill its last.
//!
//! The loads of an aligned coalesced load are at known places in their quads. Those of any other
//! are at known places in *windows*, which start at its first load, and are each cut from two
//! quads.

use std::collections::HashMap;

use percell_core::analysis::CoalescedLoad;
use percell_core::ir::Value;

/// The elements in a quad.
pub const QUAD: usize = 4;

/// The offset at which a coalesced load's first quad or window starts.
pub fn start(coalesced: &CoalescedLoad) -> i32 {
    let first = coalesced.loads[0].1;
    if coalesced.is_aligned { first & -(QUAD as i32) } else { first }
}

/// How many quads a coalesced load is read from, unless its loads are better off on their own.
pub fn fetches(coalesced: &CoalescedLoad) -> Option<usize> {
    let last = coalesced.loads[coalesced.loads.len() - 1].1.abs_diff(start(coalesced)) as usize;
    if coalesced.is_aligned {
        return Some(last / QUAD + 1);
    }
    Some(last.div_ceil(QUAD) + 1).filter(|&it| it < coalesced.loads.len())
}

/// For each load, the index of the coalesced load that it is in, and its offset there.
pub fn positions(all: &[CoalescedLoad]) -> HashMap<Value, (usize, i32)> {
    let each = all.iter().enumerate();
    each.flat_map(|(at, it)| it.loads.iter().map(move |load| (load.0, (at, load.1)))).collect()
}

/// How many fetches a coalesced load saves by reading quads.
pub fn saving(coalesced: &CoalescedLoad) -> usize {
    fetches(coalesced).map_or(0, |it| coalesced.loads.len().saturating_sub(it))
}
