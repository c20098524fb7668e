//! The `wgpu` backend in a browser, where nothing may wait and the page has pictures of its own.

use percell_backend_wgpu::{GpuBuffer, GpuDevice, Wgpu};
use percell_core::Result;
use percell_core::backend::Storage;
use percell_core::ir::Output;

use crate::binding::Grid;
use crate::buffer::{Contents, PICTURE};
use crate::reduce::Scope;
use crate::wgpu::{Options, WgpuDevice};
use crate::{Buffer, Device, Reduction, Task};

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

    /// A picture whose pixels the page must write, through its [handle](Self::handle_of), before
    /// any kernel is given it. They are RGBA bytes, bottom row first.
    pub fn blank_picture(&self, width: usize, height: usize) -> Result<Buffer> {
        let shape = Grid::new(&[width, height])?.shape(Output::Pixel)?;
        let storage = self.backend.allocate(PICTURE.element, shape.elements())?;
        let mut contents = Contents::new(&self.device, PICTURE, shape, 2);
        contents.storage = Some(Storage::Device(storage));
        Ok(Buffer::new(contents))
    }

    /// The storage buffer that starts with a buffer's elements, if they are on this GPU. It is
    /// reused once the buffer is dropped.
    pub fn handle_of(&self, buffer: &Buffer) -> Option<GpuBuffer> {
        let Some(Storage::Device(stored)) = &buffer.0.storage else { return None };
        self.backend.handle_of(stored.as_ref())
    }
}

impl Buffer {
    /// [`Self::fetch`], with the buffer in a list. It is reduced first if that is asked, whole or in rows.
    #[doc(hidden)]
    pub fn fetch_list(&self, reduction: Option<Reduction>, in_rows: bool) -> Task<Vec<Buffer>> {
        let (mut buffer, scope) = (self.clone(), if in_rows { Scope::Rows } else { Scope::Whole });
        Task::spawn(&self.0.device, |_| async move {
            if let Some(reduction) = reduction {
                buffer = buffer.reduced(reduction, scope).await?;
            }
            Ok(vec![buffer.fetched().await?])
        })
    }
}
