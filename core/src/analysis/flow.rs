//! What each value is made from, and a solver for facts that follow those links.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::ir::*;

/// Where a [`Definition::Bound`] value gets its contents.
#[derive(Clone, Debug, Default)]
pub(crate) struct Merge {
    /// It is a copy of one of these. [`Ambient::Undefined`] is left out.
    pub choices: SmallVec<[Value; 2]>,
    /// What decides which, or in which iteration. Nothing does for a carried value, since cells are
    /// compared in the same iteration.
    pub control: Option<Value>,
}

pub(crate) struct DataFlow<'a> {
    module: &'a Module,
    merges: Vec<Merge>,
    users: Vec<Operands>,
}

impl<'a> DataFlow<'a> {
    pub fn of(module: &'a Module) -> Self {
        let count = module.values().len();
        let (merges, users) = (vec![Merge::default(); count], vec![Operands::default(); count]);
        let mut flow = Self { module, merges, users };
        module.body().walk(&mut |it| flow.statement(&it.statement));
        flow
    }

    /// The merge that sets a value; it is empty for a `For`'s index.
    pub fn merge(&self, value: Value) -> &Merge {
        &self.merges[value.index()]
    }

    /// The least facts that `rule` leaves as they are. A fact may only rise, and a few times at most.
    pub fn solve<T: Copy + PartialEq>(&self, min: T, rule: impl Fn(Value, &[T]) -> T) -> Vec<T> {
        let mut facts = vec![min; self.users.len()];
        let mut pending: VecDeque<Value> = self.module.values().collect();
        while let Some(value) = pending.pop_front() {
            let fact = rule(value, &facts);
            if std::mem::replace(&mut facts[value.index()], fact) != fact {
                pending.extend(&self.users[value.index()]);
            }
        }
        facts
    }

    fn statement(&mut self, statement: &Statement) {
        for it in statement.carried() {
            self.link(it.current, &[it.initial, it.next], None);
        }
        match statement {
            Statement::Compute(value) => {
                for operand in statement.operands(self.module) {
                    self.users[operand.index()].push(*value);
                }
            }
            Statement::If(it) => {
                for (i, &result) in it.results.iter().enumerate() {
                    let choices = [it.then.yields[i], it.otherwise.yields[i]];
                    let chooses = !choices.iter().any(|&it| self.module.is_undefined(it));
                    self.link(result, &choices, chooses.then_some(it.condition));
                }
            }
            Statement::Loop(it) => {
                for (&result, &last) in it.results.iter().zip(&it.body.yields) {
                    self.link(result, &[last], Some(it.repeat));
                }
            }
            Statement::For(it) => {
                for (&result, carried) in it.results.iter().zip(&it.carried) {
                    self.link(result, &[carried.current], Some(it.count));
                }
            }
            Statement::Store { .. } | Statement::Fill { .. } | Statement::Fail { .. } => {}
        }
    }

    fn link(&mut self, value: Value, choices: &[Value], control: Option<Value>) {
        let choices: SmallVec<_> =
            choices.iter().copied().filter(|&it| !self.module.is_undefined(it)).collect();
        choices.iter().chain(&control).for_each(|it| self.users[it.index()].push(value));
        self.merges[value.index()] = Merge { choices, control };
    }
}
