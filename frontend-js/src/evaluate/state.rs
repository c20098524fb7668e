//! The contents of every slot, cheap to copy at a branch and to compare at a merge.

use std::rc::Rc;

use percell_core::Span;

use super::{Evaluator, Value};

/// A variable, an element of a short array, or a property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub usize);

/// Where a slot was declared, and its position among those declared there.
pub type SlotSite = (Span, usize);

/// A slot takes about as much time and memory as this many operations.
const WORK_OF_A_SLOT: usize = 4;

const BITS: usize = 4;
const FAN: usize = 1 << BITS;
/// Enough for more slots than the limit on work allows.
const LEVELS: usize = 6;

/// A trie on a slot's number, whose copies share all that they haven't changed. Each write makes a
/// new leaf, so a slot was written exactly if its pointer differs.
#[derive(Clone, Default)]
pub struct State(Option<Rc<Trie>>);

#[derive(Clone)]
enum Trie {
    Branch([State; FAN]),
    Leaf(Value),
}

fn digits(Slot(slot): Slot) -> impl Iterator<Item = usize> {
    (0..LEVELS).rev().map(move |level| (slot >> (level * BITS)) % FAN)
}

impl State {
    fn child(&self, digit: usize) -> &State {
        match self.0.as_deref() {
            Some(Trie::Branch(children)) => &children[digit],
            _ => &State(None),
        }
    }

    /// `None` before a declaration is reached, and where an object was never made.
    pub fn get(&self, slot: Slot) -> Option<&Value> {
        match digits(slot).fold(self, Self::child).0.as_deref() {
            Some(Trie::Leaf(value)) => Some(value),
            _ => None,
        }
    }

    pub fn set(&mut self, slot: Slot, value: Value) {
        self.leaf(slot).0 = Some(Rc::new(Trie::Leaf(value)));
    }

    pub fn unset(&mut self, slot: Slot) {
        if self.get(slot).is_some() {
            self.leaf(slot).0 = None;
        }
    }

    fn leaf(&mut self, slot: Slot) -> &mut State {
        digits(slot).fold(self, |state, digit| {
            let empty = || Rc::new(Trie::Branch(Default::default()));
            match Rc::make_mut(state.0.get_or_insert_with(empty)) {
                Trie::Branch(children) => &mut children[digit],
                Trie::Leaf(_) => unreachable!("leaves are on the last level"),
            }
        })
    }

    /// The slots that have a value here which they don't have in `other`, in order.
    pub fn written_since(&self, other: &State) -> Vec<Slot> {
        let mut written = Vec::new();
        self.compare(other, 0, &mut written);
        written
    }

    fn compare(&self, other: &State, prefix: usize, written: &mut Vec<Slot>) {
        match self.0.as_deref() {
            None => {}
            Some(own) if other.0.as_deref().is_some_and(|it| std::ptr::eq(it, own)) => {}
            Some(Trie::Leaf(_)) => written.push(Slot(prefix)),
            Some(Trie::Branch(children)) => {
                for (digit, child) in children.iter().enumerate() {
                    child.compare(other.child(digit), prefix * FAN + digit, written);
                }
            }
        }
    }
}

impl Evaluator<'_, '_> {
    /// A new slot, without a value.
    pub fn slot(&mut self, site: SlotSite) -> Slot {
        let slot = Slot(self.sites.len());
        *self.work += WORK_OF_A_SLOT;
        self.sites.push(site);
        self.latest.insert(site, slot);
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
