//! Branches, jumps, and the merging of the paths that reach a label.

use std::mem::{replace, take};

use super::{Evaluator, Flow, State, Stop, Value};
use crate::graph::{Action, Instruction, Label, Node};
use crate::syntax::JumpTarget;

/// A label that is open, and the paths that have reached it.
pub struct Join {
    pub label: Label,
    /// The name by which `break` or `continue` finds it.
    target: Option<JumpTarget>,
    pub edges: Vec<(State, Value)>,
}

impl Evaluator<'_, '_> {
    /// The instructions of something that never goes on past its end.
    pub fn record(&mut self, evaluate: impl FnOnce(&mut Self) -> Stop) -> Flow<Vec<Instruction>> {
        let outer = take(&mut self.graph.instructions);
        let stop = evaluate(self);
        let instructions = replace(&mut self.graph.instructions, outer);
        match stop {
            Stop::Left => Ok(instructions),
            failed => Err(failed),
        }
    }

    /// Evaluates something that may also jump to its own end. Gives the value that arrives there.
    pub fn join(
        &mut self,
        target: Option<JumpTarget>,
        evaluate: impl FnOnce(&mut Self, Label) -> Flow,
    ) -> Flow {
        let label = self.graph.label();
        self.joins.push(Join { label, target, edges: Vec::new() });
        let instructions = self.record(|this| {
            let value = evaluate(this, label);
            this.leave(label, value)
        });
        let mut edges = self.joins.pop().expect("the label is open").edges;
        let mut instructions = instructions?;

        let ends_here = |instruction: &Instruction| matches!(instruction.action, Action::Jump(to, _) if to == label);
        if edges.len() == 1 && instructions.last().is_some_and(ends_here) {
            instructions.pop();
            self.graph.instructions.append(&mut instructions);
        } else {
            self.graph.push(Action::Scope(label, instructions));
        }
        let states: Vec<_> = edges.iter().map(|(state, _)| state).collect();
        self.state = self.merge_states(label, &states)?;
        let values: Vec<_> = edges.iter_mut().map(|(_, value)| Some(&*value)).collect();
        Ok(self.merge(label, &values))
    }

    /// [`Self::join`] for statements.
    pub fn join_at(
        &mut self,
        target: Option<JumpTarget>,
        evaluate: impl FnOnce(&mut Self, Label) -> Flow<()>,
    ) -> Flow<()> {
        self.join(target, |this, label| evaluate(this, label).map(|()| this.undefined())).map(drop)
    }

    /// Jumps to `label` with a value, unless the path has stopped already.
    pub fn leave(&mut self, label: Label, value: Flow) -> Stop {
        let value = match value {
            Ok(value) => value,
            Err(stop) => return stop,
        };
        let join = self.joins.iter_mut().rfind(|it| it.label == label).expect("the label is open");
        self.graph.push(Action::Jump(label, join.edges.len()));
        join.edges.push((self.state.clone(), value));
        Stop::Left
    }

    /// `break` or `continue`.
    pub fn jump(&mut self, target: JumpTarget) -> Stop {
        let (label, undefined) = (self.label_of(target), self.undefined());
        self.leave(label, Ok(undefined))
    }

    pub fn label_of(&self, target: JumpTarget) -> Label {
        self.joins.iter().rfind(|it| it.target == Some(target)).expect("the parser found it").label
    }

    /// Where `condition` is `when`, evaluates something and takes its value to `label`. The other
    /// cells go on.
    pub fn divert(
        &mut self,
        (condition, when): (Node, bool),
        label: Label,
        evaluate: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow<()> {
        let diverted = |this: &mut Self| {
            let value = evaluate(this);
            this.leave(label, value)
        };
        match self.graph.constant(condition) {
            Some(truth) if (truth != 0.0) == when => Err(diverted(self)),
            Some(_) => Ok(()),
            None => {
                let state = self.state.clone();
                let body = self.record(diverted)?;
                self.state = state;
                self.graph.push(Action::Guard { condition, when, body });
                Ok(())
            }
        }
    }

    /// The value of `evaluate` where `condition` holds, and `otherwise` elsewhere.
    pub fn only_if(
        &mut self,
        condition: Node,
        otherwise: Value,
        evaluate: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        self.join(None, |this, end| {
            this.divert((condition, true), end, evaluate).map(|()| otherwise)
        })
    }

    fn merge_states(&mut self, label: Label, states: &[&State]) -> Flow<State> {
        let (&last, others) = states.split_last().ok_or(Stop::Left)?;
        let mut written: Vec<_> = others.iter().flat_map(|it| it.written_since(last)).collect();
        written.sort_unstable();
        written.dedup();
        self.spend(written.len() * states.len() / 3)?;
        let mut merged = last.clone();
        for slot in written {
            let values: Vec<_> = states.iter().map(|it| it.get(slot)).collect();
            self.spend(values.iter().flatten().map(|it| it.references.len()).sum::<usize>() / 8)?;
            merged.set(slot, self.merge(label, &values));
        }
        Ok(merged)
    }

    /// The value at `label` of one that each edge brings. An edge without one doesn't need it.
    fn merge(&mut self, label: Label, values: &[Option<&Value>]) -> Value {
        let present: Vec<&Value> = values.iter().flatten().copied().collect();
        if present.iter().all(|it| *it == present[0]) {
            return present[0].clone();
        }
        let graph = &mut self.graph;
        Value::union(&present, |part| {
            let first = present[0].part(part, graph);
            if present.iter().all(|it| it.part(part, graph) == first) {
                return first;
            }
            let unneeded = graph.boolean(false);
            let inputs = values.iter().map(|it| it.map_or(unneeded, |it| it.part(part, graph)));
            let inputs = inputs.collect();
            graph.phi(label, inputs)
        })
    }
}
