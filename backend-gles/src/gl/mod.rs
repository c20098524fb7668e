//! Safe calls to OpenGL ES. All of the crate's GL calls are in this module.
//!
//! A [`Gl`] is only reachable while its context is current (see [`crate::context`]). Where a
//! `SAFETY` comment here says "current", it means that, and that the functions called were among
//! those that [`Gl::load`] found.

mod buffer;
mod draw;
mod info;
mod object;
mod shader;
mod state;
mod texture;

use std::ffi::{CStr, c_void};
use std::mem::transmute;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glow::HasContext;
use percell_core::pool::Pool;
use percell_core::{Error, ErrorKind, Result};

pub use buffer::StorageBuffer;
pub use draw::Blank;
pub use info::Info;
pub use shader::{Location, Setting, Shader};
pub use texture::{Texels, Texture};

use object::{Bin, Memory, Name, Object};

/// Finds a GL function by name, or gives null.
pub type Loader<'a> = &'a mut dyn FnMut(&CStr) -> *const c_void;

/// Functions that glow lacks. Each is there only if the context's version or extensions have it.
struct Extra {
    attribute_pointer: Option<unsafe extern "system" fn(u32, u32, *mut *mut c_void)>,
    set_attribute: Option<unsafe extern "system" fn(u32, i32, u32, u8, i32, *const c_void)>,
    reset_status: Option<unsafe extern "system" fn() -> u32>,
    is_enabled_at: Option<unsafe extern "system" fn(u32, u32) -> u8>,
    booleans_at: Option<unsafe extern "system" fn(u32, u32, *mut u8)>,
}

/// A context's functions, and the objects that every draw needs.
pub struct Gl {
    api: glow::Context,
    extra: Extra,
    pub info: Info,
    /// Whether an app uses the context too.
    shared: bool,
    lost: bool,
    /// The objects that nobody is using: those to delete, and those to use again.
    bin: Bin,
    spares: Arc<Pool<Memory, Object>>,
    /// The latest fence, until the GPU has reached it.
    fence: Option<Object>,
    framebuffer: Option<Object>,
    corners: Option<Object>,
    /// The size of `corners`, which tells this context from others.
    signature: usize,
    vertex_array: Option<Object>,
    /// How many textures the framebuffer has.
    attached: usize,
    /// The app's settings of the textures that are being sampled.
    lent: Vec<texture::Sampling>,
}

impl Gl {
    /// Loads the current context's functions.
    ///
    /// # Safety
    ///
    /// `loader` must give that context's functions, or null, and the context must be current for
    /// every later call.
    pub unsafe fn load(loader: Loader<'_>, shared: bool) -> Result<Self> {
        static CONTEXTS: AtomicUsize = AtomicUsize::new(0);
        // SAFETY: the caller's promise.
        let (api, info) = unsafe { info::connect(loader) }?;
        let reset_status = match () {
            _ if info.version >= (3, 2) => Some(c"glGetGraphicsResetStatus"),
            _ if info.has("GL_KHR_robustness") => Some(c"glGetGraphicsResetStatusKHR"),
            _ => info.has("GL_EXT_robustness").then_some(c"glGetGraphicsResetStatusEXT"),
        };
        let indexed = |name| (info.version >= (3, 2)).then_some(name);
        let mut find = |name: Option<&CStr>| name.map_or(std::ptr::null(), &mut *loader);
        #[expect(clippy::missing_transmute_annotations, reason = "the fields say")]
        // SAFETY: each field has its function's signature, and null becomes `None`.
        let extra = unsafe {
            Extra {
                attribute_pointer: transmute(find(Some(c"glGetVertexAttribPointerv"))),
                set_attribute: transmute(find(Some(c"glVertexAttribPointer"))),
                reset_status: transmute(find(reset_status)),
                is_enabled_at: transmute(find(indexed(c"glIsEnabledi"))),
                booleans_at: transmute(find(indexed(c"glGetBooleani_v"))),
            }
        };
        Ok(Self {
            api,
            extra,
            info,
            shared,
            lost: false,
            bin: Bin::default(),
            spares: Arc::new(Pool::new(percell_gpu::MAX_SPARES)),
            fence: None,
            framebuffer: None,
            corners: None,
            signature: 101 + 2 * (CONTEXTS.fetch_add(1, Relaxed) % 4096),
            vertex_array: None,
            attached: 0,
            lent: Vec::new(),
        })
    }

    fn is_es3(&self) -> bool {
        self.info.version >= (3, 0)
    }

