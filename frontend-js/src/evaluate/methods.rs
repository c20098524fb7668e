//! The methods of arrays.

use percell_core::ir::Check as Wording;
use percell_signature::ArrayKind;

use super::lengths::{Length, SHORT};
use super::long::Piece;
use super::object::{Elements, Memory};
use super::value::Reference;
use super::views::Callback;
use super::{Evaluator, Flow, Object, ObjectId, Value};
use crate::graph::{Binary, Node, Unary};

const OVERRUN: &Wording = &Wording::new(
    "calls `set` with a source that doesn't fit the array",
    "JavaScript throws a `RangeError` here: check the offset and the lengths",
);

const NOTHING_TO_REDUCE: &Wording = &Wording::new(
    "reduces an empty array with no initial value",
    "JavaScript throws a `TypeError` here: give `reduce` a second argument",
);

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    At,
    Concat,
    Entries,
    Every,
    Fill,
    Filter,
    /// Each of these three is `true` if it goes from the last element.
    Find(bool),
    FindIndex(bool),
    IndexOf(bool),
    ForEach,
    Includes,
    Keys,
    Map,
    Pop,
    Push,
    /// Likewise.
    Reduce(bool),
    /// Each of these two is `true` if it makes a copy.
    Reverse(bool),
    Sort(bool),
    Set,
    Shift,
    Slice,
    Some,
    Subarray,
}

impl Method {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "at" => Self::At,
            "concat" => Self::Concat,
            "entries" => Self::Entries,
            "every" => Self::Every,
            "fill" => Self::Fill,
            "filter" => Self::Filter,
            "find" | "findLast" => Self::Find(name == "findLast"),
            "findIndex" | "findLastIndex" => Self::FindIndex(name == "findLastIndex"),
            "forEach" => Self::ForEach,
            "includes" => Self::Includes,
            "indexOf" | "lastIndexOf" => Self::IndexOf(name == "lastIndexOf"),
            "keys" => Self::Keys,
            "map" => Self::Map,
            "pop" => Self::Pop,
            "push" => Self::Push,
            "reduce" | "reduceRight" => Self::Reduce(name == "reduceRight"),
            "reverse" | "toReversed" => Self::Reverse(name == "toReversed"),
            "set" => Self::Set,
            "shift" => Self::Shift,
            "slice" => Self::Slice,
            "some" => Self::Some,
            "sort" | "toSorted" => Self::Sort(name == "toSorted"),
            "subarray" => Self::Subarray,
            _ => return None,
        })
    }
}

impl Evaluator<'_, '_> {
    pub fn array_kind(&mut self, object: ObjectId) -> ArrayKind {
        match self.object(object) {
            Object::View(view) => view.kind,
            Object::Row { array, depth } if depth + 1 == self.observer.array(array).rank => {
                self.observer.exact_type(array).kind()
            }
            _ => self.storage(object).map_or(ArrayKind::Plain, |it| it.0),
        }
    }

    /// The kind of array that a method makes of this one.
    pub fn copied_kind(&mut self, array: &Value) -> Flow<ArrayKind> {
        match self.array_kind(array.references[0].object) {
            ArrayKind::Other => self.refuse(
                "`map` and `slice` can't copy a `Float16Array`, or a row among rows of other types",
                "use `Array.from`, which makes a plain array",
            ),
            kind => Ok(kind),
        }
    }

    /// `Array.from(source, map)`
    pub fn array_from(&mut self, kind: ArrayKind, source: &Value, map: Option<&Value>) -> Flow {
        let callback =
            map.map(|it| Callback { function: it.clone(), this: None, takes_array: false });
        if self.may_be(source, Object::is_array) || source.references.is_empty() {
            return match callback {
                Some(callback) => self.map(kind, source, &callback),
                None => self.slice(kind, source, &[]),
            };
        }
        let length = self.field(source, "length")?.unwrap_or_else(|| self.undefined());
        let length = self.number_of(&length).and_then(|it| self.fixed_length(it))?;
        self.tabulate(kind, length, |this, index| {
            let passed = vec![this.undefined(), this.number(index)];
            map.map_or(Ok(passed[0].clone()), |it| this.call(it, None, passed))
        })
    }

