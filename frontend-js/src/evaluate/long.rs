//! Goes through a whole array: one element at a time if it is short, and in a loop if it is long.
//!
//! Code for each element of a long array is slow to compile, and far slower for a GPU's driver.

use percell_core::ErrorKind;
use percell_core::ir::Intrinsic;
use percell_signature::ArrayKind;

use super::findings::Finding;
use super::lengths::{Length, SHORT};
use super::object::{Elements, Memory};
use super::{Evaluator, Flow, Object, Stop, Value};
use crate::builtins::{Builtin, Function};
use crate::graph::{Binary, Node};
use crate::syntax::Item;

/// What goes into a new array.
pub enum Piece {
    One(Value),
    /// Each element of an array.
    All(Value),
}

impl<'a> Evaluator<'a, '_> {
    /// Runs `body` for each index from `start` on.
    pub fn each(
        &mut self,
        start: usize,
        end: Length,
        body: impl Fn(&mut Self, Node) -> Flow<()>,
    ) -> Flow<()> {
        let end = match end {
            Length::Long(end) => end,
            Length::Short(most) | Length::AtMost(most, _) => {
                return (start..most).try_for_each(|position| {
                    let (index, undefined) = (self.graph.number(position as u32), self.undefined());
                    let Length::AtMost(_, length) = end else { return body(self, index) };
                    let is_inside = self.graph.binary(Binary::Less, index, length);
                    self.only_if(is_inside, undefined.clone(), |this| {
                        body(this, index).map(|()| undefined)
                    })
                    .map(drop)
                });
            }
        };
        let (site, pending_errors) = (self.graph.span, self.pending_errors.len());
        let outcome = self.count(start, |_| Ok(end), None, body);
        // If the loop is refused, as for making an array whose length is the index, the unrolled
        // form may still work.
        let is_refused =
            matches!(&outcome, Err(Stop::Failed(it)) if it.kind() == ErrorKind::Kernel);
        if (is_refused || self.pending_errors.len() > pending_errors)
            && !self.findings.are_new
            && self.fixed(end).is_some()
        {
            self.findings.add(Finding::Unrolled, site);
        }
        outcome
    }

    /// An element at an index that is known to be inside the array.
    pub fn element_inside(&mut self, array: &Value, index: Node) -> Flow {
        self.check_growth(array, Some(index));
        let found = self.read_any(array, |this, it| match this.object(it.object) {
            Object::View(view) => this.view_element_inside(&view, index).map(Some),
            Object::List(list) => this.local_element(&list.elements, index).map(Some),
            _ => this.element_of(it, index),
        })?;
        Ok(found.unwrap_or_else(|| self.not_an_array(array)))
    }

    /// Sets an element of an array that has just been made, whatever length it has so far.
    pub fn put(&mut self, array: &Value, index: Node, value: &Value) -> Flow<()> {
        let (kind, elements) =
            self.storage(array.references[0].object).expect("it has just been made");
        self.set_local_element(kind, &elements, index, value)
    }

    /// [`Self::put`] for each element of `source`, from `start` on.
    pub fn copy_into(&mut self, array: &Value, start: Node, source: &Value) -> Flow<()> {
        let length = self.length_to_visit(source)?;
        self.each(0, length, |this, index| {
            let (element, place) =
                (this.element_inside(source, index)?, this.graph.binary(Binary::Add, start, index));
            this.put(array, place, &element)
        })
    }

    /// Like [`Self::each`], with a value that each index hands to the next.
    pub fn fold(
        &mut self,
        start: usize,
        end: Length,
        initial: Value,
        step: impl Fn(&mut Self, Value, Node) -> Flow,
    ) -> Flow {
        let slot = self.slot((self.graph.span, usize::MAX));
        self.state.set(slot, initial);
        self.each(start, end, |this, index| {
            let so_far = this.contents(slot);
            step(this, so_far, index).map(|next| this.state.set(slot, next))
        })?;
        Ok(self.contents(slot))
    }

    /// A new array with what `element` gives for each index.
    pub fn tabulate(
        &mut self,
        kind: ArrayKind,
        length: usize,
        element: impl Fn(&mut Self, Node) -> Flow,
    ) -> Flow {
        // Constant elements are better as a table, and references need slots, so neither is filled
        // by a loop.
        let may_loop = self.may_loop();
        let mut values: Vec<Value> = Vec::new();
        while values.len() < length {
            let varies = |it: &Value| {
                it.references.is_empty() && it.parts().any(|it| self.graph.constant(it.1).is_none())
            };
            if may_loop && length > values.len() + SHORT && values.last().is_some_and(varies) {
                let memory = self.blank_memory(kind, length)?;
                self.write_all(kind, memory, 0, &values)?;
                let (elements, end) = (Elements::Memory(memory), self.graph.number(length as u32));
                self.each(values.len(), Length::Long(end), |this, index| {
                    element(this, index)
                        .and_then(|it| this.set_local_element(kind, &elements, index, &it))
                })?;
                return Ok(self.allocate(Object::Array(kind, elements)));
            }
            let index = self.graph.number(values.len() as u32);
            values.push(element(self, index)?);
        }
        self.new_array(kind, values)
    }

    /// [`Self::tabulate`] for any length. Unless that is fixed the array is a list, which may be
    /// [full](super::lists::List::is_full).
    pub fn collect(
        &mut self,
        kind: ArrayKind,
        length: Length,
        is_full: bool,
        capacity: impl FnOnce(&mut Self) -> usize,
        element: impl Fn(&mut Self, Node) -> Flow,
    ) -> Flow {
        let (array, count) = match length {
            Length::Short(length) => return self.tabulate(kind, length, element),
            Length::Long(count) if let Some(length) = self.graph.constant(count) => {
                return self.tabulate(kind, length as usize, element);
            }
            Length::AtMost(most, count) => {
                let values = (0..self.check_length(most)?).map(|position| {
                    let (index, zero) = (self.graph.number(position as u32), self.constant(0));
                    let is_inside = self.graph.binary(Binary::Less, index, count);
                    let element = self.only_if(is_inside, zero, |this| element(this, index))?;
                    Ok(Value {
                        number: element.number.filter(|_| element.references.is_empty()),
                        ..element
                    })
                });
                let values = values.collect::<Flow<_>>()?;
                (self.new_array(kind, values)?, count)
            }
            Length::Long(count) => {
                let capacity = capacity(self);
                let array = self.room_for(kind, capacity)?;
                self.each(0, length, |this, index| {
                    element(this, index).and_then(|it| this.put(&array, index, &it))
                })?;
                (array, count)
            }
        };
        Ok(self.new_list(&array, count, is_full))
    }

    pub fn blank_memory(&mut self, kind: ArrayKind, length: usize) -> Flow<Memory> {
        let (length, zero) = (self.check_length(length)?, self.constant(0));
        let memory = self.memory(kind, length, self.graph.span);
        self.fill_memory(memory, &[zero]);
        Ok(memory)
    }

    fn write_all(
        &mut self,
        kind: ArrayKind,
        memory: Memory,
        start: usize,
        values: &[Value],
    ) -> Flow<()> {
        (start..).zip(values).try_for_each(|(position, value)| {
            let index = self.graph.number(position as u32);
            self.set_local_element(kind, &Elements::Memory(memory), index, value)
        })
    }

    pub fn array_literal(&mut self, items: &'a [Item]) -> Flow {
        if let [Item::Spread(written)] = items {
            return self.expression(written).and_then(|it| self.slice(ArrayKind::Plain, &it, &[]));
        }
        self.pieces(items).and_then(|it| self.concatenate(it))
    }

    pub fn pieces(&mut self, items: &'a [Item]) -> Flow<Vec<Piece>> {
        let mut pieces = Vec::new();
        for (at, item) in items.iter().enumerate() {
            match item {
                Item::One(it) => pieces.push(Piece::One(self.expression(it)?)),
                Item::Spread(written) => {
                    // A later item may change the source.
                    let (source, is_last) = (self.expression(written)?, at + 1 == items.len());
                    self.nested(written.span, |this| {
                        this.add_pieces(&mut pieces, source, !is_last)
                    })?;
                }
            }
        }
        Ok(pieces)
    }

    /// Adds an array's elements, or with `copies` those that it has now.
    pub fn add_pieces(&mut self, pieces: &mut Vec<Piece>, array: Value, copies: bool) -> Flow<()> {
        match self.length_to_visit(&array)? {
            Length::Short(_) => pieces.extend(self.spread(&array)?.into_iter().map(Piece::One)),
            _ if copies => pieces.push(Piece::All(self.slice(ArrayKind::Plain, &array, &[])?)),
            _ => pieces.push(Piece::All(array)),
        }
        Ok(())
    }

    pub fn concatenate(&mut self, pieces: Vec<Piece>) -> Flow {
        if pieces.iter().all(|it| matches!(it, Piece::One(_))) {
            let values = pieces.into_iter().map(|(Piece::One(it) | Piece::All(it))| it);
            return self.new_array(ArrayKind::Plain, values.collect());
        }
        let room = |it: &Piece| if let Piece::All(array) = it { self.capacity(array) } else { 1 };
        let capacity = pieces.iter().map(room).fold(0, usize::saturating_add);
        let (array, mut length) =
            (self.room_for(ArrayKind::Plain, capacity)?, self.graph.number(0));
        for piece in &pieces {
            let count = match piece {
                Piece::One(value) => {
                    self.put(&array, length, value).map(|()| self.graph.number(1))?
                }
                Piece::All(source) => {
                    self.copy_into(&array, length, source).and_then(|()| self.length(source))?
                }
            };
            length = self.graph.binary(Binary::Add, length, count);
        }
        Ok(match self.graph.constant(length) == Some(capacity as f64) {
            true => array,
            false => self.new_list(&array, length, false),
        })
    }

    pub fn arguments(&mut self, function: &Value, items: &'a [Item]) -> Flow<Vec<Value>> {
        let mut values = Vec::new();
        for item in items {
            match item {
                Item::One(it) => values.push(self.expression(it)?),
                Item::Spread(it) => {
                    let array = self.expression(it)?;
                    values.extend(self.nested(it.span, |this| this.spread_for(function, &array))?);
                }
            }
        }
        Ok(values)
    }

    /// An array as a function's arguments. For `Math.min`, `max` or `hypot` a long one is reduced to one number.
    pub fn spread_for(&mut self, function: &Value, array: &Value) -> Flow<Vec<Value>> {
        let Some((
            _,
            Object::Builtin(Builtin::Function(
                combine @ (Function::Binary(Binary::Min | Binary::Max)
                | Function::Library(Intrinsic::Hypot)),
            )),
        )) = self.only_object(function)
        else {
            return self.spread(array);
        };
        let length = match self.length_to_visit(array)? {
            Length::Short(_) => return self.spread(array),
            length => length,
        };
        let (start, first) = match self.may_be_empty(array) {
            true => (0, None),
            false => (1, Some(self.element_at(array, 0)?)),
        };
        let first = self.call_builtin(combine, first.as_slice())?;
        let total = self.fold(start, length, first, |this, total, index| {
            this.element_inside(array, index)
                .and_then(|it| this.call_builtin(combine, &[total, it]))
        });
        total.map(|it| vec![it])
    }
}
