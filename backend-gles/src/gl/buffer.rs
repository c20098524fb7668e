//! Storage buffers, images and dispatches, which need OpenGL ES 3.1.

use std::ops::Range;
use std::sync::Arc;

use glow::{HasContext, SHADER_STORAGE_BUFFER as STORAGE};
use percell_core::{Error, ErrorKind, Result};

use super::object::{Memory, Name, Pooled};
use super::{Gl, Texture, failed};
use crate::IS_WEB;

/// A buffer that a compute shader reads or writes.
#[derive(Debug)]
pub struct StorageBuffer {
    pub(super) name: glow::Buffer,
    _owned: Pooled,
    pub bytes: usize,
}

/// No run in a browser is planned with storage buffers. Saying so leaves their calls out of its build.
#[inline(always)]
fn require_storage() {
    if IS_WEB {
        unreachable!("WebGL has no storage buffers");
    }
}

impl Gl {
    /// A buffer with undefined contents; never shorter than a quad, so that it can be bound.
    pub fn buffer(&mut self, bytes: usize) -> Result<Arc<StorageBuffer>> {
        require_storage();
        let bytes = bytes.max(16);
        let size = i32::try_from(bytes).map_err(|_| {
            Error::new(ErrorKind::Limit, format!("a storage buffer can't hold {bytes} bytes"))
                .with_help("use the `gles3` backend, or a smaller output")
        })?;
        // SAFETY: current, and no data is passed.
        let create = |gl: &mut Self| unsafe {
            let created = gl.api.create_buffer();
            gl.api.bind_buffer(STORAGE, created.clone().ok());
            let object = gl.own(created.map(Name::Buffer))?;
            gl.api.buffer_data_size(STORAGE, size, glow::DYNAMIC_COPY);
            Ok(object)
        };
        let object = self.allocate(Memory::Buffer { bytes }, create)?;
        let Name::Buffer(name) = object.name else { unreachable!("it has a buffer's memory") };
        Ok(Arc::new(StorageBuffer { name, _owned: object, bytes }))
    }

    /// A buffer with these contents.
    pub fn buffer_of(&mut self, bytes: &[u8]) -> Result<Arc<StorageBuffer>> {
        let buffer = self.buffer(bytes.len())?;
        // SAFETY: current; the length comes from the slice.
        unsafe {
            self.api.bind_buffer(STORAGE, Some(buffer.name));
            self.api.buffer_sub_data_u8_slice(STORAGE, 0, bytes);
        }
        Ok(buffer)
    }

    /// Fills `out` from a buffer's bytes, from `start` on.
    pub fn read_buffer(
        &mut self,
        from: &StorageBuffer,
        start: usize,
        out: &mut [u8],
    ) -> Result<()> {
        require_storage();
        assert!(start + out.len() <= from.bytes);
        if out.is_empty() {
            return Ok(());
        }
        let (start, length) = (start as i32, out.len() as i32);
        // SAFETY: current; a mapping that isn't null is as long as was asked, until it is unmapped.
        let intact = unsafe {
            self.api.bind_buffer(STORAGE, Some(from.name));
            let mapped = self.api.map_buffer_range(STORAGE, start, length, glow::MAP_READ_BIT);
            if !mapped.is_null() {
                out.copy_from_slice(std::slice::from_raw_parts(mapped, out.len()));
                self.api.unmap_buffer(STORAGE);
            }
            !mapped.is_null()
        };
        self.check()?;
        if intact { Ok(()) } else { Err(failed("the driver couldn't map a result")) }
    }

    /// Binds some of a buffer's bytes to a storage block.
    pub fn bind_block(&self, binding: usize, buffer: &StorageBuffer, bytes: Range<usize>) {
        require_storage();
        let (start, length) = (bytes.start as i32, bytes.len() as i32);
        // SAFETY: current.
        unsafe {
            self.api.bind_buffer_range(STORAGE, binding as u32, Some(buffer.name), start, length);
        }
    }

    /// Binds an RGBA8 texture to an image unit, to be written.
    pub fn bind_image(&self, unit: usize, texture: &Texture) {
        let (unit, name) = (unit as u32, Some(texture.name));
        // SAFETY: current.
        unsafe {
            self.api.bind_image_texture(unit, name, 0, false, 0, glow::WRITE_ONLY, glow::RGBA8)
        }
    }

    /// Runs the current compute shader, and makes what it writes visible to all that follows.
    pub fn dispatch(&self, [x, y]: [usize; 2]) {
        // SAFETY: current; the shader checks every index against the array's size.
        unsafe {
            self.api.dispatch_compute(x as u32, y as u32, 1);
            self.api.memory_barrier(glow::ALL_BARRIER_BITS);
        }
    }
}
