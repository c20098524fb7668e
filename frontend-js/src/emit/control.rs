//! Turns jumps into the IR's branches and loops, which have none.
//!
//! Writing a list of instructions gives its [`Exits`]: for each label that it may jump to, a flag that says
//! whether it did, and the values that it takes along. What follows a possible jump goes under an
//! `If`, and the label's own scope picks the values up.

use std::collections::BTreeMap;

use percell_core::Iteration;
use percell_core::ir::{Output, Type, Value};

use super::{Emitter, Form, sums};
use crate::graph::{self, Action, Graph, Instruction, Label, Node};
use crate::numbers::Numbers;

/// How many possible jumps in a row nest what follows them. Nesting gives the shortest code, and
/// starting afresh keeps a thousand early returns from being a thousand deep.
const MAX_NESTED: usize = 6;

/// The label of falling through from one group of instructions to the next.
const ONWARD: Label = Label(usize::MAX);

type Key = (Node, Form);

/// The ways out of some instructions. Exactly one is taken.
type Exits = BTreeMap<Label, Exit>;

#[derive(Clone)]
struct Exit {
    taken: Value,
    /// The label's phis, and what was computed since its start and is used after its end.
    values: BTreeMap<Key, Value>,
}

/// What is known of the kernel's paths, and the state of the one being written.
pub struct Paths {
    /// For each node, the time of the last instruction that uses it.
    last_use: Vec<usize>,
    /// For each scope, whether something inside jumps past its end.
    leaks: Vec<bool>,
    /// What has a value on this path, oldest first.
    bound: Vec<Key>,
    /// For each open scope, how much was bound at its start, and the time of its end.
    extents: Vec<Option<(usize, usize)>>,
}

impl Paths {
    pub fn new(graph: &Graph, numbers: &Numbers) -> Self {
        let mut last_use = vec![0; graph.ops.len()];
        graph::walk(&graph.instructions, &mut |instruction| {
            let live = |node: &&Node| numbers.live[node.index()];
            let passed = |label: &Label, edge: usize| {
                graph.phis[label.0].iter().filter(live).map(|&it| graph.inputs(it)[edge]).collect()
            };
            let used: graph::Nodes = match &instruction.action {
                Action::Compute(node) if live(&node) => graph[*node].operands(),
                Action::Compute(_) | Action::Scope(..) => return,
                Action::Fill { values, .. } => values[..].into(),
                Action::Write { index, value, .. } => [*index, *value][..].into(),
                Action::Guard { condition, .. } => [*condition][..].into(),
                Action::Loop(label, _) => passed(label, 0),
                Action::Jump(label, edge) => passed(label, *edge),
            };
            for node in used {
                let last = &mut last_use[graph.root(node).index()];
                *last = instruction.time.max(*last);
            }
        });
        let mut leaks = vec![false; graph.phis.len()];
        outermost_target(&graph.instructions, &mut leaks);
        Self { last_use, leaks, bound: Vec::new(), extents: vec![None; graph.phis.len()] }
    }

    fn may_jump(&self, instruction: &Instruction) -> bool {
        match instruction.action {
            Action::Guard { .. } => true,
            Action::Scope(label, _) => self.leaks[label.0],
            _ => false,
        }
    }
}

/// The outermost label that these instructions jump to. Labels are numbered from the outside in.
fn outermost_target(instructions: &[Instruction], leaks: &mut [bool]) -> Label {
    let target = |instruction: &Instruction| {
        let inside = outermost_target(instruction.action.body(), leaks);
        match instruction.action {
            Action::Jump(label, _) => return label,
            Action::Scope(label, _) => leaks[label.0] = inside < label,
            _ => {}
        }
        inside
    };
    instructions.iter().map(target).min().unwrap_or(ONWARD)
}

impl Emitter<'_, '_> {
    /// Writes the whole kernel, and returns its outputs' components.
    pub fn kernel(&mut self, end: Label, outputs: &[Output]) -> Vec<Value> {
        let exits = self.instructions(&self.graph.instructions);
        self.arrive(exits.get(&end));
        let mut phis = self.graph.phis[end.0].iter();
        let types = outputs.iter().flat_map(|it| vec![it.ty(); it.components()]);
        let component = |ty| match phis.next() {
            Some(&phi) => self.result(phi, ty),
            // A kernel that never ends has no results.
            None => self.b.number(ty, 0.0),
        };
        types.map(component).collect()
    }

