//! What is known of a node's values, and how each operation passes that on.

use percell_core::ir::{Intrinsic, Type};

use super::{F32_EXACT, Interval};
use crate::graph::{Binary, Node, Op, Refined, Relation, Unary, is_whole, power_of_two};

/// A float that was rounded is whole, but nothing bounds it. It is taken to be about this large, so
/// that a sum of a few stays a float, and a hash of one gets all the bits that it needs.
const ROUNDED_FLOAT: Interval = Interval::new(-F32_EXACT / 4.0, F32_EXACT / 4.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fact {
    /// Whether it is always an integer in the sense of the language, or else NaN or infinite.
    pub integer: bool,
    /// For an integer, its certain range. For anything else, an estimate of the values that it has
    /// when it comes from integers; `None` if it never does.
    pub range: Option<Interval>,
    /// Whether an integer may be NaN.
    pub nan: bool,
    /// Whether a test has ruled out zero.
    pub nonzero: bool,
    pub boolean: bool,
}

impl Fact {
    pub const FLOAT: Self = Self::estimate(None);
    pub const BOOLEAN: Self = Self { boolean: true, ..Self::integer(Interval::new(0.0, 1.0)) };

    pub const fn integer(range: Interval) -> Self {
        Self { integer: true, range: Some(range), nan: false, nonzero: false, boolean: false }
    }

    const fn estimate(range: Option<Interval>) -> Self {
        Self { integer: false, range, nan: true, nonzero: false, boolean: false }
    }

    pub fn constant(number: f64) -> Self {
        if is_whole(number) || number.is_infinite() {
            return Self::integer(Interval::point(number));
        }
        Self::estimate((number == 0.0).then_some(Interval::point(0.0)))
    }

    /// The range of an integer that is never NaN.
    pub fn certain(self) -> Option<Interval> {
        self.range.filter(|_| self.integer && !self.nan)
    }

    /// The one value that it has, if it has only one.
    pub fn only(self) -> Option<f64> {
        self.certain().filter(|it| it.min == it.max).map(|it| it.min)
    }

    /// The integer type that holds all its values.
    pub fn integer_type(self) -> Option<Type> {
        self.certain()?.integer_type()
    }

    pub fn magnitude(self) -> f64 {
        self.range.map_or(0.0, Interval::magnitude)
    }

    /// Whether an `f32` might round it, though it is whole.
    pub fn is_large(self) -> bool {
        self.magnitude() > F32_EXACT
    }

    pub fn may_be_zero(self) -> bool {
        !self.nonzero && self.certain().is_none_or(|it| it.contains(0.0))
    }

    fn may_be_special(self) -> bool {
        self.nan || self.magnitude().is_infinite()
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            integer: self.integer && other.integer,
            range: self.range.into_iter().chain(other.range).reduce(Interval::join),
            nan: self.nan || other.nan,
            nonzero: !self.may_be_zero() && !other.may_be_zero(),
            boolean: self.boolean && other.boolean,
        }
    }

    /// The result of arithmetic on two numbers, which is an integer if both are.
    fn combined(a: Self, b: Self, nan: bool, op: impl Fn(Interval, Interval) -> Interval) -> Self {
        let range = a.range.zip(b.range).map(|(a, b)| op(a, b));
        let integer = a.integer && b.integer;
        Self { integer, nan: nan || !integer, ..Self::estimate(range) }
    }

    /// Its range as an operand of a bitwise operator.
    fn as_bits(self) -> Interval {
        self.certain().filter(|it| it.within(Interval::I32)).unwrap_or(Interval::I32)
    }
}

