//! Choosing and opening a backend, and what its kernels share.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use percell_core::backend::{Backend, Report, Storage};
use percell_core::host::{DefaultFloats, ProcessBound};
use percell_core::ir::Extension;
use percell_core::ir::Output;
use percell_core::pool::Pool;
use percell_core::{Error, ErrorKind, Result};

use crate::builtin::Builtins;
use crate::fallback::Journal;
use crate::javascript::{Helper, Natives};
use crate::task::TaskQueue;
use crate::{KernelBuilder, lock, registry};

const MAX_SPARE_RESULTS: usize = 8;

type AnyBackend = Arc<dyn Backend>;

/// An open backend. Clones share it, and its kernels and buffers keep it open.
///
/// It belongs to the process that opened it. In the child of a `fork`, any use of it, its kernels, its
/// buffers or its tasks is an error of kind [`DeviceLost`](ErrorKind::DeviceLost).
#[derive(Clone)]
pub struct Device(pub(crate) Arc<ProcessBound<Shared>>);

pub(crate) struct Shared {
    pub backend: Arc<dyn Backend>,
    /// Where `auto` takes a kernel that its GPU can't run.
    pub fallback: Option<Arc<dyn Backend>>,
    is_auto: bool,
    report: Report,
    pub helpers: Mutex<Vec<Helper>>,
    natives: Mutex<Natives>,
    /// The host memory of dropped results, by their output and their number of cells.
    pub pool: Pool<(Output, usize), Storage>,
    pub journal: Mutex<Journal>,
    pub queue: Arc<TaskQueue>,
    pub builtins: Builtins,
    closed: AtomicBool,
}

impl Device {
    /// Opens `auto`: a real GPU that passes its self-test, or else the fastest CPU backend.
    pub fn new() -> Result<Self> {
        Self::auto(registry::real_gpu(), registry::best_cpu())
    }

    /// `auto` with these backends, whether or not the first is a real GPU.
    #[doc(hidden)]
    pub fn auto_of(gpu: &Device, cpu: &Device) -> Result<Self> {
        Self::auto(Ok(gpu.0.backend.clone()), Ok(cpu.0.backend.clone()))
    }

    pub(crate) fn auto(
        gpu: Result<Arc<dyn Backend>>,
        cpu: Result<Arc<dyn Backend>>,
    ) -> Result<Self> {
        let shared = match (gpu, cpu) {
            (Ok(gpu), cpu) => Shared { fallback: cpu.ok(), ..Shared::new(gpu) },
            (Err(no_gpu), Ok(cpu)) => {
                let report = cpu.report().clone().with("no GPU", no_gpu.message());
                Shared { report, ..Shared::new(cpu) }
            }
            (Err(no_gpu), Err(_)) => return Err(no_gpu),
        };
        Ok(Self(Arc::new(ProcessBound::new(Shared { is_auto: true, ..shared }))))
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

    fn of(backend: Arc<dyn Backend>) -> Self {
        Self(Arc::new(ProcessBound::new(Shared::new(backend))))
    }

    /// The names of the backends in this build. One may still fail to open on this machine.
    pub fn backends() -> impl Iterator<Item = &'static str> {
        registry::names()
    }

    /// What this device is, and what was decided when it opened.
    pub fn report(&self) -> &Report {
        &self.0.report
    }

    /// Starts a kernel from a JavaScript function, or from a file that holds one.
    pub fn kernel(&self, source: impl Into<String>) -> KernelBuilder {
        KernelBuilder::new(self.clone(), source.into())
    }

    /// Shares a named function, or a file of functions and constants, with the kernels that are
    /// built from now on. It hides any earlier helper of the same name.
    pub fn add_function(&self, source: impl Into<String>) -> Result<()> {
        self.check_process("a new function")?;
        let _floats = DefaultFloats::enter();
        let helper = Helper::parse(source.into())?;
        let mut helpers = lock(&self.0.helpers);
        helpers.retain(|it| it.text() != helper.text());
        helpers.push(helper);
        Ok(())
    }

