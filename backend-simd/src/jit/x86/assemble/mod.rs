//! Encodes x86's operations, as the register allocator hands them over.

mod avx2;
mod calls;
mod encode;
mod registers;
mod scalars;

use iced_x86::Code::*;
use iced_x86::Register::YMM15;

use super::inst::Inst;
use crate::jit::assembler::{Assembler, Constraints, Label};
use crate::jit::function::{Class, Location, PerClass, Test, Words};
pub use calls::Entry;
use calls::Epilogue;
use encode::{CodeBuffer, emit};
pub use registers::VECTOR_REGISTERS;
use registers::{SCALARS, VECTOR_BYTES, r32, register, vector, xmm, ymm};

/// Loops start at a multiple of this, so that the processor fetches as few blocks as it can.
const LOOP_ALIGNMENT: usize = 16;

pub struct X86Assembler {
    code: CodeBuffer,
    epilogue: Epilogue,
}

impl X86Assembler {
    /// Starts a function that has these constants.
    pub fn new(constants: &[Words]) -> Self {
        let mut code = CodeBuffer::new(VECTOR_BYTES as usize, constants.to_vec());
        Self { epilogue: calls::prologue(&mut code), code }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.epilogue.emit(&mut self.code);
        self.code.link()
    }
}

impl Assembler for X86Assembler {
    type Op = Inst;

    fn registers(&self) -> PerClass<u8> {
        [SCALARS.len() as u8, VECTOR_REGISTERS, 0]
    }

    fn constraints(&self, inst: Inst) -> Constraints {
        let anywhere = |anywhere| Constraints { anywhere, ..Constraints::default() };
        match inst {
            Inst::Scalar(_) | Inst::Choose(_) | Inst::Offset(_) => anywhere(0b1111),
            Inst::Splat | Inst::Unary(_) | Inst::Round(..) => anywhere(0b1),
            Inst::Binary(it) => Constraints { commutes: it.commutes(), ..anywhere(0b10) },
            Inst::Compare(_, it) => Constraints { commutes: it.commutes(), ..anywhere(0b10) },
            Inst::FirstLane | Inst::Shift(..) | Inst::Poll(_) | Inst::Return => anywhere(0),
            _ => avx2::constraints(inst),
        }
    }

    fn copy(&mut self, class: Class, to: Location, from: Location) {
        let code = &mut self.code;
        match (class, to, from) {
            (Class::Scalar, ..) => scalars::copy(code, to, from),
            (_, Location::Register(_), _) => {
                emit!(code, VEX_Vmovaps_ymm_ymmm256, vector(to), vector(from));
            }
            (_, _, Location::Register(_)) => {
                emit!(code, VEX_Vmovaps_ymmm256_ymm, vector(to), vector(from));
            }
            _ => {
                emit!(code, VEX_Vmovaps_ymm_ymmm256, YMM15, vector(from));
                emit!(code, VEX_Vmovaps_ymmm256_ymm, vector(to), YMM15);
            }
        }
    }

    fn operation(&mut self, inst: Inst, outputs: &[u8], inputs: &[Location], temporaries: &[u8]) {
        let code = &mut self.code;
        match (inst, outputs, inputs) {
            (Inst::Poll(effort), ..) => self.epilogue.count_effort(code, effort),
            (Inst::Return, ..) => code.branch(Jmp_rel32_64, self.epilogue.exit),
            (Inst::Scalar(op), &[to], &[a, b]) => scalars::integer(code, op, to, a, b),
            (Inst::Choose(relation), &[to], _) => scalars::choose(code, relation, to, inputs),
            (Inst::Offset(scale), &[to], &[a, b]) => scalars::offset(code, scale, to, a, b),
            (Inst::FirstLane, &[to], &[a]) => {
                emit!(code, VEX_Vmovd_rm32_xmm, r32(to), xmm(register(a)));
            }
            (Inst::Unary(it), &[to], &[a]) => emit!(code, it.code(), ymm(to), vector(a)),
            (Inst::Binary(it), &[to], &[a, b]) => {
                emit!(code, it.code(), ymm(to), vector(a), vector(b));
            }
            (Inst::Shift(it, count), &[to], &[a]) => {
                emit!(code, it.code(), ymm(to), vector(a), count);
            }
            (Inst::Round(it, rounding), &[to], &[a]) => {
                emit!(code, it.code(), ymm(to), vector(a), rounding as u8);
            }
            (Inst::Compare(it, predicate), &[to], &[a, b]) => {
                emit!(code, it.code(), ymm(to), vector(a), vector(b), predicate as u8);
            }
            _ => avx2::operation(code, inst, outputs, inputs, temporaries),
        }
    }

    fn label(&mut self) -> Label {
        self.code.label()
    }

    fn bind(&mut self, label: Label, starts_loop: bool) {
        if starts_loop {
            self.code.align(LOOP_ALIGNMENT);
        }
        self.code.bind(label);
    }

    fn jump(&mut self, to: Label) {
        self.code.branch(Jmp_rel32_64, to);
    }

    fn branch(&mut self, test: Test, inputs: &[Location], when: bool, to: Label) {
        let code = &mut self.code;
        let (jump_if, jump_unless) = match test {
            Test::Any => {
                emit!(code, VEX_Vtestps_ymm_ymmm256, vector(inputs[0]), vector(inputs[0]));
                (Jne_rel32_64, Je_rel32_64)
            }
            Test::Compare(relation) => {
                let conditional = scalars::compare(code, relation, inputs[0], inputs[1]);
                (conditional.jump_if, conditional.jump_unless)
            }
        };
        code.branch(if when { jump_if } else { jump_unless }, to);
    }
}
