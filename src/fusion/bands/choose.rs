//! Chooses which units run in bands, and how high those are. Times are in nanoseconds, summed over threads.
//!
//! A unit's time is its arithmetic and the memory that it moves. Bands keep most of that memory in the cache,
//! and pay with rows that are computed twice and with many short launches.

use std::ops::Range;
use std::sync::Arc;

use percell_core::backend::Backend;
use percell_core::passes::fuse::max_repeats;

use super::{Bands, Chain, Link, Stage, Windowed};
use crate::fusion::batch::Calls;
use crate::fusion::outline::{Input, Origin, Outline, Output};
use crate::fusion::units::{MAX_REPEATS, Unit};
use crate::fusion::{Fuser, Pass, Policy};
use crate::parallel;

/// So many bytes stay in a core's own cache, and in the shared one.
const OWN_CACHE: usize = 384 << 10;
const SHARED_CACHE: usize = 2 << 20;
/// The time to move a byte that is in the shared cache, and one that isn't.
const BYTE_TIMES: [f32; 2] = [0.015, 0.08];
const LAUNCH_TIME: f32 = 3000.0;
/// An edge's row takes this many times as long as an inner one, since it checks every load.
const EDGE_COST: f32 = 3.0;
/// Estimates are rough, so bands must promise to take at most this share of the time.
const MAX_TIME: f32 = 0.85;

const MAX_STAGES: usize = 12;
/// A stage with one cell in each row needs this many to fill its vectors.
const MIN_HEIGHT: u32 = 16;
/// With fewer bands for each thread, some would be idle at the end.
const MIN_BANDS_PER_THREAD: u32 = 4;

/// The time to move a byte, among so many that are in use.
fn byte_time(bytes: usize) -> f32 {
    match bytes {
        ..=OWN_CACHE => 0.0,
        _ => BYTE_TIMES[usize::from(bytes > SHARED_CACHE)],
    }
}

/// The units, with the runs of them that gain from it put in bands.
pub fn passes(
    fuser: &Fuser,
    backend: &dyn Backend,
    calls: &Calls<'_>,
    outline: &Outline,
    units: Vec<Unit>,
) -> Vec<Pass> {
    let is_large = |call: usize| {
        let is_read = outline.feeds_tail(call) || outline.readers(call).next().is_some();
        is_read && outline.calls[call].grid.cells() * size_of::<f32>() > OWN_CACHE
    };
    let addition_time = match (fuser.policy, backend.addition_time()) {
        (Policy::Everything(_), Some(time)) => time,
        (_, Some(time)) if units.iter().map(Unit::last).any(is_large) => time,
        _ => return units.into_iter().map(Pass::Unit).collect(),
    };
    let windowed =
        |it: &Unit| outline.is_plain(it.last()).then(|| Windowed::of(fuser, backend, calls, it))?;
    let windowed = units.iter().map(windowed).collect();
    let chooser = Chooser { policy: fuser.policy, addition_time, outline, units: &units, windowed };

    // For each number of the first units: the most that they can gain, and the chain that they then end in.
    let mut best = vec![(0.0, None)];
    for end in 1..=units.len() {
        let options = (end.saturating_sub(MAX_STAGES)..end).filter_map(|start| {
            let chain = chooser.chain(start..end)?;
            let (gain, height) = chooser.gain(&chain, &units[start..end])?;
            Some((best[start].0 + gain, Some((chain, height))))
        });
        let alone = (best[end - 1].0, None);
        best.push(options.fold(alone, |a: (f32, _), b| if b.0 > a.0 { b } else { a }));
    }

    let (mut units, mut passes) = (units, Vec::new());
    while !units.is_empty() {
        passes.push(match best[units.len()].1.take() {
            Some((chain, height)) => Pass::Bands(Bands {
                units: units.split_off(units.len() - chain.stages.len()),
                chain,
                height,
            }),
            None => Pass::Unit(units.remove(units.len() - 1)),
        });
    }
    passes.reverse();
    passes
}

struct Chooser<'c> {
    policy: Policy,
    addition_time: f32,
    outline: &'c Outline,
    units: &'c [Unit],
    windowed: Vec<Option<Arc<Windowed>>>,
}

