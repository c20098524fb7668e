//! Bounds a call's results, by solving the ranges again for what its own arrays hold.

use percell_core::ir::Output;
use percell_signature::{Forecast, Values};

use super::{Analysis, Numbers, joined};

/// The forecast keeps the analysis only if smaller arrays give tighter bounds.
pub fn forecast(analysis: Analysis, numbers: &Numbers) -> Forecast {
    let forecast = Forecast::new(numbers.outputs.iter().map(|it| it.1).collect());
    let arrays = &analysis.given.integer_arrays;
    let can_tighten = !arrays.is_empty() && !analysis.kernel.graph.double && {
        let min = analysis.bounds(&vec![Some(Values::whole(0.0, 1.0)); arrays.len()]);
        forecast.tightened(min) != forecast.for_any_call()
    };
    if !can_tighten {
        return forecast;
    }
    forecast.refined_by(move |survey| {
        let classes: Vec<_> =
            analysis.given.integer_arrays.iter().map(|it| it.known(survey)).collect();
        analysis.bounds(&classes)
    })
}

impl Analysis {
    fn bounds(&self, classes: &[Option<Values>]) -> Vec<Option<Values>> {
        let facts = self.solve(classes, self.loop_limit.into()).facts;
        let bound =
            |(output, nodes)| joined(&facts, nodes).values().filter(|_| output != Output::Pixel);
        self.results().map(bound).collect()
    }
}
