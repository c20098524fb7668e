//! Evaluates a loop's body once, for all its iterations.
//!
//! That needs a phi for each slot that the loop changes, and calls and aliases hide which those
//! are. So the body is evaluated on a guess, and again whenever it changed something more.

use std::collections::BTreeMap;

use percell_core::Span;

use super::carry::{Carrier, Layout};
use super::value::{Reference, ValuePart};
use super::{Evaluator, Flow, Object, ObjectId, Slot, State, Stop, Value};
use crate::builtins::Builtin;
use crate::graph::{Action, Binary, Label, Mark, Node};
use crate::limits;
use crate::syntax::JumpTarget;

/// The slots and objects that a loop carries from one iteration to the next.
#[derive(Clone, Default, PartialEq)]
pub struct LoopState {
    /// For each carrier, the slot whose objects it takes over, their layout, and where the first is made.
    pub carriers: Vec<(Slot, Layout, Span)>,
    changed: BTreeMap<Slot, Alternatives>,
}

/// What a slot may hold when an iteration starts.
#[derive(Clone, Default, PartialEq)]
struct Alternatives {
    number: bool,
    /// Whether it is of another kind than on entry, or refers to another object.
    retagged: bool,
    references: BTreeMap<ObjectId, usize>,
}

/// A point that evaluation can go back to.
pub struct Checkpoint {
    mark: Mark,
    state: State,
    slots: usize,
    objects: usize,
    pending_errors: usize,
    edges: Vec<usize>,
}

