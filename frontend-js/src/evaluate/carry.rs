//! Keeps an object alive from one iteration of a loop to the next.
//!
//! An object literal in a loop has one set of slots, which the next iteration overwrites. So when a
//! slot from outside still refers to it, its contents move to that slot's *carrier*: an object of
//! the same layout, made before the loop. Slots that refer to one object go on sharing a carrier.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use percell_core::Span;
use percell_signature::ArrayKind;

use super::findings::Finding;
use super::lengths::SHORT;
use super::lists::List;
use super::loops::LoopState;
use super::object::{Elements, Memory};
use super::records::Shape;
use super::{Evaluator, Flow, Object, ObjectId, Slot, Value};
use crate::builtins::Builtin;
use crate::graph::{Binary, Node, Nodes};

#[derive(Clone, PartialEq)]
pub enum Layout {
    /// `site` is where an array in memory is made; one in slots has none.
    Array {
        kind: ArrayKind,
        length: usize,
        site: Option<Span>,
        /// If it is a list: its site, whether it is full, and whether it can grow.
        list: Option<(Span, bool, bool)>,
    },
    Record(Rc<Shape>),
}

pub struct Carrier {
    owner: Slot,
    layout: Layout,
    object: ObjectId,
}

/// Objects that have moved to a carrier: those of `sources` that `holder` refers to.
struct Move {
    holder: Value,
    sources: Vec<ObjectId>,
    carrier: ObjectId,
}

/// A carrier in memory, and the arrays that `holder` may refer to, which move to it.
struct Refill {
    carrier: Memory,
    kind: ArrayKind,
    holder: Value,
    sources: Vec<ObjectId>,
}

/// An array's elements, while they wait for every carrier to have been read.
enum Moved {
    Values(Vec<Value>),
    Copy(Memory),
}

impl Evaluator<'_, '_> {
    pub fn carrier(&mut self, owner: Slot, layout: &Layout, origin: Span) -> Carrier {
        let undefined = self.undefined();
        let object = match *layout {
            Layout::Record(ref shape) => {
                Object::Record(shape.clone(), self.slots(vec![undefined; shape.keys.len()]))
            }
            Layout::Array { kind, length, site, list } => {
                let elements = match site {
                    Some(site) if list.is_some() => Elements::Memory(self.room(kind, length, site)),
                    Some(site) => Elements::Memory(self.memory(kind, length, site)),
                    None => Elements::Slots(self.slots(vec![undefined.clone(); length])),
                };
                match list {
                    Some((site, is_full, can_grow)) => {
                        let (length, depth) = (self.slots([undefined])[0], self.loops.len() - 1);
                        Object::List(List {
                            kind,
                            elements,
                            length,
                            site,
                            depth,
                            is_full,
                            can_grow,
                        })
                    }
                    None => Object::Array(kind, elements),
                }
            }
        };
        let object = self.add_object(object);
        // If it turns out to grow, so must the array that it takes over.
        self.origins[object.0] = origin;
        Carrier { owner, layout: layout.clone(), object }
    }

    /// `None` for a closure or a view, which can't be carried.
    fn layout(&mut self, object: ObjectId) -> Option<Layout> {
        let list = match self.object(object) {
            Object::Record(shape, _) => return Some(Layout::Record(shape)),
            Object::View(view) => {
                self.findings.add(Finding::Stored, view.site);
                None
            }
            Object::List(it) => Some((it.site, it.is_full, it.can_grow)),
            _ => None,
        };
        let (kind, elements) = self.storage(object)?;
        let site = if let Elements::Memory(it) = elements { Some(it.site) } else { None };
        Some(Layout::Array { kind, length: elements.length(), site, list })
    }

