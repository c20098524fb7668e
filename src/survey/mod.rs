//! Tells the front end what a call's arrays hold, looking no further than it must.

mod parts;
mod scan;

use std::cell::RefCell;

use percell_core::data::Elements;
use percell_frontend_js::{Survey, Values};
use smallvec::SmallVec;

use crate::argument::Passed;
use crate::{Argument, Buffer, lock};

pub(crate) use scan::scan;

/// A call's constants and arguments.
#[derive(Debug)]
pub(crate) struct Arrays<'a> {
    constants: &'a [Argument<'static>],
    arguments: &'a [Argument<'a>],
    /// What each host array was found to hold, and whether thoroughly.
    scanned: RefCell<SmallVec<[((usize, bool), Values); 2]>>,
}

impl<'a> Arrays<'a> {
    pub fn new(constants: &'a [Argument<'static>], arguments: &'a [Argument<'a>]) -> Self {
        Self { constants, arguments, scanned: RefCell::default() }
    }

    pub fn get(&self, position: usize) -> &'a Argument<'a> {
        self.constants
            .get(position)
            .unwrap_or_else(|| &self.arguments[position - self.constants.len()])
    }
}

impl Survey for Arrays<'_> {
    fn glance(&self, position: usize) -> Option<Values> {
        match (&self.get(position).0, self.get(position).buffer()) {
            (Passed::Host(.., held), _) => scan::glance(held.elements()),
            (_, Some(buffer)) => buffer.0.measured[0].get().copied().or(buffer.0.bound),
            // An array that is only guessed at.
            _ => Some(Values::FLOATS),
        }
    }

    fn measure(&self, position: usize, thoroughly: bool) -> Values {
        let Passed::Host(.., held) = &self.get(position).0 else {
            return self.get(position).buffer().map_or(Values::FLOATS, |it| it.measure(thoroughly));
        };
        let (mut scanned, key) = (self.scanned.borrow_mut(), (position, thoroughly));
        scanned.iter().find(|it| it.0 == key).map(|it| it.1).unwrap_or_else(|| {
            let values = scan(held.elements(), thoroughly);
            scanned.push((key, values));
            values
        })
    }

    fn column(&self, position: usize, column: usize, rows: usize) -> Values {
        match (&self.get(position).0, self.get(position).buffer()) {
            (Passed::Host(_, shape, held), _) => scan::column(held.elements(), shape, column, rows),
            (_, Some(buffer)) => buffer.column(column),
            _ => Values::FLOATS,
        }
    }

    fn element(&self, position: usize, index: usize) -> f64 {
        let element = |elements: Elements<'_>| {
            let mut numbers = SmallVec::<[f64; 16]>::from_elem(0.0, elements.count());
            elements.convert(&mut numbers);
            numbers.get(index).copied().unwrap_or(0.0)
        };
        match (&self.get(position).0, self.get(position).buffer()) {
            (Passed::Host(.., held), _) => element(held.elements()),
            // A fault that keeps it from being read also fails whatever is computed from it.
            (_, buffer) => buffer.and_then(|it| it.with_elements(element).ok()).unwrap_or(0.0),
        }
    }
}

impl Buffer {
    /// What a whole column holds. A kernel's result is not read for this.
    fn column(&self, column: usize) -> Values {
        if self.0.made_for.is_some() || self.0.bound == Some(Values::FLOATS) {
            return Values::FLOATS;
        }
        *lock(&self.0.columns).entry(column).or_insert_with(|| {
            let values =
                self.with_elements(|it| scan::column(it, &self.0.shape, column, usize::MAX));
            values.unwrap_or(Values::FLOATS)
        })
    }

    /// What it holds. On a GPU that takes a read, so a result that was computed from fractions is
    /// taken to be fractions, on every device alike.
    fn measure(&self, thoroughly: bool) -> Values {
        if self.0.bound == Some(Values::FLOATS) {
            return Values::FLOATS;
        }
        *self.0.measured[usize::from(thoroughly)].get_or_init(|| {
            // A fault that keeps it from being read also fails whatever is computed from it.
            let unreadable = self.0.bound.unwrap_or(Values::FLOATS);
            self.with_elements(|it| scan(it, thoroughly)).unwrap_or(unreadable)
        })
    }
}
