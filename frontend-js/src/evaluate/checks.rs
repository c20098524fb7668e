//! Checked mode: fails a cell where percell gives a number and JavaScript doesn't.
//!
//! A check is an instruction like any other, so only the cells that reach it make it. Where a value may be
//! one of several objects, each object's check applies only to the cells that have that one.

use percell_core::Error;
use percell_core::data::MAX_ELEMENTS;
use percell_core::ir::Check as Wording;

use super::value::{Primitive, Reference};
use super::{Evaluator, Object, Value};
use crate::graph::{Binary, Check, Leaf, Node, Op};
use crate::limits;

pub const READ: &Wording = &Wording::new(
    "reads out of bounds: the index is {0}, but the length is {1}",
    "test the index first, or clamp it; unchecked, this reads 0",
);
pub const WRITE: &Wording = &Wording::new(
    "writes out of bounds: the index is {0}, but the length is {1}",
    "test the index first, or make the array longer; unchecked, this write is dropped",
);
const MISSING_ROW: &Wording = &Wording::new(
    "uses a row that is out of bounds: its index is {0}, but the length is {1}",
    "test the index first, or clamp it; unchecked, this is a row of zeros",
);
const FRACTION: &Wording = &Wording::new(
    "uses the fractional index {0}",
    "round it with `Math.floor`; unchecked, it is truncated toward zero",
);
const NOT_A_NUMBER: &Wording = &Wording::new(
    "uses a boolean or `null` as an index",
    "put `+` before it; unchecked, it is taken as 0 or 1",
);
pub const ROW_AS_NUMBER: &Wording = &Wording::new(
    "uses a row of an array as a number",
    "index each dimension; unchecked, this is an element of the flattened array",
);
const UNDEFINED: &Wording = &Wording::new(
    "uses an `undefined` value",
    "look for an unassigned variable or element, or a helper's path with no `return`",
);
const NO_OBJECT: &Wording = &Wording::new(
    "uses `null` or a number as an array, an object or a function",
    "test it first; unchecked, this gives `undefined`",
);
const NO_RESULT: &Wording = &Wording::new(
    "returns no value",
    "`return` one on every path, and look for an unassigned variable; unchecked, it is 0",
);

const THROWN: &Wording = &Wording::new(
    "throws an exception",
    "a kernel can't catch it: look at the test that leads here",
);
const MISUSED: &Wording = &Wording::new(
    "uses a number or `undefined` as an array or an object",
    "it probably comes from an empty array: test the length before using an element",
);
const NEW_KEY: &Wording = &Wording::new(
    "adds a property whose name is computed",
    "give the object every property from the start",
);

impl Evaluator<'_, '_> {
    /// Fails the cells in which `condition` holds, in every mode.
    pub fn fail_if(&mut self, condition: Node, wording: &'static Wording) {
        if self.graph.constant(condition) != Some(0.0) {
            self.check(Check::Refused(wording), &[condition]);
        }
    }

    /// A [probe](super::logs) only notes that the cell has failed, so that it can still give its lines.
    fn check(&mut self, check: Check, operands: &[Node]) {
        match (self.observer.probe(), check, operands) {
            (Some(_), Check::Refused(_) | Check::Never(_), &[fails]) => self.end_log(fails),
            (Some(_), Check::Inside(..), &[applies, index, length]) => {
                let (inside, never) =
                    (self.graph.is_inside(index, length), self.graph.boolean(false));
                let fails = self.graph.select(inside, never, applies);
                self.end_log(fails);
            }
            _ => drop(self.graph.compute(Op::Check(check, operands.into()))),
        }
    }

    fn fail(&mut self, wording: &'static Wording) -> Value {
        let always = self.graph.boolean(true);
        self.fail_if(always, wording);
        self.undefined()
    }

    pub fn throw(&mut self) -> Value {
        self.fail(THROWN)
    }

    /// Notes an error, or without one fails the cells that get here.
    pub fn misuse(&mut self, error: Option<Error>) -> Value {
        match error {
            Some(error) => self.defer_error(error),
            None => self.fail(MISUSED),
        }
    }

    pub fn refuse_new_key(&mut self) -> Value {
        self.fail(NEW_KEY)
    }

    fn add_check(&mut self, check: Check, operands: &[Node]) {
        let applies =
            matches!(check, Check::Whole(_)) || self.graph.constant(operands[0]) != Some(0.0);
        if self.settings.checked && applies {
            self.check(check, operands);
        }
    }

