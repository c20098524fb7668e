//! Turns a long sum that was written out, as generated code has, back into a loop.
//!
//! A shader compiler takes minutes over a few thousand terms in a row. A *step* of a sum, or of any
//! chain of binary operations, is its link and the term that it brings in. Steps have one *shape* if
//! only their constants differ. The loop has a branch for each shape, and reads from tables which one
//! to take and with what constants, so it does the same operations in the same order.

use rustc_hash::FxHashMap;

use super::rewrite::{Rewriter, Rule, rewrite};
use crate::analysis::{Access, CostModel};
use crate::backend::Capabilities;
use crate::ir::*;

/// A module that is no larger than this stays as it is, which runs faster.
const MAX_STRAIGHT_SIZE: usize = 10_000;
/// A loop must replace this many times its own size.
const MIN_GAIN: usize = 16;
const MAX_SHAPES: usize = 32;
const MAX_TOKENS: usize = 1024;

/// Whether a shader compiler would take long over a module.
pub(super) fn is_long(module: &Module, target: &Capabilities) -> bool {
    CostModel::new(module, target).block_size(&module.body, Access::Scattered) > MAX_STRAIGHT_SIZE
}

pub(super) fn run(module: Module, target: &Capabilities) -> Module {
    let mut finder = Finder {
        module: &module,
        costs: CostModel::new(&module, target),
        uses: uses(&module),
        memory_versions: memory_versions(&module),
        runs: FxHashMap::default(),
    };
    finder.block(&module.body);
    if finder.runs.is_empty() { module } else { rewrite(&module, Reroll(finder.runs)) }
}

/// How many operations read each value.
fn uses(module: &Module) -> Vec<usize> {
    let mut uses = vec![0; module.values().len()];
    module.body.walk(&mut |it| {
        if let Statement::Compute(value) = it.statement {
            module
                .op(value)
                .iter()
                .flat_map(|it| it.operands())
                .for_each(|it| uses[it.index()] += 1);
        }
    });
    uses
}

/// A number for each value. No local array is written between two values that have the same.
fn memory_versions(module: &Module) -> Vec<usize> {
    let writes = |it: &Statement| matches!(it, Statement::Store { .. } | Statement::Fill { .. });
    let (mut memory_versions, mut memory_version) = (vec![0; module.values().len()], 0);
    module.body.walk(&mut |Instruction { statement, .. }| match statement {
        Statement::Compute(value) => memory_versions[value.index()] = memory_version,
        // A loop's write comes before all of its next iteration.
        it => {
            memory_version +=
                usize::from(writes(it) || it.is_loop() && it.blocks().any(|it| it.any(&writes)))
        }
    });
    memory_versions
}

/// A step's tree, each operation before its operands.
type Shape = Vec<Token>;

#[derive(Clone, PartialEq)]
enum Token {
    /// With its operands blanked.
    Op(Op),
    Constant(Type),
    Previous,
    Shared(Value),
}

struct Step {
    shape: usize,
    constants: Vec<Scalar>,
    size: usize,
}

/// Steps in a row, which become one loop.
struct Run {
    start: Value,
    shapes: Vec<Shape>,
    steps: Vec<Step>,
    /// When its steps read local arrays, if any does. The loop must run then too.
    memory_version: Option<usize>,
}

impl Run {
    fn after(start: Value) -> Self {
        Self { start, shapes: Vec::new(), steps: Vec::new(), memory_version: None }
    }

    fn has_room_for(&self, shape: &Shape, memory_version: usize) -> bool {
        self.memory_version.is_none_or(|it| it == memory_version)
            && (self.shapes.len() < MAX_SHAPES || self.shapes.contains(shape))
    }

