//! Parses a source, reports its syntax errors, and finds the kernel in it.

use std::sync::Arc;

use percell_core::{Error, ErrorKind, Result, SourceFile, Span};
use tree_sitter::Node;

use super::queries::{AROUND_METHOD, FunctionHeader};
use super::reader::{Reader, children, has_token};
use super::*;
use crate::{Settings, limits};

pub fn parse(
    file: &SourceFile,
    helpers: &[Arc<Unit>],
    outer: Vec<Arc<Outer>>,
    mapped: &[String],
    settings: &Settings,
) -> Result<Program> {
    let (mut unit, Candidates { exported, mut functions, links, .. }, _) =
        read(file, settings.loader.is_some())?;
    let modules = match (links, &settings.loader) {
        (Some(links), Some(loader)) => modules::load(file, &mut unit, links, loader)?,
        _ => modules::Modules::default(),
    };
    let helpers = link::link(&unit, &outer, mapped, helpers, settings)?;
    let declared = unit.body.declarations.functions.iter();
    functions.extend(declared.map(|it| (it.name.as_ref().map(|it| it.text.clone()), it.clone())));
    functions.sort_by_key(|(_, function)| function.span.start);
    let (kernel_name, kernel) = choose_kernel(exported, functions, whole(file))?;
    Ok(Program { helpers, outer, modules, unit, kernel, kernel_name, mapped: mapped.to_vec() })
}

/// Parses a source whose top-level names kernels can use.
pub fn parse_helper(file: &SourceFile) -> Result<Unit> {
    let (mut unit, Candidates { functions, .. }, _) = read(file, false)?;
    // A method, or a function expression in brackets, goes by its own name.
    let named = functions.into_iter().filter(|(name, it)| name.is_none() && it.name.is_some());
    unit.body.declarations.functions.extend(named.map(|(_, function)| function));
    if unit.names().next().is_none() {
        return Err(crate::refusal(whole(file), "a helper needs a name")
            .with_help("write it as `function square(x) { return x * x; }`"));
    }
    Ok(unit)
}

fn whole(file: &SourceFile) -> Span {
    file.span(0..file.text().len())
}

pub fn check_length(file: &SourceFile) -> Result<()> {
    if file.text().len() > limits::SOURCE_BYTES {
        let message = format!("the source is longer than {} bytes", limits::SOURCE_BYTES);
        return Err(Error::new(ErrorKind::Limit, message).with_help("pass large tables as arrays"));
    }
    Ok(())
}

pub fn read(file: &SourceFile, may_import: bool) -> Result<(Unit, Candidates, Mentions)> {
    check_length(file)?;
    let (source, plain) = (file.text(), parser::plain(file.text()));
    let (mut unit, mut found, mentions) =
        if FunctionHeader::of(&plain).is_some_and(|it| it.is_method) {
            let object = parser::tree(&AROUND_METHOD.join(&plain))?;
            Reader::new(file, &AROUND_METHOD.join(source), AROUND_METHOD[0].len())
                .unit(object.root_node(), Reader::lone_method)?
        } else {
            let mut reader = Reader::new(file, source, 0);
            reader.links = may_import.then(Default::default);
            reader.unit(parser::tree(&plain)?.root_node(), Reader::top_level)?
        };
    unit.body.statements = std::mem::take(&mut found.statements);
    Ok((unit, found, mentions))
}

/// What the top level says about which function is the kernel.
#[derive(Default)]
pub struct Candidates {
    statements: Vec<Statement>,
    exported: Option<Expression>,
    functions: Vec<Candidate>,
    links: Option<links::Links>,
}

/// A function, with the name that it goes by.
type Candidate = (Option<String>, Arc<Function>);

