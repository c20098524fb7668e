//! Loads and stores. Those that aren't of consecutive elements go lane by lane.

use percell_core::data::Element;
use percell_core::ir::Comparison;
use smallvec::smallvec;

use super::WasmSelector;
use crate::jit::function::{Argument, Class, Relation, Test, Var};
use crate::jit::masks::VectorMasks;
use crate::jit::select::Pair;
use crate::jit::wasm::inst::Simd::{self, *};
use crate::jit::wasm::inst::{Inst, Scalar};
use crate::jit::wasm::{LANES, MIN_ADDRESS, VECTOR_BYTES};

/// A pointer, and the offset that an instruction adds to it.
type Address = (Var, u32);

fn is_signed(element: Element) -> bool {
    matches!(element, Element::I8 | Element::I16)
}

impl WasmSelector {
    /// The address of an element, from a pointer that may have wrapped. Only a little of the offset is
    /// left to the instruction, so that what it is added to is still above zero.
    fn address(&mut self, pointer: Var, offset: i32) -> Address {
        let small = offset.rem_euclid(MIN_ADDRESS as i32);
        if small == offset {
            return (pointer, small as u32);
        }
        let rest = self.b.immediate(offset - small);
        (self.scalar(Scalar::Add, &[pointer, rest]), small as u32)
    }

    fn load_at(&mut self, op: Simd, (pointer, offset): Address) -> Var {
        self.b.op(Inst::Memory { op, offset, lane: None }, &[pointer])
    }

    fn load_past(&mut self, op: Simd, pointer: Var, offset: i32) -> Var {
        let address = self.address(pointer, offset);
        self.load_at(op, address)
    }

    fn load_lane(&mut self, op: Simd, (pointer, offset): Address, vector: Var, lane: u8) -> Var {
        self.b.op(Inst::Memory { op, offset, lane: Some(lane) }, &[pointer, vector])
    }

    pub(super) fn load(
        &mut self,
        element: Element,
        pointer: Var,
        offset: i32,
        stride: i32,
    ) -> Pair {
        let vector = match (element.size(), stride) {
            (8, 0) => self.load_past(Load64Splat, pointer, offset),
            (8, 8) => return [0, 16].map(|half| self.load_past(Load, pointer, offset + half)),
            (4, 0) => self.load_past(Load32Splat, pointer, offset),
            (4, 4) => self.load_past(Load, pointer, offset),
            (4, -4) => {
                let reversed = self.load_past(Load, pointer, offset - 12);
                self.shuffle([reversed; 2], [3, 2, 1, 0])
            }
            // The second load ends with the last element, and so starts a word early.
            (4, 8) => {
                let halves = [0, 12].map(|half| self.load_past(Load, pointer, offset + half));
                self.shuffle(halves, [0, 2, 5, 7])
            }
            (size @ (1 | 2), 0) => {
                let splat = if size == 1 { Load8Splat } else { Load16Splat };
                let repeated = self.load_past(splat, pointer, offset);
                self.extend_from_top(element, repeated)
            }
            (2, 2) => {
                let op = if is_signed(element) { Load16x4S } else { Load16x4U };
                self.load_past(op, pointer, offset)
            }
            (1, 1) => {
                let steps = match is_signed(element) {
                    true => [I16x8ExtendLowI8x16S, I32x4ExtendLowI16x8S],
                    false => [I16x8ExtendLowI8x16U, I32x4ExtendLowI16x8U],
                };
                let bytes = self.load_past(Load32Zero, pointer, offset);
                steps.into_iter().fold(bytes, |narrow, op| self.simd(op, &[narrow]))
            }
            _ => {
                let each = [0, 1, 2, 3].map(|lane| self.address(pointer, offset + lane * stride));
                return self.load_lanes(element, each);
            }
        };
        [vector; 2]
    }

    /// An element from each lane's own address.
    fn load_lanes(&mut self, element: Element, addresses: [Address; LANES]) -> Pair {
        let size = element.size() as u8;
        if size == 8 {
            return [0, 2].map(|lane| {
                let first = self.load_at(Load64Zero, addresses[lane]);
                self.load_lane(Load64Lane, addresses[lane + 1], first, 1)
            });
        }
        let (op, mut vector, loaded) = match size {
            4 => (Load32Lane, self.load_at(Load32Zero, addresses[0]), 1),
            2 => (Load16Lane, self.b.words(0), 0),
            _ => (Load8Lane, self.b.words(0), 0),
        };
        // A signed element goes to the top of its word, from where a shift extends it.
        let (per_word, signed) = (4 / size, is_signed(element));
        for lane in loaded..LANES as u8 {
            let place = lane * per_word + if signed { per_word - 1 } else { 0 };
            vector = self.load_lane(op, addresses[usize::from(lane)], vector, place);
        }
        [if signed { self.extend_from_top(element, vector) } else { vector }; 2]
    }

    /// Extends the narrow element at the top of each word.
    fn extend_from_top(&mut self, element: Element, words: Var) -> Var {
        let op = if is_signed(element) { I32x4ShrS } else { I32x4ShrU };
        self.shift_by(op, words, 32 - 8 * element.size() as i32)
    }

