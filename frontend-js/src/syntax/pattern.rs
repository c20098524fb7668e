//! Reads what stands left of `=`, and parameters.

use percell_core::Result;
use tree_sitter::Node;

use super::expression::is_optional_chain;
use super::names::Declarer;
use super::reader::{Reader, entries};
use super::*;

impl Reader<'_> {
    pub fn parameters(&mut self, function: Node<'_>) -> Result<Elements> {
        let declarer = Some(Declarer::Parameter);
        let Some(lone) = function.child_by_field_name("parameter") else {
            return self.elements(self.field(function, "parameters")?, declarer);
        };
        let each = vec![Some(self.defaulted(lone, declarer)?)];
        Ok(Elements { each, rest: None, span: self.span(lone) })
    }

    /// A pattern that declares its names, or assigns to them if there is no `declarer`.
    pub fn pattern(&mut self, node: Node<'_>, declarer: Option<Declarer>) -> Result<Pattern> {
        self.nested(node, |this| match (node.kind(), declarer) {
            ("array_pattern", _) => Ok(Pattern::Array(Box::new(this.elements(node, declarer)?))),
            ("object_pattern", _) => {
                let mut members = this.members(node)?;
                let rest = members.pop_if(|it| it.kind() == "rest_pattern");
                let fields = members
                    .into_iter()
                    .map(|it| this.field_pattern(it, declarer))
                    .collect::<Result<_>>()?;
                let rest = rest.map(|it| this.pattern(this.inner(it)?, declarer).map(Box::new));
                Ok(Pattern::Object(fields, rest.transpose()?))
            }
            (_, None) => Ok(Pattern::LValue(this.place(node)?)),
            (
                "identifier" | "undefined" | "shorthand_property_identifier_pattern",
                Some(declarer),
            ) => {
                let name = this.identifier(node)?;
                this.names.declare(&name, declarer)?;
                Ok(match declarer {
                    Declarer::Var => Pattern::LValue(LValue::Variable(name)),
                    _ => Pattern::Binding(name),
                })
            }
            _ => Err(this.invalid(node, "this can't be declared")),
        })
    }

    pub fn place(&mut self, node: Node<'_>) -> Result<LValue> {
        let node = self.unwrapped(node)?;
        self.mentions.changed.insert(self.root_name(node).into());
        match node.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                Ok(LValue::Variable(self.variable(node)?))
            }
            "member_expression" | "subscript_expression" if !is_optional_chain(node) => {
                Ok(LValue::Access(self.access(node)?))
            }
            _ => Err(self.invalid(node, "this can't be assigned to")),
        }
    }

    fn elements(&mut self, node: Node<'_>, declarer: Option<Declarer>) -> Result<Elements> {
        let mut elements = Elements { span: self.span(node), ..Default::default() };
        for entry in entries(node) {
            if elements.rest.is_some() {
                return Err(self.invalid(node, "nothing can follow `...rest`"));
            }
            match entry {
                Some(rest) if rest.kind() == "rest_pattern" => {
                    elements.rest = Some(self.pattern(self.inner(rest)?, declarer)?);
                }
                _ => elements.each.push(entry.map(|it| self.defaulted(it, declarer)).transpose()?),
            }
        }
        Ok(elements)
    }

    fn defaulted(&mut self, node: Node<'_>, declarer: Option<Declarer>) -> Result<Defaulted> {
        let (target, default) = match node.kind() {
            "assignment_pattern" | "object_assignment_pattern" => {
                (self.field(node, "left")?, Some(self.expression(self.field(node, "right")?)?))
            }
            _ => (node, None),
        };
        Ok(Defaulted { pattern: self.pattern(target, declarer)?, default, span: self.span(node) })
    }

    fn field_pattern(
        &mut self,
        node: Node<'_>,
        declarer: Option<Declarer>,
    ) -> Result<(Name, Defaulted)> {
        let (key, value) = match node.kind() {
            "pair_pattern" => (self.field(node, "key")?, self.field(node, "value")?),
            "object_assignment_pattern" => (self.field(node, "left")?, node),
            "rest_pattern" => return Err(self.invalid(node, "nothing can follow `...rest`")),
            _ => (node, node),
        };
        Ok((self.key(key)?, self.defaulted(value, declarer)?))
    }
}
