//! Classes: their modifiers, and the parameters that are properties too.

use oxc_ast::ast::*;
use oxc_ast_visit::walk;
use oxc_span::GetSpan;

use super::Translator;

impl<'a> Translator<'a> {
    pub(super) fn class(&mut self, class: &Class<'a>) {
        if class.r#abstract {
            self.remove_modifiers(class.span.start, class.span.start + "abstract".len() as u32);
        }
        if !class.implements.is_empty() {
            let before = [
                class.id.as_ref().map(|it| it.span.end),
                class.type_parameters.as_ref().map(|it| it.span.end),
                class.heritage.as_ref().map(|it| it.span().end),
            ];
            let keyword =
                self.text[class.span.start as usize..].find("class").unwrap_or(0) + "class".len();
            let start =
                before.into_iter().flatten().max().unwrap_or(class.span.start + keyword as u32);
            self.edits.remove(start, class.body.span.start);
        }
        walk::walk_class(self, class);
    }

    pub(super) fn member(&mut self, member: &ClassElement<'a>) {
        let is_declared = matches!(member, ClassElement::PropertyDefinition(it) if it.declare);
        if member.is_typescript_syntax() || is_declared {
            return self.remove_statement(member.span());
        }
        if let Some(key) = member.property_key().map(GetSpan::span) {
            self.remove_modifiers(member.span().start, key.start);
            let end = if member.computed() { self.next_token(key.end) + 1 } else { key.end };
            self.remove_sign(end, b"?!");
        }
        if let ClassElement::MethodDefinition(method) = member {
            self.parameter_properties(&method.value);
        }
        walk::walk_class_element(self, member);
        if let ClassElement::PropertyDefinition(property) = member {
            self.edits.terminate(property.span.end);
        }
    }

    /// Assigns them at the start of a constructor, or after its `super(…)`.
    fn parameter_properties(&mut self, constructor: &Function<'a>) {
        let properties = constructor.params.items.iter().filter(|it| it.has_modifier());
        let names = properties.filter_map(|it| it.pattern.get_identifier_name());
        let assignments: String = names.map(|it| format!(";this.{it} = {it};")).collect();
        let Some(body) = constructor.body.as_ref().filter(|_| !assignments.is_empty()) else {
            return;
        };
        let calls_super = |it: &&Statement<'_>| matches!(it, Statement::ExpressionStatement(it) if it.expression.is_super_call_expression());
        let at = body
            .statements
            .iter()
            .find(calls_super)
            .map_or(body.span.start + 1, |it| it.span().end);
        self.edits.insert(at, assignments);
    }
}
