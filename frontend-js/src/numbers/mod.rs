//! Gives each of JavaScript's numbers a machine type. The language's number rules live here.
//!
//! Forward, [`ranges`] finds which nodes are integers and how large they get. Backward, [`demand`]
//! finds how much of each its uses can see. An integer is then an `I32` or a `U32` if it fits, an `F64`
//! if it doesn't and that would show, and like any fraction an `F32` otherwise.
//!
//! In double precision nothing is rounded, so every node that isn't such an integer is an `F64`.

mod classes;
mod columns;
mod decisions;
mod demand;
mod fact;
mod forecast;
mod given;
mod questions;
mod quotients;
mod ranges;
mod refine;
mod rounding;
mod sums;
mod transfer;
mod types;

use percell_core::data::Element;
use percell_core::ir::{Output, Type};
use percell_signature::{Observer, Values};

use crate::evaluate::Kernel;
use crate::graph::{Binary, Graph, Node, Nodes, Op, Unary};
pub use classes::choose;
pub use demand::{Demand, Known};
pub use fact::{Fact, Origin};
pub use forecast::forecast;
pub use percell_core::analysis::Interval;
pub use percell_signature::{F32_EXACT, F64_EXACT};
pub use rounding::logarithm;
pub use types::Exactness;

/// What the analysis decided for each node, by [`Node::index`].
pub struct Numbers {
    pub live: Vec<bool>,
    pub cyclic: Vec<bool>,
    pub facts: Vec<Fact>,
    pub demands: Vec<Demand>,
    /// Whether it leads to a decision that must be taken in doubles.
    pub delicate: Vec<bool>,
    pub types: Vec<Type>,
    pub exactness: Vec<Exactness>,
    pub blocks: sums::Blocks,
    /// For each label that starts a loop, how often that can repeat.
    pub max_repeats: Vec<Option<u32>>,
    /// Each output, and what it holds if that is known without reading it.
    pub outputs: Vec<(Output, Option<Values>)>,
}

/// A kernel, with all that doesn't depend on the size of the whole numbers in its arrays.
pub struct Analysis {
    pub kernel: Kernel,
    live: Vec<bool>,
    given: given::Given,
    equations: ranges::Equations,
    loop_limit: u32,
}

impl Analysis {
    pub fn new(mut kernel: Kernel, observer: &mut Observer<'_>, loop_limit: u32) -> Self {
        let structure = refine::refine(&mut kernel.graph);
        let (graph, results) = (&kernel.graph, &kernel.graph.phis[kernel.end.0]);
        let live = graph.live(results);
        let given = given::Given::new(graph, &live, results, observer);
        let equations = ranges::equations(graph, structure);
        Self { kernel, live, given, equations, loop_limit }
    }

    /// Each node's fact, if no cell adds a term more than `max_repeats` times.
    fn solve(&self, classes: &[Option<Values>], max_repeats: f64) -> ranges::Ranges {
        let graph = &self.kernel.graph;
        self.equations.solve(graph, self.given.with(graph, classes), max_repeats)
    }

    /// Each output's components.
    fn results(&self) -> impl Iterator<Item = (Output, &[Node])> {
        let mut rest = &self.kernel.graph.phis[self.kernel.end.0][..];
        // A kernel that never ends has no result nodes.
        let mut take = move |count| rest.split_off(..count).unwrap_or_default();
        self.kernel.outputs.iter().map(move |&it| (it, take(it.components())))
    }

