//! Reads a file that a kernel imports.
//!
//! It wasn't written for a kernel. So what a kernel can't use is an error only where it is reached.

use std::sync::OnceLock;

use percell_core::{Error, Result, SourceFile};
use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::links::{DEFAULT, Links};
use super::names::Declarer;
use super::reader::{Reader, children, has_token};
use super::*;

/// A statement at a module's top level.
#[derive(Debug)]
pub struct TopLevel {
    pub statement: Statement,
    /// Its names, if it is a declaration that changes nothing else. A kernel can do without such a one.
    pub declares: Option<Vec<Name>>,
    /// Why it can't be evaluated, once that is found. Reading one of its names gives this error.
    pub fault: OnceLock<Error>,
}

pub fn read(file: &SourceFile) -> Result<(Unit, Vec<TopLevel>, Links)> {
    program::check_length(file)?;
    let tree = parser::tree(&parser::plain(file.text()))?;
    let mut reader = Reader::new(file, file.text(), 0);
    (reader.is_lenient, reader.links) = (true, Some(Links::default()));
    let (unit, (statements, links), _) = reader.unit(tree.root_node(), Reader::imported)?;
    Ok((unit, statements, links))
}

impl Reader<'_> {
    fn imported(&mut self, root: Node<'_>) -> Result<(Vec<TopLevel>, Links)> {
        let mut read = Vec::new();
        for mut node in children(root) {
            if self.module_item(node)? {
                continue;
            }
            let (span, is_export) = (self.span(node), node.kind() == "export_statement");
            if let Some(value) = node.child_by_field_name("value").filter(|_| is_export) {
                let (name, written) =
                    (Name { text: DEFAULT.into(), span }, self.expression(value)?);
                self.names.declare(&name, Declarer::Lexical(Mutability::Constant))?;
                let kind =
                    StatementKind::Initialize(vec![(Pattern::Binding(name.clone()), written)]);
                read.push((value, Statement { kind, span }, Some(vec![name])));
                continue;
            }
            match node.child_by_field_name("declaration") {
                Some(declaration) => node = declaration,
                None if is_export => continue,
                None => {}
            }
            let statement = self.statement(node)?;
            if let StatementKind::Return(_) = statement.kind {
                return Err(self.invalid(node, "`return` is outside any function"));
            }
            let names = node.kind().ends_with("_declaration").then(|| self.declared_names(node));
            if let StatementKind::Expression(_) = statement.kind {
                // The refusal of a declaration may have come before its names were declared.
                for name in names.iter().flatten() {
                    self.names.declare(name, Declarer::Lexical(Mutability::Variable)).ok();
                }
            }
            read.push((node, statement, names));
        }
        let links = self.links.take().unwrap_or_default();
        let declared = read.iter().flat_map(|it| it.2.iter().flatten());
        let own = declared.chain(links.imports.iter().map(|it| &it.0)).map(|it| it.text.clone());
        let own = own.chain(["Object", "Reflect"].map(String::from)).collect();
        let top_level = |(node, statement, names): (_, _, Option<_>)| TopLevel {
            statement,
            declares: names.filter(|_| self.changes_nothing(node, &own)),
            fault: OnceLock::new(),
        };
        Ok((read.into_iter().map(top_level).collect(), links))
    }

    /// Whether running a node assigns to nothing, and hands no call a function or one of the `own` names
    /// to run.
    fn changes_nothing(&self, node: Node<'_>, own: &FxHashSet<String>) -> bool {
        let mut pending = vec![(node, false)];
        while let Some((node, is_in_call)) = pending.pop() {
            let callee =
                node.child_by_field_name("function").or(node.child_by_field_name("constructor"));
            let root = std::iter::successors(callee, |it| it.child_by_field_name("object")).last();
            let is_function =
                node.kind().contains("function") || node.kind() == "method_definition";
            let assigns = node.kind().ends_with("assignment_expression")
                || node.kind() == "update_expression"
                || has_token(node, "delete");
            let is_own = |it: Node<'_>| own.contains(self.text(it));
            let arguments = node.child_by_field_name("arguments").map(children).unwrap_or_default();
            let may_run_own = root.is_some_and(|it| it.kind() != "identifier" || is_own(it))
                || arguments.into_iter().any(is_own);
            if assigns || may_run_own || (is_function && is_in_call) {
                return false;
            }
            if !is_function {
                pending.extend(
                    children(node).into_iter().map(|it| (it, is_in_call || callee.is_some())),
                );
            }
        }
        true
    }
}
