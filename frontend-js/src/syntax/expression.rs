//! Reads expressions.

use percell_core::Result;
use tree_sitter::Node;

use super::ExpressionKind as Kind;
use super::reader::{Reader, children, entries, has_token};
use super::*;
use crate::graph::Binary;
use crate::limits;

fn infix(operator: &str) -> Option<Infix> {
    Some(Infix::Numeric(match operator {
        "+" => Binary::Add,
        "-" => Binary::Subtract,
        "*" => Binary::Multiply,
        "/" => Binary::Divide,
        "%" => Binary::Remainder,
        "&" => Binary::And,
        "|" => Binary::Or,
        "^" => Binary::Xor,
        "<<" => Binary::ShiftLeft,
        ">>" => Binary::ShiftRight,
        ">>>" => Binary::ShiftRightUnsigned,
        "<" => Binary::Less,
        "<=" => Binary::LessOrEqual,
        ">" => return Some(Infix::Greater),
        ">=" => return Some(Infix::GreaterOrEqual),
        "**" => return Some(Infix::Power),
        "&&" => return Some(Infix::And),
        "||" => return Some(Infix::Or),
        "??" => return Some(Infix::Coalesce),
        "in" => return Some(Infix::In),
        "instanceof" => return Some(Infix::InstanceOf),
        "==" | "===" | "!=" | "!==" => {
            let (strict, negated) = (operator.len() == 3, operator.starts_with('!'));
            return Some(Infix::Equal { strict, negated });
        }
        _ => return None,
    }))
}

