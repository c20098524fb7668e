//! The text form, for people and snapshots. It is not stable and nothing parses it.

use std::fmt::{self, Debug, Display, Formatter};

use rustc_hash::FxHashMap;

use super::*;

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
        for (i, ty) in self.uniforms.iter().enumerate() {
            writeln!(f, "uniform{i}: {ty}")?;
        }
        for (i, input) in self.inputs.iter().enumerate() {
            writeln!(f, "input{i}: {}{}", word(input.element), "[]".repeat(input.rank.into()))?;
        }
        for (i, table) in self.tables.iter().enumerate() {
            writeln!(f, "table{i}: {}[] = {}", table.ty, list(&table.elements, Scalar::to_string))?;
        }
        for (i, local) in self.locals.iter().enumerate() {
            writeln!(f, "local{i}: {}[{}]", local.ty, local.length)?;
        }
        writeln!(
            f,
            "cell -> {} {{",
            list(&self.outputs, |it| format!("{}x{}", word(it.element()), it.components()))
        )?;
        let mut printer = Printer { module: self, f, numbers: FxHashMap::default(), depth: 0 };
        printer.block(&self.body, &[], None)?;
        printer.line("}")
    }
}

/// A variant's name in snake case.
fn word(variant: impl Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_ascii_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

struct Printer<'a, 'f> {
    module: &'a Module,
    f: &'a mut Formatter<'f>,
    /// Values are numbered as they appear, so that the text doesn't show what passes discarded.
    numbers: FxHashMap<Value, usize>,
    depth: usize,
}

impl Printer<'_, '_> {
    fn line(&mut self, text: &str) -> fmt::Result {
        writeln!(self.f, "{}{text}", "  ".repeat(self.depth))
    }

    fn name(&mut self, value: Value) -> String {
        let Definition::Ambient(ambient) = self.module.definition(value) else {
            let next = self.numbers.len();
            return format!("%{}", self.numbers.entry(value).or_insert(next));
        };
        Self::ambient(*ambient)
    }

    fn ambient(ambient: Ambient) -> String {
        match ambient {
            Ambient::Constant(scalar) => scalar.to_string(),
            Ambient::Undefined(_) => "_".to_owned(),
            Ambient::Cell(axis) => format!("cell.{}", word(axis)),
            Ambient::Size(axis) => format!("size.{}", word(axis)),
            Ambient::Uniform(index) => format!("uniform{index}"),
            Ambient::Length(input, dimension) => format!("input{}.length{dimension}", input.0),
            Ambient::Part(part, of) => format!("{}.{}", Self::ambient(of.into()), word(part)),
        }
    }

    fn names(&mut self, values: &[Value]) -> String {
        list(values, |&value| self.name(value))
    }

    fn initial(&mut self, carried: &[Carried]) -> String {
        list(carried, |it| format!("{} = {}", self.name(it.current), self.name(it.initial)))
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
                format!("native {}({operands})[{component}]", self.module[*function].name)
            }
            Op::Call(function, _) => format!("{}({operands})", word(function)),
        }
    }

    fn block(&mut self, block: &Block, carried: &[Carried], repeat: Option<Value>) -> fmt::Result {
        self.depth += 1;
        block.instructions.iter().try_for_each(|it| self.statement(&it.statement))?;
        let next = list(carried, |it| self.name(it.next));
        if let Some(repeat) = repeat {
            let text = format!("repeat ({next}) if {}", self.name(repeat));
            self.line(&text)?;
        } else if !carried.is_empty() {
            self.line(&format!("repeat ({next})"))?;
        }
        if !block.yields.is_empty() {
            let text = format!("yield {}", self.names(&block.yields));
            self.line(&text)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> fmt::Result {
        let module = self.module;
        let mut text =
            list(statement.results(), |&it| format!("{}: {}", self.name(it), module.ty(it)));
        if !text.is_empty() {
            text += " = ";
        }
        text += &match statement {
            Statement::Compute(value) => module.op(*value).map_or("?".into(), |op| self.op(op)),
            Statement::Store { local, index, value } => {
                format!("local{}[{}] = {}", local.0, self.name(*index), self.name(*value))
            }
            Statement::Fill { local, value } => {
                format!("local{}[..] = {}", local.0, self.name(*value))
            }
            Statement::Fail { condition, fault: Fault::Check(check, numbers) } => {
                let numbers = self.names(numbers);
                format!("fail {:?} ({numbers}) if {}", check.message, self.name(*condition))
            }
            Statement::Fail { condition, fault: Fault::Refused(check) } => {
                format!("fail {:?} if {}", check.message, self.name(*condition))
            }
            Statement::Fail { condition, fault } => {
                format!("fail {} if {}", word(fault), self.name(*condition))
            }
            Statement::If(it) => format!("if {} {{", self.name(it.condition)),
            Statement::Loop(it) => format!("loop ({}) {{", self.initial(&it.carried)),
            Statement::For(it) => {
                let (index, count) = (self.name(it.index), self.name(it.count));
                format!("for {index} in 0..{count} ({}) {{", self.initial(&it.carried))
            }
        };
        self.line(&text)?;
        match statement {
            Statement::If(it) => {
                self.block(&it.then, &[], None)?;
                if !it.otherwise.instructions.is_empty() || !it.results.is_empty() {
                    self.line("} else {")?;
                    self.block(&it.otherwise, &[], None)?;
                }
            }
            Statement::Loop(it) => self.block(&it.body, &it.carried, Some(it.repeat))?,
            Statement::For(it) => self.block(&it.body, &it.carried, None)?,
            _ => return Ok(()),
        }
        self.line("}")
    }
}
