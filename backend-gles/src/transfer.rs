//! Moves an array's elements between the host's order and a [`Layout`]'s pages.
//!
//! They differ only where a row ends inside a quad. Such rows go through a small staging area.

use std::ops::Range;
use std::sync::Arc;

use percell_core::Result;
use percell_core::data::zeros;

use crate::IS_WEB;
use crate::gl::{Gl, Texels, Texture};
use crate::layout::{Layout, QUAD};

/// The size of that staging area, which is small enough to stay in a processor's cache. In a browser
/// it matters more that each read is a round trip to another process.
const BAND_BYTES: usize = if IS_WEB { 4 << 20 } else { 256 << 10 };

/// The textures of a layout. A clone shares them.
#[derive(Clone)]
pub struct Pages {
    pub layout: Layout,
    pub textures: Arc<[Texture]>,
}

impl Pages {
    /// Pages with undefined contents.
    pub fn new(gl: &mut Gl, layout @ Layout { format, grid, .. }: Layout) -> Result<Self> {
        let textures = grid.pages().map(|rows| gl.texture(format, grid.width, rows.len()));
        Ok(Self { layout, textures: textures.collect::<Result<_>>()? })
    }

    /// Each page, with its rows.
    fn each(&self) -> impl Iterator<Item = (Range<usize>, &Texture)> {
        self.layout.grid.pages().zip(&*self.textures)
    }

    /// Fills them from the start of `first_row` on. Only the host's texels may need padding.
    pub fn write(&self, gl: &Gl, first_row: usize, texels: Texels<'_>) -> Result<()> {
        let row_bytes = self.layout.grid.width * self.layout.format.texel_bytes();
        let (Some(padding), Texels::Host(bytes)) = (Padding::of(self.layout), texels) else {
            for (rows, page) in self.each().filter(|(rows, _)| rows.end > first_row) {
                let start = first_row.max(rows.start);
                let [from, to] = [start, rows.end].map(|it| (it - first_row) * row_bytes);
                gl.write_texels(page, start - rows.start, texels.within(from..to));
            }
            return Ok(());
        };
        self.in_bands(|page, row, band, staging| {
            staging.fill(0);
            for (at, part) in padding.parts(band) {
                staging[at..][..part.len()].copy_from_slice(&bytes[part]);
            }
            gl.write_texels(page, row, Texels::Host(staging));
            Ok(())
        })
    }

    /// Copies every element to `out`.
    pub fn read(&self, gl: &mut Gl, out: &mut [u8]) -> Result<()> {
        let kept = self.layout.lanes * self.layout.format.element_bytes();
        let Some(padding) = Padding::of(self.layout) else {
            return self.each().try_for_each(|(rows, page)| {
                let Range { start, end } = self.layout.grid.span(&rows);
                gl.read_texels(page, 0, kept, &mut out[start * kept..end * kept])
            });
        };
        self.in_bands(|page, row, band, staging| {
            gl.read_texels(page, row, kept, staging)?;
            for (at, part) in padding.parts(band) {
                out[part.clone()].copy_from_slice(&staging[at..][..part.len()]);
            }
            Ok(())
        })
    }

    /// Gives `visit` each band of rows: its page, its first row there, its bytes among those of all
    /// texels, and as much memory.
    fn in_bands(
        &self,
        mut visit: impl FnMut(&Texture, usize, Range<usize>, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let (grid, size) = (self.layout.grid, self.layout.format.texel_bytes());
        let height = (BAND_BYTES / (size * grid.width)).clamp(1, grid.rows());
        let mut staging = zeros::<u8>(height * grid.width * size)?;
        for (rows, page) in self.each() {
            for first in rows.clone().step_by(height) {
                let texels = grid.span(&(first..rows.end.min(first + height)));
                let band = texels.start * size..texels.end * size;
                visit(page, first - rows.start, band.clone(), &mut staging[..band.len()])?;
            }
        }
        Ok(())
    }
}

/// The bytes in an array's row, on the host and in texels.
#[derive(Clone, Copy)]
struct Padding {
    row: usize,
    padded: usize,
}

impl Padding {
    fn of(layout: Layout) -> Option<Self> {
        let row = layout.quad_row.filter(|it| it % QUAD != 0)?;
        let size = layout.format.element_bytes();
        Some(Self { row: row * size, padded: row.next_multiple_of(QUAD) * size })
    }

    /// The host's bytes that are in a band of texels' bytes, each with where in the band they are.
    fn parts(self, band: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        (band.start / self.padded..band.end.div_ceil(self.padded)).map(move |row| {
            let start = row * self.padded;
            let (from, to) = (band.start.max(start), band.end.min(start + self.row));
            let host = |at: usize| row * self.row + at - start;
            (from - band.start, host(from)..host(to))
        })
    }
}
