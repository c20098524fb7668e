//! Reads inputs and tables.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use percell_core::data::{Elements, MAX_RANK};

use super::registers::{Registers, Words};
use super::tile::Tile;
use super::vectors::{U, iota};
use crate::portable::plan::{CHUNK, Gather, Operand, Slot, Strided};

/// An offset at which no array has an element.
const OUTSIDE: u32 = u32::MAX;

/// An input or a table.
pub struct Array<'a> {
    /// Any 32-bit elements are `U32`s here.
    elements: Elements<'a>,
    rank: usize,
    lengths: [u32; MAX_RANK],
    /// How many elements apart the neighbours in each dimension are.
    strides: [u32; MAX_RANK],
}

/// A way to store elements.
trait Stored: Copy {
    /// The bits of the value that loading it gives.
    fn word(self) -> u32;

    /// Every fourth element, such as one channel of some pixels.
    #[inline(always)]
    fn every_fourth<S: Simd>(_: S, window: &[Self; 4 * CHUNK], to: &mut Words) {
        *to = std::array::from_fn(|lane| window[4 * lane].word());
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

/// Evaluates an expression of an array's slice, whatever its elements are.
macro_rules! with_slice {
    ($array:expr, $slice:ident => $body:expr) => {
        match $array.elements {
            Elements::U32($slice) => $body,
            Elements::I8($slice) => $body,
            Elements::U8($slice) => $body,
            Elements::I16($slice) => $body,
            Elements::U16($slice) => $body,
            Elements::F64($slice) => $body,
            Elements::I32(_) | Elements::F32(_) => unreachable!("these are held as words"),
        }
    };
}

/// Where the lanes of a [`Strided`] load read.
struct Walk {
    first: isize,
    stride: isize,
    /// Lanes whose indices are all in bounds. Only their offsets are `first + stride * lane`.
    inside: Range<usize>,
}

impl<'a> Array<'a> {
    pub fn new(elements: Elements<'a>, shape: &[usize]) -> Self {
        let elements = match elements {
            Elements::I32(values) => Elements::U32(bytemuck::cast_slice(values)),
            Elements::F32(values) => Elements::U32(bytemuck::cast_slice(values)),
            other => other,
        };
        let (mut lengths, mut strides, mut stride) = ([0; MAX_RANK], [0; MAX_RANK], 1);
        for (dimension, &length) in shape.iter().enumerate().rev() {
            (lengths[dimension], strides[dimension]) = (length as u32, stride);
            stride *= length as u32;
        }
        Self { elements, rank: shape.len(), lengths, strides }
    }

    /// What the indices of the dimensions from `first` on add to an offset, if they are in bounds.
    #[inline(always)]
    fn offset(&self, registers: &Registers<'_>, first: usize, indices: &[Slot]) -> Option<u32> {
        let mut offset = 0;
        for (dimension, &index) in (first..MAX_RANK).zip(indices) {
            let index = Some(registers.word(index)).filter(|&it| it < self.lengths[dimension])?;
            offset += index * self.strides[dimension];
        }
        Some(offset)
    }

    #[inline(always)]
    pub fn load_scalar(&self, registers: &Registers<'_>, indices: &[Slot]) -> u32 {
        let Some(offset) = self.offset(registers, 0, indices) else { return 0 };
        with_slice!(self, slice => element(slice, offset as usize))
    }

    #[inline(always)]
    pub fn load_strided<S: Simd>(
        &self,
        simd: S,
        registers: &mut Registers<'a>,
        lanes: usize,
        load: &Strided,
        tiles: &mut [Tile],
    ) {
        let walk = self.walk(registers, lanes, load);
        if let Elements::U32(words) = self.elements
            && walk.inside.len() == lanes
        {
            let (first, stride) = (walk.first as usize, walk.stride as usize);
            if stride == 1 && registers.show(load.to, &words[first..]) {
                return;
            }
            if let Some(tile) = load.tile.map(|it| &mut tiles[it as usize])
                && walk.stride >= CHUNK as isize
                && tile.load(simd, registers, load.to, words, (first, stride, lanes))
            {
                return;
            }
        }
        with_slice!(self, slice => self.copy_strided(simd, registers, slice, lanes, load, walk));
    }

    #[inline(always)]
    fn walk(&self, registers: &Registers<'_>, lanes: usize, load: &Strided) -> Walk {
        let mut walk = Walk { first: 0, stride: 0, inside: 0..lanes };
        for (ramp, (&length, &stride)) in
            load.indices.iter().zip(self.lengths.iter().zip(&self.strides))
        {
            let [first, slope] = [ramp.first, ramp.slope].map(|it| registers.word(it) as i32);
            let last = i64::from(first) + i64::from(slope) * (lanes as i64 - 1);
            if first as u32 >= length || last as u64 >= length.into() {
                let inside = lanes_inside(first.into(), slope.into(), length.into());
                walk.inside = walk.inside.start.max(inside.start)..walk.inside.end.min(inside.end);
            }
            walk.first = walk.first.wrapping_add((first as isize).wrapping_mul(stride as isize));
            walk.stride = walk.stride.wrapping_add((slope as isize).wrapping_mul(stride as isize));
        }
        walk
    }

    #[inline(never)]
    fn copy_strided<S: Simd, T: Stored>(
        &self,
        simd: S,
        registers: &mut Registers<'_>,
        slice: &[T],
        lanes: usize,
        load: &Strided,
        Walk { first, stride, inside }: Walk,
    ) {
        let mut ramps = [(0, 0); MAX_RANK];
        for (pair, ramp) in ramps.iter_mut().zip(&load.indices) {
            *pair = (registers.word(ramp.first), registers.word(ramp.slope));
        }
        let end = if inside.end == lanes { usize::MAX } else { inside.end };
        simd.vectorize(
            #[inline(always)]
            move || {
                registers.fill(
                    simd,
                    load.to,
                    [],
                    #[inline(always)]
                    |chunk, [], to| {
                        let lane = chunk.first as usize;
                        if inside.start <= lane && lane + CHUNK <= end {
                            let first = first.wrapping_add(stride.wrapping_mul(lane as isize));
                            return read_evenly(simd, slice, first as usize, stride, to);
                        }
                        let (lanes, outside) = (iota(simd) + chunk.first, U::splat(simd, OUTSIDE));
                        let (mut offsets, mut misses) = (U::splat(simd, 0), U::splat(simd, 0));
                        for (dimension, &(first, slope)) in ramps.iter().enumerate().take(self.rank)
                        {
                            let index = lanes * slope + first;
                            offsets += index * self.strides[dimension];
                            misses = index.simd_lt(self.lengths[dimension]).select(misses, outside);
                        }
                        read_each(slice, offsets | misses, to);
                    },
                );
            },
        );
    }

    #[inline(never)]
    pub fn gather<S: Simd>(&self, simd: S, registers: &mut Registers<'_>, load: &Gather) {
        let after = self.rank - load.inner.len();
        let stride = self.strides[after - 1];
        let (base, length) = match (
            self.offset(registers, 0, &load.outer),
            self.offset(registers, after, &load.inner),
        ) {
            (Some(outer), Some(inner)) => {
                (outer + inner, self.lengths[load.outer.len()..after].iter().product())
            }
            _ => (0, 0),
        };
        with_slice!(self, slice => gather(simd, registers, slice, load, [base, stride, length]));
    }
}

/// Reads `base + index * stride` where `index < length`.
#[inline(always)]
fn gather<S: Simd, T: Stored>(
    simd: S,
    registers: &mut Registers<'_>,
    slice: &[T],
    load: &Gather,
    [base, stride, length]: [u32; 3],
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let index = [Operand::Vector(load.index)];
            registers.fill(
                simd,
                load.to,
                index,
                #[inline(always)]
                |_, [index], to| {
                    // Clamped and wrapped indices are evenly spaced in all but a few chunks.
                    let (first, slope) = (index[0], index[1].wrapping_sub(index[0]));
                    let inside = index.simd_lt(length);
                    if (inside & index.simd_eq(iota(simd) * slope + first)).all_true() {
                        let step = (slope as i32 as isize).wrapping_mul(stride as isize);
                        read_evenly(simd, slice, (base + first * stride) as usize, step, to);
                    } else {
                        read_each(
                            slice,
                            inside.select(index * stride + base, U::splat(simd, OUTSIDE)),
                            to,
                        );
                    }
                },
            );
        },
    );
}

