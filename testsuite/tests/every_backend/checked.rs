//! Checked mode: `cpu` and `auto` have it, and the others refuse.

use percell::{Device, Error, ErrorKind, KernelBuilder, Precision};

const LIST: [f32; 4] = [1.0, 2.0, 3.0, 4.0];
const MATRIX: [[f32; 5]; 3] = [[1.0; 5], [2.0; 5], [3.0; 5]];

/// A kernel of six cells whose `body` starts on line 3, with `x`, the list `a` and the matrix `m`.
fn kernel(device: &Device, body: &str) -> KernelBuilder {
    device.kernel(format!("function (a, m) {{\nconst x = this.thread.x;\n{body}\n}}")).output([6])
}

fn run(kernel: KernelBuilder) -> Result<Vec<f32>, Error> {
    kernel.build()?.run((&LIST, &MATRIX))?.to_vec()
}

/// The kernel, checked, in each precision with the passes on and off.
fn variants(body: &str) -> impl Iterator<Item = KernelBuilder> {
    let device = Device::open("cpu").unwrap();
    let settings = [Precision::Single, Precision::Double].map(|it| [(it, false), (it, true)]);
    settings.into_iter().flatten().map(move |(precision, optimize)| {
        kernel(&device, body).checked(true).precision(precision).optimize(optimize)
    })
}

/// Each body must fail first in cell `x`, on this line of it, and say these words.
#[track_caller]
fn assert_faults(faults: &[(&str, u32, usize, &str)]) {
    for &(body, x, line, words) in faults {
        run(kernel(&Device::open("cpu").unwrap(), body)).expect("it runs unchecked");
        for kernel in variants(body) {
            let error = run(kernel).expect_err(body);
            assert_eq!(error.kind(), ErrorKind::Check, "{error}");
            assert!(error.message().starts_with(&format!("cell ({x}, 0, 0) ")), "{error}");
            assert!(error.message().contains(words), "{error}");
            assert_eq!(error.location().unwrap().line, 2 + line, "{error}");
        }
    }
}

on_every_backend! {
    fn only_cpu_has_it(device) {
        let (clean, faulty) = (kernel(device, "return x;"), kernel(device, "return a[x];"));
        let [clean, faulty] = [clean, faulty].map(|it| run(it.checked(true)));
        if device.report().backend == "cpu" {
            assert_eq!(clean.unwrap(), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
            assert_eq!(faulty.unwrap_err().kind(), ErrorKind::Check);
            return;
        }
        for error in [clean.unwrap_err(), faulty.unwrap_err()] {
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.message().contains("checked mode"), "{error}");
        }
    }
}

#[test]
fn auto_has_it() {
    let error = run(kernel(&Device::new().unwrap(), "return a[x];").checked(true)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Check);
}

#[test]
fn an_index_outside_its_dimension() {
    assert_faults(&[
        ("return a[x];", 4, 1, "reads out of bounds: the index is 4, but the length is 4"),
        ("return a[2 - x];", 3, 1, "index is -1, but the length is 4"),
        ("return a[x == 2 ? NaN : 0];", 2, 1, "index is NaN"),
        ("return a[1 / (1 - x)];", 1, 1, "index is Infinity"),
        ("return a[x * 4294967296 + 1];", 1, 1, "index is 4294967297"),
        ("return m[0][x];", 5, 1, "index is 5, but the length is 5"),
        ("return m[x][0];", 3, 1, "row that is out of bounds: its index is 3, but the length is 3"),
        ("const row = m[x];\nreturn row.length;", 3, 2, "its index is 3"),
        ("const row = x & 1 ? a : m[0];\nreturn row[4];", 1, 2, "length is 4"),
        ("return [1, 2, 3][x];", 3, 1, "index is 3, but the length is 3"),
        ("return [1, 2, 3, 4, 5][x];", 5, 1, "index is 5, but the length is 5"),
        ("return [[1], [2]][x][0];", 2, 1, "length is 2"),
        ("const v = [1, 2];\nreturn v.z;", 0, 2, "index is 2"),
        ("const [p, q, r] = [1, x];\nreturn p;", 0, 1, "index is 2"),
        ("const t = [0, 0];\nt[x] = 1;\nreturn 0;", 2, 2, "writes out of bounds: the index is 2"),
        ("const t = new Int32Array(5);\nt[x] = 1;\nreturn t[0];", 5, 2, "writes out of bounds"),
        ("const at = i => a[i];\nreturn at(0) + at(x);", 4, 1, "index is 4"),
    ]);
}

