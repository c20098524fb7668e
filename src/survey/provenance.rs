//! Decides whether a result that was computed from fractions is worth a look for whole numbers.
//!
//! On a GPU a look takes a read, which a feedback loop must not pay at each step. So once a call has
//! looked at such a result, all that is computed from it is taken for fractions, on every device alike.

use percell_signature::Values;

use crate::Buffer;

/// Where a result may have whole numbers that are worth looking for. By default it has none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Provenance {
    /// Whether it comes from a result that was looked at, and had fractions.
    pub follows_measured_fractions: bool,
    /// See [`Forecast::whole_components`](percell_signature::Forecast::whole_components).
    pub whole_components: u8,
}

impl Buffer {
    /// Whether it is a result of fractions in which whole numbers may still be looked for.
    pub(crate) fn may_hide_whole_numbers(&self) -> bool {
        self.0.bound == Some(Values::FLOATS)
            && self.0.made_for.is_some()
            && !self.0.provenance.follows_measured_fractions
    }

    /// Whether a column may be all whole by more than chance.
    pub(super) fn may_have_whole_column(&self, column: usize) -> bool {
        if self.0.made_for.is_none() {
            return self.0.bound != Some(Values::FLOATS);
        }
        let component = if self.components() > 1 { column } else { 0 };
        self.may_hide_whole_numbers()
            && component < self.components()
            && self.0.provenance.whole_components >> component.min(7) & 1 != 0
    }
}