    /// Fails the cells in which `condition` holds.
    pub fn forbid(&mut self, condition: Node, wording: &'static Wording) {
        self.add_check(Check::Never(wording), &[condition]);
    }

    pub fn check_defined(&mut self, value: &Value) {
        self.forbid_undefined(value, UNDEFINED);
    }

    /// Checks what is called or written to.
    pub fn check_object(&mut self, value: &Value) {
        if self.settings.checked {
            self.check_defined(value);
            let is_object = self.is_reference(value);
            let is_primitive = self.graph.not(is_object);
            self.forbid(is_primitive, NO_OBJECT);
        }
    }

    /// Checks what the kernel or a mapped function returns.
    pub fn check_result(&mut self, value: &Value) {
        self.forbid_undefined(value, NO_RESULT);
    }

    fn forbid_undefined(&mut self, value: &Value, wording: &'static Wording) {
        if self.settings.checked {
            let undefined = self.is(value, Primitive::Undefined);
            self.forbid(undefined, wording);
        }
    }

    /// Checks that two values aren't `equal` only because an unassigned one stands for 0.
    pub fn check_equality(&mut self, equal: Node, values: [&Value; 2]) {
        if self.settings.checked {
            let [a, b] = values.map(|it| self.is(it, Primitive::Undefined));
            let (alike, never) =
                (self.graph.binary(Binary::Equal, a, b), self.graph.boolean(false));
            let misleading = self.graph.select(alike, never, equal);
            self.forbid(misleading, UNDEFINED);
        }
    }

    /// Checks an index as it is written, before anything truncates it.
    pub fn check_index(&mut self, value: &Value, index: Node) {
        if !self.settings.checked {
            return;
        }
        for kind in [Primitive::Boolean, Primitive::Null] {
            let misused = self.is(value, kind);
            self.forbid(misused, NOT_A_NUMBER);
        }
        match self.graph[index] {
            Op::Binary(Binary::Divide, a, b) => self.add_check(Check::Whole(FRACTION), &[a, b]),
            _ => self.add_check(Check::Whole(FRACTION), &[index]),
        }
    }

    /// Checks that `value` has properties, and if it is an array, an element at `index`.
    ///
    /// A row of an argument is checked only when it is used in turn. Until then a missing one acts
    /// as JavaScript's `undefined`, so that `m[y] && m[y][x]` is no fault.
    pub fn check_access(&mut self, value: &Value, index: Option<Node>, wording: &'static Wording) {
        if !self.settings.checked {
            return;
        }
        self.check_defined(value);
        let is_null = self.is(value, Primitive::Null);
        self.forbid(is_null, NO_OBJECT);
        for Reference { object, indices } in &value.references {
            let chosen = self.refers_to(value, *object);
            let (length, max) = match self.object(*object) {
                Object::Array(_, elements) => {
                    (self.graph.number(elements.length() as u32), limits::ARRAY_LENGTH as u32)
                }
                Object::Row { array, depth } => {
                    let outline = self.observer.array(array);
                    if let Some(&own) = indices.last() {
                        let rows = self.graph.leaf(Leaf::Length(array, depth - 1));
                        let check = Check::Inside(MISSING_ROW, outline.max_elements());
                        self.add_check(check, &[chosen, own, rows]);
                    }
                    if depth + 1 < outline.rank {
                        continue;
                    }
                    (self.graph.leaf(Leaf::Length(array, depth)), outline.max_elements())
                }
                Object::List(list) if wording == READ => {
                    (self.list_length(&list), limits::ARRAY_LENGTH as u32)
                }
                Object::View(view) => (view.length, MAX_ELEMENTS as u32),
                Object::Outside(it) => {
                    if let (Some((array, depth @ 1..)), Some(&own)) = (it.rows(), indices.last()) {
                        let rows = self.graph.leaf(Leaf::Length(array, depth - 1));
                        self.add_check(
                            Check::Inside(MISSING_ROW, MAX_ELEMENTS as u32),
                            &[chosen, own, rows],
                        );
                    }
                    continue;
                }
                _ => continue,
            };
            if let Some(index) = index {
                self.add_check(Check::Inside(wording, max), &[chosen, index, length]);
            }
        }
    }
}