    /// Starts a session, and returns the state that [`Self::leave`] puts back.
    pub fn enter(&mut self) -> Result<Option<state::Saved>> {
        if self.shared && !self.lost {
            // An error that the app left behind would be taken for ours.
            let _ = self.check();
        }
        if self.lost {
            return Err(lost());
        }
        if self.shared && !self.is_ours() {
            let message = "the OpenGL ES context that this device adopted is not current";
            let help = "make it current; if it was destroyed, adopt the new one";
            return Err(Error::new(ErrorKind::DeviceLost, message).with_help(help));
        }
        let saved = self.shared.then(|| self.save());
        if self.shared || self.corners.is_none() {
            self.neutralise();
            if let Err(error) = self.prepare_to_draw() {
                self.leave(saved)?;
                return Err(error);
            }
        }
        self.sweep();
        Ok(saved)
    }

    /// Ends a session, and reports any error that is still pending.
    pub fn leave(&mut self, saved: Option<state::Saved>) -> Result<()> {
        let outcome = self.check();
        if self.lost {
            return outcome;
        }
        self.set_attachments(&[]);
        self.return_textures();
        self.sweep();
        if let Some(saved) = saved {
            self.restore(&saved);
        }
        outcome.and(self.check())
    }

    /// Whether the current context is the one that has our objects. One that replaced it may have
    /// objects of the same names, but no buffer of the same odd size.
    fn is_ours(&self) -> bool {
        let names = [&self.framebuffer, &self.corners].map(|it| it.as_ref().map(|it| it.name));
        let [Some(Name::Framebuffer(framebuffer)), Some(Name::Buffer(corners))] = names else {
            return true;
        };
        // SAFETY: with no context current the first call gives false; any other is left as it was.
        unsafe {
            if !self.api.is_framebuffer(framebuffer) || !self.api.is_buffer(corners) {
                return false;
            }
            let bound = self.api.get_parameter_buffer(glow::ARRAY_BUFFER_BINDING);
            self.api.bind_buffer(glow::ARRAY_BUFFER, Some(corners));
            let size = self.api.get_buffer_parameter_i32(glow::ARRAY_BUFFER, glow::BUFFER_SIZE);
            self.api.bind_buffer(glow::ARRAY_BUFFER, bound);
            size as usize == self.signature
        }
    }

    /// Drains the error flags, and reports the gravest.
    pub fn check(&mut self) -> Result<()> {
        /// There are fewer flags than this, and a lost context may never run out of them.
        const MAX_ERRORS: usize = 16;
        // SAFETY: current.
        let next = || Some(unsafe { self.api.get_error() }).filter(|&it| it != glow::NO_ERROR);
        let errors: Vec<u32> = std::iter::from_fn(next).take(MAX_ERRORS).collect();
        // SAFETY: current.
        let was_reset = self.extra.reset_status.is_some_and(|status| unsafe { status() } != 0);
        self.lost |= was_reset || errors.contains(&glow::CONTEXT_LOST);
        match errors.first() {
            _ if self.lost => Err(lost()),
            _ if errors.contains(&glow::OUT_OF_MEMORY) => {
                Err(Error::new(ErrorKind::OutOfMemory, "the GPU is out of memory")
                    .with_help("drop buffers that are no longer needed, or use smaller arrays"))
            }
            Some(code) => Err(failed(format!("the OpenGL ES driver reported error {code:#06x}"))),
            None => Ok(()),
        }
    }

    /// Hands the work so far to the GPU as a job of its own.
    pub fn flush(&self) {
        // SAFETY: current.
        unsafe { self.api.flush() }
    }

    /// Waits for the work so far.
    pub fn finish(&mut self) -> Result<()> {
        // SAFETY: current.
        unsafe { self.api.finish() };
        self.check()
    }

    /// Marks the end of the work so far. OpenGL ES 2.0 has no fences, so there this waits instead.
    pub fn insert_fence(&mut self) -> Result<()> {
        if !self.is_es3() {
            return self.finish();
        }
        // SAFETY: current.
        let created = unsafe { self.api.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) };
        self.fence = Some(self.own(created.map(Name::Fence))?);
        self.flush();
        self.check()
    }

    pub fn has_reached_fence(&mut self) -> Result<bool> {
        if let Some(Name::Fence(fence)) = self.fence.as_ref().map(|it| it.name) {
            // SAFETY: current, and the fence is ours.
            let state = unsafe { self.api.client_wait_sync(fence, 0, 0) };
            self.fence.take_if(|_| state != glow::TIMEOUT_EXPIRED);
        }
        self.check().map(|()| self.fence.is_none())
    }

    /// Deletes every object that is ours. Those that are dropped later go with the context.
    pub fn close(&mut self) {
        if self.lost || self.check().is_err_and(|_| self.lost) || !self.is_ours() {
            return;
        }
        [self.framebuffer, self.corners, self.vertex_array, self.fence] = Default::default();
        self.trim();
    }
}

fn lost() -> Error {
    Error::new(ErrorKind::DeviceLost, "the OpenGL ES context was lost")
        .with_help("open the device again; its old kernels and buffers are stale")
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Device, message)
}
