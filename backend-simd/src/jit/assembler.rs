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
    /// Whether its first two inputs may trade places.
    pub commutes: bool,
    /// The input whose register the output had best take, if that dies here.
    pub overwrites: Option<usize>,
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

/// A factor and a count with which `(n + (n * factor >> 32)) >> count`, in 64 bits, is any 32-bit `n` over
/// `divisor`. The method is Granlund and Montgomery's.
pub fn reciprocal(divisor: u32) -> (u32, u8) {
    let count = u64::from(divisor).next_power_of_two().ilog2();
    let excess = (1u64 << count) - u64::from(divisor);
    ((excess << 32).div_ceil(divisor.into()) as u32, count as u8)
}
