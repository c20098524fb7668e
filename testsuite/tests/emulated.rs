//! The cases on the reference backend, with everything emulated that a GPU may lack. A failure here
//! is core's, and not a shader writer's or a driver's.

use percell::Device;
use percell_backend_cpu::Cpu;
use percell_core::Result;
use percell_core::backend::{Backend, Capabilities, Program, Report};
use percell_core::ir::{Module, Type};
use percell_testsuite::{assert_all, cases, conform};

#[derive(Debug)]
struct Limited(Cpu, Capabilities);

impl Backend for Limited {
    fn report(&self) -> &Report {
        self.0.report()
    }

    fn capabilities(&self) -> Capabilities {
        self.1.clone()
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        let has = |ty: Type| ty != Type::F64 && (self.1.integers || !ty.is_integer());
        assert!(module.values().all(|it| has(module.ty(it))), "{module}");
        self.0.compile(module)
    }
}

fn device(capabilities: Capabilities) -> Device {
    Device::with_backend(Limited(Cpu::default(), capabilities))
}

#[test]
fn without_doubles() {
    conform(&device(Capabilities::shader()));
}

#[test]
fn without_integers() {
    conform(&device(Capabilities::floats_only()));
}

#[test]
fn without_integers_or_passes() {
    let device = device(Capabilities::floats_only());
    assert_all(cases().iter().filter(|it| !it.is_refused()), |case| {
        case.judge(&case.run(case.kernel(&device).optimize(false)))
    });
}
