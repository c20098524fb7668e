//! What only the `wgpu` backend has: its options, and shaders without a device.
//!
//! ```no_run
//! use percell::wgpu::{Options, WgpuDevice};
//!
//! let device = WgpuDevice::open(&Options::default().software(false))?;
//! let ramp = device.kernel("function () { return this.thread.x; }").output([3]).build()?;
//! assert_eq!(ramp.run(())?.to_vec()?, [0.0, 1.0, 2.0]);
//! # Ok::<(), percell::Error>(())
//! ```

use std::ops::Deref;

use percell_backend_wgpu::{Offline, Wgpu};
use percell_core::Result;

use crate::Device;

pub use percell_backend_wgpu::{Language, Options, gpus};

/// A [`Device`] that is known to be Metal, Vulkan or DirectX. Clones share it.
#[derive(Clone, Debug)]
pub struct WgpuDevice {
    pub(crate) device: Device,
    pub(crate) backend: Wgpu,
}

impl WgpuDevice {
    /// Opens a device, which can be used from any thread.
    pub fn open(options: &Options) -> Result<Self> {
        let backend = Wgpu::open(options)?;
        Ok(Self { device: Device::with_backend(backend.clone()), backend })
    }

    /// Waits for the runs so far, and frees the memory that is kept for further ones.
    pub fn trim(&self) -> Result<()> {
        self.device.check_process("the GPU")?;
        self.backend.trim()
    }
}

impl Deref for WgpuDevice {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

impl From<WgpuDevice> for Device {
    fn from(it: WgpuDevice) -> Self {
        it.device
    }
}

/// A device with no driver, whose kernels can't run. They give their shader by
/// [`code`](crate::Kernel::code), or by [`binary`](crate::Kernel::binary) if it is SPIR-V.
pub fn offline(language: Language) -> Device {
    Device::with_backend(Offline::new(language))
}

#[cfg(doctest)]
#[doc = include_str!("../docs/wgpu.md")]
struct Manual;
