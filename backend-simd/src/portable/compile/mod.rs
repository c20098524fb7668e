//! Turns a module into a plan. Each stage takes time that is linear in the module's size.

mod allocate;
mod compaction;
mod control;
mod fuse;
mod loads;
mod lowering;
mod merges;
mod operations;

use percell_core::ir::Module;

use super::plan::{Access, CHUNK, MAX_LANES, Plan, Step};
use crate::grid::Layout;

const MIN_LANES: usize = 256;

/// What registers may take. At any point about half are idle, and the rest fit a 32 KB L1 cache.
const REGISTER_BYTES: usize = 48 << 10;
/// What a block's local arrays may take, so that they stay in the L2 cache.
const LOCAL_BYTES: usize = 256 << 10;
/// What they may take before a block gets less than one chunk.
const MAX_LOCAL_BYTES: usize = 2 << 20;

pub fn plan(module: &Module, layout: Layout) -> Plan {
    let mut plan = lowering::lower(module, layout);
    let reads = remove_dead_steps(&mut plan);
    fuse::run(&mut plan, &reads);
    allocate::coalesce(&mut plan);
    compaction::run(&mut plan);
    allocate::run(&mut plan);
    resolve_labels(&mut plan.steps);
    plan.max_lanes = max_lanes(&plan);
    estimate_effort(&mut plan);
    plan
}

/// Removes the steps that write only unread registers, and returns how often each is read.
fn remove_dead_steps(plan: &mut Plan) -> Vec<u32> {
    let mut reads = vec![0; plan.registers];
    plan.results.iter_mut().filter_map(|it| it.register()).for_each(|it| reads[it.0 as usize] += 1);
    for step in &mut plan.steps {
        step.registers(|it, access| reads[it.0 as usize] += u32::from(access == Access::Read));
    }
    for step in plan.steps.iter_mut().rev() {
        let (mut writes, mut needed) = (false, false);
        step.registers(|it, access| {
            writes |= access == Access::Write;
            needed |= access == Access::Write && reads[it.0 as usize] > 0;
        });
        if writes && !needed {
            step.registers(|it, access| reads[it.0 as usize] -= u32::from(access == Access::Read));
            *step = Step::Nothing;
        }
    }
    reads
}

fn resolve_labels(steps: &mut Vec<Step>) {
    let mut positions = rustc_hash::FxHashMap::default();
    let mut kept = 0;
    steps.retain(|step| {
        if let Step::Label(label) = step {
            positions.insert(*label, kept);
        }
        let keep = !matches!(step, Step::Label(_) | Step::Reserve(_) | Step::Nothing);
        kept += u32::from(keep);
        keep
    });
    steps.iter_mut().filter_map(Step::target).for_each(|label| *label = positions[label]);
}

fn max_lanes(plan: &Plan) -> usize {
    let fitting = |bytes: usize, words_per_lane: usize| bytes / 4 / words_per_lane.max(1);
    let words = plan.registers + plan.tiles * CHUNK;
    let lanes = fitting(REGISTER_BYTES, words).clamp(MIN_LANES, MAX_LANES);

    match lanes.min(fitting(LOCAL_BYTES, plan.local_words)) {
        lanes @ CHUNK.. => 1 << lanes.ilog2(),
        _ => fitting(MAX_LOCAL_BYTES, plan.local_words).clamp(1, CHUNK),
    }
}

fn estimate_effort(plan: &mut Plan) {
    const LIKELY_ITERATIONS: f32 = 16.0;
    const DEEPEST: usize = 8;
    let mut loop_starts = Vec::new();
    for (position, step) in plan.steps.iter().enumerate().rev() {
        if let Step::Repeat { to, .. } = step {
            loop_starts.push(*to as usize);
        }
        let runs = LIKELY_ITERATIONS.powi(loop_starts.len().min(DEEPEST) as i32);
        plan.likely_steps += runs;
        plan.likely_effort += runs * step.effort() as f32;
        while loop_starts.pop_if(|&mut start| start == position).is_some() {}
    }
}
