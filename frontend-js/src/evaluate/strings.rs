//! Strings, which a kernel can only compare and use as keys. Each is a number in a table.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::value::{Primitive, ValuePart};
use super::{Evaluator, Object, Value};
use crate::builtins::Builtin;
use crate::graph::Node;

pub struct Strings {
    /// The empty one is first, so that a string is truthy if its number is.
    pub all: Vec<Rc<str>>,
    numbers: FxHashMap<Rc<str>, u32>,
}

impl Default for Strings {
    fn default() -> Self {
        Self { all: vec!["".into()], numbers: [("".into(), 0)].into_iter().collect() }
    }
}

impl Evaluator<'_, '_> {
    pub fn string_number(&mut self, text: &str) -> Node {
        let Strings { all, numbers } = &mut self.strings;
        let number = *numbers.entry(text.into()).or_insert_with_key(|text| {
            all.push(text.clone());
            all.len() as u32 - 1
        });
        self.graph.number(number)
    }

    pub fn string(&mut self, text: &str) -> Value {
        let (strings, number) = (self.builtin_id(Builtin::String), self.string_number(text));
        self.reference(strings, [number][..].into())
    }

    /// The number of the string that a value is, and 0 where it is none.
    pub fn which_string(&mut self, value: &Value) -> Node {
        let strings = self.builtin_id(Builtin::String);
        value.part(ValuePart::Index(strings, 0), &mut self.graph)
    }

    pub fn is_string(&mut self, value: &Value) -> Node {
        self.is_any(value, Object::is_string)
    }

    /// The string that a value is in every cell.
    pub fn known_string(&mut self, value: &Value) -> Option<Rc<str>> {
        let (is_string, number) = (self.is_string(value), self.which_string(value));
        let number =
            self.graph.constant(number).filter(|_| self.graph.constant(is_string) == Some(1.0));
        number.map(|it| self.strings.all[it as usize].clone())
    }

    pub fn type_of(&mut self, value: &Value) -> Value {
        let never = self.graph.boolean(false);
        let [is_number, is_boolean] = [Primitive::Number, Primitive::Boolean]
            .map(|it| value.number.map_or(never, |_| self.is(value, it)));
        let tests = [
            ("function", self.is_any(value, Object::is_function)),
            ("string", self.is_string(value)),
            ("number", is_number),
            ("boolean", is_boolean),
            ("undefined", self.is_undefined(value)),
        ];
        // An element's tag only says whether it is missing.
        let object = self.string(if self.graph.is_test(value.tag) { "number" } else { "object" });
        let is_element = self.graph.is_test(value.tag);
        tests.into_iter().filter(|it| !is_element || it.0 == "undefined").fold(
            object,
            |otherwise, (name, holds)| {
                let name = self.string(name);
                self.choose(holds, &name, &otherwise)
            },
        )
    }
}
