//! Compiles a JavaScript kernel to percell's IR. No other crate knows JavaScript.
//!
//! Only the `percell` crate uses this one, so nothing in it is stable.
//!
//! 1. `syntax` parses the source, and refuses what no call could make right.
//! 2. `evaluate` runs the kernel symbolically for one kind of call. Helpers, closures and objects
//!    dissolve, and leave a `graph` of JavaScript numbers.
//! 3. `scalars` leaves to the host what is the same in every cell.
//! 4. `numbers` works out which of the rest are integers, how large they get and how exact they must
//!    be, and gives each a machine type.
//! 5. `emit` writes the IR, with jumps turned into structure.
//!
//! Each step recurses as deep as the kernel nests, so run it on a stack of [`STACK_BYTES`].

#![doc(hidden)]
#![forbid(unsafe_code)]

mod builtins;
mod emit;
mod evaluate;
mod graph;
mod limits;
mod numbers;
mod scalars;
mod signature;
mod syntax;
mod usage;

use std::sync::Arc;

use percell_core::glsl::Natives;
use percell_core::ir::{Extension, Module};
use percell_core::{Error, ErrorKind, Result, SourceFile, Span};

pub use builtins::ArrayKind;
pub use limits::SCALARS_IN_ARRAY;
pub use numbers::Forecast;
pub use signature::{
    Argument, ArrayType, Call, Input, RandomKey, Scalars, Signature, Survey, Values, View,
};
pub use usage::{ElementUse, Usage, Walk};

/// Enough stack to compile any kernel that is within the limits.
pub const STACK_BYTES: usize = 64 << 20;

/// A parsed kernel.
#[derive(Debug)]
pub struct Source {
    program: syntax::Program,
    parameters: Vec<Parameter>,
    settings: Settings,
}

/// What a kernel's source is taken to mean.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Whether numbers are JavaScript's own doubles.
    pub double: bool,
    /// Whether a cell fails where it would depart from JavaScript.
    pub checked: bool,
    /// Whether the kernel is declared to return a number, so that a returned row is no vector.
    pub returns_number: bool,
    /// The kind of typed array that its results are converted for.
    pub result: Option<ArrayKind>,
    /// The GLSL functions that it can call.
    pub natives: Natives,
}

impl Settings {
    /// What a backend must have to run any kernel with these settings.
    pub fn extensions(&self) -> impl Iterator<Item = Extension> + use<> {
        let double = self.double.then_some(Extension::DoublePrecision);
        double.into_iter().chain(self.checked.then_some(Extension::Checks))
    }
}

/// A parsed source whose top-level names kernels and other helpers can use.
#[derive(Clone, Debug)]
pub struct Helper(Arc<syntax::Unit>);

impl Helper {
    /// Parses a named function, or a file of functions and constants.
    pub fn parse(file: &SourceFile) -> Result<Self> {
        syntax::parse_helper(file).map(|it| Self(Arc::new(it)))
    }

    /// Stands for the function `name`, which didn't parse. Only a kernel that needs it gets the error.
    pub fn refused(name: String, error: Error) -> Self {
        Self(Arc::new(syntax::Unit::refused(name, error)))
    }
}

/// A parameter of a kernel.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name, or `_` and its position if it is a pattern.
    pub name: String,
    /// Whether it has a default.
    pub optional: bool,
    /// Whether the kernel mentions it.
    pub used: bool,
    /// Where it is written.
    pub span: Span,
}

