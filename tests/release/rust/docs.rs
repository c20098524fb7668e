//! Every Rust block of the release's docs. As in rustdoc, a block is the body of a function, and the
//! lines that it hid with `#` are there too. A block that was `no_run` is only compiled.

/// README.md
#[test]
fn readme() -> percell::Result<()> {
fn main() -> percell::Result<()> {
    let device = percell::Device::new()?;
    let scale = device.kernel("function (a, k) { return a[this.thread.x] * k; }").build()?;
    assert_eq!(scale.run((&[1.0, 2.0, 3.0], 2.0))?.to_vec()?, [2.0, 4.0, 6.0]);
    Ok(())
}
main()
}

/// docs/getting-started.md
#[test]
fn getting_started() -> percell::Result<()> {
fn main() -> percell::Result<()> {
    let device = percell::Device::new()?;
    let smooth = device.kernel("function (values) {
        const x = this.thread.x;
        return (values[x - 1] + 2 * values[x] + values[x + 1]) / 4;
    }").build()?;

    // A result stays on its device, and can be the next call's argument.
    let once = smooth.run((&[4.0, 8.0, 0.0, 4.0],))?;
    let twice = smooth.run((&once,))?;
    assert_eq!(twice.to_vec()?, [3.25, 4.25, 3.25, 1.75]);
    Ok(())
}
main()
}

/// docs/rust.md
#[test]
fn kernels_and_arguments() -> percell::Result<()> {
use percell::{Array, Device};

let device = Device::open("simd")?;
let product = device
    .kernel(
        "function (a, b) {
            let sum = 0;
            for (let i = 0; i < b.length; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
            return sum * this.constants.gain;
        }",
    )
    .output([2, 2])
    .constant("gain", 10)
    .build()?;

let nested = vec![vec![1.0, 2.0], vec![3.0, 4.0]];
let swap = Array::new(&[0u8, 1, 1, 0], [2, 2]);
let once = product.run((&nested, swap.clone()))?;
assert_eq!(once.to_vec()?, [20.0, 10.0, 40.0, 30.0]);

// A result is the next call's argument, and a slice can receive one.
let mut twice = [0.0; 4];
product.run_into((&once, swap), &mut twice)?;
assert_eq!(twice, [100.0, 200.0, 300.0, 400.0]);
Ok::<(), percell::Error>(())
}

/// docs/rust.md
#[test]
fn pictures() -> percell::Result<()> {
use percell::{Device, Image};

let invert = "function (image) {
    const [r, g, b, a] = image[this.thread.y][this.thread.x];
    this.color(1 - r, 1 - g, 1 - b, a);
}";
let picture = Device::new()?.kernel(invert).build()?.run((Image::new(&[255, 55, 0, 255], 1, 1),))?;
assert_eq!(picture.to_pixels()?, [0, 200, 255, 255]);
Ok::<(), percell::Error>(())
}

/// docs/rust.md
#[test]
fn errors() -> percell::Result<()> {
use percell::{Device, ErrorKind};

let error = Device::new()?.kernel("function (a) {\n  return a[0] * gain;\n}").build().unwrap_err();
assert_eq!(error.kind(), ErrorKind::Kernel);
assert_eq!(error.location().map(|it| (it.line, it.column)), Some((2, 17)));
Ok::<(), percell::Error>(())
}

/// docs/programs.md
#[test]
fn buffers() -> percell::Result<()> {
let device = percell::Device::new()?;
let shift = device.kernel("function (a) { return a[this.thread.x - 1]; }").build()?;

let mut state = device.upload(&[1.0f32, 2.0, 3.0])?;
let first = state.clone();
for _ in 0..2 {
    state = shift.run((&state,))?;
}
let mut values = [0.0; 3];
state.read_into(&mut values)?;
assert_eq!(values, [0.0, 0.0, 1.0]);

state.clear()?;
assert_eq!((state.to_vec()?, first.to_vec()?), (vec![0.0; 3], vec![1.0, 2.0, 3.0]));
Ok::<(), percell::Error>(())
}

