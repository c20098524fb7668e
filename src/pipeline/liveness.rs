//! Finds each value's last use, after which its memory can go to another.

use super::{Action, Exit, Recording, Repeat, Slot, Step};

pub fn mark_spent(recording: &mut Recording) {
    let mut needed = vec![false; recording.slots];
    // These are set before the first step, even if they were recorded inside a loop.
    let given = recording.parameters.iter().chain(recording.fixed.iter().map(|(slot, _)| slot));
    given.chain(&recording.results).for_each(|&slot| needed[slot] = true);
    mark(&mut recording.steps, &mut needed);
}

/// `needed` says which slots are read after the steps.
fn mark(steps: &mut [Step], needed: &mut [bool]) {
    for Step { action, spent } in steps.iter_mut().rev() {
        *spent = action.lasting_slots();
        spent.retain(|&slot| !std::mem::replace(&mut needed[slot], true));
        if let Action::Repeat(repeat) = action {
            mark(&mut repeat.body, needed);
        }
    }
}

impl Action {
    /// The slots that it uses or sets, and that must keep their values until it ends.
    fn lasting_slots(&self) -> Vec<Slot> {
        match self {
            Self::Call { arguments, results, .. } => [&arguments[..], results].concat(),
            Self::Apply { operands, result, .. } => [&operands[..], &[*result]].concat(),
            Self::Read { value, result } => vec![*value, *result],
            Self::StopIf { value, .. } => vec![*value],
            Self::Exit(Exit { test, state, results, .. }) => {
                test.iter().flat_map(|it| &it.0).chain(state).chain(results).copied().collect()
            }
            Self::Repeat(Repeat { index, carried, body, .. }) => {
                let used = body.iter().flat_map(|it| it.action.lasting_slots());
                let from_outside = used.filter(|slot| slot < index);
                carried
                    .iter()
                    .flat_map(|it| [it.initial, it.next, it.result])
                    .chain(from_outside)
                    .collect()
            }
        }
    }
}
