//! The `wgpu` backend on lavapipe, Mesa's Vulkan driver for the CPU.

#[path = "../alone/mod.rs"]
mod alone;
mod arrays;
mod conformance;
mod floats;
mod languages;
mod locals;
mod loops;
mod memory;
mod tiles;

use alone::in_own_process;
use percell::wgpu::{Options, WgpuDevice};
use percell::{Arguments, Device, ErrorKind, Result};

const IDENTITY: &str = "function (a) { return a[this.thread.x]; }";

fn open(options: Options) -> WgpuDevice {
    WgpuDevice::open(&options).unwrap()
}

fn plain() -> WgpuDevice {
    open(Options::default())
}

/// A line of the device's report.
fn detail<T: std::str::FromStr>(device: &Device, name: &str) -> T {
    let found = device.report().details.iter().find(|it| it.0 == name);
    found.and_then(|it| it.1.parse().ok()).unwrap_or_else(|| panic!("{device:?} has no {name}"))
}

/// Builds a kernel, runs it once, and reads its numbers or its picture's bytes.
fn values<'a>(
    device: &Device,
    size: &[usize],
    source: &str,
    arguments: impl Into<Arguments<'a>>,
) -> Result<Vec<f32>> {
    let result = device.kernel(source).output(size).build()?.run(arguments)?;
    match result.is_picture() {
        true => Ok(result.to_pixels()?.into_iter().map(f32::from).collect()),
        false => result.to_vec(),
    }
}

/// Compares long arrays bit for bit, and names only the first difference.
#[track_caller]
fn assert_cells(got: &[f32], count: usize, expected: impl Fn(usize) -> f32) {
    assert_eq!(got.len(), count);
    let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    if let Some(at) = (0..count).find(|&at| !same(got[at], expected(at))) {
        panic!("element {at} is {:e}, not {:e}", got[at], expected(at));
    }
}

#[track_caller]
fn refused<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("it should have failed");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
