//! The flags that describe a call of a kernel.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use percell::{Argument, Device, Kernel, KernelBuilder, Parameter, Precision, ResultType};

use crate::script::Script;
use crate::{files, gles};

#[derive(clap::Args)]
pub struct Call {
    /// A JavaScript or TypeScript file that holds the kernel
    pub file: PathBuf,
    /// The output's size in cells, such as 640x480 [default: from the arrays that the kernel indexes]
    #[arg(long, value_name = "W[,H[,D]]", value_parser = size)]
    pub output: Option<Size>,
    /// An argument: JSON, or a .npy, .json, .csv, PNG or JPEG file
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = named)]
    pub arguments: Vec<(String, String)>,
    /// A value of `this.constants`, written like an argument
    #[arg(long = "const", value_name = "NAME=VALUE", value_parser = named)]
    constants: Vec<(String, String)>,
    /// Where to run the kernel
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = backends())]
    pub backend: String,
    #[command(flatten)]
    pub gles: gles::Flags,
    /// How many loop iterations one cell may run [default: 16777216]
    #[arg(long, value_name = "COUNT")]
    loop_limit: Option<u32>,
    /// Make `Math.random()` repeatable
    #[arg(long, value_name = "NUMBER")]
    pub seed: Option<u64>,
    /// Compute in 32-bit floats, or in JavaScript's own doubles on the CPU
    #[arg(long, value_name = "NAME", default_value = "single", value_parser = precisions())]
    pub precision: Precision,
    /// Allow fused multiply-add and reordered sums, which can change the last bits
    #[arg(long)]
    pub fast_math: bool,
    /// Convert each result as a typed array would: i8, u8, clamped-u8, i16, u16, i32, u32, f32 or f64
    /// [default: f32, or f64 if that would round a whole number]
    #[arg(long, value_name = "NAME", value_parser = result_type)]
    result_type: Option<ResultType>,
    /// Fail at an index that is out of bounds or fractional, or at a missing value; runs on `cpu`
    #[arg(long)]
    pub checked: bool,
    /// Make what this function returns a further output
    #[arg(long = "map", value_name = "NAME")]
    mapped: Vec<String>,
    /// A function that a GLSL file defines, for the kernel to call through OpenGL ES
    #[arg(long = "native", value_name = "NAME=FILE", value_parser = named, help_heading = gles::HEADING)]
    natives: Vec<(String, String)>,
    /// A GLSL file for the native functions to share
    #[arg(long = "native-source", value_name = "FILE", help_heading = gles::HEADING)]
    native_sources: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct Size(pub Vec<usize>);

/// What to do about a parameter that has no `--arg`.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    Refuse,
    Guess,
}

impl Missing {
    pub fn stand_in(
        self,
        Parameter { name, has_default, .. }: Parameter<'_>,
    ) -> Result<Argument<'static>> {
        match self {
            _ if has_default => Ok(Argument::omitted()),
            Self::Guess => Ok(Argument::unknown()),
            Self::Refuse => bail!("no argument is given for `{name}`: add --arg {name}=VALUE"),
        }
    }
}

fn backends() -> PossibleValuesParser {
    PossibleValuesParser::new(["auto"].into_iter().chain(Device::backends()))
}

fn precisions() -> impl TypedValueParser<Value = Precision> {
    let named = |name| if name == "double" { Precision::Double } else { Precision::Single };
    PossibleValuesParser::new(["single", "double"]).map(named)
}

fn result_type(name: &str) -> Result<ResultType, String> {
    name.parse().map_err(|it: percell::Error| it.message().to_owned())
}

pub fn size(text: &str) -> Result<Size, &'static str> {
    if files::result_path(text).is_ok() {
        return Err("this flag takes a size, and --out takes a file");
    }
    let lengths: Result<Vec<_>, _> =
        text.split([',', 'x', 'X']).map(|it| it.trim().parse()).collect();
    let lengths = lengths.ok().filter(|it| it.len() <= 3);
    lengths.map(Size).ok_or("a size is one to three whole numbers, such as 640,480")
}

fn named(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

/// Checks that no name is given twice.
fn distinct(flag: &str, values: &[(String, String)]) -> Result<(), clap::Error> {
    match (1..values.len()).find(|&at| values[..at].iter().any(|(name, _)| *name == values[at].0)) {
        Some(at) => {
            let message = format!("{flag} gives `{}` twice\n", values[at].0);
            Err(clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message))
        }
        None => Ok(()),
    }
}

