//! Runs in which an invocation computes several cells, against the reference backend.

use percell::gles::Tier;
use percell::{Array, ErrorKind};

use crate::app::App;
use crate::*;

/// Small whole numbers, none of them 0, so that every sum is exact and every element counts.
fn numbers(count: usize) -> Vec<f32> {
    (0..count).map(|it| (1 + (it * it + 3 * it) % 23) as f32).collect()
}

/// Each reads the matrix `a` and its flat copy `f`, and past their ends.
const BODIES: [&str; 7] = [
    "return a[y][x - 1] + 2 * a[y][x + 1] + 3 * a[y - 1][x] + 5 * a[y + 1][x + 6];",
    "return f[y * w + x + k] + 2 * f[y * w + x + k + 1] + 3 * f[f.length - 1 - x];",
    "let s = 0; for (let i = 0; i < w + k; i++) s += a[y][i] * a[i][x]; return s;",
    "let s = 0; for (let i = 9 + k; i >= -2; i--) s = s + i * f[x + i]; return s;",
    "return [a[x][y], f[4 * x + 1] + f[4 * x + 2], f[(x * x) % 7]];",
    "let s = 0; if (x % 3 !== y % 2) for (let i = 0; i <= x; i++) s += a[y][i]; return s;",
    "this.color(a[y][x] / 255, f[x + 1] / 255, y / 255);",
];

fn kernel_of(body: &str) -> String {
    format!("function (a, f, w, k) {{ const {{ x, y }} = this.thread; {body} }}")
}

fn read(buffer: percell::Result<percell::Buffer>, is_picture: bool) -> Vec<f32> {
    match buffer.unwrap() {
        it if is_picture => it.to_pixels().unwrap().into_iter().map(f32::from).collect(),
        it => it.to_vec().unwrap(),
    }
}

#[test]
fn every_tail_and_every_alignment_gives_the_references_cells() {
    let cpu = Device::open("cpu").unwrap();
    for options in tiled_options() {
        let app = App::new();
        let device = app.adopt(&options).unwrap();
        for body in BODIES {
            for size @ [w, h] in [[8, 4], [9, 7], [10, 6], [11, 5], [3, 8]] {
                let (source, floats) = (kernel_of(body), numbers(w * h));
                let kernels =
                    [&cpu, &*device].map(|it| it.kernel(&source).output(size).build().unwrap());
                for k in -1..3 {
                    let [expected, got] = kernels.each_ref().map(|it| {
                        let result = it.run((Array::new(&floats, [h, w]), &floats, w as i32, k));
                        read(result, body.contains("color"))
                    });
                    assert_eq!(got, expected, "{body} at {size:?}, {k} on {}", label(&device));
                }
            }
        }
        validator::check(layer::with(|it| it.seen.shaders.clone())).unwrap();
    }
}

#[test]
fn quads_hold_every_type_of_element() {
    let source = "function (a, b, c, d) { const x = this.thread.x;
        return a[x + 1] + b[1][x - 1] + (c[x] >>> 24) + d[x + a[2]]; }";
    for device in tiled_options().iter().map(open) {
        for n in [20, 23] {
            let bytes: Vec<u8> = (0..n).map(|it| it as u8).collect();
            let shorts: Vec<i16> = (0..2 * n).map(|it| -300 * it as i16).collect();
            let words: Vec<u32> = (0..n).map(|it| (200 + it as u32) << 24).collect();
            let doubles: Vec<f64> = (0..n).map(|it| it as f64 / 4.0).collect();
            let got =
                values!(device, [n], source, &bytes, Array::new(&shorts, [2, n]), &words, &doubles);
            assert_cells(&device, &got.unwrap(), n, |x| {
                let a = if x + 1 < n { x + 1 } else { 0 };
                let b = if x > 0 { 300 * (n + x - 1) } else { 0 };
                let d = if x + 2 < n { x + 2 } else { 0 };
                (a + 200 + x) as f32 - b as f32 + d as f32 / 4.0
            });
        }
    }
}

