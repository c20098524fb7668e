//! `console.log`. A kernel's own program leaves it out, and programs for a [`Probe`] give what it would print.
//!
//! Each call in the source is a list of pieces, with a hole for each value. A cell counts its calls, and
//! at the one that is asked for it keeps the call's number and the values.

use std::sync::Arc;

use percell_signature::{Formatter, MAX_WIDTH, Probe};

use super::access::Selector;
use super::value::{Primitive, ValuePart};
use super::{Evaluator, Flow, Object, ObjectId, Slot, Value};
use crate::graph::{Binary, Leaf, Node};
use crate::syntax::{Expression, ExpressionKind, Infix, Item};

/// How much of an array, and of objects inside each other, is shown.
const MAX_ELEMENTS: usize = 16;
const MAX_DEPTH: usize = 3;

#[derive(Default)]
pub struct Log {
    /// How many lines the cell has logged. Once it has failed, this is `-1 - count`.
    count: Slot,
    /// The call's number, and then its pieces' numbers.
    kept: Vec<Slot>,
    /// How many of those any call needs.
    width: usize,
    calls: Vec<Vec<Piece>>,
}

#[derive(Clone)]
enum Piece {
    Text(String),
    /// Takes a tag and a number. A string is quoted with `true`. If the value is an object, it is what follows.
    Value(bool, Vec<Piece>),
    /// Takes a length, and has the pieces for the first elements.
    Elements(Vec<Piece>),
}

/// The tag that stands for a string, after those of the primitives. Any greater one is an object's.
const STRING: u32 = ObjectId::FIRST_TAG;

impl<'a> Evaluator<'a, '_> {
    pub fn declare_log(&mut self) {
        let count = if self.observer.probe() == Some(Probe::Line) { MAX_WIDTH } else { 0 };
        let zeros = vec![self.constant(0); 1 + count];
        let slots = self.slots(zeros);
        self.log = Log { count: slots[0], kept: slots[1..].to_vec(), width: 2, calls: Vec::new() };
    }

    pub fn log_call(&mut self, items: &'a [Item]) -> Flow {
        let mut arguments = Vec::new();
        for item in items {
            match item {
                Item::One(it) => arguments.push(self.joined(it)?),
                _ => arguments
                    .extend(self.items(std::slice::from_ref(item))?.into_iter().map(|it| vec![it])),
            }
        }
        self.log(arguments)
    }

    /// The values that a template, or a sum with a string in it, puts together.
    fn joined(&mut self, expression: &'a Expression) -> Flow<Vec<Value>> {
        let is_text = |it: &Expression| {
            matches!(it.kind, ExpressionKind::String(_) | ExpressionKind::Template(_))
        };
        let parts = match &expression.kind {
            ExpressionKind::Template(parts) => Vec::from_iter(parts),
            ExpressionKind::Chain(first, links)
                if links.iter().all(|it| it.0 == Infix::Numeric(Binary::Add))
                    && (is_text(first) || is_text(&links[0].1)) =>
            {
                [&**first].into_iter().chain(links.iter().map(|it| &it.1)).collect()
            }
            _ => return self.expression(expression).map(|it| vec![it]),
        };
        parts.into_iter().map(|it| self.joined(it)).collect::<Flow<Vec<_>>>().map(|it| it.concat())
    }

    /// The count of lines, and whether it is negative.
    fn log_count(&mut self) -> [Node; 2] {
        let count = self.contents(self.log.count).part(ValuePart::Number, &mut self.graph);
        [count, self.graph.with(count, Binary::Less, 0)]
    }

    /// Ends the lines of the cells in which `fails` holds.
    pub fn end_log(&mut self, fails: Node) {
        let ([count, _], minus_one) = (self.log_count(), self.graph.number(-1));
        let ended = self.graph.binary(Binary::Subtract, minus_one, count);
        let ended = self.graph.binary(Binary::Min, count, ended);
        let count = self.graph.select(fails, ended, count);
        let count = self.number(count);
        self.state.set(self.log.count, count);
    }

    /// Logs a line. Each argument is some values with nothing between them.
    pub fn log(&mut self, arguments: Vec<Vec<Value>>) -> Flow {
        let [count, has_ended] = self.log_count();
        let next = self.graph.with(count, Binary::Add, 1);
        let next = self.graph.select(has_ended, count, next);
        let next = self.number(next);
        self.state.set(self.log.count, next);
        let (mut pieces, mut numbers) =
            (Vec::new(), vec![self.graph.number(self.log.calls.len() as u32)]);
        if self.observer.probe() == Some(Probe::Line) {
            for argument in arguments {
                pieces.push(Piece::Text(" ".into()));
                for value in &argument {
                    pieces.push(self.piece(value, 0, &mut numbers)?);
                }
            }
            let wanted = self.graph.leaf(Leaf::Scalar(self.observer.count() - 1));
            let is_wanted = self.graph.binary(Binary::Equal, count, wanted);
            self.log.width = self.log.width.max(numbers.len());
            for (slot, number) in self.log.kept.clone().into_iter().zip(numbers) {
                let (new, old) = (self.number(number), self.contents(slot));
                let kept = self.choose(is_wanted, &new, &old);
                self.state.set(slot, kept);
            }
        }
        self.log.calls.push(pieces);
        Ok(self.undefined())
    }

    fn piece(&mut self, value: &Value, depth: usize, numbers: &mut Vec<Node>) -> Flow<Piece> {
        if let Some(text) = self.known_string(value).filter(|_| depth == 0) {
            return Ok(Piece::Text(text.to_string()));
        }
        if numbers.len() + 3 > MAX_WIDTH {
            return Ok(Piece::Text("…".into()));
        }
        let (is_string, is_undefined, which) =
            (self.is_string(value), self.is_undefined(value), self.which_string(value));
        let graph = &mut self.graph;
        let (is_primitive, number) =
            (graph.with(value.tag, Binary::Less, STRING), value.part(ValuePart::Number, graph));
        let [object, string, undefined] =
            [STRING + 1, STRING, Primitive::Undefined as u32].map(|it| graph.number(it));
        let tag = graph.select(is_primitive, value.tag, object);
        let tag = graph.select(is_string, string, tag);
        numbers.extend([
            graph.select(is_undefined, undefined, tag),
            graph.select(is_string, which, number),
        ]);

        let object =
            value.references.iter().map(|it| it.object).find(|it| !self.objects[it.0].is_string());
        let inside = match object.map(|it| (it, self.object(it))) {
            None => Vec::new(),
            Some((_, it)) if it.is_function() => vec![Piece::Text("[Function]".into())],
            Some((_, it)) if depth == MAX_DEPTH => {
                vec![Piece::Text(if it.is_array() { "[Array]" } else { "[Object]" }.into())]
            }
            Some((_, it)) if it.is_array() => {
                numbers.push(self.length(value)?);
                let count = MAX_ELEMENTS.min(self.capacity(value));
                let element = |position| {
                    let index = self.graph.number(position as u32);
                    self.element_inside(value, index)
                        .and_then(|it| self.piece(&it, depth + 1, numbers))
                };
                vec![Piece::Elements((0..count).map(element).collect::<Flow<_>>()?)]
            }
            Some((id, it)) => {
                let keys = match it {
                    Object::Builtin(_) => ["x", "y", "z"].map(Into::into).into(),
                    Object::Outside(it) => it
                        .object()
                        .iter()
                        .flat_map(|it| &it.fields)
                        .map(|it| it.0.as_str().into())
                        .collect(),
                    _ => self.keys(id)?,
                };
                let mut pieces = Vec::new();
                for key in keys {
                    pieces.push(Piece::Text(format!(
                        "{} {key}: ",
                        if pieces.is_empty() { "{" } else { "," }
                    )));
                    let field = self.get(value, &Selector::Name(key, self.graph.span))?;
                    pieces.push(self.piece(&field, depth + 1, numbers)?);
                }
                pieces.push(Piece::Text(if pieces.is_empty() { "{}" } else { " }" }.into()));
                pieces
            }
        };
        Ok(Piece::Value(depth > 0, inside))
    }

    /// What a cell gives in place of its results, if the call is a probe.
    pub fn probed(&mut self) -> Option<Vec<Value>> {
        let slots = match self.observer.probe()? {
            Probe::Count => vec![self.log.count],
            Probe::Line => self.log.kept[..self.log.width].to_vec(),
        };
        Some(slots.into_iter().map(|it| self.contents(it)).collect())
    }

    pub fn formatter(&self) -> Option<Formatter> {
        let calls = Some(self.log.calls.clone()).filter(|it| !it.is_empty())?;
        let (strings, double) = (
            Vec::from_iter(self.strings.all.iter().map(|it| it.to_string())),
            self.settings.double,
        );
        Some(Arc::new(move |numbers| {
            let mut printer = Printer { numbers: numbers[1..].iter(), strings: &strings, double };
            printer.all(&calls[numbers[0] as usize])
        }))
    }
}

