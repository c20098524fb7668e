//! Kernels that are written in Rust with core's `Builder`, and have no source.
//!
//! One is called like any other kernel, so it has the program cache and `auto`'s fallback too.

mod types;
mod writer;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use percell_core::passes::Options;
use percell_core::{Result, SourceFile, Span};
use percell_signature::{FrontEnd, Interface, Observer, Parameter, Translation};

use crate::binding::Grid;
use crate::code::Code;
use crate::sources::Sources;
use crate::{Device, Kernel, lock};

pub(crate) use types::{sum_bound, widened};
pub(crate) use writer::{ArrayInput, KernelWriter};

/// The definition of a built-in kernel.
pub(crate) struct BuiltinKernel {
    /// Unique among the built-in kernels.
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    /// Builds the module for the call that the writer observes.
    pub build: fn(KernelWriter<'_>) -> Translation,
}

/// The built-in kernels that a device has run, by name.
#[derive(Default)]
pub(crate) struct Builtins(Mutex<BTreeMap<&'static str, Arc<Code>>>);

impl Device {
    /// A built-in kernel over a grid. It shares its programs with the device's earlier ones.
    pub(crate) fn builtin(&self, builtin: &BuiltinKernel, grid: Grid) -> Result<Kernel> {
        let mut known = lock(&self.0.builtins.0);
        let code = match known.get(builtin.name) {
            Some(code) => code.clone(),
            None => {
                let sources = Sources::new([Arc::new(SourceFile::new(builtin.name, ""))]);
                let front_end = BuiltinFrontEnd::new(builtin);
                let code = Code::new(self, front_end, sources, Vec::new(), Options::default())?;
                known.entry(builtin.name).or_insert(Arc::new(code)).clone()
            }
        };
        let mut kernel = Kernel::new(self.clone(), code, Vec::new());
        kernel.grid = Some(grid);
        Ok(kernel)
    }
}

struct BuiltinFrontEnd {
    interface: Interface,
    build: fn(KernelWriter<'_>) -> Translation,
}

impl BuiltinFrontEnd {
    fn new(builtin: &BuiltinKernel) -> Self {
        let parameter = |&name: &&str| Parameter {
            name: name.to_owned(),
            has_default: false,
            is_used: true,
            span: Span::default(),
        };
        let parameters = builtin.parameters.iter().map(parameter).collect();
        Self { interface: Interface { parameters, ..Interface::default() }, build: builtin.build }
    }
}

impl FrontEnd for BuiltinFrontEnd {
    fn interface(&self) -> &Interface {
        &self.interface
    }

    fn translate(&self, observer: Observer<'_>, _loop_limit: u32) -> Result<Translation> {
        Ok((self.build)(KernelWriter::new(observer)))
    }
}