    /// The decisions for one class of each of the arrays of whole numbers.
    fn numbers(&self, classes: &[Option<Values>], observer: &Observer<'_>) -> Numbers {
        let (graph, live, cyclic) =
            (&self.kernel.graph, self.live.clone(), self.equations.cyclic.clone());
        let solve = |max_repeats| self.solve(classes, max_repeats);
        // The bound is above the loop limit, so that a counter's range never proves that its loop
        // keeps to the limit.
        let ranges::Ranges { facts, repeats } = solve(f64::from(self.loop_limit) + 2.0);
        let known = Known { graph, facts: &facts, cyclic: &cyclic };

        let wanted = self.results().flat_map(|(output, nodes)| {
            let demand = if output == Output::Pixel { Demand::NEAR } else { Demand::WHOLE };
            nodes.iter().map(move |&it| (it, demand))
        });
        let delicate = decisions::delicate(known, &live);
        let is_delicate = |&it: &Node| delicate[it.index()] && graph.constant(it).is_none();
        let (integers, mut doubled): (Vec<_>, Vec<_>) =
            graph.nodes().filter(is_delicate).partition(|&it| known.fact(it).integer);
        let wanted = wanted.chain(integers.into_iter().map(|it| (it, Demand::WHOLE)));
        let demands = demand::demands(known, &live, wanted.collect(), observer);
        let sums =
            sums::FloatSums::new(known, &self.equations.structure, &self.equations.sums, &repeats);
        doubled.extend(sums.in_memory());
        let (types, exactness) = types::types(known, &demands, &doubled, observer);
        let blocks = sums.blocks(&types);

        // A cell that gives a result has kept to the loop limit, which may bound a wide sum enough
        // for an `f32` output.
        let is_wide = |&it: &Node| facts[it.index()].wide().is_some();
        let is_limited =
            |(_, nodes): (_, &[Node])| nodes.iter().any(is_wide) && !self.equations.sums.is_empty();
        let ending = self.results().any(is_limited).then(|| solve(self.loop_limit.into()).facts);
        let ending = ending.as_ref().unwrap_or(&facts);
        let output = |(output, nodes): (Output, &[Node])| {
            let all = joined(ending, nodes);
            let are_integers = nodes.iter().all(|it| types[it.index()] != Type::F64);
            match all.integer_type().filter(|_| are_integers) {
                _ if output == Output::Pixel => (output, None),
                _ if graph.double => (with_element(output, Element::F64), None),
                _ if all.wide() < Some(Origin::Rounding) => (output, all.values()),
                Some(Type::I32) => (with_element(output, Element::I32), all.values()),
                Some(_) => (with_element(output, Element::U32), all.values()),
                None => (with_element(output, Element::F64), all.values()),
            }
        };
        let outputs = self.results().map(output).collect();

        let max_repeats = |counters: Vec<(Node, f64)>| {
            let exact =
                counters.into_iter().filter(|it| exactness[it.0.index()] == Exactness::Exact);
            exact.map(|(_, repeats)| repeats as u32).min()
        };
        let max_repeats = repeats.into_iter().map(max_repeats).collect();
        Numbers {
            live,
            cyclic,
            facts,
            demands,
            delicate,
            types,
            exactness,
            blocks,
            max_repeats,
            outputs,
        }
    }
}

fn joined(facts: &[Fact], nodes: &[Node]) -> Fact {
    nodes.iter().map(|it| facts[it.index()]).reduce(Fact::join).unwrap_or(Fact::FLOAT)
}

fn with_element(output: Output, element: Element) -> Output {
    Output::new(element, output.components() as u8)
}

/// The operands whose rounding would show in a node's value. Operations that make their own
/// demands, such as `%` and the bitwise ones, have none.
fn value_operands(graph: &Graph, node: Node) -> Nodes {
    match graph[node] {
        Op::Unary(op, _) if op.gives_boolean() || op == Unary::LeadingZeros => Nodes::new(),
        Op::Binary(op, ..) if op.is_comparison() || op.is_bitwise() || op == Binary::Remainder => {
            Nodes::new()
        }
        Op::Library(..) | Op::Load(..) | Op::Missing(..) => Nodes::new(),
        Op::Quotient(..) | Op::Native(..) | Op::Check(..) => Nodes::new(),
        Op::Select(_, a, b) => [a, b][..].into(),
        Op::Read { memory, .. } => [memory][..].into(),
        ref op => op.operands(),
    }
}