    pub fn array_method(&mut self, array: &Value, method: Method, arguments: Vec<Value>) -> Flow {
        let (first, rest) = match arguments.split_first() {
            Some((first, rest)) => (first.clone(), rest),
            None => (self.undefined(), &[][..]),
        };
        let this = rest
            .first()
            .filter(|it| !it.references.is_empty() && !matches!(method, Method::Reduce(_)));
        let callback =
            &Callback { function: first.clone(), this: this.cloned(), takes_array: true };
        let passes = |this: &mut Self, index| {
            this.visit(callback, None, array, index).map(|it| this.truthy(&it))
        };
        match method {
            Method::At => {
                let (given, length) = (self.number_of(&first)?, self.length(array)?);
                let given = self.graph.unary(Unary::Trunc, given);
                let (is_negative, from_end) = (
                    self.graph.with(given, Binary::Less, 0),
                    self.graph.binary(Binary::Add, length, given),
                );
                let index = match self.length_to_visit(array)? {
                    Length::Short(length) if self.graph.constant(is_negative) == Some(1.0) => {
                        self.graph.with(given, Binary::Add, length as u32)
                    }
                    _ => self.graph.select(is_negative, from_end, given),
                };
                self.element(array, index)
            }
            Method::Concat => {
                let mut pieces = Vec::new();
                for (at, value) in [array.clone()].into_iter().chain(arguments).enumerate() {
                    let spreads = self.may_be(&value, Object::is_array)
                        && self.array_kind(value.references[0].object) == ArrayKind::Plain;
                    match (spreads, at) {
                        (true, _) => self.add_pieces(&mut pieces, value, false)?,
                        (false, 0) => {
                            return self
                                .refuse("a typed array has no `concat`", "write `[...a, ...b]`");
                        }
                        (false, _) => pieces.push(Piece::One(value)),
                    }
                }
                self.concatenate(pieces)
            }
            Method::Entries | Method::Keys => self.indices(array, method == Method::Entries),
            Method::Fill => self.fill(array, &first, rest).map(|()| array.clone()),
            Method::Filter => {
                self.copied_kind(array).and_then(|it| self.filter(it, array, callback))
            }
            Method::Map => self.copied_kind(array).and_then(|it| self.map(it, array, callback)),
            Method::Subarray
                if self.may_be(array, |it| matches!(it, Object::Array(..) | Object::List(_))) =>
            {
                self.refuse(
                    "`subarray` can't share a local array's elements",
                    "copy them with `slice`",
                )
            }
            Method::Slice | Method::Subarray => {
                self.copied_kind(array).and_then(|it| self.slice(it, array, &arguments))
            }
            Method::Set => self.set_all(array, &first, rest.first()).map(|()| self.undefined()),
            Method::Push => {
                unreachable!("its arguments may be spreads of any length, so it is called directly")
            }
            Method::Pop => self.with_list(array, Self::pop),
            Method::Shift => self.with_list(array, Self::shift),
            Method::Reverse(copies) | Method::Sort(copies) => {
                let array = if copies {
                    self.copied_kind(array).and_then(|it| self.slice(it, array, &[]))?
                } else {
                    array.clone()
                };
                match method {
                    Method::Sort(_) => self.sort(&array, &first)?,
                    _ => self.reverse(&array)?,
                }
                Ok(array)
            }
            Method::ForEach => {
                self.each_present(array, 0, false, |this, index| {
                    this.visit(callback, None, array, index).map(drop)
                })?;
                Ok(self.undefined())
            }
            Method::Reduce(backwards) => self.reduce(array, callback, rest.first(), backwards),
            Method::Some | Method::Every | Method::Includes => {
                let [no, yes] =
                    [false, true].map(|it| self.graph.boolean(it != (method == Method::Every)));
                let (no, yes, start) = (self.boolean(no), self.boolean(yes), rest.first());
                let test = |this: &mut Self, index| match method {
                    Method::Some => passes(this, index),
                    Method::Every => passes(this, index).map(|it| this.graph.not(it)),
                    _ => this.matches(array, index, &first, start, method),
                };
                self.search(array, false, test, |_, _| Ok(yes.clone()), no)
            }
            Method::Find(backwards) => {
                let missing = self.strict_undefined();
                self.search(
                    array,
                    backwards,
                    passes,
                    |this, index| this.element_inside(array, index),
                    missing,
                )
            }
            Method::FindIndex(backwards) | Method::IndexOf(backwards) => {
                let test = |this: &mut Self, index| match method {
                    Method::FindIndex(_) => passes(this, index),
                    _ => this.matches(array, index, &first, rest.first(), method),
                };
                let missing = self.constant(-1);
                self.search(array, backwards, test, |this, index| Ok(this.number(index)), missing)
            }
        }
    }

