//! Copies a block's results to the outputs.

use fearless_simd::prelude::*;
use percell_core::backend::Target;
use percell_core::data::Element;

use super::mask::Chunk;
use super::registers::{Registers, Words};
use super::vectors::{F, I, U};
use crate::portable::bytecode::{CHUNK, Operand};

/// The cells of a target that a block's lanes go to.
#[derive(Clone, Copy)]
pub struct Cells {
    pub first: usize,
    pub spacing: usize,
}

#[inline(always)]
pub fn write<S: Simd>(
    simd: S,
    registers: &Registers<'_>,
    components: &[Operand],
    target: &mut Target<'_>,
    cells: Cells,
) {
    match (target.element(), components) {
        (Element::U8, &[r, g, b, a]) => {
            pixels(simd, registers, [r, g, b, a], target.bytes(), cells)
        }
        (Element::F64, _) => doubles(simd, registers, components, target.bytes(), cells),
        (_, &[a]) => words(simd, registers, [a], target, cells),
        (_, &[a, b]) => words(simd, registers, [a, b], target, cells),
        (_, &[a, b, c]) => words(simd, registers, [a, b, c], target, cells),
        (_, &[a, b, c, d]) => words(simd, registers, [a, b, c, d], target, cells),
        _ => unreachable!("an output has one to four components"),
    }
}

/// Writes floats or 32-bit integers.
fn words<S: Simd, const N: usize>(
    simd: S,
    registers: &Registers<'_>,
    components: [Operand; N],
    target: &mut Target<'_>,
    cells: Cells,
) {
    let is_float = target.element() == Element::F32;
    let target = bytemuck::cast_slice_mut::<u8, u32>(target.bytes()).as_chunks_mut::<N>().0;
    simd.vectorize(
        #[inline(always)]
        move || {
            registers.read(
                simd,
                components,
                #[inline(always)]
                |chunk, components| {
                    let mut words: [Words; N] = [[0; CHUNK]; N];
                    for (words, component) in words.iter_mut().zip(components) {
                        let float = component.bitcast::<F<S>>();
                        let nan = U::splat(simd, f32::NAN.to_bits());
                        let canonical = float.simd_eq(float).select(component, nan);
                        *words = *if is_float { canonical } else { component };
                    }
                    cells.set(target, chunk, |lane| words.each_ref().map(|it| it[lane]));
                },
            );
        },
    );
}

/// Writes doubles, each of which has two of `words`.
fn doubles<S: Simd>(
    simd: S,
    registers: &Registers<'_>,
    words: &[Operand],
    target: &mut [u8],
    Cells { first, spacing }: Cells,
) {
    let (target, components) = (target.as_chunks_mut::<8>().0, words.as_chunks::<2>().0);
    for (at, &halves) in components.iter().enumerate() {
        let cells =
            Cells { first: first * components.len() + at, spacing: spacing * components.len() };
        simd.vectorize(
            #[inline(always)]
            || {
                registers.read(
                    simd,
                    halves,
                    #[inline(always)]
                    |chunk, [low, high]| {
                        cells.set(target, chunk, |lane| {
                            let number =
                                f64::from_bits(u64::from(high[lane]) << 32 | u64::from(low[lane]));
                            if number.is_nan() { f64::NAN } else { number }.to_le_bytes()
                        });
                    },
                );
            },
        );
    }
}

fn pixels<S: Simd>(
    simd: S,
    registers: &Registers<'_>,
    channels: [Operand; 4],
    target: &mut [u8],
    cells: Cells,
) {
    let target = target.as_chunks_mut::<4>().0;
    simd.vectorize(
        #[inline(always)]
        move || {
            registers.read(
                simd,
                channels,
                #[inline(always)]
                |chunk, channels| {
                    let mut packed = I::splat(simd, 0);
                    for channel in channels.into_iter().rev() {
                        packed = (packed << 8) | channel.bitcast::<F<S>>().to_int::<I<S>>();
                    }
                    cells.set(target, chunk, |lane| packed[lane].to_le_bytes());
                },
            );
        },
    );
}

impl Cells {
    /// Sets the cells of a chunk whose first few lanes are active.
    #[inline(always)]
    fn set<T>(self, target: &mut [T], chunk: Chunk, cell: impl Fn(usize) -> T) {
        let target = &mut target[self.first + chunk.first * self.spacing..];
        let lanes = chunk.active.trailing_ones() as usize;
        match target.first_chunk_mut::<CHUNK>() {
            Some(whole) if lanes == CHUNK && self.spacing == 1 => {
                whole.iter_mut().enumerate().for_each(|(lane, to)| *to = cell(lane));
            }
            _ => (0..lanes).for_each(|lane| target[lane * self.spacing] = cell(lane)),
        }
    }
}
