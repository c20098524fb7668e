//! Bounds a call's results, by solving the ranges again for what its own arrays hold.

use percell_core::ir::Output;
use percell_signature::{Forecast, Values};
use rustc_hash::FxHashSet;

use super::{Analysis, Numbers, joined, value_operands};
use crate::graph::{Graph, Node, Op};

/// The forecast keeps the analysis only if smaller arrays give tighter bounds.
pub fn forecast(analysis: Analysis, numbers: &Numbers) -> Forecast {
    let graph = &analysis.kernel.graph;
    let may_be_whole = |node: Node| {
        let fact = numbers.facts[node.index()];
        (!fact.fractions && fact.only().is_none()) || is_copy(graph, node)
    };
    let components = |(_, nodes): (_, &[Node])| {
        nodes.iter().rfold(0, |bits, &it| bits << 1 | u8::from(may_be_whole(it)))
    };
    let forecast = Forecast::new(numbers.outputs.iter().map(|it| it.1).collect())
        .with_whole_components(analysis.results().map(components).collect());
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

/// Whether a node is an array's element, as it is, on every path that gives no constant.
fn is_copy(graph: &Graph, node: Node) -> bool {
    let (mut pending, mut seen, mut has_load) = (vec![node], FxHashSet::default(), false);
    while let Some(node) = pending.pop() {
        match graph[node] {
            _ if !seen.insert(node) || graph.constant(node).is_some() => {}
            Op::Load(..) => has_load = true,
            Op::Phi(_) | Op::Select(..) | Op::Refined(_) | Op::Read { .. } | Op::Memory(..) => {
                pending.extend(value_operands(graph, node));
            }
            _ => return false,
        }
    }
    has_load
}

impl Analysis {
    fn bounds(&self, classes: &[Option<Values>]) -> Vec<Option<Values>> {
        let facts = self.solve(classes, self.loop_limit.into()).facts;
        let bound =
            |(output, nodes)| joined(&facts, nodes).values().filter(|_| output != Output::Pixel);
        self.results().map(bound).collect()
    }
}
