//! Computes a long run in tiles of about a millisecond. Times are in nanoseconds.
//!
//! Between two tiles a task can give way to the event loop, or hand the rest to workers. A call that
//! blocks needs tiles too: an engine starts a function in unoptimised code, and moves to the optimised
//! code only when the function is next entered.

use percell_core::analysis::ranges::Region;
use percell_core::future::may_block;
use percell_core::{Result, time_slice};
use web_time::Instant;

use super::workers;
use crate::jit::run::{GridRun, ThreadFrames};
use crate::jit::step::StepShape;
use crate::jit::tiles::MAX_SHARING_WIDTH;

pub const TILE_TIME: f32 = 1_000_000.0;
/// A tile that takes longer than this is given up, and cut smaller.
const MAX_TILE_TIME: f32 = 8.0 * TILE_TIME;
/// Tiles may grow to this many cells, however slow their code looks.
const SMALL_TILE: f32 = 1024.0;

/// The cells that have yet to be computed. The last box is next.
#[derive(Clone)]
pub struct Backlog {
    boxes: Vec<Region>,
    step: StepShape,
}

impl GridRun<'_, '_> {
    /// Computes the grid, and returns how long threads were busy with it in all. `time` is a guess at
    /// that, which sizes the first tile.
    pub async fn in_tiles(&self, time: f32) -> Result<f32> {
        let (launch, routine) = (self.checked.launch, self.fastest());
        let mut backlog = Backlog { boxes: vec![self.grid.map(|it| 0..it)], step: routine.step };
        // Code without long loops doesn't poll, so cheap cells must not make its tiles too large for
        // costly ones.
        let max_cells = (MAX_TILE_TIME / routine.cell_time()).max(SMALL_TILE);
        let mut cell_time = time / backlog.cells() as f32;
        // The math functions are in this module, which workers don't have.
        let mut may_share = !may_block().await && !self.general.has_calls;
        let (mut frames, mut busy, mut has_overrun) = (ThreadFrames::new(self), 0.0, false);
        while !backlog.is_empty() {
            time_slice::pause().await;
            launch.proceed()?;
            let has_workers = may_share && workers::count() > 0;
            let time_left = cell_time * backlog.cells() as f32;
            if has_workers && (has_overrun || time_left > workers::overhead(self.checked)) {
                match workers::finish(self, &backlog, cell_time).await? {
                    Some(taken) => return Ok(busy + taken),
                    None => may_share = false,
                }
                continue;
            }
            let tile = backlog.take((TILE_TIME / cell_time).min(max_cells) as usize);
            let may_give_up = has_workers || backlog.halves(&tile).is_some();
            let start = Instant::now();
            let elapsed = || start.elapsed().as_nanos() as f32;
            // SAFETY: No other thread has the outputs.
            has_overrun =
                !unsafe { frames.tile(&tile, &mut || may_give_up && elapsed() > MAX_TILE_TIME) }?;
            let (taken, cells) = (elapsed(), cells(&tile));
            if has_overrun {
                cell_time = 8.0 * taken / cells as f32;
                backlog.boxes.push(tile);
            } else {
                // A page's clock may be too coarse to see a tile at all, so tiles only double.
                cell_time = (taken / cells as f32).max(cell_time / 2.0).max(TILE_TIME / max_cells);
                busy += taken;
                launch.advance(cells.min(launch.cells()));
            }
        }
        Ok(busy)
    }
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.boxes.is_empty()
    }

    pub fn cells(&self) -> usize {
        self.boxes.iter().map(cells).sum()
    }

    /// Removes a tile of at most so many cells, or else of about one step. Some cells must be left.
    pub fn take(&mut self, max_cells: usize) -> Region {
        let mut tile = self.boxes.pop().expect("some cells are left");
        while let Some([first, rest]) = self.halves(&tile).filter(|_| cells(&tile) > max_cells) {
            self.boxes.push(rest);
            tile = first;
        }
        tile
    }

    /// Two boxes that each hold a step, if there is room for them.
    fn halves(&self, tile: &Region) -> Option<[Region; 2]> {
        let [across, down] = self.step.size();
        let is_too_wide = down > 1 && tile[0].len() > MAX_SHARING_WIDTH as usize;
        let axes = if is_too_wide { [2, 0, 1] } else { [2, 1, 0] };
        axes.into_iter().find_map(|axis| {
            let unit = [across, down, 1][axis];
            let length = tile[axis].len() as u32 / (2 * unit) * unit;
            let [mut first, mut rest] = [tile.clone(), tile.clone()];
            first[axis].end = tile[axis].start + length;
            rest[axis].start = first[axis].end;
            (length > 0).then_some([first, rest])
        })
    }
}

fn cells(tile: &Region) -> usize {
    tile.iter().map(|it| it.len()).product()
}
