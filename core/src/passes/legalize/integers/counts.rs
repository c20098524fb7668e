//! Turns a `For` that a float can't count into a `Loop`.
//!
//! ```text
//! for %i < %n { ... }    =>    if %n > 0 { loop (%i = 0) { ...; repeat (%i + 1) if %i + 1 < %n } }
//! ```

use crate::Iteration;
use crate::analysis::ranges::Ranges;
use crate::ir::*;
use crate::passes::rewrite::{Rewriter, Rule, rewrite};

/// `None` if there is no such `For`.
pub fn run(module: &Module) -> Option<Module> {
    let may_be_long = |it: &Statement| matches!(it, Statement::For(it) if is_unbounded(it));
    module.body.any(&may_be_long).then(|| rewrite(module, LongCounts(Ranges::of(module))))
}

fn is_unbounded(it: &For) -> bool {
    it.max_repeats.is_none_or(|max| max > MAX_EXACT)
}

struct LongCounts(Ranges);

impl Rule for LongCounts {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let Statement::For(it) = statement else { return None };
        let max = rewriter.rule.0.get(it.count).max;
        if !is_unbounded(it) || max <= MAX_EXACT.into() {
            return None;
        }
        let (count, initial) = (rewriter.get(it.count), rewriter.initial(&it.carried));
        let b = &mut rewriter.builder;
        let (entered, first) = (b.gt(count, 0), b.constant(0));
        b.open();
        let carried = b.open_loop(&[&initial[..], &[first]].concat());
        let index = carried[initial.len()].current;
        rewriter.carry(&it.carried, &carried);
        let results = rewriter.for_body(it, index);

        let b = &mut rewriter.builder;
        let following = b.add(index, 1);
        let next = [&results[..], &[following]].concat();
        let iteration = Iteration { repeat: b.lt(following, count), next, results };
        let last = b.close_loop(carried, iteration, it.max_repeats.or(Some(max as u32)));
        let then = b.close(last);
        Some(b.branch(entered, then, Block { instructions: Vec::new(), yields: initial }))
    }
}
