//! Works backward from each use of a number, to how much of it must be kept.
//!
//! Integer arithmetic that outgrows 32 bits is done in doubles, as JavaScript does it, unless its uses
//! can't tell. Then it is done in `f32`, or *split*: in `f32` for its size and in wrapping integers for
//! its low bits.

use percell_core::ir::Intrinsic;
use percell_signature::Observer;

use super::transfer::scales;
use super::{F32_EXACT, F64_EXACT, Fact, Origin, rounding};
use crate::graph::{self, Action, Binary, Check, Graph, Node, Op, Unary, power_of_two};

/// Up to this magnitude, a split number's `f32` is near enough to tell whether its low 32 bits are
/// all of it.
const SPLIT_INDEX: f64 = (1u64 << 48) as f64;

/// How much of a number's value a use needs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Accuracy {
    #[default]
    None,
    /// What an `f32` holds of it, as for arithmetic with a fraction.
    Near,
    /// All of it if it is whole by more than chance, as for a result.
    Whole,
    /// All of it, as for `%`.
    Exact,
    /// All of a fraction too. See [`rounding`].
    Double,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Demand {
    /// Its low 32 bits.
    pub low: bool,
    /// Its value whenever that is within 2^24, as for an index into an array no larger.
    pub small: bool,
    /// The sign of a zero.
    pub sign: bool,
    pub value: Accuracy,
}

impl Demand {
    const NONE: Self = Self { low: false, small: false, sign: false, value: Accuracy::None };
    const LOW: Self = Self { low: true, ..Self::NONE };
    const SMALL: Self = Self { small: true, ..Self::NONE };
    pub const NEAR: Self = Self { value: Accuracy::Near, ..Self::NONE };
    pub const WHOLE: Self = Self { value: Accuracy::Whole, ..Self::NONE };
    const EXACT: Self = Self { value: Accuracy::Exact, ..Self::NONE };
    const DOUBLE: Self = Self { value: Accuracy::Double, ..Self::NONE };
    const SIGNED: Self = Self { sign: true, ..Self::NONE };

    pub fn is_of_value(self) -> bool {
        self.value > Accuracy::None
    }

    fn or(self, other: Self) -> Self {
        Self {
            low: self.low | other.low,
            small: self.small | other.small,
            sign: self.sign | other.sign,
            value: self.value.max(other.value),
        }
    }
}

