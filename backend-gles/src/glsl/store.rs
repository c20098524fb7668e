//! How a compute invocation stores the results of its cell, or of its tile.

use percell_core::ir::*;
use percell_core::passes::Tile;

use super::Writer;
use crate::Tier;
use crate::layout::QUAD;
use crate::pass::{STATUS_BINDING, Store, Target};
use crate::uniform::Uniform;

impl Writer<'_> {
    /// Sets `first` to the x and y of a tile's first cell, and `firstRow` to its row in the results.
    pub(super) fn find_first_cell(&mut self) {
        let tile @ Tile { cells: [x, y], .. } = self.key.writes.tile;
        if self.profile.tier == Tier::Gles31 && tile != Tile::SINGLE {
            let height = self.size(Axis::Y);
            self.line(format!("ivec2 first = tile.xy * ivec2({x}, {y});"));
            self.line(format!("int firstRow = tile.z * {height} + first.y;"));
        }
    }

    /// Stores a target's `numbers`: the components of each cell in turn.
    pub(super) fn store_cells(&mut self, at: usize, target: &Target, numbers: &[String]) {
        let (tile, name, components) =
            (self.key.writes.tile, format!("output{at}"), target.components());
        // The cells that one statement, or a few under one condition, can store.
        let together = match target.store {
            Store::Block if tile != Tile::SINGLE && !tile.is_ragged[0] => tile.cells[0] as usize,
            _ => 1,
        };
        let width = if (together * components).is_multiple_of(QUAD) { QUAD } else { 1 };
        if target.store == Store::Block {
            let ty = if width == QUAD { "vec4" } else { "float" };
            self.storage_block(STATUS_BINDING + 1 + at, "writeonly ", &format!("{ty} {name}[];"));
        } else {
            let layout = format!("layout(rgba8, binding = {at})");
            self.global(format!("{layout} writeonly uniform highp image2D {name};"));
        }
        for (cell, numbers) in (0..).step_by(together).zip(numbers.chunks(together * components)) {
            let (guard, [column, row]) = (self.guard(cell), tile.offset(cell));
            let [column, row] = [plus("first.x", column as usize), plus("firstRow", row as usize)];
            if target.store != Store::Block {
                let in_tile = format!("ivec2({column}, {row})");
                let place = if tile == Tile::SINGLE { "at" } else { &in_tile };
                let color = self.color(&format!("vec4({})", numbers.join(", ")));
                self.line(format!("{guard}imageStore({name}, {place}, {color});"));
                continue;
            }
            let row = if row.contains(' ') { format!("({row})") } else { row };
            let place = match (tile, together) {
                (Tile::SINGLE, _) => "texel".into(),
                (_, 1) => format!("{row} * {} + {column}", self.size(Axis::X)),
                _ => format!("{row} * {} + tile.x", self.uniform(Uniform::Tiles(Axis::X))),
            };
            let stores = numbers.len() / width;
            let place = if stores == 1 { place } else { format!("{stores} * ({place})") };
            for (step, numbers) in numbers.chunks(width).enumerate() {
                let value = numbers.join(", ");
                let value = if width == QUAD { format!("vec4({value})") } else { value };
                self.line(format!("{guard}{name}[{}] = {value};", plus(&place, step)));
            }
        }
    }

    fn size(&mut self, axis: Axis) -> String {
        self.uniform(Uniform::Quantity(Quantity::Size(axis), None))
    }

    /// What keeps a statement from running for a cell that is past the grid.
    fn guard(&mut self, cell: usize) -> String {
        let tile = self.key.writes.tile;
        let mut tests = Vec::new();
        for (axis, first) in [(Axis::X, "first.x"), (Axis::Y, "first.y")] {
            let offset = tile.offset(cell)[axis as usize];
            if tile.is_ragged[axis as usize] && offset > 0 {
                tests.push(format!("{first} + {offset} < {}", self.size(axis)));
            }
        }
        if tests.is_empty() { String::new() } else { format!("if ({}) ", tests.join(" && ")) }
    }
}

fn plus(sum: &str, term: usize) -> String {
    if term == 0 { sum.to_owned() } else { format!("{sum} + {term}") }
}
