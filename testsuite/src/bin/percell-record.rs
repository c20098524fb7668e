//! Prints every bit that the CPU backends compute, so that two builds can be compared. It fails if a
//! case does.
//!
//!     percell-record [FILE WITH A LIST OF MORE CASES ON EACH LINE]

use std::fmt::Write;

use percell::{Device, Error, KernelBuilder};
use percell_testsuite::{assert_all, cases, parse_cases};

/// The cases allow these some error, and try few of their inputs.
const SWEPT: &str = "sqrt(a) cbrt(a) exp(a) expm1(a) log(a) log2(a) log10(a) log1p(a) sin(a) cos(a) \
    tan(a) asin(a) acos(a) atan(a) sinh(a) cosh(a) tanh(a) asinh(a) acosh(a) atanh(a) round(a) \
    ceil(a) sign(a) clz32(a) pow(a,b) atan2(a,b) hypot(a,b) min(a,b) max(a,b) imul(a,b) a*b+a a/b \
    a%b a|0 a>>>b random()";

fn print(backend: &str, name: &str, outcome: &Result<Vec<f64>, Error>) {
    let mut line = format!("{backend} {name}:");
    match outcome {
        // No kernel can tell one NaN from another, and each processor makes its own.
        Ok(values) => values.iter().try_for_each(|it| match it.is_nan() {
            true => write!(line, " NaN"),
            false => write!(line, " {:016x}", it.to_bits()),
        }),
        Err(error) => write!(line, " {:?} {}", error.kind(), error.message()),
    }
    .expect("a string takes any text");
    println!("{line}");
}

fn sweep(backend: &str, device: &Device) {
    let special =
        [0.0, -0.0, 1.0, -1.0, 0.5, 1e-40, 3e9, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let inputs = |step: u32, period: usize| -> Vec<f32> {
        let scattered = (0..200u32).map(|it| it.wrapping_mul(step));
        let ordinary = scattered.clone().map(|it| it as i32 as f32 / 3e8);
        let pairs = (0..100).map(|it| special[it / period % 10]);
        pairs.chain(scattered.map(f32::from_bits)).chain(ordinary).collect()
    };
    let (a, b) = (inputs(0x9E37_79B9, 1), inputs(0x85EB_CA6B, 10));
    let kernel = |body: &str| {
        let source =
            "function (as, bs) { const a = as[this.thread.x], b = bs[this.thread.x]; BODY }";
        device.kernel(source.replace("BODY", body)).seed(1)
    };
    let run = |kernel: KernelBuilder| kernel.build()?.run((&a, &b));
    for expression in SWEPT.split_whitespace() {
        let values = run(kernel(&format!("return {expression};"))).and_then(|it| it.to_vec_f64());
        print(backend, expression, &Ok(values.unwrap()));
    }
    let picture = run(kernel("this.color(a, b, a * b);").output([a.len(), 1]));
    let bytes = picture.and_then(|it| it.to_pixels()).unwrap();
    print(backend, "color", &Ok(bytes.into_iter().map(f64::from).collect()));
}

fn main() {
    let more = std::env::args().nth(1).map(|file| std::fs::read_to_string(file).unwrap());
    let more: Vec<_> = more.iter().flat_map(|it| it.lines()).flat_map(parse_cases).collect();
    for backend in ["cpu", "simd"] {
        let device = Device::open(backend).unwrap();
        eprintln!("{backend}: {:?}", device.report().details);
        assert_all(cases().iter().chain(&more), |case| {
            let outcome = case.run(case.kernel(&device));
            print(backend, &case.name, &outcome);
            case.judge(&outcome)
        });
        sweep(backend, &device);
    }
}
