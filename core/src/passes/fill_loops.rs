//! Fills a long local array by a loop, since a shader writes a `Fill` as a store for each element.
//!
//! ```text
//! local0: f32[301]         for %i < (add 150, opaque.0) () {
//! local0[..] = %v     =>     local0[2 * %i] = %v
//!                            local0[2 * %i + 1] = %v
//!                          }
//!                          local0[300] = %v
//! ```
//!
//! The count is [opaque](Ambient::Opaque), or a driver would unroll the loop again.

use super::rewrite::{Rewriter, Rule, rewrite};
use super::run_pass;
use crate::ir::*;

/// Which fills become loops, and how.
#[derive(Clone, Copy, Debug)]
pub struct FillLoops {
    /// An array of up to this many elements keeps its `Fill`.
    pub max_unrolled: u32,
    /// The stores in one iteration. More use up fewer of the iterations that a driver allows.
    pub stores: u32,
}

/// For a module that has integers.
pub fn fill_loops(module: Module, fills: FillLoops) -> Module {
    let has_long = module.locals.iter().any(|it| it.length > fills.max_unrolled);
    run_pass("fill-loops", || if has_long { rewrite(&module, fills) } else { module })
}

impl Rule for FillLoops {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let &Statement::Fill { local, value } = statement else { return None };
        let (Self { max_unrolled, stores }, length) =
            (rewriter.rule, rewriter.source[local].length);
        if length <= max_unrolled {
            return None;
        }
        let (local, value) = (rewriter.local(local), rewriter.get(value));
        let (builder, repeats) = (&mut rewriter.builder, length / stores);
        let zero = builder.opaque(0);
        let count = builder.add(repeats as i32, zero);
        builder.count(count, &[], Some(repeats), |builder, iteration, _| {
            let first = builder.mul(iteration, stores as i32);
            for offset in 0..stores {
                let index = builder.add(first, offset as i32);
                builder.store(local, index, value);
            }
            Vec::new()
        });
        for at in repeats * stores..length {
            let index = builder.constant(at as i32);
            builder.store(local, index, value);
        }
        Some(Vec::new())
    }
}
