//! Splits GLSL into words and marks. The driver judges whether they make sense.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token<'a> {
    pub text: &'a str,
    /// The position of its first byte.
    pub at: usize,
    /// Whether it is on a line for the preprocessor.
    pub in_directive: bool,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
    }
}

/// The text with nothing in its comments but line breaks, as some drivers take only ASCII there.
/// `None` if a comment is never closed.
pub fn without_comments(mut text: &str) -> Option<String> {
    let mut kept = String::new();
    text = text.trim_start_matches('\u{feff}');
    while let Some(slash) = text.find('/') {
        kept += &text[..slash];
        text = &text[slash..];
        if text.starts_with("//") {
            text = &text[text.find(['\n', '\r']).unwrap_or(text.len())..];
        } else if let Some(inside) = text.strip_prefix("/*") {
            let (comment, after) = inside.split_once("*/")?;
            kept += " ";
            kept.extend(comment.matches('\n'));
            text = after;
        } else {
            kept += "/";
            text = &text[1..];
        }
    }
    Some(kept + text)
}

/// The tokens of a text that has no comments.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let in_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let (mut tokens, mut at, mut in_directive) = (Vec::<Token<'_>>::new(), 0, false);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let length = match first {
            '0'..='9' => rest.find(|it| !in_word(it) && it != '.'),
            _ if in_word(first) => rest.find(|it| !in_word(it)),
            _ => Some(first.len_utf8()),
        };
        let length = length.unwrap_or(rest.len());
        match first {
            '#' => in_directive = true,
            '\n' => in_directive &= text[..at].trim_end_matches('\r').ends_with('\\'),
            _ => {}
        }
        if !first.is_whitespace() {
            tokens.push(Token { text: &rest[..length], at, in_directive });
        }
        at += length;
    }
    tokens
}
