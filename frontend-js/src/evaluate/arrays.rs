//! Local arrays: making them, and reading and writing their elements.

use percell_core::data::Element;
use percell_core::ir::unasked;
use percell_core::{Error, ErrorKind, Span};
use percell_signature::{ArrayKind, Extent};

use super::object::{Elements, Memory};
use super::value::{Primitive, ValuePart};
use super::{Evaluator, Flow, Object, Value};
use crate::builtins::Builtin;
use crate::graph::{Action, Binary, Leaf, Node, Op, Unary};
use crate::limits;

/// Arrays up to this long are vectors or tuples, whose elements may differ in type.
const MAX_IN_SLOTS: usize = 4;

impl Evaluator<'_, '_> {
    pub fn construct(&mut self, constructor: &Value, arguments: Vec<Value>) -> Flow {
        let objects: Vec<_> =
            constructor.references.iter().map(|it| self.object(it.object)).collect();
        let [Object::Builtin(Builtin::Constructor(kind))] = objects[..] else {
            return self.refuse(
                "`new` can only make arrays",
                "use a function that returns an object literal",
            );
        };
        let elements = match &arguments[..] {
            [length] if length.references.is_empty() => {
                let length = self.number_of(length)?;
                let length = self.fixed_length(length)?;
                let initial =
                    if kind == ArrayKind::Plain { self.undefined() } else { self.constant(0) };
                vec![initial; length]
            }
            [source] if kind != ArrayKind::Plain => {
                return self.common_length(source).and_then(|it| self.copy(kind, source, 0..it));
            }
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

    /// A number that depends at most on lengths and the output's size, which it then fixes.
    fn fixed(&mut self, node: Node, depth: usize) -> Option<f64> {
        let depth = depth.checked_sub(1)?;
        let extent = match self.graph[node] {
            Op::Leaf(Leaf::Length(array, dimension)) => Extent::Length(array, dimension),
            Op::Leaf(Leaf::Size(axis)) => Extent::Size(axis),
            Op::Unary(op, a) => return Some(op.apply(self.fixed(a, depth)?)),
            Op::Binary(op, a, b) => {
                return Some(op.apply(self.fixed(a, depth)?, self.fixed(b, depth)?));
            }
            Op::Quotient(op, a, b) => {
                return Some(op.apply(self.fixed(a, depth)? / self.fixed(b, depth)?));
            }
            _ => return self.graph.constant(node),
        };
        Some(self.observer.exact_extent(extent) as f64)
    }

    pub fn fixed_number(&mut self, node: Node) -> Flow<f64> {
        const MAX_DEPTH: usize = 8;
        self.fixed(node, MAX_DEPTH).ok_or_else(|| {
            let help = "use a literal, a value of `this.constants` or an argument's `.length`";
            self.error("this array's length is not known when the kernel is compiled", help).into()
        })
    }

    pub fn fixed_length(&mut self, node: Node) -> Flow<usize> {
        let length = self.fixed_number(node)?;
        if length < 0.0 || length.fract() != 0.0 {
            return self
                .refuse(format!("an array can't have length {length}"), "use a whole number");
        }
        self.check_length(length as usize)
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
        let mut lengths = Vec::new();
        for reference in &value.references {
            let one = self.reference(reference.object, reference.indices.clone());
            lengths.push(self.length(&one).and_then(|it| self.fixed_length(it))?);
        }
        match lengths[..] {
            [] => self.length(value).map(|_| 0),
            [first, ..] if lengths.iter().all(|&it| it == first) => Ok(first),
            _ => self.refuse("this may be arrays of different lengths", "give them one length"),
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
        let references = self.findings.unrolled.contains(&site)
            || values.iter().any(|it| !it.references.is_empty());
        let elements = if length <= MAX_IN_SLOTS || references {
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
        Memory { length, numbers: node(), tags: (kind == ArrayKind::Plain).then(node), site }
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

    pub fn all_elements(&mut self, elements: &Elements) -> Vec<Value> {
        let element = |position| match elements {
            Elements::Slots(slots) => self.contents(slots[position]),
            Elements::Memory(memory) => {
                let index = self.graph.number(position as u32);
                self.read_memory(*memory, index)
            }
        };
        (0..elements.length()).map(element).collect()
    }

    pub fn read_memory(&mut self, memory: Memory, index: Node) -> Value {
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
                let (before, undefined) =
                    (graph.number(-1), graph.number(Primitive::Undefined as u32));
                let above = graph.binary(Binary::Less, before, index);
                let below = graph.with(index, Binary::Less, memory.length as u32);
                let inside = graph.both(above, below);
                return Ok(Value { tag: graph.select(inside, element.tag, undefined), ..element });
            }
            Elements::Slots(slots) => slots,
        };
        let index = self.graph.unary(Unary::Trunc, index);
        let known = self.graph.constant(index).filter(|it| *it >= 0.0);
        if let Some(&slot) = known.and_then(|it| slots.get(it as usize)) {
            return Ok(self.contents(slot));
        }
        let values = self.all_elements(elements);
        let rows = values.iter().any(|it| !it.references.is_empty());
        // A missing number is `undefined`, and 0 as a number.
        let mut found = Value { number: (!rows).then(|| self.graph.number(0)), ..self.undefined() };
        for (position, value) in values.iter().enumerate() {
            let chosen = self.graph.with(index, Binary::Equal, position as u32);
            found = self.choose(chosen, value, &found);
            self.spend(found.references.len() / 8)?;
        }
        Ok(found)
    }

    /// Checks that `value` can be kept in memory. If not, evaluation will start again with slots,
    /// but first goes on to find the other arrays that need them.
    pub fn require_primitive(&mut self, memory: Memory, value: &Value) {
        if !value.references.is_empty() {
            self.findings.unrolled.insert(memory.site);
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
            Elements::Memory(memory) => {
                self.require_primitive(*memory, &value);
                for (memory, part) in Self::planes(*memory) {
                    let value = value.part(part, &mut self.graph);
                    self.graph.push(Action::Write { memory, index, value });
                }
            }
            Elements::Slots(slots) if slots.is_empty() && kind == ArrayKind::Plain => {
                return self.refuse(
                    "an array can't grow in a kernel",
                    "make it with `new Array(n).fill(0)`",
                );
            }
            Elements::Slots(slots) => {
                let index = self.graph.unary(Unary::Trunc, index);
                if let Some(known) = self.graph.constant(index) {
                    if let Some(&slot) = slots.get(known as usize).filter(|_| known >= 0.0) {
                        self.state.set(slot, value);
                    }
                    return self.spend(1);
                }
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
