//! What only a browser's device has: it opens asynchronously, and shares its objects with the page.

use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::DeviceBuffer;
use percell_core::data::Element;
use percell_gpu::{Buffer, Device};

use crate::placement::stored_words;
use crate::{GpuBuffer, GpuDevice, Options, Wgpu, open};

impl Wgpu {
    /// Opens the browser's GPU.
    pub async fn request(options: &Options) -> Result<Self> {
        open::request(options).await
    }

    /// The browser's own object for it.
    pub fn handle(&self) -> &GpuDevice {
        self.runtime.device.context.device.as_webgpu().expect("WebGPU is the only interface here")
    }

    /// An array with any contents, for the page to fill through its [handle](Self::handle_of).
    pub fn allocate(&self, element: Element, count: usize) -> Result<Box<dyn DeviceBuffer>> {
        let device = &self.runtime.device;
        let memory = device.enter(|| device.context.storage(stored_words(element, count)))?;
        Ok(Box::new(Buffer::new(&self.runtime, Arc::new(memory), element, count)))
    }

    /// The storage buffer that starts with an array's elements, for as long as the array lives.
    pub fn handle_of(&self, buffer: &dyn DeviceBuffer) -> Option<GpuBuffer> {
        Buffer::of(buffer, &self.runtime).ok()?.array.as_webgpu().cloned()
    }
}
