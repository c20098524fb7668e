//! Emulates `F64` with 32-bit integers.
//!
//! ```text
//! %0: f64 = convert cell.x       =>    %2: u32 = multiply cell.x, 50000000u
//! %1: f64 = multiply %0, 5e7d
//! %2: u32 = convert %1
//! ```
//!
//! A value is built in every form that it can have, and the forms that nothing uses are dropped as
//! dead code. Across branches, loops and arrays it travels as two words: those of its whole form if
//! its range gives it one, and else its bits.

mod long;
mod soft;
mod whole;

use super::split::{Domain, Emulation, Lowered, Split};
use crate::Builder;
use crate::analysis::ranges::Range;
use crate::backend::Capabilities;
use crate::ir::*;
use crate::library::expr::{Code, Expr};
use crate::library::float::{is_whole_power_of_two, two_to};
use long::Long;
use soft::Soft;
use whole::Whole;

pub fn run(module: &Module, target: &Capabilities) -> Module {
    Split::<Double<'_>>::run(module, &Code::new(Builder::like(module), target))
}

#[derive(Clone, Copy)]
struct Double<'a> {
    soft: Soft<'a>,
    whole: Option<Whole<'a>>,
}

impl<'a> From<Whole<'a>> for Double<'a> {
    fn from(whole: Whole<'a>) -> Self {
        Self { soft: Soft::from_whole(whole), whole: Some(whole) }
    }
}

impl<'a> Emulation<'a> for Double<'a> {
    fn replaces(ty: Type) -> bool {
        ty == Type::F64
    }

    fn constant(code: &'a Code<'a>, scalar: Scalar) -> Self {
        let number = scalar.to_f64();
        let whole = Whole::holds(scalar.into()).then(|| Whole {
            negative: code.truth(number.is_sign_negative()),
            magnitude: Long::constant(code, number.abs() as u64),
        });
        Self { soft: Soft::from_bits(Long::constant(code, scalar.bits())), whole }
    }

    fn supplied(code: &'a Code<'a>, quantity: Quantity, domain: Domain) -> Self {
        let part = |part| code.part(part, quantity);
        let word = |index| {
            if code.target.integers {
                return part(Part::Word(index));
            }
            let quarter = |index| part(Part::Quarter(index)).to(Type::U32);
            (quarter(2 * index + 1) << 16) + quarter(2 * index)
        };
        Self::in_range(Soft::from_bits(Long { high: word(1), low: word(0) }), domain.range)
    }

    fn pieces(self, domain: Domain) -> Vec<Expr<'a>> {
        if Self::is_whole(domain.range) {
            return self.whole.unwrap_or_else(|| self.soft.saturated()).words().into();
        }
        let Long { high, low } = self.soft.bits();
        vec![high, low]
    }

    fn from_pieces(pieces: &[Expr<'a>], domain: Domain) -> Self {
        let (high, low) = (pieces[0], pieces[1]);
        match Self::is_whole(domain.range) {
            true => Whole::from_words([high, low], domain.range).into(),
            false => Self { soft: Soft::from_bits(Long { high, low }), whole: None },
        }
    }

    fn index(self) -> Expr<'a> {
        unreachable!("an index is never an `F64`")
    }

    fn op(split: &Split<'a, Self>, op: &Op, result: Domain) -> Option<Lowered<'a, Self>> {
        let range = |value| split.domain(value).range;
        let double = |value| split.emulated(value);
        if result.ty == Type::F64 {
            return Some(Lowered::Emulated(match *op {
                Op::Unary(op, a) => double(a).unary(op, result.range),
                Op::Binary(op, a, b) => double(a).binary(op, double(b), result.range),
                Op::Select(condition, a, b) => {
                    Self::select(split.plain(condition), double(a), double(b))
                }
                Op::Convert(_, a) if split.domain(a).ty == Type::F32 && Whole::holds(range(a)) => {
                    Whole::of_f32(split.plain(a), range(a)).into()
                }
                Op::Convert(_, a) if split.domain(a).ty == Type::F32 => {
                    Self::in_range(Soft::from_f32(split.plain(a)), result.range)
                }
                Op::Convert(_, a) => Whole::of_integer(split.plain(a), range(a)).into(),
                Op::Call(Intrinsic::Fmod, ref operands) => {
                    let [a, b] = [0, 1].map(|i| (double(operands[i]), range(operands[i])));
                    Self::remainder(a, b, result.range)
                }
                _ => unreachable!("{op:?} gives no `F64`"),
            }));
        }
        let a = *op.operands().first().filter(|&&it| split.domain(it).ty == Type::F64)?;
        let Self { soft, whole } = double(a);
        Some(Lowered::Plain(match *op {
            Op::Unary(Unary::IsNan, _) => soft.nan,
            Op::Compare(op, _, b) => match whole.zip(double(b).whole) {
                Some((a, b)) => a.compare(op, b),
                None => soft.compare(op, double(b).soft),
            },
            Op::Convert(Type::F32, _) => {
                whole.map_or_else(|| soft.to_f32(), |it| it.to_f32(range(a)))
            }
            Op::Convert(to, _) => {
                whole.unwrap_or_else(|| soft.saturated()).to_integer(to, range(a))
            }
            Op::Call(Intrinsic::Wrap, _) => whole.map_or_else(|| soft.wrap(), Whole::wrap),
            _ => unreachable!("{op:?} takes no `F64`"),
        }))
    }
}

