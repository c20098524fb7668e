//! Moves arithmetic on scalars, constants and literals to the host, which does it in doubles.
//!
//! ```text
//! (now - start) / 1000 + this.thread.x    =>    formula + this.thread.x
//! ```

mod counters;
mod steady;

use percell_core::ir::Intrinsic;
use percell_signature::{Extent, Formula, FormulaId, MAX_SCALAR_ELEMENTS, Observer, Outline};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::evaluate::Kernel;
use crate::graph::{self, Action, Binary, Graph, Instruction, Label, Leaf, Node, Op, Unary};
use crate::limits;

pub fn hoist(kernel: &mut Kernel, observer: &mut Observer<'_>, loop_limit: u32) {
    let mut hoister = Hoister::new(&mut kernel.graph, kernel.end, observer);
    if !hoister.graph.double {
        let mut counters = hoister.count_loops(loop_limit);
        // A decision needs the very sums that JavaScript makes.
        let decides = hoister.find_decisions();
        counters.retain(|phi, _| !decides[phi.index()]);
        hoister.multiply_out(&counters);
    }
    hoister.replace();
}

/// What is known of a node that is the same in every cell.
#[derive(Clone, Copy, Default)]
struct Uniform {
    /// Whether it reads a scalar argument.
    has_scalar: bool,
    /// Whether a part of it may have a fraction, though its operands have none.
    has_fraction: bool,
    /// Whether a part of it rounds or compares, so that an error in a last bit could grow to a whole step.
    has_step: bool,
    boolean: bool,
}

/// The paths to a label, as a chain of guards. Each has its condition, the outcome that leaves the
/// chain, and its edge. Last comes the edge that is taken if no guard leaves.
type Choice = (Vec<(Node, bool, usize)>, usize);

struct Hoister<'a, 'c> {
    graph: &'a mut Graph,
    /// The label whose phis are the results.
    end: Label,
    observer: &'a mut Observer<'c>,
    uniform: Vec<Option<Uniform>>,
    /// The guards that decide each phi which is a plain choice between its inputs.
    choices: FxHashMap<Node, Choice>,
    formulas: FxHashMap<Node, FormulaId>,
}

/// How the instructions of a scope choose an edge, if they do nothing else that matters to that.
fn choice(label: Label, instructions: &[Instruction]) -> Option<Choice> {
    let edge = |instructions: &[Instruction]| match instructions.split_last()? {
        (&Instruction { action: Action::Jump(to, edge), .. }, _) if to == label => Some(edge),
        _ => None,
    };
    let mut guards = Vec::new();
    for instruction in instructions {
        if let Action::Guard { condition, when, ref body } = instruction.action {
            guards.push((condition, when, edge(body)?));
        }
    }
    Some((guards, edge(instructions)?))
}

impl<'a, 'c> Hoister<'a, 'c> {
    fn new(graph: &'a mut Graph, end: Label, observer: &'a mut Observer<'c>) -> Self {
        let mut choices = FxHashMap::default();
        graph::walk(&graph.instructions, &mut |instruction| {
            if let Action::Scope(label, body) = &instruction.action
                && let Some(&phi) = graph.phis[label.0].first()
                && let Some(choice) = choice(*label, body)
                && choice.0.len() + 1 == graph.inputs(phi).len()
                && choice.0.len() <= limits::FORMULAS
            {
                choices.extend(graph.phis[label.0].iter().map(|&it| (it, choice.clone())));
            }
        });
        let mut this = Self {
            graph,
            end,
            observer,
            uniform: Vec::new(),
            choices,
            formulas: FxHashMap::default(),
        };
        this.classify();
        this
    }

    fn uniform(&self, node: Node) -> Option<Uniform> {
        *self.uniform.get(node.index())?
    }

    /// The nodes that a node's formula needs.
    fn operands(&self, node: Node) -> graph::Nodes {
        let guards = self.choices.get(&node).into_iter().flat_map(|it| &it.0);
        self.graph[node].operands().into_iter().chain(guards.map(|it| it.0)).collect()
    }

    /// Finds which of the nodes that were added since the last call are uniform.
    fn classify(&mut self) {
        for node in self.graph.nodes().skip(self.uniform.len()) {
            let uniform = self.classified(node);
            self.uniform.push(uniform);
        }
    }

    /// The formula for a load, if it picks a fixed element of a short constant.
    fn element(&mut self, node: Node) -> Option<Formula> {
        let Op::Load(position, ref indices) = self.graph[node] else { return None };
        let [index] = indices[..] else { return None };
        let index = self.graph.constant(index).filter(|&it| it >= 0.0)? as usize;
        let observer = &mut *self.observer;
        let is_short = observer.is_constant(position)
            && observer.array(position).rank == 1
            && !observer.exceeds(Extent::Length(position, 0), MAX_SCALAR_ELEMENTS);
        is_short.then_some(Formula::Element { position, index })
    }

