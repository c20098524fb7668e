//! Writes the powers, roots and logarithms of integers that an `f32`'s would be too coarse for.

use percell_core::ir::Type::{F32, F64, I32};
use percell_core::ir::{Intrinsic, Type, Value};

use super::Emitter;
use crate::graph::{Node, Unary};
use crate::numbers::{F64_EXACT, Interval};

impl Emitter<'_, '_> {
    pub fn is_exact_power(&self, node: Node) -> bool {
        !self.graph.double && self.ty(node) != F32 && self.known.fact(node).wide().is_some()
    }

    /// A power by repeated squaring, which is exact while it is whole and a double can count to it.
    /// Any other exponent than 0 to 63 gives the float's power.
    pub fn whole_power(&mut self, base: Node, exponent: Node, ty: Type) -> Value {
        let exponents =
            self.known.fact(exponent).certain().filter(|it| it.within(Interval::new(0.0, 63.0)));
        let bits = exponents.map_or(6, |it| u32::BITS - (it.max as u32).leading_zeros());
        let floats = [base, exponent].map(|it| self.get(it, F32));
        let (mut square, b) = (self.get(base, ty), &mut self.b);
        let (count, mut power) = (b.convert(I32, floats[1]), b.number(ty, 1.0));
        for bit in 0..bits {
            let (bit, product) = (b.and(count, 1 << bit), b.mul(power, square));
            let is_set = b.ne(bit, 0);
            (power, square) = (b.select(is_set, product, power), b.mul(square, square));
        }
        if exponents.is_some() {
            return power;
        }
        let (counted, near) = (b.and(count, 63), b.call(Intrinsic::Pow, &floats));
        let (counted, near) = (b.convert(F32, counted), b.convert(ty, near));
        let is_counted = b.eq(counted, floats[1]);
        b.select(is_counted, power, near)
    }

    /// A square root to a double's last bit or so, and exact for a square: two of Newton's steps.
    pub fn double_root(&mut self, square: Node) -> Value {
        let (single, square) = (self.get(square, F32), self.get(square, F64));
        let b = &mut self.b;
        let near = b.sqrt(single);
        let (is_positive, is_finite) = (b.gt(near, 0f32), b.le(near, f32::MAX));
        let (improves, near) = (b.and(is_positive, is_finite), b.convert(F64, near));
        let root = (0..2).fold(near, |root, _| {
            let other = b.div(square, root);
            let sum = b.add(root, other);
            b.mul(sum, 0.5f64)
        });
        b.select(improves, root, near)
    }

    /// The rounded `logarithm` of an integer, by counting the powers of the base that it reaches.
    pub fn digits(&mut self, rounding: Unary, logarithm: Node, base: f64, integer: Node) -> Value {
        let max = self.known.fact(integer).magnitude().clamp(1.0, F64_EXACT);
        let ty = if self.ty(integer).is_integer() {
            self.ty(integer)
        } else {
            self.float_type(&[integer])
        };
        let (near, number) = (self.unary(rounding, logarithm, F32), self.get(integer, ty));
        let b = &mut self.b;
        let mut count = b.constant(if rounding == Unary::Ceil { 0f32 } else { -1.0 });
        for power in
            std::iter::successors(Some(1.0), |it| Some(it * base)).take_while(|&it| it <= max)
        {
            let power = b.number(ty, power);
            let reaches =
                if rounding == Unary::Ceil { b.gt(number, power) } else { b.ge(number, power) };
            let step = b.convert(F32, reaches);
            count = b.add(count, step);
        }
        let [min, max] = [1.0, max].map(|it| b.number(ty, it));
        let (is_positive, is_within) = (b.ge(number, min), b.le(number, max));
        let is_counted = b.and(is_positive, is_within);
        b.select(is_counted, count, near)
    }
}
