//! The frame of most passes: copy a module through a [`Builder`], changing some statements.

use crate::ir::*;
use crate::{Builder, Iteration};

/// A pass that works by copying. Each method returns `None` to have the thing copied.
pub(crate) trait Rule: Sized {
    /// Replaces the operation that computes a value of the old module.
    fn compute(_: &mut Rewriter<'_, Self>, _: Value, _: &Op) -> Option<Value> {
        None
    }

    /// Replaces a statement of the old module, and gives its results. Any further ones are ignored.
    fn statement(_: &mut Rewriter<'_, Self>, _: &Statement) -> Option<Vec<Value>> {
        None
    }
}

/// The state of a copy. Locals and tables are declared anew when first used, so unused ones vanish.
pub(crate) struct Rewriter<'a, R> {
    pub source: &'a Module,
    pub builder: Builder,
    pub rule: R,
    values: Vec<Option<Value>>,
    locals: Vec<Option<LocalId>>,
    tables: Vec<Option<TableId>>,
}

/// Copies `source` under `rule`.
pub(crate) fn rewrite(source: &Module, rule: impl Rule) -> Module {
    Rewriter::new(source, rule).finish()
}

/// The rule that replaces nothing.
pub(crate) struct Identity;

impl Rule for Identity {}

impl<'a, R: Rule> Rewriter<'a, R> {
    pub fn new(source: &'a Module, rule: R) -> Self {
        Self {
            source,
            builder: Builder::like(source),
            rule,
            values: vec![None; source.values.len()],
            locals: vec![None; source.locals.len()],
            tables: vec![None; source.tables.len()],
        }
    }

    /// Copies the whole body.
    pub fn finish(mut self) -> Module {
        let yields = self.inline(&self.source.body);
        self.builder.finish(self.source.outputs.clone(), yields)
    }

    /// The new value for an old one.
    pub fn get(&mut self, old: Value) -> Value {
        if let Some(new) = self.values[old.index()] {
            return new;
        }
        let Definition::Ambient(ambient) = self.source.definition(old) else {
            unreachable!("{old:?} is used before it is copied");
        };
        let new = self.builder.ambient(*ambient);
        self.builder.promise(new, self.source.promised(old));
        self.set(old, new);
        new
    }

    pub fn get_all(&mut self, old: impl IntoIterator<Item = Value>) -> Vec<Value> {
        old.into_iter().map(|it| self.get(it)).collect()
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.values[old.index()] = Some(new);
    }

    pub fn set_all(&mut self, old: impl IntoIterator<Item = Value>, new: &[Value]) {
        old.into_iter().zip(new).for_each(|(old, &new)| self.set(old, new));
    }

    /// The new local array for an old one.
    pub fn local(&mut self, old: LocalId) -> LocalId {
        let Local { ty, length, bounds } = self.source[old];
        *self.locals[old.index()].get_or_insert_with(|| self.builder.local(ty, length, bounds))
    }

    /// Copies a block's statements into the open block, and returns what it yields.
    pub fn inline(&mut self, block: &Block) -> Vec<Value> {
        let outer = self.builder.span();
        for Instruction { statement, span } in &block.instructions {
            self.builder.at(*span);
            match R::statement(self, statement) {
                Some(results) => self.set_all(statement.results().iter().copied(), &results),
                None => self.copy(statement),
            }
        }
        self.builder.at(outer);
        self.get_all(block.yields.iter().copied())
    }

    /// Builds an operation on new values, with the new local array or table for its old one.
    pub fn build(&mut self, op: Op) -> Value {
        let op = match op {
            Op::LoadLocal(local, index) => Op::LoadLocal(self.local(local), index),
            Op::LoadTable(table, index) => {
                let Table { ty, elements } = &self.source[table];
                let declare = || self.builder.table(*ty, elements.clone());
                Op::LoadTable(*self.tables[table.index()].get_or_insert_with(declare), index)
            }
            op => op,
        };
        self.builder.op(op)
    }

