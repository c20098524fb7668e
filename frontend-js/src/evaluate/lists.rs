//! Local arrays whose length changes, or differs from cell to cell.
//!
//! A *list* is a fixed array and a slot with its length. That an array is pushed to is a finding, and so is
//! the room that it needs. Where that can't be counted it gets a fixed amount, past which the cell fails.

use percell_core::Span;
use percell_core::ir::Check as Wording;
use percell_signature::ArrayKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::MAX_IN_SLOTS;
use super::findings::{Finding, Room};
use super::lengths::Length;
use super::long::Piece;
use super::object::Elements;
use super::{Evaluator, Flow, Object, ObjectId, Slot, Value};
use crate::graph::{Binary, Node, Unary};
use crate::limits;

const NO_ROOM: &Wording = &Wording::new(
    "has grown this array past the limit, which is 256 more elements, or 4 if they are objects that change or have many shapes",
    "make it at its full length with `new Array(n)`, and count its elements in a variable",
);
const _: () = assert!(limits::GROWTH == 256 && limits::GROWTH_IN_SLOTS == 4, "NO_ROOM names them");
const PAST_THE_END: &Wording = &Wording::new(
    "writes past the end of this array",
    "add elements with `push`, or make the array at its full length",
);

#[derive(Clone)]
pub struct List {
    pub kind: ArrayKind,
    pub elements: Elements,
    pub length: Slot,
    /// Where it is made, and inside how many loops.
    pub site: Span,
    pub depth: usize,
    /// Whether it is a slice, which fills its elements unless it reaches past an end of its array.
    pub is_full: bool,
    /// Whether it has the room that was found for its site.
    pub can_grow: bool,
}

/// What is known about each list's site.
#[derive(Default)]
pub struct Rooms {
    /// The loops that make it longer.
    growers: FxHashMap<Span, FxHashSet<Span>>,
    /// The greatest capacity that it has had.
    capacities: FxHashMap<Span, usize>,
    /// Whether a loop is past its first passes. A list made of the last iteration's then gets no more room
    /// than before, or `a = a.filter(f); a.push(x)` would need more at each pass.
    pub is_settling: bool,
}

impl Evaluator<'_, '_> {
    /// A list of the first elements of a new array.
    pub fn new_list(&mut self, array: &Value, length: Node, is_full: bool) -> Value {
        let Some((id, Object::Array(kind, elements))) = self.only_object(array) else {
            unreachable!("the array was just made")
        };
        let (site, depth, length) = (self.graph.span, self.loops.len(), self.number(length));
        let slot = self.slot((site, usize::MAX - 1));
        self.state.set(slot, length);
        self.objects[id.0] = Object::List(List {
            kind,
            elements,
            length: slot,
            site,
            depth,
            is_full,
            can_grow: false,
        });
        array.clone()
    }

    /// An array with room for `capacity` elements, which are unset.
    pub fn room_for(&mut self, kind: ArrayKind, capacity: usize) -> Flow {
        let (capacity, zero) = (self.check_length(capacity)?, self.constant(0));
        if capacity <= MAX_IN_SLOTS || !self.may_loop() {
            return self.new_array(kind, vec![zero; capacity]);
        }
        // Setting them all would take longer than most cells' work.
        let elements = Elements::Memory(self.room(kind, capacity, self.graph.span));
        Ok(self.allocate(Object::Array(kind, elements)))
    }

    /// An expression's value, as a list if it is a new array that will grow. The objects from `first` on are new.
    pub fn with_room(&mut self, value: Value, first: ObjectId) -> Flow {
        let Some(room) = self.findings.room(self.graph.span) else { return Ok(value) };
        match self.only_object(&value) {
            Some((_, Object::List(List { can_grow: true, .. }))) => return Ok(value),
            Some((id, object))
                if id >= first && object.is_array() && self.origins[id.0] == self.graph.span => {}
            _ => return Ok(value),
        }
        let growth = if self.may_loop() { limits::GROWTH } else { limits::GROWTH_IN_SLOTS };
        let given = self.capacity(&value);
        let wanted = given.max(room.known) + if room.is_open { growth } else { 0 };
        let most = self.rooms.capacities.entry(self.graph.span).or_insert(wanted);
        if !self.rooms.is_settling || !room.is_open || given < *most {
            *most = wanted.max(*most);
        }
        let capacity = wanted.min(*most);
        let (array, length) = (self.room_for(ArrayKind::Plain, capacity)?, self.length(&value)?);
        if capacity < given {
            let capacity = self.graph.number(capacity as u32);
            let is_over = self.graph.binary(Binary::Less, capacity, length);
            self.fail_if(is_over, NO_ROOM);
        }
        let zero = self.graph.number(0);
        let list = self.new_list(&array, length, false);
        self.copy_into(&list, zero, &value)?;
        if let Object::List(it) = &mut self.objects[list.references[0].object.0] {
            it.can_grow = true;
        }
        Ok(list)
    }

