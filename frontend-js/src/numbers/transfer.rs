//! How each operation passes on what is known of its operands.

use percell_core::ir::Intrinsic;

use super::quotients::Quotients;
use super::rounding::{doubled_quotient_size, doubled_size};
use super::{F32_EXACT, F64_EXACT, Fact, Interval, Origin};
use crate::graph::{Binary, Graph, Node, Op, Refined, Relation, Unary, power_of_two};

/// A float that was rounded is whole, but nothing bounds it. It is taken to be about this large, so
/// that a sum of a few stays a float, and a hash of one gets all the bits that it needs.
const ROUNDED_FLOAT: Interval = Interval::new(-F32_EXACT / 4.0, F32_EXACT / 4.0);
const ZERO: Interval = Interval::point(0.0);

/// The fact of an operation other than a leaf, a load or a merge, from its operands' facts.
///
/// A quotient of whole numbers is taken for a count, and kept exact, where it grows large in plain
/// arithmetic, where a loop divides what it has multiplied, or where it is one of the [`Quotients`] of
/// a sum. A loop that only multiplies one is more likely an iteration on fractions, such as Mandelbrot's.
pub fn transfer(
    graph: &Graph,
    node: Node,
    is_cyclic: bool,
    quotients: &Quotients,
    of: impl Fn(Node) -> Option<Fact>,
) -> Option<Fact> {
    let fact = by_operation(graph, node, &of)?;
    let is_count = match graph[node] {
        Op::Binary(Binary::Divide, _, b) if is_cyclic => fact.range.is_some() && !scales(of(b)?),
        Op::Refined(_) => false,
        _ => {
            fact.wide().is_some()
                && fact.magnitude().is_finite()
                && (!is_cyclic || quotients.is_added_by(graph, node, &of))
        }
    };
    let counted =
        |origin| if is_count && origin == Origin::Division { Origin::Rounding } else { origin };
    Some(Fact { origin: counted(fact.origin), wide: fact.wide.map(counted), ..fact })
}

fn by_operation(graph: &Graph, node: Node, of: impl Fn(Node) -> Option<Fact>) -> Option<Fact> {
    Some(match graph[node] {
        Op::Unary(op, _) if op.gives_boolean() => Fact::BOOLEAN,
        Op::Binary(op, ..) if op.is_comparison() => Fact::BOOLEAN,
        Op::Missing(..) => Fact::BOOLEAN,
        Op::Unary(op, a)
            if op.rounds()
                && let Some(size) = doubled_size(graph, a, &of) =>
        {
            rounded_double(size)
        }
        Op::Quotient(_, a, b)
            if of(a)?.wide().is_none()
                && let Some(size) = doubled_quotient_size(graph, [a, b], &of) =>
        {
            rounded_double(size)
        }
        // `Math.floor(Math.random() * n)` is about as large as `n`.
        Op::Unary(op, a)
            if op.rounds()
                && let Op::Binary(Binary::Multiply, x, y) = graph[a]
                && of(a)?.range.is_none() =>
        {
            let factor = of(x)?.range.or(of(y)?.range).filter(|it| it.magnitude() <= F64_EXACT);
            rounded(Fact { range: factor, wide: None, ..of(a)? })
        }
        Op::Unary(op, a) => unary(op, of(a)?),
        Op::Binary(op, a, b) if op.is_bitwise() => Fact::integer(bitwise(op, of(a)?, of(b)?)),
        Op::Binary(op @ (Binary::Min | Binary::Max), a, b) => extreme(op, of(a)?, of(b)?),
        Op::Binary(Binary::Add, a, b) => sum(of(a)?, of(b)?),
        Op::Binary(Binary::Subtract, a, b) => sum(of(a)?, unary(Unary::Negate, of(b)?)),
        Op::Binary(Binary::Multiply, a, b) => product(of(a)?, of(b)?),
        Op::Binary(Binary::Divide, a, b) => ratio(of(a)?, of(b)?),
        Op::Binary(_, a, b) => remainder(of(a)?, of(b)?),
        Op::Quotient(rounding, a, b) => quotient(rounding, of(a)?, of(b)?),
        Op::Select(_, a, b) => of(a)?.join(of(b)?),
        Op::Read { memory, .. } => of(memory)?,
        Op::Refined(it) => refined(it, of(it.previous)?, of(it.bound)?),
        Op::Library(Intrinsic::Pow, ref operands) => power(of(operands[0])?, of(operands[1])?),
        _ => Fact::FLOAT,
    })
}

/// Whether multiplying by a number changes only an exponent.
pub fn scales(factor: Fact) -> bool {
    factor.only().is_some_and(|it| power_of_two(it.abs()))
}

