//! Finds a named property, in an object or its prototypes, and calls its accessors.

use std::rc::Rc;

use percell_core::ir::Axis;
use percell_core::{Error, Span};

use super::access::component;
use super::checks::READ;
use super::findings::Finding;
use super::object::{Closure, Code};
use super::records::{PROTOTYPE, is_hidden};
use super::value::Reference;
use super::{Evaluator, Flow, Object, ObjectId, Value};
use crate::builtins::{Builtin, Function, Namespace};
use crate::graph::{Leaf, Nodes};

/// What every object inherits. A kernel has none of these, so it can't say that they are missing.
const INHERITED: [&str; 7] = [
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
];

impl<'a> Evaluator<'a, '_> {
    /// A property, unless nothing that `value` may be has it.
    pub fn field(&mut self, value: &Value, key: &str) -> Flow<Option<Value>> {
        let index = component(key).map(|it| self.graph.number(it));
        self.check_access(value, index, READ);
        if index.is_some() || key == "length" {
            self.check_growth(value, index);
        }
        let own = value.references.iter().map(|it| self.lookup(it, key));
        let own = own.collect::<Flow<Vec<_>>>()?;
        let is_any_found = own.iter().any(Option::is_some);
        let mut own = own.into_iter().filter(|_| is_any_found);
        let found = self.read_any(value, |this, _| {
            Ok(own.next().map(|it| it.unwrap_or_else(|| this.strict_undefined())))
        })?;
        found.map(|it| self.through_getter(it, value)).transpose()
    }

    /// An object's property as it is stored, which may be an accessor.
    pub fn lookup(&mut self, reference: &Reference, key: &str) -> Flow<Option<Value>> {
        let inherited = |this: &mut Self| match this.prototype_of(reference.object)? {
            Some(prototype) => this.nested(this.graph.span, |this| {
                this.read_any(&prototype, |this, it| this.lookup(it, key))
            }),
            None => Ok(None),
        };
        match self.own_property(reference, key)? {
            Some(own) => {
                let otherwise = |this: &mut Self| {
                    Ok(inherited(this)?.unwrap_or_else(|| this.strict_undefined()))
                };
                self.unless_absent(&own, otherwise).map(Some)
            }
            None => inherited(self),
        }
    }

    /// It may be absent in some cells.
    pub fn own_property(&mut self, reference: &Reference, key: &str) -> Flow<Option<Value>> {
        match self.object(reference.object) {
            Object::Record(shape, slots) => Ok(self.record_property(&shape, &slots, key)),
            Object::Closure(closure) => match self.properties(&closure, key == "prototype") {
                Some(object) => {
                    self.own_property(&Reference { object, indices: Nodes::new() }, key)
                }
                None => Ok(None),
            },
            Object::Builtin(builtin) => self.builtin_field(builtin, key),
            Object::Outside(_) if let Some(own) = self.read_scratch(reference.object, key) => {
                Ok(Some(own))
            }
            Object::Outside(it) if !it.is_array() => {
                self.outside_property(it, &reference.indices, key)
            }
            _ => match component(key).map(|it| self.graph.number(it)) {
                Some(index) => self.element_of(reference, index),
                None => Ok((key == "length")
                    .then(|| self.length_of(reference.object))
                    .flatten()
                    .map(|it| self.number(it))),
            },
        }
    }

    /// The object with a function's properties. If it `is_needed`, the next evaluation has one.
    pub fn properties(&mut self, closure: &Closure<'a>, is_needed: bool) -> Option<ObjectId> {
        if let (None, Code::Function(function), true) =
            (closure.properties, closure.code, is_needed)
        {
            self.findings.add(Finding::HasProperties, function.span);
        }
        closure.properties
    }

    pub fn prototype_of(&mut self, object: ObjectId) -> Flow<Option<Value>> {
        match self.object(object) {
            Object::Record(shape, slots) => {
                let prototype = self.record_property(&shape, &slots, PROTOTYPE);
                // An instance has its class's in every cell, even where a loop has lost sight of that.
                Ok(prototype.map(|it| match it.references[..] {
                    [Reference { object, ref indices }] => self.reference(object, indices.clone()),
                    _ => it,
                }))
            }
            Object::Closure(Closure { properties: Some(it), .. }) => self.prototype_of(it),
            Object::Outside(it) => self.outside_prototype(it),
            _ => Ok(None),
        }
    }

    /// Calls `act` with each accessor that a stored property may be, and `otherwise` with any other value.
    fn with_accessors(
        &mut self,
        stored: &Value,
        act: impl Fn(&mut Self, [Option<Value>; 2]) -> Flow,
        otherwise: impl FnOnce(&mut Self, Value) -> Flow,
    ) -> Flow {
        if !self.may_be(stored, |it| matches!(it, Object::Accessor(_))) {
            return otherwise(self, stored.clone());
        }
        self.join(None, |this, end| {
            let mut plain = stored.clone();
            for &Reference { object, .. } in &stored.references {
                let Object::Accessor(pair) = this.object(object) else { continue };
                plain.references.retain(|it| it.object != object);
                let pair = pair.map(|it| Some(this.reference(it?, Nodes::new())));
                let chosen = this.refers_to(stored, object);
                this.divert((chosen, true), end, |this| act(this, pair))?;
            }
            otherwise(this, plain)
        })
    }

    /// What reading a stored property of `receiver` gives.
    pub fn through_getter(&mut self, stored: Value, receiver: &Value) -> Flow {
        let get = |this: &mut Self, [getter, _]: [Option<Value>; 2]| match getter {
            Some(getter) => this.call(&getter, Some(receiver.clone()), Vec::new()),
            None => Ok(this.undefined()),
        };
        self.with_accessors(&stored, get, |_, plain| Ok(plain))
    }

    /// Assigns to a property of one object.
    pub fn set_property(&mut self, reference: &Reference, key: &str, value: &Value) -> Flow<()> {
        let receiver = self.reference(reference.object, reference.indices.clone());
        if self.has_scratch(reference.object, key) {
            return self.write_scratch(reference.object, Some(key.into()), value);
        }
        let stored = self.lookup(reference, key)?.unwrap_or_else(|| self.undefined());
        let set = |this: &mut Self, [_, setter]: [Option<Value>; 2]| match setter {
            Some(setter) => this.call(&setter, Some(receiver.clone()), vec![value.clone()]),
            None => this.refuse(
                format!("`{key}` has a getter and no setter"),
                "assign to another property",
            ),
        };
        let define = |this: &mut Self, old: Value| {
            // Some libraries mark a prototype again for each instance.
            if reference.object >= this.first_local || old != *value {
                this.define_on(reference.object, key, value)?;
            }
            Ok(this.undefined())
        };
        self.with_accessors(&stored, set, define).map(drop)
    }

    /// [`Self::define`], for a function too.
    pub fn define_on(&mut self, object: ObjectId, key: &str, value: &Value) -> Flow<()> {
        match self.object(object) {
            Object::Row { .. } | Object::Outside(_) => {
                self.write_scratch(object, Some(key.into()), value)
            }
            Object::Closure(closure) => {
                self.properties(&closure, true).map_or(Ok(()), |it| self.define_on(it, key, value))
            }
            _ => self.define(object, key, value),
        }
    }

    /// The `undefined` of a property that no object has. It can be tested and passed on, but JavaScript would
    /// make NaN or an exception of any other use, which is a [misuse](Self::misuse).
    pub fn lacking(&mut self, error: Option<Error>) -> Value {
        let undefined = self.strict_undefined();
        // A copy of the tag is a node of its own.
        let tag = self.graph.add(self.graph[undefined.tag].clone());
        self.lacking.insert(tag, error);
        Value { tag, ..undefined }
    }

    /// Notes the error of a value that is [lacking](Self::lacking).
    pub fn require_present(&mut self, value: &Value) {
        if let Some(error) = self.lacking.get(&value.tag) {
            self.misuse(error.clone());
        }
    }

    /// Whether a property that isn't found here is missing in JavaScript too.
    pub fn may_lack(&self, value: &Value, key: &str) -> bool {
        let is_known = |it: &Reference| match &self.objects[it.object.0] {
            Object::Record(..) => true,
            Object::Outside(it) => it.object().is_some(),
            Object::Builtin(Builtin::Namespace(it)) => {
                matches!(it, Namespace::Thread | Namespace::Output | Namespace::Constants)
            }
            _ => false,
        };
        value.references.iter().all(is_known)
            && !INHERITED.contains(&key)
            && !key.starts_with("__")
            && !is_hidden(key)
    }

    fn builtin_field(&mut self, builtin: Builtin, key: &str) -> Flow<Option<Value>> {
        let axis = ["x", "y", "z"].iter().position(|it| *it == key).map(|it| Axis::ALL[it]);
        Ok(match builtin {
            Builtin::Namespace(Namespace::Thread) => axis.map(|it| self.leaf(Leaf::Cell(it))),
            Builtin::Namespace(Namespace::Output) => axis.map(|it| self.leaf(Leaf::Size(it))),
            Builtin::Namespace(Namespace::Constants) => {
                match (
                    self.observer.constants().iter().position(|it| it == key),
                    self.outer_scope("constants"),
                ) {
                    (Some(position), _) => Some(self.passed(position)?),
                    (_, Some(others)) => self.outside_property(others, &[], key)?,
                    _ => None,
                }
            }
            _ => builtin.member(key).map(|it| self.builtin(it)),
        })
    }

    fn leaf(&mut self, leaf: Leaf) -> Value {
        let node = self.graph.leaf(leaf);
        self.number(node)
    }

    pub fn no_property(&mut self, value: &Value, key: &str, span: Span) -> Error {
        let listed = |names: &[Rc<str>]| match names {
            [] => "it has none".to_owned(),
            _ => format!("it has `{}`", names.join("`, `")),
        };
        let first = value.references.first().map(|it| (it.object, self.object(it.object)));
        let (owner, help) = match first {
            Some((_, Object::Builtin(Builtin::Namespace(Namespace::Constants)))) => {
                let given =
                    Vec::from_iter(self.observer.constants().iter().map(|it| it.as_str().into()));
                return crate::refusal(span, format!("unknown constant `{key}`"))
                    .with_unknown_constant(key)
                    .with_help(format!(
                        "give the kernel a constant of that name; {}",
                        listed(&given)
                    ));
            }
            Some((_, Object::Builtin(Builtin::Namespace(namespace)))) => match namespace {
                Namespace::This => {
                    ("`this`", "it has `thread`, `output`, `constants`, `color`".into())
                }
                Namespace::Math => ("`Math`", "check the spelling".into()),
                Namespace::Object => {
                    ("a kernel's `Object`", "docs/language.md lists what it has".into())
                }
                Namespace::Console => ("a kernel's `console`", "use `console.log`".into()),
                _ => ("this object", "it has `x`, `y`, `z`".into()),
            },
            Some((_, Object::Builtin(Builtin::Function(Function::Number)))) => {
                ("`Number`", "check the spelling".into())
            }
            Some((_, Object::Outside(_))) if is_hidden(key) => (
                "an object from outside the kernel",
                "its private fields can't be read: make it in the kernel, or make the field public"
                    .into(),
            ),
            Some((_, object)) if object.is_array() => {
                ("an array in a kernel", "docs/language.md lists the methods that it has".into())
            }
            Some((_, object)) if object.is_string() => {
                ("a string in a kernel", "it can only be compared, or be a property's name".into())
            }
            Some((id, _)) if let Ok(keys) = self.keys(id) => ("this object", listed(&keys)),
            _ => (self.describe(value), "check what this value is".into()),
        };
        let key = key.trim_matches(['[', ']']);
        crate::refusal(span, format!("{owner} has no property `{key}`")).with_help(help)
    }
}
