//! Modules that give a launch's results from another grid, on which vectors are fuller or
//! loads are nearer.
//!
//! | Pass | For |
//! | --- | --- |
//! | [`delinearize`] | A flat output that a kernel takes apart with `/` and `%` |
//! | [`with_budget`], [`list_cells`] | Loops that neighbouring cells leave at very different times |
//! | [`split_reduction`] | Few cells, each with a long loop |
//! | [`pack_operands`] | A loop in which every row of cells reads the same elements, as in a matrix product |
//!
//! Each takes a module that was [specialised](super::specialize) from
//! [`Module::before_lowering`], and what it gives has yet to be [lowered](super::lower).

mod delinearize;
mod pack;
mod reductions;
mod split;
mod stragglers;

pub use delinearize::delinearize;
pub use pack::{Operand, Packed, pack_operands};
pub use split::{SplitReduction, split_reduction};
pub use stragglers::{list_cells, with_budget};

use crate::Builder;
use crate::ir::*;

/// A larger module takes too long to compile again.
const MAX_VALUES: usize = 20_000;

/// Whether a module has a loop or a division, without which no pass here applies.
pub fn may_apply(module: &Module) -> bool {
    let divides = |it: &Statement| it.results().iter().any(|&it| delinearize::divides(module, it));
    module.values().len() <= MAX_VALUES && module.body().any(&|it| it.is_loop() || divides(it))
}

/// The coordinates of a new grid of this size.
fn coordinates(b: &mut Builder, size: [u32; 3]) -> [Value; 3] {
    Axis::ALL.map(|axis| {
        let coordinate = b.ambient(Ambient::Cell(axis));
        b.promise(coordinate, Some(Bounds { min: 0, max: i64::from(size[axis as usize]) - 1 }));
        coordinate
    })
}

fn constants(b: &mut Builder, size: [u32; 3]) -> [Value; 3] {
    size.map(|it| b.constant(it as i32))
}