/// A graph with its facts.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub graph: &'a Graph,
    pub facts: &'a [Fact],
    /// Whether each node depends on itself, through a loop or a local array.
    pub cyclic: &'a [bool],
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
        let dividend = self.fact(a).certain().filter(|_| !self.fact(a).minus_zero);
        dividend.filter(|it| it.min >= 0.0 && it.max.is_finite()).map(|_| (modulus - 1.0) as u32)
    }

    /// Whether comparing two nodes as `f32`s might confuse two different integers.
    pub fn compare_exactly(self, a: Node, b: Node) -> bool {
        // Nothing bounds the whole numbers in an array of floats.
        let size = |it, other| match self.graph[self.graph.root(it)] {
            Op::Load(..) if self.fact(it).fractions && self.fact(other).integer => f64::INFINITY,
            _ => self.fact(it).magnitude(),
        };
        let (min, a, b) = (size(a, b).min(size(b, a)), self.fact(a), self.fact(b));
        min >= F32_EXACT && a.wide().max(b.wide()) >= Some(Origin::Rounding)
    }

    /// Whether a node may be -0 where that shows, so that it can't be of an integer type.
    pub fn is_signed(self, node: Node, demand: Demand) -> bool {
        self.fact(node).minus_zero && (demand.sign || self.graph.double)
    }

    fn has_integer_type(self, node: Node, demand: Demand) -> bool {
        self.fact(node).integer_type().is_some() && !self.is_signed(node, demand)
    }

    fn has_wide_operand(self, node: Node) -> bool {
        let mut operands = self.graph[node].operands().into_iter();
        operands.any(|it| self.fact(it).wide() == Some(Origin::Integer))
    }

    /// Whether `f32` arithmetic would round a node's operands and then its value too.
    pub fn is_rounded_twice(self, node: Node) -> bool {
        matches!(
            self.graph[node],
            Op::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, ..)
        ) && self.fact(node).wide().is_some()
            && self.has_wide_operand(node)
    }

    /// Whether rounding a node's operands could take far more than an `f32`'s last bit from it: by
    /// cancelling, or by adding up over a loop.
    fn magnifies_rounding(self, node: Node) -> bool {
        let sign = |node| {
            let range = self.fact(node).certain()?;
            (range.min >= 0.0 || range.max <= 0.0).then_some(range.min >= 0.0)
        };
        let agree = |a, b, alike| sign(a).zip(sign(b)).is_some_and(|(a, b)| (a == b) == alike);
        let Op::Binary(op @ (Binary::Add | Binary::Subtract), a, b) = self.graph[node] else {
            return false;
        };
        let terms = [self.fact(a), self.fact(b)];
        let may_cancel =
            terms.iter().all(|it| it.wide() >= Some(Origin::Division) || it.has_large_integer())
                && terms.iter().any(|it| it.has_large_integer())
                && terms.iter().any(|it| it.wide() >= Some(Origin::Rounding));
        let is_of_integers =
            self.fact(node).origin == Origin::Integer && self.has_wide_operand(node);
        (is_of_integers || may_cancel)
            && (!agree(a, b, op == Binary::Add) || self.cyclic[node.index()])
    }

    /// Whether a node is small arithmetic on quotients of whole numbers, and so exact if they are.
    fn follows_quotients(self, node: Node) -> bool {
        let mut operands = self.graph[node].operands().into_iter();
        matches!(self.graph[node], Op::Binary(..))
            && rounding::is_link(&self.graph[node])
            && self.fact(node).origin >= Origin::Division
            && !self.cyclic[node.index()]
            && operands.all(|it| !self.fact(it).is_large())
    }

    /// Whether a node is a fraction on the way from a wide integer to its rounding.
    pub fn is_doubled(self, node: Node, demand: Demand) -> bool {
        let op = &self.graph[node];
        demand.value == Accuracy::Double
            && !self.fact(node).integer
            && (rounding::is_link(op) || matches!(op, Op::Leaf(_)))
    }

    /// Whether a node must be a double to meet a demand.
    pub fn is_wide(self, node: Node, demand: Demand) -> bool {
        let (fact, splits) = (self.fact(node), self.wraps(node));
        if self.has_integer_type(node, demand) {
            return false;
        }
        if self.is_doubled(node, demand) {
            return true;
        }
        let Some(origin) = fact.wide() else {
            return match self.graph[node] {
                // A quotient of wide integers may be whole, unless it is at most 1, as when a
                // random integer is scaled to a fraction.
                Op::Binary(Binary::Divide, a, b) => {
                    (demand.value >= Accuracy::Whole || demand.small)
                        && self.fact(a).wide() == Some(Origin::Integer)
                        && fact.magnitude() > 2.0
                        && (demand.value >= Accuracy::Exact || !scales(self.fact(b)))
                }
                _ => demand != Demand::NONE && self.magnifies_rounding(node),
            };
        };
        let by_value = match demand.value {
            Accuracy::Exact | Accuracy::Double => true,
            Accuracy::Whole if origin >= Origin::Rounding => true,
            Accuracy::Whole | Accuracy::Near => self.magnifies_rounding(node),
            Accuracy::None => false,
        };
        let is_small_enough = self.chooses(node)
            || matches!(
                self.graph[node],
                Op::Binary(Binary::Multiply | Binary::Divide, ..)
                    | Op::Load(..)
                    | Op::Leaf(_)
                    | Op::Library(..)
            )
            || (splits && fact.magnitude() <= SPLIT_INDEX);
        by_value
            || (demand.low && !splits)
            || (demand.small && origin == Origin::Integer && !is_small_enough)
    }

    /// Whether the node passes on one of its operands, perhaps rounded or negated, so that it is
    /// small only if that operand is.
    pub fn chooses(self, node: Node) -> bool {
        match self.graph[node] {
            Op::Binary(op, ..) => matches!(op, Binary::Min | Binary::Max),
            Op::Unary(op, _) => {
                matches!(op, Unary::Abs | Unary::Negate | Unary::Sign) || op.rounds()
            }
            Op::Phi(_) | Op::Memory(..) | Op::Read { .. } | Op::Select(..) | Op::Refined(_) => true,
            _ => false,
        }
    }

    /// What a node needs of the operands that make up its value, to meet a demand on itself.
    fn passed_on(self, node: Node, demand: Demand) -> Demand {
        let fact = self.fact(node);
        let is_integer = self.has_integer_type(node, demand);
        let demand = match self.is_doubled(node, demand) {
            true => return Demand { sign: demand.sign, ..Demand::DOUBLE },
            false => Demand { value: demand.value.min(Accuracy::Exact), ..demand },
        };
        let own = if self.is_wide(node, demand) {
            Demand::EXACT
        } else if let Op::Unary(Unary::Fround, _) = self.graph[node] {
            // A whole number is rounded just once.
            Demand::WHOLE
        } else if self.chooses(node) && fact.integer && !fact.is_large() {
            Demand::SMALL
        } else if self.chooses(node) && !is_integer {
            let value =
                if demand.low && !self.wraps(node) { Accuracy::Exact } else { demand.value };
            Demand { low: demand.low && self.wraps(node), value, ..demand }
        } else if !fact.integer {
            let is_seen_whole = demand.value >= Accuracy::Whole || demand.small || demand.low;
            if is_seen_whole && self.follows_quotients(node) { Demand::WHOLE } else { Demand::NEAR }
        } else if self.wraps(node) && is_integer {
            Demand::LOW
        } else if self.wraps(node) {
            let splits = demand.low || (demand.small && fact.magnitude() <= SPLIT_INDEX);
            Demand { low: splits, value: demand.value.min(Accuracy::Near), ..demand }
        } else if fact.wide().is_some() && !is_integer {
            Demand { value: demand.value.min(Accuracy::Near), ..demand }
        } else {
            Demand::EXACT
        };
        Demand { sign: demand.sign && fact.minus_zero, ..own }
    }

    fn of_index(self, index: Node, large_array: bool) -> Demand {
        let root = self.graph.root(index);
        let split =
            self.wraps(root) && !self.chooses(root) && self.fact(root).magnitude() <= SPLIT_INDEX;
        if large_array && !split { Demand::EXACT } else { Demand::SMALL }
    }

    /// What a node needs of those operands that aren't its [`value_operands`](super::value_operands).
    fn made_by(self, node: Node, observer: &Observer<'_>, mut need: impl FnMut(Node, Demand)) {
        let of = |it| Some(self.fact(it));
        let is_doubled = |it| rounding::doubled_size(self.graph, it, &of).is_some();
        let of_all = match self.graph[node] {
            Op::Binary(op, a, b) if op.is_bitwise() => {
                [a, b]
                    .into_iter()
                    .filter(|&it| is_doubled(it))
                    .for_each(|it| need(it, Demand::DOUBLE));
                Demand::LOW
            }
            Op::Binary(..) if self.mask(node).is_some() => Demand::LOW,
            Op::Quotient(_, a, b)
                if rounding::doubled_quotient_size(self.graph, [a, b], &of).is_some() =>
            {
                Demand::DOUBLE
            }
            Op::Unary(Unary::LeadingZeros, _) | Op::Library(Intrinsic::Random, _) => Demand::LOW,
            Op::Binary(Binary::Remainder, ..) | Op::Quotient(..) => Demand::EXACT,
            Op::Binary(op, a, b) if op.is_comparison() => {
                let is_small = |it| self.fact(it).integer && !self.fact(it).is_large();
                match self.compare_exactly(a, b) {
                    true => Demand::EXACT,
                    false if is_small(a) || is_small(b) => Demand::SMALL,
                    false => {
                        // A small quotient may equal whatever may be whole.
                        let sides = [(a, b), (b, a)].into_iter().filter(|&(it, other)| {
                            let (it, other) = (self.fact(it), self.fact(other));
                            it.origin == Origin::Division && !it.is_large() && other.range.is_some()
                        });
                        sides.for_each(|(it, _)| need(it, Demand::SMALL));
                        Demand::NEAR
                    }
                }
            }
            Op::Unary(op, _) if op.gives_boolean() => Demand::SMALL,
            Op::Unary(op, a) if op.rounds() => {
                if let Some((_, counted)) = rounding::logarithm(self.graph, node) {
                    return need(
                        counted,
                        if self.fact(counted).origin == Origin::Integer {
                            Demand::EXACT
                        } else {
                            Demand::NONE
                        },
                    );
                }
                if is_doubled(a) { Demand::DOUBLE } else { return }
            }
            Op::Binary(Binary::Divide, _, divisor) => return need(divisor, Demand::SIGNED),
            Op::Library(Intrinsic::Atan2, _) => Demand::NEAR.or(Demand::SIGNED),
            Op::Library(..) | Op::Native(..) => Demand::NEAR,
            Op::Check(Check::Whole(_), _) => Demand::NEAR,
            Op::Check(..) => Demand::SMALL,
            Op::Load(array, ref indices) | Op::Missing(array, ref indices) => {
                let large = observer.array(array).large;
                return indices.iter().for_each(|&it| need(it, self.of_index(it, large)));
            }
            Op::Read { index: a, .. } | Op::Select(a, ..) => return need(a, Demand::SMALL),
            _ => return,
        };
        self.graph[node].operands().into_iter().for_each(|it| need(it, of_all));
    }
}