/// docs/programs.md
#[cfg(all(feature = "ndarray", feature = "image"))]
#[test]
fn ndarray_and_image() -> percell::Result<()> {
#[cfg(all(feature = "ndarray", feature = "image"))] {
let device = percell::Device::new()?;
let grey = "function (a) { const v = a[this.thread.y][this.thread.x]; this.color(v, v, v); }";
let picture = device.kernel(grey).build()?.run((&ndarray::array![[0.0, 1.0]],))?.to_image()?;

let red = device.kernel("function (p) { return p[this.thread.y][this.thread.x].r; }").build()?;
assert_eq!(red.run((&picture,))?.to_ndarray()?, ndarray::array![[0.0, 1.0]].into_dyn());
}
Ok::<(), percell::Error>(())
}

/// docs/programs.md
#[test]
fn helpers_constants_and_regions() -> percell::Result<()> {
let device = percell::Device::new()?;
device.add_function("function square(x) { return x * x; }")?;
let mut kernel = device
    .kernel("function () { return scaled(square(this.thread.x)); }")
    .function("function scaled(x) { return x * this.constants.gain; }")
    .constant("gain", 1)
    .output([3])
    .build()?;
assert_eq!(kernel.run(())?.to_vec()?, [0.0, 1.0, 4.0]);

kernel.set_constant("gain", 0.5)?;
kernel.set_output([1000])?;
assert_eq!(kernel.region([10], [2]).run(())?.to_vec()?, [50.0, 60.5]);
Ok::<(), percell::Error>(())
}

/// docs/programs.md
#[test]
fn random_numbers() -> percell::Result<()> {
let device = percell::Device::new()?;
let mut noise = device.kernel("() => Math.random()").output([8]).seed(7).build()?;
let (first, second) = (noise.run(())?.to_vec()?, noise.run(())?.to_vec()?);
assert_ne!(first, second);

noise.set_seed(7);
assert_eq!(noise.region([6], [2]).run(())?.to_vec()?, first[6..]);
Ok::<(), percell::Error>(())
}

/// docs/programs.md
#[test]
fn kernel_maps() -> percell::Result<()> {
let source = "
    function sum(a, b) { return a + b; }
    function neuron(a, b) { return Math.max(0, sum(a[this.thread.x], b)); }";
let neuron = percell::Device::new()?.kernel(source).map("sum").build()?;

let outputs = neuron.run_map((&[1, 5], -2))?;
assert_eq!(outputs.result().to_vec()?, [0.0, 3.0]);
assert_eq!(outputs.get("sum").expect("it is mapped").to_vec()?, [-1.0, 3.0]);
Ok::<(), percell::Error>(())
}

/// docs/programs.md
#[test]
fn reductions() -> percell::Result<()> {
use percell::Reduction::{ArgMax, Sum};

let scores = percell::Device::new()?.upload(&[[1, 7, 2], [9, 3, 9]])?;
assert_eq!(scores.reduce(Sum)?, 31.0);
assert_eq!(scores.reduce_rows(ArgMax)?.to_vec()?, [1.0, 0.0]);
Ok::<(), percell::Error>(())
}

/// docs/programs.md
#[test]
fn pipelines() -> percell::Result<()> {
use percell::{Device, Reduction};

let device = Device::new()?;
let newton = "function (root, of) { const r = root[this.thread.x]; return (r + of[this.thread.x] / r) / 2; }";
let error = "function (root, of) { return Math.abs(root[this.thread.x] ** 2 - of[this.thread.x]); }";
let (newton, error) = (device.kernel(newton).build()?, device.kernel(error).build()?);

let mut plan = device.pipeline();
let squares = plan.parameter();
let roots = plan.repeat(100, [squares], |plan, guess| {
    let [roots] = plan.repeat(4, guess, |plan, [roots]| [plan.call(&newton, [roots, squares])]);
    let errors = plan.call(&error, [roots, squares]);
    let residual = plan.reduce(errors, Reduction::Max);
    plan.stop_if(residual, |residual| residual < 1e-4);
    [roots]
});
let solve = plan.build(roots)?;

let roots = solve.run((&[4.0, 81.0],))?[0].to_vec()?;
assert!((roots[0] - 2.0).abs() < 1e-4 && (roots[1] - 9.0).abs() < 1e-4);
Ok::<(), percell::Error>(())
}

