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
}
