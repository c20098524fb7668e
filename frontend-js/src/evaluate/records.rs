//! The kernel's own objects.
//!
//! A record has a slot for every property that an object like it ever gets. The first assignment to a new
//! one is a finding. From then on it has a slot from the start, which is *absent* until it is assigned.

use std::rc::Rc;

use percell_core::Span;

use super::access::Selector;
use super::value::Primitive;
use super::{Evaluator, Flow, Object, ObjectId, Slot, Value};
use crate::builtins::Builtin;
use crate::syntax::{Key, Property};

/// The key of the slot that holds a record's prototype. No kernel can name it.
pub const PROTOTYPE: &str = "[[Prototype]]";

/// Whether a key is [`PROTOTYPE`] or a private name.
pub fn is_hidden(key: &str) -> bool {
    key.starts_with("[[")
}

/// The key that stands for the properties which an object from outside came without, and goes along into copies.
pub const MORE: &str = "…";

/// Objects that start with the same keys, and so get the same late ones.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Family {
    /// What makes them, if they start with too little to be told from others.
    maker: Option<Span>,
    keys: Vec<Rc<str>>,
}

#[derive(PartialEq)]
pub struct Shape {
    pub family: Family,
    /// The family's keys, and then the late ones.
    pub keys: Vec<Rc<str>>,
}

impl Shape {
    pub fn position(&self, key: &str) -> Option<usize> {
        self.keys.iter().position(|it| **it == *key)
    }
}

pub type Fields = Vec<(Rc<str>, Value)>;

/// The whole number that a key spells, which JavaScript lists before other keys.
pub fn index_of(key: &str) -> Option<u32> {
    key.parse().ok().filter(|it: &u32| it.to_string() == key)
}

