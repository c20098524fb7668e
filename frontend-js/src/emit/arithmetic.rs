//! Writes each operation on numbers, in the cheapest types that give its result.

use percell_core::ir::Type::{Bool, F32, F64, I32, U32};
use percell_core::ir::{self, Axis, Intrinsic, Native, Type, Value};
use percell_signature::UniformSource;

use super::{Emitter, Form};
use crate::graph::{Binary, Node, Op, Unary, power_of_two};
use crate::numbers::{Interval, logarithm};

impl Emitter<'_, '_> {
    pub fn compute(&mut self, node: Node) {
        let ty = self.ty(node);
        let value = match self.graph[node] {
            // The host computes it.
            Op::Leaf(_) => return,
            _ if self.is_in_blocks(node) => return self.compute_parts(node),
            _ if ty.is_integer() && self.known.wraps(node) => self.wrapping(node, ty),
            Op::Unary(op, a)
                if let Some((base, counted)) = logarithm(self.graph, node)
                    && self.known.fact(counted).integer =>
            {
                self.digits(op, a, base, counted)
            }
            Op::Unary(op, a) => self.unary(op, a, ty),
            Op::Binary(op, a, b) if op.is_comparison() => self.compare(op, a, b),
            Op::Binary(op, a, b) if op.is_bitwise() => self.bitwise(op, a, b),
            Op::Binary(Binary::Remainder, a, b) => self.remainder(node, a, b),
            Op::Binary(op @ (Binary::Min | Binary::Max), a, b) if ty.is_integer() => {
                self.extreme(op, a, b, ty)
            }
            Op::Binary(op @ (Binary::Add | Binary::Subtract), a, b)
                if self.known.fact(node).fractions =>
            {
                let (a, b) = (self.unregrouped(a, ty), self.unregrouped(b, ty));
                self.b.op(ir::Op::Binary(plain(op), a, b))
            }
            Op::Binary(op, a, b) => {
                let (a, b) = (self.get(a, ty), self.get(b, ty));
                self.b.op(ir::Op::Binary(plain(op), a, b))
            }
            Op::Quotient(rounding, a, b) => self.quotient(node, rounding, a, b),
            Op::Select(condition, a, b) => {
                let (condition, a, b) =
                    (self.get(condition, Bool), self.get(a, ty), self.get(b, ty));
                self.b.select(condition, a, b)
            }
            Op::Library(Intrinsic::Random, ref draw) => self.random(draw[0]),
            Op::Library(Intrinsic::Pow, ref operands) if self.is_exact_power(node) => {
                self.whole_power(operands[0], operands[1], ty)
            }
            Op::Library(function, ref operands) => {
                let operands: Vec<_> =
                    operands.iter().map(|&it| self.get(it, self.float)).collect();
                self.b.call(function, &operands)
            }
            Op::Native(ref native, component, ref operands) => {
                self.call_native(native, component, operands)
            }
            Op::Check(check, ref operands) => return self.check(check, operands),
            Op::Load(array, ref indices) => self.load(node, array, indices),
            Op::Missing(array, ref indices) => self.missing(array, indices),
            Op::Read { memory, index } => self.read(memory, index),
            Op::LostKind | Op::Memory(..) | Op::Phi(_) | Op::Refined(_) => {
                unreachable!("no instruction computes it")
            }
        };
        let mut value = self.cast(value, ty);
        if self.is_split(node) {
            let bits = self.wrapping(node, I32);
            self.bind((node, Form::Low), bits);
            value = self.without_cancellation(node, value, bits);
        }
        self.bind((node, Form::Whole), value);
    }

    /// A node as a term beside a fraction. A GPU's compiler may regroup `(a - b) + 0.25`, which would
    /// lose the fraction among whole numbers, but it can't see through `floor`.
    fn unregrouped(&mut self, node: Node, ty: Type) -> Value {
        let (value, root) = (self.get(node, ty), self.graph.root(node));
        let is_sum = matches!(self.graph[root], Op::Binary(Binary::Add | Binary::Subtract, ..));
        let is_whole = self.known.fact(root).integer && [ty, self.ty(root)] == [F32; 2];
        if is_sum && is_whole { self.b.floor(value) } else { value }
    }

    /// A sum, difference, product or negation, modulo 2^32.
    fn wrapping(&mut self, node: Node, ty: Type) -> Value {
        match self.graph[node] {
            Op::Binary(op, a, b) => {
                let (a, b) = (self.low(a, ty), self.low(b, ty));
                self.b.op(ir::Op::Binary(plain(op), a, b))
            }
            Op::Unary(op, a) => {
                let a = self.low(a, ty);
                if op == Unary::Negate { self.b.neg(a) } else { a }
            }
            _ => unreachable!("the node wraps"),
        }
    }

