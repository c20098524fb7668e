//! What a module's outputs stand for, where that is more than a result each.

use std::fmt;
use std::sync::Arc;

/// The most numbers in an array that a cell returns.
pub const MAX_WIDTH: usize = 64;

/// What each cell of a result holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// A number, a pixel or an array of up to four numbers, which is one output.
    Output,
    /// An array of this many numbers. Each four are an output, and the last has at least two.
    Wide(usize),
    /// One output of 0 or 1.
    Boolean,
    /// One output, which is a position in this list.
    String(Vec<String>),
    /// Each property's outputs in turn.
    Object(Vec<(String, Cell)>),
}

/// Makes a line of a log from the numbers that a [`Probe::Line`] gives.
pub type Formatter = Arc<dyn Fn(&[f64]) -> String + Send + Sync>;

/// Asks what a kernel logs, in place of its results. A kernel is pure, so it can be run again for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// Each cell gives how many lines it logs.
    Count,
    /// Each cell gives the numbers in one line. That line's position is the call's last value.
    Line,
}

/// What a cell gives.
#[derive(Clone, Default)]
pub struct Returns {
    /// For the kernel and then each mapped function. It is empty if all are [`Cell::Output`].
    pub cells: Vec<Cell>,
    /// Present if a cell may log.
    pub formatter: Option<Formatter>,
}

impl fmt::Debug for Returns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cells.fmt(f)
    }
}
