//! Orders a run of operations that would hold more values than there are registers.
//!
//! Sums that share their terms, as inlined steps do, keep each term until the last sum has had it. If the
//! sums advance together, each term is loaded, used by all of them, and dropped:
//!
//! ```text
//! s = a0 * a0;  s += a1 * a1             s = a0 * a0;  t = a0 * b0
//! t = a0 * b0;  t += a1 * b1     ──▶     s += a1 * a1; t += a1 * b1
//! ```
//!
//! So each operation is put as late as it can be: by its *height*, which is the longest chain of its users.

use percell_core::ir::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;

/// With this many values alive in each vector, a step's vectors can't take turns without spilling.
const CROWDED: usize = 12;
/// So many operations for each link of the longest chain keep a processor busy with one vector.
const MIN_WIDTH: usize = 4;

impl Lowering<'_> {
    /// The values by height, if they crowd the registers, and one vector at a time in that order wouldn't.
    pub fn uncrowded(&self, values: &[Value]) -> Option<Vec<Value>> {
        // Rows share loads, which must stay alive in any order.
        (self.step.rows == 1 && values.len() > 2 * CROWDED).then_some(())?;
        let peak = Some(self.peak(values)).filter(|&it| it >= CROWDED)?;
        let (mut heights, mut levels) = (FxHashMap::default(), Vec::<Vec<Value>>::new());
        for &value in values.iter().rev() {
            let height = heights.get(&value).copied().unwrap_or(0);
            levels.resize(levels.len().max(height + 1), Vec::new());
            levels[height].push(value);
            for operand in self.module.op(value)?.operands() {
                let theirs = heights.entry(operand).or_insert(0);
                *theirs = (height + 1).max(*theirs);
            }
        }
        let order = Vec::from_iter(levels.iter().flatten().rev().copied());
        let varying = values.iter().filter(|&&it| self.slope(it).is_none()).count();
        (varying >= MIN_WIDTH * levels.len() && 3 * self.peak(&order) <= 2 * peak).then_some(order)
    }

    /// The most values that differ from lane to lane and that later ones of the run still need.
    fn peak(&self, values: &[Value]) -> usize {
        let (mut alive, mut peak) = (FxHashSet::default(), 0);
        for value in values.iter().rev() {
            alive.remove(value);
            let operands = self.module.op(*value).into_iter().flat_map(|it| it.operands());
            alive.extend(operands.filter(|&it| self.slope(it).is_none()));
            peak = peak.max(alive.len());
        }
        peak
    }
}
