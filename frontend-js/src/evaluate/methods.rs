//! The methods of arrays.

use std::ops::Range;

use percell_signature::ArrayKind;

use super::long::{Length, SHORT};
use super::object::Elements;
use super::{Evaluator, Flow, Object, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Fill,
    Slice,
    Map,
    ForEach,
    Reduce,
}

impl Method {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "fill" => Self::Fill,
            "slice" => Self::Slice,
            "map" => Self::Map,
            "forEach" => Self::ForEach,
            "reduce" => Self::Reduce,
            _ => return None,
        })
    }
}

impl Evaluator<'_, '_> {
    /// `Array.from(source, map)`
    pub fn array_from(&mut self, kind: ArrayKind, source: &Value, map: Option<&Value>) -> Flow {
        let first = source.references.first().map(|it| self.object(it.object));
        let only_length = matches!(first, Some(Object::Record(..)));
        let length = match only_length {
            true => {
                let length = self.field(source, "length")?.unwrap_or_else(|| self.undefined());
                self.number_of(&length).and_then(|it| self.fixed_length(it))?
            }
            false => self.common_length(source)?,
        };
        self.tabulate(kind, length, |this, index| {
            let element = if only_length { this.undefined() } else { this.element(source, index)? };
            let index = this.number(index);
            match map {
                Some(map) => this.call(map, None, vec![element, index]),
                None => Ok(element),
            }
        })
    }

    /// The positions that a method's optional `start` and `end` select.
    fn positions(&mut self, length: usize, ends: &[Value]) -> Flow<Range<usize>> {
        let mut positions = [0, length];
        let undefined = self.undefined();
        for (position, end) in positions.iter_mut().zip(ends).filter(|(_, it)| **it != undefined) {
            let end = self.number_of(end).and_then(|it| self.fixed_number(it))?.trunc();
            *position = (if end < 0.0 { end + length as f64 } else { end } as usize).min(length);
        }
        Ok(positions[0]..positions[1])
    }

    fn fill(&mut self, array: &Value, value: &Value, ends: &[Value]) -> Flow {
        self.with_any(array, |this, object| {
            let Object::Array(kind, elements) = this.object(object) else {
                return this.read_only();
            };
            if let (Elements::Memory(memory), []) = (&elements, ends) {
                let value = this.stored(kind, value)?;
                this.require_primitive(*memory, &value);
                this.fill_memory(*memory, &[value]);
            } else {
                let Range { start, end } = this.positions(elements.length(), ends)?;
                let is_long = matches!(elements, Elements::Memory(_)) && end > start + SHORT;
                let end = if is_long {
                    Length::Long(this.graph.number(end as u32))
                } else {
                    Length::Short(end)
                };
                this.each(start, end, |this, index| {
                    this.set_local_element(kind, &elements, index, value)
                })?;
            }
            Ok(this.undefined())
        })?;
        Ok(array.clone())
    }

    /// Calls a method. Those that make an array fix its length.
    pub fn array_method(&mut self, array: &Value, method: Method, arguments: Vec<Value>) -> Flow {
        let first = arguments.first().cloned().unwrap_or_else(|| self.undefined());
        let makes_array = matches!(method, Method::Slice | Method::Map);
        let kind = match array.references.first().map(|it| self.object(it.object)) {
            Some(Object::Array(kind, _)) => kind,
            Some(Object::Row { array, depth })
                if makes_array && depth + 1 == self.observer.array(array).rank =>
            {
                self.observer.exact_type(array).kind()
            }
            _ => ArrayKind::Plain,
        };
        if kind == ArrayKind::Other {
            let message =
                "`map` and `slice` can't copy a `Float16Array`, or a row among rows of other types";
            return Err(self.error(message, "use `Array.from`, which makes a plain array").into());
        }
        // What a callback is passed for an element, after any total.
        let visit = |this: &mut Self, total: Option<Value>, index| {
            let passed = [this.element(array, index)?, this.number(index), array.clone()];
            this.call(&first, None, total.into_iter().chain(passed).collect())
        };
        match method {
            Method::Fill => self.fill(array, &first, arguments.get(1..).unwrap_or_default()),
            Method::Slice => {
                let positions =
                    self.common_length(array).and_then(|it| self.positions(it, &arguments))?;
                self.copy(kind, array, positions)
            }
            Method::Map => {
                let length = self.common_length(array)?;
                self.tabulate(kind, length, |this, index| visit(this, None, index))
            }
            Method::ForEach => {
                let length = self.length_to_visit(array)?;
                self.each(0, length, |this, index| visit(this, None, index).map(drop))?;
                Ok(self.undefined())
            }
            Method::Reduce => match (self.length_to_visit(array)?, arguments.get(1)) {
                (Length::Short(0), None) => Ok(self.undefined()),
                (length, Some(initial)) => {
                    self.fold(0, length, initial.clone(), |this, total, index| {
                        visit(this, Some(total), index)
                    })
                }
                (length, None) => {
                    let initial = self.element_at(array, 0)?;
                    self.fold(1, length, initial, |this, total, index| {
                        visit(this, Some(total), index)
                    })
                }
            },
        }
    }
}
