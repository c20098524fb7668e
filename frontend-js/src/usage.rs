//! Finds how a kernel uses its grid and its arrays.

use percell_core::data::MAX_RANK;
use percell_core::ir::{Intrinsic, Output};
use percell_signature::{ElementUse, Observer, Usage, Walk};

use crate::evaluate::Kernel;
use crate::graph::{Binary, Graph, Leaf, Node, Op, Unary};

pub fn usage(Kernel { graph, end, outputs, .. }: &Kernel, observer: &Observer<'_>) -> Usage {
    let (live, axes) = (graph.live(&graph.phis[end.0]), axes(graph));
    let mut usage = Usage {
        coordinates: [false; 3],
        sizes: [false; 3],
        draws: outputs[0] == Output::Pixel,
        walks: Vec::new(),
        elements: vec![ElementUse::None; observer.count()],
        several: vec![[false; MAX_RANK]; observer.count()],
    };
    let computed_with = computed_with(graph, &live, &graph.phis[end.0]);
    for node in graph.nodes().filter(|it| live[it.index()]) {
        match graph[node] {
            Op::Leaf(Leaf::Cell(axis)) => usage.coordinates[axis as usize] = true,
            Op::Leaf(Leaf::Size(axis)) => usage.sizes[axis as usize] = true,
            Op::Library(Intrinsic::Random, _) => usage.sizes = [true; 3],
            Op::Load(position, ref indices) => {
                let used = if computed_with[node.index()] {
                    ElementUse::Numbers
                } else {
                    ElementUse::Returned
                };
                usage.elements[position] = usage.elements[position].max(used);
                for (dimension, &index) in indices.iter().enumerate() {
                    usage.several[position][dimension] |=
                        graph.constant(index).is_some_and(|it| it >= 1.0);
                    let Some(axis) = (0..3).find(|it| axes[index.index()] == 1 << it) else {
                        continue;
                    };
                    let rank = usize::from(observer.array(position).rank);
                    let dimension = (indices.len() == rank).then_some(dimension);
                    let walk = Walk {
                        axis,
                        position,
                        dimension,
                        is_direct: is_direct(graph, &axes, index),
                    };
                    if !usage.walks.contains(&walk) {
                        usage.walks.push(walk);
                    }
                }
            }
            _ => {}
        }
    }
    usage
}

/// For each node, a bit for each axis whose coordinate it is computed from, other than through a load.
fn axes(graph: &Graph) -> Vec<u8> {
    let mut axes = vec![0; graph.ops.len()];
    for node in graph.nodes() {
        axes[node.index()] = match graph[node] {
            Op::Leaf(Leaf::Cell(axis)) => 1 << axis as u8,
            Op::Load(..) => 0,
            ref op => op.operands().iter().fold(0, |bits, it| bits | axes[it.index()]),
        };
    }
    axes
}

fn is_direct(graph: &Graph, axes: &[u8], mut index: Node) -> bool {
    loop {
        index = match graph[index] {
            Op::Leaf(Leaf::Cell(_)) => return true,
            Op::Unary(Unary::Trunc, a) => a,
            Op::Binary(Binary::Add | Binary::Subtract, a, b) if axes[b.index()] == 0 => a,
            Op::Binary(Binary::Add, a, b) if axes[a.index()] == 0 => b,
            _ => return false,
        };
    }
}

/// The nodes that are used for more than to be the kernel's only result.
fn computed_with(graph: &Graph, live: &[bool], results: &[Node]) -> Vec<bool> {
    let mut pending = if results.len() > 1 { results.to_vec() } else { Vec::new() };
    for node in graph.nodes().filter(|it| live[it.index()]) {
        match graph[node] {
            Op::Phi(_) => {}
            Op::Select(condition, ..) => pending.push(condition),
            ref op => pending.extend(op.operands()),
        }
    }
    let mut used = vec![false; graph.ops.len()];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut used[node.index()], true) {
            pending.extend(graph[node].operands());
        }
    }
    used
}
