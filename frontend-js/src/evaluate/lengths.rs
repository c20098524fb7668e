//! How long an array is, and how much of that is known when the kernel is compiled.

use percell_core::ir::Check as Wording;
use percell_core::{Error, ErrorKind};
use percell_signature::Extent;

use super::findings::Finding;
use super::object::Elements;
use super::value::Reference;
use super::{Evaluator, Flow, Object, ObjectId, Value};
use crate::graph::{Binary, Leaf, Node, Op};
use crate::limits;

/// The longest array whose elements each get code of their own.
pub const SHORT: usize = 32;
/// Likewise for a whole argument, whose length is likelier to change from call to call.
const SHORT_ARGUMENT: usize = 4;
/// The most nodes that are looked at to tell whether a number is fixed.
const MAX_FIXED_NODES: usize = 200;

const CUT_SHORT: &Wording = &Wording::new(
    "needs this slice at its full length, but it reaches past an end of its array",
    "keep the slice inside the array, or read its elements one by one",
);

/// How to go through an array.
#[derive(Clone, Copy)]
pub enum Length {
    /// With code for each of so many elements.
    Short(usize),
    /// Likewise, but a cell stops at a length of its own.
    AtMost(usize, Node),
    /// In a loop.
    Long(Node),
}

impl Evaluator<'_, '_> {
    pub fn length(&mut self, value: &Value) -> Flow<Node> {
        self.check_growth(value, None);
        let found = self
            .read_any(value, |this, it| Ok(this.length_of(it.object).map(|it| this.number(it))))?;
        let length = found.unwrap_or_else(|| self.not_an_array(value));
        self.number_of(&length)
    }

    pub fn length_of(&mut self, object: ObjectId) -> Option<Node> {
        match self.object(object) {
            Object::Array(_, elements) => Some(self.graph.number(elements.length() as u32)),
            Object::List(list) => Some(self.list_length(&list)),
            Object::View(view) => Some(self.view_length(&view)),
            Object::Row { array, depth } => Some(self.graph.leaf(Leaf::Length(array, depth))),
            Object::Outside(it) => self.outside_length(it),
            _ => None,
        }
    }

    /// A number that depends at most on scalars, lengths and the output's size, which it then fixes.
    pub fn fixed(&mut self, node: Node) -> Option<f64> {
        self.fixed_in_corner(node, None)
    }

    /// Likewise, in the first cell, or with `true` the last.
    pub fn fixed_in_corner(&mut self, node: Node, corner: Option<bool>) -> Option<f64> {
        let (mut pending, mut seen) = (vec![node], 0);
        while let Some(node) = pending.pop() {
            seen += 1;
            match self.graph[node] {
                _ if seen > MAX_FIXED_NODES => return None,
                Op::Leaf(Leaf::Cell(_)) if corner.is_none() => return None,
                Op::Leaf(_)
                | Op::Unary(..)
                | Op::Binary(..)
                | Op::Quotient(..)
                | Op::Select(..) => {
                    pending.extend(self.graph[node].operands());
                }
                _ => return None,
            }
        }
        Some(self.fix(node, corner == Some(true)))
    }

    fn fix(&mut self, node: Node, is_last: bool) -> f64 {
        match self.graph[node] {
            Op::Leaf(Leaf::Cell(_)) if !is_last => 0.0,
            Op::Leaf(Leaf::Cell(axis)) => {
                self.observer.exact_extent(Extent::Size(axis)) as f64 - 1.0
            }
            Op::Leaf(Leaf::Length(array, depth)) => {
                self.observer.exact_extent(Extent::Length(array, depth)) as f64
            }
            Op::Leaf(Leaf::Size(axis)) => self.observer.exact_extent(Extent::Size(axis)) as f64,
            Op::Leaf(Leaf::Scalar(position)) => self.observer.exact_scalar(position),
            Op::Unary(op, a) => op.apply(self.fix(a, is_last)),
            Op::Binary(op, a, b) => op.apply(self.fix(a, is_last), self.fix(b, is_last)),
            Op::Quotient(op, a, b) => op.apply(self.fix(a, is_last) / self.fix(b, is_last)),
            Op::Select(condition, a, b) => {
                let chosen = if self.fix(condition, is_last) != 0.0 { a } else { b };
                self.fix(chosen, is_last)
            }
            _ => self.graph.constant(node).expect("`fixed` has looked at it"),
        }
    }

    pub fn fixed_length(&mut self, node: Node) -> Flow<usize> {
        match self.fixed(node) {
            Some(length) if length >= 0.0 && length.fract() == 0.0 => {
                self.check_length(length as usize)
            }
            Some(length) => {
                self.refuse(format!("an array can't have length {length}"), "use a whole number")
            }
            None => self.refuse(
                "this array's length is not known when the kernel is compiled",
                "make it of literals, constants, numbers that are passed, and arguments' lengths",
            ),
        }
    }

    pub fn check_length(&mut self, length: usize) -> Flow<usize> {
        if length > limits::ARRAY_LENGTH {
            let message = format!(
                "a local array holds at most {} elements, not {length}",
                limits::ARRAY_LENGTH
            );
            let error = Error::new(ErrorKind::Limit, message).at(self.graph.span);
            return Err(error.with_help("pass large data as an argument").into());
        }
        self.spend(length).map(|()| length)
    }

