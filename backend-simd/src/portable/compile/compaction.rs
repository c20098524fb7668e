//! Decides which divergent loops may move their lanes, and which registers then have to move.

use crate::portable::bytecode::*;

/// A longer loop is never compacted, so that nested ones aren't scanned again and again.
const MAX_LOOP_INSTRUCTIONS: usize = 1024;

pub fn run(bytecode: &mut Bytecode) {
    let mut first_uses = vec![usize::MAX; bytecode.registers];
    let mut entries = Vec::new();
    for position in 0..bytecode.instructions.len() {
        let (before, [instruction, ..]) = bytecode.instructions.split_at_mut(position) else {
            break;
        };
        instruction
            .registers(|it, _| first_uses[it.0 as usize] = first_uses[it.0 as usize].min(position));
        match instruction {
            BlockInstruction::Enter => entries.push(position),
            BlockInstruction::Expand(expansion) => {
                let entry = entries.pop().expect("the loop was entered");
                let body = &mut before[entry..];
                let movable = body.len() <= MAX_LOOP_INSTRUCTIONS && ignores_positions(body);
                if movable {
                    for instruction in body.iter_mut() {
                        instruction.registers(|&mut it, _| {
                            expansion
                                .registers
                                .extend((first_uses[it.0 as usize] < entry).then_some(it));
                        });
                    }
                    expansion.registers.sort_unstable();
                    expansion.registers.dedup();
                }
                let compact =
                    body.iter_mut().rfind(|it| matches!(it, BlockInstruction::Compact { .. }));
                match compact.expect("the loop ends with one") {
                    BlockInstruction::Compact { moved, .. } if movable => {
                        moved.clone_from(expansion)
                    }
                    compact => {
                        (*compact, *instruction) =
                            (BlockInstruction::Nothing, BlockInstruction::Nothing)
                    }
                }
            }
            _ => {}
        }
    }
}

/// Whether some instructions would do the same to each cell in any other lane.
fn ignores_positions(instructions: &[BlockInstruction]) -> bool {
    let mut searched = Vec::new();
    instructions.iter().all(|instruction| match instruction {
        BlockInstruction::Ramp { .. }
        | BlockInstruction::LoadRow { .. }
        | BlockInstruction::LoadStrided(_) => false,
        BlockInstruction::LoadLocal { .. }
        | BlockInstruction::Store { .. }
        | BlockInstruction::Fill { .. } => false,
        BlockInstruction::FindAffineLanes { affine, .. } => {
            searched.push(affine.start);
            true
        }
        BlockInstruction::Gather(load) => searched.contains(&load.affine.start),
        _ => true,
    })
}
