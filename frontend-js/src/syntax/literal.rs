//! Number and string literals.

use percell_core::Result;
use tree_sitter::Node;

use super::reader::{Reader, children};
use super::{Expression, ExpressionKind};

impl Reader<'_> {
    pub fn number(&self, node: Node<'_>) -> Result<f64> {
        let digits = self.text(node).replace('_', "").to_ascii_lowercase();
        let radix = match digits.as_bytes() {
            [.., b'n'] => return Err(self.refuse(node, "BigInt", "drop the `n`")),
            [b'0', b'x', ..] => 16,
            [b'0', b'o', ..] => 8,
            [b'0', b'b', ..] => 2,
            [b'0', b'0'..=b'9', ..] => {
                let error = self.invalid(node, "a number can't start with a zero");
                return Err(error.with_help("drop the zero, or write `0o` for octal"));
            }
            _ => return digits.parse().map_err(|_| self.invalid(node, "this is not a number")),
        };
        // The first 120 bits or so, and whether any later one is set, round as the whole does.
        let (mut leading, mut scale) = (0u128, 1.0);
        for digit in digits[2..].chars().filter_map(|it| it.to_digit(radix)) {
            if leading >> 120 == 0 {
                leading = leading * u128::from(radix) + u128::from(digit);
            } else {
                leading |= u128::from(digit != 0);
                scale *= f64::from(radix);
            }
        }
        Ok(leading as f64 * scale)
    }

    /// The characters of a string.
    pub fn string(&mut self, node: Node<'_>) -> Result<String> {
        let text: String =
            children(node).into_iter().map(|it| self.piece(it)).collect::<Result<_>>()?;
        self.mentions.properties.insert(text.clone());
        Ok(text)
    }

    pub fn template(&mut self, node: Node<'_>) -> Result<ExpressionKind> {
        let parts = children(node);
        if parts.iter().all(|it| it.kind() != "template_substitution") {
            return Ok(ExpressionKind::String(self.string(node)?.into()));
        }
        let piece = |it: Node<'_>| match it.kind() {
            "template_substitution" => self.expression(self.inner(it)?),
            _ => Ok(Expression {
                kind: ExpressionKind::String(self.piece(it)?.into()),
                span: self.span(it),
            }),
        };
        parts.into_iter().map(piece).collect::<Result<_>>().map(ExpressionKind::Template)
    }

    /// The characters of an escape, or of a run without any.
    fn piece(&self, node: Node<'_>) -> Result<String> {
        let text = self.text(node);
        let Some(escaped) = text.strip_prefix('\\') else { return Ok(text.replace("\r\n", "\n")) };
        let simple =
            ["0", "b", "t", "n", "v", "f", "r"].iter().zip("\0\u{8}\t\n\u{b}\u{c}\r".chars());
        let character = match escaped.as_bytes() {
            _ if let Some((_, it)) = simple.into_iter().find(|it| *it.0 == escaped) => Some(it),
            [b'\r' | b'\n', ..] => return Ok(String::new()),
            [b'x' | b'u', ..] => u32::from_str_radix(escaped[1..].trim_matches(['{', '}']), 16)
                .ok()
                .and_then(char::from_u32),
            _ => escaped.chars().next().filter(|it| !it.is_ascii_digit()),
        };
        let refusal = || self.refuse(node, "this escape", "write the character itself");
        character.map(String::from).ok_or_else(refusal)
    }
}
