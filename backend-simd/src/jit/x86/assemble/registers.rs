//! What each register is for, and the operand that names each of the allocator's locations.
//!
//! | Register | Use |
//! | --- | --- |
//! | `rax`, vector 15, `k0` | Scratch, within one operation |
//! | `rbp` | The frame, which is on the heap |
//! | `r15` | The effort that is left until the next poll |
//! | `rsp` | The stack: saved registers, the poll's context, and two vectors for AVX2's scatter |
//! | `rcx`, `rdx`, `rbx`, `rsi`, `rdi`, `r8` to `r14` | Allocated scalars |
//! | Vectors 0 to 14, and with AVX-512 16 to 31 | Allocated vectors |
//! | `k1` to `k7`, with AVX-512 | Allocated masks |

use iced_x86::Register::{self, *};

use super::encode::Operand;
use crate::jit::function::{Location, PerClass};
use crate::jit::x86::extension::Extension;

const SCALARS: [Register; 12] = [RCX, RDX, RBX, RSI, RDI, R8, R9, R10, R11, R12, R13, R14];
/// The scratch vector is one that both extensions' instructions can name.
const SCRATCH_NUMBER: u32 = 15;
pub const SCRATCH: Operand = Operand::Vector(SCRATCH_NUMBER);
pub const SCRATCH_HALF: Operand = Operand::HalfVector(SCRATCH_NUMBER);

/// How many registers of each class are allocated.
pub fn counts(extension: Extension) -> PerClass<u8> {
    match extension {
        Extension::Avx2 => [SCALARS.len() as u8, 15, 0],
        Extension::Avx512 => [SCALARS.len() as u8, 31, 7],
    }
}

pub fn r64(register: u8) -> Register {
    SCALARS[usize::from(register)]
}

pub fn r32(register: u8) -> Register {
    EAX + (r64(register) as u32 - RAX as u32)
}

/// The processor's number for one of the allocator's vector registers.
fn number(register: u8) -> u32 {
    let register = u32::from(register);
    if register < SCRATCH_NUMBER { register } else { register + 1 }
}

pub fn xmm(register: u8) -> Register {
    XMM0 + number(register)
}

pub fn ymm(register: u8) -> Register {
    YMM0 + number(register)
}

pub fn zmm(register: u8) -> Register {
    ZMM0 + number(register)
}

/// A vector register at the extension's full width.
pub fn whole(register: u8) -> Operand {
    Operand::Vector(number(register))
}

/// Its low half.
pub fn half(register: u8) -> Operand {
    Operand::HalfVector(number(register))
}

pub fn k(register: u8) -> Register {
    K1 + u32::from(register)
}

/// The operand for a location. `name` gives a register its class and width.
fn operand<R: Into<Operand>>(location: Location, name: fn(u8) -> R) -> Operand {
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
    operand(location, whole)
}

pub fn mask(location: Location) -> Operand {
    operand(location, k)
}

/// The number of the register that an operation's constraints asked for.
pub fn register(location: Location) -> u8 {
    match location {
        Location::Register(register) => register,
        _ => unreachable!("the operation asked for a register"),
    }
}
