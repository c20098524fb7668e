//! Emulates 32-bit integers with floats, for GLSL ES 1.00.
//!
//! ```text
//! %0: i32 = and cell.x, 15    =>    %1: f32 = floor (multiply cell.x.whole, 0.0625)
//!                                   %0: f32 = subtract cell.x.whole, (multiply %1, 16.0)
//! ```
//!
//! An integer that stays within 24 bits is one float, and its arithmetic is plain float arithmetic.
//! Any other is two halves of 16 bits. Every sum and product is exact, so fusing changes nothing.

mod bits;
mod counts;
mod division;
mod exact;
mod int;

use super::split::{Domain, Emulation, Lowered, Split};
use crate::Builder;
use crate::analysis::ranges::Range;
use crate::backend::Capabilities;
use crate::ir::Type::{F32, I32};
use crate::ir::*;
use crate::library::expr::{Code, Expr};
use crate::library::float::MAX;
use exact::Exact;
use int::{Int, high_halves, is_narrow};

pub fn run(module: &Module, target: &Capabilities) -> Module {
    let counted = counts::run(module);
    let module = counted.as_ref().unwrap_or(module);
    Split::<Int<'_>>::run(module, &Code::new(Builder::like(module), target))
}

/// The parts that hold an integer in `range`.
fn parts(range: Range) -> &'static [Part] {
    if is_narrow(range) { &[Part::Whole] } else { &[Part::High, Part::Low] }
}

impl<'a> Emulation<'a> for Int<'a> {
    fn replaces(ty: Type) -> bool {
        ty.is_integer()
    }

    fn constant(code: &'a Code<'a>, scalar: Scalar) -> Self {
        Int::constant(code, scalar.ty(), scalar.to_f64())
    }

    fn supplied(code: &'a Code<'a>, quantity: Quantity, domain: Domain) -> Self {
        let pieces: Vec<_> =
            parts(domain.range).iter().map(|&it| code.part(it, quantity)).collect();
        Self::from_pieces(&pieces, domain)
    }

    fn pieces(self, domain: Domain) -> Vec<Expr<'a>> {
        let Self { near, high, low, .. } = self;
        if is_narrow(domain.range) { vec![near.float] } else { vec![high.float, low.float] }
    }

    fn from_pieces(pieces: &[Expr<'a>], Domain { ty, range }: Domain) -> Self {
        let &[high, low] = pieces else {
            return Self::from_float(ty, Exact::new(pieces[0], range));
        };
        let highs = high_halves(range);
        Self::from_halves(ty, Exact::new(high, highs), Exact::new(low, Range::whole(0.0, 65535.0)))
            .within(range)
    }

    fn index(self) -> Expr<'a> {
        self.near.float
    }

    fn op(split: &Split<'a, Self>, op: &Op, result: Domain) -> Option<Lowered<'a, Self>> {
        let int = |value| split.emulated(value);
        let float = |value| (split.plain(value), split.domain(value).range);
        if let Op::Call(Intrinsic::Native { function, component, .. }, ref operands) = *op {
            // A native function takes and gives its integers as whole floats.
            let operand = |&it| match split.domain(it).ty {
                I32 => int(it).rounded().value,
                _ => split.plain(it).value,
            };
            let ty = if result.ty == I32 { F32 } else { result.ty };
            let callee = Intrinsic::Native { function, component, ty };
            let call = split.code.op(Op::Call(callee, operands.iter().map(operand).collect()));
            return Some(match result.ty {
                I32 => Lowered::Emulated(convert(I32, (call, Range::all(F32)), result.range)),
                _ => Lowered::Plain(call),
            });
        }
        let takes_integer = split.domain(op.operands()[0]).ty.is_integer();
        let plain = |expr| Some(Lowered::Plain(expr));
        let new = match *op {
            Op::Load(input, ref indices) => return Some(load(split, input, indices, result)),
            Op::Unary(Unary::Trunc, a) => return plain(truncate(float(a))),
            Op::Compare(op, a, b) if takes_integer => return plain(int(a).compare(op, int(b))),
            Op::Convert(F32, a) => return plain(to_float(int(a))),
            Op::Bitcast(F32, a) => return plain(int(a).as_float()),
            _ if !result.ty.is_integer() => return None,
            Op::Unary(Unary::Negate, a) => int(a).negated(),
            Op::Unary(Unary::Abs, a) => int(a).magnitude().to(I32),
            Op::Unary(Unary::Not, a) => int(a).inverted(),
            Op::Binary(op, a, b) => binary(op, int(a), int(b)),
            Op::Select(condition, a, b) => Int::select(split.plain(condition), int(a), int(b)),
            Op::Convert(to, a) => convert(to, float(a), result.range),
            Op::Bitcast(to, a) if takes_integer => int(a).to(to),
            Op::Bitcast(to, a) => Int::bits_of(split.plain(a)).to(to),
            Op::Call(Intrinsic::Wrap, ref operands) => wrap(float(operands[0])),
            _ => unreachable!("{op:?} gives no integer here"),
        };
        Some(Lowered::Emulated(new.within(result.range)))
    }
}

