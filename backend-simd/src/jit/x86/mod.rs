//! The code generator for x86-64 with AVX2 and BMI2.
//!
//! | Module | Job |
//! | --- | --- |
//! | `inst`, `mnemonic` | x86's operations, with x86's meanings |
//! | `select` | Chooses those that give the IR's results |
//! | `assemble` | Encodes them, once they have registers |

mod assemble;
mod inst;
mod mnemonic;
mod select;

use super::isa::{Isa, MachineCode, Poll};
use super::{allocate, lir};
use assemble::X86Assembler;

#[derive(Debug)]
pub struct Avx2;

impl Isa for Avx2 {
    fn name(&self) -> &'static str {
        "AVX2"
    }

    fn lanes(&self) -> usize {
        8
    }

    fn vector_registers(&self) -> usize {
        assemble::VECTOR_REGISTERS.into()
    }

    fn is_supported(&self) -> bool {
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2")
    }

    fn compile(&self, function: &lir::Function) -> MachineCode {
        let function = select::instructions(function);
        let mut assembler = X86Assembler::new(&function.constants);
        let frame_slots = allocate::assemble(&function, &mut assembler);
        MachineCode { bytes: assembler.finish(), arguments: function.arguments, frame_slots }
    }

    unsafe fn call(&self, code: *const u8, frame: *mut u8, mut poll: &mut Poll<'_>) {
        // SAFETY: The assembler gives every function this signature. The caller vouches for the
        // rest.
        unsafe { std::mem::transmute::<*const u8, assemble::Entry>(code)(frame, &mut poll) }
    }
}
