//! Loads and stores. Those that aren't of consecutive elements go lane by lane.

use std::array::from_fn;

use percell_core::data::Element;
use percell_core::ir::Comparison;
use smallvec::smallvec;

use super::NeonSelector;
use crate::jit::arm64::inst::{Access, Inst};
use crate::jit::arm64::mnemonic::Mnemonic::*;
use crate::jit::arm64::{LANES, VECTOR_BYTES};
use crate::jit::function::{Argument, Class, Relation, Test, Var};
use crate::jit::masks::VectorMasks;
use crate::jit::select::Pair;

/// An offset that no instruction holds is rounded to a multiple of this, so that its neighbours share
/// the sum. Every instruction holds what is left.
const OFFSET_UNIT: i32 = 256;
const EQUAL: Relation = Relation { op: Comparison::Equal, signed: false };
/// For `tbl`: the upper three bytes of a word are zeros.
const ZERO_EXTEND: u32 = 0xffff_ff00;

fn is_signed(element: Element) -> bool {
    matches!(element, Element::I8 | Element::I16)
}

impl NeonSelector {
    fn moved(&mut self, pointer: Var, bytes: i32) -> Var {
        let distance = self.b.immediate(bytes);
        if bytes == 0 { pointer } else { self.b.op(Inst::Offset(1), &[pointer, distance]) }
    }

    /// The same address, with an offset that an instruction holds.
    fn address(&mut self, access: Access, pointer: Var, offset: i32) -> (Var, i32) {
        if access.at(offset).is_some() {
            return (pointer, offset);
        }
        let rounded = (offset + OFFSET_UNIT / 2) & -OFFSET_UNIT;
        (self.moved(pointer, rounded), offset - rounded)
    }

    fn load_bytes(&mut self, bytes: usize, pointer: Var, offset: i32) -> Var {
        let access = Access::Load(bytes as u8);
        let (pointer, offset) = self.address(access, pointer, offset);
        self.b.op(Inst::Load(access, offset), &[pointer])
    }

    pub(super) fn load(
        &mut self,
        element: Element,
        pointer: Var,
        offset: i32,
        stride: i32,
    ) -> Pair {
        let size = element.size();
        let mut load = |bytes, past| self.load_bytes(bytes, pointer, offset + past);
        let vector = match (size, stride) {
            (8, 0) => {
                let only = load(8, 0);
                self.vector(Zip1D, &[only, only])
            }
            (8, 8) => return [load(16, 0), load(16, VECTOR_BYTES)],
            (4, 4) => load(16, 0),
            (4, -4) => {
                let reversed = load(16, -12);
                let picks = self.b.constant(Class::Vector, |it| 0x0f0e_0d0c - it * 0x0404_0404);
                self.vector(Tbl, &[reversed, picks])
            }
            // The second load ends with the last element, and so starts a word early.
            (4, 8) => {
                let (first, second) = (load(16, 0), load(16, 12));
                let second = self.vector(Rev64, &[second]);
                self.vector(Uzp1, &[first, second])
            }
            (_, 0) => {
                let only = load(size, 0);
                let only = self.extend(element, only);
                self.broadcast(only)
            }
            (1, 1) | (2, 2) => {
                let narrow = load(size * LANES, 0);
                let steps = if is_signed(element) { [SxtlB, SxtlH] } else { [UxtlB, UxtlH] };
                steps[size - 1..].iter().fold(narrow, |it, &step| self.vector(step, &[it]))
            }
            // For one channel of some pixels, each two lanes are within eight bytes.
            (1, 3..=7) => {
                let second = 3 * stride + 1 - 8;
                let halves = [load(8, 0), load(8, second)];
                let picks = self.b.constant(Class::Vector, |lane| {
                    let moved = if lane < 2 { 0 } else { 8 - second };
                    ZERO_EXTEND | (lane as i32 * stride + moved) as u32
                });
                let bytes = self.vector(Zip1D, &halves);
                let words = self.vector(Tbl, &[bytes, picks]);
                self.extend(element, words)
            }
            _ => {
                let each = from_fn(|lane| load(size, lane as i32 * stride));
                return self.join(element, each);
            }
        };
        [vector; 2]
    }

    /// Extends the sign of an element at the bottom of each word, whose other bits are zeros.
    fn extend(&mut self, element: Element, words: Var) -> Var {
        let unused = if is_signed(element) { 32 - 8 * element.size() as u8 } else { 0 };
        let at_top = self.shift(Shl, words, unused);
        self.shift(Sshr, at_top, unused)
    }

    /// Joins elements that were loaded one by one.
    fn join(&mut self, element: Element, [a, b, c, d]: [Var; LANES]) -> Pair {
        let zip = if element == Element::F64 { Zip1D } else { Zip1 };
        let halves = [self.vector(zip, &[a, b]), self.vector(zip, &[c, d])];
        if element == Element::F64 {
            return halves;
        }
        let words = self.vector(Zip1D, &halves);
        [self.extend(element, words); 2]
    }

    pub(super) fn load_transposed(&mut self, pointer: Var, offset: i32, stride: i32) -> [Var; 4] {
        let rows = from_fn(|lane| self.load_bytes(16, pointer, offset + lane as i32 * stride));
        self.transpose(rows)
    }