    /// Copies one statement; the rule still applies to those inside it.
    pub fn copy(&mut self, statement: &Statement) {
        let results = match statement {
            Statement::Compute(old) => {
                let op = self.source.op(*old).expect("the module is valid");
                let new = R::compute(self, *old, op).unwrap_or_else(|| {
                    let op = op.map(|it| self.get(it));
                    self.build(op)
                });
                return self.set(*old, new);
            }
            Statement::Store { local, index, value } => {
                let (local, index, value) =
                    (self.local(*local), self.get(*index), self.get(*value));
                return self.builder.store(local, index, value);
            }
            Statement::Fill { local, value } => {
                let (local, value) = (self.local(*local), self.get(*value));
                return self.builder.fill(local, value);
            }
            Statement::Fail { condition, fault } => {
                let (condition, fault) = (self.get(*condition), fault.map(|it| self.get(it)));
                return self.builder.fail(condition, fault);
            }
            Statement::If(it) => {
                let condition = self.get(it.condition);
                self.branch(condition, it, Self::inline)
            }
            Statement::Loop(it) => {
                let carried = self.open_loop(&it.carried);
                let iteration = self.iteration(it);
                self.builder.close_loop(carried, iteration, it.max_repeats)
            }
            Statement::For(it) => {
                let count = self.get(it.count);
                self.copy_for(it, count, it.max_repeats)
            }
        };
        self.set_all(statement.results().iter().copied(), &results);
    }

    /// Copies each arm of an `If` with `arm`, or only the one that a constant condition takes.
    pub fn branch(
        &mut self,
        condition: Value,
        it: &If,
        mut arm: impl FnMut(&mut Self, &Block) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(known) = self.builder.module().constant(condition) {
            return arm(self, if known == true.into() { &it.then } else { &it.otherwise });
        }
        let [then, otherwise] = [&it.then, &it.otherwise].map(|block| {
            self.builder.open();
            let yields = arm(self, block);
            self.builder.close(yields)
        });
        self.builder.branch(condition, then, otherwise)
    }

    /// The new values that an old loop starts with.
    pub fn initial(&mut self, old: &[Carried]) -> Vec<Value> {
        self.get_all(old.iter().map(|it| it.initial))
    }

    /// Copies a `For`'s body into the open block for one index, and gives what it carries on.
    pub fn for_body(&mut self, it: &For, index: Value) -> Vec<Value> {
        self.set(it.index, index);
        self.inline(&it.body);
        self.get_all(it.carried.iter().map(|it| it.next))
    }

    /// Copies that body for `count` indices from `first` on, and gives the state after them.
    pub fn unrolled(
        &mut self,
        it: &For,
        state: Vec<Value>,
        first: Value,
        count: u32,
    ) -> Vec<Value> {
        (0..count as i32).fold(state, |state, step| {
            let index = self.builder.add(first, step);
            self.set_all(it.carried.iter().map(|it| it.current), &state);
            self.for_body(it, index)
        })
    }

    /// Starts a `Loop` that carries the same values as an old one.
    pub fn open_loop(&mut self, old: &[Carried]) -> Vec<Carried> {
        let initial = self.initial(old);
        let new = self.builder.open_loop(&initial);
        self.carry(old, &new);
        new
    }

    /// Pairs a new loop's carried values with an old one's.
    pub fn carry(&mut self, old: &[Carried], new: &[Carried]) {
        for (old, new) in old.iter().zip(new) {
            self.builder.promise(new.current, self.source.promised(old.current));
            self.set(old.current, new.current);
        }
    }

    /// Copies a `Loop`'s body into the open block.
    pub fn iteration(&mut self, it: &Loop) -> Iteration {
        let results = self.inline(&it.body);
        let next = self.get_all(it.carried.iter().map(|it| it.next));
        Iteration { repeat: self.get(it.repeat), next, results }
    }

    /// Copies a `For`, to run `count` times.
    pub fn copy_for(&mut self, it: &For, count: Value, max_repeats: Option<u32>) -> Vec<Value> {
        let initial = self.initial(&it.carried);
        let (index, carried) = self.builder.open_for_by(self.builder.ty(count), &initial);
        self.carry(&it.carried, &carried);
        let next = self.for_body(it, index);
        self.builder.close_for(count, (index, carried), next, max_repeats)
    }
}
