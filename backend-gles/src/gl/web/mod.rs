//! The calls that differ in WebGL.
//!
//! A browser runs the driver in another process, so a call that gives an answer may be a round trip that
//! waits for all earlier calls. A run makes none, unless it allocates or compiles.

mod read;
mod state;

use glow::HasContext;
use percell_core::{ErrorKind, Result};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{OesVertexArrayObject, WebGl2RenderingContext};

use super::{Blank, Gl, Info, lost};
use crate::layout::Format;
pub use read::Query;

const UNMASKED_VENDOR: u32 = 0x9245;
const UNMASKED_RENDERER: u32 = 0x9246;

/// What glow can't do, as it knows only the objects that it made.
pub(super) struct Extra {
    /// The context. One of WebGL 1 has those of these methods that are called on it.
    raw: WebGl2RenderingContext,
    vertex_arrays: Option<OesVertexArrayObject>,
    /// The page's state, during a session.
    saved: Option<state::Saved>,
}

impl Gl {
    /// Takes a `WebGLRenderingContext` or a `WebGL2RenderingContext`.
    pub fn load(context: &JsValue, shared: bool) -> Result<Self> {
        let raw: WebGl2RenderingContext = context.clone().unchecked_into();
        let text = |name| raw.get_parameter(name).ok()?.as_string();
        // glow panics on a lost context, which has no version.
        let version_text = text(glow::VERSION).ok_or_else(lost)?;
        let (api, version) = match version_text.starts_with("WebGL 1") {
            true => (glow::Context::from_webgl1_context(raw.clone().unchecked_into()), (2, 0)),
            false => (glow::Context::from_webgl2_context(raw.clone()), (3, 0)),
        };
        // glow has enabled the extensions that are used here.
        let extensions = api.supported_extensions();
        let is_unmasked = extensions.contains("WEBGL_debug_renderer_info");
        let name = |unmasked, plain| text(if is_unmasked { unmasked } else { plain });
        let names = [
            name(UNMASKED_RENDERER, glow::RENDERER).unwrap_or_default(),
            name(UNMASKED_VENDOR, glow::VENDOR).unwrap_or_default(),
            version_text,
        ];
        let extensions = extensions.iter().map(|it| format!("GL_{it}")).collect();
        // SAFETY: a WebGL context is always current, and checks every call.
        let info = unsafe { Info::read(&api, names, version, extensions) };
        let vertex_arrays = raw.get_extension("OES_vertex_array_object").ok().flatten();
        let vertex_arrays = vertex_arrays.map(JsCast::unchecked_into);
        Ok(Self::new(api, Extra { raw, vertex_arrays, saved: None }, info, shared))
    }

    /// Starts a session.
    pub fn enter(&mut self) -> Result<()> {
        self.check()?;
        // We leave no program in use and these switches off, so otherwise the page draws with our context too.
        let switches = [glow::BLEND, glow::CULL_FACE, glow::DEPTH_TEST];
        self.shared = self.shared
            || self.parameter(glow::CURRENT_PROGRAM).is_object()
            || switches.into_iter().any(|it| self.extra.raw.is_enabled(it));
        self.extra.saved = self.shared.then(|| self.save());
        self.neutralise();
        if let Err(error) = self.prepare_to_draw() {
            return self.leave().and(Err(error));
        }
        self.sweep();
        Ok(())
    }

    /// Ends a session. Even our own context is left with its canvas bound, which a page may read.
    pub fn leave(&mut self) -> Result<()> {
        let saved = self.extra.saved.take();
        self.check()?;
        self.set_attachments(&[]);
        self.sweep();
        self.extra.raw.use_program(None);
        self.extra.raw.bind_framebuffer(glow::FRAMEBUFFER, None);
        match saved {
            Some(saved) => self.restore(&saved),
            None => self.release_state(),
        }
        Ok(())
    }

    /// Reports a lost context. A draw that fails in any other way shows in its run's status.
    pub fn check(&mut self) -> Result<()> {
        self.lost |= self.was_reset();
        if self.lost { Err(lost()) } else { Ok(()) }
    }

    /// Reports the failure of an allocation that was just made. Any other flag may be the page's.
    pub(super) fn check_allocation(&mut self) -> Result<()> {
        self.drain_errors()
            .or_else(|it| if it.kind() == ErrorKind::Device { Ok(()) } else { Err(it) })
    }

    pub(super) fn was_reset(&self) -> bool {
        self.extra.raw.is_context_lost()
    }

    /// Once a context is restored, nothing in it shows that our objects are gone.
    pub fn note_loss(&mut self) {
        self.lost = true;
    }

    /// A WebGL context can't be replaced by another.
    pub(super) fn is_ours(&self) -> bool {
        true
    }

    /// Waits for the work so far. Chromium's `finish` only flushes, so this reads a texel drawn after it.
    pub fn finish(&mut self) -> Result<()> {
        let texel = self.texture(Format::PIXELS, 1, 1)?;
        self.attach(&[&texel])?;
        self.clear(0, Blank::Color([0.0; 4]));
        self.read_texels(&texel, 0, 4, &mut [0; 4])
    }

    /// Makes the canvas the target of what `draw` draws.
    pub fn on_canvas(&mut self, draw: impl FnOnce(&Self)) -> Result<()> {
        self.extra.raw.bind_framebuffer(glow::FRAMEBUFFER, None);
        draw(self);
        self.prepare_to_draw()
    }

    fn parameter(&self, name: u32) -> JsValue {
        self.extra.raw.get_parameter(name).unwrap_or(JsValue::NULL)
    }
}
