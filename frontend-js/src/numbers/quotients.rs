//! Finds the terms of sums that hold a quotient which loses nothing, such as `i * (i + 1) / 2`.
//!
//! A quotient in a loop is otherwise taken for a fraction, and a sum of fractions stays an `f32`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sums::Sum;
use super::{Fact, value_operands};
use crate::graph::{Binary, Graph, Node, Op, Unary, power_of_two};

/// How many nodes of a term, or of a dividend, are looked at.
const MAX_NODES: usize = 32;
/// How many combinations of remainders are tried, to prove that a division leaves none.
const MAX_TRIALS: u64 = 1024;

/// For each addition in a sum, the divisions in its term that are exact if they divide integers.
pub struct Quotients(FxHashMap<Node, Vec<Node>>);

impl Quotients {
    pub fn new(graph: &Graph, sums: &[Sum]) -> Self {
        let operands = |a, b| (graph.root(a), graph.root(b));
        let remainders: FxHashSet<_> = (graph.ops.iter())
            .filter_map(|op| match *op {
                Op::Binary(Binary::Remainder, a, b) => Some(operands(a, b)),
                _ => None,
            })
            .collect();
        // A kernel that takes `n % d` too is most likely testing that `n / d` is whole.
        let is_exact = |&node: &Node| {
            let Op::Binary(Binary::Divide, a, b) = graph[node] else { return false };
            remainders.contains(&operands(a, b))
                || graph
                    .constant(b)
                    .is_some_and(|it| power_of_two(it.abs()) || divides(graph, it.abs(), a))
        };
        let mut quotients = FxHashMap::default();
        for sum in sums {
            for &member in &sum.members {
                let Op::Binary(Binary::Add | Binary::Subtract, a, b) = graph[member] else {
                    continue;
                };
                let term = if sum.members.binary_search(&a).is_ok() { b } else { a };
                let passes_on = |op: &Op| {
                    is_ring(op)
                        || matches!(
                            op,
                            Op::Phi(_) | Op::Select(..) | Op::Refined(_) | Op::Unary(Unary::Abs, _)
                        )
                };
                let exact: Vec<_> =
                    parts(graph, term, passes_on).into_iter().filter(is_exact).collect();
                quotients.extend((!exact.is_empty()).then_some((member, exact)));
            }
        }
        Self(quotients)
    }

    /// Whether a node adds such a quotient of integers. One of at most 2 is an integer that was scaled
    /// to a fraction, as a random one is.
    pub fn is_added_by(
        &self,
        graph: &Graph,
        node: Node,
        of: impl Fn(Node) -> Option<Fact>,
    ) -> bool {
        self.0.get(&node).into_iter().flatten().any(|&quotient| {
            graph[quotient].operands().into_iter().all(|it| of(it).is_some_and(|it| it.integer))
                && of(quotient).is_some_and(|it| it.magnitude() > 2.0)
        })
    }
}

fn is_ring(op: &Op) -> bool {
    use Binary::{Add, Multiply, Subtract};
    matches!(op, Op::Binary(Add | Subtract | Multiply, ..) | Op::Unary(Unary::Negate, _))
}

/// A node and its operands, as far as the operations that it `opens`, each after its user.
fn parts(graph: &Graph, root: Node, opens: impl Fn(&Op) -> bool) -> Vec<Node> {
    let mut parts = vec![root];
    for at in 0..MAX_NODES {
        let Some(&node) = parts.get(at) else { break };
        if opens(&graph[node]) {
            parts.extend(value_operands(graph, node).into_iter().take(MAX_NODES));
        }
    }
    parts
}

/// Whether a polynomial is a multiple of `divisor` for all integers, as `n * (n + 1) * (n + 2)` is of 6.
fn divides(graph: &Graph, divisor: f64, dividend: Node) -> bool {
    let parts = parts(graph, dividend, is_ring);
    if divisor.fract() != 0.0
        || !(2.0..=MAX_TRIALS as f64).contains(&divisor)
        || parts.len() > MAX_NODES
    {
        return false;
    }
    let is_variable = |&it: &Node| !is_ring(&graph[it]) && graph.constant(it).is_none();
    let mut variables: Vec<_> =
        parts.into_iter().filter(is_variable).map(|it| graph.root(it)).collect();
    variables.sort_unstable();
    variables.dedup();
    let modulus = divisor as u64;
    let trials = modulus.saturating_pow(variables.len() as u32);
    // A trial's digits are the variables' remainders.
    let holds = |trial: u64| {
        let digit = |node| {
            let place = variables.binary_search(&graph.root(node)).unwrap_or(0);
            (trial / modulus.pow(place as u32) % modulus) as f64
        };
        remainder(graph, dividend, divisor, &digit) == 0.0
    };
    trials <= MAX_TRIALS && (0..trials).all(holds)
}

fn remainder(graph: &Graph, node: Node, divisor: f64, variable: &impl Fn(Node) -> f64) -> f64 {
    let of = |it| remainder(graph, it, divisor, variable);
    let value = match graph[node] {
        Op::Binary(op, a, b) if is_ring(&graph[node]) => op.apply(of(a), of(b)),
        Op::Unary(Unary::Negate, a) => -of(a),
        _ => graph.constant(node).unwrap_or_else(|| variable(node)),
    };
    value % divisor
}
