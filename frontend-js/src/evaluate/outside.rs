//! What comes from outside the kernel: its arguments, its constants and its outer scope. None can change.
//!
//! An element of an array of objects is a reference with indices, as a row is, and its property is a
//! load from a column. So a loop over such an array is one loop, however long the array is.

use std::rc::Rc;

use percell_core::{Error, ErrorKind};
use percell_signature::structure::{self, Identity, Part, Rows};
use percell_signature::{Outline, Placed};

use super::object::{Closure, Code};
use super::value::Reference;
use super::{Evaluator, Flow, Object, ObjectId, Scope, Value};
use crate::builtins::Builtin;
use crate::graph::{Leaf, Node, Nodes, Op};
use crate::syntax::ExpressionKind;

/// A part of one of the call's structures.
#[derive(Clone, Copy)]
pub struct Outside<'a> {
    pub part: &'a Part,
    /// The object of the structure's first part, which the others follow.
    first: usize,
    /// The position of its first leaf.
    leaves: usize,
    parts: &'a [Part],
}

impl<'a> Outside<'a> {
    pub fn is_array(&self) -> bool {
        matches!(self.part, Part::Array { .. } | Part::Tuple(_))
    }

    pub fn object(&self) -> Option<&'a structure::Object> {
        if let Part::Object(it) = self.part { Some(it) } else { None }
    }

    /// The array in the call that has the lengths of those which it lies in, and how many those are.
    pub fn rows(&self) -> Option<(usize, u8)> {
        match *self.part {
            Part::Object(structure::Object { rows, .. }) | Part::Array { rows, .. } => {
                Some((self.leaves + rows.leaf, rows.depth))
            }
            _ => None,
        }
    }

    fn other(self, at: usize) -> Self {
        Self { part: &self.parts[at], ..self }
    }

    fn id(self, at: usize) -> ObjectId {
        ObjectId(self.first + at)
    }

    /// One of its properties that is an object.
    pub fn inner(self, key: &str) -> Option<Self> {
        let (_, at) = self.object()?.fields.iter().find(|it| it.0 == key)?;
        Some(self.other(*at))
    }
}

