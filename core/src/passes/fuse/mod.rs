//! Passes that let the steps of a pipeline run together, so that what lies between them stays out of
//! main memory.
//!
//! | Pass | For |
//! | --- | --- |
//! | [`inline`] | A step whose result is read once, where it is read |
//! | [`Windows`] | Steps that read a few rows around their own, and so can take turns on a band of rows |
//!
//! Each takes modules from [`prepare_early`](super::prepare_early), and what it gives goes to
//! [`prepare_rest`](super::prepare_rest). So each step keeps a loop limit of its own.

mod inline;
mod windows;

pub use inline::{Feed, Site, Step, inline, reads_own_cell};
pub use windows::{Piece, Windows};

use crate::ir::{InputId, Module, Op, Operands, Statement};

/// How often a cell's loops can repeat in all.
pub fn max_repeats(module: &Module) -> u64 {
    super::limit_loops::max_repeats(module.body())
}

/// The indices of each load from the input at a position.
pub fn loads(module: &Module, input: usize) -> Vec<&Operands> {
    let mut found = Vec::new();
    module.body().walk(&mut |it| {
        if let Statement::Compute(value) = it.statement
            && let Some(Op::Load(from, indices)) = module.op(value)
            && *from == InputId(input as u32)
        {
            found.push(indices);
        }
    });
    found
}
