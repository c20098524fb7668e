//! The vector extensions of x86-64 that code is generated for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    /// Sixteen vectors of 256 bits. A mask is a vector with all ones for true.
    Avx2,
    /// Thirty-two vectors of 512 bits, and eight mask registers with a bit for each lane.
    Avx512,
}

impl Extension {
    /// The 32-bit words in a vector.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Avx2 => 8,
            Self::Avx512 => 16,
        }
    }

    pub fn vector_bytes(self) -> i32 {
        4 * self.lanes() as i32
    }

    /// Whether this processor, and the system, let generated code use it.
    pub fn is_supported(self) -> bool {
        match self {
            Self::Avx2 => {
                is_x86_feature_detected!("avx2")
                    && is_x86_feature_detected!("bmi2")
                    && is_x86_feature_detected!("fma")
            }
            Self::Avx512 => {
                Self::Avx2.is_supported()
                    && is_x86_feature_detected!("avx512f")
                    && is_x86_feature_detected!("avx512dq")
                    && is_x86_feature_detected!("avx512bw")
                    && is_x86_feature_detected!("avx512vl")
            }
        }
    }
}
