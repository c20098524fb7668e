//! What a reference can refer to.

use std::rc::Rc;

use percell_core::Error;
use percell_signature::ArrayKind;

use super::lists::List;
use super::outside::Outside;
use super::records::Shape;
use super::views::View;
use super::{Evaluator, Scope, Slot, Value};
use crate::builtins::Builtin;
use crate::graph::{Node, Nodes};
use crate::syntax::{Class, Function};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub usize);

#[derive(Clone)]
pub enum Object<'a> {
    /// A local array whose length is fixed.
    Array(ArrayKind, Elements),
    List(List),
    View(Rc<View>),
    /// It has a slot for each of its shape's keys.
    Record(Rc<Shape>, Rc<[Slot]>),
    /// The array at a position in the call, or any of its rows that `depth` indices lead to.
    Row {
        array: usize,
        depth: u8,
    },
    Outside(Outside<'a>),
    Closure(Closure<'a>),
    /// A property's getter and setter.
    Accessor([Option<ObjectId>; 2]),
    Builtin(Builtin),
    /// The native function of this name.
    Native(Rc<str>),
}

/// A function or a class.
#[derive(Clone)]
pub struct Closure<'a> {
    pub code: Code<'a>,
    pub scope: Rc<Scope<'a>>,
    /// The object that has its `prototype` and its static members, if it has any.
    pub properties: Option<ObjectId>,
}

#[derive(Clone, Copy)]
pub enum Code<'a> {
    Function(&'a Function),
    Class(&'a Class),
    /// An outer function that a kernel can't call.
    Refused(&'a Error),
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
    /// Whether it is a list's, and so may keep [copies](super::columns) of objects. These are its columns then.
    pub is_room: bool,
    pub columns: Option<usize>,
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
    pub fn is_array(&self) -> bool {
        match self {
            Self::Array(..) | Self::List(_) | Self::View(_) | Self::Row { .. } => true,
            Self::Outside(it) => it.is_array(),
            _ => false,
        }
    }

    pub fn is_function(&self) -> bool {
        use Builtin::{Constructor, Expired, Function};
        matches!(
            self,
            Self::Closure(_)
                | Self::Native(_)
                | Self::Builtin(Function(_) | Constructor(_) | Expired)
        )
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::Builtin(Builtin::String))
    }

    /// Whether it is the code of this function.
    pub fn runs(&self, function: &Function) -> bool {
        matches!(self, Self::Closure(Closure { code: Code::Function(it), .. }) if std::ptr::eq(*it, function))
    }

    /// What it is, for a message.
    pub fn description(&self) -> &'static str {
        match self {
            _ if self.is_array() => "an array",
            _ if self.is_function() => "a function",
            _ if self.is_string() => "a string",
            _ => "an object",
        }
    }
}

impl<'a> Evaluator<'a, '_> {
    pub fn object(&self, id: ObjectId) -> Object<'a> {
        self.objects[id.0].clone()
    }

    /// The object that a value is, unless it may be several or none.
    pub fn only_object(&self, value: &Value) -> Option<(ObjectId, Object<'a>)> {
        let [only] = &value.references[..] else { return None };
        Some((only.object, self.object(only.object)))
    }

    /// Whether any object that a value may be passes a test.
    pub fn may_be(&self, value: &Value, test: impl Fn(&Object<'a>) -> bool) -> bool {
        value.references.iter().any(|it| test(&self.objects[it.object.0]))
    }

    pub fn add_object(&mut self, object: Object<'a>) -> ObjectId {
        let id = ObjectId(self.objects.len());
        self.objects.push(object);
        self.origins.resize(id.0, self.graph.span);
        self.origins.push(self.graph.span);
        self.watch_growth(id);
        self.copies.renew(id);
        id
    }

    pub fn allocate(&mut self, object: Object<'a>) -> Value {
        let id = self.add_object(object);
        self.reference(id, Nodes::new())
    }

    pub fn builtin_id(&mut self, builtin: Builtin) -> ObjectId {
        let id = ObjectId(self.builtins.len());
        let id = *self.builtins.entry(builtin).or_insert(id);
        self.objects[id.0] = Object::Builtin(builtin);
        id
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        if let Builtin::Constant(bits) = builtin {
            return self.constant(f64::from_bits(bits));
        }
        let id = self.builtin_id(builtin);
        self.reference(id, Nodes::new())
    }
}