/// The fact of an operation other than a leaf, a load or a merge, from its operands' facts.
pub fn transfer(op: &Op, of: impl Fn(Node) -> Option<Fact>) -> Option<Fact> {
    Some(match *op {
        Op::Unary(op, _) if op.gives_boolean() => Fact::BOOLEAN,
        Op::Binary(op, ..) if op.is_comparison() => Fact::BOOLEAN,
        Op::Unary(op, a) => unary(op, of(a)?),
        Op::Binary(op, a, b) if op.is_bitwise() => Fact::integer(bitwise(op, of(a)?, of(b)?)),
        Op::Binary(op, a, b) => arithmetic(op, of(a)?, of(b)?),
        Op::Quotient(rounding, a, b) => quotient(rounding, of(a)?, of(b)?),
        Op::Select(_, a, b) => of(a)?.join(of(b)?),
        Op::Read { memory, .. } => of(memory)?,
        Op::Refined(it) => refined(it, of(it.previous)?, of(it.bound)?),
        Op::Library(Intrinsic::Pow, ref operands) => {
            let whole = of(operands[0])?.range.and(of(operands[1])?.range);
            Fact::estimate(whole.map(|_| Interval::ALL))
        }
        _ => Fact::FLOAT,
    })
}

/// Whether JavaScript can get -0 from this operation on integers, which then gives none.
pub fn may_make_minus_zero(op: &Op, of: impl Fn(Node) -> Option<Fact>) -> Option<bool> {
    let negative = |fact: Fact| fact.range.is_none_or(|it| it.min < 0.0);
    Some(match *op {
        Op::Unary(Unary::Negate, a) => of(a)?.may_be_zero(),
        Op::Binary(Binary::Multiply, a, b) => {
            let (a, b) = (of(a)?, of(b)?);
            (a.may_be_zero() && negative(b)) || (b.may_be_zero() && negative(a))
        }
        Op::Binary(Binary::Remainder, a, _) => negative(of(a)?),
        Op::Quotient(_, a, b) => negative(of(a)?) || negative(of(b)?),
        _ => false,
    })
}

fn unary(op: Unary, a: Fact) -> Fact {
    let number = Fact { boolean: false, ..a };
    match op {
        Unary::Negate => Fact { range: a.range.map(Interval::negated), ..number },
        Unary::Abs => Fact { range: a.range.map(Interval::abs), ..number },
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round if a.integer => number,
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round => rounded(a.range),
        Unary::Fround if !a.is_large() => number,
        Unary::Fround => Fact::estimate(a.range),
        Unary::Sign => {
            Fact { range: a.range.map(|it| it.held_to(Interval::new(-1.0, 1.0))), ..number }
        }
        Unary::LeadingZeros => Fact::integer(Interval::new(0.0, 32.0)),
        _ => Fact::FLOAT,
    }
}

fn rounded(range: Option<Interval>) -> Fact {
    Fact::estimate(Some(range.map_or(ROUNDED_FLOAT, |it| it.join(ROUNDED_FLOAT))))
}

fn arithmetic(op: Binary, a: Fact, b: Fact) -> Fact {
    let special = a.may_be_special() || b.may_be_special();
    match op {
        Binary::Add => Fact::combined(a, b, special, Interval::plus),
        Binary::Subtract => Fact::combined(a, b, special, |a, b| a.plus(b.negated())),
        Binary::Multiply => Fact::combined(a, b, special, Interval::times),
        Binary::Min | Binary::Max if a.range.is_none() || b.range.is_none() => a.join(b),
        Binary::Min | Binary::Max => {
            Fact::combined(a, b, a.nan || b.nan, |a, b| a.corners(b, |a, b| op.apply(a, b)))
        }
        Binary::Remainder if b.range.is_none() => Fact::estimate(a.range),
        Binary::Remainder => {
            Fact::combined(a, b, a.may_be_special() || b.nan || b.may_be_zero(), |a, b| {
                let most = (b.magnitude() - 1.0).max(0.0);
                a.join(Interval::point(0.0)).held_to(Interval::new(-most, most))
            })
        }
        // Halving keeps an integer's bits, and the quotient of a large one may be whole.
        _ if b.range.is_some() && (a.is_large() || b.only().is_some_and(power_of_two)) => {
            Fact::estimate(divided(a, b))
        }
        _ => Fact::FLOAT,
    }
}