    pub fn bind(&mut self, key: Key, value: Value) {
        self.values[key.0.index()][key.1 as usize] = Some(value);
        self.paths.bound.push(key);
    }

    /// Runs `write`, and then forgets the values that it bound, which are visible only through its
    /// exits.
    fn apart(&mut self, write: impl FnOnce(&mut Self) -> Exits) -> Exits {
        let outer = self.paths.bound.len();
        let exits = write(self);
        for (node, form) in self.paths.bound.drain(outer..) {
            self.values[node.index()][form as usize] = None;
        }
        exits
    }

    fn arrive(&mut self, exit: Option<&Exit>) {
        exit.into_iter().flat_map(|it| &it.values).for_each(|(&key, &value)| self.bind(key, value));
    }

    fn instructions(&mut self, mut instructions: &[Instruction]) -> Exits {
        let mut exits = self.leave(ONWARD, BTreeMap::new(), None);
        while let Some(onward) = exits.remove(&ONWARD) {
            let mut jumps =
                (0..instructions.len()).filter(|&it| self.paths.may_jump(&instructions[it]));
            let (run, rest) =
                instructions.split_at(jumps.nth(MAX_NESTED).unwrap_or(instructions.len()));
            let extent = run.last().filter(|_| !rest.is_empty()).map(|it| it.time);
            self.arrive(Some(&onward));
            let extent = extent.map(|end| (self.paths.bound.len(), end));
            exits =
                self.apart(|this| this.unless_left(&onward, exits, |this| this.run(run, extent)));
            instructions = rest;
        }
        exits
    }

    /// Writes what follows a label, for the cells that reached it and none of the `others`.
    fn unless_left(
        &mut self,
        reached: &Exit,
        others: Exits,
        rest: impl FnOnce(&mut Self) -> Exits,
    ) -> Exits {
        if others.is_empty() { rest(self) } else { self.branch(reached.taken, rest, |_| others) }
    }

    /// Writes instructions that end in a jump, or else go [`ONWARD`] from the `extent` of their run.
    fn run(&mut self, instructions: &[Instruction], extent: Option<(usize, usize)>) -> Exits {
        for (position, instruction) in instructions.iter().enumerate() {
            let rest = |this: &mut Self| this.run(&instructions[position + 1..], extent);
            self.b.at(instruction.span);
            match &instruction.action {
                Action::Compute(node) if self.is_needed(*node) => self.compute(*node),
                Action::Compute(_) => {}
                Action::Fill { memory, values } => self.fill(*memory, values),
                Action::Write { memory, index, value } => self.write(*memory, *index, *value),
                Action::Guard { condition, when, body } => {
                    let (condition, body) =
                        (self.get(*condition, Type::Bool), |this: &mut Self| {
                            this.instructions(body)
                        });
                    return if *when {
                        self.branch(condition, body, rest)
                    } else {
                        self.branch(condition, rest, body)
                    };
                }
                Action::Scope(label, body) => {
                    self.paths.extents[label.0] = Some((self.paths.bound.len(), instruction.time));
                    let mut exits = self.apart(|this| this.instructions(body));
                    let Some(reached) = exits.remove(label) else { return exits };
                    self.arrive(Some(&reached));
                    if !exits.is_empty() {
                        return self.unless_left(&reached, exits, rest);
                    }
                }
                Action::Loop(label, body) => return self.repeat(*label, body),
                Action::Jump(label, edge) => {
                    let phis = self.passed(*label, *edge);
                    return self.leave(*label, phis, self.paths.extents[label.0]);
                }
            }
        }
        extent.map_or_else(Exits::new, |_| self.leave(ONWARD, BTreeMap::new(), extent))
    }

