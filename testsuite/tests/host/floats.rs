//! No result depends on how the host has set the processor's floats, and the setting is left as it was.

use std::arch::asm;
use std::hint::black_box;

use percell::{Argument, Device, Precision};

use crate::{CPUS, GPUS, in_own_process};

#[cfg(target_arch = "x86_64")]
mod control {
    use super::asm;

    pub const FLUSH: u64 = 0x9fc0;
    pub const ROUND_UP: u64 = 0x5f80;
    pub const ROUND_TO_ZERO: u64 = 0x7f80;
    pub const TRAP: u64 = 0x1900;

    /// MXCSR, without its record of exceptions.
    pub fn get() -> u64 {
        let mut word = 0u32;
        // SAFETY: it writes four bytes there.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut word) };
        u64::from(word & !0x3f)
    }

    pub fn set(word: u64) {
        // SAFETY: no reserved bit is set, and the tests compute no float meanwhile.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &(word as u32)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    use super::asm;

    pub const FLUSH: u64 = 1 << 24;
    pub const ROUND_UP: u64 = 1 << 22;
    pub const ROUND_TO_ZERO: u64 = 3 << 22;

    pub fn get() -> u64 {
        let word;
        // SAFETY: it only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word) };
        word
    }

    pub fn set(word: u64) {
        // SAFETY: no reserved bit is set, and the tests compute no float meanwhile.
        unsafe { asm!("msr fpcr, {}", in(reg) word) };
    }
}

/// Does some work as a host with this setting would.
fn with_setting<T>(setting: u64, work: impl FnOnce() -> T) -> T {
    let usual = control::get();
    control::set(setting);
    let result = black_box(black_box(work)());
    let left = control::get();
    control::set(usual);
    assert_eq!(left, setting, "the host's setting was changed");
    result
}

#[track_caller]
fn assert_bits(got: Vec<f32>, expected: &[f32], what: &str) {
    assert_eq!(got.len(), expected.len());
    if let Some(at) = got.iter().zip(expected).position(|(a, b)| a.to_bits() != b.to_bits()) {
        panic!("{what}: element {at} is {:e}, not {:e}", got[at], expected[at]);
    }
}

/// The pool's threads and those of tasks start under the setting, and so inherit it.
fn cells_ignore(setting: u64) {
    // Each product is inexact and denormal, and so are half of the arguments.
    let input: Vec<_> = (0..1 << 20).map(|it| f32::from_bits(1 + 15 * it)).collect();
    let factor = 0.3f32;
    let expected: Vec<_> = input.iter().map(|it| it * factor).collect();
    for backend in CPUS {
        let results = with_setting(setting, || {
            let device = Device::open(backend).unwrap();
            let kernel = device.kernel("function (a, k) { return a[this.thread.x] * k; }");
            let kernel = kernel.build().unwrap();
            let run = |count| kernel.run((&input[..count], factor));
            [run(16), run(input.len()), kernel.start((&input, factor)).wait()]
        });
        for result in results {
            let got = result.unwrap().to_vec().unwrap();
            let count = got.len();
            assert_bits(got, &expected[..count], backend);
        }
    }
}

fn compiling_and_converting_ignore(setting: u64) {
    let (tiny, doubles) = (f32::from_bits(77), [1e-40f64, 0.1, 0.7]);
    let expected = [1e-40, 0.1, 0.7];
    for backend in CPUS {
        let device = Device::open(backend).unwrap();
        let check = |source: &str, argument: &dyn Fn() -> Argument<'static>, expected: &[f32]| {
            let got = with_setting(setting, || {
                let kernel = device.kernel(source).build().unwrap();
                kernel.run((argument(),)).unwrap().to_vec().unwrap()
            });
            assert_bits(got, expected, &format!("`{source}` on {backend}"));
        };
        check("a => [1e-20 * 1e-20, 1 / 10, 0.7]", &|| 0.into(), &expected);
        check("a => a", &|| black_box(tiny).into(), &[tiny]);
        check("a => a", &|| doubles[0].into(), &expected[..1]);
        let array = || percell::Array::from_vec(doubles.to_vec(), [3]).into();
        check("a => a[this.thread.x]", &array, &expected);

        let upload = || device.upload(&doubles).unwrap().to_vec().unwrap();
        assert_bits(with_setting(setting, upload), &expected, backend);
        let widen = || device.upload(&[tiny]).unwrap().to_vec_f64().unwrap();
        assert_eq!(with_setting(setting, widen), [f64::from(tiny)]);
    }

    let literals = with_setting(setting, || {
        let device = Device::open("cpu").unwrap();
        device.add_function("function third() { return 0.3; }").unwrap();
        let kernel = device.kernel("() => [0.1, third(), 1e-310 * 3]").precision(Precision::Double);
        kernel.build().unwrap().run(()).unwrap().to_vec_f64().unwrap()
    });
    assert_eq!(literals, [0.1, 0.3, 1e-310 * 3.0]);
}

/// A software driver's threads inherit the setting too.
fn gpus_ignore(setting: u64) {
    let input: Vec<_> = (0..1 << 16).map(|it| 0.1 + f64::from(it)).collect();
    let expected: Vec<_> = input.iter().map(|&it| it as f32 * 0.3).collect();
    for backend in GPUS {
        let got = with_setting(setting, || {
            let kernel = Device::open(backend).unwrap().kernel("a => a[this.thread.x] * 0.3");
            kernel.build().unwrap().run((&input,)).unwrap().to_vec().unwrap()
        });
        assert_bits(got, &expected, backend);
    }
}

fn is_ignored(setting: u64) {
    in_own_process(|| {
        cells_ignore(setting);
        compiling_and_converting_ignore(setting);
        gpus_ignore(setting);
    });
}

#[test]
fn flushing_to_zero() {
    is_ignored(control::FLUSH);
}

#[test]
fn rounding_up() {
    is_ignored(control::ROUND_UP);
}

#[test]
fn rounding_to_zero() {
    is_ignored(control::ROUND_TO_ZERO);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn traps_on_nan_and_infinity() {
    in_own_process(|| {
        for backend in CPUS.into_iter().chain(GPUS) {
            let got = with_setting(control::TRAP, || {
                let kernel = Device::open(backend).unwrap().kernel("a => 1 / a[this.thread.x]");
                kernel.build().unwrap().run((&[0.0f32, 2.0],)).unwrap().to_vec().unwrap()
            });
            assert_bits(got, &[f32::INFINITY, 0.5], backend);
        }
    });
}
