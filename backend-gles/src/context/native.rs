//! A context of EGL's, or of an app's.
//!
//! A context of our own is current on a thread of its own for all its life. So any thread can use
//! the device, and whatever is current on the caller's thread, from any library, stays current. An
//! adopted context is used on the app's thread, and nowhere else.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread::{self, JoinHandle, ThreadId};

use percell_core::{Error, ErrorKind, Result};
use percell_gpu::{Queue, lock};

use super::Driver;
use crate::egl::{self, Gpu};
use crate::gl::{Gl, Info, Loader};
use crate::status::Inspector;

/// Shader compilers recurse, and expect the stack of a main thread.
const STACK_BYTES: usize = 16 << 20;

/// A GL context. Programs and buffers keep it alive.
pub struct Context {
    pub info: Info,
    current: Arc<Confined>,
    /// The way to its own thread, unless it is adopted.
    server: Option<(mpsc::Sender<Message<'static>>, JoinHandle<()>)>,
}

type Message<'a> = Box<dyn FnOnce(&Confined) + Send + 'a>;

/// What only the thread on which the context is current may use.
struct Confined {
    thread: ThreadId,
    driver: Mutex<Driver>,
    is_in_session: AtomicBool,
}

impl Confined {
    fn new(gl: Gl) -> Arc<Self> {
        let (thread, driver) = (thread::current().id(), Mutex::new(Driver::new(gl)));
        Arc::new(Self { thread, driver, is_in_session: false.into() })
    }

    /// Does some work between [`Gl::enter`] and [`Gl::leave`], unless a session is open already.
    fn session<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_in_session.load(Relaxed) {
            return work();
        }
        let saved = lock(&self.driver).gl.enter()?;
        self.is_in_session.store(true, Relaxed);
        let outcome = catch_unwind(AssertUnwindSafe(work));
        self.is_in_session.store(false, Relaxed);
        let left = lock(&self.driver).gl.leave(saved);
        let outcome = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        match left {
            // A lost context is the cause of any error that the work had.
            Err(error) if error.kind() == ErrorKind::DeviceLost => Err(error),
            left => outcome.and_then(|it| left.map(|()| it)),
        }
    }

    fn close(&self) {
        let Driver { gl, inspector, .. } = &mut *lock(&self.driver);
        *inspector = Inspector::default();
        gl.close();
    }
}

/// What a context's thread says once it has opened the context. The channel closes as the thread ends.
type Announcements = mpsc::Receiver<Result<Arc<Confined>>>;

/// The one context of each GPU that can't have two.
static SOLE: Mutex<Vec<(Gpu, Weak<Context>, Announcements)>> = Mutex::new(Vec::new());

/// Whether a driver's contexts would draw with each other's state if each had a thread. ANGLE's are all
/// one context of Direct3D or OpenGL underneath.
fn has_one_state(renderer: &str) -> bool {
    renderer.starts_with("ANGLE") && !renderer.contains("Vulkan")
}

impl Context {
    /// A context on a GPU: a new one, unless the driver can have only one.
    pub fn create(gpu: Gpu) -> Result<Arc<Self>> {
        let mut sole = lock(&SOLE);
        if let Some(at) = sole.iter().position(|it| it.0 == gpu) {
            match sole[at].1.upgrade() {
                Some(context) if context.is_lost() => {}
                Some(context) => return Ok(context),
                // Another thread may still be closing it.
                None => drop(sole[at].2.recv()),
            }
            sole.swap_remove(at);
        }
        let (context, announcements) = Self::spawn(gpu)?;
        if has_one_state(&context.info.renderer) {
            sole.push((gpu, Arc::downgrade(&context), announcements));
        }
        Ok(context)
    }

