//! Finds the decisions that a loop takes on numbers which are the same in every cell.
//!
//! Such a *steady* number comes from scalars, constants, literals and other steady ones, as `v` does in
//! `for (let v = u; v * v < 1; v += 0.1)`. The host can't compute it once a call, so `numbers` has the
//! kernel compute it in doubles if an `f32` could decide otherwise.

use super::Hoister;
use crate::graph::{self, Action, Decision, Graph, Instruction, Label, Node, Op, Unary};

impl Hoister<'_, '_> {
    /// Notes the graph's decisions, and returns whether each node leads to one.
    pub fn find_decisions(&mut self) -> Vec<bool> {
        let (graph, steady) = (&*self.graph, self.steady());
        let is_open = |it: Node| steady[it.index()] && self.uniform(it).is_none();
        let mut decisions = Vec::new();

        // A test such as `a && b` may be steady in part.
        let (mut tests, mut seen) = (Vec::new(), vec![false; graph.ops.len()]);
        exit_tests(&graph.instructions, None, &mut tests);
        while let Some(test) = tests.pop() {
            match graph[test] {
                _ if std::mem::replace(&mut seen[test.index()], true) => {}
                _ if is_open(test) => decisions.push((test, Decision::Exit)),
                Op::Unary(Unary::Not | Unary::Truthy, _) | Op::Select(..) => {
                    tests.extend(self.operands(test))
                }
                Op::Phi(_) if self.choices.contains_key(&test) => tests.extend(self.operands(test)),
                _ => {}
            }
        }
        let live = graph.live(&graph.phis[self.end.0]);
        for node in graph.nodes().filter(|it| live[it.index()]) {
            let rounded = truncations(graph, node).into_iter().filter(|&it| is_open(it));
            decisions.extend(rounded.map(|it| (it, Decision::Rounding)));
        }

        // The guards of a choice are no operands of its phi, so they become decisions too.
        let (mut pending, mut leads) = (decisions.clone(), vec![false; graph.ops.len()]);
        pending.sort_by_key(|it| it.1 == Decision::Exit);
        while let Some((node, decision)) = pending.pop() {
            if is_open(node) && !std::mem::replace(&mut leads[node.index()], true) {
                let guards = self.choices.get(&node).into_iter().flat_map(|it| &it.0);
                decisions.extend(guards.map(|it| (it.0, decision)));
                pending.extend(self.operands(node).into_iter().map(|it| (it, decision)));
            }
        }
        self.graph.decisions = decisions;
        leads
    }

    /// Whether each node is steady. A function of the math library is not, as a GPU has none in doubles.
    fn steady(&self) -> Vec<bool> {
        let graph = &*self.graph;
        let mut is_carried = vec![false; graph.ops.len()];
        graph::walk(&graph.instructions, &mut |instruction| {
            if let Action::Loop(label, _) = instruction.action {
                graph.phis[label.0].iter().for_each(|it| is_carried[it.index()] = true);
            }
        });
        let (mut users, mut pending) = (vec![graph::Nodes::new(); graph.ops.len()], Vec::new());
        for node in graph.nodes().filter(|&it| self.uniform(it).is_none()) {
            let may_be_steady = match graph[node] {
                Op::Unary(..) | Op::Binary(..) | Op::Quotient(..) | Op::Select(..) => true,
                Op::Phi(_) => is_carried[node.index()] || self.choices.contains_key(&node),
                _ => false,
            };
            match may_be_steady {
                true => self.operands(node).iter().for_each(|it| users[it.index()].push(node)),
                false => pending.push(node),
            }
        }
        let mut steady = vec![true; graph.ops.len()];
        while let Some(node) = pending.pop() {
            if std::mem::replace(&mut steady[node.index()], false) {
                pending.extend(&users[node.index()]);
            }
        }
        steady
    }
}

/// Collects the conditions of the guards that may leave a loop, and returns the outermost label that
/// the instructions jump to. Labels are numbered from the outside in.
fn exit_tests(instructions: &[Instruction], within: Option<Label>, tests: &mut Vec<Node>) -> Label {
    let target = |instruction: &Instruction| match instruction.action {
        Action::Jump(label, _) => label,
        Action::Loop(label, ref body) => exit_tests(body, Some(label), tests),
        Action::Guard { condition, ref body, .. } => {
            let target = exit_tests(body, within, tests);
            tests.extend(within.filter(|&it| target < it).map(|_| condition));
            target
        }
        ref action => exit_tests(action.body(), within, tests),
    };
    instructions.iter().map(target).min().unwrap_or(Label(usize::MAX))
}

/// The node itself if it drops a fraction, or else its indices.
fn truncations(graph: &Graph, node: Node) -> graph::Nodes {
    match graph[node] {
        Op::Unary(op, _) if op.rounds() => [node][..].into(),
        Op::Binary(op, ..) if op.is_bitwise() => [node][..].into(),
        Op::Quotient(..) => [node][..].into(),
        Op::Load(_, ref indices) => indices.clone(),
        Op::Read { index, .. } => [index][..].into(),
        _ => graph::Nodes::new(),
    }
}
