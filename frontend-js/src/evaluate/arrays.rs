//! Local arrays: making them, and reading and writing their elements.

use percell_core::Span;
use percell_core::data::Element;
use percell_core::ir::unasked;
use percell_signature::ArrayKind;

use super::findings::Finding;
use super::object::{Elements, Memory};
use super::value::{Primitive, ValuePart};
use super::{Evaluator, Flow, Object, ObjectId, Slot, Value};
use crate::graph::{Action, Binary, Node, Op, Unary};

/// Arrays up to this long are vectors or tuples, whose elements may differ in type.
pub const MAX_IN_SLOTS: usize = 4;
/// So are those up to this long, such as a matrix, unless they meet a computed index. In memory all
/// elements have one range, which arithmetic in place would leave without bounds.
const MAX_UNINDEXED: usize = 16;

impl Evaluator<'_, '_> {
    /// `new Array(…)`, or a typed array.
    pub fn construct_array(&mut self, kind: ArrayKind, arguments: Vec<Value>) -> Flow {
        let elements = match &arguments[..] {
            [length] if length.references.is_empty() => {
                let length = self.number_of(length)?;
                let length = self.fixed_length(length)?;
                let initial =
                    if kind == ArrayKind::Plain { self.undefined() } else { self.constant(0) };
                vec![initial; length]
            }
            [source] if kind != ArrayKind::Plain => return self.slice(kind, source, &[]),
            [_, _, ..] if kind != ArrayKind::Plain => {
                return self.refuse(
                    "a typed array takes a length or an array",
                    "put the elements in `[…]`",
                );
            }
            _ => arguments,
        };
        self.new_array(kind, elements)
    }

    /// Where a local array keeps its elements, and what it makes of them.
    pub fn storage(&self, object: ObjectId) -> Option<(ArrayKind, Elements)> {
        match self.object(object) {
            Object::Array(kind, elements) => Some((kind, elements)),
            Object::List(list) => Some((list.kind, list.elements)),
            _ => None,
        }
    }

    /// All elements of an array or a row.
    pub fn spread(&mut self, value: &Value) -> Flow<Vec<Value>> {
        (0..self.common_length(value)?).map(|position| self.element_at(value, position)).collect()
    }

    pub fn element_at(&mut self, value: &Value, position: usize) -> Flow {
        let index = self.graph.number(position as u32);
        self.element(value, index)
    }

    pub fn new_array(&mut self, kind: ArrayKind, values: Vec<Value>) -> Flow {
        let (length, site) = (self.check_length(values.len())?, self.graph.span);
        let values = values.iter().map(|it| self.stored(kind, it)).collect::<Flow<Vec<_>>>()?;
        let references = !self.may_loop() || values.iter().any(|it| !it.references.is_empty());
        let most =
            if self.findings.has(Finding::Indexed, site) { MAX_IN_SLOTS } else { MAX_UNINDEXED };
        let elements = if length <= most || references {
            Elements::Slots(self.slots(values))
        } else {
            let memory = self.memory(kind, length, site);
            self.fill_memory(memory, &values);
            Elements::Memory(memory)
        };
        Ok(self.allocate(Object::Array(kind, elements)))
    }

    pub fn memory(&mut self, kind: ArrayKind, length: usize, site: Span) -> Memory {
        let mut node = || self.graph.add(Op::Memory(length as u32, Vec::new()));
        Memory {
            length,
            numbers: node(),
            tags: (kind == ArrayKind::Plain).then(node),
            site,
            is_room: false,
            columns: None,
        }
    }

    /// The memory of a list.
    pub fn room(&mut self, kind: ArrayKind, length: usize, site: Span) -> Memory {
        let mut memory = Memory { is_room: true, ..self.memory(kind, length, site) };
        // An element that is never set is never used either, but each memory needs some value for its type.
        let zero = self.graph.number(0);
        Self::planes(memory).for_each(|(plane, _)| self.graph.inputs_mut(plane).push(zero));
        self.add_columns(&mut memory);
        memory
    }

    /// A memory's nodes, each with the part of a value that it holds.
    fn planes(memory: Memory) -> impl Iterator<Item = (Node, ValuePart)> {
        [(memory.numbers, ValuePart::Number)]
            .into_iter()
            .chain(memory.tags.map(|it| (it, ValuePart::Tag)))
    }

    /// Sets every element, to one value each or to one for all.
    pub fn fill_memory(&mut self, memory: Memory, values: &[Value]) {
        for (memory, part) in Self::planes(memory) {
            let mut values: Vec<_> =
                values.iter().map(|it| it.part(part, &mut self.graph)).collect();
            if values.iter().all(|&it| it == values[0]) {
                values.truncate(1);
            }
            self.graph.push(Action::Fill { memory, values });
        }
    }

