//! Fails a cell whose loop a driver has ended early, as llvmpipe silently does after 65,535 iterations.
//!
//! ```text
//! for %i < %n () {         %reached = for %i < %n (%_ = 0) {
//!   …                 =>     …
//! }                          repeat (add %i, 1)
//!                          }
//!                          fail loop_cut if less (add %reached, opaque.0), %n
//! ```
//!
//! A compiler believes that a loop ends only by its condition, and would drop a test of that same
//! condition. So the two differ by an [opaque](Ambient::Opaque) constant.

use super::rewrite::{Rewriter, Rule, rewrite};
use super::run_pass;
use crate::ir::*;

/// Changes nothing that a cell computes while its loops run to their ends.
pub fn check_loops(module: Module) -> Module {
    let has_loops = module.body.any(&Statement::is_loop);
    run_pass("check-loops", || if has_loops { rewrite(&module, Checked) } else { module })
}

struct Checked;

impl Rule for Checked {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let (results, was_cut);
        match statement {
            Statement::Loop(it) => {
                let carried = rewriter.open_loop(&it.carried);
                let (mut iteration, b) = (rewriter.iteration(it), &mut rewriter.builder);
                iteration.results.push(b.not(iteration.repeat));
                let no = b.opaque(false);
                iteration.repeat = b.xor(iteration.repeat, no);
                results = b.close_loop(carried, iteration, it.max_repeats);
                was_cut = b.not(results[it.results.len()]);
            }
            Statement::For(it) => {
                let (count, ty) = (rewriter.get(it.count), rewriter.source.ty(it.count));
                let mut initial = rewriter.initial(&it.carried);
                initial.push(rewriter.builder.number(ty, 0.0));
                let (index, carried) = rewriter.builder.open_for_by(ty, &initial);
                rewriter.carry(&it.carried, &carried);
                let (mut next, b) = (rewriter.for_body(it, index), &mut rewriter.builder);
                next.push(b.add(index, Scalar::of(ty, 1.0)));
                results = b.close_for(count, (index, carried), next, it.max_repeats);
                let (op, neutral) = match ty {
                    Type::F32 => (Binary::Multiply, b.opaque(1.0f32)),
                    _ => (Binary::Add, b.opaque(0)),
                };
                let reached = b.op(Op::Binary(op, results[it.results.len()], neutral));
                was_cut = b.lt(reached, count);
            }
            _ => return None,
        }
        rewriter.builder.fail(was_cut, Fault::LoopCut);
        Some(results)
    }
}