#[test]
fn large_runs_take_tiles_by_themselves_and_small_ones_do_not() {
    let source = "function (a) { const { x, y } = this.thread; return a[y][x] + a[y][x + 1]; }";
    for device in [Tier::Gles3, Tier::Gles31].map(options).iter().map(open) {
        for (size @ [w, h], is_tiled) in
            [([1001, 301], true), ([1000, 300], true), ([40, 30], false)]
        {
            let floats = numbers(w * h);
            let kernel = device.kernel(source).output(size).build().unwrap();
            let got = kernel.run((Array::new(&floats, [h, w]),)).unwrap().to_vec().unwrap();
            let right = |at: usize| if at % w < w - 1 { floats[at + 1] } else { 0.0 };
            assert_cells(&device, &got, w * h, |at| floats[at] + right(at));
            let code = kernel.code((Array::new(&floats, [h, w]),)).unwrap().unwrap();
            assert_eq!(code.contains("ivec3 tile"), is_tiled, "{code}");
        }
    }
}

#[test]
fn a_fault_names_its_own_cell_of_a_tile() {
    let source = "function (u, v) { let n = 0;
        while (n < (this.thread.x === u && this.thread.y === v ? 99 : 3)) n += 0.5; return n; }";
    for device in tiled_options().iter().map(open) {
        let kernel = device.kernel(source).output([7, 6]).loop_limit(50).build().unwrap();
        for (u, v) in (0..8).flat_map(|u| (2..8).map(move |v| (u, v))) {
            match kernel.run((u, v)).and_then(|it| it.to_vec()) {
                Ok(cells) => assert!((u == 7 || v >= 6) && cells == [3.0; 42], "{u}, {v}"),
                Err(error) => {
                    assert!(u < 7 && v < 6 && error.kind() == ErrorKind::LoopLimit, "{error}");
                    assert!(error.message().contains(&format!("({u}, {v}, 0)")), "{error}");
                }
            }
        }
    }
}

/// llvmpipe allows an invocation 65,535 iterations, however many cells it has.
#[test]
fn a_tile_spends_no_more_of_a_drivers_iterations_than_a_cell() {
    let loops = [
        "for (let i = 0; i < n; i++) s += one;",
        "for (let i = 0; i < n - this.thread.x; i++) s += one; s += this.thread.x;",
        "while (s < n) s += one;",
        "for (let i = 0; i < n; i++) s += one + a[i + 9];",
    ];
    for device in tiled_options().iter().map(open) {
        for loops in loops {
            let source = format!(
                "function (n, a) {{ let s = 0; const one = a[this.thread.x]; {loops} return s; }}"
            );
            let got = values!(device, [8, 4], &source, 60_000, &[1.0f32; 8]).unwrap();
            assert_eq!(got, [60_000.0; 32], "{loops} on {}", label(&device));
        }
    }
}

const PRODUCT: &str = "function (a, b) {
    let sum = 0;
    for (let i = 0; i < b.length; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
    return sum;
}";

#[test]
fn a_plain_product_of_matrices_takes_the_fast_shape() {
    let (side, inner) = (512, 32);
    let floats = numbers(side * inner);
    let matrices = || (Array::new(&floats, [side, inner]), Array::new(&floats, [inner, side]));
    for tier in [Tier::Gles3, Tier::Gles31] {
        let device = open(&options(tier));
        let kernel = device.kernel(PRODUCT).output([side, side]).build().unwrap();
        let got = kernel.run(matrices()).unwrap().to_vec().unwrap();
        assert_cells(&device, &got, side * side, |at| {
            (0..inner).map(|i| floats[at / side * inner + i] * floats[i * side + at % side]).sum()
        });
        let name = format!("product.{}", tier.name());
        insta::assert_snapshot!(name, kernel.code(matrices()).unwrap().unwrap());
    }
}