fn unary(op: Unary, a: Fact) -> Fact {
    let number = Fact { boolean: false, ..a };
    match op {
        Unary::Negate => {
            Fact { range: a.range.map(Interval::negated), minus_zero: a.may_be_zero(), ..number }
        }
        Unary::Abs => Fact { range: a.range.map(Interval::abs), minus_zero: !a.integer, ..number },
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round if a.integer => number,
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round => rounded(a),
        Unary::Fround if a.integer && a.wide().is_none() => number,
        Unary::Fround => {
            Fact { wide: None, fractions: a.fractions, ..Fact::estimate(a.range, a.origin) }
        }
        Unary::Sign => {
            let signs = Interval::new(-1.0, 1.0);
            let range =
                a.range.filter(|_| a.certain().is_some()).map_or(signs, |it| it.clamp(signs));
            Fact { nan: a.nan, minus_zero: a.minus_zero, ..Fact::integer(range) }
        }
        Unary::LeadingZeros => Fact::integer(Interval::new(0.0, 32.0)),
        _ => Fact::FLOAT,
    }
}

fn rounded(a: Fact) -> Fact {
    let range = a.range.map_or(ROUNDED_FLOAT, |it| it.join(ROUNDED_FLOAT));
    let origin = a.wide().map_or(Origin::Rounding, |it| it.max(Origin::Rounding));
    Fact { wide: a.wide(), fractions: false, ..Fact::estimate(Some(range), origin) }
}

fn rounded_double(size: f64) -> Fact {
    rounded(Fact::estimate(Some(Interval::new(-size, size)), Origin::Rounding))
}

/// A quotient counts as a fraction, unless rounding it to an `f32` would lose digits of the `other`
/// operand.
fn beside(it: Fact, other: Fact) -> Fact {
    if it.origin != Origin::Division || other.wide() < Some(Origin::Rounding) {
        return it;
    }
    Fact { origin: Origin::Rounding, ..it }
}

/// The result of arithmetic on two numbers, which is an integer if both are.
fn combined(a: Fact, b: Fact, op: impl Fn(Interval, Interval) -> Interval) -> Fact {
    let (a, b) = (beside(a, b), beside(b, a));
    let range = a.range.zip(b.range).map(|(a, b)| op(a, b));
    let estimate = Fact::estimate(range, a.origin.min(b.origin));
    let infinite = a.may_be_infinite() || b.may_be_infinite();
    Fact {
        integer: a.integer && b.integer,
        offset: [a, b].iter().any(|it| it.offset && !it.integer),
        fractions: a.fractions || b.fractions,
        nan: a.nan || b.nan || infinite,
        infinite,
        ..estimate
    }
}

fn sum(a: Fact, b: Fact) -> Fact {
    let sum = combined(a, b, Interval::plus);
    Fact {
        offset: a.has_large_integer() || b.has_large_integer(),
        minus_zero: !sum.integer || (a.minus_zero && b.minus_zero),
        ..sum
    }
}

fn product(a: Fact, b: Fact) -> Fact {
    let product = combined(a, b, Interval::times);
    let gives_minus_zero =
        |a: Fact, b: Fact| a.minus_zero || (a.may_be_zero() && b.may_be_negative());
    Fact {
        wide: if scales(b) {
            a.wide()
        } else if scales(a) {
            b.wide()
        } else {
            product.wide
        },
        minus_zero: gives_minus_zero(a, b) || gives_minus_zero(b, a),
        ..product
    }
}

fn extreme(op: Binary, a: Fact, b: Fact) -> Fact {
    let either = Fact { boolean: false, ..a.join(b) };
    match a.range.zip(b.range) {
        // An infinity leaves the other operand as it is.
        Some((x, y)) if !a.infinite && !b.infinite => {
            Fact { range: Some(x.corners(y, |x, y| op.apply(x, y))), ..either }
        }
        _ => either,
    }
}

fn remainder(a: Fact, b: Fact) -> Fact {
    if b.range.is_none() {
        return Fact { wide: a.wide(), ..Fact::estimate(a.range, a.origin.min(b.origin)) };
    }
    // A remainder may be as wide as its divisor, so a wide divisor makes the dividend wide too.
    let a = match b.wide() {
        Some(Origin::Integer) if !a.integer => Fact {
            range: a.range.or(Some(Interval::ALL)),
            origin: a.origin.max(Origin::Rounding),
            ..a
        },
        _ => a,
    };
    let remainder = combined(a, b, |dividend, divisor| {
        let is_unbounded = b.integer && b.infinite;
        let limit = if is_unbounded { f64::INFINITY } else { (divisor.magnitude() - 1.0).max(0.0) };
        dividend.remainder(limit)
    });
    Fact {
        nan: a.nan || a.may_be_infinite() || b.nan || b.may_be_zero(),
        infinite: !remainder.integer,
        minus_zero: a.may_be_negative() || !remainder.integer,
        ..remainder
    }
}

