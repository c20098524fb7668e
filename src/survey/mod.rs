//! Tells a signature or a compiler what a call's arrays hold, scanning them only when it must.

mod parts;
mod provenance;
mod scan;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use percell_core::data::Elements;
use percell_core::{Error, Result};
use percell_signature::{Survey, Values};
use smallvec::SmallVec;

use crate::argument::{Passed, value_at};
use crate::{Argument, Buffer, lock};

pub(crate) use provenance::Provenance;
pub(crate) use scan::scan;

/// A call's constants and arguments.
#[derive(Debug)]
pub(crate) struct Arrays<'a> {
    constants: &'a [Argument<'static>],
    arguments: &'a [Argument<'a>],
    scanned: Mutex<SmallVec<[Scanned; 2]>>,
    /// Whether a result that has fractions was looked at for this call.
    has_measured_fractions: AtomicBool,
    /// Why a buffer could not be read. The answers about it were made up, so the call must fail.
    read_error: OnceLock<Error>,
}

/// A host array's position, whether it was scanned thoroughly, and what it holds.
type Scanned = ((usize, bool), Values);

impl<'a> Arrays<'a> {
    pub fn new(constants: &'a [Argument<'static>], arguments: &'a [Argument<'a>]) -> Self {
        Self {
            constants,
            arguments,
            scanned: Mutex::default(),
            has_measured_fractions: false.into(),
            read_error: OnceLock::new(),
        }
    }

    /// An error if any answer so far needed a buffer that could not be read.
    pub fn check_reads(&self) -> Result<()> {
        self.read_error.get().map_or(Ok(()), |it| Err(it.clone()))
    }

    /// What a read gave, or after an error a stand-in that lets the question end.
    fn or_stand_in<T>(&self, read: Result<T>, stand_in: T) -> T {
        read.inspect_err(|it| drop(self.read_error.set(it.clone()))).unwrap_or(stand_in)
    }

    /// [`Provenance::follows_measured_fractions`] for the call's results.
    pub fn follows_measured_fractions(&self) -> bool {
        let mut buffers = self
            .constants
            .iter()
            .flat_map(Argument::buffers)
            .chain(self.arguments.iter().flat_map(Argument::buffers));
        self.has_measured_fractions.load(Relaxed)
            || buffers.any(|it| it.0.provenance.follows_measured_fractions)
    }

    /// What a buffer holds. A result of fractions stays one, but a thorough look finds how large its
    /// whole numbers are.
    fn measure_buffer(&self, buffer: &Buffer, thoroughly: bool) -> Values {
        if buffer.0.bound != Some(Values::FLOATS) {
            let bound = buffer.0.bound.unwrap_or(Values::FLOATS);
            return self.or_stand_in(buffer.measure(thoroughly), bound);
        }
        if !thoroughly || !buffer.may_hide_whole_numbers() {
            return Values::FLOATS;
        }
        let values = self.or_stand_in(buffer.measure(true), Values::FLOATS);
        self.has_measured_fractions.fetch_or(values.fractions, Relaxed);
        values.join(Values::FLOATS)
    }

    pub fn get(&self, position: usize) -> &'a Argument<'a> {
        value_at(self.constants, self.arguments, position)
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
        buffer.is_some_and(|it| {
            it.may_hide_whole_numbers() && it.host_elements().is_none() && is_unseen(it)
        })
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
                self.has_measured_fractions.fetch_or(buffer.may_hide_whole_numbers(), Relaxed);
                self.or_stand_in(buffer.column(column), Values::FLOATS)
            }
            _ => Values::FLOATS,
        }
    }

    fn element(&self, position: usize, index: usize) -> f64 {
        let element = |numbers: &[f64]| numbers.get(index).copied();
        let found = match (&self.get(position).0, self.get(position).buffer()) {
            (Passed::Host(.., held), _) => element(&doubles(held.elements())),
            (_, buffer) => buffer.and_then(|it| element(self.or_stand_in(it.scalars(), &[]))),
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
    fn scalars(&self) -> Result<&[f64]> {
        get_or_read(&self.0.scalars, || self.with_elements(doubles)).map(Vec::as_slice)
    }

    /// What a whole column holds.
    fn column(&self, column: usize) -> Result<Values> {
        if let Some(&known) = lock(&self.0.columns).get(&column) {
            return Ok(known);
        }
        let values =
            self.with_elements(|it| scan::column(it, &self.0.shape, column, usize::MAX))?;
        Ok(*lock(&self.0.columns).entry(column).or_insert(values))
    }

    /// What it holds. On a GPU that takes a read.
    fn measure(&self, thoroughly: bool) -> Result<Values> {
        let read = || self.with_elements(|it| scan(it, thoroughly));
        get_or_read(&self.0.measured[usize::from(thoroughly)], read).copied()
    }
}

/// Keeps only a read that succeeds. One that fails may work later, as once a context is current again.
fn get_or_read<T>(cell: &OnceLock<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| read().map(|it| cell.get_or_init(|| it)), Ok)
}
