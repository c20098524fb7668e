//! What an evaluation learns about places in the source after it has passed them. It then starts again.

use std::rc::Rc;

use percell_core::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::Form;
use super::columns::Template;
use super::records::Family;
use super::scratch::Place;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Finding {
    /// Each element of this array, or each iteration of this loop, needs code of its own.
    Unrolled,
    /// This array is read or written at a computed index.
    Indexed,
    /// This plain array may be written past its ends.
    Growing,
    /// This assignment to an element makes its array longer.
    Extending,
    /// This array can't be a [view](super::views).
    Stored,
    /// The kernel makes a strict `undefined` somewhere, so any value that a loop carries may be one.
    StrictUndefined,
    /// The kernel returns a number on some path, so a long row that it returns stands for an element.
    ReturnsNumber,
    /// This function has properties.
    HasProperties,
}

/// The room that a [list](super::lists) needs.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Room {
    /// The greatest length that it is known to reach.
    pub known: usize,
    /// Whether it also grows where its length isn't known.
    pub is_open: bool,
}

#[derive(Default)]
pub struct Findings {
    /// Whether the evaluation has found anything, which makes it void.
    pub are_new: bool,
    /// Whether any evaluation has read an element that a local array has never had.
    pub has_read_empty: bool,
    places: FxHashSet<(Finding, Span)>,
    rooms: FxHashMap<Span, Room>,
    /// The properties that objects are given after they are made.
    late_keys: FxHashMap<Family, Vec<Rc<str>>>,
    /// The places outside the kernel that it uses as scratch space.
    pub scratch: Vec<Place>,
    /// What the lists that hold objects hold.
    pub templates: FxHashMap<Span, Template>,
    /// What the kernel and each mapped function return, if that needs more slots than a vector.
    pub forms: Vec<Form>,
}

impl Findings {
    pub fn has(&self, finding: Finding, place: Span) -> bool {
        self.places.contains(&(finding, place))
    }

    /// Gives whether it is new.
    pub fn add(&mut self, finding: Finding, place: Span) -> bool {
        let is_new = self.places.insert((finding, place));
        self.are_new |= is_new;
        is_new
    }

    /// That of the array which is made here, if its length changes.
    pub fn room(&self, site: Span) -> Option<Room> {
        self.rooms.get(&site).copied()
    }

    pub fn set_room(&mut self, site: Span, room: Room) {
        self.are_new |= self.rooms.insert(site, room) != Some(room);
    }

    pub fn late_keys(&self, family: &Family) -> &[Rc<str>] {
        self.late_keys.get(family).map_or(&[], Vec::as_slice)
    }

    pub fn add_late_key(&mut self, family: &Family, key: &str) {
        if !self.late_keys(family).iter().any(|it| **it == *key) {
            self.late_keys.entry(family.clone()).or_default().push(key.into());
            self.are_new = true;
        }
    }
}