    /// Takes a small difference of large integers from its low bits, where floats would lose it.
    fn without_cancellation(&mut self, node: Node, near: Value, bits: Value) -> Value {
        let Op::Binary(Binary::Add | Binary::Subtract, a, b) = self.graph[node] else {
            return near;
        };
        let is_wide = [a, b].iter().any(|&it| self.known.fact(it).wide().is_some());
        if !is_wide || !self.numbers.demands[node.index()].small {
            return near;
        }
        let (magnitude, exact) = (self.b.abs(near), self.b.convert(F32, bits));
        let small = self.b.lt(magnitude, 2f32.powi(30));
        self.b.select(small, exact, near)
    }

    pub fn unary(&mut self, op: Unary, a: Node, ty: Type) -> Value {
        let own = self.ty(a);
        let operand = match op {
            Unary::Truthy | Unary::Not => self.get(a, Bool),
            Unary::LeadingZeros => self.low(a, U32),
            Unary::IsNan if !own.is_float() => return self.b.constant(false),
            Unary::Abs | Unary::Sign if own.is_integer() && ty.is_integer() => self.get(a, own),
            Unary::Fround => self.get(a, F32),
            Unary::Sqrt if ty == F64 && !self.graph.double => return self.double_root(a),
            _ if op.rounds() && own == F64 => self.get(a, F64),
            Unary::Sqrt | Unary::Sign | Unary::IsNan => self.get(a, self.float),
            _ if ty.is_float() => self.get(a, ty),
            _ => self.get(a, self.float_type(&[a])),
        };
        let working = self.b.ty(operand);
        match op {
            Unary::Truthy | Unary::Fround => operand,
            Unary::Not => self.b.not(operand),
            Unary::Negate => self.b.neg(operand),
            Unary::Abs if working == U32 => operand,
            Unary::Abs => self.b.abs(operand),
            Unary::Sign if working == U32 => self.b.min(operand, 1u32),
            Unary::Sign if working == I32 => {
                let capped = self.b.min(operand, 1);
                self.b.max(capped, -1)
            }
            Unary::Sign => self.b.call(Intrinsic::Sign, &[operand]),
            Unary::Sqrt => self.b.sqrt(operand),
            Unary::IsNan => self.b.is_nan(operand),
            Unary::LeadingZeros => self.b.call(Intrinsic::LeadingZeros, &[operand]),
            _ if self.known.fact(a).integer => operand,
            _ => self.round(op, operand),
        }
    }

    fn round(&mut self, rounding: Unary, value: Value) -> Value {
        match rounding {
            Unary::Floor => self.b.floor(value),
            Unary::Ceil => self.b.ceil(value),
            Unary::Trunc => self.b.trunc(value),
            _ if self.b.ty(value) == self.float => self.b.call(Intrinsic::Round, &[value]),
            _ => {
                let floor = self.b.floor(value);
                let (fraction, above) = (self.b.sub(value, floor), self.b.ceil(value));
                let up = self.b.ge(fraction, 0.5f64);
                self.b.select(up, above, floor)
            }
        }
    }

    fn bitwise(&mut self, op: Binary, a: Node, b: Node) -> Value {
        let ty = if op == Binary::ShiftRightUnsigned { U32 } else { I32 };
        let (a, b) = (self.low(a, ty), self.low(b, ty));
        self.b.op(ir::Op::Binary(plain(op), a, b))
    }

    /// `min` or `max` where the result is an integer, though an operand may not fit its type.
    fn extreme(&mut self, op: Binary, a: Node, b: Node, ty: Type) -> Value {
        if let Some(common) = self.common_type(a, b, false) {
            let (a, b) = (self.get(a, common), self.get(b, common));
            return self.b.op(ir::Op::Binary(plain(op), a, b));
        }
        let (less, a, b) = (self.compare(Binary::Less, a, b), self.low(a, ty), self.low(b, ty));
        if op == Binary::Min { self.b.select(less, a, b) } else { self.b.select(less, b, a) }
    }

    fn remainder(&mut self, node: Node, a: Node, b: Node) -> Value {
        if let Some(mask) = self.known.mask(node) {
            let ty = if mask == u32::MAX { U32 } else { I32 };
            let (bits, mask) = (self.low(a, ty), self.b.number(ty, mask.into()));
            return self.b.and(bits, mask);
        }
        let Some(common) = self.division_type(node, a, b) else {
            let ty = self.float_type(&[a, b]);
            let operands = [self.get(a, ty), self.get(b, ty)];
            return self.b.call(Intrinsic::Fmod, &operands);
        };
        let (dividend, divisor) = (self.get(a, common), self.get(b, common));
        let remainder = self.b.rem(dividend, divisor);
        let ty = self.ty(node);
        self.unless_by_zero(remainder, b, ty, |this| this.b.number(ty, f64::NAN))
    }

    /// The integer type in which to divide for a node, unless that would lose its -0.
    fn division_type(&self, node: Node, a: Node, b: Node) -> Option<Type> {
        let is_signed = self.known.is_signed(node, self.numbers.demands[node.index()]);
        self.common_type(a, b, true)
            .filter(|_| !is_signed && !self.known.is_signed(b, self.numbers.demands[b.index()]))
    }