    /// The list that an object is. If it is another local array, the next evaluation makes it one.
    pub fn list(&mut self, object: ObjectId, must_grow: bool) -> Flow<Option<List>> {
        self.touch(object);
        let site = match self.object(object) {
            Object::List(list) if list.can_grow || !must_grow => return Ok(Some(list)),
            Object::Row { .. } | Object::Outside(_) => return Err(self.read_only(object).into()),
            Object::View(view) => {
                self.findings.add(Finding::Stored, view.site);
                view.site
            }
            Object::List(list) => list.site,
            _ => self.origins[object.0],
        };
        if self.array_kind(object) != ArrayKind::Plain && must_grow {
            return self.refuse("a typed array's length can't change", "use a plain array");
        }
        if must_grow && self.findings.room(site).is_none() {
            self.findings.set_room(site, Room::default());
        }
        match self.findings.are_new {
            true => Ok(None),
            false => {
                self.refuse("this array can't be changed so", "copy it first, with `[...array]`")
            }
        }
    }

    pub fn list_length(&mut self, list: &List) -> Node {
        self.contents(list.length).number.unwrap_or_else(|| self.graph.number(0))
    }

    /// `element` where `index` is inside `length`, and a missing one elsewhere.
    pub fn within(&mut self, index: Node, length: Node, element: &Value) -> Value {
        let (inside, missing) = (self.graph.is_inside(index, length), self.undefined());
        self.choose(inside, element, &missing)
    }

    pub fn list_element(&mut self, list: List, index: Node) -> Flow {
        let (element, length) =
            (self.local_element(&list.elements, index)?, self.list_length(&list));
        self.findings.has_read_empty |= self.graph.constant(length) == Some(0.0);
        Ok(self.within(index, length, &element))
    }

    /// Has the next evaluation unroll the loops that grow a list, and gives whether that is new.
    pub fn count_growth(&mut self, site: Span) -> bool {
        let loops = self.rooms.growers.get(&site).cloned().unwrap_or_default();
        let is_new =
            loops.into_iter().filter(|&it| self.findings.add(Finding::Unrolled, it)).count() > 0;
        if let Some(room) = self.findings.room(site).filter(|_| is_new) {
            self.findings.set_room(site, Room { is_open: false, ..room });
        }
        is_new
    }

    /// Makes a list this long, if it is shorter than that.
    fn extend(&mut self, list: &List, length: Node) {
        let loops = self.loops.iter().skip(list.depth).copied();
        self.rooms.growers.entry(list.site).or_default().extend(loops);
        let mut room = self.findings.room(list.site).unwrap_or_default();
        match self.graph.constant(length) {
            Some(known) => room.known = room.known.max(known as usize),
            // A void evaluation may have lost count only because it is void.
            None => room.is_open |= !self.findings.are_new,
        }
        self.findings.set_room(list.site, room);
        let (capacity, old) =
            (self.graph.number(list.elements.length() as u32), self.list_length(list));
        let is_over = self.graph.binary(Binary::Less, capacity, length);
        self.fail_if(is_over, NO_ROOM);
        // A cell that has failed stays inside the array, which bounds the length too.
        let length = if self.graph.constant(length).is_some() {
            length
        } else {
            self.graph.binary(Binary::Min, length, capacity)
        };
        let length = self.graph.binary(Binary::Max, old, length);
        self.resize(list, length);
    }

    fn resize(&mut self, list: &List, length: Node) {
        let length = self.number(length);
        self.state.set(list.length, length);
    }

    /// Whether an assignment to a fixed array's element plainly makes it longer.
    pub fn grows_by_writing(&mut self, object: ObjectId, index: Node) -> bool {
        let Object::Array(ArrayKind::Plain, elements) = self.object(object) else { return false };
        let length = elements.length();
        length == 0
            || self.findings.has(Finding::Extending, self.graph.span)
            || self
                .graph
                .constant(index)
                .is_some_and(|it| it >= length as f64 && it <= (length + limits::GROWTH) as f64)
    }

