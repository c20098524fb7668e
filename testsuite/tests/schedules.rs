//! `simd`'s schedules, on the kernels that each is for. `cpu` is the reference, bit for bit.

use std::cell::RefCell;
use std::rc::Rc;

use percell::{Argument, Device, ErrorKind, KernelBuilder, Precision};
use percell_backend_simd::{Eagerness, ScheduleKind, Simd};
use percell_core::ir::Module;
use percell_core::passes::{PassObserver, set_observer};

#[derive(Default)]
struct Passes(RefCell<Vec<&'static str>>);

impl PassObserver for Passes {
    fn after(&self, pass: &'static str, _: &Module) {
        self.0.borrow_mut().push(pass);
    }
}

/// What `work` gives, and whether it ran the pass that makes a schedule.
fn watched<T>(kind: ScheduleKind, work: impl FnOnce() -> T) -> (T, bool) {
    let passes = Rc::new(Passes::default());
    set_observer(Some(passes.clone()));
    let made = work();
    set_observer(None);
    let pass = match kind {
        ScheduleKind::Reshaped => "delinearize",
        ScheduleKind::Split => "split-reduction",
        ScheduleKind::Packed => "pack-operands",
        _ => "list-cells",
    };
    (made, passes.0.borrow().contains(&pass))
}

fn forcing(kind: ScheduleKind) -> Vec<Device> {
    let backends = Simd::generating_on_every_instruction_set(Eagerness::Forcing(kind));
    assert!(!backends.is_empty(), "these tests need generated code");
    backends.into_iter().map(Device::with_backend).collect()
}

/// Eighths from -4 to 4, with many ties and both zeros.
fn eighths(count: usize) -> Vec<f32> {
    let number = |at: usize| ((at * at / 3 + at * 29) % 65) as f32 / 8.0 - 4.0;
    (0..count).map(|at| if at % 2 == 0 { number(at) } else { -number(at) }).collect()
}

fn bits(kernel: KernelBuilder, arguments: &[Argument<'_>]) -> Vec<u64> {
    let result = kernel.build().unwrap().run(arguments).unwrap();
    result.to_vec_f64().unwrap().into_iter().map(f64::to_bits).collect()
}

/// Checks a kernel of `a` and `n` on a schedule, and that the schedule takes it only if it `applies`.
#[track_caller]
fn check(kind: ScheduleKind, applies: bool, body: &str, output: &[usize], a: &[f32], n: usize) {
    let arguments = [a.into(), (n as f64).into()];
    for precision in [Precision::Single, Precision::Double] {
        let source = format!("function (a, n) {{ const {{ x, y, z }} = this.thread; {body} }}");
        let kernel =
            |device: &Device| device.kernel(&source).output(output).precision(precision).seed(1);
        let expected = bits(kernel(&Device::open("cpu").unwrap()), &arguments);
        for device in forcing(kind) {
            let (found, applied) = watched(kind, || bits(kernel(&device), &arguments));
            assert!(found == expected, "{body} at {output:?}, n = {n}, {precision:?}");
            assert!(
                applied == applies || precision == Precision::Double,
                "it applied: {applied}, to {body}"
            );
        }
    }
}

#[test]
fn a_flat_output_gets_its_rows() {
    for body in [
        "const c = x % n, r = Math.floor(x / n); return [c, r, a[r * n + Math.max(c - 1, 0)]];",
        "const r = (x / n) | 0, c = x - r * n; return a[(r + 1) * n + c] + c;",
        "const c = x % n; return [(x - c) / n, Math.random()];",
        "return [x % n, Math.floor(x / n) % 3, Math.floor(x / (n * 3)), x % (n * 3)];",
        "const p = Math.floor(x / 3); return [x % 3, p % n, Math.floor(p / n), (x + 5) % n];",
        "return [x & 7, x >> 3, (x >> 1) & 3, (x - 20) >> 3];",
    ] {
        for n in [8, 36] {
            check(ScheduleKind::Reshaped, true, body, &[n * 12], &eighths(n * 12), n);
        }
    }
    check(ScheduleKind::Reshaped, false, "return x % n;", &[100], &[0.5], 36);
}

#[test]
fn a_reduction_is_split() {
    for (start, step) in [
        ("0", "if (v > 0.5) s++;"),
        ("7", "s -= (i * 7 + x) % 1000003;"),
        ("1", "s = (s ^ Math.imul(i + y, 40503)) | 0;"),
        ("-Infinity", "s = Math.max(s, v * v - i / n);"),
        ("9.5", "s = Math.min(s, Math.abs(v) * 0);"),
        ("-Infinity", "if (v > s) { s = v; t = i; }"),
        ("-Infinity", "if (v >= s) { s = v; t = i; }"),
        ("0.5", "if (v * 0 < s) { s = v * 0; t = i + z; }"),
        ("99.5", "if (v > s) { s = v; t = i; }"),
        ("0", "for (let j = 0; j < 20; j++) if (a[j] < v) s += 2;"),
    ] {
        let body = format!(
            "let s = {start}, t = -1; for (let i = 0; i < n; i++) {{ const v = a[i + x + 2 * y]; {step} }} return [s, t];"
        );
        for (output, n) in [(&[1][..], 5003), (&[3, 2, 2], 1100), (&[20], 33)] {
            check(ScheduleKind::Split, true, &body, output, &eighths(n + 9), n);
        }
    }
}

#[test]
fn a_split_keeps_nan_where_the_loop_would() {
    let mut a = eighths(2000);
    a[1500] = f32::NAN;
    let body = "let m = -9.5, b = -9.5; for (let i = 0; i < n; i++) { m = Math.max(m, a[i]); if (a[i] > b) b = a[i]; } return [m, b];";
    check(ScheduleKind::Split, true, body, &[1], &a, 2000);
}

#[test]
fn a_loop_whose_order_matters_is_not_split() {
    for step in [
        "s += a[i] / 3;",
        "s = (s * 31 + i) | 0;",
        "s = i - s;",
        "s = (s + s + i) | 0;",
        "s += i & 3; t = (t + s) | 0;",
        "if (s < 500) s += i & 3;",
        "s = a[i] > 0 ? s + 1 : 0;",
        "s = Math.max(s + 1, i & 63);",
        "if (a[i] > s) { s = a[i]; t++; }",
        "if (a[i] > s) s = a[i] + 0.25;",
        "if (a[i] > 1) t = i;",
    ] {
        let body =
            format!("let s = 0, t = 0; for (let i = 0; i < n; i++) {{ {step} }} return [s, t];");
        check(ScheduleKind::Split, false, &body, &[2], &eighths(3000), 3000);
    }
}

#[test]
fn under_fast_math_a_long_sum_is_split_and_does_not_drift() {
    let (a, source) = (
        vec![0.1f32; 3_000_017],
        "a => { let s = 5.5; for (let i = 0; i < a.length; i++) s += a[i] * 3; return s; }",
    );
    let exact = 5.5 + f64::from(0.1f32) * 3.0 * a.len() as f64;
    for device in forcing(ScheduleKind::Split) {
        let kernel = device.kernel(source).output([1]).fast_math(true);
        let (sum, applied) =
            watched(ScheduleKind::Split, || f64::from_bits(bits(kernel, &[a[..].into()])[0]));
        assert!(applied && (sum / exact - 1.0).abs() < 1e-4, "{sum} is not {exact}");
    }
}

#[test]
fn what_all_rows_read_is_packed() {
    for (applies, term) in [
        (true, "a[y * n + i] * a[i * 40 + x]"),
        (true, "Math.abs(a[x * n + i] - a[y * n + i + z]) + a[(x + 7 * i) % 50 - 3]"),
        (true, "a[Math.abs(a[x + i] * 8)] * y"),
        (false, "a[x + y + i] * a[i]"),
    ] {
        let body = format!("let s = 0; for (let i = 0; i < n; i++) s += {term}; return s;");
        for output in [&[40, 9][..], &[17, 5, 2], &[3, 3]] {
            check(ScheduleKind::Packed, applies, &body, output, &eighths(1500), 37);
        }
    }
}

#[test]
fn stragglers_start_again() {
    for body in [
        "const p = x + 50 * y + 2; for (let d = 2; d * d <= p; d++) if (p % d === 0) return d; return 0;",
        "let v = x + z + 1, c = 0; while (v !== 1) { v = v % 2 ? 3 * v + 1 : v / 2; c++; } return [c, x, 0.5];",
        "let s = 0; for (let i = 0; i < x % 37; i++) for (let j = 0; j <= y; j++) s += a[i + j] * Math.random(); return s;",
        "let v = 2 ** 40 + x; for (let i = 0; i < (x & 31); i++) v += i; return v;",
    ] {
        for output in [&[300][..], &[50, 4, 3], &[3, 2]] {
            check(ScheduleKind::Compacted, true, body, output, &eighths(50), 0);
        }
    }
}

#[test]
fn every_schedule_names_the_cell_that_fails() {
    let source = "function () { const x = this.thread.x; let i = 0; while (x % 20 === 7 && (x / 20 | 0) === 3 && i >= 0) i = (i + 1) & 7; return i; }";
    for device in ScheduleKind::ALL.into_iter().flat_map(forcing) {
        let error = device
            .kernel(source)
            .output([100])
            .loop_limit(1000)
            .build()
            .unwrap()
            .run(())
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LoopLimit);
        assert!(error.message().contains("cell (67, 0, 0)"), "{error}");
    }
}

/// The launches of a race take different schedules, and one that is sampled is large enough for that.
#[test]
fn every_launch_of_a_race_gives_the_same_result() {
    let source = "function () { const n = this.thread.x + 2; for (let d = 2; d * d <= n; d++) if (n % d === 0) return 0; return 1; }";
    let is_prime = |n: u32| (2..).take_while(|d| d * d <= n).all(|d| !n.is_multiple_of(d));
    let expected: Vec<f32> = (2..200_002).map(|n| f32::from(is_prime(n))).collect();
    let kernel =
        Device::open("simd").unwrap().kernel(source).output([expected.len()]).build().unwrap();
    let ((), applied) = watched(ScheduleKind::Compacted, || {
        (0..8).for_each(|_| assert!(kernel.run(()).unwrap().to_vec().unwrap() == expected));
    });
    assert!(applied);
}

#[test]
fn a_race_with_the_portable_tier_gives_the_references_doubles() {
    let source =
        "function (t) { return Math.sin(this.thread.x * t) * Math.exp(-t * this.thread.y); }";
    let [reference, raced] = ["cpu", "simd"].map(|name| {
        let builder = Device::open(name).unwrap().kernel(source).output([301, 200]);
        builder.precision(percell::Precision::Double).build().unwrap()
    });
    for t in (1..9).map(|it| f64::from(it) / 70.0) {
        let [expected, got] =
            [&reference, &raced].map(|it| it.run((t,)).unwrap().to_vec_f64().unwrap());
        assert!(got == expected, "at {t}");
    }
}
