//! Functions and classes from outside a kernel, each as the text that the engine has for it.
//!
//! They weren't written for a kernel. So what a kernel can't use is an error only where it is reached.

use std::collections::BTreeSet;

use percell_core::{Error, Result, SourceFile};
use tree_sitter::Node;

use super::queries::AROUND_METHOD;
use super::reader::{Reader, children};
use super::{Expression, ExpressionKind, Unit, parser, program, tools};

const AROUND_EXPRESSION: [&str; 2] = ["(", "\n)"];

#[derive(Debug)]
pub struct Outer {
    /// A function, a class, or why it is neither.
    pub value: Expression,
    /// It has no statements, and tells what the function needs.
    pub unit: Unit,
    /// The [helpers of build tools](super::tools) that it may be.
    pub resembles: Vec<&'static str>,
    mentions: Mentions,
}

/// What a text may need of the values around it.
#[derive(Clone, Debug, Default)]
pub struct Mentions {
    /// The names that it uses and doesn't declare.
    pub names: BTreeSet<String>,
    /// Those of them that it may assign to, or change an object through.
    pub changed: BTreeSet<String>,
    /// The names of the properties that it reads or writes, and its strings.
    pub properties: BTreeSet<String>,
    /// Whether it may test if two objects are the same one.
    pub compares: bool,
}

impl Outer {
    pub fn parse(file: &SourceFile) -> Self {
        let read = |around| Self::read(file, around);
        read(AROUND_EXPRESSION).or_else(|error| read(AROUND_METHOD).or(Err(error))).unwrap_or_else(
            |error: Error| {
                let (kind, span) =
                    (ExpressionKind::Refused(error), file.span(0..file.text().len()));
                let (unit, mentions) = Default::default();
                let resembles = tools::resembled(file.text());
                Self { value: Expression { kind, span }, unit, resembles, mentions }
            },
        )
    }

    fn read(file: &SourceFile, around: [&str; 2]) -> Result<Self> {
        program::check_length(file)?;
        let tree = parser::tree(&around.join(&parser::plain(file.text())))?;
        let text = around.join(file.text());
        let mut reader = Reader::new(file, &text, around[0].len());
        reader.is_lenient = true;
        let (unit, value, mut mentions) = reader.unit(tree.root_node(), Reader::outer)?;
        // Ours runs in its place, so nothing that it reaches is needed.
        if let ExpressionKind::Function(function) = &value.kind
            && function.name.as_ref().is_some_and(|it| tools::is_helper(&it.text, file.text()))
        {
            mentions = Mentions::default();
        }
        Ok(Self { value, unit, resembles: tools::resembled(file.text()), mentions })
    }
}

impl Mentions {
    /// Those of a function, a class or a whole file. They are empty if it is none of these.
    pub fn of(source: &str) -> Self {
        let file = SourceFile::new("", source);
        match Outer::parse(&file) {
            Outer { value: Expression { kind: ExpressionKind::Refused(_), .. }, .. } => {
                program::read(&file, false).map(|it| it.2).unwrap_or_default()
            }
            outer => outer.mentions,
        }
    }
}

impl Reader<'_> {
    fn outer(&mut self, root: Node<'_>) -> Result<Expression> {
        let mut node = self.unwrapped(self.inner(self.inner(root)?)?)?;
        if node.kind() == "object" {
            node = self.inner(node)?;
        }
        match node.kind() {
            _ if children(root).len() > 1 => {
                Err(self.invalid(root, "this is more than a function"))
            }
            "class" => {
                let kind = ExpressionKind::Class(self.class(node, false)?);
                Ok(Expression { kind, span: self.span(node) })
            }
            "function_expression"
            | "arrow_function"
            | "method_definition"
            | "generator_function" => self.expression(node),
            _ => Err(self.invalid(node, "this is not a function")),
        }
    }
}