struct Printer<'p> {
    numbers: std::slice::Iter<'p, f64>,
    strings: &'p [String],
    double: bool,
}

impl Printer<'_> {
    fn next(&mut self) -> f64 {
        self.numbers.next().copied().unwrap_or_default()
    }

    fn all(&mut self, pieces: &[Piece]) -> String {
        pieces.iter().map(|it| self.piece(it)).collect()
    }

    fn piece(&mut self, piece: &Piece) -> String {
        match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value(is_quoted, inside) => {
                let (tag, number, inside) = (self.next() as u32, self.next(), self.all(inside));
                match tag {
                    _ if tag == Primitive::Number as u32 => self.number(number),
                    _ if tag == Primitive::Undefined as u32 => "undefined".into(),
                    _ if tag == Primitive::Boolean as u32 => (number != 0.0).to_string(),
                    _ if tag == Primitive::Null as u32 => "null".into(),
                    STRING if *is_quoted => format!("'{}'", self.strings[number as usize]),
                    STRING => self.strings[number as usize].clone(),
                    _ => inside,
                }
            }
            Piece::Elements(elements) => {
                let length = self.next() as usize;
                let mut shown = Vec::from_iter(elements.iter().map(|it| self.piece(it)));
                shown.truncate(length);
                shown.extend(
                    (length > shown.len()).then(|| format!("… {} more", length - shown.len())),
                );
                if length == 0 { "[]".into() } else { format!("[ {} ]", shown.join(", ")) }
            }
        }
    }

    /// The shortest digits that tell a number from others of its type.
    fn number(&self, number: f64) -> String {
        let is_float = !self.double && number.fract() != 0.0;
        match number.abs() {
            f64::INFINITY => if number < 0.0 { "-Infinity" } else { "Infinity" }.into(),
            1e-6..1e21 | 0.0 if is_float => (number as f32).to_string(),
            1e-6..1e21 | 0.0 => number.to_string(),
            _ if self.double => format!("{number:e}"),
            _ => format!("{:e}", number as f32),
        }
    }
}
