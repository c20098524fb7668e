//! A block's registers, slots and masks. This is all of the tier's unsafe code.
//!
//! A step's result may replace its operand, and a register may show an input in place of its own
//! memory, so registers are raw pointers. Two invariants, which nothing outside this file can break,
//! make every access sound whatever the plan says:
//!
//! 1. Both pointers of every [`View`] are valid for `self.padded` words: `own` to read and write,
//!    `shown` to read.
//! 2. Every [`Chunk`] in a mask has `first + CHUNK <= self.padded`.

#![expect(unsafe_code)]

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};

use crate::portable::plan::{CHUNK, Operand, Plan, Register, Slot};

/// A chunk of a register.
pub type Words = [u32; CHUNK];

/// In place of a bit set that says which operands are scalars: look at run time.
pub const ANY: u8 = u8::MAX;

/// A chunk with at least one active lane.
#[derive(Clone, Copy, Default)]
pub struct Chunk {
    /// Its first lane.
    pub first: u32,
    /// A bit for each active lane, from the lowest.
    pub active: u32,
}

#[derive(Clone, Copy)]
struct View {
    own: *mut u32,
    /// What reading the register gives: `own`, or part of an input.
    shown: *const u32,
}

/// Memory that outlives a run, so that the next needn't allocate or clear any.
#[derive(Default)]
pub struct Memory {
    words: Vec<u32>,
    views: Vec<View>,
    slots: Vec<u64>,
    chunks: Vec<Chunk>,
    outer_masks: Vec<Range<usize>>,
}

pub struct Registers<'a> {
    views: &'a mut [View],
    slots: &'a mut [u64],
    /// The masks, one after another.
    chunks: &'a mut [Chunk],
    mask: Range<usize>,
    outer_masks: &'a mut Vec<Range<usize>>,
    /// The words that each register owns.
    capacity: usize,
    /// The block's lanes, rounded up to whole chunks.
    padded: usize,
}

/// The first `count` items of a vector, which grows if it has to.
pub fn at_least<T: Clone + Default>(items: &mut Vec<T>, count: usize) -> &mut [T] {
    if items.len() < count {
        items.resize(count, T::default());
    }
    &mut items[..count]
}

impl Memory {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..]) + size_of_val(&self.slots[..])
    }
}

impl<'a> Registers<'a> {
    /// Room for blocks of up to `lanes`. Registers and slots start with whatever was left in them.
    pub fn new(memory: &'a mut Memory, plan: &Plan, lanes: usize) -> Self {
        let capacity = lanes.next_multiple_of(CHUNK);
        // A pitch of 4 KB would make a load wait for an unrelated store to the same offset.
        let pitch = capacity + CHUNK;
        let words = at_least(&mut memory.words, plan.registers * pitch + CHUNK);
        let aligned = words.as_ptr().align_offset(size_of::<Words>()).min(CHUNK);
        memory.views.clear();
        memory.views.extend(words[aligned..].chunks_exact_mut(pitch).map(|words| {
            let own = words.as_mut_ptr();
            View { own, shown: own }
        }));
        Self {
            views: &mut memory.views,
            slots: at_least(&mut memory.slots, plan.slots),
            chunks: at_least(&mut memory.chunks, plan.masks * capacity / CHUNK),
            mask: 0..0,
            outer_masks: &mut memory.outer_masks,
            capacity,
            padded: 0,
        }
    }