    /// Runs `body` for the index of each element but the first `skipped`, unless it has been removed by then.
    fn each_present(
        &mut self,
        array: &Value,
        skipped: usize,
        backwards: bool,
        body: impl Fn(&mut Self, Node) -> Flow<()>,
    ) -> Flow<()> {
        let length = self.length_to_visit(array)?;
        let last = self.last_index(length);
        self.each(skipped, length, |this, step| {
            let index =
                if backwards { this.graph.binary(Binary::Subtract, last, step) } else { step };
            if !this.may_grow(array) {
                return body(this, index);
            }
            let (length, undefined) = (this.length(array)?, this.undefined());
            let is_present = this.graph.binary(Binary::Less, index, length);
            this.only_if(is_present, undefined.clone(), |this| {
                body(this, index).map(|()| undefined)
            })
            .map(drop)
        })
    }

    pub fn last_index(&mut self, length: Length) -> Node {
        match length {
            Length::Short(length) => self.graph.number(length as f64 - 1.0),
            Length::AtMost(_, length) | Length::Long(length) => {
                self.graph.with(length, Binary::Subtract, 1)
            }
        }
    }

    /// What is `found` at the first index that passes a test, or else `missing`.
    fn search(
        &mut self,
        array: &Value,
        backwards: bool,
        test: impl Fn(&mut Self, Node) -> Flow<Node>,
        found: impl Fn(&mut Self, Node) -> Flow,
        missing: Value,
    ) -> Flow {
        self.join(None, |this, end| {
            this.each_present(array, 0, backwards, |this, index| {
                let passes = test(this, index)?;
                this.divert((passes, true), end, |this| found(this, index))
            })?;
            Ok(missing)
        })
    }

    /// Whether an element is the one that `includes`, `indexOf` or `lastIndexOf` looks for.
    fn matches(
        &mut self,
        array: &Value,
        index: Node,
        wanted: &Value,
        start: Option<&Value>,
        method: Method,
    ) -> Flow<Node> {
        let element = self.element_inside(array, index)?;
        let mut matches = self.same(&element, wanted, true)?;
        // `===` lets a missing element stand for 0, which a search must not find.
        let [a, b] = [&element, wanted].map(|it| self.is_undefined(it));
        let are_alike = self.graph.binary(Binary::Equal, a, b);
        matches = self.graph.both(matches, are_alike);
        if let (Method::Includes, Some(a), Some(b)) = (method, element.number, wanted.number) {
            let [a, b] = [a, b].map(|it| self.graph.unary(Unary::IsNan, it));
            let are_nans = self.graph.both(a, b);
            matches = self.graph.either(matches, are_nans);
        }
        let Some(start) = start else { return Ok(matches) };
        let (given, length) = (self.number_of(start)?, self.length(array)?);
        let start = self.position(given, length);
        let is_reached = match method {
            Method::IndexOf(true) => {
                let before_all = self.graph.binary(Binary::Add, given, length);
                let (is_any, is_below) =
                    (self.graph.number(-1), self.graph.binary(Binary::LessOrEqual, index, start));
                let is_any = self.graph.binary(Binary::Less, is_any, before_all);
                self.graph.both(is_any, is_below)
            }
            _ => self.graph.binary(Binary::LessOrEqual, start, index),
        };
        Ok(self.graph.both(matches, is_reached))
    }

