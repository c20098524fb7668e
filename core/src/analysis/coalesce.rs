//! The loads that read neighbouring elements of a row, so that one vector load can serve several.

use rustc_hash::FxHashMap;

use super::ranges::Ranges;
use crate::ir::*;

/// Loads that are further apart than this have no vector in common.
const MAX_GAP: i64 = 4;

/// Loads in one block, from one row of an input, at indices that differ by small constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CoalescedLoad {
    /// What they load from.
    pub input: InputId,
    /// Their indices, but for the last.
    pub row: Operands,
    /// Each last index is this, or 0 if there is none, plus an offset. The sum wraps.
    pub base: Option<Value>,
    /// Whether the base is always a multiple of the width that was asked about.
    pub is_aligned: bool,
    /// Each load and its offset, by rising offset. There is at least one.
    pub loads: Vec<(Value, i32)>,
}

/// Puts each load of a module that has integers in a coalesced load, for vectors of `width`
/// elements: a power of two. Alignment may rest on a value that `ranges` knows exactly, such as a
/// row's length.
pub fn coalesced_loads(module: &Module, ranges: &Ranges, width: u32) -> Vec<CoalescedLoad> {
    let mut zeros = vec![0; module.values().len()];
    // An operation's operands come before it, and nothing is known of what a loop carries.
    for value in module.values().filter(|&it| module.ty(it).is_integer()) {
        zeros[value.index()] = trailing_zeros(module, value, ranges, &zeros);
    }
    let is_aligned = |base: Value| zeros[base.index()] >= width.ilog2();
    let mut blocks = vec![module.body()];
    module.body().walk(&mut |it| blocks.extend(it.statement.blocks()));
    blocks.into_iter().flat_map(|block| gather(module, block, is_aligned)).collect()
}

/// An `I32` as a value plus a constant.
pub(crate) fn base_and_offset(module: &Module, value: Value) -> (Option<Value>, i32) {
    let constant = |value| module.constant(value).map(|it| it.bits() as i32);
    match module.op(value) {
        Some(&Op::Binary(Binary::Add, base, offset)) => constant(offset).map(|it| (Some(base), it)),
        _ => constant(value).map(|it| (None, it)),
    }
    .unwrap_or((Some(value), 0))
}

/// How many of an integer's low bits are always 0, at least.
fn trailing_zeros(module: &Module, value: Value, ranges: &Ranges, known: &[u32]) -> u32 {
    use Binary::*;
    let (range, of) = (ranges.get(value), |it: Value| known[it.index()]);
    if range.min == range.max {
        return (range.min as i64 as u32).trailing_zeros();
    }
    match module.op(value) {
        Some(&Op::Binary(Add | Subtract | Or | Min | Max, a, b) | &Op::Select(_, a, b)) => {
            of(a).min(of(b))
        }
        Some(&Op::Binary(Multiply, a, b)) => (of(a) + of(b)).min(32),
        Some(&Op::Binary(And, a, b)) => of(a).max(of(b)),
        Some(&Op::Binary(ShiftLeft, a, b)) => {
            (of(a) + module.constant(b).map_or(0, |it| it.bits() as u32 & 31)).min(32)
        }
        Some(&Op::Unary(Unary::Negate, a) | &Op::Bitcast(_, a)) => of(a),
        _ => 0,
    }
}

/// The coalesced loads of a block's own loads, in the order of their rows' first loads.
fn gather(module: &Module, block: &Block, aligned: impl Fn(Value) -> bool) -> Vec<CoalescedLoad> {
    let (mut rows, mut places) = (Vec::new(), FxHashMap::default());
    for instruction in &block.instructions {
        let Statement::Compute(value) = instruction.statement else { continue };
        let Some(&Op::Load(input, ref indices)) = module.op(value) else { continue };
        let (&last, row) = indices.split_last().expect("an input has a dimension");
        let (base, offset) = base_and_offset(module, last);
        let at = *places.entry((input, row, base)).or_insert_with(|| {
            let (row, is_aligned) = (row.into(), base.is_none_or(&aligned));
            rows.push(CoalescedLoad { input, row, base, is_aligned, loads: Vec::new() });
            rows.len() - 1
        });
        rows[at].loads.push((value, offset));
    }
    let mut found = Vec::new();
    for mut row in rows {
        let mut loads = std::mem::take(&mut row.loads);
        loads.sort_by_key(|it| it.1);
        let near = loads.chunk_by(|a, b| i64::from(b.1) - i64::from(a.1) <= MAX_GAP);
        found.extend(near.map(|it| CoalescedLoad { loads: it.to_vec(), ..row.clone() }));
    }
    found
}
