//! The contents of every slot, cheap to copy at a branch and to compare at a merge.

use std::rc::Rc;

use percell_core::Span;

use super::{Evaluator, Value};

/// A variable, an element of a short array, or a property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub usize);

/// Where a slot was declared, and its position among those declared there.
pub type Origin = (Span, usize);

const CHUNK: usize = 64;

/// Each write makes a new `Rc`, so a slot was written exactly if its pointer differs.
type Chunk = [Option<Rc<Value>>; CHUNK];

#[derive(Clone, Default)]
pub struct State {
    chunks: Vec<Rc<Chunk>>,
}

impl State {
    /// `None` before a declaration is reached, and where an object was never made.
    pub fn get(&self, Slot(slot): Slot) -> Option<&Value> {
        self.chunks.get(slot / CHUNK)?[slot % CHUNK].as_deref()
    }

    pub fn set(&mut self, Slot(slot): Slot, value: Value) {
        if self.chunks.len() <= slot / CHUNK {
            self.chunks.resize(slot / CHUNK + 1, Rc::new([const { None }; CHUNK]));
        }
        Rc::make_mut(&mut self.chunks[slot / CHUNK])[slot % CHUNK] = Some(Rc::new(value));
    }

    /// The slots that have a value here which they don't have in `other`.
    pub fn written_since(&self, other: &State) -> Vec<Slot> {
        let mut written = Vec::new();
        for (index, chunk) in self.chunks.iter().enumerate() {
            let theirs = other.chunks.get(index);
            if theirs.is_some_and(|it| Rc::ptr_eq(it, chunk)) {
                continue;
            }
            for (position, value) in chunk.iter().enumerate() {
                let theirs = theirs.and_then(|it| it[position].as_ref());
                if value.as_ref().is_some_and(|it| !theirs.is_some_and(|old| Rc::ptr_eq(it, old))) {
                    written.push(Slot(index * CHUNK + position));
                }
            }
        }
        written
    }
}

impl Evaluator<'_, '_> {
    /// A new slot, without a value.
    pub fn slot(&mut self, origin: Origin) -> Slot {
        let slot = Slot(self.origins.len());
        self.origins.push(origin);
        self.latest.insert(origin, slot);
        slot
    }

    /// New slots with these values.
    pub fn slots(&mut self, values: impl IntoIterator<Item = Value>) -> Rc<[Slot]> {
        let hold = |(position, value)| {
            let slot = self.slot((self.graph.span, position));
            self.state.set(slot, value);
            slot
        };
        values.into_iter().enumerate().map(hold).collect()
    }

    /// The value of a slot of an object.
    pub fn contents(&mut self, slot: Slot) -> Value {
        self.state.get(slot).cloned().unwrap_or_else(|| self.undefined())
    }
}
