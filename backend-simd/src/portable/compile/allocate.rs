//! Shares registers among values whose lives don't overlap, by a linear scan.

use rustc_hash::FxHashMap;

use crate::portable::bytecode::*;

pub fn run(bytecode: &mut Bytecode) {
    let ends = life_ends(bytecode);
    let mut dying = vec![smallvec::SmallVec::<[usize; 2]>::new(); bytecode.instructions.len() + 1];
    ends.iter().enumerate().for_each(|(register, &end)| dying[end].push(register));

    let mut assigned: Vec<Option<Register>> = vec![None; bytecode.registers];
    // The register that was freed last is the likeliest to be in the cache.
    let mut free = Vec::new();
    let mut count = 0;
    for (position, instruction) in bytecode.instructions.iter_mut().enumerate() {
        if let BlockInstruction::Copy { to, from: Operand::Vector(from) } = *instruction
            && ends[from.0 as usize] == position
        {
            *instruction = BlockInstruction::Swap(to, from);
        }
        // Each chunk is read before it is written, so a result may replace an operand.
        instruction.registers(|register, access| {
            let old = register.0 as usize;
            *register = *assigned[old].get_or_insert_with(|| {
                free.pop().unwrap_or_else(|| {
                    count += 1;
                    Register(count - 1)
                })
            });
            if access == Access::Read
                && let Some(i) = dying[position].iter().position(|&it| it == old)
            {
                dying[position].swap_remove(i);
                free.push(*register);
            }
        });
        free.extend(dying[position].iter().filter_map(|&old| assigned[old]));
    }
    for register in bytecode.results.iter_mut().filter_map(Operand::register) {
        *register = assigned[register.0 as usize].expect("a result is written");
    }
    bytecode.registers = count as usize;
}

/// Has an instruction write straight to the register that its result would be copied to, if that
/// one's old contents are no longer needed. So a loop updates its sum in place.
pub fn coalesce(bytecode: &mut Bytecode) {
    let ends = life_ends(bytecode);
    let mut writes = vec![0; bytecode.registers];
    for instruction in &mut bytecode.instructions {
        instruction
            .registers(|it, access| writes[it.0 as usize] += u32::from(access == Access::Write));
    }
    let mut names: Vec<_> = (0..bytecode.registers as u32).map(Register).collect();
    let [mut written, mut touched] = [(); 2].map(|()| vec![0; bytecode.registers]);
    let mut last_repeat = 0;
    for (position, instruction) in bytecode.instructions.iter_mut().enumerate() {
        match *instruction {
            BlockInstruction::Repeat { .. } => last_repeat = position,
            BlockInstruction::Copy { to, from: Operand::Vector(from) } => {
                let [target, source] = [to, from].map(|it| it.0 as usize);
                let undisturbed = touched[target].max(last_repeat) <= written[source];
                if writes[source] == 1 && ends[source] == position && undisturbed {
                    names[source] = to;
                    touched[target] = position;
                    writes[target] += 1;
                    *instruction = BlockInstruction::Nothing;
                }
            }
            _ => {}
        }
        instruction.registers(|it, access| {
            touched[it.0 as usize] = position;
            if access == Access::Write {
                written[it.0 as usize] = position;
            }
        });
    }
    bytecode
        .instructions
        .iter_mut()
        .for_each(|instruction| instruction.registers(|it, _| *it = names[it.0 as usize]));
}

/// The position of the last instruction that needs each register.
fn life_ends(bytecode: &mut Bytecode) -> Vec<usize> {
    let mut last_jumps = FxHashMap::default();
    for (position, instruction) in bytecode.instructions.iter_mut().enumerate() {
        instruction.target().map(|label| last_jumps.insert(*label, position));
    }

    let mut starts = vec![usize::MAX; bytecode.registers];
    let mut ends = vec![0; bytecode.registers];
    // The first and last position of each loop around this instruction, outermost first.
    let mut loops: Vec<(usize, usize)> = Vec::new();
    for (position, instruction) in bytecode.instructions.iter_mut().enumerate() {
        loops.pop_if(|&mut (_, last)| last < position);
        if let BlockInstruction::Label(label) = instruction
            && let Some(&last) = last_jumps.get(label).filter(|&&jump| jump > position)
        {
            loops.push((position, last));
        }
        instruction.registers(|register, _| {
            let register = register.0 as usize;
            starts[register] = starts[register].min(position);
            // What comes into a loop from outside is needed again in its next iteration.
            let entered = loops.partition_point(|&(first, _)| first < starts[register]);
            let end = loops.get(entered).map_or(position, |&(_, last)| last);
            ends[register] = ends[register].max(end);
        });
    }
    for register in bytecode.results.iter_mut().filter_map(Operand::register) {
        ends[register.0 as usize] = bytecode.instructions.len();
    }
    ends
}
