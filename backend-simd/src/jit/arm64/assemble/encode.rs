//! A buffer of instructions, with labels and a pool of constant vectors.

use crate::jit::arm64::VECTOR_BYTES;
use crate::jit::arm64::mnemonic::Mnemonic::{self, *};
use crate::jit::assembler::Label;
use crate::jit::function::Words;

/// How far a conditional branch can go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// A megabyte, in one instruction.
    Near,
    /// 128 megabytes, by branching around a jump.
    Far,
}

/// The states of the flags that are tested. The last bit negates one.
#[derive(Clone, Copy)]
pub enum Flags {
    Equal = 0b0000,
    NotEqual = 0b0001,
    Lower = 0b0011,
    Negative = 0b0100,
    LowerOrSame = 0b1001,
    Less = 0b1011,
    LessOrEqual = 0b1101,
}

/// What a branch tests.
#[derive(Clone, Copy)]
pub enum Condition {
    Flags(Flags),
    /// Whether this general register has any bit set.
    NonZero(u8),
}

pub struct CodeBuffer<'a> {
    words: Vec<u32>,
    reach: Reach,
    /// The position of each label, in words.
    labels: Vec<usize>,
    /// Each instruction whose immediate is the distance to a label.
    fixups: Vec<(usize, Mnemonic, Label)>,
    constants: &'a [Words],
    /// Where each constant is in the pool, once it is used.
    offsets: Vec<Option<i32>>,
    pool: Vec<u32>,
}

impl<'a> CodeBuffer<'a> {
    pub fn new(constants: &'a [Words], reach: Reach) -> Self {
        Self {
            words: Vec::new(),
            reach,
            labels: Vec::new(),
            fixups: Vec::new(),
            constants,
            offsets: vec![None; constants.len()],
            pool: Vec::new(),
        }
    }

    pub fn emit(&mut self, mnemonic: Mnemonic, registers: &[u8]) {
        self.words.push(mnemonic.with_registers(registers));
    }

    /// Adds an instruction with an immediate that fits it.
    pub fn emit_with(&mut self, mnemonic: Mnemonic, registers: &[u8], immediate: i32) {
        let Some(bits) = mnemonic.immediate(immediate) else {
            unreachable!("{mnemonic:?} can't take {immediate}")
        };
        self.words.push(mnemonic.with_registers(registers) | bits);
    }

    /// Adds an instruction whose immediate is the distance to a label.
    pub fn emit_to(&mut self, mnemonic: Mnemonic, registers: &[u8], label: Label) {
        self.fixups.push((self.words.len(), mnemonic, label));
        self.emit(mnemonic, registers);
    }

    /// Jumps if a condition's answer is `when`.
    pub fn branch(&mut self, condition: Condition, when: bool, to: Label) {
        let test = |when: bool| match condition {
            Condition::Flags(flags) => (BIf, flags as u8 ^ u8::from(!when)),
            Condition::NonZero(register) => (if when { Cbnz } else { Cbz }, register),
        };
        let (mnemonic, operand) = test(when == (self.reach == Reach::Near));
        if self.reach == Reach::Near {
            self.emit_to(mnemonic, &[operand], to);
        } else {
            self.emit_with(mnemonic, &[operand], 8);
            self.emit_to(B, &[], to);
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.words.len();
    }

    /// How many bytes into the pool one of the function's constants is.
    pub fn constant(&mut self, number: u32) -> i32 {
        *self.offsets[number as usize].get_or_insert_with(|| {
            self.pool.extend(&self.constants[number as usize]);
            4 * self.pool.len() as i32 - VECTOR_BYTES
        })
    }

    /// The instructions and after them the constants, which `pool` then names, and how many of the
    /// bytes are instructions. `None` if a branch can't reach its label.
    pub fn link(mut self, pool: Label) -> Option<(Vec<u8>, usize)> {
        let instructions = self.words.len();
        self.words.resize(instructions.next_multiple_of(VECTOR_BYTES as usize / 4), 0);
        self.bind(pool);
        for (position, mnemonic, label) in self.fixups {
            let distance = 4 * (self.labels[label.0] as i64 - position as i64);
            self.words[position] |= mnemonic.immediate(distance.try_into().ok()?)?;
        }
        let words = self.words.iter().chain(&self.pool);
        Some((words.flat_map(|it| it.to_le_bytes()).collect(), 4 * instructions))
    }
}
