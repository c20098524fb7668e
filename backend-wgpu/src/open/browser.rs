//! Asks a browser for its GPU.

use percell_core::Result;
use percell_gpu::unavailable;
use wgpu::{Adapter, AdapterInfo};

use super::open;
use crate::{Options, Wgpu};

pub async fn request(options: &Options) -> Result<Wgpu> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let wishes = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    let adapter = instance.request_adapter(&wishes).await.map_err(|_| {
        unavailable("this browser has WebGPU, but offers no adapter")
            .with_help("the GPU may be blocked or turned off; use another backend")
    })?;
    let opened = open(&adapter, options).await;
    opened
        .map_err(|it| unavailable(format!("this browser's WebGPU can't be used: {}", it.message())))
}

pub fn best(_: &Options) -> Result<Wgpu> {
    Err(unavailable("a browser opens its GPU only asynchronously"))
}

/// A browser lists none.
pub fn gpus() -> Vec<String> {
    Vec::new()
}

/// wgpu names an adapter by its description, which browsers mostly leave empty.
pub fn info(adapter: &Adapter, device: &wgpu::Device) -> AdapterInfo {
    let mut info = adapter.get_info();
    if let Some(own) = device.as_webgpu().map(|it| it.adapter_info()) {
        info.name = match &own.architecture()[..] {
            // Workarounds go by the driver's own spelling.
            "swiftshader" => "SwiftShader".into(),
            _ if !info.name.is_empty() => info.name,
            "" if own.vendor().is_empty() => "an unnamed GPU".into(),
            architecture => format!("{} {architecture}", own.vendor()).trim().into(),
        };
    }
    info
}
