//! Blocks, branches and loops.
//!
//! Each has a form that takes closures, and one in parts for callers whose own state the closures
//! would have to borrow.

use super::{Builder, Frame};
use crate::ir::*;

/// How an iteration of a [`Loop`] ends.
#[derive(Debug)]
pub struct Iteration {
    /// Whether another follows.
    pub repeat: Value,
    /// The carried values, if it does.
    pub next: Vec<Value>,
    /// The loop's results, if it doesn't.
    pub results: Vec<Value>,
}

impl Builder {
    /// Starts an arm of a branch.
    pub fn open(&mut self) {
        self.frames.push(Frame::default());
    }

    /// Ends the block that was started last.
    pub fn close(&mut self, yields: Vec<Value>) -> Block {
        let Frame { instructions, .. } = self.frames.pop().expect("a block is open");
        for instruction in &instructions {
            if let Statement::Compute(value) = instruction.statement {
                self.known.remove(self.module.definition(value));
            }
        }
        Block { instructions, yields }
    }

    /// Adds an [`If`] with two closed arms, and returns its results.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) -> Vec<Value> {
        let mut it = If { condition, then, otherwise, results: Vec::new() };
        let yields = [&mut it.then, &mut it.otherwise].map(|arm| std::mem::take(&mut arm.yields));
        let depth = self.depth();
        let mut results = Vec::new();
        for (&a, &b) in yields[0].iter().zip(&yields[1]) {
            let outside = [a, b].iter().all(|it| self.depths[it.index()] as usize <= depth);
            results.push(if outside {
                self.select(condition, a, b)
            } else {
                let result = self.define(self.ty(a), Definition::Bound, depth);
                it.then.yields.push(a);
                it.otherwise.yields.push(b);
                it.results.push(result);
                result
            });
        }
        if !it.then.instructions.is_empty() || !it.otherwise.instructions.is_empty() {
            self.push(Statement::If(Box::new(it)));
        }
        results
    }

    /// Builds an [`If`], or only the arm that a constant condition takes.
    pub fn if_else(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Vec<Value>,
        otherwise: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        match self.module.constant(condition) {
            Some(Scalar::Bool(true)) => then(self),
            Some(_) => otherwise(self),
            None => {
                self.open();
                let yields = then(self);
                let then = self.close(yields);
                self.open();
                let yields = otherwise(self);
                let otherwise = self.close(yields);
                self.branch(condition, then, otherwise)
            }
        }
    }

    /// Starts the body of a [`Loop`] that carries values with these initial contents.
    pub fn open_loop(&mut self, initial: &[Value]) -> Vec<Carried> {
        self.frames.push(Frame { instructions: Vec::new(), is_loop: true });
        let carry = |&initial| {
            let current = self.define(self.ty(initial), Definition::Bound, self.depth());
            Carried { current, initial, next: current }
        };
        initial.iter().map(carry).collect()
    }

    /// Ends the [`Loop`] that was started last, and returns its results.
    pub fn close_loop(
        &mut self,
        mut carried: Vec<Carried>,
        Iteration { repeat, next, results }: Iteration,
        max_repeats: Option<u32>,
    ) -> Vec<Value> {
        let body = self.close(Vec::new());
        carried.iter_mut().zip(next).for_each(|(it, next)| it.next = next);
        let mut it = Loop { carried, body, repeat, results: Vec::new(), max_repeats };
        let result = |value: Value| {
            if self.depths[value.index()] as usize <= self.depth() {
                return value;
            }
            let position = it.body.yields.iter().position(|&it| it == value).unwrap_or_else(|| {
                it.body.yields.push(value);
                it.results.extend(self.results_like(&[value]));
                it.results.len() - 1
            });
            it.results[position]
        };
        let results = results.into_iter().map(result).collect();
        self.push(Statement::Loop(Box::new(it)));
        results
    }

    /// Builds a [`Loop`] from a function of its carried values.
    pub fn repeat(
        &mut self,
        initial: &[Value],
        max_repeats: Option<u32>,
        body: impl FnOnce(&mut Self, &[Value]) -> Iteration,
    ) -> Vec<Value> {
        let carried = self.open_loop(initial);
        let current: Vec<_> = carried.iter().map(|it| it.current).collect();
        let iteration = body(self, &current);
        self.close_loop(carried, iteration, max_repeats)
    }

    /// Starts the body of a [`For`], and returns its index and carried values.
    pub fn open_for(&mut self, initial: &[Value]) -> (Value, Vec<Carried>) {
        self.open_for_by(Type::I32, initial)
    }

    /// [`Self::open_for`], with an index of the same type as its count will have.
    pub(crate) fn open_for_by(&mut self, ty: Type, initial: &[Value]) -> (Value, Vec<Carried>) {
        let carried = self.open_loop(initial);
        (self.define(ty, Definition::Bound, self.depth()), carried)
    }

    /// Ends the [`For`] that was started last, and returns its results.
    pub fn close_for(
        &mut self,
        count: Value,
        (index, mut carried): (Value, Vec<Carried>),
        next: Vec<Value>,
        max_repeats: Option<u32>,
    ) -> Vec<Value> {
        let body = self.close(Vec::new());
        let results = self.results_like(&next);
        carried.iter_mut().zip(next).for_each(|(it, next)| it.next = next);
        let max_repeats = self.module.constant(count).map(|it| it.to_f64() as u32).or(max_repeats);
        let it = For { count, index, carried, body, results: results.clone(), max_repeats };
        self.push(Statement::For(Box::new(it)));
        results
    }

    /// Builds a [`For`] from a function of its index and carried values that gives the next ones.
    pub fn count(
        &mut self,
        count: Value,
        initial: &[Value],
        max_repeats: Option<u32>,
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let (index, carried) = self.open_for(initial);
        let current: Vec<_> = carried.iter().map(|it| it.current).collect();
        let next = body(self, index, &current);
        self.close_for(count, (index, carried), next, max_repeats)
    }

    fn results_like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&it| self.define(self.ty(it), Definition::Bound, self.depth())).collect()
    }
}
