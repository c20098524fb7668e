//! Counts the uses of each value.

use crate::ir::*;

/// How often each value is read: by operations, by other statements, and by what blocks yield.
pub fn use_counts(module: &Module) -> Vec<usize> {
    let mut uses = vec![0; module.values().len()];
    module.body.walk(&mut |Instruction { statement, .. }| {
        let yields = statement.blocks().flat_map(|it| it.yields.iter().copied());
        let carried = statement.carried().iter().flat_map(|it| [it.initial, it.next]);
        let read = statement.operands(module).into_iter().chain(yields).chain(carried);
        read.for_each(|it| uses[it.index()] += 1);
    });
    module.body.yields.iter().for_each(|it| uses[it.index()] += 1);
    uses
}
