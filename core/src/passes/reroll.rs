//! Turns a long sum that was written out, as generated code has, back into a loop.
//!
//! ```text
//! %0 = add 0.0, input0[5]       =>    table0: i32[] = (5, 2, ...)
//! %1 = add %0, input0[2]              %999 = for %i < 1000 (%s = 0.0) {
//! ...                                   repeat (add %s, input0[table0[%i]])
//! %999 = add %998, input0[7]          }
//! ```
//!
//! A shader compiler takes minutes over a few thousand terms in a row. A *link* of a sum, or of any
//! chain of binary operations, is one operation and the term that it brings in. Links have one
//! *pattern* if only their constants differ. The loop has a branch for each pattern, and reads from
//! tables which one to take and with what constants, so it does the same operations in the same order.

use std::slice::Iter;

use rustc_hash::FxHashMap;

use super::rewrite::{Rewriter, Rule, rewrite};
use crate::analysis::{CostModel, Locality, use_counts};
use crate::backend::Capabilities;
use crate::ir::*;

/// A module that is no larger than this stays as it is, which runs faster.
const MAX_STRAIGHT_SIZE: usize = 10_000;
/// A loop must replace this many times its own size.
const MIN_GAIN: usize = 16;
const MAX_PATTERNS: usize = 32;
const MAX_NODES: usize = 1024;

/// Whether a shader compiler would take long over a module.
pub(super) fn is_long(module: &Module, target: &Capabilities) -> bool {
    CostModel::new(module, target).block_size(&module.body, Locality::Scattered) > MAX_STRAIGHT_SIZE
}

pub(super) fn run(module: Module, target: &Capabilities) -> Module {
    let mut finder = ChainFinder {
        module: &module,
        costs: CostModel::new(&module, target),
        uses: use_counts(&module),
        memory_versions: memory_versions(&module),
        segments: FxHashMap::default(),
    };
    finder.block(&module.body);
    if finder.segments.is_empty() { module } else { rewrite(&module, Reroll(finder.segments)) }
}

/// Each value's memory version. No local array is written between two values of one version.
fn memory_versions(module: &Module) -> Vec<usize> {
    let writes = |it: &Statement| matches!(it, Statement::Store { .. } | Statement::Fill { .. });
    let (mut versions, mut version) = (vec![0; module.values().len()], 0);
    module.body.walk(&mut |Instruction { statement, .. }| match statement {
        Statement::Compute(value) => versions[value.index()] = version,
        // A loop that writes starts a version, since its write comes before all of its next iteration.
        it if it.is_loop() => version += usize::from(it.blocks().any(|it| it.any(&writes))),
        it => version += usize::from(writes(it)),
    });
    versions
}

/// A link's tree, each operation before its operands.
type Pattern = Vec<PatternNode>;

#[derive(Clone, PartialEq)]
enum PatternNode {
    /// An operation, with blanks for its operands.
    Op(Op),
    Constant(Type),
    Previous,
    Shared(Value),
}

struct Link {
    pattern: usize,
    constants: Vec<Scalar>,
    size: usize,
}

/// Links in a row, which become one loop.
struct Segment {
    start: Value,
    patterns: Vec<Pattern>,
    links: Vec<Link>,
    /// The memory version that its links read local arrays in, if any does. The loop must run in it
    /// too.
    memory_version: Option<usize>,
}

impl Segment {
    fn after(start: Value) -> Self {
        Self { start, patterns: Vec::new(), links: Vec::new(), memory_version: None }
    }

    fn has_room_for(&self, pattern: &Pattern, memory_version: usize) -> bool {
        self.memory_version.is_none_or(|it| it == memory_version)
            && (self.patterns.len() < MAX_PATTERNS || self.patterns.contains(pattern))
    }

