//! Estimates the work in one invocation of a shader.

use percell_core::analysis::{CoalescedLoad, CostModel, Locality};
use percell_core::backend::{Capabilities, Launch};
use percell_core::ir::*;

use super::quads;

const STEPS_PER_INVOCATION: f64 = 16.0;
/// What is assumed of a loop whose length depends on the data.
const GUESSED_REPEATS: u32 = 1024;

/// The work in one invocation.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub(super) steps: f64,
    pub(super) is_guess: bool,
}

/// How much the edge's arm of a [versioned](percell_core::passes::version) module counts.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    /// The share of the invocations that take it.
    pub share: f64,
    /// Whether the others go through it once too.
    pub is_never_skipped: bool,
}

impl Cost {
    /// The cost in a launch, where the loads of `coalesced_loads` share their fetches.
    pub(crate) fn of(
        module: &Module,
        launch: &Launch<'_>,
        coalesced_loads: &[CoalescedLoad],
        edge: Option<Edge>,
    ) -> Self {
        let known = |value| match *module.definition(value) {
            Definition::Ambient(it) if let Some((quantity, part)) = it.quantity() => {
                (!matches!(quantity, Quantity::Cell(_))).then(|| launch.supplied(quantity, part))
            }
            _ => module.any_constant(value),
        };
        let known = module.values().map(known).collect();
        let mut localities = vec![Locality::Scattered; module.values().len()];
        for coalesced in coalesced_loads {
            for (load, _) in &coalesced.loads[..quads::saving(coalesced)] {
                localities[load.index()] = Locality::Adjacent;
            }
        }
        // The module is prepared, so nothing in it remains to be emulated.
        let costs = CostModel::new(module, &Capabilities::shader());
        let mut estimator = Estimator { module, costs, known, localities, edge, is_guess: false };
        let steps = STEPS_PER_INVOCATION + estimator.block(module.body());
        Self { steps, is_guess: estimator.is_guess }
    }

    /// The steps that this many invocations take.
    pub fn in_all(self, invocations: usize) -> f64 {
        self.steps * invocations as f64
    }
}

struct Estimator<'a> {
    module: &'a Module,
    costs: CostModel<'a>,
    /// The values that the launch alone decides.
    known: Vec<Option<Scalar>>,
    /// For each load, whether another's fetch serves it.
    localities: Vec<Locality>,
    /// It is taken by the first `If`.
    edge: Option<Edge>,
    is_guess: bool,
}

impl Estimator<'_> {
    fn block(&mut self, block: &Block) -> f64 {
        block.instructions.iter().map(|it| self.statement(&it.statement)).sum()
    }

    fn statement(&mut self, statement: &Statement) -> f64 {
        if let Statement::If(it) = statement
            && let Some(Edge { share, is_never_skipped }) = self.edge.take()
        {
            let mut idle = 0.0;
            if is_never_skipped {
                it.otherwise.walk(&mut |it| match it.statement {
                    Statement::Compute(value) => idle += self.compute(value),
                    _ => idle += 1.0,
                });
            }
            return self.block(&it.then) + idle + share * self.block(&it.otherwise);
        }
        let inside: f64 = statement.blocks().map(|it| self.block(it)).sum();
        let repeats = match statement {
            Statement::Compute(value) => return self.compute(*value),
            Statement::Loop(it) => self.guess(it.max_repeats) + 1.0,
            Statement::For(it) => match self.known[it.count.index()] {
                Some(count) => count.to_f64().max(0.0),
                None => self.guess(it.max_repeats),
            },
            Statement::If(_) => {
                self.is_guess |= inside > f64::from(GUESSED_REPEATS);
                1.0
            }
            _ => 1.0,
        };
        repeats * (inside + 1.0)
    }

    fn guess(&mut self, max_repeats: Option<u32>) -> f64 {
        self.is_guess = true;
        max_repeats.unwrap_or(u32::MAX).min(GUESSED_REPEATS).into()
    }

    fn compute(&mut self, value: Value) -> f64 {
        let known = self.module.op(value).and_then(|op| eval::op(op, |it| self.known[it.index()]));
        self.known[value.index()] = known;
        self.costs.time(value, self.localities[value.index()]) as f64
    }
}
