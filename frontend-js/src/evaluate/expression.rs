//! Evaluates expressions.

use super::access::Selector;
use super::{Evaluator, Flow, Object, Value};
use crate::graph::Node;
use crate::syntax::{Expression, ExpressionKind as Kind, Item, Key, Property};

impl<'a> Evaluator<'a, '_> {
    pub fn expression(&mut self, expression: &'a Expression) -> Flow {
        let value = self.nested(expression.span, |this| this.unnested(&expression.kind))?;
        *self.work += value.references.len() / 8;
        Ok(value)
    }

    /// An expression as a number.
    pub fn numeric(&mut self, expression: &'a Expression) -> Flow<Node> {
        let value = self.expression(expression)?;
        self.nested(expression.span, |this| this.number_of(&value))
    }

    /// Whether an expression is truthy.
    pub fn condition(&mut self, expression: &'a Expression) -> Flow<Node> {
        let value = self.expression(expression)?;
        Ok(self.truthy(&value))
    }

    fn unnested(&mut self, kind: &'a Kind) -> Flow {
        match kind {
            Kind::Number(number) => Ok(self.constant(*number)),
            Kind::Boolean(truth) => {
                let truth = self.graph.boolean(*truth);
                Ok(self.boolean(truth))
            }
            Kind::Undefined => Ok(self.undefined()),
            Kind::Null => Ok(self.null()),
            Kind::This => Ok(self.this()),
            Kind::Name(name) => self.variable(name),
            Kind::Imported(module, name) => match self.variable(module) {
                Ok(module) => self.get(&module, Selector::Name(name)),
                Err(_) => self.variable(name),
            },
            Kind::Array(items) => self.array_literal(items),
            Kind::Object(properties) => self.record_literal(properties),
            Kind::Function(function) => {
                Ok(self.allocate(Object::Closure(function, self.scope.clone())))
            }
            Kind::Access(access) => {
                let object = self.expression(&access.object)?;
                let selector = self.selector(&access.key)?;
                self.get(&object, selector)
            }
            Kind::Call(callee, arguments) => self.call_expression(callee, arguments),
            Kind::New(constructor, arguments) => {
                let constructor = self.expression(constructor)?;
                let arguments = self.items(arguments)?;
                self.construct(&constructor, arguments)
            }
            Kind::Unary(prefix, operand) => self.prefix(*prefix, operand),
            Kind::Chain(first, links) => self.chain(first, links),
            Kind::Conditional(arms, otherwise) => self.join(None, |this, end| {
                for (condition, arm) in arms {
                    let condition = this.condition(condition)?;
                    this.divert((condition, true), end, |this| this.expression(arm))?;
                }
                this.expression(otherwise)
            }),
            Kind::Assign(pattern, value) => self.assign(pattern, value),
            Kind::Compound(place, operator, operand) => self.compound(place, *operator, operand),
            Kind::Update { place, by, gives_old } => self.increment(place, *by, *gives_old),
        }
    }

    pub fn selector(&mut self, key: &'a Key) -> Flow<Selector<'a>> {
        match key {
            Key::Name(name) => Ok(Selector::Name(name)),
            Key::Index(index) => {
                let value = self.expression(index)?;
                let number = self.nested(index.span, |this| {
                    this.number_of(&value).inspect(|&number| this.check_index(&value, number))
                })?;
                Ok(Selector::Index(self.graph.truncated(number)))
            }
        }
    }

    pub fn items(&mut self, items: &'a [Item]) -> Flow<Vec<Value>> {
        let mut values = Vec::new();
        for item in items {
            match item {
                Item::One(it) => values.push(self.expression(it)?),
                Item::Spread(it) => {
                    let array = self.expression(it)?;
                    values.extend(self.nested(it.span, |this| this.spread(&array))?);
                }
            }
        }
        Ok(values)
    }

    fn record_literal(&mut self, properties: &'a [Property]) -> Flow {
        let mut fields = std::collections::BTreeMap::new();
        for property in properties {
            match property {
                Property::One(name, it) => {
                    fields.insert(name.text.as_str(), self.expression(it)?);
                }
                Property::Spread(it) => {
                    let source = self.expression(it)?;
                    for key in self.nested(it.span, |this| this.keys(&source))?.iter() {
                        let field = self.field(&source, key)?;
                        fields.extend(field.map(|value| (*key, value)));
                    }
                }
            }
        }
        let keys = fields.keys().copied().collect();
        let slots = self.slots(fields.into_values());
        Ok(self.allocate(Object::Record(keys, slots)))
    }

    /// The names of an object literal's properties.
    fn keys(&mut self, value: &Value) -> Flow<std::rc::Rc<[&'a str]>> {
        let mut keys = value.references.iter().map(|it| match self.object(it.object) {
            Object::Record(keys, _) => Some(keys),
            _ => None,
        });
        match keys.next().flatten() {
            Some(first) if value.number.is_none() && keys.all(|it| it.as_ref() == Some(&first)) => {
                Ok(first)
            }
            _ => self
                .refuse("only an object literal of one shape can be spread", "name each property"),
        }
    }
}