    fn reduce(
        &mut self,
        array: &Value,
        callback: &Callback,
        initial: Option<&Value>,
        backwards: bool,
    ) -> Flow {
        let first = match (initial, self.length_to_visit(array)?) {
            (Some(initial), _) => initial.clone(),
            (_, length) => {
                if matches!(length, Length::Short(0)) || self.may_be_empty(array) {
                    let is_empty =
                        self.length(array).map(|it| self.graph.with(it, Binary::Equal, 0))?;
                    self.fail_if(is_empty, NOTHING_TO_REDUCE);
                }
                let index = if backwards { self.last_index(length) } else { self.graph.number(0) };
                self.element(array, index)?
            }
        };
        let total = self.slot((self.graph.span, usize::MAX));
        self.state.set(total, first);
        self.each_present(array, initial.is_none().into(), backwards, |this, index| {
            let so_far = this.contents(total);
            this.visit(callback, Some(so_far), array, index).map(|it| this.state.set(total, it))
        })?;
        Ok(self.contents(total))
    }

    fn fill(&mut self, array: &Value, value: &Value, ends: &[Value]) -> Flow<()> {
        self.with_storage(array, |this, one, kind, elements| {
            if let (Elements::Memory(memory @ Memory { is_room: false, .. }), []) = (elements, ends)
            {
                let value = this.stored(kind, value)?;
                this.require_primitive(*memory, &value);
                this.fill_memory(*memory, &[value]);
                return Ok(());
            }
            let length = this.length(one)?;
            let [start, end] = this.positions(length, ends)?;
            let count = this.graph.binary(Binary::Subtract, end, start);
            let count = match this.graph.constant(count).map(|it| it as usize) {
                Some(count) if count <= SHORT || matches!(elements, Elements::Slots(_)) => {
                    Length::Short(count)
                }
                _ => Length::Long(count),
            };
            this.each(0, count, |this, step| {
                let index = this.graph.binary(Binary::Add, start, step);
                this.set_local_element(kind, elements, index, value)
            })
        })
    }

    /// A typed array's `set`.
    fn set_all(&mut self, array: &Value, source: &Value, offset: Option<&Value>) -> Flow<()> {
        let offset = offset
            .map(|it| self.number_of(it))
            .transpose()?
            .unwrap_or_else(|| self.graph.number(0));
        let offset = self.graph.unary(Unary::Trunc, offset);
        self.with_storage(array, |this, one, kind, _| {
            if kind == ArrayKind::Plain {
                return this.refuse(
                    "a plain array has no `set`",
                    "use a typed array, or assign each element",
                );
            }
            let (room, count) = (this.length(one)?, this.length(source)?);
            let end = this.graph.binary(Binary::Add, offset, count);
            let (is_before, is_past) = (
                this.graph.with(offset, Binary::Less, 0),
                this.graph.binary(Binary::Less, room, end),
            );
            let overruns = this.graph.either(is_before, is_past);
            this.fail_if(overruns, OVERRUN);
            this.copy_into(one, offset, source)
        })
    }

    /// Changes whichever local array `array` is, without changing its length.
    pub fn with_storage(
        &mut self,
        array: &Value,
        change: impl Fn(&mut Self, &Value, ArrayKind, &Elements) -> Flow<()>,
    ) -> Flow<()> {
        let change = |this: &mut Self, reference: &Reference| {
            let one = this.reference(reference.object, reference.indices.clone());
            this.touch(reference.object);
            match this.storage(reference.object) {
                Some((kind, elements)) => change(this, &one, kind, &elements)?,
                None => drop(this.list(reference.object, false)?),
            }
            Ok(this.undefined())
        };
        self.with_any(array, change).map(drop)
    }
}
