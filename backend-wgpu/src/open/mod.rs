//! Tests a GPU, chooses how to treat its floats, and says why.

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(not(target_arch = "wasm32"))]
mod instance;
#[cfg(not(target_arch = "wasm32"))]
mod native;

use std::sync::Arc;

use percell_core::backend::{DeviceKind, Report};
use percell_core::{Error, Result};
use percell_gpu::{Runtime, Workarounds, self_test, unavailable};
use wgpu::{Adapter, AdapterInfo, Backend, DeviceType};

use crate::context::Context;
use crate::device::WgpuDevice;
use crate::plan::Profile;
use crate::{NAME, Options, Wgpu};
#[cfg(target_arch = "wasm32")]
pub use browser::{best, gpus, info, request};
#[cfg(not(target_arch = "wasm32"))]
pub use native::{best, gpus, info};

/// What a shader needs to hold up under fast math.
pub const GUARDS: Workarounds =
    Workarounds::HIDE_EXTREME_FLOATS.union(Workarounds::GUARD_SPECIAL_VALUES);

/// A storage buffer has no rows, so any length will do for the self-test.
const TESTED_ROW_LENGTH: usize = 4101;

async fn open(adapter: &Adapter, options: &Options) -> Result<Wgpu> {
    if adapter.get_info().device_type == DeviceType::Cpu && !options.software {
        return Err(unavailable("it is a software driver"));
    }
    let context = Arc::new(Context::new(adapter).await?);
    let info = info(adapter, &context.device);
    let tested = async |workarounds| {
        let profile = Profile {
            limits: context.limits,
            workarounds,
            tiles: options.tiles,
            shares: options.shares,
        };
        let runtime = Runtime::new(WgpuDevice::new(&context, profile)?);
        if !self_test::arithmetic(&runtime, TESTED_ROW_LENGTH).await?.computed_stores {
            return Err(self_test::failure("local arrays: a store went to another cell's index"));
        }
        self_test::algebra(&runtime).await.map(|()| runtime)
    };
    let workarounds = workarounds(info.backend, &info.name, options.guarded);
    let (runtime, passed_over) = match tested(workarounds).await {
        Err(error) if !workarounds.contains(GUARDS) => {
            (tested(workarounds | GUARDS).await?, Some(error))
        }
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
    if backend == Backend::Dx12 {
        workarounds |= Workarounds::HIDE_SIGNED_COMPARISONS;
    }
    workarounds
}

fn interface(info: &AdapterInfo) -> &'static str {
    match info.backend {
        Backend::Metal => "Metal",
        Backend::Vulkan => "Vulkan",
        Backend::Dx12 => "DirectX 12",
        Backend::BrowserWebGpu => "WebGPU",
        other => other.to_str(),
    }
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
