//! Estimates the work in one invocation of a shader.

use percell_core::analysis::CoalescedLoad;
use percell_core::backend::Launch;
use percell_core::ir::*;

use super::quads;

const STEPS_PER_LOAD: f64 = 16.0;
const STEPS_PER_INVOCATION: f64 = 16.0;
/// What is assumed of a loop whose length depends on the data.
const GUESSED_REPEATS: u32 = 1024;

/// The work in one invocation.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub(super) steps: f64,
    pub(super) is_guess: bool,
}

impl Cost {
    /// The cost in a launch, where the loads of `coalesced_loads` share their fetches.
    pub fn of(module: &Module, launch: &Launch<'_>, coalesced_loads: &[CoalescedLoad]) -> Self {
        let ambient = |value| match *module.definition(value) {
            Definition::Ambient(ambient) => known(ambient, launch),
            _ => None,
        };
        let known = module.values().map(ambient).collect();
        let mut rides = vec![false; module.values().len()];
        for coalesced in coalesced_loads {
            coalesced.loads[..quads::saving(coalesced)]
                .iter()
                .for_each(|it| rides[it.0.index()] = true);
        }
        let mut estimator = Estimator { module, known, rides, is_guess: false };
        let steps = STEPS_PER_INVOCATION + estimator.block(module.body());
        Self { steps, is_guess: estimator.is_guess }
    }

    /// The steps that this many invocations take.
    pub fn in_all(self, invocations: usize) -> f64 {
        self.steps * invocations as f64
    }
}

/// An ambient value that is the same in every cell.
fn known(ambient: Ambient, launch: &Launch<'_>) -> Option<Scalar> {
    let of = |quantity| Some(launch.quantity(quantity, [0; 3]));
    match ambient {
        Ambient::Constant(scalar) | Ambient::Opaque(scalar) => Some(scalar),
        Ambient::Part(_, Quantity::Cell(_)) => None,
        Ambient::Size(axis) => of(Quantity::Size(axis)),
        Ambient::Uniform(index) => of(Quantity::Uniform(index)),
        Ambient::Length(input, dimension) => of(Quantity::Length(input, dimension)),
        Ambient::Part(part, quantity) => of(quantity).map(|it| part.of(it)),
        _ => None,
    }
}

struct Estimator<'a> {
    module: &'a Module,
    /// The values that the launch alone decides.
    known: Vec<Option<Scalar>>,
    /// The loads that another's fetch serves.
    rides: Vec<bool>,
    is_guess: bool,
}

impl Estimator<'_> {
    fn block(&mut self, block: &Block) -> f64 {
        block.instructions.iter().map(|it| self.statement(&it.statement)).sum()
    }

    fn statement(&mut self, statement: &Statement) -> f64 {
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
        let op = self.module.op(value);
        self.known[value.index()] = op.and_then(|op| self.evaluate(op));
        let loads = matches!(
            op,
            Some(Op::Load(..) | Op::LoadPart(..) | Op::LoadTable(..) | Op::LoadLocal(..))
        );
        if loads && !self.rides[value.index()] { STEPS_PER_LOAD } else { 1.0 }
    }

    fn evaluate(&self, op: &Op) -> Option<Scalar> {
        let known = |value: Value| self.known[value.index()];
        Some(match *op {
            Op::Unary(op, a) => eval::unary(op, known(a)?),
            Op::Binary(op, a, b) => eval::binary(op, known(a)?, known(b)?),
            Op::Compare(op, a, b) => eval::compare(op, known(a)?, known(b)?).into(),
            Op::Select(test, a, b) => known(if known(test)? == true.into() { a } else { b })?,
            Op::Convert(to, a) => eval::convert(to, known(a)?),
            Op::Bitcast(to, a) => eval::bitcast(to, known(a)?),
            _ => return None,
        })
    }
}
