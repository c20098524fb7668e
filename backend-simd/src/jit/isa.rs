//! An instruction set, as a value that is chosen at run time.

use std::fmt;
use std::panic::RefUnwindSafe;

use super::function::Argument;
use super::host::Executable;
use super::lir;
use crate::InstructionSet;

/// Called by [`lir::Op::Call`], and now and then by [`lir::Op::Poll`]. If it answers a poll with
/// true, the function returns at once. It answers a call with false.
pub type Poll<'a> = dyn FnMut() -> bool + 'a;

/// The effort between two polls of machine code: some tens of microseconds.
#[cfg(not(target_arch = "wasm32"))]
pub const POLL_EFFORT: u32 = 1 << 17;

/// A compiled function.
pub struct MachineCode {
    /// Its instructions and then its constants, as [`Executable::new`] takes them.
    pub bytes: Vec<u8>,
    /// How many of the bytes are instructions.
    pub instruction_bytes: usize,
    /// What the frame's first slots hold: the low-level IR's arguments, and maybe more after them.
    pub arguments: Vec<Argument>,
    /// How many slots the frame needs for those and for spills.
    pub frame_slots: usize,
}

/// All that the rest of the generator knows of a processor.
///
/// To compile, it implements a [`Selector`](super::select::Selector), and if it has registers an
/// `Assembler`.
pub trait Isa: fmt::Debug + RefUnwindSafe + Sync {
    /// Its public name.
    fn instruction_set(&self) -> InstructionSet;

    /// The 32-bit words in a vector: a power of two from 4 to 16.
    fn lanes(&self) -> usize;

    /// How many vectors fit in registers at once.
    fn vector_registers(&self) -> usize;

    /// Whether this processor can run its code. Any processor can compile it.
    fn is_supported(&self) -> bool;

    /// Compiles a function that was lowered for [`Self::lanes`], unless it is too long.
    fn compile(&self, function: &lir::Function) -> Option<MachineCode>;

    /// Runs a function.
    ///
    /// # Safety
    ///
    /// [`Self::is_supported`] holds. `code` is what [`Self::compile`] gave.
    /// `frame` is aligned for a vector, has every slot that the function uses, and starts with
    /// arguments that are right for it.
    unsafe fn call(&self, code: &Executable, frame: *mut u8, poll: &mut Poll<'_>);
}
