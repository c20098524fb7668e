//! What a user can choose when backend `simd` opens.

use std::fmt;

/// An instruction set that `simd` can generate code for. All give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// x86-64 with AVX2, BMI2 and FMA.
    Avx2,
    /// x86-64 with those, and with AVX-512's subsets F, DQ, BW and VL.
    Avx512,
    /// WebAssembly with 128-bit vectors, in a build for `wasm32`.
    Simd128,
    /// ARM64 with its 128-bit vectors, on Linux, Android and macOS.
    Neon,
}

impl InstructionSet {
    /// Every one that a build like this may have, whether or not this processor has it.
    pub const ALL: &[Self] = if cfg!(target_arch = "wasm32") {
        &[Self::Simd128]
    } else if cfg!(target_arch = "aarch64") {
        &[Self::Neon]
    } else {
        &[Self::Avx2, Self::Avx512]
    };

    /// Its name in a device's report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
            Self::Simd128 => "SIMD128",
            Self::Neon => "NEON",
        }
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// When a kind of launch gets machine code of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub enum Eagerness {
    #[default]
    WhenItPays,
    Always,
    Never,
    /// As `Always`, and it takes this schedule wherever that is possible, however slow.
    Forcing(ScheduleKind),
}

/// A way to compute a launch other than with its own cells in the lanes of vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum ScheduleKind {
    Scalar,
    Reshaped,
    Compacted,
    Split,
    Packed,
}

impl ScheduleKind {
    pub const ALL: [Self; 5] =
        [Self::Scalar, Self::Reshaped, Self::Compacted, Self::Split, Self::Packed];
}

/// How to open `simd`. The default is the fastest tier that this machine allows.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) instruction_set: Option<InstructionSet>,
    pub(crate) eagerness: Eagerness,
}

impl Options {
    /// Generates code for this instruction set and no other, or fails.
    #[must_use]
    pub fn instruction_set(mut self, set: InstructionSet) -> Self {
        self.instruction_set = Some(set);
        self
    }

    /// For tests, so that small grids can take the same paths as large ones.
    #[doc(hidden)]
    #[must_use]
    pub fn eagerness(mut self, eagerness: Eagerness) -> Self {
        self.eagerness = eagerness;
        self
    }
}
