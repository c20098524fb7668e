//! Evaluates expressions.

use super::access::Selector;
use super::value::Primitive;
use super::{Evaluator, Flow, Object, ObjectId, Value};
use crate::graph::Node;
use crate::syntax::{Access, Expression, ExpressionKind as Kind, Item, JumpTarget, Key};

impl<'a> Evaluator<'a, '_> {
    pub fn expression(&mut self, expression: &'a Expression) -> Flow {
        let value = self.nested(expression.span, |this| {
            let first = ObjectId(this.objects.len());
            let value = this.unnested(&expression.kind)?;
            if this.objects.len() > first.0 { this.with_room(value, first) } else { Ok(value) }
        })?;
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
            Kind::This => self.this(),
            Kind::String(text) => Ok(self.string(text)),
            Kind::Template(_) => self.refuse(
                "a kernel can't put strings together",
                "it can compare them, and print them with `console.log`",
            ),
            Kind::Name(name) => self.variable(name),
            Kind::Tool(written, helper) => Ok(self.tool_unless_own(written.as_deref(), helper)),
            Kind::Refused(error) => Err(error.clone().into()),
            Kind::Imported(module, name) => match self.variable(module) {
                Ok(module) => {
                    self.get(&module, &Selector::Name(name.text.as_str().into(), name.span))
                }
                Err(_) => self.variable(name),
            },
            Kind::Array(items) => self.array_literal(items),
            Kind::Object(properties) => self.record_literal(properties),
            Kind::Function(function) => Ok(self.closure(function)),
            Kind::Class(class) => self.class(class),
            Kind::Super => self.this(),
            Kind::Access(access) => {
                let (object, selector) =
                    (self.expression(&access.object)?, self.selector(&access.key)?);
                self.member(access, &object, &selector)
            }
            Kind::OptionalChain(chain) => {
                let value = self.join(Some(JumpTarget::CHAIN), |this, _| this.expression(chain))?;
                Ok(self.strictly(value))
            }
            Kind::Optional(value) => self.expression(value).and_then(|it| self.unless_nullish(it)),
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

    pub fn member(&mut self, access: &Access, object: &Value, selector: &Selector) -> Flow {
        match access.object.kind {
            Kind::Super => self.known_name(selector).and_then(|it| self.super_property(&it)),
            _ => self.get(object, selector),
        }
    }

    /// A value whose `undefined` is the strict one.
    fn strictly(&mut self, value: Value) -> Value {
        let is_missing = self.is(&value, Primitive::Undefined);
        if self.graph.constant(is_missing) == Some(0.0) || self.lacking.contains_key(&value.tag) {
            return value;
        }
        let strict = self.strict_undefined().tag;
        Value { tag: self.graph.select(is_missing, strict, value.tag), ..value }
    }

    /// Ends the optional chain where a value is `null` or `undefined`.
    pub fn unless_nullish(&mut self, value: Value) -> Flow {
        let (is_nullish, end) = (self.is_nullish(&value), self.label_of(JumpTarget::CHAIN));
        self.divert((is_nullish, true), end, |this| Ok(this.undefined())).map(|()| value)
    }

    pub fn selector(&mut self, key: &'a Key) -> Flow<Selector> {
        match key {
            Key::Name(name) => Ok(Selector::Name(name.text.as_str().into(), name.span)),
            Key::Index(index) => {
                let value = self.expression(index)?;
                self.nested(index.span, |this| this.selector_of(&value))
            }
        }
    }

    pub fn selector_of(&mut self, key: &Value) -> Flow<Selector> {
        if self.may_be(key, Object::is_string) && key.number.is_none() {
            return Ok(match self.known_string(key) {
                Some(name) => Selector::Name(name, self.graph.span),
                None => Selector::String(self.which_string(key)),
            });
        }
        let number = self.number_of(key)?;
        self.check_index(key, number);
        Ok(Selector::Index(self.graph.truncated(number)))
    }

    pub fn items(&mut self, items: &'a [Item]) -> Flow<Vec<Value>> {
        let any = self.undefined();
        self.arguments(&any, items)
    }
}
