//! Keeps a long row of loops from stalling a software driver.
//!
//! ```text
//! for ... { a }    =>    for ... { a }
//! ...                    ...
//! for ... { g }          loop () { loop () { for ... { g }; repeat () if false }; repeat () if false }
//! ```
//!
//! Mesa's software drivers count the iterations of all a shader's loops in one variable. LLVM works
//! out that count after each innermost loop from the count before it, at a cost that doubles with each
//! loop: 16 loops take 20 s. It gives up at a loop that holds another, so every seventh loop is put
//! inside a loop that runs once.

use super::rewrite::{Rewriter, Rule, rewrite};
use super::run_pass;
use crate::Iteration;
use crate::ir::*;

const MAX_IN_A_ROW: usize = 6;

/// Changes nothing that a cell computes.
pub fn single_trip_loops(module: Module) -> Module {
    let is_short = loops(&module.body) <= MAX_IN_A_ROW;
    run_pass("single-trip-loops", || if is_short { module } else { rewrite(&module, InARow(0)) })
}

fn loops(block: &Block) -> usize {
    let mut count = 0;
    block.walk(&mut |it| count += usize::from(it.statement.is_loop()));
    count
}

/// How many innermost loops have been copied since the last single-trip loop.
struct InARow(usize);

impl Rule for InARow {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        if !statement.is_loop() || statement.blocks().any(|it| loops(it) > 0) {
            return None;
        }
        rewriter.rule.0 = (rewriter.rule.0 + 1) % (MAX_IN_A_ROW + 1);
        if rewriter.rule.0 > 0 {
            return None;
        }
        // A driver may unroll the inner loop away, so a second wrapper keeps one loop inside another.
        let wrappers = [(); 2].map(|()| rewriter.builder.open_loop(&[]));
        rewriter.copy(statement);
        let mut results = rewriter.get_all(statement.results().iter().copied());
        for carried in wrappers {
            let once =
                Iteration { repeat: rewriter.builder.constant(false), next: vec![], results };
            results = rewriter.builder.close_loop(carried, once, Some(0));
        }
        Some(results)
    }
}
