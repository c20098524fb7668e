//! A 32-bit integer in floats: its forms, and its arithmetic.

use super::exact::Exact;
use crate::analysis::ranges::Range;
use crate::ir::{Comparison, MAX_EXACT, Op, Type};
use crate::library::expr::{Code, Expr};
use crate::library::float::two_to;

const LIMIT: f64 = MAX_EXACT as f64;

/// Whether one `F32` holds every integer in `range`.
pub fn is_narrow(range: Range) -> bool {
    range.magnitude() <= LIMIT
}

/// The high halves of the integers in `range`.
pub fn high_halves(range: Range) -> Range {
    Range::whole((range.min / 65536.0).floor(), (range.max / 65536.0).floor())
}

/// An integer, both as one float and as two halves. The form that nothing uses is dropped as dead code.
#[derive(Clone, Copy)]
pub struct Int<'a> {
    pub ty: Type,
    /// The number itself, if its magnitude is at most 2^24. Otherwise it has the same sign and is at
    /// least that large, which is enough for most indices and comparisons. Its range is the number's.
    pub near: Exact<'a>,
    /// The number is `high * 65536 + low`.
    pub high: Exact<'a>,
    pub low: Exact<'a>,
}

/// A sum of numbers at any bit positions, as it wraps.
struct Sum<'a> {
    high: Exact<'a>,
    low: Exact<'a>,
}

impl<'a> Sum<'a> {
    /// A few terms of this size can be added exactly.
    const SMALL: f64 = two_to(20);

    fn new(code: &'a Code<'a>) -> Self {
        Self { high: Exact::constant(code, 0.0), low: Exact::constant(code, 0.0) }
    }

    fn add(mut self, term: Exact<'a>, position: i32) -> Self {
        let small = |position| term.range.magnitude() * two_to(position) <= Self::SMALL;
        match position {
            ..16 if small(position) && term.zeros + position == 0 => self.low = self.low + term,
            ..16 => {
                let [high, low] = term.split(16 - position);
                self.low = self.low + (low << position);
                return self.add(high, 16);
            }
            16..32 => {
                let term = if small(position - 16) { term } else { term.low_bits(32 - position) };
                self.high = self.high + (term << (position - 16));
            }
            _ => {}
        }
        self
    }

    /// Adds the product of two halves, a byte at a time if it might not be exact.
    fn add_product(self, a: Exact<'a>, b: Exact<'a>, position: i32) -> Self {
        if is_narrow((a * b).range) {
            return self.add(a * b, position);
        }
        let [b1, b0] = b.split(8);
        self.add(a * b0, position).add(a * b1, position + 8)
    }

    fn finish(self, ty: Type) -> Int<'a> {
        let [carry, low] = self.low.split(16);
        Int::from_halves(ty, wrap_high(ty, self.high + carry), low)
    }
}

