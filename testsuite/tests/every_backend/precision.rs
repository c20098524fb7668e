//! Double precision: the CPU backends and `auto` have it, and GPUs refuse. Rust's `f64` is the oracle.

use percell::{
    Buffer, Device, DeviceKind, ErrorKind, Image, Kernel, KernelBuilder, Precision, Reduction,
};

fn double(device: &Device, source: &str) -> KernelBuilder {
    device.kernel(source).precision(Precision::Double)
}

fn devices() -> [Device; 4] {
    ["cpu", "simd", "simd-portable", "auto"].map(|it| Device::open(it).unwrap())
}

fn on_cpu(source: &str) -> Kernel {
    double(&Device::open("cpu").unwrap(), source).build().unwrap()
}

#[track_caller]
fn assert_bits(result: &Buffer, expected: &[f64]) {
    let bits = |values: &[f64]| values.iter().map(|it| it.to_bits()).collect::<Vec<_>>();
    let got = result.to_vec_f64().unwrap();
    assert_eq!(bits(&got), bits(expected), "{got:?} is not {expected:?}");
}

on_every_backend! {
    fn only_the_cpu_has_it(device) {
        // Even a kernel that would need no double is refused.
        for source in ["() => 0.1 + 0.2", "function () { this.color(1, 1, 1); }"] {
            let kernel = double(device, source).output([1, 1]).build();
            let backend = &device.report().backend;
            if device.report().kind == DeviceKind::Cpu {
                kernel.unwrap().run(()).unwrap();
                continue;
            }
            let error = kernel.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.message().contains("double precision"), "{error}");
            assert!(error.message().contains(backend) && error.help().unwrap().contains("CPU"));
        }
    }

    fn a_single_precision_kernel_rounds_a_double_result(device) {
        let tenth = on_cpu("() => 0.1").run(()).unwrap();
        assert_eq!(crate::run(device, "a => a[0]", 1, (&tenth,)), [0.1f32]);
    }

    fn any_buffer_reads_as_doubles_and_feeds_a_double_kernel(device) {
        let single = device.kernel("() => 0.1").build().unwrap().run(()).unwrap();
        assert_eq!(single.precision(), Precision::Single);
        assert_bits(&single, &[0.1f32.into()]);
        assert_bits(&on_cpu("a => a[0] * 3").run((&single,)).unwrap(), &[f64::from(0.1f32) * 3.0]);

        let uploaded = device.upload(&[0.1f64]).unwrap();
        assert_bits(&uploaded, &[0.1]);
        assert_bits(&on_cpu("a => a[0] * 3").run((&uploaded,)).unwrap(), &[0.1 * 3.0]);
    }
}

#[test]
fn nothing_is_rounded_on_entry() {
    let source =
        "function (a, k) { return [a[0], k, this.constants.c, this.constants.t[0] + 0.7]; }";
    for device in devices() {
        let kernel = double(&device, source).constant("c", 0.3).constant("t", &[1e-3]);
        let mut kernel = kernel.build().unwrap();
        // Often enough that the constant stops being compiled in.
        for c in (1..9).map(|it| 0.3 * f64::from(it)) {
            kernel.set_constant("c", c).unwrap();
            assert_bits(&kernel.run((&[0.1], 1e300)).unwrap(), &[0.1, 1e300, c, 1e-3 + 0.7]);
        }
    }
}

#[test]
fn integers_have_a_negative_zero() {
    let source = "function (k) { const { x } = this.thread; return [-x, x * k, k % 2, 0 * -1]; }";
    let kernel = double(&Device::open("cpu").unwrap(), source).output([1]).build().unwrap();
    assert_bits(&kernel.run((-4,)).unwrap(), &[-0.0; 4]);
    assert_bits(&kernel.run((4,)).unwrap(), &[-0.0, 0.0, 0.0, -0.0]);
    assert_bits(&kernel.run((-0.0,)).unwrap(), &[-0.0; 4]);
}

#[test]
fn sums_and_products_grow_as_doubles() {
    let source = "n => { let f = 1, h = 0; for (let i = 1; i <= n; i++) { f *= i; h += 1 / i; } return [f, h]; }";
    let terms = || (1..=100).map(f64::from);
    let expected = [terms().product(), terms().map(f64::recip).sum()];
    assert_bits(&on_cpu(source).run((100,)).unwrap(), &expected);
}

