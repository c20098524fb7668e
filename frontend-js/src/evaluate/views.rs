//! Slices, copies and maps of arrays. Those of an array that can't change are *views*, which store nothing.
//!
//! ```text
//! const e = a.map(v => Math.exp(v));  e[i]    =>    Math.exp(a[i])
//! ```
//!
//! So each cell needs no copy of a long argument, and the program suits any length. If a view turns out to
//! be written to, that is a finding, and it is stored after all.

use std::mem::{replace, take};
use std::rc::Rc;

use percell_core::Span;
use percell_core::ir::{Axis, Check as Wording};
use percell_signature::{ArrayKind, Extent};

use super::calls::Frame;
use super::findings::Finding;
use super::lengths::{Length, SHORT};
use super::value::ValuePart;
use super::{Evaluator, Flow, Object, State, Value};
use crate::graph::{self, Action, Binary, Leaf, Node, Op, Unary};

/// A callback with more instructions is called once for each element, and not at each read.
const MAX_INSTRUCTIONS: usize = 200;

const TOO_LONG: &Wording = &Wording::new(
    "takes a slice that is longer than its ends are apart",
    "keep its end from being negative",
);

pub struct View {
    pub kind: ArrayKind,
    pub site: Span,
    pub source: Value,
    pub length: Node,
    /// Its length unless it reaches past an end of its source.
    pub most: Option<Node>,
    how: How,
}

enum How {
    /// The source's elements from this one on.
    From(Node),
    /// Those at the positions in a list.
    At(Value),
    /// What a callback gives, which sees the variables and the calls that it was first called with.
    Map(Callback, State, Vec<Frame>),
    /// Each index, or with `true` each index and its element.
    Indices(bool),
}

/// A function that is called for each element.
#[derive(Clone)]
pub struct Callback {
    pub function: Value,
    pub this: Option<Value>,
    /// Whether it is passed the array too.
    pub takes_array: bool,
}

impl Evaluator<'_, '_> {
    fn new_view(
        &mut self,
        kind: ArrayKind,
        source: &Value,
        length: Node,
        most: Option<Node>,
        how: How,
    ) -> Value {
        let view = View { kind, site: self.graph.span, source: source.clone(), length, most, how };
        self.allocate(Object::View(Rc::new(view)))
    }

