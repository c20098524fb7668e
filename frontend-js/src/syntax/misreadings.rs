//! Refuses the trees that the grammar makes where JavaScript reads something else, or nothing.

use percell_core::Result;
use tree_sitter::Node;

use super::reader::Reader;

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

    /// An expression where a block could stand. In JavaScript a brace there always opens one.
    pub fn unbraced<'t>(&self, expression: Node<'t>) -> Result<Node<'t>> {
        if !self.text(expression).starts_with('{') {
            return Ok(expression);
        }
        let help = "put an object in parentheses, or a `;` first in a block";
        Err(self.refuse(expression, "a block that looks like an object", help))
    }

    /// A statement's expression. In JavaScript, `function` there starts a declaration, which ends
    /// at its brace.
    pub fn whole_statement<'t>(&self, expression: Node<'t>) -> Result<Node<'t>> {
        let mut parts = std::iter::successors(expression.child(0), |it| it.child(0));
        if self.text(expression).starts_with("function")
            && let Some(function) = parts.find(|it| it.kind() == "function_expression")
        {
            let error = self.invalid(function, "this function runs into the code after it");
            return Err(error.with_help("put a `;` after it, or put it in parentheses"));
        }
        self.unbraced(expression)
    }
}
