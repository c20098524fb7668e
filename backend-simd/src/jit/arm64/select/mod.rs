//! Chooses ARM64's instructions, and makes up for each way in which their meanings aren't the IR's.
//!
//! | Module | What NEON does otherwise |
//! | --- | --- |
//! | `integers` | A shift by lanes takes a signed count, and nothing compares for `!=` |
//! | `floats` | Conversions saturate, and a comparison of `f64`s gives 64 bits a lane |
//! | `memory` | It has no gather, scatter or masked load, and its offsets are short |

mod floats;
mod integers;
mod memory;

use percell_core::ir::Type;
use rustc_hash::FxHashMap;

use super::LANES;
use super::inst::Inst;
use super::mnemonic::Mnemonic::{self, *};
use crate::jit::builder::Builder;
use crate::jit::function::{Class, Function, Operation, Var, Vars};
use crate::jit::lir::{self, Op};
use crate::jit::masks::{Bitwise, VectorMasks};
use crate::jit::select::{Pair, Selector, select};

struct NeonSelector {
    b: Builder<Inst>,
    inverses: FxHashMap<Var, Var>,
    /// For each vector that repeats the first lane of another, that other.
    broadcasts: FxHashMap<Var, Var>,
}

/// The same function in ARM64's operations.
pub fn instructions(function: &lir::Function) -> Function<Inst> {
    let (inverses, broadcasts) = Default::default();
    let mut selector = NeonSelector { b: Builder::new(LANES), inverses, broadcasts };
    select(function, &mut selector);
    selector.b.finish()
}

impl Selector for NeonSelector {
    type Op = Inst;

    fn builder(&mut self) -> &mut Builder<Inst> {
        &mut self.b
    }

    fn mask_class(&self) -> Class {
        Class::Vector
    }

    fn operation(&mut self, op: Op, pairs: &[Pair]) -> Vars {
        let vars: Vars = pairs.iter().map(|it| it[0]).collect();
        match op {
            Op::Scatter { offset } => self.scatter(vars[0], offset, vars[1], vars[2]),
            Op::Store { offset, .. } => self.store(vars[0], offset, &vars[1..]),
            Op::StoreFirstLane { offset } => self.store_first_lane(vars[0], offset, vars[1]),
            Op::Poll(effort) => self.b.effect(Inst::Poll(effort), &[]),
            Op::Call => self.b.effect(Inst::Call, &[]),
            Op::Return => self.b.effect(Inst::Return, &[]),
            Op::LoadTransposed { offset, stride } => {
                return Vars::from_slice(&self.load_transposed(vars[0], offset, stride));
            }
            _ => {
                let count = if op.outputs()[0] == Class::Doubles { 2 } else { 1 };
                return Vars::from_slice(&self.value(op, pairs, &vars)[..count]);
            }
        }
        Vars::new()
    }
}

impl NeonSelector {
    /// An operation with one output. `vars` has the first of each of `pairs`.
    fn value(&mut self, op: Op, pairs: &[Pair], vars: &[Var]) -> Pair {
        let var = match op {
            Op::Scalar(op) => self.b.op(Inst::Scalar(op), vars),
            Op::Quotient(divisor) => self.b.op(Inst::Quotient(divisor), vars),
            Op::Choose(relation) => self.b.op(Inst::Choose(relation), vars),
            Op::Offset(scale) => self.b.op(Inst::Offset(scale), vars),
            Op::FirstLane => self.first_lane(vars[0]),
            Op::Splat(_) => self.b.op(Inst::Splat, vars),

            Op::Unary(op, ty) if ty.is_float() => return self.float_unary(op, ty, pairs[0]),
            Op::Unary(op, _) => self.integer_unary(op, vars[0]),
            Op::Binary(op, ty) if ty.is_float() => {
                return self.float_binary(op, ty, pairs[0], pairs[1]);
            }
            Op::Binary(op, ty) => self.integer_binary(op, ty, vars[0], vars[1]),
            Op::MultiplyAdd { subtracts } => {
                self.multiply_add(subtracts, vars[0], vars[1], vars[2])
            }
            Op::Compare(op, ty) if ty.is_float() => self.compare_floats(op, ty, pairs[0], pairs[1]),
            Op::Compare(op, ty) => self.compare_integers(op, ty, vars[0], vars[1]),
            Op::Select(Type::F64) => {
                let masks = self.zip(vars[0], vars[0]);
                return [0, 1].map(|it| self.blend(masks[it], pairs[1][it], pairs[2][it]));
            }
            Op::Select(_) => self.blend(vars[0], vars[1], vars[2]),
            Op::Convert { from, to } => return self.convert(from, to, pairs[0]),
            Op::ConvertSmall => self.vector(Fcvtzs, vars),
            Op::WordOfDoubles(word) => self.vector([Uzp1, Uzp2][usize::from(word)], &pairs[0]),
            Op::DoublesOfWords => return self.zip(vars[0], vars[1]),

            Op::Load { element, offset, stride } => {
                return self.load(element, vars[0], offset, stride);
            }
            Op::LoadMasked => self.load_masked(vars[0], vars[1]),
            Op::Gather { array, element } => return self.gather(array, element, vars[0], vars[1]),
            Op::LoadLocal { offset } => self.load_local(vars[0], offset),
            Op::GatherLocal { offset } => self.gather_local(vars[0], offset, vars[1]),
            _ => unreachable!("{op:?} doesn't have one output"),
        };
        [var; 2]
    }

    fn vector(&mut self, mnemonic: Mnemonic, inputs: &[Var]) -> Var {
        self.b.op(Inst::Vector(mnemonic), inputs)
    }

    fn lane(&mut self, vector: Var, lane: usize) -> Var {
        self.b.op(Inst::Lane(lane as u8), &[vector])
    }

    fn first_lane(&mut self, vector: Var) -> Var {
        self.lane(self.broadcasts.get(&vector).copied().unwrap_or(vector), 0)
    }

    /// A vector's first word in every lane. It is remembered, since a product can take the original.
    fn broadcast(&mut self, first: Var) -> Var {
        let all = self.b.op(Inst::WithImmediate(DupLane, 0), &[first]);
        self.broadcasts.insert(all, first);
        all
    }

    /// The `f64`s with these low and high words.
    fn zip(&mut self, low: Var, high: Var) -> Pair {
        [Zip1, Zip2].map(|it| self.vector(it, &[low, high]))
    }
}

impl VectorMasks for NeonSelector {
    fn bitwise(&mut self, op: Bitwise) -> Var {
        match op {
            Bitwise::Not(a) => self.vector(Mvn, &[a]),
            Bitwise::And(a, b) => self.vector(And, &[a, b]),
            Bitwise::AndNot(a, b) => self.vector(Bic, &[a, b]),
            Bitwise::Or(a, b) => self.vector(Orr, &[a, b]),
            Bitwise::Blend { mask, then, otherwise } => {
                self.b.op(Inst::Blend, &[mask, then, otherwise])
            }
        }
    }

    fn inverses(&mut self) -> &mut FxHashMap<Var, Var> {
        &mut self.inverses
    }
}
