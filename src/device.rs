//! Choosing and opening a backend.

use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::{Backend, Report};

use crate::{KernelBuilder, registry};

/// An open backend. Clones share it.
#[derive(Clone, Debug)]
pub struct Device {
    pub(crate) backend: Arc<dyn Backend>,
    /// Where `auto` takes a kernel that its GPU can't run.
    pub(crate) fallback: Option<Arc<dyn Backend>>,
    report: Arc<Report>,
}

impl Device {
    /// Opens `auto`: a real GPU that passes its self-test, or else the fastest CPU backend.
    pub fn new() -> Result<Self> {
        Self::auto(registry::real_gpu(), registry::best_cpu())
    }

    fn auto(gpu: Result<Arc<dyn Backend>>, cpu: Result<Arc<dyn Backend>>) -> Result<Self> {
        match (gpu, cpu) {
            (Ok(gpu), cpu) => Ok(Self { fallback: cpu.ok(), ..Self::of(gpu) }),
            (Err(no_gpu), Ok(cpu)) => {
                let report = cpu.report().clone().with("no GPU", no_gpu.message());
                Ok(Self { report: Arc::new(report), ..Self::of(cpu) })
            }
            (Err(no_gpu), Err(_)) => Err(no_gpu),
        }
    }

    /// Opens `auto`, or one of [`Self::backends`]. That backend runs each kernel or fails; it never
    /// falls back.
    pub fn open(backend: &str) -> Result<Self> {
        if backend == "auto" { Self::new() } else { registry::open(backend).map(Self::of) }
    }

    /// Uses a backend of your own, written against `percell-core`.
    pub fn with_backend(backend: impl Backend + 'static) -> Self {
        Self::of(Arc::new(backend))
    }

    pub(crate) fn of(backend: Arc<dyn Backend>) -> Self {
        Self { report: Arc::new(backend.report().clone()), backend, fallback: None }
    }

    /// The names of the backends in this build. One may still fail to open on this machine.
    pub fn backends() -> impl Iterator<Item = &'static str> {
        registry::names()
    }

    /// What this device is, and what was decided when it opened.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Starts a kernel from a JavaScript function, or from a file that holds one.
    pub fn kernel(&self, source: impl Into<String>) -> KernelBuilder {
        KernelBuilder::new(self.clone(), source.into())
    }
}

#[cfg(all(test, feature = "cpu"))]
mod tests {
    use percell_core::backend::{DeviceKind, Program};
    use percell_core::ir::Module;
    use percell_core::{Error, ErrorKind};

    use super::*;

    /// A GPU that can run nothing.
    #[derive(Debug)]
    struct Refusing(Report);

    impl Backend for Refusing {
        fn report(&self) -> &Report {
            &self.0
        }

        fn compile(&self, _: Module) -> Result<Box<dyn Program>> {
            Err(Error::new(ErrorKind::Unsupported, "it is too small"))
        }
    }

    #[test]
    fn auto_takes_the_cpu_when_the_gpu_is_refused_and_reports_the_reason() {
        let refused = Error::new(ErrorKind::Unavailable, "it has no highp");
        let auto = Device::auto(Err(refused), registry::best_cpu()).unwrap();
        assert_eq!(auto.report().kind, DeviceKind::Cpu);
        assert!(auto.report().details.iter().any(|(_, value)| value == "it has no highp"));
    }

    #[test]
    fn only_auto_moves_to_the_cpu_and_it_says_why() {
        let named = Device::with_backend(Refusing(Report::new("tiny", "tiny", DeviceKind::Gpu)));
        let kernel = |device: &Device| device.kernel("a => a[0] * 2").build().unwrap();
        assert_eq!(kernel(&named).run((&[4],)).unwrap_err().kind(), ErrorKind::Unsupported);

        let auto = kernel(&Device::auto(Ok(named.backend), registry::best_cpu()).unwrap());
        assert_eq!(auto.run((4,)).unwrap_err().kind(), ErrorKind::Kernel);
        assert!(auto.fallback_reason().is_none());
        assert_eq!(auto.run((&[4],)).unwrap().to_vec().unwrap(), [8.0]);
        assert_eq!(auto.fallback_reason().unwrap().message(), "it is too small");
    }
}