    /// Whether what is made here of an array can be a view of it.
    fn may_view(&self, array: &Value) -> bool {
        let can_change = |it: &Object<'_>| match it {
            Object::View(view) => matches!(view.how, How::Indices(_)),
            _ => !matches!(it, Object::Row { .. } | Object::Outside(_)),
        };
        !self.may_be(array, can_change)
            && !array.references.iter().any(|it| self.is_scratch(it.object))
            && !self.findings.has(Finding::Stored, self.graph.span)
    }

    /// Whether an array's length can change. That of `keys()` and `entries()` follows their array's.
    pub fn may_grow(&self, array: &Value) -> bool {
        self.may_be(array, |it| match it {
            Object::List(list) => list.can_grow,
            Object::View(view) => self.may_grow(&view.source),
            _ => false,
        })
    }

    pub fn view_length(&mut self, view: &View) -> Node {
        let live = self.may_grow(&view.source).then(|| self.length(&view.source).ok());
        live.flatten().unwrap_or(view.length)
    }

    pub fn view_element(&mut self, view: &View, index: Node) -> Flow {
        let (element, length) = (self.view_element_inside(view, index)?, self.view_length(view));
        Ok(self.within(index, length, &element))
    }

    /// An element whose index is known to be inside the view.
    pub fn view_element_inside(&mut self, view: &View, index: Node) -> Flow {
        let index = self.graph.unary(Unary::Trunc, index);
        let element = match &view.how {
            How::From(start) => {
                let index = self.graph.binary(Binary::Add, *start, index);
                self.element_inside(&view.source, index)?
            }
            How::At(positions) => {
                let index =
                    self.element_inside(positions, index)?.part(ValuePart::Number, &mut self.graph);
                self.element_inside(&view.source, index)?
            }
            How::Map(callback, state, calls) => {
                let now = (
                    replace(&mut self.state, state.clone()),
                    replace(&mut self.calls, calls.clone()),
                );
                let element =
                    self.nested(view.site, |this| this.visit(callback, None, &view.source, index));
                (self.state, self.calls) = now;
                element?
            }
            How::Indices(false) => self.number(index),
            How::Indices(true) => {
                let pair = vec![self.number(index), self.element_inside(&view.source, index)?];
                self.new_array(ArrayKind::Plain, pair)?
            }
        };
        self.stored(view.kind, &element)
    }

    /// Calls a callback for an element, after any total.
    pub fn visit(
        &mut self,
        callback: &Callback,
        total: Option<Value>,
        array: &Value,
        index: Node,
    ) -> Flow {
        let passed = [self.element_inside(array, index)?, self.number(index)];
        let passed =
            total.into_iter().chain(passed).chain(callback.takes_array.then(|| array.clone()));
        self.call(&callback.function, callback.this.clone(), passed.collect())
    }

    /// `keys()`, or with `has_elements` `entries()`.
    pub fn indices(&mut self, array: &Value, has_elements: bool) -> Flow {
        let length = match self.length_to_visit(array)? {
            Length::Short(length) => self.graph.number(length as u32),
            Length::AtMost(_, length) | Length::Long(length) => length,
        };
        Ok(self.new_view(ArrayKind::Plain, array, length, None, How::Indices(has_elements)))
    }

    pub fn map(&mut self, kind: ArrayKind, array: &Value, callback: &Callback) -> Flow {
        let length = self.length_to_visit(array)?;
        let most = match self.only_object(array) {
            Some((_, Object::View(view))) => view.most,
            Some((_, Object::List(list))) if list.is_full => {
                Some(self.graph.number(list.elements.length() as u32))
            }
            _ => None,
        };
        if let Length::Long(length) = length
            && self.may_view(array)
            && self.is_cheap_and_pure(callback, array)
        {
            let how = How::Map(callback.clone(), self.state.clone(), self.calls.clone());
            return Ok(self.new_view(kind, array, length, most, how));
        }
        let is_full = most.is_some_and(|it| self.fixed(it).is_some());
        self.collect(
            kind,
            length,
            is_full,
            |this| this.capacity(array),
            |this, index| this.visit(callback, None, array, index),
        )
    }

    /// Tries a callback on any element, and forgets what that did.
    fn is_cheap_and_pure(&mut self, callback: &Callback, array: &Value) -> bool {
        let (checkpoint, outer) = (self.checkpoint(), take(&mut self.graph.instructions));
        let index = self.graph.leaf(Leaf::Cell(Axis::X));
        let element = self.visit(callback, None, array, index);
        let mut is_pure = element
            .is_ok_and(|it| it.references.iter().all(|it| it.object < self.first_local))
            && self.is_unchanged_since(&checkpoint);
        let mut count = 0;
        graph::walk(&replace(&mut self.graph.instructions, outer), &mut |instruction| {
            count += 1;
            is_pure &= match instruction.action {
                Action::Compute(node) => {
                    !matches!(self.graph[node], Op::Read { .. } | Op::Check(..) | Op::Native(..))
                }
                Action::Loop(..) | Action::Fill { .. } | Action::Write { .. } => false,
                _ => true,
            };
        });
        self.rewind(&checkpoint);
        is_pure && count <= MAX_INSTRUCTIONS
    }

    pub fn filter(&mut self, kind: ArrayKind, array: &Value, callback: &Callback) -> Flow {
        // Positions are numbers, so they fit in memory whatever the elements are.
        let is_view = self.may_view(array);
        let (length, capacity) = (self.length_to_visit(array)?, self.capacity(array));
        let (kept, zero) = (
            self.room_for(if is_view { ArrayKind::Plain } else { kind }, capacity)?,
            self.constant(0),
        );
        let count = self.fold(0, length, zero, |this, count, index| {
            let element =
                if is_view { this.number(index) } else { this.element_inside(array, index)? };
            let is_kept = this.visit(callback, None, array, index).map(|it| this.truthy(&it))?;
            this.only_if(is_kept, count.clone(), |this| {
                let at = this.number_of(&count)?;
                let next = this.graph.with(at, Binary::Add, 1);
                this.put(&kept, at, &element).map(|()| this.number(next))
            })
        })?;
        let count = self.number_of(&count)?;
        let kept = self.new_list(&kept, count, false);
        Ok(if is_view { self.new_view(kind, array, count, None, How::At(kept)) } else { kept })
    }

    /// The position that a method's argument stands for. A negative one counts from the end.
    pub fn position(&mut self, given: Node, length: Node) -> Node {
        let graph = &mut self.graph;
        let (zero, whole) = (graph.number(0), graph.unary(Unary::Trunc, given));
        let is_nan = graph.unary(Unary::IsNan, whole);
        let whole = graph.select(is_nan, zero, whole);
        let (is_negative, from_end) =
            (graph.binary(Binary::Less, whole, zero), graph.binary(Binary::Add, length, whole));
        let position = graph.select(is_negative, from_end, whole);
        graph.clamp(position, zero, length)
    }

    /// The positions from a method's optional `start` up to its `end`.
    pub fn positions(&mut self, length: Node, ends: &[Value]) -> Flow<[Node; 2]> {
        let mut positions = [self.graph.number(0), length];
        for (position, end) in positions.iter_mut().zip(ends) {
            let is_omitted = self.is_undefined(end);
            if self.graph.constant(is_omitted) != Some(1.0) {
                let given = self.number_of(end).map(|it| self.position(it, length))?;
                *position = self.graph.select(is_omitted, *position, given);
            }
        }
        Ok(positions)
    }

    pub fn slice(&mut self, kind: ArrayKind, array: &Value, ends: &[Value]) -> Flow {
        let given = ends.iter().filter_map(|it| it.number).collect::<Vec<_>>();
        let known =
            Vec::from_iter(given.iter().map(|&it| self.graph.constant(it).filter(|it| *it >= 0.0)));
        let length = match (self.length_to_visit(array)?, self.only_object(array), &known[..]) {
            (Length::Short(length), ..) => self.graph.number(length as u32),
            // Any array that reaches the slice's end is as good as one that ends there.
            (_, Some((_, Object::Row { array, depth })), &[Some(_), Some(end @ 1.0..)])
                if self.observer.exceeds(Extent::Length(array, depth), end as usize - 1) =>
            {
                self.graph.number(end.trunc())
            }
            (Length::AtMost(_, length) | Length::Long(length), ..) => length,
        };
        let [start, end] = self.positions(length, ends)?;
        let count = match ends {
            [] => length,
            _ => {
                let count = self.graph.binary(Binary::Subtract, end, start);
                self.graph.with(count, Binary::Max, 0)
            }
        };
        let most = match (&given[..], self.only_object(array)) {
            (&[start, end], _) => self.graph.distance(start, end),
            ([], Some((_, Object::View(view)))) => view.most,
            ([], Some((_, Object::List(list)))) if list.is_full => {
                Some(self.graph.number(list.elements.length() as u32))
            }
            _ => None,
        };
        let known = self.graph.constant(count).map(|it| it as usize);
        if let Some(most) =
            most.filter(|&it| known.is_none() && self.graph.constant(it).is_none_or(|it| it >= 0.0))
        {
            let (is_longer, applies) = (
                self.graph.binary(Binary::Less, most, count),
                self.graph.with(most, Binary::Less, 0),
            );
            let never = self.graph.boolean(false);
            let fails = self.graph.select(applies, never, is_longer);
            // Only a clamped end can be further from the start than it looks.
            if given
                .iter()
                .any(|&it| matches!(self.graph[it], Op::Binary(Binary::Min | Binary::Max, ..)))
            {
                self.fail_if(fails, TOO_LONG);
            }
        }
        if self.may_view(array) && known.is_none_or(|it| it > SHORT) {
            return Ok(self.new_view(kind, array, count, most, How::From(start)));
        }
        let full = if known.is_none() {
            most.and_then(|it| self.fixed(it)).filter(|it| *it >= 0.0)
        } else {
            None
        };
        let capacity =
            |this: &mut Self| full.map_or_else(|| this.capacity(array), |it| it.ceil() as usize);
        let length = match (known, full) {
            (Some(count), _) => Length::Short(count),
            (_, Some(full)) if full <= SHORT as f64 => Length::AtMost(full.ceil() as usize, count),
            _ if !self.may_loop() => Length::AtMost(capacity(self), count),
            _ => Length::Long(count),
        };
        self.collect(kind, length, full.is_some(), capacity, |this, index| {
            let index = this.graph.binary(Binary::Add, start, index);
            this.element_inside(array, index)
        })
    }
}
