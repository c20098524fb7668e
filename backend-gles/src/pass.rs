//! Decides how a run's results are stored, and which shader writes which.

use std::ops::Range;

use percell_core::ir::Output;
use percell_core::passes::Tile;
use percell_gpu::{Job, TILES};

use crate::layout::{Format, Grid, Layout, QUAD};
use crate::profile::{Encoding, Profile};

/// The storage block in which a compute shader reports. Its results follow.
pub const STATUS_BINDING: usize = 0;

/// Rows of a block start at a multiple of 256 bytes, the strictest alignment there is, this often.
const ALIGNED_ROWS: usize = 64;

/// A grid with a shorter side is wrapped.
pub const MIN_SIDE: usize = 4;

/// Where a result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Store {
    Texture(Format),
    Block,
}

impl Store {
    fn of_floats(components: usize, profile: &Profile) -> Self {
        Self::Texture(match (profile.encoding, components) {
            (Encoding::Buffers, _) => return Self::Block,
            // Three channels can't be drawn to.
            (Encoding::Words, _) => Format::Words(components.next_power_of_two() as u8),
            (Encoding::Floats, ..4) => Format::Floats(4),
            _ => Format::Packed,
        })
    }
}

/// One thing that a shader writes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub store: Store,
    /// Which of each cell's yields it holds.
    pub yields: Range<usize>,
    /// A pixel has no spare bits in which to report a fault, so a pass that writes only pixels gets
    /// a status target, which is no result. It holds their sum, so that the driver can't optimise
    /// away the work that might fail.
    pub is_status: bool,
}

/// How a texel finds its cell, or its tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Walk {
    /// Its column gives x, and its row is y.
    Direct,
    /// Its position in the sequence is divided among this many axes.
    Counted(usize),
}

/// What a shader writes, whatever the sizes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Writes {
    pub targets: Vec<Target>,
    /// The texels that a cell spans. If there are several, each computes the cell and keeps one
    /// component, which is how one packed target holds a vector.
    pub spread: usize,
    pub walk: Walk,
    /// The cells of a texel, or of a compute invocation.
    pub tile: Tile,
}

/// One shader's part in a run.
#[derive(Clone, Debug)]
pub struct Pass {
    pub writes: Writes,
    /// Its invocations. A fragment shader's targets lie the same way.
    pub grid: Grid,
    /// The launch's cells.
    pub size: [u32; 3],
}

impl Target {
    pub fn components(&self) -> usize {
        if self.is_status { 1 } else { self.yields.len() }
    }

    pub fn is_pixels(&self) -> bool {
        self.store == Store::Texture(Format::PIXELS)
    }
}

impl Pass {
    /// The tiles of several cells in which these outputs can be written, smallest first.
    pub fn tiles(outputs: &[Output], size: [u32; 3], profile: &Profile) -> &'static [[u32; 2]] {
        let [x, y, z] = size.map(|it| it as usize);
        // An invocation writes anywhere in its results, so each must be bound whole.
        let is_whole = |output: &Output| match *output {
            Output::Pixel => Grid::exact(x, y * z, profile).is_some(),
            _ => 4 * output.components() * x * y * z <= profile.limits.storage_bytes,
        };
        match profile.encoding {
            Encoding::Words if outputs.iter().all(|it| *it == Output::floats(1)) => &TILES[..1],
            Encoding::Buffers if outputs.iter().all(is_whole) => &TILES,
            _ => &[],
        }
    }

    /// The passes that write a job's outputs, in order.
    pub fn plan<A>(job: &Job<'_, A>, profile: &Profile) -> Vec<Self> {
        let (size, variant) = (job.launch.size, &job.schedule.variant);
        let (tile, mut first) = (variant.tile(), 0);
        let target = |output: &Output| {
            let yields = first..first + output.components();
            first = yields.end;
            let store = match *output {
                Output::Pixel => Store::Texture(Format::PIXELS),
                _ => Store::of_floats(yields.len() * tile.count(), profile),
            };
            Target { store, yields, is_status: false }
        };
        let targets: Vec<_> = job.outputs.iter().map(target).collect();
        let mut passes = Vec::new();
        for group in targets.chunks(profile.targets()) {
            let mut group = group.to_vec();
            let reports_in_targets = variant.can_fail() && !profile.tier.is_compute();
            if reports_in_targets && group.iter().all(Target::is_pixels) {
                let yields = group[0].yields.start..group[group.len() - 1].yields.end;
                group.push(Target { store: Store::of_floats(1, profile), yields, is_status: true });
            }
            // A status target that has its own pass goes first, so that a runaway cell ends the run soon.
            let parts = group.chunks(profile.targets()).rev();
            passes.extend(parts.map(|it| Self::new(it, size, tile, profile)));
        }
        passes
    }

    fn new(targets: &[Target], size: [u32; 3], tile: Tile, profile: &Profile) -> Self {
        let tiles = tile.covering(size);
        let [x, y, z] = tiles.map(|it| it as usize);
        let spread = match targets {
            [only] if only.store == Store::Texture(Format::Packed) => only.components(),
            _ => 1,
        };
        // A picture keeps its shape for the app's sake, and so must its status target: a driver's
        // loop limit is shared between neighbours. Any other thin output would leave lanes idle.
        let keeps_shape =
            targets.iter().any(|it| it.is_pixels() || it.is_status) || x.min(y * z) >= MIN_SIDE;
        let exact = Grid::exact(x * spread, y * z, profile).filter(|_| keeps_shape);
        let walk = match exact {
            Some(_) if z == 1 => Walk::Direct,
            _ => Walk::Counted(tiles.iter().rposition(|&it| it > 1).map_or(1, |axis| axis + 1)),
        };
        let mut grid = exact.unwrap_or_else(|| Grid::wrapped(x * y * z * spread, profile));
        for block in targets.iter().filter(|it| it.store == Store::Block) {
            let rows = profile.limits.storage_bytes / (4 * block.components() * grid.width);
            if rows < grid.page_rows.min(grid.rows()) {
                grid.page_rows = (rows - rows % ALIGNED_ROWS).max(ALIGNED_ROWS);
            }
        }
        Self { writes: Writes { targets: targets.to_vec(), spread, walk, tile }, grid, size }
    }

    /// The layout of a target in textures of this format.
    pub fn layout(&self, target: &Target, format: Format) -> Layout {
        let [x, y, z] = self.size.map(|it| it as usize);
        let lanes = target.components() / self.writes.spread;
        let plain = Layout { format, lanes, quad_row: None, grid: self.grid };
        match self.writes.tile {
            Tile::SINGLE => plain,
            _ if target.is_pixels() => {
                Layout { grid: Grid { width: x, texels: x * y * z, page_rows: y * z }, ..plain }
            }
            _ => Layout { lanes: QUAD, quad_row: Some(x), ..plain },
        }
    }

    /// The storage blocks that it needs for itself.
    pub fn blocks(&self) -> usize {
        STATUS_BINDING + 1 + self.writes.targets.len()
    }
}
