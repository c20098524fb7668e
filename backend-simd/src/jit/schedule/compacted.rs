//! Computes a launch in *rounds*, so that a vector doesn't wait for one lane's long loop.
//!
//! The first round runs every cell, with a small *budget* of iterations. Each later one lists the cells
//! that overdrew the last budget, and starts them again with a larger one. Kernels are pure, so starting
//! again is safe, and budgets grow fast enough for it to waste little.

use percell_core::Result;
use percell_core::analysis::Uniformity;
use percell_core::backend::{Array, Data, Launch, Storage, Target};
use percell_core::data::{Shape, with_capacity, zeros};
use percell_core::ir::{Axis, Module, Scalar, Statement};
use percell_core::passes::reschedule;

use super::{auxiliary, compile};
use crate::jit::compiled::{CompiledModule, Estimate, Style, with_deep_stack};

/// A budget that no cell overdraws, since the loop limit is lower.
const UNLIMITED: i32 = i32::MAX;
/// The budgets to choose among. The first stands for no round at all.
const BUDGETS: [i32; 11] = [-1, 2, 8, 32, 128, 512, 2048, 1 << 13, 1 << 15, 1 << 17, UNLIMITED];
/// A sample is this many runs of neighbouring cells, spread over the grid.
const SAMPLE_RUNS: usize = 16;
const MIN_RUN: usize = 32;
const MAX_RUN: usize = 256;
/// The most of a grid that is sampled is one cell in this many.
const CELLS_PER_SAMPLE: usize = 8;
/// The most cells that are computed from a list at a time, which bounds the memory for their results.
const BATCH: usize = 1 << 16;
/// What each cell costs in the first round and in a later one, besides its loops. The unit is one lane's
/// iteration.
const OVERHEAD: [f32; 2] = [2.0, 16.0];

pub struct Compacted {
    /// Each has one more uniform and output than the launch: the budget, and what is left of it.
    first: CompiledModule,
    listed: CompiledModule,
    /// One for each round. The last is unlimited.
    budgets: Vec<i32>,
}

/// How often the loops of some cells repeat.
pub struct Sample(Vec<i32>);

impl Sample {
    /// How many iterations lanes are held for in a round, if `width` of them wait for each other.
    fn held(&self, [overdrawn, budget]: [i32; 2], width: usize) -> f32 {
        let cells: Vec<_> =
            self.0.iter().filter(|&&it| it > overdrawn).map(|&it| it.min(budget)).collect();
        let longest = |group: &[i32]| group.iter().fold(0, |a, &b| a.max(b)) as f32 + 1.0;
        cells.chunks(width).map(|it| longest(it) * it.len() as f32).sum()
    }

    /// The share of its time for which a lane has work, if `width` of them wait for each other.
    pub fn busy_share(&self, width: usize) -> f32 {
        self.held([-1, UNLIMITED], 1) / self.held([-1, UNLIMITED], width)
    }
}

impl Compacted {
    /// Whether neighbours may leave a loop at different times, and there are enough of them to sample.
    pub fn may_pay(module: &Module, launch: &Launch<'_>) -> bool {
        let uniformity = Uniformity::of(module);
        let varies = |it: &Statement| !uniformity.is_uniform_along(it.operands(module)[0], Axis::X);
        let is_uneven = |it: &Statement| match it {
            Statement::If(_) => varies(it) && it.blocks().any(|it| it.any(&Statement::is_loop)),
            _ => it.is_loop() && varies(it),
        };
        launch.cells() >= SAMPLE_RUNS * MIN_RUN * CELLS_PER_SAMPLE && module.body().any(&is_uneven)
    }

    pub fn new(direct: &CompiledModule, module: &Module, size: [u32; 3]) -> Option<Self> {
        let module = reschedule::with_budget(module);
        let listed = compile(direct, reschedule::list_cells(&module, size), Style::Listed)?;
        Some(Self { first: compile(direct, module, Style::Vectors)?, listed, budgets: Vec::new() })
    }

    /// Runs a few of a launch's cells. `None` if one fails, or the host refuses the code.
    pub async fn sample(&self, launch: &Launch<'_>) -> Result<Option<Sample>> {
        let gap = launch.cells() / SAMPLE_RUNS;
        let length = (gap / CELLS_PER_SAMPLE / MIN_RUN * MIN_RUN).min(MAX_RUN);
        // Each run is at another place in its share of the grid, so that they aren't all in one column.
        let starts = (0..SAMPLE_RUNS).map(|run| run * gap + (gap - length) / 41 * (run * 16 % 41));
        let cells: Vec<_> = starts.flat_map(|it| it as i32..(it + length) as i32).collect();
        let results = self.compute(launch, &cells, UNLIMITED).await;
        launch.proceed()?;
        let repeats = |(_, left): (_, Vec<i32>)| {
            Sample(left.iter().map(|it| UNLIMITED - it.max(&0)).collect())
        };
        Ok(results.ok().flatten().map(repeats))
    }

