//! A kernel.

use std::sync::mpsc::{Receiver, channel};

use percell::{Argument, Buffer, Device, Error, ErrorKind, Precision, RandomStream, Result};

/// A function's name and its text. Without a name, the text declares its own names for others to share.
pub type NamedSource = (Option<String>, String);

/// All that is compiled into a kernel.
#[expect(missing_docs, reason = "each field is a setting of the facade's builder")]
pub struct Definition<'call> {
    pub source: String,
    pub helpers: Vec<NamedSource>,
    pub natives: Vec<NamedSource>,
    pub outer: Vec<String>,
    pub has_scope: bool,
    pub mapped: Vec<String>,
    pub constants: Vec<(String, Argument<'call>)>,
    pub is_double: bool,
    pub is_checked: bool,
    pub fast_math: bool,
    pub result_type: Option<String>,
    pub returns_number: bool,
    pub loop_limit: f64,
}

/// A kernel that JavaScript can release before it is collected.
pub struct Kernel {
    kernel: Option<percell::Kernel>,
    /// Kept after a release, so that a recompiled kernel can go on with the same random numbers.
    random: RandomStream,
    /// What its calls have printed, on whichever thread.
    lines: Receiver<String>,
}

fn released() -> Error {
    Error::new(ErrorKind::Internal, "the kernel was released")
}

impl Kernel {
    /// Builds one.
    pub fn new(device: &Device, definition: Definition<'_>) -> Result<Self> {
        let precision = if definition.is_double { Precision::Double } else { Precision::Single };
        let mut builder = device.kernel(definition.source);
        builder = builder.precision(precision).loop_limit(definition.loop_limit as u32);
        builder = builder.returns_number(definition.returns_number).checked(definition.is_checked);
        builder =
            builder.fast_math(definition.fast_math).outer(definition.outer, definition.has_scope);
        let (console, lines) = channel();
        builder = builder.console(move |line| drop(console.send(line.to_owned())));
        if let Some(name) = definition.result_type {
            builder = builder.result_type(name.parse()?);
        }
        for (name, source) in definition.helpers {
            builder = match name {
                Some(name) => builder.spare_function(name, source),
                None => builder.function(source),
            };
        }
        builder = definition.mapped.into_iter().fold(builder, |builder, it| builder.map(it));
        for (name, source) in definition.natives {
            builder = match name {
                Some(name) => builder.native_function(name, source),
                None => builder.native_source(source),
            };
        }
        for (name, value) in definition.constants {
            builder = builder.constant(name, value);
        }
        let mut kernel = builder.build()?;
        Ok(Self { random: kernel.random_stream().clone(), kernel: Some(kernel), lines })
    }

    /// The facade's kernel, unless it was released.
    pub fn get(&self) -> Result<&percell::Kernel> {
        self.kernel.as_ref().ok_or_else(released)
    }

    /// Likewise.
    pub fn get_mut(&mut self) -> Result<&mut percell::Kernel> {
        self.kernel.as_mut().ok_or_else(released)
    }

    /// Sets the output's size, width first.
    pub fn set_output(&mut self, size: &[f64]) -> Result<()> {
        if !size.iter().all(|it| it.fract() == 0.0 && *it >= 0.0) {
            let message = format!("the output size {size:?} is not whole numbers");
            return Err(Error::new(ErrorKind::Output, message));
        }
        self.get_mut()?.set_output(Vec::from_iter(size.iter().map(|&it| it as usize)))
    }

    /// A whole number gives the same stream as that seed does in Rust. Any other is taken by its bits.
    pub fn set_seed(&mut self, seed: f64) -> Result<()> {
        let (whole, kernel) = (seed as u64, self.get_mut()?);
        kernel.set_seed(if whole as f64 == seed { whole } else { seed.to_bits() });
        self.random = kernel.random_stream().clone();
        Ok(())
    }

    /// Shares another kernel's seed and count of calls.
    pub fn share_random(&mut self, other: &Self) -> Result<()> {
        self.random = other.random.clone();
        *self.get_mut()?.random_stream() = other.random.clone();
        Ok(())
    }

    /// Its result, and then each mapped function's.
    pub fn run(&self, arguments: Vec<Argument<'_>>) -> Result<Vec<Buffer>> {
        let outputs = self.get()?.run_map(arguments)?;
        let mapped = outputs.mapped().map(|(_, it)| it);
        Ok([outputs.result()].into_iter().chain(mapped).cloned().collect())
    }

    /// The lines that it has logged since this was last asked.
    pub fn take_lines(&self) -> Vec<String> {
        self.lines.try_iter().collect()
    }

    /// Frees its programs and constants.
    pub fn release(&mut self) {
        self.kernel = None;
    }
}
