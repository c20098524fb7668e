//! A chunk as each of the IR's types, and the arithmetic that vector units lack.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, i32x16, mask32x16, mask64x8, u32x16, u64x8};

use crate::math;

pub type U<S> = u32x16<S>;
pub type I<S> = i32x16<S>;
pub type F<S> = f32x16<S>;
pub type B<S> = mask32x16<S>;

/// `F64`s. In registers their low and high halves are apart, so that all lanes have one width.
#[derive(Clone, Copy)]
pub struct D<S: Simd> {
    pub even: f64x8<S>,
    pub odd: f64x8<S>,
}

/// A type whose values fill `N` registers.
pub trait Typed<S: Simd, const N: usize>: Sized {
    fn from_words(words: [U<S>; N]) -> Self;
    fn to_words(self) -> [U<S>; N];

    /// Reads a value at `*next`, and moves that past it.
    #[inline(always)]
    fn take(words: &[U<S>], next: &mut usize) -> Self {
        *next += N;
        Self::from_words(*words[..*next].last_chunk().expect("the slice has N words"))
    }
}

macro_rules! same_bits {
    ($($ty:ident)*) => {$(
        impl<S: Simd> Typed<S, 1> for $ty<S> {
            #[inline(always)]
            fn from_words([words]: [U<S>; 1]) -> Self {
                words.bitcast()
            }

            #[inline(always)]
            fn to_words(self) -> [U<S>; 1] {
                [self.bitcast()]
            }
        }
    )*};
}

same_bits!(U I F);

impl<S: Simd> Typed<S, 1> for B<S> {
    #[inline(always)]
    fn from_words([words]: [U<S>; 1]) -> Self {
        Self::from_vector(words.bitcast())
    }

    #[inline(always)]
    fn to_words(self) -> [U<S>; 1] {
        [self.to_vector().bitcast()]
    }
}

/// Swaps the high halves of one vector with the low halves of another. It is its own inverse, and
/// unlike an interleaving it moves nothing between 64-bit lanes.
#[inline(always)]
fn transpose<S: Simd>(a: u64x8<S>, b: u64x8<S>) -> (u64x8<S>, u64x8<S>) {
    const LOW: u64 = u32::MAX as u64;
    ((a & LOW) | (b << 32), (a >> 32) | (b & !LOW))
}

impl<S: Simd> Typed<S, 2> for D<S> {
    #[inline(always)]
    fn from_words([low, high]: [U<S>; 2]) -> Self {
        let (even, odd) = transpose(low.bitcast(), high.bitcast());
        Self { even: even.bitcast(), odd: odd.bitcast() }
    }

    #[inline(always)]
    fn to_words(self) -> [U<S>; 2] {
        let (low, high) = transpose(self.even.bitcast(), self.odd.bitcast());
        [low.bitcast(), high.bitcast()]
    }
}

/// Evaluates an expression for the even and for the odd lanes of some [`D`]s.
macro_rules! halves {
    ($($name:ident),* => $body:expr) => {
        ({ $(let $name = $name.even;)* $body }, { $(let $name = $name.odd;)* $body })
    };
}

/// An arithmetic expression of [`D`]s.
macro_rules! double {
    ($($expression:tt)*) => {{
        let (even, odd) = halves!($($expression)*);
        D { even, odd }
    }};
}

pub(super) use {double, halves};

/// A condition on [`D`]s.
#[inline(always)]
pub fn condition<S: Simd>((even, odd): (mask64x8<S>, mask64x8<S>)) -> B<S> {
    B::from_vector(transpose(even.to_vector().bitcast(), odd.to_vector().bitcast()).0.bitcast())
}

const TWO_31: f64 = (1u64 << 31) as f64;
const TWO_32: f64 = (1u64 << 32) as f64;
/// From here on the unit in an `f64`'s last place is 1.
const TWO_52: f64 = (1u64 << 52) as f64;

impl<S: Simd> D<S> {
    #[inline(always)]
    pub fn from_u32(a: U<S>) -> Self {
        let biased = Self::from_words([a, U::splat(a.simd, (TWO_52.to_bits() >> 32) as u32)]);
        double!(biased => biased - TWO_52)
    }

    #[inline(always)]
    pub fn from_i32(a: U<S>) -> Self {
        let biased = Self::from_u32(a ^ (1 << 31));
        double!(biased => biased - TWO_31)
    }

