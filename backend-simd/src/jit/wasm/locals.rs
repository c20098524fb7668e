//! Gives each variable a local, and uses a local again once its variable is dead.
//!
//! An engine allows 50,000 locals, and its baseline compiler spends time on each of them at every branch.

use super::inst::Inst;
use crate::jit::function::{Class, Function, Location, Opcode, Var};

/// The parameter, which points to the frame.
pub const FRAME: u32 = 0;
/// The effort that is left until the next poll.
pub const FUEL: u32 = 1;
/// So many constants and arguments are put in locals at the start, since V8 would otherwise build each
/// vector again in every iteration of a loop. Any more are made where they are used.
const MAX_PRELOADED: usize = 256;

pub struct Locals {
    /// By the index of each variable.
    pub numbers: Vec<Option<u32>>,
    /// The class of each local.
    pub classes: Vec<Class>,
}

impl Locals {
    pub fn of(function: &Function<Inst>) -> Self {
        let last_uses = last_uses(function);
        let classes = vec![Class::Scalar; FUEL as usize + 1];
        let mut this = Self { numbers: vec![None; function.variables.len()], classes };
        let mut dying = vec![Vec::new(); function.instructions.len()];
        for (at, variable) in function.variables.iter().enumerate() {
            match (variable.home, last_uses[at]) {
                (None, Some(last)) => dying[last].push(Var(at as u32)),
                (Some(Location::Slot(_) | Location::Constant(_)), Some(_))
                    if this.classes.len() < MAX_PRELOADED =>
                {
                    this.numbers[at] = Some(this.add(variable.class));
                }
                _ => {}
            }
        }
        let mut free = [Vec::new(), Vec::new()];
        for (it, dying) in function.instructions.iter().zip(dying) {
            for &var in &it.outputs {
                let class = function.class(var);
                let local = free[class as usize].pop().unwrap_or_else(|| this.add(class));
                this.numbers[var.index()] = Some(local);
            }
            for var in dying {
                free[function.class(var) as usize].extend(this.numbers[var.index()]);
            }
        }
        this
    }

    fn add(&mut self, class: Class) -> u32 {
        self.classes.push(class);
        self.classes.len() as u32 - 1
    }
}

/// For each variable, the position of the last instruction that needs it. One that a loop reads and
/// doesn't assign is needed until that loop ends.
fn last_uses(function: &Function<Inst>) -> Vec<Option<usize>> {
    let (mut ends, mut loops) = (vec![0; function.instructions.len()], Vec::new());
    for (at, it) in function.instructions.iter().enumerate() {
        match it.opcode {
            Opcode::Loop => loops.push(at),
            Opcode::Repeat(..) => ends[loops.pop().expect("brackets match")] = at,
            _ => {}
        }
    }
    let mut assigned = vec![0; function.variables.len()];
    let mut last_uses = vec![None; function.variables.len()];
    for (at, it) in function.instructions.iter().enumerate() {
        for var in it.inputs.iter().map(|it| it.index()) {
            let outermost = loops.iter().find(|&&start| start > assigned[var]);
            last_uses[var] = last_uses[var].max(Some(outermost.map_or(at, |&start| ends[start])));
        }
        for var in it.outputs.iter().map(|it| it.index()) {
            (assigned[var], last_uses[var]) = (at, Some(at));
        }
        match it.opcode {
            Opcode::Loop => loops.push(at),
            Opcode::Repeat(..) => _ = loops.pop(),
            _ => {}
        }
    }
    last_uses
}
