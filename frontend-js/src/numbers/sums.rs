//! Finds running totals, and keeps long ones of floats from drifting.
//!
//! A float that has taken millions of terms rounds most of each new one away. So a long sum has two
//! parts: terms go to a *partial* sum, which is moved to the *total* every few thousand terms. Until
//! the first move the bits are those of the plain sum.

use percell_core::ir::Type;
use rustc_hash::FxHashMap;

use super::Known;
use super::ranges::sources;
use super::refine::Structure;
use crate::graph::{Binary, Graph, Label, Node, Op};

/// A partial sum of this many terms is within 1e-4 at worst.
const BLOCK: f64 = 4096.0;

/// A cycle whose every value is one of `starts`, plus terms.
pub struct Sum {
    pub members: Vec<Node>,
    pub starts: Vec<Node>,
    pub terms: Vec<Term>,
}

pub struct Term {
    pub node: Node,
    pub subtracted: bool,
    /// The loops that repeat it within the cycle, innermost first.
    pub loops: Vec<Label>,
}

impl Sum {
    pub fn of(graph: &Graph, structure: &Structure, members: Vec<Node>) -> Option<Self> {
        let inside = |node: &Node| members.binary_search(node).is_ok();
        let in_memory = members.iter().any(|&it| matches!(graph[it], Op::Memory(..)));
        // Labels are numbered from the outside in.
        let outermost = members.iter().filter_map(|it| structure.loop_of.get(it)).min().copied();
        let (mut starts, mut terms) = (Vec::new(), Vec::new());
        for &node in &members {
            let (term, subtracted) = match graph[node] {
                Op::Binary(Binary::Add, a, b) if inside(&a) != inside(&b) => {
                    (if inside(&a) { b } else { a }, false)
                }
                Op::Binary(Binary::Subtract, _, b) if !inside(&b) => (b, true),
                Op::Binary(Binary::Min | Binary::Max, ..)
                | Op::Phi(_)
                | Op::Memory(..)
                | Op::Read { .. }
                | Op::Select(..)
                | Op::Refined(_) => {
                    starts.extend(sources(graph, node).into_iter().filter(|it| !inside(it)));
                    continue;
                }
                _ => return None,
            };
            let loops = std::iter::successors(structure.loop_of.get(&node).copied(), |it| {
                structure.loops[it]
            });
            let loops = loops.take_while(|&it| in_memory || Some(it) >= outermost).collect();
            terms.push(Term { node: term, subtracted, loops });
        }
        Some(Self { members, starts, terms })
    }
}

/// The sums that are done in blocks.
#[derive(Default)]
pub struct Blocks {
    /// For each member of such a sum, the sum's first member.
    pub sum_of: FxHashMap<Node, Node>,
    /// For each member that a loop carries, what an iteration does about it.
    pub iterations: FxHashMap<Node, PerIteration>,
}

#[derive(Clone, Copy)]
pub struct PerIteration {
    /// The terms that it adds, outside its inner loops.
    pub terms: u32,
    /// The count of terms at which it moves the partial sum, unless the loop is too short for that.
    pub moves_at: Option<u32>,
}

/// The sums of floats that a program doesn't compensate by itself, and how often each loop can repeat.
pub struct FloatSums<'a> {
    known: Known<'a>,
    structure: &'a Structure,
    sums: Vec<&'a Sum>,
    repeats: Vec<f64>,
}

impl<'a> FloatSums<'a> {
    /// `counters` has each loop's counters, and how often they let it repeat.
    pub fn new(
        known: Known<'a>,
        structure: &'a Structure,
        sums: &'a [Sum],
        counters: &[Vec<(Node, f64)>],
    ) -> Self {
        let graph = known.graph;
        let is_plain = |sum: &&Sum| {
            let is_extreme =
                |&it: &Node| matches!(graph[it], Op::Binary(Binary::Min | Binary::Max, ..));
            !sum.terms.is_empty()
                && !sum.members.iter().any(is_extreme)
                && !known.fact(sum.members[0]).integer
        };
        let mut sums: Vec<_> = sums.iter().filter(|_| !graph.double).filter(is_plain).collect();
        if sums.is_empty() {
            return Self { known, structure, sums, repeats: Vec::new() };
        }
        // A program that subtracts one value of a sum from another is measuring its rounding.
        let differences: FxHashMap<_, _> = (graph.ops.iter())
            .filter_map(|op| match *op {
                Op::Binary(Binary::Subtract, a, b) if known.cyclic[b.index()] => {
                    Some((graph.root(a), b))
                }
                _ => None,
            })
            .collect();
        sums.retain(|sum| {
            let mut subtracted = sum.members.iter().filter_map(|it| differences.get(it));
            !subtracted.any(|it| sum.members.binary_search(it).is_ok())
        });
        // Where a block ends decides a sum's last bits, so it must not depend on how large the
        // numbers in the arrays are. Counters that do are ignored.
        let from_arrays = from_arrays(graph);
        let repeats = |counters: &Vec<(Node, f64)>| {
            let steady = counters.iter().filter(|it| !from_arrays[it.0.index()]);
            steady.map(|it| it.1.max(1.0)).fold(f64::INFINITY, f64::min)
        };
        Self { known, structure, sums, repeats: counters.iter().map(repeats).collect() }
    }

