//! Turns a short local array that is only ever indexed by constants into plain values.
//!
//! ```text
//! local0[0] = %a              =>    %0 = if %c { yield %b } else { yield %a }
//! if %c { local0[0] = %b }
//! %0 = local0[0]
//! ```

use std::collections::BTreeSet;

use super::rewrite::{Rewriter, Rule};
use crate::ir::*;

const MAX_LENGTH: u32 = 64;

pub(super) fn run(module: Module) -> Module {
    let mut eligible: Vec<bool> = module.locals.iter().map(|it| it.length <= MAX_LENGTH).collect();
    module.body.walk(&mut |it| {
        let (local, index) = match it.statement {
            Statement::Store { local, index, .. } => (local, index),
            Statement::Compute(it) if let Some(&Op::LoadLocal(local, at)) = module.op(it) => {
                (local, at)
            }
            _ => return,
        };
        eligible[local.index()] &= module.constant(index).is_some();
    });
    if !eligible.contains(&true) {
        return module;
    }
    let mut rewriter = Rewriter::new(&module, Promote(Vec::new()));
    for (local, eligible) in module.locals.iter().zip(eligible) {
        let unset = rewriter.builder.undefined(local.ty);
        rewriter.rule.0.push(eligible.then(|| vec![unset; local.length as usize]));
    }
    rewriter.finish()
}

/// The current value of each element of each array, or `None` for an array that isn't promoted.
struct Promote(Vec<Option<Vec<Value>>>);

/// An array, and a position in it.
type ElementId = (LocalId, usize);

impl Promote {
    fn element(&mut self, (local, position): ElementId) -> &mut Value {
        &mut self.0[local.index()].as_mut().expect("the array is promoted")[position]
    }

    fn read(&mut self, ids: &[ElementId]) -> Vec<Value> {
        ids.iter().map(|&id| *self.element(id)).collect()
    }

    fn write(&mut self, ids: &[ElementId], values: impl IntoIterator<Item = Value>) {
        ids.iter().zip(values).for_each(|(&id, value)| *self.element(id) = value);
    }

    /// The promoted elements that a statement itself sets.
    fn set_by(&self, module: &Module, statement: &Statement) -> Option<Vec<ElementId>> {
        let (Statement::Store { local, .. } | Statement::Fill { local, .. }) = *statement else {
            return None;
        };
        let length = self.0[local.index()].as_ref()?.len();
        let Statement::Store { index, .. } = *statement else {
            return Some((0..length).map(|it| (local, it)).collect());
        };
        Some(Vec::from_iter(eval::position(module.constant(index)?, length).map(|it| (local, it))))
    }

    /// The promoted elements that the blocks inside a statement set.
    fn set_inside(&self, module: &Module, statement: &Statement) -> Vec<ElementId> {
        let mut ids = BTreeSet::new();
        for block in statement.blocks() {
            block
                .walk(&mut |it| ids.extend(self.set_by(module, &it.statement).unwrap_or_default()));
        }
        ids.into_iter().collect()
    }
}

impl Rule for Promote {
    fn compute(rewriter: &mut Rewriter<'_, Self>, value: Value, op: &Op) -> Option<Value> {
        let &Op::LoadLocal(local, index) = op else { return None };
        let (source, elements) = (rewriter.source, rewriter.rule.0[local.index()].as_ref()?);
        let position = source.constant(index).and_then(|it| eval::position(it, elements.len()));
        let zero = rewriter.builder.number(source.ty(value), 0.0);
        Some(position.map_or(zero, |at| elements[at]))
    }

    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        if let Statement::Store { value, .. } | Statement::Fill { value, .. } = *statement {
            let (ids, value) =
                (rewriter.rule.set_by(rewriter.source, statement)?, rewriter.get(value));
            rewriter.rule.write(&ids, std::iter::repeat(value));
            return Some(Vec::new());
        }
        let ids = rewriter.rule.set_inside(rewriter.source, statement);
        let results = (!ids.is_empty()).then(|| rewriter.thread(statement, &ids))?;
        rewriter.rule.write(&ids, results[statement.results().len()..].iter().copied());
        Some(results)
    }
}

impl Rewriter<'_, Promote> {
    /// Copies a branch or loop so that it gives the elements at `ids` after its own results.
    fn thread(&mut self, statement: &Statement, ids: &[ElementId]) -> Vec<Value> {
        let before = self.rule.read(ids);
        let enter = |this: &mut Self, old: &[Carried], new: &[Carried]| {
            this.carry(old, new);
            for (&id, it) in ids.iter().zip(&new[old.len()..]) {
                this.builder.promise(it.current, this.source[id.0].bounds);
                *this.rule.element(id) = it.current;
            }
        };
        match statement {
            Statement::If(it) => {
                let condition = self.get(it.condition);
                self.branch(condition, it, |this, arm| {
                    this.rule.write(ids, before.iter().copied());
                    [this.inline(arm), this.rule.read(ids)].concat()
                })
            }
            Statement::Loop(it) => {
                let initial = [self.initial(&it.carried), before].concat();
                let carried = self.builder.open_loop(&initial);
                enter(self, &it.carried, &carried);
                let mut iteration = self.iteration(it);
                iteration.next.extend(self.rule.read(ids));
                iteration.results.extend(self.rule.read(ids));
                self.builder.close_loop(carried, iteration, it.max_repeats)
            }
            Statement::For(it) => {
                let (count, initial) = (self.get(it.count), self.initial(&it.carried));
                let (index, carried) = self.builder.open_for(&[initial, before].concat());
                enter(self, &it.carried, &carried);
                let next = [self.for_body(it, index), self.rule.read(ids)].concat();
                self.builder.close_for(count, (index, carried), next, it.max_repeats)
            }
            _ => unreachable!("only branches and loops hold blocks"),
        }
    }
}
