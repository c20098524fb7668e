//! Lays a grid out as one line, for a backend whose lanes would be idle in short rows.
//!
//! ```text
//! yield cell.x, cell.y    =>    %i = min cell.x, the last cell's position
//!                               %row = divide %i, size.x
//!                               yield (remainder %i, size.x), (remainder %row, size.y)
//! ```

use super::rewrite::{Identity, Rewriter, Rule};
use super::{dead_code, run_pass};
use crate::ir::*;

/// A module whose cell `(i, 0, 0)` computes the `i`th cell of the original's output, or the last if
/// there are fewer. Its sizes are still the original's.
pub fn linearize(module: &Module) -> Module {
    run_pass("linearize", || {
        let mut rewriter = Rewriter::new(module, Identity);
        let b = &mut rewriter.builder;
        let size @ [width, height, depth] = Axis::ALL.map(|axis| b.ambient(Ambient::Size(axis)));
        let (index, plane) = (b.ambient(Ambient::Cell(Axis::X)), b.mul(width, height));
        let cells = b.mul(plane, depth);
        let last = b.sub(cells, 1);
        let index = b.min(index, last);
        rewriter.set_cell_at(index, size);
        dead_code::run(rewriter.finish())
    })
}

impl<R: Rule> Rewriter<'_, R> {
    /// Makes the copy compute the cell at `index` in an output of this size.
    pub(super) fn set_cell_at(&mut self, index: Value, [width, height, _]: [Value; 3]) {
        let b = &mut self.builder;
        let row = b.div(index, width);
        let cell = [b.rem(index, width), b.rem(row, height), b.div(row, height)];
        self.set_cell(cell);
    }

    /// Makes the copy compute the cell with these coordinates.
    pub(super) fn set_cell(&mut self, cell: [Value; 3]) {
        for value in self.source.values() {
            if let Definition::Ambient(Ambient::Cell(axis)) = self.source.definition(value) {
                self.set(value, cell[*axis as usize]);
            }
        }
    }
}
