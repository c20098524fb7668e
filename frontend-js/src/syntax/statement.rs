//! Reads statements and functions.

use std::sync::Arc;

use percell_core::Result;
use tree_sitter::Node;

use super::expression::is_primitive;
use super::names::{Declarer, Enclosing};
use super::reader::{Reader, children, has_token};
use super::*;

impl Reader<'_> {
    pub fn function(&mut self, node: Node<'_>) -> Result<Arc<Function>> {
        for (token, what) in [("async", "`async`"), ("*", "generators")] {
            if has_token(node, token) {
                return Err(self.refuse(node, what, "use a plain function"));
            }
        }
        self.require_one_line(node)?;
        let kind = match node.kind() {
            "function_declaration" => FunctionKind::Declaration,
            "function_expression" => FunctionKind::Expression,
            "arrow_function" => FunctionKind::Arrow,
            _ => FunctionKind::Method,
        };
        let name = match node.child_by_field_name("name") {
            Some(name) if kind != FunctionKind::Method => Some(self.identifier(name)?),
            name => name
                .filter(|it| it.kind().ends_with("identifier"))
                .and_then(|it| self.name(it).ok()),
        };
        self.names.open_function();
        let parameters = self.parameters(node)?;
        let body = self.field(node, "body")?;
        let statements = if body.kind() == "statement_block" {
            self.statements(children(body))?
        } else {
            let kind = StatementKind::Return(Some(self.expression(self.unbraced(body)?)?));
            vec![Statement { kind, span: self.span(body) }]
        };
        let uses_arguments = kind != FunctionKind::Arrow && self.names.claim_arguments();
        let unused =
            if uses_arguments { Default::default() } else { self.names.unused_parameters() };
        let own_name = name.as_ref().filter(|_| kind == FunctionKind::Expression);
        let (names, declarations) = self.names.close_function(own_name);
        // A `var` with a parameter's name is a second variable in JavaScript. Only a closure in a
        // default value could tell the two apart.
        let makes_closure = |it: &Defaulted| {
            matches!(it.default, Some(Expression { kind: ExpressionKind::Function(_), .. }))
        };
        if let Some(name) =
            names.redeclared.filter(|_| parameters.each.iter().flatten().any(makes_closure))
        {
            let message = format!("`{}` is both a parameter and a `var`", name.text);
            return Err(crate::refusal(name.span, message).with_help("rename one of them"));
        }
        Ok(Arc::new(Function {
            name,
            kind,
            parameters,
            parameter_names: names.parameters,
            vars: names.vars,
            unused,
            uses_arguments,
            body: Block { declarations, statements },
            span: self.span(node),
        }))
    }

    fn statements(&mut self, nodes: Vec<Node<'_>>) -> Result<Vec<Statement>> {
        nodes.into_iter().map(|it| self.statement(it)).collect()
    }

    pub fn statement(&mut self, node: Node<'_>) -> Result<Statement> {
        let span = self.span(node);
        let refused = |error| {
            StatementKind::Expression(Expression { kind: ExpressionKind::Refused(error), span })
        };
        let read = |this: &mut Self| match node.kind() {
            "for_statement" => this.for_loop(node),
            "for_in_statement" => this.for_of(node),
            "while_statement" | "do_statement" => this.plain_loop(node),
            "labeled_statement" => {
                let (label, exit) =
                    (this.identifier(this.field(node, "label")?)?, this.names.target());
                this.names.require_new_label(&label)?;
                let body = this.body(node, Enclosing::Label(label.text, exit))?;
                Ok(StatementKind::Labelled(exit, Box::new(body)))
            }
            _ => {
                this.names.enter(Enclosing::Other);
                let kind = this.unlabelled(node);
                this.names.leave();
                kind
            }
        };
        Ok(Statement { kind: self.or_refused(node, read, refused)?, span })
    }

    fn unlabelled(&mut self, node: Node<'_>) -> Result<StatementKind> {
        let label = node.child_by_field_name("label").map(|it| self.name(it)).transpose()?;
        let span = self.span(node);
        Ok(match node.kind() {
            "empty_statement" | "debugger_statement" => StatementKind::Empty,
            "expression_statement" => match self.inner(node)? {
                directive if directive.kind() == "string" => StatementKind::Empty,
                whole => StatementKind::Expression(self.expression(self.whole_statement(whole)?)?),
            },
            "function_declaration" => {
                let name = self.identifier(self.field(node, "name")?)?;
                let function = self.function(node)?;
                self.names.declare_function(&name, function)?;
                StatementKind::Empty
            }
            "lexical_declaration" | "variable_declaration" => self.declaration(node)?,
            "statement_block" => {
                self.names.open_scope();
                let statements = self.statements(children(node))?;
                StatementKind::Block(Block { declarations: self.names.close_scope(), statements })
            }
            "class_declaration" => self.class_declaration(node)?,
            "throw_statement" => {
                let is_guard = self.text(node).contains("infinite loop");
                if let Some(advice) = tools::advice("CP").filter(|_| is_guard) {
                    return Err(self.refuse(node, "a loop guard", advice));
                }
                StatementKind::Throw
            }
            "try_statement" if let Some(body) = self.iteration_in_try(node) => {
                self.statement(body)?.kind
            }
            "if_statement" => self.if_chain(node)?,
            "switch_statement" => self.switch(node)?,
            "break_statement" => {
                StatementKind::Jump(self.names.break_target(label.as_ref(), span)?)
            }
            "continue_statement" => {
                StatementKind::Jump(self.names.continue_target(label.as_ref(), span)?)
            }
            "return_statement" => {
                let value = children(node).pop().map(|it| self.expression(it)).transpose()?;
                StatementKind::Return(value.filter(|_| self.stray_value(node).is_none()))
            }
            _ => return Err(self.unsupported(node)),
        })
    }

    /// How a declaration, or the head of a `for…of`, binds its names.
    fn declarer(&self, node: Node<'_>) -> Option<Declarer> {
        let keywords = [
            ("var", Declarer::Var),
            ("let", Declarer::Lexical(Mutability::Variable)),
            ("const", Declarer::Lexical(Mutability::Constant)),
        ];
        keywords.into_iter().find(|(word, _)| has_token(node, word)).map(|(_, declarer)| declarer)
    }

    fn declaration(&mut self, node: Node<'_>) -> Result<StatementKind> {
        let declarer = self.declarer(node);
        let mut declarators = Vec::new();
        for declarator in children(node) {
            let name = self.field(declarator, "name")?;
            if let Some(advice) = self.loop_guard_variable(name) {
                return Err(self.refuse(name, "a loop guard", advice));
            }
            let pattern = self.pattern(name, declarer)?;
            let constant = declarer == Some(Declarer::Lexical(Mutability::Constant));
            let value = match declarator.child_by_field_name("value") {
                Some(value) => self.expression(value)?,
                None if constant || name.kind() != "identifier" => {
                    let error = self.invalid(name, "this `const` or pattern has no value");
                    return Err(error.with_help("give it one with `=`"));
                }
                None if declarer == Some(Declarer::Var) => continue,
                None => Expression { kind: ExpressionKind::Undefined, span: self.span(name) },
            };
            declarators.push((pattern, value));
        }
        Ok(StatementKind::Initialize(declarators))
    }

    fn substatement(&mut self, node: Node<'_>) -> Result<Statement> {
        self.statement(self.lone_statement(node)?)
    }

    fn body(&mut self, node: Node<'_>, enclosing: Enclosing) -> Result<Statement> {
        self.names.enter(enclosing);
        let body = self.substatement(self.field(node, "body")?);
        self.names.leave();
        body
    }

    fn loop_body(&mut self, node: Node<'_>) -> Result<(LoopTargets, Statement)> {
        let targets = LoopTargets { exit: self.names.target(), next: self.names.target() };
        Ok((targets, self.body(node, Enclosing::Loop(targets))?))
    }

    fn if_chain(&mut self, mut node: Node<'_>) -> Result<StatementKind> {
        let mut arms = Vec::new();
        while node.kind() == "if_statement" {
            let condition = self.expression(self.field(node, "condition")?)?;
            arms.push((condition, self.substatement(self.field(node, "consequence")?)?));
            match node.child_by_field_name("alternative") {
                Some(clause) => node = self.inner(clause)?,
                None => return Ok(StatementKind::If(arms, None)),
            }
        }
        Ok(StatementKind::If(arms, Some(Box::new(self.substatement(node)?))))
    }

    fn plain_loop(&mut self, node: Node<'_>) -> Result<StatementKind> {
        let test = Some(self.expression(self.field(node, "condition")?)?);
        let (targets, body) = self.loop_body(node)?;
        let (test_before, test_after) =
            if node.kind() == "do_statement" { (None, test) } else { (test, None) };
        Ok(StatementKind::Loop(Box::new(Loop {
            targets,
            test_before,
            body,
            update: None,
            test_after,
        })))
    }

    fn for_loop(&mut self, node: Node<'_>) -> Result<StatementKind> {
        let span = self.span(node);
        let clause =
            |name| node.child_by_field_name(name).filter(|it| it.kind() != "empty_statement");
        self.names.open_scope();
        let first = match clause("initializer") {
            None => StatementKind::Empty,
            Some(it) if it.kind().ends_with("_declaration") => self.declaration(it)?,
            Some(it) => StatementKind::Expression(self.expression(it)?),
        };
        // Such a closure would see the loop's variables as they were before its first iteration.
        if let (Some(it), StatementKind::Initialize(declarators)) = (clause("initializer"), &first)
            && has_token(it, "let")
            && declarators
                .iter()
                .any(|(_, value)| matches!(value.kind, ExpressionKind::Function(_)))
        {
            return Err(self.refuse(
                it,
                "a function declared in a loop's head",
                "declare it before the loop",
            ));
        }
        let test_before = clause("condition").map(|it| self.expression(it)).transpose()?;
        let update = clause("increment").map(|it| self.expression(it)).transpose()?;
        let (targets, body) = self.loop_body(node)?;
        let rest = Loop { targets, test_before, body, update, test_after: None };
        let statements = [first, StatementKind::Loop(Box::new(rest))];
        let statements = statements.map(|kind| Statement { kind, span }).into();
        Ok(StatementKind::Block(Block { declarations: self.names.close_scope(), statements }))
    }

    fn for_of(&mut self, node: Node<'_>) -> Result<StatementKind> {
        if has_token(node, "await") || has_token(node, "using") {
            return Err(self.unsupported(node));
        }
        self.mentions.properties.extend(has_token(node, "in").then(|| "keys".into()));
        let array = self.expression(self.field(node, "right")?)?;
        self.names.open_scope();
        let element = self.pattern(self.field(node, "left")?, self.declarer(node))?;
        let (targets, body) = self.loop_body(node)?;
        let declarations = self.names.close_scope();
        Ok(StatementKind::ForOf(Box::new(ForOf {
            targets,
            declarations,
            element,
            array,
            is_over_keys: has_token(node, "in"),
            body,
        })))
    }

    fn switch(&mut self, node: Node<'_>) -> Result<StatementKind> {
        let subject = self.expression(self.field(node, "value")?)?;
        let exit = self.names.target();
        self.names.open_scope();
        self.names.enter(Enclosing::Switch(exit));
        let mut cases: Vec<(Option<Expression>, _)> = Vec::new();
        for case in children(self.field(node, "body")?) {
            let test = case.child_by_field_name("value");
            if test.is_none() && cases.iter().any(|(test, _)| test.is_none()) {
                return Err(self.invalid(case, "this `switch` already has a `default`"));
            }
            self.mentions.compares |= test.is_some_and(|it| !is_primitive(it));
            let statements = children(case).into_iter().filter(|&it| Some(it) != test).collect();
            cases.push((
                test.map(|it| self.expression(it)).transpose()?,
                self.statements(statements)?,
            ));
        }
        self.names.leave();
        let declarations = self.names.close_scope();
        Ok(StatementKind::Switch(Box::new(Switch { exit, subject, declarations, cases })))
    }
}
