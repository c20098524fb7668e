//! Bounds a call's results by what its arrays hold, so that the next kernel need not measure them.
//!
//! A program's own bounds hold for the whole class of arrays that it serves. A feedback loop that went
//! by those would outgrow every class in a few steps, and then have to read its state back.

use std::fmt;

use crate::{Survey, Values};

/// What each output holds, or `None` where only measuring it can tell.
type OutputBounds = Vec<Option<Values>>;
type ForCall = dyn Fn(&dyn Survey) -> OutputBounds + Send + Sync;

/// What a program's outputs hold, as far as that is known before it runs.
pub struct Forecast {
    for_any_call: OutputBounds,
    for_call: Option<Box<ForCall>>,
    /// For each output, a bit for each component that may be whole by more than chance, whatever the
    /// others are.
    whole_components: Vec<u8>,
}

impl Forecast {
    /// From a bound for each output that holds for every call of the program.
    pub fn new(for_any_call: OutputBounds) -> Self {
        Self { for_any_call, for_call: None, whole_components: Vec::new() }
    }

    /// Adds each output's [whole components](Self::whole_components).
    #[must_use]
    pub fn with_whole_components(self, whole_components: Vec<u8>) -> Self {
        Self { whole_components, ..self }
    }

    /// A bit for each of an output's components that may be an integer or a copy of an element.
    pub fn whole_components(&self, output: usize) -> u8 {
        self.whole_components.get(output).copied().unwrap_or(0)
    }

    /// Adds a way to bound the outputs of one call.
    #[must_use]
    pub fn refined_by(
        self,
        for_call: impl Fn(&dyn Survey) -> OutputBounds + Send + Sync + 'static,
    ) -> Self {
        Self { for_call: Some(Box::new(for_call)), ..self }
    }

    /// A bound for each output that holds for every call of the program.
    pub fn for_any_call(&self) -> &[Option<Values>] {
        &self.for_any_call
    }

    /// Tighter bounds for one call that the program has admitted, if there can be any.
    pub fn for_call(&self, survey: &dyn Survey) -> Option<OutputBounds> {
        Some(self.tightened(self.for_call.as_ref()?(survey)))
    }

    /// For each output, the tighter of its general bound and the one in `bounds`. An output that the
    /// program computes as fractions stays so, whatever it is called with.
    pub fn tightened(&self, bounds: OutputBounds) -> OutputBounds {
        let tighter = |(&general, bound): (&Option<Values>, Option<Values>)| {
            let is_within =
                |it: Values| general.is_none_or(|all| !all.fractions && it.is_within(all));
            bound.filter(|&it| !it.fractions && is_within(it)).or(general)
        };
        self.for_any_call.iter().zip(bounds).map(tighter).collect()
    }
}

impl fmt::Debug for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.for_any_call.fmt(f)
    }
}
