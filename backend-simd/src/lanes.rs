//! How a module runs on lanes, whatever the tier: which values lanes share, and which branches and
//! loops need a mask.
//!
//! The *mask* says which lanes are active. Operations are total, so they ignore it; only stores to
//! local arrays, failures and loops look at it. A loop saves a lane's results when it leaves, and
//! lets it compute values that nothing uses from then on.

use percell_core::analysis::{Affine, CostModel, Locality, Slope, Uniformity};
use percell_core::backend::Capabilities;
use percell_core::ir::{Axis, Binary, Block, If, Loop, Module, Op, Statement, Value};
use smallvec::{SmallVec, smallvec};

/// An arm with no more effort than this always runs, since a test to skip it would cost as much.
const CHEAP_ARM: usize = 8;
/// The limit for an arm that a lane skips only when it leaves a loop. It is higher because such an
/// arm can hardly ever be skipped.
const CHEAP_LOOP_BODY: usize = 64;

/// How a value differs from lane to lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Uniform,
    Affine(Slope),
    Varying,
}

/// How an `If` runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Branch {
    /// Every lane takes the same arm.
    Jump,
    /// Both arms run, and their results are blended. A *guarded* one narrows the mask, and is
    /// skipped if that leaves no lane.
    Blend { guarded: [bool; 2] },
}

/// A lane stays in a `Loop` while both of these hold. Without the second, all leave together.
#[derive(Clone, Copy)]
pub struct Stay {
    pub uniform: Option<Value>,
    pub varying: Option<Value>,
}

pub struct Lanes<'a> {
    module: &'a Module,
    costs: CostModel<'a>,
    pub uniformity: Uniformity,
    affine: Option<(Axis, Affine)>,
    /// Whether every lane has the same cell.
    is_one_cell: bool,
}

impl<'a> Lanes<'a> {
    /// For lanes that rise by one along an axis, or else may be any cells.
    pub fn new(module: &'a Module, axis: Option<Axis>) -> Self {
        let uniformity = Uniformity::of(module);
        let affine = axis.map(|axis| (axis, Affine::along(axis, module, &uniformity)));
        let costs = CostModel::new(module, &Capabilities::default());
        Self { module, costs, uniformity, affine, is_one_cell: false }
    }

    /// For lanes that all have the same cell, which makes scalar code of them.
    #[allow(dead_code, reason = "only the generating tier asks, and a build may lack it")]
    pub fn of_one_cell(module: &'a Module) -> Self {
        Self { is_one_cell: true, ..Self::new(module, None) }
    }

    pub fn kind(&self, value: Value) -> Kind {
        match &self.affine {
            _ if self.is_one_cell => Kind::Uniform,
            Some((axis, _)) if self.uniformity.is_uniform_along(value, *axis) => Kind::Uniform,
            Some((_, affine)) => affine.slope(value).map_or(Kind::Varying, Kind::Affine),
            None if self.uniformity.is_uniform(value) => Kind::Uniform,
            None => Kind::Varying,
        }
    }

    /// The conditions that hold in nearly every lane of a loop's body.
    pub fn likely(&self, it: &Loop) -> SmallVec<[Value; 3]> {
        match self.module.op(it.repeat) {
            Some(&Op::Binary(Binary::And, a, b)) => smallvec![it.repeat, a, b],
            _ => smallvec![it.repeat],
        }
    }

    pub fn branch(&self, it: &If, likely: &[Value]) -> Branch {
        if self.kind(it.condition) == Kind::Uniform {
            return Branch::Jump;
        }
        let then = if likely.contains(&it.condition) { CHEAP_LOOP_BODY } else { CHEAP_ARM };
        let arms = [(&it.then, then), (&it.otherwise, CHEAP_ARM)];
        Branch::Blend { guarded: arms.map(|(arm, budget)| self.left_after(arm, budget).is_none()) }
    }

    /// What is left of `budget` after running a block in every lane, if it can be run and paid for.
    fn left_after(&self, block: &Block, budget: usize) -> Option<usize> {
        block.instructions.iter().try_fold(budget, |left, it| match &it.statement {
            Statement::Compute(value) => left.checked_sub(self.effort(*value)),
            Statement::If(it) => {
                let left = left.checked_sub(1 + it.results.len())?;
                self.left_after(&it.otherwise, self.left_after(&it.then, left)?)
            }
            _ => None,
        })
    }

    /// What an operation costs, in additions.
    pub fn effort(&self, value: Value) -> usize {
        if self.kind(value) == Kind::Uniform && !self.is_one_cell {
            return 1;
        }
        let is_irregular = |it: &Op| it.operands().iter().any(|&it| self.kind(it) == Kind::Varying);
        let is_gather = self.module.op(value).is_some_and(is_irregular);
        self.costs.time(value, if is_gather { Locality::Scattered } else { Locality::Adjacent })
    }

    /// The only value that a result of an `If` can be, if the other arm leaves it undefined.
    pub fn sole_source(&self, it: &If, position: usize) -> Option<Value> {
        match [it.then.yields[position], it.otherwise.yields[position]] {
            [a, b] if self.module.is_undefined(a) => Some(b),
            [a, b] if self.module.is_undefined(b) => Some(a),
            _ => None,
        }
    }

    pub fn stay(&self, it: &Loop) -> Stay {
        let is_uniform = |value| self.kind(value) == Kind::Uniform;
        match self.module.op(it.repeat) {
            _ if is_uniform(it.repeat) => Stay { uniform: Some(it.repeat), varying: None },
            Some(&Op::Binary(Binary::And, a, b)) if is_uniform(a) || is_uniform(b) => {
                let (uniform, varying) = if is_uniform(a) { (a, b) } else { (b, a) };
                Stay { uniform: Some(uniform), varying: Some(varying) }
            }
            _ => Stay { uniform: None, varying: Some(it.repeat) },
        }
    }
}
