//! Runs routines over a grid, on one thread or on all. Times are in nanoseconds.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use percell_core::Result;
use percell_core::analysis::ranges::Region;

use super::frame::{CheckedLaunch, Frame};
use super::routine::Routine;
use super::tiles::{self, Tiles};
use crate::threads::{self, Workers};

/// The time of a tile: long beside the cost of taking one, and short beside a run.
const TILE_TIME: f32 = 40_000.0;
/// Each thread has at least this many tiles to take, so that uneven ones even out.
const TILES_PER_THREAD: usize = 8;

/// One run over a grid. Both routines must be made from the launch's module, and the interior's for
/// a launch of the same kind.
pub struct GridRun<'a, 'c> {
    pub checked: &'a CheckedLaunch<'c>,
    pub grid: [u32; 3],
    pub general: &'a Routine,
    pub interior: Option<&'a Routine>,
}

/// One thread's frames, each made when it is first needed.
struct ThreadFrames<'a, 'c> {
    run: &'a GridRun<'a, 'c>,
    frames: [Option<Frame<'a, 'c>>; 2],
}

impl GridRun<'_, '_> {
    /// Computes the grid on this thread and returns how long that took, or gives up after
    /// `time_limit`.
    pub fn alone(&self, time_limit: f32) -> Result<Option<f32>> {
        let (launch, start) = (self.checked.launch, Instant::now());
        let elapsed = || start.elapsed().as_nanos() as f32;
        let mut frames = ThreadFrames { run: self, frames: [None, None] };
        launch.proceed()?;
        // SAFETY: No other thread has the outputs.
        let is_done =
            unsafe { frames.tile(&self.grid.map(|it| 0..it), &mut || elapsed() > time_limit) }?;
        launch.advance(if is_done { launch.cells() } else { 0 });
        Ok(is_done.then(elapsed))
    }

    /// Computes the grid on every thread, and returns how long they were busy in all. `time` is a
    /// guess at that, which sizes the tiles.
    pub fn shared(&self, time: f32) -> Result<f32> {
        let (launch, threads) = (self.checked.launch, threads::count());
        let step = self.interior.unwrap_or(self.general).step;
        let wanted = ((time / TILE_TIME) as usize).max(threads * TILES_PER_THREAD);
        let tiles = Tiles::new(self.grid, step, launch.cells() / wanted);
        let (next, threads) = (AtomicUsize::new(0), threads.min(tiles.count()));
        let busy = AtomicU64::new(0);
        Workers::new(launch).work(threads, |workers| {
            let start = Instant::now();
            let mut frames = ThreadFrames { run: self, frames: [None, None] };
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

impl ThreadFrames<'_, '_> {
    /// Computes some cells and returns true, or returns false as soon as `stops` is true.
    ///
    /// # Safety
    ///
    /// No other thread computes any of them.
    unsafe fn tile(&mut self, tile: &Region, stops: &mut dyn FnMut() -> bool) -> Result<bool> {
        let GridRun { checked, general, interior, .. } = *self.run;
        let split = interior
            .and_then(|it| tiles::split(tile, it.region.as_ref()?, it.step, general.step.lanes));
        let (inner, edges) = split
            .map_or_else(|| (None, [tile.clone()].into_iter().collect()), |it| (Some(it.0), it.1));
        let mut stopped = false;
        for (kind, cells) in inner.iter().map(|it| (0, it)).chain(edges.iter().map(|it| (1, it))) {
            let frame = match &mut self.frames[kind] {
                Some(frame) => frame,
                none => none.insert(Frame::new(
                    checked,
                    interior.filter(|_| kind == 0).unwrap_or(general),
                )?),
            };
            let mut poll = || {
                stopped = stops();
                stopped
            };
            // SAFETY: `GridRun` vouches for the routine, and the caller for the cells.
            unsafe { frame.compute(cells, &mut poll) }?;
            if stopped {
                break;
            }
        }
        Ok(!stopped)
    }
}
