//! Makes nodes. Arithmetic on constants is done here, in doubles, exactly as JavaScript does it.

use percell_core::ir::{Intrinsic, eval};

use smallvec::{SmallVec, smallvec};

use super::{Binary, Graph, Leaf, Node, Op, Unary};

pub fn power_of_two(number: f64) -> bool {
    number.is_normal() && number > 0.0 && number.to_bits() << 12 == 0
}

impl Graph {
    fn folded(&mut self, number: f64, boolean: bool) -> Node {
        if boolean { self.boolean(number != 0.0) } else { self.number(number) }
    }

    /// Whether a node is a boolean by its operation alone.
    pub fn is_test(&self, node: Node) -> bool {
        match self[node] {
            Op::Leaf(Leaf::Boolean(_)) | Op::Missing(..) => true,
            Op::Unary(op, _) => op.gives_boolean(),
            Op::Binary(op, ..) => op.is_comparison(),
            _ => false,
        }
    }

    pub fn unary(&mut self, op: Unary, a: Node) -> Node {
        if let Some(a) = self.constant(a) {
            return self.folded(op.apply(a), op.gives_boolean());
        }
        let op = match (op, &self[a]) {
            (Unary::Truthy, _) if self.is_test(a) => return a,
            (Unary::Not, &Op::Unary(Unary::Not, inner)) => return inner,
            (Unary::Floor | Unary::Ceil | Unary::Trunc, &Op::Binary(Binary::Divide, x, y)) => {
                Op::Quotient(op, x, y)
            }
            (Unary::LeadingZeros, _) => Op::Unary(op, self.truncated(a)),
            _ => Op::Unary(op, a),
        };
        self.compute(op)
    }

    /// `node`, for a use that drops its fraction. That makes a division of integers exact.
    pub fn truncated(&mut self, node: Node) -> Node {
        match self[node] {
            Op::Binary(Binary::Divide, ..) => self.unary(Unary::Trunc, node),
            _ => node,
        }
    }

    pub fn binary(&mut self, op: Binary, a: Node, b: Node) -> Node {
        let halves = |factor: f64| power_of_two(factor) && (2f64.powi(-64)..1.0).contains(&factor);
        let op = match (op, self.constant(a), self.constant(b)) {
            (_, Some(a), Some(b)) => {
                return self.folded(op.apply(a, b), op.is_comparison());
            }
            (Binary::Equal, None, Some(_)) if !self.may_equal(a, b) => return self.boolean(false),
            (Binary::Multiply, Some(_), None) => return self.binary(op, b, a),
            // In JavaScript `byte / 255 * 255` is exactly the byte, which a GPU's division may not
            // give.
            (Binary::Multiply, None, Some(255.0)) if let Some(byte) = self.channels.get(&a) => {
                return *byte;
            }
            // The tag of an element that may be missing is 0 or 1.
            (Binary::Max, None, Some(1.0..)) if self.is_test(a) => return b,
            // `n * 0.5` becomes `n / 2`, so that later stages see one form of what keeps an
            // integer's bits.
            (Binary::Multiply, None, Some(factor)) if halves(factor) => {
                Op::Binary(Binary::Divide, a, self.number(1.0 / factor))
            }
            (Binary::Divide, ..) if !self.double && self.is_multiple(a, b) => {
                Op::Quotient(Unary::Round, a, b)
            }
            _ if op.is_bitwise() => Op::Binary(op, self.truncated(a), self.truncated(b)),
            _ => Op::Binary(op, a, b),
        };
        self.compute(op)
    }

    /// Whether a node may equal a constant. It can't if it only chooses among a few others.
    pub fn may_equal(&self, node: Node, constant: Node) -> bool {
        const MAX_CHOICES: usize = 16;
        let mut pending: SmallVec<[Node; 8]> = smallvec![node];
        for _ in 0..MAX_CHOICES {
            let Some(node) = pending.pop() else { return false };
            match &self[node] {
                Op::Select(_, a, b) => pending.extend([*a, *b]),
                // A loop's has only one input until the loop has been gone over.
                Op::Phi(inputs) if inputs.len() > 1 => pending.extend_from_slice(inputs),
                _ if self.constant(node).is_some_and(|it| Some(it) != self.constant(constant)) => {}
                _ if self.is_test(node) && self.constant(constant) > Some(1.0) => {}
                _ => return true,
            }
        }
        true
    }

    /// Whether `a` is `n - n % divisor`.
    fn is_multiple(&self, a: Node, divisor: Node) -> bool {
        matches!(self[a], Op::Binary(Binary::Subtract, n, left)
            if matches!(self[left], Op::Binary(Binary::Remainder, of, by) if (of, by) == (n, divisor)))
    }

    /// `a op number`
    pub fn with(&mut self, a: Node, op: Binary, number: impl Into<f64>) -> Node {
        let b = self.number(number);
        self.binary(op, a, b)
    }

    pub fn select(&mut self, condition: Node, a: Node, b: Node) -> Node {
        match self.constant(condition) {
            Some(0.0) => b,
            Some(_) => a,
            None if a == b => a,
            None => self.compute(Op::Select(condition, a, b)),
        }
    }

    pub fn not(&mut self, a: Node) -> Node {
        self.unary(Unary::Not, a)
    }

    /// Whether two booleans both hold.
    pub fn both(&mut self, a: Node, b: Node) -> Node {
        let no = self.boolean(false);
        if self.constant(b) == Some(1.0) { a } else { self.select(a, b, no) }
    }

    /// Whether either of two booleans holds.
    pub fn either(&mut self, a: Node, b: Node) -> Node {
        let yes = self.boolean(true);
        self.select(a, yes, b)
    }

    /// Whether an array of this length has an element at `index`, once that is truncated.
    pub fn is_inside(&mut self, index: Node, length: Node) -> Node {
        let before = self.number(-1);
        let (above, below) =
            (self.binary(Binary::Less, before, index), self.binary(Binary::Less, index, length));
        self.both(above, below)
    }

    /// A picture's channel, from its byte.
    pub fn channel(&mut self, byte: Node) -> Node {
        let channel = self.with(byte, Binary::Divide, 255);
        self.channels.insert(channel, byte);
        channel
    }

    pub fn library(&mut self, function: Intrinsic, operands: &[Node]) -> Node {
        match operands.iter().map(|&it| self.constant(it)).collect::<Option<Vec<_>>>() {
            Some(numbers) => self.number(eval::call(function, &numbers).to_f64()),
            None => self.compute(Op::Library(function, operands.into())),
        }
    }

    pub fn power(&mut self, base: Node, exponent: Node) -> Node {
        // In doubles, a longer product than a square would round more often than a power does.
        let max = if self.double { 2.0 } else { 4.0 };
        match (self.constant(base), self.constant(exponent)) {
            (None, Some(exponent))
                if exponent.fract() == 0.0 && (1.0..=max).contains(&exponent) =>
            {
                let multiply = |product, _| self.binary(Binary::Multiply, product, base);
                (1..exponent as u32).fold(base, multiply)
            }
            _ => self.library(Intrinsic::Pow, &[base, exponent]),
        }
    }
}