impl Chooser<'_> {
    /// Some units as stages, if each reads only windows of the others, and any reads another.
    fn chain(&self, range: Range<usize>) -> Option<Chain> {
        let (outline, units) = (self.outline, &self.units[range.clone()]);
        let link = |Output { call, output }| {
            Some(Link { stage: units.iter().position(|it| it.last() == call)?, output })
        };
        let mut stages: Vec<Stage> = Vec::new();
        for (unit, windowed) in units.iter().zip(&self.windowed[range.clone()]) {
            let (windowed, mut links) = (windowed.clone()?, Vec::new());
            for (input, (Input { origin, .. }, ..)) in unit.inputs.iter().enumerate() {
                links.push(if let Origin::Pending(output) = *origin { link(output) } else { None });
                if let Some(Link { stage, .. }) = links[input] {
                    windowed.windows.has_window(input).then_some(())?;
                    stages[stage].last_reader = Some(stages.len());
                }
            }
            let is_inside = |reader| units.iter().any(|it| it.calls.contains(&reader));
            let is_stored = outline.calls[unit.last()].is_held
                || outline.readers(unit.last()).any(|it| !is_inside(it.0));
            stages.push(Stage { windowed, links, is_stored, last_reader: None });
        }

        // The operation that follows has its own parts, so a chain that feeds it can store nothing.
        let is_unread =
            |it: &Stage, unit: &Unit| it.last_reader.is_none() && !outline.feeds_tail(unit.last());
        let can_stream = range.end == self.units.len()
            && stages.iter().zip(units).all(|(it, unit)| !it.is_stored && !is_unread(it, unit));
        let streamed =
            Vec::from_iter(outline.tail.iter().map(|it| link(it.filter(|_| can_stream)?)));
        for (stage, unit) in stages.iter_mut().zip(units) {
            let feeds_tail = outline.feeds_tail(unit.last());
            stage.is_stored |= is_unread(stage, unit) || (feeds_tail && !can_stream);
            stage.last_reader =
                (feeds_tail && can_stream).then_some(units.len()).or(stage.last_reader);
        }
        stages.iter().any(|it| it.last_reader.is_some()).then_some(())?;
        Some(Chain { rows: stages[stages.len() - 1].windowed.rows(), stages, streamed })
    }

    /// The time that bands would save at their best height, and that height, if they clearly would.
    fn gain(&self, chain: &Chain, units: &[Unit]) -> Option<(f32, u32)> {
        if let Policy::Everything(height) = self.policy {
            return Some((
                (chain.stages.len().pow(2) + usize::from(chain.is_streamed())) as f32,
                height,
            ));
        }
        let max = chain.rows / (MIN_BANDS_PER_THREAD * parallel::threads() as u32);
        let heights = std::iter::successors(Some(MIN_HEIGHT), |it| it.checked_mul(2))
            .take_while(|&it| it <= max);
        let times =
            heights.filter_map(|height| Some((self.time_in_bands(chain, units, height)?, height)));
        let (time, height) = times.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let alone = self.time_alone(chain, units);
        if chain.is_inlining() {
            return Some(((alone - time).max(LAUNCH_TIME), height));
        }
        (time <= MAX_TIME * alone).then_some((alone - time, height))
    }

    fn time_alone(&self, chain: &Chain, units: &[Unit]) -> f32 {
        let moving = |bytes: usize| bytes as f32 * byte_time(bytes);
        let time = |(stage, unit): (&Stage, &Unit)| {
            let (windowed, is_streamed) = (&stage.windowed, stage.last_reader == Some(units.len()));
            let inputs = distinct(windowed_inputs(stage, unit).map(|it| it.1));
            windowed.row_effort * self.addition_time * windowed.rows() as f32
                + inputs.into_iter().map(|it| moving(bytes_of(it))).sum::<f32>()
                + moving(row_bytes(stage) * windowed.rows() as usize)
                    * if is_streamed { 2.0 } else { 1.0 }
        };
        chain.stages.iter().zip(units).map(time).sum()
    }

    /// `None` if a band needs more scratch memory than the cache holds.
    fn time_in_bands(&self, chain: &Chain, units: &[Unit], height: u32) -> Option<f32> {
        let count = chain.rows.div_ceil(height);
        let edge_rows = chain
            .stages
            .iter()
            .map(|it| it.windowed.windows.edge_rows(it.windowed.rows()))
            .max()?;
        let at_each_edge = edge_rows.div_ceil(height).clamp(1, count / 2);
        let mut time = 0.0;
        for (band, times) in
            [(count / 2, count - 2 * at_each_edge), (0, at_each_edge), (count - 1, at_each_edge)]
        {
            time += times as f32
                * self.band_time(
                    chain,
                    &(band * height..chain.rows.min(band.saturating_add(1).saturating_mul(height))),
                )?;
        }

        let outside = chain.stages.iter().zip(units).flat_map(|(stage, unit)| {
            windowed_inputs(stage, unit).filter(|it| stage.links[it.0].is_none()).map(|it| it.1)
        });
        let stored = chain
            .stages
            .iter()
            .filter(|it| it.is_stored)
            .map(|it| row_bytes(it) * it.windowed.rows() as usize);
        let arrays = distinct(outside).into_iter().map(bytes_of).chain(stored);
        Some(time + arrays.map(|it| it as f32 * byte_time(it)).sum::<f32>())
    }

    /// The time of one band, but for the arrays outside the chain.
    fn band_time(&self, chain: &Chain, band: &Range<u32>) -> Option<f32> {
        let needs = chain.needs(band);
        let scratch = |at: usize| row_bytes(&chain.stages[at]) * needs[at].len();
        let alive_at = |now| {
            let is_alive = |&at: &usize| chain.stages[at].last_reader.is_some_and(|it| it >= now);
            (0..=now).filter(is_alive).map(scratch).sum::<usize>()
        };
        let peak = (0..needs.len()).map(alive_at).max().filter(|&it| it <= SHARED_CACHE)?;
        let time = |(at, stage): (usize, &Stage)| {
            let launches = stage.windowed.windows.pieces(&needs[at]).map(|piece| {
                let rows = piece.rows.len() as f32 * if piece.is_edge() { EDGE_COST } else { 1.0 };
                LAUNCH_TIME + rows * stage.windowed.row_effort * self.addition_time
            });
            let written = stage.last_reader.map_or(0, |_| scratch(at));
            let read: usize = stage.links.iter().flatten().map(|it| scratch(it.stage)).sum();
            let copied = if stage.is_stored { written as f32 * BYTE_TIMES[0] } else { 0.0 };
            launches.sum::<f32>() + (written + read) as f32 * byte_time(peak) + copied
        };
        Some(chain.stages.iter().enumerate().map(time).sum())
    }
}

