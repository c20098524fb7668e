//! What a reference can refer to.

use std::rc::Rc;

use percell_signature::{ArrayKind, Outline};

use super::{Evaluator, Scope, Slot, Value};
use crate::builtins::Builtin;
use crate::graph::{Leaf, Node, Nodes};
use crate::syntax::Function;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub usize);

#[derive(Clone)]
pub enum Object<'a> {
    Array(ArrayKind, Elements),
    Record(Rc<[&'a str]>, Rc<[Slot]>),
    /// The array at a position in the call, or any of its rows that `depth` indices lead to.
    Row {
        array: usize,
        depth: u8,
    },
    Closure(&'a Function, Rc<Scope<'a>>),
    Builtin(Builtin),
    /// The native function of this name.
    Native(Rc<str>),
}

/// Where a local array keeps its elements.
#[derive(Clone)]
pub enum Elements {
    /// Each has its own type, and may be a reference. A computed index chooses among all of them.
    Slots(Rc<[Slot]>),
    Memory(Memory),
}

/// The elements of a long array of primitives.
#[derive(Clone, Copy)]
pub struct Memory {
    pub length: usize,
    pub numbers: Node,
    /// Only a plain array has these, and they vanish unless it mixes kinds.
    pub tags: Option<Node>,
    /// Where the array is made.
    pub site: percell_core::Span,
}

impl Elements {
    pub fn length(&self) -> usize {
        match self {
            Self::Slots(slots) => slots.len(),
            Self::Memory(memory) => memory.length,
        }
    }
}

impl Object<'_> {
    /// What it is, for a message.
    pub fn description(&self) -> &'static str {
        match self {
            Self::Array(..) | Self::Row { .. } => "an array",
            Self::Record(..) | Self::Builtin(Builtin::Namespace(_)) => "an object",
            Self::Closure(..) | Self::Builtin(_) | Self::Native(_) => "a function",
        }
    }
}

impl<'a> Evaluator<'a, '_> {
    pub fn object(&self, id: ObjectId) -> Object<'a> {
        self.objects[id.0].clone()
    }

    pub fn allocate(&mut self, object: Object<'a>) -> Value {
        let id = ObjectId(self.objects.len());
        self.objects.push(object);
        self.watch_growth(id);
        self.reference(id, Nodes::new())
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        if let Builtin::Constant(bits) = builtin {
            return self.constant(f64::from_bits(bits));
        }
        let id = ObjectId(self.builtins.len());
        let id = *self.builtins.entry(builtin).or_insert(id);
        self.objects[id.0] = Object::Builtin(builtin);
        self.reference(id, Nodes::new())
    }

    /// Makes room for the built-ins, and the objects for each array in the call. Those for its rows
    /// follow it in order.
    pub fn declare_outside_objects(&mut self) {
        self.objects.resize(Builtin::MAX_OBJECTS, Object::Builtin(Builtin::Constant(0)));
        for array in 0..self.observer.count() {
            let Outline::Array(outline) = self.observer.outline(array) else {
                self.arrays.push(None);
                continue;
            };
            self.arrays.push(Some(ObjectId(self.objects.len())));
            self.objects.extend((0..outline.rank).map(|depth| Object::Row { array, depth }));
        }
    }

    /// The constant or argument at a position in the call. Scalar constants are compiled in.
    pub fn passed(&mut self, position: usize) -> Value {
        self.observer.read[position] = true;
        if let Some(array) = self.arrays[position] {
            return self.reference(array, Nodes::new());
        }
        let boolean = match self.observer.outline(position) {
            Outline::Undefined => return self.undefined(),
            outline => matches!(outline, Outline::Boolean),
        };
        let leaf = match position < self.observer.constants().len() {
            true if boolean => Leaf::Boolean(self.observer.exact_scalar(position) != 0.0),
            true => Leaf::Number(self.observer.exact_scalar(position).to_bits()),
            false => Leaf::Scalar(position),
        };
        let node = self.graph.leaf(leaf);
        if boolean { self.boolean(node) } else { self.number(node) }
    }
}
