//! Keeps a shader compiler from treating floats as real numbers.
//!
//! ```text
//! %s = add %a, %b              %s = add %a, %b
//! %d = subtract %s, %a    =>   %h = multiply %s, opaque.1.0
//!                              %d = subtract %h, %a
//! ```
//!
//! A shading language lets a compiler turn `(a + b) - a` into `b`, `a * 0` into 0 and `!(a < b)` into
//! `a >= b`. This pass makes such constants [opaque](Ambient::Opaque), and puts an operation that
//! changes nothing, by an opaque constant, in the way of each such rewrite.

use super::rewrite::{Rewriter, Rule};
use super::run_pass;
use crate::Builder;
use crate::analysis::ranges::Ranges;
use crate::ir::Type::{F32, U32};
use crate::ir::*;

/// How many operations deep a chain is searched.
const DEPTH: usize = 4;

const SIGN: u32 = 1 << 31;

/// What [`float_barriers`] may use, and what it must expect of the compiler.
#[derive(Clone, Copy, Debug)]
pub struct Barriers {
    /// Whether the target has integers, and so can look at a float's bits.
    pub integers: bool,
    /// Whether to hide the greatest and least finite floats, and the mask that finds a NaN.
    pub hides_extremes: bool,
    /// Whether the compiler assumes that no float is NaN or infinite, and that a zero has no sign.
    /// Those things are then decided on the bits, which needs integers.
    pub fast_math: bool,
}

/// Changes nothing that a cell computes.
pub fn float_barriers(module: &Module, barriers: Barriers) -> Module {
    run_pass("float-barriers", || {
        let mut rewriter = Rewriter::new(module, Guard { barriers, ranges: Ranges::of(module) });
        for value in module.values() {
            if let Some(Scalar::F32(it)) = module.constant(value)
                && (!it.is_normal() || (barriers.hides_extremes && it.abs() == f32::MAX))
            {
                let opaque = rewriter.builder.opaque(it);
                rewriter.set(value, opaque);
            }
        }
        rewriter.finish()
    })
}

struct Guard {
    barriers: Barriers,
    ranges: Ranges,
}

impl Rule for Guard {
    fn compute(rewriter: &mut Rewriter<'_, Self>, _: Value, op: &Op) -> Option<Value> {
        use Binary::*;
        let first = *op.operands().first().filter(|&&it| rewriter.source.ty(it) == F32)?;
        let (barriers, a) = (rewriter.rule.barriers, rewriter.get(first));
        let builder = &mut rewriter.builder;
        Some(match *op {
            Op::Unary(Unary::IsNan, _) => barriers.is_nan(builder, a),
            Op::Unary(Unary::Negate, _) if barriers.fast_math => masked(builder, a, Xor, SIGN),
            Op::Unary(Unary::Abs, _) if barriers.fast_math => masked(builder, a, And, !SIGN),
            Op::Convert(to, _) if was_integer(rewriter.source, first) => {
                let hidden = barriers.hide(builder, a, Chain::Sum);
                builder.convert(to, hidden)
            }
            Op::Binary(op @ (Add | Subtract | Multiply | Divide), _, second) => {
                let chain = if matches!(op, Add | Subtract) { Chain::Sum } else { Chain::Product };
                let [a, b] = rewriter.kept_apart([first, second], chain, op == Divide);
                rewriter.builder.op(Op::Binary(op, a, b))
            }
            Op::Compare(op, _, second) => rewriter.compare(op, [first, second]),
            _ => return None,
        })
    }
}

impl Rewriter<'_, Guard> {
    /// The new values of two operands, with one hidden if a compiler would simplify them together.
    fn kept_apart(&mut self, operands: [Value; 2], chain: Chain, divides: bool) -> [Value; 2] {
        let mut new = operands.map(|it| self.get(it));
        if let Some(at) = to_hide(self.source, chain, operands, divides) {
            new[at] = self.rule.barriers.hide(&mut self.builder, new[at], chain);
        }
        new
    }

    fn compare(&mut self, op: Comparison, operands: [Value; 2]) -> Value {
        let barriers = self.rule.barriers;
        if barriers.fast_math && op == Comparison::NotEqual {
            let is_equal = self.compare(Comparison::Equal, operands);
            return self.builder.not(is_equal);
        }
        let [a, b] = self.kept_apart(operands, Chain::Sum, false);
        let fallible = operands.into_iter().filter(|&it| self.rule.ranges.get(it).nan);
        let fallible = self.get_all(fallible.collect::<Vec<_>>());
        let builder = &mut self.builder;
        let mut holds = builder.op(Op::Compare(op, a, b));
        // A compiler takes `a < b ? a : b` for `min`, and with fast math `a == b ? a : b` for `b`.
        let orders = matches!(op, Comparison::Less | Comparison::LessOrEqual);
        if barriers.fast_math || (orders && !fallible.is_empty()) {
            let no = builder.opaque(false);
            holds = builder.xor(holds, no);
        }
        for operand in fallible.into_iter().filter(|_| barriers.fast_math) {
            let is_nan = barriers.is_nan(builder, operand);
            let is_number = builder.not(is_nan);
            holds = builder.and(holds, is_number);
        }
        holds
    }
}

