//! Encodes x86's operations, as the register allocator hands them over.
//!
//! | Module | Job |
//! | --- | --- |
//! | `encode`, `registers` | The buffer of code, and the operands of its instructions |
//! | `calls`, `scalars`, `vectors` | What both extensions do alike |
//! | `avx2`, `avx512` | Masks, shuffles, gathers and scatters, which each does in its own way |

mod avx2;
mod avx512;
mod calls;
mod encode;
mod registers;
mod scalars;
mod vectors;

use iced_x86::Code::*;
use percell_core::data::Element;

use super::extension::Extension;
use super::inst::Inst;
use super::mnemonic::Mnemonic::{Vmovd, VmovupsStore};
use crate::jit::assembler::{Assembler, Constraints, Label};
use crate::jit::function::{Class, Location, PerClass, Test, Words};
pub use calls::Entry;
use calls::Epilogue;
use encode::{CodeBuffer, at, emit};
pub use registers::counts as register_counts;
use registers::{mask, r32, r64, register, vector, whole, xmm};
use vectors::Strided;

/// Loops start at a multiple of this, so that the processor fetches as few blocks as it can.
const LOOP_ALIGNMENT: usize = 16;

pub struct X86Assembler {
    code: CodeBuffer,
    epilogue: Epilogue,
}

impl X86Assembler {
    /// Starts a function that has these constants.
    pub fn new(extension: Extension, constants: &[Words]) -> Self {
        let mut code = CodeBuffer::new(extension, constants.to_vec());
        Self { epilogue: calls::prologue(&mut code), code }
    }

    /// The instructions and then their constants, and where those start.
    pub fn finish(mut self) -> (Vec<u8>, usize) {
        self.epilogue.emit(&mut self.code);
        self.code.link()
    }
}

impl Assembler for X86Assembler {
    type Op = Inst;

    fn registers(&self) -> PerClass<u8> {
        registers::counts(self.code.extension)
    }

    fn constraints(&self, inst: Inst) -> Constraints {
        let anywhere = |anywhere| Constraints { anywhere, ..Constraints::default() };
        match inst {
            Inst::Scalar(_) | Inst::Quotient(_) | Inst::Choose(_) | Inst::Offset(_) => {
                anywhere(0b1111)
            }
            Inst::Splat | Inst::SplatMask | Inst::Unary(_) | Inst::Round(..) => anywhere(0b1),
            Inst::Binary(it) => Constraints { commutes: it.commutes(), ..anywhere(0b10) },
            Inst::Compare(_, it) | Inst::CompareToMask(_, it) => {
                Constraints { commutes: it.commutes(), ..anywhere(0b10) }
            }
            Inst::MultiplyAdd { .. } => {
                Constraints { commutes: true, overwrites: Some(2), ..anywhere(0b110) }
            }
            Inst::LoadTransposed { .. } => Constraints { early_clobber: true, ..anywhere(0) },
            _ => match self.code.extension {
                Extension::Avx2 => avx2::constraints(inst),
                Extension::Avx512 => avx512::constraints(inst),
            },
        }
    }

    fn copy(&mut self, class: Class, to: Location, from: Location) {
        match class {
            Class::Scalar => scalars::copy(&mut self.code, to, from),
            Class::Vector => vectors::copy(&mut self.code, to, from),
            Class::Mask => avx512::copy_mask(&mut self.code, to, from),
            Class::Doubles => unreachable!("instruction selection splits doubles"),
        }
    }

    fn operation(&mut self, inst: Inst, outputs: &[u8], inputs: &[Location], temporaries: &[u8]) {
        let code = &mut self.code;
        match (inst, outputs, inputs) {
            (Inst::Poll(effort), ..) => self.epilogue.count_effort(code, effort),
            (Inst::Call, ..) => self.epilogue.call(code),
            (Inst::Return, ..) => code.branch(Jmp_rel32_64, self.epilogue.exit),
            (Inst::Scalar(op), &[to], &[a, b]) => scalars::integer(code, op, to, a, b),
            (Inst::Quotient(by), &[to], &[a]) => scalars::quotient(code, by, to, a),
            (Inst::Choose(relation), &[to], _) => scalars::choose(code, relation, to, inputs),
            (Inst::Offset(scale), &[to], &[a, b]) => scalars::offset(code, scale, to, a, b),
            (Inst::FirstLane, &[to], &[a]) => emit!(code, Vmovd, r32(to), xmm(register(a))),
            (Inst::Unary(it), &[to], &[a]) => emit!(code, it, whole(to), vector(a)),
            (Inst::Binary(it), &[to], &[a, b]) => {
                emit!(code, it, whole(to), vector(a), vector(b));
            }
            (Inst::Shift(it, count), &[to], &[a]) => {
                emit!(code, it, whole(to), vector(a), count);
            }
            (Inst::Round(it, rounding), &[to], &[a]) => {
                emit!(code, it, whole(to), vector(a), rounding as u8);
            }
            (Inst::MultiplyAdd { subtracts }, &[to], &[a, b, addend]) => {
                vectors::multiply_add(code, subtracts, to, [a, b, addend]);
            }
            (Inst::Compare(it, predicate), &[to], &[a, b]) => {
                emit!(code, it, whole(to), vector(a), vector(b), predicate as u8);
            }
            (Inst::Widen(it, half), &[to], &[a]) => vectors::widen(code, it, half, to, a),
            (Inst::Narrow(it), &[to], &[low, high]) => vectors::narrow(code, it, to, low, high),
            (Inst::Load { element, offset, stride }, &[to], &[base]) => {
                let from = Strided { element, base: r64(register(base)), offset, stride };
                match (from.plain_load(), code.extension) {
                    (Some(load), _) => emit!(code, load, whole(to), from.byte(0)),
                    (None, Extension::Avx2) => avx2::load(code, to, from),
                    (None, Extension::Avx512) => avx512::load(code, to, from),
                }
            }
            (Inst::LoadTransposed { offset, stride }, &[a, b, c, d], &[base]) => {
                let (element, base) = (Element::U32, r64(register(base)));
                let from = Strided { element, base, offset, stride };
                vectors::load_transposed(code, [a, b, c, d], from);
            }
            (Inst::StoreFirstLane { offset }, _, &[base, word]) => {
                emit!(code, Vmovd, at(r64(register(base)), offset), xmm(register(word)));
            }
            (Inst::Store { offset, .. }, _, &[base, only]) => {
                emit!(code, VmovupsStore, at(r64(register(base)), offset), vector(only));
            }
            _ => match code.extension {
                Extension::Avx2 => avx2::operation(code, inst, outputs, inputs, temporaries),
                Extension::Avx512 => avx512::operation(code, inst, outputs, inputs, temporaries),
            },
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
                let (test, lanes) = match code.extension {
                    Extension::Avx2 => (VEX_Vtestps_ymm_ymmm256, vector(inputs[0])),
                    Extension::Avx512 => (VEX_Kortestw_kr_kr, mask(inputs[0])),
                };
                emit!(code, test, lanes, lanes);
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
