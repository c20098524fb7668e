//! Checks the IR's invariants:
//!
//! - A value that isn't ambient is defined by exactly one statement, of the kind its
//!   [`Definition`] names.
//! - It is used only after that, and only inside the block that holds that statement.
//! - Operands have the types that their operation documents, and a value has its operation's type.
//! - What a block yields, and what a loop carries, matches what receives it.
//! - The body yields a value of the right type for each component of each output.
//! - Whatever needs an [`Extension`] is in a module that uses it.
//! - Local arrays and tables are not empty and don't hold `Bool`s.

use std::iter::repeat_n;

use super::Type::{Bool, F32, F64, I32, U32};
use super::*;
use crate::data::Element;
use crate::{Error, ErrorKind, Result};

/// Checks a module. A failure is a fault in whatever built it.
pub fn validate(module: &Module) -> Result<()> {
    let states = vec![State::Unseen; module.values.len()];
    Validator { module, states, visible: Vec::new() }
        .module()
        .map_err(|fault| Error::new(ErrorKind::Internal, format!("invalid IR: {fault}")))
}

impl Module {
    /// The type of what `op` gives, or `None` if its operands don't suit it.
    pub(crate) fn result_type(&self, op: &Op) -> Option<Type> {
        let types: smallvec::SmallVec<[Type; 4]> =
            op.operands().iter().map(|&it| self.ty(it)).collect();
        if let Op::Call(Intrinsic::Native { function, component, ty }, _) = *op {
            return self.natives.get(function.index())?.fits(&types, component, ty).then_some(ty);
        }
        let first = *types.first()?;
        let double = self.uses(Extension::DoublePrecision);
        let has_math = first == F32 || (first == F64 && double);
        let alike = types.iter().all(|&ty| ty == first);
        let index = first == I32 || first == F32;
        let (result, valid) = match op {
            Op::Unary(Unary::Negate, _) => (first, first != Bool),
            Op::Unary(Unary::Abs, _) => (first, first == I32 || first.is_float()),
            Op::Unary(Unary::Not, _) => (first, !first.is_float()),
            Op::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc, _) => (first, first.is_float()),
            Op::Unary(Unary::Sqrt, _) => (first, has_math),
            Op::Unary(Unary::IsNan, _) => (Bool, first.is_float()),
            Op::Binary(op, ..) => (first, alike && binary_takes(*op, first)),
            Op::Compare(..) => (Bool, alike && first != Bool),
            Op::Select(..) => (types[1], first == Bool && types[1] == types[2]),
            Op::Convert(to, _) => {
                let numbers = first != Bool && *to != Bool;
                (*to, numbers && *to != first && (to.is_float() || first.is_float()))
            }
            Op::Bitcast(to, _) => {
                (*to, *to != first && [*to, first].iter().all(|ty| [I32, U32, F32].contains(ty)))
            }
            Op::Load(input, _) | Op::LoadPart(_, input, _) => {
                let input = self.inputs.get(input.index())?;
                let each = if first == F32 && input.is_wide() { 2 } else { 1 };
                let indexed = alike && index && types.len() == each * usize::from(input.rank);
                match op {
                    Op::LoadPart(..) => (F32, indexed && input.element.loaded().is_integer()),
                    _ if double && input.element == Element::F64 => (F64, indexed),
                    _ => (input.element.loaded(), indexed),
                }
            }
            Op::LoadTable(table, _) => (self.tables.get(table.index())?.ty, index),
            Op::LoadLocal(local, _) => (self.locals.get(local.index())?.ty, index),
            Op::Call(function, _) => {
                (intrinsic_gives(*function, first, types.len(), has_math)?, alike)
            }
        };
        valid.then_some(result)
    }
}

fn binary_takes(op: Binary, ty: Type) -> bool {
    use Binary::*;
    match op {
        Add | Subtract | Multiply | Divide | Min | Max => ty != Bool,
        Remainder | ShiftLeft | ShiftRight => ty.is_integer(),
        And | Or | Xor => !ty.is_float(),
    }
}

impl Native {
    fn fits(&self, operands: &[Type], component: u8, result: Type) -> bool {
        let expected = || self.parameters.iter().flat_map(|&it| repeat_n(it, it.components()));
        expected().count() == operands.len()
            && expected().zip(operands).all(|(expected, &ty)| expected.admits(ty))
            && usize::from(component) < self.result.components()
            && self.result.admits(result)
    }
}

/// `has_math` is whether the whole library is there for `ty`.
fn intrinsic_gives(function: Intrinsic, ty: Type, count: usize, has_math: bool) -> Option<Type> {
    use Intrinsic::*;
    match (function, ty, count) {
        (Fmod, F32 | F64, 2) => Some(ty),
        (Wrap, F32 | F64, 1) | (LeadingZeros, U32, 1) => Some(I32),
        (Random, U32, 5) | (SumError, F32, 2) => Some(F32),
        (Atan2 | Pow, _, 2) | (Hypot, _, 2..) if has_math => Some(ty),
        (Fmod | Wrap | LeadingZeros | Random | SumError | Atan2 | Pow | Hypot, ..) => None,
        (_, _, 1) if has_math => Some(ty),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Visible,
    Gone,
}

type Verdict = std::result::Result<(), String>;

struct Validator<'a> {
    module: &'a Module,
    states: Vec<State>,
    visible: Vec<Value>,
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(fault()) }
}

