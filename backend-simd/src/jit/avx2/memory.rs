//! Loads and stores. None touches a byte outside the span from its first element to its last.

use iced_x86::Code::*;
use iced_x86::Register::{self, EAX, RAX, RSP, XMM15, YMM15};
use percell_core::data::Element;

use super::encode::{Operand, at, emit};
use super::operations::SWAP_MIDDLE;
use super::{Avx2, SLOT_BYTES, register, vector, wide, xmm, ymm};
use crate::jit::lir::{Location, Op};

impl Avx2 {
    pub(super) fn load(&mut self, op: Op, outputs: &[u8], inputs: &[Location]) {
        let (base, to) = (wide(register(inputs[0])), ymm(outputs[0]));
        match op {
            Op::Load { element, offset, stride } => {
                let byte = |position: i32| at(base, offset + position);
                match element {
                    Element::I32 | Element::U32 | Element::F32 => self.words(to, stride, byte),
                    _ => self.narrow_elements(outputs[0], element, stride, byte),
                }
            }
            Op::LoadTile { offset, stride } => {
                for (lane, &output) in (0..).zip(outputs) {
                    let [low, high] = [lane, lane + 4].map(|lane| at(base, offset + lane * stride));
                    emit!(self, VEX_Vmovups_xmm_xmmm128, xmm(output), low);
                    emit!(
                        self,
                        VEX_Vinsertf128_ymm_ymm_xmmm128_imm8,
                        ymm(output),
                        ymm(output),
                        high,
                        1u8
                    );
                }
                let rows = [0, 1, 2, 3].map(|it| ymm(outputs[it]));
                self.transpose_halves(rows, rows);
            }
            Op::LoadWhere => {
                emit!(self, VEX_Vmaskmovps_ymm_ymm_m256, to, vector(inputs[1]), at(base, 0))
            }
            Op::Gather { offset, scale } => {
                let words = Operand::Memory(base, ymm(register(inputs[1])), scale.into(), offset);
                emit!(self, VEX_Vmovaps_ymm_ymmm256, YMM15, vector(inputs[2]));
                emit!(self, VEX_Vpxor_ymm_ymm_ymmm256, to, to, to);
                emit!(self, VEX_Vgatherdps_ymm_vm32y_ymm, to, words, YMM15);
            }
            _ => unreachable!("{op:?} is no load"),
        }
    }

    fn words(&mut self, to: Register, stride: i32, byte: impl Fn(i32) -> Operand) {
        match stride {
            0 => emit!(self, VEX_Vbroadcastss_ymm_m32, to, byte(0)),
            4 => emit!(self, VEX_Vmovups_ymm_ymmm256, to, byte(0)),
            -4 => {
                emit!(self, VEX_Vpshufd_ymm_ymmm256_imm8, to, byte(-28), 0b00_01_10_11_u8);
                emit!(self, VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, to, to, to, 1u8);
            }
            8 => {
                emit!(self, VEX_Vmovups_ymm_ymmm256, to, byte(0));
                emit!(self, VEX_Vshufps_ymm_ymm_ymmm256_imm8, to, to, byte(28), 0b11_01_10_00_u8);
                emit!(self, VEX_Vpermpd_ymm_ymmm256_imm8, to, to, SWAP_MIDDLE);
            }
            _ => {
                emit!(self, VEX_Vbroadcastss_ymm_m32, to, byte(0));
                for lane in 1..8 {
                    emit!(self, VEX_Vbroadcastss_ymm_m32, YMM15, byte(lane * stride));
                    emit!(self, VEX_Vblendps_ymm_ymm_ymmm256_imm8, to, to, YMM15, 1u8 << lane);
                }
            }
        }
    }

    fn narrow_elements(
        &mut self,
        output: u8,
        element: Element,
        stride: i32,
        byte: impl Fn(i32) -> Operand,
    ) {
        let (to, half) = (ymm(output), xmm(output));
        let (size, extend) = match element {
            Element::I8 => (1, VEX_Vpmovsxbd_ymm_xmmm64),
            Element::U8 => (1, VEX_Vpmovzxbd_ymm_xmmm64),
            Element::I16 => (2, VEX_Vpmovsxwd_ymm_xmmm128),
            _ => (2, VEX_Vpmovzxwd_ymm_xmmm128),
        };
        let [broadcast, insert] = match size {
            1 => [VEX_Vpbroadcastb_xmm_xmmm8, VEX_Vpinsrb_xmm_xmm_r32m8_imm8],
            _ => [VEX_Vpbroadcastw_xmm_xmmm16, VEX_Vpinsrw_xmm_xmm_r32m16_imm8],
        };
        if stride == size {
            return emit!(self, extend, to, byte(0));
        }
        // One channel of some pixels: each half of the lanes is within 16 bytes.
        if element == Element::U8 && (3..=5).contains(&stride) {
            let second = 7 * stride + 1 - 16;
            let picks = self.pattern(|position| match position as i32 / 4 {
                _ if position % 4 != 0 => 0x80,
                lane @ ..4 => (lane * stride) as u8,
                lane => (lane * stride - second) as u8,
            });
            emit!(self, VEX_Vmovups_xmm_xmmm128, half, byte(0));
            emit!(self, VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, to, to, byte(second), 1u8);
            return emit!(self, VEX_Vpshufb_ymm_ymm_ymmm256, to, to, picks);
        }
        emit!(self, broadcast, half, byte(0));
        for lane in (1..8).filter(|_| stride != 0) {
            emit!(self, insert, half, half, byte(lane * stride), lane as u8);
        }
        emit!(self, extend, to, half);
    }

