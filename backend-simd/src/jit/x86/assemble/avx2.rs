//! Encodes the operations that move words between lanes, or to and from memory, with AVX2.
//!
//! Most of AVX2's shuffles work within each 128-bit half of a vector, so most of these shuffle
//! within the halves and then exchange halves.

use std::array::from_fn;

use iced_x86::Code::*;
use iced_x86::Register::{self, EAX, RAX, RSP, XMM0, XMM15, YMM0, YMM15};
use percell_core::data::Element;

use super::encode::{CodeBuffer, Operand, at, emit};
use super::registers::{r64, register, vector, xmm, ymm};
use super::scalars;
use super::vectors::{Strided, extend, transpose_fours};
use crate::jit::assembler::Constraints;
use crate::jit::function::Location;
use crate::jit::x86::extension::Extension;
use crate::jit::x86::inst::Inst;

const VECTOR_BYTES: i32 = 32;
/// For `vpshufb`: the upper three bytes of a word are zeros.
pub const ZERO_EXTEND: u32 = 0x8080_8000;
/// For `vpermpd`: the middle two quarters trade places.
const SWAP_MIDDLE: u8 = 0b11_01_10_00;
/// For `vperm2f128`: the low halves of both inputs, and their high halves.
const HALVES: [u8; 2] = [0x20, 0x31];

pub fn constraints(inst: Inst) -> Constraints {
    let early = |anywhere, temporaries| Constraints {
        anywhere,
        temporaries: [0, temporaries, 0],
        early_clobber: true,
        ..Constraints::default()
    };
    match inst {
        Inst::Blend | Inst::Unzip(_) => Constraints { anywhere: 0b10, ..Constraints::default() },
        Inst::Gather { .. } => early(0b100, 0),
        Inst::Store { components: 3.., .. } => early(0, 4),
        Inst::Store { components: 2, .. } => early(0, 2),
        _ => Constraints::default(),
    }
}

pub fn operation(
    code: &mut CodeBuffer,
    inst: Inst,
    outputs: &[u8],
    inputs: &[Location],
    temporaries: &[u8],
) {
    let base = || r64(register(inputs[0]));
    match (inst, outputs, inputs) {
        (Inst::Splat, &[to], &[a]) => {
            let a = scalars::in_register(code, a);
            emit!(code, VEX_Vmovd_xmm_rm32, xmm(to), a);
            emit!(code, VEX_Vpbroadcastd_ymm_xmmm32, ymm(to), xmm(to));
        }
        (Inst::Blend, &[to], &[mask, then, otherwise]) => {
            let [mask, then, otherwise] = [mask, then, otherwise].map(vector);
            emit!(code, VEX_Vblendvps_ymm_ymm_ymmm256_ymm, ymm(to), otherwise, then, mask);
        }
        (Inst::Zip(half), &[to], &[a, b]) => {
            let (to, halves) = (ymm(to), HALVES[usize::from(half)]);
            emit!(code, VEX_Vunpckhps_ymm_ymm_ymmm256, YMM15, vector(a), vector(b));
            emit!(code, VEX_Vunpcklps_ymm_ymm_ymmm256, to, vector(a), vector(b));
            emit!(code, VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, to, to, YMM15, halves);
        }
        (Inst::Unzip(parity), &[to], &[a, b]) => {
            let picks: u8 = if parity == 0 { 0b10_00_10_00 } else { 0b11_01_11_01 };
            emit!(code, VEX_Vshufps_ymm_ymm_ymmm256_imm8, ymm(to), vector(a), vector(b), picks);
            emit!(code, VEX_Vpermpd_ymm_ymmm256_imm8, ymm(to), ymm(to), SWAP_MIDDLE);
        }
        (Inst::LoadMasked, &[to], &[_, mask]) => {
            emit!(code, VEX_Vmaskmovps_ymm_ymm_m256, ymm(to), vector(mask), at(base(), 0));
        }
        // A gather clears its mask, and leaves the lanes outside it as they were.
        (Inst::Gather { offset, scale }, &[to], &[_, positions, mask]) => {
            let words = Operand::Memory(base(), ymm(register(positions)), scale.into(), offset);
            emit!(code, VEX_Vmovaps_ymm_ymmm256, YMM15, vector(mask));
            emit!(code, VEX_Vpxor_ymm_ymm_ymmm256, ymm(to), ymm(to), ymm(to));
            emit!(code, VEX_Vgatherdps_ymm_vm32y_ymm, ymm(to), words, YMM15);
        }
        (Inst::Scatter { offset }, _, &[_, positions, words]) => {
            scatter(code, base(), offset, positions, words);
        }
        (Inst::Store { offset, .. }, _, [_, components @ ..]) => {
            let place = |vector: usize| at(base(), offset + vector as i32 * VECTOR_BYTES);
            store(code, place, components, temporaries);
        }
        _ => unreachable!("{inst:?} of {inputs:?}"),
    }
}

/// Loads elements that no one instruction does. It touches nothing outside their span.
pub fn load(code: &mut CodeBuffer, to: u8, from: Strided) {
    match from.element.size() {
        4 => load_words(code, ymm(to), from),
        _ => load_narrow(code, ymm(to), from),
    }
}

