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
//! | `x86` | AVX2. No other module knows an instruction set |
//! | `routine`, `frame`, `outputs` | Executable memory, calls into it, and their results |
//! | `program`, `history` | Which routines a launch gets |
//! | `run`, `tiles` | How threads share a launch |

#![allow(unsafe_code)]

mod allocate;
mod assembler;
mod builder;
mod frame;
mod function;
mod history;
mod isa;
mod lir;
mod lower;
mod outputs;
mod program;
mod routine;
mod run;
mod select;
mod step;
mod tiles;
mod x86;

use percell_core::backend::Program;

use crate::Eagerness;
use crate::portable::Portable;
use isa::Isa;
use program::JitProgram;

/// The instruction sets that this build can generate, best first.
const INSTRUCTION_SETS: &[&dyn Isa] = &[&x86::Avx2];

/// A module with more elements than this in its local arrays goes to the portable tier, which can
/// run fewer cells at a time than a vector has.
const MAX_LOCAL_ELEMENTS: u64 = 1 << 16;

/// Makes programs that generate code which this machine can run.
#[derive(Debug)]
pub struct Generator {
    isa: &'static dyn Isa,
    eagerness: Eagerness,
}

impl Generator {
    /// The generator for the processor's best instruction set, or why there is none.
    pub fn new(eagerness: Eagerness) -> Result<Self, String> {
        let Some(&isa) = INSTRUCTION_SETS.iter().find(|it| it.is_supported()) else {
            let names: Vec<_> = INSTRUCTION_SETS.iter().map(|it| it.name()).collect();
            return Err(format!("this processor lacks {}", names.join(" and ")));
        };
        routine::executable(&[0])
            .map_err(|error| format!("the system refuses executable memory: {error}"))?;
        Ok(Self { isa, eagerness })
    }

    pub fn instruction_set(&self) -> &'static str {
        self.isa.name()
    }

    pub fn program(&self, portable: Portable) -> Box<dyn Program> {
        let elements = portable.module().locals().iter().map(|it| u64::from(it.length) + 2);
        if elements.sum::<u64>() > MAX_LOCAL_ELEMENTS {
            return Box::new(portable);
        }
        Box::new(JitProgram::new(self.isa, self.eagerness, portable))
    }
}
