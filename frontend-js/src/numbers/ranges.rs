//! Finds a [`Fact`] for every node.
//!
//! Nodes that depend on each other are solved together: their ranges are widened to a fixed point,
//! and then narrowed. A cycle that only adds, such as a counter or a running total, is also clamped
//! to what its loops' iterations can add up to.

use percell_core::ir::Intrinsic;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::quotients::Quotients;
use super::refine::Structure;
use super::sums::{Sum, Term};
use super::transfer::transfer;
use super::{Fact, Interval};
use crate::graph::{Binary, Graph, Label, Node, Nodes, Op};

const PASSES_BEFORE_WIDENING: usize = 2;
/// Sums that bound each other could grow a little in each pass for a long time. After this many
/// passes, their bounds are no longer used.
const PASSES_WITH_SUMS: usize = 48;
const TIGHTENING_PASSES: usize = 3;

/// The graph's data-flow equations, in the order to solve them. They serve any facts of its leaves.
pub struct Equations {
    pub structure: Structure,
    counters: Vec<Vec<Counter>>,
    pub sums: Vec<Sum>,
    sum_of: Vec<Option<usize>>,
    quotients: Quotients,
    order: Vec<Vec<Node>>,
    /// Whether each node depends on itself.
    pub cyclic: Vec<bool>,
}

pub struct Ranges {
    pub facts: Vec<Fact>,
    /// For each label that starts a loop, the counters that bound it, and how often it can repeat.
    pub repeats: Vec<Vec<(Node, f64)>>,
}

pub fn equations(graph: &Graph, structure: Structure) -> Equations {
    let counters: Vec<_> =
        (0..graph.phis.len()).map(|it| counters(graph, &structure, Label(it))).collect();
    let mut cycles = components(graph, |node| sources(graph, node));
    cycles.retain(|it| it.len() > 1);
    let mut cyclic = vec![false; graph.ops.len()];
    cycles.iter().flatten().for_each(|it| cyclic[it.index()] = true);
    let sums: Vec<_> = cycles.into_iter().filter_map(|it| Sum::of(graph, &structure, it)).collect();
    let mut sum_of = vec![None; graph.ops.len()];
    for (index, sum) in sums.iter().enumerate() {
        sum.members.iter().for_each(|it| sum_of[it.index()] = Some(index));
    }

    // A sum is solved after the counters that its loops test, since those bound how many terms it
    // takes.
    let tested = |label: &Label| counters[label.0].iter().filter(|it| it.tested).map(|it| it.phi);
    let needs = |node: Node| {
        let mut needs = sources(graph, node);
        if let Op::Refined(it) = graph[node] {
            needs.push(it.bound);
        }
        if let Some(sum) =
            sum_of[node.index()].map(|it| &sums[it]).filter(|it| it.members[0] == node)
        {
            let waits: Nodes = sum.terms.iter().flat_map(|it| &it.loops).flat_map(tested).collect();
            if !waits.iter().any(|it| sum_of[it.index()] == sum_of[node.index()]) {
                needs.extend(waits);
            }
        }
        needs
    };
    let mut order = components(graph, needs);
    order.iter_mut().for_each(|nodes| nodes.sort_by_key(|it| structure.order.get(it)));
    let quotients = Quotients::new(graph, &sums);
    Equations { structure, counters, sums, sum_of, quotients, order, cyclic }
}

impl Equations {
    /// `given` has the facts of the leaves and loads, and no cell adds a term more than
    /// `max_repeats` times.
    pub fn solve(&self, graph: &Graph, given: Vec<Option<Fact>>, max_repeats: f64) -> Ranges {
        let solved = given.iter().map(Option::is_some).collect();
        let mut solver = Solver { graph, equations: self, facts: given, solved, max_repeats };
        self.order.iter().for_each(|it| solver.component(it));
        Ranges {
            repeats: (0..self.counters.len())
                .map(|it| solver.repeats(Label(it)).collect())
                .collect(),
            facts: solver.facts.into_iter().map(|it| it.unwrap_or(Fact::FLOAT)).collect(),
        }
    }
}

