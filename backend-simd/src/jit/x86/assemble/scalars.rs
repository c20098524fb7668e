//! Encodes operations on the general registers.

use iced_x86::Code::{self, *};
use iced_x86::Register::{self, EAX, RAX};
use percell_core::ir::Comparison;

use super::encode::{CodeBuffer, Operand, emit};
use super::registers::{pointer, r32, r64, scalar};
use crate::jit::assembler::reciprocal;
use crate::jit::function::{Location, Relation};
use crate::jit::lir::Integer;

/// The instructions that act on the flags that [`compare`] leaves.
pub struct Conditional {
    pub jump_if: Code,
    pub jump_unless: Code,
    move_if: Code,
    move_unless: Code,
}

pub fn copy(code: &mut CodeBuffer, to: Location, from: Location) {
    match (to, from) {
        (Location::Register(to), Location::Immediate(number)) => {
            emit!(code, Mov_r32_imm32, r32(to), number);
        }
        (_, Location::Immediate(number)) => emit!(code, Mov_rm64_imm32, pointer(to), number),
        (Location::Register(_), _) => emit!(code, Mov_r64_rm64, pointer(to), pointer(from)),
        (_, Location::Register(_)) => emit!(code, Mov_rm64_r64, pointer(to), pointer(from)),
        _ => {
            emit!(code, Mov_r64_rm64, RAX, pointer(from));
            emit!(code, Mov_rm64_r64, pointer(to), RAX);
        }
    }
}

/// Sets a register's low 32 bits.
fn fetch(code: &mut CodeBuffer, to: Register, from: Location) {
    match scalar(from) {
        Operand::Register(from) if from == to => {}
        Operand::Immediate(number) => emit!(code, Mov_r32_imm32, to, number),
        from => emit!(code, Mov_r32_rm32, to, from),
    }
}

/// The register that has a scalar: its own, or else `eax`, which it is put in.
pub fn in_register(code: &mut CodeBuffer, from: Location) -> Register {
    let to = if let Location::Register(own) = from { r32(own) } else { EAX };
    fetch(code, to, from);
    to
}

fn is_immediate(location: Location) -> bool {
    matches!(location, Location::Immediate(_))
}

pub fn compare(code: &mut CodeBuffer, relation: Relation, a: Location, b: Location) -> Conditional {
    let a = in_register(code, a);
    emit!(code, if is_immediate(b) { Cmp_rm32_imm32 } else { Cmp_r32_rm32 }, a, scalar(b));
    let codes = match (relation.op, relation.signed) {
        (Comparison::Equal, _) => [Je_rel32_64, Jne_rel32_64, Cmove_r64_rm64, Cmovne_r64_rm64],
        (Comparison::NotEqual, _) => [Jne_rel32_64, Je_rel32_64, Cmovne_r64_rm64, Cmove_r64_rm64],
        (Comparison::Less, true) => [Jl_rel32_64, Jge_rel32_64, Cmovl_r64_rm64, Cmovge_r64_rm64],
        (Comparison::Less, false) => [Jb_rel32_64, Jae_rel32_64, Cmovb_r64_rm64, Cmovae_r64_rm64],
        (Comparison::LessOrEqual, true) => {
            [Jle_rel32_64, Jg_rel32_64, Cmovle_r64_rm64, Cmovg_r64_rm64]
        }
        (Comparison::LessOrEqual, false) => {
            [Jbe_rel32_64, Ja_rel32_64, Cmovbe_r64_rm64, Cmova_r64_rm64]
        }
    };
    let [jump_if, jump_unless, move_if, move_unless] = codes;
    Conditional { jump_if, jump_unless, move_if, move_unless }
}

pub fn choose(code: &mut CodeBuffer, relation: Relation, to: u8, inputs: &[Location]) {
    let (flags, output) = (compare(code, relation, inputs[0], inputs[1]), Location::Register(to));
    let (instruction, first, second) =
        match inputs[2] == output || is_immediate(inputs[2]) && inputs[3] != output {
            true => (flags.move_unless, inputs[2], inputs[3]),
            false => (flags.move_if, inputs[3], inputs[2]),
        };
    // `mov` leaves the flags as they are.
    if first != output {
        copy(code, output, first);
    }
    if is_immediate(second) {
        emit!(code, Mov_rm64_imm32, RAX, pointer(second));
        emit!(code, instruction, r64(to), RAX);
    } else {
        emit!(code, instruction, r64(to), pointer(second));
    }
}

pub fn offset(code: &mut CodeBuffer, mut scale: i32, to: u8, base: Location, index: Location) {
    let extend = if is_immediate(index) { Mov_rm64_imm32 } else { Movsxd_r64_rm32 };
    emit!(code, extend, RAX, scalar(index));
    if ![1, 2, 4, 8].contains(&scale) {
        emit!(code, Imul_r64_rm64_imm32, RAX, RAX, scale);
        scale = 1;
    }
    let base = if let Location::Register(own) = base {
        own
    } else {
        emit!(code, Mov_r64_rm64, r64(to), pointer(base));
        to
    };
    emit!(code, Lea_r64_m, r64(to), Operand::Memory(r64(base), RAX, scale as u32, 0));
}

pub fn quotient(code: &mut CodeBuffer, divisor: u32, to: u8, dividend: Location) {
    let (factor, count) = reciprocal(divisor);
    // Writing 32 bits of a register clears its others.
    fetch(code, EAX, dividend);
    emit!(code, Mov_r32_imm32, r32(to), factor as i32);
    emit!(code, Imul_r64_rm64, r64(to), RAX);
    emit!(code, Shr_rm64_imm8, r64(to), 32u8);
    emit!(code, Add_r64_rm64, r64(to), RAX);
    emit!(code, Shr_rm64_imm8, r64(to), count);
}

pub fn integer(code: &mut CodeBuffer, op: Integer, to: u8, a: Location, b: Location) {
    // Unlike x86's vector shifts, these use only the low five bits of the count, as the IR does.
    let mut shift = |instruction| {
        fetch(code, EAX, b);
        fetch(code, r32(to), a);
        emit!(code, instruction, r32(to), r32(to), EAX);
    };
    let [by_location, by_immediate] = match op {
        Integer::ShiftLeft => return shift(VEX_Shlx_r32_rm32_r32),
        Integer::ShiftRight => return shift(VEX_Sarx_r32_rm32_r32),
        Integer::ShiftRightUnsigned => return shift(VEX_Shrx_r32_rm32_r32),
        Integer::Add => [Add_r32_rm32, Add_rm32_imm32],
        Integer::Subtract => [Sub_r32_rm32, Sub_rm32_imm32],
        Integer::Multiply => [Imul_r32_rm32, Imul_r32_rm32_imm32],
        Integer::And => [And_r32_rm32, And_rm32_imm32],
        Integer::Or => [Or_r32_rm32, Or_rm32_imm32],
        Integer::Xor => [Xor_r32_rm32, Xor_rm32_imm32],
    };
    // Copying `a` to the output must not overwrite `b`.
    let swaps = b == Location::Register(to) && op != Integer::Subtract;
    let (a, b) = if swaps { (b, a) } else { (a, b) };
    let result = if b == Location::Register(to) { EAX } else { r32(to) };
    fetch(code, result, a);
    match (op, b) {
        (Integer::Multiply, Location::Immediate(b)) => emit!(code, by_immediate, result, result, b),
        (_, Location::Immediate(b)) => emit!(code, by_immediate, result, b),
        _ => emit!(code, by_location, result, scalar(b)),
    }
    if result == EAX {
        emit!(code, Mov_r32_rm32, r32(to), EAX);
    }
}
