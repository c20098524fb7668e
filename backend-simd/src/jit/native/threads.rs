//! Shares a long run among threads, in tiles of one size. Times are in nanoseconds.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use percell_core::Result;
use percell_core::analysis::ranges::Region;

use crate::jit::run::{GridRun, ThreadFrames};
use crate::jit::step::StepShape;
use crate::jit::tiles::MAX_SHARING_WIDTH;
use crate::threads::{self, Workers};

/// The time of a tile: long beside the cost of taking one, and short beside a run.
const TILE_TIME: f32 = 40_000.0;
/// Each of several threads has at least this many tiles to take, so that uneven ones even out.
const TILES_PER_THREAD: usize = 8;

impl GridRun<'_, '_> {
    /// Computes the grid on every thread, and returns how long they were busy in all. `time` is a
    /// guess at that, which sizes the tiles.
    pub async fn in_tiles(&self, time: f32) -> Result<f32> {
        let launch = self.checked.launch;
        let threads = threads::count_for(launch);
        let fewest = if threads > 1 { threads * TILES_PER_THREAD } else { 1 };
        let wanted = ((time / TILE_TIME) as usize).max(fewest);
        let tiles = Tiles::new(self.grid, self.fastest().step, launch.cells() / wanted);
        let (next, threads) = (AtomicUsize::new(0), threads.min(tiles.count()));
        let busy = AtomicU64::new(0);
        Workers::new(launch).work(threads, |workers| {
            let start = Instant::now();
            let mut frames = ThreadFrames::new(self);
            while let Some(number) =
                Some(next.fetch_add(1, Relaxed)).filter(|&it| it < tiles.count())
            {
                let tile = tiles.get(number);
                let stops = &mut || workers.is_stopped();
                // SAFETY: Tiles don't overlap, and each number is taken once.
                if stops() || !unsafe { frames.tile(&tile, stops) }? {
                    break;
                }
                launch
                    .advance(tile.iter().map(|it| it.len()).product::<usize>().min(launch.cells()));
            }
            busy.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
            Ok(())
        })?;
        Ok(busy.into_inner() as f32)
    }
}

/// A grid's tiles. The last along an axis also has what is left over, so none is smaller than the
/// others.
struct Tiles {
    grid: [u32; 3],
    tile: [u32; 3],
    counts: [usize; 3],
    /// The axes, from that along which consecutive tiles differ.
    order: [usize; 3],
}

impl Tiles {
    /// Tiles of about `cells`, that are a whole number of steps.
    fn new(grid: [u32; 3], step: StepShape, cells: usize) -> Self {
        let [across, down] = step.size();
        let fitting = |wanted: usize, unit: u32, length: u32| {
            ((wanted.min(u32::MAX as usize) as u32 / unit).max(1) * unit).min(length)
        };
        let widest = if down > 1 { MAX_SHARING_WIDTH as usize } else { usize::MAX };
        let width = fitting((cells / down as usize).min(widest), across, grid[0]);
        let height = fitting(cells / width as usize, down, grid[1]);
        let depth = if height < grid[1] {
            1
        } else {
            fitting(cells / (width * height) as usize, 1, grid[2])
        };
        let tile = [width, height, depth];
        // Where rows share loads, a tile finds in the cache what the one above it loaded.
        let order = if down > 1 { [1, 0, 2] } else { [0, 1, 2] };
        Self { grid, tile, counts: [0, 1, 2].map(|axis| (grid[axis] / tile[axis]) as usize), order }
    }

    fn count(&self) -> usize {
        self.counts.iter().product()
    }

    fn get(&self, mut number: usize) -> Region {
        let mut region = self.grid.map(|it| 0..it);
        for axis in self.order {
            let (count, length) = (self.counts[axis], self.tile[axis]);
            let at = number % count;
            number /= count;
            region[axis].start = at as u32 * length;
            if at + 1 < count {
                region[axis].end = (at as u32 + 1) * length;
            }
        }
        region
    }
}
