//! The form of what a cell returns, and the outputs that it becomes.

use std::rc::Rc;

use percell_core::Span;
use percell_core::ir::{Check as Wording, Output};
use percell_signature::{ArrayKind, Cell, Extent, MAX_WIDTH};

use super::access::Selector;
use super::findings::Finding;
use super::value::{Primitive, Reference};
use super::{Evaluator, Flow, Object, Value};
use crate::graph::Node;

/// The most numbers in an object that a cell returns.
const MAX_NUMBERS: usize = 256;

const NO_STRING: &Wording = &Wording::new(
    "returns `undefined` in a property that is a string in other cells",
    "give it a default, as with `?? ''`",
);

#[derive(Clone, Default, PartialEq)]
pub enum Form {
    /// So far there was only `undefined`.
    #[default]
    Nothing,
    /// A number or a boolean, and in an object also a string.
    One,
    Array(usize),
    Object(Vec<(Rc<str>, Form)>),
}

impl Form {
    /// How many slots it takes.
    pub fn width(&self) -> usize {
        match self {
            Self::Nothing | Self::One => 1,
            Self::Array(length) => *length,
            Self::Object(fields) => fields.iter().map(|it| it.1.width()).sum(),
        }
    }

    /// Whether it is one output, for which every result has the slots.
    pub fn is_simple(&self) -> bool {
        !matches!(self, Self::Object(_)) && self.width() <= 4
    }

    /// The form of both, unless they differ.
    pub fn join(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Nothing, it) | (it, Self::Nothing) => Some(it.clone()),
            (Self::Object(own), Self::Object(others)) if own.len() == others.len() => {
                let field = |(key, form): &(Rc<str>, Form)| {
                    Some((key.clone(), form.join(&others.iter().find(|it| it.0 == *key)?.1)?))
                };
                own.iter().map(field).collect::<Option<_>>().map(Self::Object)
            }
            _ => (self == other).then(|| self.clone()),
        }
    }

    pub fn description(&self) -> String {
        match self {
            Self::Nothing | Self::One => "a number".into(),
            Self::Array(length) => format!("an array of {length}"),
            Self::Object(fields) => {
                let field = |(key, form): &(Rc<str>, Form)| match form {
                    Self::Nothing | Self::One => key.to_string(),
                    _ => format!("{key}: {}", form.description()),
                };
                format!("{{ {} }}", Vec::from_iter(fields.iter().map(field)).join(", "))
            }
        }
    }
}

/// A cell's outputs, and the nodes that they are made of.
#[derive(Default)]
pub struct Outputs {
    pub outputs: Vec<Output>,
    pub nodes: Vec<Node>,
}

/// Where a value stands in a result.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// It is the result. With `true`, that was declared to be a number.
    Whole(bool),
    /// It is a property, inside so many objects.
    Property(usize),
}

impl Evaluator<'_, '_> {
    /// The form of both a value and `known`. `name` is that of the function which returns it.
    pub fn form_of(&mut self, value: &Value, place: Place, known: &Form, name: &str) -> Flow<Form> {
        self.require_present(value);
        let mut forms = Vec::from_iter(value.number.map(|_| Form::One));
        for reference in &value.references {
            forms.push(self.object_form(value, reference, place, name)?);
        }
        let mut joined = known.clone();
        for form in forms {
            let Some(both) = joined.join(&form) else {
                if let (Form::One, Form::Array(5..)) | (Form::Array(5..), Form::One) =
                    (&joined, &form)
                {
                    self.findings.add(Finding::ReturnsNumber, Span::default());
                }
                let message = format!(
                    "{name} returns both {} and {}",
                    joined.description(),
                    form.description()
                );
                return self.refuse(message, "give every result the same shape");
            };
            joined = both;
        }
        if (matches!(place, Place::Property(_)) || matches!(joined, Form::Object(_)))
            && self.may_be_kind(value, Primitive::Null)
        {
            return self.refuse(
                format!("{name} can't return `null` in an object, or in place of one"),
                "use a number or a boolean to say that there is nothing",
            );
        }
        Ok(joined)
    }

