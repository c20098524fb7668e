//! Kernels that are written in Rust with core's `Builder`, and have no source.
//!
//! One is called like any other kernel, so it has the program cache, fusion and `auto`'s fallback too.

mod types;
mod writer;

use std::fmt::Debug;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use percell_core::passes::Options;
use percell_core::{Result, SourceFile, Span};
use percell_signature::{ArrayKind, FrontEnd, Interface, Observer, Parameter, Translation};

use crate::binding::Grid;
use crate::code::Code;
use crate::sources::Sources;
use crate::{Device, Kernel, lock};

pub(crate) use types::{sum_bound, widened};
pub(crate) use writer::{ArrayInput, KernelWriter};

const MAX_KERNELS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// A built-in kernel. Its fields are compiled in, and two that print alike are the same.
pub(crate) trait Builtin: Debug + Send + Sync {
    /// Builds the module for the call that the writer observes.
    fn build(&self, w: KernelWriter<'_>) -> Translation;

    /// [`Interface::reads_once`].
    fn reads_once(&self) -> bool {
        false
    }

    /// The kind of array that its results are.
    fn kind(&self) -> ArrayKind {
        ArrayKind::Plain
    }
}

/// The built-in kernels that a device has run lately.
pub(crate) struct Builtins(Mutex<LruCache<String, Arc<Code>>>);

impl Default for Builtins {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(MAX_KERNELS)))
    }
}

impl Device {
    /// A built-in kernel of so many parameters. It shares its programs with the device's earlier ones.
    pub(crate) fn builtin(
        &self,
        builtin: Box<dyn Builtin>,
        parameters: usize,
        grid: Grid,
    ) -> Result<Kernel> {
        let key = format!("{builtin:?}");
        let name = key.split(|it: char| !it.is_alphabetic()).next().map(str::to_lowercase);
        let new = || {
            let sources = Sources::new([Arc::new(SourceFile::new(name.unwrap_or_default(), ""))]);
            let front_end = BuiltinFrontEnd::new(builtin, parameters);
            Code::new(self, front_end, sources, Vec::new(), Options::default()).map(Arc::new)
        };
        let code = lock(&self.0.builtins.0).try_get_or_insert(key, new)?.clone();
        let mut kernel = Kernel::new(self.clone(), code, Vec::new());
        kernel.grid = Some(grid);
        Ok(kernel)
    }
}

struct BuiltinFrontEnd {
    interface: Interface,
    builtin: Box<dyn Builtin>,
}

impl BuiltinFrontEnd {
    fn new(builtin: Box<dyn Builtin>, parameters: usize) -> Self {
        let parameter = |at| Parameter {
            name: format!("_{at}"),
            has_default: false,
            is_used: true,
            span: Span::default(),
        };
        let interface = Interface {
            parameters: (0..parameters).map(parameter).collect(),
            result_kind: Some(builtin.kind()),
            reads_once: builtin.reads_once(),
            ..Interface::default()
        };
        Self { interface, builtin }
    }
}

impl FrontEnd for BuiltinFrontEnd {
    fn interface(&self) -> &Interface {
        &self.interface
    }

    fn translate(&self, observer: Observer<'_>, _loop_limit: u32) -> Result<Translation> {
        Ok(self.builtin.build(KernelWriter::new(observer)))
    }
}
