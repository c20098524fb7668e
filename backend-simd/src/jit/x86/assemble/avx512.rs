//! Encodes the operations on masks, and those that move words between lanes, with AVX-512.
//!
//! `vpermt2ps` picks any 16 of the words in two vectors, so every rearrangement is a [`shuffle`].

use iced_x86::Code::*;
use iced_x86::Register::{K0, XMM15, YMM15, ZMM15};
use percell_core::data::Element;

use super::encode::{CodeBuffer, Operand, at, emit};
use super::registers::{k, mask, r64, register, vector, ymm, zmm};
use super::vectors::Strided;
use super::{avx2, scalars};
use crate::jit::assembler::Constraints;
use crate::jit::function::Location;
use crate::jit::x86::inst::Inst;

const LANES: u32 = 16;
const VECTOR_BYTES: i32 = 64;
/// Words up to this many bytes apart are picked out of whole vectors. Beyond that it takes fewer
/// instructions to load each by itself.
const MAX_SHUFFLED_STRIDE: i32 = 32;

pub fn constraints(inst: Inst) -> Constraints {
    let early = |anywhere, temporaries| Constraints {
        anywhere,
        temporaries,
        early_clobber: true,
        ..Constraints::default()
    };
    match inst {
        Inst::BlendByMask(_) => Constraints { anywhere: 0b10, ..Constraints::default() },
        Inst::Zip(_) | Inst::Unzip(_) => early(0b11, [0, 0, 0]),
        Inst::Gather { .. } => early(0b100, [0, 0, 1]),
        Inst::Scatter { .. } => early(0, [0, 0, 1]),
        Inst::Store { components: 2.., .. } => early(0b11110, [0, 1, 0]),
        _ => Constraints::default(),
    }
}

/// `k0` is the scratch, since no instruction can be masked by it.
pub fn copy_mask(code: &mut CodeBuffer, to: Location, from: Location) {
    match (to, from) {
        (Location::Register(_), _) => emit!(code, VEX_Kmovw_kr_km16, mask(to), mask(from)),
        (_, Location::Register(_)) => emit!(code, VEX_Kmovw_m16_kr, mask(to), mask(from)),
        _ => {
            emit!(code, VEX_Kmovw_kr_km16, K0, mask(from));
            emit!(code, VEX_Kmovw_m16_kr, mask(to), K0);
        }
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
            emit!(code, EVEX_Vpbroadcastd_zmm_k1z_r32, zmm(to), a);
        }
        (Inst::SplatMask, &[to], &[a]) => {
            let a = scalars::in_register(code, a);
            emit!(code, VEX_Kmovw_kr_r32, k(to), a);
        }
        (Inst::CompareToMask(it, predicate), &[to], &[a, b]) => {
            emit!(code, it, k(to), vector(a), vector(b), predicate as u8);
        }
        (Inst::MaskLogic(it), &[to], &[a]) => emit!(code, it, k(to), mask(a)),
        (Inst::MaskLogic(it), &[to], &[a, b]) => emit!(code, it, k(to), mask(a), mask(b)),
        (Inst::HighHalfOfMask, &[to], &[a]) => {
            emit!(code, VEX_Kshiftrw_kr_kr_imm8, k(to), mask(a), LANES as u8 / 2);
        }
        (Inst::BlendByMask(it), &[to], &[lanes, then, otherwise]) => {
            let lanes = Operand::Masked(k(register(lanes)));
            emit!(code, it, zmm(to), vector(otherwise), vector(then), lanes);
        }
        (Inst::Zip(half), &[to], &[a, b]) => {
            let first = u32::from(half) * LANES / 2;
            shuffle(code, to, &[a, b].map(vector), |word| (word % 2, first + word / 2));
        }
        (Inst::Unzip(parity), &[to], &[a, b]) => {
            let pick = |word| in_concatenation(2 * word + u32::from(parity));
            shuffle(code, to, &[a, b].map(vector), pick);
        }
        (Inst::LoadMasked, &[to], &[_, lanes]) => {
            let lanes = Operand::MaskedOrZero(k(register(lanes)));
            emit!(code, EVEX_Vmovups_zmm_k1z_zmmm512, zmm(to), at(base(), 0), lanes);
        }
        // A gather or a scatter clears its mask. A gather leaves the other lanes as they were.
        (Inst::Gather { offset, scale }, &[to], &[_, positions, lanes]) => {
            let words = Operand::Memory(base(), zmm(register(positions)), scale.into(), offset);
            let pending = k(temporaries[0]);
            emit!(code, VEX_Kmovw_kr_km16, pending, mask(lanes));
            emit!(code, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32, zmm(to), zmm(to), zmm(to));
            emit!(code, EVEX_Vgatherdps_zmm_k1_vm32z, zmm(to), words, Operand::Masked(pending));
        }
        (Inst::Scatter { offset }, _, &[_, positions, words]) => {
            let places = Operand::Memory(base(), zmm(register(positions)), 4, offset);
            let pending = k(temporaries[0]);
            emit!(code, VEX_Kxnorw_kr_kr_kr, pending, K0, K0);
            emit!(
                code,
                EVEX_Vscatterdps_vm32z_k1_zmm,
                places,
                vector(words),
                Operand::Masked(pending)
            );
        }
        (Inst::Store { offset, .. }, _, [_, components @ ..]) => {
            let components: Vec<_> = components.iter().copied().map(vector).collect();
            let (count, shuffled) = (components.len() as u32, temporaries[0]);
            for which in 0..count {
                let pick = |word| ((which * LANES + word) % count, (which * LANES + word) / count);
                shuffle(code, shuffled, &components, pick);
                let place = at(base(), offset + which as i32 * VECTOR_BYTES);
                emit!(code, EVEX_Vmovups_zmmm512_k1z_zmm, place, zmm(shuffled));
            }
        }
        _ => unreachable!("{inst:?} of {inputs:?}"),
    }
}

