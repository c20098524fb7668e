//! Runs routines over a grid, or over one tile of it. Times are in nanoseconds.

use percell_core::Result;
use percell_core::analysis::ranges::Region;
use web_time::Instant;

use super::frame::{CheckedLaunch, Frame};
use super::routine::Routine;
use super::tiles;

/// One run over a grid. Both routines must be made from the launch's module, and the interior's for
/// a launch of the same kind.
pub struct GridRun<'a, 'c> {
    pub checked: &'a CheckedLaunch<'c>,
    pub grid: [u32; 3],
    pub general: &'a Routine,
    pub interior: Option<&'a Routine>,
}

/// One thread's frames, each made when it is first needed.
pub struct ThreadFrames<'a, 'c> {
    run: &'a GridRun<'a, 'c>,
    frames: [Option<Frame<'a, 'c>>; 2],
}

impl<'a> GridRun<'a, '_> {
    /// The routine that computes most cells.
    pub fn fastest(&self) -> &'a Routine {
        self.interior.unwrap_or(self.general)
    }

    /// The boxes that make up a tile, each with its routine.
    pub fn boxes(&self, tile: &Region) -> impl Iterator<Item = (&'a Routine, Region)> + use<'a> {
        let Self { general, interior, .. } = *self;
        let split = interior.and_then(|it| {
            tiles::split(tile, it.region.as_ref()?, it.step, general.step.size()[0] as usize)
        });
        let (inner, edges) = split
            .map_or_else(|| (None, [tile.clone()].into_iter().collect()), |it| (Some(it.0), it.1));
        interior.zip(inner).into_iter().chain(edges.into_iter().map(move |it| (general, it)))
    }

    /// Computes the grid on this thread and returns how long that took, or gives up after
    /// `time_limit`.
    pub fn alone(&self, time_limit: f32) -> Result<Option<f32>> {
        let (launch, start) = (self.checked.launch, Instant::now());
        let elapsed = || start.elapsed().as_nanos() as f32;
        let mut frames = ThreadFrames::new(self);
        launch.proceed()?;
        // SAFETY: No other thread has the outputs.
        let is_done =
            unsafe { frames.tile(&self.grid.map(|it| 0..it), &mut || elapsed() > time_limit) }?;
        launch.advance(if is_done { launch.cells() } else { 0 });
        Ok(is_done.then(elapsed))
    }
}

impl<'a, 'c> ThreadFrames<'a, 'c> {
    pub fn new(run: &'a GridRun<'a, 'c>) -> Self {
        Self { run, frames: [None, None] }
    }

    /// Computes some cells and returns true, or returns false as soon as `stops` is true.
    ///
    /// # Safety
    ///
    /// No other thread computes any of them.
    pub unsafe fn tile(&mut self, tile: &Region, stops: &mut dyn FnMut() -> bool) -> Result<bool> {
        let mut stopped = false;
        for (routine, cells) in self.run.boxes(tile) {
            let frame = match &mut self.frames[routine.kind()] {
                Some(frame) => frame,
                none => none.insert(Frame::new(self.run.checked, routine)?),
            };
            let mut poll = || {
                stopped = stops();
                stopped
            };
            // SAFETY: `GridRun` vouches for the routine, and the caller for the cells.
            unsafe { frame.compute(&cells, &mut poll) }?;
            if stopped {
                break;
            }
        }
        Ok(!stopped)
    }
}
