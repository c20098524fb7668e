//! How WebGL 2 learns of a run without blocking the page.

use percell_core::Result;
use percell_core::future::may_block;
use percell_gpu::Status;

use crate::array::{Backing, GlArray};
use crate::context::Driver;
use crate::device::GlDevice;
use crate::gl::Texture;
use crate::status::{Record, Written};

/// Textures that have been copied to pixel buffers, which are freed with this.
pub struct Prefetched<'a>(&'a [Texture]);

impl Drop for Prefetched<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(Texture::forget_prefetch);
    }
}

impl GlDevice {
    /// Starts to copy textures to pixel buffers, if the caller must not block, and says whether it did.
    pub async fn prefetch(&self, textures: &[&Texture]) -> Result<bool> {
        if may_block().await || self.context.info.version < (3, 0) {
            return Ok(false);
        }
        self.context.with(|driver| textures.iter().try_for_each(|it| driver.gl.prefetch(it)))?;
        Ok(true)
    }

    /// Waits until reading an array won't block.
    pub async fn prefetch_array<'a>(&self, array: &'a GlArray) -> Result<Prefetched<'a>> {
        let prefetched = Prefetched(match (&array.original, &array.backing) {
            (None, Backing::Textures(pages)) => &pages.textures,
            _ => &[],
        });
        if self.prefetch(&Vec::from_iter(prefetched.0)).await? {
            self.catch_up().await?;
        }
        Ok(prefetched)
    }
}

impl Record {
    pub fn summary(&self) -> Option<&Texture> {
        if let Written::Summary(texture, _) = &self.written { Some(texture) } else { None }
    }

    /// Its status, once an occlusion query has told whether there is a fault. Only a fault is read back.
    pub fn peek(&self, Driver { gl, painter, .. }: &mut Driver) -> Result<Option<Status>> {
        let Written::Summary(summary, serial) = &self.written else { return Ok(None) };
        if self.alarm.get().is_none() && gl.can_query() {
            let query = painter.alarm(gl, summary, *serial)?;
            self.alarm.get_or_init(|| query);
        }
        match self.alarm.get().and_then(|it| gl.answer(it)) {
            Some(true) => self.read(gl).map(Some),
            answer => Ok(answer.map(|_| Status::default())),
        }
    }
}