/// Which vector has a word of several that are laid end to end, and where in that vector it is.
fn in_concatenation(word: u32) -> (u32, u32) {
    (word / LANES, word % LANES)
}

/// Sets each word of `to` from the source, and the position in it, that `pick` gives for that word.
/// `to` must not be one of the sources after the first.
fn shuffle(code: &mut CodeBuffer, to: u8, sources: &[Operand], pick: impl Fn(u32) -> (u32, u32)) {
    if let [only] = *sources {
        let picks = code.constant(|word| pick(word).1);
        emit!(code, EVEX_Vmovaps_zmm_k1z_zmmm512, ZMM15, picks);
        return emit!(code, EVEX_Vpermps_zmm_k1z_zmm_zmmm512b32, zmm(to), ZMM15, only);
    }
    emit!(code, EVEX_Vmovups_zmm_k1z_zmmm512, zmm(to), sources[0]);
    for (number, &source) in (1..).zip(&sources[1..]) {
        // A pick below `LANES` is from `to`. The first merge also puts those words in their places.
        let picks = code.constant(|word| match pick(word) {
            (from, position) if from == number => LANES + position,
            (_, position) if number == 1 => position,
            _ => word,
        });
        emit!(code, EVEX_Vmovaps_zmm_k1z_zmmm512, ZMM15, picks);
        emit!(code, EVEX_Vpermt2ps_zmm_k1z_zmm_zmmm512b32, zmm(to), ZMM15, source);
    }
}

/// Loads elements that no one instruction does. It touches nothing outside their span.
pub fn load(code: &mut CodeBuffer, to: u8, from: Strided) {
    match (from.element, from.stride) {
        (element, stride) if element.size() == 4 && stride.abs() <= MAX_SHUFFLED_STRIDE => {
            load_near_words(code, to, from);
        }
        (element, _) if element.size() == 4 => load_far_words(code, to, from),
        (Element::U8, 4) => load_channel(code, to, from),
        (_, 0) => {
            avx2::load_narrow(code, YMM15, from);
            emit!(code, EVEX_Vpbroadcastd_zmm_k1z_xmmm32, zmm(to), XMM15);
        }
        _ => {
            avx2::load_narrow(code, YMM15, from);
            emit!(code, EVEX_Vmovaps_zmm_k1z_zmmm512, zmm(to), ZMM15);
            avx2::load_narrow(
                code,
                YMM15,
                Strided { offset: from.offset + 8 * from.stride, ..from },
            );
            emit!(code, EVEX_Vinsertf32x8_zmm_k1z_zmm_ymmm256_imm8, zmm(to), zmm(to), YMM15, 1u8);
        }
    }
}

/// Shuffles the vectors that cover the span. The last starts early, so as to end where the span
/// does.
fn load_near_words(code: &mut CodeBuffer, to: u8, from: Strided) {
    let lowest = from.stride.min(0) * (LANES as i32 - 1);
    let span = from.stride.unsigned_abs() / 4 * (LANES - 1) + 1;
    let start = |vector: u32| (vector * LANES).min(span - LANES);
    let vectors = (0..span.div_ceil(LANES)).map(|it| from.byte(lowest + 4 * start(it) as i32));
    shuffle(code, to, &vectors.collect::<Vec<_>>(), |lane| {
        let word = (lane as i32 * from.stride - lowest) as u32 / 4;
        (word / LANES, word - start(word / LANES))
    });
}

/// Collects four words at a time in the scratch. That takes fewer operations than a gather does.
fn load_far_words(code: &mut CodeBuffer, to: u8, from: Strided) {
    for block in 0..4u8 {
        let word = |position: u8| from.lane((4 * block + position).into());
        emit!(code, VEX_Vmovss_xmm_m32, XMM15, word(0));
        for position in 1..4 {
            emit!(
                code,
                VEX_Vinsertps_xmm_xmm_xmmm32_imm8,
                XMM15,
                XMM15,
                word(position),
                position << 4
            );
        }
        let others = if block == 0 { ZMM15 } else { zmm(to) };
        emit!(code, EVEX_Vinsertf32x4_zmm_k1z_zmm_xmmm128_imm8, zmm(to), others, XMM15, block);
    }
}

/// Loads every fourth byte, such as one channel of some pixels. The second half starts three bytes
/// early so as to end with the last element, so its elements are the top bytes of their words.
fn load_channel(code: &mut CodeBuffer, to: u8, from: Strided) {
    let picks = code.constant(|lane| avx2::ZERO_EXTEND | (lane % 4 * 4 + lane / 8 * 3));
    emit!(code, EVEX_Vmovups_ymm_k1z_ymmm256, ymm(to), from.byte(0));
    emit!(code, EVEX_Vinsertf32x8_zmm_k1z_zmm_ymmm256_imm8, zmm(to), zmm(to), from.byte(29), 1u8);
    emit!(code, EVEX_Vpshufb_zmm_k1z_zmm_zmmm512, zmm(to), zmm(to), picks);
}