/// The nodes whose values flow into a node's range.
pub fn sources(graph: &Graph, node: Node) -> Nodes {
    match graph[node] {
        Op::Unary(op, _) if op.gives_boolean() => Nodes::new(),
        Op::Binary(op, ..) if op.is_comparison() => Nodes::new(),
        Op::Library(Intrinsic::Pow, ref operands) => operands.clone(),
        Op::Library(..) | Op::Load(..) | Op::Missing(..) | Op::Native(..) | Op::Check(..) => {
            Nodes::new()
        }
        Op::Select(_, a, b) => [a, b][..].into(),
        Op::Read { memory, .. } => [memory][..].into(),
        Op::Refined(it) => [it.previous][..].into(),
        ref op => op.operands(),
    }
}

/// The strongly connected components, each sorted, and after those that it needs.
fn components(graph: &Graph, needs: impl Fn(Node) -> Nodes) -> Vec<Vec<Node>> {
    let mut edges = DiGraph::<(), ()>::with_capacity(graph.ops.len(), 2 * graph.ops.len());
    let vertices: Vec<_> = graph.nodes().map(|_| edges.add_node(())).collect();
    for node in graph.nodes() {
        for needed in needs(node) {
            edges.add_edge(vertices[node.index()], vertices[needed.index()], ());
        }
    }
    let nodes = |mut vertices: Vec<petgraph::graph::NodeIndex>| {
        vertices.sort_unstable();
        vertices.into_iter().map(|it| Node::at(it.index())).collect()
    };
    kosaraju_scc(&edges).into_iter().map(nodes).collect()
}

/// A phi that every iteration moves by `step`.
struct Counter {
    phi: Node,
    step: Node,
    /// Whether it is compared with something on the way.
    tested: bool,
}

fn counters(graph: &Graph, structure: &Structure, label: Label) -> Vec<Counter> {
    let counter = |&phi: &Node| {
        let next = *graph.inputs(phi).get(1)?;
        let (from, step) = match graph[graph.root(next)] {
            Op::Binary(Binary::Add, step, from) if graph.root(from) == phi => (from, step),
            Op::Binary(Binary::Add | Binary::Subtract, from, step) => (from, step),
            _ => return None,
        };
        let tested = from != phi || next != graph.root(next);
        (graph.root(from) == phi).then_some(Counter { phi, step, tested })
    };
    let phis = if structure.loops.contains_key(&label) { &graph.phis[label.0][..] } else { &[] };
    phis.iter().filter_map(counter).collect()
}

struct Solver<'a> {
    graph: &'a Graph,
    equations: &'a Equations,
    facts: Vec<Option<Fact>>,
    solved: Vec<bool>,
    max_repeats: f64,
}

