//! The calls that only a system's driver has: loading its functions, and sessions in an app's context.

mod connect;
mod state;
mod texture;

use std::ffi::{CStr, c_void};
use std::mem::transmute;

use glow::HasContext;
use percell_core::{Error, ErrorKind, Result};

use super::object::Name;
use super::{Gl, lost};

/// Finds a GL function by name, or gives null.
pub type Loader<'a> = &'a mut dyn FnMut(&CStr) -> *const c_void;

/// Functions that glow lacks. Each is there only if the context's version or extensions have it.
pub(super) struct Extra {
    attribute_pointer: Option<unsafe extern "system" fn(u32, u32, *mut *mut c_void)>,
    set_attribute: Option<unsafe extern "system" fn(u32, i32, u32, u8, i32, *const c_void)>,
    reset_status: Option<unsafe extern "system" fn() -> u32>,
    is_enabled_at: Option<unsafe extern "system" fn(u32, u32) -> u8>,
    booleans_at: Option<unsafe extern "system" fn(u32, u32, *mut u8)>,
}

impl Gl {
    /// Loads the current context's functions.
    ///
    /// # Safety
    ///
    /// `loader` must give that context's functions, or null, and the context must be current for
    /// every later call.
    pub unsafe fn load(loader: Loader<'_>, shared: bool) -> Result<Self> {
        // SAFETY: the caller's promise.
        let (api, info) = unsafe { connect::connect(loader) }?;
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
        Ok(Self::new(api, extra, info, shared))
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
    pub(super) fn is_ours(&self) -> bool {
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

    /// Reports any failure so far.
    pub fn check(&mut self) -> Result<()> {
        self.drain_errors()
    }

    /// Reports the failure of an allocation that was just made.
    pub(super) fn check_allocation(&mut self) -> Result<()> {
        self.drain_errors()
    }

    pub(super) fn was_reset(&self) -> bool {
        // SAFETY: current.
        self.extra.reset_status.is_some_and(|status| unsafe { status() } != 0)
    }

    /// Waits for the work so far.
    pub fn finish(&mut self) -> Result<()> {
        // SAFETY: current.
        unsafe { self.api.finish() };
        self.check()
    }
}
