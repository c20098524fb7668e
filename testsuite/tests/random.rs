//! Random kernels against plain JavaScript. `PERCELL_SEEDS=FIRST,COUNT` picks other ones.

mod generated;

use percell::Device;
use percell::gles::{GlesDevice, Options, Tier};
use percell_backend_simd::{Eagerness, Simd};
use percell_testsuite::assert_all;

use generated::generate;

fn agree(backend: &str, optimize: bool, count: &str) {
    let device = Device::open(backend).unwrap();
    assert_all(&generate(count, "single"), |case| {
        case.judge(&case.run(case.kernel(&device).optimize(optimize)))
    });
}

#[test]
fn cpu_without_passes() {
    agree("cpu", false, "500");
}

#[test]
fn cpu_with_passes() {
    agree("cpu", true, "500");
}

#[test]
fn cpu_in_double_precision() {
    let device = Device::open("cpu").unwrap();
    assert_all(&generate("300", "double"), |case| {
        [false, true].into_iter().try_for_each(|optimize| {
            let kernel = case.kernel(&device).optimize(optimize).build();
            case.judge(&kernel.and_then(|it| it.run(&case.arguments)?.to_vec_f64()))
        })
    });
}

/// No random kernel departs from JavaScript, so any check that fails is wrong.
#[test]
fn cpu_in_checked_mode() {
    let device = Device::open("cpu").unwrap();
    assert_all(&generate("300", "single"), |case| {
        case.judge(&case.run(case.kernel(&device).checked(true)))
    });
}

#[test]
fn simd_portable() {
    agree("simd-portable", true, "500");
}

#[test]
fn simd() {
    agree("simd", true, "500");
}

#[test]
fn cpu_backends_agree_bit_for_bit() {
    // These grids are small, so plain `simd` never gives them code of their own.
    let eager = Device::with_backend(Simd::generating(Eagerness::Always));
    let [reference, others @ ..] =
        ["cpu", "simd-portable", "simd"].map(|it| Device::open(it).unwrap());
    assert_all(&generate("300", "single"), |case| {
        let bits = |device| {
            let values = case.run(case.kernel(device)).map_err(|it| it.kind())?;
            Ok::<Vec<_>, percell::ErrorKind>(values.into_iter().map(f32::to_bits).collect())
        };
        let expected = bits(&reference);
        match others.iter().chain([&eager]).position(|it| bits(it) != expected) {
            Some(position) => Err(format!("backend {position} differs from `cpu`")),
            None => Ok(()),
        }
    });
}

#[test]
fn gles2() {
    agree("gles2", true, "30");
}

#[test]
fn gles3() {
    agree("gles3", true, "30");
}

#[test]
fn gles31() {
    agree("gles31", true, "30");
}

#[test]
fn wgpu() {
    agree("wgpu", true, "30");
}

#[test]
fn wgpu_guarded_and_tiled() {
    use percell::wgpu::{Options, WgpuDevice};
    let device = WgpuDevice::open(&Options::default().guarded(true).tiles(true)).unwrap();
    assert_all(&generate("12", "single"), |case| case.check(&device));
}

#[test]
fn gles_packed_and_tiled() {
    let tier = |tier| Options::default().tier(tier);
    let packed = tier(Tier::Gles3).packed(true);
    for options in [packed, tier(Tier::Gles3).tiles(true), tier(Tier::Gles31).tiles(true)] {
        let device = GlesDevice::open(&options).unwrap();
        assert_all(&generate("12", "single"), |case| case.check(&device));
    }
}
