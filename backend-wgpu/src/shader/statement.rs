//! Blocks, branches and loops.
//!
//! A driver may end a loop early and say nothing, so each loop is followed by a test that it ended
//! of its own accord. The test and the loop's condition differ by a hidden constant, or a compiler
//! would take the one for granted after the other.

use naga::BinaryOperator::*;
use percell_core::Span;
use percell_core::gpu::Site;
use percell_core::ir::unasked;
use percell_core::ir::*;

use super::Writer;
use super::code::Expr;

impl Writer<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        for &Instruction { ref statement, span } in &block.instructions {
            match statement {
                Statement::Compute(value) => {
                    let result = self.op(*value);
                    self.define(*value, result);
                }
                Statement::Store { local, index, value } => self.store(*local, *index, *value),
                Statement::Fill { local, value } => self.fill(*local, *value, span),
                Statement::Fail { condition, fault } => {
                    let (failed, cell) = (self.value(*condition), self.failing.next());
                    self.check(failed, Site::Fault(*fault, span, cell.copied().unwrap_or(0)));
                }
                Statement::If(it) => self.branch(it),
                Statement::Loop(it) => self.repeat(it, span),
                Statement::For(it) => self.count(it, span),
                _ => unasked(),
            }
        }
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

    fn repeat(&mut self, it: &Loop, span: Span) {
        let (state, results) = (self.enter(&it.carried), self.variables("last", &it.results));
        let (goes_on, yes) = (self.code.variable("goes_on", Type::Bool), self.code.literal(true));
        self.code.store(goes_on, yes);

        self.code.open();
        let (no, was_asked) = (self.hidden(false), self.code.load(goes_on));
        let ends = self.code.binary(was_asked, Equal, no);
        self.code.break_if(ends);
        self.iterate(&it.body, &it.carried, &state);
        self.assign(&results, it.body.yields.iter().copied());
        self.assign(&[goes_on], [it.repeat]);
        self.code.close_loop();

        let was_cut_short = self.code.load(goes_on);
        self.check(was_cut_short, Site::Loop(span));
        self.read(&it.results, &results);
    }

    fn count(&mut self, it: &For, span: Span) {
        let (state, count) = (self.enter(&it.carried), self.value(it.count));
        self.counted(count, span, |this, index| {
            this.define(it.index, index);
            this.iterate(&it.body, &it.carried, &state);
        });
        self.read(&it.results, &state);
    }

    /// Writes a loop whose body is given each `i32` from 0 to below `count`.
    pub(super) fn counted(&mut self, count: Expr, span: Span, body: impl FnOnce(&mut Self, Expr)) {
        let (counter, first) = (self.code.variable("counter", Type::I32), self.code.literal(0));
        self.code.store(counter, first);

        self.code.open();
        let index = self.code.load(counter);
        let ends = self.code.binary(index, GreaterEqual, count);
        self.code.break_if(ends);
        body(self, index);
        let one = self.code.literal(1);
        let next = self.code.binary(index, Add, one);
        self.code.store(counter, next);
        self.code.close_loop();

        let (zero, reached) = (self.hidden(0), self.code.load(counter));
        let reached = self.code.binary(reached, Add, zero);
        let was_cut_short = self.code.binary(reached, Less, count);
        self.check(was_cut_short, Site::Loop(span));
    }
}

fn currents(carried: &[Carried]) -> Vec<Value> {
    carried.iter().map(|it| it.current).collect()
}
