//! Arithmetic.

use iced_x86::Code::{self, *};
use iced_x86::Register::{self, EAX, RAX, XMM15, YMM15};
use percell_core::ir::Comparison;

use super::encode::{Operand, emit};
use super::{Avx2, narrow, pointer, register, scalar, vector, wide, xmm, ymm};
use crate::jit::lir::*;

/// For `vpermpd`: the middle two quarters trade places.
pub const SWAP_MIDDLE: u8 = 0b11_01_10_00;

impl Avx2 {
    /// Sets a register's low 32 bits.
    fn fetch(&mut self, to: Register, from: Location) {
        match scalar(from) {
            Operand::Register(from) if from == to => {}
            Operand::Immediate(number) => emit!(self, Mov_r32_imm32, to, number),
            from => emit!(self, Mov_r32_rm32, to, from),
        }
    }

    /// A scalar that is in a register, or else has been put in `eax`.
    fn in_register(&mut self, from: Location) -> Register {
        let to = if let Location::Register(own) = from { narrow(own) } else { EAX };
        self.fetch(to, from);
        to
    }

    pub(super) fn compare(&mut self, a: Location, b: Location) {
        let a = self.in_register(a);
        let code = if matches!(b, Location::Immediate(_)) { Cmp_rm32_imm32 } else { Cmp_r32_rm32 };
        emit!(self, code, a, scalar(b));
    }

    pub(super) fn scalar_operation(&mut self, op: Op, to: u8, inputs: &[Location]) {
        match (op, inputs) {
            (Op::FirstLane, &[a]) => emit!(self, VEX_Vmovd_rm32_xmm, narrow(to), xmm(register(a))),
            (Op::Scalar(op), &[a, b]) => self.scalar_integer(op, to, a, b),
            (Op::Choose(Test::Compare { op, signed }), &[a, b, then, otherwise]) => {
                self.compare(a, b);
                // Moves keep the flags.
                for (to, from) in [(RAX, then), (wide(to), otherwise)] {
                    let is_known = matches!(from, Location::Immediate(_));
                    emit!(
                        self,
                        if is_known { Mov_rm64_imm32 } else { Mov_r64_rm64 },
                        to,
                        pointer(from)
                    );
                }
                let code = match (op, signed) {
                    (Comparison::Equal, _) => Cmove_r64_rm64,
                    (Comparison::NotEqual, _) => Cmovne_r64_rm64,
                    (Comparison::Less, true) => Cmovl_r64_rm64,
                    (Comparison::Less, false) => Cmovb_r64_rm64,
                    (Comparison::LessOrEqual, true) => Cmovle_r64_rm64,
                    (Comparison::LessOrEqual, false) => Cmovbe_r64_rm64,
                };
                emit!(self, code, wide(to), RAX);
            }
            (Op::Offset(mut scale), &[base, index]) => {
                let is_known = matches!(index, Location::Immediate(_));
                emit!(
                    self,
                    if is_known { Mov_rm64_imm32 } else { Movsxd_r64_rm32 },
                    RAX,
                    scalar(index)
                );
                if ![1, 2, 4, 8].contains(&scale) {
                    emit!(self, Imul_r64_rm64_imm32, RAX, RAX, std::mem::replace(&mut scale, 1));
                }
                let base = if let Location::Register(own) = base {
                    own
                } else {
                    emit!(self, Mov_r64_rm64, wide(to), pointer(base));
                    to
                };
                emit!(self, Lea_r64_m, wide(to), Operand::Memory(wide(base), RAX, scale as u32, 0));
            }
            _ => unreachable!("{op:?} of {inputs:?}"),
        }
    }

