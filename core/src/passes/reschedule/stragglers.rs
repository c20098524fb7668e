//! Lets a backend put aside the cells whose loops run long, and then compute those together.
//!
//! ```text
//! loop { ... repeat if %c }    =>    local0[..] = uniform0                    ; with_budget
//! yield %r                           loop { ... repeat if %c and local0[0]-- > 0 }
//!                                    yield %r, local0[0]
//!
//! yield cell.x, cell.y         =>    %i = input0[cell.x]                      ; list_cells
//!                                    yield (remainder %i, 64), (divide %i, 64)
//! ```

use super::constants;
use crate::data::{Element, MAX_ELEMENTS};
use crate::ir::*;
use crate::passes::limit_loops::Budget;
use crate::passes::rewrite::{Identity, Rewriter};
use crate::passes::{dead_code, promote, run_pass};

/// A module with one more uniform, an `I32`: how often a cell's loops may repeat in all. It has one more
/// output too, which is what is left of that. Where this is negative, the other outputs mean nothing.
pub fn with_budget(module: &Module) -> Module {
    run_pass("with-budget", || {
        let mut rewriter = Budget::rewriter(module, None);
        let budget = rewriter.builder.uniform(Type::I32);
        rewriter.builder.promise(budget, Some(Bounds { min: 0, max: i32::MAX.into() }));
        rewriter.builder.fill(rewriter.rule.left, budget);
        let mut yields = rewriter.inline(&module.body);
        yields.push(rewriter.rule.left(&mut rewriter.builder));
        let outputs = [module.outputs(), &[Output::new(Element::I32, 1)]].concat();
        dead_code::run(promote::run(rewriter.builder.finish(outputs, yields)))
    })
}

/// A module with one more input, a list of `I32`s. Its cell `(i, 0, 0)` computes the cell whose position
/// in an output of `size` is the list's `i`th.
pub fn list_cells(module: &Module, size: [u32; 3]) -> Module {
    run_pass("list-cells", || {
        let mut rewriter = Rewriter::new(module, Identity);
        let b = &mut rewriter.builder;
        let list = b.input(Element::I32, 1, MAX_ELEMENTS as u32);
        let cells = size.iter().map(|&it| i64::from(it)).product::<i64>();
        b.promise_elements(list, Some(Bounds { min: 0, max: cells - 1 }));
        let (x, zero) = (b.ambient(Ambient::Cell(Axis::X)), b.constant(0));
        let (index, lengths) = (b.op(Op::Load(list, [x].into())), constants(b, size));
        match size {
            [_, 1, 1] => rewriter.set_cell([index, zero, zero]),
            _ => rewriter.set_cell_at(index, lengths),
        }
        dead_code::run(rewriter.finish())
    })
}
