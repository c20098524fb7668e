//! The code generator for x86-64, with AVX2 or AVX-512.
//!
//! | Module | Job |
//! | --- | --- |
//! | `extension` | Which of the two it is |
//! | `inst`, `mnemonic` | x86's operations, with x86's meanings |
//! | `select` | Chooses those that give the IR's results |
//! | `assemble` | Encodes them, once they have registers |

mod assemble;
mod extension;
mod inst;
mod mnemonic;
mod select;

use super::function::Class;
use super::host::Executable;
use super::isa::{Isa, MachineCode, Poll};
use super::{allocate, lir};
use crate::InstructionSet;
use assemble::X86Assembler;
use extension::Extension;

/// x86-64 with one extension.
#[derive(Debug)]
pub struct X86(Extension);

pub const AVX2: X86 = X86(Extension::Avx2);
pub const AVX512: X86 = X86(Extension::Avx512);

impl Isa for X86 {
    fn instruction_set(&self) -> InstructionSet {
        match self.0 {
            Extension::Avx2 => InstructionSet::Avx2,
            Extension::Avx512 => InstructionSet::Avx512,
        }
    }

    fn lanes(&self) -> usize {
        self.0.lanes() as usize
    }

    fn vector_registers(&self) -> usize {
        assemble::register_counts(self.0)[Class::Vector as usize].into()
    }

    fn is_supported(&self) -> bool {
        self.0.is_supported()
    }

    fn compile(&self, function: &lir::Function) -> Option<MachineCode> {
        let function = select::instructions(self.0, function);
        let mut assembler = X86Assembler::new(self.0, &function.constants);
        let frame_slots = allocate::assemble(&function, &mut assembler);
        let (bytes, instruction_bytes) = assembler.finish();
        Some(MachineCode { bytes, instruction_bytes, arguments: function.arguments, frame_slots })
    }

    unsafe fn call(&self, code: &Executable, frame: *mut u8, mut poll: &mut Poll<'_>) {
        // SAFETY: The assembler gives every function this signature. The caller vouches for the
        // rest.
        unsafe { std::mem::transmute::<*const u8, assemble::Entry>(code.entry())(frame, &mut poll) }
    }
}
