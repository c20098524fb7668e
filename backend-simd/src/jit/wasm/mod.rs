//! The code generator for WebAssembly's SIMD128.
//!
//! It uses no relaxed instruction, so every engine on every processor gives the same bits. The engine
//! allocates registers.
//!
//! | Module | Job |
//! | --- | --- |
//! | `inst` | WebAssembly's operations, with WebAssembly's meanings |
//! | `select` | Chooses those that give the IR's results |
//! | `locals` | Gives each variable one of a few locals |
//! | `body` | Encodes the function |
//! | `binary` | Encodes numbers and sections, and the module around the function |

mod binary;
mod body;
mod inst;
mod locals;
mod select;

use super::host::Executable;
use super::isa::{Isa, MachineCode, Poll};
use super::lir;
use crate::InstructionSet;
pub use binary::{Memory, module};

pub const LANES: usize = 4;
pub const VECTOR_BYTES: u32 = 16;

/// No array or frame may start below this address. Then an offset that is less than it can be part of a
/// load, whose own addition doesn't wrap. One that does start lower may trap.
pub const MIN_ADDRESS: u32 = 1024;

/// WebAssembly with 128-bit vectors.
#[derive(Debug)]
pub struct Simd128;

impl Isa for Simd128 {
    fn instruction_set(&self) -> InstructionSet {
        InstructionSet::Simd128
    }

    fn lanes(&self) -> usize {
        LANES
    }

    /// Between x86-64's and ARM64's. With vectors this narrow, hiding latency is worth a few spills.
    fn vector_registers(&self) -> usize {
        24
    }

    fn is_supported(&self) -> bool {
        Executable::has_simd128()
    }

    fn compile(&self, function: &lir::Function) -> Option<MachineCode> {
        let function = select::instructions(function);
        let bytes = binary::sections(&body::encode(&function));
        let (instruction_bytes, frame_slots) = (bytes.len(), function.arguments.len());
        Some(MachineCode { bytes, instruction_bytes, arguments: function.arguments, frame_slots })
    }

    unsafe fn call(&self, code: &Executable, frame: *mut u8, poll: &mut Poll<'_>) {
        // SAFETY: The caller vouches for the frame.
        unsafe { code.call(frame, poll) }
    }
}
