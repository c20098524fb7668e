//! Writes a graph as IR, now that every node has a type.

mod arithmetic;
mod checks;
mod compare;
mod control;
mod inputs;
mod memory;
mod operand;
mod powers;
mod sums;

use percell_core::Builder;
use percell_core::ir::{Ambient, Axis, Bounds, Module, Type, Value};
use percell_signature::{InputSource, Observer, UniformSource};
use rustc_hash::FxHashMap;

use crate::Settings;
use crate::evaluate::Kernel;
use crate::graph::{Graph, Leaf, Node, Op};
use crate::numbers::{F64_EXACT, Interval, Known, Numbers};

pub fn emit(
    kernel: &Kernel,
    numbers: &Numbers,
    settings: &Settings,
    observer: &mut Observer<'_>,
) -> (Module, Vec<UniformSource>, Vec<InputSource>) {
    let graph = &kernel.graph;
    let mut b = Builder::default();
    settings.extensions().for_each(|it| b.require(it));
    let mut emitter = Emitter {
        graph,
        numbers,
        known: Known { graph, facts: &numbers.facts, cyclic: &numbers.cyclic },
        observer,
        b,
        float: if graph.double { Type::F64 } else { Type::F32 },
        inputs: Vec::new(),
        uniforms: Vec::new(),
        values: vec![[None; Form::COUNT]; graph.ops.len()],
        memories: FxHashMap::default(),
        paths: control::Paths::new(graph, numbers),
    };
    let inputs = emitter.declare_inputs();
    emitter.declare_leaves();
    emitter.declare_memories();
    let outputs: Vec<_> = numbers.outputs.iter().map(|it| it.0).collect();
    let yields = emitter.kernel(kernel.end, &outputs);
    (emitter.b.finish(outputs, yields), emitter.uniforms, inputs)
}

/// One of the values that a node has in the IR.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// Of the node's own type.
    Whole,
    /// The low bits of a node that is split.
    Low,
    /// A sum in blocks has three values in place of `Whole`: its total, its partial sum, and the
    /// count of terms in that.
    Total,
    Partial,
    Terms,
}

impl Form {
    const COUNT: usize = Self::Terms as usize + 1;
}

struct Emitter<'a, 'c> {
    graph: &'a Graph,
    numbers: &'a Numbers,
    known: Known<'a>,
    observer: &'a mut Observer<'c>,
    b: Builder,
    /// The type of a number that is neither an integer nor needed exactly.
    float: Type,
    /// For each position in the call, its input or those of its terms.
    inputs: Vec<inputs::Terms>,
    uniforms: Vec<UniformSource>,
    /// For each node, its forms.
    values: Vec<[Option<Value>; Form::COUNT]>,
    memories: FxHashMap<Node, memory::Memory>,
    paths: control::Paths,
}

impl Emitter<'_, '_> {
    fn ty(&self, node: Node) -> Type {
        self.numbers.types[node.index()]
    }

    /// Whether a node needs any code: it is used, and isn't a constant.
    fn is_needed(&self, node: Node) -> bool {
        self.numbers.live[node.index()] && self.constant(node).is_none()
    }

    fn constant(&self, node: Node) -> Option<f64> {
        self.graph.constant(node).or(self.known.fact(node).only())
    }

    fn uniform(&mut self, uniform: UniformSource, ty: Type) -> Value {
        match self.uniforms.iter().position(|&it| it == uniform) {
            Some(index) => self.b.ambient(Ambient::Uniform(index as u32)),
            None => {
                self.uniforms.push(uniform);
                self.b.uniform(ty)
            }
        }
    }

    /// Tells the IR the range of the integer that stands for a node.
    fn promise(&mut self, value: Value, node: Node) {
        self.b.promise(value, self.bounds(node));
    }

    fn bounds(&self, node: Node) -> Option<Bounds> {
        let range = self.exact_range(node).filter(|it| it.magnitude() <= F64_EXACT);
        range.filter(|_| self.ty(node) != Type::Bool).map(Interval::bounds)
    }

    fn declare_leaves(&mut self) {
        for node in self.graph.nodes() {
            let (Op::Leaf(leaf), true) = (&self.graph[node], self.is_needed(node)) else {
                continue;
            };
            let value = match *leaf {
                Leaf::Number(_) | Leaf::Boolean(_) => continue,
                Leaf::Cell(axis) => self.cell(axis, |this, term| this.promise(term, node)),
                Leaf::Size(axis) => self.size(axis),
                Leaf::Length(array, dimension) => self.length(array, dimension),
                Leaf::Formula { id, .. } => {
                    self.uniform(UniformSource::Formula(id, self.ty(node)), self.ty(node))
                }
                Leaf::Scalar(_) => unreachable!("a formula has taken its place"),
            };
            self.promise(value, node);
            self.values[node.index()][Form::Whole as usize] = Some(value);
        }
    }

    /// A coordinate in the whole output. `bound` is called with each term of it, none of which is
    /// larger than the coordinate.
    fn cell(&mut self, axis: Axis, bound: impl Fn(&mut Self, Value)) -> Value {
        let launched = self.b.ambient(Ambient::Cell(axis));
        if !self.observer.is_partial() {
            return launched;
        }
        let origin = self.uniform(UniformSource::Origin(axis), Type::I32);
        bound(self, launched);
        bound(self, origin);
        self.b.add(launched, origin)
    }

    /// The size of the whole output.
    fn size(&mut self, axis: Axis) -> Value {
        match self.observer.is_partial() {
            true => self.uniform(UniformSource::Size(axis), Type::I32),
            false => self.b.ambient(Ambient::Size(axis)),
        }
    }

    fn length(&mut self, array: usize, dimension: u8) -> Value {
        self.b.ambient(Ambient::Length(self.inputs[array][0], dimension))
    }
}
