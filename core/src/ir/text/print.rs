//! Prints a module, valid or not.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::word;
use crate::data::MAX_ELEMENTS;
use crate::ir::*;

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&word(self))
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(v) => write!(f, "{v}"),
            Self::I32(v) => write!(f, "{v}"),
            Self::U32(v) => write!(f, "{v}u"),
            Self::F32(v) => write!(f, "{v:?}"),
            Self::F64(v) => write!(f, "{v:?}d"),
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (extension, _) in &self.extensions {
            writeln!(f, "uses {}", word(extension))?;
        }
        if self.fast_math {
            writeln!(f, "fast_math")?;
        }
        for (i, ty) in self.uniforms.iter().enumerate() {
            writeln!(f, "uniform{i}: {ty}")?;
        }
        for (i, &Input { element, rank, max_elements, promised }) in self.inputs.iter().enumerate()
        {
            let max = limit(Some(max_elements).filter(|&it| it as usize != MAX_ELEMENTS));
            let dimensions = "[]".repeat(rank.into());
            writeln!(f, "input{i}: {}{dimensions}{max}{}", word(element), within(promised))?;
        }
        for (i, Table { ty, elements }) in self.tables.iter().enumerate() {
            writeln!(f, "table{i}: {ty}[] = ({})", list(elements, Scalar::to_string))?;
        }
        for (i, &Local { ty, length, bounds }) in self.locals.iter().enumerate() {
            writeln!(f, "local{i}: {ty}[{length}]{}", within(bounds))?;
        }
        for (i, it) in self.natives.iter().enumerate() {
            let (name, symbol, result) = (quoted(&it.name), quoted(&it.symbol), it.result.name());
            let parameters = list(&it.parameters, |it| it.name().into());
            writeln!(f, "native{i}: {name} as {symbol} ({parameters}) -> {result}")?;
            for source in &it.sources {
                writeln!(f, "  source {} {}", quoted(&source.label), quoted(&source.code))?;
            }
        }
        let Printer { assumptions, text, .. } = Printer::run(self);
        assumptions.iter().try_for_each(|it| writeln!(f, "assume {it}"))?;
        let outputs =
            list(&self.outputs, |it| format!("{}x{}", word(it.element()), it.components()));
        writeln!(f, "cell -> {outputs} {{\n{text}}}")
    }
}

