//! Makes one invocation of a module compute a tile of several cells.
//!
//! ```text
//! %0 = input0[cell.x]        =>    %x = multiply cell.x, 2
//! %1 = input0[cell.x + 1]          %0 = input0[%x]
//! yield add %0, %1                 %1 = input0[%x + 1]
//!                                  %2 = input0[%x + 2]
//!                                  yield (add %0, %1), (add %1, %2)
//! ```
//!
//! The cells run in step. What doesn't depend on an axis is computed once along it, their loops
//! become one loop, and a load that two of them make is made once. What remains are loads of
//! neighbouring elements, which [`coalesced_loads`](crate::analysis::coalesced_loads) finds.

mod jam;
mod offsets;
mod partial_unroll;

use super::rewrite::rewrite;
use super::{dead_code, run_pass};
use crate::ir::{Module, Value};

use partial_unroll::PartialUnroll;
pub use partial_unroll::row_walks;

/// The cells that one invocation computes. They are numbered along x first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// How many there are along x and along y; neither is 0.
    pub cells: [u32; 2],
    /// Whether the last tile along each of those axes may reach past the grid.
    pub is_ragged: [bool; 2],
}

impl Tile {
    /// One cell an invocation.
    pub const SINGLE: Self = Self { cells: [1, 1], is_ragged: [false; 2] };

    /// The tile of this many cells for a grid of `size`.
    pub fn new(cells: [u32; 2], size: [u32; 3]) -> Self {
        Self { cells, is_ragged: [0, 1].map(|axis| !size[axis].is_multiple_of(cells[axis])) }
    }

    /// How many cells it has in all.
    pub fn count(self) -> usize {
        (self.cells[0] * self.cells[1]) as usize
    }

    /// How many tiles cover a grid, along each axis.
    pub fn covering(self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        [x.div_ceil(self.cells[0]), y.div_ceil(self.cells[1]), z]
    }

    /// How far a cell is from the tile's first, along x and y.
    pub fn offset(self, cell: usize) -> [u32; 2] {
        [cell as u32 % self.cells[0], cell as u32 / self.cells[0]]
    }

    /// The coordinates in the grid of a cell of the tile at `position`.
    pub fn locate(self, [x, y, z]: [u32; 3], cell: usize) -> [u32; 3] {
        let [across, down] = self.offset(cell);
        [x * self.cells[0] + across, y * self.cells[1] + down, z]
    }
}

/// A module that computes a tile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Coarsened {
    /// It is launched over the tiles [covering](Tile::covering) the grid, with two more `I32`
    /// uniforms: the grid's size along x and y. Its outputs are those of the first cell, then those
    /// of the second, and so on. A cell past the grid gives zeros, never fails, and prolongs no loop.
    pub module: Module,
    /// The cell that each `Fail` speaks for, in the order of [`Block::walk`](crate::ir::Block::walk).
    pub failing: Vec<usize>,
}

/// Coarsens a module that was prepared for a backend with integers, and uses no
/// [`Extension`](crate::ir::Extension).
///
/// Each of the `For`s whose index is in `unrolled` also runs [`UNROLL_FACTOR`] iterations at a
/// time; see [`row_walks`]. No cell's results, faults or count of iterations change.
pub fn coarsen(module: &Module, tile: Tile, unrolled: &[Value]) -> Coarsened {
    assert!(module.extensions.is_empty(), "a cell that isn't live would run an extension too");
    let mut failing = Vec::new();
    let module = run_pass("coarsen", || {
        let jammed = match unrolled {
            [] => jam::run(module, tile),
            _ => jam::run(&rewrite(module, PartialUnroll(unrolled)), tile),
        };
        failing = jammed.failing;
        // This keeps every `Fail`, and their order.
        dead_code::run(jammed.module)
    });
    Coarsened { module, failing }
}

/// Only runs the `For`s whose index is in `unrolled` [`UNROLL_FACTOR`] iterations at a time.
pub fn partial_unroll(module: &Module, unrolled: &[Value]) -> Module {
    run_pass("partial-unroll", || dead_code::run(rewrite(module, PartialUnroll(unrolled))))
}

/// How many iterations a partly unrolled loop runs at a time: the elements of a GPU's vector.
pub const UNROLL_FACTOR: u32 = 4;
