//! Turns TypeScript into JavaScript, by edits that leave all else where it was. Types aren't checked.

mod classes;
mod enums;
mod links;
mod types;

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow};
use oxc_allocator::Allocator;
use oxc_ast_visit::Visit;
use oxc_parser::Parser;
use oxc_span::{SourceType, Span};
use percell::javascript::SourceFile;
use percell::{Error, ErrorKind};

use super::edits::Edits;

/// The parser recurses without a limit, and a text can nest once for each of its signs.
const STACK_BYTES_PER_SIGN: usize = 16 << 10;
const MIN_STACK_BYTES: usize = 16 << 20;

pub fn to_javascript(name: &str, text: &str) -> Result<Edits> {
    let signs = text.split(|it: char| !it.is_alphanumeric()).count();
    let stack = MIN_STACK_BYTES.saturating_add(signs.saturating_mul(STACK_BYTES_PER_SIGN));
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack);
        let thread = thread.spawn_scoped(scope, || translate(text));
        let translated = thread.with_context(|| format!("{name} is too long to read"))?.join();
        let translated =
            translated.map_err(|_| anyhow!("the TypeScript parser failed on {name}"))?;
        translated.map_err(|(error, span)| {
            let file = SourceFile::new(name, text);
            error.at(file.span(span.start as usize..span.end as usize)).located(&file).into()
        })
    })
}

/// An error, and its place.
type Fault = (Error, Span);

fn translate(text: &str) -> Result<Edits, Fault> {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, SourceType::ts()).parse();
    for (at, diagnostic) in parsed.diagnostics.iter().enumerate() {
        let span = diagnostic.labels.first().map(|it| it.span()).unwrap_or_default();
        // A kernel's file may be one function with no name.
        let before = text.get(..span.start as usize).unwrap_or_default();
        if !before.trim_end().ends_with("function")
            || (parsed.panicked && at + 1 == parsed.diagnostics.len())
        {
            let message = format!("syntax error: {}", diagnostic.message);
            return Err((Error::new(ErrorKind::Syntax, message), span));
        }
    }
    let mut translator = Translator { text, ..Default::default() };
    translator.visit_program(&parsed.program);
    translator.drop_unused_imports(&parsed.program);
    translator.fault.map_or(Ok(translator.edits), Err)
}

#[derive(Default)]
struct Translator<'a> {
    text: &'a str,
    edits: Edits,
    /// The names that are used as values, in any scope.
    used: HashSet<&'a str>,
    fault: Option<Fault>,
}

impl Translator<'_> {
    fn remove(&mut self, span: Span) {
        self.edits.remove(span.start, span.end);
    }

    /// Puts an empty statement in a statement's place, or in a class member's.
    fn remove_statement(&mut self, span: Span) {
        self.edits.replace(span.start, span.end, ";");
    }

    /// The first byte from `at` on that is no space or comment.
    fn next_token(&self, at: u32) -> u32 {
        let mut rest = self.text.get(at as usize..).unwrap_or_default().trim_start();
        while let Some(end) = [("//", "\n"), ("/*", "*/")].iter().find(|it| rest.starts_with(it.0))
        {
            rest = rest[2..].split_once(end.1).unwrap_or_default().1.trim_start();
        }
        (self.text.len() - rest.len()) as u32
    }

    /// Removes the next token from `at` on, if it is one of these signs.
    fn remove_sign(&mut self, at: u32, signs: &[u8]) {
        let at = self.next_token(at);
        if self.text.as_bytes().get(at as usize).is_some_and(|it| signs.contains(it)) {
            self.edits.remove(at, at + 1);
        }
    }

    /// Removes an element of a list, and the comma after it.
    fn remove_listed(&mut self, span: Span) {
        self.remove(span);
        self.remove_sign(span.end, b",");
    }

    /// Removes the words that only TypeScript has, from among those between two places.
    fn remove_modifiers(&mut self, mut at: u32, end: u32) {
        const MODIFIERS: [&str; 6] =
            ["abstract", "override", "private", "protected", "public", "readonly"];
        while let Some(rest) = self.text.get(at as usize..end as usize)
            && let Some(word) = rest.split(|it: char| !it.is_ascii_lowercase()).next()
            && !word.is_empty()
        {
            let after = at + word.len() as u32;
            if MODIFIERS.contains(&word) {
                self.edits.remove(at, after);
            }
            at = self.next_token(after);
        }
    }

    fn refuse(&mut self, span: Span, what: &str, help: &str) {
        let error = Error::new(ErrorKind::Kernel, format!("a kernel can't use {what}"));
        self.fault.get_or_insert((error.with_help(help), span));
    }
}
