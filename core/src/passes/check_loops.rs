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
        let (results, was_cut) = match statement {
            Statement::Loop(it) => rewriter.checked_loop(it),
            Statement::For(it) => rewriter.checked_for(it),
            _ => return None,
        };
        rewriter.builder.fail(was_cut, Fault::LoopCut);
        Some(results)
    }
}

/// Each method copies a loop, and gives its results and whether it was cut.
impl Rewriter<'_, Checked> {
    fn checked_loop(&mut self, it: &Loop) -> (Vec<Value>, Value) {
        let carried = self.open_loop(&it.carried);
        let (mut iteration, builder) = (self.iteration(it), &mut self.builder);
        iteration.results.push(builder.not(iteration.repeat));
        let no = builder.opaque(false);
        iteration.repeat = builder.xor(iteration.repeat, no);
        let results = builder.close_loop(carried, iteration, it.max_repeats);
        let was_cut = builder.not(results[it.results.len()]);
        (results, was_cut)
    }

    fn checked_for(&mut self, it: &For) -> (Vec<Value>, Value) {
        let (count, ty) = (self.get(it.count), self.source.ty(it.count));
        let mut initial = self.initial(&it.carried);
        initial.push(self.builder.number(ty, 0.0));
        let (index, carried) = self.builder.open_for_by(ty, &initial);
        self.carry(&it.carried, &carried);
        let mut next = self.for_body(it, index);
        let builder = &mut self.builder;
        next.push(builder.add(index, Scalar::of(ty, 1.0)));
        let results = builder.close_for(count, (index, carried), next, it.max_repeats);
        let (op, neutral) = match ty {
            Type::F32 => (Binary::Multiply, builder.opaque(1.0f32)),
            _ => (Binary::Add, builder.opaque(0)),
        };
        let reached = builder.op(Op::Binary(op, results[it.results.len()], neutral));
        let was_cut = builder.lt(reached, count);
        (results, was_cut)
    }
}
