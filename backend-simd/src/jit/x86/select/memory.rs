//! Loads of elements that aren't one word long.

use percell_core::data::Element;

use super::X86Selector;
use crate::jit::function::{Argument, Class, Var};
use crate::jit::select::Pair;
use crate::jit::x86::inst::Inst;
use crate::jit::x86::mnemonic::Mnemonic::*;

impl X86Selector {
    pub(super) fn load_doubles(&mut self, pointer: Var, offset: i32, stride: i32) -> Pair {
        let second_half = self.b.vector_bytes();
        let mut words = |offset, stride| {
            self.b.op(Inst::Load { element: Element::U32, offset, stride }, &[pointer])
        };
        if stride == 8 {
            return [0, second_half].map(|half| words(offset + half, 4));
        }
        let [low, high] = [0, 4].map(|word| words(offset + word, stride));
        self.zip(low, high)
    }

    pub(super) fn gather(
        &mut self,
        array: u32,
        element: Element,
        positions: Var,
        mask: Var,
    ) -> Pair {
        let start = self.b.argument(Class::Scalar, Argument::Array(array));
        let scale = element.size() as u8;
        let mut words =
            |offset| self.b.op(Inst::Gather { offset, scale }, &[start, positions, mask]);
        match scale {
            4 => [words(0); 2],
            8 => {
                let [low, high] = [0, 4].map(words);
                self.zip(low, high)
            }
            _ => [self.gather_narrow(array, element, positions, mask); 2],
        }
    }

    /// Gathers 8- or 16-bit elements by reading the word that starts at each. Where that word would
    /// pass the array's end, it reads the array's last word and shifts the element down.
    fn gather_narrow(&mut self, array: u32, element: Element, positions: Var, mask: Var) -> Var {
        let (scale, bits) = (element.size() as u8, 8 * element.size() as u8);
        let [start, last] = [Argument::Array(array), Argument::LastWord(array)]
            .map(|it| self.b.argument(Class::Scalar, it));
        let last = self.b.op(Inst::Splat, &[last]);
        let clamped = self.binary(Vpminud, positions, last);
        let words = self.b.op(Inst::Gather { offset: 0, scale }, &[start, clamped, mask]);
        // This count is under 32 in the mask's lanes. The others hold zeros, whatever their count.
        let excess = self.binary(Vpsubd, positions, clamped);
        let count = self.shift(Vpslld, excess, bits.ilog2() as u8);
        let at_bottom = self.binary(Vpsrlvd, words, count);
        let at_top = self.shift(Vpslld, at_bottom, 32 - bits);
        let is_signed = matches!(element, Element::I8 | Element::I16);
        self.shift(if is_signed { Vpsrad } else { Vpsrld }, at_top, 32 - bits)
    }
}
