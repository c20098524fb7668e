//! The facts that come from the call: of arguments, lengths, coordinates and loads.
//!
//! Each question narrows the calls that the module serves, so only those that matter are asked.

use percell_core::ir::{Intrinsic, NativeType};

use super::{Fact, Interval};
use crate::graph::{Binary, Graph, Leaf, Node, Op, Unary};
use crate::signature::{Extent, Observer, Outline};

pub fn facts(graph: &Graph, live: &[bool], observer: &mut Observer<'_>) -> Vec<Option<Fact>> {
    let wholeness_matters = wholeness_matters(graph, live, observer);
    let fact = |node: Node| {
        let leaf = match graph[node] {
            Op::Leaf(leaf) => leaf,
            Op::Load(array, _) => return Some(element(observer, array)),
            Op::Native(ref native, ..) => return Some(returned(native.result)),
            _ => return None,
        };
        Some(match leaf {
            Leaf::Number(bits) => Fact::constant(f64::from_bits(bits)),
            Leaf::Boolean(truth) => {
                Fact { boolean: true, ..Fact::constant(u8::from(truth).into()) }
            }
            _ if !live[node.index()] => Fact::FLOAT,
            Leaf::Cell(axis) => Fact::integer(Interval::new(
                0.0,
                observer.extent_class(Extent::Size(axis)).max - 1.0,
            )),
            Leaf::Size(axis) => Fact::integer(observer.extent_class(Extent::Size(axis))),
            Leaf::Length(array, dimension) => {
                Fact::integer(observer.extent_class(Extent::Length(array, dimension)))
            }
            Leaf::Scalar(position) => match observer.outline(position) {
                Outline::Boolean => Fact::BOOLEAN,
                _ if wholeness_matters[node.index()] => {
                    observer.whole_class(position).map_or(Fact::FLOAT, Fact::integer)
                }
                _ => Fact::FLOAT,
            },
        })
    };
    graph.nodes().map(fact).collect()
}

fn returned(ty: NativeType) -> Fact {
    match ty {
        NativeType::Bool => Fact::BOOLEAN,
        NativeType::Int => Fact::integer(Interval::I32),
        NativeType::Floats(_) => Fact::FLOAT,
    }
}

fn element(observer: &Observer<'_>, array: usize) -> Fact {
    let bounds = observer.array(array).ty.element().bounds();
    bounds.map_or(Fact::FLOAT, |(min, max)| Fact::integer(Interval::new(min as f64, max as f64)))
}

/// The nodes that have a use in which an integer would do better than its `f32`.
fn wholeness_matters(graph: &Graph, live: &[bool], observer: &Observer<'_>) -> Vec<bool> {
    // Nodes that are floats whatever the arguments are. Operands come before their users, phis aside.
    let mut float = vec![false; graph.ops.len()];
    let is_float = |float: &[bool], node| float[graph.root(node).index()];
    for node in graph.nodes() {
        float[node.index()] = match graph[node] {
            Op::Leaf(Leaf::Number(bits)) => Fact::constant(f64::from_bits(bits)).range.is_none(),
            Op::Load(array, _) => element(observer, array).range.is_none(),
            Op::Library(function, _) => function != Intrinsic::Pow,
            Op::Native(ref native, ..) => returned(native.result).range.is_none(),
            Op::Unary(Unary::Sqrt, _) => true,
            Op::Unary(Unary::Negate | Unary::Abs, a) => is_float(&float, a),
            Op::Binary(
                Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide,
                a,
                b,
            ) => is_float(&float, a) || is_float(&float, b),
            _ => false,
        };
    }
    let mut matters = vec![false; graph.ops.len()];
    for node in graph.nodes().filter(|it| live[it.index()]) {
        match graph[node] {
            Op::Unary(..) | Op::Binary(..) | Op::Library(..) if float[node.index()] => {}
            Op::Refined(_) | Op::Native(..) | Op::Check(..) => {}
            Op::Binary(op, a, b)
                if op.is_comparison() && (is_float(&float, a) || is_float(&float, b)) => {}
            ref op => {
                op.operands().into_iter().for_each(|it| matters[graph.root(it).index()] = true)
            }
        }
    }
    matters
}
