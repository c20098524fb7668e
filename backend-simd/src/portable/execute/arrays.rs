//! Reads inputs and tables, checking bounds once a block where the indices allow.

use std::ops::Range;

use fearless_simd::prelude::*;
use percell_core::data::{Elements, MAX_RANK};
use percell_core::ir::unasked;

use super::elements::{element, look_up, read_evenly};
use super::mask::first_chunks;
use super::registers::{Registers, Words};
use super::transpose::TransposeCache;
use super::vectors::{U, iota};
use crate::portable::bytecode::{CHUNK, Gather, Operand, Register, Slot, Strided};

/// An offset at which no array has an element.
const OUTSIDE: u32 = u32::MAX;

/// An input or a table.
pub struct Array<'a> {
    /// Any 32-bit elements are `U32`s here.
    elements: Elements<'a>,
    rank: usize,
    dimensions: [Dimension; MAX_RANK],
}

#[derive(Clone, Copy, Default)]
struct Dimension {
    length: u32,
    /// How many elements apart its neighbours are.
    stride: u32,
}

/// The first lane and the slope of an index for each dimension.
type Ramps = [(u32, u32); MAX_RANK];

/// The evenly spaced part of a load.
struct Walk {
    first: isize,
    stride: isize,
    /// The lanes that are in bounds and read `first + stride * lane`. Others may be too.
    lanes: Range<usize>,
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
            _ => unasked(),
        }
    };
}

impl<'a> Array<'a> {
    pub fn new(elements: Elements<'a>, shape: &[usize]) -> Self {
        let elements = match elements {
            Elements::I32(values) => Elements::U32(bytemuck::cast_slice(values)),
            Elements::F32(values) => Elements::U32(bytemuck::cast_slice(values)),
            other => other,
        };
        let (mut dimensions, mut stride) = ([Dimension::default(); MAX_RANK], 1);
        for (dimension, &length) in dimensions.iter_mut().zip(shape).rev() {
            *dimension = Dimension { length: length as u32, stride };
            stride *= dimension.length;
        }
        Self { elements, rank: shape.len(), dimensions }
    }

    /// The low (0) or high (1) word of each of its doubles.
    pub fn word_of_doubles(&self, word: usize) -> Self {
        let words: &[u32] = bytemuck::cast_slice(self.elements.bytes());
        let dimensions = self.dimensions.map(|it| Dimension { stride: 2 * it.stride, ..it });
        Self { elements: Elements::U32(words.get(word..).unwrap_or_default()), dimensions, ..*self }
    }

    /// What the indices of the dimensions from `first` on add to an offset, if they are in bounds.
    #[inline(always)]
    fn offset(&self, registers: &Registers<'_>, first: usize, indices: &[Slot]) -> Option<u32> {
        let mut offset = 0;
        for (dimension, &index) in self.dimensions[first..].iter().zip(indices) {
            let index = Some(registers.word(index)).filter(|&it| it < dimension.length)?;
            offset += index * dimension.stride;
        }
        Some(offset)
    }

    #[inline(always)]
    pub fn load_scalar(&self, registers: &Registers<'_>, indices: &[Slot]) -> u32 {
        match (self.offset(registers, 0, indices), self.elements) {
            (None, _) => 0,
            (Some(offset), Elements::U32(words)) => element(words, offset as usize),
            (Some(offset), _) => self.element(offset as usize),
        }
    }

    #[inline(never)]
    fn element(&self, offset: usize) -> u32 {
        with_slice!(self, slice => element(slice, offset))
    }

    #[inline(always)]
    pub fn load_row<S: Simd>(
        &self,
        simd: S,
        registers: &mut Registers<'a>,
        to: Register,
        indices: &[Slot],
    ) {
        let (last, lanes) = (indices.len() - 1, registers.lanes());
        if let (Some(first), Elements::U32(words)) =
            (self.offset(registers, 0, indices), self.elements)
            && self.dimensions[last].stride == 1
            && registers.word(indices[last]) + lanes as u32 <= self.dimensions[last].length
            && registers.show(to, &words[first as usize..])
        {
            return;
        }
        let mut ramps = Ramps::default();
        for (dimension, &index) in indices.iter().enumerate() {
            ramps[dimension] = (registers.word(index), u32::from(dimension == last));
        }
        self.copy_affine(simd, registers, to, &ramps, &self.walk(&ramps, lanes));
    }

    #[inline(never)]
    pub fn load_strided<S: Simd>(
        &self,
        simd: S,
        registers: &mut Registers<'a>,
        load: &Strided,
        transpose_caches: &mut [TransposeCache],
    ) {
        let (mut ramps, lanes) = (Ramps::default(), registers.lanes());
        for (pair, ramp) in ramps.iter_mut().zip(&load.indices) {
            *pair = (registers.word(ramp.first), registers.word(ramp.slope));
        }
        let walk = self.walk(&ramps, lanes);
        if self.show(registers, load.to, &walk) {
            return;
        }
        if let (Some(transpose_cache), Elements::U32(words)) = (load.transpose_cache, self.elements)
            && walk.lanes == Walk::EVERY_LANE
            && walk.stride >= CHUNK as isize
        {
            let column = (walk.first as usize, walk.stride as usize, lanes);
            if transpose_caches[transpose_cache as usize]
                .load(simd, registers, load.to, words, column)
            {
                return;
            }
        }
        self.copy_affine(simd, registers, load.to, &ramps, &walk);
    }