/// What the module's text calls a value. This prints all of the module, so it is for errors only.
pub fn name_of(module: &Module, value: Value) -> String {
    Printer::run(module).name(value)
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

fn within(bounds: Option<Bounds>) -> String {
    bounds.map_or(String::new(), |Bounds { min, max }| format!(" in [{min}, {max}]"))
}

fn limit(max: Option<u32>) -> String {
    max.map_or(String::new(), |max| format!(" max {max}"))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

fn ambient_name(ambient: Ambient) -> String {
    match ambient {
        Ambient::Constant(scalar) => scalar.to_string(),
        Ambient::Opaque(scalar) => format!("opaque.{scalar}"),
        Ambient::Undefined(ty) => format!("undefined.{ty}"),
        Ambient::Cell(axis) => format!("cell.{}", word(axis)),
        Ambient::Size(axis) => format!("size.{}", word(axis)),
        Ambient::Uniform(index) => format!("uniform{index}"),
        Ambient::Length(input, dimension) => format!("input{}.length{dimension}", input.0),
        Ambient::Part(part, of) => format!("{}.{}", ambient_name(of.into()), word(part)),
    }
}

/// Prints a module's body.
struct Printer<'a> {
    module: &'a Module,
    text: String,
    depth: usize,
    /// Values are numbered as they appear, so that the text doesn't show what passes discarded.
    numbers: FxHashMap<Value, usize>,
    /// The promises about the ambient values that have appeared.
    assumptions: BTreeSet<String>,
}

impl<'a> Printer<'a> {
    fn run(module: &'a Module) -> Self {
        let (text, numbers, assumptions) = Default::default();
        let mut printer = Self { module, text, depth: 0, numbers, assumptions };
        printer.block(&module.body, &[], None);
        printer
    }

    fn line(&mut self, line: &str) {
        self.text.extend([&"  ".repeat(self.depth), line, "\n"]);
    }

    fn name(&mut self, value: Value) -> String {
        let Definition::Ambient(ambient) = self.module.definition(value) else {
            let next = self.numbers.len();
            return format!("%{}", self.numbers.entry(value).or_insert(next));
        };
        let name = ambient_name(*ambient);
        if let bounds @ Some(_) = self.module.promised(value) {
            self.assumptions.insert(format!("{name}{}", within(bounds)));
        }
        name
    }

    fn names(&mut self, values: &[Value]) -> String {
        list(values, |&value| self.name(value))
    }

    fn binder(&mut self, value: Value) -> String {
        let promised = within(self.module.promised(value));
        format!("{}: {}{promised}", self.name(value), self.module.ty(value))
    }

    fn loop_header(&mut self, carried: &[Carried], max_repeats: Option<u32>) -> String {
        let carry =
            |it: &Carried| format!("{} = {}", self.binder(it.current), self.name(it.initial));
        format!("({}){} {{", list(carried, carry), limit(max_repeats))
    }

    fn op(&mut self, op: &Op) -> String {
        let operands = self.names(&op.operands());
        match op {
            Op::Unary(op, _) => format!("{} {operands}", word(op)),
            Op::Binary(op, ..) => format!("{} {operands}", word(op)),
            Op::Compare(op, ..) => format!("{} {operands}", word(op)),
            Op::Select(..) => format!("select {operands}"),
            Op::Convert(..) => format!("convert {operands}"),
            Op::Bitcast(..) => format!("bitcast {operands}"),
            Op::Load(input, _) => format!("input{}[{operands}]", input.0),
            Op::LoadPart(part, input, _) => format!("input{}[{operands}].{}", input.0, word(part)),
            Op::LoadTable(table, _) => format!("table{}[{operands}]", table.0),
            Op::LoadLocal(local, _) => format!("local{}[{operands}]", local.0),
            Op::Call(Intrinsic::Native { function, component, .. }, _) => {
                format!("native{}({operands})[{component}]", function.0)
            }
            Op::Call(function, _) => format!("{}({operands})", word(function)),
        }
    }

    fn fault(&mut self, fault: &Fault) -> String {
        let wording = |it: &Check| format!("{} {}", quoted(it.message), quoted(it.help));
        match fault {
            Fault::LoopLimit(limit) => format!("loop_limit({limit})"),
            Fault::Check(check, numbers) => {
                format!("check {} ({})", wording(check), self.names(numbers))
            }
            Fault::LoopCut => "loop_cut".into(),
            Fault::Refused(check) => format!("refused {}", wording(check)),
        }
    }

    fn block(&mut self, block: &Block, carried: &[Carried], repeat: Option<Value>) {
        self.depth += 1;
        block.instructions.iter().for_each(|it| self.statement(&it.statement));
        let next = list(carried, |it| self.name(it.next));
        if let Some(repeat) = repeat {
            let line = format!("repeat ({next}) if {}", self.name(repeat));
            self.line(&line);
        } else if !carried.is_empty() {
            self.line(&format!("repeat ({next})"));
        }
        if !block.yields.is_empty() {
            let line = format!("yield {}", self.names(&block.yields));
            self.line(&line);
        }
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement) {
        let module = self.module;
        let mut line = list(statement.results(), |&it| self.binder(it));
        if !line.is_empty() {
            line += " = ";
        }
        line += &match statement {
            Statement::Compute(value) => module.op(*value).map_or("?".into(), |op| self.op(op)),
            Statement::Store { local, index, value } => {
                format!("local{}[{}] = {}", local.0, self.name(*index), self.name(*value))
            }
            Statement::Fill { local, value } => {
                format!("local{}[..] = {}", local.0, self.name(*value))
            }
            Statement::Fail { condition, fault } => {
                format!("fail {} if {}", self.fault(fault), self.name(*condition))
            }
            Statement::If(it) => format!("if {} {{", self.name(it.condition)),
            Statement::Loop(it) => {
                format!("loop {}", self.loop_header(&it.carried, it.max_repeats))
            }
            Statement::For(it) => {
                let (index, count) = (self.binder(it.index), self.name(it.count));
                format!("for {index} < {count} {}", self.loop_header(&it.carried, it.max_repeats))
            }
        };
        self.line(&line);
        match statement {
            Statement::If(it) => {
                self.block(&it.then, &[], None);
                if it.otherwise != Block::default() {
                    self.line("} else {");
                    self.block(&it.otherwise, &[], None);
                }
            }
            Statement::Loop(it) => self.block(&it.body, &it.carried, Some(it.repeat)),
            Statement::For(it) => self.block(&it.body, &it.carried, None),
            _ => return,
        }
        self.line("}");
    }
}
