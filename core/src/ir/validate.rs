//! Checks the invariants that the IR's doc comments state. `core/tests/invalid` has a module that
//! breaks each.

use std::iter::repeat_n;

use super::Type::{Bool, F32, I32};
use super::text::name_of;
use super::*;
use crate::data::MAX_RANK;
use crate::{Error, ErrorKind, Result, Span};

/// Checks a module. A failure is a fault in whatever built it.
pub fn validate(module: &Module) -> Result<()> {
    let states = vec![State::Unseen; module.values.len()];
    let mut validator = Validator { module, states, visible: Vec::new(), span: Span::default() };
    validator.declarations()?;
    let components = |it: &Output| repeat_n(it.ty(), it.components());
    let yields: Vec<Type> = module.outputs.iter().flat_map(components).collect();
    validator.block(&module.body, &yields)
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Visible,
    OutOfScope,
}

struct Validator<'a> {
    module: &'a Module,
    states: Vec<State>,
    visible: Vec<Value>,
    /// The span of the statement that is being checked.
    span: Span,
}

/// Returns an error unless a condition holds. The message is made only then.
macro_rules! require {
    ($validator:expr, $holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err($validator.error(format!($($message)*)));
        }
    };
}

impl Validator<'_> {
    fn error(&self, message: String) -> Error {
        Error::new(ErrorKind::Internal, format!("invalid IR: {message}")).at(self.span)
    }

    fn name(&self, value: Value) -> String {
        name_of(self.module, value)
    }

    fn declarations(&self) -> Result<()> {
        let module = self.module;
        for (i, &Input { rank, promised, .. }) in module.inputs.iter().enumerate() {
            let has_zero = promised.is_none_or(|it| it.min <= 0 && 0 <= it.max);
            require!(self, (1..=MAX_RANK).contains(&rank.into()), "input{i} has {rank} dimensions");
            require!(self, has_zero, "the bounds of input{i} leave out 0");
        }
        for (i, Table { ty, elements }) in module.tables.iter().enumerate() {
            require!(self, *ty != Bool, "table{i} holds bools");
            require!(self, !elements.is_empty(), "table{i} is empty");
            require!(self, elements.iter().all(|it| it.ty() == *ty), "table{i} isn't all {ty}");
        }
        for (i, local) in module.locals.iter().enumerate() {
            require!(self, local.ty != Bool, "local{i} holds bools");
            require!(self, local.length > 0, "local{i} is empty");
        }
        require!(self, !module.outputs.is_empty(), "there is no output");
        for (i, &output) in module.outputs.iter().enumerate() {
            let (count, size) = (output.components(), output.element().size());
            require!(self, (1..=4).contains(&count), "output {i} has {count} components");
            require!(self, size >= 4 || output == Output::Pixel, "output {i} has narrow elements");
        }
        Ok(())
    }

    /// Checks a use of a value, and returns its type.
    fn operand(&self, value: Value) -> Result<Type> {
        let ty = self.module.ty(value);
        if let Definition::Ambient(ambient) = *self.module.definition(value) {
            let exists = self.module.ambient_type(ambient) == Some(ty);
            require!(self, exists, "the module has no {}", self.name(value));
        } else {
            let is_visible = self.states[value.index()] == State::Visible;
            require!(self, is_visible, "{} is used where it isn't visible", self.name(value));
        }
        Ok(ty)
    }

    fn read(&self, value: Value, expected: Type) -> Result<()> {
        let ty = self.operand(value)?;
        require!(self, ty == expected, "{} is {ty}, but must be {expected}", self.name(value));
        Ok(())
    }

    /// Checks a use of an index or a count, and returns its type.
    fn read_index(&self, value: Value) -> Result<Type> {
        let ty = if self.module.ty(value) == F32 { F32 } else { I32 };
        self.read(value, ty).map(|()| ty)
    }

    fn define(&mut self, value: Value) -> Result<()> {
        let state = std::mem::replace(&mut self.states[value.index()], State::Visible);
        self.visible.push(value);
        require!(self, state == State::Unseen, "{} is defined twice", self.name(value));
        Ok(())
    }

    fn bind(&mut self, value: Value) -> Result<()> {
        let is_bound = *self.module.definition(value) == Definition::Bound;
        require!(self, is_bound, "{} is bound, but has another definition", self.name(value));
        self.define(value)
    }

    fn scoped(&mut self, check: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.visible.len();
        check(self)?;
        for value in self.visible.drain(outer..) {
            self.states[value.index()] = State::OutOfScope;
        }
        Ok(())
    }

    /// Checks a block. Its values stay visible, for its owner to read and then to end their scope.
    fn block(&mut self, block: &Block, yields: &[Type]) -> Result<()> {
        let owner = self.span;
        for Instruction { statement, span } in &block.instructions {
            self.span = *span;
            self.statement(statement)?;
        }
        self.span = owner;
        let (found, expected) = (block.yields.len(), yields.len());
        require!(self, found == expected, "a block yields {found} values, not {expected}");
        block.yields.iter().zip(yields).try_for_each(|(&value, &ty)| self.read(value, ty))
    }

    fn carry(&self, carried: &[Carried], source: impl Fn(&Carried) -> Value) -> Result<()> {
        carried.iter().try_for_each(|it| self.read(source(it), self.module.ty(it.current)))
    }

    fn compute(&mut self, value: Value) -> Result<()> {
        let (module, ty, name) = (self.module, self.module.ty(value), || self.name(value));
        let Some(op) = module.op(value) else {
            return Err(self.error(format!("{} is computed, but has no operation", name())));
        };
        op.operands().iter().try_for_each(|&it| self.operand(it).map(drop))?;
        let Some(result) = module.result_type(op) else {
            let types: Vec<_> = op.operands().iter().map(|&it| module.ty(it).to_string()).collect();
            let (name, types) = (name(), types.join(", "));
            return Err(self.error(format!("the operation of {name} can't take ({types})")));
        };
        require!(self, result == ty, "{} is {ty}, but its operation gives {result}", name());
        if let Op::Call(Intrinsic::Native { .. }, _) = op {
            require!(self, module.uses(Extension::Glsl), "a native call needs `uses glsl`");
        }
        self.define(value)
    }

    fn store(&self, local: LocalId, value: Value) -> Result<()> {
        let exists = local.index() < self.module.locals.len();
        require!(self, exists, "the module has no local{}", local.0);
        self.read(value, self.module[local].ty)
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        let module = self.module;
        let results = || statement.results().iter().map(|&it| module.ty(it)).collect::<Vec<_>>();
        match statement {
            Statement::Compute(value) => return self.compute(*value),
            Statement::Store { local, index, value } => {
                self.read_index(*index)?;
                self.store(*local, *value)?;
            }
            Statement::Fill { local, value } => self.store(*local, *value)?,
            Statement::Fail { condition, fault } => {
                let may_fail = !matches!(fault, Fault::Check(..)) || module.uses(Extension::Checks);
                require!(self, may_fail, "a check needs `uses checks`");
                fault.operands().iter().try_for_each(|&it| self.operand(it).map(drop))?;
                self.read(*condition, Bool)?;
            }
            Statement::If(it) => {
                self.read(it.condition, Bool)?;
                self.scoped(|this| this.block(&it.then, &results()))?;
                self.scoped(|this| this.block(&it.otherwise, &results()))?;
            }
            Statement::Loop(it) => self.scoped(|this| {
                this.carry(&it.carried, |carried| carried.initial)?;
                it.carried.iter().try_for_each(|carried| this.bind(carried.current))?;
                this.block(&it.body, &results())?;
                this.read(it.repeat, Bool)?;
                this.carry(&it.carried, |carried| carried.next)
            })?,
            Statement::For(it) => self.scoped(|this| {
                let carried = it.carried.iter().map(|carried| module.ty(carried.current));
                require!(this, carried.eq(results()), "a `for` must give what it carries");
                let known = module.constant(it.count).zip(it.max_repeats);
                let is_within = known.is_none_or(|(count, max)| count.to_f64() <= max.into());
                require!(this, is_within, "a `for` counts past its `max`");
                let counter = this.read_index(it.count)?;
                this.carry(&it.carried, |carried| carried.initial)?;
                this.bind(it.index)?;
                this.read(it.index, counter)?;
                it.carried.iter().try_for_each(|carried| this.bind(carried.current))?;
                this.block(&it.body, &[])?;
                this.carry(&it.carried, |carried| carried.next)
            })?,
        }
        statement.results().iter().try_for_each(|&it| self.bind(it))
    }
}
