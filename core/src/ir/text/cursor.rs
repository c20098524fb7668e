//! Cuts the text of a module into tokens: words, strings and punctuation. `;` starts a comment.

use crate::{Error, ErrorKind, Result, SourceFile, Span};

pub struct Cursor<'a> {
    file: &'a SourceFile,
    /// The next token, which is empty at the end of the text.
    pub token: &'a str,
    /// Where that token starts.
    position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a SourceFile) -> Self {
        let mut cursor = Self { file, token: "", position: 0 };
        cursor.advance();
        cursor
    }

    pub fn advance(&mut self) {
        let text = self.file.text();
        let mut rest = text[self.position + self.token.len()..].trim_start();
        while rest.starts_with(';') {
            rest = rest.split_once('\n').map_or("", |it| it.1).trim_start();
        }
        (self.token, self.position) = (&rest[..token_length(rest)], text.len() - rest.len());
    }

    /// The span of the next token.
    pub fn span(&self) -> Span {
        self.file.span(self.position..self.position + self.token.len())
    }

    /// Takes the next token if it is this one.
    pub fn eat(&mut self, token: &str) -> bool {
        self.accept(|it| (it == token).then_some(())).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Takes the next token if `read` makes something of it.
    pub fn accept<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        read(self.token).inspect(|_| self.advance())
    }

    /// Takes the next token, which must be `what`.
    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.accept(read).ok_or_else(|| self.expected(what))
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.take("a number that fits", |it| it.parse().ok())
    }

    pub fn string(&mut self) -> Result<String> {
        self.take("a string", |token| {
            let (mut letters, mut text) = (token.strip_prefix('"')?.chars(), String::new());
            loop {
                text.push(match letters.next()? {
                    '"' => return Some(text),
                    '\\' => letters.next().map(|it| if it == 'n' { '\n' } else { it })?,
                    letter => letter,
                });
            }
        })
    }

    pub fn expected(&self, what: &str) -> Error {
        let found =
            if self.token.is_empty() { "the end".into() } else { format!("`{}`", self.token) };
        self.error(self.span(), format!("expected {what}, found {found}"))
    }

    pub fn error(&self, span: Span, message: String) -> Error {
        Error::new(ErrorKind::Syntax, message).at(span).located(self.file)
    }
}

fn token_length(text: &str) -> usize {
    let is_in_word = |it: char| it.is_ascii_alphanumeric() || "%_.-".contains(it);
    match text.chars().next() {
        None => 0,
        Some('-') if text.starts_with("->") => 2,
        Some('"') => {
            let mut at = 1;
            while let Some(&byte) = text.as_bytes().get(at) {
                at += if byte == b'\\' { 2 } else { 1 };
                if byte == b'"' {
                    break;
                }
            }
            at.min(text.len())
        }
        Some(first) if is_in_word(first) => text.find(|it| !is_in_word(it)).unwrap_or(text.len()),
        Some(first) => first.len_utf8(),
    }
}