    fn classified(&mut self, node: Node) -> Option<Uniform> {
        if self.element(node).is_some() {
            return Some(Uniform { has_scalar: true, ..Uniform::default() });
        }
        let is_boolean = |it: &Node| self.uniform(*it).is_some_and(|it| it.boolean);
        let mut own = Uniform { boolean: self.graph.is_test(node), ..Uniform::default() };
        match self.graph[node] {
            Op::Leaf(Leaf::Cell(_)) | Op::Library(Intrinsic::Random, _) => return None,
            Op::Leaf(Leaf::Scalar(position)) => {
                own.has_scalar = true;
                own.boolean = matches!(self.observer.outline(position), Outline::Boolean);
            }
            Op::Leaf(Leaf::Number(bits)) => own.has_fraction = f64::from_bits(bits).fract() != 0.0,
            Op::Library(..) | Op::Unary(Unary::Sqrt, _) | Op::Binary(Binary::Divide, ..) => {
                own.has_fraction = true;
            }
            Op::Leaf(_) | Op::Unary(..) | Op::Binary(..) | Op::Quotient(..) => {}
            Op::Select(_, a, b) => own.boolean = [a, b].iter().all(is_boolean),
            Op::Phi(ref inputs) if self.choices.contains_key(&node) => {
                own.boolean = inputs.iter().all(is_boolean);
            }
            _ => return None,
        }
        own.has_step = match self.graph[node] {
            Op::Unary(op, _) => op.rounds(),
            Op::Binary(op, ..) => op.is_comparison() || op.is_bitwise() || op == Binary::Remainder,
            ref op => matches!(op, Op::Quotient(..)),
        };
        for operand in self.operands(node) {
            let operand = self.uniform(operand)?;
            own.has_step |= operand.has_step;
            own.has_scalar |= operand.has_scalar;
            own.has_fraction |= operand.has_fraction;
        }
        Some(own)
    }

    /// The formula for a uniform node. A long chain of them is too deep to recurse over.
    fn formula(&mut self, root: Node) -> FormulaId {
        let mut pending = vec![root];
        while let Some(&node) = pending.last() {
            let waiting = pending.len();
            pending.extend(self.operands(node).iter().filter(|it| !self.formulas.contains_key(it)));
            if pending.len() == waiting {
                let id = self.translated(node);
                self.formulas.insert(node, id);
                pending.pop();
            }
        }
        self.formulas[&root]
    }

    fn translated(&mut self, node: Node) -> FormulaId {
        if let Some(element) = self.element(node) {
            return self.observer.formula(element);
        }
        let of = |it: Node| self.formulas[&it];
        let formula = match self.graph[node] {
            Op::Leaf(Leaf::Formula { id, .. }) => return id,
            Op::Leaf(Leaf::Number(bits)) => Formula::Constant(f64::from_bits(bits).into()),
            Op::Leaf(Leaf::Boolean(truth)) => Formula::Constant(truth.into()),
            Op::Leaf(Leaf::Size(axis)) => Formula::Size(axis),
            Op::Leaf(Leaf::Scalar(position)) => Formula::Scalar(position),
            Op::Leaf(Leaf::Length(position, dimension)) => Formula::Length(position, dimension),
            Op::Unary(op, a) => Formula::Unary(op, of(a)),
            Op::Binary(op, a, b) => Formula::Binary(op, of(a), of(b)),
            Op::Quotient(Unary::Round, a, b) => Formula::Binary(Binary::Divide, of(a), of(b)),
            Op::Quotient(op, a, b) => Formula::Unary(
                op,
                self.observer.formula(Formula::Binary(Binary::Divide, of(a), of(b))),
            ),
            Op::Select(condition, a, b) => Formula::Select(of(condition), of(a), of(b)),
            Op::Library(function, ref operands) => {
                Formula::Library(function, operands.iter().copied().map(of).collect())
            }
            Op::Phi(ref inputs) => {
                let (guards, last) = &self.choices[&node];
                return guards.iter().rfold(of(inputs[*last]), |rest, &(condition, when, edge)| {
                    let (a, b) =
                        if when { (of(inputs[edge]), rest) } else { (rest, of(inputs[edge])) };
                    self.observer.formula(Formula::Select(of(condition), a, b))
                });
            }
            _ => unreachable!("the node is uniform"),
        };
        self.observer.formula(formula)
    }

    /// Whether the host should compute a node. Integer arithmetic on sizes and lengths is exact in
    /// the kernel, where the passes can see through it.
    fn is_for_host(&self, node: Node) -> bool {
        self.graph.constant(node).is_none()
            && self.uniform(node).is_some_and(|it| it.has_scalar || it.has_fraction)
    }

    /// Makes a leaf of each such node that the rest of the kernel uses.
    fn replace(mut self) {
        let live = self.graph.live(&self.graph.phis[self.end.0]);
        let mut used = Vec::new();
        graph::walk(&self.graph.instructions, &mut |instruction| match instruction.action {
            Action::Guard { condition, .. } => used.push(condition),
            Action::Write { memory, index, .. } if live[memory.index()] => used.push(index),
            _ => {}
        });
        for node in self.graph.nodes().filter(|&it| live[it.index()] && !self.is_for_host(it)) {
            used.extend(self.graph[node].operands());
        }
        used.reverse();
        // Where there are too many, those that an `f32` could get far wrong are taken first.
        used.sort_by_key(|&it| self.uniform(it).is_some_and(|it| it.has_step));

        let (mut seen, mut distinct, mut leaves) =
            (FxHashSet::default(), FxHashSet::default(), FxHashMap::default());
        while let Some(node) = used.pop() {
            let (true, Some(uniform)) = (self.is_for_host(node), self.uniform(node)) else {
                continue;
            };
            if !seen.insert(node) {
                continue;
            }
            let is_leaf = matches!(self.graph[node], Op::Leaf(_));
            if !is_leaf && distinct.len() == limits::FORMULAS {
                used.extend(self.graph[node].operands());
                continue;
            }
            let id = self.formula(node);
            distinct.extend((!is_leaf).then_some(id));
            let (boolean, is_rounded) = (uniform.boolean, uniform.has_fraction);
            leaves.insert(node, Leaf::Formula { id, boolean, is_rounded });
        }
        for (node, &leaf) in &leaves {
            self.graph.ops[node.index()] = Op::Leaf(leaf);
        }
        self.graph.phis.iter_mut().for_each(|it| it.retain(|phi| !leaves.contains_key(phi)));
    }
}