    fn push(&mut self, StepReader { shape, constants, size, memory_version, .. }: StepReader<'_>) {
        if shape.iter().any(|it| matches!(it, Token::Op(Op::LoadLocal(..)))) {
            self.memory_version = Some(memory_version);
        }
        let shape = self.shapes.iter().position(|it| *it == shape).unwrap_or_else(|| {
            self.shapes.push(shape);
            self.shapes.len() - 1
        });
        self.steps.push(Step { shape, constants, size });
    }

    fn pays(&self) -> bool {
        let mut sizes = vec![0; self.shapes.len()];
        self.steps.iter().for_each(|it| sizes[it.shape] = it.size);
        let written: usize = self.steps.iter().map(|it| it.size).sum();
        // The loop also reads a table.
        written >= MIN_GAIN * (sizes.iter().sum::<usize>() + Access::Scattered.cost())
    }
}

struct Finder<'a> {
    module: &'a Module,
    costs: CostModel<'a>,
    uses: Vec<usize>,
    memory_versions: Vec<usize>,
    /// Each by the value of its last step.
    runs: FxHashMap<Value, Run>,
}

impl Finder<'_> {
    fn block(&mut self, block: &Block) {
        // Each by its last value so far. The first value of a chain is what it starts from.
        let mut chains: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        for Instruction { statement, .. } in &block.instructions {
            statement.blocks().for_each(|it| self.block(it));
            if let Statement::Compute(value) = *statement
                && let Some(&Op::Binary(_, a, b)) = self.module.op(value)
            {
                let open = |it: Value| chains.get(&it).filter(|_| self.uses[it.index()] == 1);
                let longer = if open(b).map(Vec::len) > open(a).map(Vec::len) { b } else { a };
                let extended = open(longer).is_some().then(|| chains.remove(&longer)).flatten();
                let mut chain = extended.unwrap_or_else(|| vec![longer]);
                chain.push(value);
                chains.insert(value, chain);
            }
        }
        for chain in chains.values().filter(|it| it.len() > MIN_GAIN) {
            let runs = self.chain(chain);
            self.runs.extend(runs.into_iter().filter(|(_, run)| run.pays()));
        }
    }

    /// Cuts a chain into runs.
    fn chain(&self, chain: &[Value]) -> Vec<(Value, Run)> {
        let (mut runs, mut run) = (Vec::new(), Run::after(chain[0]));
        for &[previous, value] in chain.array_windows() {
            let memory_version = self.memory_versions[value.index()];
            let mut step = StepReader::new(self, previous, memory_version, chain.len());
            if step.read(value).is_none() {
                runs.push((previous, std::mem::replace(&mut run, Run::after(value))));
                continue;
            }
            if !run.has_room_for(&step.shape, memory_version) {
                runs.push((previous, std::mem::replace(&mut run, Run::after(previous))));
            }
            run.push(step);
        }
        runs.push((chain[chain.len() - 1], run));
        runs
    }
}

struct StepReader<'a> {
    finder: &'a Finder<'a>,
    previous: Value,
    memory_version: usize,
    /// A value with this many uses is computed once, before the loop.
    common: usize,
    shape: Shape,
    constants: Vec<Scalar>,
    size: usize,
}

impl<'a> StepReader<'a> {
    fn new(finder: &'a Finder<'a>, previous: Value, memory_version: usize, steps: usize) -> Self {
        let (common, shape, constants) = (steps / 4, Vec::new(), Vec::new());
        Self { finder, previous, memory_version, common, shape, constants, size: 0 }
    }

    /// Gives nothing if the tree is too large.
    fn read(&mut self, value: Value) -> Option<()> {
        let Finder { module, uses, memory_versions, .. } = self.finder;
        let may_move = |op: &Op| match op {
            Op::LoadLocal(..) => memory_versions[value.index()] == self.memory_version,
            _ => op.is_pure(),
        };
        let is_its_own = self.shape.is_empty() || uses[value.index()] < self.common;
        let token = match (module.constant(value), module.op(value)) {
            _ if self.shape.len() >= MAX_TOKENS => return None,
            _ if value == self.previous => Token::Previous,
            (Some(constant), _) if constant.ty() != Type::Bool => {
                self.constants.push(constant);
                Token::Constant(constant.ty())
            }
            (_, Some(op)) if may_move(op) && is_its_own => {
                self.size += self.finder.costs.size(value, Access::Scattered);
                self.shape.push(Token::Op(op.map(|_| Value(0))));
                return op.operands().iter().try_for_each(|&it| self.read(it));
            }
            _ => Token::Shared(value),
        };
        self.shape.push(token);
        Some(())
    }
}

