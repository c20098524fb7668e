//! Stands in for `jit` in a build that generates no machine code.

use percell_core::backend::Program;

use crate::Eagerness;
use crate::portable::Portable;

/// There is never one.
#[derive(Debug)]
pub enum Generator {}

impl Generator {
    pub fn new(_: Eagerness) -> Result<Self, String> {
        Err(String::from(match () {
            () if cfg!(target_os = "ios") => "iOS forbids it",
            () if cfg!(feature = "jit") => "there is no assembler for this processor",
            () => "this build lacks the feature `jit`",
        }))
    }

    pub fn instruction_set(&self) -> &'static str {
        match *self {}
    }

    pub fn program(&self, _: Portable) -> Box<dyn Program> {
        match *self {}
    }
}