/// About how large a quotient gets.
fn divided(a: Fact, b: Fact) -> Option<Interval> {
    let least = b.certain().map_or(1.0, |it| it.abs().min.max(1.0));
    a.range.map(|it| Interval::new((it.min / least).floor(), (it.max / least).ceil()))
}

fn quotient(rounding: Unary, a: Fact, b: Fact) -> Fact {
    if !a.integer || !b.integer {
        return rounded(divided(a, b));
    }
    let nan = a.may_be_special() || b.nan || b.may_be_zero();
    Fact::combined(a, b, nan, |dividend, divisor| {
        let sides = [Interval::new(f64::NEG_INFINITY, -1.0), Interval::new(1.0, f64::INFINITY)];
        let sides = sides.into_iter().filter_map(|side| divisor.meet(side));
        let finite = sides
            .map(|it| dividend.corners(it, |a, b| rounding.apply(a / b)))
            .reduce(Interval::join);
        finite.filter(|_| !b.may_be_zero()).unwrap_or(Interval::ALL)
    })
}

fn bitwise(op: Binary, left: Fact, right: Fact) -> Interval {
    let (a, b) = (left.as_bits(), right.as_bits());
    let fitting = |range: Interval| if range.within(Interval::I32) { range } else { Interval::I32 };
    let counts = if b.within(Interval::new(0.0, 31.0)) { b } else { Interval::new(0.0, 31.0) };
    let shifted_right = |a: Interval| a.corners(counts, |a, count| (a / count.exp2()).floor());
    match op {
        Binary::And if a.min >= 0.0 || b.min >= 0.0 => {
            let masks = [a, b].into_iter().filter(|it| it.min >= 0.0);
            Interval::new(0.0, masks.fold(f64::INFINITY, |most, it| most.min(it.max)))
        }
        Binary::Or | Binary::Xor if b == Interval::point(0.0) => a,
        Binary::Xor if b == Interval::point(-1.0) => a.negated().plus(b),
        Binary::And | Binary::Or | Binary::Xor => {
            let both = a.join(b);
            let span = (both.max.max(-1.0 - both.min) as u64 + 1).next_power_of_two() as f64;
            Interval::new(if both.min < 0.0 { -span } else { 0.0 }, span - 1.0)
        }
        Binary::ShiftLeft => fitting(a.corners(counts, |a, count| a * count.exp2())),
        Binary::ShiftRight => shifted_right(a),
        Binary::ShiftRightUnsigned => shifted_right(
            left.certain().filter(|it| it.within(Interval::U32)).unwrap_or(Interval::U32),
        ),
        _ => fitting(a.times(b)),
    }
}

fn refined(Refined { relation, or_nan, .. }: Refined, previous: Fact, bound: Fact) -> Fact {
    let (Some(range), Some(bound), true) = (previous.range, bound.certain(), previous.integer)
    else {
        return previous;
    };
    // Past 32 bits the test may have been made on rounded numbers.
    let Interval { min, max } = bound;
    let (min, max) = (
        if Interval::point(min).integer_type().is_some() { min } else { f64::NEG_INFINITY },
        if Interval::point(max).integer_type().is_some() { max } else { f64::INFINITY },
    );
    let limits = match relation {
        Relation::Below => Interval { max: max - 1.0, ..Interval::ALL },
        Relation::AtMost => Interval { max, ..Interval::ALL },
        Relation::Equal => Interval::new(min, max),
        Relation::AtLeast => Interval { min, ..Interval::ALL },
        Relation::Above => Interval { min: min + 1.0, ..Interval::ALL },
        Relation::Unequal if min == max && min == range.min => {
            Interval { min: min + 1.0, ..Interval::ALL }
        }
        Relation::Unequal if min == max && max == range.max => {
            Interval { max: max - 1.0, ..Interval::ALL }
        }
        Relation::Unequal => Interval::ALL,
    };
    Fact {
        range: Some(range.held_to(limits)),
        nan: previous.nan && or_nan,
        nonzero: previous.nonzero || (relation == Relation::Unequal && (min, max) == (0.0, 0.0)),
        ..previous
    }
}