/// Each node's demand, starting from those of the `results`.
pub fn demands(
    known: Known<'_>,
    live: &[bool],
    results: Vec<(Node, Demand)>,
    observer: &Observer<'_>,
) -> Vec<Demand> {
    let (graph, mut pending) = (known.graph, results);
    graph::walk(&graph.instructions, &mut |instruction| match instruction.action {
        Action::Write { memory, index, .. } if live[memory.index()] => {
            pending.push((index, Demand::SMALL));
        }
        _ => {}
    });
    for node in graph.nodes().filter(|it| live[it.index()]) {
        known.made_by(node, observer, |operand, demand| pending.push((operand, demand)));
    }

    let mut demands = vec![Demand::NONE; graph.ops.len()];
    while let Some((node, added)) = pending.pop() {
        let demand = demands[node.index()].or(added);
        if std::mem::replace(&mut demands[node.index()], demand) == demand {
            continue;
        }
        let passed = known.passed_on(node, demand);
        pending.extend(super::value_operands(graph, node).into_iter().map(|it| (it, passed)));
        match graph[node] {
            Op::Library(Intrinsic::Pow, ref operands) => {
                let is_exact =
                    known.is_wide(node, demand) || known.fact(node).integer_type().is_some();
                pending.push((operands[0], if is_exact { Demand::EXACT } else { Demand::SIGNED }));
            }
            Op::Binary(Binary::Remainder, a, b) if known.is_doubled(node, demand) => {
                pending.extend([a, b].map(|it| (it, passed)));
            }
            Op::Binary(Binary::Remainder, ..) | Op::Quotient(..) if passed.sign => {
                pending.extend(graph[node].operands().into_iter().map(|it| (it, Demand::SIGNED)));
            }
            _ => {}
        }
    }
    demands
}
