//! The vector instructions that instruction selection names, and how each is encoded.

use iced_x86::Code;

macro_rules! mnemonics {
    ($($name:ident $vex:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Mnemonic {
            $($name,)*
        }

        impl Mnemonic {
            pub fn code(self) -> Code {
                match self {
                    $(Self::$name => Code::$vex,)*
                }
            }
        }
    };
}

mnemonics! {
    Vpaddd      VEX_Vpaddd_ymm_ymm_ymmm256,
    Vpsubd      VEX_Vpsubd_ymm_ymm_ymmm256,
    Vpmulld     VEX_Vpmulld_ymm_ymm_ymmm256,
    Vpand       VEX_Vpand_ymm_ymm_ymmm256,
    Vpandn      VEX_Vpandn_ymm_ymm_ymmm256,
    Vpor        VEX_Vpor_ymm_ymm_ymmm256,
    Vpxor       VEX_Vpxor_ymm_ymm_ymmm256,
    Vpsllvd     VEX_Vpsllvd_ymm_ymm_ymmm256,
    Vpsravd     VEX_Vpsravd_ymm_ymm_ymmm256,
    Vpsrlvd     VEX_Vpsrlvd_ymm_ymm_ymmm256,
    Vpminsd     VEX_Vpminsd_ymm_ymm_ymmm256,
    Vpminud     VEX_Vpminud_ymm_ymm_ymmm256,
    Vpmaxsd     VEX_Vpmaxsd_ymm_ymm_ymmm256,
    Vpmaxud     VEX_Vpmaxud_ymm_ymm_ymmm256,
    Vpcmpeqd    VEX_Vpcmpeqd_ymm_ymm_ymmm256,
    Vpcmpgtd    VEX_Vpcmpgtd_ymm_ymm_ymmm256,
    Vpslld      VEX_Vpslld_ymm_ymm_imm8,
    Vpsrad      VEX_Vpsrad_ymm_ymm_imm8,
    Vpsrld      VEX_Vpsrld_ymm_ymm_imm8,
    Vpabsd      VEX_Vpabsd_ymm_ymmm256,

    Vaddps      VEX_Vaddps_ymm_ymm_ymmm256,
    Vaddpd      VEX_Vaddpd_ymm_ymm_ymmm256,
    Vsubps      VEX_Vsubps_ymm_ymm_ymmm256,
    Vsubpd      VEX_Vsubpd_ymm_ymm_ymmm256,
    Vmulps      VEX_Vmulps_ymm_ymm_ymmm256,
    Vmulpd      VEX_Vmulpd_ymm_ymm_ymmm256,
    Vdivps      VEX_Vdivps_ymm_ymm_ymmm256,
    Vdivpd      VEX_Vdivpd_ymm_ymm_ymmm256,
    Vminps      VEX_Vminps_ymm_ymm_ymmm256,
    Vminpd      VEX_Vminpd_ymm_ymm_ymmm256,
    Vmaxps      VEX_Vmaxps_ymm_ymm_ymmm256,
    Vmaxpd      VEX_Vmaxpd_ymm_ymm_ymmm256,
    Vcmpps      VEX_Vcmpps_ymm_ymm_ymmm256_imm8,
    Vcmppd      VEX_Vcmppd_ymm_ymm_ymmm256_imm8,
    Vroundps    VEX_Vroundps_ymm_ymmm256_imm8,
    Vroundpd    VEX_Vroundpd_ymm_ymmm256_imm8,
    Vsqrtps     VEX_Vsqrtps_ymm_ymmm256,

    Vcvtdq2ps   VEX_Vcvtdq2ps_ymm_ymmm256,
    Vcvttps2dq  VEX_Vcvttps2dq_ymm_ymmm256,
    Vcvtdq2pd   VEX_Vcvtdq2pd_ymm_xmmm128,
    Vcvtps2pd   VEX_Vcvtps2pd_ymm_xmmm128,
    Vcvttpd2dq  VEX_Vcvttpd2dq_xmm_ymmm256,
    Vcvtpd2ps   VEX_Vcvtpd2ps_xmm_ymmm256,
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
