//! Number literals.

use percell_core::Result;
use tree_sitter::Node;

use super::reader::Reader;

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
        // One rounding, where it fits; beyond that the number is past `f32` anyway.
        Ok(u128::from_str_radix(&digits[2..], radix).map_or(f64::INFINITY, |it| it as f64))
    }
}
