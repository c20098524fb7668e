//! Constant folding and identities. Each holds bit for bit, for every operand.

use super::Builder;
use crate::analysis::Linear;
use crate::ir::*;
use crate::library;

impl Builder {
    /// Puts the operands of a symmetric operation in one order, with a constant last.
    pub(super) fn canonical(&self, op: Op) -> Op {
        let swapped = |a: Value, b: Value| {
            let rank = |value| (self.module.any_constant(value).is_some(), value);
            rank(a) > rank(b)
        };
        match op {
            Op::Binary(op, a, b) if op.commutes() && swapped(a, b) => Op::Binary(op, b, a),
            Op::Compare(op @ (Comparison::Equal | Comparison::NotEqual), a, b) if swapped(a, b) => {
                Op::Compare(op, b, a)
            }
            op => op,
        }
    }

    /// A simpler value that equals `op`, whose result has type `ty`.
    pub(super) fn fold(&mut self, op: &Op, ty: Type) -> Option<Value> {
        if let Some(scalar) = self.evaluate(op, ty) {
            return Some(self.constant(scalar));
        }
        match *op {
            Op::Unary(op, a) => self.fold_unary(op, a),
            Op::Binary(op, a, b) if ty == Type::Bool => self.fold_logic(op, a, b),
            Op::Binary(op, a, b) if ty.is_float() => self.fold_float(op, a, b),
            Op::Binary(op, a, b) => self.fold_integer(op, a, b),
            Op::Compare(op, a, b) => self.fold_compare(op, a, b),
            Op::Select(condition, a, b) => self.fold_select(condition, a, b),
            Op::Convert(to, a) => match *self.module.op(a)? {
                Op::Convert(Type::F64, exact) if to == Type::F32 || to == self.ty(exact) => {
                    Some(self.convert(to, exact))
                }
                Op::Select(condition, x, y) => {
                    let (x, y) = (self.module.constant(x)?, self.module.constant(y)?);
                    Some(self.select(condition, eval::convert(to, x), eval::convert(to, y)))
                }
                _ => None,
            },
            Op::Bitcast(to, a) => match *self.module.op(a)? {
                Op::Bitcast(_, original) => Some(self.bitcast(to, original)),
                _ => None,
            },
            Op::Call(Intrinsic::Native { .. }, _) => None,
            Op::Call(function, ref operands)
                if self.ty(operands[0]) == Type::F64
                    && self.module.uses(Extension::DoublePrecision) =>
            {
                let known = |&it| self.module.constant(it).map(Scalar::to_f64);
                let numbers: Vec<f64> = operands.iter().map(known).collect::<Option<_>>()?;
                Some(self.constant(eval::call(function, &numbers)))
            }
            Op::Call(function, ref operands) => {
                let known = operands.iter().all(|&it| self.module.constant(it).is_some());
                known.then(|| library::evaluate(self, function, operands))
            }
            _ => None,
        }
    }

    fn evaluate(&self, op: &Op, ty: Type) -> Option<Scalar> {
        let known = |value| self.module.constant(value);
        let Op::LoadTable(table, index) = *op else { return eval::op(op, known) };
        let elements = &self.module[table].elements;
        let position = eval::position(known(index)?, elements.len());
        Some(position.map_or(Scalar::of(ty, 0.0), |at| elements[at]))
    }

    fn fold_unary(&mut self, op: Unary, a: Value) -> Option<Value> {
        use Unary::*;
        match (op, self.module.op(a)?) {
            (Not, &Op::Unary(Not, inner)) | (Negate, &Op::Unary(Negate, inner)) => Some(inner),
            (Abs, Op::Unary(Abs, _)) => Some(a),
            (Floor | Ceil | Trunc, Op::Unary(Floor | Ceil | Trunc, _)) => Some(a),
            (Not, &Op::Compare(Comparison::Equal, x, y)) => Some(self.ne(x, y)),
            (Not, &Op::Compare(Comparison::NotEqual, x, y)) => Some(self.eq(x, y)),
            (Not, &Op::Compare(op, x, y)) if self.ty(x).is_integer() => {
                Some(if op == Comparison::Less { self.le(y, x) } else { self.lt(y, x) })
            }
            _ => None,
        }
    }

    fn fold_logic(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let known = self.module.constant(b).map(|it| it == true.into());
        match (op, known) {
            (Binary::And | Binary::Or, _) if a == b => Some(a),
            (Binary::And, Some(true)) | (Binary::Or | Binary::Xor, Some(false)) => Some(a),
            (Binary::And, Some(false)) | (Binary::Or, Some(true)) => Some(b),
            (Binary::Xor, Some(true)) => Some(self.not(a)),
            _ => None,
        }
    }

    fn fold_float(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let known = self.module.constant(b)?.to_f64();
        match op {
            Binary::Multiply | Binary::Divide if known == 1.0 => Some(a),
            Binary::Subtract if known.to_bits() == 0 => Some(a),
            Binary::Divide if has_exact_reciprocal(known) => {
                Some(self.mul(a, Scalar::of(self.ty(a), 1.0 / known)))
            }
            _ => None,
        }
    }

