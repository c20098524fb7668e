//! Encodes ARM64's operations, as the register allocator hands them over.
//!
//! | Module | Job |
//! | --- | --- |
//! | `encode`, `registers` | The buffer of code, and what each register is for |
//! | `calls`, `scalars`, `vectors` | The operations that take more than one instruction |

mod calls;
mod encode;
mod registers;
mod scalars;
mod vectors;

use super::inst::{Access, Inst};
use super::mnemonic::Mnemonic::*;
use crate::jit::assembler::{Assembler, Constraints, Label};
use crate::jit::function::{Class, Location, PerClass, Test, Words};
use calls::Epilogue;
pub use calls::{Entry, poll};
pub use encode::Reach;
use encode::{CodeBuffer, Condition};
pub use registers::REGISTER_COUNTS;
use registers::{SCRATCH, SCRATCH_VECTOR, general, register};

pub struct Arm64Assembler<'a> {
    code: CodeBuffer<'a>,
    epilogue: Epilogue,
}

impl<'a> Arm64Assembler<'a> {
    /// Starts a function that has these constants.
    pub fn new(constants: &'a [Words], reach: Reach) -> Self {
        let mut code = CodeBuffer::new(constants, reach);
        Self { epilogue: Epilogue::new(&mut code), code }
    }

    /// The instructions and then their constants, and how many of the bytes are instructions. `None`
    /// if the function is too long for its branches.
    pub fn finish(mut self) -> Option<(Vec<u8>, usize)> {
        let pool = self.code.label();
        self.epilogue.emit(&mut self.code, pool);
        self.code.link(pool)
    }
}

impl Assembler for Arm64Assembler<'_> {
    type Op = Inst;

    fn registers(&self) -> PerClass<u8> {
        REGISTER_COUNTS
    }

    fn constraints(&self, inst: Inst) -> Constraints {
        let anywhere = match inst {
            Inst::Scalar(_)
            | Inst::Quotient(_)
            | Inst::Choose(_)
            | Inst::Offset(_)
            | Inst::Splat => 0b1111,
            _ => 0,
        };
        let overwrites = matches!(inst, Inst::Accumulate(_)).then_some(2);
        Constraints { anywhere, overwrites, ..Constraints::default() }
    }

    fn copy(&mut self, class: Class, to: Location, from: Location) {
        match class {
            Class::Scalar => scalars::copy(&mut self.code, to, from),
            Class::Vector => vectors::copy(&mut self.code, to, from),
            Class::Mask | Class::Doubles => {
                unreachable!("instruction selection makes them vectors")
            }
        }
    }

    fn operation(&mut self, inst: Inst, outputs: &[u8], inputs: &[Location], _: &[u8]) {
        let code = &mut self.code;
        let vector = |at: usize| register(inputs[at]);
        let scalar = |at: usize| general(register(inputs[at]));
        let at_offset = |access: Access, offset| access.at(offset).expect("selection saw to that");
        match (inst, outputs, inputs) {
            (Inst::Poll(effort), ..) => self.epilogue.count_effort(code, effort),
            (Inst::Call, ..) => code.emit_to(Bl, &[], self.epilogue.callback),
            (Inst::Return, ..) => code.emit_to(B, &[], self.epilogue.exit),
            (Inst::Scalar(op), &[to], &[a, b]) => scalars::integer(code, op, general(to), a, b),
            (Inst::Quotient(by), &[to], &[a]) => scalars::quotient(code, by, general(to), a),
            (Inst::Choose(it), &[to], _) => scalars::choose(code, it, general(to), inputs),
            (Inst::Offset(scale), &[to], &[a, b]) => {
                scalars::offset(code, scale, general(to), a, b)
            }
            (Inst::Lane(lane), &[to], _) => {
                code.emit_with(Umov, &[general(to), vector(0)], lane.into());
            }
            (Inst::Splat, &[to], &[a]) => {
                let a = scalars::fetch(code, a, SCRATCH[0]);
                code.emit(Dup, &[to, a]);
            }
            (Inst::Vector(it), &[to], [_]) => code.emit(it, &[to, vector(0)]),
            (Inst::Vector(it), &[to], [_, _]) => code.emit(it, &[to, vector(0), vector(1)]),
            (Inst::WithImmediate(it, number), &[to], _) => {
                code.emit_with(it, &[to, vector(0)], number.into());
            }
            (Inst::Accumulate(it), &[to], _) => {
                vectors::accumulate(code, it, to, [0, 1, 2].map(vector))
            }
            (Inst::Blend, &[to], _) => vectors::blend(code, to, [0, 1, 2].map(vector)),
            (Inst::Narrow, &[to], _) => vectors::narrow(code, to, vector(0), vector(1)),
            (Inst::Load(access, offset), &[to], _) => {
                code.emit_with(at_offset(access, offset), &[to, scalar(0)], offset);
            }
            (Inst::LoadIndexed(it), &[to], _) => {
                code.emit(it.indexed(), &[to, scalar(0), scalar(1)])
            }
            (Inst::Store(offset), ..) => {
                code.emit_with(
                    at_offset(Access::StoreVector, offset),
                    &[vector(1), scalar(0)],
                    offset,
                );
            }
            (Inst::StoreIndexed, ..) => code.emit(StrIndexedS, &[vector(2), scalar(0), scalar(1)]),
            _ => unreachable!("{inst:?} of {inputs:?}"),
        }
    }

    fn label(&mut self) -> Label {
        self.code.label()
    }

    fn bind(&mut self, label: Label, _: bool) {
        self.code.bind(label);
    }

    fn jump(&mut self, to: Label) {
        self.code.emit_to(B, &[], to);
    }

    fn branch(&mut self, test: Test, inputs: &[Location], when: bool, to: Label) {
        let code = &mut self.code;
        let condition = match test {
            // The greater of each pair of lanes fits in half a vector, and so in a general register.
            Test::Any => {
                let mask = register(inputs[0]);
                code.emit(Umaxp, &[SCRATCH_VECTOR, mask, mask]);
                code.emit(FmovX, &[SCRATCH[0], SCRATCH_VECTOR]);
                Condition::NonZero(SCRATCH[0])
            }
            Test::Compare(it) => Condition::Flags(scalars::compare(code, it, inputs[0], inputs[1])),
        };
        code.branch(condition, when, to);
    }
}
