//! Finds the float operations that a driver would simplify as if floats were real numbers.
//!
//! A shading language lets a compiler turn `(a + b) - a` into `b`, `a - a` into 0 and `a * 1e30 * 1e-30` into
//! `a`. Each such rewrite needs two constants, or the same value twice, in one chain of sums or of
//! products. The writer breaks the chain there with an operation that changes nothing, by a
//! constant that the driver can't see.

use crate::ir::*;

/// How far into a chain to look.
const DEPTH: usize = 4;

/// Operations that a compiler may regroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chain {
    /// Sums and differences.
    Sum,
    /// Products and quotients.
    Product,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Term {
    Constant,
    /// A value, and whether a product divides by it.
    Value(Value, bool),
}

/// The operand to hide, 0 or 1, if `a` and `b` may be simplified against each other.
pub fn operand_to_hide(
    module: &Module,
    chain: Chain,
    [a, b]: [Value; 2],
    divides: bool,
) -> Option<usize> {
    let (mut left, mut right) = (Vec::new(), Vec::new());
    gather(module, chain, (a, false), DEPTH, &mut left);
    gather(module, chain, (b, divides), DEPTH, &mut right);
    let cancels = |term: &Term| match *term {
        Term::Value(value, inverse) if chain == Chain::Product => {
            let is_root = matches!(module.op(value), Some(Op::Unary(Unary::Sqrt, _)));
            right.contains(&Term::Value(value, !inverse)) || (is_root && right.contains(term))
        }
        _ => right.contains(term),
    };
    left.iter().any(cancels).then_some(usize::from(right.len() > left.len()))
}

fn gather(
    module: &Module,
    chain: Chain,
    (value, inverse): (Value, bool),
    depth: usize,
    terms: &mut Vec<Term>,
) {
    use Binary::*;
    let mut follow = |value, inverse| gather(module, chain, (value, inverse), depth - 1, terms);
    match (chain, module.op(value).filter(|_| depth > 0)) {
        (_, Some(&Op::Unary(Unary::Negate, a))) => follow(a, inverse),
        (Chain::Sum, Some(&Op::Binary(Add | Subtract, a, b)))
        | (Chain::Product, Some(&Op::Binary(Multiply, a, b))) => {
            follow(a, inverse);
            follow(b, inverse);
        }
        (Chain::Product, Some(&Op::Binary(Divide, a, b))) => {
            follow(a, inverse);
            follow(b, !inverse);
        }
        // Multiples of one value would be merged, which undoes a range reduction.
        (Chain::Sum, Some(&Op::Binary(Multiply, a, b))) if module.constant(b).is_some() => {
            terms.push(Term::Value(a, false));
        }
        _ => match module.constant(value) {
            // These are uniforms.
            Some(it) if it.to_f64() == 0.0 || !it.to_f64().is_finite() => {}
            Some(_) => terms.push(Term::Constant),
            None => terms.push(Term::Value(value, inverse)),
        },
    }
}

/// Whether a float is an integer that was rounded to it, which a driver would convert back as it was.
pub fn was_integer(module: &Module, value: Value) -> bool {
    match module.op(value) {
        Some(Op::Convert(..)) => true,
        Some(&Op::Unary(_, a)) => was_integer(module, a),
        _ => false,
    }
}
