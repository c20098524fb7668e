//! Gives each of JavaScript's numbers a machine type. The language's number rules live here.
//!
//! Forward, [`ranges`] finds which nodes are integers and how large they get. Backward, [`demand`]
//! finds which must stay exact past 32 bits. A node is then an `I32` or `U32` if it is an exact
//! integer that fits, an `F64` if it must be exact and doesn't, and an `F32` otherwise.
//!
//! In double precision nothing is rounded, so every node that isn't such an integer is an `F64`.

mod demand;
mod fact;
mod given;
mod interval;
mod ranges;
mod refine;

use percell_core::ir::Type;

use crate::evaluate::Kernel;
use crate::graph::{self, Action, Binary, Graph, Leaf, Node, Nodes, Op, Unary};
use crate::signature::Observer;
pub use demand::{Demand, Known};
pub use fact::Fact;
pub use interval::Interval;

/// An `f32` holds every whole number up to this.
pub const F32_EXACT: f64 = (1 << 24) as f64;

/// What was decided, by [`Node::index`].
pub struct Numbers {
    pub live: Vec<bool>,
    pub facts: Vec<Fact>,
    pub demands: Vec<Demand>,
    pub types: Vec<Type>,
    /// Whether an `F32` also has its exact low bits, as an `I32` beside it.
    pub split: Vec<bool>,
    /// For each label that starts a loop, how often that can repeat.
    pub max_repeats: Vec<Option<u32>>,
}

pub fn analyze(kernel: &mut Kernel, observer: &mut Observer<'_>, loop_limit: u32) -> Numbers {
    let structure = refine::refine(&mut kernel.graph);
    let graph = &kernel.graph;
    let live = live(kernel);
    let given = given::facts(graph, &live, observer);
    let ranges::Ranges { facts, repeats } = ranges::solve(graph, &structure, given, loop_limit);
    let known = Known { graph, facts: &facts };
    let demands = demand::demands(known, &live, observer);

    let wide: Vec<bool> = graph.nodes().map(|it| known.is_wide(it, demands[it.index()])).collect();
    let precision = match graph.double {
        true => vec![Precision::Exact; graph.ops.len()],
        false => precisions(known, &demands, &wide),
    };
    debug_assert!(
        graph
            .nodes()
            .all(|it| precision[it.index()].meets(demands[it.index()]) || !known.fact(it).integer)
    );
    let ty = |node: Node| match (known.fact(node), precision[node.index()]) {
        _ if wide[node.index()] => Type::F64,
        (Fact { boolean: true, .. }, _) => Type::Bool,
        (fact, Precision::Exact) if let Some(ty) = fact.integer_type() => ty,
        (fact, _) if fact.is_large() && matches!(graph[node], Op::Leaf(Leaf::Scalar(_))) => {
            Type::F64
        }
        _ if graph.double => Type::F64,
        _ => Type::F32,
    };
    // Another name for a float is the same float.
    let named = |node| {
        if ty(node).is_float() && ty(graph.root(node)).is_float() { graph.root(node) } else { node }
    };
    let types: Vec<Type> = graph.nodes().map(named).map(ty).collect();
    let max_repeats = |counters: Vec<(Node, f64)>| {
        let exact = counters.into_iter().filter(|(phi, _)| types[phi.index()].is_integer());
        exact.map(|(_, repeats)| repeats as u32).min()
    };
    let max_repeats = repeats.into_iter().map(max_repeats).collect();
    let split = precision.iter().map(|&it| it == Precision::LowBits).collect();
    Numbers { live, facts, demands, types, split, max_repeats }
}

/// The nodes that an output, a branch, a store or a check needs.
fn live(Kernel { graph, end, .. }: &Kernel) -> Vec<bool> {
    let mut pending = graph.phis[end.0].clone();
    graph::walk(&graph.steps, &mut |step| match step.action {
        Action::Guard { condition, .. } => pending.push(condition),
        Action::Write { memory, index, .. } => pending.extend([memory, index]),
        Action::Fill { memory, .. } => pending.push(memory),
        Action::Compute(node) if matches!(graph[node], Op::Check(..)) => pending.push(node),
        _ => {}
    });
    let mut live = vec![false; graph.ops.len()];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut live[node.index()], true) {
            pending.extend(graph[node].operands());
        }
    }
    live
}

/// The operands whose rounding would show in a node's value. Operations that make their own
/// demands, such as `%` and the bitwise ones, have none.
fn ingredients(graph: &Graph, node: Node) -> Nodes {
    match graph[node] {
        Op::Unary(op, _) if op.gives_boolean() || op == Unary::LeadingZeros => Nodes::new(),
        Op::Binary(op, ..) if op.is_comparison() || op.is_bitwise() || op == Binary::Remainder => {
            Nodes::new()
        }
        Op::Library(..) | Op::Load(..) | Op::Quotient(..) | Op::Native(..) | Op::Check(..) => {
            Nodes::new()
        }
        Op::Select(_, a, b) => [a, b][..].into(),
        Op::Read { memory, .. } => [memory][..].into(),
        ref op => op.operands(),
    }
}

/// How much of an integer's true value its machine form has.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precision {
    Rounded,
    LowBits,
    Exact,
}

impl Precision {
    fn meets(self, demand: Demand) -> bool {
        (self == Self::Exact || !demand.exact) && (self >= Self::LowBits || !demand.low)
    }
}

/// Starts from every node being exact, and lowers them until all claims hold.
fn precisions(known: Known<'_>, demands: &[Demand], wide: &[bool]) -> Vec<Precision> {
    let graph = known.graph;
    let mut users = vec![Nodes::new(); graph.ops.len()];
    for node in graph.nodes() {
        ingredients(graph, node).into_iter().for_each(|it| users[it.index()].push(node));
    }
    let mut precisions = vec![Precision::Exact; graph.ops.len()];
    let mut pending: Vec<Node> = graph.nodes().rev().collect();
    while let Some(node) = pending.pop() {
        let fact = known.fact(node);
        if wide[node.index()] || fact.only().is_some() || matches!(graph[node], Op::Leaf(_)) {
            continue;
        }
        let all = |least| ingredients(graph, node).iter().all(|it| precisions[it.index()] >= least);
        let holds = fact.integer && (!fact.is_large() || fact.integer_type().is_some());
        let clamped = holds && !fact.is_large() && known.chooses(node);
        let precision = match (known.wraps(node), holds) {
            // Its operand is then exact wherever it is small enough to be chosen.
            _ if clamped && demands[node.index()] != Demand::default() => Precision::Exact,
            _ if matches!(graph[node], Op::Refined(_)) && all(Precision::Exact) => Precision::Exact,
            (true, true) if all(Precision::LowBits) => Precision::Exact,
            (true, false) if all(Precision::LowBits) => Precision::LowBits,
            (false, true) if all(Precision::Exact) => Precision::Exact,
            _ => Precision::Rounded,
        };
        if precision < precisions[node.index()] {
            precisions[node.index()] = precision;
            pending.extend(&users[node.index()]);
        }
    }
    precisions
}
