//! Makes constants of a launch's sizes, lengths and structural uniforms.

use crate::analysis::flow::DataFlow;
use crate::backend::Launch;
use crate::ir::*;
use crate::passes::rewrite::{Identity, Rewriter};

/// The positions of the uniforms that shape a module's indices, loop counts, divisors and border
/// tests, such as a width or a radius. A seed or a time that changes with each call is rarely one.
pub fn structural_uniforms(module: &Module) -> Vec<usize> {
    let is_integer = |value: &Value| module.ty(*value).is_integer();
    let mut pending = Vec::new();
    module.body().walk(&mut |it| match &it.statement {
        Statement::For(it) => pending.push(it.count),
        Statement::Compute(value) => match module.op(*value) {
            Some(op @ (Op::Load(..) | Op::Compare(..))) => pending.extend(op.operands()),
            Some(&Op::Binary(Binary::Divide | Binary::Remainder, _, by)) => pending.push(by),
            _ => {}
        },
        _ => {}
    });

    let flow = DataFlow::of(module);
    let mut seen = vec![false; module.values().len()];
    let mut found = Vec::new();
    while let Some(value) = pending.pop() {
        if !is_integer(&value) || std::mem::replace(&mut seen[value.index()], true) {
            continue;
        }
        match module.definition(value) {
            Definition::Ambient(Ambient::Uniform(position)) => found.push(*position as usize),
            // The operands of an exclusive or are taken for a hash's seeds, which shape nothing.
            Definition::Ambient(_) | Definition::Op(Op::Binary(Binary::Xor, ..)) => {}
            Definition::Op(op) => pending.extend(op.operands()),
            Definition::Bound => pending.extend(&flow.merge(value).choices),
        }
    }
    found
}

pub(super) fn run(module: &Module, launch: &Launch<'_>) -> Module {
    let structural = structural_uniforms(module);
    let mut rewriter = Rewriter::new(module, Identity);
    for value in module.values() {
        let Definition::Ambient(ambient) = module.definition(value) else { continue };
        let quantity = match ambient.quantity() {
            Some((Quantity::Cell(_), _) | (_, Some(_))) | None => continue,
            Some((Quantity::Uniform(at), _)) if !structural.contains(&(at as usize)) => continue,
            Some((quantity, None)) => quantity,
        };
        let constant = rewriter.builder.constant(launch.quantity(quantity, [0; 3]));
        rewriter.set(value, constant);
    }
    rewriter.finish()
}
