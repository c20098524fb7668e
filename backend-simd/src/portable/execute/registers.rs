//! A block's registers, slots and masks. This is all of the tier's unsafe code.
//!
//! A result may replace its operand, and a register may show an input in place of its own memory,
//! so registers are raw pointers. Two invariants, which only this file and `Mask` could break, make
//! every access sound whatever the bytecode says:
//!
//! 1. Both pointers of every [`View`] are valid for `self.padded` words: `own` to read and write,
//!    `shown` to read.
//! 2. Every mask is a part of the block's lanes, so its chunks end at or before `self.padded`.

#![expect(unsafe_code)]

use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use super::mask::{Chunk, EVERY_CHUNK, LaneBits, Mask, bits};

use crate::portable::bytecode::{Bytecode, CHUNK, MAX_LANES, Operand, Register, Slot};

/// A chunk of a register.
pub type Words = [u32; CHUNK];

/// As the bit set of scalar operands, this says that they are known only at run time.
pub const ANY: u8 = u8::MAX;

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
    outer_masks: Vec<Mask>,
}

pub struct Registers<'a> {
    views: &'a mut [View],
    slots: &'a mut [u64],
    mask: Mask,
    outer_masks: &'a mut Vec<Mask>,
    /// The words that each register owns.
    capacity: usize,
    /// The block's lanes.
    lanes: usize,
    /// The same, rounded up to whole chunks.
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
    /// Registers for blocks of up to `lanes`. They and the slots start with whatever was left in
    /// them.
    pub fn new(memory: &'a mut Memory, bytecode: &Bytecode, lanes: usize) -> Self {
        let capacity = lanes.next_multiple_of(CHUNK);
        // A pitch of 4 KB would make a load wait for an unrelated store to the same offset.
        let pitch = capacity + CHUNK;
        let words = at_least(&mut memory.words, bytecode.registers * pitch + CHUNK);
        let aligned = words.as_ptr().align_offset(size_of::<Words>()).min(CHUNK);
        memory.views.clear();
        memory.views.extend(words[aligned..].chunks_exact_mut(pitch).map(|words| {
            let own = words.as_mut_ptr();
            View { own, shown: own }
        }));
        Self {
            views: &mut memory.views,
            slots: at_least(&mut memory.slots, bytecode.slots),
            mask: Mask::default(),
            outer_masks: &mut memory.outer_masks,
            capacity,
            lanes: 0,
            padded: 0,
        }
    }

    /// Starts a block with this many lanes, all active.
    pub fn start(&mut self, lanes: usize) {
        assert!(lanes <= self.capacity);
        self.padded = lanes.next_multiple_of(CHUNK);
        self.views.iter_mut().for_each(|view| view.shown = view.own);
        if lanes != self.lanes || !self.outer_masks.is_empty() {
            self.outer_masks.clear();
            (self.lanes, self.mask) = (lanes, Mask::first(lanes));
        }
    }

    #[inline(always)]
    pub fn lanes(&self) -> usize {
        self.lanes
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

    /// What a register holds, in every chunk.
    #[inline(always)]
    pub fn contents(&self, register: Register) -> &[Words] {
        let words = self.views[register.0 as usize].shown;
        // SAFETY: the first invariant; writing to a register needs `&mut self`.
        unsafe { std::slice::from_raw_parts(words.cast(), self.padded / CHUNK) }
    }

    /// The same, to change. A register that shows an input gets a copy first.
    pub fn contents_mut(&mut self, register: Register) -> &mut [Words] {
        let View { own, shown } = self.views[register.0 as usize];
        if shown != own {
            // SAFETY: the first invariant.
            unsafe { own.copy_from(shown, self.padded) };
        }
        // SAFETY: the first invariant; nothing else can reach a register while `self` is borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.claim(register).cast(), self.padded / CHUNK) }
    }

    /// Makes the mask the first `count` lanes.
    pub fn activate_first(&mut self, count: usize) {
        assert!(count <= self.lanes);
        self.mask = Mask::first(count);
    }

    #[inline(always)]
    pub fn mask(&self) -> &Mask {
        &self.mask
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
        self.mask.for_each_chunk(
            EVERY_CHUNK,
            #[inline(always)]
            |chunk| {
                // SAFETY: the chunk is from the mask.
                visit(chunk, unsafe { reader.read(chunk) });
            },
        );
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
        self.mask.for_each_chunk(
            EVERY_CHUNK,
            #[inline(always)]
            |chunk| {
                // SAFETY: the chunk is from the mask.
                let results = function(chunk, unsafe { reader.read(chunk) });
                for i in 0..M {
                    // SAFETY: the two invariants; no reference to a register exists.
                    unsafe { to[i].add(chunk.first).cast::<Words>().write(*results[i]) };
                }
            },
        );
    }

    /// Like [`Self::map`], for some chunks, and a function that writes its result lane by lane.
    #[inline(always)]
    pub fn fill<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        to: Register,
        from: [Operand; N],
        among: u64,
        mut function: impl FnMut(Chunk, [u32x16<S>; N], &mut Words),
    ) {
        let reader = Reader::<S, N, ANY>::new(simd, self, from);
        let to = self.claim(to);
        self.mask.for_each_chunk(
            among,
            #[inline(always)]
            |chunk| {
                // SAFETY: the chunk is from the mask.
                let operands = unsafe { reader.read(chunk) };
                // SAFETY: the two invariants. The operands are copies, and `function` can't reach
                // `self`, so this is the only way to that memory while it runs.
                function(chunk, operands, unsafe { &mut *to.add(chunk.first).cast() });
            },
        );
    }

    #[inline(always)]
    fn claim(&mut self, register: Register) -> *mut u32 {
        let view = &mut self.views[register.0 as usize];
        view.shown = view.own;
        view.own
    }

    /// Pushes a copy of the mask.
    #[inline(always)]
    pub fn enter(&mut self) {
        self.outer_masks.push(self.mask);
    }

    /// Pushes the mask of the active lanes whose condition is `when`, if there are any.
    #[inline(always)]
    pub fn narrow<S: Simd>(&mut self, simd: S, condition: Register, when: bool) -> bool {
        let (lanes, any) = self.test(simd, condition, when);
        if any {
            self.enter();
            self.mask = self.mask.filter(simd, &lanes, when);
        }
        any
    }

    /// Moves the lanes in which either condition is false to a new mask, if there are any.
    #[inline(always)]
    pub fn retire<S: Simd>(&mut self, simd: S, stay: Register, all_stay: bool) -> bool {
        let (lanes, any) = if all_stay { self.test(simd, stay, false) } else { ([0; _], true) };
        if any {
            self.outer_masks.push(self.mask.filter(simd, &lanes, true));
            self.mask = self.mask.filter(simd, &lanes, false);
        }
        any
    }

    /// Pops a mask.
    #[inline(always)]
    pub fn widen(&mut self) {
        self.mask = self.outer_masks.pop().expect("a mask was pushed");
    }

    /// A condition's bits, and whether it is `when` in any active lane.
    #[inline(always)]
    fn test<S: Simd>(&self, simd: S, condition: Register, when: bool) -> (LaneBits, bool) {
        let reader = Reader::<S, 1, 0>::new(simd, self, [Operand::Vector(condition)]);
        let (mut lanes, mut found) = ([0; _], 0);
        let flip = if when { 0 } else { u16::MAX };
        self.mask.for_each_chunk(
            EVERY_CHUNK,
            #[inline(always)]
            |chunk| {
                // SAFETY: the chunk is from the mask.
                let bits = bits(unsafe { reader.read(chunk) }[0]);
                lanes[chunk.first % MAX_LANES / CHUNK] = bits;
                found |= chunk.active & (bits ^ flip);
            },
        );
        (lanes, found != 0)
    }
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
                let words = unsafe { vector.add(chunk.first).cast::<Words>().read() };
                *value = u32x16::load_array(self.simd, words);
            }
        }
        values
    }
}