/// docs/programs.md
#[test]
fn runs_that_dont_block() -> percell::Result<()> {
use std::time::Duration;

let ramp = percell::Device::new()?.kernel("function () { return this.thread.x; }").output([99]).build()?;
let task = ramp.start(());
while !task.wait_timeout(Duration::from_millis(100)) {
    eprint!("\r{:.0}%", task.progress() * 100.0);
}
assert_eq!(task.wait()?.to_vec()?[98], 98.0);

async fn last(kernel: &percell::Kernel) -> percell::Result<f32> {
    Ok(kernel.start(()).await?.to_vec()?[98])
}
Ok::<(), percell::Error>(())
}

/// docs/modes.md
#[test]
fn double_precision() -> percell::Result<()> {
use percell::{Device, Precision};

let device = Device::new()?;
let add = device.kernel("(a, k) => a[0] + k").precision(Precision::Double).build()?;
let sum = add.run((&[0.1], 0.2))?;
assert_eq!(sum.to_vec_f64()?, [0.30000000000000004]);
assert_eq!(sum.to_vec()?, [0.3f32]);
assert_eq!(add.run((&sum, -0.3))?.to_vec_f64()?, [5.551115123125783e-17]);
Ok::<(), percell::Error>(())
}

/// docs/modes.md
#[test]
fn checked_mode() -> percell::Result<()> {
use percell::{Device, ErrorKind};

let source = "function (a) {\n  return a[this.thread.x + 1] - a[this.thread.x];\n}";
let slope = Device::new()?.kernel(source).checked(true).build()?;
let error = slope.run((&[1, 4, 9],)).unwrap_err();
assert_eq!(error.kind(), ErrorKind::Check);
assert_eq!(error.message(), "cell (2, 0, 0) reads out of bounds: the index is 3, but the length is 3");
assert_eq!(error.location().unwrap().line, 2);
Ok::<(), percell::Error>(())
}

/// docs/modes.md
#[test]
fn native_glsl() -> percell::Result<()> {
let device = percell::Device::open("gles")?;
device.add_native_source("const vec3 UP = vec3(0.0, 0.0, 1.0);");
let turn = device
    .kernel("function (v) { return turn(v[this.thread.x], 2); }")
    .native_function("turn", "vec3 turn(vec3 v, float k) { return cross(UP, v) * k; }")
    .output([2])
    .build()?;
assert_eq!(turn.run((&[[1, 0, 0], [0, 1, 0]],))?.to_vec()?, [0.0, 2.0, 0.0, -2.0, 0.0, 0.0]);
Ok::<(), percell::Error>(())
}

/// docs/gles.md
fn gles_options() -> percell::Result<()> {
use percell::gles::{GlesDevice, Options};

let device = GlesDevice::open(&Options::default().gpu(1).packed(true))?;
println!("{:?}", device.report());
Ok::<(), percell::Error>(())
}

/// docs/gles.md
#[allow(unused_variables, reason = "the block leaves drawing to the app")]
fn living_inside_an_app() -> percell::Result<()> {
use percell::gles::{GlesDevice, Options, Texture, TextureFormat};
fn find(_: &std::ffi::CStr) -> *const std::ffi::c_void { std::ptr::null() }
let camera_frame = 1;

// SAFETY: `find` gives the current context's functions, and that context stays current.
let device = unsafe { GlesDevice::adopt(find, &Options::default()) }?;
let invert = device.kernel("function (image) {
    const [r, g, b] = image[this.thread.y][this.thread.x];
    this.color(1 - r, 1 - g, 1 - b);
}").build()?;

let frame = device.import(Texture::new(camera_frame, [1280, 720], TextureFormat::Rgba8))?;
let inverted = invert.run((&frame,))?;
let texture = device.export(&inverted)?; // Draw with `texture.name` while `inverted` lives.
Ok::<(), percell::Error>(())
}

/// docs/wgpu.md
#[cfg(feature = "wgpu")]
fn wgpu_options() -> percell::Result<()> {
use percell::wgpu::{Options, WgpuDevice};

let device = WgpuDevice::open(&Options::default().gpu(1))?;
println!("{:?}", device.report());
Ok::<(), percell::Error>(())
}

/// docs/wgpu.md
#[cfg(feature = "wgpu")]
#[test]
fn shaders() -> percell::Result<()> {
use percell::wgpu::{Language, offline};

let kernel = offline(Language::Msl).kernel("a => a[0] * 2").build()?;
assert!(kernel.code((&[1.0],))?.is_some_and(|it| it.contains("kernel void percell(")));
Ok::<(), percell::Error>(())
}
