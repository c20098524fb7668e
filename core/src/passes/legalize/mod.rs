//! Rewrites what a backend lacks in terms of what it has.
//!
//! Each step may use whatever a later one removes.

mod division;
mod doubles;
mod floats;
mod integers;
mod outputs;
mod replace;
mod split;
mod total;

use super::{Pipeline, dead_code};
use crate::Result;
use crate::analysis::ranges::Ranges;
use crate::backend::Capabilities;
use crate::ir::{Module, Type};

pub(super) use division::run as divide;

pub(super) fn run(
    module: &mut Pipeline,
    capabilities: &Capabilities,
    optimize: bool,
) -> Result<()> {
    let target =
        &Capabilities { f64: capabilities.f64 && capabilities.integers, ..capabilities.clone() };
    module.run(|it| outputs::run(it, target))?;
    module.run(|it| floats::run(&it, target))?;
    if !target.f64 && has_doubles(&module.0) {
        module.run(|it| doubles::run(&it, target))?;
    }
    module.run(dead_code::run)?;
    if !target.integers {
        return module.run(|it| integers::run(&it, target));
    }
    if optimize {
        module.run(|it| divide(it, Ranges::of, target))?;
    }
    if !target.total_integers {
        module.run(|it| total::run(&it, target))?;
    }
    Ok(())
}

fn has_doubles(module: &Module) -> bool {
    module.values().any(|it| module.ty(it) == Type::F64)
}
