//! Chooses a GPU and how to treat its floats, and says why.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use percell_core::backend::{DeviceKind, Report};
use percell_core::future::block_on;
use percell_core::host::claim_gpu_drivers;
use percell_core::{Error, Result};
use percell_gpu::{Runtime, Workarounds, self_test, unavailable};
use wgpu::{Adapter, AdapterInfo, Backend, DeviceType};

use crate::context::Context;
use crate::device::WgpuDevice;
use crate::plan::Profile;
use crate::{NAME, Options, Wgpu};

/// What a shader needs to hold up under fast math.
pub const GUARDS: Workarounds =
    Workarounds::HIDE_EXTREME_FLOATS.union(Workarounds::GUARD_SPECIAL_VALUES);

/// A storage buffer has no rows, so any length will do for the self-test.
const TESTED_ROW_LENGTH: usize = 4101;

/// Made once, as that loads every driver, and not all of them can be unloaded safely.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY.with_env(),
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    })
});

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
        let name = name(&adapter.get_info());
        match open(&adapter, options) {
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
            .with_help("on Debian, install `mesa-vulkan-drivers` or the GPU maker's driver"),
    })
}

fn open(adapter: &Adapter, options: &Options) -> Result<Wgpu> {
    let info = adapter.get_info();
    if info.device_type == DeviceType::Cpu && !options.software {
        return Err(unavailable("it is a software driver"));
    }
    let context = Arc::new(Context::new(adapter)?);
    let tested = |workarounds| {
        let profile = Profile { limits: context.limits, workarounds, tiles: options.tiles };
        let runtime = Runtime::new(WgpuDevice::new(&context, profile)?);
        if !block_on(self_test::arithmetic(&runtime, TESTED_ROW_LENGTH))?.computed_stores {
            return Err(self_test::failure("local arrays: a store went to another cell's index"));
        }
        block_on(self_test::algebra(&runtime)).map(|()| runtime)
    };
    let workarounds = workarounds(info.backend, &info.name, options.guarded);
    let (runtime, passed_over) = match tested(workarounds) {
        Err(error) if !workarounds.contains(GUARDS) => (tested(workarounds | GUARDS)?, Some(error)),
        runtime => (runtime?, None),
    };
    Ok(Wgpu { report: report(&info, &runtime.device.profile, passed_over), runtime })
}

/// Every driver but lavapipe is guarded against fast math. wgpu leaves that on in Metal and DirectX,
/// Vulkan allows it to any driver, and one self-test can't show that it does no harm. Only lavapipe has
/// run all of percell's tests, and it calls its device llvmpipe.
pub fn workarounds(backend: Backend, device: &str, always_guarded: bool) -> Workarounds {
    let gles_only = Workarounds::HOIST_UNIFORMS
        | Workarounds::OMIT_READONLY
        | Workarounds::SPLIT_BUFFER_UPLOADS;
    let is_lavapipe = backend == Backend::Vulkan && device.starts_with("llvmpipe");
    let mut workarounds = Workarounds::of(device) - gles_only;
    workarounds.set(GUARDS, always_guarded || !is_lavapipe);
    workarounds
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
    let kind =
        if info.device_type == DeviceType::Cpu { DeviceKind::SoftwareGpu } else { DeviceKind::Gpu };
    let report = Report::new(NAME, &info.name, kind)
        .with("interface", interface(info))
        .with("driver", format!("{} {}", info.driver, info.driver_info).trim())
        .with("self-test", "passed round trip, addressing, division, shifts and algebra")
        .with("special values", "supported")
        .with("floats", if profile.workarounds.contains(GUARDS) { "guarded" } else { "plain" })
        .with("bindings", profile.limits.pages)
        .with("binding size", 4 * u64::from(profile.limits.page_words))
        .with("buffer size", profile.limits.buffer_bytes);
    let passed_over = passed_over.map(|it| format!("plain floats: {}", it.message()));
    profile.workarounds.report(report, passed_over.as_slice())
}