impl Validator<'_> {
    fn module(&mut self) -> Verdict {
        let module = self.module;
        for local in &module.locals {
            require(local.length > 0 && local.ty != Bool, || format!("{local:?}"))?;
        }
        for table in &module.tables {
            let alike = table.elements.iter().all(|it| it.ty() == table.ty);
            let valid = alike && !table.elements.is_empty() && table.ty != Bool;
            require(valid, || format!("{table:?}"))?;
        }
        let components = |it: &Output| repeat_n(it.ty(), it.components());
        let yields: Vec<Type> = module.outputs.iter().flat_map(components).collect();
        require(!yields.is_empty(), || "no output".into())?;
        for &output in &module.outputs {
            let is_stored = output == Output::Pixel || output.element().size() >= 4;
            require(is_stored && (1..=4).contains(&output.components()), || format!("{output:?}"))?;
        }
        self.block(&module.body, &yields, |_| Ok(()))
    }

    fn declared(&self, extension: Extension, needed: bool) -> Verdict {
        require(!needed || self.module.uses(extension), || format!("{extension:?} is undeclared"))
    }

    fn read(&self, value: Value, ty: Type) -> Verdict {
        let ambient = matches!(self.module.definition(value), Definition::Ambient(_));
        let visible = ambient || self.states[value.index()] == State::Visible;
        require(visible, || format!("{value:?} is used where it isn't visible"))?;
        require(self.module.ty(value) == ty, || format!("{value:?} should be {ty}"))
    }

    /// Reads an index or a count, and returns its type.
    fn read_index(&self, value: Value) -> std::result::Result<Type, String> {
        let ty = if self.module.ty(value) == F32 { F32 } else { I32 };
        self.read(value, ty).map(|()| ty)
    }

    fn define(&mut self, value: Value) -> Verdict {
        let state = std::mem::replace(&mut self.states[value.index()], State::Visible);
        self.visible.push(value);
        require(state == State::Unseen, || format!("{value:?} is defined twice"))
    }

    fn bind(&mut self, value: Value) -> Verdict {
        let bound = *self.module.definition(value) == Definition::Bound;
        require(bound, || format!("{value:?} has another definition"))?;
        self.define(value)
    }

    fn scoped(&mut self, check: impl FnOnce(&mut Self) -> Verdict) -> Verdict {
        let outer = self.visible.len();
        check(self)?;
        for value in self.visible.drain(outer..) {
            self.states[value.index()] = State::Gone;
        }
        Ok(())
    }

    fn block(&mut self, block: &Block, yields: &[Type], end: impl Fn(&Self) -> Verdict) -> Verdict {
        self.scoped(|this| {
            block.instructions.iter().try_for_each(|it| this.statement(&it.statement))?;
            require(block.yields.len() == yields.len(), || {
                "a block yields too few or many".into()
            })?;
            block.yields.iter().zip(yields).try_for_each(|(&value, &ty)| this.read(value, ty))?;
            end(this)
        })
    }

    fn carry(&self, carried: &[Carried], source: impl Fn(&Carried) -> Value) -> Verdict {
        carried.iter().try_for_each(|it| self.read(source(it), self.module.ty(it.current)))
    }

    fn statement(&mut self, statement: &Statement) -> Verdict {
        let module = self.module;
        let results: Vec<Type> = statement.results().iter().map(|&it| module.ty(it)).collect();
        match statement {
            Statement::Compute(value) => {
                let op = module.op(*value).ok_or_else(|| format!("{value:?} has no operation"))?;
                op.operands().iter().try_for_each(|&it| self.read(it, module.ty(it)))?;
                let typed = module.result_type(op) == Some(results[0]);
                require(typed, || format!("{op:?} has the wrong types"))?;
                return self.define(*value);
            }
            Statement::Store { local, index, value } => {
                self.read_index(*index)?;
                self.read(*value, module[*local].ty)?;
            }
            Statement::Fill { local, value } => self.read(*value, module[*local].ty)?,
            Statement::Fail { condition, fault } => {
                self.declared(Extension::Checks, matches!(fault, Fault::Check(..)))?;
                fault.operands().iter().try_for_each(|&it| self.read(it, module.ty(it)))?;
                self.read(*condition, Bool)?;
            }
            Statement::If(it) => {
                self.read(it.condition, Bool)?;
                self.block(&it.then, &results, |_| Ok(()))?;
                self.block(&it.otherwise, &results, |_| Ok(()))?;
            }
            Statement::Loop(it) => self.scoped(|this| {
                this.carry(&it.carried, |carried| carried.initial)?;
                it.carried.iter().try_for_each(|carried| this.bind(carried.current))?;
                this.block(&it.body, &results, |this| {
                    this.read(it.repeat, Bool)?;
                    this.carry(&it.carried, |carried| carried.next)
                })
            })?,
            Statement::For(it) => self.scoped(|this| {
                let carried = it.carried.iter().map(|carried| module.ty(carried.current));
                require(carried.eq(results), || "a `For` must give what it carries".into())?;
                let counter = this.read_index(it.count)?;
                this.carry(&it.carried, |carried| carried.initial)?;
                this.bind(it.index)?;
                this.read(it.index, counter)?;
                it.carried.iter().try_for_each(|carried| this.bind(carried.current))?;
                this.block(&it.body, &[], |this| this.carry(&it.carried, |carried| carried.next))
            })?,
        }
        statement.results().iter().try_for_each(|&it| self.bind(it))
    }
}
