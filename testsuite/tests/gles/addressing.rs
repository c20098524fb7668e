//! Every element is read from its own place, and every cell written to its own, at any size.

use glow::*;
use percell::gles::Tier;
use percell::{Array, ErrorKind};

use crate::app::App;
use crate::*;

/// A different normal float for each index.
fn unique(index: usize) -> f32 {
    f32::from_bits(0x3000_0000 + index as u32)
}

fn uniques(count: usize) -> Vec<f32> {
    (0..count).map(unique).collect()
}

fn reads_eighteen_million_elements(device: &Device) {
    const SHAPE: [usize; 2] = [900, 20_011];
    let count = SHAPE[0] * SHAPE[1];
    let floats = uniques(count);
    let reverse = "function (a) { return a[a.length - 1 - this.thread.x]; }";
    let got = values!(device, [count], reverse, &floats).unwrap();
    assert_cells(device, &got, count, |at| unique(count - 1 - at));

    // Rows that are longer than any texture, and a border of indices that are outside.
    let shift = "function (a) { return a[this.thread.y + 1][this.thread.x - 1]; }";
    let got = values!(device, [SHAPE[1], SHAPE[0]], shift, Array::new(&floats, SHAPE)).unwrap();
    assert_cells(device, &got, count, |at| match at + SHAPE[1] {
        from if from >= count || at % SHAPE[1] == 0 => 0.0,
        from => unique(from - 1),
    });
}

#[test]
fn eighteen_million_elements_on_gles2() {
    reads_eighteen_million_elements(&open(&options(Tier::Gles2).packed(true)));
}

#[test]
fn eighteen_million_elements_on_gles3() {
    reads_eighteen_million_elements(&open(&options(Tier::Gles3)));
}

#[test]
fn eighteen_million_elements_on_gles31() {
    reads_eighteen_million_elements(&open(&options(Tier::Gles31)));
}

#[test]
fn eighteen_million_elements_in_textures_of_2048() {
    for tier in [Tier::Gles2, Tier::Gles3] {
        let app = App::new();
        layer::with(|it| it.faults.limits = vec![(MAX_TEXTURE_SIZE, 2048)]);
        let device = app.adopt(&options(tier)).unwrap();
        assert_eq!(detail(&device, "texture size"), "2048");
        reads_eighteen_million_elements(&device);
    }
}

/// Limits so tight that small arrays take every path that large ones do.
fn cramped() -> Vec<(u32, i32)> {
    vec![(MAX_TEXTURE_SIZE, 128), (MAX_SHADER_STORAGE_BLOCK_SIZE, 128 * 128 * 16)]
}

#[test]
fn awkward_shapes_go_through_a_chain_of_kernels() {
    let spread =
        "function (a) { const { x, y, z } = this.thread; return [a[z][y][x], x + 1000 * z, y]; }";
    let gather = "function (v) { const [a, xz, y] = v[this.thread.z][this.thread.y][this.thread.x];
        return xz === this.thread.x + 1000 * this.thread.z && y === this.thread.y ? a : -1; }";
    let sizes = [
        [1, 1, 2],
        [41, 7, 3],
        [1, 300, 5],
        [1031, 1, 2],
        [127, 129, 2],
        [3, 5, 1400],
        [5003, 3, 2],
    ];
    for limits in [Vec::new(), cramped()] {
        for options in all_options() {
            let app = App::new();
            layer::with(|it| it.faults.limits = limits.clone());
            let device = app.adopt(&options).unwrap();
            for size @ [x, y, z] in sizes {
                println!("{size:?} under {limits:?}");
                let floats = uniques(x * y * z);
                let vectors = run!(device, size, spread, Array::new(&floats, [z, y, x])).unwrap();
                assert_cells(
                    &device,
                    &values!(device, size, gather, &vectors).unwrap(),
                    floats.len(),
                    unique,
                );
            }
            validator::check(layer::with(|it| it.seen.shaders.clone())).unwrap();
        }
    }
}

