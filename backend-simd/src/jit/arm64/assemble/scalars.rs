//! Encodes operations on the general registers. Registers have the processor's numbers here.

use percell_core::ir::Comparison;

use super::encode::{CodeBuffer, Flags};
use super::registers::{FRAME, SCRATCH, ZERO, general};
use crate::jit::arm64::VECTOR_BYTES;
use crate::jit::arm64::mnemonic::Mnemonic::{self, *};
use crate::jit::assembler::reciprocal;
use crate::jit::function::{Location, Relation};
use crate::jit::lir::Integer;

/// Sets a register's low 32 bits.
pub fn set(code: &mut CodeBuffer<'_>, to: u8, number: i32) {
    if let Some(only) = [Movz, Movn].into_iter().find(|it| it.takes(number)) {
        return code.emit_with(only, &[to], number);
    }
    code.emit_with(Movz, &[to], number & 0xffff);
    code.emit_with(MovkHigh, &[to], number >> 16 & 0xffff);
}

/// Moves a pointer by a constant. `spare` may be `to`, and must not be `from`.
fn add_bytes(code: &mut CodeBuffer<'_>, to: u8, from: u8, bytes: i32, spare: u8) {
    if AddImmediateX.takes(bytes) {
        code.emit_with(AddImmediateX, &[to, from], bytes);
    } else if SubImmediateX.takes(bytes.wrapping_neg()) {
        code.emit_with(SubImmediateX, &[to, from], -bytes);
    } else {
        set(code, spare, bytes);
        code.emit_with(AddExtended, &[to, from, spare], 0);
    }
}

/// Loads or stores `register` at any distance from `base`. A far one overwrites `spare`.
pub fn access(code: &mut CodeBuffer<'_>, op: Mnemonic, [register, base, spare]: [u8; 3], at: i32) {
    if op.takes(at) {
        return code.emit_with(op, &[register, base], at);
    }
    add_bytes(code, spare, base, at, spare);
    code.emit_with(op, &[register, spare], 0);
}

/// The register that has a scalar: its own, or else `spare`, which it is put in.
pub fn fetch(code: &mut CodeBuffer<'_>, from: Location, spare: u8) -> u8 {
    match from {
        Location::Register(own) => return general(own),
        Location::Immediate(number) => set(code, spare, number),
        Location::Slot(slot) => {
            access(code, LdrX, [spare, FRAME, spare], slot as i32 * VECTOR_BYTES)
        }
        Location::Constant(_) => unreachable!("the pool has only vectors"),
    }
    spare
}

/// Like [`fetch`], for an operand that may be the zero register.
fn fetch_or_zero(code: &mut CodeBuffer<'_>, from: Location, spare: u8) -> u8 {
    if from == Location::Immediate(0) { ZERO } else { fetch(code, from, spare) }
}

pub fn copy(code: &mut CodeBuffer<'_>, to: Location, from: Location) {
    match (to, from) {
        (Location::Register(to), Location::Register(from)) => {
            code.emit(MovX, &[general(to), 0, general(from)]);
        }
        (Location::Register(to), _) => _ = fetch(code, from, general(to)),
        (Location::Slot(slot), _) => {
            let from = fetch_or_zero(code, from, SCRATCH[0]);
            access(code, StrX, [from, FRAME, SCRATCH[1]], slot as i32 * VECTOR_BYTES);
        }
        _ => unreachable!("nothing is copied to a constant"),
    }
}

/// Sets a register and the flags by the difference of another and a scalar.
pub fn subtract_with_flags(code: &mut CodeBuffer<'_>, to: u8, a: u8, b: Location) {
    match b {
        Location::Immediate(b) if SubsImmediateW.takes(b) => {
            code.emit_with(SubsImmediateW, &[to, a], b);
        }
        _ => {
            let b = fetch(code, b, SCRATCH[1]);
            code.emit(SubsW, &[to, a, b]);
        }
    }
}

