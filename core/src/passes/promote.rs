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
        if let Some((local, index)) = access(&module, &it.statement) {
            eligible[local.index()] &= module.constant(index).is_some();
        }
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

/// The array and index that a statement loads or stores.
fn access(module: &Module, statement: &Statement) -> Option<(LocalId, Value)> {
    match *statement {
        Statement::Store { local, index, .. } => Some((local, index)),
        Statement::Compute(value) => match *module.op(value)? {
            Op::LoadLocal(local, index) => Some((local, index)),
            _ => None,
        },
        _ => None,
    }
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
        Some(match access(module, statement) {
            Some((_, index)) => {
                let position = eval::position(module.constant(index)?, length);
                position.map(|it| (local, it)).into_iter().collect()
            }
            None => (0..length).map(|it| (local, it)).collect(),
        })
    }

    /// The promoted elements that the blocks inside a statement set.
    fn set_inside(&self, module: &Module, statement: &Statement) -> Vec<ElementId> {
        let mut ids = BTreeSet::new();
        for block in statement.blocks() {
            block.walk(&mut |it| {
                ids.extend(self.set_by(module, &it.statement).unwrap_or_default());
            });
        }
        ids.into_iter().collect()
    }
}

impl Rule for Promote {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> bool {
        let source = rewriter.source;
        match *statement {
            Statement::Compute(value) => {
                let Some((local, index)) = access(source, statement) else { return false };
                let Some(elements) = &rewriter.rule.0[local.index()] else { return false };
                let position =
                    source.constant(index).and_then(|it| eval::position(it, elements.len()));
                let zero = rewriter.builder.number(source.ty(value), 0.0);
                rewriter.set(value, position.map_or(zero, |at| elements[at]));
            }
            Statement::Store { value, .. } | Statement::Fill { value, .. } => {
                let Some(ids) = rewriter.rule.set_by(source, statement) else { return false };
                let value = rewriter.get(value);
                rewriter.rule.write(&ids, std::iter::repeat(value));
            }
            _ => {
                let ids = rewriter.rule.set_inside(source, statement);
                if ids.is_empty() {
                    return false;
                }
                let results = thread(rewriter, statement, &ids);
                let (own, elements) = results.split_at(statement.results().len());
                rewriter.set_all(statement.results().iter().copied(), own);
                rewriter.rule.write(&ids, elements.iter().copied());
            }
        }
        true
    }
}

/// Copies a branch or loop so that it gives the elements at `ids` after its own results.
fn thread(
    rewriter: &mut Rewriter<'_, Promote>,
    statement: &Statement,
    ids: &[ElementId],
) -> Vec<Value> {
    let before = rewriter.rule.read(ids);
    let initial = |rewriter: &mut Rewriter<'_, Promote>, old: &[Carried]| {
        [rewriter.get_all(old.iter().map(|it| it.initial)), before.clone()].concat()
    };
    let enter = |rewriter: &mut Rewriter<'_, Promote>, old: &[Carried], new: &[Carried]| {
        rewriter.carry(old, new);
        for (&id, it) in ids.iter().zip(&new[old.len()..]) {
            rewriter.builder.promise(it.current, rewriter.source[id.0].bounds);
            *rewriter.rule.element(id) = it.current;
        }
    };
    match statement {
        Statement::If(it) => {
            let condition = rewriter.get(it.condition);
            rewriter.branch(condition, it, |rewriter, arm| {
                rewriter.rule.write(ids, before.iter().copied());
                [rewriter.inline(arm), rewriter.rule.read(ids)].concat()
            })
        }
        Statement::Loop(it) => {
            let initial = initial(rewriter, &it.carried);
            let carried = rewriter.builder.open_loop(&initial);
            enter(rewriter, &it.carried, &carried);
            let mut iteration = rewriter.iteration(it);
            iteration.next.extend(rewriter.rule.read(ids));
            iteration.results.extend(rewriter.rule.read(ids));
            rewriter.builder.close_loop(carried, iteration, it.max_repeats)
        }
        Statement::For(it) => {
            let (count, initial) = (rewriter.get(it.count), initial(rewriter, &it.carried));
            let (index, carried) = rewriter.builder.open_for(&initial);
            enter(rewriter, &it.carried, &carried);
            rewriter.set(it.index, index);
            rewriter.inline(&it.body);
            let mut next = rewriter.get_all(it.carried.iter().map(|it| it.next));
            next.extend(rewriter.rule.read(ids));
            rewriter.builder.close_for(count, (index, carried), next, it.max_repeats)
        }
        _ => unreachable!("only branches and loops hold blocks"),
    }
}
