//! What generated code needs of an operating system: executable memory, and threads.

#[cfg(not(target_os = "macos"))]
mod instruction_cache;
#[cfg_attr(target_os = "macos", path = "pages_macos.rs")]
mod pages;
mod threads;

use percell_core::backend::Report;

use super::isa::Isa;
use pages::Pages;

/// The instruction sets that this build can generate, widest first.
#[cfg(target_arch = "x86_64")]
pub const ISAS: &[&dyn Isa] = &[&super::x86::AVX512, &super::x86::AVX2];
#[cfg(target_arch = "aarch64")]
pub const ISAS: &[&dyn Isa] = &[&super::arm64::Neon];
/// What messages call the thing that runs them.
pub const PROCESSOR: &str = "this processor";

// Rough times in nanoseconds. They choose between ways to get the same result.
/// The time of one unit of a routine's effort.
pub const EFFORT_TIME: f32 = 0.25;
/// The time to compile an interior, and what each of its operations adds.
pub const COMPILE_TIME: [f32; 2] = [60_000.0, 2_000.0];
/// A run that takes longer than this gains from other threads.
pub const SOLO_TIME: f32 = 40_000.0;

/// Code in memory that can run it.
pub struct Executable(Pages);

impl Executable {
    /// Why the system runs no generated code, if it doesn't.
    pub fn check() -> Result<(), String> {
        Pages::with_code(&[0; 4])
            .map(drop)
            .map_err(|error| format!("the system refuses executable memory: {error}"))
    }

    /// A copy of `bytes` that can be run, unless the system refuses.
    pub fn new(bytes: Vec<u8>) -> Option<Self> {
        Pages::with_code(&bytes).ok().map(Self)
    }

    /// The first instruction, for the thread that is about to run it.
    pub fn entry(&self) -> *const u8 {
        // Another thread may have written the code, where this one once ran other code.
        #[cfg(target_arch = "aarch64")]
        // SAFETY: It only discards the instructions that this processor has fetched ahead.
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags));
        }
        self.0.start()
    }
}

/// How many threads a run can count on.
pub fn threads() -> usize {
    crate::threads::count()
}

pub fn describe(report: Report) -> Report {
    report.with("threads", threads())
}
