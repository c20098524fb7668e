//! Tells a signature or a compiler what a call's arrays hold, scanning them only when it must.

mod parts;
mod prospect;
mod scan;

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use percell_core::data::Elements;
use percell_signature::{Survey, Values};
use smallvec::SmallVec;

use crate::argument::Passed;
use crate::{Argument, Buffer, lock};

pub(crate) use prospect::Prospect;
pub(crate) use scan::scan;

/// A call's constants and arguments.
#[derive(Debug)]
pub(crate) struct Arrays<'a> {
    constants: &'a [Argument<'static>],
    arguments: &'a [Argument<'a>],
    scanned: Mutex<SmallVec<[Scanned; 2]>>,
    /// Whether a result that has fractions was looked at for this call.
    has_looked: AtomicBool,
}

/// A host array's position, whether it was scanned thoroughly, and what it holds.
type Scanned = ((usize, bool), Values);

impl<'a> Arrays<'a> {
    pub fn new(constants: &'a [Argument<'static>], arguments: &'a [Argument<'a>]) -> Self {
        Self { constants, arguments, scanned: Mutex::default(), has_looked: false.into() }
    }

    /// [`Prospect::is_spent`] for the call's results.
    pub fn is_spent(&self) -> bool {
        let mut buffers = self
            .constants
            .iter()
            .filter_map(Argument::buffer)
            .chain(self.arguments.iter().filter_map(Argument::buffer));
        self.has_looked.load(Relaxed) || buffers.any(|it| it.0.prospect.is_spent)
    }

    /// What a buffer holds. A result of fractions stays one, but a thorough look finds how large its
    /// whole numbers are.
    fn measure_buffer(&self, buffer: &Buffer, thoroughly: bool) -> Values {
        if buffer.0.bound != Some(Values::FLOATS) {
            return buffer.measure(thoroughly);
        }
        if !thoroughly || !buffer.is_worth_a_look() {
            return Values::FLOATS;
        }
        let values = buffer.measure(true);
        self.has_looked.fetch_or(values.fractions, Relaxed);
        values.join(Values::FLOATS)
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
            // `Kernel::check` and its kin guess an unknown array to hold fractions.
            _ => Some(Values::FLOATS),
        }
    }

    fn is_remote(&self, position: usize, column: Option<usize>) -> bool {
        let is_unseen = |buffer: &Buffer| match column {
            Some(it) => {
                buffer.may_have_whole_column(it) && !lock(&buffer.0.columns).contains_key(&it)
            }
            None => buffer.0.measured[1].get().is_none(),
        };
        let buffer = self.get(position).buffer();
        buffer
            .is_some_and(|it| it.is_worth_a_look() && it.host_elements().is_none() && is_unseen(it))
    }

    fn measure(&self, position: usize, thoroughly: bool) -> Values {
        let Passed::Host(.., held) = &self.get(position).0 else {
            return self
                .get(position)
                .buffer()
                .map_or(Values::FLOATS, |it| self.measure_buffer(it, thoroughly));
        };
        let (mut scanned, key) = (lock(&self.scanned), (position, thoroughly));
        scanned.iter().find(|it| it.0 == key).map(|it| it.1).unwrap_or_else(|| {
            let values = scan(held.elements(), thoroughly);
            scanned.push((key, values));
            values
        })
    }

    fn column(&self, position: usize, column: usize, rows: usize) -> Values {
        match (&self.get(position).0, self.get(position).buffer()) {
            (Passed::Host(_, shape, held), _) => scan::column(held.elements(), shape, column, rows),
            (_, Some(buffer)) if buffer.may_have_whole_column(column) => {
                self.has_looked.fetch_or(buffer.is_worth_a_look(), Relaxed);
                buffer.column(column)
            }
            _ => Values::FLOATS,
        }
    }

    fn element(&self, position: usize, index: usize) -> f64 {
        let element = |numbers: &[f64]| numbers.get(index).copied();
        let found = match (&self.get(position).0, self.get(position).buffer()) {
            (Passed::Host(.., held), _) => element(&doubles(held.elements())),
            (_, buffer) => buffer.and_then(|it| element(it.scalars())),
        };
        found.unwrap_or(0.0)
    }
}

fn doubles(elements: Elements<'_>) -> Vec<f64> {
    let mut numbers = vec![0.0; elements.count()];
    elements.convert(&mut numbers);
    numbers
}

impl Buffer {
    /// Its elements, or none if it can't be read. That fault surfaces when the call's result is read.
    fn scalars(&self) -> &[f64] {
        self.0.scalars.get_or_init(|| self.with_elements(doubles).unwrap_or_default())
    }

    /// What a whole column holds.
    fn column(&self, column: usize) -> Values {
        *lock(&self.0.columns).entry(column).or_insert_with(|| {
            let values =
                self.with_elements(|it| scan::column(it, &self.0.shape, column, usize::MAX));
            values.unwrap_or(Values::FLOATS)
        })
    }

    /// What it holds. On a GPU that takes a read.
    fn measure(&self, thoroughly: bool) -> Values {
        *self.0.measured[usize::from(thoroughly)].get_or_init(|| {
            // If it can't be read any answer will do, as the fault surfaces in the call's result too.
            let unreadable = self.0.bound.unwrap_or(Values::FLOATS);
            self.with_elements(|it| scan(it, thoroughly)).unwrap_or(unreadable)
        })
    }
}