    /// The next iteration's values for the `changed` slots, and for those of the carriers.
    ///
    /// Objects from `first_movable` on are the carriers and the iteration's own. A carrier that is
    /// missing is added to `guess`, which makes this pass void.
    pub fn hand_over(
        &mut self,
        changed: Vec<Slot>,
        first_movable: ObjectId,
        carriers: &[Carrier],
        guess: &mut LoopState,
    ) -> Flow<BTreeMap<Slot, Value>> {
        let inner: BTreeSet<Slot> =
            carriers.iter().flat_map(|it| self.slots_of(it.object)).collect();
        let outer = changed.iter().filter(|slot| !inner.contains(slot));
        let mut pending: VecDeque<_> = outer.map(|&slot| (slot, self.contents(slot))).collect();
        let (mut next, mut moves, mut refills) = (BTreeMap::new(), Vec::new(), Vec::new());

        while let Some((slot, holder)) = pending.pop_front() {
            let mut value = holder.clone();
            value.references.retain(|it| it.object < first_movable);
            for (layout, sources) in self.by_layout(&holder, first_movable) {
                let Some(layout) = layout else {
                    for closure in sources {
                        let (chosen, expired) =
                            (self.refers_to(&holder, closure), self.expired(closure));
                        value = self.choose(chosen, &expired, &value);
                    }
                    continue;
                };
                let Some(carrier) =
                    carriers.iter().find(|it| it.owner == slot && it.layout == layout)
                else {
                    guess.carriers.push((slot, layout, self.origins[sources[0].0]));
                    continue;
                };
                self.check_growth(&holder, None);
                if let Some((kind, Elements::Memory(carrier))) = self.storage(carrier.object) {
                    refills.push(Refill {
                        carrier,
                        kind,
                        holder: holder.clone(),
                        sources: sources.clone(),
                    });
                }
                sources.iter().for_each(|&it| self.carry_copy(it, carrier.object));
                let contents = self.moved_contents(&holder, &sources, carrier.object)?;
                pending.extend(self.slots_of(carrier.object).into_iter().zip(contents));
                moves.push(Move { holder: holder.clone(), sources, carrier: carrier.object });
                value = self.redirect(value, &moves);
            }
            next.insert(slot, value);
        }
        self.refill(&refills)?;
        // A carrier that nothing moved to is out of use.
        for slot in changed.into_iter().filter(|slot| inner.contains(slot)) {
            next.entry(slot).or_insert_with(|| self.undefined());
        }
        Ok(next)
    }

    /// What takes the place of an object that can't be carried, and is an error to call.
    fn expired(&mut self, object: ObjectId) -> Value {
        let function = self.builtin_id(Builtin::Expired);
        if !matches!(self.objects[object.0], Object::Accessor(_)) {
            return self.reference(function, Nodes::new());
        }
        let accessor = self.builtin_id(Builtin::ExpiredAccessor);
        self.objects[accessor.0] = Object::Accessor([Some(function); 2]);
        self.reference(accessor, Nodes::new())
    }

    fn slots_of(&self, object: ObjectId) -> Vec<Slot> {
        match self.object(object) {
            Object::Record(_, slots) | Object::Array(_, Elements::Slots(slots)) => slots.to_vec(),
            Object::List(List { elements: Elements::Slots(slots), length, .. }) => {
                [&slots[..], &[length]].concat()
            }
            Object::List(list) => vec![list.length],
            _ => Vec::new(),
        }
    }

    fn by_layout(
        &mut self,
        value: &Value,
        first: ObjectId,
    ) -> Vec<(Option<Layout>, Vec<ObjectId>)> {
        let mut groups: Vec<(Option<Layout>, Vec<ObjectId>)> = Vec::new();
        for object in value.references.iter().map(|it| it.object).filter(|&it| it >= first) {
            let layout = self.layout(object);
            match groups.iter_mut().find(|(it, _)| *it == layout) {
                Some((_, objects)) => objects.push(object),
                None => groups.push((layout, vec![object])),
            }
        }
        groups
    }