    #[inline(never)]
    pub fn gather<S: Simd>(&self, simd: S, registers: &mut Registers<'a>, load: &Gather) {
        let (after, lanes) = (self.rank - load.inner.len(), registers.lanes());
        let spanned = &self.dimensions[load.outer.len()..after];
        let base =
            self.offset(registers, 0, &load.outer).zip(self.offset(registers, after, &load.inner));
        let (base, length) = base.map_or((0, 0), |(outer, inner)| {
            (outer + inner, spanned.iter().map(|it| it.length).product())
        });
        let dimension = Dimension { length, stride: self.dimensions[after - 1].stride };

        let [start, end] =
            [load.affine.start, load.affine.end].map(|it| registers.get(it) as usize);
        let end = if end >= lanes { usize::MAX } else { end };
        let mut walk = Walk { first: base as isize, stride: 0, lanes: start..end };
        let ramp = load.affine.ramp;
        walk.add(dimension, (registers.word(ramp.first), registers.word(ramp.slope)), lanes);
        if self.show(registers, load.to, &walk) {
            return;
        }
        // These chunks go first, since the result may replace the index.
        let (index, rest) = ([Operand::Vector(load.index)], !walk.chunks());
        simd.vectorize(
            #[inline(always)]
            || {
                registers.fill(
                    simd,
                    load.to,
                    index,
                    rest,
                    #[inline(always)]
                    |_, [index], to| {
                        let outside = U::splat(simd, OUTSIDE);
                        *to =
                            *index.simd_lt(length).select(index * dimension.stride + base, outside);
                        self.look_up(to);
                    },
                );
            },
        );
        self.copy_walk(simd, registers, load.to, &walk);
    }

    #[inline(always)]
    fn walk(&self, ramps: &Ramps, lanes: usize) -> Walk {
        let mut walk = Walk { first: 0, stride: 0, lanes: Walk::EVERY_LANE };
        for (&dimension, &ramp) in self.dimensions[..self.rank].iter().zip(ramps) {
            walk.add(dimension, ramp, lanes);
        }
        walk
    }

    /// Does a load with no copy, if it is contiguous.
    #[inline(always)]
    fn show(&self, registers: &mut Registers<'a>, to: Register, walk: &Walk) -> bool {
        let Elements::U32(words) = self.elements else { return false };
        walk.stride == 1
            && walk.lanes == Walk::EVERY_LANE
            && registers.show(to, &words[walk.first as usize..])
    }

    #[inline(never)]
    fn copy_affine<S: Simd>(
        &self,
        simd: S,
        registers: &mut Registers<'_>,
        to: Register,
        ramps: &Ramps,
        walk: &Walk,
    ) {
        self.copy_walk(simd, registers, to, walk);
        if !registers.mask().has_any(!walk.chunks()) {
            return;
        }
        simd.vectorize(
            #[inline(always)]
            || {
                registers.fill(
                    simd,
                    to,
                    [],
                    !walk.chunks(),
                    #[inline(always)]
                    |chunk, [], to| {
                        let (lanes, outside) =
                            (iota(simd) + chunk.first as u32, U::splat(simd, OUTSIDE));
                        let (mut offsets, mut misses) = (U::splat(simd, 0), U::splat(simd, 0));
                        for (dimension, &(first, slope)) in
                            self.dimensions[..self.rank].iter().zip(ramps)
                        {
                            let index = lanes * slope + first;
                            offsets += index * dimension.stride;
                            misses = index.simd_lt(dimension.length).select(misses, outside);
                        }
                        *to = *(offsets | misses);
                        self.look_up(to);
                    },
                );
            },
        );
    }

    #[inline(always)]
    fn copy_walk<S: Simd>(
        &self,
        simd: S,
        registers: &mut Registers<'_>,
        to: Register,
        walk: &Walk,
    ) {
        let (chunks, offsets) = (walk.chunks(), (walk.first as usize, walk.stride));
        with_slice!(self, slice => read_evenly(simd, registers, to, chunks, slice, offsets));
    }

    #[inline(always)]
    fn look_up(&self, offsets: &mut Words) {
        with_slice!(self, slice => look_up(slice, offsets));
    }
}

impl Walk {
    /// This includes the lanes past the end of a block, since what they read doesn't matter.
    const EVERY_LANE: Range<usize> = 0..usize::MAX;

    /// Adds a dimension's affine index.
    #[inline(always)]
    fn add(&mut self, dimension: Dimension, (first, slope): (u32, u32), lanes: usize) {
        let [first, slope] = [first, slope].map(|it| i64::from(it.cast_signed()));
        let (last, length) = (first + slope * (lanes as i64 - 1), dimension.length.into());
        if !(0..length).contains(&first) || !(0..length).contains(&last) {
            let inside = lanes_inside(first, slope, length);
            self.lanes = self.lanes.start.max(inside.start)..self.lanes.end.min(inside.end);
        }
        self.first = self.first.wrapping_add((first * i64::from(dimension.stride)) as isize);
        self.stride = self.stride.wrapping_add((slope * i64::from(dimension.stride)) as isize);
    }

    /// A bit for each chunk that is wholly part of the walk.
    #[inline(always)]
    fn chunks(&self) -> u64 {
        first_chunks(self.lanes.end / CHUNK) & !first_chunks(self.lanes.start.div_ceil(CHUNK))
    }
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
