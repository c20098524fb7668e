//! Blocks, branches and loops.

use std::collections::HashSet;

use percell_core::ir::*;

use super::expression::Expression;
use super::{Writer, type_name};

/// An expression that is longer than this gets a variable, for the reader's sake. Mesa regroups a sum
/// by how it is split into statements, so changing this, or the length of a name, can move last bits.
const MAX_INLINED_LENGTH: usize = 40;

/// For each value, whether it has one use, which is in the block that computes it.
pub fn used_once_nearby(module: &Module) -> Vec<bool> {
    let mut uses = vec![0; module.values().len()];
    count_uses(module, module.body(), &[], &mut uses);
    uses.into_iter().map(|count| count == 1).collect()
}

/// Counts a use from the value's own block as one, and from any other as two. `at_end` is what the
/// block's owner reads after it.
fn count_uses(module: &Module, block: &Block, at_end: &[Value], uses: &mut [usize]) {
    let (mut used, mut own) = ([&block.yields, at_end].concat(), HashSet::new());
    for Instruction { statement, .. } in &block.instructions {
        used.extend(statement.carried().iter().map(|it| it.initial));
        let mut at_end: Vec<_> = statement.carried().iter().map(|it| it.next).collect();
        match statement {
            Statement::Loop(it) => at_end.push(it.repeat),
            // Each iteration reads the count.
            Statement::For(it) => used.extend([it.count; 2]),
            _ => used.extend(statement.operands(module)),
        }
        if let Statement::Compute(value) = *statement {
            own.insert(value);
            // Anything but a variable becomes a branch in these places.
            match module.op(value) {
                Some(&Op::Select(_, a, b)) => used.extend([a, b]),
                Some(&Op::Binary(_, _, b)) if module.ty(b) == Type::Bool => used.push(b),
                _ => {}
            }
        }
        statement.blocks().for_each(|inner| count_uses(module, inner, &at_end, uses));
    }
    used.iter().for_each(|it| uses[it.index()] += if own.contains(it) { 1 } else { 2 });
}

