//! Chooses among the system's GPUs.

use std::path::Path;

use percell_core::Result;
use percell_core::future::block_on;
use percell_core::host::claim_gpu_drivers;
use percell_gpu::unavailable;
use wgpu::{Adapter, AdapterInfo, DeviceType};

use super::instance::INSTANCE;
use super::{interface, open};
use crate::{Options, Wgpu};

const NO_DRIVER_ADVICE: &str = if cfg!(target_os = "linux") {
    "on Debian, install `mesa-vulkan-drivers` or the GPU maker's driver"
} else if cfg!(windows) {
    "install the GPU maker's driver, or use a CPU backend, such as `simd`"
} else {
    "use a CPU backend, such as `simd`"
};

/// Every GPU, best first.
fn adapters() -> Result<Vec<Adapter>> {
    if wgpu::Instance::enabled_backend_features().is_empty() {
        return Ok(Vec::new());
    }
    claim_gpu_drivers()?;
    let mut adapters = block_on(INSTANCE.enumerate_adapters(wgpu::Backends::PRIMARY));
    adapters.sort_by_key(|it| match it.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    Ok(adapters)
}

/// Whether this is Linux, and its kernel has no GPU to offer. Asking is far cheaper than loading
/// Vulkan's drivers, some of which also print warnings.
fn has_no_gpu() -> bool {
    const NODES: [&str; 7] = ["dri", "nvidia", "dxg", "mali", "kgsl", "galcore", "nvhost"];
    let is_gpu = |name: &str| NODES.iter().any(|it| name.starts_with(it));
    cfg!(target_os = "linux")
        && Path::new("/dev")
            .read_dir()
            .is_ok_and(|nodes| !nodes.flatten().any(|it| is_gpu(&it.file_name().to_string_lossy())))
}

/// Opens the first GPU that works.
pub fn best(options: &Options) -> Result<Wgpu> {
    if !options.software && has_no_gpu() {
        return Err(unavailable("Vulkan has no GPU in /dev"));
    }
    let adapters = adapters()?;
    let count = adapters.len();
    let chosen = |it: &(usize, _)| options.gpu.is_none_or(|index| index == it.0);
    let mut refusals = Vec::new();
    for (index, adapter) in adapters.into_iter().enumerate().filter(chosen) {
        let name = name(&adapter.get_info());
        match block_on(open(&adapter, options)) {
            Ok(device) => return Ok(Wgpu { report: device.report.with("gpu", index), ..device }),
            Err(error) => refusals.push(format!("{name} can't be used: {}", error.message())),
        }
    }
    Err(match options.gpu {
        _ if !refusals.is_empty() => {
            unavailable(refusals.join("; ")).with_help("use a CPU backend, such as `simd`")
        }
        Some(index) if count > 0 => {
            unavailable(format!("there is no GPU {index}: wgpu lists {count}, numbered from 0"))
        }
        _ => unavailable("there is no Metal, Vulkan or DirectX 12 driver")
            .with_help(NO_DRIVER_ADVICE),
    })
}

fn name(info: &AdapterInfo) -> String {
    format!("{} on {}", info.name, interface(info))
}

pub fn gpus() -> Vec<String> {
    adapters().iter().flatten().map(|it| name(&it.get_info())).collect()
}

pub fn info(adapter: &Adapter, _: &wgpu::Device) -> AdapterInfo {
    adapter.get_info()
}
