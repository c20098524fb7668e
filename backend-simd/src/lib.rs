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
mod options;
mod portable;
mod threads;

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::Level;
use percell_core::backend::{Backend, Capabilities, DeviceKind, Launch, Program, Report};
use percell_core::data::Element;
use percell_core::ir::Module;
use percell_core::{Error, ErrorKind, Result};

pub use options::{Eagerness, InstructionSet, Options};

/// The vector backend.
#[derive(Debug)]
pub struct Simd {
    level: Level,
    packs_short_lines: bool,
    generator: Option<jit::Generator>,
    report: Report,
}

impl Simd {
    /// Backend `simd-portable`, which never generates machine code.
    pub fn portable() -> Self {
        Self::new("simd-portable", Level::new())
    }

    /// Backend `simd`: the fastest tier that this machine allows.
    pub fn fastest() -> Self {
        Self::generating(&Options::default()).unwrap_or_else(Self::interpreting)
    }

    /// Backend `simd`, with some choices made.
    ///
    /// ```
    /// use percell_backend_simd::{InstructionSet, Options, Simd};
    /// use percell_core::backend::Backend;
    ///
    /// match Simd::open(&Options::default().instruction_set(InstructionSet::Avx2)) {
    ///     Ok(simd) => assert_eq!(simd.report().device, "AVX2 machine code"),
    ///     Err(error) => println!("{error}"),
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unavailable`], if the options name an instruction set whose code can't run
    /// here.
    pub fn open(options: &Options) -> Result<Self> {
        Self::generating(options).or_else(|why| match options.instruction_set {
            Some(set) => Err(Error::new(
                ErrorKind::Unavailable,
                format!("`simd` can't generate {set} code: {why}"),
            )),
            None => Ok(Self::interpreting(why)),
        })
    }

    /// For tests: the instructions of a launch's general routine and of its interior's, if this
    /// build has the generator. The processor needn't be able to run them.
    #[doc(hidden)]
    pub fn instructions(
        set: InstructionSet,
        module: &Module,
        launch: &Launch<'_>,
    ) -> Option<[Vec<u8>; 2]> {
        jit::instructions(set, module, launch)
    }

    /// `simd` on each instruction set that it can run here, for tests. It names the others on
    /// standard error, once, and in a way that the test harness doesn't hide.
    #[doc(hidden)]
    pub fn generating_on_every_instruction_set(eagerness: Eagerness) -> Vec<Self> {
        static HAS_SAID: AtomicBool = AtomicBool::new(false);
        let (has_said, mut backends) = (HAS_SAID.swap(true, Relaxed), Vec::new());
        for &set in InstructionSet::ALL {
            match Self::generating(&Options::default().instruction_set(set).eagerness(eagerness)) {
                Ok(backend) => backends.push(backend),
                Err(_) if has_said => {}
                Err(why) => _ = writeln!(io::stderr(), "{set} code is NOT RUN: {why}"),
            }
        }
        backends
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

    /// `simd` on the tier that generates machine code, or why it can't be.
    fn generating(options: &Options) -> std::result::Result<Self, String> {
        let generator = jit::Generator::new(options.instruction_set, options.eagerness)?;
        Ok(Self {
            report: report("simd", "jit", generator.instruction_set().name(), "machine code"),
            generator: Some(generator),
            ..Self::new("simd", Level::new())
        })
    }

    /// `simd` on the portable tier, with a report that says why.
    fn interpreting(why: String) -> Self {
        let portable = Self::new("simd", Level::new());
        Self { report: portable.report.with("no machine code", why), ..portable }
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