    pub(super) fn load_transposed(&mut self, pointer: Var, offset: i32, stride: i32) -> [Var; 4] {
        let rows = [0, 1, 2, 3].map(|lane| self.load_past(Load, pointer, offset + lane * stride));
        self.transpose(rows)
    }

    fn transpose(&mut self, [a, b, c, d]: [Var; 4]) -> [Var; 4] {
        let (ab, cd) = (self.zip(a, b), self.zip(c, d));
        let halves = [[0, 1, 4, 5], [2, 3, 6, 7]];
        [0, 1, 2, 3].map(|at| self.shuffle([ab[at / 2], cd[at / 2]], halves[at % 2]))
    }

    /// One load if every lane is true, which is usual, and otherwise a gather.
    pub(super) fn load_masked(&mut self, pointer: Var, mask: Var) -> Var {
        let is_whole = self.simd(I32x4AllTrue, &[mask]);
        let zeros = self.b.argument(Class::Scalar, Argument::Zeros);
        let safe = self.scalar(Scalar::Select, &[pointer, zeros, is_whole]);
        let whole = self.load_at(Load, (safe, 0));
        self.b.open_skip();
        let positions = self.b.constant(Class::Vector, |lane| lane);
        let [part, _] = self.gather_from(pointer, Element::U32, positions, mask);
        let equal = Test::Compare(Relation { op: Comparison::Equal, signed: false });
        let is_partial = (equal, smallvec![is_whole, self.b.immediate(0)]);
        self.b.close_skip(is_partial, &[part], &[whole])[0]
    }

    pub(super) fn gather(
        &mut self,
        array: u32,
        element: Element,
        positions: Var,
        mask: Var,
    ) -> Pair {
        let start = self.b.argument(Class::Scalar, Argument::Array(array));
        self.gather_from(start, element, positions, mask)
    }

    /// A lane that is false reads the frame's zeros.
    fn gather_from(&mut self, start: Var, element: Element, positions: Var, mask: Var) -> Pair {
        let zeros = self.b.argument(Class::Scalar, Argument::Zeros);
        let (pointers, zeros) = (self.pointers(start, element, positions), self.splat(zeros));
        let pointers = self.blend(mask, pointers, zeros);
        let each = [0, 1, 2, 3].map(|lane| (self.lane(pointers, lane), 0));
        self.load_lanes(element, each)
    }

    /// A pointer to each lane's element.
    fn pointers(&mut self, start: Var, element: Element, positions: Var) -> Var {
        let bytes = self.shift_by(I32x4Shl, positions, element.size().ilog2() as i32);
        let start = self.splat(start);
        self.simd(I32x4Add, &[start, bytes])
    }

    pub(super) fn load_local(&mut self, pointer: Var, offset: i32) -> Var {
        self.b.read(Inst::Memory { op: Load, offset: offset as u32, lane: None }, &[pointer])
    }

    pub(super) fn gather_local(&mut self, start: Var, offset: i32, positions: Var) -> Var {
        let (pointers, offset) = (self.pointers(start, Element::U32, positions), offset as u32);
        let pointer = self.lane(pointers, 0);
        let first = self.b.read(Inst::Memory { op: Load32Zero, offset, lane: None }, &[pointer]);
        (1..LANES as u8).fold(first, |all, lane| {
            let inputs = [self.lane(pointers, lane), all];
            self.b.read(Inst::Memory { op: Load32Lane, offset, lane: Some(lane) }, &inputs)
        })
    }

    pub(super) fn scatter(&mut self, start: Var, offset: i32, positions: Var, words: Var) {
        let (pointers, offset) = (self.pointers(start, Element::U32, positions), offset as u32);
        for lane in 0..LANES as u8 {
            let inputs = [self.lane(pointers, lane), words];
            self.b.effect(Inst::Memory { op: Store32Lane, offset, lane: Some(lane) }, &inputs);
        }
    }

    pub(super) fn store_first_lane(&mut self, pointer: Var, offset: i32, vector: Var) {
        let store = Inst::Memory { op: Store32Lane, offset: offset as u32, lane: Some(0) };
        self.b.effect(store, &[pointer, vector]);
    }

    pub(super) fn store(&mut self, pointer: Var, offset: i32, components: &[Var]) {
        for at in 0..components.len() {
            let vector = match *components {
                [only] => only,
                [a, b] => self.zip(a, b)[at],
                [a, b, c] => {
                    let [from_two, with_third] = [
                        [[0, 4, 0, 1], [0, 1, 4, 3]],
                        [[5, 0, 2, 6], [0, 5, 2, 3]],
                        [[0, 3, 7, 0], [6, 1, 2, 7]],
                    ][at];
                    let two = self.shuffle([a, b], from_two);
                    self.shuffle([two, c], with_third)
                }
                [a, b, c, d] => self.transpose([a, b, c, d])[at],
                _ => unreachable!("a cell has one to four components"),
            };
            let offset = offset as u32 + at as u32 * VECTOR_BYTES;
            self.b.effect(Inst::Memory { op: Store, offset, lane: None }, &[pointer, vector]);
        }
    }
}
