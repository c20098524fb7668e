//! Bounds a call's results by what its arrays hold, so that the next kernel need not look at them.
//!
//! A program's own bounds hold for the whole class of arrays that it serves. A feedback loop that
//! went by those would outgrow every class in a few steps, and then have to read its state back.

use percell_core::ir::Output;

use super::{Analysis, Numbers, joined};
use crate::signature::{Survey, Values};

/// What a program's outputs hold, as far as that can be told without looking.
pub struct Forecast {
    for_any_call: Vec<Option<Values>>,
    /// Kept only if smaller arrays give tighter bounds.
    analysis: Option<Analysis>,
}

impl Forecast {
    pub(crate) fn new(analysis: Analysis, numbers: &Numbers) -> Self {
        let for_any_call: Vec<_> = numbers.outputs.iter().map(|it| it.1).collect();
        let wholes = &analysis.given.wholes;
        let can_tighten = !wholes.is_empty() && !analysis.kernel.graph.double && {
            let least = analysis.bounds(&vec![Some(Values::whole(0.0, 1.0)); wholes.len()]);
            tightest(&for_any_call, least) != for_any_call
        };
        Self { for_any_call, analysis: can_tighten.then_some(analysis) }
    }

    /// A bound for each output that holds for every call of the program.
    pub fn for_any_call(&self) -> &[Option<Values>] {
        &self.for_any_call
    }

    /// Tighter bounds for one call that the program has admitted, if there can be any.
    pub fn for_call(&self, survey: &dyn Survey) -> Option<Vec<Option<Values>>> {
        let analysis = self.analysis.as_ref()?;
        let classes: Vec<_> = analysis.given.wholes.iter().map(|it| it.known(survey)).collect();
        Some(tightest(&self.for_any_call, analysis.bounds(&classes)))
    }
}

impl Analysis {
    fn bounds(&self, classes: &[Option<Values>]) -> Vec<Option<Values>> {
        let facts = self.solve(classes, self.loop_limit.into()).facts;
        let bound =
            |(output, nodes)| joined(&facts, nodes).values().filter(|_| output != Output::Pixel);
        self.results().map(bound).collect()
    }
}

/// A result that the program takes for fractions stays so, whatever it is called with.
fn tightest(general: &[Option<Values>], particular: Vec<Option<Values>>) -> Vec<Option<Values>> {
    let each = |(&general, particular): (&Option<Values>, Option<Values>)| match particular {
        Some(it)
            if !it.fractions && general.is_none_or(|all| !all.fractions && it.is_within(all)) =>
        {
            particular
        }
        _ => general,
    };
    general.iter().zip(particular).map(each).collect()
}

impl std::fmt::Debug for Forecast {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.for_any_call.fmt(f)
    }
}
