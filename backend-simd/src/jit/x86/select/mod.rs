//! Chooses x86's instructions, and makes up for each way in which their meanings aren't the IR's.
//!
//! | Module | What x86 does otherwise |
//! | --- | --- |
//! | `integers` | Shifts use the whole count |
//! | `floats` | Minimum and maximum favour an operand, and AVX2's conversions are only signed |
//! | `logic` | `and` can invert an operand at no cost, and AVX-512's masks have their own instructions |
//! | `masks` | In AVX2 a mask is a vector, and integers compare only as `==` and signed `>` |
//! | `memory` | A gather reads only whole words |

mod floats;
mod integers;
mod logic;
mod masks;
mod memory;

use percell_core::data::Element;
use percell_core::ir::Type;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::extension::Extension;
use super::inst::Inst;
use super::mnemonic::Mnemonic;
use crate::jit::builder::Builder;
use crate::jit::function::{Class, Function, Operation, Var, Vars};
use crate::jit::lir::{self, Op};
use crate::jit::select::{Pair, Selector, select};

struct X86Selector {
    extension: Extension,
    b: Builder<Inst>,
    /// For each variable that was made by inverting another, that other.
    inverses: FxHashMap<Var, Var>,
}

/// The same function in x86's operations.
pub fn instructions(extension: Extension, function: &lir::Function) -> Function<Inst> {
    let mut selector =
        X86Selector { extension, b: Builder::new(function.lanes), inverses: FxHashMap::default() };
    select(function, &mut selector);
    selector.b.finish()
}

impl Selector for X86Selector {
    type Op = Inst;

    fn builder(&mut self) -> &mut Builder<Inst> {
        &mut self.b
    }

    fn mask_class(&self) -> Class {
        match self.extension {
            Extension::Avx2 => Class::Vector,
            Extension::Avx512 => Class::Mask,
        }
    }

    fn operation(&mut self, op: Op, pairs: &[Pair]) -> Vars {
        let vars: Vars = pairs.iter().map(|it| it[0]).collect();
        let effect = match op {
            Op::Scatter { offset } => Inst::Scatter { offset },
            Op::Store { offset, components } => Inst::Store { offset, components },
            Op::StoreFirstLane { offset } => Inst::StoreFirstLane { offset },
            Op::Poll(effort) => Inst::Poll(effort),
            Op::Call => Inst::Call,
            Op::Return => Inst::Return,
            Op::LoadTransposed { offset, stride } => {
                let first = self.b.op(Inst::LoadTransposed { offset, stride }, &vars);
                return (first.0..first.0 + 4).map(Var).collect();
            }
            _ => {
                let pair = self.value(op, pairs, &vars);
                let is_doubles = op.outputs()[0] == Class::Doubles;
                return if is_doubles { Vars::from_slice(&pair) } else { smallvec![pair[0]] };
            }
        };
        self.b.effect(effect, &vars);
        Vars::new()
    }
}

impl X86Selector {
    /// An operation with one output. `vars` has the first of each of `pairs`.
    fn value(&mut self, op: Op, pairs: &[Pair], vars: &[Var]) -> Pair {
        let var = match op {
            Op::Scalar(op) => self.b.op(Inst::Scalar(op), vars),
            Op::Quotient(divisor) => self.b.op(Inst::Quotient(divisor), vars),
            Op::Choose(relation) => self.b.op(Inst::Choose(relation), vars),
            Op::Offset(scale) => self.b.op(Inst::Offset(scale), vars),
            Op::FirstLane => self.b.op(Inst::FirstLane, vars),
            Op::Splat(Class::Mask) if self.has_avx512() => self.b.op(Inst::SplatMask, vars),
            Op::Splat(_) => self.b.op(Inst::Splat, vars),

            Op::Unary(op, ty) if ty.is_float() => return self.float_unary(op, ty, pairs[0]),
            Op::Unary(op, ty) => self.integer_unary(op, ty, vars[0]),
            Op::Binary(op, ty) if ty.is_float() => {
                return self.float_binary(op, ty, pairs[0], pairs[1]);
            }
            Op::Binary(op, ty) => self.integer_binary(op, ty, vars[0], vars[1]),
            Op::MultiplyAdd { subtracts } => self.b.op(Inst::MultiplyAdd { subtracts }, vars),
            Op::Compare(op, ty) if ty.is_float() => {
                self.compare_floats(op.into(), ty, pairs[0], pairs[1])
            }
            Op::Compare(op, ty) => self.compare_integers(op, ty, vars[0], vars[1]),
            Op::Select(ty) => return self.select(ty, vars[0], pairs[1], pairs[2]),
            Op::Convert { from, to } => return self.convert(from, to, pairs[0]),
            Op::ConvertSmall => return self.convert(Type::F32, Type::I32, pairs[0]),
            Op::WordOfDoubles(word) => self.b.op(Inst::Unzip(word), &pairs[0]),
            Op::DoublesOfWords => return self.zip(vars[0], vars[1]),

            Op::Load { element: Element::F64, offset, stride } => {
                return self.load_doubles(vars[0], offset, stride);
            }
            Op::Load { element, offset, stride } => {
                self.b.op(Inst::Load { element, offset, stride }, vars)
            }
            Op::LoadMasked => self.b.op(Inst::LoadMasked, vars),
            Op::Gather { array, element } => return self.gather(array, element, vars[0], vars[1]),
            Op::LoadLocal { offset } => {
                self.b.read(Inst::Load { element: Element::U32, offset, stride: 4 }, vars)
            }
            Op::GatherLocal { offset } => {
                let every_lane = self.b.splat(self.mask_class(), true.into());
                self.b.read(Inst::Gather { offset, scale: 4 }, &[vars[0], vars[1], every_lane])
            }
            _ => unreachable!("{op:?} doesn't have one output"),
        };
        [var; 2]
    }

    fn has_avx512(&self) -> bool {
        self.extension == Extension::Avx512
    }

    fn binary(&mut self, mnemonic: Mnemonic, a: Var, b: Var) -> Var {
        self.b.op(Inst::Binary(mnemonic), &[a, b])
    }

    fn shift(&mut self, mnemonic: Mnemonic, a: Var, count: u8) -> Var {
        self.b.op(Inst::Shift(mnemonic, count), &[a])
    }

    /// Runs an instruction on each half of some pairs. The builder shares the two if they are
    /// equal.
    fn halves<const N: usize>(&mut self, inst: Inst, inputs: [Pair; N]) -> Pair {
        [0, 1].map(|half| self.b.op(inst, &inputs.map(|it| it[half])))
    }

    /// The `f64`s with these low and high words.
    fn zip(&mut self, low: Var, high: Var) -> Pair {
        [0, 1].map(|half| self.b.op(Inst::Zip(half), &[low, high]))
    }
}

/// The one of two instructions, for `F32`s and for `F64`s, that takes `ty`.
fn for_float(ty: Type, single: Mnemonic, double: Mnemonic) -> Mnemonic {
    if ty == Type::F64 { double } else { single }
}
