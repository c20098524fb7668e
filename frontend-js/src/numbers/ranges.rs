//! Finds a [`Fact`] for every node.
//!
//! Nodes that depend on each other are solved together: their ranges grow, by leaps, until they
//! hold, and are then tightened. A cycle that only adds, such as a counter or a running total, is
//! also held to what its loops' iterations can add up to.

use percell_core::ir::Intrinsic;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::refine::Structure;
use super::{Fact, Interval, fact};
use crate::graph::{Binary, Graph, Label, Node, Nodes, Op};

const PASSES_BEFORE_WIDENING: usize = 2;
/// Sums that feed each other's bounds could creep on for long. After this they go unbounded.
const PASSES_WITH_SUMS: usize = 48;
const TIGHTENING_PASSES: usize = 3;

pub struct Ranges {
    pub facts: Vec<Fact>,
    /// For each label that starts a loop, the counters that bound it, and how often it can repeat.
    pub repeats: Vec<Vec<(Node, f64)>>,
}

/// `given` has the facts of the leaves and loads.
pub fn solve(graph: &Graph, structure: &Structure, given: Vec<Option<Fact>>, limit: u32) -> Ranges {
    let counters: Vec<_> =
        (0..graph.phis.len()).map(|it| counters(graph, structure, Label(it))).collect();
    let sums: Vec<_> = components(graph, |node| sources(graph, node))
        .into_iter()
        .filter_map(|members| Sum::of(graph, structure, members))
        .collect();
    let mut sum_of = vec![None; graph.ops.len()];
    for (index, sum) in sums.iter().enumerate() {
        sum.members.iter().for_each(|it| sum_of[it.index()] = Some(index));
    }

    // A total waits for the counters that its loops test; those wait for nothing of the kind.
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
    let order = components(graph, needs);

    let solved = given.iter().map(Option::is_some).collect();
    let mut solver =
        Solver { graph, structure, counters, sums, sum_of, facts: given, solved, limit };
    order.into_iter().for_each(|it| solver.component(it));
    Ranges {
        repeats: (0..graph.phis.len()).map(|it| solver.repeats(Label(it)).collect()).collect(),
        facts: solver.facts.into_iter().map(|it| it.unwrap_or(Fact::FLOAT)).collect(),
    }
}

