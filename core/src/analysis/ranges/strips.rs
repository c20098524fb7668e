//! Bounds the position in a loop that runs in strips, which intervals alone can't.
//!
//! ```text
//! for %i < min(%n - %start, 4096) { ... %start + %i ... }    ; that sum is below %n
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::Range;
use crate::ir::*;

/// How many operations of a count to look through.
const MAX_VISITED: u32 = 16;

#[derive(Default)]
pub struct Strips {
    /// The index of every `For` so far.
    indices: FxHashSet<Value>,
    /// The start and the end of the strip that some of those count within.
    ends: FxHashMap<Value, [Value; 2]>,
}

impl Strips {
    /// Notes a loop, if it is a strip. Its count must be the same in every cell, or an idle lane would go
    /// on past its own.
    pub fn enter(&mut self, module: &Module, it: &For) {
        self.indices.insert(it.index);
        let Some(&Op::Binary(Binary::Min, a, b)) = module.op(it.count) else { return };
        let ends = [a, b].into_iter().find_map(|it| match *module.op(it)? {
            Op::Binary(Binary::Subtract, end, start) => Some([start, end]),
            _ => None,
        });
        if self.is_shared(module, it.count, &mut { MAX_VISITED }) {
            self.ends.extend(ends.map(|ends| (it.index, ends)));
        }
    }

    /// Whether a value is made of nothing but constants and the indices of loops.
    fn is_shared(&self, module: &Module, value: Value, effort: &mut u32) -> bool {
        *effort = effort.saturating_sub(1);
        match module.op(value) {
            Some(&Op::Binary(_, a, b)) => {
                *effort > 0 && [a, b].iter().all(|&it| self.is_shared(module, it, effort))
            }
            _ => module.constant(value).is_some() || self.indices.contains(&value),
        }
    }

    /// The range of `a + b`, if one is an index and the other the start of its strip.
    pub fn position(&self, a: Value, b: Value, range: impl Fn(Value) -> Range) -> Option<Range> {
        let of = |index, start| {
            self.ends.get(&index).filter(|it| it[0] == start).map(|it| it.map(&range))
        };
        let [start, end] = of(a, b).or_else(|| of(b, a))?;
        (start.min >= 0.0 && end.min >= 0.0)
            .then(|| Range::whole(start.min, (end.max - 1.0).max(start.min)))
    }
}