impl<'a> Evaluator<'a, '_> {
    /// Makes room for the built-ins, and makes the objects for each array and structure in the call.
    /// Those for an array's rows follow it in order.
    pub fn declare_outside_objects(&mut self) {
        self.objects.resize(Builtin::MAX_OBJECTS, Object::Builtin(Builtin::Constant(0)));
        self.given = vec![None; self.observer.count()];
        for array in 0..self.observer.count() {
            if let Outline::Array(outline) = self.observer.outline(array) {
                self.given[array] = Some(ObjectId(self.objects.len()));
                self.objects.extend((0..outline.rank).map(|depth| Object::Row { array, depth }));
            }
        }
        for Placed { position, leaves, structure } in self.observer.structures() {
            let (first, parts) = (self.objects.len(), &structure.0[..]);
            self.given[*position] = Some(ObjectId(first));
            for part in parts {
                let object =
                    self.outside_object(Outside { part, first, leaves: leaves.start, parts });
                self.objects.push(object);
            }
        }
        self.first_local = ObjectId(self.objects.len());
    }

    fn outside_object(&self, it: Outside<'a>) -> Object<'a> {
        match *it.part {
            Part::Function { source, variables, properties } => {
                let code = match &self.program.outer[source].value.kind {
                    ExpressionKind::Function(function) => Code::Function(function),
                    ExpressionKind::Class(class) => Code::Class(class),
                    ExpressionKind::Refused(error) => Code::Refused(error),
                    _ => unreachable!("an outer function is one of these"),
                };
                let scope = Rc::new(Scope::outer(Some(it.other(variables))));
                Object::Closure(Closure { code, scope, properties: Some(it.id(properties)) })
            }
            _ => Object::Outside(it),
        }
    }

    /// A part of the outer scope, such as `variables`.
    pub fn outer_scope(&self, key: &str) -> Option<Outside<'a>> {
        let position = Some(self.observer.arguments().end).filter(|_| self.settings.has_scope)?;
        let Object::Outside(scope) = self.object(self.given[position]?) else { return None };
        scope.inner(key)
    }

    /// The constant or argument at a position in the call. Scalar constants are compiled in.
    pub fn passed(&mut self, position: usize) -> Flow {
        self.observer.read[position] = true;
        let boolean = match (
            self.observer.outline(position),
            self.given[position].map(|it| (it, self.object(it))),
        ) {
            (_, Some((_, Object::Outside(root)))) => return self.part(root, 0, &[], "this value"),
            (_, Some((id, _))) => return Ok(self.reference(id, Nodes::new())),
            (Outline::Undefined, _) => return Ok(self.undefined()),
            (outline, _) => matches!(outline, Outline::Boolean),
        };
        let leaf = match self.observer.is_constant(position) {
            true if boolean => Leaf::Boolean(self.observer.exact_scalar(position) != 0.0),
            true => Leaf::Number(self.observer.exact_scalar(position).to_bits()),
            false => Leaf::Scalar(position),
        };
        let node = self.graph.leaf(leaf);
        Ok(if boolean { self.boolean(node) } else { self.number(node) })
    }

    /// The error for a value that is used as what it is not. If that is a whole argument, the call is at fault.
    pub fn mistyped(&mut self, value: &Value, message: String, help: &str) -> Error {
        let text = self.known_string(value);
        let is_it = |id: ObjectId| match &self.objects[id.0] {
            Object::Outside(Outside { part: Part::String(own), .. }) => {
                text.as_deref() == Some(own)
            }
            Object::Outside(_) => value.references.iter().any(|it| it.object == id),
            _ => false,
        };
        match self.observer.arguments().filter_map(|it| self.given[it]).any(is_it) {
            true => Error::new(ErrorKind::Argument, message).at(self.graph.span).with_help(help),
            false => self.error(message, help),
        }
    }

    /// The value of a part, in the element that `indices` lead to. `what` is what an error calls it.
    fn part(&mut self, from: Outside<'a>, at: usize, indices: &[Node], what: &str) -> Flow {
        Ok(match &from.parts[at] {
            Part::Leaf(leaf) => self.column(from.leaves + leaf, indices)?,
            Part::Undefined => self.strict_undefined(),
            Part::Absent => self.builtin(Builtin::Absent),
            Part::Null => self.null(),
            Part::String(text) => self.string(text),
            Part::Object(structure::Object { rows: Rows { depth, .. }, .. })
            | Part::Array { rows: Rows { depth, .. }, .. } => {
                self.reference(from.id(at), indices[..usize::from(*depth)].into())
            }
            Part::Tuple(_) | Part::Function { .. } => self.reference(from.id(at), Nodes::new()),
            &Part::Accessor { get, set } => {
                let is_function = |&it: &usize| matches!(from.parts[it], Part::Function { .. });
                let function = |it: Option<usize>| it.filter(is_function).map(|it| from.id(it));
                if get.is_some() && function(get).is_none() {
                    return self
                        .refuse(format!("{what} is the engine's own accessor"), "pass its value");
                }
                self.objects[from.id(at).0] = Object::Accessor([function(get), function(set)]);
                self.reference(from.id(at), Nodes::new())
            }
            Part::Choice { selector, options } => {
                let selector = self.graph.compute(Op::Load(from.leaves + selector, indices.into()));
                let options = options.iter().map(|&it| self.part(from, it, indices, what));
                let options = options.collect::<Flow<Vec<_>>>()?;
                let (last, others) = options.split_last().expect("a choice has options");
                self.pick(selector, others, last.clone())?
            }
            Part::Builtin(path) => match Builtin::at(path) {
                Some(builtin) => self.builtin(builtin),
                None => {
                    return self.refuse(
                        format!("a kernel can't use `{path}`"),
                        "docs/language.md lists what it can use",
                    );
                }
            },
            Part::Opaque(why) => {
                let help = "a kernel takes numbers, strings, arrays, objects and functions that are written in JavaScript";
                let (why, help) = why.split_once('\n').unwrap_or((why, help));
                let error = Error::new(ErrorKind::Argument, format!("{what} {why}"));
                return Err(error.at(self.graph.span).with_help(help).into());
            }
        })
    }

    /// A leaf's element or row.
    fn column(&mut self, position: usize, indices: &[Node]) -> Flow {
        let (Some(first), Outline::Array(array)) =
            (self.given[position], self.observer.outline(position))
        else {
            return self.passed(position);
        };
        Ok(match indices.len() < array.rank.into() {
            true => self.reference(ObjectId(first.0 + indices.len()), indices.into()),
            false => self.argument_element(position, indices.into()),
        })
    }

    pub fn outside_property(
        &mut self,
        it: Outside<'a>,
        indices: &[Node],
        key: &str,
    ) -> Flow<Option<Value>> {
        let field = it.object().and_then(|it| it.fields.iter().find(|it| it.0 == key));
        field.map(|&(_, at)| self.part(it, at, indices, &format!("`{key}`"))).transpose()
    }

    pub fn outside_prototype(&mut self, it: Outside<'a>) -> Flow<Option<Value>> {
        let prototype = it.object().and_then(|it| it.prototype);
        prototype.map(|at| self.part(it, at, &[], "this object's prototype")).transpose()
    }

    pub fn outside_element(
        &mut self,
        it: Outside<'a>,
        indices: &[Node],
        index: Node,
    ) -> Flow<Option<Value>> {
        const WHAT: &str = "an element of this array";
        Ok(Some(match *it.part {
            Part::Array { rows, element } => {
                let value = self.part(it, element, &[indices, &[index]].concat(), WHAT)?;
                if it.other(element).rows().is_some_and(|it| it.1 > rows.depth) {
                    return Ok(Some(value));
                }
                // Only a reference with indices can tell by itself that it is missing.
                let length = self.graph.leaf(Leaf::Length(it.leaves + rows.leaf, rows.depth));
                self.within(index, length, &value)
            }
            Part::Tuple(ref elements) => {
                if let Some(known) = self.graph.constant(index) {
                    let at = elements.get(known as usize).filter(|_| known > -1.0);
                    return at
                        .map_or(Ok(self.undefined()), |&at| self.part(it, at, &[], WHAT))
                        .map(Some);
                }
                let values = elements.iter().map(|&at| self.part(it, at, &[], WHAT));
                let (values, undefined) = (values.collect::<Flow<Vec<_>>>()?, self.undefined());
                self.pick(index, &values, undefined)?
            }
            _ => return Ok(None),
        }))
    }

    pub fn outside_length(&mut self, it: Outside<'a>) -> Option<Node> {
        match it.part {
            Part::Array { rows, .. } => {
                Some(self.graph.leaf(Leaf::Length(it.leaves + rows.leaf, rows.depth)))
            }
            Part::Tuple(elements) => Some(self.graph.number(elements.len() as u32)),
            _ => None,
        }
    }

    /// A value for `===`. One object from outside may be reached in several ways, which all become one.
    pub fn identified(&mut self, value: &Value) -> Value {
        let mut identified = value.clone();
        for Reference { object, indices } in &value.references {
            let holder = match &self.objects[object.0] {
                Object::Closure(Closure { properties: Some(it), .. }) => it,
                _ => object,
            };
            let Object::Outside(outside) = self.object(*holder) else { continue };
            let number = match outside.object().map(|it| it.identity) {
                Some(Identity::Fixed(number)) => self.graph.number(number),
                Some(Identity::Column(leaf)) => {
                    self.graph.compute(Op::Load(outside.leaves + leaf, indices.clone()))
                }
                _ => continue,
            };
            let (chosen, identity) =
                (self.refers_to(value, *object), self.builtin_id(Builtin::Identity));
            let identity = self.reference(identity, [number][..].into());
            identified = self.choose(chosen, &identity, &identified);
            identified.references.retain(|it| it.object != *object);
        }
        identified
    }
}
