//! Stands in for `jit` in a build that generates no machine code.

use percell_core::backend::Program;

use crate::Eagerness;
use crate::portable::Portable;

pub fn instruction_set() -> Result<&'static str, String> {
    Err(String::from(match () {
        () if cfg!(target_os = "ios") => "iOS forbids it",
        () if cfg!(feature = "jit") => "there is no assembler for this processor",
        () => "this build lacks the feature `jit`",
    }))
}

pub fn program(portable: Portable, _: Eagerness) -> Box<dyn Program> {
    Box::new(portable)
}
