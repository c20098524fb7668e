//! What the generator needs of a processor.

use super::lir::{Class, Function, Location, Op, Test};

/// A place in the code.
#[derive(Clone, Copy, Debug)]
pub struct Label(pub usize);

/// What an operation asks of the register allocator.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// A bit for each input that needn't be in a register.
    pub anywhere: u8,
    /// How many vector registers it spoils.
    pub temporaries: u8,
    /// Whether it writes an output before it has read every input.
    pub writes_early: bool,
}

/// Called now and then by [`Op::Poll`], with what the function was given. True stops the function.
pub type Poll<'a> = dyn FnMut() -> bool + 'a;

/// Encodes a [`Function`] for one instruction set. Registers are numbered from 0 in each class.
pub trait Assembler {
    const NAME: &str;
    /// The words in a vector.
    const LANES: usize;
    /// How many registers of each [`Class`] the allocator may use; at most 32.
    const REGISTERS: [u8; 2];

    /// Whether this processor has the instructions.
    fn is_supported() -> bool;

    fn needs(op: Op) -> Needs;

    /// Starts a function.
    fn new() -> Self;

    /// Copies between any two places.
    fn copy(&mut self, class: Class, to: Location, from: Location);

    /// Any operation but a control instruction.
    fn operation(&mut self, op: Op, outputs: &[u8], inputs: &[Location], temporaries: &[u8]);

    fn label(&mut self) -> Label;

    fn place(&mut self, label: Label, starts_loop: bool);

    fn jump(&mut self, to: Label);

    /// Jumps if a test's answer is `when`. Vectors are in registers, and scalars anywhere.
    fn branch(&mut self, test: Test, inputs: [Location; 2], when: bool, to: Label);

    /// The code and its constants, to be placed at the start of a page.
    fn finish(self, function: &Function) -> Vec<u8>;

    /// Runs a function.
    ///
    /// # Safety
    ///
    /// `code` is what [`Self::finish`] gave, in executable memory. `frame` is aligned for a vector,
    /// has every slot that the function uses, and starts with arguments that are right for it.
    unsafe fn call(code: *const u8, frame: *mut u8, poll: &mut Poll<'_>);
}