    /// What an edge gives a label's phis.
    fn passed(&mut self, label: Label, edge: usize) -> BTreeMap<Key, Value> {
        let graph = self.graph;
        let phis: Vec<_> =
            graph.phis[label.0].iter().copied().filter(|&it| self.is_needed(it)).collect();
        let mut values = BTreeMap::new();
        for phi in phis {
            let input = graph.inputs(phi)[edge];
            if !self.is_in_blocks(phi) {
                values.insert((phi, Form::Whole), self.get(input, self.ty(phi)));
                continue;
            }
            let mut parts = self.parts_for(phi, input);
            if edge > 0 && self.numbers.blocks.iterations.contains_key(&phi) {
                parts = self.iterated(phi, parts);
            }
            values.extend(sums::PARTS.map(|form| (phi, form)).into_iter().zip(parts));
        }
        values
    }

    fn leave(
        &mut self,
        label: Label,
        mut values: BTreeMap<Key, Value>,
        extent: Option<(usize, usize)>,
    ) -> Exits {
        if let Some((start, end)) = extent {
            let used_later = self.paths.bound[start..]
                .iter()
                .filter(|it| self.paths.last_use[it.0.index()] > end);
            values.extend(
                used_later
                    .filter_map(|&key| Some((key, self.values[key.0.index()][key.1 as usize]?))),
            );
        }
        [(label, Exit { taken: self.b.constant(true), values })].into()
    }

    fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Exits,
        otherwise: impl FnOnce(&mut Self) -> Exits,
    ) -> Exits {
        match self.b.module().constant(condition) {
            Some(truth) if truth == true.into() => return then(self),
            Some(_) => return otherwise(self),
            None => {}
        }
        let span = self.b.span();
        self.b.open();
        let first = self.apart(then);
        let mut then = self.b.close(Vec::new());
        self.b.open();
        let second = self.apart(otherwise);
        let mut otherwise = self.b.close(Vec::new());

        let mut merged = first.clone();
        for (label, exit) in &second {
            merged.entry(*label).or_insert_with(|| exit.clone()).values.extend(&exit.values);
        }
        then.yields = self.flatten(&first, &merged);
        otherwise.yields = self.flatten(&second, &merged);
        self.b.at(span);
        let results = self.b.branch(condition, then, otherwise);
        self.unflatten(merged, results)
    }

    /// The flags and values of `exits`, in the places that they have in `all`.
    fn flatten(&mut self, exits: &Exits, all: &Exits) -> Vec<Value> {
        let mut flat = Vec::new();
        for (label, Exit { values, .. }) in all {
            let own = exits.get(label);
            flat.push(match own {
                Some(exit) if exits.len() > 1 => exit.taken,
                _ => self.b.constant(own.is_some()),
            });
            for (key, &like) in values {
                let value = own.and_then(|it| it.values.get(key).copied());
                flat.push(value.unwrap_or_else(|| self.b.undefined(self.b.ty(like))));
            }
        }
        flat
    }

    fn unflatten(&mut self, mut exits: Exits, flat: Vec<Value>) -> Exits {
        let places = exits
            .values_mut()
            .flat_map(|it| [&mut it.taken].into_iter().chain(it.values.values_mut()));
        places.zip(flat).for_each(|(place, value)| *place = value);
        if let (1, Some(only)) = (exits.len(), exits.values_mut().next()) {
            only.taken = self.b.constant(true);
        }
        exits
    }

    fn repeat(&mut self, label: Label, body: &[Instruction]) -> Exits {
        let (span, initial) = (self.b.span(), self.passed(label, 0));
        let carried = self.b.open_loop(&initial.values().copied().collect::<Vec<_>>());
        let mut exits = self.apart(|this| {
            for (&key, it) in initial.keys().zip(&carried) {
                match key {
                    (_, Form::Terms) => this.b.promise(it.current, Some(sums::TERMS)),
                    (phi, _) => this.promise(it.current, phi),
                }
                this.bind(key, it.current);
            }
            this.instructions(body)
        });
        let (repeat, next) = match exits.remove(&label) {
            Some(Exit { taken, values }) => (taken, values.into_values().collect()),
            None => (self.b.constant(false), carried.iter().map(|it| it.current).collect()),
        };
        let iteration = Iteration { repeat, next, results: self.flatten(&exits, &exits) };
        self.b.at(span);
        let results = self.b.close_loop(carried, iteration, self.numbers.max_repeats[label.0]);
        self.unflatten(exits, results)
    }
}
