//! What the facade needs of a kernel in order to run it.

use percell_core::ir::{Extension, Module};
use percell_core::{Error, ErrorKind, Result, Span};

use crate::{ArrayKind, Forecast, Observer, Returns, Scalars, Signature, Usage};

/// One kernel's way to IR: parsed source, or Rust code that builds a module.
pub trait FrontEnd: Send + Sync {
    /// What the kernel takes and gives.
    fn interface(&self) -> &Interface;

    /// Compiles the kernel for the observed call.
    ///
    /// Integers' ranges may rest on `loop_limit`, so the module must be prepared with the same.
    fn translate(&self, observer: Observer<'_>, loop_limit: u32) -> Result<Translation>;

    /// How the kernel uses its grid and its arrays in the observed call. Only a kernel that is called
    /// with no output size, or with arguments to guess, is asked.
    fn usage(&self, _observer: &mut Observer<'_>) -> Result<Usage> {
        Err(Error::new(ErrorKind::Output, "the kernel needs an output size"))
    }
}

/// What a kernel takes and gives in every call.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// Where the list of parameters is written.
    pub parameters_span: Span,
    /// Whether the last parameter takes an object of what the kernel sees outside itself.
    pub has_scope: bool,
    /// The names of its further outputs, which follow its own result.
    pub mapped: Vec<String>,
    /// The kind of typed array that its results are converted for.
    pub result_kind: Option<ArrayKind>,
    /// What a backend must have to run it.
    pub extensions: Vec<Extension>,
    /// Whether it was given native functions, which a call may turn out to need.
    pub has_natives: bool,
    /// Whether a call loads each element of its first input about once, in whichever cell.
    pub reads_once: bool,
}

/// A parameter of a kernel.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name, or `_` and its position if it is a pattern.
    pub name: String,
    /// Whether a call may leave it out.
    pub has_default: bool,
    /// Whether the kernel mentions it.
    pub is_used: bool,
    /// Where it is written.
    pub span: Span,
}

/// A kernel as IR, for one kind of call.
#[derive(Debug)]
pub struct Translation {
    /// The IR.
    pub module: Module,
    /// The calls that the module is right for.
    pub signature: Signature,
    /// The scalars of the call that was observed.
    pub scalars: Scalars,
    /// What the module's outputs hold.
    pub forecast: Forecast,
    /// What they stand for.
    pub returns: Returns,
}
