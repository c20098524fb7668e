//! The vector instructions, each with one name for its encodings in AVX2 and in AVX-512.

use iced_x86::Code;

use super::extension::Extension;

/// Each row is a name, its encoding for AVX2 and that for AVX-512. `INVALID` is one that isn't
/// used.
macro_rules! mnemonics {
    ($($name:ident $avx2:ident $avx512:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Mnemonic {
            $($name,)*
        }

        impl Mnemonic {
            pub fn code(self, extension: Extension) -> Code {
                match extension {
                    Extension::Avx2 => match self { $(Self::$name => Code::$avx2,)* },
                    Extension::Avx512 => match self { $(Self::$name => Code::$avx512,)* },
                }
            }
        }
    };
}

mnemonics! {
    // Integers.
    Vpaddd        VEX_Vpaddd_ymm_ymm_ymmm256            EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32,
    Vpsubd        VEX_Vpsubd_ymm_ymm_ymmm256            EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32,
    Vpmulld       VEX_Vpmulld_ymm_ymm_ymmm256           EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32,
    Vpminsd       VEX_Vpminsd_ymm_ymm_ymmm256           EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32,
    Vpminud       VEX_Vpminud_ymm_ymm_ymmm256           EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32,
    Vpmaxsd       VEX_Vpmaxsd_ymm_ymm_ymmm256           EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32,
    Vpmaxud       VEX_Vpmaxud_ymm_ymm_ymmm256           EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32,
    Vpand         VEX_Vpand_ymm_ymm_ymmm256             EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32,
    Vpandn        VEX_Vpandn_ymm_ymm_ymmm256            EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32,
    Vpor          VEX_Vpor_ymm_ymm_ymmm256              EVEX_Vpord_zmm_k1z_zmm_zmmm512b32,
    Vpxor         VEX_Vpxor_ymm_ymm_ymmm256             EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32,
    Vpsllvd       VEX_Vpsllvd_ymm_ymm_ymmm256           EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32,
    Vpsravd       VEX_Vpsravd_ymm_ymm_ymmm256           EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32,
    Vpsrlvd       VEX_Vpsrlvd_ymm_ymm_ymmm256           EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32,
    Vpslld        VEX_Vpslld_ymm_ymm_imm8               EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8,
    Vpsrad        VEX_Vpsrad_ymm_ymm_imm8               EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8,
    Vpsrld        VEX_Vpsrld_ymm_ymm_imm8               EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8,
    Vpabsd        VEX_Vpabsd_ymm_ymmm256                EVEX_Vpabsd_zmm_k1z_zmmm512b32,

    // Floats.
    Vaddps        VEX_Vaddps_ymm_ymm_ymmm256            EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er,
    Vaddpd        VEX_Vaddpd_ymm_ymm_ymmm256            EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er,
    Vsubps        VEX_Vsubps_ymm_ymm_ymmm256            EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er,
    Vsubpd        VEX_Vsubpd_ymm_ymm_ymmm256            EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er,
    Vmulps        VEX_Vmulps_ymm_ymm_ymmm256            EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er,
    Vmulpd        VEX_Vmulpd_ymm_ymm_ymmm256            EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er,
    Vdivps        VEX_Vdivps_ymm_ymm_ymmm256            EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er,
    Vdivpd        VEX_Vdivpd_ymm_ymm_ymmm256            EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er,
    Vminps        VEX_Vminps_ymm_ymm_ymmm256            EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae,
    Vminpd        VEX_Vminpd_ymm_ymm_ymmm256            EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae,
    Vmaxps        VEX_Vmaxps_ymm_ymm_ymmm256            EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae,
    Vmaxpd        VEX_Vmaxpd_ymm_ymm_ymmm256            EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae,
    Vroundps      VEX_Vroundps_ymm_ymmm256_imm8         EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae,
    Vroundpd      VEX_Vroundpd_ymm_ymmm256_imm8         EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae,
    Vsqrtps       VEX_Vsqrtps_ymm_ymmm256               EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er,
    Vsqrtpd       VEX_Vsqrtpd_ymm_ymmm256               EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er,
    Vfmadd132ps   VEX_Vfmadd132ps_ymm_ymm_ymmm256       EVEX_Vfmadd132ps_zmm_k1z_zmm_zmmm512b32_er,
    Vfmadd231ps   VEX_Vfmadd231ps_ymm_ymm_ymmm256       EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er,
    Vfmadd213ps   VEX_Vfmadd213ps_ymm_ymm_ymmm256       EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er,
    Vfnmadd132ps  VEX_Vfnmadd132ps_ymm_ymm_ymmm256      EVEX_Vfnmadd132ps_zmm_k1z_zmm_zmmm512b32_er,
    Vfnmadd231ps  VEX_Vfnmadd231ps_ymm_ymm_ymmm256      EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er,
    Vfnmadd213ps  VEX_Vfnmadd213ps_ymm_ymm_ymmm256      EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er,

    // Conversions.
    Vcvtdq2ps     VEX_Vcvtdq2ps_ymm_ymmm256             EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er,
    Vcvttps2dq    VEX_Vcvttps2dq_ymm_ymmm256            EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae,
    Vcvtdq2pd     VEX_Vcvtdq2pd_ymm_xmmm128             EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er,
    Vcvtps2pd     VEX_Vcvtps2pd_ymm_xmmm128             EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae,
    Vcvttpd2dq    VEX_Vcvttpd2dq_xmm_ymmm256            EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae,
    Vcvtpd2ps     VEX_Vcvtpd2ps_xmm_ymmm256             EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er,
    Vcvtudq2ps    INVALID                               EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er,
    Vcvtudq2pd    INVALID                               EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er,
    Vcvttps2udq   INVALID                               EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae,

    // Comparisons and masks.
    Vcmpps        VEX_Vcmpps_ymm_ymm_ymmm256_imm8       EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae,
    Vcmppd        VEX_Vcmppd_ymm_ymm_ymmm256_imm8       EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae,
    Vpcmpeqd      VEX_Vpcmpeqd_ymm_ymm_ymmm256          INVALID,
    Vpcmpgtd      VEX_Vpcmpgtd_ymm_ymm_ymmm256          INVALID,
    Vpcmpd        INVALID                               EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8,
    Vpcmpud       INVALID                               EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8,
    Vblendmps     INVALID                               EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32,
    Vblendmpd     INVALID                               EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64,
    Kandw         INVALID                               VEX_Kandw_kr_kr_kr,
    Kandnw        INVALID                               VEX_Kandnw_kr_kr_kr,
    Korw          INVALID                               VEX_Korw_kr_kr_kr,
    Kxorw         INVALID                               VEX_Kxorw_kr_kr_kr,
    Kunpckbw      INVALID                               VEX_Kunpckbw_kr_kr_kr,
    Knotw         INVALID                               VEX_Knotw_kr_kr,

    // Moves and shuffles.
    Vmovaps       VEX_Vmovaps_ymm_ymmm256               EVEX_Vmovaps_zmm_k1z_zmmm512,
    VmovapsStore  VEX_Vmovaps_ymmm256_ymm               EVEX_Vmovaps_zmmm512_k1z_zmm,
    Vmovups       VEX_Vmovups_ymm_ymmm256               EVEX_Vmovups_zmm_k1z_zmmm512,
    VmovupsStore  VEX_Vmovups_ymmm256_ymm               EVEX_Vmovups_zmmm512_k1z_zmm,
    Load128       VEX_Vmovups_xmm_xmmm128               EVEX_Vmovups_xmm_k1z_xmmm128,
    Insert128     VEX_Vinsertf128_ymm_ymm_xmmm128_imm8  EVEX_Vinsertf32x4_zmm_k1z_zmm_xmmm128_imm8,
    InsertHalf    VEX_Vinsertf128_ymm_ymm_xmmm128_imm8  EVEX_Vinsertf32x8_zmm_k1z_zmm_ymmm256_imm8,
    ExtractHalf   VEX_Vextractf128_xmmm128_ymm_imm8     EVEX_Vextractf32x8_ymmm256_k1z_zmm_imm8,
    Vmovd         VEX_Vmovd_rm32_xmm                    EVEX_Vmovd_rm32_xmm,
    Vbroadcastss  VEX_Vbroadcastss_ymm_m32              EVEX_Vbroadcastss_zmm_k1z_xmmm32,
    Vpmovsxbd     VEX_Vpmovsxbd_ymm_xmmm64              EVEX_Vpmovsxbd_zmm_k1z_xmmm128,
    Vpmovzxbd     VEX_Vpmovzxbd_ymm_xmmm64              EVEX_Vpmovzxbd_zmm_k1z_xmmm128,
    Vpmovsxwd     VEX_Vpmovsxwd_ymm_xmmm128             EVEX_Vpmovsxwd_zmm_k1z_ymmm256,
    Vpmovzxwd     VEX_Vpmovzxwd_ymm_xmmm128             EVEX_Vpmovzxwd_zmm_k1z_ymmm256,
    Vunpcklps     VEX_Vunpcklps_ymm_ymm_ymmm256         EVEX_Vunpcklps_zmm_k1z_zmm_zmmm512b32,
    Vunpckhps     VEX_Vunpckhps_ymm_ymm_ymmm256         EVEX_Vunpckhps_zmm_k1z_zmm_zmmm512b32,
    Vunpcklpd     VEX_Vunpcklpd_ymm_ymm_ymmm256         EVEX_Vunpcklpd_zmm_k1z_zmm_zmmm512b64,
    Vunpckhpd     VEX_Vunpckhpd_ymm_ymm_ymmm256         EVEX_Vunpckhpd_zmm_k1z_zmm_zmmm512b64,
}

impl Mnemonic {
    /// Whether its two inputs may trade places. The float minimum and maximum may not.
    pub fn commutes(self) -> bool {
        use Mnemonic::*;
        matches!(self, Vpaddd | Vpmulld | Vpand | Vpor | Vpxor | Vpcmpeqd)
            || matches!(self, Vpminsd | Vpminud | Vpmaxsd | Vpmaxud)
            || matches!(self, Vaddps | Vaddpd | Vmulps | Vmulpd)
    }
}
