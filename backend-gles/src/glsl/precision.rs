//! Gives every operation an operand that is `highp`.
//!
//! An operation takes its precision from its operands, and a shift from its left one. Literals and
//! booleans have none, and Adreno then computes in 16 bits: `(c ? 1 : 0) << 15` is -32768. A variable
//! has the shader's default precision, so such an operand is given one.

use percell_core::ir::*;

use super::expression::Expression;
use super::{Writer, type_name};

impl Writer<'_> {
    fn is_literal(&self, value: Value) -> bool {
        self.module.constant(value).is_some() || self.module.is_undefined(value)
    }

    /// Whether a value is a number that is computed from literals and booleans alone.
    pub(super) fn lacks_precision(&self, value: Value, op: &Op) -> bool {
        let is_bool = |it| self.module.ty(it) == Type::Bool;
        !is_bool(value) && op.operands().into_iter().all(|it| is_bool(it) || self.is_literal(it))
    }

    /// A number, in a variable if it is a literal.
    pub(super) fn precise(&mut self, value: Value) -> Expression {
        let number = self.value(value);
        if !self.is_literal(value) {
            return number;
        }
        Expression::atom(self.variable("v", type_name(self.module.ty(value)), &number.to_string()))
    }
}