    fn object_form(
        &mut self,
        value: &Value,
        reference: &Reference,
        place: Place,
        name: &str,
    ) -> Flow<Form> {
        let what = match (self.object(reference.object), place) {
            (Object::Row { .. }, Place::Whole(true)) => return Ok(Form::One),
            (Object::Row { array, depth }, Place::Whole(_))
                if array < self.observer.arguments().end =>
            {
                let innermost = depth + 1 == self.observer.array(array).rank;
                let length =
                    innermost.then(|| self.observer.vector_length(Extent::Length(array, depth)));
                let is_number = self.findings.has(Finding::ReturnsNumber, Span::default());
                let length = length.flatten().filter(|&it| {
                    it <= 4 || !(is_number || self.counts_elements(array, &reference.indices))
                });
                return Ok(length.map_or(Form::One, Form::Array));
            }
            (object, _) if object.is_array() => match self.exact_length(value, reference)? {
                length @ 2..=MAX_WIDTH => return Ok(Form::Array(length)),
                length => format!("an array of {length}"),
            },
            (object, Place::Property(_)) if object.is_string() => return Ok(Form::One),
            (Object::Record(..) | Object::Outside(_), Place::Whole(_) | Place::Property(..8)) => {
                let depth = if let Place::Property(depth) = place { depth + 1 } else { 1 };
                let (one, mut fields) =
                    (self.reference(reference.object, reference.indices.clone()), Vec::new());
                for (key, field) in self.fixed_entries(&one)? {
                    fields.push((
                        key,
                        self.form_of(&field, Place::Property(depth), &Form::Nothing, name)?,
                    ));
                }
                match Form::Object(fields) {
                    form if (1..=MAX_NUMBERS).contains(&form.width()) => return Ok(form),
                    form => format!("an object of {} numbers", form.width()),
                }
            }
            (object, _) => object.description().into(),
        };
        let help = format!(
            "return a number, a boolean, an array of 2 to {MAX_WIDTH} numbers, or an object of those and strings"
        );
        self.refuse(format!("{name} can't return {what}"), help)
    }

    /// Whether the index of a matrix's row goes well past the last one, in the first cell or the last. It then
    /// counts through all the elements, as in GPU.js.
    fn counts_elements(&mut self, array: usize, indices: &[Node]) -> bool {
        let &[index] = indices else { return false };
        let ends = [false, true]
            .into_iter()
            .filter_map(|is_last| self.fixed_in_corner(index, Some(is_last)));
        let furthest = ends.fold(0.0, f64::max) as usize;
        furthest > 0 && !self.observer.exceeds(Extent::Length(array, 0), furthest - 1)
    }

    /// Adds a value for each of a form's slots. A property keeps its kind.
    pub fn flatten(
        &mut self,
        value: &Value,
        form: &Form,
        is_property: bool,
        all: &mut Vec<Value>,
    ) -> Flow<()> {
        match form {
            Form::Nothing | Form::One if is_property => {
                if self.may_be(value, Object::is_string) {
                    let is_missing = self.is_undefined(value);
                    self.fail_if(is_missing, NO_STRING);
                }
                all.push(value.clone());
            }
            Form::Nothing | Form::One => all.push(self.number_of(value).map(|it| self.number(it))?),
            _ if value.references.is_empty() => all.extend(vec![self.undefined(); form.width()]),
            Form::Array(length) => {
                self.check_growth(value, None);
                for position in 0..*length {
                    let element = self.element_at(value, position)?;
                    self.flatten(&element, &Form::One, false, all)?;
                }
            }
            Form::Object(fields) => {
                for (key, form) in fields {
                    let field = self.get(value, &Selector::Name(key.clone(), self.graph.span))?;
                    self.flatten(&field, form, true, all)?;
                }
            }
        }
        Ok(())
    }

    /// Makes outputs of the next values, which have this form and are converted for an array of this kind.
    pub fn cell(
        &mut self,
        form: &Form,
        is_property: bool,
        kind: ArrayKind,
        values: &mut &[Value],
        to: &mut Outputs,
    ) -> Flow<Cell> {
        if let Form::Object(fields) = form {
            let field = |(key, form): &(Rc<str>, Form)| {
                Ok((key.to_string(), self.cell(form, true, kind, values, to)?))
            };
            return fields.iter().map(field).collect::<Flow<_>>().map(Cell::Object);
        }
        let own = values.split_off(..form.width()).expect("the form has a slot for each");
        let (mut cell, mut nodes) =
            (if own.len() > 4 { Cell::Wide(own.len()) } else { Cell::Output }, Vec::new());
        for value in own {
            let (number, is_number) = (
                value.number.unwrap_or_else(|| self.graph.number(0)),
                self.may_be_kind(value, Primitive::Number),
            );
            nodes.push(if self.may_be(value, Object::is_string) {
                if value.number.is_some() {
                    return self.refuse("a property of the result is a string in some cells, and a number in others", "give it one kind");
                }
                cell = Cell::String(self.strings.all.iter().map(|it| it.to_string()).collect());
                self.which_string(value)
            } else if is_property && own.len() == 1 && !is_number && self.may_be_kind(value, Primitive::Boolean) {
                cell = Cell::Boolean;
                number
            } else {
                let number = self.primitive_number(value);
                let number = self.number(number);
                self.stored(kind, &number).and_then(|it| self.number_of(&it))?
            });
        }
        if nodes.len() > 4 && nodes.len() % 4 == 1 {
            nodes.push(self.graph.number(0));
        }
        to.outputs.extend(nodes.chunks(4).map(|it| Output::floats(it.len() as u8)));
        to.nodes.append(&mut nodes);
        Ok(cell)
    }
}
