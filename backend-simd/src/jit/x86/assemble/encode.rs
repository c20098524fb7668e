//! A buffer of instructions, which iced-x86 encodes, with labels and a pool of constant vectors.

use iced_x86::{Code, Encoder, Instruction, OpKind, Register};
use rustc_hash::FxHashMap;

use crate::jit::assembler::Label;
use crate::jit::function::Words;
use crate::jit::x86::extension::Extension;
use crate::jit::x86::mnemonic::Mnemonic;

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    /// The vector register with this number, at the extension's full width.
    Vector(u32),
    /// The low half of that.
    HalfVector(u32),
    /// A base, an index with its scale, and a displacement.
    Memory(Register, Register, u32, i32),
    /// A slot of the frame, which `rbp` points to.
    Slot(u32),
    /// A vector in the pool.
    Constant(u32),
    Immediate(i32),
    Byte(u8),
    /// Last in the list: the mask register that governs an AVX-512 instruction.
    Masked(Register),
    /// Likewise, and the lanes outside the mask become zeros.
    MaskedOrZero(Register),
}

pub fn at(base: Register, offset: i32) -> Operand {
    Operand::Memory(base, Register::None, 1, offset)
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<i32> for Operand {
    fn from(number: i32) -> Self {
        Self::Immediate(number)
    }
}

impl From<u8> for Operand {
    fn from(byte: u8) -> Self {
        Self::Byte(byte)
    }
}

/// An instruction: one encoding, or a [`Mnemonic`] that has one for each extension.
pub trait Encoding {
    fn code(self, extension: Extension) -> Code;
}

impl Encoding for Code {
    fn code(self, _: Extension) -> Code {
        self
    }
}

impl Encoding for Mnemonic {
    fn code(self, extension: Extension) -> Code {
        Mnemonic::code(self, extension)
    }
}

/// Adds an instruction to a [`CodeBuffer`], with its operands in Intel's order.
macro_rules! emit {
    ($buffer:expr, $code:expr $(, $operand:expr)*) => {
        $buffer.emit($code, &[$($operand.into()),*])
    };
}
pub(super) use emit;

pub struct CodeBuffer {
    pub extension: Extension,
    encoder: Encoder,
    length: usize,
    /// The position of each label.
    labels: Vec<usize>,
    /// The function's constants, and then those that its instructions turned out to need.
    pool: Vec<Words>,
    /// How many of them are the function's.
    given_constants: usize,
    fixups: Vec<Fixup>,
}

/// A 32-bit displacement that can be filled in only at the end.
struct Fixup {
    position: usize,
    /// The end of its instruction, from which it counts.
    origin: usize,
    target: Target,
}

#[derive(Clone, Copy)]
enum Target {
    Label(Label),
    Constant(u32),
}

impl CodeBuffer {
    pub fn new(extension: Extension, constants: Vec<Words>) -> Self {
        Self {
            extension,
            encoder: Encoder::new(64),
            length: 0,
            labels: Vec::new(),
            given_constants: constants.len(),
            pool: constants,
            fixups: Vec::new(),
        }
    }

    pub fn emit(&mut self, instruction: impl Encoding, operands: &[Operand]) {
        self.emit_code(instruction.code(self.extension), operands);
    }

    fn emit_code(&mut self, code: Code, operands: &[Operand]) {
        let [whole, half] = match self.extension {
            Extension::Avx2 => [Register::YMM0, Register::XMM0],
            Extension::Avx512 => [Register::ZMM0, Register::YMM0],
        };
        let mut it = Instruction::default();
        it.set_code(code);
        let mut constant = None;
        let named = |it: &mut Instruction, position, register| {
            it.set_op_register(position, register);
            OpKind::Register
        };
        for (position, &operand) in (0..).zip(operands) {
            let mut memory = |base, index, scale, offset: i32| {
                it.set_memory_base(base);
                it.set_memory_index(index);
                it.set_memory_index_scale(scale);
                it.set_memory_displacement64(i64::from(offset) as u64);
                // The encoder picks the shortest displacement that holds the offset.
                it.set_memory_displ_size(u32::from(offset != 0));
                OpKind::Memory
            };
            let kind = match operand {
                Operand::Memory(base, index, scale, offset) => memory(base, index, scale, offset),
                Operand::Slot(slot) => {
                    let offset = slot as i32 * self.extension.vector_bytes();
                    memory(Register::RBP, Register::None, 1, offset)
                }
                Operand::Constant(number) => {
                    constant = Some(number);
                    memory(Register::RIP, Register::None, 1, 1)
                }
                Operand::Register(register) => named(&mut it, position, register),
                Operand::Vector(number) => named(&mut it, position, whole + number),
                Operand::HalfVector(number) => named(&mut it, position, half + number),
                Operand::Masked(mask) | Operand::MaskedOrZero(mask) => {
                    it.set_op_mask(mask);
                    it.set_zeroing_masking(matches!(operand, Operand::MaskedOrZero(_)));
                    continue;
                }
                Operand::Immediate(number) => {
                    it.set_immediate32(number as u32);
                    let is_extended = matches!(
                        code,
                        Code::Add_rm64_imm32
                            | Code::Sub_rm64_imm32
                            | Code::Mov_rm64_imm32
                            | Code::Imul_r64_rm64_imm32
                    );
                    if is_extended { OpKind::Immediate32to64 } else { OpKind::Immediate32 }
                }
                Operand::Byte(byte) => {
                    it.set_immediate8(byte);
                    OpKind::Immediate8
                }
            };
            it.set_op_kind(position, kind);
        }
        let start = self.length;
        self.encode(&it);
        if let Some(number) = constant {
            let position = start + self.encoder.get_constant_offsets().displacement_offset();
            let target = Target::Constant(number);
            self.fixups.push(Fixup { position, origin: self.length, target });
        }
    }

    pub fn encode(&mut self, instruction: &Instruction) {
        match self.encoder.encode(instruction, 0) {
            Ok(length) => self.length += length,
            Err(error) => unreachable!("can't encode {:?}: {error}", instruction.code()),
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.length;
    }

    /// Adds a jump or a call that has a 32-bit displacement.
    pub fn branch(&mut self, code: Code, to: Label) {
        self.encode(&Instruction::with_branch(code, 0).expect("it is a branch"));
        let target = Target::Label(to);
        self.fixups.push(Fixup { position: self.length - 4, origin: self.length, target });
    }

    /// A constant vector, from a function of each word's position.
    pub fn constant(&mut self, word: impl Fn(u32) -> u32) -> Operand {
        let words: Words = (0..self.extension.lanes()).map(word).collect();
        let known = (self.given_constants..self.pool.len()).find(|&it| self.pool[it] == words);
        Operand::Constant(known.unwrap_or_else(|| {
            self.pool.push(words);
            self.pool.len() - 1
        }) as u32)
    }

    /// Pads to a multiple of `bytes`, with a few long instructions that do nothing.
    pub fn align(&mut self, bytes: usize) {
        const NOPS: [&[u8]; 5] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
        ];
        while let gap @ 1.. = self.length.next_multiple_of(bytes) - self.length {
            let nop = NOPS[gap.min(NOPS.len()) - 1];
            nop.iter().for_each(|&it| self.encoder.write_u8(it));
            self.length += nop.len();
        }
    }

    /// The instructions and after them the constants that they use, and where those start.
    pub fn link(mut self) -> (Vec<u8>, usize) {
        let vector_bytes = self.extension.vector_bytes() as usize;
        self.align(vector_bytes);
        let mut bytes = self.encoder.take_buffer();
        let mut placed = FxHashMap::default();
        for Fixup { position, origin, target } in self.fixups {
            let target = match target {
                Target::Label(label) => self.labels[label.0],
                Target::Constant(number) => *placed.entry(number).or_insert_with(|| {
                    bytes.extend(self.pool[number as usize].iter().flat_map(|it| it.to_le_bytes()));
                    bytes.len() - vector_bytes
                }),
            };
            let distance =
                i32::try_from(target as i64 - origin as i64).expect("code is under 2 GB");
            bytes[position..position + 4].copy_from_slice(&distance.to_le_bytes());
        }
        (bytes, self.length)
    }
}
