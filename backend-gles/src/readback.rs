//! Reads a storage buffer back by whichever route is quicker on this driver.
//!
//! Mapping a buffer costs nothing where the GPU shares the host's memory. On a separate card it can
//! take five times as long as copying the buffer to a texture and reading that. No driver says
//! which it is, so the first large reads try both.

use percell_core::Result;
use web_time::Instant;

use crate::IS_WEB;
use crate::gl::{Gl, StorageBuffer, Texels};
use crate::layout::Format;

/// Anything smaller is mapped, and says little about either route.
const LARGE_BYTES: usize = 1 << 20;
/// The first use of a route is slowed by allocations.
const TRIALS: usize = 3;

const STAGING_FORMAT: Format = Format::Words(4);
const STAGING_SIDE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Route {
    Mapping,
    Texture,
}

/// What reading has taken so far.
#[derive(Default)]
pub struct Readback {
    reads: usize,
    /// The most bytes a second that each route has reached.
    speeds: [f64; 2],
}

impl Readback {
    /// Fills `out` from the start of a buffer.
    pub fn read(&mut self, gl: &mut Gl, buffer: &StorageBuffer, out: &mut [u8]) -> Result<()> {
        if IS_WEB || out.len() < LARGE_BYTES {
            return gl.read_buffer(buffer, 0, out);
        }
        let (route, start) = (self.route(), Instant::now());
        // The texture is a convenience, so having no memory for it is no failure.
        if route == Route::Mapping || through_a_texture(gl, buffer, out).is_err() {
            gl.read_buffer(buffer, 0, out)?;
        }
        self.learn(route, out.len() as f64 / start.elapsed().as_secs_f64());
        Ok(())
    }

    fn route(&self) -> Route {
        let takes_texture = match self.reads {
            reads if reads < 2 * TRIALS => reads % 2 == 1,
            _ => self.speeds[Route::Texture as usize] > self.speeds[Route::Mapping as usize],
        };
        if takes_texture { Route::Texture } else { Route::Mapping }
    }

    fn learn(&mut self, route: Route, speed: f64) {
        if self.reads < 2 * TRIALS {
            self.reads += 1;
            self.speeds[route as usize] = self.speeds[route as usize].max(speed);
        }
    }
}

fn through_a_texture(gl: &mut Gl, buffer: &StorageBuffer, out: &mut [u8]) -> Result<()> {
    let (size, side) = (STAGING_FORMAT.texel_bytes(), STAGING_SIDE.min(gl.info.limits.side));
    let (whole, rest) = out.split_at_mut(out.len() - out.len() % size);
    let rows = whole.len().div_ceil(size * side).min(side);
    let staging = gl.texture(STAGING_FORMAT, side, rows)?;
    let step = size * side * rows;
    for (start, part) in (0..).step_by(step).zip(whole.chunks_mut(step)) {
        gl.write_texels(&staging, 0, Texels::of(buffer).within(start..start + part.len()));
        gl.read_texels(&staging, 0, size, part)?;
    }
    if rest.is_empty() { Ok(()) } else { gl.read_buffer(buffer, whole.len(), rest) }
}

#[test]
fn each_route_is_tried_and_then_the_quicker_is_kept() {
    for quicker in [Route::Mapping, Route::Texture] {
        let mut readback = Readback::default();
        let read = |_| {
            let route = readback.route();
            readback.learn(route, if route == quicker { 5e9 } else { 1e9 });
            route
        };
        let routes: Vec<_> = (0..10).map(read).collect();
        assert_eq!(routes[..2], [Route::Mapping, Route::Texture]);
        assert_eq!(routes[2 * TRIALS..], [quicker; 4]);
    }
}
