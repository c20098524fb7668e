//! Cuts a run's cells into blocks, whose cells share a set of lanes.

use std::ops::Range;

use percell_core::ir::Axis;

/// Blocks hold a multiple of this many cells where they can, so that vectors are full.
const BLOCK_MULTIPLE: usize = 16;
/// An axis this long is worth running lanes along.
const LONG_AXIS: u32 = 32;

/// How cells map to lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Lanes differ in this coordinate only, which rises by one from each to the next.
    Along(Axis),
    /// Lanes are consecutive cells of the output, whatever rows they are in.
    Packed,
}

impl Layout {
    pub const COUNT: usize = 4;

    pub fn for_size(size: [u32; 3]) -> Self {
        let length = |axis: Axis| size[axis as usize];
        let longest = Axis::ALL.into_iter().rev().max_by_key(|&it| length(it)).unwrap_or(Axis::X);
        let is_line = size.iter().filter(|&&it| it > 1).count() <= 1;
        match longest {
            _ if length(Axis::X) >= LONG_AXIS => Self::Along(Axis::X),
            axis if length(axis) >= LONG_AXIS || is_line => Self::Along(axis),
            _ => Self::Packed,
        }
    }

    /// A number below [`Self::COUNT`].
    pub fn index(self) -> usize {
        match self {
            Self::Along(axis) => axis as usize,
            Self::Packed => 3,
        }
    }
}

/// Cells that are computed together.
#[derive(Clone, Copy, Debug)]
pub struct CellBlock {
    /// The first lane's coordinates; in [`Layout::Packed`], its index and two zeros.
    pub origin: [u32; 3],
    /// How many cells it has.
    pub lanes: usize,
    /// The index of the first lane's cell in an output.
    pub first: usize,
    /// The distance in an output from one lane's cell to the next.
    pub spacing: usize,
}

/// A run's cells, as lines along which lanes run.
///
/// Lines are cut into *bands*, each a contiguous part of the output. A band is one block for each
/// combination of the coordinates that vary faster than the lanes' own.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    layout: Layout,
    size: [u32; 3],
    /// The cells in a line.
    length: usize,
    /// The blocks in a band.
    spacing: usize,
    /// The combinations of the coordinates that vary slower than the lanes' own.
    lines: usize,
    /// The cells in a block, except at the end of a line.
    lanes: usize,
    bands_per_line: usize,
}

impl Grid {
    /// A grid with blocks of at most `max_lanes`, and at least `min_bands` bands if they needn't be
    /// tiny.
    pub fn new(layout: Layout, size: [u32; 3], max_lanes: usize, min_bands: usize) -> Self {
        let [width, height, depth] = size.map(|it| it as usize);
        let (spacing, length, lines) = match layout {
            Layout::Along(Axis::X) => (1, width, height * depth),
            Layout::Along(Axis::Y) => (width, height, depth),
            Layout::Along(Axis::Z) => (width * height, depth, 1),
            Layout::Packed => (1, width * height * depth, 1),
        };
        let cuts = length.div_ceil(max_lanes).max(min_bands.div_ceil(lines));
        let lanes =
            length.div_ceil(cuts).next_multiple_of(BLOCK_MULTIPLE).min(max_lanes).min(length);
        Self { layout, size, length, spacing, lines, lanes, bands_per_line: length.div_ceil(lanes) }
    }

    /// The most cells in a block.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    pub fn bands(&self) -> usize {
        self.lines * self.bands_per_line
    }

    /// The index of a band's first cell; for [`Self::bands`], the number of cells.
    pub fn first_cell(&self, band: usize) -> usize {
        let (line, cut) = (band / self.bands_per_line, band % self.bands_per_line);
        (line * self.length + cut * self.lanes) * self.spacing
    }

    /// The blocks of some bands.
    pub fn blocks(&self, bands: Range<usize>) -> impl Iterator<Item = CellBlock> {
        let [width, height, _] = self.size;
        bands.flat_map(move |band| {
            let (line, start) =
                (band / self.bands_per_line, band % self.bands_per_line * self.lanes);
            let first = (line * self.length + start) * self.spacing;
            let lanes = self.lanes.min(self.length - start);
            let (line, start) = (line as u32, start as u32);
            (0..self.spacing as u32).map(move |within| {
                let origin = match self.layout {
                    Layout::Along(Axis::X) => [start, line % height, line / height],
                    Layout::Along(Axis::Y) => [within, start, line],
                    Layout::Along(Axis::Z) => [within % width, within / width, start],
                    Layout::Packed => [start, 0, 0],
                };
                CellBlock { origin, lanes, first: first + within as usize, spacing: self.spacing }
            })
        })
    }
}
