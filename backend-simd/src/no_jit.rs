//! Stands in for `jit` in a build that generates no machine code.

use percell_core::backend::{Launch, Program, Report};
use percell_core::ir::Module;

use crate::portable::Interpreter;
use crate::{Eagerness, InstructionSet};

/// There is never one.
#[derive(Debug)]
pub enum Generator {}

impl Generator {
    pub fn new(_: Option<InstructionSet>, _: Eagerness) -> Result<Self, String> {
        Err(String::from(match () {
            () if cfg!(target_os = "ios") => "iOS forbids it",
            () if cfg!(feature = "jit") => {
                "there is no code generator for this processor and system"
            }
            () => "this build lacks the feature `jit`",
        }))
    }

    pub fn instruction_set(&self) -> InstructionSet {
        match *self {}
    }

    pub fn describe(&self, _: Report) -> Report {
        match *self {}
    }

    pub fn program(&self, _: Module, _: Interpreter) -> Box<dyn Program> {
        match *self {}
    }
}

pub fn instructions(_: InstructionSet, _: &Module, _: &Launch<'_>) -> Option<[Vec<u8>; 2]> {
    None
}