/// Sets the flags, and returns the state that they have if two scalars are so related.
pub fn compare(code: &mut CodeBuffer<'_>, relation: Relation, a: Location, b: Location) -> Flags {
    let a = fetch(code, a, SCRATCH[0]);
    subtract_with_flags(code, ZERO, a, b);
    match (relation.op, relation.signed) {
        (Comparison::Equal, _) => Flags::Equal,
        (Comparison::NotEqual, _) => Flags::NotEqual,
        (Comparison::Less, true) => Flags::Less,
        (Comparison::Less, false) => Flags::Lower,
        (Comparison::LessOrEqual, true) => Flags::LessOrEqual,
        (Comparison::LessOrEqual, false) => Flags::LowerOrSame,
    }
}

pub fn choose(code: &mut CodeBuffer<'_>, relation: Relation, to: u8, inputs: &[Location]) {
    let flags = compare(code, relation, inputs[0], inputs[1]);
    // Fetching leaves the flags as they are.
    let [a, b] = [0, 1].map(|it| fetch_or_zero(code, inputs[2 + it], SCRATCH[it]));
    code.emit_with(Csel, &[to, a, b], flags as i32);
}

pub fn offset(code: &mut CodeBuffer<'_>, scale: i32, to: u8, base: Location, index: Location) {
    if let Location::Immediate(index) = index
        && let Some(bytes) = index.checked_mul(scale)
    {
        let base = fetch(code, base, SCRATCH[0]);
        return add_bytes(code, to, base, bytes, SCRATCH[1]);
    }
    let is_shift = matches!(scale, 1 | 2 | 4 | 8 | 16);
    let index = fetch(code, index, SCRATCH[1]);
    if is_shift {
        let base = fetch(code, base, SCRATCH[0]);
        return code.emit_with(AddExtended, &[to, base, index], scale.ilog2() as i32);
    }
    // If the index took a scratch register, then the output isn't its register, and is free for the base.
    let base = fetch(code, base, if index == SCRATCH[1] { to } else { SCRATCH[1] });
    set(code, SCRATCH[0], scale);
    code.emit(Smaddl, &[to, index, SCRATCH[0], base]);
}

pub fn quotient(code: &mut CodeBuffer<'_>, divisor: u32, to: u8, dividend: Location) {
    let ((factor, count), sum) = (reciprocal(divisor), SCRATCH[1]);
    let dividend = fetch(code, dividend, SCRATCH[0]);
    set(code, sum, factor as i32);
    code.emit(Umull, &[sum, dividend, sum]);
    code.emit_with(LsrImmediateX, &[sum, sum], 32);
    code.emit(AddUnsigned, &[sum, sum, dividend]);
    code.emit_with(LsrImmediateX, &[to, sum], count.into());
}

/// Shifts use the low five bits of their count, as the IR's do.
pub fn integer(code: &mut CodeBuffer<'_>, op: Integer, to: u8, a: Location, b: Location) {
    let a = fetch(code, a, SCRATCH[0]);
    if let (Integer::Add | Integer::Subtract, Location::Immediate(b)) = (op, b) {
        let added = if op == Integer::Add { b } else { b.wrapping_neg() };
        for (mnemonic, number) in [(AddImmediateW, added), (SubImmediateW, added.wrapping_neg())] {
            if mnemonic.takes(number) {
                return code.emit_with(mnemonic, &[to, a], number);
            }
        }
    }
    let mnemonic = match op {
        Integer::Add => AddW,
        Integer::Subtract => SubW,
        Integer::Multiply => MulW,
        Integer::And => AndW,
        Integer::Or => OrrW,
        Integer::Xor => EorW,
        Integer::ShiftLeft => LslW,
        Integer::ShiftRight => AsrW,
        Integer::ShiftRightUnsigned => LsrW,
    };
    let b = fetch(code, b, SCRATCH[1]);
    code.emit(mnemonic, &[to, a, b]);
}