#[test]
fn only_a_float32_array_rounds() {
    let source = "(a, x) => [new Float32Array(9).fill(x)[3], new Float64Array(9).fill(x)[3], \
                  new Array(9).fill(x)[3], a.map(it => it * x)[0]]";
    let rounded = f64::from(0.1f32);
    assert_bits(&on_cpu(source).run((&[1f32], 0.1)).unwrap(), &[rounded, 0.1, 0.1, rounded]);
    assert_bits(&on_cpu(source).run((&[1f64], 0.1)).unwrap(), &[rounded, 0.1, 0.1, 0.1]);
}

#[test]
fn pictures_are_read_and_drawn_in_doubles() {
    let rgba = [1, 77, 200, 254];
    let read = on_cpu("image => image[0][0]").run((Image::new(&rgba, 1, 1),)).unwrap();
    assert_bits(&read, &rgba.map(|it| f64::from(it) / 255.0));

    // As an `f32`, the first would be 0.5 and round up.
    let draw = on_cpu("function (image) { this.color(0.5 - 1e-12, 0.5, image[0][0][2]); }");
    let drawn = draw.run((Image::new(&rgba, 1, 1),)).unwrap();
    assert_eq!(drawn.to_pixels().unwrap(), [127, 128, 200, 255]);
    assert_eq!(drawn.to_vec_f64().unwrap_err().kind(), ErrorKind::Output);
}

#[test]
fn a_result_keeps_its_doubles_until_it_is_read_as_floats() {
    for device in devices() {
        let step = double(&device, "a => 3.9 * a[0] * (1 - a[0])").build().unwrap();
        let (mut state, mut expected) = (device.upload(&[0.3]).unwrap(), 0.3f64);
        for _ in 0..200 {
            (state, expected) = (step.run((&state,)).unwrap(), 3.9 * expected * (1.0 - expected));
        }
        assert_eq!(state.precision(), Precision::Double);
        assert_bits(&state, &[expected]);
        assert_eq!(state.to_vec().unwrap(), [expected as f32]);

        let mut into = [0.0];
        step.run_into((&[0.3],), &mut into).unwrap();
        assert_eq!(into, [(3.9 * 0.3 * (1.0 - 0.3f64)) as f32]);
        assert_eq!(state.into_vec().unwrap(), [expected as f32]);
    }
}

#[test]
fn maps_and_reductions_keep_doubles() {
    let source =
        "const tiny = x => 1 + x * 2 ** -40; function kernel() { return -tiny(this.thread.x); }";
    for device in devices() {
        let kernel = double(&device, source).map("tiny").output([100]).build().unwrap();
        let outputs = kernel.run_map(()).unwrap();
        let expected: Vec<_> = (0..100).map(|x| 1.0 + f64::from(x) / 2f64.powi(40)).collect();
        let tiny = outputs.get("tiny").unwrap();
        assert_bits(tiny, &expected);
        assert_eq!(tiny.reduce(Reduction::Sum).unwrap(), expected.iter().sum::<f64>());
        assert_eq!(tiny.reduce(Reduction::ArgMax).unwrap(), 99.0);
        assert_bits(&outputs.result().reduce_rows(Reduction::Min).unwrap(), &[-expected[99]]);
    }
}

#[test]
fn random_numbers_are_those_of_single_precision() {
    let device = Device::open("cpu").unwrap();
    let draw =
        |kernel: KernelBuilder| kernel.seed(7).output([50]).build().unwrap().run(()).unwrap();
    let single = draw(device.kernel("() => Math.random()")).to_vec_f64().unwrap();
    assert_bits(&draw(double(&device, "() => Math.random()")), &single);
}

#[test]
fn a_pipeline_stops_on_a_difference_that_a_float_would_lose() {
    for device in devices() {
        let step = double(&device, "a => a[0] + 2 ** -40").build().unwrap();
        let mut plan = device.pipeline();
        let start = plan.parameter();
        let last = plan.repeat(100, [start], |plan, state| {
            let next = plan.call(&step, state);
            let most = plan.reduce(next, Reduction::Max);
            plan.stop_if(most, |it| it >= 1.0 + 3.0 / 2f64.powi(40));
            [next]
        });
        let results = plan.build(last).unwrap().run((&[1.0],)).unwrap();
        assert_bits(&results[0], &[1.0 + 3.0 / 2f64.powi(40)]);
    }
}
