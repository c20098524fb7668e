//! Turns a module into bytecode. Each stage takes time that is linear in the module's size.

mod allocate;
mod compaction;
mod control;
mod fuse;
mod loads;
mod lowering;
mod merges;
mod operations;

use percell_core::ir::Module;

use super::bytecode::{Access, BlockInstruction, Bytecode, CHUNK, MAX_LANES};
use crate::grid::Layout;

const MIN_LANES: usize = 256;

/// The most memory for a block's registers. At any point about half are idle, and the rest fit a 32
/// KB L1 cache.
const REGISTER_BYTES: usize = 48 << 10;
/// The most memory for a block's local arrays, so that they stay in the L2 cache.
const LOCAL_BYTES: usize = 256 << 10;
/// If one chunk's local arrays would take more than this, a block has less than a chunk.
const MAX_LOCAL_BYTES: usize = 2 << 20;

pub fn compile(module: &Module, layout: Layout) -> Bytecode {
    let mut bytecode = lowering::lower(module, layout);
    let reads = remove_dead_steps(&mut bytecode);
    fuse::run(&mut bytecode, &reads);
    allocate::coalesce(&mut bytecode);
    compaction::run(&mut bytecode);
    allocate::run(&mut bytecode);
    resolve_labels(&mut bytecode.instructions);
    bytecode.max_lanes = max_lanes(&bytecode);
    estimate_effort(&mut bytecode);
    bytecode
}

/// Removes the instructions that write only unread registers, and returns how often each is read.
fn remove_dead_steps(bytecode: &mut Bytecode) -> Vec<u32> {
    let mut reads = vec![0; bytecode.registers];
    bytecode
        .results
        .iter_mut()
        .filter_map(|it| it.register())
        .for_each(|it| reads[it.0 as usize] += 1);
    for instruction in &mut bytecode.instructions {
        instruction
            .registers(|it, access| reads[it.0 as usize] += u32::from(access == Access::Read));
    }
    for instruction in bytecode.instructions.iter_mut().rev() {
        let (mut writes, mut needed) = (false, false);
        instruction.registers(|it, access| {
            writes |= access == Access::Write;
            needed |= access == Access::Write && reads[it.0 as usize] > 0;
        });
        if writes && !needed {
            instruction
                .registers(|it, access| reads[it.0 as usize] -= u32::from(access == Access::Read));
            *instruction = BlockInstruction::Nothing;
        }
    }
    reads
}

fn resolve_labels(instructions: &mut Vec<BlockInstruction>) {
    let mut positions = rustc_hash::FxHashMap::default();
    let mut kept = 0;
    instructions.retain(|instruction| {
        if let BlockInstruction::Label(label) = instruction {
            positions.insert(*label, kept);
        }
        let keep = !matches!(
            instruction,
            BlockInstruction::Label(_) | BlockInstruction::Reserve(_) | BlockInstruction::Nothing
        );
        kept += u32::from(keep);
        keep
    });
    instructions
        .iter_mut()
        .filter_map(BlockInstruction::target)
        .for_each(|label| *label = positions[label]);
}

fn max_lanes(bytecode: &Bytecode) -> usize {
    let fitting = |bytes: usize, words_per_lane: usize| bytes / 4 / words_per_lane.max(1);
    let words = bytecode.registers + bytecode.transpose_caches * CHUNK;
    let lanes = fitting(REGISTER_BYTES, words).clamp(MIN_LANES, MAX_LANES);

    match lanes.min(fitting(LOCAL_BYTES, bytecode.local_words)) {
        lanes @ CHUNK.. => 1 << lanes.ilog2(),
        _ => fitting(MAX_LOCAL_BYTES, bytecode.local_words).clamp(1, CHUNK),
    }
}

fn estimate_effort(bytecode: &mut Bytecode) {
    const LIKELY_ITERATIONS: f32 = 16.0;
    const DEEPEST: usize = 8;
    let mut loop_starts = Vec::new();
    for (position, instruction) in bytecode.instructions.iter().enumerate().rev() {
        if let BlockInstruction::Repeat { to, .. } = instruction {
            loop_starts.push(*to as usize);
        }
        let executions = LIKELY_ITERATIONS.powi(loop_starts.len().min(DEEPEST) as i32);
        bytecode.likely_instructions += executions;
        bytecode.likely_effort += executions * instruction.effort() as f32;
        while loop_starts.pop_if(|&mut start| start == position).is_some() {}
    }
}