    /// Starts a block with this many lanes, all active.
    pub fn start(&mut self, lanes: usize) {
        assert!(lanes <= self.capacity);
        self.padded = lanes.next_multiple_of(CHUNK);
        self.views.iter_mut().for_each(|view| view.shown = view.own);
        self.outer_masks.clear();
        self.mask = 0..self.padded / CHUNK;
        for (chunk, first) in self.chunks.iter_mut().zip((0..lanes).step_by(CHUNK)) {
            *chunk = Chunk { first: first as u32, active: (1 << CHUNK.min(lanes - first)) - 1 };
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> u64 {
        self.slots[slot.0 as usize]
    }

    #[inline(always)]
    pub fn word(&self, slot: Slot) -> u32 {
        self.get(slot) as u32
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, bits: u64) {
        self.slots[slot.0 as usize] = bits;
    }

    #[inline(always)]
    pub fn swap(&mut self, a: Register, b: Register) {
        self.views.swap(a.0 as usize, b.0 as usize);
    }

    /// Makes a register read as the start of `words`, with no copy, unless they are too few.
    #[inline(always)]
    pub fn show(&mut self, register: Register, words: &'a [u32]) -> bool {
        let fits = words.len() >= self.padded;
        if fits {
            self.views[register.0 as usize].shown = words.as_ptr();
        }
        fits
    }

    /// The chunks that have active lanes, in order.
    #[inline(always)]
    pub fn mask(&self) -> &[Chunk] {
        &self.chunks[self.mask.clone()]
    }

    /// Calls `visit` with the operands' contents in each chunk of the mask.
    #[inline(always)]
    pub fn read<S: Simd, const N: usize>(
        &self,
        simd: S,
        from: [Operand; N],
        mut visit: impl FnMut(Chunk, [u32x16<S>; N]),
    ) {
        let reader = Reader::<S, N, ANY>::new(simd, self, from);
        for &chunk in self.mask() {
            // SAFETY: the chunk is from the mask.
            visit(chunk, unsafe { reader.read(chunk) });
        }
    }

    /// Sets each chunk of the mask in `to` to a function of the operands' contents there.
    ///
    /// `SCALARS` has a bit for each operand that is a scalar, or is [`ANY`].
    #[inline(always)]
    pub fn map<S: Simd, const N: usize, const M: usize, const SCALARS: u8>(
        &mut self,
        simd: S,
        to: [Register; M],
        from: [Operand; N],
        mut function: impl FnMut(Chunk, [u32x16<S>; N]) -> [u32x16<S>; M],
    ) {
        let reader = Reader::<S, N, SCALARS>::new(simd, self, from);
        let to = to.map(|it| self.claim(it));
        for &chunk in self.mask() {
            // SAFETY: the chunk is from the mask.
            let results = function(chunk, unsafe { reader.read(chunk) });
            for i in 0..M {
                // SAFETY: the two invariants; no reference to a register exists.
                unsafe { to[i].add(chunk.first as usize).cast::<Words>().write(*results[i]) };
            }
        }
    }

    /// Like [`Self::map`], for a function that writes its result lane by lane.
    #[inline(always)]
    pub fn fill<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        to: Register,
        from: [Operand; N],
        mut function: impl FnMut(Chunk, [u32x16<S>; N], &mut Words),
    ) {
        let reader = Reader::<S, N, ANY>::new(simd, self, from);
        let to = self.claim(to);
        for &chunk in self.mask() {
            // SAFETY: the chunk is from the mask.
            let operands = unsafe { reader.read(chunk) };
            // SAFETY: the two invariants. The operands are copies, and `function` can't reach `self`,
            // so this is the only way to that memory while it runs.
            function(chunk, operands, unsafe { &mut *to.add(chunk.first as usize).cast() });
        }
    }

    #[inline(always)]
    fn claim(&mut self, register: Register) -> *mut u32 {
        let view = &mut self.views[register.0 as usize];
        view.shown = view.own;
        view.own
    }

    /// Pushes a copy of the mask.
    pub fn enter(&mut self) {
        self.chunks.copy_within(self.mask.clone(), self.mask.end);
        self.push(self.mask.end..self.mask.end + self.mask.len());
    }

    /// Pushes the mask of the active lanes whose condition is `when`, if there are any.
    #[inline(always)]
    pub fn narrow<S: Simd>(&mut self, simd: S, condition: Register, when: bool) -> bool {
        let reader = Reader::<S, 1, 0>::new(simd, self, [Operand::Vector(condition)]);
        let flip = if when { 0 } else { u32::MAX };
        let (outer, inner) = self.chunks.split_at_mut(self.mask.end);
        let mut count = 0;
        for &chunk in &outer[self.mask.start..] {
            // SAFETY: the chunk is from the mask.
            let active = chunk.active & (bits(unsafe { reader.read(chunk) }[0]) ^ flip);
            inner[count] = Chunk { active, ..chunk };
            count += usize::from(active != 0);
        }
        self.push(self.mask.end..self.mask.end + count)
    }

    /// Moves the lanes in which either condition is false to a new mask, if there are any.
    #[inline(always)]
    pub fn retire<S: Simd>(&mut self, simd: S, stay: Register, all_stay: u32) -> bool {
        let reader = Reader::<S, 1, 0>::new(simd, self, [Operand::Vector(stay)]);
        let Range { start, end } = self.mask;
        let (staying, leaving) = self.chunks[start..].split_at_mut(end - start);
        let (mut stayed, mut left) = (0, 0);
        for i in 0..staying.len() {
            let chunk = staying[i];
            // SAFETY: the chunk is from the mask.
            let active = chunk.active & all_stay & bits(unsafe { reader.read(chunk) }[0]);
            staying[stayed] = Chunk { active, ..chunk };
            stayed += usize::from(active != 0);
            leaving[left] = Chunk { active: chunk.active ^ active, ..chunk };
            left += usize::from(active != chunk.active);
        }
        self.mask.end = start + stayed;
        self.push(end..end + left)
    }

    #[inline(always)]
    fn push(&mut self, mask: Range<usize>) -> bool {
        let any = !mask.is_empty();
        if any {
            self.outer_masks.push(std::mem::replace(&mut self.mask, mask));
        }
        any
    }

    /// Pops a mask.
    #[inline(always)]
    pub fn widen(&mut self) {
        self.mask = self.outer_masks.pop().expect("a mask was pushed");
    }
}

/// A bit for each lane of a condition, from the lowest.
#[inline(always)]
pub fn bits<S: Simd>(condition: u32x16<S>) -> u32 {
    mask32x16::from_vector(condition.bitcast()).to_bitmask() as u32
}

/// Reads operands chunk by chunk.
struct Reader<S: Simd, const N: usize, const SCALARS: u8> {
    simd: S,
    /// Null for a scalar.
    vectors: [*const u32; N],
    scalars: [u32x16<S>; N],
}

impl<S: Simd, const N: usize, const SCALARS: u8> Reader<S, N, SCALARS> {
    #[inline(always)]
    fn new(simd: S, registers: &Registers<'_>, operands: [Operand; N]) -> Self {
        let (mut vectors, mut scalars) = ([std::ptr::null(); N], [u32x16::splat(simd, 0); N]);
        for i in 0..N {
            let is_scalar = matches!(operands[i], Operand::Scalar(_));
            assert!(SCALARS == ANY || is_scalar == (SCALARS >> i & 1 == 1));
            match operands[i] {
                Operand::Scalar(slot) => scalars[i] = u32x16::splat(simd, registers.word(slot)),
                Operand::Vector(register) => {
                    vectors[i] = registers.views[register.0 as usize].shown
                }
            }
        }
        Self { simd, vectors, scalars }
    }

    /// # Safety
    ///
    /// The chunk must be from a mask of the block for which the reader was made.
    #[inline(always)]
    unsafe fn read(&self, chunk: Chunk) -> [u32x16<S>; N] {
        let mut values = self.scalars;
        for (i, (value, vector)) in values.iter_mut().zip(&self.vectors).enumerate() {
            if if SCALARS == ANY { !vector.is_null() } else { SCALARS >> i & 1 == 0 } {
                // SAFETY: the two invariants, and `new` saw that this operand is a register.
                let words = unsafe { vector.add(chunk.first as usize).cast::<Words>().read() };
                *value = u32x16::load_array(self.simd, words);
            }
        }
        values
    }
}
