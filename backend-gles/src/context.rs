//! The one way to reach a GL context: [`Context::with`].
//!
//! A context of our own is current on a thread of its own for all its life. So any thread can use
//! the device, and whatever is current on the caller's thread, from any library, stays current. An
//! adopted context is used on the app's thread, and nowhere else.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle, ThreadId};

use percell_core::{Error, ErrorKind, Result};

use crate::egl::{self, Gpu};
use crate::gl::{Gl, Info, Loader};
use crate::readback::Readback;
use crate::verdict::Ledger;

/// Shader compilers recurse, and expect the stack of a main thread.
const STACK_BYTES: usize = 16 << 20;

/// What can be used while the context is current.
pub struct Driver {
    pub gl: Gl,
    pub ledger: Ledger,
    pub readback: Readback,
}

type Job<'a> = Box<dyn FnOnce(&mut Driver) + Send + 'a>;

/// A GL context. Programs and buffers keep it alive.
pub struct Context {
    pub info: Info,
    host: Host,
}

enum Host {
    Own { jobs: Option<mpsc::Sender<Job<'static>>>, thread: Option<JoinHandle<()>> },
    Adopted { thread: ThreadId, driver: Box<Mutex<Driver>> },
}

impl Driver {
    fn new(gl: Gl) -> Self {
        Self { gl, ledger: Ledger::default(), readback: Readback::default() }
    }

    fn session<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let saved = self.gl.enter()?;
        let outcome = work(self);
        match self.gl.leave(saved) {
            // Whatever else went wrong came of that.
            Err(error) if error.kind() == ErrorKind::DeviceLost => Err(error),
            left => outcome.and_then(|it| left.map(|()| it)),
        }
    }

    fn close(&mut self) {
        self.ledger = Ledger::default();
        self.gl.close();
    }
}

impl Context {
    /// A new context on a GPU.
    pub fn create(gpu: Gpu) -> Result<Arc<Self>> {
        let (jobs, queue) = mpsc::channel::<Job<'static>>();
        let (announce, opened) = mpsc::channel();
        let serve = move || {
            let open = |current: egl::Current| {
                // SAFETY: the context is current on this thread until after the driver is dropped.
                let gl = unsafe { Gl::load(&mut |name| current.address(name), false) }?;
                Ok((Driver::new(gl), current))
            };
            match egl::Current::new(gpu).and_then(open) {
                Ok((mut driver, _current)) => {
                    let _ = announce.send(Ok(driver.gl.info.clone()));
                    queue.into_iter().for_each(|job| job(&mut driver));
                    driver.close();
                }
                Err(error) => drop(announce.send(Err(error))),
            }
        };
        let builder = thread::Builder::new().name("percell-gles".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn(serve).map_err(|error| {
            Error::new(ErrorKind::OutOfMemory, format!("can't start the GPU's thread: {error}"))
        })?;
        let info = opened.recv().map_err(|_| egl::unavailable("EGL failed without a reason"))??;
        Ok(Arc::new(Self { info, host: Host::Own { jobs: Some(jobs), thread: Some(thread) } }))
    }

    /// The context that is current on this thread.
    ///
    /// # Safety
    ///
    /// As for [`Gles::adopt`](crate::Gles::adopt).
    pub unsafe fn adopt(loader: Loader<'_>) -> Result<Arc<Self>> {
        // SAFETY: the caller's promise, and `with` keeps to this thread.
        let gl = unsafe { Gl::load(loader, true) }?;
        let (info, driver) = (gl.info.clone(), Box::new(Mutex::new(Driver::new(gl))));
        Ok(Arc::new(Self { info, host: Host::Adopted { thread: thread::current().id(), driver } }))
    }

    pub fn is_adopted(&self) -> bool {
        matches!(self.host, Host::Adopted { .. })
    }

    /// Does some work with the context current. The work must not call this again.
    pub fn with<T: Send>(&self, work: impl FnOnce(&mut Driver) -> Result<T> + Send) -> Result<T> {
        match &self.host {
            Host::Adopted { thread, .. } if *thread != thread::current().id() => Err(Error::new(
                ErrorKind::Unsupported,
                "this device adopted an OpenGL ES context that belongs to another thread",
            )
            .with_help(
                "use the device, its kernels and its buffers on the thread that adopted it",
            )),
            Host::Adopted { driver, .. } => {
                driver.lock().unwrap_or_else(PoisonError::into_inner).session(work)
            }
            Host::Own { .. } => {
                let (reply, outcome) = mpsc::sync_channel(1);
                let job: Job<'_> = Box::new(move |driver| {
                    let _ = reply.send(catch_unwind(AssertUnwindSafe(|| driver.session(work))));
                });
                // SAFETY: only the lifetime changes. `recv` returns once `work` has been consumed or
                // the job dropped unrun, which for a channel that was closed happens inside `post`.
                self.post(unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) });
                let gone = |_| Error::new(ErrorKind::DeviceLost, "the GPU's thread has ended");
                outcome.recv().map_err(gone)?.unwrap_or_else(|panic| resume_unwind(panic))
            }
        }
    }

    /// Has what was dropped freed soon, without waiting. An adopted context does so when next used.
    pub fn sweep_soon(&self) {
        self.post(Box::new(|driver| drop(driver.session(|_| Ok(())))));
    }

    fn post(&self, job: Job<'static>) {
        if let Host::Own { jobs: Some(jobs), .. } = &self.host {
            let _ = jobs.send(job);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        match &mut self.host {
            Host::Own { jobs, thread } => {
                *jobs = None;
                let _ = thread.take().map(JoinHandle::join);
            }
            Host::Adopted { thread, driver } if *thread == thread::current().id() => {
                driver.get_mut().unwrap_or_else(PoisonError::into_inner).close();
            }
            // No call is safe here, so the last objects go when the app's context does.
            Host::Adopted { .. } => {}
        }
    }
}
