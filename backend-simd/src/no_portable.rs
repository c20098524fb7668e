//! Stands in for `portable` in a WebAssembly build, with the interpreter of backend `cpu`.

pub use percell_backend_cpu::Interpreted as Portable;
use percell_core::backend::{DeviceKind, Report};
use percell_core::ir::Module;

#[derive(Clone, Copy, Debug)]
pub struct Interpreter;

impl Interpreter {
    pub fn new() -> Self {
        Self
    }

    pub fn report(&self, name: &str) -> Report {
        Report::new(name, "scalar interpreter", DeviceKind::Cpu)
            .with("tier", "cpu")
            .with("threads", 1)
    }

    pub fn program(&self, module: Module) -> Portable {
        Portable::new(module)
    }
}
