//! Finds the roundings that an `f32` would get wrong because it lacks an integer's digits.
//!
//! In `Math.round(time / 300000)`, `Math.floor(cents * 1.0825)` and `Math.floor(Math.sqrt(n))` a whole
//! number goes in and another comes out, so what lies between is done in doubles if the first is wide.
//! A bitwise operator rounds its operands too.

use percell_core::ir::Intrinsic;

use super::{F32_EXACT, F64_EXACT, Fact, Origin};
use crate::graph::{Binary, Graph, Node, Nodes, Op, Unary};

/// How many operations may lie between the integer and the rounding.
const DEPTH: usize = 4;

/// Whether an operation may lie between the integer and the rounding.
pub fn is_link(op: &Op) -> bool {
    use Binary::{Add, Divide, Multiply, Remainder, Subtract};
    matches!(
        op,
        Op::Binary(Add | Subtract | Multiply | Divide | Remainder, ..) | Op::Unary(Unary::Sqrt, _)
    )
}

/// The nodes that a rounded `operand` may be computed from.
pub fn ends(graph: &Graph, operand: Node) -> Nodes {
    let step = |nodes: Nodes, _| {
        let before =
            |it: Node| if is_link(&graph[it]) { graph[it].operands() } else { [it][..].into() };
        nodes.into_iter().flat_map(before).collect()
    };
    (0..DEPTH).fold([operand][..].into(), step)
}

/// How large a rounded `operand` gets, if it must be a double.
pub fn doubled_size(
    graph: &Graph,
    operand: Node,
    of: &impl Fn(Node) -> Option<Fact>,
) -> Option<f64> {
    let (size, is_wide) =
        size(graph, operand, DEPTH, of).filter(|_| is_fraction(graph, operand, of))?;
    is_wide.then_some(size.min(F64_EXACT))
}

/// How large a rounded quotient gets, if its operands are fractions that must be doubles.
pub fn doubled_quotient_size(
    graph: &Graph,
    [a, b]: [Node; 2],
    of: &impl Fn(Node) -> Option<Fact>,
) -> Option<f64> {
    let has_fraction = is_fraction(graph, a, of) || is_fraction(graph, b, of);
    let inner = |it| size(graph, it, DEPTH - 1, of).filter(|_| has_fraction);
    let (dividend, divisor) = (inner(a)?, inner(b)?);
    (dividend.1 || divisor.1).then_some((dividend.0 / least_size(graph, b, of(b)?)).min(F64_EXACT))
}

/// How small a divisor is taken to get.
fn least_size(graph: &Graph, divisor: Node, fact: Fact) -> f64 {
    let whole = fact.certain().map(|it| it.abs().min.max(1.0));
    graph.constant(divisor).map(f64::abs).or(whole).unwrap_or(F32_EXACT.recip())
}

/// Whether a node is a link that may have a fraction.
fn is_fraction(graph: &Graph, node: Node, of: &impl Fn(Node) -> Option<Fact>) -> bool {
    is_link(&graph[node]) && of(node).is_some_and(|it| !it.integer)
}

/// A node's size and whether it comes from a wide integer, if it comes from no fraction but scalars.
fn size(
    graph: &Graph,
    node: Node,
    depth: usize,
    of: &impl Fn(Node) -> Option<Fact>,
) -> Option<(f64, bool)> {
    let (fact, inner) = (of(node)?, |it| size(graph, it, depth.checked_sub(1)?, of));
    let of_two = |a, b, size: &dyn Fn(f64, f64) -> f64| {
        inner(a).zip(inner(b)).map(|(a, b)| (size(a.0, b.0), a.1 || b.1))
    };
    let size = match graph[node] {
        Op::Leaf(_) => {
            let size = fact.range.map_or(F32_EXACT, |it| it.magnitude());
            Some((graph.constant(node).map_or(size, f64::abs), false))
        }
        _ if fact.integer => {
            Some((fact.magnitude(), fact.is_large() && fact.origin == Origin::Integer))
        }
        Op::Binary(Binary::Add | Binary::Subtract, a, b) => of_two(a, b, &|a, b| a + b),
        Op::Binary(Binary::Multiply, a, b) => of_two(a, b, &|a, b| a * b),
        Op::Binary(Binary::Divide, a, b) => {
            let min = least_size(graph, b, of(b)?);
            of_two(a, b, &|a, _| a / min)
        }
        Op::Unary(Unary::Sqrt, a) => inner(a).map(|(size, is_wide)| (size.sqrt(), is_wide)),
        Op::Binary(Binary::Remainder, a, b) => of_two(a, b, &f64::min),
        _ => None,
    };
    // What is probably a wide integer, such as `2 ** n` or `n * (n + 1) / 2`, counts as one.
    size.or((fact.wide() == Some(Origin::Integer)).then(|| (fact.magnitude(), true)))
}

/// For a logarithm that is rounded up or down, as to count digits: its base and its operand.
pub fn logarithm(graph: &Graph, node: Node) -> Option<(f64, Node)> {
    let Op::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc, operand) = graph[node] else {
        return None;
    };
    match graph[operand] {
        Op::Library(Intrinsic::Log2, ref operands) => Some((2.0, operands[0])),
        Op::Library(Intrinsic::Log10, ref operands) => Some((10.0, operands[0])),
        _ => None,
    }
    .filter(|_| !graph.double)
}
