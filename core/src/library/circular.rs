//! Sine, cosine and tangent.

use std::f64::consts::{FRAC_2_PI, TAU};

use rustc_hash::FxHashMap;

use super::Operand;
use super::coefficients::*;
use super::expr::Expr;
use super::float::two_to;
use crate::ir::Value;

/// An angle as a whole number of quarter turns, and at most about an eighth of a turn more or less.
#[derive(Clone, Copy)]
pub struct Angle<'a> {
    quarters: Expr<'a>,
    rest: Expr<'a>,
}

/// How finely to reduce an angle.
struct AngleReduction {
    half_pi: &'static [f32],
    /// Up to this angle, the quarter turns times each leading piece of `half_pi` are exact.
    limit: f64,
    /// Beyond it, `n` columns of [`reduce_large`] are good to 4096^(1 - n) turns.
    columns: usize,
}

/// Enough for a sine or a cosine.
const ABSOLUTE: AngleReduction =
    AngleReduction { half_pi: &HALF_PI_COARSE, limit: two_to(15), columns: 4 };

/// Near a pole of the tangent the rest must be accurate relative to its own size. No `F32` comes
/// within 2^-33 turns of one.
const RELATIVE: AngleReduction =
    AngleReduction { half_pi: &HALF_PI_FINE, limit: two_to(11), columns: 6 };

/// The angles reduced so far. The builder shares operations but not branches, so this lets the sine
/// and cosine of one angle share theirs.
#[derive(Default)]
pub struct Angles(FxHashMap<Value, [Value; 3]>);

impl Angles {
    pub fn reduce<'a>(&mut self, (x, range): Operand<'a>) -> Angle<'a> {
        let code = x.code;
        if let Some(&[quarters, rest, square]) = self.0.get(&x.value)
            && code.builder().is_shared(square)
        {
            return Angle { quarters: code.expr(quarters), rest: code.expr(rest) };
        }
        let angle @ Angle { quarters, rest } = Angle::of((x, range), ABSOLUTE);
        self.0.insert(x.value, [quarters, rest, rest * rest].map(|it| it.value));
        angle
    }
}

impl<'a> Angle<'a> {
    fn of((x, range): Operand<'a>, reduction: AngleReduction) -> Self {
        let AngleReduction { half_pi, limit, columns } = reduction;
        let quarters = (x * FRAC_2_PI).nearest();
        let less = |rest: Expr<'a>, piece: f32| rest - quarters * f64::from(piece);
        let rest = half_pi[1..].iter().fold(less(x, half_pi[0]), |it, &by| less(it.pinned(), by));
        if range.magnitude() <= limit {
            return Self { quarters, rest };
        }
        let [quarters, rest] =
            x.abs().gt(limit).branch_all(|| reduce_large(x, columns), || [quarters, rest]);
        Self { quarters, rest }
    }

    /// Whether the quadrant is odd, and whether it is in the lower half of the circle.
    fn quadrant(self) -> [Expr<'a>; 2] {
        let turns = self.quarters * 0.25;
        let past_half = turns - turns.floor() - 0.5;
        [past_half.abs().eq(0.25), past_half.ge(0.0)]
    }

    fn sin_cos_of_rest(self) -> [Expr<'a>; 2] {
        let square = self.rest * self.rest;
        [self.rest.odd_polynomial(&SIN), square.polynomial(&COS) * square + 1.0]
    }

    pub fn sin(self) -> Expr<'a> {
        let ([odd, lower], [sin, cos]) = (self.quadrant(), self.sin_cos_of_rest());
        let value = odd.select(cos, sin);
        lower.select(-value, value)
    }

    pub fn cos(self) -> Expr<'a> {
        let ([odd, lower], [sin, cos]) = (self.quadrant(), self.sin_cos_of_rest());
        let value = odd.select(sin, cos);
        (odd ^ lower).select(-value, value)
    }
}

pub fn tan(x: Operand<'_>) -> Expr<'_> {
    let Angle { quarters, rest } = Angle::of(x, RELATIVE);
    let tan = rest.odd_polynomial(&TAN);
    (quarters * 0.5).is_whole().select(tan, -1.0 / tan)
}

/// The quarter turns and the rest of an angle of 2^11 or more, by Payne and Hanek's method.
///
/// It multiplies the angle by 1/2π in base 4096, where digits from -2048 to 2048 make every column
/// exact in floats. Only the columns just after the point are needed.
fn reduce_large(x: Expr<'_>, columns: usize) -> [Expr<'_>; 2] {
    const BASE: f64 = 4096.0;

    // Each place that the angle moves right, the digits of 1/2π move left.
    let mut whole = x;
    let mut digits: Vec<_> =
        [0].iter().chain(&INVERSE_TURN).map(|&it| x.like(i32::from(it))).collect();
    for places in [8, 4, 2, 1] {
        let far = whole.abs().ge(two_to(11 + 12 * places));
        whole = far.select(whole * two_to(-12 * places), whole);
        let moved = digits[places as usize..].iter().zip(&digits);
        digits = moved.map(|(&moved, &kept)| far.select(moved, kept)).collect();
    }
    let whole = whole * BASE;

    fn divide(number: Expr<'_>, unit: f64) -> [Expr<'_>; 2] {
        let quotient = (number / unit).nearest();
        [quotient, number - quotient * unit]
    }
    let [high, below] = divide(whole, BASE * BASE);
    let [middle, low] = divide(below.pinned(), BASE);
    let column = |i: usize| low * digits[i] + middle * digits[i + 1] + high * digits[i + 2];

    let [mut carry, mut tail] = divide(column(columns - 1), BASE);
    for i in (1..columns - 1).rev() {
        let [next, digit] = divide(column(i) + carry, BASE);
        (carry, tail) = (next, digit.pinned() + tail / BASE);
    }
    let [quarters, head] = divide(column(0) + carry, BASE / 4.0);
    let [turn, turn_rest] = TURN.map(|it| f64::from(it) / BASE);
    [quarters, head * turn + (head * turn_rest + tail * (TAU / (BASE * BASE)))]
}
