//! Picks each node's machine type, from its fact and the demand on it.

use percell_core::ir::{Intrinsic, Type};
use percell_signature::Observer;

use super::demand::Accuracy;
use super::{Demand, Fact, Known, value_operands};
use crate::graph::{Graph, Node, Nodes, Op};

/// How much of an integer's true value its machine form has.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Exactness {
    Rounded,
    /// An `F32`, and the exact low bits as an `I32` beside it.
    LowBits,
    Exact,
}

/// Each node's type and exactness. The nodes in `doubled` are `F64`s whatever they hold.
pub fn types(
    known: Known<'_>,
    demands: &[Demand],
    doubled: &[Node],
    observer: &Observer<'_>,
) -> (Vec<Type>, Vec<Exactness>) {
    let graph = known.graph;
    let mut users = vec![Nodes::new(); graph.ops.len()];
    for node in graph.nodes() {
        value_operands(graph, node).into_iter().for_each(|it| users[it.index()].push(node));
    }
    let mut wide: Vec<_> = graph.nodes().map(|it| known.is_wide(it, demands[it.index()])).collect();
    doubled.iter().for_each(|it| wide[it.index()] = true);
    let (exactness, floats) = match graph.double {
        true => (vec![Exactness::Exact; graph.ops.len()], vec![false; graph.ops.len()]),
        false => {
            (exactness(known, demands, &wide, &users, observer), floats(known, &users, observer))
        }
    };
    let ty = |node: Node| match (known.fact(node), exactness[node.index()]) {
        _ if wide[node.index()] => Type::F64,
        (Fact { boolean: true, .. }, _) => Type::Bool,
        (fact, Exactness::Exact)
            if let Some(ty) = fact.integer_type()
                && !floats[node.index()]
                && !known.is_signed(node, demands[node.index()]) =>
        {
            ty
        }
        _ if graph.double => Type::F64,
        _ => Type::F32,
    };
    // A refined node has the float type of the node that it renames.
    let named = |node| {
        if ty(node).is_float() && ty(graph.root(node)).is_float() { graph.root(node) } else { node }
    };
    (graph.nodes().map(named).map(ty).collect(), exactness)
}

fn is_float_load(graph: &Graph, node: Node, observer: &Observer<'_>) -> bool {
    let &Op::Load(array, _) = &graph[node] else { return false };
    let ty = observer.array(array).ty;
    ty.is_expansion || ty.element.bounds().is_none()
}

/// The integers that stay `F32`s, since they are loaded as floats and never outgrow one.
fn floats(known: Known<'_>, users: &[Nodes], observer: &Observer<'_>) -> Vec<bool> {
    let graph = known.graph;
    let mut floats = vec![false; graph.ops.len()];
    let mut pending: Vec<_> =
        graph.nodes().filter(|&it| is_float_load(graph, it, observer)).collect();
    while let Some(node) = pending.pop() {
        let holds = known.fact(node).integer && known.fact(node).wide().is_none();
        let from_wide =
            || value_operands(graph, node).iter().any(|&it| known.fact(it).wide().is_some());
        if holds && !floats[node.index()] && !from_wide() {
            floats[node.index()] = true;
            pending.extend(&users[node.index()]);
        }
    }
    floats
}

/// Each node's exactness. All start as exact, and each is lowered until its operands support it.
fn exactness(
    known: Known<'_>,
    demands: &[Demand],
    wide: &[bool],
    users: &[Nodes],
    observer: &Observer<'_>,
) -> Vec<Exactness> {
    let graph = known.graph;
    let mut exactness = vec![Exactness::Exact; graph.ops.len()];
    let mut pending: Vec<Node> = graph.nodes().rev().collect();
    while let Some(node) = pending.pop() {
        let (fact, demand) = (known.fact(node), demands[node.index()]);
        if wide[node.index()] || fact.only().is_some() || graph.constant(node).is_some() {
            continue;
        }
        let all = |min| value_operands(graph, node).iter().all(|it| exactness[it.index()] >= min);
        // A load of floats or a power costs far more exact than rounded, so it is exact only on demand.
        let is_costly = is_float_load(graph, node, observer)
            || matches!(graph[node], Op::Library(Intrinsic::Pow, _));
        let is_wanted = demand.low || demand.value >= Accuracy::Whole || !is_costly;
        let fits = fact.integer_type().is_some() && is_wanted && !known.is_signed(node, demand);
        let holds = fact.integer && (fact.wide().is_none() || fits);
        let clamped = holds && !fact.is_large() && known.chooses(node);
        let new = match (known.wraps(node), holds) {
            // A clamp to a small range is exact: its operand is chosen only where it is small, and
            // so exact.
            _ if clamped && demand != Demand::default() => Exactness::Exact,
            _ if matches!(graph[node], Op::Refined(_)) && all(Exactness::Exact) => Exactness::Exact,
            (true, true) if all(Exactness::LowBits) => Exactness::Exact,
            (true, false) if all(Exactness::LowBits) => Exactness::LowBits,
            (false, true) if all(Exactness::Exact) => Exactness::Exact,
            _ => Exactness::Rounded,
        };
        if new < exactness[node.index()] {
            exactness[node.index()] = new;
            pending.extend(&users[node.index()]);
        }
    }
    exactness
}
