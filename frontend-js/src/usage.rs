//! How a kernel uses its grid and its arrays, for a caller that has to choose a size or a rank.

use percell_core::data::MAX_RANK;
use percell_core::ir::{Intrinsic, Output};

use crate::evaluate::Kernel;
use crate::graph::{Binary, Graph, Leaf, Node, Op, Unary};

/// What one kind of call makes of a kernel's grid and arrays.
#[derive(Clone, Debug)]
pub struct Usage {
    /// Whether it reads the cell's coordinate along each axis.
    pub coordinates: [bool; 3],
    /// Whether the size along each axis shows in any other way.
    pub sizes: [bool; 3],
    /// Whether it draws.
    pub draws: bool,
    /// The indices that move along just one axis.
    pub walks: Vec<Walk>,
    /// For each position in the call, what becomes of its elements.
    pub elements: Vec<ElementUse>,
    /// For each position, the indices that are fixed and past the first, so that a length of 1 won't do.
    pub several: Vec<[bool; MAX_RANK]>,
}

/// An index into an array that depends on one coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Walk {
    /// The coordinate's axis.
    pub axis: usize,
    /// The array's position in the call.
    pub position: usize,
    /// The dimension that it indexes, unless it counts through all the elements.
    pub dimension: Option<usize>,
    /// Whether it is the coordinate itself, give or take an offset.
    pub is_direct: bool,
}

/// The most that is done with an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ElementUse {
    /// None is read.
    None,
    /// They are only returned, as rows could be too.
    Returned,
    /// They are computed with.
    Numbers,
}

impl Usage {
    /// `ranks` has each array's.
    pub(crate) fn of(Kernel { graph, end, outputs }: &Kernel, ranks: &[usize]) -> Self {
        let (live, axes) = (graph.live(&graph.phis[end.0]), axes(graph));
        let mut usage = Self {
            coordinates: [false; 3],
            sizes: [false; 3],
            draws: outputs[0] == Output::Pixel,
            walks: Vec::new(),
            elements: vec![ElementUse::None; ranks.len()],
            several: vec![[false; MAX_RANK]; ranks.len()],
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
                        let dimension = (indices.len() == ranks[position]).then_some(dimension);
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