    /// Transposes the four by four words in each half of four vectors. `to` may be `from`.
    fn transpose_halves(&mut self, to: [Register; 4], [a, b, c, d]: [Register; 4]) {
        let [first, second, third, fourth] = to;
        emit!(self, VEX_Vunpckhps_ymm_ymm_ymmm256, YMM15, a, b);
        emit!(self, VEX_Vunpcklps_ymm_ymm_ymmm256, second, a, b);
        emit!(self, VEX_Vunpcklps_ymm_ymm_ymmm256, first, c, d);
        emit!(self, VEX_Vunpckhps_ymm_ymm_ymmm256, fourth, c, d);
        emit!(self, VEX_Vunpcklpd_ymm_ymm_ymmm256, third, YMM15, fourth);
        emit!(self, VEX_Vunpckhpd_ymm_ymm_ymmm256, fourth, YMM15, fourth);
        emit!(self, VEX_Vunpcklpd_ymm_ymm_ymmm256, YMM15, second, first);
        emit!(self, VEX_Vunpckhpd_ymm_ymm_ymmm256, second, second, first);
        emit!(self, VEX_Vmovaps_ymm_ymmm256, first, YMM15);
    }

    pub(super) fn store(&mut self, offset: i32, inputs: &[Location], temporaries: &[u8]) {
        let base = wide(register(inputs[0]));
        let place = |vector: usize| at(base, offset + vector as i32 * SLOT_BYTES);
        let component = |position: usize| ymm(register(inputs[1 + position]));
        let spare = |position: usize| ymm(temporaries[position]);
        match inputs.len() - 1 {
            1 => return emit!(self, VEX_Vmovups_ymmm256_ymm, place(0), component(0)),
            2 => {
                emit!(self, VEX_Vunpcklps_ymm_ymm_ymmm256, spare(0), component(0), component(1));
                emit!(self, VEX_Vunpckhps_ymm_ymm_ymmm256, spare(1), component(0), component(1));
            }
            3 => {
                // Word `3 * lane + component` is at that position modulo 8 in its vector, and no two
                // of a component's share one. So each is moved into place once, and then blended.
                for which in 0..3 {
                    let lane_at =
                        |word| (0..8).find(|lane| (3 * lane + which) % 8 == word).unwrap_or(0);
                    let picks = self
                        .pattern(|byte| if byte % 4 == 0 { lane_at(byte / 4) as u8 } else { 0 });
                    emit!(self, VEX_Vmovaps_ymm_ymmm256, YMM15, picks);
                    emit!(self, VEX_Vpermps_ymm_ymm_ymmm256, spare(which), YMM15, component(which));
                }
                for vector in 0..3 {
                    let words_of =
                        |which| (0..8).filter(move |word| (8 * vector + word) % 3 == which);
                    let [second, third] =
                        [1, 2].map(|it| words_of(it).map(|word| 1u8 << word).sum::<u8>());
                    emit!(
                        self,
                        VEX_Vblendps_ymm_ymm_ymmm256_imm8,
                        spare(3),
                        spare(0),
                        spare(1),
                        second
                    );
                    emit!(
                        self,
                        VEX_Vblendps_ymm_ymm_ymmm256_imm8,
                        spare(3),
                        spare(3),
                        spare(2),
                        third
                    );
                    emit!(self, VEX_Vmovups_ymmm256_ymm, place(vector), spare(3));
                }
                return;
            }
            _ => self.transpose_halves([0, 1, 2, 3].map(spare), [0, 1, 2, 3].map(component)),
        }
        // The low halves hold the first four cells, and the high halves the others.
        let pairs = temporaries.len() / 2;
        for (half, pair) in (0..2).flat_map(|half| (0..pairs).map(move |pair| (half, pair))) {
            let (a, b) = (spare(2 * pair), spare(2 * pair + 1));
            emit!(self, VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, YMM15, a, b, 0x20 + 0x11 * half as u8);
            emit!(self, VEX_Vmovups_ymmm256_ymm, place(half * pairs + pair), YMM15);
        }
    }

    /// AVX2 has no instruction for it, so each lane goes by way of the stack.
    pub(super) fn scatter(&mut self, offset: i32, inputs: &[Location]) {
        let element = Operand::Memory(wide(register(inputs[0])), RAX, 4, offset);
        emit!(self, VEX_Vmovups_ymmm256_ymm, at(RSP, 0), vector(inputs[1]));
        emit!(self, VEX_Vmovups_ymmm256_ymm, at(RSP, SLOT_BYTES), vector(inputs[2]));
        for lane in 0..8 {
            emit!(self, Mov_r32_rm32, EAX, at(RSP, 4 * lane));
            emit!(self, VEX_Vmovd_xmm_rm32, XMM15, at(RSP, SLOT_BYTES + 4 * lane));
            emit!(self, VEX_Vmovd_rm32_xmm, element, XMM15);
        }
    }
}
