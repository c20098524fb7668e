//! Spares a software driver the shaders that it would seem to hang on.

use crate::ir::{Block, Instruction, Module, Op};
use crate::passes::single_trip_loops;
use crate::{Error, ErrorKind, Result};

/// Mesa's time and memory grow with the square of these. Each limit is about a minute or 2 GB.
const MAX_LOADS: usize = 2_500;
const MAX_INSTRUCTIONS: usize = 40_000;
/// They double with each of these.
const MAX_NESTED_LOOPS: usize = 16;

/// A prepared module in the form that suits a driver that runs on the host's processor, or an error
/// if it is too long for one.
pub fn fit_for_software(module: Module) -> Result<Module> {
    let is_load = |it: &&Op| match it {
        Op::LoadTable(_, index) | Op::LoadLocal(_, index) => module.constant(*index).is_none(),
        _ => matches!(it, Op::Load(..) | Op::LoadPart(..)),
    };
    let loads = module.values().filter_map(|it| module.op(it)).filter(is_load).count();
    let sizes = [
        (loads, MAX_LOADS, "reads of arrays"),
        (module.body().size(), MAX_INSTRUCTIONS, "operations"),
        (nested_loops(module.body()), MAX_NESTED_LOOPS, "loops inside one another"),
    ];
    let Some((size, most, what)) = sizes.into_iter().find(|(size, most, _)| size > most) else {
        return Ok(single_trip_loops(module));
    };
    let message =
        format!("the kernel's code has {size} {what}, and this software driver can compile {most}");
    Err(Error::new(ErrorKind::Limit, message).with_help(
        "use one loop in place of repeated code, or another backend: `gles2` needs hundreds of operations for one on 32-bit integers, and a CPU backend has no such limit",
    ))
}

fn nested_loops(block: &Block) -> usize {
    let depths = block.instructions.iter().map(|Instruction { statement, .. }| {
        usize::from(statement.is_loop()) + statement.blocks().map(nested_loops).max().unwrap_or(0)
    });
    depths.max().unwrap_or(0)
}
