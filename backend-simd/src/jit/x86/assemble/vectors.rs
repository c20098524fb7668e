//! Encodes the vector operations that are the same in both extensions, but for their width.

use iced_x86::Register;
use percell_core::data::Element;

use super::encode::{CodeBuffer, Operand, at, emit};
use super::registers::{SCRATCH, SCRATCH_HALF, half, register, vector, whole, xmm};
use crate::jit::function::Location;
use crate::jit::x86::mnemonic::Mnemonic::{self, *};

/// Evenly spaced elements in memory. The offset and the stride are in bytes.
#[derive(Clone, Copy)]
pub struct Strided {
    pub element: Element,
    pub base: Register,
    pub offset: i32,
    pub stride: i32,
}

impl Strided {
    /// The memory that is this many bytes past the first element.
    pub fn byte(self, position: i32) -> Operand {
        at(self.base, self.offset + position)
    }

    pub fn lane(self, lane: i32) -> Operand {
        self.byte(lane * self.stride)
    }

    /// The one instruction that loads them, if there is one.
    pub fn plain_load(self) -> Option<Mnemonic> {
        match (self.element.size() as i32, self.stride) {
            (4, 0) => Some(Vbroadcastss),
            (4, 4) => Some(Vmovups),
            (size, stride) if size == stride => Some(extend(self.element)),
            _ => None,
        }
    }
}

/// The instruction that extends 8- or 16-bit elements to words.
pub fn extend(element: Element) -> Mnemonic {
    match element {
        Element::I8 => Vpmovsxbd,
        Element::U8 => Vpmovzxbd,
        Element::I16 => Vpmovsxwd,
        Element::U16 => Vpmovzxwd,
        _ => unreachable!("{element:?} isn't narrow"),
    }
}

pub fn copy(code: &mut CodeBuffer, to: Location, from: Location) {
    match (to, from) {
        (Location::Register(_), _) => emit!(code, Vmovaps, vector(to), vector(from)),
        (_, Location::Register(_)) => emit!(code, VmovapsStore, vector(to), vector(from)),
        _ => {
            emit!(code, Vmovaps, SCRATCH, vector(from));
            emit!(code, VmovapsStore, vector(to), SCRATCH);
        }
    }
}

/// Each form of the instruction overwrites one input, and may read one other from memory. `a` is in a
/// register.
pub fn multiply_add(code: &mut CodeBuffer, subtracts: bool, to: u8, [a, b, addend]: [Location; 3]) {
    let [onto_addend, with_addend_last, with_factor_last] = match subtracts {
        false => [Vfmadd231ps, Vfmadd213ps, Vfmadd132ps],
        true => [Vfnmadd231ps, Vfnmadd213ps, Vfnmadd132ps],
    };
    let output = Location::Register(to);
    if output == addend || (output != a && output != b) {
        if output != addend {
            copy(code, output, addend);
        }
        return emit!(code, onto_addend, whole(to), vector(a), vector(b));
    }
    match (if output == a { b } else { a }, addend) {
        (factor @ Location::Register(_), _) => {
            emit!(code, with_addend_last, whole(to), vector(factor), vector(addend));
        }
        (factor, Location::Register(_)) => {
            emit!(code, with_factor_last, whole(to), vector(addend), vector(factor));
        }
        (factor, _) => {
            emit!(code, Vmovaps, SCRATCH, vector(factor));
            emit!(code, with_addend_last, whole(to), SCRATCH, vector(addend));
        }
    }
}

pub fn widen(code: &mut CodeBuffer, convert: Mnemonic, which: u8, to: u8, from: Location) {
    if which == 0 {
        return emit!(code, convert, whole(to), half(register(from)));
    }
    emit!(code, ExtractHalf, SCRATCH_HALF, vector(from), which);
    emit!(code, convert, whole(to), SCRATCH_HALF);
}

pub fn narrow(code: &mut CodeBuffer, convert: Mnemonic, to: u8, low: Location, high: Location) {
    emit!(code, convert, SCRATCH_HALF, vector(high));
    emit!(code, convert, half(to), vector(low));
    emit!(code, InsertHalf, whole(to), whole(to), SCRATCH_HALF, 1u8);
}

/// Loads four consecutive words for each lane, and gives each of the four its own vector.
pub fn load_transposed(code: &mut CodeBuffer, to: [u8; 4], words: Strided) {
    let blocks = code.extension.lanes() as u8 / 4;
    for (lane, row) in (0..).zip(to) {
        emit!(code, Load128, xmm(row), words.lane(lane));
        for block in 1..blocks {
            let four = words.lane(lane + 4 * i32::from(block));
            emit!(code, Insert128, whole(row), whole(row), four, block);
        }
    }
    transpose_fours(code, to, to);
}

/// Transposes the four by four words in each 128 bits of four vectors. `to` may be `from`.
pub fn transpose_fours(code: &mut CodeBuffer, to: [u8; 4], from: [u8; 4]) {
    let ([first, second, third, fourth], [a, b, c, d]) = (to.map(whole), from.map(whole));
    emit!(code, Vunpckhps, SCRATCH, a, b);
    emit!(code, Vunpcklps, second, a, b);
    emit!(code, Vunpcklps, first, c, d);
    emit!(code, Vunpckhps, fourth, c, d);
    emit!(code, Vunpcklpd, third, SCRATCH, fourth);
    emit!(code, Vunpckhpd, fourth, SCRATCH, fourth);
    emit!(code, Vunpcklpd, SCRATCH, second, first);
    emit!(code, Vunpckhpd, second, second, first);
    emit!(code, Vmovaps, first, SCRATCH);
}
