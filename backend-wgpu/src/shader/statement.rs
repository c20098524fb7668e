//! Blocks, branches and loops.

use naga::BinaryOperator::*;
use percell_core::ir::*;

use super::Writer;
use super::code::Expr;
use crate::uniform::Uniform;

impl Writer<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        self.barrier_of(block);
        for Instruction { statement, .. } in &block.instructions {
            match statement {
                Statement::Compute(value) => {
                    let result = self.op(*value);
                    self.define(*value, result);
                }
                Statement::Store { local, index, value } => self.store(*local, *index, *value),
                Statement::Fill { local, value } => self.fill(*local, *value),
                Statement::Fail { condition, .. } => {
                    let failed = self.value(*condition);
                    self.fail_if(failed);
                }
                Statement::If(it) => self.branch(it),
                Statement::Loop(it) => self.repeat(it),
                Statement::For(it) if self.shared_loop(it) => {}
                Statement::For(it) => self.count(it),
                _ => unasked(),
            }
        }
        self.barrier_of(block);
    }

    /// Naming every value also keeps a long chain from becoming one deep expression.
    fn define(&mut self, value: Value, contents: Expr) {
        self.values[value.index()] = Some(self.code.name(contents, "v"));
    }

    fn variables(&mut self, name: &str, values: &[Value]) -> Vec<Expr> {
        values.iter().map(|&it| self.code.variable(name, self.module.ty(it))).collect()
    }

    fn assign(&mut self, variables: &[Expr], values: impl IntoIterator<Item = Value>) {
        for (&variable, value) in variables.iter().zip(values) {
            if !self.module.is_undefined(value) {
                let contents = self.value(value);
                self.code.store(variable, contents);
            }
        }
    }

    /// Defines values as what some variables hold now.
    fn read(&mut self, values: &[Value], variables: &[Expr]) {
        for (&value, &variable) in values.iter().zip(variables) {
            let contents = self.code.load(variable);
            self.define(value, contents);
        }
    }

    fn branch(&mut self, it: &If) {
        let (condition, results) =
            (self.value(it.condition), self.variables("chosen", &it.results));
        let [accept, reject] = [&it.then, &it.otherwise].map(|block| {
            self.code.open();
            self.block(block);
            self.assign(&results, block.yields.iter().copied());
            self.code.close()
        });
        self.code.push(naga::Statement::If { condition, accept, reject });
        self.read(&it.results, &results);
    }

    /// The variables of a loop's state, as it starts.
    fn enter(&mut self, carried: &[Carried]) -> Vec<Expr> {
        let state = self.variables("carried", &currents(carried));
        self.assign(&state, carried.iter().map(|it| it.initial));
        state
    }

    fn iterate(&mut self, body: &Block, carried: &[Carried], state: &[Expr]) {
        self.read(&currents(carried), state);
        self.block(body);
        self.assign(state, carried.iter().map(|it| it.next));
    }

    fn repeat(&mut self, it: &Loop) {
        let (state, results) = (self.enter(&it.carried), self.variables("last", &it.results));
        // A start that the driver can't see keeps it from peeling off the first iteration.
        let (repeats, yes) =
            (self.code.variable("repeats", Type::Bool), self.uniform(Uniform::Opaque(true.into())));
        self.code.store(repeats, yes);

        self.code.open();
        let goes_on = self.code.load(repeats);
        let ends = self.code.not(goes_on);
        self.code.break_if(ends);
        self.iterate(&it.body, &it.carried, &state);
        self.assign(&results, it.body.yields.iter().copied());
        self.assign(&[repeats], [it.repeat]);
        self.code.close_loop();
        self.read(&it.results, &results);
    }

    fn count(&mut self, it: &For) {
        let (state, count) = (self.enter(&it.carried), self.value(it.count));
        let (counter, first) = (self.code.variable("counter", Type::I32), self.code.literal(0));
        self.code.store(counter, first);

        self.code.open();
        let index = self.code.load(counter);
        let ends = self.code.binary(index, GreaterEqual, count);
        self.code.break_if(ends);
        self.define(it.index, index);
        self.iterate(&it.body, &it.carried, &state);
        let one = self.code.literal(1);
        let next = self.code.binary(index, Add, one);
        self.code.store(counter, next);
        self.code.close_loop();
        self.read(&it.results, &state);
    }
}

fn currents(carried: &[Carried]) -> Vec<Value> {
    carried.iter().map(|it| it.current).collect()
}
