//! A short way to give iced-x86 an instruction, and the linking of jumps and constants.

use iced_x86::{Code, Instruction, OpKind, Register};

use super::{Avx2, SLOT_BYTES};
use crate::jit::assembler::Label;
use crate::jit::lir::Function;

/// Something whose position is known only at the end.
#[derive(Clone, Copy)]
pub enum Target {
    Label(Label),
    Constant(u32),
    Pattern(usize),
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    /// A base, an index with its scale, and a displacement.
    Memory(Register, Register, u32, i32),
    Pooled(Target),
    Immediate(i32),
    Byte(u8),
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

macro_rules! emit {
    ($assembler:expr, $code:expr $(, $operand:expr)*) => {
        $assembler.emit($code, &[$($operand.into()),*])
    };
}
pub(super) use emit;

impl Avx2 {
    pub(super) fn emit(&mut self, code: Code, operands: &[Operand]) {
        let mut it = Instruction::default();
        it.set_code(code);
        let mut pooled = None;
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
                Operand::Pooled(target) => {
                    pooled = Some(target);
                    memory(Register::RIP, Register::None, 1, 1)
                }
                Operand::Register(register) => {
                    it.set_op_register(position, register);
                    OpKind::Register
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
        if let Some(target) = pooled {
            let offset = self.encoder.get_constant_offsets().displacement_offset();
            self.patches.push((start + offset, self.length, target));
        }
    }

    pub(super) fn encode(&mut self, instruction: &Instruction) {
        match self.encoder.encode(instruction, 0) {
            Ok(length) => self.length += length,
            Err(error) => unreachable!("can't encode {:?}: {error}", instruction.code()),
        }
    }

    pub(super) fn jump_by(&mut self, code: Code, to: Label) {
        self.encode(&Instruction::with_branch(code, 0).expect("it is a branch"));
        self.patches.push((self.length - 4, self.length, Target::Label(to)));
    }

    /// A constant vector, from a function of each byte's position.
    pub(super) fn pattern(&mut self, byte: impl Fn(usize) -> u8) -> Operand {
        let bytes = std::array::from_fn(byte);
        let position = self.patterns.iter().position(|it| *it == bytes).unwrap_or_else(|| {
            self.patterns.push(bytes);
            self.patterns.len() - 1
        });
        Operand::Pooled(Target::Pattern(position))
    }

    /// Pads with as few instructions that do nothing as will do.
    pub(super) fn align(&mut self, bytes: usize) {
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

    pub(super) fn link(mut self, function: &Function) -> Vec<u8> {
        const SLOT: usize = SLOT_BYTES as usize;
        self.align(SLOT);
        let mut code = self.encoder.take_buffer();
        let constants = code.len();
        code.extend(function.constants.iter().flatten().flat_map(|it| it.to_le_bytes()));
        let patterns = code.len();
        code.extend(self.patterns.as_flattened());
        for (place, end, target) in self.patches {
            let position = match target {
                Target::Label(label) => self.labels[label.0],
                Target::Constant(position) => constants + position as usize * SLOT,
                Target::Pattern(position) => patterns + position * SLOT,
            };
            let distance = i32::try_from(position as i64 - end as i64).expect("code is under 2 GB");
            code[place..place + 4].copy_from_slice(&distance.to_le_bytes());
        }
        code
    }
}