impl Chain {
    /// Whether it only hands short steps to the operation that follows. That computes nothing twice, and
    /// so needs no estimate, as inlining needs none.
    fn is_inlining(&self) -> bool {
        let is_short = |it: &Stage| max_repeats(&it.windowed.module) <= MAX_REPEATS;
        let reads_none = |it: &Stage| it.links.iter().all(Option::is_none);
        self.is_streamed() && self.stages.iter().all(|it| is_short(it) && reads_none(it))
    }
}

/// The inputs that a stage reads through windows, with their positions. Bands change nothing for the others.
fn windowed_inputs<'u>(
    stage: &'u Stage,
    unit: &'u Unit,
) -> impl Iterator<Item = (usize, Input)> + 'u {
    unit.inputs
        .iter()
        .map(|it| it.0)
        .enumerate()
        .filter(|it| stage.windowed.windows.has_window(it.0))
}

fn distinct(inputs: impl Iterator<Item = Input>) -> Vec<Input> {
    let mut all = Vec::new();
    inputs.for_each(|it| all.extend((!all.contains(&it)).then_some(it)));
    all
}

fn bytes_of(input: Input) -> usize {
    input.shape.elements() * input.element.size()
}

/// The bytes in a row of all of a stage's outputs.
fn row_bytes(Stage { windowed, .. }: &Stage) -> usize {
    windowed.outputs().iter().map(|&it| windowed.row_length(it) * it.element().size()).sum()
}