/// Brings a high half into its type's range.
fn wrap_high(ty: Type, high: Exact<'_>) -> Exact<'_> {
    if ty == Type::U32 {
        return high.low_bits(16);
    }
    let turns = (high + high.like(32768.0)).split(16)[0];
    (high - (turns << 16)).within(Range::whole(-32768.0, 32767.0))
}

impl<'a> Int<'a> {
    /// A whole float in the range of `ty`.
    pub fn from_float(ty: Type, near: Exact<'a>) -> Self {
        let [high, low] = near.split(16);
        Self { ty, near, high, low }
    }

    /// The low 32 bits of any whole float.
    pub fn wrapping(ty: Type, whole: Exact<'a>) -> Self {
        if whole.range.fits(ty) {
            return Self::from_float(ty, whole);
        }
        Sum::new(whole.float.code).add(whole, 0).finish(ty)
    }

    pub fn from_halves(ty: Type, high: Exact<'a>, low: Exact<'a>) -> Self {
        let mut near = (high << 16) + low;
        near.range = high.range.corners(low.range, |high, low| high * 65536.0 + low);
        Self { ty, near, high, low }
    }

    pub fn constant(code: &'a Code<'a>, ty: Type, number: f64) -> Self {
        let high = (number / 65536.0).floor();
        let [high, low] = [high, number - high * 65536.0].map(|it| Exact::constant(code, it));
        Self::from_halves(ty, high, low)
    }

    pub fn like(self, number: f64) -> Self {
        Self::constant(self.code(), self.ty, number)
    }

    pub fn code(self) -> &'a Code<'a> {
        self.near.float.code
    }

    pub fn range(self) -> Range {
        self.near.range
    }

    pub fn known(self) -> Option<f64> {
        Some(self.high.float.constant()? * 65536.0 + self.low.float.constant()?)
    }

    /// The number as one float, if that is exact.
    pub fn narrow(self) -> Option<Exact<'a>> {
        is_narrow(self.range()).then_some(self.near)
    }

    /// The nearest float.
    pub fn rounded(self) -> Expr<'a> {
        self.narrow().map_or_else(|| ((self.high << 16) + self.low).float.pinned(), |it| it.float)
    }

    /// The same number, which is known to be in `range` too.
    pub fn within(self, range: Range) -> Self {
        let range = self.range().intersection(range);
        if range.is_empty() {
            return self;
        }
        let high = self.high.within(high_halves(range));
        let low =
            if high.float.constant() == Some(0.0) { self.low.within(range) } else { self.low };
        Self { near: Exact { range, ..self.near }, high, low, ..self }
    }

    /// The same number, with a `near` that was computed directly. That `near` is kept only if
    /// `range` shows that the operation didn't wrap.
    pub fn with_near(self, near: Expr<'a>, range: Range) -> Self {
        let near = Exact { float: near, range, zeros: self.near.zeros };
        match range.fits(self.ty) {
            true if is_narrow(range) => Self::from_float(self.ty, near),
            true => Self { near, ..self }.within(range),
            false => self,
        }
    }

    /// The same bits as an integer type.
    pub fn to(self, ty: Type) -> Self {
        if self.range().fits(ty) {
            return Self { ty, ..self };
        }
        Self::from_halves(ty, wrap_high(ty, self.high), self.low)
    }

    pub fn select(condition: Expr<'a>, a: Self, b: Self) -> Self {
        if let Some(truth) = condition.constant() {
            return if truth == 0.0 { b } else { a };
        }
        let [high, low] =
            [(a.high, b.high), (a.low, b.low)].map(|(a, b)| Exact::select(condition, a, b));
        let near = condition.select(a.near.float, b.near.float);
        Self::from_halves(a.ty, high, low).with_near(near, a.range().union(b.range()))
    }

    pub fn compare(self, op: Comparison, other: Self) -> Expr<'a> {
        let (code, a, b) = (self.code(), self.range(), other.range());
        let by =
            |op, a: Exact<'a>, b: Exact<'a>| code.op(Op::Compare(op, a.float.value, b.float.value));
        let (below, above) = (a.max < b.min, a.min > b.max);
        match op {
            Comparison::Equal | Comparison::NotEqual if below || above => {
                code.truth(op == Comparison::NotEqual)
            }
            Comparison::Less if below || a.min >= b.max => code.truth(below),
            Comparison::LessOrEqual if above || a.max <= b.min => code.truth(!above),
            _ if is_narrow(a.union(b)) || a.magnitude().min(b.magnitude()) < LIMIT => {
                by(op, self.near, other.near)
            }
            _ => by(Comparison::Equal, self.high, other.high)
                .select(by(op, self.low, other.low), by(op, self.high, other.high)),
        }
    }

    pub fn lt(self, other: Self) -> Expr<'a> {
        self.compare(Comparison::Less, other)
    }

    pub fn is_negative(self) -> Expr<'a> {
        self.lt(self.like(0.0))
    }

    /// `Max` or `Min`.
    pub fn extreme(self, other: Self, greatest: bool) -> Self {
        let (a, b) = (self.near.float, other.near.float);
        let (near, bound): (_, fn(f64, f64) -> f64) =
            if greatest { (a.max(b), f64::max) } else { (a.min(b), f64::min) };
        let (lesser, greater) = if greatest { (other, self) } else { (self, other) };
        let first = lesser.compare(Comparison::LessOrEqual, greater);
        let chosen = Self::select(first, self, other);
        let range = self.range().corners(other.range(), bound);
        if first.constant().is_some() { chosen } else { chosen.with_near(near, range) }
    }

    pub fn plus(self, other: Self) -> Self {
        // Adding a huge `U32` is how a small one is subtracted.
        match other.known() {
            Some(huge) if huge >= two_to(31) => self.combine(other.like(two_to(32) - huge), true),
            _ => self.combine(other, false),
        }
    }

    pub fn minus(self, other: Self) -> Self {
        self.combine(other, true)
    }

    pub fn negated(self) -> Self {
        self.like(0.0).minus(self)
    }

    fn combine(self, other: Self, subtract: bool) -> Self {
        let apply = |a: Exact<'a>, b: Exact<'a>| if subtract { a - b } else { a + b };
        let halves = Sum { high: apply(self.high, other.high), low: apply(self.low, other.low) };
        let (a, b) = (self.range(), if subtract { other.range().negated() } else { other.range() });
        let (both, sum) = (a.union(b), halves.finish(self.ty));
        // A wide operand's `near` is inexact, so it serves only if the other operand can't cancel
        // it down to a narrow sum.
        if is_narrow(both) || both.min >= 0.0 || both.max <= 0.0 {
            return sum.with_near(apply(self.near, other.near).float, a.corners(b, |a, b| a + b));
        }
        sum
    }

    pub fn times(self, other: Self) -> Self {
        let sum = Sum::new(self.code())
            .add_product(self.low, other.low, 0)
            .add_product(self.high, other.low, 16)
            .add_product(self.low, other.high, 16);
        let range = self.range().corners(other.range(), |a, b| a * b);
        sum.finish(self.ty).with_near((self.near * other.near).float, range)
    }

    /// This times a power of two below 2^32. Scaling a float is always exact.
    pub fn scaled(self, power: Exact<'a>) -> Self {
        let sum = Sum::new(self.code()).add(self.low * power, 0).add(self.high * power, 16);
        let range = self.range().corners(power.range, |a, b| a * b);
        sum.finish(self.ty).with_near((self.near * power).float, range)
    }
}
