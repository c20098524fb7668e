//! Tells whether a syntax error is likely to be TypeScript's syntax.

use percell_core::Error;
use tree_sitter::Node;

use super::reader::Reader;

/// How far around an error it looks, if the lines are that long.
const REACH: usize = 1000;

const PRIMITIVES: [&str; 6] = ["number", "string", "boolean", "void", "any", "unknown"];
/// The words that a name follows only in TypeScript.
const INTRODUCERS: &str = "abstract declare enum implements interface namespace private protected public readonly satisfies type";

impl Reader<'_> {
    /// A tree's syntax `error`, which names TypeScript if the lines around it seem to have some.
    pub fn explained(&self, error: Error, mut node: Node<'_>) -> Error {
        while !node.is_error()
            && let Some(child) = node.children(&mut node.walk()).find(Node::has_error)
        {
            node = child;
        }
        explain(error, self.text, node.byte_range())
    }
}

fn explain(error: Error, text: &str, bytes: std::ops::Range<usize>) -> Error {
    let at = |byte: usize| text.floor_char_boundary(byte);
    let (start, end) = (at(bytes.start), at(bytes.end.min(bytes.start + REACH)));
    let before =
        text[at(start.saturating_sub(REACH))..start].rsplit('\n').next().unwrap_or_default();
    let after = text[end..at(end + REACH)].split('\n').next().unwrap_or_default();
    if !text[start - before.len()..end + after.len()].lines().any(has_types) {
        return error;
    }
    let message = format!("{}: this looks like TypeScript", error.message());
    error.with_message(message).with_help(
        "compile it to JavaScript first; the `percell` program does so for a file that is named `.ts`",
    )
}

fn is_word(token: &str) -> bool {
    token.starts_with(|it: char| it.is_alphabetic() || it == '_' || it == '$')
}

/// Words and single signs, without strings and a comment at the end.
fn tokens(line: &str) -> Vec<&str> {
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next()
        && !["//", "/*", "* "]
            .iter()
            .any(|it| rest.starts_with(it) && (*it != "* " || tokens.is_empty()))
    {
        let length = match first {
            '"' | '\'' | '`' => rest[1..].find(first).map_or(rest.len(), |it| it + 2),
            _ if is_in_word(first) => rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

fn has_types(line: &str) -> bool {
    let tokens = tokens(line);
    let is_link = matches!(tokens[..], ["import" | "export", "{" | "*", ..]);
    let may_choose = tokens.iter().any(|&it| it == "?" || it == "case");
    (0..tokens.len()).any(|at| match tokens[at..] {
        [":", name, ..] if PRIMITIVES.contains(&name) => true,
        ["let" | "const" | "var" | "(", name, ":", ..] | [name, "?", ":", ..] => is_word(name),
        [name, ":", ty, ref rest @ ..] if is_word(name) && ty.starts_with(char::is_uppercase) => {
            let is_in_object = tokens[..at].contains(&"{");
            !may_choose && !is_in_object && rest.first().is_none_or(|it| ",;)[<=".contains(it))
        }
        [")", ":", ..] => !may_choose,
        ["import", "type", next, ..] => next != "from" && next != ",",
        ["function" | "class", _, "<", ..] | ["function", "<", ..] => true,
        [value, "!", "." | ";" | ")" | ",", ..] => is_word(value) || value == "]" || value == ")",
        [_, "as", name, ..] => is_word(name) && !is_link,
        [first, name, ..] if INTRODUCERS.split(' ').any(|it| it == first) => {
            is_word(name) && !["in", "of", "instanceof"].contains(&name)
        }
        _ => false,
    })
}
