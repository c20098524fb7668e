//! The portable tier on one instruction set.

use fearless_simd::Level;
use percell_core::backend::Report;
use percell_core::ir::Module;

use super::Portable;
use crate::threads;

#[derive(Clone, Copy, Debug)]
pub struct Interpreter {
    level: Level,
    packs_short_lines: bool,
}

impl Interpreter {
    /// On the best that this machine has.
    pub fn new() -> Self {
        Self { level: Level::new(), packs_short_lines: true }
    }

    /// For tests. These run lanes along an axis wherever they can.
    pub fn on_every_instruction_set() -> impl Iterator<Item = Self> {
        instruction_sets(Level::new()).map(|(_, level)| Self { level, packs_short_lines: false })
    }

    pub fn report(&self, name: &str) -> Report {
        let instructions = instruction_sets(self.level).next().map_or("scalar", |(name, _)| name);
        crate::report(name, "portable", instructions, "batch interpreter")
            .with("threads", threads::count())
    }

    pub fn program(&self, module: Module) -> Portable {
        Portable::new(self.level, self.packs_short_lines, module)
    }
}

/// The instruction sets that `level` includes, best first.
fn instruction_sets(level: Level) -> impl Iterator<Item = (&'static str, Level)> {
    let sets = [
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("AVX-512", level.as_avx512().map(Level::Avx512)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("AVX2", level.as_avx2().map(Level::Avx2)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("SSE4.2", level.as_sse4_2().map(Level::Sse4_2)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("SSE2", level.as_sse2().map(Level::Sse2)),
        #[cfg(target_arch = "aarch64")]
        ("NEON", level.as_neon().map(Level::Neon)),
        ("scalar", level.is_fallback().then_some(level)),
    ];
    sets.into_iter().filter_map(|(name, level)| Some((name, level?)))
}
