//! Random kernels against plain JavaScript. `PERCELL_SEEDS=FIRST,COUNT` picks other ones.

mod generated;

use percell::Device;
use percell::gles::{GlesDevice, Options, Tier};
use percell_testsuite::assert_all;

use generated::generate;

fn agree(backend: &str, optimize: bool, count: &str) {
    let device = Device::open(backend).unwrap();
    assert_all(&generate(count), |case| {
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
fn simd_portable() {
    agree("simd-portable", true, "500");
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
fn gles_packed_and_tiled() {
    let tier = |tier| Options::default().tier(tier);
    let packed = tier(Tier::Gles3).packed(true);
    for options in [packed, tier(Tier::Gles3).tiles(true), tier(Tier::Gles31).tiles(true)] {
        let device = GlesDevice::open(&options).unwrap();
        assert_all(&generate("12"), |case| case.check(&device));
    }
}
