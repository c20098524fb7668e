//! A kernel's settings.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use percell_core::passes::Options;
use percell_core::{Error, ErrorKind, Result, SourceFile};
use percell_frontend_js::Source;

use crate::binding::{Grid, describe};
use crate::programs::{Programs, with_deep_stack};
use crate::{Argument, Device, Kernel};

/// A kernel's source and settings, from [`Device::kernel`].
#[derive(Debug)]
#[must_use]
pub struct KernelBuilder {
    device: Device,
    name: String,
    text: String,
    output: Option<Vec<usize>>,
    constants: Vec<(String, Argument<'static>)>,
    options: Options,
    seed: Option<u64>,
}

impl KernelBuilder {
    pub(crate) fn new(device: Device, text: String) -> Self {
        let (name, options) = ("kernel.js".into(), Options::default());
        Self { device, name, text, output: None, constants: Vec::new(), options, seed: None }
    }

    /// Sets the file name that errors show.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Sets the output's width, height and depth, as many as it has. Otherwise each call has a cell
    /// for each element, vector or pixel of its first array, or one cell if it has none.
    pub fn output(mut self, size: impl AsRef<[usize]>) -> Self {
        self.output = Some(size.as_ref().to_vec());
        self
    }

    /// Sets `this.constants.name`. A number is compiled into the kernel; an array is copied.
    pub fn constant<'a>(mut self, name: impl Into<String>, value: impl Into<Argument<'a>>) -> Self {
        let name = name.into();
        self.constants.retain(|(it, _)| *it != name);
        self.constants.push((name, value.into().into_owned()));
        self
    }

    /// Sets how many loop iterations one cell may run before the call fails: 2^24 by default, and
    /// at most 2^31 - 2.
    pub fn loop_limit(mut self, iterations: u32) -> Self {
        self.options.loop_limit = iterations.min(Options::MAX_LOOP_LIMIT);
        self
    }

    /// Makes `Math.random()` repeatable, with the same values on every backend. Each call still
    /// draws new ones.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Turns the optimising passes off, or on again. That changes no result on a CPU.
    pub fn optimize(mut self, optimize: bool) -> Self {
        self.options.optimize = optimize;
        self
    }

    /// Parses the source and checks the settings. The kernel is compiled when it is called.
    pub fn build(self) -> Result<Kernel> {
        let file = Arc::new(SourceFile::new(self.name, self.text));
        let source = with_deep_stack(|| Source::parse(&file)).map_err(|it| it.located(&file))?;
        for (name, value) in &self.constants {
            describe(value).map_err(|why| {
                Error::new(ErrorKind::Argument, format!("constant `{name}` {why}"))
            })?;
        }
        let (constant_names, constants) = self.constants.into_iter().unzip();
        Ok(Kernel {
            programs: Programs::new(self.device.backend),
            fallback: self.device.fallback.map(Programs::new),
            file,
            source,
            grid: self.output.map(|it| Grid::new(&it)).transpose()?,
            constant_names,
            constants,
            options: self.options,
            seed: self.seed.unwrap_or_else(|| RandomState::new().hash_one(())),
            runs: Default::default(),
            fallback_reason: Default::default(),
        })
    }
}