/// The lanes in which `0 <= first + slope * lane < length`.
fn lanes_inside(first: i64, slope: i64, length: i64) -> Range<usize> {
    let (first, slope) = if slope < 0 { (length - 1 - first, -slope) } else { (first, slope) };
    let reaching = |index: i64| match ((index - first).max(0) as usize, slope as usize) {
        (distance, 1) => distance,
        (distance, slope) => distance.div_ceil(slope),
    };
    if slope == 0 { 0..0 } else { reaching(0)..reaching(length) }
}

#[inline(always)]
fn element<T: Stored>(slice: &[T], offset: usize) -> u32 {
    slice.get(offset).map_or(0, |it| it.word())
}

#[inline(always)]
fn read_evenly<S: Simd, T: Stored>(
    simd: S,
    slice: &[T],
    first: usize,
    stride: isize,
    to: &mut Words,
) {
    let rest = slice.get(first..).unwrap_or_default();
    if stride == 1
        && let Some(window) = rest.first_chunk::<CHUNK>()
    {
        *to = std::array::from_fn(|lane| window[lane].word());
    } else if stride == 4
        && let Some(window) = rest.first_chunk()
    {
        T::every_fourth(simd, window, to);
    } else if stride == 0 {
        *to = [element(slice, first); CHUNK];
    } else {
        for (lane, to) in to.iter_mut().enumerate() {
            *to = element(slice, first.wrapping_add_signed(stride.wrapping_mul(lane as isize)));
        }
    }
}

#[inline(always)]
fn read_each<S: Simd, T: Stored>(slice: &[T], offsets: U<S>, to: &mut Words) {
    // Loading each offset from memory is cheaper than extracting it from a vector.
    *to = *offsets;
    for word in std::hint::black_box(to) {
        *word = element(slice, *word as usize);
    }
}