    /// Moves elements to the carriers that are in memory. One may be another's source.
    fn refill(&mut self, refills: &[Refill]) -> Flow<()> {
        let is_long = |it: &Refill| it.carrier.length > SHORT || it.carrier.is_room;
        if let [only] = refills
            && is_long(only)
        {
            return self
                .overwrite(only, only.carrier, |this, index| this.moved_element(only, index));
        }
        let mut moved = Vec::new();
        for refill @ &Refill { carrier, kind, .. } in refills {
            moved.push(if is_long(refill) {
                let copy = match carrier.is_room {
                    true => self.room(kind, carrier.length, carrier.site),
                    false => self.blank_memory(kind, carrier.length)?,
                };
                self.overwrite(refill, copy, |this, index| this.moved_element(refill, index))?;
                Moved::Copy(copy)
            } else {
                self.spend(carrier.length * refill.sources.len())?;
                let at = |position| {
                    let index = self.graph.number(position as u32);
                    self.moved_element(refill, index)
                };
                Moved::Values((0..carrier.length).map(at).collect())
            });
        }
        for (refill, moved) in refills.iter().zip(moved) {
            match moved {
                Moved::Values(values) => self.fill_memory(refill.carrier, &values),
                Moved::Copy(copy) => self.overwrite(refill, refill.carrier, |this, index| {
                    this.read_memory(copy, index)
                })?,
            }
        }
        Ok(())
    }

    /// An element of whichever source the holder refers to. Where it refers to none, nothing reads the carrier.
    fn moved_element(&mut self, Refill { holder, sources, .. }: &Refill, index: Node) -> Value {
        let mut moved = None;
        for &source in sources {
            let Some((_, Elements::Memory(memory))) = self.storage(source) else { continue };
            let (chosen, element) =
                (self.refers_to(holder, source), self.read_memory(memory, index));
            moved = Some(moved.map_or(element.clone(), |it| self.choose(chosen, &element, &it)));
        }
        moved.unwrap_or_else(|| self.undefined())
    }

    /// Sets as many of a memory's elements as a refill moves.
    fn overwrite(
        &mut self,
        refill: &Refill,
        memory: Memory,
        element: impl Fn(&mut Self, Node) -> Value,
    ) -> Flow<()> {
        let mut end = self.graph.number(memory.length as u32);
        if memory.is_room {
            end = self.length(&refill.holder).map(|it| self.graph.binary(Binary::Min, it, end))?;
        }
        let write = |this: &mut Self, index| {
            let value = element(this, index);
            this.set_local_element(ArrayKind::Plain, &Elements::Memory(memory), index, &value)
        };
        self.count(0, |_| Ok(end), None, write)
    }

    /// The contents of whichever of `sources` the holder refers to, or all `undefined`.
    fn moved_contents(
        &mut self,
        holder: &Value,
        sources: &[ObjectId],
        carrier: ObjectId,
    ) -> Flow<Vec<Value>> {
        let length = self.slots_of(carrier).len();
        self.spend(length * sources.len())?;
        let mut moved = vec![self.undefined(); length];
        for &source in sources {
            let chosen = self.refers_to(holder, source);
            let contents: Vec<_> =
                self.slots_of(source).into_iter().map(|it| self.contents(it)).collect();
            for (moved, value) in moved.iter_mut().zip(contents) {
                *moved = self.choose(chosen, &value, moved);
            }
        }
        Ok(moved)
    }

    /// `value`, referring to a carrier where the last move's holder referred to one of its sources.
    /// That is the carrier of the first move that took the same object.
    fn redirect(&mut self, mut value: Value, moves: &[Move]) -> Value {
        let Some(last) = moves.last() else { return value };
        for earlier in moves.iter().rev() {
            let mut taken = self.graph.boolean(false);
            for &source in last.sources.iter().filter(|it| earlier.sources.contains(it)) {
                let this_one = self.refers_to(&last.holder, source);
                taken = self.graph.either(this_one, taken);
            }
            if self.graph.constant(taken) == Some(0.0) {
                continue;
            }
            if earlier.holder.tag != last.holder.tag {
                let same = self.graph.binary(Binary::Equal, earlier.holder.tag, last.holder.tag);
                taken = self.graph.both(taken, same);
            }
            let carrier = self.reference(earlier.carrier, Nodes::new());
            value = self.choose(taken, &carrier, &value);
        }
        value
    }
}
