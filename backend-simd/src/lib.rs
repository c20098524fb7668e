//! Backends `simd-portable` and `simd`: one cell in each lane of the processor's vectors, on
//! rayon's threads. Their results are those of backend `cpu`, bit for bit.
//!
//! A *tier* is a way to compute neighbouring cells. `portable` is an interpreter, and `jit`
//! generates machine code. They share `lanes`, which decides what lanes have in common and what
//! needs a mask, and `threads`.

#![deny(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("the vector backend needs a little-endian processor");

mod grid;
#[cfg_attr(
    not(all(feature = "jit", target_arch = "x86_64", not(target_os = "ios"))),
    path = "no_jit.rs"
)]
mod jit;
mod lanes;
mod portable;
mod threads;

use fearless_simd::Level;
use percell_core::Result;
use percell_core::backend::{Backend, Capabilities, DeviceKind, Program, Report};
use percell_core::data::Element;
use percell_core::ir::Module;

/// The vector backend.
#[derive(Debug)]
pub struct Simd {
    level: Level,
    packs_short_lines: bool,
    generator: Option<jit::Generator>,
    report: Report,
}

/// When a kind of launch gets machine code of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Eagerness {
    WhenItPays,
    Always,
    Never,
}

impl Simd {
    /// Backend `simd-portable`, which never generates machine code.
    pub fn portable() -> Self {
        Self::new("simd-portable", Level::new())
    }

    /// Backend `simd`: the fastest tier that this machine allows.
    pub fn fastest() -> Self {
        Self::generating(Eagerness::WhenItPays)
    }

    /// `simd`, for tests: small grids can take the same paths as large ones.
    #[doc(hidden)]
    pub fn generating(eagerness: Eagerness) -> Self {
        let portable = Self::new("simd", Level::new());
        match jit::Generator::new(eagerness) {
            Ok(generator) => Self {
                report: report("simd", "jit", generator.instruction_set(), "machine code"),
                generator: Some(generator),
                ..portable
            },
            Err(why) => Self { report: portable.report.with("no machine code", why), ..portable },
        }
    }

    /// `simd-portable` on each instruction set that this machine can run, for tests. These run
    /// lanes along an axis wherever they can, so that small grids take the same paths as large
    /// ones.
    #[doc(hidden)]
    pub fn portable_on_every_instruction_set() -> Vec<Self> {
        let open =
            |(_, level)| Self { packs_short_lines: false, ..Self::new("simd-portable", level) };
        instruction_sets(Level::new()).map(open).collect()
    }

    fn new(name: &str, level: Level) -> Self {
        let instructions = instruction_sets(level).next().map_or("scalar", |(name, _)| name);
        let report = report(name, "portable", instructions, "batch interpreter");
        Self { level, packs_short_lines: true, generator: None, report }
    }
}

impl Backend for Simd {
    fn report(&self) -> &Report {
        &self.report
    }

    fn capabilities(&self) -> Capabilities {
        let mut capabilities = Capabilities::default();
        capabilities.outputs = vec![Element::I32, Element::U32];
        capabilities
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        let portable = portable::Portable::new(self.level, self.packs_short_lines, module);
        Ok(match &self.generator {
            Some(generator) => generator.program(portable),
            None => Box::new(portable),
        })
    }
}

fn report(name: &str, tier: &str, instructions: &str, how: &str) -> Report {
    Report::new(name, format!("{instructions} {how}"), DeviceKind::Cpu)
        .with("tier", tier)
        .with("instruction set", instructions)
        .with("threads", threads::count())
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