impl Solver<'_> {
    fn fact(&self, node: Node) -> Option<Fact> {
        self.facts[node.index()]
    }

    /// A loop's solved counters, each with how often it lets the loop repeat.
    fn repeats(&self, label: Label) -> impl Iterator<Item = (Node, f64)> {
        let solved =
            self.equations.counters[label.0].iter().filter(|it| self.solved[it.phi.index()]);
        solved.filter_map(|&Counter { phi, step, .. }| {
            let range = self.fact(phi)?.certain().filter(|it| it.integer_type().is_some())?;
            let min_step = self.fact(step)?.certain()?.abs().min;
            (min_step >= 1.0).then(|| (phi, ((range.max - range.min) / min_step).floor()))
        })
    }

    /// All that a sum can reach, going by the facts so far.
    fn reach(&self, sum: &Sum) -> Interval {
        let range = |node| self.fact(node).and_then(|it| it.range);
        let zero = Interval::point(0.0);
        let memories = sum.members.iter().filter(|&&it| matches!(self.graph[it], Op::Memory(..)));
        let starts = sum.starts.iter().filter_map(|&it| range(it)).chain(memories.map(|_| zero));
        let start = starts.reduce(Interval::join).unwrap_or(zero);
        let max_repeats = self.max_repeats;
        sum.terms.iter().fold(start, |reach, Term { node, subtracted, loops }| {
            let passes =
                |&label| 1.0 + self.repeats(label).map(|it| it.1).fold(max_repeats, f64::min);
            let times = loops.iter().map(passes).product::<f64>().min(max_repeats);
            let term = range(*node).map_or(zero, |it| if *subtracted { it.negated() } else { it });
            reach.plus(term.times(Interval::new(0.0, times)))
        })
    }

    fn evaluate(&self, node: Node) -> Option<Fact> {
        let inputs = || self.graph.inputs(node).iter().filter_map(|&it| self.fact(it));
        match &self.graph[node] {
            Op::Phi(_) => inputs().reduce(Fact::join),
            // A read that is out of range gives 0.
            Op::Memory(..) => Some(inputs().fold(Fact::constant(0.0), Fact::join)),
            _ => {
                let Equations { cyclic, quotients, .. } = self.equations;
                transfer(self.graph, node, cyclic[node.index()], quotients, |it| self.fact(it))
            }
        }
    }

    fn component(&mut self, nodes: &[Node]) {
        if let [node] = *nodes {
            if !std::mem::replace(&mut self.solved[node.index()], true) {
                self.facts[node.index()] = self.evaluate(node);
            }
            return;
        }
        let mut passes = 0;
        while self.pass(nodes, passes < PASSES_WITH_SUMS, |old, new, starts_cycle| {
            let widen = starts_cycle && passes >= PASSES_BEFORE_WIDENING;
            let mut joined = old.join(new);
            if let (Some(old), Some(grown), true) = (old.range, joined.range, widen) {
                joined.range = Some(widened(old, grown));
            }
            joined
        }) {
            passes += 1;
        }
        for _ in 0..TIGHTENING_PASSES {
            self.pass(nodes, passes < PASSES_WITH_SUMS, |_, new, _| new);
        }
        nodes.iter().for_each(|it| self.solved[it.index()] = true);
    }

    /// Evaluates each node again and lets `update` combine its facts. Says whether any changed.
    fn pass(
        &mut self,
        nodes: &[Node],
        use_sums: bool,
        update: impl Fn(Fact, Fact, bool) -> Fact,
    ) -> bool {
        let mut reaches = rustc_hash::FxHashMap::default();
        let mut changed = false;
        for &node in nodes {
            let Some(mut new) = self.evaluate(node) else { continue };
            let old = self.fact(node);
            let graph = self.graph;
            let starts_cycle = matches!(graph[node], Op::Memory(..))
                || self.equations.structure.carried_by(graph, node).is_some();
            if let Some(old) = old {
                new = update(old, new, starts_cycle);
            }
            if let Some(sum) =
                self.equations.sum_of[node.index()].filter(|_| use_sums && starts_cycle)
            {
                let reach =
                    *reaches.entry(sum).or_insert_with(|| self.reach(&self.equations.sums[sum]));
                new.range = new.range.map(|it| it.clamp(reach));
            }
            changed |= old != Some(new);
            self.facts[node.index()] = Some(new);
        }
        changed
    }
}

/// `grown`, with each end that has moved from `old` pushed on to a threshold, so that a loop settles.
fn widened(old: Interval, grown: Interval) -> Interval {
    let thresholds = [0, 4, 8, 12, 16, 24, 30, 31, 32, 53].map(|bits| (1u64 << bits) as f64);
    // An integer type's greatest value is one short of a power of two.
    let beyond = |number: f64, shortfall: f64| {
        let ends = thresholds.map(|it| if it > 2e9 { it - shortfall } else { it });
        [0.0].into_iter().chain(ends).find(|&it| it >= number).unwrap_or(f64::INFINITY)
    };
    Interval::new(
        if grown.min < old.min { -beyond(-grown.min, 0.0) } else { old.min },
        if grown.max > old.max { beyond(grown.max, 1.0) } else { old.max },
    )
}
