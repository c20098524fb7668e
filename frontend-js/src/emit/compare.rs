//! Writes comparisons, in a type that tells their operands apart.

use percell_core::ir::Type::{F32, F64, I32, U32};
use percell_core::ir::{self, Comparison, Value};
use percell_signature::{Formula, FormulaId, UniformSource};

use super::Emitter;
use crate::graph::{Binary, Leaf, Node, Op, Unary};
use crate::numbers::Interval;

impl Emitter<'_, '_> {
    pub fn compare(&mut self, op: Binary, a: Node, b: Node) -> Value {
        let comparison = match op {
            Binary::Less => Comparison::Less,
            Binary::LessOrEqual => Comparison::LessOrEqual,
            _ => Comparison::Equal,
        };
        if let Some(outcome) = self.compare_with_fraction(comparison, a, b) {
            return outcome;
        }
        let (types, is_wide) = ([a, b].map(|it| self.ty(it)), self.known.compare_exactly(a, b));
        let common = self.common_type(a, b, false).filter(|_| is_wide || !types.contains(&F32));
        if common.is_none() && types.iter().all(|it| it.is_integer()) {
            return self.compare_mixed_signs(comparison, a, b);
        }
        // A fraction that was rounded to an `f32` must equal the double that it came from, so the
        // two are compared as `f32`s.
        let is_rounded = |it: Node| {
            let root = self.graph.root(it);
            let is_doubled = self.numbers.delicate[root.index()]
                || self.known.is_doubled(root, self.numbers.demands[root.index()]);
            self.known.fact(it).range.is_none() && self.fraction(it).is_none() && !is_doubled
        };
        let has_double = types.contains(&F64) && !is_rounded(a) && !is_rounded(b);
        let ty = common.unwrap_or(if is_wide || has_double { F64 } else { self.float });
        let [a, b] = [a, b].map(|it| match self.fraction(it) {
            Some(Leaf::Formula { id, .. }) => self.uniform(UniformSource::Formula(id, ty), ty),
            _ => self.get(it, ty),
        });
        self.b.op(ir::Op::Compare(comparison, a, b))
    }

    /// Compares an `I32` with a `U32`. Unless the `I32` is negative, they compare as unsigned.
    fn compare_mixed_signs(&mut self, comparison: Comparison, a: Node, b: Node) -> Value {
        let first_signed = self.ty(a) == I32;
        let signed = self.get(if first_signed { a } else { b }, I32);
        let (x, y) = (self.get(a, U32), self.get(b, U32));
        let (negative, unsigned) =
            (self.b.lt(signed, 0), self.b.op(ir::Op::Compare(comparison, x, y)));
        self.b.select(negative, first_signed && comparison != Comparison::Equal, unsigned)
    }

    /// The leaf that a node is, if the host has it as a double and it is no integer.
    fn fraction(&self, node: Node) -> Option<Leaf> {
        match self.graph[self.graph.root(node)] {
            Op::Leaf(leaf) if !self.known.fact(node).integer => Some(leaf),
            _ => None,
        }
    }

    /// Compares an integer with a fraction that an `f32` might make whole, as `i < n * 0.1` does, by
    /// having the host round that the right way.
    fn compare_with_fraction(&mut self, comparison: Comparison, a: Node, b: Node) -> Option<Value> {
        let integer_first = self.fraction(b).is_some();
        let (integer, leaf) =
            if integer_first { (a, self.fraction(b)?) } else { (b, self.fraction(a)?) };
        if !self.known.fact(integer).integer || self.graph.double {
            return None;
        }
        if comparison == Comparison::Equal {
            return Some(self.b.constant(false));
        }
        let rounding = if integer_first == (comparison == Comparison::Less) {
            Unary::Ceil
        } else {
            Unary::Floor
        };
        // Past either end of the integer's range the outcome is always the same.
        let limits = self.exact_range(integer).map(|it| it.plus(Interval::new(-1.0, 1.0)));
        let limits = limits.filter(|it| it.within(Interval::I32) && self.ty(integer) == I32);
        let are_large = [a, b].iter().all(|&it| self.known.fact(it).is_large());
        let ty = match limits {
            Some(_) => I32,
            None if self.ty(integer) == F32 && !are_large => F32,
            None => F64,
        };
        let bound = match leaf {
            Leaf::Formula { id, .. } => {
                let mut id = self.observer.formula(Formula::Unary(rounding, id));
                id = limits.map_or(id, |it| self.clamp(id, it));
                let bound = self.uniform(UniformSource::Formula(id, ty), ty);
                self.b.promise(bound, limits.map(Interval::bounds));
                bound
            }
            _ => {
                let bound = Interval::point(rounding.apply(
                    self.graph.constant(self.graph.root(if integer_first { b } else { a }))?,
                ));
                self.b.number(ty, limits.map_or(bound, |it| bound.clamp(it)).min)
            }
        };
        let integer = self.get(integer, ty);
        let (a, b) = if integer_first { (integer, bound) } else { (bound, integer) };
        Some(self.b.op(ir::Op::Compare(comparison, a, b)))
    }

    fn clamp(&mut self, id: FormulaId, limits: Interval) -> FormulaId {
        [(Binary::Max, limits.min), (Binary::Min, limits.max)].into_iter().fold(
            id,
            |id, (op, limit)| {
                let limit = self.observer.formula(Formula::Constant(limit.into()));
                self.observer.formula(Formula::Binary(op, id, limit))
            },
        )
    }
}
