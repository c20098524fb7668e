//! Renames a node wherever a test has said something about it, so that `i` inside
//! `for (…; i < n; …)` can have a narrower range than `i` itself. Notes the kernel's structure on
//! the same walk.

use rustc_hash::FxHashMap;

use crate::graph::{Action, Binary, Graph, Instruction, Label, Node, Op, Refined, Relation, Unary};

/// Where things are in the kernel.
#[derive(Default)]
pub struct Structure {
    /// For each node, a number that grows in the order of execution.
    pub order: FxHashMap<Node, usize>,
    /// The innermost loop around each node that is inside one.
    pub loop_of: FxHashMap<Node, Label>,
    /// For each loop, the loop around it.
    pub loops: std::collections::BTreeMap<Label, Option<Label>>,
}

impl Structure {
    /// The loop that a node is a phi of.
    pub fn carried_by(&self, graph: &Graph, node: Node) -> Option<Label> {
        let label = *self.loop_of.get(&node).filter(|_| matches!(graph[node], Op::Phi(_)))?;
        graph.phis[label.0].binary_search(&node).is_ok().then_some(label)
    }
}

pub fn refine(graph: &mut Graph) -> Structure {
    let mut instructions = std::mem::take(&mut graph.instructions);
    let mut refiner = Refiner {
        graph,
        names: FxHashMap::default(),
        undo: Vec::new(),
        shortcuts: FxHashMap::default(),
        structure: Structure::default(),
        innermost: None,
    };
    refiner.instructions(&mut instructions);
    refiner.graph.instructions = instructions;
    refiner.structure
}

struct Refiner<'a> {
    graph: &'a mut Graph,
    /// The latest refinement of each node that has one.
    names: FxHashMap<Node, Node>,
    undo: Vec<(Node, Node)>,
    /// For the result of `a && b` or `a || b`: the truth that it has only if `b` was evaluated, the
    /// condition for that, and `b`.
    shortcuts: FxHashMap<Node, (bool, (Node, bool), Node)>,
    structure: Structure,
    innermost: Option<Label>,
}

/// How many tests one condition is taken apart into.
const MAX_TESTS: usize = 32;

impl Refiner<'_> {
    fn name(&self, node: Node) -> Node {
        *self.names.get(&node).unwrap_or(&node)
    }

    fn place(&mut self, node: Node) {
        let position = self.structure.order.len() + 1;
        self.structure.order.entry(node).or_insert(position);
        self.structure.loop_of.extend(self.innermost.map(|it| (node, it)));
    }

    fn place_phis(&mut self, label: Label) {
        self.graph.phis[label.0].clone().into_iter().for_each(|it| self.place(it));
    }

    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.undo.len();
        walk(self);
        for (root, name) in self.undo.drain(outer..).rev() {
            self.names.insert(root, name);
        }
    }

    fn pass(&mut self, label: Label, edge: usize) {
        for phi in self.graph.phis[label.0].clone() {
            self.graph.inputs_mut(phi)[edge] = self.name(self.graph.inputs(phi)[edge]);
        }
    }

    fn instructions(&mut self, instructions: &mut [Instruction]) {
        for instruction in instructions {
            match &mut instruction.action {
                Action::Compute(node) => {
                    let names = &self.names;
                    self.graph.ops[node.index()].substitute(|it| *names.get(&it).unwrap_or(&it));
                    self.place(*node);
                }
                Action::Fill { memory, .. } => self.place(*memory),
                Action::Write { index, .. } => *index = self.name(*index),
                Action::Guard { condition, when, body } => {
                    self.scoped(|this| {
                        this.assume(*condition, *when);
                        this.instructions(body);
                    });
                    self.assume(*condition, !*when);
                }
                Action::Scope(label, body) => {
                    self.scoped(|this| this.instructions(body));
                    self.place_phis(*label);
                    self.note_shortcut(*label, body);
                }
                Action::Loop(label, body) => {
                    self.pass(*label, 0);
                    let outer = self.innermost.replace(*label);
                    self.structure.loops.insert(*label, outer);
                    self.place_phis(*label);
                    self.scoped(|this| this.instructions(body));
                    self.innermost = outer;
                }
                Action::Jump(label, edge) => self.pass(*label, *edge),
            }
        }
    }

    /// Looks for a phi that is the very value which a guard tested, unless the guard's body ran.
    fn note_shortcut(&mut self, label: Label, body: &[Instruction]) {
        let [Instruction { action: Action::Guard { condition, when, .. }, .. }, _] = *body else {
            return;
        };
        let (mut tested, mut truth) = (condition, when);
        while let Op::Unary(op @ (Unary::Not | Unary::Truthy), inner) = self.graph[tested] {
            (tested, truth) = (self.graph.root(inner), truth != (op == Unary::Not));
        }
        for &phi in &self.graph.phis[label.0] {
            if let [evaluated, skipped] = *self.graph.inputs(phi)
                && self.graph.root(skipped) == tested
            {
                self.shortcuts.insert(phi, (truth, (condition, when), evaluated));
            }
        }
    }

    /// Renames what follows from `condition` being truthy, or not.
    fn assume(&mut self, condition: Node, truth: bool) {
        let mut pending = vec![(condition, truth)];
        for _ in 0..MAX_TESTS {
            let Some((node, truth)) = pending.pop() else { return };
            let node = self.graph.root(node);
            match self.graph[node] {
                Op::Unary(Unary::Not, inner) => pending.push((inner, !truth)),
                Op::Unary(Unary::Truthy, inner) => pending.push((inner, truth)),
                Op::Binary(op, a, b) if op.is_comparison() => {
                    let (left, right) = match (op, truth) {
                        (Binary::Less, true) => (Relation::Below, Relation::Above),
                        (Binary::Less, false) => (Relation::AtLeast, Relation::AtMost),
                        (Binary::LessOrEqual, true) => (Relation::AtMost, Relation::AtLeast),
                        (Binary::LessOrEqual, false) => (Relation::Above, Relation::Below),
                        (_, true) => (Relation::Equal, Relation::Equal),
                        (_, false) => (Relation::Unequal, Relation::Unequal),
                    };
                    self.rename(a, left, b, !truth);
                    self.rename(b, right, a, !truth);
                }
                _ => match self.shortcuts.get(&node) {
                    Some(&(only, first, second)) if only == truth => {
                        pending.extend([(second, truth), first])
                    }
                    _ if truth => {
                        let zero = self.graph.number(0);
                        self.rename(node, Relation::Unequal, zero, false);
                    }
                    _ => {}
                },
            }
        }
    }

    fn rename(&mut self, node: Node, relation: Relation, bound: Node, or_nan: bool) {
        let root = self.graph.root(node);
        if self.graph.constant(root).is_none() {
            let previous = self.name(root);
            let name =
                self.graph.add(Op::Refined(Refined { root, previous, relation, bound, or_nan }));
            self.place(name);
            self.names.insert(root, name);
            self.undo.push((root, previous));
        }
    }
}
