//! A kernel's settings.

use std::sync::Arc;

use percell_core::host::DefaultFloats;
use percell_core::ir::{Extension, Output};
use percell_core::passes::Options;
use percell_core::{Origin, Result, SourceFile};
use percell_signature::Interface;

use crate::binding::Grid;
use crate::code::Code;
use crate::console::Console;
use crate::javascript::{self, Helper, Settings};
use crate::{Argument, Device, Kernel, ResultType, lock};

/// How exact a kernel's numbers are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// 32-bit floats, and exact integers. Every backend has it.
    #[default]
    Single,
    /// JavaScript's own doubles, so that arithmetic gives its results bit for bit. The CPU backends have it.
    Double,
}

impl Precision {
    /// That of one of a kernel's outputs.
    pub(crate) fn of(interface: &Interface, output: Output) -> Self {
        let is_double = interface.extensions.contains(&Extension::DoublePrecision);
        if is_double && output != Output::Pixel { Self::Double } else { Self::Single }
    }
}

/// A kernel's source and settings, from [`Device::kernel`].
#[derive(Debug)]
#[must_use]
pub struct KernelBuilder {
    device: Device,
    name: String,
    text: String,
    origin: Option<Origin>,
    output: Option<Vec<usize>>,
    constants: Vec<(String, Argument<'static>)>,
    /// Each source, after its name if it is a spare one.
    functions: Vec<(Option<String>, String)>,
    outer: Vec<String>,
    mapped: Vec<String>,
    console: Option<Console>,
    options: Options,
    settings: Settings,
    seed: Option<u64>,
}

impl KernelBuilder {
    pub(crate) fn new(device: Device, text: String) -> Self {
        let natives = device.natives().as_deref().cloned().unwrap_or_default();
        Self {
            device,
            name: "kernel.js".into(),
            text,
            origin: None,
            output: None,
            constants: Vec::new(),
            functions: Vec::new(),
            outer: Vec::new(),
            mapped: Vec::new(),
            console: None,
            options: Options::default(),
            settings: Settings { natives, ..Settings::default() },
            seed: None,
        }
    }

    /// Sets the file name that errors show.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Sets the output's width, height and depth, as many as it has. Otherwise each call takes the
    /// axes that the kernel uses from the arrays that it indexes by them.
    pub fn output(mut self, size: impl AsRef<[usize]>) -> Self {
        self.output = Some(size.as_ref().to_vec());
        self
    }

    /// Sets `this.constants.name`. A number is compiled into the kernel, and an array is uploaded.
    pub fn constant<'a>(mut self, name: impl Into<String>, value: impl Into<Argument<'a>>) -> Self {
        let name = name.into();
        self.constants.retain(|(it, _)| *it != name);
        self.constants.push((name, value.into().into_owned()));
        self
    }

    /// Gives this kernel a helper, as [`Device::add_function`] does for all. It hides the device's.
    pub fn function(mut self, source: impl Into<String>) -> Self {
        self.functions.push((None, source.into()));
        self
    }

    /// Like [`Self::function`], but a fault in it is an error only if the kernel needs `name`.
    #[doc(hidden)]
    pub fn spare_function(mut self, name: String, source: String) -> Self {
        self.functions.push((Some(name), source));
        self
    }

    /// Gives it the texts of the functions that its structures refer to by number. With `has_scope`, each
    /// call ends with one more argument: an object whose `variables` are the kernel's outer ones.
    #[doc(hidden)]
    pub fn outer(mut self, functions: Vec<String>, has_scope: bool) -> Self {
        (self.outer, self.settings.has_scope) = (functions, has_scope);
        self
    }

    /// Lets it import the files that `loader` finds. Errors show the `origin` of its own text, if it has one.
    #[doc(hidden)]
    pub fn modules(mut self, loader: javascript::Loader, origin: Option<Origin>) -> Self {
        (self.settings.loader, self.origin) = (Some(loader), origin);
        self
    }