fn load_words(code: &mut CodeBuffer, to: Register, from: Strided) {
    match from.stride {
        -4 => {
            emit!(code, VEX_Vpshufd_ymm_ymmm256_imm8, to, from.byte(-28), 0b00_01_10_11_u8);
            emit!(code, VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, to, to, to, 1u8);
        }
        // The second vector starts a word early, so that it ends with the last element.
        8 => {
            emit!(code, VEX_Vmovups_ymm_ymmm256, to, from.byte(0));
            emit!(code, VEX_Vshufps_ymm_ymm_ymmm256_imm8, to, to, from.byte(28), 0b11_01_10_00_u8);
            emit!(code, VEX_Vpermpd_ymm_ymmm256_imm8, to, to, SWAP_MIDDLE);
        }
        _ => {
            emit!(code, VEX_Vbroadcastss_ymm_m32, to, from.byte(0));
            for lane in 1..8 {
                emit!(code, VEX_Vbroadcastss_ymm_m32, YMM15, from.lane(lane));
                emit!(code, VEX_Vblendps_ymm_ymm_ymmm256_imm8, to, to, YMM15, 1u8 << lane);
            }
        }
    }
}

/// Loads eight 8- or 16-bit elements into one of `ymm0` to `ymm15`, and uses no other register.
pub fn load_narrow(code: &mut CodeBuffer, to: Register, from: Strided) {
    let (half, Strided { element, stride, .. }) = (XMM0 + (to as u32 - YMM0 as u32), from);
    // For one channel of some pixels, each four lanes are within 16 bytes.
    if element == Element::U8 && (3..=5).contains(&stride) {
        let second = 7 * stride + 1 - 16;
        let picks = code.constant(|lane| {
            let start = if lane < 4 { 0 } else { second };
            ZERO_EXTEND | (lane as i32 * stride - start) as u32
        });
        emit!(code, VEX_Vmovups_xmm_xmmm128, half, from.byte(0));
        emit!(code, VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, to, to, from.byte(second), 1u8);
        return emit!(code, VEX_Vpshufb_ymm_ymm_ymmm256, to, to, picks);
    }
    let [broadcast, insert] = match element.size() {
        1 => [VEX_Vpbroadcastb_xmm_xmmm8, VEX_Vpinsrb_xmm_xmm_r32m8_imm8],
        _ => [VEX_Vpbroadcastw_xmm_xmmm16, VEX_Vpinsrw_xmm_xmm_r32m16_imm8],
    };
    emit!(code, broadcast, half, from.byte(0));
    if stride != 0 {
        (1..8).for_each(|lane| emit!(code, insert, half, half, from.lane(lane), lane as u8));
    }
    emit!(code, extend(element).code(Extension::Avx2), to, half);
}

/// Interleaves two to four components, and stores each vector of the result at its `place`.
fn store(
    code: &mut CodeBuffer,
    place: impl Fn(usize) -> Operand,
    components: &[Location],
    temporaries: &[u8],
) {
    let component = |position: usize| ymm(register(components[position]));
    let spare = |position: usize| ymm(temporaries[position]);
    match components.len() {
        2 => {
            emit!(code, VEX_Vunpcklps_ymm_ymm_ymmm256, spare(0), component(0), component(1));
            emit!(code, VEX_Vunpckhps_ymm_ymm_ymmm256, spare(1), component(0), component(1));
        }
        3 => return store_three(code, place, [0, 1, 2].map(component), [0, 1, 2, 3].map(spare)),
        _ => transpose_fours(
            code,
            from_fn(|it| temporaries[it]),
            from_fn(|it| register(components[it])),
        ),
    }
    // The temporaries' low halves now hold the first four cells, and their high halves the others.
    let pairs = temporaries.len() / 2;
    for (half, pair) in (0..2).flat_map(|half| (0..pairs).map(move |pair| (half, pair))) {
        let (a, b) = (spare(2 * pair), spare(2 * pair + 1));
        emit!(code, VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, YMM15, a, b, HALVES[half]);
        emit!(code, VEX_Vmovups_ymmm256_ymm, place(half * pairs + pair), YMM15);
    }
}

/// Word `3 * lane + component` goes to that position modulo 8 in its vector, and no two words of
/// one component share a position. So each component is permuted once, and each vector is a blend.
fn store_three(
    code: &mut CodeBuffer,
    place: impl Fn(usize) -> Operand,
    components: [Register; 3],
    [first, second, third, blended]: [Register; 4],
) {
    for ((which, component), permuted) in (0..).zip(components).zip([first, second, third]) {
        let lane_at = |word| (0..8).find(|lane| (3 * lane + which) % 8 == word);
        let picks = code.constant(|word| lane_at(word).expect("3 and 8 are coprime"));
        emit!(code, VEX_Vmovaps_ymm_ymmm256, YMM15, picks);
        emit!(code, VEX_Vpermps_ymm_ymm_ymmm256, permuted, YMM15, component);
    }
    for vector in 0..3 {
        let words_of = |which| -> u8 {
            (0..8).filter(|word| (8 * vector + word) % 3 == which).map(|word| 1 << word).sum()
        };
        emit!(code, VEX_Vblendps_ymm_ymm_ymmm256_imm8, blended, first, second, words_of(1));
        emit!(code, VEX_Vblendps_ymm_ymm_ymmm256_imm8, blended, blended, third, words_of(2));
        emit!(code, VEX_Vmovups_ymmm256_ymm, place(vector), blended);
    }
}

/// AVX2 has no scatter, so each lane goes by way of the stack.
fn scatter(
    code: &mut CodeBuffer,
    base: Register,
    offset: i32,
    positions: Location,
    words: Location,
) {
    emit!(code, VEX_Vmovups_ymmm256_ymm, at(RSP, 0), vector(positions));
    emit!(code, VEX_Vmovups_ymmm256_ymm, at(RSP, VECTOR_BYTES), vector(words));
    for lane in 0..8 {
        emit!(code, Mov_r32_rm32, EAX, at(RSP, 4 * lane));
        emit!(code, VEX_Vmovd_xmm_rm32, XMM15, at(RSP, VECTOR_BYTES + 4 * lane));
        emit!(code, VEX_Vmovd_rm32_xmm, Operand::Memory(base, RAX, 4, offset), XMM15);
    }
}
