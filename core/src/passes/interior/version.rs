//! Joins the modules of a grid's interior and its edge into one.
//!
//! ```text
//! %x = min (max cell.x, first), last
//! if equal %x, cell.x { interior(%x) } else { edge(cell.x) }
//! ```
//!
//! The interior reads the clamped coordinates. So ranges, which follow no condition, still show that
//! its loads are in bounds.

use crate::ir::*;
use crate::passes::rewrite::{Identity, Rewriter};
use crate::passes::run_pass;

/// The two modules have the same arguments and outputs. The result has six more `I32` uniforms: the
/// interior's first and last coordinate along each axis. Its body has one `If`, with all of their code.
pub fn version(interior: &Module, edge: &Module) -> Module {
    run_pass("version", || {
        let mut inner = Rewriter::new(interior, Identity);
        let b = &mut inner.builder;
        let mut is_inside = b.constant(true);
        let cell = Axis::ALL.map(|axis| {
            let [first, last] = [(); 2].map(|()| b.uniform(Type::I32));
            let own = b.ambient(Ambient::Cell(axis));
            let raised = b.max(own, first);
            let clamped = b.min(raised, last);
            let is_own = b.eq(clamped, own);
            is_inside = b.and(is_inside, is_own);
            clamped
        });
        inner.set_cell(cell);
        let then = arm(&mut inner);
        let mut outer = Rewriter::new(edge, Identity);
        outer.builder = inner.builder;
        let otherwise = arm(&mut outer);
        let yields = outer.builder.branch(is_inside, then, otherwise);
        outer.builder.finish(edge.outputs.clone(), yields)
    })
}

fn arm(rewriter: &mut Rewriter<'_, Identity>) -> Block {
    rewriter.builder.open();
    let yields = rewriter.inline(&rewriter.source.body);
    rewriter.builder.close(yields)
}
