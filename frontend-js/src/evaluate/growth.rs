//! Fails a cell that would see a fixed array grow.
//!
//! A write past the end makes JavaScript's array longer, and is dropped here. That is harmless until
//! the cell reads the element back or uses the length, so such an array remembers how far its writes
//! have reached, and those uses are checked.

use percell_core::Span;
use percell_core::ir::Check as Wording;
use percell_signature::ArrayKind;
use rustc_hash::FxHashMap;

use super::findings::Finding;
use super::object::Elements;
use super::{Evaluator, Object, ObjectId, Slot, Value};
use crate::graph::{Binary, Check, Node, Op, Unary};

const OUTGROWN: &Wording = &Wording::new(
    "has written outside this array, which can't grow by a computed index",
    "add elements with `push`, or make it at its full length with `new Array(n).fill(0)`",
);

#[derive(Default)]
pub struct Growth {
    /// For each array that may be written past its ends, the least and the greatest index so far.
    reaches: FxHashMap<ObjectId, [Slot; 2]>,
    /// An update whose value is unused, so that what it reads outside an array goes nowhere.
    pub discarded: Option<Span>,
    pub is_updating: bool,
}

impl Evaluator<'_, '_> {
    /// Where a plain array is made, and its length.
    fn growable(&self, object: ObjectId) -> Option<(Span, usize)> {
        let Object::Array(ArrayKind::Plain, elements) = &self.objects[object.0] else {
            return None;
        };
        let site = match elements {
            Elements::Slots(slots) => self.sites[slots.first()?.0].0,
            Elements::Memory(memory) => memory.site,
        };
        Some((site, elements.length()))
    }

    /// Prepares a new object for [`Self::note_write`].
    pub fn watch_growth(&mut self, object: ObjectId) {
        self.growth.reaches.remove(&object);
        let Some((site, length)) = self.growable(object) else { return };
        if self.findings.has(Finding::Growing, site) {
            let reach = [length, length + 1].map(|position| {
                let (slot, zero) = (self.slot((site, position)), self.constant(0));
                self.state.set(slot, zero);
                slot
            });
            self.growth.reaches.insert(object, reach);
        }
    }

    fn reach(&mut self, slot: Slot) -> Node {
        self.contents(slot).number.unwrap_or_else(|| self.graph.number(0))
    }

    pub fn note_write(&mut self, object: ObjectId, index: Node) {
        let Some((site, length)) = self.growable(object) else { return };
        if self.graph.constant(index).is_some_and(|it| it > -1.0 && it < length as f64) {
            return;
        }
        let Some(&[min, max]) = self.growth.reaches.get(&object) else {
            self.findings.add(Finding::Growing, site);
            return;
        };
        let index = self.graph.unary(Unary::Trunc, index);
        for slot in [min, max] {
            let reach = self.reach(slot);
            let (a, b) = if slot == min { (index, reach) } else { (reach, index) };
            let is_further = self.graph.binary(Binary::Less, a, b);
            let reach = self.graph.select(is_further, index, reach);
            let reach = self.number(reach);
            self.state.set(slot, reach);
        }
    }

    /// Checks a read of an array's element at `index`, or else a use of its length.
    pub fn check_growth(&mut self, array: &Value, index: Option<Node>) {
        if self.growth.is_updating {
            return;
        }
        for object in array.references.iter().map(|it| it.object) {
            let (Some(&reach), Some((_, length))) =
                (self.growth.reaches.get(&object), self.growable(object))
            else {
                continue;
            };
            let (chosen, [min, max]) =
                (self.refers_to(array, object), reach.map(|it| self.reach(it)));
            let index = index.map(|it| self.graph.unary(Unary::Trunc, it));
            let operands = [chosen, min, max].into_iter().chain(index).collect();
            self.graph.compute(Op::Check(Check::Outgrown(OUTGROWN, length as u32), operands));
        }
    }
}
