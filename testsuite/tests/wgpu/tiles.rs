//! Runs in which an invocation computes several cells, and loads four elements at once.

use percell::Array;

use crate::*;

#[test]
fn every_tail_and_every_alignment_gives_the_references_cells() {
    let bodies = [
        "return a[y][x - 1] + 2 * a[y][x + 1] + 3 * a[y - 1][x] + 5 * a[y + 1][x + 6];",
        "let s = 0; for (let i = 0; i < w + k; i++) s += a[y][i] * a[i][x]; return s;",
        "return [a[y][x] + a[x][y], b[y][x - 4] + b[y][x + k], c[y][x] - c[y][x + 4]];",
        "this.color(a[y][x] / 255, b[y][x] / 255, y / 255);",
    ];
    let (cpu, device) = (Device::open("cpu").unwrap(), open(Options::default().tiles(true)));
    for body in bodies {
        let source =
            format!("function (a, b, c, w, k) {{ const {{ x, y }} = this.thread; {body} }}");
        for size @ [w, h] in [[8, 4], [12, 7], [9, 6], [3, 1]] {
            let signed: Vec<i8> =
                (0..w * h).map(|it| ((it * it + 3 * it) % 23) as i8 - 30).collect();
            let floats: Vec<f32> = signed.iter().map(|&it| -f32::from(it)).collect();
            let shorts: Vec<u16> = signed.iter().map(|&it| it as u16).collect();
            for k in [-1, 2] {
                let [expected, got] = [&cpu, &*device].map(|it| {
                    let arrays = (
                        Array::new(&floats, [h, w]),
                        Array::new(&signed, [h, w]),
                        Array::new(&shorts, [h, w]),
                    );
                    values(it, &size, &source, (arrays.0, arrays.1, arrays.2, w as i32, k)).unwrap()
                });
                assert_eq!(got, expected, "{body} at {size:?}, {k}");
            }
        }
    }
}

#[test]
fn a_large_product_of_matrices_loads_quads_by_itself() {
    let source = "function (a, b) {
        let sum = 0;
        for (let i = 0; i < b.length; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
        return sum;
    }";
    let (device, inner) = (plain(), 32);
    for (side, has_quads) in [(512, true), (8, false)] {
        let floats: Vec<f32> = (0..side * inner).map(|it| (it % 13) as f32).collect();
        let matrices = || (Array::new(&floats, [side, inner]), Array::new(&floats, [inner, side]));
        let kernel = device.kernel(source).output([side, side]).build().unwrap();
        assert_cells(&kernel.run(matrices()).unwrap().to_vec().unwrap(), side * side, |at| {
            (0..inner).map(|i| floats[at / side * inner + i] * floats[i * side + at % side]).sum()
        });
        let code = kernel.code(matrices()).unwrap().unwrap();
        assert_eq!(code.contains("array<vec4<u32>>"), has_quads, "{code}");
    }
}
