//! Reads classes, and the members that they share with object literals.

use std::sync::Arc;

use percell_core::Result;
use tree_sitter::Node;

use super::names::Declarer;
use super::reader::{Reader, children, has_token};
use super::*;

impl Reader<'_> {
    pub fn class_declaration(&mut self, node: Node<'_>) -> Result<StatementKind> {
        let declarer = Some(Declarer::Lexical(Mutability::Variable));
        let name = self.pattern(self.field(node, "name")?, declarer)?;
        let kind = ExpressionKind::Class(self.class(node, true)?);
        Ok(StatementKind::Initialize(vec![(name, Expression { kind, span: self.span(node) })]))
    }

    /// Unless it `is_whole`, only what makes an instance is read. A class from outside the kernel
    /// brings the rest as it is now.
    pub fn class(&mut self, node: Node<'_>, is_whole: bool) -> Result<Arc<Class>> {
        let name = node.child_by_field_name("name").map(|it| self.identifier(it)).transpose()?;
        self.names.open_scope();
        if let Some(name) = &name {
            self.names.declare(name, Declarer::Lexical(Mutability::Constant))?;
        }
        let heritage = children(node).into_iter().find(|it| it.kind() == "class_heritage");
        let parent = heritage.filter(|_| is_whole).map(|it| self.expression(self.inner(it)?));
        let (methods, fields, statics) = Default::default();
        let (parent, span) = (parent.transpose()?, self.span(node));
        let mut class = Class { name, parent, constructor: None, methods, fields, statics, span };
        let members = children(self.field(node, "body")?);
        let parts = members.iter().chain([&node]).flat_map(|&it| children(it));
        if let Some(it) = parts.chain(members.clone()).find(|it| it.kind() == "decorator") {
            return Err(self.unsupported(it));
        }
        for member in members {
            let is_static = has_token(member, "static") || has_token(member, "static get");
            let key = member.child_by_field_name("name").map_or("", |it| self.text(it));
            match member.kind() {
                _ if is_static && !is_whole => {}
                "class_static_block" => {
                    class.statics.push(Static::Block(self.statement(self.field(member, "body")?)?));
                }
                _ if is_static => class.statics.push(Static::Property(self.member(member)?)),
                "field_definition" => class.fields.push(self.member(member)?),
                _ if key == "constructor" => class.constructor = Some(self.function(member)?),
                _ if key.starts_with('#') => class.fields.insert(0, self.member(member)?),
                _ if is_whole => class.methods.push(self.member(member)?),
                _ => {}
            }
        }
        self.names.close_scope();
        Ok(Arc::new(class))
    }

    /// A method, an accessor or a field.
    pub fn member(&mut self, node: Node<'_>) -> Result<Property> {
        if node.kind() == "field_definition" {
            let key = self.property_key(self.field(node, "property")?)?;
            let value = match node.child_by_field_name("value") {
                Some(value) => self.expression(value)?,
                None => Expression { kind: ExpressionKind::Undefined, span: self.span(node) },
            };
            return Ok(Property::One(key, value));
        }
        let key = self.property_key(self.field(node, "name")?)?;
        Ok(if has_token(node, "get") || has_token(node, "static get") {
            Property::Getter(key, self.function(node)?)
        } else if has_token(node, "set") {
            Property::Setter(key, self.function(node)?)
        } else {
            Property::One(key, self.expression(node)?)
        })
    }

    /// The key of a property that is being defined.
    pub fn property_key(&mut self, node: Node<'_>) -> Result<Key> {
        match node.kind() {
            "computed_property_name" => self.expression(self.inner(node)?).map(Key::Index),
            "number" => self.expression(node).map(Key::Index),
            _ => self.key(node).map(Key::Name),
        }
    }
}