/// What an access or a call applies to.
fn chained(node: Node<'_>) -> Option<Node<'_>> {
    node.child_by_field_name("object").or(node.child_by_field_name("function"))
}

fn is_optional(node: Node<'_>) -> bool {
    node.child_by_field_name("optional_chain").is_some() || has_token(node, "?.")
}

/// Whether a chain of accesses and calls has a `?.`.
pub fn is_optional_chain(node: Node<'_>) -> bool {
    std::iter::successors(Some(node), |&it| chained(it)).take(limits::SYNTAX_DEPTH).any(is_optional)
}

/// Whether an operand is plainly no object.
pub fn is_primitive(node: Node<'_>) -> bool {
    let kinds = ["number", "string", "true", "false", "null", "undefined", "unary_expression"];
    kinds.contains(&node.kind())
}

impl Reader<'_> {
    pub fn expression(&mut self, node: Node<'_>) -> Result<Expression> {
        if node.kind() == "parenthesized_expression" {
            return self.nested(node, |this| this.expression(this.inner(node)?));
        }
        let (link, span) = (self.link(node)?, self.span(node));
        Ok(match is_optional_chain(node) {
            true => Expression { kind: Kind::OptionalChain(Box::new(link)), span },
            false => link,
        })
    }

    /// An expression, without the end of the optional chain that it may be part of.
    fn link(&mut self, node: Node<'_>) -> Result<Expression> {
        let kind = self.or_refused(node, |this| this.expression_kind(node), Kind::Refused)?;
        Ok(Expression { kind, span: self.span(node) })
    }

    /// What an access or a call applies to.
    fn receiver(&mut self, node: Node<'_>, field: &str) -> Result<Expression> {
        let (head, span) = (self.head(node, field)?, self.span(node));
        let receiver = match head.kind() {
            "super" => Expression { kind: Kind::Super, span },
            _ if chained(head).is_some() => self.link(head)?,
            _ => self.expression(head)?,
        };
        Ok(match is_optional(node) {
            true => Expression { span: receiver.span, kind: Kind::Optional(Box::new(receiver)) },
            false => receiver,
        })
    }

    fn boxed(&mut self, node: Node<'_>, field: &str) -> Result<Box<Expression>> {
        self.expression(self.field(node, field)?).map(Box::new)
    }

    fn boxed_operand(&mut self, node: Node<'_>, field: &str) -> Result<Box<Expression>> {
        self.expression(self.operand(node, field)?).map(Box::new)
    }

    /// A name that is read or assigned to.
    pub fn variable(&mut self, node: Node<'_>) -> Result<Name> {
        let name = self.identifier(node)?;
        self.names.require(&name, None);
        Ok(name)
    }

    fn expression_kind(&mut self, node: Node<'_>) -> Result<Kind> {
        let operator = node.child_by_field_name("operator").map_or("", |it| self.text(it));
        Ok(match node.kind() {
            "number" => Kind::Number(self.number(node)?),
            "true" => Kind::Boolean(true),
            "false" => Kind::Boolean(false),
            "undefined" => Kind::Undefined,
            "null" => Kind::Null,
            "this" => Kind::This,
            "string" => Kind::String(self.string(node)?.into()),
            "template_string" => self.template(node)?,
            "class" => Kind::Class(self.class(node, true)?),
            "identifier" | "shorthand_property_identifier" => Kind::Name(self.variable(node)?),
            "array" => Kind::Array(self.items(node)?),
            "object" => {
                let properties = self.members(node)?.into_iter().map(|it| self.property(it));
                Kind::Object(properties.collect::<Result<_>>()?)
            }
            "function_expression" | "arrow_function" | "method_definition" => {
                Kind::Function(self.function(node)?)
            }
            "member_expression" | "subscript_expression" => {
                Kind::Access(Box::new(self.access(node)?))
            }
            "call_expression" if let Some(module) = self.required(node)? => module,
            "call_expression" => self.call(node)?,
            "new_expression" => {
                Kind::New(self.boxed_operand(node, "constructor")?, self.arguments(node)?)
            }
            "unary_expression" => self.unary(node, operator)?,
            "binary_expression" => self.chain(node)?,
            "sequence_expression" => self.sequence(node)?,
            "ternary_expression" => self.conditional(node)?,
            "assignment_expression" => {
                let pattern = self.pattern(self.field(node, "left")?, None)?;
                Kind::Assign(Box::new(pattern), self.boxed(node, "right")?)
            }
            "augmented_assignment_expression" => {
                let place = Box::new(self.place(self.field(node, "left")?)?);
                let operator = operator.strip_suffix('=').and_then(infix);
                let operator = operator.ok_or_else(|| self.unsupported(node))?;
                Kind::Compound(place, operator, self.boxed(node, "right")?)
            }
            "update_expression" if self.is_coverage_counter(self.field(node, "argument")?) => {
                Kind::Undefined
            }
            "update_expression" => {
                self.require_one_line(node)?;
                let argument = self.field(node, "argument")?;
                Kind::Update {
                    place: Box::new(self.place(argument)?),
                    by: if operator == "++" { 1.0 } else { -1.0 },
                    gives_old: argument.start_byte() == node.start_byte(),
                }
            }
            _ => return Err(self.unsupported(node)),
        })
    }

    pub fn access(&mut self, node: Node<'_>) -> Result<Access> {
        let object = self.receiver(node, "object")?;
        let key = match node.child_by_field_name("index") {
            Some(index) if index.kind() == "string" => Key::Name(self.key(index)?),
            Some(index) => Key::Index(self.expression(index)?),
            None => Key::Name(self.key(self.field(node, "property")?)?),
        };
        Ok(Access { object, key, span: self.span(node) })
    }

    fn call(&mut self, node: Node<'_>) -> Result<Kind> {
        let written = self.field(node, "function")?;
        if let Some(advice) = self.loop_guard(written) {
            return Err(self.refuse(node, "a loop guard", advice));
        }
        if let (Some(array), Some(key)) =
            (written.child_by_field_name("object"), written.child_by_field_name("index"))
            && self.text(key) == "Symbol.iterator"
        {
            let values = Expression { kind: Kind::Tool(None, "values"), span: self.span(key) };
            return Ok(Kind::Call(Box::new(values), vec![Item::One(self.expression(array)?)]));
        }
        if let Some([push, list]) = self.applied_push(node) {
            self.mentions.changed.insert(self.root_name(push).into());
            let (push, list) = (self.expression(push)?, self.expression(list)?);
            return Ok(Kind::Call(Box::new(push), vec![Item::Spread(list)]));
        }
        self.mentions_color |= self.text(written) == "this.color";
        let callee = match self.tool(written) {
            Some((name, helper)) => {
                self.mentions.properties.extend((helper == "without").then(|| "keys".into()));
                let kind = Kind::Tool(Some(Box::new(self.expression(name)?)), helper);
                self.names.make_optional();
                Expression { kind, span: self.span(written) }
            }
            None => self.receiver(node, "function")?,
        };
        match &callee.kind {
            Kind::Name(name) => drop(self.called.insert(name.text.clone())),
            Kind::Access(access) if let Key::Name(name) = &access.key => {
                self.mentions
                    .changed
                    .extend((name.text == "push").then(|| self.root_name(written).into()));
                self.mentions.compares |=
                    ["indexOf", "lastIndexOf", "includes"].contains(&&*name.text);
            }
            _ => {}
        }
        Ok(Kind::Call(Box::new(callee), self.arguments(node)?))
    }

    fn arguments(&mut self, call: Node<'_>) -> Result<Vec<Item>> {
        match call.child_by_field_name("arguments") {
            None => Ok(Vec::new()),
            Some(list) if list.kind() != "arguments" => Err(self.unsupported(list)),
            Some(list) if entries(list).contains(&None) => {
                Err(self.invalid(list, "an argument is missing before a comma"))
            }
            Some(list) => self.items(list),
        }
    }

    fn items(&mut self, list: Node<'_>) -> Result<Vec<Item>> {
        let span = self.span(list);
        let item = |entry: Option<Node<'_>>| match entry {
            None => Ok(Item::One(Expression { kind: Kind::Undefined, span })),
            Some(it) if it.kind() == "spread_element" => {
                self.expression(self.inner(it)?).map(Item::Spread)
            }
            Some(it) => self.expression(it).map(Item::One),
        };
        entries(list).into_iter().map(item).collect()
    }

    fn property(&mut self, node: Node<'_>) -> Result<Property> {
        let (key, value) = match node.kind() {
            "spread_element" => return self.expression(self.inner(node)?).map(Property::Spread),
            "pair" => (self.field(node, "key")?, self.field(node, "value")?),
            "method_definition" if has_token(node, "static") => {
                return Err(self.invalid(node, "only a class has `static` members"));
            }
            "method_definition" => return self.member(node),
            _ => (node, node),
        };
        if self.text(key).contains("__proto__") {
            return Err(self.refuse(key, "a prototype in a literal", "use a class"));
        }
        Ok(Property::One(self.property_key(key)?, self.expression(value)?))
    }

    fn unary(&mut self, node: Node<'_>, operator: &str) -> Result<Kind> {
        let prefix = match operator {
            "+" => Prefix::Plus,
            "-" => Prefix::Minus,
            "!" => Prefix::Not,
            "~" => Prefix::Complement,
            "void" => Prefix::Void,
            "typeof" => Prefix::TypeOf,
            _ => return Err(self.refuse(node, "`delete`", "an object keeps its shape")),
        };
        Ok(Kind::Unary(prefix, self.boxed_operand(node, "argument")?))
    }

    fn infix_of(&self, node: Node<'_>) -> Option<Infix> {
        let operator = node.child_by_field_name("operator")?;
        infix(self.text(operator)).filter(|_| node.kind() == "binary_expression")
    }

    fn chain(&mut self, mut node: Node<'_>) -> Result<Kind> {
        let mut links = Vec::new();
        while node.kind() == "binary_expression" {
            let (left, right) = (self.operand(node, "left")?, self.operand(node, "right")?);
            let operator = self.infix_of(node).ok_or_else(|| self.unsupported(node))?;
            self.mentions.compares |= matches!(operator, Infix::Equal { .. })
                && !is_primitive(left)
                && !is_primitive(right);
            // `<!--` starts a comment in a script and is three operators in a module, so it is refused.
            if self.text_from(self.field(node, "operator")?).starts_with("<!--") {
                let help = "start a comment with `//`, or put a space after `<`";
                return Err(self.refuse(self.field(node, "operator")?, "`<!--`", help));
            }
            let logical = |side| matches!(self.infix_of(side), Some(Infix::And | Infix::Or));
            if (operator == Infix::Power && left.kind() == "unary_expression")
                || (operator == Infix::Coalesce && (logical(left) || logical(right)))
            {
                let error = self.invalid(node, "JavaScript gives these operators no order");
                return Err(error.with_help("add parentheses"));
            }
            links.push((operator, right));
            node = self.unwrapped(left)?;
        }
        self.links(node, links.into_iter().rev())
    }

    fn links<'t>(
        &mut self,
        first: Node<'_>,
        links: impl Iterator<Item = (Infix, Node<'t>)>,
    ) -> Result<Kind> {
        let first = Box::new(self.expression(first)?);
        let links = links.map(|(operator, right)| Ok((operator, self.expression(right)?)));
        Ok(Kind::Chain(first, links.collect::<Result<_>>()?))
    }

    fn sequence(&mut self, node: Node<'_>) -> Result<Kind> {
        let parts = children(node);
        if let [zero, member] = parts[..]
            && self.text(zero) == "0"
            && member.kind() == "member_expression"
            && self.field(member, "object")?.kind() == "identifier"
        {
            let module = self.name(self.field(member, "object")?)?;
            let name = self.key(self.field(member, "property")?)?;
            self.names.require(&module, Some(&name));
            return Ok(Kind::Imported(module, name));
        }
        self.links(self.inner(node)?, parts.into_iter().skip(1).map(|it| (Infix::Comma, it)))
    }

    fn conditional(&mut self, mut node: Node<'_>) -> Result<Kind> {
        let mut arms = Vec::new();
        while node.kind() == "ternary_expression" {
            arms.push((*self.boxed_operand(node, "condition")?, *self.boxed(node, "consequence")?));
            node = self.unwrapped(self.field(node, "alternative")?)?;
        }
        Ok(Kind::Conditional(arms, Box::new(self.expression(node)?)))
    }
}