    /// The length that every array `value` may be has.
    pub fn common_length(&mut self, value: &Value) -> Flow<usize> {
        let lengths = value.references.iter().map(|it| self.exact_length(value, it));
        match lengths.collect::<Flow<Vec<_>>>()?[..] {
            [] => self.length(value).map(|_| 0),
            [first, ref others @ ..] if others.iter().all(|&it| it == first) => Ok(first),
            _ => self.refuse("this may be arrays of different lengths", "give them one length"),
        }
    }

    /// The length of one of the arrays that `value` may be. A slice is taken at its full length, and a
    /// cell in which it is shorter fails.
    pub fn exact_length(&mut self, value: &Value, reference: &Reference) -> Flow<usize> {
        let one = self.reference(reference.object, reference.indices.clone());
        let length = self.length(&one)?;
        let full = match self.object(reference.object) {
            _ if self.fixed(length).is_some() => None,
            Object::View(view) => view.most.and_then(|it| self.fixed(it)).filter(|&it| it >= 0.0),
            Object::List(list) if self.count_growth(list.site) => {
                return Ok(list.elements.length());
            }
            Object::List(list) => Some(list.elements.length() as f64).filter(|_| list.is_full),
            _ => None,
        };
        let Some(full) = full else { return self.fixed_length(length) };
        let (chosen, is_full) =
            (self.refers_to(value, reference.object), self.graph.with(length, Binary::Equal, full));
        let is_short = self.graph.not(is_full);
        let fails = self.graph.both(chosen, is_short);
        self.fail_if(fails, CUT_SHORT);
        self.check_length(full as usize)
    }

    pub fn may_loop(&self) -> bool {
        !self.findings.has(Finding::Unrolled, self.graph.span)
    }

    /// An array's length. That of a long argument may differ from call to call.
    pub fn length_to_visit(&mut self, array: &Value) -> Flow<Length> {
        let lengths =
            Vec::from_iter(array.references.iter().map(|it| self.short_length(it.object)));
        Ok(match lengths[..] {
            [] => Length::Short(self.common_length(array)?),
            [Some(Length::AtMost(most, _))] => Length::AtMost(most, self.length(array)?),
            [Some(Length::Short(first)), ..]
                if lengths
                    .iter()
                    .all(|it| matches!(*it, Some(Length::Short(it)) if it == first)) =>
            {
                self.length(array).map(|_| Length::Short(first))?
            }
            [None]
                if !self.may_loop()
                    && let Some((_, Object::List(list))) = self.only_object(array) =>
            {
                // Its spare slots hold zeros.
                self.findings.has_read_empty = true;
                Length::AtMost(list.elements.length(), self.list_length(&list))
            }
            _ if !self.may_loop() => match self.common_length(array) {
                Ok(length) => Length::Short(length),
                Err(_) => Length::AtMost(self.capacity(array), self.length(array)?),
            },
            _ => Length::Long(self.length(array)?),
        })
    }

    fn short_length(&mut self, object: ObjectId) -> Option<Length> {
        let length = self.length_of(object)?;
        let known = self.graph.constant(length).map(|it| it as usize);
        let most = match self.object(object) {
            Object::Array(_, Elements::Slots(slots)) => return Some(Length::Short(slots.len())),
            Object::Row { array, depth } => {
                let is_whole = depth == 0 && !self.observer.is_constant(array);
                let (extent, max) =
                    (Extent::Length(array, depth), if is_whole { SHORT_ARGUMENT } else { SHORT });
                return (!self.observer.exceeds(extent, max))
                    .then(|| Length::Short(self.observer.exact_extent(extent)));
            }
            _ if known.is_some() => return known.filter(|&it| it <= SHORT).map(Length::Short),
            Object::List(list) if list.is_full => list.elements.length() as f64,
            Object::View(view) => self.graph.constant(view.most?)?,
            _ => return None,
        };
        (0.0..=SHORT as f64).contains(&most).then_some(Length::AtMost(most as usize, length))
    }

    /// Whether an array that is gone through in a loop may have no elements.
    pub fn may_be_empty(&self, array: &Value) -> bool {
        !matches!(self.only_object(array), Some((_, Object::Row { .. } | Object::Array(..))))
    }

    /// No array that `value` may be is longer. An argument's is a power of two, so that one program
    /// serves many lengths.
    pub fn capacity(&mut self, value: &Value) -> usize {
        let of = |this: &mut Self, object| match (
            this.object(object),
            this.length_of(object).map(|it| this.graph[it].clone()),
        ) {
            (Object::List(list), Some(Op::Leaf(Leaf::Number(bits)))) => {
                list.elements.length().min(f64::from_bits(bits) as usize)
            }
            (Object::List(list), _) => list.elements.length(),
            (_, Some(Op::Leaf(Leaf::Number(bits)))) => f64::from_bits(bits) as usize,
            (Object::View(view), _) => match view.most.and_then(|it| this.fixed(it)) {
                Some(most @ 0.0..) => most.ceil() as usize,
                _ => this.capacity(&view.source),
            },
            (_, Some(Op::Leaf(Leaf::Length(array, depth)))) => {
                let mut powers = (0..usize::BITS - 1).map(|it| 1 << it);
                powers
                    .find(|&it| !this.observer.exceeds(Extent::Length(array, depth), it))
                    .unwrap_or(usize::MAX)
            }
            _ => 0,
        };
        value.references.iter().map(|it| of(self, it.object)).max().unwrap_or(0)
    }
}
