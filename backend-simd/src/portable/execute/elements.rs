//! Reads a chunk from a slice of any element type. An offset past its end reads 0.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::registers::{Registers, Words};
use super::vectors::U;
use crate::portable::bytecode::{CHUNK, Register};

/// A way to store elements.
pub trait Stored: Copy {
    /// The bits of the value that loading it gives.
    fn word(self) -> u32;

    /// Every fourth element, such as one channel of some pixels.
    #[inline(always)]
    fn every_fourth<S: Simd>(simd: S, window: &[Self; 4 * CHUNK], to: &mut Words) {
        every_nth(simd, window, to);
    }
}

macro_rules! stored {
    ($($ty:ty),*) => {$(
        impl Stored for $ty {
            #[inline(always)]
            fn word(self) -> u32 {
                self as u32
            }
        }
    )*};
}

stored!(i8, i16, u16, u32);

impl Stored for f64 {
    #[inline(always)]
    fn word(self) -> u32 {
        (self as f32).to_bits()
    }
}

impl Stored for u8 {
    #[inline(always)]
    fn word(self) -> u32 {
        self.into()
    }

    #[inline(always)]
    fn every_fourth<S: Simd>(simd: S, window: &[u8; 4 * CHUNK], to: &mut Words) {
        *to = *(u8x64::load_array_ref(simd, window).bitcast::<U<S>>() & 0xff);
    }
}

#[inline(always)]
pub fn element<T: Stored>(slice: &[T], offset: usize) -> u32 {
    slice.get(offset).map_or(0, |it| it.word())
}

/// A fixed stride lets the compiler use whole vectors.
#[inline(always)]
fn every_nth<S, T: Stored, const LENGTH: usize>(_: S, window: &[T; LENGTH], to: &mut Words) {
    let mut words = [0; CHUNK];
    for (lane, word) in words.iter_mut().enumerate() {
        *word = window[lane * (LENGTH / CHUNK)].word();
    }
    *to = words;
}

/// Sets some chunks of a register to the elements at `first + stride * lane`.
#[inline(never)]
pub fn read_evenly<S: Simd, T: Stored>(
    simd: S,
    registers: &mut Registers<'_>,
    to: Register,
    among: u64,
    slice: &[T],
    (first, stride): (usize, isize),
) {
    macro_rules! each_chunk {
        (|$first:ident, $words:ident| $read:expr) => {
            simd.vectorize(
                #[inline(always)]
                move || {
                    registers.fill(
                        simd,
                        to,
                        [],
                        among,
                        #[inline(always)]
                        |chunk, [], $words| {
                            let $first = first
                                .wrapping_add_signed(stride.wrapping_mul(chunk.first as isize));
                            $read
                        },
                    );
                },
            )
        };
    }
    macro_rules! each_window {
        ($read:expr) => {
            each_chunk!(|first, words| match slice.get(first..).and_then(<[T]>::first_chunk) {
                Some(window) => $read(simd, window, words),
                None => read_spaced(slice, first, stride, words),
            })
        };
    }
    match stride {
        0 => each_chunk!(|first, words| *words = [element(slice, first); CHUNK]),
        1 => each_window!(every_nth::<S, T, CHUNK>),
        2 => each_window!(every_nth::<S, T, { 2 * CHUNK }>),
        3 => each_window!(every_nth::<S, T, { 3 * CHUNK }>),
        4 => each_window!(T::every_fourth),
        _ => each_chunk!(|first, words| read_spaced(slice, first, stride, words)),
    }
}

#[inline(never)]
fn read_spaced<T: Stored>(slice: &[T], mut offset: usize, stride: isize, to: &mut Words) {
    for word in to {
        *word = element(slice, offset);
        offset = offset.wrapping_add_signed(stride);
    }
}

/// Replaces each offset with the element there.
#[inline(never)]
pub fn look_up<T: Stored>(slice: &[T], offsets: &mut Words) {
    offsets.iter_mut().for_each(|word| *word = element(slice, *word as usize));
}
