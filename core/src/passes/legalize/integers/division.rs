//! Divides emulated integers, with a float division that may be 3 ulp wrong.

use super::exact::Exact;
use super::int::Int;
use crate::analysis::ranges::Range;
use crate::ir::{Binary, Comparison, Type};
use crate::library::expr::Expr;
use crate::library::float::two_to;

/// Up to this dividend, `(a + 0.5) / b` rounds down to the right quotient despite the division's error.
const DIRECT: f64 = two_to(20);

impl<'a> Int<'a> {
    /// `Divide` and `Remainder`.
    pub fn divided(self, divisor: Self) -> [Self; 2] {
        let zero = divisor.compare(Comparison::Equal, divisor.like(0.0));
        let b = divisor.magnitude();
        let [quotient, rest] = self.magnitude().unsigned_division(b.extreme(b.like(1.0), true));
        let signed =
            |it: Self, negative| Self::select(negative, it.to(self.ty).negated(), it.to(self.ty));
        let quotient = signed(quotient, self.is_negative() ^ divisor.is_negative());
        let quotient = Self::select(zero, self.like(0.0), quotient);
        [quotient, Self::select(zero, self, signed(rest, self.is_negative()))]
    }

    /// The magnitude, as a `U32` so that it holds that of `i32::MIN`.
    pub fn magnitude(self) -> Self {
        if self.range().min >= 0.0 {
            return self.to(Type::U32);
        }
        let magnitude = Self::select(self.is_negative(), self.negated(), self).to(Type::U32);
        magnitude.with_near(self.near.float.abs(), self.range().abs())
    }

    fn unsigned_division(self, divisor: Self) -> [Self; 2] {
        let (a, b) = (self.range(), divisor.range());
        let [quotient, rest] = match divisor.known().map(|it| it as u32) {
            Some(power) if power.is_power_of_two() => [
                self.shifted_right(self.like(power.ilog2().into())),
                self.logic(Binary::And, self.like((power - 1).into())),
            ],
            _ if a.max <= DIRECT => {
                directly(self.near, divisor.near).map(|it| Self::from_float(self.ty, it))
            }
            _ if self.narrow().is_some() && b.max <= DIRECT / 2.0 => {
                let first = Exact::new(underestimate(self, divisor), Range::whole(0.0, a.max));
                let mut rest = (self.near - first * divisor.near).within(Range::whole(0.0, DIRECT));
                rest.float = rest.float.pinned();
                let [second, rest] = directly(rest, divisor.near);
                [(first + second).within(first.range), rest].map(|it| Self::from_float(self.ty, it))
            }
            _ => self.by_estimates(divisor),
        };
        let quotient = quotient.within(Range::whole(0.0, (a.max / b.min).floor()));
        [quotient, rest.within(Range::whole(0.0, a.max.min(b.max - 1.0)))]
    }

    /// Divides by estimating the quotient in floats. Each estimate adds 17 bits, and the last
    /// leaves the quotient at most 1 short.
    fn by_estimates(self, divisor: Self) -> [Self; 2] {
        let (mut quotient, mut rest) = (self.like(0.0), self);
        let (within, mut max) =
            (Range::whole(0.0, self.range().max), self.range().max / divisor.range().min);
        loop {
            let digit = Exact::new(underestimate(rest, divisor), Range::whole(0.0, max.floor()));
            let digit = Self::from_float(self.ty, digit);
            quotient = quotient.plus(digit);
            rest = rest.minus(digit.times(divisor).within(within)).within(within);
            if max < two_to(17) {
                break;
            }
            max = max / two_to(17) + 2.0;
        }
        let settled = rest.lt(divisor);
        let quotient = Self::select(settled, quotient, quotient.plus(self.like(1.0)));
        [quotient, Self::select(settled, rest, rest.minus(divisor))]
    }
}

/// A whole number that is below the quotient by less than 1 and 2^-18 of it.
fn underestimate<'a>(a: Int<'a>, b: Int<'a>) -> Expr<'a> {
    (a.rounded() * ((1.0 - two_to(-19)) / b.rounded())).floor()
}

fn directly<'a>(a: Exact<'a>, b: Exact<'a>) -> [Exact<'a>; 2] {
    let range = Range::whole(0.0, (a.range.max / b.range.min).floor());
    let quotient = Exact::new(((a.float + 0.5) / b.float).floor(), range);
    [quotient, (a - quotient * b).within(Range::whole(0.0, a.range.max.min(b.range.max - 1.0)))]
}
