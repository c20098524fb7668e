//! Calls of the user's own GLSL.
//!
//! Its texts come first in a shader, so they can't see what is generated, and the front end has given their
//! global names a prefix that nothing here uses.

use std::collections::HashMap;
use std::sync::Arc;

use percell_core::ir::*;
use percell_core::{Error, ErrorKind, Result};

use super::Writer;
use super::expression::Expression;
use crate::Tier;

/// The IR has a call for each component of a vector, and the shader makes only the first.
#[derive(Default)]
pub struct Calls {
    /// For each call, the first in its block with the same function and operands.
    first: HashMap<Value, Value>,
    /// The variable that holds the result of each of those.
    vectors: HashMap<Value, String>,
}

impl Calls {
    pub fn of(module: &Module) -> Self {
        let mut calls = Self::default();
        if !module.natives().is_empty() {
            calls.pair_up(module, module.body());
        }
        calls
    }

    fn pair_up(&mut self, module: &Module, block: &Block) {
        let mut firsts = HashMap::new();
        for Instruction { statement, .. } in &block.instructions {
            if let Some((value, function, operands)) = native_call(module, statement) {
                self.first.insert(value, *firsts.entry((function, operands)).or_insert(value));
            }
            statement.blocks().for_each(|it| self.pair_up(module, it));
        }
    }
}

fn native_call<'a>(module: &'a Module, it: &Statement) -> Option<(Value, NativeId, &'a Operands)> {
    let &Statement::Compute(value) = it else { return None };
    let Op::Call(Intrinsic::Native { function, .. }, operands) = module.op(value)? else {
        return None;
    };
    Some((value, *function, operands))
}

impl Writer<'_> {
    pub(super) fn call_native(
        &mut self,
        value: Value,
        function: NativeId,
        component: u8,
        operands: &[Value],
    ) -> Expression {
        let native = &self.module[function];
        match native.result {
            NativeType::Int if !self.integers => {
                Expression::atom(format!("float({})", self.native_call(native, operands)))
            }
            NativeType::Floats(2..) => {
                let first = self.natives.first[&value];
                if first == value {
                    let call = self.native_call(native, operands);
                    let name = self.variable("vector", native.result.name(), &call);
                    self.natives.vectors.insert(first, name);
                }
                let letter = ["x", "y", "z", "w"][usize::from(component)];
                Expression::atom(format!("{}.{letter}", self.natives.vectors[&first]))
            }
            _ => Expression::atom(self.native_call(native, operands)),
        }
    }

    fn native_call(&mut self, native: &Native, mut operands: &[Value]) -> String {
        let argument = |&ty: &NativeType| {
            let own = operands.split_off(..ty.components()).expect("the module is valid");
            match ty {
                NativeType::Int if !self.integers => self.call("int", own),
                NativeType::Floats(2..) => self.call(ty.name(), own),
                _ => self.value(own[0]),
            }
            .to_string()
        };
        let arguments: Vec<_> = native.parameters.iter().map(argument).collect();
        format!("{}({})", native.symbol, arguments.join(", "))
    }
}

/// The texts that a module's native functions need, if it has any.
pub fn declarations(module: &Module) -> String {
    let mut sources = Vec::new();
    for source in module.natives().iter().flat_map(|it| &it.sources) {
        if !sources.contains(source) {
            sources.push(source.clone());
        }
    }
    join(&sources)
}

/// A text may set its own default precision, so each is followed by ours again.
fn join(sources: &[Arc<NativeSource>]) -> String {
    const PRECISION: &str = "precision highp float;\nprecision highp int;\n";
    let text = |it: &Arc<NativeSource>| format!("#line 1\n{}\n\n{PRECISION}", it.code.trim_end());
    let texts: String = sources.iter().map(text).collect();
    if texts.is_empty() { texts } else { format!("precision highp int;\n{texts}") }
}

/// Finds the user's text that a driver rejected a module's shader for, by compiling them alone.
pub fn blame(
    module: &Module,
    tier: Tier,
    mut compile: impl FnMut(&str) -> Result<()>,
) -> Option<Error> {
    let mut calls = Vec::new();
    module.body().walk(&mut |it| {
        let function = native_call(module, &it.statement).map(|(_, function, _)| function);
        calls.extend(function.map(|function| (function, it.span)));
    });
    calls.sort_by_key(|it| it.0);
    calls.dedup_by_key(|it| it.0);
    calls.into_iter().find_map(|(function, span)| {
        let native = &module[function];
        let (at, refusal) = (0..native.sources.len()).find_map(|at| {
            let refusal = compile(&probe(native, at, tier)).err()?;
            (refusal.kind() == ErrorKind::Device).then_some((at, refusal))
        })?;
        let mut culprit = native.sources[at].label.clone();
        if at + 1 < native.sources.len() {
            culprit += &format!(", which `{}` needs,", native.name);
        }
        let words = refusal.message().split_once(": ").map_or(refusal.message(), |it| it.1);
        let message = format!("{culprit} doesn't compile: {}", NativeSource::demangle(words));
        let dialect = tier.glsl_version().trim_end();
        let help =
            format!("the driver counts the GLSL text's own lines, and reads it as `{dialect}`");
        Some(Error::new(ErrorKind::Kernel, message).at(span).with_help(help))
    })
}

/// A shader of a function's texts up to `last`. With all of them it makes a call, for the linker.
fn probe(native: &Native, last: usize, tier: Tier) -> String {
    let zeros: Vec<_> = native.parameters.iter().map(|it| format!("{}(0)", it.name())).collect();
    let is_whole = last + 1 == native.sources.len();
    let call =
        if is_whole { format!("{}({});", native.symbol, zeros.join(", ")) } else { "".into() };
    let layout = if tier == Tier::Gles31 { "layout(local_size_x = 1) in;\n" } else { "" };
    let (version, texts) = (tier.glsl_version(), join(&native.sources[..=last]));
    format!("{version}precision highp float;\n{texts}{layout}void main() {{ {call} }}\n")
}
