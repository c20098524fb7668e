//! Scratch space outside the kernel, such as the vector that a library keeps in its module to spare an allocation.
//!
//! A function from outside may write to a small object or array of the outer scope, if the cell goes on to read it, and
//! reads no place that it writes before it has written that. No cell can then tell what another left there, so each has
//! the places to itself, as slots. Which those are is a finding.

use std::rc::Rc;

use percell_core::Error;
use percell_signature::Extent;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lengths::SHORT;
use super::{Evaluator, Flow, Object, ObjectId, Slot, Value};
use crate::builtins::Builtin;
use crate::graph::{Binary, Node, Unary};

/// A property, or an element by its index.
pub type Place = (ObjectId, Rc<str>);

#[derive(Default)]
pub struct Scratch {
    slots: FxHashMap<Place, Slot>,
    /// Each object that has been written, with the error if that turns out to be for its effect.
    written: Vec<(ObjectId, Error)>,
    read: FxHashSet<ObjectId>,
}

impl Evaluator<'_, '_> {
    pub fn declare_scratch(&mut self) {
        let places = self.findings.scratch.clone();
        let stale = vec![self.builtin(Builtin::Stale); places.len()];
        let slots = self.slots(stale);
        self.scratch.slots = places.into_iter().zip(slots.iter().copied()).collect();
    }

    pub fn is_scratch(&self, object: ObjectId) -> bool {
        self.findings.scratch.iter().any(|it| it.0 == object)
    }

    pub fn has_scratch(&self, object: ObjectId, key: &str) -> bool {
        self.findings.scratch.iter().any(|it| it.0 == object && *it.1 == *key)
    }

    /// Whether an object of the outer scope is small, and no part of an array of others.
    fn may_be_scratch(&mut self, object: ObjectId) -> bool {
        let Some(scope) = self.observer.structures().last().filter(|_| self.settings.has_scope)
        else {
            return false;
        };
        match self.object(object) {
            Object::Row { array, depth: 0 } if scope.leaves.contains(&array) => {
                self.observer.array(array).rank == 1
                    && !self.observer.exceeds(Extent::Length(array, 0), SHORT)
            }
            Object::Outside(it) => {
                Some(object) >= self.given[scope.position]
                    && it.object().is_some_and(|it| it.rows.depth == 0)
            }
            _ => false,
        }
    }

    /// Writes to an object from outside, or refuses to.
    pub fn write_scratch(
        &mut self,
        object: ObjectId,
        key: Option<Rc<str>>,
        value: &Value,
    ) -> Flow<()> {
        let error = self.read_only(object);
        let Some(key) = key.filter(|_| self.is_in_outer_function() && self.may_be_scratch(object))
        else {
            return Err(error.into());
        };
        let exists = match self.object(object) {
            Object::Outside(it) => it.inner(&key).is_some(),
            _ => {
                let length = self.length_of(object).and_then(|it| self.fixed(it));
                key.parse().is_ok_and(|it: u32| Some(f64::from(it)) < length)
            }
        };
        if !exists {
            return Err(error.into());
        }
        let (kind, place) = (self.array_kind(object), (object, key));
        let value = self.stored(kind, value)?;
        match self.scratch.slots.get(&place) {
            Some(&slot) => self.state.set(slot, value),
            None if self.findings.scratch.contains(&place) => {}
            None => {
                self.findings.scratch.push(place);
                self.findings.are_new = true;
            }
        }
        if self.scratch.written.iter().all(|it| it.0 != object) {
            self.scratch.written.push((object, error));
        }
        Ok(())
    }

    /// What the cell has written to a place, if that is scratch space.
    pub fn read_scratch(&mut self, object: ObjectId, key: &str) -> Option<Value> {
        let slot = *self.scratch.slots.get(&(object, key.into()))?;
        let value = self.contents(slot);
        self.scratch.read.insert(object);
        if self.may_be(&value, |it| matches!(it, Object::Builtin(Builtin::Stale))) {
            let error = self.read_only(object);
            return Some(self.defer_error(error));
        }
        Some(value)
    }

    /// An element of an array that has scratch space. `outer` is what the array has there before the call.
    pub fn scratch_element(&mut self, array: ObjectId, index: Node, outer: Value) -> Value {
        let keys = Vec::from_iter(
            self.scratch.slots.keys().filter(|it| it.0 == array).map(|it| it.1.clone()),
        );
        let mut positions = Vec::from_iter(keys.iter().filter_map(|it| it.parse::<u32>().ok()));
        positions.sort_unstable();
        let index = self.graph.unary(Unary::Trunc, index);
        positions.into_iter().fold(outer, |other, position| {
            let is_it = self.graph.with(index, Binary::Equal, position);
            match self.graph.constant(is_it) {
                Some(0.0) => other,
                known => match self.read_scratch(array, &position.to_string()) {
                    Some(own) if known.is_some() => own,
                    Some(own) => self.choose(is_it, &own, &other),
                    None => other,
                },
            }
        })
    }

    /// Refuses a write that the cell never reads, which was meant to outlast it.
    pub fn check_scratch(&mut self) -> Flow<()> {
        let unread = self.scratch.written.iter().find(|it| !self.scratch.read.contains(&it.0));
        unread.map_or(Ok(()), |it| Err(it.1.clone().into()))
    }
}
