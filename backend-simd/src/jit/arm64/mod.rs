//! The code generator for ARM64, with NEON.
//!
//! | Module | Job |
//! | --- | --- |
//! | `inst`, `mnemonic` | ARM64's operations, and the table of their encodings |
//! | `select` | Chooses those that give the IR's results |
//! | `assemble` | Encodes them, once they have registers |

mod assemble;
mod inst;
mod mnemonic;
mod select;

use super::function::Class;
use super::host::Executable;
use super::isa::{Isa, MachineCode, Poll};
use super::{allocate, lir};
use crate::InstructionSet;
use assemble::{Arm64Assembler, Reach};

const LANES: usize = 4;
const VECTOR_BYTES: i32 = 16;

/// ARM64 with 128-bit vectors, which every such processor has.
#[derive(Debug)]
pub struct Neon;

impl Isa for Neon {
    fn instruction_set(&self) -> InstructionSet {
        InstructionSet::Neon
    }

    fn lanes(&self) -> usize {
        LANES
    }

    fn vector_registers(&self) -> usize {
        assemble::REGISTER_COUNTS[Class::Vector as usize].into()
    }

    fn is_supported(&self) -> bool {
        cfg!(target_arch = "aarch64")
    }

    fn compile(&self, function: &lir::Function) -> Option<MachineCode> {
        let function = select::instructions(function);
        [Reach::Near, Reach::Far].into_iter().find_map(|reach| {
            let mut assembler = Arm64Assembler::new(&function.constants, reach);
            let frame_slots = allocate::assemble(&function, &mut assembler);
            let (bytes, instruction_bytes) = assembler.finish()?;
            let arguments = function.arguments.clone();
            Some(MachineCode { bytes, instruction_bytes, arguments, frame_slots })
        })
    }

    unsafe fn call(&self, code: &Executable, frame: *mut u8, mut poll: &mut Poll<'_>) {
        // SAFETY: The assembler gives every function this signature. The caller vouches for the
        // rest.
        unsafe {
            let entry = std::mem::transmute::<*const u8, assemble::Entry>(code.entry());
            entry(frame, &mut poll, assemble::poll);
        }
    }
}
