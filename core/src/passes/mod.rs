//! Turns a front end's module into one that a backend can compile.
//!
//! No pass changes what a cell computes on a CPU, bit for bit.

mod coarsen;
mod count_loops;
mod dead_code;
mod interior;
mod legalize;
mod limit_loops;
mod linearize;
mod promote;
mod reroll;
mod rewrite;
mod simplify;
mod single_trip_loops;
mod strip_mine;
mod unroll;

use crate::backend::Capabilities;
use crate::ir::{Block, Instruction, Module, validate};
use crate::{Error, ErrorKind, Result};

pub use coarsen::{Coarsened, Tile, UNROLL_FACTOR, coarsen, partial_unroll, row_walks};
pub use interior::{Interior, structural_uniforms};
pub use linearize::linearize;
pub(crate) use single_trip_loops::single_trip_loops;

/// How to prepare a module.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How many times a cell's loops may repeat in all; at most [`Self::MAX_LOOP_LIMIT`].
    pub loop_limit: u32,
    /// Whether to run the passes that only make a program faster.
    pub optimize: bool,
}

impl Options {
    /// The highest loop limit, so that an `I32` can count to one past it.
    pub const MAX_LOOP_LIMIT: u32 = i32::MAX as u32 - 1;
}

impl Default for Options {
    fn default() -> Self {
        Self { loop_limit: 1 << 24, optimize: true }
    }
}

/// Enforces the loop limit, optimises, and rewrites whatever `capabilities` lack. An
/// [extension](crate::ir::Extension) that they lack is an error.
pub fn prepare(module: Module, capabilities: &Capabilities, options: Options) -> Result<Module> {
    capabilities.admit(&module)?;
    check_depth(&module.body, 0, MAX_DEPTH)?;
    let mut module = Pipeline::new(module)?;
    module.run(dead_code::keeping_loops)?;
    if options.optimize {
        module.run(simplify::hoisting)?;
        module.run(count_loops::run)?;
    }
    // Before unrolling, so that the same iterations count whether or not it happens.
    module.run(|it| limit_loops::run(it, options.loop_limit))?;
    if !capabilities.long_code {
        module.run(reroll::run)?;
    }
    if !options.optimize {
        return finish(module, capabilities, false);
    }
    module.run(dead_code::run)?;
    module.run(strip_mine::run)?;
    // Emulated integers turn one operation into hundreds, which unrolling cannot foresee.
    let rolled = (!capabilities.integers).then(|| module.clone());
    module.run(unroll::run)?;
    let rolled = rolled.filter(|it| it.0.body.size() < module.0.body.size());
    let unrolled = finish(module, capabilities, true)?;
    let size = unrolled.body.size();
    let rolled = rolled.filter(|_| size > LONG).and_then(|it| finish(it, capabilities, true).ok());
    Ok(rolled.filter(|it| it.body.size() < size / 2).unwrap_or(unrolled))
}

/// More instructions than this are worth trying to halve.
const LONG: usize = 4096;

/// The passes that follow unrolling.
fn finish(mut module: Pipeline, capabilities: &Capabilities, optimize: bool) -> Result<Module> {
    if optimize {
        module.run(promote::run)?;
        module.run(dead_code::run)?;
        module.run(simplify::hoisting)?;
    }
    legalize::run(&mut module, capabilities, optimize)?;
    module.run(dead_code::run)?;
    module.run(simplify::compact)?;
    if let Some(most) = capabilities.max_nesting {
        check_depth(&module.0.body, 0, most)
            .map_err(|it| it.with_help("flatten them, or use a CPU backend"))?;
    }
    Ok(module.0)
}

/// Backends and drivers recurse as deep as blocks nest, on stacks that aren't ours.
const MAX_DEPTH: usize = 256;

fn check_depth(block: &Block, depth: usize, most: usize) -> Result<()> {
    for Instruction { statement, span } in &block.instructions {
        for inner in statement.blocks() {
            if depth == most {
                let message = format!("branches and loops nest more than {most} deep here");
                return Err(Error::new(ErrorKind::Limit, message).at(*span));
            }
            check_depth(inner, depth + 1, most)?;
        }
    }
    Ok(())
}

/// How many values a module may come to have. One operation can become hundreds, so a pass that
/// expands them stops doing so beyond this, and what it then gives is refused.
const MAX_VALUES: usize = 3_000_000;

fn is_too_large(module: &Module) -> bool {
    module.values().len() > MAX_VALUES
}

/// A module between passes. Debug builds validate it after each.
#[derive(Clone)]
struct Pipeline(Module);

impl Pipeline {
    fn new(module: Module) -> Result<Self> {
        validate(&module).map(|()| Self(module))
    }

    fn run(&mut self, pass: impl FnOnce(Module) -> Module) -> Result<()> {
        self.0 = pass(std::mem::take(&mut self.0));
        if is_too_large(&self.0) {
            let message =
                format!("the kernel takes more than {MAX_VALUES} operations on this backend");
            return Err(Error::new(ErrorKind::Limit, message)
                .with_help("use loops in place of repeated code, or split the kernel"));
        }
        if cfg!(debug_assertions) { validate(&self.0) } else { Ok(()) }
    }
}