    /// What an array of this kind makes of a value.
    pub fn stored(&mut self, kind: ArrayKind, value: &Value) -> Flow {
        if kind == ArrayKind::Plain {
            return Ok(value.clone());
        }
        let number = self.number_of(value)?;
        let graph = &mut self.graph;
        let mut wrap = |unused_bits: u32, back| {
            let raised = if unused_bits > 0 {
                graph.with(number, Binary::ShiftLeft, unused_bits)
            } else {
                number
            };
            graph.with(raised, back, unused_bits)
        };
        let number = match kind {
            ArrayKind::Typed(Element::I8) => wrap(24, Binary::ShiftRight),
            ArrayKind::Typed(Element::I16) => wrap(16, Binary::ShiftRight),
            ArrayKind::Typed(Element::I32) => wrap(0, Binary::ShiftRight),
            ArrayKind::Typed(Element::U32) => wrap(0, Binary::ShiftRightUnsigned),
            ArrayKind::Typed(Element::U8) => graph.with(number, Binary::And, u8::MAX),
            ArrayKind::Typed(Element::U16) => graph.with(number, Binary::And, u16::MAX),
            ArrayKind::Typed(Element::F32) => graph.unary(Unary::Fround, number),
            ArrayKind::Typed(Element::F64) | ArrayKind::Plain => number,
            ArrayKind::Clamped => {
                let low = graph.with(number, Binary::Max, 0);
                let held = graph.with(low, Binary::Min, 255);
                // A half goes to the even neighbour: round it up, and clear the lowest bit.
                let up = graph.unary(Unary::Round, held);
                let moved = graph.binary(Binary::Subtract, up, held);
                let half = graph.with(moved, Binary::Equal, 0.5);
                let (even, any) = (graph.number(254), graph.number(255));
                let mask = graph.select(half, even, any);
                graph.binary(Binary::And, up, mask)
            }
            _ => unasked(),
        };
        Ok(self.number(number))
    }

    pub fn first_elements(&mut self, elements: &Elements, count: usize) -> Vec<Value> {
        let element = |position| match elements {
            Elements::Slots(slots) => self.contents(slots[position]),
            Elements::Memory(memory) => {
                let index = self.graph.number(position as u32);
                self.read_memory(*memory, index)
            }
        };
        (0..count.min(elements.length())).map(element).collect()
    }

    pub fn read_memory(&mut self, memory: Memory, index: Node) -> Value {
        if let Some(columns) = memory.columns {
            return self.read_columns(columns, index, memory.site);
        }
        let number = self.graph.compute(Op::Read { memory: memory.numbers, index });
        let mut value = self.number(number);
        if let Some(memory) = memory.tags {
            value.tag = self.graph.compute(Op::Read { memory, index });
        }
        value
    }

    pub fn local_element(&mut self, elements: &Elements, index: Node) -> Flow {
        let slots = match elements {
            Elements::Memory(memory) => {
                let (element, graph) = (self.read_memory(*memory, index), &mut self.graph);
                let (length, undefined) =
                    (graph.number(memory.length as u32), graph.number(Primitive::Undefined as u32));
                let inside = graph.is_inside(index, length);
                return Ok(Value { tag: graph.select(inside, element.tag, undefined), ..element });
            }
            Elements::Slots(slots) => slots,
        };
        let index = self.graph.unary(Unary::Trunc, index);
        let known = self.graph.constant(index).filter(|it| *it >= 0.0);
        if let Some(&slot) = known.and_then(|it| slots.get(it as usize)) {
            return Ok(self.contents(slot));
        }
        if self.graph.constant(index).is_none() {
            self.note_computed_index(slots);
        }
        self.findings.has_read_empty |= slots.is_empty();
        let values = self.first_elements(elements, slots.len());
        let rows = values.iter().any(|it| !it.references.is_empty());
        // A missing number is `undefined`, and 0 as a number.
        let missing = Value { number: (!rows).then(|| self.graph.number(0)), ..self.undefined() };
        self.pick(index, &values, missing)
    }

    fn note_computed_index(&mut self, slots: &[Slot]) {
        if (MAX_IN_SLOTS + 1..=MAX_UNINDEXED).contains(&slots.len()) {
            self.findings.add(Finding::Indexed, self.sites[slots[0].0].0);
        }
    }

    /// Checks that `value` can be kept in memory. If not, evaluation will start again with slots,
    /// but first goes on to find the other arrays that need them.
    pub fn require_primitive(&mut self, memory: Memory, value: &Value) {
        if !value.references.is_empty() {
            self.findings.add(Finding::Unrolled, memory.site);
            self.defer_error(
                self.error("this array can only hold numbers", "make it with its rows in place"),
            );
        }
    }

    pub fn set_local_element(
        &mut self,
        kind: ArrayKind,
        elements: &Elements,
        index: Node,
        value: &Value,
    ) -> Flow<()> {
        let value = self.stored(kind, value)?;
        match elements {
            Elements::Memory(memory)
                if memory.columns.is_some() || (memory.is_room && !value.references.is_empty()) =>
            {
                self.write_columns(*memory, index, &value);
            }
            Elements::Memory(memory) => {
                self.require_primitive(*memory, &value);
                for (memory, part) in Self::planes(*memory) {
                    let value = value.part(part, &mut self.graph);
                    self.graph.push(Action::Write { memory, index, value });
                }
            }
            Elements::Slots(slots) => {
                let index = self.graph.unary(Unary::Trunc, index);
                if let Some(known) = self.graph.constant(index) {
                    if let Some(&slot) = slots.get(known as usize).filter(|_| known >= 0.0) {
                        self.state.set(slot, value);
                    }
                    return self.spend(1);
                }
                self.note_computed_index(slots);
                for (position, &slot) in slots.iter().enumerate() {
                    let chosen = self.graph.with(index, Binary::Equal, position as u32);
                    let old = self.contents(slot);
                    let new = self.choose(chosen, &value, &old);
                    self.spend(new.references.len())?;
                    self.state.set(slot, new);
                }
            }
        }
        Ok(())
    }
}
