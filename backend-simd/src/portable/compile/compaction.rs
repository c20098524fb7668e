//! Decides which divergent loops may move their lanes, and which registers then have to move.

use crate::portable::plan::*;

/// Longer loops are left alone, so that nested ones aren't scanned again and again.
const MAX_STEPS: usize = 1024;

pub fn run(plan: &mut Plan) {
    let mut first_uses = vec![usize::MAX; plan.registers];
    let mut entries = Vec::new();
    for position in 0..plan.steps.len() {
        let (before, [step, ..]) = plan.steps.split_at_mut(position) else { break };
        step.registers(|it, _| first_uses[it.0 as usize] = first_uses[it.0 as usize].min(position));
        match step {
            Step::Enter => entries.push(position),
            Step::Expand(expansion) => {
                let entry = entries.pop().expect("the loop was entered");
                let body = &mut before[entry..];
                let movable = body.len() <= MAX_STEPS && ignores_positions(body);
                if movable {
                    for step in body.iter_mut() {
                        step.registers(|&mut it, _| {
                            expansion
                                .registers
                                .extend((first_uses[it.0 as usize] < entry).then_some(it));
                        });
                    }
                    expansion.registers.sort_unstable();
                    expansion.registers.dedup();
                }
                let compact = body.iter_mut().rfind(|it| matches!(it, Step::Compact { .. }));
                match compact.expect("the loop ends with one") {
                    Step::Compact { moved, .. } if movable => moved.clone_from(expansion),
                    compact => (*compact, *step) = (Step::Nothing, Step::Nothing),
                }
            }
            _ => {}
        }
    }
}

/// Whether some steps would do the same to each cell in any other lane.
fn ignores_positions(steps: &[Step]) -> bool {
    let mut surveyed = Vec::new();
    steps.iter().all(|step| match step {
        Step::Ramp { .. } | Step::LoadRow { .. } | Step::LoadStrided(_) => false,
        Step::LoadLocal { .. } | Step::Store { .. } | Step::Fill { .. } => false,
        Step::Survey { run, .. } => {
            surveyed.push(run.start);
            true
        }
        Step::Gather(load) => surveyed.contains(&load.run.start),
        _ => true,
    })
}
