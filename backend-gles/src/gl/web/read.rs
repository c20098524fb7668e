//! Asking the GPU without waiting for it: pixel buffers and occlusion queries, which need WebGL 2.

use glow::{ANY_SAMPLES_PASSED, HasContext, PIXEL_PACK_BUFFER as PACK, PixelPackData};
use percell_core::Result;
use percell_gpu::lock;

use crate::gl::object::{Name, Object};
use crate::gl::{Gl, Texture};

/// The question of whether a draw kept any fragment.
pub struct Query(Object);

impl Texture {
    /// Frees what [`Gl::prefetch`] made.
    pub fn forget_prefetch(&self) {
        lock(&self.prefetched).take();
    }
}

impl Gl {
    /// Starts to copy a texture to a pixel buffer. Once a later fence is reached, reading it needn't wait.
    pub fn prefetch(&mut self, texture: &Texture) -> Result<()> {
        self.attach(&[texture])?;
        let format = self.readable(texture.format);
        let [_, channels, ty] = self.spell(format);
        let (width, height) = (texture.width as i32, texture.height as i32);
        // SAFETY: WebGL checks every call. A page holds at most 1 GiB.
        let buffer = unsafe {
            let created = self.api.create_buffer();
            self.api.bind_buffer(PACK, created.clone().ok());
            let bytes = width * height * format.texel_bytes() as i32;
            self.api.buffer_data_size(PACK, bytes, glow::STREAM_READ);
            let allocated = self.check_allocation();
            self.api.read_pixels(0, 0, width, height, channels, ty, PixelPackData::BufferOffset(0));
            self.api.bind_buffer(PACK, None);
            let buffer = self.own(created.map(Name::Buffer))?;
            // The buffer is a convenience, so having no memory for it is no failure.
            allocated.ok().map(|()| buffer)
        };
        *lock(&texture.prefetched) = buffer;
        self.check()
    }

    /// Fills `out` from a texture's pixel buffer, and says whether it has one.
    pub(in crate::gl) fn read_prefetched(
        &self,
        from: &Texture,
        start: usize,
        out: &mut [u8],
    ) -> bool {
        let Some(Name::Buffer(buffer)) = lock(&from.prefetched).as_ref().map(|it| it.name) else {
            return false;
        };
        // SAFETY: WebGL checks every call.
        unsafe {
            self.api.bind_buffer(PACK, Some(buffer));
            self.api.get_buffer_sub_data(PACK, start as i32, out);
            self.api.bind_buffer(PACK, None);
        }
        true
    }

    /// Whether a query can be made. Only one can be active, and the page may have its own.
    pub fn can_query(&self) -> bool {
        let is_free = |target| self.extra.raw.get_query(target, glow::CURRENT_QUERY).is_null();
        self.is_es3()
            && is_free(ANY_SAMPLES_PASSED)
            && is_free(glow::ANY_SAMPLES_PASSED_CONSERVATIVE)
    }

    pub fn query(&mut self, draw: impl FnOnce(&Self)) -> Result<Query> {
        // SAFETY: WebGL checks every call.
        unsafe {
            let created = self.api.create_query();
            let query = self.own(created.map(Name::Query))?;
            let Name::Query(name) = query.name else { unreachable!("it is a query") };
            self.api.begin_query(ANY_SAMPLES_PASSED, name);
            draw(self);
            self.api.end_query(ANY_SAMPLES_PASSED);
            self.flush();
            Ok(Query(query))
        }
    }

    /// A query's answer. It never comes before a turn of the event loop.
    pub fn answer(&self, Query(query): &Query) -> Option<bool> {
        let Name::Query(name) = query.name else { unreachable!("it is a query") };
        // SAFETY: WebGL checks every call.
        let get = |what| unsafe { self.api.get_query_parameter_u32(name, what) } != 0;
        get(glow::QUERY_RESULT_AVAILABLE).then(|| get(glow::QUERY_RESULT))
    }
}
