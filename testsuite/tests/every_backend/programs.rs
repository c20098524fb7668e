//! How many programs a kernel's calls take.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use percell::Device;
use percell_backend_cpu::Cpu;
use percell_core::backend::{Backend, Program, Report};

#[derive(Debug, Default)]
struct Counting(Cpu, Arc<AtomicUsize>);

impl Backend for Counting {
    fn report(&self) -> &Report {
        self.0.report()
    }

    fn compile(&self, module: percell_core::ir::Module) -> percell::Result<Box<dyn Program>> {
        self.1.fetch_add(1, Relaxed);
        self.0.compile(module)
    }
}

fn counting() -> (Device, Arc<AtomicUsize>) {
    let backend = Counting::default();
    let compilations = backend.1.clone();
    (Device::with_backend(backend), compilations)
}

#[test]
fn a_constant_that_keeps_changing_stops_compiling_and_changes_no_bit() {
    let ((counted, compilations), plain) = (counting(), Device::open("cpu").unwrap());
    let source = "function () { const { t } = this.constants; return Math.sin(this.thread.x * (t / 3 + 0.1)) / t; }";
    let build =
        |device: &Device, t| device.kernel(source).constant("t", t).output([9]).build().unwrap();
    let mut kernel = build(&counted, 1.0);
    for t in (1..500).map(|it| f64::from(it) * 0.37) {
        kernel.set_constant("t", t).unwrap();
        let [changed, fresh] =
            [&kernel, &build(&plain, t)].map(|it| it.run(()).unwrap().to_vec().unwrap());
        assert_eq!(changed, fresh);
    }
    assert!(compilations.load(Relaxed) < 12, "{compilations:?}");
}

#[test]
fn a_kernel_on_fractions_has_one_program_whatever_its_scalars_are() {
    let (device, compilations) = counting();
    let kernel = device.kernel("function (a, k) { return a[this.thread.x] * k + 1; }");
    let kernel = kernel.build().unwrap();
    for k in [0.0, 1.0, -3.0, 0.25, 1000.0, 4194304.0] {
        let got = kernel.run((&[0.5f32, 2.0], k)).unwrap().to_vec().unwrap();
        assert_eq!(got, [0.5 * k + 1.0, 2.0 * k + 1.0]);
    }
    assert_eq!(compilations.load(Relaxed), 1);
}

#[test]
fn a_feedback_loop_settles_on_a_few_programs() {
    type Step = fn(&[f64], usize) -> f64;
    let loops: [(&str, Step); 4] = [
        ("a[x] + 1", |a, x| a[x] + 1.0),
        ("(a[x] + a[(x + 1) % 4]) % 2", |a, x| (a[x] + a[(x + 1) % 4]) % 2.0),
        ("(a[x] * 48271 + 1) % 2147483647", |a, x| (a[x] * 48271.0 + 1.0) % 2147483647.0),
        ("Math.max(a[x], a[(x + 1) % 4]) + x", |a, x| a[x].max(a[(x + 1) % 4]) + x as f64),
    ];
    for (expression, step) in loops {
        let (device, compilations) = counting();
        let source =
            format!("function (a) {{ const {{ x }} = this.thread; return {expression}; }}");
        let kernel = device.kernel(source).build().unwrap();
        let mut expected = vec![0.0, 1.0, 1.0, 0.0];
        let mut state = device.upload(&expected).unwrap();
        for _ in 0..3000 {
            state = kernel.run((&state,)).unwrap();
            expected = (0..4).map(|x| step(&expected, x)).collect();
        }
        assert_eq!(state.to_vec_f64().unwrap(), expected, "{expression}");
        assert!(compilations.load(Relaxed) <= 8, "{compilations:?} for {expression}");
    }
}
