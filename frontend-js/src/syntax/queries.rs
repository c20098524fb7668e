//! What a function's text tells by itself, for a binding that is given functions as text.
//!
//! Nothing here refuses a source. A helper that no kernel reaches, or a kernel that Node runs itself,
//! may hold anything.

use percell_core::SourceFile;
use rustc_hash::FxHashSet;
use tree_sitter::{Node, Tree};

use super::parser::{self, is_wide_space};
use super::reader::children;
use crate::{Settings, Source, limits};

/// A method is only JavaScript inside an object.
pub const AROUND_METHOD: [&str; 2] = ["({", "\n})"];

/// The start of `function name(…) {…}`, or of a method `name(…) {…}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionHeader<'a> {
    /// Whether it lacks the keyword, so that the text is no expression.
    pub is_method: bool,
    /// The name that the text gives the function.
    pub name: Option<&'a str>,
    /// The text from the opening bracket of the parameters on.
    pub rest: &'a str,
}

impl<'a> FunctionHeader<'a> {
    /// The header that a source starts with. A file can't usefully start with a call, so a name and
    /// a bracket are taken for a method.
    pub fn of(source: &'a str) -> Option<Self> {
        let (is_method, (name, rest)) = match next_word(source) {
            ("function", rest) => (false, next_word(rest)),
            ("" | "async" | "if" | "for" | "while" | "switch", _) => return None,
            method => (true, method),
        };
        let (name, rest) = (Some(name).filter(|it| !it.is_empty()), after_comments(rest));
        rest.starts_with('(').then_some(Self { is_method, name, rest })
    }
}

fn is_in_word(character: char) -> bool {
    match character.is_ascii() {
        true => character.is_ascii_alphanumeric() || character == '_' || character == '$',
        false => !character.is_whitespace() && !is_wide_space(character),
    }
}

/// The first word of a text, which is empty if a sign comes first, and what follows it.
fn next_word(text: &str) -> (&str, &str) {
    let text = after_comments(text);
    text.split_at(text.find(|it| !is_in_word(it)).unwrap_or(text.len()))
}

/// A text without the spaces and comments that it starts with.
fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|it: char| it.is_whitespace() || is_wide_space(it));
        let line = || text.strip_prefix("//")?.split_once(['\n', '\r', '\u{2028}', '\u{2029}']);
        let block = || text.strip_prefix("/*")?.split_once("*/");
        match line().or_else(block) {
            Some((_, after)) => text = after,
            None => return text,
        }
    }
}

/// What a parameter is called: its name, or `_` and its position if it is a pattern.
pub fn parameter_name(position: usize, name: Option<&str>) -> String {
    name.map_or_else(|| format!("_{position}"), str::to_owned)
}

/// What each parameter of a source's kernel is called, or of its first function if it is no kernel.
pub fn parameter_names(source: &str) -> Vec<String> {
    let Some((text, tree)) = parse(source) else { return Vec::new() };
    let is_file = children(tree.root_node()).len() > 1;
    let as_kernel =
        || Source::parse(&SourceFile::new("", source), &[], &[], &[], Settings::default());
    if is_file && let Ok(kernel) = as_kernel() {
        return kernel.interface.parameters.into_iter().map(|it| it.name).collect();
    }
    let parameters = match first_parameters(&tree) {
        Some(list) if list.kind() == "formal_parameters" => children(list),
        lone => Vec::from_iter(lone),
    };
    let name = |(position, parameter): (usize, Node<'_>)| {
        let without_default = parameter.child_by_field_name("left").unwrap_or(parameter);
        parameter_name(position, identifier(&text, without_default))
    };
    parameters.into_iter().enumerate().map(name).collect()
}

/// The variable that the first function in a source ends by returning, as in `() => name`.
pub fn returned_name(source: &str) -> Option<String> {
    let (text, tree) = parse(source)?;
    let mut node = first_parameters(&tree)?.parent()?.child_by_field_name("body")?;
    if node.kind() == "statement_block" {
        node = children(node).pop().filter(|it| it.kind() == "return_statement")?;
    }
    while matches!(node.kind(), "return_statement" | "parenthesized_expression") {
        node = children(node).pop()?;
    }
    identifier(&text, node).map(str::to_owned)
}

/// The text that was parsed, and its tree up to the first error.
fn parse(source: &str) -> Option<(String, Tree)> {
    if source.len() > limits::SOURCE_BYTES {
        return None;
    }
    let is_method = FunctionHeader::of(source).is_some_and(|it| it.is_method);
    let text = if is_method { AROUND_METHOD.join(source) } else { source.to_owned() };
    let tree = parser::tree(&parser::plain(&text)).ok()?;
    Some((text, tree))
}

/// The first list of parameters, or the parameter of an arrow function that has no brackets.
fn first_parameters(tree: &Tree) -> Option<Node<'_>> {
    let mut cursor = tree.walk();
    while cursor.node().kind() != "formal_parameters" && cursor.field_name() != Some("parameter") {
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            cursor.goto_parent().then_some(())?;
        }
    }
    Some(cursor.node())
}

fn identifier<'a>(text: &'a str, node: Node<'_>) -> Option<&'a str> {
    let name = text.get(node.start_byte()..text.floor_char_boundary(node.end_byte()));
    name.filter(|_| node.kind() == "identifier")
}

/// The positions of the `helpers` whose names occur in `roots`, or in the text of another such helper.
/// Each is a name and a text, and one with no name always counts.
///
/// It only compares words, so the texts may be GLSL too, and a large library isn't parsed for each
/// kernel. Linking later finds which of these a kernel really uses.
pub fn mentioned_helpers(helpers: &[(Option<&str>, &str)], roots: &[&str]) -> Vec<usize> {
    let (mut words, mut is_mentioned) = (FxHashSet::default(), vec![false; helpers.len()]);
    let mut unread = roots.to_vec();
    while !unread.is_empty() {
        words.extend(unread.drain(..).flat_map(|text| text.split(|it| !is_in_word(it))));
        for (&(name, text), is_mentioned) in helpers.iter().zip(&mut is_mentioned) {
            if !*is_mentioned && name.is_none_or(|it| words.contains(it)) {
                *is_mentioned = true;
                unread.push(text);
            }
        }
    }
    (0..helpers.len()).filter(|&at| is_mentioned[at]).collect()
}
