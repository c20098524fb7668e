//! Floating-point expansions: a number as a sum of `F32`s, the largest first.
//!
//! Every backend reads and writes `F32`s, so this is how any of them keeps an integer or a double
//! exact in memory. The first term is the nearest `F32`, and a reader that needs no more reads only
//! that. Two terms hold 48 bits, and three any double within the range of `F32`.

use crate::Builder;
use crate::ir::Type::{F32, F64, I32};
use crate::ir::{Intrinsic, Type, Value};

/// The terms of a double.
pub const MAX_TERMS: usize = 3;

/// The terms that hold every whole number up to a magnitude.
pub fn terms_for(magnitude: f64) -> usize {
    (1..MAX_TERMS).find(|&terms| magnitude <= 2f64.powi(24 * terms as i32)).unwrap_or(MAX_TERMS)
}

/// A double's terms. An infinity or a NaN is its first alone.
#[inline]
pub fn of(number: f64) -> [f32; MAX_TERMS] {
    let first = number as f32;
    let rest = if first.is_finite() { number - f64::from(first) } else { 0.0 };
    [first, rest as f32, (rest - f64::from(rest as f32)) as f32]
}

/// Adds a term to the sum of those before it. A zero is passed over, so that -0 keeps its sign.
#[inline]
pub fn plus(sum: f64, term: f32) -> f64 {
    if term == 0.0 { sum } else { sum + f64::from(term) }
}

impl Builder {
    /// The two terms of an integer, or the three of an `F64`.
    pub fn expand(&mut self, number: Value) -> Vec<Value> {
        let first = self.convert(F32, number);
        if self.ty(number).is_integer() {
            // The first term may be one past the type's range, so the rest comes from low bits.
            let (bits, taken) = (self.bitcast(I32, number), self.call(Intrinsic::Wrap, &[first]));
            let rest = self.sub(bits, taken);
            return vec![first, self.convert(F32, rest)];
        }
        let rest = self.without(number, first);
        let second = self.convert(F32, rest);
        let rest = self.without(rest, second);
        let (third, size) = (self.convert(F32, rest), self.abs(first));
        let is_finite = self.le(size, f32::MAX);
        vec![first, self.select(is_finite, second, 0f32), self.select(is_finite, third, 0f32)]
    }

    fn without(&mut self, number: Value, term: Value) -> Value {
        let term = self.convert(F64, term);
        self.sub(number, term)
    }

    /// The sum of some terms as an `F64`, or for whole ones its low bits as an `I32` or a `U32`.
    pub fn contract(&mut self, ty: Type, terms: &[Value]) -> Value {
        let mut sum = None;
        for &term in terms {
            let value = match ty {
                F64 => self.convert(F64, term),
                _ => self.call(Intrinsic::Wrap, &[term]),
            };
            sum = Some(match sum {
                None => value,
                Some(sum) if ty == F64 => {
                    let (is_zero, more) = (self.eq(term, 0f32), self.add(sum, value));
                    self.select(is_zero, sum, more)
                }
                Some(sum) => self.add(sum, value),
            });
        }
        self.convert(ty, sum.expect("an expansion has a term"))
    }
}
