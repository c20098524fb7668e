//! Finds which arguments the kernel could tell apart from their nearest floats.
//!
//! Asking whether a scalar is whole means a program for each answer, and asking about an array's
//! elements means a scan of them. So neither is asked of a value that meets a fraction at once.

use percell_core::ir::Intrinsic;

use super::{F32_EXACT, Fact, rounding};
use crate::graph::{self, Action, Binary, Graph, Node, Nodes, Op, Unary, power_of_two};

/// What becomes of a node's value, if it is whole.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Uses {
    /// It is an index, or is tested, in a way that is exact for any `f32`.
    pub read: bool,
    /// It is returned, or meets another number that may be whole.
    pub kept: bool,
    /// It is an operand of a sum or a product that may be whole.
    pub mixed: bool,
    /// It is an operand of `%`, of a floored division or of a bitwise operator.
    pub hashed: bool,
    /// It may fit an `f32` and still lead to a number that doesn't: a sum, a product or a power of
    /// it is hashed, or it is the dividend of a floored division.
    pub widened: bool,
    pub divisor: bool,
}

impl Uses {
    const NONE: Self = Self {
        read: false,
        kept: false,
        mixed: false,
        hashed: false,
        widened: false,
        divisor: false,
    };
    const READ: Self = Self { read: true, ..Self::NONE };
    const KEPT: Self = Self { kept: true, ..Self::READ };
    const HASHED: Self = Self { hashed: true, ..Self::READ };

    pub fn or(self, other: Self) -> Self {
        Self {
            read: self.read | other.read,
            kept: self.kept | other.kept,
            mixed: self.mixed | other.mixed,
            hashed: self.hashed | other.hashed,
            widened: self.widened | other.widened,
            divisor: self.divisor | other.divisor,
        }
    }
}

