//! What the register allocator needs of a processor.

use super::function::{Class, Location, Operation, PerClass, Test};

/// A place in the code.
#[derive(Clone, Copy, Debug)]
pub struct Label(pub usize);

/// What an operation asks of the register allocator.
#[derive(Clone, Copy, Default)]
pub struct Constraints {
    /// A bit for each input that may stay in memory, or be an immediate.
    pub anywhere: u8,
    /// Whether its two inputs may trade places.
    pub commutes: bool,
    /// How many registers of each class it needs to work in.
    pub temporaries: PerClass<u8>,
    /// Whether it writes an output before it has read every input, so they can't share a register.
    pub early_clobber: bool,
}

/// Encodes one function's instructions, in order. Registers are numbered from 0 in each class.
pub trait Assembler {
    type Op: Operation;

    /// How many registers of each class the allocator may use; at most 32.
    fn registers(&self) -> PerClass<u8>;

    fn constraints(&self, op: Self::Op) -> Constraints;

    /// Copies from any location to a register or a slot.
    fn copy(&mut self, class: Class, to: Location, from: Location);

    /// Encodes an operation whose operands meet its [`Constraints`]. Its temporaries are in the
    /// order of their classes.
    fn operation(&mut self, op: Self::Op, outputs: &[u8], inputs: &[Location], temporaries: &[u8]);

    /// A label that has yet to be bound.
    fn label(&mut self) -> Label;

    /// Makes a label name the next instruction.
    fn bind(&mut self, label: Label, starts_loop: bool);

    fn jump(&mut self, to: Label);

    /// Jumps if a test's answer is `when`. A mask is in a register, and scalars are anywhere.
    fn branch(&mut self, test: Test, inputs: &[Location], when: bool, to: Label);
}