struct Reroll(FxHashMap<Value, Run>);

impl Rule for Reroll {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> bool {
        let Statement::Compute(last) = *statement else { return false };
        let Some(run) = rewriter.rule.0.remove(&last) else { return false };
        let (start, count) = (rewriter.get(run.start), run.steps.len() as i32);
        let (index, carried) = rewriter.builder.open_for(&[start]);
        let mut body = Body { rewriter, run: &run, index, previous: carried[0].current };
        let next = body.any_of(0..run.shapes.len());
        let count = rewriter.builder.constant(count);
        let results = rewriter.builder.close_for(count, (index, carried), vec![next], None);
        rewriter.set(last, results[0]);
        true
    }
}

/// Writes a loop's body.
struct Body<'a, 'b> {
    rewriter: &'a mut Rewriter<'b, Reroll>,
    run: &'a Run,
    index: Value,
    previous: Value,
}

impl Body<'_, '_> {
    /// The current step's value, given that it has one of these shapes.
    fn any_of(&mut self, shapes: std::ops::Range<usize>) -> Value {
        if shapes.len() == 1 {
            return self.tree(shapes.start, &mut self.run.shapes[shapes.start].iter(), &mut 0);
        }
        let middle = shapes.start.midpoint(shapes.end);
        let shape =
            self.element(self.run.steps.iter().map(|it| (it.shape as i32).into()).collect());
        let is_lower = self.rewriter.builder.lt(shape, middle as i32);
        let [lower, upper] = [shapes.start..middle, middle..shapes.end].map(|half| {
            self.rewriter.builder.open();
            let value = self.any_of(half);
            self.rewriter.builder.close(vec![value])
        });
        self.rewriter.builder.branch(is_lower, lower, upper)[0]
    }

    fn tree(
        &mut self,
        shape: usize,
        tokens: &mut std::slice::Iter<Token>,
        constants: &mut usize,
    ) -> Value {
        match tokens.next().expect("a shape has all its operands") {
            Token::Previous => self.previous,
            Token::Shared(value) => self.rewriter.get(*value),
            Token::Op(op) => {
                let op = op.map(|_| self.tree(shape, tokens, constants));
                let op = self.rewriter.declared(op);
                self.rewriter.builder.op(op)
            }
            Token::Constant(_) => {
                *constants += 1;
                self.constant(shape, *constants - 1)
            }
        }
    }

    /// The current step's constant at a position in a shape.
    fn constant(&mut self, shape: usize, position: usize) -> Value {
        let steps = &self.run.steps;
        let mut own = steps.iter().filter(|it| it.shape == shape).map(|it| it.constants[position]);
        let first = own.next().expect("each shape has a step");
        if own.all(|it| it == first) {
            return self.rewriter.builder.constant(first);
        }
        // Filled alike for every shape, so that they share the table.
        let of = |it: &Step| it.constants.get(position).copied().filter(|it| it.ty() == first.ty());
        let filler = steps.iter().find_map(of).unwrap_or(first);
        self.element(steps.iter().map(|it| of(it).unwrap_or(filler)).collect())
    }

    /// The current step's element, of one for each step.
    fn element(&mut self, elements: Vec<Scalar>) -> Value {
        let builder = &mut self.rewriter.builder;
        let table = builder.table(elements[0].ty(), elements);
        builder.op(Op::LoadTable(table, self.index))
    }
}
