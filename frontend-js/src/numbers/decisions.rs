//! Finds the fractions that must be doubles for a loop to decide as it does in JavaScript.
//!
//! `i * 0.3 < 0.9` holds four times in doubles, and three times in `f32`s. Only numbers that are the
//! same in every cell lead to a [`Decision`], so a kernel's work on its own cell stays in `f32`.

use super::Known;
use super::transfer::scales;
use crate::graph::{Binary, Decision, Node, Nodes, Op, Unary};

/// A constant that is a multiple of this, such as 0.25, adds up exactly in an `f32`.
const EXACT_STEP: f64 = 1.0 / 1024.0;

/// Whether each node leads to a decision that an `f32`'s rounding could change.
pub fn delicate(known: Known<'_>, live: &[bool]) -> Vec<bool> {
    let graph = known.graph;
    let decisions = || graph.decisions.iter().filter(|it| live[it.0.index()]);
    let behind = |nodes| reached(live.len(), nodes, |it| graph[it].operands());
    let leads = behind(decisions().map(|it| it.0).collect());
    let (mut users, mut rounded) = (vec![Nodes::new(); live.len()], Vec::new());
    for node in graph.nodes().filter(|it| leads[it.index()]) {
        graph[node].operands().iter().for_each(|it| users[it.index()].push(node));
        rounded.extend(is_rounded(known, node).then_some(node));
    }
    let ahead = |nodes| reached(live.len(), nodes, |it| users[it.index()].clone());
    // `Math.floor(i * scale)` of an integer counter is a float kernel's everyday work, and stays cheap.
    let carried = ahead(rounded.iter().copied().filter(|it| known.cyclic[it.index()]).collect());
    let any = ahead(rounded);
    let is_delicate = |&&(node, decision): &&(Node, Decision)| match decision {
        Decision::Exit => any[node.index()],
        Decision::Rounding => carried[node.index()],
    };
    behind(decisions().filter(is_delicate).map(|it| it.0).collect())
}

/// Whether a node may lose bits in an `f32` that it has in a double.
fn is_rounded(known: Known<'_>, node: Node) -> bool {
    let graph = known.graph;
    let is_inexact_leaf = |&it: &Node| match graph.constant(it) {
        Some(number) => number.is_finite() && number % EXACT_STEP != 0.0,
        None => matches!(graph[graph.root(it)], Op::Leaf(_)) && known.fact(it).fractions,
    };
    let adds_digits = match graph[node] {
        Op::Binary(Binary::Divide, _, b) if !scales(known.fact(b)) => true,
        Op::Binary(Binary::Multiply | Binary::Divide, ..) | Op::Unary(Unary::Sqrt, _) => {
            known.cyclic[node.index()]
        }
        Op::Refined(_) => return false,
        _ => false,
    };
    !known.fact(node).integer && (adds_digits || graph[node].operands().iter().any(is_inexact_leaf))
}

fn reached(count: usize, mut pending: Vec<Node>, next: impl Fn(Node) -> Nodes) -> Vec<bool> {
    let mut reached = vec![false; count];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node.index()], true) {
            pending.extend(next(node));
        }
    }
    reached
}
