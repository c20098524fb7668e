//! The conformance cases, and opening a device.

use percell::DeviceKind;
use percell_testsuite::conform;

use crate::*;

#[test]
fn with_plain_floats() {
    let device = plain();
    assert_eq!(detail::<String>(&device, "floats"), "plain", "{device:?}");
    conform(&device);
}

/// These are the shaders that real GPUs get.
#[test]
fn with_guarded_floats() {
    let device = open(Options::default().guarded(true));
    assert_eq!(detail::<String>(&device, "floats"), "guarded");
    conform(&device);
}

#[test]
fn in_tiles() {
    conform(&open(Options::default().tiles(true)));
}

#[test]
fn a_gpu_is_chosen_by_its_number() {
    let gpus = percell::wgpu::gpus();
    let last = open(Options::default().gpu(gpus.len() - 1));
    assert!(gpus[gpus.len() - 1].starts_with(&last.report().device));
    refused(
        WgpuDevice::open(&Options::default().gpu(gpus.len())),
        ErrorKind::Unavailable,
        "numbered from 0",
    );
}

#[test]
fn auto_takes_no_software_driver_and_says_nothing() {
    let said = in_own_process(&[], || {
        assert_ne!(Device::new().unwrap().report().kind, DeviceKind::SoftwareGpu);
        let real = WgpuDevice::open(&Options::default().software(false));
        assert!(real.map_or_else(
            |it| it.kind() == ErrorKind::Unavailable,
            |it| it.report().kind == DeviceKind::Gpu
        ));
    });
    assert_eq!(said, "");
}

#[test]
fn without_a_driver_it_says_what_to_install() {
    let no_drivers =
        [("VK_ICD_FILENAMES", "/nonexistent.json"), ("VK_DRIVER_FILES", "/nonexistent.json")];
    in_own_process(&no_drivers, || {
        refused(Device::open("wgpu"), ErrorKind::Unavailable, "mesa-vulkan-drivers");
    });
}
