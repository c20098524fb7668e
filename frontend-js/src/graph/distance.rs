//! How far apart two numbers are, whatever they are.
//!
//! ```text
//! (y * w + x + 1) * 3 - (y * w + x) * 3    =>    3
//! ```

use std::collections::BTreeMap;

use super::{Binary, Graph, Leaf, Node, Op};

/// A sum of products, each with its factor. A product is a sorted list of nodes.
type Polynomial = BTreeMap<Vec<Node>, f64>;

/// How deep the numbers are looked into, and how many terms a product may have.
const MAX_DEPTH: usize = 6;
const MAX_TERMS: usize = 64;

impl Graph {
    /// `end - start` without what cancels, if the cell's place does. An end that is clamped by `Math.min` or
    /// `Math.max` counts as if it weren't.
    pub fn distance(&mut self, start: Node, end: Node) -> Option<Node> {
        let unclamped = |graph: &Self, node, clamp| match graph[node] {
            Op::Binary(op, a, b) if op == clamp => vec![node, a, b],
            _ => vec![node],
        };
        let (starts, ends) =
            (unclamped(self, start, Binary::Max), unclamped(self, end, Binary::Min));
        let distances = starts
            .iter()
            .flat_map(|&start| ends.iter().map(move |&end| (start, end)))
            .map(|(start, end)| {
                let mut atoms = Vec::new();
                let mut terms = self.polynomial(end, &mut atoms, MAX_DEPTH);
                add(&mut terms, self.polynomial(start, &mut atoms, MAX_DEPTH), -1.0);
                terms
            });
        let is_scalar = |it: &Node| {
            matches!(self[*it], Op::Leaf(Leaf::Scalar(_) | Leaf::Length(..) | Leaf::Size(_)))
        };
        let lengths = |it: &Polynomial| {
            it.keys()
                .flatten()
                .filter(|it| matches!(self[**it], Op::Leaf(Leaf::Length(..))))
                .count()
        };
        let terms =
            distances.filter(|it| it.keys().flatten().all(is_scalar)).min_by_key(lengths)?;
        let zero = self.number(0);
        Some(terms.into_iter().fold(zero, |sum, (factors, coefficient)| {
            let coefficient = self.number(coefficient);
            let term = factors
                .into_iter()
                .fold(coefficient, |product, it| self.binary(Binary::Multiply, product, it));
            self.binary(Binary::Add, sum, term)
        }))
    }

    /// `atoms` has the nodes so far that are no sum or product, each for all that compute the same.
    fn polynomial(&self, node: Node, atoms: &mut Vec<Node>, depth: usize) -> Polynomial {
        let mut of = |it| self.polynomial(it, atoms, depth - 1);
        let mut terms = Polynomial::new();
        match self[node] {
            _ if let Some(number) = self.constant(node) => {
                add(&mut terms, [(Vec::new(), number)].into(), 1.0)
            }
            Op::Binary(op @ (Binary::Add | Binary::Subtract), a, b) if depth > 0 => {
                terms = of(a);
                add(&mut terms, of(b), if op == Binary::Add { 1.0 } else { -1.0 });
            }
            Op::Binary(Binary::Multiply, a, b) if depth > 0 => {
                let (a, b) = (of(a), of(b));
                for ((left, x), (right, y)) in
                    a.iter().flat_map(|a| b.iter().map(move |b| (a, b))).take(MAX_TERMS)
                {
                    let mut factors = [&left[..], right].concat();
                    factors.sort_unstable();
                    add(&mut terms, [(factors, x * y)].into(), 1.0);
                }
                if a.len() * b.len() > MAX_TERMS {
                    terms = [(vec![node], 1.0)].into();
                }
            }
            _ => {
                let known = atoms.iter().copied().find(|&it| self.are_alike(it, node, MAX_DEPTH));
                terms.insert(vec![known.unwrap_or_else(|| *atoms.push_mut(node))], 1.0);
            }
        }
        terms
    }

    fn are_alike(&self, a: Node, b: Node, depth: usize) -> bool {
        let is_one_operation = match (&self[a], &self[b]) {
            _ if a == b || depth == 0 => return a == b,
            (Op::Unary(x, _), Op::Unary(y, _)) | (Op::Quotient(x, ..), Op::Quotient(y, ..)) => {
                x == y
            }
            (Op::Binary(x, ..), Op::Binary(y, ..)) => x == y,
            (Op::Load(x, i), Op::Load(y, j)) => x == y && i.len() == j.len(),
            _ => false,
        };
        is_one_operation
            && self[a]
                .operands()
                .into_iter()
                .zip(self[b].operands())
                .all(|(a, b)| self.are_alike(a, b, depth - 1))
    }
}

fn add(sum: &mut Polynomial, terms: Polynomial, sign: f64) {
    for (factors, coefficient) in terms {
        *sum.entry(factors).or_default() += sign * coefficient;
    }
    sum.retain(|_, it| *it != 0.0);
}