impl Source {
    /// Parses a function, or a file that holds one.
    ///
    /// It can use the `helpers`, of which a later one hides an earlier one's names. The results of
    /// the `mapped` functions are further outputs, after the kernel's own.
    pub fn parse(
        file: &SourceFile,
        helpers: &[Helper],
        mapped: &[String],
        settings: Settings,
    ) -> Result<Self> {
        let helpers: Vec<_> = helpers.iter().map(|it| it.0.clone()).collect();
        let program = syntax::parse(file, &helpers, mapped, &settings.natives)?;
        let list = &program.kernel.parameters;
        if list.rest.is_some() {
            let error = refusal(list.span, "a kernel can't take `...rest`");
            return Err(error.with_help("name each parameter, or take one array"));
        }
        let parameter = |(position, it): (usize, &syntax::Defaulted)| Parameter {
            name: match &it.pattern {
                syntax::Pattern::Binding(name) => name.text.clone(),
                _ => format!("_{position}"),
            },
            optional: it.default.is_some(),
            used: !matches!(&it.pattern, syntax::Pattern::Binding(name) if program.kernel.unused.contains(&name.text)),
            span: it.span,
        };
        let parameters = list.each.iter().flatten().enumerate().map(parameter).collect();
        Ok(Self { program, parameters, settings })
    }

    /// The kernel's parameters.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// What it was parsed with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The names of the mapped functions.
    pub fn mapped(&self) -> &[String] {
        &self.program.mapped
    }

    /// Where the list of parameters is written.
    pub fn parameters_span(&self) -> Span {
        self.program.kernel.parameters.span
    }

    /// The position of a value in `call` that the kernel indexes more deeply than it can be.
    pub fn too_shallow(&self, call: Call<'_>) -> Option<usize> {
        let mut observer = signature::Observer::new(call);
        evaluate::evaluate(&self.program, &self.settings, &mut observer)
            .err()
            .and(observer.too_shallow)
    }

    /// The constants that the kernel has no way to read in `call`.
    pub fn unused_constants(&self, call: Call<'_>) -> Result<Vec<String>> {
        let mut observer = signature::Observer::new(call);
        evaluate::evaluate(&self.program, &self.settings, &mut observer)?;
        let unread = call.constants.iter().zip(observer.read).filter(|(_, read)| !read);
        Ok(unread.map(|(name, _)| name.clone()).collect())
    }

    /// How the kernel uses its grid and its arrays, in `call` and in those that the signature admits.
    pub fn usage(&self, call: Call<'_>) -> Result<(Usage, Signature)> {
        let mut observer = signature::Observer::new(call);
        let kernel = evaluate::evaluate(&self.program, &self.settings, &mut observer)?;
        let rank =
            |value: &Argument| if let Argument::Array(_, shape) = value { shape.len() } else { 0 };
        let ranks: Vec<_> = call.values.iter().map(rank).collect();
        Ok((Usage::of(&kernel, &ranks), observer.finish(Vec::new(), Vec::new()).0))
    }

    /// Compiles the kernel for `call`, and for every other call that the signature admits.
    ///
    /// Integers' ranges rest on `loop_limit`, so the module must be prepared with the same.
    pub fn compile(&self, call: Call<'_>, loop_limit: u32) -> Result<Translation> {
        let mut observer = signature::Observer::new(call);
        let mut kernel = evaluate::evaluate(&self.program, &self.settings, &mut observer)?;
        scalars::hoist(&mut kernel, &mut observer, loop_limit);
        let analysis = numbers::Analysis::new(kernel, &mut observer, loop_limit);
        let numbers = numbers::choose(&analysis, &mut observer);
        let (module, uniforms, inputs) =
            emit::emit(&analysis.kernel, &numbers, &self.settings, &mut observer);
        let (signature, scalars) = observer.finish(uniforms, inputs);
        Ok(Translation { module, signature, scalars, forecast: Forecast::new(analysis, &numbers) })
    }
}

/// A kernel as IR.
#[derive(Debug)]
pub struct Translation {
    /// The IR.
    pub module: Module,
    /// The calls that it is right for.
    pub signature: Signature,
    /// Those of the call that it was made for.
    pub scalars: Scalars,
    /// What its outputs hold.
    pub forecast: Forecast,
}

/// JavaScript that can't be a kernel.
fn refusal(span: Span, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Kernel, message).at(span)
}
