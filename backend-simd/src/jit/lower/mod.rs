//! Lowers a module to a function of the low-level IR that computes a rectangle of cells.
//!
//! ```text
//! %0 = Load a[x]                    %x = Loop First(X)
//! %1 = Multiply %0, 2       ──▶       %p = Offset(4) Array(0), %x
//!                                     %0 = Load { offset: 0 } %p
//!                                     %1 = Binary(Multiply, F32) %0, 2.0
//!                                     %2 = Load { offset: 32 } %p
//!                                     %3 = Binary(Multiply, F32) %2, 2.0
//! ```
//!
//! The function loops over y and x, and each iteration is a *step* of one or more vectors. Each
//! operation is made for every vector of the step, and a uniform or affine integer also as a scalar
//! for every row. The builder shares those that are equal, and drops those that are unused.
//!
//! All that this knows of the processor is its number of lanes.

mod addresses;
mod calls;
mod control;
mod loads;
mod locals;
mod operations;
mod order;
mod results;

use percell_core::Span;
use percell_core::analysis::{Slope, use_counts};
use percell_core::ir::{
    Ambient, Axis, Binary, Comparison, Definition, Fault, Module, Quantity, Scalar, Type, Value,
    unasked,
};
use percell_core::passes::Interior;
use smallvec::{SmallVec, smallvec};

use super::builder::{Builder, Condition};
use super::function::*;
use super::lir::{self, Integer, Op};
use super::step::StepShape;
use crate::lanes::{Kind, Lanes};
use addresses::Views;
pub use calls::has_calls;

const LESS: Relation = Relation { op: Comparison::Less, signed: true };
const BELOW: Relation = Relation { op: Comparison::Less, signed: false };
const DIFFERENT: Relation = Relation { op: Comparison::NotEqual, signed: true };

/// A module in the low-level IR.
pub struct Lowered {
    pub function: lir::Function,
    /// How many slots [`Argument::Locals`] must point to.
    pub local_slots: usize,
    /// Whether the first of those hold [requests](super::calls).
    pub has_calls: bool,
    /// The faults that [`Argument::Failure`] may number.
    pub faults: Vec<(Fault, Span)>,
    /// The likely effort of one vector, in additions.
    pub effort: f32,
}

/// The variables that hold one of the module's values.
#[derive(Clone, Default)]
struct ValueVars {
    /// The first lane of each row. Empty unless it is a uniform or affine integer or `Bool`.
    scalars: Vars,
    /// Each vector of the step, row by row.
    vectors: Vars,
}

struct Lowering<'a> {
    module: &'a Module,
    lanes: Lanes<'a>,
    step: StepShape,
    b: Builder<Op>,
    /// By the index of each value.
    vars: Vec<ValueVars>,
    /// How often each value is used, if products may be fused.
    uses: Option<Vec<usize>>,
    views: Option<Views<'a>>,
    /// The first slot of each local array.
    locals: Vec<usize>,
    local_slots: usize,
    faults: Vec<(Fault, Span)>,
    /// The coordinates of the step's first cell.
    origin: [Var; 3],
    /// The active lanes of each vector of the step. Empty if all are active.
    mask: Vec<Var>,
    /// The likely effort of one vector, from the start of the innermost loop to this point.
    effort: f32,
}

/// Lowers a module for any launch, or else an interior's own module for that interior.
pub fn lower(module: &Module, interior: Option<&Interior>, step: StepShape) -> Lowered {
    let mut b = Builder::new(step.lanes);
    let [first, last] = [Argument::First, Argument::Last]
        .map(|end| Axis::ALL.map(|axis| b.argument(Class::Scalar, end(axis))));
    let has_calls = has_calls(module);
    let mut this = Lowering {
        module,
        lanes: if step.is_scalar {
            Lanes::of_one_cell(module)
        } else {
            Lanes::new(module, Some(Axis::X))
        },
        step,
        b,
        vars: vec![ValueVars::default(); module.values().len()],
        uses: module.allows_fast_math().then(|| use_counts(module)),
        views: interior.map(Views::new),
        locals: Vec::new(),
        local_slots: if has_calls { super::calls::SLOTS } else { 0 },
        faults: Vec::new(),
        origin: first,
        mask: Vec::new(),
        effort: 1.0,
    };
    this.declare_locals();
    for axis in [1, 0] {
        this.origin[axis] = this.b.open_loop(&[first[axis]])[0];
    }
    for value in module.values() {
        if let Definition::Ambient(ambient) = module.definition(value) {
            this.ambient(value, *ambient);
        }
    }
    this.block(module.body(), &[]);
    this.store_results();
    // The last step along an axis moves back to end at the rectangle's edge, so none is partial.
    for (axis, length) in step.size().into_iter().enumerate() {
        let (now, length) = (this.origin[axis], this.b.immediate(length as i32));
        let next = this.b.op(Op::Scalar(Integer::Add), &[now, length]);
        let next = this.b.op(Op::Choose(LESS), &[next, last[axis], next, last[axis]]);
        this.b.close_loop(&[compare(LESS, now, last[axis])], &[next]);
    }
    this.b.effect(Op::Return, &[]);
    let Lowering { b, local_slots, faults, effort, .. } = this;
    Lowered { function: b.finish(), local_slots, has_calls, faults, effort }
}

/// The condition that two scalars are so related.
fn compare(relation: Relation, a: Var, b: Var) -> Condition {
    (Test::Compare(relation), smallvec![a, b])
}

