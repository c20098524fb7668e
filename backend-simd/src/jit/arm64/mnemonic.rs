//! The instructions that are used, with their encodings.
//!
//! Each is one word with its registers in the same places, so a table is all that it takes. dynasm
//! encodes them too, but its licence (MPL) would put conditions on every app that links percell.

/// Each row is a name, the word with zeros for operands, its assembly, and any immediate's field. In
/// the assembly `D`, `N`, `M` and `A` are registers, and `I` is the immediate. `C` is an immediate
/// that is a condition, and `K` is a condition in the place of `D`.
macro_rules! mnemonics {
    ($($name:ident $word:literal $assembly:literal $($field:ident $arguments:tt)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Mnemonic {
            $($name,)*
        }

        const ENCODINGS: &[(u32, &[Field])] = &[$(($word, &[$(Field::$field $arguments)?]),)*];

        #[cfg(test)]
        const ASSEMBLY: &[(Mnemonic, &str)] = &[$((Mnemonic::$name, $assembly),)*];
    };
}

mnemonics! {
    // General registers.
    AddW           0x0b00_0000 "add wD, wN, wM";
    SubW           0x4b00_0000 "sub wD, wN, wM";
    SubsW          0x6b00_0000 "subs wD, wN, wM";
    MulW           0x1b00_7c00 "mul wD, wN, wM";
    AndW           0x0a00_0000 "and wD, wN, wM";
    OrrW           0x2a00_0000 "orr wD, wN, wM";
    EorW           0x4a00_0000 "eor wD, wN, wM";
    LslW           0x1ac0_2000 "lsl wD, wN, wM";
    LsrW           0x1ac0_2400 "lsr wD, wN, wM";
    AsrW           0x1ac0_2800 "asr wD, wN, wM";
    AddImmediateW  0x1100_0000 "add wD, wN, #I"                unsigned(10, 12, 1);
    SubImmediateW  0x5100_0000 "sub wD, wN, #I"                unsigned(10, 12, 1);
    SubsImmediateW 0x7100_0000 "subs wD, wN, #I"               unsigned(10, 12, 1);
    AddImmediateX  0x9100_0000 "add xD, xN, #I"                unsigned(10, 12, 1);
    SubImmediateX  0xd100_0000 "sub xD, xN, #I"                unsigned(10, 12, 1);
    AddExtended    0x8b20_c000 "add xD, xN, wM, sxtw #I"       up_to(10, 4);
    Smaddl         0x9b20_0000 "smaddl xD, wN, wM, xA";
    AddUnsigned    0x8b20_4000 "add xD, xN, wM";
    Umull          0x9ba0_7c00 "umull xD, wN, wM";
    LsrImmediateX  0xd340_fc00 "lsr xD, xN, #I"                unsigned(16, 6, 1);
    MovX           0xaa00_03e0 "mov xD, xM";
    Movz           0x5280_0000 "mov wD, #I"                    unsigned(5, 16, 1);
    Movn           0x1280_0000 "mov wD, #I"                    inverted(5, 16);
    MovkHigh       0x72a0_0000 "movk wD, #I, lsl #16"          unsigned(5, 16, 1);
    Csel           0x9a80_0000 "csel xD, xN, xM, C"            up_to(12, 13);

    // Branches.
    B              0x1400_0000 "b $I"                          signed(0, 26, 4);
    Bl             0x9400_0000 "bl $I"                         signed(0, 26, 4);
    BIf            0x5400_0000 "b.K $I"                        signed(5, 19, 4);
    Cbz            0xb400_0000 "cbz xD, $I"                    signed(5, 19, 4);
    Cbnz           0xb500_0000 "cbnz xD, $I"                   signed(5, 19, 4);
    Adr            0x1000_0000 "adr xD, $I"                    signed(5, 19, 4);
    Blr            0xd63f_0000 "blr xN";
    Ret            0xd65f_03c0 "ret";

    // Memory.
    LdrX           0xf940_0000 "ldr xD, [xN, #I]"              unsigned(10, 12, 8);
    StrX           0xf900_0000 "str xD, [xN, #I]"              unsigned(10, 12, 8);
    LdpX           0xa940_0000 "ldp xD, xA, [xN, #I]"          signed(15, 7, 8);
    StpX           0xa900_0000 "stp xD, xA, [xN, #I]"          signed(15, 7, 8);
    LdpD           0x6d40_0000 "ldp dD, dA, [xN, #I]"          signed(15, 7, 8);
    StpD           0x6d00_0000 "stp dD, dA, [xN, #I]"          signed(15, 7, 8);
    LdpQ           0xad40_0000 "ldp qD, qA, [xN, #I]"          signed(15, 7, 16);
    StpQ           0xad00_0000 "stp qD, qA, [xN, #I]"          signed(15, 7, 16);
    LdrB           0x3d40_0000 "ldr bD, [xN, #I]"              unsigned(10, 12, 1);
    LdrH           0x7d40_0000 "ldr hD, [xN, #I]"              unsigned(10, 12, 2);
    LdrS           0xbd40_0000 "ldr sD, [xN, #I]"              unsigned(10, 12, 4);
    LdrD           0xfd40_0000 "ldr dD, [xN, #I]"              unsigned(10, 12, 8);
    LdrQ           0x3dc0_0000 "ldr qD, [xN, #I]"              unsigned(10, 12, 16);
    StrQ           0x3d80_0000 "str qD, [xN, #I]"              unsigned(10, 12, 16);
    LdurB          0x3c40_0000 "ldur bD, [xN, #I]"             signed(12, 9, 1);
    LdurH          0x7c40_0000 "ldur hD, [xN, #I]"             signed(12, 9, 1);
    LdurS          0xbc40_0000 "ldur sD, [xN, #I]"             signed(12, 9, 1);
    LdurD          0xfc40_0000 "ldur dD, [xN, #I]"             signed(12, 9, 1);
    LdurQ          0x3cc0_0000 "ldur qD, [xN, #I]"             signed(12, 9, 1);
    SturQ          0x3c80_0000 "stur qD, [xN, #I]"             signed(12, 9, 1);
    LdrIndexedB    0x3c60_4800 "ldr bD, [xN, wM, uxtw]";
    LdrIndexedH    0x7c60_5800 "ldr hD, [xN, wM, uxtw #1]";
    LdrIndexedS    0xbc60_5800 "ldr sD, [xN, wM, uxtw #2]";
    LdrIndexedD    0xfc60_5800 "ldr dD, [xN, wM, uxtw #3]";
    StrIndexedS    0xbc20_5800 "str sD, [xN, wM, uxtw #2]";

    // Moves and shuffles.
    Umov           0x0e04_3c00 "mov wD, vN.s[I]"               unsigned(19, 2, 1);
    FmovX          0x9e66_0000 "fmov xD, dN";
    Dup            0x4e04_0c00 "dup vD.4s, wN";
    DupLane        0x4e04_0400 "mov vD.4s, vN.s[I]"            unsigned(19, 2, 1);
    Zip1           0x4e80_3800 "zip1 vD.4s, vN.4s, vM.4s";
    Zip2           0x4e80_7800 "zip2 vD.4s, vN.4s, vM.4s";
    Zip1D          0x4ec0_3800 "zip1 vD.2d, vN.2d, vM.2d";
    Zip2D          0x4ec0_7800 "zip2 vD.2d, vN.2d, vM.2d";
    Uzp1           0x4e80_1800 "uzp1 vD.4s, vN.4s, vM.4s";
    Uzp2           0x4e80_5800 "uzp2 vD.4s, vN.4s, vM.4s";
    Trn1           0x4e80_2800 "trn1 vD.4s, vN.4s, vM.4s";
    Trn2           0x4e80_6800 "trn2 vD.4s, vN.4s, vM.4s";
    Rev64          0x4ea0_0800 "rev64 vD.4s, vN.4s";
    Tbl            0x4e00_0000 "tbl vD.16b, {vN.16b}, vM.16b";

    // Bits.
    And            0x4e20_1c00 "and vD.16b, vN.16b, vM.16b";
    Bic            0x4e60_1c00 "bic vD.16b, vN.16b, vM.16b";
    Orr            0x4ea0_1c00 "orr vD.16b, vN.16b, vM.16b";
    Eor            0x6e20_1c00 "eor vD.16b, vN.16b, vM.16b";
    Mvn            0x6e20_5800 "mvn vD.16b, vN.16b";
    Bsl            0x6e60_1c00 "bsl vD.16b, vN.16b, vM.16b";
    Bit            0x6ea0_1c00 "bit vD.16b, vN.16b, vM.16b";
    Bif            0x6ee0_1c00 "bif vD.16b, vN.16b, vM.16b";
    Shl            0x4f20_5400 "shl vD.4s, vN.4s, #I"          unsigned(16, 5, 1);
    Sshr           0x4f20_0400 "sshr vD.4s, vN.4s, #I"         right_shift();
    Ushr           0x6f20_0400 "ushr vD.4s, vN.4s, #I"         right_shift();
    Sshl           0x4ea0_4400 "sshl vD.4s, vN.4s, vM.4s";
    Ushl           0x6ea0_4400 "ushl vD.4s, vN.4s, vM.4s";

    // Integers.
    Add            0x4ea0_8400 "add vD.4s, vN.4s, vM.4s";
    Sub            0x6ea0_8400 "sub vD.4s, vN.4s, vM.4s";
    Mul            0x4ea0_9c00 "mul vD.4s, vN.4s, vM.4s";
    Neg            0x6ea0_b800 "neg vD.4s, vN.4s";
    Abs            0x4ea0_b800 "abs vD.4s, vN.4s";
    Smin           0x4ea0_6c00 "smin vD.4s, vN.4s, vM.4s";
    Smax           0x4ea0_6400 "smax vD.4s, vN.4s, vM.4s";
    Umin           0x6ea0_6c00 "umin vD.4s, vN.4s, vM.4s";
    Umax           0x6ea0_6400 "umax vD.4s, vN.4s, vM.4s";
    Umaxp          0x6ea0_a400 "umaxp vD.4s, vN.4s, vM.4s";
    Uminv          0x6eb1_a800 "uminv sD, vN.4s";
    Cmeq           0x6ea0_8c00 "cmeq vD.4s, vN.4s, vM.4s";
    Cmgt           0x4ea0_3400 "cmgt vD.4s, vN.4s, vM.4s";
    Cmge           0x4ea0_3c00 "cmge vD.4s, vN.4s, vM.4s";
    Cmhi           0x6ea0_3400 "cmhi vD.4s, vN.4s, vM.4s";
    Cmhs           0x6ea0_3c00 "cmhs vD.4s, vN.4s, vM.4s";
    SxtlB          0x0f08_a400 "sshll vD.8h, vN.8b, #0";
    UxtlB          0x2f08_a400 "ushll vD.8h, vN.8b, #0";
    SxtlH          0x0f10_a400 "sshll vD.4s, vN.4h, #0";
    UxtlH          0x2f10_a400 "ushll vD.4s, vN.4h, #0";
    Sxtl           0x0f20_a400 "sshll vD.2d, vN.2s, #0";
    Uxtl           0x2f20_a400 "ushll vD.2d, vN.2s, #0";
    Sxtl2          0x4f20_a400 "sshll2 vD.2d, vN.4s, #0";
    Uxtl2          0x6f20_a400 "ushll2 vD.2d, vN.4s, #0";

    // Floats.
    Fadd           0x4e20_d400 "fadd vD.4s, vN.4s, vM.4s";
    FaddD          0x4e60_d400 "fadd vD.2d, vN.2d, vM.2d";
    Fsub           0x4ea0_d400 "fsub vD.4s, vN.4s, vM.4s";
    FsubD          0x4ee0_d400 "fsub vD.2d, vN.2d, vM.2d";
    Fmul           0x6e20_dc00 "fmul vD.4s, vN.4s, vM.4s";
    FmulD          0x6e60_dc00 "fmul vD.2d, vN.2d, vM.2d";
    Fdiv           0x6e20_fc00 "fdiv vD.4s, vN.4s, vM.4s";
    FdivD          0x6e60_fc00 "fdiv vD.2d, vN.2d, vM.2d";
    Fmin           0x4ea0_f400 "fmin vD.4s, vN.4s, vM.4s";
    FminD          0x4ee0_f400 "fmin vD.2d, vN.2d, vM.2d";
    Fmax           0x4e20_f400 "fmax vD.4s, vN.4s, vM.4s";
    FmaxD          0x4e60_f400 "fmax vD.2d, vN.2d, vM.2d";
    Fneg           0x6ea0_f800 "fneg vD.4s, vN.4s";
    FnegD          0x6ee0_f800 "fneg vD.2d, vN.2d";
    Fabs           0x4ea0_f800 "fabs vD.4s, vN.4s";
    FabsD          0x4ee0_f800 "fabs vD.2d, vN.2d";
    Fsqrt          0x6ea1_f800 "fsqrt vD.4s, vN.4s";
    FsqrtD         0x6ee1_f800 "fsqrt vD.2d, vN.2d";
    Frintm         0x4e21_9800 "frintm vD.4s, vN.4s";
    FrintmD        0x4e61_9800 "frintm vD.2d, vN.2d";
    Frintp         0x4ea1_8800 "frintp vD.4s, vN.4s";
    FrintpD        0x4ee1_8800 "frintp vD.2d, vN.2d";
    Frintz         0x4ea1_9800 "frintz vD.4s, vN.4s";
    FrintzD        0x4ee1_9800 "frintz vD.2d, vN.2d";
    Fcmeq          0x4e20_e400 "fcmeq vD.4s, vN.4s, vM.4s";
    FcmeqD         0x4e60_e400 "fcmeq vD.2d, vN.2d, vM.2d";
    Fcmge          0x6e20_e400 "fcmge vD.4s, vN.4s, vM.4s";
    FcmgeD         0x6e60_e400 "fcmge vD.2d, vN.2d, vM.2d";
    Fcmgt          0x6ea0_e400 "fcmgt vD.4s, vN.4s, vM.4s";
    FcmgtD         0x6ee0_e400 "fcmgt vD.2d, vN.2d, vM.2d";
    Facgt          0x6ea0_ec00 "facgt vD.4s, vN.4s, vM.4s";
    FacgtD         0x6ee0_ec00 "facgt vD.2d, vN.2d, vM.2d";
    Scvtf          0x4e21_d800 "scvtf vD.4s, vN.4s";
    ScvtfD         0x4e61_d800 "scvtf vD.2d, vN.2d";
    Ucvtf          0x6e21_d800 "ucvtf vD.4s, vN.4s";
    UcvtfD         0x6e61_d800 "ucvtf vD.2d, vN.2d";
    Fcvtzs         0x4ea1_b800 "fcvtzs vD.4s, vN.4s";
    FcvtzsD        0x4ee1_b800 "fcvtzs vD.2d, vN.2d";
    Fcvtzu         0x6ea1_b800 "fcvtzu vD.4s, vN.4s";
    FcvtzuD        0x6ee1_b800 "fcvtzu vD.2d, vN.2d";
    Fmla           0x4e20_cc00 "fmla vD.4s, vN.4s, vM.4s";
    Fmls           0x4ea0_cc00 "fmls vD.4s, vN.4s, vM.4s";
    FmulByLane     0x4f80_9000 "fmul vD.4s, vN.4s, vM.s[0]";
    FmlaByLane     0x4f80_1000 "fmla vD.4s, vN.4s, vM.s[0]";
    FmlsByLane     0x4f80_5000 "fmls vD.4s, vN.4s, vM.s[0]";
    Fcvtl          0x0e61_7800 "fcvtl vD.2d, vN.2s";
    Fcvtl2         0x4e61_7800 "fcvtl2 vD.2d, vN.4s";
    Fcvtn          0x0e61_6800 "fcvtn vD.2s, vN.2d";
    Fcvtn2         0x4e61_6800 "fcvtn2 vD.4s, vN.2d";
}

/// Where an immediate goes, and which ones fit.
#[derive(Clone, Copy)]
struct Field {
    position: u32,
    bits: u32,
    min: i32,
    max: i32,
    /// The field holds the low bits of `immediate / scale + bias`.
    scale: i32,
    bias: i32,
}

impl Field {
    const fn unsigned(position: u32, bits: u32, scale: i32) -> Self {
        Self { position, bits, min: 0, max: ((1 << bits) - 1) * scale, scale, bias: 0 }
    }

    const fn signed(position: u32, bits: u32, scale: i32) -> Self {
        let half = scale << (bits - 1);
        Self { min: -half, max: half - scale, ..Self::unsigned(position, bits, scale) }
    }

    const fn up_to(position: u32, max: i32) -> Self {
        Self { max, ..Self::unsigned(position, max.ilog2() + 1, 1) }
    }

    /// It holds the inverse of a negative number's bits.
    const fn inverted(position: u32, bits: u32) -> Self {
        Self { position, bits, min: -(1 << bits), max: -1, scale: -1, bias: -1 }
    }

    /// It holds 32 less the count.
    const fn right_shift() -> Self {
        Self { position: 16, bits: 5, min: 1, max: 32, scale: -1, bias: 32 }
    }
}

impl Mnemonic {
    /// Whether it has a field that this immediate fits.
    pub fn takes(self, immediate: i32) -> bool {
        let fits = |it: &Field| (it.min..=it.max).contains(&immediate) && immediate % it.scale == 0;
        ENCODINGS[self as usize].1.iter().any(fits)
    }

    /// The instruction with the first few of the registers `D`, `N`, `M` and `A`, and no immediate yet.
    pub fn with_registers(self, registers: &[u8]) -> u32 {
        let fields = registers.iter().zip([0, 5, 16, 10]).map(|(&it, at)| u32::from(it) << at);
        fields.fold(ENCODINGS[self as usize].0, |word, field| word | field)
    }

    /// The bits that an immediate adds to the instruction, if it fits.
    pub fn immediate(self, immediate: i32) -> Option<u32> {
        let field = ENCODINGS[self as usize].1.first().filter(|_| self.takes(immediate))?;
        let number = (immediate / field.scale + field.bias) as u32;
        Some((number & ((1 << field.bits) - 1)) << field.position)
    }
}

#[cfg(test)]
mod tests {
    use yaxpeax_arch::{Decoder, U8Reader};
    use yaxpeax_arm::armv8::a64::InstDecoder;

    use super::*;

    const CONDITIONS: [&str; 14] =
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

    /// What a disassembler reads in a word, with every number in decimal.
    fn disassemble(word: u32) -> String {
        let text = InstDecoder::default().decode(&mut U8Reader::new(&word.to_le_bytes()));
        let text = text.map_or_else(|error| error.to_string(), |it| it.to_string());
        let mut pieces = text.split("0x");
        let first = pieces.next().unwrap().trim_end_matches('+').to_owned();
        pieces.fold(first, |text, piece| {
            let digits = piece.find(|it: char| !it.is_ascii_hexdigit()).unwrap_or(piece.len());
            let number = u64::from_str_radix(&piece[..digits], 16).unwrap() as i32;
            format!("{text}{number}{}", &piece[digits..])
        })
    }

    /// The ends of a field, a number inside it, and the same without 0, which assembly leaves out.
    fn immediates(field: &Field) -> Vec<i32> {
        let step = field.scale.abs();
        let inside = (field.min / step + field.max / step * 2) / 3 * step;
        [field.min, field.min + step, inside, field.max].into_iter().filter(|&it| it != 0).collect()
    }

    #[test]
    fn every_encoding_disassembles_to_its_assembly() {
        let mut wrong = Vec::new();
        for &(mnemonic, assembly) in ASSEMBLY {
            let fields = ENCODINGS[mnemonic as usize].1;
            let numbers = fields.first().map_or(vec![0], immediates);
            // Between them, the two sets have each bit of each register both set and clear.
            for (number, mut registers) in
                numbers.into_iter().flat_map(|it| [(it, [10, 21, 6, 25]), (it, [21, 10, 25, 6])])
            {
                let mut expected = assembly.replace('I', &number.to_string());
                if assembly.contains('C') {
                    expected = expected.replace('C', CONDITIONS[number as usize]);
                }
                if assembly.contains('K') {
                    registers[0] %= CONDITIONS.len() as u8;
                    expected = expected.replace('K', CONDITIONS[usize::from(registers[0])]);
                }
                for (name, register) in ['D', 'N', 'M', 'A'].into_iter().zip(&mut registers) {
                    expected = expected.replace(name, &register.to_string());
                    if !assembly.replace('K', "D").contains(name) {
                        *register = 0;
                    }
                }
                let immediate = mnemonic.immediate(number).unwrap_or(0);
                let found = disassemble(mnemonic.with_registers(&registers) | immediate);
                if found != expected {
                    wrong.push(format!("{mnemonic:?} is `{found}`, not `{expected}`"));
                }
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    #[test]
    fn an_immediate_that_does_not_fit_is_refused() {
        for (mnemonic, immediate) in [
            (Mnemonic::LdrQ, 8),
            (Mnemonic::LdrQ, -16),
            (Mnemonic::LdrQ, 65_536),
            (Mnemonic::LdurS, 256),
            (Mnemonic::BIf, 1 << 20),
            (Mnemonic::Sshr, 0),
            (Mnemonic::Add, 0),
        ] {
            assert_eq!(mnemonic.immediate(immediate), None, "{mnemonic:?}");
        }
    }
}
