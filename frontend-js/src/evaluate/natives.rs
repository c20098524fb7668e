//! Calls of functions that the user wrote in GLSL.

use std::sync::Arc;

use percell_core::ir::{Native, NativeType};
use percell_signature::ArrayKind;

use super::{Evaluator, Flow, Value};
use crate::graph::{Binary, Nodes, Op};

impl Evaluator<'_, '_> {
    pub fn call_native(&mut self, name: &str, arguments: &[Value]) -> Flow {
        let native = Arc::new(self.overload(name, arguments)?);
        let mut operands = Nodes::new();
        for (argument, parameter) in arguments.iter().zip(&native.parameters) {
            match parameter {
                NativeType::Bool => operands.push(self.truthy(argument)),
                NativeType::Int => {
                    let number = self.number_of(argument)?;
                    operands.push(self.graph.with(number, Binary::Or, 0));
                }
                NativeType::Floats(1) => operands.push(self.number_of(argument)?),
                NativeType::Floats(_) => {
                    for element in self.spread(argument)? {
                        operands.push(self.number_of(&element)?);
                    }
                }
            }
        }
        let component = |position| {
            let op = Op::Native(native.clone(), position as u8, operands.clone());
            let node = self.graph.compute(op);
            if native.result == NativeType::Bool { self.boolean(node) } else { self.number(node) }
        };
        let mut components: Vec<_> = (0..native.result.components()).map(component).collect();
        match components.len() {
            1 => Ok(components.remove(0)),
            _ => self.new_array(ArrayKind::Plain, components),
        }
    }

    /// The overload that takes arguments of these shapes. A number goes to a `float` if there is a
    /// choice, and a boolean to a `bool`.
    fn overload(&mut self, name: &str, arguments: &[Value]) -> Flow<Native> {
        let overloads = self.settings.natives.overloads(name);
        let overloads = overloads.map_err(|it| it.at(self.graph.span))?;
        let given = arguments.iter().map(|it| self.shape(it)).collect::<Flow<Vec<_>>>()?;
        let pairs = |native: &Native| native.parameters.clone().into_iter().zip(&given);
        let fitting = overloads.iter().filter(|it| {
            it.parameters.len() == given.len() && pairs(it).all(|(ty, given)| given.fits(ty))
        });
        let conversions = |it: &&Native| pairs(it).filter(|(ty, given)| !given.is(*ty)).count();
        if let Some(best) = fitting.min_by_key(conversions) {
            return Ok(best.clone());
        }
        let list = |it: &Native| {
            let names: Vec<_> = it.parameters.iter().map(|it| it.name()).collect();
            format!("({})", names.join(", "))
        };
        let takes = overloads.iter().map(list).collect::<Vec<_>>().join(" or ");
        let gets = given.iter().map(ArgumentKind::description).collect::<Vec<_>>().join(", ");
        self.refuse(
            format!("the native function `{name}` takes {takes}, and is given ({gets})"),
            "pass a number or a boolean for a scalar, and an array of its length for a vector",
        )
    }

    fn shape(&mut self, value: &Value) -> Flow<ArgumentKind> {
        if !value.references.is_empty() {
            return self.common_length(value).map(ArgumentKind::Array);
        }
        let boolean = self.is(value, super::value::Primitive::Boolean);
        Ok(if self.graph.constant(boolean) == Some(1.0) {
            ArgumentKind::Boolean
        } else {
            ArgumentKind::Number
        })
    }
}

/// What an argument is.
enum ArgumentKind {
    Number,
    Boolean,
    Array(usize),
}

impl ArgumentKind {
    fn is(&self, ty: NativeType) -> bool {
        match *self {
            Self::Number => ty == NativeType::Floats(1),
            Self::Boolean => ty == NativeType::Bool,
            Self::Array(length) => length > 1 && length == ty.components(),
        }
    }

    fn fits(&self, ty: NativeType) -> bool {
        if matches!(self, Self::Array(_)) { self.is(ty) } else { ty.components() == 1 }
    }

    fn description(&self) -> String {
        match self {
            Self::Number => "a number".into(),
            Self::Boolean => "a boolean".into(),
            Self::Array(length) => format!("an array of {length}"),
        }
    }
}