    /// Chooses the rounds that take least for a sample, if that is more than one. Returns their likely
    /// time over the direct schedule's.
    pub fn choose_budgets(
        &mut self,
        sample: &Sample,
        launch: &Launch<'_>,
        direct: Estimate,
    ) -> Option<f32> {
        let listed = with_deep_stack(|| {
            self.listed.estimate(&auxiliary(launch, [launch.cells() as u32, 1, 1]))
        });
        let round = |from: usize, to: usize| {
            let (kind, width, slowness) = match from {
                0 => (0, direct.width, 1.0),
                _ => (1, listed.width, (listed.time / direct.time).max(1.0)),
            };
            let cells = sample.0.iter().filter(|&&it| it > BUDGETS[from]).count();
            sample.held([BUDGETS[from], BUDGETS[to]], width) * slowness
                + cells as f32 * OVERHEAD[kind]
        };
        // For each budget, the cheapest rounds that end with it.
        let mut best = vec![(0.0, Vec::new())];
        for to in 1..BUDGETS.len() {
            let each = best.iter().enumerate().map(|(from, it)| (it.0 + round(from, to), &it.1));
            let (cost, before) = each.min_by(|a, b| a.0.total_cmp(&b.0))?;
            best.push((cost, [before, &BUDGETS[to..=to]].concat()));
        }
        let (cost, budgets) = best.pop()?;
        self.budgets = budgets;
        let cost = cost / sample.held([-1, UNLIMITED], direct.width);
        (self.budgets.len() > 1 && cost < 0.8).then_some(cost)
    }

    /// Chooses rounds that even a test's short loops take several of.
    pub fn take_tiny_budgets(&mut self) -> f32 {
        self.budgets = vec![1, 4, 20, UNLIMITED];
        1.0
    }

    pub async fn fill(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<bool> {
        let Some(mut stragglers) = self.first_round(launch, targets).await? else {
            return Ok(false);
        };
        launch.advance(launch.cells() - stragglers.len());
        for &budget in &self.budgets[1..] {
            let mut later = with_capacity(stragglers.len())?;
            for cells in stragglers.chunks(BATCH) {
                let Some((mut results, left)) = self.compute(launch, cells, budget).await? else {
                    return Ok(false);
                };
                for (from, to) in results.iter_mut().filter_map(Storage::target).zip(&mut *targets)
                {
                    scatter(from, cells, to, launch.cells());
                }
                let before = later.len();
                later.extend(cells.iter().zip(left).filter(|it| it.1 < 0).map(|it| *it.0));
                launch.advance(cells.len() - (later.len() - before));
            }
            stragglers = later;
        }
        Ok(stragglers.is_empty())
    }

    /// Runs every cell, and returns the positions of those that didn't finish.
    async fn first_round(
        &self,
        launch: &Launch<'_>,
        targets: &mut [Target<'_>],
    ) -> Result<Option<Vec<i32>>> {
        let mut left = zeros::<i32>(launch.cells())?;
        let uniforms = [launch.uniforms, &[Scalar::I32(self.budgets[0])]].concat();
        let mut first = auxiliary(launch, launch.size);
        first.uniforms = &uniforms;
        let mut all: Vec<_> = targets.iter_mut().map(Target::reborrow).collect();
        all.push(Target::new(&mut left));
        if !self.first.fill(&first, &mut all).await? {
            return Ok(None);
        }
        // The list takes the place of what it is made from. A branch here would be mispredicted.
        let mut count = 0;
        for cell in 0..left.len() {
            let is_unfinished = left[cell] < 0;
            left[count] = cell as i32;
            count += usize::from(is_unfinished);
        }
        left.truncate(count);
        Ok(Some(left))
    }

    /// The results of some cells, and what each has left of its budget.
    async fn compute(
        &self,
        launch: &Launch<'_>,
        cells: &[i32],
        budget: i32,
    ) -> Result<Option<(Vec<Storage>, Vec<i32>)>> {
        // The list is at least a step long, so that it isn't laid out anew.
        let mut list = cells.to_vec();
        list.resize(cells.len().max(self.listed.min_width()), cells[0]);
        let shape = Shape::new(&[list.len()]).expect("a batch fits an array");
        let inputs = [launch.inputs, &[Array::new(shape, Data::Host(list[..].into()))]].concat();
        let uniforms = [launch.uniforms, &[Scalar::I32(budget)]].concat();
        let mut listed = auxiliary(launch, [list.len() as u32, 1, 1]);
        (listed.inputs, listed.uniforms) = (&inputs, &uniforms);

        let (_, outputs) = self.listed.module.outputs().split_last().expect("it has a budget");
        let results = outputs.iter().map(|&it| Storage::host(it, list.len()));
        let (mut results, mut left) =
            (results.collect::<Result<Vec<_>>>()?, zeros::<i32>(list.len())?);
        let mut targets: Vec<_> = results.iter_mut().filter_map(Storage::target).collect();
        targets.push(Target::new(&mut left));
        let is_filled = self.listed.fill(&listed, &mut targets).await?;
        Ok(is_filled.then_some((results, left)))
    }
}

/// Copies the results of listed cells to their places in an output of `count` cells.
fn scatter(mut from: Target<'_>, cells: &[i32], to: &mut Target<'_>, count: usize) {
    let (from, to) = (from.bytes().as_chunks::<4>().0, to.bytes().as_chunks_mut::<4>().0);
    match to.len() / count {
        1 => cells.iter().zip(from).for_each(|(&cell, &word)| to[cell as usize] = word),
        words => {
            for (&cell, result) in cells.iter().zip(from.chunks(words)) {
                to[cell as usize * words..][..words].copy_from_slice(result);
            }
        }
    }
}