/// An estimate of a quotient's size, and the origin of its whole values. A small quotient counts as
/// a fraction, and a large one as a possible count.
fn divided(a: Fact, b: Fact) -> Fact {
    let min = b.certain().map_or(1.0, |it| it.abs().min.max(1.0));
    let range = a.range.map(|it| Interval::new((it.min / min).floor(), (it.max / min).ceil()));
    let large = Fact::estimate(range, a.origin.min(b.origin));
    match large.is_large() {
        true if scales(b) => Fact { wide: a.wide(), ..large },
        true => large,
        false => Fact::estimate(range, large.origin.min(Origin::Division)),
    }
}

/// A quotient may be whole if both operands may.
fn ratio(a: Fact, b: Fact) -> Fact {
    let are_whole = a.origin.min(b.origin) > Origin::Chance;
    let may_be_whole = b.range.is_some() && (are_whole || a.is_large() || scales(b));
    if may_be_whole { divided(a, b) } else { Fact::FLOAT }
}

fn quotient(rounding: Unary, a: Fact, b: Fact) -> Fact {
    if !a.integer || !b.integer {
        let quotient = rounded(divided(a, b));
        return Fact { wide: quotient.wide.map(|_| quotient.origin), ..quotient };
    }
    let quotient = combined(a, b, |dividend, divisor| {
        let sides = [Interval::new(f64::NEG_INFINITY, -1.0), Interval::new(1.0, f64::INFINITY)];
        let sides = sides.into_iter().filter_map(|side| divisor.meet(side));
        let finite = sides.map(|it| dividend.corners(it, |a, b| rounding.apply(a / b)));
        finite.chain(b.infinite.then_some(ZERO)).reduce(Interval::join).unwrap_or(ZERO)
    });
    Fact {
        range: quotient.range.or(Some(ZERO)),
        nan: a.nan || a.may_be_infinite() || b.nan || b.may_be_zero(),
        infinite: a.infinite || b.may_be_zero(),
        minus_zero: a.may_be_negative() || b.may_be_negative(),
        ..quotient
    }
}

fn power(base: Fact, exponent: Fact) -> Fact {
    let Some((bases, exponents)) = base.range.zip(exponent.range) else { return Fact::FLOAT };
    let max = (bases.magnitude().max(1.0).powf(exponents.max.max(0.0)) * (1.0 + 1e-12)).floor();
    let range = Interval::new(if bases.min < 0.0 { -max } else { bases.min.min(1.0) }, max);
    let power = match (base.certain(), exponent.certain()) {
        (Some(_), Some(it)) if it.min >= 0.0 => {
            Fact { minus_zero: base.minus_zero, ..Fact::integer(range) }
        }
        _ => Fact::estimate(Some(range), base.origin.min(exponent.origin)),
    };
    // A power of two is exact in an `f32`, however large it is.
    Fact { wide: power.wide.filter(|_| !scales(base)), ..power }
}

/// A number's range as an operand of a bitwise operator.
fn as_bits(fact: Fact) -> Interval {
    fact.certain().filter(|it| it.within(Interval::I32)).unwrap_or(Interval::I32)
}

fn bitwise(op: Binary, left: Fact, right: Fact) -> Interval {
    let (a, b) = (as_bits(left), as_bits(right));
    let fitting = |range: Interval| if range.within(Interval::I32) { range } else { Interval::I32 };
    match op {
        Binary::And => a.and(b),
        Binary::Or | Binary::Xor if b == ZERO => a,
        Binary::Xor if b == Interval::point(-1.0) => a.inverted(),
        Binary::Or | Binary::Xor => a.bitwise(b),
        Binary::ShiftLeft => fitting(a.shifted_left(b)),
        Binary::ShiftRight => a.shifted_right(b),
        Binary::ShiftRightUnsigned => {
            let unsigned = left.certain().filter(|it| it.within(Interval::U32));
            unsigned.unwrap_or(Interval::U32).shifted_right(b)
        }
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
        range: Some(range.clamp(limits)),
        nan: previous.nan && or_nan,
        infinite: previous.infinite
            && (relation != Relation::Equal || limits.magnitude().is_infinite()),
        nonzero: previous.nonzero || (relation == Relation::Unequal && (min, max) == (0.0, 0.0)),
        ..previous
    }
}
