//! Lays a grid out as one line, for a backend whose lanes would be idle in short rows.
//!
//! ```text
//! yield cell.x, cell.y    =>    %i = min cell.x, the last cell's position
//!                               %row = divide %i, size.x
//!                               yield (remainder %i, size.x), (remainder %row, size.y)
//! ```

use super::rewrite::{Identity, Rewriter};
use super::{dead_code, run_pass};
use crate::ir::*;

/// A module whose cell `(i, 0, 0)` computes the `i`th cell of the original's output, or the last if
/// there are fewer. Its sizes are still the original's.
pub fn linearize(module: &Module) -> Module {
    run_pass("linearize", || {
        let mut rewriter = Rewriter::new(module, Identity);
        let b = &mut rewriter.builder;
        let [width, height, depth] = Axis::ALL.map(|axis| b.ambient(Ambient::Size(axis)));
        let (index, plane) = (b.ambient(Ambient::Cell(Axis::X)), b.mul(width, height));
        let cells = b.mul(plane, depth);
        let last = b.sub(cells, 1);
        let index = b.min(index, last);
        let row = b.div(index, width);
        let cell = [b.rem(index, width), b.rem(row, height), b.div(row, height)];
        for value in module.values() {
            if let Definition::Ambient(Ambient::Cell(axis)) = module.definition(value) {
                rewriter.set(value, cell[*axis as usize]);
            }
        }
        dead_code::run(rewriter.finish())
    })
}
