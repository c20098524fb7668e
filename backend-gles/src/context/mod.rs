//! The one way to reach a GL context: [`Context::with`].

#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(target_arch = "wasm32")]
mod web;

#[cfg(not(target_arch = "wasm32"))]
pub use native::Context;
#[cfg(target_arch = "wasm32")]
pub use web::Context;

use percell_core::ErrorKind;

use crate::gl::Gl;
use crate::readback::Readback;
use crate::status::Inspector;

impl Context {
    pub fn is_lost(&self) -> bool {
        self.with(|_| Ok(())).is_err_and(|it| it.kind() == ErrorKind::DeviceLost)
    }
}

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