    fn scalar_integer(&mut self, op: Integer, to: u8, a: Location, b: Location) {
        let mut shift = |code| {
            self.fetch(EAX, b);
            self.fetch(narrow(to), a);
            emit!(self, code, narrow(to), narrow(to), EAX);
        };
        let [by_place, by_number] = match op {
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
        let result = if b == Location::Register(to) { EAX } else { narrow(to) };
        self.fetch(result, a);
        match (op, b) {
            (Integer::Multiply, Location::Immediate(b)) => {
                emit!(self, by_number, result, result, b)
            }
            (_, Location::Immediate(b)) => emit!(self, by_number, result, b),
            _ => emit!(self, by_place, result, scalar(b)),
        }
        if result == EAX {
            emit!(self, Mov_r32_rm32, narrow(to), EAX);
        }
    }

    pub(super) fn vector_operation(&mut self, op: Op, output: u8, inputs: &[Location]) {
        let (to, a, b) = (ymm(output), inputs[0], inputs[inputs.len().min(2) - 1]);
        let either = |precision, single, double| {
            if precision == Precision::Single { single } else { double }
        };
        match op {
            Op::Splat => {
                let a = self.in_register(a);
                emit!(self, VEX_Vmovd_xmm_rm32, xmm(output), a);
                emit!(self, VEX_Vpbroadcastd_ymm_xmmm32, to, xmm(output));
            }
            Op::Shift(op, count) => {
                let code = match op {
                    Integer::ShiftLeft => VEX_Vpslld_ymm_ymm_imm8,
                    Integer::ShiftRight => VEX_Vpsrad_ymm_ymm_imm8,
                    _ => VEX_Vpsrld_ymm_ymm_imm8,
                };
                emit!(self, code, to, vector(a), count);
            }
            Op::Blend => {
                emit!(
                    self,
                    VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
                    to,
                    vector(inputs[2]),
                    vector(b),
                    vector(a)
                );
            }
            Op::Float(test @ (Float::Compare(_) | Float::Unordered), precision) => {
                let predicate: u8 = match test {
                    Float::Compare(Comparison::Equal) => 0,
                    Float::Compare(Comparison::Less) => 1,
                    Float::Compare(Comparison::LessOrEqual) => 2,
                    Float::Compare(Comparison::NotEqual) => 4,
                    _ => 3,
                };
                let code = either(
                    precision,
                    VEX_Vcmpps_ymm_ymm_ymmm256_imm8,
                    VEX_Vcmppd_ymm_ymm_ymmm256_imm8,
                );
                emit!(self, code, to, vector(a), vector(b), predicate);
            }
            Op::Round(rounding, precision) => {
                let code =
                    either(precision, VEX_Vroundps_ymm_ymmm256_imm8, VEX_Vroundpd_ymm_ymmm256_imm8);
                // 8 keeps it quiet, and 1 to 3 are the modes in the order of `Rounding`.
                emit!(self, code, to, vector(a), 9 + rounding as u8);
            }
            Op::Abs => emit!(self, VEX_Vpabsd_ymm_ymmm256, to, vector(a)),
            Op::Sqrt => emit!(self, VEX_Vsqrtps_ymm_ymmm256, to, vector(a)),
            Op::Convert(Word::F32) => emit!(self, VEX_Vcvtdq2ps_ymm_ymmm256, to, vector(a)),
            Op::Convert(Word::I32) => emit!(self, VEX_Vcvttps2dq_ymm_ymmm256, to, vector(a)),
            Op::Widen(word, half) => {
                if half == 1 {
                    emit!(self, VEX_Vextractf128_xmmm128_ymm_imm8, XMM15, vector(a), 1u8);
                }
                let code = if word == Word::I32 {
                    VEX_Vcvtdq2pd_ymm_xmmm128
                } else {
                    VEX_Vcvtps2pd_ymm_xmmm128
                };
                emit!(self, code, to, if half == 1 { XMM15 } else { xmm(register(a)) });
            }
            Op::Narrow(word) => {
                let code = if word == Word::I32 {
                    VEX_Vcvttpd2dq_xmm_ymmm256
                } else {
                    VEX_Vcvtpd2ps_xmm_ymmm256
                };
                emit!(self, code, XMM15, vector(b));
                emit!(self, code, xmm(output), vector(a));
                emit!(self, VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, to, to, XMM15, 1u8);
            }
            Op::Zip(half) => {
                emit!(self, VEX_Vunpckhps_ymm_ymm_ymmm256, YMM15, vector(a), vector(b));
                emit!(self, VEX_Vunpcklps_ymm_ymm_ymmm256, to, vector(a), vector(b));
                emit!(self, VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, to, to, YMM15, 0x20 + 0x11 * half);
            }
            Op::Unzip(word) => {
                let picked: u8 = if word == 0 { 0b10_00_10_00 } else { 0b11_01_11_01 };
                emit!(self, VEX_Vshufps_ymm_ymm_ymmm256_imm8, to, vector(a), vector(b), picked);
                emit!(self, VEX_Vpermpd_ymm_ymmm256_imm8, to, to, SWAP_MIDDLE);
            }
            _ => emit!(self, binary(op), to, vector(a), vector(b)),
        }
    }
}

/// The instruction of an operation on two vectors.
fn binary(op: Op) -> Code {
    use Precision::*;
    match op {
        Op::Integer(Integer::Add) => VEX_Vpaddd_ymm_ymm_ymmm256,
        Op::Integer(Integer::Subtract) => VEX_Vpsubd_ymm_ymm_ymmm256,
        Op::Integer(Integer::Multiply) => VEX_Vpmulld_ymm_ymm_ymmm256,
        Op::Integer(Integer::And) => VEX_Vpand_ymm_ymm_ymmm256,
        Op::Integer(Integer::Or) => VEX_Vpor_ymm_ymm_ymmm256,
        Op::Integer(Integer::Xor) => VEX_Vpxor_ymm_ymm_ymmm256,
        Op::Integer(Integer::ShiftLeft) => VEX_Vpsllvd_ymm_ymm_ymmm256,
        Op::Integer(Integer::ShiftRight) => VEX_Vpsravd_ymm_ymm_ymmm256,
        Op::Integer(Integer::ShiftRightUnsigned) => VEX_Vpsrlvd_ymm_ymm_ymmm256,
        Op::Min { signed: true } => VEX_Vpminsd_ymm_ymm_ymmm256,
        Op::Min { signed: false } => VEX_Vpminud_ymm_ymm_ymmm256,
        Op::Max { signed: true } => VEX_Vpmaxsd_ymm_ymm_ymmm256,
        Op::Max { signed: false } => VEX_Vpmaxud_ymm_ymm_ymmm256,
        Op::Equal => VEX_Vpcmpeqd_ymm_ymm_ymmm256,
        Op::Greater => VEX_Vpcmpgtd_ymm_ymm_ymmm256,
        Op::AndNot => VEX_Vpandn_ymm_ymm_ymmm256,
        Op::Float(Float::Add, Single) => VEX_Vaddps_ymm_ymm_ymmm256,
        Op::Float(Float::Add, Double) => VEX_Vaddpd_ymm_ymm_ymmm256,
        Op::Float(Float::Subtract, Single) => VEX_Vsubps_ymm_ymm_ymmm256,
        Op::Float(Float::Subtract, Double) => VEX_Vsubpd_ymm_ymm_ymmm256,
        Op::Float(Float::Multiply, Single) => VEX_Vmulps_ymm_ymm_ymmm256,
        Op::Float(Float::Multiply, Double) => VEX_Vmulpd_ymm_ymm_ymmm256,
        Op::Float(Float::Divide, Single) => VEX_Vdivps_ymm_ymm_ymmm256,
        Op::Float(Float::Divide, Double) => VEX_Vdivpd_ymm_ymm_ymmm256,
        Op::Float(Float::Lesser, Single) => VEX_Vminps_ymm_ymm_ymmm256,
        Op::Float(Float::Lesser, Double) => VEX_Vminpd_ymm_ymm_ymmm256,
        Op::Float(Float::Greater, Single) => VEX_Vmaxps_ymm_ymm_ymmm256,
        Op::Float(Float::Greater, Double) => VEX_Vmaxpd_ymm_ymm_ymmm256,
        _ => unreachable!("{op:?} is more than one instruction"),
    }
}
