//! Compiles a JavaScript kernel to percell's IR. No other crate knows JavaScript.
//!
//! Only the `percell` crate uses this one, so nothing in it is stable.
//!
//! 1. `syntax` parses the source, and refuses what no call could make right.
//! 2. `evaluate` runs the kernel symbolically for one kind of call. Helpers, closures and objects
//!    dissolve, and leave a `graph` of JavaScript numbers.
//! 3. `numbers` works out which of them are integers, how large they get and how exact they must
//!    be, and gives each a machine type.
//! 4. `emit` writes the IR, with jumps turned into structure.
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
mod signature;
mod syntax;

use std::sync::Arc;

use percell_core::glsl::Natives;
use percell_core::ir::{Extension, Module};
use percell_core::{Error, ErrorKind, Result, SourceFile, Span};

pub use signature::{Argument, ArrayType, Call, RandomKey, Signature};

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

    /// Compiles the kernel for `call`, and for every other call that the signature admits.
    ///
    /// Integers' ranges rest on `loop_limit`, so the module must be prepared with the same.
    pub fn compile(&self, call: Call<'_>, loop_limit: u32) -> Result<(Module, Signature)> {
        let mut observer = signature::Observer::new(call);
        let mut kernel = evaluate::evaluate(&self.program, &self.settings, &mut observer)?;
        let numbers = numbers::analyze(&mut kernel, &mut observer, loop_limit);
        let (module, uniforms) = emit::emit(&kernel, &numbers, &self.settings, &observer);
        Ok((module, observer.finish(uniforms)))
    }
}

/// JavaScript that can't be a kernel.
fn refusal(span: Span, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Kernel, message).at(span)
}
