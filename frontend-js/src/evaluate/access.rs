//! Reads and writes `object[key]`, whichever object and whatever key that is.

use std::rc::Rc;

use percell_core::{Error, Span};
use percell_signature::{Extent, Outline, View};

use super::checks::{READ, WRITE};
use super::records::index_of;
use super::value::{Primitive, Reference};
use super::{Evaluator, Flow, Object, ObjectId, Value};
use crate::graph::{Binary, Leaf, Node, Nodes, Op};

#[derive(Clone)]
pub enum Selector {
    Name(Rc<str>, Span),
    Index(Node),
    /// The number of a string that differs from cell to cell.
    String(Node),
}

/// The position of a vector's named component.
pub fn component(name: &str) -> Option<u32> {
    let position = |names: [&str; 4]| names.iter().position(|it| *it == name);
    position(["x", "y", "z", "w"]).or(position(["r", "g", "b", "a"])).map(|it| it as u32)
}

impl<'a> Evaluator<'a, '_> {
    /// Reads from whichever object `value` is; `undefined` where it is none that has the thing.
    pub fn read_any(
        &mut self,
        value: &Value,
        read: impl FnMut(&mut Self, &Reference) -> Flow<Option<Value>>,
    ) -> Flow<Option<Value>> {
        let undefined = self.undefined();
        self.read_any_or(value, undefined, read)
    }

    /// Likewise, with `otherwise` in place of `undefined`.
    pub fn read_any_or(
        &mut self,
        value: &Value,
        otherwise: Value,
        mut read: impl FnMut(&mut Self, &Reference) -> Flow<Option<Value>>,
    ) -> Flow<Option<Value>> {
        let mut found: Option<Value> = None;
        for reference in &value.references {
            let Some(one) = read(self, reference)? else { continue };
            let chosen = self.refers_to(value, reference.object);
            if value.references.len() == 1 && self.graph.constant(chosen) == Some(1.0) {
                return Ok(Some(one));
            }
            let others = found.unwrap_or_else(|| otherwise.clone());
            found = Some(self.choose(chosen, &one, &others));
            self.spend(one.references.len() + others.references.len())?;
        }
        Ok(found)
    }

    /// Does something to whichever object `value` is; gives `undefined` where it is none.
    pub fn with_any(
        &mut self,
        value: &Value,
        mut act: impl FnMut(&mut Self, &Reference) -> Flow,
    ) -> Flow {
        self.check_object(value);
        self.join(None, |this, end| {
            for reference in &value.references {
                let chosen = this.refers_to(value, reference.object);
                this.divert((chosen, true), end, |this| act(this, reference))?;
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

    /// The property that a selector names in every cell.
    pub fn name_of(&self, selector: &Selector) -> Option<Rc<str>> {
        match selector {
            Selector::Name(name, _) => Some(name.clone()),
            Selector::Index(index) => self
                .graph
                .constant(*index)
                .filter(|it| it.fract() == 0.0)
                .map(|it| (it as i64).to_string().into()),
            Selector::String(_) => None,
        }
    }

    pub fn get(&mut self, value: &Value, selector: &Selector) -> Flow {
        self.require_present(value);
        match selector {
            Selector::Name(name, span) if !self.is_array_index(value, name) => {
                if let Some(found) = self.field(value, name)? {
                    return Ok(found);
                }
                let error = self.no_property(value, name, *span);
                // A binding leaves out a constant that it can't pass, so that is an error at once.
                self.blame(value);
                let is_number = value.references.is_empty() && !name.starts_with("to");
                let error = Some(error).filter(|_| !self.may_be_from_empty_array(value));
                if (is_number || self.has_named_properties(value)) && self.may_lack(value, name) {
                    return Ok(self.lacking(error));
                }
                Ok(self.misuse(error))
            }
            Selector::Name(name, _) => self.element_at(value, index_of(name).unwrap_or(0) as usize),
            Selector::Index(index) if !self.has_named_properties(value) => {
                self.element(value, *index)
            }
            _ if let Some(name) = self.name_of(selector) => {
                self.get(value, &Selector::Name(name, self.graph.span))
            }
            _ => self.with_any_key(
                value,
                selector,
                |this, name| this.get(value, name),
                |this| Ok(this.strict_undefined()),
            ),
        }
    }

    fn is_array_index(&self, value: &Value, name: &str) -> bool {
        index_of(name).is_some() && self.may_be(value, Object::is_array)
    }

    fn has_named_properties(&self, value: &Value) -> bool {
        self.may_be(value, |it| matches!(it, Object::Record(..) | Object::Outside(_)))
            && !self.may_be(value, Object::is_array)
    }

    /// Does something with whichever property a computed key names, and `otherwise` if it names none.
    fn with_any_key(
        &mut self,
        value: &Value,
        selector: &Selector,
        act: impl Fn(&mut Self, &Selector) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let mut keys = Vec::new();
        for reference in &value.references {
            // One from outside has every property that a number or one of the call's strings could name.
            keys.extend(self.keys(reference.object)?);
        }
        if let Selector::String(string) = *selector {
            keys.retain(|it| {
                let own = self.string_number(it);
                self.graph.may_equal(string, own)
            });
        }
        keys.sort();
        keys.dedup();
        if matches!(selector, Selector::Index(_))
            && !keys.iter().any(|it| it.parse::<i32>().is_ok())
        {
            let help = "only an array takes a computed number as a key, unless the object has such keys from the start";
            let error = self.mistyped(value, "an object is used as an array".into(), help);
            let index = self.constant(0);
            let error = Some(error).filter(|_| !self.may_be_from_empty_array(&index));
            self.blame(value);
            return Ok(self.misuse(error));
        }
        self.join(None, |this, end| {
            for key in keys {
                let (given, own) = match (selector, key.parse::<i32>()) {
                    (Selector::Index(index), Ok(number)) => (*index, this.graph.number(number)),
                    (Selector::String(string), _) => (*string, this.string_number(&key)),
                    _ => continue,
                };
                let (chosen, name) = (
                    this.graph.binary(Binary::Equal, given, own),
                    Selector::Name(key, this.graph.span),
                );
                this.divert((chosen, true), end, |this| act(this, &name))?;
            }
            otherwise(this)
        })
    }

    pub fn element(&mut self, value: &Value, index: Node) -> Flow {
        self.check_access(value, Some(index), READ);
        self.check_growth(value, Some(index));
        let found = self.read_any(value, |this, it| this.element_of(it, index))?;
        Ok(found.unwrap_or_else(|| self.not_an_array(value)))
    }

    /// An empty array passes for one of numbers. So where a call has one, or a local one has been
    /// read, a number that is used as something else may be in a loop that never runs.
    pub fn may_be_from_empty_array(&mut self, value: &Value) -> bool {
        let is_empty = |array| match self.observer.outline(array) {
            Outline::Array(it) => !self.observer.exceeds(Extent::Length(array, it.rank - 1), 0),
            _ => false,
        };
        value.references.is_empty()
            && (self.findings.has_read_empty || (0..self.given.len()).any(is_empty))
    }

    /// Records the argument that a number comes from, when the kernel indexes that number as an array.
    fn blame(&mut self, value: &Value) {
        if let Some(&Op::Leaf(Leaf::Scalar(position)) | &Op::Load(position, _)) =
            value.number.map(|it| &self.graph[it])
        {
            self.observer.too_shallow.get_or_insert(position);
        }
    }

    pub fn not_an_array(&mut self, value: &Value) -> Value {
        self.blame(value);
        let message = format!("{} is used as an array", self.describe(value));
        let error =
            self.mistyped(value, message, "check how many dimensions the argument or array has");
        let error = Some(error).filter(|_| !self.may_be_from_empty_array(value));
        self.misuse(error)
    }

    pub fn element_of(&mut self, reference: &Reference, index: Node) -> Flow<Option<Value>> {
        let (array, depth) = match self.object(reference.object) {
            Object::Array(_, elements) => return self.local_element(&elements, index).map(Some),
            Object::List(list) => return self.list_element(list, index).map(Some),
            Object::View(view) => return self.view_element(&view, index).map(Some),
            Object::Outside(it) => return self.outside_element(it, &reference.indices, index),
            Object::Row { array, depth } => (array, depth),
            _ => return Ok(None),
        };
        let mut indices = reference.indices.clone();
        indices.push(index);
        let outline = self.observer.array(array);
        if depth + 1 < outline.rank {
            return Ok(Some(self.reference(ObjectId(reference.object.0 + 1), indices)));
        }
        let element = self.argument_element(array, indices);
        Ok(Some(self.scratch_element(reference.object, index, element)))
    }

    /// An element of an array argument. One that is missing is `undefined`, and 0 as a number.
    pub fn argument_element(&mut self, array: usize, indices: Nodes) -> Value {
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

    pub fn set(&mut self, target: &Value, selector: &Selector, value: &Value) -> Flow<()> {
        if target.references.is_empty() {
            return self.get(target, selector).map(|it| self.require_present(&it));
        }
        let index = match selector {
            Selector::Index(index) => Some(*index),
            Selector::Name(name, _) => {
                component(name).or(index_of(name)).map(|it| self.graph.number(it))
            }
            Selector::String(_) => None,
        };
        self.check_access(target, index, WRITE);
        let set = |this: &mut Self, reference: &Reference| {
            match (this.objects[reference.object.0].is_array(), index, this.name_of(selector)) {
                (true, Some(index), _) => this.set_element_of(reference.object, index, value)?,
                (true, _, Some(name)) if *name == *"length" => {
                    this.set_length(reference.object, value)?
                }
                (_, _, Some(name)) => this.set_property(reference, &name, value)?,
                _ => {
                    let one = this.reference(reference.object, reference.indices.clone());
                    let set = |this: &mut Self, name: &Selector| {
                        this.set(&one, name, value).map(|()| this.undefined())
                    };
                    this.with_any_key(&one, selector, set, |this| Ok(this.refuse_new_key()))?;
                }
            }
            Ok(this.undefined())
        };
        self.with_any(target, set).map(drop)
    }

    fn set_element_of(&mut self, object: ObjectId, index: Node, value: &Value) -> Flow<()> {
        self.touch(object);
        match self.object(object) {
            Object::Array(kind, elements) if !self.grows_by_writing(object, index) => {
                self.note_write(object, index);
                self.set_local_element(kind, &elements, index, value)
            }
            Object::Row { .. } => {
                self.write_scratch(object, self.name_of(&Selector::Index(index)), value)
            }
            other => match self.list(object, matches!(other, Object::Array(..)))? {
                Some(list) => self.set_list_element(object, list, index, value),
                None => Ok(()),
            },
        }
    }

    pub fn read_only(&self, object: ObjectId) -> Error {
        let what = match self.objects[object.0] {
            Object::Row { array, .. } if array < self.observer.arguments().end => {
                "an argument or constant array"
            }
            ref other if other.is_array() => "an array from outside itself",
            _ => "an object from outside itself",
        };
        let help =
            "return the new value as this cell's result, or change a copy that the kernel makes";
        self.error(format!("a kernel can't write to {what}"), help)
    }
}