fn binary<'a>(op: Binary, a: Int<'a>, b: Int<'a>) -> Int<'a> {
    match op {
        Binary::Add => a.plus(b),
        Binary::Subtract => a.minus(b),
        Binary::Multiply => a.times(b),
        Binary::Divide => a.divided(b)[0],
        Binary::Remainder => a.divided(b)[1],
        Binary::Min | Binary::Max => a.extreme(b, op == Binary::Max),
        Binary::And | Binary::Or | Binary::Xor => a.logic(op, b),
        Binary::ShiftLeft => a.shifted_left(b),
        Binary::ShiftRight => a.shifted_right(b),
    }
}

fn load<'a>(
    split: &Split<'a, Int<'a>>,
    input: InputId,
    indices: &[Value],
    result: Domain,
) -> Lowered<'a, Int<'a>> {
    let operands = |&index| match split.emulated(index) {
        index if split.source[input].is_wide() => {
            vec![index.high.float.value, index.low.float.value]
        }
        index => vec![index.near.float.value],
    };
    let indices: Operands = indices.iter().flat_map(operands).collect();
    if result.ty == F32 {
        return Lowered::Plain(split.code.op(Op::Load(input, indices)));
    }
    let part = |&part| split.code.op(Op::LoadPart(part, input, indices.clone()));
    let pieces: Vec<_> = parts(result.range).iter().map(part).collect();
    Lowered::Emulated(Int::from_pieces(&pieces, result))
}

fn truncate((x, range): (Expr<'_>, Range)) -> Expr<'_> {
    match range {
        Range { fractions: false, .. } => x,
        Range { min: 0.0.., .. } => x.floor(),
        _ => x.lt(0.0).select(x.ceil(), x.floor()),
    }
}

/// An integer as an `F32`. The emulation may have left a -0, which must become 0.
fn to_float(x: Int<'_>) -> Expr<'_> {
    let float = x.rounded();
    let supplied = matches!(
        float.code.builder().module().definition(float.value),
        Definition::Ambient(_) | Definition::Op(Op::LoadPart(..))
    );
    match x.range() {
        range if supplied || !range.contains(0.0) => float,
        Range { min: 0.0.., .. } => float.abs(),
        _ => float + 0.0,
    }
}

fn convert(to: Type, (x, range): (Expr<'_>, Range), result: Range) -> Int<'_> {
    let mut whole = truncate((x, range));
    if !range.fits(to) {
        whole = x.fits(to).select(whole, Range::all(to).min);
    }
    Int::from_float(to, Exact::new(whole, result))
}

fn wrap((x, range): (Expr<'_>, Range)) -> Int<'_> {
    let mut whole = truncate((x, range));
    if !range.is_within(-MAX, MAX) {
        whole = x.abs().le(MAX).select(whole, 0.0);
    }
    let range = Range::whole(range.min.trunc().clamp(-MAX, 0.0), range.max.trunc().clamp(0.0, MAX));
    Int::wrapping(I32, Exact::new(whole, range))
}