impl Reader<'_> {
    /// Reads a whole source. The unit has no statements yet.
    pub fn unit<T>(
        mut self,
        root: Node<'_>,
        read: fn(&mut Self, Node<'_>) -> Result<T>,
    ) -> Result<(Unit, T, Mentions)> {
        if root.has_error() {
            return Err(self.explained(self.syntax_error(root), root));
        }
        self.names.open_scope();
        self.names.open_function();
        let found = read(&mut self, root)?;
        let (names, declarations) = self.names.close_function(None);
        let mut open_names = self.names.open_names();
        let used = open_names.iter().flat_map(|it| [&it.name].into_iter().chain(&it.fallback));
        self.mentions.names.extend(used.map(|it| it.text.clone()));
        // esbuild puts this around every inner function, and no call should have to look it up.
        self.mentions.names.remove("__name");
        open_names.retain(|it| !it.is_optional);
        self.mentions.changed.retain(|it| self.mentions.names.contains(it));
        let unit = Unit {
            body: Block { declarations, statements: Vec::new() },
            vars: names.vars,
            open_names,
            called: self.called,
            mentions_color: self.mentions_color,
            refusal: None,
        };
        Ok((unit, found, self.mentions))
    }

    fn lone_method(&mut self, root: Node<'_>) -> Result<Candidates> {
        let object = self.unwrapped(self.inner(self.inner(root)?)?)?;
        match children(object)[..] {
            [method] if method.kind() == "method_definition" && children(root).len() == 1 => {
                let functions = vec![(None, self.function(method)?)];
                Ok(Candidates { functions, ..Default::default() })
            }
            _ => Err(self.invalid(object, "a method must be the whole of its source")),
        }
    }

    fn top_level(&mut self, root: Node<'_>) -> Result<Candidates> {
        let mut found = Candidates::default();
        for (mut node, joined) in children(root).into_iter().flat_map(comma_separated) {
            if self.module_item(node)? {
                continue;
            }
            if let Some(exported) = self.default_export(node)? {
                found.exported = Some(exported);
            }
            match (node.kind(), node.child_by_field_name("declaration")) {
                ("export_statement", Some(declaration)) => node = declaration,
                ("export_statement", _) => continue,
                _ if self.module_export(node).is_some() => continue,
                _ => {}
            }
            let statement = match joined {
                true => Statement {
                    kind: StatementKind::Expression(self.expression(node)?),
                    span: self.span(node),
                },
                false => self.statement(node)?,
            };
            let mut note = |name: Option<&Name>, value: &Expression| {
                if let ExpressionKind::Function(function) = &value.kind {
                    found.functions.push((name.map(|it| it.text.clone()), function.clone()));
                }
            };
            match &statement.kind {
                StatementKind::Expression(value) => note(None, value),
                StatementKind::Initialize(declarators) => {
                    for (pattern, value) in declarators {
                        if let Pattern::Binding(name) | Pattern::LValue(LValue::Variable(name)) =
                            pattern
                        {
                            note(Some(name), value);
                        }
                    }
                }
                StatementKind::Return(_) => {
                    return Err(self.invalid(node, "`return` is outside any function"));
                }
                _ => {}
            }
            found.statements.push(statement);
        }
        found.links = self.links.take();
        Ok(found)
    }

    /// The right side of `module.exports = …`.
    fn module_export<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        let assignment =
            if node.kind() == "expression_statement" { self.inner(node).ok()? } else { node };
        let assigns = assignment.kind() == "assignment_expression"
            && self.text(assignment.child_by_field_name("left")?) == "module.exports";
        assignment.child_by_field_name("right").filter(|_| assigns)
    }

    fn default_export(&mut self, node: Node<'_>) -> Result<Option<Expression>> {
        let value = if node.kind() != "export_statement" {
            self.module_export(node)
        } else if node.child_by_field_name("source").is_some() {
            return Err(self.refuse(node, "imports", "put the helper in the kernel's own source"));
        } else if has_token(node, "default") {
            let declared = node.child_by_field_name("declaration");
            declared.map_or(node.child_by_field_name("value"), |it| it.child_by_field_name("name"))
        } else {
            let as_default = |it: &Node<'_>| {
                it.child_by_field_name("alias").is_some_and(|alias| self.text(alias) == "default")
            };
            let specifier = children(self.inner(node)?).into_iter().find(as_default);
            specifier.and_then(|it| it.child_by_field_name("name"))
        };
        value.map(|it| self.expression(it)).transpose()
    }

    /// The first place where the parser had to recover.
    fn syntax_error(&self, mut node: Node<'_>) -> Error {
        while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
            node = child;
        }
        let help = "look for a missing or stray bracket, comma or operand here or just before";
        if node.is_missing() {
            let missing = node.kind();
            let message = match node.is_named() {
                true => "syntax error: something is missing here".to_owned(),
                false => format!("syntax error: expected `{missing}`"),
            };
            return self.invalid(node, message).with_help(help);
        }
        if let Some(bracket) = unclosed_bracket(node) {
            let message =
                format!("syntax error: this `{}` is not closed where it should be", bracket.kind());
            return self
                .invalid(bracket, message)
                .with_help("look for a missing bracket, comma or operand after it");
        }
        let token = stray_token(node);
        let text: String = self.text(token).chars().take(20).collect();
        self.invalid(token, format!("syntax error at `{}`", text.escape_debug())).with_help(help)
    }
}

/// A statement, or the expressions that a minifier has joined into it, marked true.
fn comma_separated(statement: Node<'_>) -> Vec<(Node<'_>, bool)> {
    match children(statement)[..] {
        [joined]
            if statement.kind() == "expression_statement"
                && joined.kind() == "sequence_expression" =>
        {
            children(joined).into_iter().map(|it| (it, true)).collect()
        }
        _ => vec![(statement, false)],
    }
}

/// The last `(` or `[` that a part which didn't parse leaves open.
fn unclosed_bracket(node: Node<'_>) -> Option<Node<'_>> {
    let mut open = Vec::new();
    for token in node.children(&mut node.walk()) {
        match token.kind() {
            "(" | "[" => open.push(token),
            ")" | "]" => drop(open.pop()),
            _ => {}
        }
    }
    open.pop()
}

/// The token to blame in a part that didn't parse. A long part is all that was read before the
/// parser gave up, so its end is nearest to the cause.
fn stray_token(mut node: Node<'_>) -> Node<'_> {
    let long = node.start_position().row != node.end_position().row;
    loop {
        let tokens =
            node.children(&mut node.walk()).filter(|it| it.kind() != "comment").collect::<Vec<_>>();
        match if long { tokens.last() } else { tokens.first() } {
            Some(&child) => node = child,
            None => return node,
        }
    }
}

fn choose_kernel(
    exported: Option<Expression>,
    mut functions: Vec<Candidate>,
    whole: Span,
) -> Result<Candidate> {
    let help = "write the kernel as `function (a) { return a[this.thread.x]; }`";
    let Some(Expression { kind, span }) = exported else {
        let none = || crate::refusal(whole, "the source has no function").with_help(help);
        return functions.pop().ok_or_else(none);
    };
    let found = match kind {
        ExpressionKind::Function(function) => Some((None, function)),
        ExpressionKind::Name(name) => {
            functions.into_iter().rfind(|(it, _)| it.as_ref() == Some(&name.text))
        }
        _ => None,
    };
    found.ok_or_else(|| crate::refusal(span, "what is exported is not a function").with_help(help))
}
