//! The process's one connection to Metal, Vulkan and DirectX.

use std::sync::LazyLock;

use wgpu::{Backends, Instance, InstanceDescriptor, InstanceFlags};

/// Made once, as that loads every driver, and not all of them can be unloaded safely.
pub static INSTANCE: LazyLock<Instance> = LazyLock::new(|| {
    let descriptor = InstanceDescriptor {
        backends: Backends::PRIMARY,
        flags: InstanceFlags::empty(),
        ..InstanceDescriptor::new_without_display_handle()
    };
    let descriptor = descriptor.with_env();
    #[cfg(target_os = "linux")]
    if let Some(instance) = without_wayland(&descriptor) {
        return instance;
    }
    Instance::new(descriptor)
});

/// Vulkan without its Wayland extension, if no compositor can be reached. Mesa 22 looks for one
/// whenever that extension is on, and prints "error: XDG_RUNTIME_DIR is invalid or not set".
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "only wgpu's lower layer lets an extension be left out")]
fn without_wayland(descriptor: &InstanceDescriptor) -> Option<Instance> {
    use std::path::Path;
    use wgpu::hal::{self, vulkan};

    let sockets = std::env::var_os("XDG_RUNTIME_DIR").unwrap_or_default();
    if Path::new(&sockets).is_absolute() || !descriptor.backends.contains(Backends::VULKAN) {
        return None;
    }
    let descriptor = hal::InstanceDescriptor {
        name: "percell",
        flags: descriptor.flags,
        memory_budget_thresholds: descriptor.memory_budget_thresholds,
        backend_options: descriptor.backend_options.clone(),
        telemetry: None,
        display: None,
    };
    let leave_out = Box::new(|vulkan: vulkan::CreateInstanceCallbackArgs<'_, '_, '_>| {
        vulkan.extensions.retain(|&it| it != c"VK_KHR_wayland_surface");
    });
    // SAFETY: wgpu needs that extension only to make a window's surface, and looks for it in this
    // list first, as many drivers lack it. percell makes no surface.
    unsafe {
        let instance = vulkan::Instance::init_with_callback(&descriptor, Some(leave_out)).ok()?;
        Some(Instance::from_hal::<hal::api::Vulkan>(instance))
    }
}
