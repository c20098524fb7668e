//! How large a kernel may be. Each is far above real use, and keeps a refusal quick.

pub const SOURCE_BYTES: usize = 2 << 20;
/// Files that a kernel imports.
pub const MODULES: usize = 1000;
/// Brackets, blocks and operands inside one another. A flat chain of operators is one level.
pub const SYNTAX_DEPTH: usize = 400;
/// The same once helpers are inlined. The stack of a worker in Chromium holds about 1,000.
pub const INLINED_DEPTH: usize = if cfg!(target_arch = "wasm32") { 500 } else { 1600 };
/// Expressions evaluated, and operations and elements made, while helpers are inlined.
pub const WORK: usize = 4_000_000;
/// Operations in the inlined kernel.
pub const OPERATIONS: usize = 1_000_000;
/// Elements of one local array.
pub const ARRAY_LENGTH: usize = 65_536;
/// Times a loop is gone over to find what it changes.
pub const LOOP_PASSES: usize = 100;
/// Distinct expressions of scalars that the host computes. Each is a uniform, of which a GPU has few.
pub const FORMULAS: usize = 32;
/// Elements that a local array can gain, if the compiler can't count them.
pub const GROWTH: usize = 256;
/// Likewise, if they are objects that are changed or compared. Each takes code of its own.
pub const GROWTH_IN_SLOTS: usize = 4;
/// Iterations of a loop that are unrolled, so that what it adds to an array can be counted.
pub const UNROLLED: usize = 256;
