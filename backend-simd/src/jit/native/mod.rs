//! What generated code needs of an operating system: executable memory, and threads.

mod executable;
mod threads;

use percell_core::backend::Report;

use super::isa::Isa;
use super::x86;
pub use executable::Executable;

/// The instruction sets that this build can generate, widest first.
pub const ISAS: &[&dyn Isa] = &[&x86::AVX512, &x86::AVX2];
/// What messages call the thing that runs them.
pub const PROCESSOR: &str = "this processor";

// Rough times in nanoseconds. They choose between ways to get the same result.
/// The time of one unit of a routine's effort.
pub const EFFORT_TIME: f32 = 0.25;
/// The time to compile an interior, and what each of its operations adds.
pub const COMPILE_TIME: [f32; 2] = [60_000.0, 2_000.0];
/// A run that takes longer than this gains from other threads.
pub const SOLO_TIME: f32 = 40_000.0;

pub fn describe(report: Report) -> Report {
    report.with("threads", crate::threads::count())
}
