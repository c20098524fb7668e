//! Written by `scripts/coefficients.py`. Polynomials start with their constant term, and their
//! errors are relative.

#![allow(clippy::approx_constant, reason = "a fit lands near the constant it stands for")]

/// `sin x = x + x³ P(x²)` from 0.0 to 0.79, within 4.2e-09.
pub const SIN: [f32; 3] = [-0.16666654, 0.008332106, -0.00019507846];

/// `cos x = 1 + x² P(x²)` from 0.0 to 0.79, within 1.3e-10.
pub const COS: [f32; 4] = [-0.5, 0.041666646, -0.0013887304, 2.4431201e-05];

/// `tan x = x + x³ P(x²)` from 0.0 to 0.787, within 1.3e-09.
pub const TAN: [f32; 7] =
    [0.3333335, 0.1333267, 0.054059975, 0.021279376, 0.010847776, 6.98057e-05, 0.004387829];

/// `asin x = x + x³ P(x²)` from 0.0 to 0.5, within 4.9e-09.
pub const ASIN: [f32; 5] = [0.16666752, 0.074953094, 0.04546915, 0.024184778, 0.042158306];

/// `atan x = x + x³ P(x²)` from 0.0 to 1.0, within 2.7e-09.
pub const ATAN: [f32; 9] = [
    -0.333333,
    0.1999853,
    -0.14264014,
    0.10950861,
    -0.08399208,
    0.05787887,
    -0.031093534,
    0.010866271,
    -0.0017821442,
];

/// `sinh x = x + x³ P(x²)` from 0.0 to 1.0, within 3.0e-10.
pub const SINH: [f32; 4] = [0.16666667, 0.0083333105, 0.00019842896, 2.7822132e-06];

/// `tanh x = x + x³ P(x²)` from 0.0 to 0.625, within 4.5e-09.
pub const TANH: [f32; 5] = [-0.3333328, 0.13331406, -0.053736515, 0.020628167, -0.005692296];

/// `eˣ - 1 = x + x² P(x)` from -0.347 to 0.347, within 1.4e-08.
pub const EXPM1: [f32; 5] = [0.49999997, 0.16666546, 0.041667435, 0.008366259, 0.0013870647];

/// `2ˣ = 1 + x P(x)` from -0.5 to 0.5, within 3.0e-09.
pub const EXP2: [f32; 6] =
    [0.6931472, 0.24022648, 0.0555036, 0.009618506, 0.0013390806, 0.00015326464];

/// `2 atanh x = 2x + x³ P(x²)` from 0.0 to 0.172, within 8.1e-10.
pub const LOG: [f32; 3] = [0.66666776, 0.39977583, 0.2987083];

/// `2 atanh x / ln 2 = x P(x²)` from 0.0 to 0.172, within 4.2e-12.
pub const LOG2_WIDE: [f64; 5] = [
    2.8853900817900957,
    0.961796673325313,
    0.5770835884553541,
    0.4116724943369822,
    0.3407345026151676,
];

/// `∛x = P(x)` from 1.0 to 8.0, within 5.2e-03.
pub const CBRT: [f32; 4] = [0.6816839, 0.36452818, -0.043310136, 0.0023132218];

/// π/2 as a sum, whose leading terms have 9 bits.
pub const HALF_PI_COARSE: [f32; 3] = [1.5703125, 0.00048351288, 3.1391647e-07];

/// π/2 as a sum, whose leading terms have 13 bits.
pub const HALF_PI_FINE: [f32; 4] = [1.5705566, 0.00023967028, 1.5890691e-08, 2.563344e-12];

/// 2π as a sum, whose leading terms have 12 bits.
pub const TURN: [f32; 2] = [6.28125, 0.0019353072];

/// ln 2 as a sum, whose leading terms have 15 bits.
pub const LN_2: [f32; 2] = [0.69314575, 1.4286068e-06];

/// log₁₀ 2 as a sum, whose leading terms have 15 bits.
pub const LOG10_2: [f32; 2] = [0.3010254, 4.605039e-06];

/// The digits of 1/2π after the point, in base 4096.
pub const INVERSE_TURN: [i16; 22] = [
    652, -415, -583, 913, 85, -1409, 157, 1524, 2005, -713, 1795, 1753, -1450, 1615, 270, 1040,
    2041, 1113, -337, 1967, -234, -1938,
];
