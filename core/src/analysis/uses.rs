//! Counts the uses of each value.

use crate::ir::*;

/// How often each value is read: by operations, by other statements, and by what blocks yield.
pub(crate) fn use_counts(module: &Module) -> Vec<usize> {
    let mut uses = vec![0; module.values().len()];
    module.body.walk(&mut |Instruction { statement, .. }| {
        let ends =
            |it: &[Carried]| it.iter().flat_map(|it| [it.initial, it.next]).collect::<Vec<_>>();
        let mut read = |values: &[Value]| values.iter().for_each(|it| uses[it.index()] += 1);
        statement.blocks().for_each(|it| read(&it.yields));
        match statement {
            Statement::Compute(value) => {
                module.op(*value).into_iter().for_each(|it| read(&it.operands()))
            }
            Statement::Store { index, value, .. } => read(&[*index, *value]),
            Statement::Fill { value, .. } => read(&[*value]),
            Statement::Fail { condition, fault } => {
                read(&[&[*condition], fault.operands()].concat())
            }
            Statement::If(it) => read(&[it.condition]),
            Statement::Loop(it) => read(&[ends(&it.carried), vec![it.repeat]].concat()),
            Statement::For(it) => read(&[ends(&it.carried), vec![it.count]].concat()),
        }
    });
    uses
}
