//! Operators, and the conversions that they apply.

use percell_signature::View;

use super::checks::ROW_AS_NUMBER;
use super::value::{Primitive, ValuePart};
use super::{Evaluator, Flow, Object, Value};
use crate::graph::{Binary, Leaf, Node, Op, Unary};
use crate::syntax::{Expression, ExpressionKind, Infix, Prefix};

/// A value, and how it was written.
type Operand<'v> = (&'v Value, &'v Expression);

fn says_undefined(expression: &Expression) -> bool {
    matches!(expression.kind, ExpressionKind::Undefined | ExpressionKind::Unary(Prefix::Void, _))
}

impl<'a> Evaluator<'a, '_> {
    pub fn number_of(&mut self, value: &Value) -> Flow<Node> {
        self.require_present(value);
        self.check_defined(value);
        let mut number = self.primitive_number(value);
        for reference in &value.references {
            let flat = match self.object(reference.object) {
                Object::Row { array, depth }
                    if depth > 0
                        && matches!(self.observer.exact_type(array).view, View::Vectors(_)) =>
                {
                    let help = "it is a kernel's result, whose cells are arrays: index it down to a component";
                    return self.refuse("a whole vector is used as a number", help);
                }
                Object::Row { array, depth: 1 } if self.can_flatten(array) => {
                    self.graph.compute(Op::Load(array, reference.indices.clone()))
                }
                object => {
                    let help = match object.description() {
                        "a function" => "call it",
                        "an array" => "index it to get an element",
                        "a string" => "a kernel can only compare strings, with `===`",
                        _ => "use one of its properties",
                    };
                    let message = format!("{} is used as a number", object.description());
                    return Err(self.mistyped(value, message, help).into());
                }
            };
            let chosen = self.refers_to(value, reference.object);
            self.forbid(chosen, ROW_AS_NUMBER);
            number = self.graph.select(chosen, flat, number);
        }
        Ok(number)
    }

    /// Whether a row of this array stands for an element of the flattened one, as in GPU.js.
    pub fn can_flatten(&self, array: usize) -> bool {
        array < self.observer.arguments().end && !self.observer.array(array).ty.is_image()
    }

    pub fn truthy(&mut self, value: &Value) -> Node {
        let number = value.part(ValuePart::Number, &mut self.graph);
        let (reference, nonzero) =
            (self.is_reference(value), self.graph.unary(Unary::Truthy, number));
        let mut reference = self.unless_missing(reference, value);
        if self.may_be(value, Object::is_string) {
            let (is_string, which) = (self.is_string(value), self.which_string(value));
            let has_characters = self.graph.unary(Unary::Truthy, which);
            reference = self.graph.select(is_string, has_characters, reference);
        }
        self.graph.either(reference, nonzero)
    }

    /// Whether a condition holds, and a value is no missing row.
    pub fn unless_missing(&mut self, holds: Node, value: &Value) -> Node {
        let missing = self.is_missing_row(value);
        let there = self.graph.not(missing);
        self.graph.both(holds, there)
    }

    /// Whether a value is a row or an object that is out of range, which JavaScript has as `undefined`.
    fn is_missing_row(&mut self, value: &Value) -> Node {
        let mut missing = self.graph.boolean(false);
        for reference in &value.references {
            let array = match self.object(reference.object) {
                Object::Row { array, .. } => array,
                Object::Outside(it) if let Some((array, _)) = it.rows() => array,
                _ => continue,
            };
            let chosen = self.refers_to(value, reference.object);
            let graph = &mut self.graph;
            for (dimension, &index) in reference.indices.iter().enumerate() {
                let length = graph.leaf(Leaf::Length(array, dimension as u8));
                let inside = graph.is_inside(index, length);
                let outside = graph.not(inside);
                let outside = graph.both(chosen, outside);
                missing = graph.either(missing, outside);
            }
        }
        missing
    }

    pub fn is_undefined(&mut self, value: &Value) -> Node {
        let (missing, undefined) =
            (self.is_missing_row(value), self.is(value, Primitive::Undefined));
        self.graph.either(missing, undefined)
    }

    pub fn is_nullish(&mut self, value: &Value) -> Node {
        let (undefined, null) = (self.is_undefined(value), self.is(value, Primitive::Null));
        self.graph.either(undefined, null)
    }

    pub fn prefix(&mut self, prefix: Prefix, operand: &'a Expression) -> Flow {
        let number = match prefix {
            Prefix::Void => return self.expression(operand).map(|_| self.undefined()),
            Prefix::TypeOf => return self.expression(operand).map(|it| self.type_of(&it)),
            Prefix::Not => {
                let truthy = self.condition(operand)?;
                let falsy = self.graph.not(truthy);
                return Ok(self.boolean(falsy));
            }
            Prefix::Plus => self.numeric(operand)?,
            Prefix::Minus if let ExpressionKind::Number(literal) = operand.kind => {
                self.graph.number(-literal)
            }
            Prefix::Minus => self.numeric(operand).map(|it| self.graph.unary(Unary::Negate, it))?,
            Prefix::Complement => {
                self.numeric(operand).map(|it| self.graph.with(it, Binary::Xor, -1))?
            }
        };
        Ok(self.number(number))
    }

    pub fn chain(&mut self, first: &'a Expression, links: &'a [(Infix, Expression)]) -> Flow {
        let (mut value, mut written) = (self.expression(first)?, first);
        let whole = self.graph.span;
        for (operator, right) in links {
            // A tool's helper keeps the place of its call.
            if whole.start <= first.span.start && right.span.end <= whole.end {
                self.graph.span = first.span.to(right.span);
            }
            value = match *operator {
                Infix::Equal { strict, negated } => {
                    let other = self.expression(right)?;
                    let equal = self.equal((&value, written), (&other, right), strict)?;
                    let holds = if negated { self.graph.not(equal) } else { equal };
                    self.boolean(holds)
                }
                Infix::In | Infix::InstanceOf => {
                    let other = self.expression(right)?;
                    let holds = match operator {
                        Infix::In => self.has_property(&value, &other)?,
                        _ => self.instance_of(&value, &other)?,
                    };
                    self.boolean(holds)
                }
                _ => self.infix(value, *operator, right, |_, value| Ok(value))?,
            };
            written = if *operator == Infix::Comma { right } else { first };
        }
        Ok(value)
    }

    /// Applies an operator other than equality, and passes the result through `then`, unless the
    /// operator short-circuits.
    pub fn infix(
        &mut self,
        mut left: Value,
        operator: Infix,
        right: &'a Expression,
        then: impl FnOnce(&mut Self, Value) -> Flow,
    ) -> Flow {
        let goes_on = match operator {
            Infix::Comma => self.graph.boolean(true),
            Infix::And => self.truthy(&left),
            Infix::Or => {
                let truthy = self.truthy(&left);
                self.graph.not(truthy)
            }
            Infix::Coalesce => self.is_nullish(&left),
            _ => {
                let value = self.arithmetic(&left, operator, right)?;
                return then(self, value);
            }
        };
        // `&&` gives its left operand only if that is falsy, so it is then no object, or a missing row.
        if operator == Infix::And {
            left.references.retain(|it| self.objects[it.object.0].is_string());
        }
        if matches!(operator, Infix::Or | Infix::Coalesce) {
            left = self.present(left);
        }
        // A test such as `x != null && typeof x == 'object'` may be decided by its right operand alone.
        let decisive = self.graph.boolean(operator == Infix::Or);
        let (decisive, mut is_decided) = (self.boolean(decisive), false);
        let is_test = matches!(operator, Infix::And | Infix::Or) && left.tag == decisive.tag;
        let value = self.only_if(goes_on, left, |this| {
            let value = this.expression(right)?;
            is_decided = is_test && value == decisive;
            then(this, value)
        })?;
        Ok(if is_decided { decisive } else { value })
    }

    fn arithmetic(&mut self, left: &Value, operator: Infix, right: &'a Expression) -> Flow {
        if let (Infix::Numeric(Binary::Add), Some(first)) = (operator, self.known_string(left)) {
            let second = self.expression(right)?;
            if let Some(second) = self.known_string(&second) {
                return Ok(self.string(&format!("{first}{second}")));
            }
        }
        let (a, b) = (self.number_of(left)?, self.numeric(right)?);
        let (op, a, b) = match operator {
            Infix::Numeric(op) => (op, a, b),
            Infix::Greater => (Binary::Less, b, a),
            Infix::GreaterOrEqual => (Binary::LessOrEqual, b, a),
            _ => {
                let power = self.graph.power(a, b);
                return Ok(self.number(power));
            }
        };
        let result = self.graph.binary(op, a, b);
        Ok(if op.is_comparison() { self.boolean(result) } else { self.number(result) })
    }

    /// `===` or `==`. An unassigned value equals both the word `undefined` and the 0 it stands for.
    pub fn equal(&mut self, a: Operand<'_>, b: Operand<'_>, strict: bool) -> Flow<Node> {
        for ((value, _), (_, other)) in [(a, b), (b, a)] {
            let null = matches!(other.kind, ExpressionKind::Null);
            if null || says_undefined(other) {
                return Ok(match (strict, null) {
                    (true, true) => self.is(value, Primitive::Null),
                    (true, false) => self.is_undefined(value),
                    (false, _) => self.is_nullish(value),
                });
            }
        }
        self.same(a.0, b.0, strict)
    }

    /// [`Self::equal`], however the values were written.
    pub fn same(&mut self, a: &Value, b: &Value, strict: bool) -> Flow<Node> {
        let (mut a, mut b) = match a.references.is_empty() || b.references.is_empty() {
            true => (a.clone(), b.clone()),
            false => {
                let are_local = [a, b]
                    .iter()
                    .all(|it| it.references.iter().any(|it| it.object >= self.first_local));
                a.references
                    .iter()
                    .chain(&b.references)
                    .filter(|_| are_local)
                    .for_each(|it| self.touch(it.object));
                (self.identified(a), self.identified(b))
            }
        };
        if a.references.is_empty() != b.references.is_empty() {
            for side in [&mut a, &mut b] {
                let rows = self.may_be(side, |it| matches!(*it, Object::Row { array, .. } if array < self.observer.arguments().end));
                if rows || (!strict && !side.references.is_empty()) {
                    *side = self.number_of(side).map(|it| self.number(it))?;
                }
            }
        }

        // Kinds whose tags are at most this are compared as numbers.
        let numeric = if strict { Primitive::Undefined } else { Primitive::Boolean };
        let [kind_a, kind_b] =
            [&a, &b].map(|it| self.graph.with(it.tag, Binary::Max, numeric as u32));
        let mut equal = self.graph.binary(Binary::Equal, kind_a, kind_b);
        let indices =
            a.parts().map(|(part, _)| part).filter(|it| matches!(it, ValuePart::Index(..)));
        for part in indices.chain([ValuePart::Number]) {
            let [x, y] = [&a, &b].map(|it| it.part(part, &mut self.graph));
            let same = self.graph.binary(Binary::Equal, x, y);
            equal = self.graph.both(equal, same);
        }
        for (one, other) in [(&a, &b), (&b, &a)] {
            let is_strict = self.is_strict_undefined(one);
            if self.graph.constant(is_strict) != Some(0.0) {
                let matches =
                    if strict { self.is_undefined(other) } else { self.is_nullish(other) };
                equal = self.graph.select(is_strict, matches, equal);
            }
        }
        self.check_equality(equal, [&a, &b]);
        Ok(equal)
    }
}