impl Evaluator<'_, '_> {
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            mark: self.graph.mark(),
            state: self.state.clone(),
            slots: self.sites.len(),
            objects: self.objects.len(),
            pending_errors: self.pending_errors.len(),
            edges: self.joins.iter().map(|it| it.edges.len()).collect(),
        }
    }

    /// Forgets all that was done since. The caller drops the instructions.
    pub fn rewind(&mut self, to: &Checkpoint) {
        self.graph.rewind(to.mark);
        self.lacking.split_off(&Node::at(self.graph.ops.len()));
        self.state = to.state.clone();
        self.sites.truncate(to.slots);
        self.objects.truncate(to.objects);
        self.pending_errors.truncate(to.pending_errors);
        self.joins.iter_mut().zip(&to.edges).for_each(|(it, &count)| it.edges.truncate(count));
    }

    /// Whether no slot that was there has been written, and no error has been noted.
    pub fn is_unchanged_since(&self, then: &Checkpoint) -> bool {
        self.pending_errors.len() == then.pending_errors
            && self.state.written_since(&then.state).iter().all(|it| it.0 >= then.slots)
    }

    /// Runs `body` for each index from `start` up to `end`, or until it jumps to `exit`.
    pub fn count(
        &mut self,
        start: usize,
        end: impl Fn(&mut Self) -> Flow<Node>,
        exit: Option<JumpTarget>,
        body: impl Fn(&mut Self, Node) -> Flow<()>,
    ) -> Flow<()> {
        let start = self.constant(start as u32);
        let counter = self.slots([start])[0];
        self.join_at(exit, |this, exit| {
            Err(this.repeat(|this| {
                let index = this.contents(counter);
                let index = this.number_of(&index)?;
                let within = end(this).map(|it| this.graph.binary(Binary::Less, index, it))?;
                this.divert((within, false), exit, |this| Ok(this.undefined()))?;
                body(this, index)?;
                let next = this.graph.with(index, Binary::Add, 1);
                let next = this.number(next);
                this.state.set(counter, next);
                Ok(())
            }))
        })
    }

    /// Repeats `iteration` until it jumps out.
    pub fn repeat(&mut self, iteration: impl Fn(&mut Self) -> Flow<()>) -> Stop {
        let is_settling = self.rooms.is_settling;
        self.loops.push(self.graph.span);
        let stop = self.passes(iteration);
        self.loops.pop();
        self.rooms.is_settling = is_settling;
        stop
    }

    fn passes(&mut self, iteration: impl Fn(&mut Self) -> Flow<()>) -> Stop {
        let (span, entry) = (self.graph.span, self.checkpoint());

        // The guess starts from this loop's last evaluation, or nested loops would double the work
        // at each level.
        let mut guess = LoopState::default();
        for site in self.changed_by.get(&span).into_iter().flatten() {
            let slot = self.latest.get(site).filter(|it| self.sites.get(it.0) == Some(site));
            let slot = slot.filter(|&&slot| entry.state.get(slot).is_some());
            guess.changed.extend(slot.map(|&slot| (slot, Alternatives::default())));
        }

        for pass in 0..limits::LOOP_PASSES {
            self.rooms.is_settling |= pass > 1;
            let (before, label) = (guess.clone(), self.graph.label());
            let body = self.record(|this| match this.pass(label, &mut guess, &iteration) {
                Ok(()) => Stop::Left,
                Err(stop) => stop,
            });
            match body {
                Err(failed) => return failed,
                Ok(body) if guess == before => {
                    let changed = guess.changed.keys().filter(|slot| slot.0 < entry.slots);
                    self.changed_by.insert(span, changed.map(|it| self.sites[it.0]).collect());
                    self.graph.push(Action::Loop(label, body));
                    return Stop::Left;
                }
                Ok(_) => {}
            }
            self.rewind(&entry);
        }
        let help =
            "rebind a variable only to something of the same shape, and grow an array with `push`";
        self.error("this loop builds ever larger arrays or objects", help).into()
    }

    /// Evaluates one iteration with the state that `guess` lists, and adds to `guess` what it lacks.
    fn pass(
        &mut self,
        label: Label,
        guess: &mut LoopState,
        iteration: impl Fn(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let first_movable = ObjectId(self.objects.len());
        let carriers = guess.carriers.iter().map(|it| self.carrier(it.0, &it.1, it.2));
        let carriers: Vec<Carrier> = carriers.collect();
        let (slots, entry) = (self.sites.len(), self.state.clone());
        for (&slot, alternatives) in &guess.changed {
            let current = self.carried(label, slot, alternatives);
            self.state.set(slot, current);
        }
        let start = self.state.clone();

        // An object of its own tells what is done in the iteration from what was done just before it.
        self.add_object(Object::Builtin(Builtin::Expired));
        self.copies.iterations.push(self.objects.len());
        let outcome = iteration(self);
        self.copies.iterations.pop();
        outcome?;

        let mut changed = self.state.written_since(&start);
        changed.retain(|&slot| slot.0 < slots && start.get(slot).is_some());
        changed.extend(guess.changed.keys());
        changed.sort_unstable();
        changed.dedup();
        for (slot, next) in self.hand_over(changed, first_movable, &carriers, guess)? {
            let (Some(initial), Some(current)) = (entry.get(slot), start.get(slot)) else {
                continue;
            };
            let alternatives = guess.changed.entry(slot).or_default();
            alternatives.number |= next.number.is_some() && initial.number.is_none();
            alternatives.retagged |= next.tag != current.tag;
            for Reference { object, indices } in &next.references {
                if !initial.references.iter().any(|it| it.object == *object) {
                    alternatives.references.insert(*object, indices.len());
                }
            }
            for (part, phi) in current.parts() {
                if self.graph.phis[label.0].binary_search(&phi).is_ok() {
                    let input = next.part(part, &mut self.graph);
                    self.graph.inputs_mut(phi).push(input);
                }
            }
        }
        self.graph.push(Action::Jump(label, 1));
        Ok(())
    }

    /// What a slot holds at the start of an iteration.
    fn carried(&mut self, label: Label, slot: Slot, alternatives: &Alternatives) -> Value {
        let initial = self.contents(slot);
        let zero = self.graph.boolean(false);
        let reference = |(&object, &depth)| Reference { object, indices: vec![zero; depth].into() };
        let later = Value {
            tag: initial.tag,
            number: alternatives.number.then_some(zero),
            references: alternatives.references.iter().map(reference).collect(),
        };
        Value::union(&[&initial, &later], |part| {
            let input = initial.part(part, &mut self.graph);
            let fixed = part == ValuePart::Tag && !alternatives.retagged;
            if fixed { input } else { self.graph.phi(label, vec![input]) }
        })
    }
}
