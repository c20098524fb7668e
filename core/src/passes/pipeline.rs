//! The passes that prepare a front end's module for a backend, in order.

use std::sync::Arc;

use super::legalize::{division, doubles, floats, integers, outputs, total};
use super::*;
use crate::analysis::ranges::Ranges;
use crate::backend::Capabilities;
use crate::ir::{Block, Instruction, Module, validate};
use crate::{Error, ErrorKind, Result};

/// Each pass has a file of tests, `core/tests/passes/NAME.ir`.
#[rustfmt::skip]
pub const PIPELINE: &[Pass] = &[
    // This changes nothing. It lets an observer see what the front end made.
    pass("input",            always,         |m, _| m),
    pass("dead-values",      always,         |m, _| dead_code::keeping_loops(m)),
    pass("simplify",         optimizing,     |m, c| simplify::run(&m, &c.target)),
    pass("count-loops",      optimizing,     |m, _| count_loops::run(&m)),
    // The limit comes before unrolling, so that the same iterations count with or without that.
    pass("limit-loops",      always,         |m, c| limit_loops::run(m, c.options.loop_limit)),
    pass("reroll",           is_too_long,    |m, c| reroll::run(m, &c.target)),
    pass("dead-code",        optimizing,     |m, _| dead_code::run(m)),
    // Lowering starts here.
    pass("strip-mine",       optimizing,     |m, _| strip_mine::run(m)),
    pass("unroll",           optimizing,     |m, c| unroll::run(m, &c.target)),
    pass("promote",          optimizing,     |m, _| promote::run(m)),
    pass("dead-code",        optimizing,     |m, _| dead_code::run(m)),
    pass("simplify",         optimizing,     |m, c| simplify::run(&m, &c.target)),
    // Legalisation rewrites what the backend lacks. Each pass may use what a later one removes.
    pass("split-outputs",    always,         |m, c| outputs::run(m, &c.target)),
    pass("legalize-floats",  always,         |m, c| floats::run(&m, &c.target)),
    pass("emulate-doubles",  lacks_doubles,  |m, c| doubles::run(&m, &c.target)),
    pass("dead-code",        always,         |m, _| dead_code::run(m)),
    pass("emulate-integers", lacks_integers, |m, c| integers::run(&m, &c.target)),
    pass("reduce-division",  optimizing,     |m, c| division::run(m, Ranges::of, &c.target)),
    pass("total-integers",   needs_guards,   |m, c| total::run(&m, &c.target)),
    pass("dead-code",        always,         |m, _| dead_code::run(m)),
    // A copy drops the unused values and declarations.
    pass("compact",          always,         |m, _| rewrite::rewrite(&m, rewrite::Identity)),
];

/// An entry of the [`PIPELINE`].
pub struct Pass {
    /// What observers and test files call it.
    pub name: &'static str,
    is_needed: fn(&Module, &PassContext) -> bool,
    rewrite: fn(Module, &PassContext) -> Module,
}

const fn pass(
    name: &'static str,
    is_needed: fn(&Module, &PassContext) -> bool,
    rewrite: fn(Module, &PassContext) -> Module,
) -> Pass {
    Pass { name, is_needed, rewrite }
}

impl Pass {
    /// Runs it, whether or not the pipeline would.
    pub fn run(&self, module: Module, context: &PassContext) -> Module {
        run_pass(self.name, || (self.rewrite)(module, context))
    }
}

fn always(_: &Module, _: &PassContext) -> bool {
    true
}

fn optimizing(_: &Module, context: &PassContext) -> bool {
    context.options.optimize
}

fn is_too_long(module: &Module, context: &PassContext) -> bool {
    !context.target.long_code && reroll::is_long(module, &context.target)
}

fn lacks_doubles(module: &Module, context: &PassContext) -> bool {
    !context.target.f64 && module.values().any(|it| module.ty(it) == crate::ir::Type::F64)
}

fn lacks_integers(_: &Module, context: &PassContext) -> bool {
    !context.target.integers
}

fn needs_guards(_: &Module, context: &PassContext) -> bool {
    context.target.integers && !context.target.total_integers
}