    fn spawn(gpu: Gpu) -> Result<(Arc<Self>, Announcements)> {
        let (sender, messages) = mpsc::channel::<Message<'static>>();
        let (announce, opened) = mpsc::channel();
        let serve = move || {
            let open = |egl: egl::Current| {
                // SAFETY: the context is current on this thread until after the driver is closed.
                let gl = unsafe { Gl::load(&mut |name| gpu.address(name), false) }?;
                Ok((Confined::new(gl), egl))
            };
            let (current, _egl) = match egl::Current::new(gpu).and_then(open) {
                Ok(opened) => opened,
                Err(error) => return drop(announce.send(Err(error))),
            };
            let _ = announce.send(Ok(current.clone()));
            messages.into_iter().for_each(|message| message(&current));
            current.close();
        };
        let builder = thread::Builder::new().name("percell-gles".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn(serve).map_err(|error| {
            Error::new(ErrorKind::OutOfMemory, format!("can't start the GPU's thread: {error}"))
        })?;
        let current =
            opened.recv().map_err(|_| egl::no_driver("EGL failed without a reason"))??;
        let info = lock(&current.driver).gl.info.clone();
        Ok((Arc::new(Self { info, current, server: Some((sender, thread)) }), opened))
    }

    /// The context that is current on this thread.
    ///
    /// # Safety
    ///
    /// As for [`Gles::adopt`](crate::Gles::adopt).
    pub unsafe fn adopt(loader: Loader<'_>) -> Result<Arc<Self>> {
        // SAFETY: the caller's promise, and `enter` keeps to this thread.
        let gl = unsafe { Gl::load(loader, true) }?;
        Ok(Arc::new(Self { info: gl.info.clone(), current: Confined::new(gl), server: None }))
    }

    /// The thread that it belongs to, if it is adopted.
    pub fn app_thread(&self) -> Option<ThreadId> {
        self.server.is_none().then_some(self.current.thread)
    }

    pub fn is_adopted(&self) -> bool {
        self.server.is_none()
    }

    /// Uses the driver. `work` must not call this again.
    pub fn with<T: Send>(&self, work: impl FnOnce(&mut Driver) -> Result<T> + Send) -> Result<T> {
        self.enter(|| work(&mut lock(&self.current.driver)))
    }

    /// Does some work on the context's thread, in one session, which makes its calls of
    /// [`Self::with`] cheap.
    pub fn enter<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if thread::current().id() == self.current.thread {
            return self.current.session(work);
        }
        if self.server.is_none() {
            let message = "this device adopted an OpenGL ES context that belongs to another thread";
            return Err(Error::new(ErrorKind::Unsupported, message).with_help(
                "use the device, its kernels and its buffers on the thread that adopted it",
            ));
        }
        let (reply, outcome) = mpsc::sync_channel(1);
        let message: Message<'_> = Box::new(move |current| {
            let _ = reply.send(catch_unwind(AssertUnwindSafe(|| current.session(work))));
        });
        // SAFETY: only the lifetime changes. `recv` returns once `work` has been consumed or the
        // message dropped unread, which for a channel that was closed happens inside `post`.
        self.post(unsafe { std::mem::transmute::<Message<'_>, Message<'static>>(message) });
        let gone = |_| Error::new(ErrorKind::DeviceLost, "the GPU's thread has ended");
        outcome.recv().map_err(gone)?.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Has what was dropped freed soon, without waiting. An adopted context does so when next used.
    pub fn sweep_soon(&self) {
        self.post(Box::new(|current| drop(current.session(|| Ok(())))));
    }

    fn post(&self, message: Message<'static>) {
        let _ = self.server.as_ref().map(|(sender, _)| sender.send(message));
    }
}

impl Queue for Context {
    fn insert_fence(&self) -> Result<()> {
        self.with(|driver| driver.gl.insert_fence())
    }

    fn has_reached_fence(&self) -> Result<bool> {
        self.with(|driver| driver.gl.has_reached_fence())
    }

    fn finish(&self) -> Result<()> {
        self.with(|driver| driver.gl.finish())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        match self.server.take() {
            Some((sender, thread)) => {
                drop(sender);
                let _ = thread.join();
            }
            None if thread::current().id() == self.current.thread => self.current.close(),
            // No call is safe here, so the last objects go when the app's context does.
            None => {}
        }
    }
}