impl<'a> Double<'a> {
    /// Whether any number in `range` can be brought into the whole form.
    fn is_whole(range: Range) -> bool {
        Whole::holds(range) && range.magnitude() < two_to(53)
    }

    /// A number in `range`, with its whole form too if it has one.
    fn in_range(soft: Soft<'a>, range: Range) -> Self {
        Self { soft, whole: Self::is_whole(range).then(|| soft.saturated().rounded(range)) }
    }

    fn select(condition: Expr<'a>, a: Self, b: Self) -> Self {
        let whole = a.whole.zip(b.whole).map(|(a, b)| Whole::select(condition, a, b));
        Self { soft: Soft::select(condition, a.soft, b.soft), whole }
    }

    fn with_sign(self, sign: impl Fn(Expr<'a>) -> Expr<'a>) -> Self {
        let whole = self.whole.map(|it| Whole { negative: sign(it.negative), ..it });
        Self { soft: Soft { negative: sign(self.soft.negative), ..self.soft }, whole }
    }

    fn unary(self, op: Unary, range: Range) -> Self {
        match op {
            Unary::Negate => self.with_sign(|it| !it),
            Unary::Abs => self.with_sign(|it| it.code.truth(false)),
            _ if self.whole.is_some() => self,
            _ => Self::in_range(self.soft.to_whole(op), range),
        }
    }

    fn binary(self, op: Binary, other: Self, range: Range) -> Self {
        let (a, b) = (self.soft, other.soft);
        let soft = match (op, self.whole.zip(other.whole).filter(|_| Whole::holds(range))) {
            (Binary::Subtract, _) => {
                return self.binary(Binary::Add, other.with_sign(|it| !it), range);
            }
            (Binary::Add, Some((a, b))) => return a.sum(b).rounded(range).into(),
            (Binary::Multiply, Some((a, b))) => return a.product(b).rounded(range).into(),
            (Binary::Min, Some((a, b))) => return Whole::select(a.precedes(b), a, b).into(),
            (Binary::Max, Some((a, b))) => return Whole::select(a.precedes(b), b, a).into(),
            (Binary::Add, None) => a.sum(b),
            (Binary::Multiply, None) => a.product(b),
            (Binary::Divide, _) => a.quotient(b),
            (Binary::Min | Binary::Max, _) => a.extreme(b, op == Binary::Max),
            _ => unreachable!("{op:?} takes no `F64`"),
        };
        Self::in_range(soft, range)
    }

    fn remainder((a, of_a): (Self, Range), (b, of_b): (Self, Range), range: Range) -> Self {
        let by_power_of_two =
            !of_b.nan && of_b.min == of_b.max && is_whole_power_of_two(of_b.min.abs());
        match a.whole.zip(b.whole).filter(|_| of_b.abs().is_within(1.0, two_to(47))) {
            Some((a, _)) if by_power_of_two => a.low_bits(of_b.magnitude() as u64 - 1).into(),
            Some((a, b)) => a.remainder(b, of_a.magnitude() / of_b.abs().min).rounded(range).into(),
            None if by_power_of_two => {
                Self::in_range(a.soft.remainder_by_power_of_two(b.soft), range)
            }
            None => Self::in_range(a.soft.remainder(b.soft), range),
        }
    }
}
