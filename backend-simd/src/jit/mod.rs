//! The tier that generates machine code.
//!
//! ```text
//! IR ─ lower ─▶ low-level IR ─ select ─▶ a processor's operations ─ allocate ─▶ machine code
//! ```
//!
//! | Module | Job |
//! | --- | --- |
//! | `function`, `builder` | The form of the two middle stages, and how both are built |
//! | `step` | Chooses how many vectors and rows the code computes at a time |
//! | `lower`, `lir` | Lays cells out in lanes, in operations that have the IR's meanings |
//! | `isa` | An instruction set, as a run-time value |
//! | `select`, `allocate`, `assembler` | What instruction sets share: the walk that selects instructions, and the register allocator |
//! | `x86`, `arm64`, `wasm` | AVX2 and AVX-512; NEON; SIMD128. No other module knows an instruction set |
//! | `routine`, `frame`, `outputs` | Code that is ready to run, calls into it, and their results |
//! | `calls` | Calls out of it, for the math functions of doubles |
//! | `program`, `schedule` | Which grid computes a launch: its own, or one with fuller vectors |
//! | `compiled`, `history` | Which routines a grid gets |
//! | `run`, `tiles` | Which routine computes which cells |
//! | `native`, `web` | The *host*, which makes code executable and shares out a long run |

#![allow(unsafe_code)]

#[cfg(not(target_arch = "wasm32"))]
mod allocate;
#[cfg(any(target_arch = "aarch64", test))]
#[cfg_attr(
    not(target_arch = "aarch64"),
    allow(dead_code, reason = "tests only check its encodings")
)]
mod arm64;
#[cfg(not(target_arch = "wasm32"))]
mod assembler;
mod builder;
mod calls;
mod compiled;
mod frame;
#[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "it has no registers to allocate"))]
mod function;
mod history;
#[cfg_attr(target_arch = "wasm32", path = "web/mod.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "native/mod.rs")]
mod host;
mod isa;
mod lir;
mod lower;
#[cfg(any(test, not(target_arch = "x86_64")))]
mod masks;
mod outputs;
mod program;
mod routine;
mod run;
mod schedule;
mod select;
mod step;
mod tiles;
#[cfg(target_arch = "wasm32")]
mod wasm;
#[cfg(target_arch = "x86_64")]
mod x86;

use percell_core::backend::{Launch, Program, Report};
use percell_core::ir::Module;

use crate::portable::Interpreter;
use crate::{Eagerness, InstructionSet};
use host::{Executable, ISAS, PROCESSOR};
use isa::Isa;
use program::JitProgram;

/// A module with more elements than this in its local arrays goes to the portable tier, which can
/// run fewer cells at a time than a vector has.
const MAX_LOCAL_ELEMENTS: u64 = 1 << 16;

/// Makes programs that generate code which this machine can run.
#[derive(Clone, Debug)]
pub struct Generator {
    /// Widest first, and never empty.
    isas: Vec<&'static dyn Isa>,
    eagerness: Eagerness,
}

impl Generator {
    /// The generator for `only` that instruction set, or else for all that the processor has; or
    /// why there is none.
    pub fn new(only: Option<InstructionSet>, eagerness: Eagerness) -> Result<Self, String> {
        let is_wanted = |it: &&dyn Isa| only.is_none_or(|only| it.instruction_set() == only);
        let isas: Vec<_> =
            ISAS.iter().copied().filter(|it| is_wanted(it) && it.is_supported()).collect();
        if isas.is_empty() {
            let narrowest = ISAS[ISAS.len() - 1].instruction_set();
            return Err(format!("{PROCESSOR} lacks {}", only.unwrap_or(narrowest)));
        }
        Executable::check()?;
        Ok(Self { isas, eagerness })
    }

    /// The widest instruction set that it uses.
    pub fn instruction_set(&self) -> InstructionSet {
        self.isas[0].instruction_set()
    }

    /// Adds what there is to say of the host.
    pub fn describe(&self, report: Report) -> Report {
        host::describe(report)
    }

    pub fn program(&self, module: Module, interpreter: Interpreter) -> Box<dyn Program> {
        let elements = module.locals().iter().map(|it| u64::from(it.length) + 2);
        if elements.sum::<u64>() > MAX_LOCAL_ELEMENTS {
            return Box::new(interpreter.program(module));
        }
        Box::new(JitProgram::new(self, module, interpreter))
    }
}

pub fn instructions(
    set: InstructionSet,
    module: &Module,
    launch: &Launch<'_>,
) -> Option<[Vec<u8>; 2]> {
    let isa = ISAS.iter().find(|it| it.instruction_set() == set)?;
    Some(compiled::instructions(*isa, module, launch))
}
