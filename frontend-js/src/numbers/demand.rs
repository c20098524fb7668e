//! Works backward from the uses that need an integer's every bit, to what must be kept for them.
//!
//! Arithmetic that outgrows 32 bits is done in `f32`, unless such a use demands more. Then it is
//! done in doubles, as JavaScript does it, or where that is enough, *split*: in `f32` for its size
//! and in wrapping integers for its low bits.

use super::Fact;
use crate::graph::{self, Action, Binary, Graph, Node, Op, Unary, power_of_two};
use crate::signature::Observer;
use percell_core::ir::Intrinsic;

/// Up to here a double doesn't round, so wrapping arithmetic gives the same low bits.
pub const F64_EXACT: f64 = (1u64 << 53) as f64;
/// Up to here an `f32` is near enough to tell whether the low bits are the whole number.
const SPLIT_INDEX: f64 = (1u64 << 48) as f64;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Demand {
    /// Its low 32 bits.
    pub low: bool,
    /// Its value whenever that is within 2^24, as for an index into an array no larger.
    pub small: bool,
    /// Its value.
    pub exact: bool,
}

impl Demand {
    const NONE: Self = Self { low: false, small: false, exact: false };
    const LOW: Self = Self { low: true, ..Self::NONE };
    const SMALL: Self = Self { small: true, ..Self::NONE };
    const EXACT: Self = Self { exact: true, ..Self::NONE };

    fn or(self, other: Self) -> Self {
        Self {
            low: self.low | other.low,
            small: self.small | other.small,
            exact: self.exact | other.exact,
        }
    }
}

/// A graph with its facts.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub graph: &'a Graph,
    pub facts: &'a [Fact],
}

impl Known<'_> {
    pub fn fact(self, node: Node) -> Fact {
        self.facts[node.index()]
    }

    /// Whether the node's low bits follow from its operands' low bits.
    pub fn wraps(self, node: Node) -> bool {
        let ring = match self.graph[node] {
            Op::Binary(op, ..) => matches!(op, Binary::Add | Binary::Subtract | Binary::Multiply),
            Op::Unary(op, _) => op == Unary::Negate || op.rounds(),
            ref op => matches!(op, Op::Refined(_)),
        };
        ring && self.fact(node).certain().is_some_and(|it| it.magnitude() <= F64_EXACT)
    }

    /// For a remainder that just keeps the dividend's low bits, their mask.
    pub fn mask(self, node: Node) -> Option<u32> {
        let Op::Binary(Binary::Remainder, a, b) = self.graph[node] else { return None };
        let modulus = self.fact(b).only().filter(|&it| power_of_two(it) && it <= 2f64.powi(32))?;
        self.fact(a)
            .certain()
            .filter(|it| it.min >= 0.0 && it.max.is_finite())
            .map(|_| (modulus - 1.0) as u32)
    }

    /// Whether comparing two nodes as `f32`s might confuse two different integers.
    pub fn compare_exactly(self, a: Node, b: Node) -> bool {
        let bounded = |node| self.fact(node).magnitude() <= F64_EXACT;
        let large = |node| self.fact(node).integer && self.fact(node).is_large();
        // One may be unbounded, as a running minimum that starts at `Infinity` is.
        let near =
            |node, other| bounded(node) || (bounded(other) && self.fact(node).only().is_none());
        large(a) && large(b) && near(a, b) && near(b, a)
    }

    /// Whether a node must be a double to meet a demand.
    pub fn is_wide(self, node: Node, demand: Demand) -> bool {
        let fact = self.fact(node);
        let rounded = matches!(self.graph[node], Op::Library(..) | Op::Unary(Unary::Fround, _));
        if rounded || !fact.is_large() || fact.integer_type().is_some() {
            return false;
        }
        let splits = self.wraps(node);
        demand.exact
            || (demand.low && !splits)
            || (demand.small
                && fact.integer
                && !self.chooses(node)
                && !(splits && fact.magnitude() <= SPLIT_INDEX))
    }

    /// Whether the node is small only if the operand that it stands for is.
    pub fn chooses(self, node: Node) -> bool {
        match self.graph[node] {
            Op::Binary(op, ..) => matches!(op, Binary::Min | Binary::Max),
            Op::Unary(op, _) => op == Unary::Abs || op.rounds(),
            Op::Leaf(_) | Op::Load(..) | Op::Library(..) | Op::Quotient(..) => false,
            Op::Native(..) | Op::Check(..) => false,
            Op::Phi(_) | Op::Memory(..) | Op::Read { .. } | Op::Select(..) | Op::Refined(_) => true,
        }
    }

    /// What a node needs of the operands that make up its value, to meet a demand on itself.
    fn passed_on(self, node: Node, demand: Demand) -> Demand {
        let fact = self.fact(node);
        if self.is_wide(node, demand) {
            Demand::EXACT
        } else if !fact.integer || demand == Demand::NONE {
            Demand::NONE
        } else if self.chooses(node) && (!fact.is_large() || demand == Demand::SMALL) {
            Demand::SMALL
        } else if self.wraps(node) {
            Demand { low: true, small: demand.small && fact.integer_type().is_none(), exact: false }
        } else {
            Demand::EXACT
        }
    }

    fn of_index(self, index: Node, large_array: bool) -> Demand {
        let root = self.graph.root(index);
        let split =
            self.wraps(root) && !self.chooses(root) && self.fact(root).magnitude() <= SPLIT_INDEX;
        if large_array && !split { Demand::EXACT } else { Demand::SMALL }
    }
}

pub fn demands(known: Known<'_>, live: &[bool], observer: &Observer<'_>) -> Vec<Demand> {
    let graph = known.graph;
    let mut pending: Vec<(Node, Demand)> = Vec::new();
    graph::walk(&graph.steps, &mut |step| {
        if let Action::Write { index, .. } = step.action {
            pending.push((index, Demand::SMALL));
        }
    });
    for node in graph.nodes().filter(|it| live[it.index()]) {
        let demand = match graph[node] {
            Op::Binary(op, ..) if op.is_bitwise() || known.mask(node).is_some() => Demand::LOW,
            Op::Unary(Unary::LeadingZeros, _) | Op::Library(Intrinsic::Random, _) => Demand::LOW,
            Op::Binary(Binary::Remainder, ..) | Op::Quotient(..) => Demand::EXACT,
            Op::Binary(op, a, b) if op.is_comparison() && known.compare_exactly(a, b) => {
                Demand::EXACT
            }
            Op::Load(array, ref indices) => {
                let large = observer.array(array).large;
                pending.extend(indices.iter().map(|&it| (it, known.of_index(it, large))));
                continue;
            }
            Op::Read { index, .. } => {
                pending.push((index, Demand::SMALL));
                continue;
            }
            _ => continue,
        };
        pending.extend(graph[node].operands().into_iter().map(|it| (it, demand)));
    }

    let mut demands = vec![Demand::NONE; graph.ops.len()];
    while let Some((node, added)) = pending.pop() {
        let demand = demands[node.index()].or(added);
        if std::mem::replace(&mut demands[node.index()], demand) != demand {
            let passed = known.passed_on(node, demand);
            pending.extend(super::ingredients(graph, node).into_iter().map(|it| (it, passed)));
        }
    }
    demands
}
