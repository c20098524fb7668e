//! Runs tree-sitter, on text that its grammar reads as JavaScript does.

use std::cell::Cell;
use std::ops::ControlFlow;

use percell_core::{Error, ErrorKind, Result};
use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

/// The source, with whatever would mislead the grammar's scanner replaced by text of the same
/// length. The scanner knows only ASCII spaces, doesn't end a line at a lone CR, and takes `in1`
/// for the operator `in`. Names are read from the original.
pub fn plain(source: &str) -> String {
    let mut plain = String::with_capacity(source.len());
    for (at, character) in source.char_indices() {
        let rest = &source[at..];
        match character {
            '\r' if !rest.starts_with("\r\n") => plain.push('\n'),
            '\u{2028}' | '\u{2029}' => plain.push_str("\n  "),
            'i' if is_more_than_an_operator(rest) => plain.push('j'),
            '#' | '!' if at < 2 && source.starts_with("#!") => plain.push('/'),
            _ if is_wide_space(character) => plain.push_str(&"   "[..character.len_utf8()]),
            _ => plain.push(character),
        }
    }
    plain
}

/// Whether a text starts with `in` or `instanceof`, and a part of a name that is no ASCII letter.
fn is_more_than_an_operator(text: &str) -> bool {
    let goes_on = |it: char| match it.is_ascii() {
        true => it.is_ascii_digit() || it == '_' || it == '$',
        false => !is_wide_space(it),
    };
    let rest = text.strip_prefix("instanceof").or_else(|| text.strip_prefix("in"));
    rest.is_some_and(|it| it.starts_with(goes_on))
}

/// The grammar's spaces beyond ASCII, which text from a web page often has.
pub fn is_wide_space(character: char) -> bool {
    match character {
        '\u{feff}' | '\u{200b}' | '\u{2060}' => true,
        _ => character >= '\u{a0}' && character.is_whitespace(),
    }
}

/// The tree of a [`plain`] text, or of as much of it as shows its first error.
pub fn tree(text: &str) -> Result<Tree> {
    /// How much is read at a time, and how much after an error: only the first is reported, and
    /// recovering from them is slow.
    const CHUNK: usize = 2000;
    /// The scanner goes over valid text a few times, but to the end for each `/*` that isn't closed.
    const MAX_READINGS: usize = 64;

    let broken = || Error::new(ErrorKind::Internal, "the JavaScript parser did not finish");
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_javascript::LANGUAGE.into()).map_err(|_| broken())?;
    let (end, mut allowance) = (Cell::new(text.len()), MAX_READINGS * text.len().max(1 << 16));
    let chunk_end = |start: usize| text.ceil_char_boundary(start + CHUNK).min(end.get());
    let mut watch = |state: &ParseState| {
        if state.has_error() {
            end.set(chunk_end(state.current_byte_offset()));
        }
        ControlFlow::Continue(())
    };
    let mut read = |at: usize, _| {
        let chunk = text.as_bytes().get(at..chunk_end(at)).unwrap_or_default();
        allowance = allowance.saturating_sub(chunk.len());
        if allowance == 0 { &[] } else { chunk }
    };
    let options = ParseOptions::new().progress_callback(&mut watch);
    let tree = parser.parse_with_options(&mut read, None, Some(options)).ok_or_else(broken)?;
    if allowance == 0 {
        return Err(Error::new(ErrorKind::Limit, "the source takes too long to parse")
            .with_help("look for a `/*`, a quote or a bracket that isn't closed"));
    }
    if end.get() < text.len() && !tree.root_node().has_error() { Err(broken()) } else { Ok(tree) }
}
