//! Encodes the vector operations that take more than one instruction, or a choice of them.

use super::encode::CodeBuffer;
use super::registers::{FRAME, POOL, SCRATCH, SCRATCH_VECTOR};
use super::scalars::access;
use crate::jit::arm64::VECTOR_BYTES;
use crate::jit::arm64::mnemonic::Mnemonic::{self, *};
use crate::jit::function::Location;

fn mov(code: &mut CodeBuffer<'_>, to: u8, from: u8) {
    if to != from {
        code.emit(Orr, &[to, from, from]);
    }
}

/// The register that has a vector: its own, or else `spare`, which it is put in.
fn fetch(code: &mut CodeBuffer<'_>, from: Location, spare: u8) -> u8 {
    let (base, offset) = match from {
        Location::Register(own) => return own,
        Location::Slot(slot) => (FRAME, slot as i32 * VECTOR_BYTES),
        Location::Constant(number) => (POOL, code.constant(number)),
        Location::Immediate(_) => unreachable!("an immediate is a scalar"),
    };
    access(code, LdrQ, [spare, base, SCRATCH[0]], offset);
    spare
}

pub fn copy(code: &mut CodeBuffer<'_>, to: Location, from: Location) {
    match to {
        Location::Register(to) => {
            let from = fetch(code, from, to);
            mov(code, to, from);
        }
        Location::Slot(slot) => {
            let from = fetch(code, from, SCRATCH_VECTOR);
            access(code, StrQ, [from, FRAME, SCRATCH[0]], slot as i32 * VECTOR_BYTES);
        }
        _ => unreachable!("nothing is copied to a constant"),
    }
}

/// Each of the three instructions for it overwrites another of the inputs.
pub fn blend(code: &mut CodeBuffer<'_>, to: u8, [mask, then, otherwise]: [u8; 3]) {
    if to == otherwise {
        code.emit(Bit, &[to, then, mask]);
    } else if to == then {
        code.emit(Bif, &[to, otherwise, mask]);
    } else {
        mov(code, to, mask);
        code.emit(Bsl, &[to, then, otherwise]);
    }
}

/// The instruction overwrites its addend, so that is copied to the output first.
pub fn accumulate(code: &mut CodeBuffer<'_>, op: Mnemonic, to: u8, [a, b, addend]: [u8; 3]) {
    let sum = if to != addend && (to == a || to == b) { SCRATCH_VECTOR } else { to };
    mov(code, sum, addend);
    code.emit(op, &[sum, a, b]);
    mov(code, to, sum);
}

pub fn narrow(code: &mut CodeBuffer<'_>, to: u8, low: u8, high: u8) {
    let both = if to == high { SCRATCH_VECTOR } else { to };
    code.emit(Fcvtn, &[both, low]);
    code.emit(Fcvtn2, &[both, high]);
    mov(code, to, both);
}
