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
//! Each stage recurses as deep as the kernel nests, so run it on a stack of [`STACK_BYTES`].

#![doc(hidden)]
#![forbid(unsafe_code)]

mod builtins;
mod emit;
mod evaluate;
mod glsl;
mod graph;
mod limits;
mod numbers;
mod scalars;
mod syntax;
mod usage;

use std::sync::Arc;

use percell_core::ir::Extension;
use percell_core::{Error, ErrorKind, Result, SourceFile, Span};
use percell_signature::{ArrayKind, FrontEnd, Interface, Observer, Parameter, Translation, Usage};

pub use glsl::Natives;
pub use syntax::Mentions;
pub use syntax::modules::Loader;
pub use syntax::queries::{FunctionHeader, mentioned_helpers, parameter_names, returned_name};

/// Enough stack to compile any kernel that is within the limits.
pub const STACK_BYTES: usize = 32 << 20;

/// A parsed kernel.
#[derive(Debug)]
pub struct Source {
    program: syntax::Program,
    interface: Interface,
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
    /// Whether each call ends with one more argument, its outer scope. That is an object of up to three:
    /// `variables` has the kernel's outer variables, `helpers` has those of each helper by its name, and
    /// `constants` has more constants.
    pub has_scope: bool,
    /// What finds the files that it imports. Without one it can import none.
    pub loader: Option<Loader>,
}

impl Settings {
    /// What a backend must have to run any kernel with these settings.
    fn extensions(&self) -> impl Iterator<Item = Extension> + use<> {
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

/// A parsed function or class from outside a kernel, which an argument or the outer scope may hold.
#[derive(Clone, Debug)]
pub struct OuterFunction(Arc<syntax::Outer>);

impl OuterFunction {
    /// Parses one. A fault in it is an error only for a kernel that reaches it.
    pub fn parse(file: &SourceFile) -> Self {
        Self(Arc::new(syntax::Outer::parse(file)))
    }
}

impl Source {
    /// Parses a function, or a file that holds one.
    ///
    /// It can use the `helpers`, of which a later one hides an earlier one's names. The results of
    /// the `mapped` functions are further outputs, after the kernel's own.
    pub fn parse(
        file: &SourceFile,
        helpers: &[Helper],
        outer: &[OuterFunction],
        mapped: &[String],
        settings: Settings,
    ) -> Result<Self> {
        let helpers: Vec<_> = helpers.iter().map(|it| it.0.clone()).collect();
        let outer = outer.iter().map(|it| it.0.clone()).collect();
        let program = syntax::parse(file, &helpers, outer, mapped, &settings)?;
        let list = &program.kernel.parameters;
        if list.rest.is_some() {
            let error = refusal(list.span, "a kernel can't take `...rest`");
            return Err(error.with_help("name each parameter, or take one array"));
        }
        let parameter = |(position, it): (usize, &syntax::Defaulted)| Parameter {
            name: syntax::queries::parameter_name(
                position,
                match &it.pattern {
                    syntax::Pattern::Binding(name) => Some(&name.text),
                    _ => None,
                },
            ),
            has_default: it.default.is_some(),
            is_used: !matches!(&it.pattern, syntax::Pattern::Binding(name) if program.kernel.unused.contains(&name.text)),
            span: it.span,
        };
        let scope = || Parameter {
            name: "scope".into(),
            has_default: false,
            is_used: true,
            span: list.span,
        };
        let parameters = list.each.iter().flatten().enumerate().map(parameter);
        let interface = Interface {
            parameters: parameters.chain(settings.has_scope.then(scope)).collect(),
            has_scope: settings.has_scope,
            parameters_span: list.span,
            mapped: mapped.to_vec(),
            result_kind: settings.result,
            extensions: settings.extensions().collect(),
            has_natives: !settings.natives.is_empty(),
            reads_once: false,
        };
        Ok(Self { program, interface, settings })
    }
}

impl FrontEnd for Source {
    fn interface(&self) -> &Interface {
        &self.interface
    }

    fn translate(&self, mut observer: Observer<'_>, loop_limit: u32) -> Result<Translation> {
        let mut kernel = evaluate::evaluate(&self.program, &self.settings, &mut observer)?;
        scalars::hoist(&mut kernel, &mut observer, loop_limit);
        let analysis = numbers::Analysis::new(kernel, &mut observer, loop_limit);
        let numbers = numbers::choose(&analysis, &mut observer);
        let (module, uniforms, inputs) =
            emit::emit(&analysis.kernel, &numbers, &self.settings, &mut observer);
        let (signature, scalars) = observer.finish(uniforms, inputs);
        let returns = analysis.kernel.returns.clone();
        let forecast = numbers::forecast(analysis, &numbers);
        Ok(Translation { module, signature, scalars, forecast, returns })
    }

    fn usage(&self, observer: &mut Observer<'_>) -> Result<Usage> {
        let kernel = evaluate::evaluate(&self.program, &self.settings, observer)?;
        Ok(usage::usage(&kernel, observer))
    }
}

/// JavaScript that can't be a kernel.
fn refusal(span: Span, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Kernel, message).at(span)
}
