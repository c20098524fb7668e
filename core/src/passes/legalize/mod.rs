//! Rewrites what a backend lacks in terms of what it has.

use super::Pipeline;
use super::rewrite::{Rule, rewrite};
use crate::backend::Capabilities;
use crate::ir::{Op, Value};
use crate::library::Library;
use crate::{Builder, Result};

pub(super) fn run(module: &mut Pipeline, capabilities: &Capabilities) -> Result<()> {
    module.run(|it| rewrite(&it, Expand(capabilities, Library::new(capabilities))))
}

/// Replaces intrinsics with the library's code.
struct Expand<'a>(&'a Capabilities, Library<'a>);

impl Rule for Expand<'_> {
    fn op(&mut self, builder: &mut Builder, op: &Op) -> Option<Value> {
        let Op::Call(function, operands) = op else { return None };
        let native = self.0.intrinsics.contains(function);
        (!native).then(|| self.1.call(builder, *function, operands))
    }
}
