//! Chooses WebAssembly's instructions, and makes up for each way in which their meanings aren't the IR's.
//!
//! | Module | What WebAssembly does otherwise |
//! | --- | --- |
//! | `integers` | A shift has one count for all lanes |
//! | `floats` | Conversions saturate, and a comparison of `f64`s gives 64 bits a lane |
//! | `memory` | It has no gather, scatter or masked load, and its offsets are unsigned |

mod floats;
mod integers;
mod memory;

use percell_core::ir::Type;
use rustc_hash::FxHashMap;

use super::LANES;
use super::inst::{Inst, Scalar, Simd};
use crate::jit::builder::Builder;
use crate::jit::function::{Class, Function, Operation, Var, Vars};
use crate::jit::lir::{self, Op};
use crate::jit::masks::{Bitwise, VectorMasks};
use crate::jit::select::{Pair, Selector, select};

struct WasmSelector {
    b: Builder<Inst>,
    /// For each vector that was made by a splat, its scalar.
    splats: FxHashMap<Var, Var>,
    inverses: FxHashMap<Var, Var>,
}

/// The same function in WebAssembly's operations.
pub fn instructions(function: &lir::Function) -> Function<Inst> {
    let (splats, inverses) = Default::default();
    let mut selector = WasmSelector { b: Builder::new(LANES), splats, inverses };
    select(function, &mut selector);
    selector.b.finish()
}

impl Selector for WasmSelector {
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

impl WasmSelector {
    /// An operation with one output. `vars` has the first of each of `pairs`.
    fn value(&mut self, op: Op, pairs: &[Pair], vars: &[Var]) -> Pair {
        let var = match op {
            Op::Scalar(op) => self.scalar(op.into(), vars),
            Op::Quotient(divisor) => {
                let divisor = self.b.immediate(divisor as i32);
                self.scalar(Scalar::DivU, &[vars[0], divisor])
            }
            Op::Choose(relation) => {
                let holds = self.scalar(relation.into(), &vars[..2]);
                self.scalar(Scalar::Select, &[vars[2], vars[3], holds])
            }
            Op::Offset(scale) => {
                let scale = self.b.immediate(scale);
                let bytes = self.scalar(Scalar::Mul, &[vars[1], scale]);
                self.scalar(Scalar::Add, &[vars[0], bytes])
            }
            Op::FirstLane => self.lane(vars[0], 0),
            Op::Splat(_) => self.splat(vars[0]),

            Op::Unary(op, ty) if ty.is_float() => return self.float_unary(op, ty, pairs[0]),
            Op::Unary(op, _) => self.integer_unary(op, vars[0]),
            Op::Binary(op, ty) if ty.is_float() => {
                return self.float_binary(op, ty, pairs[0], pairs[1]);
            }
            Op::Binary(op, ty) => self.integer_binary(op, ty, vars[0], vars[1]),
            Op::MultiplyAdd { subtracts } => {
                let product = self.simd(Simd::F32x4Mul, &vars[..2]);
                self.simd(
                    if subtracts { Simd::F32x4Sub } else { Simd::F32x4Add },
                    &[vars[2], product],
                )
            }
            Op::Compare(op, ty) if ty.is_float() => self.compare_floats(op, ty, pairs[0], pairs[1]),
            Op::Compare(op, ty) => self.compare_integers(op, ty, vars[0], vars[1]),
            Op::Select(Type::F64) => {
                let masks = self.zip(vars[0], vars[0]);
                return [0, 1].map(|it| self.blend(masks[it], pairs[1][it], pairs[2][it]));
            }
            Op::Select(_) => self.blend(vars[0], vars[1], vars[2]),
            Op::Convert { from, to } => return self.convert(from, to, pairs[0]),
            Op::ConvertSmall => self.convert_small(vars[0]),
            Op::WordOfDoubles(word) => self.unzip(pairs[0], word),
            Op::DoublesOfWords => return self.zip(vars[0], vars[1]),

            Op::Load { element, offset, stride } => {
                return self.load(element, vars[0], offset, stride);
            }
            Op::LoadMasked => self.load_masked(vars[0], vars[1]),
            Op::Gather { array, element } => return self.gather(array, element, vars[0], vars[1]),
            Op::LoadLocal { offset } => self.load_local(vars[0], offset),
            Op::GatherLocal { offset } => self.gather_local(vars[0], offset, vars[1]),
            _ => unreachable!("it has one output"),
        };
        [var; 2]
    }

    fn scalar(&mut self, op: Scalar, inputs: &[Var]) -> Var {
        self.b.op(Inst::Scalar(op), inputs)
    }

    fn simd(&mut self, op: Simd, inputs: &[Var]) -> Var {
        self.b.op(Inst::Simd(op), inputs)
    }

    fn splat(&mut self, scalar: Var) -> Var {
        let vector = self.simd(Simd::I32x4Splat, &[scalar]);
        self.splats.insert(vector, scalar);
        vector
    }

    fn lane(&mut self, vector: Var, lane: u8) -> Var {
        self.b.op(Inst::Lane(Simd::I32x4ExtractLane, lane), &[vector])
    }

    fn shuffle(&mut self, vectors: [Var; 2], words: [u8; 4]) -> Var {
        self.b.op(Inst::Shuffle(words), &vectors)
    }

    /// The `f64`s with these low and high words.
    fn zip(&mut self, low: Var, high: Var) -> Pair {
        [self.shuffle([low, high], [0, 4, 1, 5]), self.shuffle([low, high], [2, 6, 3, 7])]
    }

    /// The low (0) or high (1) word of each `f64`.
    fn unzip(&mut self, doubles: Pair, word: u8) -> Var {
        self.shuffle(doubles, [word, 2 + word, 4 + word, 6 + word])
    }
}

impl VectorMasks for WasmSelector {
    fn bitwise(&mut self, op: Bitwise) -> Var {
        match op {
            Bitwise::Not(a) => self.simd(Simd::Not, &[a]),
            Bitwise::And(a, b) => self.simd(Simd::And, &[a, b]),
            Bitwise::AndNot(a, b) => self.simd(Simd::AndNot, &[a, b]),
            Bitwise::Or(a, b) => self.simd(Simd::Or, &[a, b]),
            Bitwise::Blend { mask, then, otherwise } => {
                self.simd(Simd::Bitselect, &[then, otherwise, mask])
            }
        }
    }

    fn inverses(&mut self) -> &mut FxHashMap<Var, Var> {
        &mut self.inverses
    }
}