    fn transpose(&mut self, [a, b, c, d]: [Var; 4]) -> [Var; 4] {
        let (ab, cd) = (self.zip(a, b), self.zip(c, d));
        from_fn(|at| self.vector([Zip1D, Zip2D][at % 2], &[ab[at / 2], cd[at / 2]]))
    }

    /// One load if every lane is true, which is usual. Otherwise each lane reads its word or the zeros.
    pub(super) fn load_masked(&mut self, pointer: Var, mask: Var) -> Var {
        let (zero, zeros) = (self.b.immediate(0), self.b.argument(Class::Scalar, Argument::Zeros));
        let least = self.vector(Uminv, &[mask]);
        let is_whole = self.lane(least, 0);
        let safe = self.b.op(Inst::Choose(EQUAL), &[is_whole, zero, zeros, pointer]);
        let whole = self.load_bytes(16, safe, 0);
        self.b.open_skip();
        let each = from_fn(|lane| {
            let (is_wanted, own) = (self.lane(mask, lane), self.moved(pointer, 4 * lane as i32));
            let safe = self.b.op(Inst::Choose(EQUAL), &[is_wanted, zero, zeros, own]);
            self.load_bytes(4, safe, 0)
        });
        let [part, _] = self.join(Element::U32, each);
        self.b.close_skip((Test::Compare(EQUAL), smallvec![is_whole, zero]), &[part], &[whole])[0]
    }

    /// A lane that is false reads the first element. For an empty array, that is a slot of the frame.
    pub(super) fn gather(
        &mut self,
        array: u32,
        element: Element,
        positions: Var,
        mask: Var,
    ) -> Pair {
        let (start, zeros) =
            (self.b.argument(Class::Scalar, Argument::Array(array)), self.b.words(0));
        let positions = self.blend(mask, positions, zeros);
        let each = from_fn(|lane| {
            let position = self.lane(positions, lane);
            self.b.op(Inst::LoadIndexed(Access::Load(element.size() as u8)), &[start, position])
        });
        let elements = self.join(element, each);
        let is_word = element != Element::F64 || self.as_word(mask).is_some();
        let masks = if is_word { [mask; 2] } else { self.zip(mask, mask) };
        [0, 1].map(|half| self.blend(masks[half], elements[half], zeros))
    }

    pub(super) fn load_local(&mut self, pointer: Var, offset: i32) -> Var {
        let (pointer, offset) = self.address(Access::LOAD_VECTOR, pointer, offset);
        self.b.read(Inst::Load(Access::LOAD_VECTOR, offset), &[pointer])
    }

    pub(super) fn gather_local(&mut self, start: Var, offset: i32, positions: Var) -> Var {
        let start = self.moved(start, offset);
        let each = from_fn(|lane| {
            let position = self.lane(positions, lane);
            self.b.read(Inst::LoadIndexed(Access::Load(4)), &[start, position])
        });
        self.join(Element::U32, each)[0]
    }

    pub(super) fn scatter(&mut self, start: Var, offset: i32, positions: Var, words: Var) {
        let start = self.moved(start, offset);
        for lane in 0..LANES {
            let position = self.lane(positions, lane);
            let word = match lane {
                0 => words,
                _ => self.b.op(Inst::WithImmediate(DupLane, lane as u8), &[words]),
            };
            self.b.effect(Inst::StoreIndexed, &[start, position, word]);
        }
    }

    pub(super) fn store_first_lane(&mut self, pointer: Var, offset: i32, vector: Var) {
        let position = self.b.immediate(offset / 4);
        self.b.effect(Inst::StoreIndexed, &[pointer, position, vector]);
    }

    pub(super) fn store(&mut self, pointer: Var, offset: i32, components: &[Var]) {
        let vectors: &[Var] = match *components {
            [a, b] => &self.zip(a, b),
            [a, b, c] => &self.interleave_three([a, b, c]),
            [a, b, c, d] => &self.transpose([a, b, c, d]),
            _ => components,
        };
        for (at, &vector) in (0..).zip(vectors) {
            let (pointer, offset) =
                self.address(Access::StoreVector, pointer, offset + at * VECTOR_BYTES);
            self.b.effect(Inst::Store(offset), &[pointer, vector]);
        }
    }

    /// `st3` would do this, but only from three consecutive registers.
    fn interleave_three(&mut self, [a, b, c]: [Var; 3]) -> [Var; 3] {
        let swapped = self.vector(Rev64, &[a]);
        // They are a0 b0 a2 b2, b1 c1 b3 c3, and c0 a1 c2 a3.
        let [ab, bc, ca] = [(Trn1, [a, b]), (Trn2, [b, c]), (Trn1, [c, swapped])]
            .map(|(op, inputs)| self.vector(op, &inputs));
        let upper_ab = self.vector(Zip2D, &[ab, ab]);
        [(Zip1D, [ab, ca]), (Zip1D, [bc, upper_ab]), (Zip2D, [ca, bc])]
            .map(|(op, inputs)| self.vector(op, &inputs))
    }
}