/// Each node's uses, going by the leaves and loads that are `known` so far.
pub fn uses(graph: &Graph, live: &[bool], results: &[Node], known: &[Option<Fact>]) -> Vec<Uses> {
    let floats = floats(graph, known);
    let is_float = |node: Node| floats[graph.root(node).index()];
    let is_small =
        |node| graph.constant(node).is_some_and(|it| it.abs() < F32_EXACT && it.fract() == 0.0);
    // The numbers that a rounding is computed from, unless one is a float.
    let plain_ends = |operands: &[Node]| {
        let ends: Nodes = operands.iter().flat_map(|&it| rounding::ends(graph, it)).collect();
        ends.iter().all(|&it| !is_float(it) || matches!(graph[it], Op::Leaf(_))).then_some(ends)
    };
    let of_rounded_float = |operands: &[Node]| {
        let ends = operands.iter().any(|&it| is_float(it)).then(|| plain_ends(operands));
        ends.flatten().into_iter().flatten().map(|it| (it, Uses::KEPT))
    };

    let mut pending: Vec<_> = results.iter().map(|&it| (it, Uses::KEPT)).collect();
    graph::walk(&graph.instructions, &mut |instruction| match instruction.action {
        Action::Write { memory, index, .. } if live[memory.index()] => {
            pending.push((index, Uses::READ));
        }
        _ => {}
    });
    for node in graph.nodes().filter(|&it| live[it.index()] && !is_float(it)) {
        match graph[node] {
            Op::Binary(op, a, b) if op.is_comparison() => {
                let sides = [(a, b), (b, a)].into_iter();
                // How a scalar is compared depends on whether it is whole.
                let is_scalar = |it| matches!(graph[graph.root(it)], Op::Leaf(_));
                let is_element = |it| matches!(graph[graph.root(it)], Op::Load(..));
                let exact = sides.filter(|&(it, other)| {
                    (!is_float(other) || is_element(other)) && (is_scalar(it) || !is_small(other))
                });
                pending.extend(exact.map(|(it, _)| (it, Uses::KEPT)));
                let is_quotient =
                    |&it: &Node| matches!(graph[graph.root(it)], Op::Binary(Binary::Divide, ..));
                let quotients = [a, b].into_iter().filter(is_quotient);
                pending.extend(
                    quotients.filter(|_| !is_float(a) && !is_float(b)).map(|it| (it, Uses::READ)),
                );
            }
            Op::Binary(Binary::Remainder, a, b) | Op::Quotient(_, a, b) => {
                let operand = Uses::HASHED.or(Uses::KEPT);
                let scales = graph.constant(b).is_some_and(|it| power_of_two(it.abs()));
                let widened = matches!(graph[node], Op::Quotient(..)) && !is_float(b) && !scales;
                pending.push((a, Uses { widened, ..operand }));
                pending.push((b, Uses { divisor: true, ..operand }));
                if matches!(graph[node], Op::Quotient(..)) {
                    pending.extend(of_rounded_float(&[a, b]));
                }
            }
            Op::Unary(op, a) if op.rounds() => {
                let counted = rounding::logarithm(graph, node).map(|it| it.1);
                // A factor says how large the result is, even beside a float.
                let is_product = matches!(graph[a], Op::Binary(Binary::Multiply, ..));
                let factors = || is_product.then(|| graph[a].operands());
                let asked = plain_ends(&[a]).or_else(factors).unwrap_or_default();
                pending.extend(asked.into_iter().chain(counted).map(|it| (it, Uses::KEPT)));
            }
            Op::Binary(op, a, b) if op.is_bitwise() => {
                pending.extend([a, b].map(|it| (it, Uses::HASHED)));
                pending.extend([a, b].into_iter().flat_map(|it| of_rounded_float(&[it])));
            }
            Op::Unary(Unary::LeadingZeros, a) => pending.push((a, Uses::HASHED)),
            Op::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, a, b) => {
                pending.extend([a, b].map(|it| (it, Uses { mixed: true, ..Uses::KEPT })));
            }
            _ => {}
        }
    }
    for node in graph.nodes().filter(|it| live[it.index()]) {
        match graph[node] {
            Op::Load(_, ref indices) | Op::Missing(_, ref indices) => {
                pending.extend(indices.iter().map(|&it| (it, Uses::READ)));
            }
            Op::Read { index, .. } => pending.push((index, Uses::READ)),
            _ => {}
        }
    }

    let mut uses = vec![Uses::NONE; graph.ops.len()];
    while let Some((node, added)) = pending.pop() {
        let all = uses[node.index()].or(added);
        if std::mem::replace(&mut uses[node.index()], all) == all || is_float(node) {
            continue;
        }
        let mixed = Uses { widened: all.hashed || all.widened, ..all };
        let passed = match graph[node] {
            Op::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, ..) => mixed,
            Op::Library(Intrinsic::Pow, ref operands) => {
                pending.extend(operands.iter().map(|&it| (it, mixed.or(Uses::KEPT))));
                continue;
            }
            // The quotient of two `f32`s is rounded once, whatever they are.
            Op::Binary(Binary::Divide, ..) => Uses { kept: all.mixed || all.hashed, ..all },
            _ => all,
        };
        pending.extend(super::value_operands(graph, node).into_iter().map(|it| (it, passed)));
    }
    uses
}

/// The nodes that are floats whatever the rest is. Operands come before their users, phis aside.
fn floats(graph: &Graph, known: &[Option<Fact>]) -> Vec<bool> {
    let mut floats = vec![false; graph.ops.len()];
    for node in graph.nodes() {
        let is_float = |node| floats[graph.root(node).index()];
        floats[node.index()] = match graph[node] {
            Op::Library(Intrinsic::Pow, ref operands) => operands.iter().copied().any(is_float),
            Op::Library(..) | Op::Unary(Unary::Sqrt, _) => true,
            Op::Unary(Unary::Negate | Unary::Abs, a) => is_float(a),
            Op::Binary(
                Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide,
                a,
                b,
            ) => is_float(a) || is_float(b),
            _ => known[node.index()] == Some(Fact::FLOAT),
        };
    }
    floats
}