    #[inline(always)]
    pub fn from_f32(a: F<S>) -> Self {
        let (even, odd) = a.unzip_low(a).split().0.combine(a.unzip_high(a).split().0).widen();
        Self { even, odd }
    }

    #[inline(always)]
    pub fn to_f32(self) -> F<S> {
        let (even, odd) = self.even.narrow(self.odd).split();
        even.zip_low(odd).combine(even.zip_high(odd))
    }

    #[inline(always)]
    pub fn to_i32(self) -> U<S> {
        let a = self;
        let fits = condition(halves!(a => a.abs().simd_lt(TWO_31)));
        fits.select(double!(a => a.trunc()).nearest_integer(), U::splat(a.even.simd, 1 << 31))
    }

    #[inline(always)]
    pub fn to_u32(self) -> U<S> {
        let a = self;
        let fits = condition(halves!(a => a.simd_gt(0.0) & a.simd_lt(TWO_32)));
        fits.select(double!(a => a.trunc()).nearest_integer(), U::splat(a.even.simd, 0))
    }

    /// The low 32 bits of the nearest integer, for magnitudes below 2^51.
    #[inline(always)]
    fn nearest_integer(self) -> U<S> {
        let a = self;
        double!(a => a + 1.5 * TWO_52).to_words()[0]
    }
}

/// Calls a [math function](crate::math) in each lane.
#[inline(always)]
pub fn call_each<S: Simd>(function: u32, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    let function = math::function(function);
    let each = |lane: usize| f64::from_bits(function(a[lane].to_bits(), b[lane].to_bits()));
    f64x8::load_array(a.simd, std::array::from_fn(each))
}

/// Where the two orders of comparing disagree, the operands are zeros or one is NaN, and joining
/// their bits gives -0 or NaN.
#[inline(always)]
pub fn min<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    V::from_bits(a.simd_lt(b).select(a, b).to_bits() | b.simd_lt(a).select(b, a).to_bits())
}

#[inline(always)]
pub fn max<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    -min(-a, -b)
}

#[inline(always)]
pub fn raise_to<S: Simd>(a: F<S>, least: F<S>) -> F<S> {
    a.simd_le(least).select(least, a)
}

#[inline(always)]
pub fn lower_to<S: Simd>(a: F<S>, most: F<S>) -> F<S> {
    most.simd_le(a).select(most, a)
}

#[inline(always)]
pub fn f32_to_i32<S: Simd>(a: F<S>) -> I<S> {
    a.abs().simd_lt(TWO_31 as f32).select(a.to_int(), I::splat(a.simd, i32::MIN))
}

#[inline(always)]
pub fn f32_to_u32<S: Simd>(a: F<S>) -> U<S> {
    (a.simd_gt(0.0) & a.simd_lt(TWO_32 as f32)).select(a, F::splat(a.simd, 0.0)).to_int()
}

/// `(a + 1/2) / b` is at least `1 / 2b` from a whole number, and the roundings move it by less than
/// `2^-18 / b`, so its floor is exact. A uniform divisor's reciprocal is computed once a block.
#[inline(always)]
pub fn divide_u32<S: Simd>(a: U<S>, b: U<S>) -> U<S> {
    let (n, d) = (D::from_u32(a), D::from_u32(b));
    let quotient = double!(n, d => (n + 0.5) * d.recip() - 0.5).nearest_integer();
    b.simd_eq(0).select(b, quotient)
}

#[inline(always)]
pub fn divide_i32<S: Simd>(a: I<S>, b: I<S>) -> I<S> {
    let sign = (a ^ b) >> 31;
    (divide_u32(a.abs().bitcast(), b.abs().bitcast()).bitcast::<I<S>>() ^ sign) - sign
}

/// The remainders, if no dividend is negative or as much as three times its divisor, as is so for
/// an index that wraps around.
#[inline(always)]
pub fn small_remainder<S: Simd>(a: U<S>, b: U<S>) -> Option<U<S>> {
    let once = a.min(a - b);
    let twice = once.min(once - b);
    let signs = (a | b).bitcast::<I<S>>();
    (twice.simd_lt(b) & signs.simd_ge(0)).all_true().then_some(twice)
}

/// What to add to a dividend so that an arithmetic shift rounds toward zero.
#[inline(always)]
pub fn shift_bias<S: Simd>(a: I<S>, power_of_two: I<S>) -> I<S> {
    (a >> 31) & (power_of_two - 1)
}

/// Each lane's position in its chunk.
#[inline(always)]
pub fn iota<S: Simd>(simd: S) -> U<S> {
    U::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}
