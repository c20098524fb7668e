//! The methods of arrays.

use super::object::Elements;
use super::{Evaluator, Flow, Object, Value};
use crate::builtins::ArrayKind;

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
        let mut elements = Vec::new();
        for position in 0..length {
            let element =
                if only_length { self.undefined() } else { self.element_at(source, position)? };
            let index = self.constant(position as u32);
            elements.push(match map {
                Some(map) => self.call(map, None, vec![element, index])?,
                None => element,
            });
        }
        self.new_array(kind, elements)
    }

    /// The positions that a method's optional `start` and `end` select.
    fn positions(&mut self, length: usize, ends: &[Value]) -> Flow<std::ops::Range<usize>> {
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
                for position in this.positions(elements.length(), ends)? {
                    let index = this.graph.number(position as u32);
                    this.set_local_element(kind, &elements, index, value)?;
                }
            }
            Ok(this.undefined())
        })?;
        Ok(array.clone())
    }

    /// Calls a method. All but `fill` are unrolled, so they fix the array's length.
    pub fn array_method(&mut self, array: &Value, method: Method, arguments: Vec<Value>) -> Flow {
        let first = arguments.first().cloned().unwrap_or_else(|| self.undefined());
        if method == Method::Fill {
            return self.fill(array, &first, arguments.get(1..).unwrap_or_default());
        }
        let length = self.common_length(array)?;
        let positions =
            self.positions(length, if method == Method::Slice { &arguments } else { &[] })?;
        let (mut made, mut total) = (Vec::new(), arguments.get(1).cloned());
        for position in positions {
            let element = self.element_at(array, position)?;
            let passed = [element.clone(), self.constant(position as u32), array.clone()];
            match (method, total.take()) {
                (Method::Slice, _) => made.push(element),
                (Method::Reduce, None) => total = Some(element),
                (Method::Reduce, Some(so_far)) => {
                    total = Some(self.call(
                        &first,
                        None,
                        [so_far].into_iter().chain(passed).collect(),
                    )?);
                }
                _ => made.push(self.call(&first, None, passed.into())?),
            }
        }
        let kind = match array.references.first().map(|it| self.object(it.object)) {
            Some(Object::Array(kind, _)) => kind,
            Some(Object::Row { array, depth }) => {
                self.observer.array(array).copied_as(depth, self.graph.double)
            }
            _ => ArrayKind::Plain,
        };
        match method {
            Method::Slice | Method::Map => self.new_array(kind, made),
            Method::Reduce if let Some(total) = total => Ok(total),
            _ => Ok(self.undefined()),
        }
    }
}
