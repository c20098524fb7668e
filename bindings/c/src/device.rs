//! Devices and their reports.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::ptr::null;
use std::sync::LazyLock;

use percell::{Device, DeviceKind, Report};

use crate::memory::{c_string, required, text};
use crate::status::{free, give, give_handle, guard, percell_status};

/// What does a device's work: one of the PERCELL_DEVICE_ kinds.
pub type percell_device_kind = i32;

/// The host's processor.
pub const PERCELL_DEVICE_CPU: percell_device_kind = 1;
/// A real GPU.
pub const PERCELL_DEVICE_GPU: percell_device_kind = 2;
/// A GPU driver that runs on the host's processor.
pub const PERCELL_DEVICE_SOFTWARE_GPU: percell_device_kind = 3;

/// An open backend. Its kernels, buffers and tasks keep it open.
pub struct percell_device {
    pub(crate) device: Device,
    #[cfg(feature = "gles")]
    pub(crate) adopted: Option<percell::gles::GlesDevice>,
    report: Described,
}

/// What a device is, and what was decided when it opened.
#[repr(C)]
pub struct percell_report {
    /// The size of this struct in the library's version.
    pub struct_size: usize,
    /// The backend's name, such as "gles3".
    pub backend: *const c_char,
    /// The processor or driver, in its own words.
    pub device: *const c_char,
    /// What does the work.
    pub kind: percell_device_kind,
    /// The number of findings and choices, which are for people to read.
    pub detail_count: usize,
    /// The name of each.
    pub detail_names: *const *const c_char,
    /// The value of each.
    pub detail_values: *const *const c_char,
}

/// A report, and the memory that it points to.
struct Described {
    report: percell_report,
    _strings: Vec<CString>,
    _details: [Vec<*const c_char>; 2],
}

impl Described {
    fn new(report: &Report) -> Self {
        let mut strings = Vec::new();
        let mut keep = |text: &str| strings.push_mut(c_string(text)).as_ptr();
        let (names, values): (Vec<_>, Vec<_>) =
            report.details.iter().map(|(name, value)| (keep(name), keep(value))).unzip();
        let report = percell_report {
            struct_size: size_of::<percell_report>(),
            backend: keep(&report.backend),
            device: keep(&report.device),
            kind: match report.kind {
                DeviceKind::Cpu => PERCELL_DEVICE_CPU,
                DeviceKind::SoftwareGpu => PERCELL_DEVICE_SOFTWARE_GPU,
                _ => PERCELL_DEVICE_GPU,
            },
            detail_count: names.len(),
            detail_names: names.as_ptr(),
            detail_values: values.as_ptr(),
        };
        Self { report, _strings: strings, _details: [names, values] }
    }
}

impl percell_device {
    pub(crate) fn new(device: Device) -> Self {
        Self {
            report: Described::new(device.report()),
            device,
            #[cfg(feature = "gles")]
            adopted: None,
        }
    }
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn percell_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The name of each backend in this build, and null after the last. One may still fail to open.
#[unsafe(no_mangle)]
pub extern "C" fn percell_backend_name(index: usize) -> *const c_char {
    static NAMES: LazyLock<Vec<CString>> =
        LazyLock::new(|| Device::backends().map(c_string).collect());
    NAMES.get(index).map_or(null(), |it| it.as_ptr())
}

/// Opens a backend by name, which then runs each kernel or fails. "auto" is a real GPU that passes
/// its self-test, or else the fastest CPU backend, and moves to that when its GPU refuses a call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_open(
    backend: *const c_char,
    device: Option<&mut MaybeUninit<*mut percell_device>>,
) -> percell_status {
    give_handle(device, "device", || {
        // SAFETY: the caller's promise.
        Device::open(unsafe { text(backend, "backend") }?).map(percell_device::new)
    })
}

/// Gives the device's report, which lasts as long as the handle.
#[unsafe(no_mangle)]
pub extern "C" fn percell_device_report(
    device: Option<&percell_device>,
    report: Option<&mut MaybeUninit<*const percell_report>>,
) -> percell_status {
    give(report, "report", || Ok(&raw const required(device, "device")?.report.report))
}

/// Shares a named function, or a file of functions and constants, with the kernels that are made
/// from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_add_function(
    device: Option<&percell_device>,
    source: *const c_char,
) -> percell_status {
    // SAFETY: the caller's promise.
    guard(|| required(device, "device")?.device.add_function(unsafe { text(source, "source") }?))
}

/// Lets those kernels call `name`, a function that `glsl` defines, on the OpenGL ES backends. With
/// a null name, `glsl` is for such functions to share.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_add_native(
    device: Option<&percell_device>,
    name: *const c_char,
    glsl: *const c_char,
) -> percell_status {
    guard(|| {
        let device = &required(device, "device")?.device;
        // SAFETY: the caller's promise.
        unsafe {
            match name.is_null() {
                true => device.add_native_source(text(glsl, "glsl")?),
                false => device.add_native_function(text(name, "name")?, text(glsl, "glsl")?),
            }
        }
        Ok(())
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn percell_device_free(device: Option<Box<percell_device>>) {
    free(device);
}
