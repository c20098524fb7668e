//! A node as the kind of operand that its user wants.

use percell_core::ir::{Intrinsic, Type, Value};

use super::{Emitter, Form};
use crate::graph::{Node, to_int32};
use crate::numbers::Interval;

impl Emitter<'_> {
    fn form(&self, node: Node, form: Form) -> Option<Value> {
        self.values[self.graph.root(node).index()][form as usize]
    }

    /// The low bits of a node that is split, or that is another name for one.
    fn split_bits(&self, node: Node) -> Option<Value> {
        self.form(node, Form::Low).filter(|_| self.numbers.split[self.graph.root(node).index()])
    }

    /// A node's number as a `ty`. For an integer type, it must be whole and fit.
    pub fn get(&mut self, node: Node, ty: Type) -> Value {
        if let Some(number) = self.constant(node).or(self.constant(self.graph.root(node))) {
            return self.b.number(ty, number);
        }
        let own = self.ty(node);
        let Some(mut value) = self.form(node, Form::Whole) else {
            // It was never computed, so this path can't be the one that needs it.
            return self.b.undefined(ty);
        };
        // A test may have shown it to fit a type that its root doesn't.
        if own.is_integer() && (self.split_bits(node).is_some() || self.b.ty(value).is_integer()) {
            value = self.b.bitcast(own, self.split_bits(node).unwrap_or(value));
        }
        self.cast(value, ty)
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

    /// The integer type that holds both nodes; `U32` first if `unsigned`, as it divides faster.
    pub fn common_type(&self, a: Node, b: Node, unsigned: bool) -> Option<Type> {
        let range = |node| self.known.fact(node).certain().filter(|_| !self.ty(node).is_float());
        let both = range(a)?.join(range(b)?);
        if unsigned && both.within(Interval::U32) { Some(Type::U32) } else { both.integer_type() }
    }

    /// `F64` if an `F32` would lose bits that one of these has.
    pub fn float_type(&self, nodes: &[Node]) -> Type {
        let has_more = |&node: &Node| {
            let exact = self.ty(node) != Type::F32
                || self.constant(node).is_some_and(|it| it != f64::from(it as f32));
            exact && self.known.fact(node).is_large()
        };
        if nodes.iter().any(has_more) { Type::F64 } else { self.float }
    }
}
