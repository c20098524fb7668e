//! Assignment and destructuring.

use percell_signature::ArrayKind;

use super::access::Selector;
use super::findings::Finding;
use super::{Evaluator, Flow, Value};
use crate::graph::Binary;
use crate::syntax::{Defaulted, Elements, Expression, Infix, LValue, Name, Pattern};

/// A place whose object and index have been evaluated.
enum Located<'a> {
    Variable(&'a Name),
    Member(Value, Selector, percell_core::Span),
}

impl<'a> Evaluator<'a, '_> {
    fn locate(&mut self, place: &'a LValue) -> Flow<Located<'a>> {
        Ok(match place {
            LValue::Variable(name) => Located::Variable(name),
            LValue::Access(it) => {
                Located::Member(self.expression(&it.object)?, self.selector(&it.key)?, it.span)
            }
        })
    }

    fn read(&mut self, place: &Located<'a>) -> Flow {
        match place {
            Located::Variable(name) => self.variable(name),
            Located::Member(object, selector, span) => {
                self.nested(*span, |it| it.get(object, selector))
            }
        }
    }

    fn read_for_update(&mut self, place: &Located<'a>, update: percell_core::Span) -> Flow {
        self.growth.is_updating = self.growth.discarded == Some(update);
        let value = self.read(place);
        self.growth.is_updating = false;
        value
    }

    /// Gives `value` back, as an assignment does.
    fn write(&mut self, place: &Located<'a>, value: Value) -> Flow {
        match place {
            Located::Variable(name) => self.set_variable(name, value.clone())?,
            Located::Member(object, selector, span) => {
                self.nested(*span, |this| this.set(object, selector, &value))?;
            }
        }
        Ok(value)
    }

    pub fn assign(&mut self, pattern: &'a Pattern, value: &'a Expression) -> Flow {
        if let Pattern::LValue(place) = pattern {
            if let LValue::Access(access) = place
                && access.is_at_length()
            {
                self.findings.add(Finding::Extending, access.span);
            }
            let place = self.locate(place)?;
            return self.expression(value).and_then(|it| self.write(&place, it));
        }
        let value = self.expression(value)?;
        self.destructure(pattern, value.clone()).map(|()| value)
    }

    pub fn compound(
        &mut self,
        place: &'a LValue,
        operator: Infix,
        operand: &'a Expression,
    ) -> Flow {
        let (span, place) = (self.graph.span, self.locate(place)?);
        let old = self.read_for_update(&place, span)?;
        self.infix(old, operator, operand, |this, new| this.write(&place, new))
    }

    pub fn increment(&mut self, place: &'a LValue, by: f64, gives_old: bool) -> Flow {
        let (span, place) = (self.graph.span, self.locate(place)?);
        let old = self.read_for_update(&place, span)?;
        let old = self.number_of(&old)?;
        let new = self.graph.with(old, Binary::Add, by);
        let new = self.number(new);
        let new = self.write(&place, new)?;
        Ok(if gives_old { self.number(old) } else { new })
    }

    pub fn destructure(&mut self, pattern: &'a Pattern, value: Value) -> Flow<()> {
        match pattern {
            Pattern::Binding(name) => self.initialize(name, value),
            Pattern::LValue(place) => {
                self.locate(place).and_then(|it| self.write(&it, value)).map(drop)
            }
            Pattern::Array(elements) => {
                self.nested(elements.span, |it| it.unpack(elements, &value))
            }
            Pattern::Object(fields, rest) => {
                for (name, field) in fields {
                    self.defaulted(field, |this| {
                        this.nested(name.span, |this| match field.default {
                            Some(_) if this.may_lack(&value, &name.text) => Ok(this
                                .field(&value, &name.text)?
                                .unwrap_or_else(|| this.undefined())),
                            _ => this
                                .get(&value, &Selector::Name(name.text.as_str().into(), name.span)),
                        })
                    })?;
                }
                let Some(rest) = rest else { return Ok(()) };
                let mut others = self.entries(&value)?;
                others.retain(|(key, _)| fields.iter().all(|it| it.0.text != **key));
                let others = self.new_record(None, others);
                let others = self.reference(others, Default::default());
                self.destructure(rest, others)
            }
        }
    }

    /// Binds a pattern to a value, or to its default where the value is `undefined`.
    fn defaulted(&mut self, it: &'a Defaulted, take: impl FnOnce(&mut Self) -> Flow) -> Flow<()> {
        // JavaScript finds the place before it takes the value.
        let place = match &it.pattern {
            Pattern::LValue(place) => Some(self.locate(place)?),
            _ => None,
        };
        let mut value = take(self)?;
        if let Some(default) = &it.default {
            let missing = self.is_undefined(&value);
            let present = self.present_or_null(value);
            value = self.only_if(missing, present, |this| this.expression(default))?;
        }
        match place {
            Some(place) => self.write(&place, value).map(drop),
            None => self.destructure(&it.pattern, value),
        }
    }

    fn unpack(&mut self, elements: &'a Elements, array: &Value) -> Flow<()> {
        for (position, it) in elements.each.iter().enumerate() {
            let Some(it) = it else { continue };
            let index = self.graph.number(position as u32);
            let present = match it.default {
                Some(_) => {
                    self.length(array).map(|it| self.graph.binary(Binary::Less, index, it))?
                }
                None => self.graph.boolean(true),
            };
            let undefined = self.undefined();
            self.defaulted(it, |this| {
                this.only_if(present, undefined, |this| this.element(array, index))
            })?;
        }
        let Some(pattern) = &elements.rest else { return Ok(()) };
        let start = self.constant(elements.each.len() as u32);
        let rest = self.slice(ArrayKind::Plain, array, &[start])?;
        self.destructure(pattern, rest)
    }

    pub fn bind_arguments(&mut self, parameters: &'a Elements, arguments: Vec<Value>) -> Flow<()> {
        for (position, it) in parameters.each.iter().flatten().enumerate() {
            let value = arguments.get(position).cloned().unwrap_or_else(|| self.undefined());
            self.defaulted(it, |_| Ok(value))?;
        }
        let Some(pattern) = &parameters.rest else { return Ok(()) };
        let rest = arguments.into_iter().skip(parameters.each.len()).collect();
        let rest = self.new_array(ArrayKind::Plain, rest)?;
        self.destructure(pattern, rest)
    }
}
