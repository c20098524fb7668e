//! Chooses a GPU and how to treat its floats, and says why.

use std::path::Path;
use std::sync::LazyLock;

use percell_core::backend::{DeviceKind, Report};
use percell_core::host::claim_gpu_drivers;
use percell_core::{Error, ErrorKind, Result};
use wgpu::{Adapter, AdapterInfo, Backend, DeviceType};

use crate::context::Context;
use crate::plan::Profile;
use crate::{NAME, Options, Wgpu, self_test};

/// Made once, as that loads every driver, and not all of them can be unloaded safely.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY.with_env(),
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    })
});

fn unavailable(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}

/// Every GPU, best first.
pub fn adapters() -> Result<Vec<Adapter>> {
    if wgpu::Instance::enabled_backend_features().is_empty() {
        return Ok(Vec::new());
    }
    claim_gpu_drivers()?;
    let mut adapters = pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::PRIMARY));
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
        match open(&adapter, options) {
            Ok(device) => return Ok(Wgpu { report: device.report.with("gpu", index), ..device }),
            Err(error) => refusals.push(format!(
                "{} can't be used: {}",
                name(&adapter.get_info()),
                error.message()
            )),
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
            .with_help("on Debian, install `mesa-vulkan-drivers` or the GPU maker's driver"),
    })
}

fn open(adapter: &Adapter, options: &Options) -> Result<Wgpu> {
    let info = adapter.get_info();
    let is_software = info.device_type == DeviceType::Cpu;
    if is_software && !options.software {
        return Err(unavailable("it is a software driver"));
    }
    let context = Context::new(adapter)?;
    let is_guarded = options.guarded || !keeps_special_values(info.backend, &info.name);
    let mut profile =
        Profile { limits: context.gpu.limits, is_guarded, is_software, tiles: Some(false) };
    let mut outcome = self_test::run(&context, profile);
    let passed_over = outcome.clone().err();
    if passed_over.is_some() && !is_guarded {
        profile.is_guarded = true;
        outcome = self_test::run(&context, profile);
    }
    outcome?;
    let report = report(&info, &profile, passed_over);
    Ok(Wgpu { report, profile: Profile { tiles: options.tiles, ..profile }, context })
}

/// Whether a driver is known to do without fast math. wgpu leaves that on in Metal and DirectX, Vulkan
/// allows it to any driver, and one self-test can't show that it does no harm. Only lavapipe has run
/// all of percell's tests, and it calls its device llvmpipe.
pub fn keeps_special_values(backend: Backend, device: &str) -> bool {
    backend == Backend::Vulkan && device.starts_with("llvmpipe")
}

fn interface(info: &AdapterInfo) -> &'static str {
    match info.backend {
        Backend::Metal => "Metal",
        Backend::Vulkan => "Vulkan",
        Backend::Dx12 => "DirectX 12",
        other => other.to_str(),
    }
}

pub fn name(info: &AdapterInfo) -> String {
    format!("{} on {}", info.name, interface(info))
}

fn report(info: &AdapterInfo, profile: &Profile, passed_over: Option<Error>) -> Report {
    let kind = if profile.is_software { DeviceKind::SoftwareGpu } else { DeviceKind::Gpu };
    let report = Report::new(NAME, &info.name, kind)
        .with("interface", interface(info))
        .with("driver", format!("{} {}", info.driver, info.driver_info).trim())
        .with("self-test", "passed round trip, addressing, division, shifts and algebra")
        .with("special values", "supported")
        .with("floats", if profile.is_guarded { "guarded" } else { "plain" })
        .with("bindings", profile.limits.pages)
        .with("binding size", 4 * u64::from(profile.limits.page_words))
        .with("buffer size", profile.limits.buffer_bytes);
    match passed_over {
        Some(error) => report.with("passed over", format!("plain floats: {}", error.message())),
        None => report,
    }
}
