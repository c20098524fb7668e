//! A kernel with everything but its numbers resolved.
//!
//! Helpers are inlined, and variables, objects and closures are gone. What is left is single-
//! assignment [`Node`]s that hold JavaScript's one kind of number, and jumps to enclosing labels.
//! A node may be used anywhere after it is computed, even outside its scope; on a path that didn't
//! compute it, nothing depends on it.

mod distance;
mod fold;

use std::collections::BTreeMap;
use std::sync::Arc;

use percell_core::Span;
use percell_core::ir::{self, Axis, Intrinsic, Native};
use percell_signature::FormulaId;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use fold::power_of_two;
pub use percell_signature::{Binary, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

pub type Nodes = SmallVec<[Node; 3]>;

impl Node {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }
}

/// A number that is there before the cell starts. Arguments go by their position in the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    /// The bits of a number.
    Number(u64),
    Boolean(bool),
    Cell(Axis),
    Size(Axis),
    Scalar(usize),
    /// An array argument's length in a dimension.
    Length(usize, u8),
    /// What the host computes from the others. In the end it stands for every `Scalar` too.
    Formula {
        id: FormulaId,
        boolean: bool,
        is_rounded: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Op {
    Leaf(Leaf),
    Unary(Unary, Node),
    Binary(Binary, Node, Node),
    /// `Floor`, `Ceil` or `Trunc` of a division, which is exact on integers. With `Round`, the division
    /// is known to leave no remainder.
    Quotient(Unary, Node, Node),
    Select(Node, Node, Node),
    /// A function on floats; `Random` takes the number of the draw.
    Library(Intrinsic, Nodes),
    /// An array argument's element. One index into more dimensions counts through all elements.
    Load(usize, Nodes),
    /// Whether an array argument has no element at these indices.
    Missing(usize, Nodes),
    /// The kind of value that an element of an array argument was, which was lost on its way here.
    LostKind,
    /// An element of a `Memory` node.
    Read {
        memory: Node,
        index: Node,
    },
    /// Stands for a local array of this length, and for any of the values stored in it.
    Memory(u32, Vec<Node>),
    /// One value for each jump to its label. A loop's has its initial value first.
    Phi(Vec<Node>),
    Refined(Refined),
    /// One component of a native function's result, from the components of its arguments.
    Native(Arc<Native>, u8, Nodes),
    /// May fail the cell, and has no value.
    Check(Check, Nodes),
}

/// What a cell is tested for, and the operands that it has. All but the last two are checked mode's.
#[derive(Clone, Copy, Debug)]
pub enum Check {
    /// That a condition doesn't hold.
    Never(&'static ir::Check),
    /// That a number has no fraction, or else that the quotient of two has none.
    Whole(&'static ir::Check),
    /// That where a condition holds, an index is inside a length, which is at most this.
    Inside(&'static ir::Check, u32),
    /// That where a condition holds, nothing was lost from a local array of this length, given the
    /// least and the greatest index that were written. With an index, only that element counts.
    Outgrown(&'static ir::Check, u32),
    /// That a condition doesn't hold, under which the kernel can't give JavaScript's answer.
    Refused(&'static ir::Check),
}

/// Another name for a node, where a test is known to have compared it with `bound`.
#[derive(Clone, Copy, Debug)]
pub struct Refined {
    pub root: Node,
    /// What was known of it before: `root`, or another refinement.
    pub previous: Node,
    pub relation: Relation,
    pub bound: Node,
    /// Whether a NaN on either side would lead here too.
    pub or_nan: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Below,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Above,
}

impl Op {
    /// The nodes whose values it needs.
    pub fn operands(&self) -> Nodes {
        match self {
            Op::Leaf(_) | Op::LostKind => Nodes::new(),
            Op::Unary(_, a) | Op::Refined(Refined { root: a, .. }) => smallvec![*a],
            Op::Binary(_, a, b) | Op::Quotient(_, a, b) => smallvec![*a, *b],
            Op::Read { memory, index } => smallvec![*memory, *index],
            Op::Select(a, b, c) => smallvec![*a, *b, *c],
            Op::Library(_, nodes)
            | Op::Load(_, nodes)
            | Op::Missing(_, nodes)
            | Op::Native(.., nodes)
            | Op::Check(_, nodes) => nodes.clone(),
            Op::Memory(_, nodes) | Op::Phi(nodes) => nodes[..].into(),
        }
    }

    /// Replaces the operands of something that an instruction computes.
    pub fn substitute(&mut self, mut f: impl FnMut(Node) -> Node) {
        let mut replace = |node: &mut Node| *node = f(*node);
        match self {
            Op::Unary(_, a) | Op::Read { index: a, .. } => replace(a),
            Op::Binary(_, a, b) | Op::Quotient(_, a, b) => [a, b].into_iter().for_each(replace),
            Op::Select(a, b, c) => [a, b, c].into_iter().for_each(replace),
            Op::Library(_, nodes)
            | Op::Load(_, nodes)
            | Op::Missing(_, nodes)
            | Op::Native(.., nodes)
            | Op::Check(_, nodes) => nodes.iter_mut().for_each(replace),
            Op::Leaf(_) | Op::LostKind | Op::Memory(..) | Op::Phi(_) | Op::Refined(_) => {}
        }
    }
}

/// What a node decides, where a fraction's last bit can change the outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    /// Whether a loop ends.
    Exit,
    /// Which whole number a fraction becomes.
    Rounding,
}

/// The end of a `Scope`, or the start of a `Loop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(pub usize);

#[derive(Debug)]
pub struct Instruction {
    pub action: Action,
    pub span: Span,
    /// Grows in the order in which instructions end.
    pub time: usize,
}

/// A list of instructions ends in a `Jump`, a `Loop`, or a `Scope` that nothing jumps to the end of.
#[derive(Debug)]
pub enum Action {
    Compute(Node),
    /// Gives a memory one value for each element, or one for all.
    Fill {
        memory: Node,
        values: Vec<Node>,
    },
    Write {
        memory: Node,
        index: Node,
        value: Node,
    },
    /// Runs `body` in place of the instructions that follow, if `condition` is `when`.
    Guard {
        condition: Node,
        when: bool,
        body: Vec<Instruction>,
    },
    Scope(Label, Vec<Instruction>),
    Loop(Label, Vec<Instruction>),
    /// Goes to a label, giving each of its phis the input at this position.
    Jump(Label, usize),
}

impl Action {
    pub fn body(&self) -> &[Instruction] {
        match self {
            Self::Guard { body, .. } | Self::Scope(_, body) | Self::Loop(_, body) => body,
            _ => &[],
        }
    }

    pub fn body_mut(&mut self) -> Option<&mut Vec<Instruction>> {
        match self {
            Self::Guard { body, .. } | Self::Scope(_, body) | Self::Loop(_, body) => Some(body),
            _ => None,
        }
    }
}

/// Visits every instruction at any depth, each before those inside it.
pub fn walk<'a>(instructions: &'a [Instruction], visit: &mut impl FnMut(&'a Instruction)) {
    for instruction in instructions {
        visit(instruction);
        walk(instruction.action.body(), visit);
    }
}

#[derive(Debug, Default)]
pub struct Graph {
    pub ops: Vec<Op>,
    /// The phis of each label.
    pub phis: Vec<Vec<Node>>,
    /// The open list of instructions; in the end, the whole kernel.
    pub instructions: Vec<Instruction>,
    /// Where the next instruction is written.
    pub span: Span,
    /// Whether its numbers are JavaScript's own doubles, -0 and all.
    pub double: bool,
    /// The nodes that decide something, and that change in a loop but not from cell to cell.
    pub decisions: Vec<(Node, Decision)>,
    leaves: FxHashMap<Leaf, Node>,
    /// For each channel of a picture, its byte.
    channels: BTreeMap<Node, Node>,
    time: usize,
}

/// A size of the graph to go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    nodes: usize,
    labels: usize,
}

impl std::ops::Index<Node> for Graph {
    type Output = Op;

    fn index(&self, node: Node) -> &Op {
        &self.ops[node.index()]
    }
}

impl Graph {
    pub fn new(double: bool) -> Self {
        Self { double, ..Self::default() }
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + use<> {
        (0..self.ops.len()).map(Node::at)
    }

    /// A node that no instruction computes.
    pub fn add(&mut self, op: Op) -> Node {
        self.ops.push(op);
        Node::at(self.ops.len() - 1)
    }

    /// A node that is computed here.
    pub fn compute(&mut self, op: Op) -> Node {
        let node = self.add(op);
        self.push(Action::Compute(node));
        node
    }

    pub fn push(&mut self, action: Action) {
        self.time += 1;
        self.instructions.push(Instruction { action, span: self.span, time: self.time });
    }

    /// How many instructions were ever made, discarded ones included.
    pub fn time(&self) -> usize {
        self.time
    }

    pub fn leaf(&mut self, leaf: Leaf) -> Node {
        *self.leaves.entry(leaf).or_insert_with(|| {
            self.ops.push(Op::Leaf(leaf));
            Node::at(self.ops.len() - 1)
        })
    }

    pub fn number(&mut self, number: impl Into<f64>) -> Node {
        self.leaf(Leaf::Number(number.into().to_bits()))
    }

    pub fn boolean(&mut self, truth: bool) -> Node {
        self.leaf(Leaf::Boolean(truth))
    }

    pub fn constant(&self, node: Node) -> Option<f64> {
        match self[node] {
            Op::Leaf(Leaf::Number(bits)) => Some(f64::from_bits(bits)),
            Op::Leaf(Leaf::Boolean(truth)) => Some(u8::from(truth).into()),
            _ => None,
        }
    }

    /// Which nodes `roots`, the branches and the checks need.
    pub fn live(&self, roots: &[Node]) -> Vec<bool> {
        let (mut pending, mut indices) = (roots.to_vec(), FxHashMap::<Node, Vec<Node>>::default());
        walk(&self.instructions, &mut |instruction| match instruction.action {
            Action::Guard { condition, .. } => pending.push(condition),
            Action::Write { memory, index, .. } => indices.entry(memory).or_default().push(index),
            Action::Compute(node) if matches!(self[node], Op::Check(..)) => pending.push(node),
            _ => {}
        });
        let mut live = vec![false; self.ops.len()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut live[node.index()], true) {
                pending.extend(self[node].operands());
                pending.extend(indices.remove(&node).into_iter().flatten());
            }
        }
        live
    }

    /// The node that `node` is another name for, or itself.
    pub fn root(&self, node: Node) -> Node {
        if let Op::Refined(refined) = self[node] { refined.root } else { node }
    }

    pub fn label(&mut self) -> Label {
        self.phis.push(Vec::new());
        Label(self.phis.len() - 1)
    }

    pub fn phi(&mut self, label: Label, inputs: Vec<Node>) -> Node {
        let phi = self.add(Op::Phi(inputs));
        self.phis[label.0].push(phi);
        phi
    }

    /// A phi's inputs, or the values stored in a memory.
    pub fn inputs(&self, node: Node) -> &[Node] {
        match &self[node] {
            Op::Phi(inputs) | Op::Memory(_, inputs) => inputs,
            _ => &[],
        }
    }

    pub fn inputs_mut(&mut self, node: Node) -> &mut Vec<Node> {
        match &mut self.ops[node.index()] {
            Op::Phi(inputs) | Op::Memory(_, inputs) => inputs,
            op => unreachable!("{op:?} has no inputs"),
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { nodes: self.ops.len(), labels: self.phis.len() }
    }

    /// Forgets the nodes and labels made since `mark`. The caller drops the instructions.
    pub fn rewind(&mut self, mark: Mark) {
        for op in self.ops.drain(mark.nodes..) {
            if let Op::Leaf(leaf) = op
                && self.leaves.get(&leaf).is_some_and(|it| it.index() >= mark.nodes)
            {
                self.leaves.remove(&leaf);
            }
        }
        self.channels.split_off(&Node::at(mark.nodes));
        self.phis.truncate(mark.labels);
    }
}
