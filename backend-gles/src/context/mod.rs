//! The one way to reach a GL context: [`Context::with`].

#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(target_arch = "wasm32")]
mod web;

#[cfg(not(target_arch = "wasm32"))]
pub use native::Context;
#[cfg(target_arch = "wasm32")]
pub use web::Context;

use crate::gl::Gl;
use crate::readback::Readback;
use crate::status::Inspector;

/// What can be used while the context is current.
pub struct Driver {
    pub gl: Gl,
    pub inspector: Inspector,
    pub readback: Readback,
    #[cfg(target_arch = "wasm32")]
    pub painter: crate::web::Painter,
}

impl Driver {
    fn new(gl: Gl) -> Self {
        Self {
            gl,
            inspector: Inspector::default(),
            readback: Readback::default(),
            #[cfg(target_arch = "wasm32")]
            painter: Default::default(),
        }
    }
}
