//! Safe calls to OpenGL ES. All of the crate's GL calls are in this module.
//!
//! A [`Gl`] is only reachable while its context is current (see [`crate::context`]). Where a
//! `SAFETY` comment here says "current", it means that, and that the functions called were among
//! those that [`Gl::load`] found. What differs in a browser is in `native` and `web`.

mod buffer;
mod draw;
mod info;
#[cfg(not(target_arch = "wasm32"))]
mod native;
mod object;
mod shader;
mod texture;
#[cfg(target_arch = "wasm32")]
mod web;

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

#[cfg(not(target_arch = "wasm32"))]
use native::Extra;
#[cfg(not(target_arch = "wasm32"))]
pub use native::Loader;
#[cfg(target_arch = "wasm32")]
use web::Extra;
#[cfg(target_arch = "wasm32")]
pub use web::Query;

use crate::IS_WEB;
use crate::layout::Format;
use object::{Bin, Memory, Name, Object};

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
    /// The formats of the framebuffers that were found complete.
    complete: Vec<Vec<Format>>,
    /// Each narrow format that has been read, and the format that it is read in.
    read_formats: Vec<(Format, Format)>,
}

impl Gl {
    fn new(api: glow::Context, extra: Extra, info: Info, shared: bool) -> Self {
        static CONTEXTS: AtomicUsize = AtomicUsize::new(0);
        Self {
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
            complete: Vec::new(),
            read_formats: Vec::new(),
        }
    }

    pub fn is_es3(&self) -> bool {
        self.info.version >= (3, 0)
    }

    /// Drains the error flags, and reports the gravest.
    fn drain_errors(&mut self) -> Result<()> {
        /// There are fewer flags than this, and a lost context may never run out of them.
        const MAX_ERRORS: usize = 16;
        // SAFETY: current.
        let next = || Some(unsafe { self.api.get_error() }).filter(|&it| it != glow::NO_ERROR);
        let errors: Vec<u32> = std::iter::from_fn(next).take(MAX_ERRORS).collect();
        self.lost |= self.was_reset() || errors.contains(&glow::CONTEXT_LOST);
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
    if IS_WEB {
        return Error::new(ErrorKind::DeviceLost, "the WebGL context was lost")
            .with_help("kernels work again once it is restored, but its textures are gone");
    }
    Error::new(ErrorKind::DeviceLost, "the OpenGL ES context was lost")
        .with_help("open the device again; its old kernels and buffers are stale")
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Device, message)
}
