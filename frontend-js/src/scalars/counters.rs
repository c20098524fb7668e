//! Counts a loop whose counter has fractions with an integer, as often as JavaScript runs it.
//!
//! ```text
//! for (t = 0; t < 1; t += 0.01) f(t)    =>    for (i = 0; i < 100; i++) f(0 + i * 0.01)
//! ```

use percell_signature::{ExitTest, Formula, FormulaId, Progression};
use rustc_hash::FxHashMap;

use super::Hoister;
use crate::graph::{Action, Binary, Instruction, Label, Leaf, Node, Op, Unary};

/// For each node, the `<` and `<=` tests that compare it with a uniform value.
type Comparisons = FxHashMap<Node, Vec<Node>>;

/// For each counter that is a running sum, the integer that counts its steps.
type Counters = FxHashMap<Node, Node>;

impl Hoister<'_, '_> {
    pub fn count_loops(&mut self, loop_limit: u32) -> Counters {
        let mut comparisons = Comparisons::default();
        for node in self.graph.nodes() {
            if let Op::Binary(Binary::Less | Binary::LessOrEqual, a, b) = self.graph[node]
                && self.uniform(a).is_some() != self.uniform(b).is_some()
            {
                let varying = if self.uniform(a).is_some() { b } else { a };
                // `t + step <= end` looks one step ahead.
                let counter = self.stepped(varying).map_or(varying, |it| it.0);
                comparisons.entry(counter).or_default().push(node);
            }
        }
        let mut counters = Counters::default();
        self.each_carried(|this, phi, label, body| {
            let count = |tests: &Vec<_>| this.count(phi, (label, body), tests, loop_limit + 1);
            counters.extend(comparisons.get(&phi).and_then(count).map(|index| (phi, index)));
        });
        counters
    }

    /// Makes each counter a product, which doesn't drift as a running sum of floats would.
    pub fn multiply_out(&mut self, counters: &Counters) {
        self.each_carried(|this, phi, label, body| {
            let Some(&index) = counters.get(&phi) else { return };
            let [first, next] = *this.graph.inputs(phi) else { return };
            let Some((_, op, by)) = this.stepped(next) else { return };
            let moved = this.graph.add(Op::Binary(Binary::Multiply, index, by));
            this.graph.ops[phi.index()] = Op::Binary(op, first, moved);
            this.graph.phis[label.0].retain(|&it| it != phi);
            let start = [moved, phi].map(|it| computed_like(&body[0], it));
            body.splice(..0, start);
        });
    }

    /// Lets `change` see each phi of each loop, with the loop's label and body.
    fn each_carried(
        &mut self,
        mut change: impl FnMut(&mut Self, Node, Label, &mut Vec<Instruction>),
    ) {
        let mut instructions = std::mem::take(&mut self.graph.instructions);
        self.visit(&mut instructions, &mut change);
        self.graph.instructions = instructions;
        self.classify();
    }

    fn visit(
        &mut self,
        instructions: &mut [Instruction],
        change: &mut impl FnMut(&mut Self, Node, Label, &mut Vec<Instruction>),
    ) {
        for Instruction { action, .. } in instructions {
            if let Some(body) = action.body_mut() {
                self.visit(body, change);
            }
            let Action::Loop(label, body) = action else { continue };
            for phi in self.graph.phis[label.0].clone() {
                change(self, phi, *label, body);
            }
        }
    }

    /// If a node is `from op step` with a uniform step: `from`, `op` and `step`.
    fn stepped(&self, node: Node) -> Option<(Node, Binary, Node)> {
        use Binary::{Add, Divide, Multiply, Subtract};
        match self.graph[node] {
            Op::Binary(op @ (Add | Subtract | Multiply | Divide), from, step)
                if self.uniform(step).is_some() =>
            {
                Some((from, op, step))
            }
            Op::Binary(op @ (Add | Multiply), step, from) if self.uniform(step).is_some() => {
                Some((from, op, step))
            }
            _ => None,
        }
    }

    /// An operation and its step, with a subtraction turned into adding the negated step.
    fn normalized(&mut self, op: Binary, step: Node) -> (Binary, FormulaId) {
        let step = self.formula(step);
        match op {
            Binary::Subtract => {
                (Binary::Add, self.observer.formula(Formula::Unary(Unary::Negate, step)))
            }
            _ => (op, step),
        }
    }

    /// Puts an integer in the place of `phi` in its tests, if it is a counter with fractions. Returns
    /// that integer if the counter is a running sum.
    fn count(
        &mut self,
        phi: Node,
        (label, body): (Label, &mut Vec<Instruction>),
        tests: &[Node],
        max_count: u32,
    ) -> Option<Node> {
        let [first, next] = *self.graph.inputs(phi) else { return None };
        let ((from, written, by), start) = (self.stepped(next)?, self.uniform(first)?);
        let may_have_fractions = [Some(start), self.uniform(by)]
            .iter()
            .flatten()
            .any(|it| it.has_scalar || it.has_fraction);
        if from != phi || !(may_have_fractions || written == Binary::Divide) {
            return None;
        }
        let (op, step) = self.normalized(written, by);
        let terms = Progression { start: self.formula(first), op, step };
        let direction = self.observer.formula(Formula::Direction(terms));
        let direction = self.observer.exact_number(direction);
        if direction == 0.0 {
            return None;
        }

        let (zero, one) = (self.graph.number(0), self.graph.number(1));
        let index = self.graph.phi(label, vec![zero]);
        let increased = self.graph.add(Op::Binary(Binary::Add, index, one));
        self.graph.inputs_mut(index).push(increased);
        body.insert(body.len() - 1, computed_like(&body[body.len() - 1], increased));

        for &test in tests {
            let Op::Binary(comparison, a, b) = self.graph[test] else { continue };
            let counter_first = self.uniform(b).is_some();
            let (counter, bound) = if counter_first { (a, b) } else { (b, a) };
            let start = match self.stepped(counter).map(|(_, op, by)| self.normalized(op, by)) {
                None => terms.start,
                Some(ahead) if ahead == (op, step) => {
                    self.observer.formula(Formula::Binary(op, terms.start, step))
                }
                Some(_) => continue,
            };
            let (at_first, bound) = (counter_first == (direction > 0.0), self.formula(bound));
            let crossing = ExitTest { op: comparison, bound, counter_first, at_first, max_count };
            let id =
                self.observer.formula(Formula::Count(Progression { start, ..terms }, crossing));
            let count = match [first, by, if counter_first { b } else { a }]
                .map(|it| self.graph.constant(it))
            {
                [Some(_), Some(_), Some(_)] => {
                    Leaf::Number(self.observer.exact_number(id).to_bits())
                }
                _ => Leaf::Formula { id, boolean: false, is_rounded: false },
            };
            let count = self.graph.leaf(count);
            self.graph.ops[test.index()] = match at_first {
                true => Op::Binary(Binary::Less, index, count),
                false => Op::Binary(Binary::LessOrEqual, count, index),
            };
        }
        (op == Binary::Add).then_some(index)
    }
}

/// An instruction that computes a node, at the place and time of another.
fn computed_like(other: &Instruction, node: Node) -> Instruction {
    Instruction { action: Action::Compute(node), span: other.span, time: other.time }
}
