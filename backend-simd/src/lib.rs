//! Backends `simd-portable` and `simd`: one cell in each lane of the processor's vectors, on
//! rayon's threads. Their results are those of backend `cpu`, bit for bit.
//!
//! A *tier* is a way to compute a block of neighbouring cells. `grid` cuts a run into blocks and
//! `threads` shares them out, whatever the tier. There is one so far: `portable`, an interpreter
//! that generates no machine code.

#![deny(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("the vector backend needs a little-endian processor");

mod grid;
mod portable;
mod threads;

use fearless_simd::Level;
use percell_core::Result;
use percell_core::backend::{Backend, DeviceKind, Program, Report};
use percell_core::ir::Module;

/// The vector backend.
#[derive(Debug)]
pub struct Simd {
    level: Level,
    packs_short_lines: bool,
    report: Report,
}

impl Simd {
    /// Backend `simd-portable`, which never generates machine code.
    pub fn portable() -> Self {
        Self::new("simd-portable", Level::new())
    }

    /// Backend `simd`: the fastest tier that this machine allows.
    pub fn fastest() -> Self {
        Self::new("simd", Level::new())
    }

    /// `simd-portable` on each instruction set that this machine can run, for tests. These run
    /// lanes along an axis wherever they can, so that small grids take the same paths as large ones.
    #[doc(hidden)]
    pub fn portable_on_every_instruction_set() -> Vec<Self> {
        let open =
            |(_, level)| Self { packs_short_lines: false, ..Self::new("simd-portable", level) };
        instruction_sets(Level::new()).map(open).collect()
    }

    fn new(name: &str, level: Level) -> Self {
        let instructions = instruction_sets(level).next().map_or("scalar", |(name, _)| name);
        let report =
            Report::new(name, format!("{instructions} batch interpreter"), DeviceKind::Cpu)
                .with("tier", "portable")
                .with("instruction set", instructions)
                .with("threads", rayon::current_num_threads());
        Self { level, packs_short_lines: true, report }
    }
}

impl Backend for Simd {
    fn report(&self) -> &Report {
        &self.report
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        Ok(Box::new(portable::Portable::new(self.level, self.packs_short_lines, module)))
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
        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        ("SIMD128", level.as_wasm_simd128().map(Level::WasmSimd128)),
        ("scalar", level.is_fallback().then_some(level)),
    ];
    sets.into_iter().filter_map(|(name, level)| Some((name, level?)))
}
