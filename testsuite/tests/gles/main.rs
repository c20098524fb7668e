//! The OpenGL ES backends on a real driver, and on that driver made to misbehave.

mod addressing;
#[path = "../alone/mod.rs"]
mod alone;
mod app;
mod bad_devices;
mod conformance;
mod embedding;
mod fallback;
mod floats;
mod known_faults;
mod layer;
mod lifetime;
mod loops;
mod resident;
mod tasks;
mod tiles;
mod validator;

use alone::in_own_process;
use percell::Device;
use percell::gles::{GlesDevice, Options, Tier};

const TIERS: [Tier; 3] = [Tier::Gles2, Tier::Gles3, Tier::Gles31];

const IDENTITY: &str = "function (a) { return a[this.thread.x]; }";

fn options(tier: Tier) -> Options {
    Options::default().tier(tier)
}

/// The tiers that have tiles, made to use them in every run.
fn tiled_options() -> [Options; 2] {
    [Tier::Gles3, Tier::Gles31].map(|tier| options(tier).tiles(true))
}

/// Every tier, with each kind of storage that can be asked for, and with tiles.
fn all_options() -> Vec<Options> {
    let packed = [Tier::Gles2, Tier::Gles3].map(|tier| options(tier).packed(true));
    TIERS.map(options).into_iter().chain(packed).chain(tiled_options()).collect()
}

fn open(options: &Options) -> GlesDevice {
    GlesDevice::open(options).unwrap()
}

/// A line of the device's report.
fn detail(device: &Device, name: &str) -> String {
    let details = &device.report().details;
    details.iter().find(|it| it.0 == name).map_or(String::new(), |it| it.1.clone())
}

fn label(device: &Device) -> String {
    format!("{} with {}", device.report().backend, detail(device, "storage"))
}

/// Builds a kernel and runs it once, which gives a `Result` of its buffer.
macro_rules! run {
    ($device:expr, $size:expr, $source:expr $(, $argument:expr)* $(,)?) => {
        $device.kernel($source).output($size).build().and_then(|it| it.run(($($argument,)*)))
    };
}

/// Likewise, and reads the buffer.
macro_rules! values {
    ($($arguments:tt)*) => {
        $crate::run!($($arguments)*).and_then(|it| it.to_vec())
    };
}

use {run, values};

fn ramp(count: usize) -> Vec<f32> {
    (0..count).map(|it| it as f32).collect()
}

/// Compares long arrays bit for bit, and names only the first difference.
#[track_caller]
fn assert_cells(device: &Device, got: &[f32], count: usize, expected: impl Fn(usize) -> f32) {
    assert_eq!(got.len(), count, "on {}", label(device));
    let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    if let Some(at) = (0..count).find(|&at| !same(got[at], expected(at))) {
        panic!("element {at} is {:e}, not {:e}, on {}", got[at], expected(at), label(device));
    }
}
