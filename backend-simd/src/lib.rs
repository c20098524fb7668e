//! Backends `simd-portable` and `simd`: one cell in each lane of the processor's vectors, on
//! rayon's threads. Their results are those of backend `cpu`, bit for bit.
//!
//! A *tier* is a way to compute neighbouring cells. `portable` is an interpreter, and `jit`
//! generates machine code. They share `lanes`, which decides what lanes have in common and what
//! needs a mask, and `threads`. A WebAssembly build has no portable tier, to stay small, and backend
//! `cpu` takes its place.

#![deny(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("the vector backend needs a little-endian processor");

#[cfg(not(target_arch = "wasm32"))]
mod grid;
#[cfg_attr(
    not(all(
        feature = "jit",
        any(
            all(target_arch = "x86_64", not(target_os = "ios")),
            all(
                target_arch = "aarch64",
                any(target_os = "linux", target_os = "android", target_os = "macos")
            ),
            target_arch = "wasm32"
        )
    )),
    path = "no_jit.rs"
)]
mod jit;
#[cfg(any(feature = "jit", not(target_arch = "wasm32")))]
#[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "the portable tier asks more of it"))]
mod lanes;
#[cfg(any(feature = "jit", not(target_arch = "wasm32")))]
mod math;
mod options;
#[cfg_attr(target_arch = "wasm32", path = "no_portable.rs")]
mod portable;
#[cfg(not(target_arch = "wasm32"))]
mod threads;

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use percell_core::backend::{Backend, Capabilities, DeviceKind, Launch, Program, Report};
use percell_core::data::Element;
use percell_core::ir::{Extension, Module};
use percell_core::{Error, ErrorKind, Result};

pub use options::{Eagerness, InstructionSet, Options, ScheduleKind};
use portable::Interpreter;

/// The vector backend.
#[derive(Debug)]
pub struct Simd {
    interpreter: Interpreter,
    generator: Option<jit::Generator>,
    report: Report,
}

impl Simd {
    /// Backend `simd-portable`, which never generates machine code.
    pub fn portable() -> Self {
        Self::new("simd-portable", Interpreter::new())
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
    #[cfg(not(target_arch = "wasm32"))]
    pub fn portable_on_every_instruction_set() -> Vec<Self> {
        Interpreter::on_every_instruction_set().map(|it| Self::new("simd-portable", it)).collect()
    }

    /// `simd` on the tier that generates machine code, or why it can't be.
    fn generating(options: &Options) -> std::result::Result<Self, String> {
        let generator = jit::Generator::new(options.instruction_set, options.eagerness)?;
        let set = generator.instruction_set().name();
        Ok(Self {
            report: generator.describe(report("simd", "jit", set, "machine code")),
            generator: Some(generator),
            ..Self::new("simd", Interpreter::new())
        })
    }

    /// `simd` on the portable tier, with a report that says why.
    fn interpreting(why: String) -> Self {
        let portable = Self::new("simd", Interpreter::new());
        Self { report: portable.report.with("no machine code", why), ..portable }
    }

    fn new(name: &str, interpreter: Interpreter) -> Self {
        Self { report: interpreter.report(name), interpreter, generator: None }
    }
}

impl Backend for Simd {
    fn report(&self) -> &Report {
        &self.report
    }

    fn capabilities(&self) -> Capabilities {
        let mut capabilities = capabilities();
        capabilities.reschedules = self.generator.is_some();
        capabilities
    }

    fn addition_time(&self) -> Option<f32> {
        Some(if self.generator.is_some() { 0.025 } else { 0.07 })
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        Ok(match &self.generator {
            Some(generator) => generator.program(module, self.interpreter),
            None => Box::new(self.interpreter.program(module)),
        })
    }
}

fn capabilities() -> Capabilities {
    let mut capabilities = Capabilities::default();
    capabilities.outputs = vec![Element::I32, Element::U32];
    capabilities.with(Extension::DoublePrecision)
}

fn report(name: &str, tier: &str, instructions: &str, how: &str) -> Report {
    Report::new(name, format!("{instructions} {how}"), DeviceKind::Cpu)
        .with("tier", tier)
        .with("instruction set", instructions)
}