#[test]
fn a_fractional_index() {
    assert_faults(&[
        ("return a[x / 2];", 1, 1, "fractional index 0.5"),
        ("return a[x * 0.25];", 1, 1, "fractional index 0.25"),
        ("return a[a[0] - x * 1.5];", 1, 1, "fractional index -0.5"),
        ("return m[x / 4] ? 1 : 0;", 1, 1, "fractional index 0.25"),
        ("const t = [0, 0];\nt[0.5] = 1;\nreturn 0;", 0, 2, "fractional index 0.5"),
        ("return a[(16777216 + x) / 16777216];", 1, 1, "fractional index 1.00000005"),
    ]);
}

#[test]
fn an_index_that_is_no_number() {
    assert_faults(&[
        ("return a[x > 2];", 0, 1, "a boolean or `null` as an index"),
        ("return m[x == 3 || 0][0];", 3, 1, "a boolean or `null` as an index"),
        ("const t = [0, 0];\nt[x == 2 ? null : 1] = 1;\nreturn 0;", 2, 2, "`null` as an index"),
    ]);
}

#[test]
fn a_row_as_a_number() {
    assert_faults(&[
        ("return m[0] * 2;", 0, 1, "row of an array as a number"),
        ("if (x < 2) return 0;\nreturn m[1];", 2, 2, "row of an array as a number"),
        ("const v = x == 3 ? m[0] : 1;\nreturn v + 1;", 3, 2, "row of an array as a number"),
    ]);
}

#[test]
fn no_return_and_unassigned_variables() {
    assert_faults(&[
        ("if (x < 2) return 1;", 2, 2, "returns no value"),
        ("if (x == 1) return;\nreturn 1;", 1, 1, "returns no value"),
        ("if (x != 4) return [1, 2];", 4, 2, "returns no value"),
        ("let v;\nif (x < 3) v = 1;\nreturn v;", 3, 3, "returns no value"),
        ("let sum;\nfor (let i = 0; i < x; i++) sum += i;\nreturn 0;", 1, 2, "`undefined`"),
        ("const f = i => { if (i < 5) return i; };\nreturn f(x) * 2;", 5, 2, "`undefined`"),
        ("const t = new Array(8);\nt[0] = 1;\nreturn t[x] + 1;", 1, 3, "`undefined`"),
        ("let v;\nif (x != 2) v = [1, 2];\nv[0] = 5;\nreturn 0;", 2, 3, "`undefined`"),
        ("let v;\nif (x != 2) v = { n: 1 };\nconst n = v.n;\nreturn 0;", 2, 3, "`undefined`"),
        ("let v;\nif (x < 1) v = 0;\nreturn v === 0;", 1, 3, "`undefined`"),
        ("const { n = 1 } = x == 2 ? null : { n: 5 };\nreturn n;", 2, 1, "`null`"),
        ("const t = x == 3 ? 7 : [1];\nt[0] = 2;\nreturn 0;", 3, 2, "a number"),
        ("const f = x == 4 ? 7 : () => 1;\nf();\nreturn 0;", 4, 2, "a number"),
    ]);
}

#[test]
fn no_pass_drops_merges_or_moves_a_check() {
    assert_faults(&[
        ("const unused = a[x];\nreturn 1;", 4, 1, "index is 4"),
        ("return a[x] * 0 & 0;", 4, 1, "index is 4"),
        ("let s = 0;\nif (x == 5) s = a[x];\nreturn s + (x == 4 ? a[x] : 0);", 4, 3, "index is 4"),
        ("let s = 0;\nfor (let i = 2; i < x; i++)\ns += a[9];\nreturn s;", 3, 3, "index is 9"),
        ("let s = 0;\nfor (let i = 0; i < 9; i++)\ns += a[i];\nreturn s;", 0, 3, "index is 4"),
        ("const p = m[0][x + 5];\nconst q = a[x + 5];\nreturn q + p;", 0, 1, "length is 5"),
    ]);
}