    /// Sends each line that it prints with `console.log` to `print`, and not to standard error. A line
    /// starts with its cell's coordinates. A call prints up to 16 lines for each of the first 8 cells that log.
    pub fn console(mut self, print: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.console = Some(Console(Arc::new(print)));
        self
    }

    /// Declares that it returns a number, so that a returned `a[i]` of a matrix is an element of the
    /// flattened array however short the rows are.
    #[doc(hidden)]
    pub fn returns_number(mut self, returns_number: bool) -> Self {
        self.settings.returns_number = returns_number;
        self
    }

    /// Makes what a function returns a further output, which [`Kernel::run_map`] gives. The function is
    /// a helper, or is declared beside the kernel. Its last call in a cell counts, and a cell that never
    /// calls it holds 0.
    pub fn map(mut self, function: impl Into<String>) -> Self {
        let function = function.into();
        if !self.mapped.contains(&function) {
            self.mapped.push(function);
        }
        self
    }

    /// Lets the kernel call `name`, a function that `glsl` defines, on the OpenGL ES backends. The
    /// text may hold other functions and constants too. It hides the device's of that name.
    pub fn native_function(mut self, name: impl Into<String>, glsl: impl AsRef<str>) -> Self {
        self.settings.natives.add_function(name.into(), glsl.as_ref());
        self
    }

    /// Adds GLSL functions, constants, structures and macros for the native functions to share.
    pub fn native_source(mut self, glsl: impl AsRef<str>) -> Self {
        self.settings.natives.add_shared(glsl.as_ref());
        self
    }

    /// Sets how exact its numbers are. For [`Precision::Double`], `auto` runs it on the CPU.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.settings.double = precision == Precision::Double;
        self
    }

    /// Lets `simd` round `a * b + c` once, and add up a long loop's fractions in another order. That is
    /// faster, but the last bits then differ between backends and between calls, and
    /// `Math.sqrt(a * a - b * b)` can be NaN where `a` equals `b`.
    pub fn fast_math(mut self, fast_math: bool) -> Self {
        self.options.fast_math = fast_math;
        self
    }

    /// Converts each number that it returns, as storing into a typed array of this type would.
    /// Otherwise a fraction is an `f32` and an integer is exact.
    pub fn result_type(mut self, result_type: ResultType) -> Self {
        self.settings.result = Some(result_type.kind());
        self
    }

    /// Fails a run, with [`ErrorKind::Check`](crate::ErrorKind::Check), at the first cell that uses
    /// an index out of bounds or with a fraction, a row as a number, or a value that it never gave.
    /// Only `cpu` has this mode, and `auto` runs the kernel there.
    pub fn checked(mut self, checked: bool) -> Self {
        self.settings.checked = checked;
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
        let _floats = DefaultFloats::enter();
        let Self { device, mapped, options, settings, .. } = self;
        device.check_open("a new kernel")?;
        let mut helpers = lock(&device.0.helpers).clone();
        for (name, source) in self.functions {
            helpers.push(match name {
                Some(name) => Helper::spare(name, source),
                None => Helper::parse(source)?,
            });
        }
        let names = self.constants.iter().map(|(name, _)| name.clone()).collect();
        let file = SourceFile::new(self.name, self.text).with_origin(self.origin);
        let (front_end, sources) =
            javascript::parse(file, &helpers, self.outer, &mapped, settings)?;
        let code = Code::new(&device, front_end, sources, names, options)?;

        let constants = self.constants.into_iter().map(|(name, it)| device.constant(&name, it));
        let constants = constants.collect::<Result<_>>()?;
        let mut kernel = Kernel::new(device, Arc::new(code), constants);
        kernel.grid = self.output.map(|it| Grid::new(&it)).transpose()?;
        kernel.console = self.console;
        if let Some(seed) = self.seed {
            kernel.set_seed(seed);
        }
        Ok(kernel)
    }
}
