//! Goes through a whole array: one element at a time if it is short, and in a loop if it is long.
//!
//! Code for each element of a long array is slow to compile, and far slower for a GPU's driver.

use std::ops::Range;

use percell_core::ErrorKind;
use percell_core::ir::Intrinsic;
use percell_signature::{ArrayKind, Extent};

use super::object::{Elements, Memory};
use super::{Evaluator, Flow, Object, Stop, Value};
use crate::builtins::{Builtin, Function};
use crate::graph::{Binary, Node, Op};
use crate::syntax::Item;

/// The longest array whose elements each get code of their own.
pub const SHORT: usize = 32;

#[derive(Clone, Copy)]
pub enum Length {
    Short(usize),
    Long(Node),
}

impl<'a> Evaluator<'a, '_> {
    fn may_loop(&self) -> bool {
        !self.findings.unrolled.contains(&self.graph.span)
    }

    /// An array's length. That of a long argument may differ from call to call.
    pub fn length_to_visit(&mut self, array: &Value) -> Flow<Length> {
        let mut is_long = self.may_loop() && !array.references.is_empty();
        for reference in &array.references {
            is_long &= match self.object(reference.object) {
                Object::Array(_, Elements::Memory(memory)) => memory.length > SHORT,
                Object::Row { array, depth } => {
                    self.observer.exceeds(Extent::Length(array, depth), SHORT)
                }
                _ => false,
            };
        }
        if is_long {
            self.length(array).map(Length::Long)
        } else {
            self.common_length(array).map(Length::Short)
        }
    }

    /// Runs `body` for each index from `start` on.
    pub fn each(
        &mut self,
        start: usize,
        end: Length,
        body: impl Fn(&mut Self, Node) -> Flow<()>,
    ) -> Flow<()> {
        let end = match end {
            Length::Long(end) => end,
            Length::Short(end) => {
                return (start..end).try_for_each(|position| {
                    let index = self.graph.number(position as u32);
                    body(self, index)
                });
            }
        };
        let (site, pending_errors) = (self.graph.span, self.pending_errors.len());
        let outcome = self.count(start, end, None, body);
        // If the loop is refused, as for making an array whose length is the index, the unrolled
        // form may still work.
        let is_refused =
            matches!(&outcome, Err(Stop::Failed(it)) if it.kind() == ErrorKind::Kernel);
        if is_refused || self.pending_errors.len() > pending_errors {
            self.findings.unrolled.insert(site);
        }
        outcome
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

    /// A new array with some of the elements of another.
    pub fn copy(&mut self, kind: ArrayKind, source: &Value, positions: Range<usize>) -> Flow {
        self.tabulate(kind, positions.len(), |this, index| {
            let index = this.graph.with(index, Binary::Add, positions.start as u32);
            this.element(source, index)
        })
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

    /// An array literal. It moves to memory at the first long array that is spread in it.
    pub fn array_literal(&mut self, items: &'a [Item]) -> Flow {
        const KIND: ArrayKind = ArrayKind::Plain;
        let (mut values, mut memory, mut length) = (Vec::new(), None, 0);
        for item in items {
            let Item::Spread(written) = item else {
                values.extend(self.items(std::slice::from_ref(item))?);
                continue;
            };
            let source = self.expression(written)?;
            if !self.may_loop()
                || matches!(
                    self.nested(written.span, |it| it.length_to_visit(&source))?,
                    Length::Short(_)
                )
            {
                values.extend(self.nested(written.span, |it| it.spread(&source))?);
                continue;
            }
            let to = match memory {
                Some(memory) => memory,
                None => *memory.insert(self.blank_memory(KIND, 1)?),
            };
            self.write_all(KIND, to, length, &values)?;
            let (start, count) =
                (length + std::mem::take(&mut values).len(), self.common_length(&source)?);
            let end = Length::Long(self.graph.number(count as u32));
            self.each(0, end, |this, index| {
                let (element, place) = (
                    this.element(&source, index)?,
                    this.graph.with(index, Binary::Add, start as u32),
                );
                this.set_local_element(KIND, &Elements::Memory(to), place, &element)
            })?;
            length = start + count;
        }
        let Some(mut memory) = memory else { return self.new_array(KIND, values) };
        self.write_all(KIND, memory, length, &values)?;
        memory.length = self.check_length(length + values.len())?;
        for plane in [memory.numbers].into_iter().chain(memory.tags) {
            self.graph.ops[plane.index()] = Op::Memory(memory.length as u32, Vec::new());
        }
        Ok(self.allocate(Object::Array(KIND, Elements::Memory(memory))))
    }

    /// A call's arguments. A long array that is spread for `Math.min`, `max` or `hypot` is reduced to
    /// one number.
    pub fn arguments(&mut self, function: &Value, items: &'a [Item]) -> Flow<Vec<Value>> {
        let objects: Vec<_> = function.references.iter().map(|it| self.object(it.object)).collect();
        let [
            Object::Builtin(Builtin::Function(
                combine @ (Function::Binary(Binary::Min | Binary::Max)
                | Function::Library(Intrinsic::Hypot)),
            )),
        ] = objects[..]
        else {
            return self.items(items);
        };
        let mut values = Vec::new();
        for item in items {
            let Item::Spread(written) = item else {
                values.extend(self.items(std::slice::from_ref(item))?);
                continue;
            };
            let array = self.expression(written)?;
            values.extend(self.nested(
                written.span,
                |this| match this.length_to_visit(&array)? {
                    Length::Short(_) => this.spread(&array),
                    length => {
                        let first = this
                            .element_at(&array, 0)
                            .and_then(|it| this.call_builtin(combine, &[it]))?;
                        let total = this.fold(1, length, first, |this, total, index| {
                            this.element(&array, index)
                                .and_then(|it| this.call_builtin(combine, &[total, it]))
                        });
                        total.map(|it| vec![it])
                    }
                },
            )?);
        }
        Ok(values)
    }
}
