//! The exact remainder of two floats.
//!
//! It is long division with digits so short that each digit times the divisor is exact. A digit is
//! only estimated, so the device's division needn't be exact.

use super::Operand;
use super::expr::Expr;
use super::float::{MAX, NAN, is_whole_power_of_two, two_to};
use crate::ir::Type::{F32, F64, I32};

/// A positive divisor as a sum of two, each of which gives an exact product with a digit.
#[derive(Clone, Copy)]
struct Divisor<'a> {
    head: Expr<'a>,
    tail: Option<Expr<'a>>,
}

impl<'a> Divisor<'a> {
    fn new(whole: Expr<'a>, head: Expr<'a>) -> Self {
        let tail = whole - head;
        Self { head, tail: (tail.constant() != Some(0.0)).then_some(tail) }
    }

    /// Takes a multiple of `place` divisors from `dividend`. What is left is from about a quarter of
    /// that below zero to three quarters above.
    fn reduce(self, dividend: Expr<'a>, place: f64) -> Expr<'a> {
        let whole = self.tail.map_or(self.head, |tail| self.head + tail);
        let digit = (dividend / (whole * place) + 0.25).floor() * place;
        let rest = (dividend - digit * self.head).pinned();
        self.tail.map_or(rest, |tail| (rest - digit * tail).pinned())
    }
}

pub fn fmod<'a>((x, of_x): Operand<'a>, (y, of_y): Operand<'a>) -> Expr<'a> {
    let [a, b] =
        [(x, of_x), (y, of_y)].map(|(it, range)| if range.min > 0.0 { it } else { it.abs() });
    let magnitude = if b.constant().is_some_and(is_whole_power_of_two) {
        a - (a / b).floor() * b
    } else {
        let (applies, rest) = short_division((a, of_x.abs()), (b, of_y.abs()));
        applies.branch(|| lift(rest, b), || long_division(a, b))
    };
    if of_x.min > 0.0 {
        magnitude
    } else if x.has_bits() {
        magnitude.signed_like(x)
    } else {
        let signed =
            if of_x.min < 0.0 { x.lt(0.0).select(-magnitude, magnitude) } else { magnitude };
        x.eq(0.0).select(x * magnitude.abs(), signed)
    }
}

/// The remainder, from a `rest` that may be one divisor short of it.
fn lift<'a>(rest: Expr<'a>, divisor: Expr<'a>) -> Expr<'a> {
    rest.lt(0.0).select(rest + divisor, rest)
}

/// Whether a quotient of one or two digits is enough, and the remainder that it leaves.
fn short_division<'a>((a, of_a): Operand<'a>, (b, of_b): Operand<'a>) -> (Expr<'a>, Expr<'a>) {
    let two_digits = |divisor: Divisor<'a>, place| divisor.reduce(divisor.reduce(a, place), 1.0);
    let unsplit = Divisor { head: b, tail: None };
    let known = a.code.truth(true);
    let at_most = |max| if of_a.is_within(0.0, max) { known } else { a.le(max) };
    let whole_up_to = |max| match !of_b.fractions && of_b.is_within(1.0, max) {
        true => known,
        false => b.is_whole() & b.ge(1.0) & b.le(max),
    };
    // Whole products are exact up to 2^53 or 2^24, and a digit overshoots by at most a third.
    if a.ty() == F64 {
        return match of_a.max <= two_to(52) {
            true => (whole_up_to(two_to(53)), unsplit.reduce(a, 1.0)),
            false => {
                (whole_up_to(two_to(32)) & at_most(two_to(71)), two_digits(unsplit, two_to(20)))
            }
        };
    }
    let whole = whole_up_to(two_to(24));
    let fits = whole & at_most(1.25 * two_to(23));
    if whole.constant() == Some(1.0) && a.code.target.exact_division {
        (fits, unsplit.reduce(a, 1.0))
    } else if b.has_bits() {
        let head = (b.bitcast(I32) & !0xfff).bitcast(F32);
        let moderate = b.ge(two_to(-100)) & b.le(two_to(100));
        (moderate & a.lt(b * two_to(23)), two_digits(Divisor::new(b, head), two_to(11)))
    } else {
        (fits, two_digits(unsplit, two_to(11)))
    }
}

/// The remainder of any two magnitudes. It works on their significands, clear of overflow and of
/// denormals.
fn long_division<'a>(a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    let (bits, widest_gap, finite) =
        if a.ty() == F64 { (25, 2200, f64::MAX) } else { (11, 320, MAX) };
    let place = two_to(bits);
    let ([dividend, top], [divisor, bottom]) = (a.split(1.0), b.split(1.0));
    let pieces = Divisor::new(divisor, (divisor * place).floor() / place);

    let valid = a.le(finite) & b.gt(0.0);
    let gap = (valid & a.ge(b)).select(top - bottom, 0.0);
    let digits = ((gap + 0.5) * (1.0 / f64::from(bits))).floor();
    let first = dividend * (gap - digits * bits).exact_exp2(bits);
    let [rest, _] = a.code.repeat([first, digits], (widest_gap / bits) as u32, |[rest, digits]| {
        let (rest, more) = (pieces.reduce(rest, 1.0), digits.gt(0.0));
        (more, [more.select(rest * place, rest), digits - 1.0])
    });
    valid.select(a.lt(b).select(a, lift(rest, divisor).scaled(bottom)), NAN)
}
