//! Reads and writes elements and properties.

use percell_core::ir::Axis;
use percell_signature::View;

use super::checks::{READ, WRITE};
use super::value::{Primitive, Reference};
use super::{Evaluator, Flow, Object, ObjectId, Value};
use crate::builtins::{Builtin, Function, Namespace};
use crate::graph::{Leaf, Node, Nodes, Op};
use crate::syntax::Name;

#[derive(Clone, Copy)]
pub enum Selector<'a> {
    Name(&'a Name),
    Index(Node),
}

/// The position of a vector's named component.
fn component(name: &str) -> Option<u32> {
    let position = |names: [&str; 4]| names.iter().position(|it| *it == name);
    position(["x", "y", "z", "w"]).or(position(["r", "g", "b", "a"])).map(|it| it as u32)
}

impl<'a> Evaluator<'a, '_> {
    /// Reads from whichever object `value` is; `undefined` where it is none that has the thing.
    fn read_any(
        &mut self,
        value: &Value,
        mut read: impl FnMut(&mut Self, &Reference) -> Flow<Option<Value>>,
    ) -> Flow<Option<Value>> {
        let mut found: Option<Value> = None;
        for reference in &value.references {
            let Some(one) = read(self, reference)? else { continue };
            let chosen = self.refers_to(value, reference.object);
            if value.references.len() == 1 && self.graph.constant(chosen) == Some(1.0) {
                return Ok(Some(one));
            }
            let others = found.unwrap_or_else(|| self.undefined());
            found = Some(self.choose(chosen, &one, &others));
            self.spend(one.references.len() + others.references.len())?;
        }
        Ok(found)
    }

    /// Does something to whichever object `value` is; gives `undefined` where it is none.
    pub fn with_any(
        &mut self,
        value: &Value,
        mut act: impl FnMut(&mut Self, ObjectId) -> Flow,
    ) -> Flow {
        self.check_object(value);
        self.join(None, |this, end| {
            for &Reference { object, .. } in &value.references {
                let chosen = this.refers_to(value, object);
                this.divert((chosen, true), end, |this| act(this, object))?;
            }
            Ok(this.undefined())
        })
    }

    pub fn describe(&self, value: &Value) -> &'static str {
        match (value.references.first(), value.number) {
            (Some(it), _) => self.objects[it.object.0].description(),
            (None, Some(_)) => "a number",
            (None, None) => "`undefined` or `null`",
        }
    }

    pub fn get(&mut self, value: &Value, selector: Selector<'_>) -> Flow {
        match selector {
            Selector::Index(index) => self.element(value, index),
            Selector::Name(name) => Ok(match self.field(value, &name.text)? {
                Some(found) => found,
                None => {
                    self.blame(value);
                    self.defer_error(self.no_property(value, name))
                }
            }),
        }
    }

    pub fn element(&mut self, value: &Value, index: Node) -> Flow {
        self.check_access(value, Some(index), READ);
        self.check_growth(value, Some(index));
        let found = self.read_any(value, |this, it| this.element_of(it, index))?;
        Ok(found.unwrap_or_else(|| self.not_an_array(value)))
    }

    /// Records the argument that a number comes from, when the kernel indexes that number as an array.
    fn blame(&mut self, value: &Value) {
        if let Some(&Op::Leaf(Leaf::Scalar(position)) | &Op::Load(position, _)) =
            value.number.map(|it| &self.graph[it])
        {
            self.observer.too_shallow.get_or_insert(position);
        }
    }

    fn not_an_array(&mut self, value: &Value) -> Value {
        self.blame(value);
        let message = format!("{} is used as an array", self.describe(value));
        self.defer_error(self.error(message, "check how many dimensions the argument or array has"))
    }

    fn element_of(&mut self, reference: &Reference, index: Node) -> Flow<Option<Value>> {
        let (array, depth) = match self.object(reference.object) {
            Object::Array(_, elements) => return self.local_element(&elements, index).map(Some),
            Object::Row { array, depth } => (array, depth),
            _ => return Ok(None),
        };
        let mut indices = reference.indices.clone();
        indices.push(index);
        let outline = self.observer.array(array);
        if depth + 1 < outline.rank {
            return Ok(Some(self.reference(ObjectId(reference.object.0 + 1), indices)));
        }
        Ok(Some(self.argument_element(array, indices)))
    }

    /// An element of an array argument. One that is missing is `undefined`, and 0 as a number.
    fn argument_element(&mut self, array: usize, indices: Nodes) -> Value {
        let (view, graph) = (self.observer.array(array).ty.view, &mut self.graph);
        let mut number = graph.compute(Op::Load(array, indices.clone()));
        if let View::Image { .. } = view {
            number = graph.channel(number);
        }
        // In checked mode a cell that reads a missing element has already failed.
        let missing = match self.settings.checked {
            true => graph.number(Primitive::Number as u32),
            false => graph.compute(Op::Missing(array, indices)),
        };
        let tag = match view {
            View::Booleans => {
                let kinds =
                    [Primitive::Undefined, Primitive::Boolean].map(|it| graph.number(it as u32));
                graph.select(missing, kinds[0], kinds[1])
            }
            View::Coerced => graph.compute(Op::LostKind),
            // The test serves as the tag: false is the tag of a number, and true that of `undefined`.
            _ => missing,
        };
        Value { tag, ..self.number(number) }
    }

    pub fn length(&mut self, value: &Value) -> Flow<Node> {
        self.check_growth(value, None);
        let found = self.read_any(value, |this, it| Ok(this.length_of(it.object)))?;
        let length = found.unwrap_or_else(|| self.not_an_array(value));
        self.number_of(&length)
    }

    fn length_of(&mut self, object: ObjectId) -> Option<Value> {
        match self.object(object) {
            Object::Array(_, elements) => Some(self.constant(elements.length() as u32)),
            Object::Row { array, depth } => Some(self.leaf(Leaf::Length(array, depth))),
            _ => None,
        }
    }

    fn leaf(&mut self, leaf: Leaf) -> Value {
        let node = self.graph.leaf(leaf);
        self.number(node)
    }

    /// A property, unless nothing that `value` may be has it.
    pub fn field(&mut self, value: &Value, name: &str) -> Flow<Option<Value>> {
        let index = component(name).map(|it| self.graph.number(it));
        self.check_access(value, index, READ);
        if index.is_some() || name == "length" {
            self.check_growth(value, index);
        }
        self.read_any(value, |this, reference| match (this.object(reference.object), index) {
            (Object::Record(keys, slots), _) => {
                Ok(keys.binary_search(&name).ok().map(|at| this.contents(slots[at])))
            }
            (Object::Builtin(builtin), _) => Ok(this.builtin_field(builtin, name)),
            (_, Some(index)) => this.element_of(reference, index),
            _ => Ok(this.length_of(reference.object).filter(|_| name == "length")),
        })
    }

    /// Whether a property that isn't found here is missing in JavaScript too, and not inherited.
    pub fn may_lack(&self, value: &Value, name: &str) -> bool {
        const INHERITED: [&str; 7] = [
            "constructor",
            "hasOwnProperty",
            "isPrototypeOf",
            "propertyIsEnumerable",
            "toLocaleString",
            "toString",
            "valueOf",
        ];
        let is_plain = |it: &Reference| {
            matches!(
                self.objects[it.object.0],
                Object::Record(..)
                    | Object::Builtin(Builtin::Namespace(
                        Namespace::Thread | Namespace::Output | Namespace::Constants
                    ))
            )
        };
        value.references.iter().all(is_plain)
            && !INHERITED.contains(&name)
            && !name.starts_with("__")
    }

    fn builtin_field(&mut self, builtin: Builtin, name: &str) -> Option<Value> {
        let axis = || Some(Axis::ALL[["x", "y", "z"].iter().position(|it| *it == name)?]);
        Some(match builtin {
            Builtin::Namespace(Namespace::Thread) => self.leaf(Leaf::Cell(axis()?)),
            Builtin::Namespace(Namespace::Output) => self.leaf(Leaf::Size(axis()?)),
            Builtin::Namespace(Namespace::Constants) => {
                self.passed(self.observer.constants().iter().position(|it| it == name)?)
            }
            _ => self.builtin(builtin.member(name)?),
        })
    }

    fn no_property(&self, value: &Value, Name { text, span }: &Name) -> percell_core::Error {
        let listed = |names: Vec<&str>| match names[..] {
            [] => "it has none".to_owned(),
            _ => format!("it has `{}`", names.join("`, `")),
        };
        let (owner, help) = match value.references.first().map(|it| self.object(it.object)) {
            Some(Object::Builtin(Builtin::Namespace(Namespace::Constants))) => {
                let given = listed(self.observer.constants().iter().map(String::as_str).collect());
                return crate::refusal(*span, format!("unknown constant `{text}`"))
                    .with_unknown_constant(text)
                    .with_help(format!("give the kernel a constant of that name; {given}"));
            }
            Some(Object::Builtin(Builtin::Namespace(Namespace::This))) => {
                ("`this`", listed(vec!["thread", "output", "constants", "color"]))
            }
            Some(Object::Builtin(Builtin::Namespace(Namespace::Math))) => {
                ("`Math`", "check the spelling".into())
            }
            Some(Object::Builtin(Builtin::Function(Function::Number))) => {
                ("`Number`", "check the spelling".into())
            }
            Some(Object::Builtin(Builtin::Namespace(_))) => {
                ("this object", listed(vec!["x", "y", "z"]))
            }
            Some(Object::Record(keys, _)) => (
                "this object",
                format!("an object keeps its literal's shape: {}", listed(keys.to_vec())),
            ),
            Some(Object::Array(..) | Object::Row { .. }) => {
                ("an array in a kernel", "its length is fixed; index it in a loop".into())
            }
            _ => (self.describe(value), "check what this value is".into()),
        };
        crate::refusal(*span, format!("{owner} has no property `{text}`")).with_help(help)
    }

    pub fn set(&mut self, target: &Value, selector: Selector<'_>, value: &Value) -> Flow<()> {
        if target.references.is_empty() {
            return self.get(target, selector).map(drop);
        }
        let index = match selector {
            Selector::Index(index) => Some(index),
            Selector::Name(name) => component(&name.text).map(|it| self.graph.number(it)),
        };
        self.check_access(target, index, WRITE);
        let set = |this: &mut Self, object| {
            match (this.object(object), selector, index) {
                (Object::Array(kind, elements), _, Some(index)) => {
                    this.note_write(object, index);
                    this.set_local_element(kind, &elements, index, value)?;
                }
                (Object::Record(keys, slots), Selector::Name(name), _) => {
                    let at = keys.binary_search(&name.text.as_str());
                    let at = at.map_err(|_| this.no_property(target, name))?;
                    this.state.set(slots[at], value.clone());
                }
                (Object::Row { .. }, ..) => return this.read_only(),
                (object, ..) => {
                    let message = format!("this part of {} can't be changed", object.description());
                    return this.refuse(message, "keep the value in a variable");
                }
            }
            Ok(this.undefined())
        };
        self.with_any(target, set).map(drop)
    }

    pub fn read_only<T>(&self) -> Flow<T> {
        let help =
            "return the new value as this cell's result, or copy what you need to a local array";
        self.refuse("a kernel can't write to an argument or constant array", help)
    }
}
