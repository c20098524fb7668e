//! Replaces a short `For` with a copy of its body for each index.
//!
//! ```text
//! %0 = for %i < 2 (%s = %x) {      =>    %1 = add %x, input0[0]
//!   repeat (add %s, input0[%i])          %0 = add %1, input0[1]
//! }
//! ```
//!
//! Beyond the loop's own cost, this makes indices constant: of tables, of local arrays, and of the
//! neighbours in a stencil.

use super::dead_code;
use super::rewrite::{Rewriter, Rule, rewrite};
use crate::analysis::{CostModel, Locality};
use crate::backend::Capabilities;
use crate::ir::*;

const MAX_COUNT: usize = 16;
/// The most instructions that one loop, with those inside it, may turn into.
const MAX_SIZE: usize = 1024;
/// The most that a module may grow by, so that compile time stays in step with its size.
const MAX_GROWTH: usize = 16 * MAX_SIZE;
/// The size that emulated integers may bring a module to, before its loops are left as they are.
const MAX_EMULATED_SIZE: usize = 4096;

pub(super) fn run(module: Module, target: &Capabilities) -> Module {
    let costs = CostModel::new(&module, &Capabilities::default());
    let unrolled = rewrite(&module, Unroll { costs, allowance: MAX_GROWTH });
    if target.integers {
        return unrolled;
    }
    // Emulation is weighed after unrolling, whose constants and narrower ranges often make it cheap.
    let size = |it: &Module| CostModel::new(it, target).block_size(&it.body, Locality::Adjacent);
    let unrolled = dead_code::run(unrolled);
    let after = size(&unrolled);
    if after > MAX_EMULATED_SIZE && size(&module) < after / 2 { module } else { unrolled }
}

struct Unroll<'a> {
    costs: CostModel<'a>,
    /// How much more the module may grow by.
    allowance: usize,
}

impl Rule for Unroll<'_> {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let Statement::For(it) = statement else { return None };
        let count = rewriter.get(it.count);
        let count = rewriter.builder.module().constant(count)?.to_f64() as usize;
        if count > MAX_COUNT {
            return None;
        }
        let size = unrolled_size(rewriter, &it.body).saturating_mul(count);
        if count > 1 && size > MAX_SIZE.min(rewriter.rule.allowance) {
            return None;
        }
        let body = rewriter.rule.costs.block_size(&it.body, Locality::Adjacent);
        let growth = body * count.saturating_sub(1);
        rewriter.rule.allowance = rewriter.rule.allowance.saturating_sub(growth);

        let (state, first) = (rewriter.initial(&it.carried), rewriter.builder.constant(0));
        Some(rewriter.unrolled(it, state, first, count as u32))
    }
}

/// About how many instructions a block becomes once it is unrolled. A loop in it that can't be
/// unrolled counts as too large, since copying the block would then gain nothing.
fn unrolled_size(rewriter: &Rewriter<'_, Unroll<'_>>, block: &Block) -> usize {
    let of = |statement: &Statement| {
        let inside = statement.blocks().map(|it| unrolled_size(rewriter, it));
        let inside = inside.fold(1, usize::saturating_add);
        match statement {
            // The copies of a load usually read neighbouring elements.
            Statement::Compute(value) => rewriter.rule.costs.size(*value, Locality::Adjacent),
            Statement::Fill { local, .. } => rewriter.source[*local].length as usize,
            Statement::Loop(_) => MAX_SIZE,
            Statement::For(it) => match it.max_repeats.map(|it| it as usize) {
                Some(count @ ..=MAX_COUNT) => inside.saturating_mul(count),
                _ => MAX_SIZE,
            },
            _ => inside,
        }
    };
    block.instructions.iter().map(|it| of(&it.statement)).fold(0, usize::saturating_add)
}