/// The nodes whose values flow into a node's range.
fn sources(graph: &Graph, node: Node) -> Nodes {
    match graph[node] {
        Op::Unary(op, _) if op.gives_boolean() => Nodes::new(),
        Op::Binary(op, ..) if op.is_comparison() => Nodes::new(),
        Op::Library(Intrinsic::Pow, ref operands) => operands.clone(),
        Op::Library(..) | Op::Load(..) | Op::Native(..) | Op::Check(..) => Nodes::new(),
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

/// A cycle whose every value is one of `starts`, plus terms.
struct Sum {
    members: Vec<Node>,
    starts: Vec<Node>,
    terms: Vec<Term>,
}

struct Term {
    node: Node,
    subtracted: bool,
    /// The loops that repeat it within the cycle.
    loops: Vec<Label>,
}

impl Sum {
    fn of(graph: &Graph, structure: &Structure, members: Vec<Node>) -> Option<Self> {
        if members.len() == 1 {
            return None;
        }
        let inside = |node: &Node| members.binary_search(node).is_ok();
        let in_memory = members.iter().any(|&it| matches!(graph[it], Op::Memory(..)));
        // Labels are numbered from the outside in.
        let outermost = members.iter().filter_map(|it| structure.loop_of.get(it)).min().copied();
        let (mut starts, mut terms) = (Vec::new(), Vec::new());
        for &node in &members {
            let (term, subtracted) = match graph[node] {
                Op::Binary(Binary::Add, a, b) if inside(&a) != inside(&b) => {
                    (if inside(&a) { b } else { a }, false)
                }
                Op::Binary(Binary::Subtract, _, b) if !inside(&b) => (b, true),
                Op::Binary(Binary::Min | Binary::Max, ..)
                | Op::Phi(_)
                | Op::Memory(..)
                | Op::Read { .. }
                | Op::Select(..)
                | Op::Refined(_) => {
                    starts.extend(sources(graph, node).into_iter().filter(|it| !inside(it)));
                    continue;
                }
                _ => return None,
            };
            let loops = std::iter::successors(structure.loop_of.get(&node).copied(), |it| {
                structure.loops[it]
            });
            let loops = loops.take_while(|&it| in_memory || Some(it) >= outermost).collect();
            terms.push(Term { node: term, subtracted, loops });
        }
        Some(Self { members, starts, terms })
    }
}

struct Solver<'a> {
    graph: &'a Graph,
    structure: &'a Structure,
    counters: Vec<Vec<Counter>>,
    sums: Vec<Sum>,
    sum_of: Vec<Option<usize>>,
    facts: Vec<Option<Fact>>,
    solved: Vec<bool>,
    limit: u32,
}

impl Solver<'_> {
    fn fact(&self, node: Node) -> Option<Fact> {
        self.facts[node.index()]
    }

    /// A loop's solved counters, each with how often it lets the loop repeat.
    fn repeats(&self, label: Label) -> impl Iterator<Item = (Node, f64)> {
        let solved = self.counters[label.0].iter().filter(|it| self.solved[it.phi.index()]);
        solved.filter_map(|&Counter { phi, step, .. }| {
            let range = self.fact(phi)?.certain().filter(|it| it.integer_type().is_some())?;
            let least_step = self.fact(step)?.certain()?.abs().min;
            (least_step >= 1.0).then(|| (phi, ((range.max - range.min) / least_step).floor()))
        })
    }

    /// All that a sum can reach, going by the facts so far.
    fn reach(&self, sum: &Sum) -> Interval {
        let range = |node| self.fact(node).and_then(|it| it.range);
        let zero = Interval::point(0.0);
        let memories = sum.members.iter().filter(|&&it| matches!(self.graph[it], Op::Memory(..)));
        let starts = sum.starts.iter().filter_map(|&it| range(it)).chain(memories.map(|_| zero));
        let start = starts.reduce(Interval::join).unwrap_or(zero);
        // One more than the limit, so that a counter's range never proves its loop to be within it.
        let most = f64::from(self.limit) + 2.0;
        sum.terms.iter().fold(start, |reach, Term { node, subtracted, loops }| {
            let passes = |&label| 1.0 + self.repeats(label).map(|it| it.1).fold(most, f64::min);
            let times = loops.iter().map(passes).product::<f64>().min(most);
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
            op if self.graph.double && fact::may_make_minus_zero(op, |it| self.fact(it))? => {
                Some(Fact::FLOAT)
            }
            op => fact::transfer(op, |it| self.fact(it)),
        }
    }

    fn component(&mut self, mut nodes: Vec<Node>) {
        if let [node] = nodes[..] {
            if !std::mem::replace(&mut self.solved[node.index()], true) {
                self.facts[node.index()] = self.evaluate(node);
            }
            return;
        }
        nodes.sort_by_key(|it| self.structure.order.get(it));
        let mut passes = 0;
        while self.pass(&nodes, passes < PASSES_WITH_SUMS, |old, new, starts_cycle| {
            let widen = starts_cycle && passes >= PASSES_BEFORE_WIDENING;
            let mut joined = old.join(new);
            if let (Some(old), Some(grown), true) = (old.range, joined.range, widen) {
                joined.range = Some(old.widened(grown));
            }
            joined
        }) {
            passes += 1;
        }
        for _ in 0..TIGHTENING_PASSES {
            self.pass(&nodes, passes < PASSES_WITH_SUMS, |_, new, _| new);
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
            let starts_cycle = match self.graph[node] {
                Op::Phi(_) => self
                    .structure
                    .loop_of
                    .get(&node)
                    .is_some_and(|it| self.graph.phis[it.0].binary_search(&node).is_ok()),
                ref op => matches!(op, Op::Memory(..)),
            };
            if let Some(old) = old {
                new = update(old, new, starts_cycle);
            }
            if let Some(sum) = self.sum_of[node.index()].filter(|_| use_sums && starts_cycle) {
                let reach = *reaches.entry(sum).or_insert_with(|| self.reach(&self.sums[sum]));
                new.range = new.range.map(|it| it.held_to(reach));
            }
            changed |= old != Some(new);
            self.facts[node.index()] = Some(new);
        }
        changed
    }
}