    fn push(&mut self, link: LinkReader<'_>) {
        let LinkReader { pattern, constants, size, memory_version, .. } = link;
        if pattern.iter().any(|it| matches!(it, PatternNode::Op(Op::LoadLocal(..)))) {
            self.memory_version = Some(memory_version);
        }
        let pattern = self.patterns.iter().position(|it| *it == pattern).unwrap_or_else(|| {
            self.patterns.push(pattern);
            self.patterns.len() - 1
        });
        self.links.push(Link { pattern, constants, size });
    }

    fn pays(&self) -> bool {
        let mut sizes = vec![0; self.patterns.len()];
        self.links.iter().for_each(|it| sizes[it.pattern] = it.size);
        let written: usize = self.links.iter().map(|it| it.size).sum();
        // The loop also reads a table.
        written >= MIN_GAIN * (sizes.iter().sum::<usize>() + Locality::Scattered.cost())
    }
}

struct ChainFinder<'a> {
    module: &'a Module,
    costs: CostModel<'a>,
    uses: Vec<usize>,
    memory_versions: Vec<usize>,
    /// The segments that are worth a loop, by the value of their last link.
    segments: FxHashMap<Value, Segment>,
}

impl ChainFinder<'_> {
    fn block(&mut self, block: &Block) {
        // The open chains, by their last value. A chain's first value is the one that it starts from.
        let mut chains: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        for Instruction { statement, .. } in &block.instructions {
            statement.blocks().for_each(|it| self.block(it));
            if let Statement::Compute(value) = *statement
                && let Some(&Op::Binary(_, a, b)) = self.module.op(value)
            {
                let open = |it: Value| chains.get(&it).filter(|_| self.uses[it.index()] == 1);
                let longer = if open(b).map(Vec::len) > open(a).map(Vec::len) { b } else { a };
                let extended = open(longer).is_some().then(|| chains.remove(&longer)).flatten();
                let mut chain = extended.unwrap_or_else(|| vec![longer]);
                chain.push(value);
                chains.insert(value, chain);
            }
        }
        for chain in chains.values().filter(|it| it.len() > MIN_GAIN) {
            let segments = self.chain(chain);
            self.segments.extend(segments.into_iter().filter(|(_, segment)| segment.pays()));
        }
    }

    /// Cuts a chain into segments.
    fn chain(&self, chain: &[Value]) -> Vec<(Value, Segment)> {
        let (mut segments, mut segment) = (Vec::new(), Segment::after(chain[0]));
        for &[previous, value] in chain.array_windows() {
            let memory_version = self.memory_versions[value.index()];
            let mut link = LinkReader {
                finder: self,
                previous,
                memory_version,
                common: chain.len() / 4,
                pattern: Vec::new(),
                constants: Vec::new(),
                size: 0,
            };
            if link.read(value).is_none() {
                segments.push((previous, std::mem::replace(&mut segment, Segment::after(value))));
                continue;
            }
            if !segment.has_room_for(&link.pattern, memory_version) {
                segments
                    .push((previous, std::mem::replace(&mut segment, Segment::after(previous))));
            }
            segment.push(link);
        }
        segments.push((chain[chain.len() - 1], segment));
        segments
    }
}

struct LinkReader<'a> {
    finder: &'a ChainFinder<'a>,
    previous: Value,
    memory_version: usize,
    /// A value with this many uses is computed once, before the loop.
    common: usize,
    pattern: Pattern,
    constants: Vec<Scalar>,
    size: usize,
}

impl LinkReader<'_> {
    /// Adds a value's tree to the pattern. Gives `None` if the tree is too large.
    fn read(&mut self, value: Value) -> Option<()> {
        let ChainFinder { module, uses, memory_versions, .. } = self.finder;
        let may_move = |op: &Op| match op {
            Op::LoadLocal(..) => memory_versions[value.index()] == self.memory_version,
            _ => op.is_pure(),
        };
        let is_its_own = self.pattern.is_empty() || uses[value.index()] < self.common;
        let node = match (module.constant(value), module.op(value)) {
            _ if self.pattern.len() >= MAX_NODES => return None,
            _ if value == self.previous => PatternNode::Previous,
            (Some(constant), _) if constant.ty() != Type::Bool => {
                self.constants.push(constant);
                PatternNode::Constant(constant.ty())
            }
            (_, Some(op)) if may_move(op) && is_its_own => {
                self.size += self.finder.costs.size(value, Locality::Scattered);
                self.pattern.push(PatternNode::Op(op.map(|_| Value(0))));
                return op.operands().iter().try_for_each(|&it| self.read(it));
            }
            _ => PatternNode::Shared(value),
        };
        self.pattern.push(node);
        Some(())
    }
}