    /// The result of an integer division as a `ty`, or `special` where the divisor is zero.
    fn unless_by_zero(
        &mut self,
        result: Value,
        divisor: Node,
        ty: Type,
        special: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let result = self.cast(result, ty);
        if !self.known.fact(divisor).may_be_zero() {
            return result;
        }
        let (nonzero, special) = (self.get(divisor, Bool), special(self));
        self.b.select(nonzero, result, special)
    }

    fn quotient(&mut self, node: Node, rounding: Unary, a: Node, b: Node) -> Value {
        let ty = self.ty(node);
        let may_be =
            |node, number| self.known.fact(node).range.is_some_and(|it| it.contains(number));
        let overflows = may_be(a, Interval::I32.min) && may_be(b, -1.0);
        let Some(common) = self.division_type(node, a, b).filter(|_| !overflows) else {
            let working = if ty == F64 { F64 } else { self.float_type(&[a, b]) };
            let (a, b) = (self.get(a, working), self.get(b, working));
            let ratio = self.b.div(a, b);
            return self.round(rounding, ratio);
        };
        let (dividend, divisor) = (self.get(a, common), self.get(b, common));
        let shift = self.constant(b).filter(|&it| power_of_two(it) && rounding == Unary::Floor);
        let quotient = match shift {
            Some(power) => {
                self.b.shr(dividend, ir::Scalar::of(common, (power as u32).ilog2().into()))
            }
            None => self.rounded_division(rounding, dividend, divisor),
        };
        self.unless_by_zero(quotient, b, ty, |this| {
            let dividend = this.get(a, F32);
            let infinite = this.b.mul(dividend, f32::INFINITY);
            this.cast(infinite, ty)
        })
    }

    fn rounded_division(&mut self, rounding: Unary, dividend: Value, divisor: Value) -> Value {
        let (ty, b) = (self.b.ty(dividend), &mut self.b);
        let truncated = b.div(dividend, divisor);
        if matches!(rounding, Unary::Trunc | Unary::Round)
            || (rounding == Unary::Floor && ty == U32)
        {
            return truncated;
        }
        let (back, signs, zero) =
            (b.mul(truncated, divisor), b.xor(dividend, divisor), b.number(ty, 0.0));
        let negative = if ty == I32 { b.lt(signs, zero) } else { b.constant(false) };
        let wrong_way = if rounding == Unary::Floor { negative } else { b.not(negative) };
        let inexact = b.ne(back, dividend);
        let moved = b.and(inexact, wrong_way);
        let step = b.convert(ty, moved);
        if rounding == Unary::Floor { b.sub(truncated, step) } else { b.add(truncated, step) }
    }

    fn call_native(&mut self, native: &Native, component: u8, operands: &[Node]) -> Value {
        let types = native.parameters.iter().flat_map(|it| vec![it.component(); it.components()]);
        let operands: Vec<_> =
            operands.iter().zip(types).map(|(&it, ty)| self.get(it, ty)).collect();
        let (function, ty) = (self.b.native(native), native.result.component());
        self.b.call(Intrinsic::Native { function, component, ty }, &operands)
    }

    fn random(&mut self, draw: Node) -> Value {
        let key = [UniformSource::SeedLow, UniformSource::SeedHigh, UniformSource::Run]
            .map(|it| self.uniform(it, U32));
        let mut cell = self.cell(Axis::Z, |_, _| ());
        for axis in [Axis::Y, Axis::X] {
            let (size, within) = (self.size(axis), self.cell(axis, |_, _| ()));
            let before = self.b.mul(cell, size);
            cell = self.b.add(before, within);
        }
        let (cell, draw) = (self.b.bitcast(U32, cell), self.low(draw, U32));
        self.b.call(Intrinsic::Random, &[key[0], key[1], key[2], cell, draw])
    }
}

/// The IR's operation of the same name.
fn plain(op: Binary) -> ir::Binary {
    match op {
        Binary::Add => ir::Binary::Add,
        Binary::Subtract => ir::Binary::Subtract,
        Binary::Multiply | Binary::Imul => ir::Binary::Multiply,
        Binary::Divide => ir::Binary::Divide,
        Binary::Remainder => ir::Binary::Remainder,
        Binary::Min => ir::Binary::Min,
        Binary::Max => ir::Binary::Max,
        Binary::And => ir::Binary::And,
        Binary::Or => ir::Binary::Or,
        Binary::Xor => ir::Binary::Xor,
        Binary::ShiftLeft => ir::Binary::ShiftLeft,
        Binary::ShiftRight | Binary::ShiftRightUnsigned => ir::Binary::ShiftRight,
        Binary::Less | Binary::LessOrEqual | Binary::Equal => unreachable!("it is a comparison"),
    }
}
