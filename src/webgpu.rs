//! The `wgpu` backend in a browser, where nothing may wait and the page has pictures of its own.

use percell_backend_wgpu::{GpuBuffer, GpuDevice, Wgpu};
use percell_core::backend::Storage;
use percell_core::data::Shape;
use percell_core::{Error, ErrorKind, Result};
use percell_signature::ArrayType;

use crate::buffer::Contents;
use crate::wgpu::{Options, WgpuDevice};
use crate::{Buffer, Device};

impl WgpuDevice {
    /// Opens the browser's GPU. Only tasks can run its kernels and read its buffers.
    pub async fn request(options: &Options) -> Result<Self> {
        let backend = Wgpu::request(options).await?;
        Ok(Self { device: Device::with_backend(backend.clone()), backend })
    }

    /// The browser's own object for it.
    pub fn handle(&self) -> &GpuDevice {
        self.backend.handle()
    }

    /// A picture of shape `[height, width, 4]`, or an array of them, whose pixels the page must write
    /// through its [handle](Self::handle_of) before any kernel is given it. The top row comes first.
    pub fn blank_pictures(&self, lengths: &[usize]) -> Result<Buffer> {
        let shape = Shape::new(lengths).filter(|it| matches!(it[..], [_, _, .., 4]));
        let shape =
            shape.ok_or_else(|| Error::new(ErrorKind::Argument, "no picture has that shape"))?;
        let ty = ArrayType::image(true);
        let storage = self.backend.allocate(ty.element, shape.elements())?;
        let mut contents = Contents::new(&self.device, ty, shape, shape.len() - 1);
        contents.storage = Storage::Device(storage).into();
        Ok(Buffer::new(contents))
    }

    /// The storage buffer that starts with a buffer's elements, if they are on this GPU. It is
    /// reused once the buffer is dropped.
    pub fn handle_of(&self, buffer: &Buffer) -> Option<GpuBuffer> {
        let Some(Storage::Device(stored)) = buffer.0.storage.get() else { return None };
        self.backend.handle_of(stored.as_ref())
    }
}