impl<'a> Evaluator<'a, '_> {
    pub fn new_record(&mut self, maker: Option<Span>, fields: Fields) -> ObjectId {
        let maker = maker.or(fields.is_empty().then_some(self.graph.span));
        let (keys, mut values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        let family = Family { maker, keys };
        let keys = [&family.keys[..], self.findings.late_keys(&family)].concat();
        values.resize(keys.len(), self.builtin(Builtin::Absent));
        let slots = self.slots(values);
        self.add_object(Object::Record(Rc::new(Shape { family, keys }), slots))
    }

    pub fn record_literal(&mut self, properties: &'a [Property]) -> Flow {
        let mut fields = Fields::new();
        for property in properties {
            self.add_property(&mut fields, property)?;
        }
        let record = self.new_record(None, fields);
        Ok(self.reference(record, Default::default()))
    }

    /// Evaluates a member of a literal or a class. A later one takes an earlier one's place.
    pub fn add_property(&mut self, fields: &mut Fields, property: &'a Property) -> Flow<()> {
        let added = match property {
            Property::One(key, value) => vec![(self.known_key(key)?, self.expression(value)?)],
            Property::Getter(key, function) | Property::Setter(key, function) => {
                let (key, function) = (self.known_key(key)?, self.closure(function));
                let earlier =
                    fields.iter().find(|it| it.0 == key).and_then(|it| self.only_object(&it.1));
                let mut pair =
                    if let Some((_, Object::Accessor(it))) = earlier { it } else { [None; 2] };
                pair[usize::from(matches!(property, Property::Setter(..)))] =
                    Some(function.references[0].object);
                vec![(key, self.allocate(Object::Accessor(pair)))]
            }
            Property::Spread(written) => {
                let source = self.expression(written)?;
                self.nested(written.span, |this| this.entries(&source))?
            }
        };
        for (key, value) in added {
            match fields.iter_mut().find(|it| it.0 == key) {
                Some((_, earlier)) => {
                    *earlier = self.unless_absent(&value, |_| Ok(earlier.clone()))?
                }
                None => fields.push((key, value)),
            }
        }
        Ok(())
    }

    fn known_key(&mut self, key: &'a Key) -> Flow<Rc<str>> {
        let selector = self.selector(key)?;
        self.known_name(&selector)
    }

    /// The name of a property that is being made.
    pub fn known_name(&mut self, selector: &Selector) -> Flow<Rc<str>> {
        self.name_of(selector).map_or_else(
            || {
                self.refuse(
                    "a new property's name is not known when the kernel is compiled",
                    "use an array, or give the object every property from the start",
                )
            },
            Ok,
        )
    }

    pub fn may_be_absent(&self, value: &Value) -> bool {
        self.may_be(value, |it| matches!(it, Object::Builtin(Builtin::Absent)))
    }

    /// A slot's value, or `otherwise` where that is absent.
    pub fn unless_absent(
        &mut self,
        value: &Value,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        if !self.may_be_absent(value) {
            return Ok(value.clone());
        }
        let (absent, otherwise) = (self.builtin_id(Builtin::Absent), otherwise(self)?);
        let (is_absent, mut present) = (self.refers_to(value, absent), value.clone());
        present.references.retain(|it| it.object != absent);
        Ok(self.choose(is_absent, &otherwise, &present))
    }

    /// A record's own property, unless that is absent in every cell.
    pub fn record_property(&mut self, shape: &Shape, slots: &[Slot], key: &str) -> Option<Value> {
        let value = self.contents(slots[shape.position(key)?]);
        (value != self.builtin(Builtin::Absent)).then_some(value)
    }

    /// Gives a record a property, whatever its prototype has.
    pub fn define(&mut self, record: ObjectId, key: &str, value: &Value) -> Flow<()> {
        let Object::Record(shape, slots) = self.object(record) else {
            return self.refuse(
                format!("`{key}` can't be added to {}", self.objects[record.0].description()),
                "add it to an object that the kernel makes",
            );
        };
        self.touch(record);
        match shape.position(key) {
            Some(at) => self.state.set(slots[at], value.clone()),
            None => self.findings.add_late_key(&shape.family, key),
        }
        Ok(())
    }

    /// The names of the own properties that an object may have, in JavaScript's order.
    pub fn keys(&mut self, object: ObjectId) -> Flow<Vec<Rc<str>>> {
        let mut keys: Vec<Rc<str>> = match self.object(object) {
            Object::Record(shape, slots) => {
                let is_own = |key: &&Rc<str>| {
                    !is_hidden(key) && self.record_property(&shape, &slots, key).is_some()
                };
                shape.keys.iter().filter(is_own).cloned().collect()
            }
            Object::Outside(it) if let Some(object) = it.object() => {
                let keys = object.fields.iter().map(|it| it.0.as_str());
                keys.chain(object.is_partial.then_some(MORE)).map(Rc::from).collect()
            }
            other => {
                let message =
                    format!("{} has no properties that a kernel can list", other.description());
                return self.refuse(message, "name each property");
            }
        };
        keys.sort_by_key(|it| index_of(it).map_or(u64::MAX, u64::from));
        Ok(keys)
    }

    /// A value's own properties. One is absent in the cells where the value lacks it.
    pub fn entries(&mut self, value: &Value) -> Flow<Fields> {
        let (mut fields, absent) = (Fields::new(), self.builtin(Builtin::Absent));
        for reference in &value.references {
            for key in self.keys(reference.object)? {
                if fields.iter().all(|it| it.0 != key) {
                    fields.push((key, absent.clone()));
                }
            }
        }
        for (key, field) in &mut fields {
            let own =
                self.read_any_or(value, absent.clone(), |this, it| this.own_property(it, key))?;
            *field = self.through_getter(own.unwrap_or_else(|| absent.clone()), value)?;
            // Where the value is one of several objects that all have it, only a missing value lacks it.
            let mut is_common = value.number.is_none();
            for reference in &value.references {
                is_common &=
                    self.own_property(reference, key)?.is_some_and(|it| !self.may_be_absent(&it));
            }
            if is_common
                && ![Primitive::Null, Primitive::Undefined, Primitive::StrictUndefined]
                    .iter()
                    .any(|&it| self.may_be_kind(value, it))
            {
                *field = self.unless_absent(field, |this| Ok(this.undefined()))?;
            }
        }
        Ok(fields)
    }
}