impl Call {
    /// Builds the kernel, and reads its arguments in the order of its parameters.
    pub fn prepare(&self, missing: Missing) -> Result<(Kernel, Vec<Argument<'static>>)> {
        self.prepare_on(|| self.gles.open(&self.backend, missing == Missing::Refuse), missing)
    }

    /// Likewise, on a device that the flags don't choose.
    pub fn prepare_on(
        &self,
        open: impl FnOnce() -> Result<Device>,
        missing: Missing,
    ) -> Result<(Kernel, Vec<Argument<'static>>)> {
        self.check_names()?;
        let source = Script::read(&self.file)?;
        let kernel = self.build(&open()?, &source)?;
        let arguments = self.arguments_for(&kernel, missing)?;
        Ok((kernel, arguments))
    }

    /// Reads a kernel's arguments, and warns of each `--const` that it doesn't read with them.
    pub fn arguments_for(
        &self,
        kernel: &Kernel,
        missing: Missing,
    ) -> Result<Vec<Argument<'static>>> {
        let arguments: Vec<_> = (self.given(kernel)?.into_iter().zip(kernel.parameters()))
            .map(|(given, parameter)| given.map_or_else(|| missing.stand_in(parameter), Ok))
            .collect::<Result<_>>()?;
        if !self.constants.is_empty() {
            for name in kernel.unused_constants(&arguments)? {
                eprintln!(
                    "warning: --const {name} is unused: no cell reads `this.constants.{name}`"
                );
            }
        }
        Ok(arguments)
    }

    /// The functions that `--map` names, each once.
    pub fn mapped(&self) -> Vec<&str> {
        let is_first = |&(at, name): &(usize, &String)| !self.mapped[..at].contains(name);
        self.mapped.iter().enumerate().filter(is_first).map(|(_, name)| name.as_str()).collect()
    }

    pub fn check_names(&self) -> Result<(), clap::Error> {
        distinct("--arg", &self.arguments)?;
        distinct("--native", &self.natives)?;
        distinct("--const", &self.constants)
    }

    pub fn build(&self, device: &Device, source: &Script) -> Result<Kernel> {
        Ok(self.builder(device, source)?.build()?)
    }

    pub fn builder(&self, device: &Device, source: &Script) -> Result<KernelBuilder> {
        let builder = source.kernel(device);
        let builder =
            builder.precision(self.precision).checked(self.checked).fast_math(self.fast_math);
        let mut builder = self.mapped.iter().fold(builder, KernelBuilder::map);
        for (name, path) in &self.natives {
            builder = builder.native_function(name, files::source(path.as_ref())?);
        }
        for path in &self.native_sources {
            builder = builder.native_source(files::source(path)?);
        }
        if let Some(Size(size)) = &self.output {
            builder = builder.output(size);
        }
        if let Some(result_type) = self.result_type {
            builder = builder.result_type(result_type);
        }
        if let Some(limit) = self.loop_limit {
            builder = builder.loop_limit(limit);
        }
        if let Some(seed) = self.seed {
            builder = builder.seed(seed);
        }
        for (name, value) in &self.constants {
            builder = builder.constant(
                name,
                files::value(value, self.precision)
                    .with_context(|| format!("constant `{name}`"))?,
            );
        }
        Ok(builder)
    }

    /// What `--arg` gives each parameter, if anything.
    pub fn given(&self, kernel: &Kernel) -> Result<Vec<Option<Argument<'static>>>> {
        let names: Vec<&str> = kernel.parameters().map(|it| it.name).collect();
        if let Some((extra, _)) =
            self.arguments.iter().find(|(name, _)| !names.contains(&name.as_str()))
        {
            let takes =
                if names.is_empty() { "none".into() } else { format!("`{}`", names.join("`, `")) };
            bail!("the kernel has no parameter `{extra}`: it takes {takes}");
        }
        let argument = |&name: &&str| {
            let (_, value) = self.arguments.iter().find(|(it, _)| it == name)?;
            Some(files::value(value, self.precision).with_context(|| format!("argument `{name}`")))
        };
        names.iter().map(argument).map(Option::transpose).collect()
    }
}
