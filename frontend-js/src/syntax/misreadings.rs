//! Refuses the trees that the grammar makes where JavaScript reads something else, or nothing.

use percell_core::Result;
use tree_sitter::Node;

use super::reader::{Reader, children};

impl Reader<'_> {
    /// A child that is an operand or a callee. The grammar lets an assignment or an arrow be one,
    /// so it takes `n % d = 2` for `n % (d = 2)`, and calls an arrow with the line after it.
    pub fn operand<'t>(&self, node: Node<'t>, field: &str) -> Result<Node<'t>> {
        let operand = self.field(node, field)?;
        let (message, help) = match operand.kind() {
            "assignment_expression" | "augmented_assignment_expression" => (
                "this assignment is inside another operation",
                "to compare, write `===`; to assign, add parentheses",
            ),
            "arrow_function" => (
                "this arrow function runs into the code around it",
                "end its statement with `;`, or put it in parentheses",
            ),
            _ => return Ok(operand),
        };
        Err(self.invalid(operand, message).with_help(help))
    }

    /// A child that is called or indexed. JavaScript ends a statement at `n++` and a line break,
    /// where the grammar goes on with a bracket.
    pub fn head<'t>(&self, node: Node<'t>, field: &str) -> Result<Node<'t>> {
        let head = self.operand(node, field)?;
        if !matches!(
            head.kind(),
            "update_expression" | "unary_expression" | "binary_expression" | "ternary_expression"
        ) {
            return Ok(head);
        }
        Err(self.invalid(head, "this runs into the code after it").with_help("end it with `;`"))
    }

    /// Refuses a line break before a node's `++`, `--` or `=>`, which the grammar overlooks in
    /// brackets and comments.
    pub fn require_one_line(&self, node: Node<'_>) -> Result<()> {
        let tokens = Vec::from_iter(node.children(&mut node.walk()).filter(|it| !it.is_extra()));
        match tokens.array_windows().find(|[_, it]| matches!(it.kind(), "++" | "--" | "=>")) {
            Some(&[before, sign]) if self.line_ends_between(before, sign) => {
                let message = format!("a line can't end just before this `{}`", sign.kind());
                Err(self
                    .invalid(sign, message)
                    .with_help("join the lines, or put a `;` between them"))
            }
            _ => Ok(()),
        }
    }

    /// What the grammar takes for the value of a `return`, if it is on a later line. In JavaScript it
    /// is the next statement.
    pub fn stray_value<'t>(&self, statement: Node<'t>) -> Option<Node<'t>> {
        let keyword = statement.child(0).filter(|it| it.kind() == "return")?;
        children(statement).pop().filter(|&it| self.line_ends_between(keyword, it))
    }

    /// A statement that is the whole body of another, where JavaScript allows no declaration.
    pub fn lone_statement<'t>(&self, node: Node<'t>) -> Result<Node<'t>> {
        let (place, message) = match self.stray_value(node) {
            Some(value) => (value, "the `return` before this ends with its line"),
            None if matches!(
                node.kind(),
                "lexical_declaration" | "function_declaration" | "class_declaration"
            ) =>
            {
                (node, "a declaration can't stand here")
            }
            None => return Ok(node),
        };
        Err(self.invalid(place, message).with_help("add braces"))
    }

    /// An expression where a block could stand. In JavaScript a brace there always opens one.
    pub fn unbraced<'t>(&self, expression: Node<'t>) -> Result<Node<'t>> {
        if !self.text(expression).starts_with('{') {
            return Ok(expression);
        }
        let help = "put an object in parentheses, or a `;` first in a block";
        Err(self.refuse(expression, "a block that looks like an object", help))
    }

    /// A statement's expression. In JavaScript, `function` there starts a declaration, which ends
    /// at its brace. Only the kernel may go without a name.
    pub fn whole_statement<'t>(&self, expression: Node<'t>) -> Result<Node<'t>> {
        let parts = std::iter::successors(Some(expression), |it| it.child(0));
        let mut parts = parts.skip(usize::from(self.names.is_at_top_level()));
        if self.text(expression).starts_with("function")
            && let Some(function) = parts.find(|it| it.kind() == "function_expression")
        {
            let error =
                self.invalid(function, "this function has no name, or runs into the code after it");
            return Err(error.with_help("name it and put a `;` after it, or put it in parentheses"));
        }
        self.unbraced(expression)
    }
}