    /// Gives the kernels that are started from now on a
    /// [native function](KernelBuilder::native_function).
    pub fn add_native_function(&self, name: impl Into<String>, glsl: impl AsRef<str>) {
        if let Some(mut natives) = self.natives() {
            natives.add_function(name.into(), glsl.as_ref());
        }
    }

    /// Gives them [shared GLSL](KernelBuilder::native_source), likewise.
    pub fn add_native_source(&self, glsl: impl AsRef<str>) {
        if let Some(mut natives) = self.natives() {
            natives.add_shared(glsl.as_ref());
        }
    }

    /// Its native functions, unless it is inherited: a thread that is gone may hold their lock.
    pub(crate) fn natives(&self) -> Option<MutexGuard<'_, Natives>> {
        (!self.is_inherited()).then(|| lock(&self.0.natives))
    }

    /// Makes every further use of the device, its kernels and its buffers an error, and frees its
    /// spare host memory. The rest goes when the last of them is dropped, closed or not.
    pub fn close(&self) {
        self.0.closed.store(true, Relaxed);
        if !self.is_inherited() {
            self.0.pool.clear();
        }
    }

    /// The backend for a kernel that needs these extensions, and its fallback.
    pub(crate) fn backends_for(
        &self,
        extensions: &[Extension],
    ) -> Result<(AnyBackend, Option<AnyBackend>)> {
        let suited = |backend: AnyBackend| {
            let (capabilities, name) = (backend.capabilities(), &backend.report().backend);
            let require = |it| capabilities.require(it, &format!("the `{name}` backend"));
            extensions.iter().copied().try_for_each(require).map(|()| backend.clone())
        };
        match suited(self.0.backend.clone()) {
            Ok(backend) => Ok((backend, self.0.fallback.clone().and_then(|it| suited(it).ok()))),
            Err(_) if self.0.is_auto => match self.0.fallback.clone().map(suited) {
                Some(Ok(fastest_cpu)) => Ok((fastest_cpu, None)),
                _ => Ok((suited(registry::open("cpu")?)?, None)),
            },
            Err(refusal) => Err(refusal),
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.0.closed.load(Relaxed)
    }

    /// Whether it was opened before this process forked.
    pub(crate) fn is_inherited(&self) -> bool {
        !self.0.process().is_current()
    }

    /// An error if the device of `what` is inherited.
    pub(crate) fn check_process(&self, what: &str) -> Result<()> {
        self.0.process().check(what)
    }

    /// An error if the device of `what` is closed or inherited.
    pub(crate) fn check_open(&self, what: &str) -> Result<()> {
        self.check_process(what)?;
        if self.is_open() {
            return Ok(());
        }
        let message =
            format!("{what} can't be used: its `{}` device was closed", self.report().backend);
        Err(Error::new(ErrorKind::DeviceLost, message)
            .with_help("open a device, and make it anew there"))
    }

    pub(crate) fn is(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Shared {
    fn new(backend: Arc<dyn Backend>) -> Self {
        Self {
            report: backend.report().clone(),
            queue: TaskQueue::new(backend.thread()),
            backend,
            fallback: None,
            is_auto: false,
            helpers: Mutex::default(),
            natives: Mutex::default(),
            pool: Pool::new(MAX_SPARE_RESULTS),
            journal: Mutex::default(),
            builtins: Builtins::default(),
            closed: AtomicBool::new(false),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(self.report()).finish()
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

        let auto =
            kernel(&Device::auto(Ok(named.0.backend.clone()), registry::best_cpu()).unwrap());
        assert_eq!(auto.run((4,)).unwrap_err().kind(), ErrorKind::Kernel);
        assert!(auto.fallback_reason().is_none());
        assert_eq!(auto.backend(), "tiny");
        assert_eq!(auto.run((&[4],)).unwrap().to_vec().unwrap(), [8.0]);
        assert_eq!(auto.fallback_reason().unwrap().message(), "it is too small");
        assert_ne!(auto.backend(), "tiny");
    }
}
