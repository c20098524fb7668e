//! The built-in functions.

use percell_core::ir::Intrinsic;
use percell_signature::ArrayKind;

use super::value::Primitive;
use super::{Evaluator, Flow, Value};
use crate::builtins::{Builtin, Function, MAX_SAFE_INTEGER, NumberTest};
use crate::graph::Binary::{self, *};
use crate::graph::{Graph, Node, Unary};

/// How many arguments a function needs, unless it takes any number.
pub fn arity(function: Function) -> Option<usize> {
    Some(match function {
        Function::Binary(Min | Max) | Function::Library(Intrinsic::Hypot) => return None,
        Function::Color | Function::Of(_) | Function::Log => return None,
        Function::Library(Intrinsic::Random) => 0,
        Function::Binary(_) | Function::Library(Intrinsic::Atan2 | Intrinsic::Pow) => 2,
        Function::Mod | Function::Step => 2,
        Function::Clamp | Function::Mix | Function::Smoothstep => 3,
        _ => 1,
    })
}

impl Evaluator<'_, '_> {
    pub fn call_builtin(&mut self, function: Function, arguments: &[Value]) -> Flow {
        let needed = arity(function).unwrap_or(arguments.len());
        let Some(used) = arguments.get(..needed) else {
            let message =
                format!("this function takes {needed} argument(s), and gets {}", arguments.len());
            return self.refuse(message, "pass the missing ones");
        };
        match function {
            Function::Color => return self.color(arguments),
            Function::From(kind) => return self.array_from(kind, &arguments[0], arguments.get(1)),
            Function::Of(kind) => return self.new_array(kind, arguments.to_vec()),
            Function::Reflection(function) => return self.reflect(function, arguments),
            Function::Log => {
                return self.log(arguments.iter().map(|it| vec![it.clone()]).collect());
            }
            Function::IsArray => {
                let array = self.builtin(Builtin::Constructor(ArrayKind::Plain));
                return self.instance_of(&arguments[0], &array).map(|it| self.boolean(it));
            }
            Function::Unary(Unary::Truthy) => {
                let truthy = self.truthy(&arguments[0]);
                return Ok(self.boolean(truthy));
            }
            _ => {}
        }
        let numbers = used.iter().map(|it| self.number_of(it)).collect::<Flow<Vec<_>>>()?;
        let test = match function {
            Function::Unary(Unary::IsNan) => self.graph.unary(Unary::IsNan, numbers[0]),
            Function::IsFinite => self.graph.passes(NumberTest::Finite, numbers[0]),
            Function::NumberIs(test) => {
                let (number, passes) =
                    (self.is(&used[0], Primitive::Number), self.graph.passes(test, numbers[0]));
                self.graph.both(number, passes)
            }
            Function::Library(Intrinsic::Random) => return self.random(),
            _ => {
                let number = self.graph.function(function, &numbers);
                return Ok(self.number(number));
            }
        };
        Ok(self.boolean(test))
    }
}

impl Graph {
    fn passes(&mut self, test: NumberTest, a: Node) -> Node {
        let magnitude = self.unary(Unary::Abs, a);
        let within = match test {
            NumberTest::SafeInteger => self.with(magnitude, Less, MAX_SAFE_INTEGER + 1.0),
            _ => self.with(magnitude, Less, f64::INFINITY),
        };
        if test == NumberTest::Finite {
            return within;
        }
        let floor = self.unary(Unary::Floor, a);
        let whole = self.binary(Equal, floor, a);
        self.both(within, whole)
    }

    pub fn clamp(&mut self, a: Node, low: Node, high: Node) -> Node {
        let raised = self.binary(Max, a, low);
        self.binary(Min, raised, high)
    }

    fn fold_all(&mut self, op: Binary, numbers: &[Node], empty: f64) -> Node {
        numbers
            .iter()
            .copied()
            .reduce(|a, b| self.binary(op, a, b))
            .unwrap_or_else(|| self.number(empty))
    }

    /// A function from numbers to a number.
    fn function(&mut self, function: Function, numbers: &[Node]) -> Node {
        let (zero, one) = (self.number(0), self.number(1));
        match (function, numbers) {
            (Function::Number, &[a]) => a,
            (Function::Unary(op), &[a]) => self.unary(op, a),
            (Function::Binary(Max), _) => self.fold_all(Max, numbers, f64::NEG_INFINITY),
            (Function::Binary(op), _) => self.fold_all(op, numbers, f64::INFINITY),
            (Function::Library(Intrinsic::Pow), &[a, b]) => self.power(a, b),
            (Function::Library(Intrinsic::Hypot), []) => zero,
            (Function::Library(Intrinsic::Hypot), &[a]) => self.unary(Unary::Abs, a),
            (Function::Library(function), _) => self.library(function, numbers),
            (Function::Clamp, &[a, low, high]) => self.clamp(a, low, high),
            (Function::Mix, &[a, b, t]) => {
                let rest = self.binary(Subtract, one, t);
                let (a, b) = (self.binary(Multiply, a, rest), self.binary(Multiply, b, t));
                self.binary(Add, a, b)
            }
            // From the exact remainder, so that it is exact on integers.
            (Function::Mod, &[a, b]) => {
                let remainder = self.binary(Remainder, a, b);
                let (below, above) =
                    (self.binary(Less, remainder, zero), self.binary(Less, zero, remainder));
                let negative = self.binary(Less, b, zero);
                let opposed = self.select(negative, above, below);
                let wrapped = self.binary(Add, remainder, b);
                self.select(opposed, wrapped, remainder)
            }
            (Function::Fract, &[a]) => {
                let floor = self.unary(Unary::Floor, a);
                self.binary(Subtract, a, floor)
            }
            (Function::Step, &[edge, a]) => {
                let below = self.binary(Less, a, edge);
                self.select(below, zero, one)
            }
            (Function::Smoothstep, &[low, high, a]) => {
                let (risen, width) =
                    (self.binary(Subtract, a, low), self.binary(Subtract, high, low));
                let t = self.binary(Divide, risen, width);
                let t = self.clamp(t, zero, one);
                let (square, falling) = (self.binary(Multiply, t, t), self.with(t, Multiply, -2));
                let falling = self.with(falling, Add, 3);
                self.binary(Multiply, square, falling)
            }
            _ => unreachable!("{function:?} of {} numbers", numbers.len()),
        }
    }
}
