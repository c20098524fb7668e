//! Turns the tables that a shader's text can't hold into further inputs.
//!
//! ```text
//! %v = table0[%i]   =>   %v = input2[%i]
//! ```

use super::rewrite::{Rewriter, Rule};
use super::run_pass;
use crate::data::{Element, ElementVec};
use crate::ir::*;

/// Gives the module, and the arrays that each launch must pass after its own.
pub fn tables_to_inputs(
    module: Module,
    keeps: impl Fn(&Table) -> bool,
) -> (Module, Vec<ElementVec>) {
    if module.tables.iter().all(&keeps) {
        return (module, Vec::new());
    }
    let (mut rewriter, mut arrays) = (Rewriter::new(&module, Inputs(Vec::new())), Vec::new());
    for table in &module.tables {
        let input = (!keeps(table)).then(|| {
            let bits = table.elements.iter().map(|it| it.bits() as u32);
            let (element, array) = match table.ty {
                Type::F32 => (Element::F32, Vec::from_iter(bits.map(f32::from_bits)).into()),
                Type::I32 => (Element::I32, Vec::from_iter(bits.map(u32::cast_signed)).into()),
                _ => (Element::U32, Vec::from_iter(bits).into()),
            };
            arrays.push(array);
            rewriter.builder.input(element, 1, table.elements.len() as u32)
        });
        rewriter.rule.0.push(input);
    }
    (run_pass("tables-to-inputs", || rewriter.finish()), arrays)
}

/// The input that stands for each table, if one does.
struct Inputs(Vec<Option<InputId>>);

impl Rule for Inputs {
    fn compute(rewriter: &mut Rewriter<'_, Self>, _: Value, op: &Op) -> Option<Value> {
        let &Op::LoadTable(table, index) = op else { return None };
        let (input, index) = (rewriter.rule.0[table.index()]?, rewriter.get(index));
        Some(rewriter.builder.op(Op::Load(input, [index].into())))
    }
}
