//! What each register is for, and the operand that names each of the allocator's locations.
//!
//! | Register | Use |
//! | --- | --- |
//! | `rax`, `ymm15` | Scratch, within one operation |
//! | `rbp` | The frame, which is on the heap |
//! | `r15` | The effort that is left until the next poll |
//! | `rsp` | The stack: saved registers, the poll's context, and two vectors for a scatter |
//! | `rcx`, `rdx`, `rbx`, `rsi`, `rdi`, `r8` to `r14` | Allocated scalars |
//! | `ymm0` to `ymm14` | Allocated vectors |

use iced_x86::Register::{self, *};

use super::encode::Operand;
use crate::jit::function::Location;

pub const SCALARS: [Register; 12] = [RCX, RDX, RBX, RSI, RDI, R8, R9, R10, R11, R12, R13, R14];
pub const VECTOR_REGISTERS: u8 = 15;
pub const VECTOR_BYTES: i32 = 32;

pub fn r64(register: u8) -> Register {
    SCALARS[usize::from(register)]
}

pub fn r32(register: u8) -> Register {
    EAX + (r64(register) as u32 - RAX as u32)
}

pub fn xmm(register: u8) -> Register {
    XMM0 + u32::from(register)
}

pub fn ymm(register: u8) -> Register {
    YMM0 + u32::from(register)
}

/// The operand for a location. `name` gives a register its class and width.
pub fn operand(location: Location, name: fn(u8) -> Register) -> Operand {
    match location {
        Location::Register(register) => name(register).into(),
        Location::Slot(slot) => Operand::Slot(slot),
        Location::Constant(position) => Operand::Constant(position),
        Location::Immediate(number) => number.into(),
    }
}

/// All 64 bits of a scalar.
pub fn pointer(location: Location) -> Operand {
    operand(location, r64)
}

/// The low 32 bits of a scalar.
pub fn scalar(location: Location) -> Operand {
    operand(location, r32)
}

pub fn vector(location: Location) -> Operand {
    operand(location, ymm)
}

/// The number of the register that an operation's constraints asked for.
pub fn register(location: Location) -> u8 {
    match location {
        Location::Register(register) => register,
        _ => unreachable!("the operation asked for a register"),
    }
}