struct Reroll(FxHashMap<Value, Segment>);

impl Rule for Reroll {
    fn compute(rewriter: &mut Rewriter<'_, Self>, last: Value, _: &Op) -> Option<Value> {
        let segment = rewriter.rule.0.remove(&last)?;
        let (start, count) = (rewriter.get(segment.start), segment.links.len() as i32);
        let (index, carried) = rewriter.builder.open_for(&[start]);
        let mut body =
            BodyWriter { rewriter, segment: &segment, index, previous: carried[0].current };
        let next = body.any_of(0..segment.patterns.len());
        let count = rewriter.builder.constant(count);
        Some(rewriter.builder.close_for(count, (index, carried), vec![next], None)[0])
    }
}

/// Writes a loop's body.
struct BodyWriter<'a, 'b> {
    rewriter: &'a mut Rewriter<'b, Reroll>,
    segment: &'a Segment,
    index: Value,
    previous: Value,
}

impl BodyWriter<'_, '_> {
    /// The current link's value, given that it has one of these patterns.
    fn any_of(&mut self, patterns: std::ops::Range<usize>) -> Value {
        if patterns.len() == 1 {
            let nodes = &mut self.segment.patterns[patterns.start].iter();
            return self.tree(patterns.start, nodes, &mut 0);
        }
        let middle = patterns.start.midpoint(patterns.end);
        let pattern =
            self.element(self.segment.links.iter().map(|it| (it.pattern as i32).into()).collect());
        let is_lower = self.rewriter.builder.lt(pattern, middle as i32);
        let [lower, upper] = [patterns.start..middle, middle..patterns.end].map(|half| {
            self.rewriter.builder.open();
            let value = self.any_of(half);
            self.rewriter.builder.close(vec![value])
        });
        self.rewriter.builder.branch(is_lower, lower, upper)[0]
    }

    /// Builds the tree that `nodes` starts with. `read` counts the pattern's constants so far.
    fn tree(&mut self, pattern: usize, nodes: &mut Iter<PatternNode>, read: &mut usize) -> Value {
        match nodes.next().expect("a pattern has all its operands") {
            PatternNode::Previous => self.previous,
            PatternNode::Shared(value) => self.rewriter.get(*value),
            PatternNode::Op(op) => {
                let op = op.map(|_| self.tree(pattern, nodes, read));
                self.rewriter.build(op)
            }
            PatternNode::Constant(_) => {
                *read += 1;
                self.constant(pattern, *read - 1)
            }
        }
    }

    /// The current link's constant at a position in a pattern.
    fn constant(&mut self, pattern: usize, position: usize) -> Value {
        let links = &self.segment.links;
        let mut own =
            links.iter().filter(|it| it.pattern == pattern).map(|it| it.constants[position]);
        let first = own.next().expect("each pattern has a link");
        if own.all(|it| it == first) {
            return self.rewriter.builder.constant(first);
        }
        // The links of other patterns get their own constants, so that all patterns share one table.
        let of = |it: &Link| it.constants.get(position).copied().filter(|it| it.ty() == first.ty());
        let filler = links.iter().find_map(of).unwrap_or(first);
        self.element(links.iter().map(|it| of(it).unwrap_or(filler)).collect())
    }

    /// Reads the current link's element from a table that has one for each link.
    fn element(&mut self, elements: Vec<Scalar>) -> Value {
        let builder = &mut self.rewriter.builder;
        let table = builder.table(elements[0].ty(), elements);
        builder.op(Op::LoadTable(table, self.index))
    }
}
