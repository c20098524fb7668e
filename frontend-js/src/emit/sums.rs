//! Writes a long sum of floats in blocks, as `numbers::sums` describes.

use percell_core::ir::{Bounds, Intrinsic, Type, Value};

use super::{Emitter, Form};
use crate::graph::{Binary, Node, Op};

/// A sum's total, its partial sum, and the terms in that.
pub type Parts = [Value; 3];

pub const PARTS: [Form; 3] = [Form::Total, Form::Partial, Form::Terms];

/// The bounds of a partial sum's count of terms. They are far above a block, and low enough for a
/// device without integers to count in one float.
pub const TERMS: Bounds = Bounds { min: 0, max: 1 << 23 };

impl Emitter<'_, '_> {
    pub fn is_in_blocks(&self, node: Node) -> bool {
        self.numbers.blocks.sum_of.contains_key(&self.graph.root(node))
    }

    /// The parts of a sum, if it is one and this path has computed it.
    pub fn parts(&self, node: Node) -> Option<Parts> {
        let [total, partial, terms] = PARTS.map(|it| self.form(node, it));
        Some([total?, partial?, terms?])
    }

    /// The parts that `member` takes from one of its operands. Any other number starts a new sum.
    pub fn parts_for(&mut self, member: Node, operand: Node) -> Parts {
        let members = &self.numbers.blocks.sum_of;
        let is_same = members.get(&self.graph.root(operand)) == members.get(&member);
        // Adding -0 changes no number.
        let start = |this: &mut Self| {
            [this.b.constant(-0f32), this.get(operand, Type::F32), this.b.constant(0)]
        };
        self.parts(operand).filter(|_| is_same).unwrap_or_else(|| start(self))
    }

    pub fn compute_parts(&mut self, node: Node) {
        let parts = match self.graph[node] {
            Op::Select(condition, a, b) => {
                let (condition, a, b) = (
                    self.get(condition, Type::Bool),
                    self.parts_for(node, a),
                    self.parts_for(node, b),
                );
                [0, 1, 2].map(|at| self.b.select(condition, a[at], b[at]))
            }
            Op::Binary(op, a, b) => {
                let members = &self.numbers.blocks.sum_of;
                let is_first = members.get(&self.graph.root(a)) == members.get(&node);
                let (sum, term) = if is_first { (a, b) } else { (b, a) };
                let ([total, partial, terms], term) =
                    (self.parts_for(node, sum), self.get(term, Type::F32));
                let partial = if op == Binary::Add {
                    self.b.add(partial, term)
                } else {
                    self.b.sub(partial, term)
                };
                [total, partial, terms]
            }
            _ => unreachable!("a sum only adds and chooses"),
        };
        PARTS.into_iter().zip(parts).for_each(|(form, part)| self.bind((node, form), part));
    }

    /// The parts that a loop's `phi` starts its next iteration with.
    pub fn iterated(&mut self, phi: Node, [total, partial, terms]: Parts) -> Parts {
        let iteration = self.numbers.blocks.iterations[&phi];
        let terms = self.b.add(terms, iteration.terms as i32);
        let Some(full) = iteration.moves_at else { return [total, partial, terms] };
        let is_full = self.b.ge(terms, full as i32);
        let moved = self.b.if_else(
            is_full,
            |b| vec![b.add(total, partial), b.call(Intrinsic::SumError, &[total, partial])],
            |_| vec![total, partial],
        );
        [moved[0], moved[1], self.b.select(is_full, 0, terms)]
    }
}