    fn fold_integer(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let ty = self.ty(a);
        match op {
            Min | Max | And | Or if a == b => return Some(a),
            Subtract | Xor if a == b => return Some(self.number(ty, 0.0)),
            Subtract if let Some(rest) = self.cancel(a, b) => return Some(rest),
            _ => {}
        }
        let known = self.module.constant(b)?;
        let bits = known.bits() as u32;
        match (op, bits) {
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight, 0) => Some(a),
            (Multiply | Divide, 1) | (And, u32::MAX) => Some(a),
            (Multiply | And, 0) => Some(b),
            (Remainder, 1) => Some(self.number(ty, 0.0)),
            (Subtract, _) => Some(self.add(a, eval::unary(Unary::Negate, known))),
            (Divide, _) if ty == Type::U32 && bits.is_power_of_two() => {
                Some(self.shr(a, bits.trailing_zeros()))
            }
            (Remainder, _) if ty == Type::U32 && bits.is_power_of_two() => {
                Some(self.and(a, bits - 1))
            }
            _ if op.commutes() => match *self.module.op(a)? {
                Op::Binary(inner, x, first) if inner == op => {
                    let both = eval::binary(op, self.module.constant(first)?, known);
                    let both = self.constant(both);
                    Some(self.op(Op::Binary(op, x, both)))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// `a - b`, if they have so much in common that at most one term is left, as the two ends of a
    /// window do.
    fn cancel(&mut self, a: Value, b: Value) -> Option<Value> {
        let (module, ty) = (&self.module, self.ty(a));
        let minuend = Linear::of(module, a);
        let difference = minuend.clone().plus(module, b, -1);
        let cancels = minuend.terms.iter().any(|&(term, _)| difference.factor(term) == 0);
        if !cancels || difference.terms.len() > 1 {
            return None;
        }
        let integer = |bits: i32| Scalar::from_bits(ty, bits.cast_unsigned().into());
        let mut sum = self.constant(integer(difference.constant));
        for (term, factor) in difference.terms {
            let term = self.bitcast(ty, term);
            let multiple = self.mul(term, integer(factor));
            sum = self.add(multiple, sum);
        }
        Some(sum)
    }

    fn fold_compare(&mut self, op: Comparison, a: Value, b: Value) -> Option<Value> {
        if a == b && self.ty(a).is_integer() {
            return Some(self.constant(matches!(op, Comparison::Equal | Comparison::LessOrEqual)));
        }
        // A condition that was made a number and is tested again.
        let Op::Select(condition, x, y) = *self.module.op(a)? else { return None };
        let known = |value| self.module.constant(value);
        let (x, y, b) = (known(x)?, known(y)?, known(b)?);
        Some(self.select(condition, eval::compare(op, x, b), eval::compare(op, y, b)))
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let module = &self.module;
        let truth = |value| module.constant(value).filter(|it| it.ty() == Type::Bool);
        let [known, known_a, known_b] =
            [condition, a, b].map(|value| truth(value).map(|it| it == true.into()));
        if a == b || module.is_undefined(b) || known == Some(true) {
            return Some(a);
        }
        if module.is_undefined(a) || known == Some(false) {
            return Some(b);
        }
        if let Some(&Op::Unary(Unary::Not, inverse)) = module.op(condition) {
            return Some(self.select(inverse, b, a));
        }
        match (known_a, known_b) {
            (Some(true), _) => Some(self.or(condition, b)),
            (_, Some(false)) => Some(self.and(condition, a)),
            (Some(false), _) => {
                let inverse = self.not(condition);
                Some(self.and(inverse, b))
            }
            (_, Some(true)) => {
                let inverse = self.not(condition);
                Some(self.or(inverse, a))
            }
            _ if a == condition => Some(self.or(condition, b)),
            _ if b == condition => Some(self.and(condition, a)),
            _ if self.are_opposites(condition, b) => Some(self.or(b, a)),
            _ if self.are_opposites(condition, a) => Some(self.and(a, b)),
            _ => None,
        }
    }

    /// Whether one comparison is what `fold_unary` makes of the other's inverse.
    fn are_opposites(&self, a: Value, b: Value) -> bool {
        use Comparison::*;
        let (Some(&Op::Compare(first, w, x)), Some(&Op::Compare(second, y, z))) =
            (self.module.op(a), self.module.op(b))
        else {
            return false;
        };
        match (first, second) {
            (Equal, NotEqual) | (NotEqual, Equal) => (w, x) == (y, z),
            (Less, LessOrEqual) | (LessOrEqual, Less) => {
                (w, x) == (z, y) && self.ty(w).is_integer()
            }
            _ => false,
        }
    }
}

/// Whether `number` is a power of two whose reciprocal is a normal `f32`.
fn has_exact_reciprocal(number: f64) -> bool {
    let fraction = number.to_bits() & ((1 << 52) - 1);
    fraction == 0 && ((1.0 / number) as f32).is_normal()
}
