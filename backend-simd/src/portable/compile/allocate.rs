//! Shares registers among values whose lives don't overlap, by a linear scan.

use rustc_hash::FxHashMap;

use crate::portable::plan::*;

pub fn run(plan: &mut Plan) {
    let ends = life_ends(plan);
    let mut dying = vec![smallvec::SmallVec::<[usize; 2]>::new(); plan.steps.len() + 1];
    ends.iter().enumerate().for_each(|(register, &end)| dying[end].push(register));

    let mut assigned: Vec<Option<Register>> = vec![None; plan.registers];
    // The last one freed is the likeliest to be in the cache.
    let mut free = Vec::new();
    let mut count = 0;
    for (position, step) in plan.steps.iter_mut().enumerate() {
        if let Step::Copy { to, from: Operand::Vector(from) } = *step
            && ends[from.0 as usize] == position
        {
            *step = Step::Swap(to, from);
        }
        // A step reads each chunk before it writes it, so its result may replace an operand.
        step.registers(|register, access| {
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
    for register in plan.results.iter_mut().filter_map(Operand::register) {
        *register = assigned[register.0 as usize].expect("a result is written");
    }
    plan.registers = count as usize;
}

/// The position of the last step that needs each register.
fn life_ends(plan: &mut Plan) -> Vec<usize> {
    let mut last_jumps = FxHashMap::default();
    for (position, step) in plan.steps.iter_mut().enumerate() {
        step.target().map(|label| last_jumps.insert(*label, position));
    }

    let mut starts = vec![usize::MAX; plan.registers];
    let mut ends = vec![0; plan.registers];
    // The first and last position of each loop around this step, outermost first.
    let mut loops: Vec<(usize, usize)> = Vec::new();
    for (position, step) in plan.steps.iter_mut().enumerate() {
        loops.pop_if(|&mut (_, last)| last < position);
        if let Step::Label(label) = step
            && let Some(&last) = last_jumps.get(label).filter(|&&jump| jump > position)
        {
            loops.push((position, last));
        }
        step.registers(|register, _| {
            let register = register.0 as usize;
            starts[register] = starts[register].min(position);
            // What comes into a loop from outside is needed again in its next iteration.
            let entered = loops.partition_point(|&(first, _)| first < starts[register]);
            let end = loops.get(entered).map_or(position, |&(_, last)| last);
            ends[register] = ends[register].max(end);
        });
    }
    for register in plan.results.iter_mut().filter_map(Operand::register) {
        ends[register.0 as usize] = plan.steps.len();
    }
    ends
}