impl Lowering<'_> {
    fn ambient(&mut self, value: Value, ambient: Ambient) {
        let ty = self.module.ty(value);
        let quantity = match ambient {
            Ambient::Constant(scalar) => return self.set_constant(value, scalar),
            Ambient::Undefined(_) => return self.set_constant(value, Scalar::from_bits(ty, 0)),
            Ambient::Cell(axis) => {
                let rows = (0..self.step.rows).map(|row| {
                    let down =
                        self.b.immediate(if axis == self.step.row_axis() { row as i32 } else { 0 });
                    self.b.op(Op::Scalar(Integer::Add), &[self.origin[axis as usize], down])
                });
                let scalars = rows.collect();
                return self.set_scalars(value, scalars);
            }
            Ambient::Size(axis) => Quantity::Size(axis),
            Ambient::Uniform(position) => Quantity::Uniform(position),
            Ambient::Length(input, dimension) => Quantity::Length(input, dimension),
            _ => unasked(),
        };
        if ty.is_float() {
            let vector = self.b.argument(Class::of(ty), Argument::Quantity(quantity));
            self.set_vectors(value, |_, _| vector);
        } else {
            let scalar = self.quantity(quantity);
            self.set_scalars(value, SmallVec::from_elem(scalar, self.step.rows));
        }
    }

    fn quantity(&mut self, quantity: Quantity) -> Var {
        self.b.argument(Class::Scalar, Argument::Quantity(quantity))
    }

    fn set_constant(&mut self, value: Value, scalar: Scalar) {
        let vector = self.b.splat(Class::of(scalar.ty()), scalar);
        self.set_vectors(value, |_, _| vector);
        if !scalar.ty().is_float() {
            let scalar = self.b.immediate(repeated_bits(scalar) as i32);
            self.vars[value.index()].scalars = SmallVec::from_elem(scalar, self.step.rows);
        }
    }

    /// Sets each vector of a value. A uniform one is made once for each row.
    fn set_vectors(&mut self, value: Value, mut vector: impl FnMut(&mut Self, usize) -> Var) {
        let is_uniform = self.slope(value) == Some(0);
        let mut vectors = Vars::new();
        for at in 0..self.step.vectors() {
            let repeats = is_uniform && at % self.step.columns > 0;
            vectors.push(if repeats { vectors[at - 1] } else { vector(self, at) });
        }
        self.vars[value.index()].vectors = vectors;
    }

    /// Sets a uniform or affine value from the first lane of each row.
    fn set_scalars(&mut self, value: Value, scalars: Vars) {
        let class = Class::of(self.module.ty(value));
        let slope = self.slope(value).expect("it has a first lane") as u32;
        self.set_vectors(value, |this, at| {
            let first = this.b.op(Op::Splat(class), &[scalars[at / this.step.columns]]);
            if slope == 0 {
                return first;
            }
            let before = this.step.first_lane(at) as u32;
            let ramp = this.b.constant(class, |lane| (before + lane).wrapping_mul(slope));
            this.integer(Binary::Add, first, ramp)
        });
        self.vars[value.index()].scalars = scalars;
    }

    /// What a value gains from lane to lane, if that is constant.
    fn slope(&self, value: Value) -> Option<i32> {
        match self.lanes.kind(value) {
            Kind::Uniform => Some(0),
            Kind::Affine(Slope::Constant(slope)) => Some(slope),
            Kind::Affine(Slope::Uniform) | Kind::Varying => None,
        }
    }

    /// Whether a value is the same in every row of the step.
    fn is_level(&self, value: Value) -> bool {
        self.lanes.uniformity.is_uniform_along(value, self.step.row_axis())
    }

    /// One of the step's vectors of a value.
    fn vector(&self, value: Value, at: usize) -> Var {
        self.vars[value.index()].vectors[at]
    }

    /// The first lane of a row.
    fn scalar(&mut self, value: Value, row: usize) -> Var {
        if let Some(&scalar) = self.vars[value.index()].scalars.get(row) {
            return scalar;
        }
        let mut vector = self.vector(value, row * self.step.columns);
        if self.module.ty(value) == Type::Bool {
            vector = self.mask_to_words(vector);
        }
        self.b.op(Op::FirstLane, &[vector])
    }

    /// An operation on two vectors of `I32`s.
    fn integer(&mut self, op: Binary, a: Var, b: Var) -> Var {
        self.b.op(Op::Binary(op, Type::I32), &[a, b])
    }

    fn shift(&mut self, op: Binary, ty: Type, a: Var, count: u32) -> Var {
        let count = self.b.words(count);
        self.b.op(Op::Binary(op, ty), &[a, count])
    }

    fn convert(&mut self, from: Type, to: Type, a: Var) -> Var {
        self.b.op(Op::Convert { from, to }, &[a])
    }

    /// The lanes that are in both of two masks.
    fn both(&mut self, a: Var, b: Var) -> Var {
        self.b.op(Op::Binary(Binary::And, Type::Bool), &[a, b])
    }

    fn every_lane(&mut self) -> Var {
        self.b.splat(Class::Mask, true.into())
    }

    /// All ones where a mask is true, and zeros elsewhere.
    fn mask_to_words(&mut self, mask: Var) -> Var {
        let [ones, zeros] = [u32::MAX, 0].map(|it| self.b.words(it));
        self.b.op(Op::Select(Type::I32), &[mask, ones, zeros])
    }
}
