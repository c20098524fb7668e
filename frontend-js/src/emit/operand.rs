//! A node as the kind of operand that its user wants.

use percell_core::ir::{Intrinsic, Type, Value};
use percell_signature::to_int32;

use super::{Emitter, Form};
use crate::graph::Node;
use crate::numbers::{Exactness, Interval, Origin};

impl Emitter<'_, '_> {
    pub fn form(&self, node: Node, form: Form) -> Option<Value> {
        self.values[self.graph.root(node).index()][form as usize]
    }

    pub fn is_split(&self, node: Node) -> bool {
        self.numbers.exactness[node.index()] == Exactness::LowBits
    }

    /// The low bits of a node that is split, or that is another name for one.
    fn split_bits(&self, node: Node) -> Option<Value> {
        self.form(node, Form::Low).filter(|_| self.is_split(self.graph.root(node)))
    }

    /// A node's number as a `ty`. For an integer type, it must be whole and fit.
    pub fn get(&mut self, node: Node, ty: Type) -> Value {
        if let Some(number) = self.constant(node).or(self.constant(self.graph.root(node))) {
            return self.b.number(ty, number);
        }
        let own = self.ty(node);
        let sum = self.parts(node).map(|[total, partial, _]| self.b.add(total, partial));
        let Some(mut value) = sum.or(self.form(node, Form::Whole)) else {
            // The node wasn't computed on this path, so nothing on this path depends on it.
            return self.b.undefined(ty);
        };
        // A refined node may fit an integer type that the node which it renames doesn't.
        if own.is_integer() && (self.split_bits(node).is_some() || self.b.ty(value).is_integer()) {
            value = self.b.bitcast(own, self.split_bits(node).unwrap_or(value));
        }
        self.cast(value, ty)
    }

    /// A node as a component of an output. In single precision, a fraction is rounded to an `f32`
    /// there, and so is a number beyond the range of one.
    pub fn result(&mut self, node: Node, ty: Type) -> Value {
        let (value, fact) = (self.get(node, ty), self.known.fact(node));
        let is_kept = fact.integer && fact.magnitude() <= f32::MAX.into();
        if ty != Type::F64 || self.graph.double || is_kept {
            return value;
        }
        let b = &mut self.b;
        let (floor, near) = (b.floor(value), b.convert(Type::F32, value));
        let (size, near) = (b.abs(near), b.convert(Type::F64, near));
        let (is_whole, is_finite) = (b.eq(floor, value), b.le(size, f32::MAX));
        let is_kept = b.and(is_whole, is_finite);
        b.select(is_kept, value, near)
    }

    /// A value as a `ty`; as a `Bool`, whether it is truthy.
    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        let from = self.b.ty(value);
        if ty != Type::Bool || from == Type::Bool {
            return self.b.convert(ty, value);
        }
        let zero = self.b.number(from, 0.0);
        if from.is_integer() {
            return self.b.ne(value, zero);
        }
        let magnitude = self.b.abs(value);
        self.b.gt(magnitude, zero)
    }

    /// JavaScript's `ToInt32`, as an `I32` or a `U32`.
    pub fn low(&mut self, node: Node, ty: Type) -> Value {
        let own = self.ty(node);
        let bits =
            if let Some(number) = self.constant(node).or(self.constant(self.graph.root(node))) {
                self.b.constant(to_int32(number))
            } else if let Some(bits) = self.split_bits(node) {
                bits
            } else if let Some(fitting) = self.exact_range(node).and_then(Interval::integer_type) {
                self.get(node, if own.is_integer() { own } else { fitting })
            } else if own.is_float() {
                let number = self.get(node, own);
                self.b.call(Intrinsic::Wrap, &[number])
            } else {
                self.get(node, own)
            };
        self.b.convert(ty, bits)
    }

    /// An `I32` that is the node truncated if that is below `length`, and is no index otherwise.
    pub fn index(&mut self, node: Node, length: u32) -> Value {
        let own = self.ty(node);
        let (Some(bits), false) = (self.split_bits(node), own.is_integer()) else {
            let number = self.get(node, own);
            return self.b.convert(Type::I32, number);
        };
        let harmless = Interval::new(f64::from(length) - 2f64.powi(32), Interval::U32.max);
        if self.known.fact(node).certain().is_some_and(|it| it.within(harmless)) {
            return bits;
        }
        // The true value is its low bits plus a multiple of 2^32, and the float tells which.
        let (near, low) = (self.get(node, Type::F32), self.b.convert(Type::F32, bits));
        let apart = self.b.sub(near, low);
        let apart = self.b.abs(apart);
        let unwrapped = self.b.lt(apart, 2f32.powi(31));
        self.b.select(unwrapped, bits, -1)
    }

    /// A node as an `F64`, with the low bits of a split one in place.
    pub fn unrounded(&mut self, node: Node) -> Value {
        let near = self.get(node, Type::F64);
        let Some(bits) = self.split_bits(node) else { return near };
        let (b, lap) = (&mut self.b, 2f64.powi(32));
        let low = b.convert(Type::F64, bits);
        let high = b.sub(near, low);
        let laps = b.div(high, lap);
        let laps = b.add(laps, 0.5f64);
        let laps = b.floor(laps);
        let high = b.mul(laps, lap);
        b.add(high, low)
    }

    /// The range of a node whose machine form is exactly its integer.
    pub fn exact_range(&self, node: Node) -> Option<Interval> {
        let is_exact = self.numbers.exactness[node.index()] == Exactness::Exact;
        self.known.fact(node).certain().filter(|_| is_exact)
    }

    /// The integer type that holds both nodes; `U32` first if `unsigned`, as it divides faster.
    pub fn common_type(&self, a: Node, b: Node, unsigned: bool) -> Option<Type> {
        let both = self.exact_range(a)?.join(self.exact_range(b)?);
        if unsigned && both.within(Interval::U32) { Some(Type::U32) } else { both.integer_type() }
    }

    /// `F64` if one of these is a double, or an integer that an `F32` can't divide exactly.
    pub fn float_type(&self, nodes: &[Node]) -> Type {
        let needs_more = |&node: &Node| match self.known.fact(node) {
            fact if fact.is_large() && fact.integer && fact.origin == Origin::Integer => true,
            fact if fact.is_large() && fact.origin == Origin::Rounding => true,
            _ => self.ty(node) == Type::F64 && self.constant(node).is_none(),
        };
        if nodes.iter().any(needs_more) { Type::F64 } else { self.float }
    }
}
