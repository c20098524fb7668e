//! Splits a grid's interior from its edge.
//!
//! ```text
//! %0 = add cell.x, 1         =>    %0 = add cell.x, 1
//! %1 = min %0, size.x - 1          %2 = input1[cell.y * 64 + %0]    ; a flat view of input0
//! %2 = input0[cell.y, %1]
//! ```
//!
//! Away from the edge, clamps don't bite, indices don't wrap, border tests have one answer and loads
//! are in bounds. So this finds what [ranges](Ranges::within) decide for the middle of the grid,
//! grows that box for as long as they still do, and rewrites the module for it. No promise of the
//! front end is believed, so memory safety may rest on the result.

mod decide;
mod fix;
mod version;

use super::legalize::division;
use super::{dead_code, promote, run_pass, simplify, unroll};
use crate::analysis::ranges::{LaunchBounds, Ranges, Region};
use crate::backend::{Capabilities, Launch};
use crate::ir::{Axis, InputId, Module};

use decide::Known;
pub use fix::structural_uniforms;
pub use version::version;

/// How often [`bounded_interior`] decides. The first round takes the clamps off a window, the second
/// finds that its sum is one block, and the third that the block never fills.
const ROUNDS: usize = 3;

/// A box of cells, and a module that is right only inside it.
///
/// It holds for every launch with the same size, array shapes and [`structural_uniforms`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Interior {
    /// Its inputs are the original's, and then a *view* of each: the same elements in one dimension.
    ///
    /// Every index into a view is in bounds for each cell of the region. That holds even in an arm
    /// that the cell doesn't take, and in iterations of a loop that other cells of the region run
    /// after it has left, whatever the results of branches and loops are taken to be there.
    pub module: Module,
    /// The cells; never none.
    pub region: Region,
}

impl Interior {
    /// The interior of `grid`, for a module that was prepared for a backend with integers.
    pub fn of(module: &Module, launch: &Launch<'_>, grid: &Region, target: &Capabilities) -> Self {
        let (middle, mut region) = (middle_of(grid), grid.clone());
        let module = run_pass("interior", || {
            let mut module = specialize(module, launch, target);
            // Once clamps are gone, a window's loop has a constant count, which decides more.
            if module.body().any(&|it| it.is_loop()) {
                module =
                    optimize(decide::run(&module, &middle, &mut region, Known::Nothing), target);
            }
            let module = decide::run(&module, &middle, &mut region, Known::Shapes(launch));
            let module = optimize(module, target);
            dead_code::run(division::run(module, |it| Ranges::within(it, &region), target))
        });
        Self { module, region }
    }

    /// Which of the original's inputs `input` is a view of, if it is one.
    pub fn viewed(&self, input: InputId) -> Option<usize> {
        input.index().checked_sub(self.module.inputs().len() / 2)
    }
}

/// A box of cells, and a module that is right inside it in every launch that has these bounds.
///
/// Sizes and uniforms stay variables, so many launches give the same module. That suits a target that
/// is slow to compile.
pub fn bounded_interior(
    module: &Module,
    bounds: &LaunchBounds,
    target: &Capabilities,
) -> (Module, Region) {
    let mut region = bounds.size.map(|it| 0..it);
    let middle = middle_of(&region);
    let round = |module: Module, _| {
        optimize(decide::run(&module, &middle, &mut region, Known::Bounds(bounds)), target)
    };
    let rounds = if module.body().any(&|it| it.is_loop()) { ROUNDS } else { 1 };
    (run_pass("bounded-interior", || (0..rounds).fold(module.clone(), round)), region)
}

/// Rows along an axis, and a module that is right for all their cells.
pub(super) fn decide_along(
    module: &Module,
    grid: &Region,
    axis: Axis,
    target: &Capabilities,
) -> (Module, Region) {
    let (mut middle, mut region) = (grid.clone(), grid.clone());
    middle[axis as usize] = middle_of(grid)[axis as usize].clone();
    let round = |module: Module, _| {
        optimize(decide::run(&module, &middle, &mut region, Known::Nothing), target)
    };
    let rounds = if module.body().any(&|it| it.is_loop()) { ROUNDS } else { 1 };
    ((0..rounds).fold(module.clone(), round), region)
}

fn middle_of(grid: &Region) -> Region {
    grid.clone().map(|axis| {
        let length = axis.end - axis.start;
        let margin = (length / 16).max((length / 8).min(16));
        axis.start + margin..axis.end - margin
    })
}

/// A module for every launch with the same size, array shapes and [`structural_uniforms`], in which
/// those are constants.
pub fn specialize(module: &Module, launch: &Launch<'_>, target: &Capabilities) -> Module {
    optimize(fix::run(module, launch), target)
}

/// The passes that are worth running again once more values are constant.
fn optimize(mut module: Module, target: &Capabilities) -> Module {
    module = dead_code::run(module);
    if module.body().any(&|it| it.is_loop()) {
        module = dead_code::run(promote::run(unroll::run(module, target)));
        module = simplify::run(&module, target);
    }
    module
}
