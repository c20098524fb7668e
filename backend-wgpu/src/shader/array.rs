//! Reading and writing the arrays that are in storage buffers.
//!
//! Each is a run of `u32` words in the host's order, whatever its elements are.

use naga::BinaryOperator::*;
use naga::{AddressSpace, StorageAccess, TypeInner};
use percell_core::data::Element;
use percell_core::ir::*;
use percell_gpu::quads::QUAD;

use super::code::Expr;
use super::{FIRST_PAGE_BINDING, Writer};
use crate::placement::{PageRange, stored_bits};
use crate::uniform::Uniform;

const LANES: u32 = QUAD as u32;

impl Writer<'_> {
    pub(super) fn declare_pages(&mut self) {
        let code = &mut self.code;
        let word = code.scalar_type(Type::U32);
        for (page, at) in self.key.pages.iter().zip(0..) {
            let quad =
                TypeInner::Vector { size: naga::VectorSize::Quad, scalar: naga::Scalar::U32 };
            let base = if page.is_in_quads { code.ty(quad) } else { word };
            let (name, access) = match page.is_written {
                true => ("result", StorageAccess::LOAD | StorageAccess::STORE),
                false => ("array", StorageAccess::LOAD),
            };
            let (ty, space) = (code.array_type(base, None), AddressSpace::Storage { access });
            self.pages.push(code.global(name.into(), space, FIRST_PAGE_BINDING + at, ty));
        }
    }

    pub(super) fn load(&mut self, value: Value, input: InputId, indices: &[Value]) -> Expr {
        let (element, array) = (self.module[input].element, input.index());
        let bits = stored_bits(element);
        if let Some(&(coalesced, offset)) = self.coalesced_at.get(&value) {
            let lane = offset.cast_unsigned() % LANES;
            let quad = self.quad(coalesced, offset - lane.cast_signed());
            let (word, lane) =
                if bits == 32 { (self.code.member(quad, lane), 0) } else { (quad, lane) };
            let shift = (bits < 32).then(|| self.code.literal(lane * bits));
            return self.decode(element, word, shift);
        }
        let indices: Vec<_> = indices.iter().map(|&it| self.bits(it)).collect();
        let (index, is_inside) = self.flatten(input, &indices, self.needs_check(value));
        let per_word = 32 / bits;
        let at = self.code.by(index, ShiftRight, per_word.ilog2());
        let word = self.load_word(array, at);
        let word = self.or_zero(is_inside, word);
        let shift = (bits < 32).then(|| {
            let lane = self.code.by(index, And, per_word - 1);
            self.code.by(lane, Multiply, bits)
        });
        self.decode(element, word, shift)
    }

    fn needs_check(&self, load: Value) -> bool {
        self.key.inside.binary_search(&load).is_err()
    }

    /// An element's index in the whole array. If it is checked, that is 0 for one that is outside,
    /// and comes with the test.
    fn flatten(&mut self, input: InputId, indices: &[Expr], checks: bool) -> (Expr, Option<Expr>) {
        let (mut flat, mut tests) = (indices[0], Vec::new());
        for (&index, dimension) in indices.iter().zip(0..).skip(usize::from(!checks)) {
            let length = self.uniform(Uniform::Quantity(Quantity::Length(input, dimension), None));
            let code = &mut self.code;
            let length = code.bitcast(Type::U32, length);
            if checks {
                tests.push(code.binary(index, Less, length));
            }
            if dimension > 0 {
                let row = code.binary(flat, Multiply, length);
                flat = code.binary(row, Add, index);
            }
        }
        let is_inside = self.code.all(tests).map(|it| self.code.name(it, "inside"));
        (self.or_zero(is_inside, flat), is_inside)
    }

    /// A word, or zero if there is a test and it fails.
    pub(super) fn or_zero(&mut self, test: Option<Expr>, word: Expr) -> Expr {
        let Some(test) = test else { return word };
        let zero = self.code.zero(Type::U32);
        self.code.select(test, word, zero)
    }

    /// The four elements of a coalesced load from `start` on: a vector of words, or a word of
    /// bytes. Rows hold whole quads, so they are all inside the array or all outside.
    fn quad(&mut self, at: usize, start: i32) -> Expr {
        if let Some(&quad) = self.quads.get(&(at, start)) {
            return quad;
        }
        let coalesced = &self.key.coalesced_loads[at];
        let mut loads = coalesced.loads.iter().filter(|it| it.1 & -LANES.cast_signed() == start);
        let checks = loads.all(|it| self.needs_check(it.0));
        let mut indices: Vec<_> = coalesced.row.iter().map(|&it| self.bits(it)).collect();
        indices.push(match coalesced.base.map(|it| self.bits(it)) {
            Some(base) => self.code.by(base, Add, start.cast_unsigned()),
            None => self.code.literal(start.cast_unsigned()),
        });
        let (index, is_inside) = self.flatten(coalesced.input, &indices, checks);
        let (array, index) =
            (coalesced.input.index(), self.code.by(index, ShiftRight, LANES.ilog2()));
        let quad = if stored_bits(self.module[coalesced.input].element) == 8 {
            let word = self.load_word(array, index);
            self.or_zero(is_inside, word)
        } else {
            let pointer = self.code.element(self.pages[self.key.pages_of(array).page], index);
            let quad = self.code.load(pointer);
            is_inside.map_or(quad, |test| {
                let (size, value) = (naga::VectorSize::Quad, self.code.zero(Type::U32));
                let zeros = self.code.emit(naga::Expression::Splat { size, value });
                self.code.select(test, quad, zeros)
            })
        };
        self.quads.insert((at, start), self.code.name(quad, "quad"));
        quad
    }

    /// The element in a word. One that is narrower starts `shift` bits up.
    fn decode(&mut self, element: Element, word: Expr, shift: Option<Expr>) -> Expr {
        let (code, spare) = (&mut self.code, 32 - stored_bits(element));
        let Some(shift) = shift else { return self.typed(element.loaded(), word) };
        let low = code.binary(word, ShiftRight, shift);
        if matches!(element, Element::I8 | Element::I16) {
            let high = code.by(low, ShiftLeft, spare);
            let signed = code.bitcast(Type::I32, high);
            return code.by(signed, ShiftRight, spare);
        }
        let unsigned = code.by(low, And, u32::MAX >> spare);
        code.bitcast(Type::I32, unsigned)
    }

    pub(super) fn typed(&mut self, ty: Type, word: Expr) -> Expr {
        if ty == Type::U32 { word } else { self.code.bitcast(ty, word) }
    }

    pub(super) fn load_word(&mut self, array: usize, index: Expr) -> Expr {
        if self.key.pages_of(array).pages == 1 {
            let pointer = self.word_pointer(array, 0, index);
            return self.code.load(pointer);
        }
        let found = self.code.variable("found", Type::U32);
        self.in_its_page(array, index, |this, pointer| {
            let word = this.code.load(pointer);
            this.code.store(found, word);
        });
        self.code.load(found)
    }

    pub(super) fn store_word(&mut self, array: usize, index: Expr, word: Expr) {
        self.in_its_page(array, index, |this, pointer| this.code.store(pointer, word));
    }

    /// Accesses a word of an array. If that has several pages, this writes a branch for each.
    fn in_its_page(&mut self, array: usize, index: Expr, access: impl Fn(&mut Self, Expr)) {
        let (words, pages) = (self.key.page_words, self.key.pages_of(array).pages);
        if pages == 1 {
            let pointer = self.word_pointer(array, 0, index);
            return access(self, pointer);
        }
        let (page, within) =
            (self.code.by(index, ShiftRight, words.ilog2()), self.code.by(index, And, words - 1));
        for at in 0..pages {
            let is_here = self.code.by(page, Equal, at as u32);
            self.code.open();
            let pointer = self.word_pointer(array, at, within);
            access(self, pointer);
            self.code.close_if(is_here);
        }
    }

    fn word_pointer(&mut self, array: usize, page: usize, mut index: Expr) -> Expr {
        let PageRange { page: first, is_shared, .. } = self.key.pages_of(array);
        if is_shared {
            let start = self.uniform(Uniform::Start(array));
            index = self.code.binary(start, Add, index);
        }
        let (code, base) = (&mut self.code, self.pages[first + page]);
        if !self.key.pages[first + page].is_in_quads {
            return code.element(base, index);
        }
        let (quad, lane) =
            (code.by(index, ShiftRight, LANES.ilog2()), code.by(index, And, LANES - 1));
        let quad = code.element(base, quad);
        code.element(quad, lane)
    }
}
