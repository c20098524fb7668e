//! Values and operations.

use std::fmt;

use percell_core::ir::*;

use super::{Writer, type_name};
use crate::uniform::Uniform;

#[derive(Clone, Debug)]
pub struct Expression {
    text: String,
    /// Whether it needs parentheses as an operand.
    is_compound: bool,
}

impl Expression {
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_compound: false }
    }

    pub fn compound(text: String) -> Self {
        Self { text, is_compound: true }
    }

    pub fn constant(scalar: Scalar) -> Self {
        let text = literal(scalar).expect("a float that has no literal is opaque");
        Self { is_compound: text.starts_with('-') || text.contains(' '), text }
    }

    pub fn operand(&self) -> String {
        if self.is_compound { format!("({self})") } else { self.text.clone() }
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn mentions(&self, variable: &str) -> bool {
        self.text.split(|it: char| !it.is_ascii_alphanumeric()).any(|word| word == variable)
    }

    fn infix(a: &Self, operator: &str, b: &Self) -> Self {
        Self::compound(format!("{} {operator} {}", a.operand(), b.operand()))
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A constant's literal, unless it is a float that has none.
pub fn literal(scalar: Scalar) -> Option<String> {
    Some(match scalar {
        // The literal 2147483648 overflows, and some compilers refuse that.
        Scalar::I32(i32::MIN) => "-2147483647 - 1".to_owned(),
        Scalar::F32(it) if !it.is_finite() || it.to_bits() == 1 << 31 => return None,
        // Firefox reads a literal as infinite if its digits pass the greatest float, and as 0 below 1e-37.
        Scalar::F32(it) if it.abs() == f32::MAX => scalar.to_string().replace("235e", "234e"),
        Scalar::F32(it) if it != 0.0 && it.abs() < 2e-37 => {
            format!("{} * {}", Scalar::F32(it * 2f32.powi(64)), Scalar::F32(2f32.powi(-64)))
        }
        _ => scalar.to_string(),
    })
}

impl Writer<'_> {
    pub(super) fn value(&mut self, value: Value) -> Expression {
        let Definition::Ambient(ambient) = *self.module.definition(value) else {
            return self.values[value.index()].clone().expect("it is computed before it is used");
        };
        Expression::atom(match (ambient, ambient.quantity()) {
            (Ambient::Constant(scalar), _) => return Expression::constant(scalar),
            (Ambient::Opaque(scalar), _) => self.opaque(scalar),
            (Ambient::Undefined(ty), _) => Scalar::of(ty, 0.0).to_string(),
            (_, Some((Quantity::Cell(axis), part))) => {
                let vector = match part {
                    None | Some(Part::Whole) => self.position(),
                    Some(Part::High) => "cellHigh",
                    Some(_) => "cellLow",
                };
                format!("{vector}.{}", ["x", "y", "z"][axis as usize])
            }
            (_, Some((quantity, part))) => self.uniform(Uniform::Quantity(quantity, part)),
            _ => unasked(),
        })
    }

    pub(super) fn op(&mut self, value: Value) -> Expression {
        match *self.module.op(value).expect("the module is valid") {
            Op::Unary(op, a) => self.unary(op, a),
            Op::Binary(op, a, b) => self.binary(op, a, b),
            Op::Compare(op, a, b) => self.compare(op, a, b),
            Op::Select(test, a, b) => {
                let [test, a, b] = [test, a, b].map(|it| self.value(it).operand());
                Expression::compound(format!("{test} ? {a} : {b}"))
            }
            // Adreno 5xx and 6xx shift `uint(a)` as if it still had a sign, but not once it is cast again.
            Op::Bitcast(Type::U32, a) if self.module.ty(a) == Type::I32 => {
                Expression::atom(format!("uint(uint({}))", self.value(a)))
            }
            Op::Convert(to, a) => self.call(type_name(to), &[a]),
            Op::Bitcast(to, a) => {
                let function = match (self.module.ty(a), to) {
                    (Type::F32, Type::I32) => "floatBitsToInt",
                    (Type::F32, _) => "floatBitsToUint",
                    (Type::I32, Type::F32) => "intBitsToFloat",
                    (_, Type::F32) => "uintBitsToFloat",
                    _ => type_name(to),
                };
                self.call(function, &[a])
            }
            Op::Load(id, ref at) | Op::LoadPart(_, id, ref at) => self.load(value, id, at),
            Op::LoadTable(table, index) => self.load_table(table, index),
            Op::LoadLocal(local, index) => self.load_local(local, index),
            Op::Call(Intrinsic::Native { function, component, .. }, ref operands) => {
                self.call_native(value, function, component, operands)
            }
            Op::Call(..) => unreachable!("`check_prepared` refuses intrinsics"),
            _ => unasked(),
        }
    }

    pub(super) fn call(&mut self, function: &str, arguments: &[Value]) -> Expression {
        let arguments: Vec<_> = arguments.iter().map(|&it| self.value(it).text).collect();
        Expression::atom(format!("{function}({})", arguments.join(", ")))
    }

    fn unary(&mut self, op: Unary, a: Value) -> Expression {
        let operand = self.value(a).operand();
        let prefix = |it| Expression { text: format!("{it}{operand}"), is_compound: it == '-' };
        let function = match op {
            Unary::Negate => return prefix('-'),
            Unary::Not if self.module.ty(a) == Type::Bool => return prefix('!'),
            Unary::Not => return prefix('~'),
            Unary::Abs => "abs",
            Unary::Floor => "floor",
            Unary::Ceil => "ceil",
            Unary::Trunc => "trunc",
            Unary::Sqrt => "sqrt",
            Unary::IsNan => unreachable!("`float_barriers` expands it"),
        };
        self.call(function, &[a])
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Expression {
        use Binary::*;
        let logical = self.module.ty(a) == Type::Bool;
        let operator = match op {
            Min => return self.call("min", &[a, b]),
            Max => return self.call("max", &[a, b]),
            And if logical => "&&",
            Or if logical => "||",
            Xor if logical => "^^",
            Add => "+",
            Subtract => "-",
            Multiply => "*",
            Divide => "/",
            Remainder => "%",
            And => "&",
            Or => "|",
            Xor => "^",
            ShiftLeft => return Expression::infix(&self.precise(a), "<<", &self.value(b)),
            ShiftRight => return Expression::infix(&self.precise(a), ">>", &self.value(b)),
        };
        Expression::infix(&self.value(a), operator, &self.value(b))
    }

    fn compare(&mut self, op: Comparison, a: Value, b: Value) -> Expression {
        let operator = match op {
            Comparison::Equal => "==",
            Comparison::NotEqual => "!=",
            Comparison::Less => "<",
            Comparison::LessOrEqual => "<=",
        };
        Expression::infix(&self.value(a), operator, &self.value(b))
    }
}