#[test]
fn what_a_cell_does_not_do_is_no_fault() {
    for body in [
        "if (x < a.length) return a[x]; return -1;",
        "return x < 4 ? a[x] : -1;",
        "return x < 4 && a[x] > 1;",
        "return x >= 4 || a[x];",
        "if (x > 9) return a[-1] + m[0]; return 1;",
        "return x % 2 == 0 ? a[x / 2] : a[Math.floor(x / 2)] + a[x / 2 | 0];",
        "return m[x] ? m[x][0] : -1;",
        "const row = m[x]; return row === undefined ? -1 : row[4];",
        "const row = x < 4 ? a : m[0]; return row[x < 4 ? x : 4];",
        "let s = 0; for (let i = 6; i < x; i++) s += a[99]; return s;",
        "let s = 0; for (let i = 0; i < 9; i++) { if (i == 4) break; s += a[i]; } return s;",
        "const [p, q, r = 7] = [1, x]; const [, , , , e = 8] = a; return p + q + r + e;",
        "let v; if (x < 3) v = x; return v === undefined ? -1 : v;",
        "let v; if (x < 3) v = x; return (v ?? 5) + (v || 6) + (v === 2) + null;",
        "const t = new Float32Array(8), u = new Int8Array(2); return t[x] + u[1];",
        "const t = new Array(8).fill(1); t[x] += 1; return t[2];",
        "const note = () => {}; note(); return a[-0];",
        "switch (x) { case 0: return a[0]; case 9: return a[9]; default: return 2; }",
    ] {
        let unchecked = run(kernel(&Device::open("cpu").unwrap(), body)).unwrap();
        for kernel in variants(body) {
            assert_eq!(run(kernel).unwrap_or_else(|it| panic!("{it}")), unchecked, "{body}");
        }
    }
}

/// The group `defined` is about the departures from JavaScript, and so are three other cases.
#[test]
fn the_conformance_cases_pass_unless_they_depart() {
    let departing = [
        "index-that-wraps-to-an-element",
        "nan-index-reads-zero",
        "signed-test-beside-a-read-out-of-range",
        "return-before-a-line-end",
    ];
    let device = Device::open("cpu").unwrap();
    let cases = percell_testsuite::cases().iter().filter(|it| !it.name.starts_with("defined/"));
    percell_testsuite::assert_all(cases, |case| {
        let outcome = case.run(case.kernel(&device).checked(true));
        if !departing.iter().any(|it| case.name.ends_with(it)) {
            return case.judge(&outcome);
        }
        let reported = outcome.is_err_and(|it| it.kind() == ErrorKind::Check);
        reported.then_some(()).ok_or("it was not reported".into())
    });
}

#[test]
fn a_picture_and_an_uncalled_sub_kernel_need_no_return() {
    let device = Device::open("cpu").unwrap();
    let draw = "function () { if (this.thread.x == 0) return; this.color(1, 1, 1); }";
    let drawn = device.kernel(draw).checked(true).output([2, 1]).build().unwrap().run(()).unwrap();
    assert_eq!(drawn.to_pixels().unwrap(), [0, 0, 0, 0, 255, 255, 255, 255]);

    let map = |helper: &str| {
        let kernel =
            device.kernel("function () { if (this.thread.x) f(this.thread.x); return 1; }");
        kernel.function(helper).map("f").checked(true).output([3]).build().unwrap().run_map(())
    };
    let outputs = map("function f(x) { return x * 2; }").unwrap();
    assert_eq!(outputs.get("f").unwrap().to_vec().unwrap(), [0.0, 2.0, 4.0]);
    let error = map("function f(x) { if (x < 2) return x; }").unwrap_err();
    assert!(error.message().starts_with("cell (2, 0, 0) returns no value"), "{error}");
}

/// The cells before the first fault are slow, so another thread finds a later one first.
#[test]
fn the_first_cell_in_the_whole_output_is_named() {
    let source = "function (a) {
        const i = this.thread.y * 64 + this.thread.x;
        let s = 0;
        for (let k = i; k < 1000; k++) s += a[0];
        return s + a[i < 1000 ? 0 : i];
    }";
    let device = Device::open("cpu").unwrap();
    let kernel = device.kernel(source).checked(true).output([64, 64]).build().unwrap();
    let error = kernel.run((&LIST,)).unwrap_err();
    assert!(error.message().starts_with("cell (40, 15, 0) "), "{error}");
    let error = kernel.region([8, 20], [4, 4]).run((&LIST,)).unwrap_err();
    assert!(error.message().starts_with("cell (8, 20, 0) "), "{error}");
}