#[test]
fn more_arrays_than_texture_units_or_storage_blocks() {
    let source = "function (a, b, c, d, e, f, g) { const x = this.thread.x;
        const primes = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, Infinity];
        return [a[x] + b[x] + c[x] + primes[x % 3], (d[x] & 255) + (e[x] >>> 24), f[1][x] + g[x]]; }";
    let n = 700;
    let bytes: Vec<u8> = (0..n).map(|it| it as u8).collect();
    let shorts: Vec<i16> = (0..n).map(|it| -(it as i16)).collect();
    let ints: Vec<i32> = (0..n).map(|it| i32::MIN + it as i32).collect();
    let words: Vec<u32> = (0..n).map(|it| (it as u32) << 22).collect();
    let doubles: Vec<f64> = (0..2 * n).map(|it| it as f64).collect();
    for units in [1, 3] {
        for options in all_options() {
            let app = App::new();
            let limits =
                vec![(MAX_TEXTURE_IMAGE_UNITS, units), (MAX_COMPUTE_SHADER_STORAGE_BLOCKS, 4)];
            layer::with(|it| it.faults.limits = limits);
            let device = app.adopt(&options).unwrap();
            let resident = run!(device, [n], "function () { return this.thread.x / 2; }").unwrap();
            let matrix = Array::new(&doubles, [2, n]);
            let got = values!(
                device,
                [n],
                source,
                &ramp(n),
                &bytes,
                &shorts,
                &ints,
                &words,
                matrix,
                &resident
            );
            assert_cells(&device, &got.unwrap(), 3 * n, |at| match (at / 3, at % 3) {
                (x, 0) => (x % 256 + [2, 3, 5][x % 3]) as f32,
                (x, 1) => (x % 256 + x / 4) as f32,
                (x, _) => (n + x) as f32 + x as f32 / 2.0,
            });
            validator::check(layer::with(|it| it.seen.shaders.clone())).unwrap();
        }
    }
}

#[test]
fn what_cannot_fit_is_an_error_that_gives_the_limits() {
    for tier in TIERS {
        let app = App::new();
        layer::with(|it| {
            it.faults.limits = [cramped(), vec![(MAX_TEXTURE_IMAGE_UNITS, 8)]].concat()
        });
        let device = app.adopt(&options(tier)).unwrap();
        let last = "function (a) { return a[a.length - 1]; }";
        let fits = 8 * 128 * 128;
        assert_eq!(values!(device, [1], last, &ramp(fits)).unwrap(), [(fits - 1) as f32]);
        let error = values!(device, [1], last, &ramp(fits + 1)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
        assert!(error.message().contains("128 x 128"), "{error}");
    }
}

#[test]
fn bounds_checks_return_when_a_launch_needs_them() {
    let source = "function (a, k) { return a[this.thread.x + k]; }";
    let n = 100_000;
    for device in TIERS.map(options).iter().map(open) {
        let kernel = device.kernel(source).output([n]).build().unwrap();
        for (length, k) in [(n, 0), (n, 1), (n + 1, 1), (n - 1, 0), (n, -1), (0, 0)] {
            let got = kernel.run((&uniques(length), k)).unwrap().to_vec().unwrap();
            let inside = |at: usize| at.checked_add_signed(k as isize).filter(|&it| it < length);
            assert_cells(&device, &got, n, |at| inside(at).map_or(0.0, unique));
        }
    }
}

#[test]
fn a_local_array_that_is_too_long_to_search_is_refused() {
    let source =
        "function (i) { const a = new Float32Array(5000); a[i] = 7; return a[i + this.thread.x]; }";
    assert_eq!(values!(open(&options(Tier::Gles3)), [2], source, 4998).unwrap(), [7.0, 0.0]);
    let error = values!(open(&options(Tier::Gles2)), [2], source, 4998).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
}

#[test]
fn computed_stores_work_on_softpipe_which_gets_them_wrong() {
    in_own_process(&[("GALLIUM_DRIVER", "softpipe")], || {
        assert_eq!(open(&options(Tier::Gles3)).report().device, "softpipe");
        long_local_arrays_and_tables_take_computed_indices();
    });
}

#[test]
fn long_local_arrays_and_tables_take_computed_indices() {
    for length in [40, 300] {
        let table: Vec<_> = (0..length).map(|it| (it * it).to_string()).collect();
        let source = format!(
            "function () {{ const x = this.thread.x, table = [{}], local = new Float32Array({length}).fill(1);
                local[x - 1] = table[x - 1] + 2; return local[x - 1] + local[x + 1]; }}",
            table.join(", ")
        );
        for tier in TIERS {
            let app = App::new();
            let device = app.adopt(&options(tier)).unwrap();
            let got = values!(device, [length + 2], &source).unwrap();
            assert_cells(&device, &got, length + 2, |x| {
                let own = if (1..=length).contains(&x) { (x - 1) * (x - 1) + 2 } else { 0 };
                (own + usize::from(x + 1 < length)) as f32
            });
            validator::check(layer::with(|it| it.seen.shaders.clone())).unwrap();
        }
    }
}