    pub fn set_list_element(
        &mut self,
        object: ObjectId,
        list: List,
        index: Node,
        value: &Value,
    ) -> Flow<()> {
        let (length, index) = (self.list_length(&list), self.graph.unary(Unary::Trunc, index));
        let (known, next) = (
            [index, length].map(|it| self.graph.constant(it)),
            self.graph.with(index, Binary::Add, 1),
        );
        // A loop's first pass has its counter and the length as they are on entry.
        let is_plain = matches!(known, [Some(index), Some(length)] if index >= length)
            || known[1] == Some(0.0);
        if is_plain && (self.loops.len() > list.depth || known[0].is_none()) {
            self.findings.add(Finding::Extending, self.graph.span);
        }
        let is_extension = is_plain
            || (known.contains(&None) && self.findings.has(Finding::Extending, self.graph.span));
        if is_extension && list.kind == ArrayKind::Plain {
            let Some(list) = self.list(object, true)? else { return Ok(()) };
            if let [Some(index), Some(length)] = known {
                self.check_length(index as usize)?;
                for hole in length as u32..index as u32 {
                    let (hole, undefined) = (self.graph.number(hole), self.undefined());
                    self.set_local_element(list.kind, &list.elements, hole, &undefined)?;
                }
            } else {
                let leaves_hole = self.graph.binary(Binary::Less, length, index);
                self.fail_if(leaves_hole, PAST_THE_END);
            }
            self.extend(&list, next);
        } else if list.kind == ArrayKind::Plain {
            let is_past = self.graph.binary(Binary::LessOrEqual, length, index);
            self.fail_if(is_past, PAST_THE_END);
        }
        self.store(&list, index, value)
    }

    fn store(&mut self, list: &List, index: Node, value: &Value) -> Flow<()> {
        // In slots, an object at a computed index takes code for each place where it could go.
        if !value.references.is_empty()
            && self.findings.has(Finding::Unrolled, list.site)
            && self.graph.constant(index).is_none()
        {
            self.count_growth(list.site);
        }
        self.set_local_element(list.kind, &list.elements, index, value)
    }

    /// `array.length = length`
    pub fn set_length(&mut self, object: ObjectId, length: &Value) -> Flow<()> {
        let Some(list) = self.list(object, true)? else { return Ok(()) };
        let (old, new) = (self.list_length(&list), self.number_of(length)?);
        let is_longer = self.graph.binary(Binary::Less, old, new);
        self.fail_if(is_longer, PAST_THE_END);
        self.resize(&list, new);
        Ok(())
    }

    /// Does something to whichever array `array` is, as a list that can grow.
    pub fn with_list(&mut self, array: &Value, act: impl Fn(&mut Self, &List) -> Flow) -> Flow {
        self.with_any(array, |this, it| match this.list(it.object, true)? {
            Some(list) => act(this, &list),
            None => Ok(this.constant(0)),
        })
    }

    pub fn push(&mut self, list: &List, pieces: &[Piece]) -> Flow {
        let push = |this: &mut Self, value: &Value| {
            let index = this.list_length(list);
            let length = this.graph.with(index, Binary::Add, 1);
            this.extend(list, length);
            this.store(list, index, value)
        };
        for piece in pieces {
            match piece {
                Piece::One(value) => push(self, value)?,
                Piece::All(array) => {
                    let length = self.length_to_visit(array)?;
                    self.each(0, length, |this, index| {
                        this.element_inside(array, index).and_then(|it| push(this, &it))
                    })?;
                }
            }
        }
        let length = self.list_length(list);
        Ok(self.number(length))
    }

    pub fn pop(&mut self, list: &List) -> Flow {
        let length = self.list_length(list);
        let last = self.graph.with(length, Binary::Subtract, 1);
        let (element, length) =
            (self.local_element(&list.elements, last)?, self.graph.with(last, Binary::Max, 0));
        self.resize(list, length);
        Ok(element)
    }

    pub fn shift(&mut self, list: &List) -> Flow {
        let (zero, length) = (self.graph.number(0), self.list_length(list));
        let first = self.list_element(list.clone(), zero)?;
        let length = self
            .graph
            .constant(length)
            .map_or(Length::Long(length), |it| Length::Short(it as usize));
        self.each(1, length, |this, from| {
            let (element, to) = (
                this.local_element(&list.elements, from)?,
                this.graph.with(from, Binary::Subtract, 1),
            );
            this.set_local_element(list.kind, &list.elements, to, &element)
        })?;
        self.pop(list).map(|_| first)
    }
}