    /// How many terms a sum can take in one run of a loop, or in all.
    fn terms_within(&self, sum: &Sum, label: Option<Label>) -> f64 {
        let times = |Term { loops, .. }: &Term| {
            let depth = label.map_or(Some(loops.len()), |label| {
                Some(1 + loops.iter().position(|&it| it == label)?)
            })?;
            Some(loops[..depth].iter().map(|it| self.repeats[it.0]).product::<f64>())
        };
        sum.terms.iter().filter_map(times).sum()
    }

    fn memory_length(&self, sum: &Sum) -> Option<u32> {
        sum.members.iter().find_map(|&it| match self.known.graph[it] {
            Op::Memory(length, _) => Some(length),
            _ => None,
        })
    }

    /// The members of the long sums in local arrays, which have no parts and are done in doubles.
    pub fn in_memory(&self) -> Vec<Node> {
        let graph = self.known.graph;
        // A constant or a loop's counter spreads the terms over the elements. With any other index
        // they may all go to one, as in a histogram.
        let takes_turns = |&member: &Node| match graph[member] {
            Op::Read { index, .. } => {
                let index = graph.root(index);
                graph.constant(index).is_some() || self.structure.carried_by(graph, index).is_some()
            }
            _ => true,
        };
        let is_long = |sum: &&&Sum| {
            let shares = |length| if sum.members.iter().all(takes_turns) { length } else { 1 };
            let max = self.memory_length(sum).map(|it| BLOCK * f64::from(shares(it)));
            max.is_some_and(|it| self.terms_within(sum, None) > it)
        };
        self.sums.iter().filter(is_long).flat_map(|it| it.members.iter().copied()).collect()
    }

    pub fn blocks(&self, types: &[Type]) -> Blocks {
        let mut blocks = Blocks::default();
        for sum in &self.sums {
            let is_single = sum.members.iter().all(|it| types[it.index()] == Type::F32);
            if !is_single
                || self.memory_length(sum).is_some()
                || self.terms_within(sum, None) <= BLOCK
            {
                continue;
            }
            blocks.sum_of.extend(sum.members.iter().map(|&it| (it, sum.members[0])));
            for &phi in &sum.members {
                let Some(label) = self.structure.carried_by(self.known.graph, phi) else {
                    continue;
                };
                let depths =
                    sum.terms.iter().filter_map(|it| it.loops.iter().position(|&it| it == label));
                let (own, nested): (Vec<_>, Vec<_>) = depths.partition(|&depth| depth == 0);
                // An inner loop may add a whole block between two tests of this one, so this one
                // moves the sum at half a block.
                let full = if nested.is_empty() { BLOCK } else { BLOCK / 2.0 };
                let moves_at = (self.terms_within(sum, Some(label)) > BLOCK).then_some(full as u32);
                blocks.iterations.insert(phi, PerIteration { terms: own.len() as u32, moves_at });
            }
        }
        blocks
    }
}

/// The nodes whose ranges may depend on an array's elements.
fn from_arrays(graph: &Graph) -> Vec<bool> {
    let mut users = vec![Vec::new(); graph.ops.len()];
    for node in graph.nodes() {
        let bound = if let Op::Refined(it) = graph[node] { Some(it.bound) } else { None };
        sources(graph, node).into_iter().chain(bound).for_each(|it| users[it.index()].push(node));
    }
    let mut reached = vec![false; graph.ops.len()];
    let mut pending: Vec<_> =
        graph.nodes().filter(|&it| matches!(graph[it], Op::Load(..))).collect();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node.index()], true) {
            pending.extend(&users[node.index()]);
        }
    }
    reached
}