/// How to prepare a module.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How many times a cell's loops may repeat in all; at most [`Self::MAX_LOOP_LIMIT`].
    pub loop_limit: u32,
    /// Whether to run the passes that only make a program faster.
    pub optimize: bool,
    /// Sets [`Module::allows_fast_math`].
    pub fast_math: bool,
}

impl Options {
    /// The highest loop limit, so that an `I32` can count to one past it.
    pub const MAX_LOOP_LIMIT: u32 = i32::MAX as u32 - 1;
}

impl Default for Options {
    fn default() -> Self {
        Self { loop_limit: 1 << 24, optimize: true, fast_math: false }
    }
}

/// What a pass is told besides the module.
pub struct PassContext {
    target: Capabilities,
    options: Options,
}

impl PassContext {
    /// The context for a backend.
    pub fn new(capabilities: &Capabilities, options: Options) -> Self {
        let f64 = capabilities.f64 && capabilities.integers;
        Self { target: Capabilities { f64, ..capabilities.clone() }, options }
    }
}

/// Enforces the loop limit, optimises, and rewrites whatever `capabilities` lack. An
/// [extension](crate::ir::Extension) that they lack is an error.
pub fn prepare(module: Module, capabilities: &Capabilities, options: Options) -> Result<Module> {
    prepare_rest(prepare_early(module, capabilities, options)?, capabilities, options)
}

/// The part of [`prepare`] that comes before lowering.
#[doc(hidden)]
pub fn prepare_early(
    mut module: Module,
    capabilities: &Capabilities,
    options: Options,
) -> Result<Module> {
    for &(extension, span) in &module.extensions {
        capabilities.require(extension, "this backend").map_err(|it| it.at(span))?;
    }
    check_depth(&module.body, 0, MAX_DEPTH)?;
    validate(&module)?;
    module.fast_math |= options.fast_math;
    run_all(stages()[0], module, &PassContext::new(capabilities, options))
}

/// The rest of it.
#[doc(hidden)]
pub fn prepare_rest(
    mut module: Module,
    capabilities: &Capabilities,
    options: Options,
) -> Result<Module> {
    let context = PassContext::new(capabilities, options);
    let before = (capabilities.reschedules && options.optimize && reschedule::may_apply(&module))
        .then(|| Arc::new(module.clone()));
    module = Module { before_lowering: before, ..run_all(stages()[1], module, &context)? };
    if let Some(max) = capabilities.max_nesting {
        check_depth(&module.body, 0, max)
            .map_err(|it| it.with_help("flatten them, or use a CPU backend"))?;
    }
    Ok(module)
}

/// Only the passes of [`prepare_rest`], for a module that was made from [`Module::before_lowering`].
#[doc(hidden)]
pub fn lower(module: Module, capabilities: &Capabilities) -> Result<Module> {
    run_all(stages()[1], module, &PassContext::new(capabilities, Options::default()))
}

/// The passes that come before lowering, and the others.
fn stages() -> [&'static [Pass]; 2] {
    let first = PIPELINE.iter().position(|it| it.name == "strip-mine").expect("it is listed");
    PIPELINE.split_at(first).into()
}

fn run_all(passes: &[Pass], mut module: Module, context: &PassContext) -> Result<Module> {
    for pass in passes {
        if (pass.is_needed)(&module, context) {
            module = pass.run(module, context);
        }
        if is_too_large(&module) {
            let message =
                format!("the kernel takes more than {MAX_VALUES} operations on this backend");
            let help = "use loops in place of repeated code, or split the kernel";
            return Err(Error::new(ErrorKind::Limit, message).with_help(help));
        }
    }
    Ok(module)
}

/// Backends and drivers recurse as deep as blocks nest, on stacks that aren't ours.
const MAX_DEPTH: usize = 256;

fn check_depth(block: &Block, depth: usize, max: usize) -> Result<()> {
    for Instruction { statement, span } in &block.instructions {
        for inner in statement.blocks() {
            if depth == max {
                let message = format!("branches and loops nest more than {max} deep here");
                return Err(Error::new(ErrorKind::Limit, message).at(*span));
            }
            check_depth(inner, depth + 1, max)?;
        }
    }
    Ok(())
}
