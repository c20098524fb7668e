//! Splits a dispatch into chunks that are short enough for a mobile driver's watchdog.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::cost::Cost;

/// What a chunk should take. Watchdogs allow from about half a second to several.
const CHUNK_TIME: Duration = Duration::from_millis(50);
/// The work in a program's first chunk, which even a slow phone finishes soon.
const FIRST_STEPS: f64 = (1 << 27) as f64;
const MAX_GROWTH: f64 = 4.0;
/// The smallest chunk. One with fewer invocations would take a GPU just as long.
const MIN_INVOCATIONS: usize = 512;
/// Where the cost depends on the data, cheap cells say little about the next ones, so a chunk grows
/// only to the larger of these.
const MAX_GUESSED_STEPS: f64 = 8.0 * FIRST_STEPS;
const MAX_GUESSED_INVOCATIONS: f64 = 65536.0;

/// The product of a box's sides.
pub fn volume(size: [u32; 3]) -> usize {
    size.iter().map(|&it| it as usize).product()
}

/// One shader over a grid of invocations: a compute dispatch, or a draw.
#[derive(Clone, Debug)]
pub struct Dispatch<K> {
    /// The shader's [key](crate::Planner::Key).
    pub shader: K,
    /// The invocations along each axis.
    pub size: [u32; 3],
    /// The box of invocations that no chunk divides, such as a work group.
    pub group: [u32; 3],
    /// How many groups a chunk may have in all.
    pub max_groups: usize,
    /// How many it may have along one axis.
    pub max_span: u32,
}

/// A box of a dispatch's invocations, which is submitted at once.
#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    /// Its dispatch's position in the run.
    pub dispatch: usize,
    /// Its first invocation.
    pub origin: [u32; 3],
    /// Its invocations along each axis: whole groups, but for the grid's edge.
    pub size: [u32; 3],
    /// Whether it ends its dispatch.
    pub is_last: bool,
}

impl Chunk {
    /// Whether it begins its dispatch.
    pub fn is_first(self) -> bool {
        self.origin == [0; 3]
    }
}

impl<K> Dispatch<K> {
    /// The next chunk, of about this many invocations: whole layers, whole rows, or a part of a row.
    /// `taken` counts the groups in the chunks so far, along x first, and `index` is this dispatch's.
    pub(crate) fn take(
        &self,
        index: usize,
        taken: &mut usize,
        invocations: usize,
    ) -> Option<Chunk> {
        let &Self { size, group, max_groups, max_span, .. } = self;
        let groups = [0, 1, 2].map(|axis| size[axis].div_ceil(group[axis]));
        if *taken == volume(groups) {
            return None;
        }
        let fits_whole = invocations >= volume(size);
        let in_a_group = volume([0, 1, 2].map(|axis| size[axis].min(group[axis])));
        let mut room =
            max_groups.min(if fits_whole { usize::MAX } else { invocations / in_a_group });
        let mut chunk = Chunk { dispatch: index, origin: [0; 3], size, is_last: false };
        let (mut position, mut count) = (*taken, 1);
        for axis in 0..3 {
            let length = groups[axis] as usize;
            let start = position % length;
            let span = (length - start).min(room).min(max_span as usize).max(1);
            chunk.origin[axis] = start as u32 * group[axis];
            chunk.size[axis] = (span as u32 * group[axis]).min(size[axis] - chunk.origin[axis]);
            (position, count) = (position / length, count * span);
            room = if span == length { room / length } else { 0 };
        }
        *taken += count;
        Some(Chunk { is_last: *taken == volume(groups), ..chunk })
    }
}

/// How much a program may do in one chunk, from what its chunks have taken so far.
#[derive(Debug)]
pub(crate) struct ChunkSizer {
    steps: f64,
    /// The work in the longest dispatch whose timing bore the size out.
    longest_timed: f64,
}

impl Default for ChunkSizer {
    fn default() -> Self {
        Self { steps: FIRST_STEPS, longest_timed: 0.0 }
    }
}

impl ChunkSizer {
    /// How many invocations the next chunk may have.
    pub fn invocations(&self, cost: Cost) -> usize {
        let if_guessed = (MAX_GUESSED_STEPS / cost.steps).max(MAX_GUESSED_INVOCATIONS);
        let max = if cost.is_guess { if_guessed } else { f64::INFINITY };
        ((self.steps / cost.steps).min(max) as usize).max(MIN_INVOCATIONS)
    }

    /// Whether a dispatch of about this much work, or more, has been timed.
    pub fn has_timed(&self, steps: f64) -> bool {
        steps <= MAX_GROWTH * self.longest_timed
    }

    pub fn note_timed(&mut self, steps: f64) {
        self.longest_timed = self.longest_timed.max(steps);
    }

    /// Changes the size only as far as these bounds on a chunk's time show it to be wrong.
    pub fn learn(&mut self, invocations: usize, cost: Cost, took: RangeInclusive<Duration>) {
        let done = cost.in_all(invocations);
        let affordable = |took: &Duration| done * CHUNK_TIME.div_duration_f64(*took);
        let grown = self.steps.max(affordable(took.end()).min(done * MAX_GROWTH));
        self.steps = grown.min(affordable(took.start()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_chunk_shrinks_the_next_a_quick_one_grows_it_and_a_late_poll_does_neither() {
        let (cost, mut sizer) = (Cost { steps: 1024.0, is_guess: false }, ChunkSizer::default());
        let first = sizer.invocations(cost);
        sizer.learn(first, cost, CHUNK_TIME * 8..=CHUNK_TIME * 8);
        assert_eq!(sizer.invocations(cost), first / 8);
        sizer.learn(first / 8, cost, Duration::ZERO..=Duration::ZERO);
        assert_eq!(sizer.invocations(cost), first / 2);
        sizer.learn(first / 2, cost, Duration::ZERO..=CHUNK_TIME * 100);
        assert_eq!(sizer.invocations(cost), first / 2);
    }

    #[test]
    fn chunks_of_any_size_cover_a_grid_once_in_whole_groups() {
        let sizes = [[1, 1, 1], [23, 1, 1], [4, 17, 3], [3, 2, 40], [257, 100, 2]];
        let limits = [([1; 3], 7, 100), ([32, 16, 1], usize::MAX, 4), ([4; 3], 1, 1)];
        for (size, (group, max_groups, max_span)) in
            sizes.into_iter().flat_map(|a| limits.map(|b| (a, b)))
        {
            let dispatch = Dispatch { shader: (), size, group, max_groups, max_span };
            let (mut taken, mut runs) = (0, vec![0; volume(size)]);
            let mut budgets = [0, 5, 600, 5000, usize::MAX].into_iter().cycle();
            while let Some(chunk) = dispatch.take(0, &mut taken, budgets.next().unwrap()) {
                let groups = [0, 1, 2].map(|at| chunk.size[at].div_ceil(group[at]));
                assert!(volume(groups) <= max_groups && groups.iter().all(|&it| it <= max_span));
                assert!((0..3).all(|at| chunk.origin[at] % group[at] == 0));
                let [xs, ys, zs] =
                    [0, 1, 2].map(|at| chunk.origin[at]..chunk.origin[at] + chunk.size[at]);
                for row in zs.flat_map(|z| ys.clone().map(move |y| z * size[1] + y)) {
                    xs.clone().for_each(|x| runs[(row * size[0] + x) as usize] += 1);
                }
                assert_eq!(chunk.is_last, !runs.contains(&0));
            }
            assert!(runs.iter().all(|&it| it == 1), "{size:?} in {group:?}");
        }
    }
}