impl Writer<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        self.barrier_of(block);
        for Instruction { statement, .. } in &block.instructions {
            match statement {
                Statement::Compute(value) => self.compute(*value),
                Statement::Store { local, index, value } => self.store(*local, *index, *value),
                Statement::Fill { local, value } => self.fill(*local, *value),
                Statement::Fail { condition, .. } => {
                    let failed = self.value(*condition);
                    self.fail_if(&failed);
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

    fn compute(&mut self, value: Value) {
        let op = self.module.op(value).expect("the module is valid");
        let expression = self.op(value);
        // A later store must not change what was loaded, and a fetch reads better on its own.
        let loads =
            matches!(op, Op::Load(..) | Op::LoadPart(..) | Op::LoadTable(..) | Op::LoadLocal(..));
        let is_short =
            self.inlined[value.index()] && !loads && expression.len() <= MAX_INLINED_LENGTH;
        if (is_short && !self.lacks_precision(value, op)) || self.coalesced_at.contains_key(&value)
        {
            self.values[value.index()] = Some(expression);
        } else {
            self.define(value, &expression.to_string());
        }
    }

    pub(super) fn name(&mut self, prefix: &str) -> String {
        self.variables += 1;
        format!("{prefix}{}", self.variables)
    }

    pub(super) fn variable(&mut self, prefix: &str, ty: &str, initial: &str) -> String {
        let name = self.name(prefix);
        self.line(format!("{ty} {name} = {initial};"));
        name
    }

    /// Gives a value a variable.
    fn define(&mut self, value: Value, initial: &str) {
        let name = self.variable("v", type_name(self.module.ty(value)), initial);
        self.values[value.index()] = Some(Expression::atom(name));
    }

    fn define_results(&mut self, results: &[Value]) {
        results
            .iter()
            .for_each(|&it| self.define(it, &Scalar::of(self.module.ty(it), 0.0).to_string()));
    }

    fn define_carried(&mut self, carried: &[Carried]) {
        for it in carried {
            let initial = self.value(it.initial);
            self.define(it.current, &initial.to_string());
        }
    }

    /// Sets variables all at once.
    fn assign(&mut self, pairs: impl Iterator<Item = (Value, Value)>) {
        let module = self.module;
        let mut moves: Vec<(String, String)> = Vec::new();
        for (to, from) in pairs.filter(|&(to, from)| to != from && !module.is_undefined(from)) {
            let source = self.value(from);
            let source = match moves.iter().any(|(earlier, _)| source.mentions(earlier)) {
                true => self.variable("next", type_name(module.ty(to)), &source.to_string()),
                false => source.to_string(),
            };
            moves.push((self.value(to).to_string(), source));
        }
        moves.into_iter().for_each(|(to, from)| self.line(format!("{to} = {from};")));
    }

    /// Writes a block, which then gives its yields to `results`.
    fn yielding(&mut self, block: &Block, results: &[Value]) {
        self.block(block);
        self.assign(results.iter().copied().zip(block.yields.iter().copied()));
    }

    pub(super) fn indented(&mut self, head: impl AsRef<str>, inside: impl FnOnce(&mut Self)) {
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
        inside(self);
        self.depth -= 1;
    }

    fn looping(&mut self, head: String, inside: impl FnOnce(&mut Self)) {
        self.loops += 1;
        self.indented(head, inside);
        self.loops -= 1;
    }

    fn branch(&mut self, it: &If) {
        self.define_results(&it.results);
        let condition = self.value(it.condition);
        self.indented(format!("if ({condition})"), |this| this.yielding(&it.then, &it.results));
        if !it.otherwise.instructions.is_empty() || !it.results.is_empty() {
            self.indented("} else", |this| this.yielding(&it.otherwise, &it.results));
        }
        self.line("}");
    }

    /// The head of a loop that GLSL ES 1.00 allows: one with a constant bound.
    fn bounded(&mut self, iterations: Option<u32>) -> String {
        let (counter, bound) = (self.name("k"), iterations.unwrap_or(u32::MAX).min(MAX_EXACT));
        format!("for (float {counter} = 0.0; {counter} < {bound}.0; {counter}++)")
    }

    fn repeat(&mut self, it: &Loop) {
        self.define_carried(&it.carried);
        self.define_results(&it.results);
        // A start that the driver can't see keeps it from peeling off the first iteration.
        let yes = self.opaque(true);
        let repeats = self.variable("repeats", "bool", &yes);
        let head = match self.integers {
            true => format!("while ({repeats})"),
            // A bound that is never reached leaves one way out, and nothing to unroll.
            false => self.bounded(None),
        };
        self.looping(head, |this| {
            if !this.integers {
                this.line(format!("if (!{repeats}) break;"));
            }
            this.yielding(&it.body, &it.results);
            let again = this.value(it.repeat);
            this.line(format!("{repeats} = {again};"));
            this.assign(it.carried.iter().map(|it| (it.current, it.next)));
        });
        self.line("}");
    }

    fn count(&mut self, it: &For) {
        self.define_carried(&it.carried);
        let count = self.value(it.count).operand();
        let is_constant = self.module.constant(it.count).is_some();
        let index = self.variable("i", type_name(self.module.ty(it.index)), &self.whole(0));
        self.values[it.index.index()] = Some(Expression::atom(&index));
        let head = match self.integers {
            true => format!("for (; {index} < {count}; {index}++)"),
            false => self.bounded(it.max_repeats),
        };
        self.looping(head, |this| {
            if !this.integers && !is_constant {
                this.line(format!("if ({index} >= {count}) break;"));
            }
            this.block(&it.body);
            this.assign(it.carried.iter().map(|it| (it.current, it.next)));
            if !this.integers {
                this.line(format!("{index}++;"));
            }
        });
        self.line("}");
        for (result, carried) in it.results.iter().zip(&it.carried) {
            self.values[result.index()] = Some(self.value(carried.current));
        }
    }
}
