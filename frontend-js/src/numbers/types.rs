//! Picks each node's machine type, from its fact and the demand on it.

use percell_core::ir::{Intrinsic, Type};
use percell_signature::Observer;

use super::demand::Accuracy;
use super::{Demand, Fact, Known, ingredients};
use crate::graph::{Graph, Node, Nodes, Op};

/// How much of an integer's true value its machine form has.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Precision {
    Rounded,
    /// An `F32`, and the exact low bits as an `I32` beside it.
    LowBits,
    Exact,
}

/// Each node's type and precision. What is `doubled` is an `F64` whatever it holds.
pub fn types(
    known: Known<'_>,
    demands: &[Demand],
    doubled: &[Node],
    observer: &Observer<'_>,
) -> (Vec<Type>, Vec<Precision>) {
    let graph = known.graph;
    let mut users = vec![Nodes::new(); graph.ops.len()];
    for node in graph.nodes() {
        ingredients(graph, node).into_iter().for_each(|it| users[it.index()].push(node));
    }
    let mut wide: Vec<_> = graph.nodes().map(|it| known.is_wide(it, demands[it.index()])).collect();
    doubled.iter().for_each(|it| wide[it.index()] = true);
    let (precisions, floats) = match graph.double {
        true => (vec![Precision::Exact; graph.ops.len()], vec![false; graph.ops.len()]),
        false => {
            (precisions(known, demands, &wide, &users, observer), floats(known, &users, observer))
        }
    };
    let ty = |node: Node| match (known.fact(node), precisions[node.index()]) {
        _ if wide[node.index()] => Type::F64,
        (Fact { boolean: true, .. }, _) => Type::Bool,
        (fact, Precision::Exact)
            if let Some(ty) = fact.integer_type()
                && !floats[node.index()]
                && !known.is_signed(node, demands[node.index()]) =>
        {
            ty
        }
        _ if graph.double => Type::F64,
        _ => Type::F32,
    };
    // Another name for a float is the same float.
    let named = |node| {
        if ty(node).is_float() && ty(graph.root(node)).is_float() { graph.root(node) } else { node }
    };
    (graph.nodes().map(named).map(ty).collect(), precisions)
}

fn is_float_load(graph: &Graph, node: Node, observer: &Observer<'_>) -> bool {
    let &Op::Load(array, _) = &graph[node] else { return false };
    let ty = observer.array(array).ty;
    ty.is_expansion || ty.element.bounds().is_none()
}

/// The integers that stay `F32`s: they are read as those, and an `F32` holds all that is made of them.
fn floats(known: Known<'_>, users: &[Nodes], observer: &Observer<'_>) -> Vec<bool> {
    let graph = known.graph;
    let mut floats = vec![false; graph.ops.len()];
    let mut pending: Vec<_> =
        graph.nodes().filter(|&it| is_float_load(graph, it, observer)).collect();
    while let Some(node) = pending.pop() {
        let holds = known.fact(node).integer && known.fact(node).wide().is_none();
        let from_wide =
            || ingredients(graph, node).iter().any(|&it| known.fact(it).wide().is_some());
        if holds && !floats[node.index()] && !from_wide() {
            floats[node.index()] = true;
            pending.extend(&users[node.index()]);
        }
    }
    floats
}

/// Starts from every node being exact, and lowers them until all claims hold.
fn precisions(
    known: Known<'_>,
    demands: &[Demand],
    wide: &[bool],
    users: &[Nodes],
    observer: &Observer<'_>,
) -> Vec<Precision> {
    let graph = known.graph;
    let mut precisions = vec![Precision::Exact; graph.ops.len()];
    let mut pending: Vec<Node> = graph.nodes().rev().collect();
    while let Some(node) = pending.pop() {
        let (fact, demand) = (known.fact(node), demands[node.index()]);
        if wide[node.index()] || fact.only().is_some() || graph.constant(node).is_some() {
            continue;
        }
        let all = |least| ingredients(graph, node).iter().all(|it| precisions[it.index()] >= least);
        // These take much more to be exact than to be near.
        let is_costly = is_float_load(graph, node, observer)
            || matches!(graph[node], Op::Library(Intrinsic::Pow, _));
        let is_wanted = demand.low || demand.value >= Accuracy::Whole || !is_costly;
        let fits = fact.integer_type().is_some() && is_wanted && !known.is_signed(node, demand);
        let holds = fact.integer && (fact.wide().is_none() || fits);
        let clamped = holds && !fact.is_large() && known.chooses(node);
        let precision = match (known.wraps(node), holds) {
            // Its operand is then exact wherever it is small enough to be chosen.
            _ if clamped && demand != Demand::default() => Precision::Exact,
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