impl Barriers {
    /// The same float, by an operation that is no part of `chain`.
    fn hide(self, builder: &mut Builder, float: Value, chain: Chain) -> Value {
        let (op, neutral) = match chain {
            // Fast math would multiply a product of sums out.
            _ if self.fast_math => return masked(builder, float, Binary::Xor, 0),
            Chain::Sum => (Binary::Multiply, builder.opaque(1.0f32)),
            Chain::Product => (Binary::Add, builder.opaque(-0.0f32)),
        };
        builder.op(Op::Binary(op, float, neutral))
    }

    fn is_nan(self, builder: &mut Builder, float: Value) -> Value {
        if !self.integers {
            let same = self.hide(builder, float, Chain::Sum);
            return builder.ne(float, same);
        }
        let mask =
            if self.hides_extremes { builder.opaque(!SIGN) } else { builder.constant(!SIGN) };
        let bits = builder.bitcast(U32, float);
        let magnitude = builder.and(bits, mask);
        builder.gt(magnitude, f32::INFINITY.to_bits())
    }
}

/// A float whose bits are combined with an opaque mask.
fn masked(builder: &mut Builder, float: Value, op: Binary, mask: u32) -> Value {
    let (bits, mask) = (builder.bitcast(U32, float), builder.opaque(mask));
    let bits = builder.op(Op::Binary(op, bits, mask));
    builder.bitcast(F32, bits)
}

/// Operations that a compiler may regroup. It can simplify a chain of them that has two constants, or
/// the same value twice.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Chain {
    Sum,
    Product,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Term {
    Constant,
    /// A value, and whether a product divides by it.
    Value(Value, bool),
}

/// The operand to hide, 0 or 1, if `a` and `b` may be simplified against each other.
fn to_hide(module: &Module, chain: Chain, [a, b]: [Value; 2], divides: bool) -> Option<usize> {
    let left = chain.terms(module, a, false, DEPTH);
    let right = chain.terms(module, b, divides, DEPTH);
    let cancels = |term: &Term| match *term {
        Term::Value(value, inverse) if chain == Chain::Product => {
            let is_root = matches!(module.op(value), Some(Op::Unary(Unary::Sqrt, _)));
            right.contains(&Term::Value(value, !inverse)) || (is_root && right.contains(term))
        }
        _ => right.contains(term),
    };
    left.iter().any(cancels).then_some(usize::from(right.len() > left.len()))
}

impl Chain {
    /// The terms of the chain that ends in `value`, down to `depth` operations.
    fn terms(self, module: &Module, value: Value, inverse: bool, depth: usize) -> Vec<Term> {
        use Binary::*;
        let of = |value, inverse| self.terms(module, value, inverse, depth - 1);
        match (self, module.op(value).filter(|_| depth > 0)) {
            (_, Some(&Op::Unary(Unary::Negate, a))) => of(a, inverse),
            (Self::Sum, Some(&Op::Binary(op @ (Add | Subtract), a, b)))
            | (Self::Product, Some(&Op::Binary(op @ (Multiply | Divide), a, b))) => {
                [of(a, inverse), of(b, inverse != (op == Divide))].concat()
            }
            // Multiples of one value would be merged, which undoes a range reduction.
            (Self::Sum, Some(&Op::Binary(Multiply, a, b))) if module.constant(b).is_some() => {
                vec![Term::Value(a, false)]
            }
            _ => match module.constant(value) {
                // Zeros, infinities and NaN become opaque, so a compiler doesn't see them as constants.
                Some(it) if it.to_f64() == 0.0 || !it.to_f64().is_finite() => Vec::new(),
                Some(_) => vec![Term::Constant],
                None => vec![Term::Value(value, inverse)],
            },
        }
    }
}

/// Whether a float is a rounded integer, which a compiler would convert back without the rounding.
fn was_integer(module: &Module, value: Value) -> bool {
    match module.op(value) {
        Some(Op::Convert(..)) => true,
        Some(&Op::Unary(_, a)) => was_integer(module, a),
        _ => false,
    }
}
