//! The state and the small tools for reading tree-sitter's tree.

use std::collections::BTreeSet;

use percell_core::{Error, ErrorKind, Result, SourceFile, Span};
use tree_sitter::Node;

use super::links::Links;
use super::names::Names;
use super::{Mentions, Name};
use crate::limits;

/// The words that are never names, in strict mode or out of it, and `let`.
const RESERVED: &str = "break case catch class const continue debugger default delete do else enum \
    export extends false finally for function if import in instanceof let new null return super \
    switch this throw true try typeof var void while with";

pub struct Reader<'a> {
    file: &'a SourceFile,
    /// The text that was parsed: the source, perhaps inside a wrapper.
    pub text: &'a str,
    /// The length of the wrapper's opening.
    offset: usize,
    depth: usize,
    pub names: Names,
    pub called: BTreeSet<String>,
    pub mentions_color: bool,
    pub mentions: Mentions,
    /// Whether a refusal takes the place of what is refused, and reading goes on.
    pub is_lenient: bool,
    /// What it imports and exports, if it may import.
    pub links: Option<Links>,
}

/// A node's named children, without comments.
pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|it| !it.is_extra()).collect()
}

/// The children between a node's commas, with `None` for a hole.
pub fn entries(node: Node<'_>) -> Vec<Option<Node<'_>>> {
    let (mut entries, mut pending) = (Vec::new(), None);
    for child in node.children(&mut node.walk()).filter(|it| !it.is_extra()) {
        if child.is_named() {
            pending = Some(child);
        } else if child.kind() == "," {
            entries.push(pending.take());
        }
    }
    entries.extend(pending.map(Some));
    entries
}

/// Whether a node has this keyword or sign as a direct child.
pub fn has_token(node: Node<'_>, token: &str) -> bool {
    node.children(&mut node.walk()).any(|it| !it.is_named() && it.kind() == token)
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a SourceFile, text: &'a str, offset: usize) -> Self {
        let (names, called, mentions, mentions_color, is_lenient, links) = Default::default();
        Self {
            file,
            text,
            offset,
            depth: 0,
            names,
            called,
            mentions_color,
            mentions,
            is_lenient,
            links,
        }
    }

    pub fn span(&self, node: Node<'_>) -> Span {
        let place = |byte: usize| byte.saturating_sub(self.offset);
        self.file.span(place(node.start_byte())..place(node.end_byte()))
    }

    /// The parser saw several bytes in place of a wide space, and may have stopped between them.
    fn slice(&self, start: usize, end: usize) -> &'a str {
        &self.text[self.text.floor_char_boundary(start)..self.text.floor_char_boundary(end)]
    }

    pub fn text(&self, node: Node<'_>) -> &'a str {
        self.slice(node.start_byte(), node.end_byte())
    }

    /// The text from the start of a node on.
    pub fn text_from(&self, node: Node<'_>) -> &'a str {
        self.slice(node.start_byte(), self.text.len())
    }

    /// Whether a line ends between two nodes.
    pub fn line_ends_between(&self, first: Node<'_>, second: Node<'_>) -> bool {
        self.slice(first.end_byte(), second.start_byte())
            .contains(['\n', '\r', '\u{2028}', '\u{2029}'])
    }

    /// A child that the grammar requires.
    pub fn field<'t>(&self, node: Node<'t>, field: &str) -> Result<Node<'t>> {
        let mut cursor = node.walk();
        let found = node.children_by_field_name(field, &mut cursor).find(|it| !it.is_extra());
        found.ok_or_else(|| self.invalid(node, format!("this has no {field}")))
    }

    /// The one thing inside a node.
    pub fn inner<'t>(&self, node: Node<'t>) -> Result<Node<'t>> {
        children(node).first().copied().ok_or_else(|| self.invalid(node, "this is empty"))
    }

    /// What is inside any parentheses.
    pub fn unwrapped<'t>(&self, mut node: Node<'t>) -> Result<Node<'t>> {
        while node.kind() == "parenthesized_expression" {
            node = self.inner(node)?;
        }
        Ok(node)
    }

    pub fn name(&self, node: Node<'_>) -> Result<Name> {
        let text = self.text(node);
        if text.contains('\\') {
            return Err(self.refuse(node, "escapes in names", "write the character itself"));
        }
        // A private name is in brackets, as an internal slot is, so that no string is the same key.
        let is_private = node.kind() == "private_property_identifier";
        let text = if is_private { format!("[[{text}]]") } else { text.to_owned() };
        Ok(Name { text, span: self.span(node) })
    }

    /// The name of a variable or a label. The grammar takes a keyword for one where no other
    /// reading fits.
    pub fn identifier(&self, node: Node<'_>) -> Result<Name> {
        let name = self.name(node)?;
        if !RESERVED.split(' ').any(|it| it == name.text) {
            return Ok(name);
        }
        Err(self.invalid(node, format!("`{}` is a keyword, and can't stand here", name.text)))
    }

    /// The members of an object or its pattern. The grammar allows holes, as in an array.
    pub fn members<'t>(&self, object: Node<'t>) -> Result<Vec<Node<'t>>> {
        let members: Option<_> = entries(object).into_iter().collect();
        members.ok_or_else(|| self.invalid(object, "this object has a comma too many"))
    }

    /// A property's name, quoted or not.
    pub fn key(&mut self, node: Node<'_>) -> Result<Name> {
        let name = match node.kind() {
            "string" => Name { text: self.string(node)?, span: self.span(node) },
            "computed_property_name" | "number" => {
                return Err(self.refuse(node, "keys of this kind here", "use a plain name"));
            }
            _ => self.name(node)?,
        };
        self.mentions.properties.insert(name.text.clone());
        Ok(name)
    }

    /// Reads an expression or a statement. A lenient reader puts `refused` in place of a refusal.
    pub fn or_refused<T>(
        &mut self,
        node: Node<'_>,
        read: impl FnOnce(&mut Self) -> Result<T>,
        refused: impl FnOnce(Error) -> T,
    ) -> Result<T> {
        let depths = self.names.depths();
        match self.nested(node, read) {
            Err(error) if self.is_lenient && error.kind() != ErrorKind::Limit => {
                self.names.unwind(depths);
                Ok(refused(error))
            }
            read => read,
        }
    }

    /// Reads something one level deeper.
    pub fn nested<T>(
        &mut self,
        node: Node<'_>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == limits::SYNTAX_DEPTH {
            let message = format!("this is nested more than {} deep", limits::SYNTAX_DEPTH);
            return Err(Error::new(ErrorKind::Limit, message)
                .at(self.span(node))
                .with_help("move the inner parts to variables or functions"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Something that isn't JavaScript.
    pub fn invalid(&self, node: Node<'_>, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Syntax, message).at(self.span(node))
    }

    /// JavaScript that a kernel can't contain.
    pub fn refuse(&self, node: Node<'_>, what: &str, help: &str) -> Error {
        crate::refusal(self.span(node), format!("a kernel can't use {what}")).with_help(help)
    }

    /// The refusal for a whole kind of node.
    pub fn unsupported(&self, node: Node<'_>) -> Error {
        let (what, help) = match node.kind() {
            "template_string" => ("tagged templates", "call the function"),
            "regex" => ("regular expressions", "a kernel can only compare strings"),
            "try_statement" => (
                "`try`, or catch exceptions",
                "test the value first, or return one that marks the failure",
            ),
            "generator_function" | "generator_function_declaration" | "yield_expression" => {
                ("generators", "use a loop")
            }
            "await_expression" => ("`await`", "wait for the value outside, and pass it in"),
            "import_statement" | "import" | "meta_property" => {
                ("imports", "put the helper in the kernel's own source")
            }
            "decorator" => ("decorators", "call the function yourself"),
            "with_statement" => ("`with`", "name the object"),
            _ => ("this syntax", "docs/language.md lists what it can use"),
        };
        self.refuse(node, what, help)
    }
}
