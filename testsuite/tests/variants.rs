//! The variants that long runs get on a GPU: code for the interior, and loads through work-group memory.

use percell::gles::{self, GlesDevice, Tier};
use percell::wgpu::{self, WgpuDevice};
use percell::{Array, Device};

/// The compute backends, with these settings for tiles and for work-group memory.
fn compute_devices(tiles: Option<bool>, shares: Option<bool>) -> Vec<Device> {
    let (mut a, mut b) = (gles::Options::default().tier(Tier::Gles31), wgpu::Options::default());
    if let Some(always) = tiles {
        (a, b) = (a.tiles(always), b.tiles(always));
    }
    if let Some(always) = shares {
        (a, b) = (a.work_group_memory(always), b.work_group_memory(always));
    }
    vec![GlesDevice::open(&a).unwrap().into(), WgpuDevice::open(&b).unwrap().into()]
}

fn gles3(options: gles::Options) -> Device {
    GlesDevice::open(&options.tier(Tier::Gles3)).unwrap().into()
}

/// Small whole numbers, none of them 0, so that every sum is exact and every element counts.
fn numbers(count: usize) -> Vec<f32> {
    (0..count).map(|it| (1 + (it * 7 + it / 13) % 23) as f32).collect()
}

/// Checks kernels of a matrix against the reference backend, and gives the code of each run.
fn compare(devices: &[Device], bodies: &[&str], sizes: &[[usize; 2]]) -> Vec<String> {
    let (cpu, mut codes) = (Device::open("cpu").unwrap(), Vec::new());
    for (body, device) in
        bodies.iter().flat_map(|it| devices.iter().map(move |device| (it, device)))
    {
        let source = format!(
            "function (a, w, h, r) {{ const {{ x, y }} = this.thread; let s = 0; {body}; return s; }}"
        );
        for &size @ [w, h] in sizes {
            let floats = numbers(w * h);
            let arguments = || (Array::new(&floats, [h, w]), w as i32, h as i32, 3);
            let kernels = [&cpu, device].map(|it| it.kernel(&source).output(size).build().unwrap());
            let [expected, got] =
                kernels.each_ref().map(|it| it.run(arguments()).unwrap().to_vec().unwrap());
            assert!(got == expected, "{body} at {size:?} on {}", device.report().backend);
            codes.push(kernels[1].code(arguments()).unwrap().unwrap());
        }
    }
    codes
}

#[test]
fn an_interior_and_its_edge_give_the_references_cells() {
    let bodies = [
        "s = a[y][Math.max(x - 2, 0)] + 2 * a[Math.min(y + 1, h - 1)][x]",
        "s = a[(y + h - 1) % h][(x + 1) % w] - a[y][(x + w - 1) % w]",
        "for (let i = Math.max(0, x - r); i <= Math.min(w - 1, x + r); i++) s += a[y][i]",
        "if (x > 0 && y > 0 && x < w - 1) s = a[y - 1][x - 1] * a[y][x + 1]",
    ];
    let mut devices = compute_devices(Some(true), None);
    devices.push(gles3(gles::Options::default().tiles(true)));
    for code in compare(&devices, &bodies, &[[64, 32], [45, 27]]) {
        // The last of the interior's limits, which follow the kernel's own scalars.
        assert!((7..12).any(|it| code.contains(&format!("scalar{it}"))), "{code}");
    }
}

#[test]
fn a_long_run_takes_an_interior_by_itself_and_keeps_its_shader_at_another_size() {
    let source = "function (a, n, r) { const x = this.thread.x; let s = 0;
        for (let i = Math.max(0, x - r); i <= Math.min(n - 1, x + r); i++) s += a[i];
        return s; }";
    let device = gles3(gles::Options::default());
    let codes = [100_000, 120_000].map(|n| {
        let (floats, kernel) = (numbers(n), device.kernel(source).output([n]).build().unwrap());
        let got = kernel.run((&floats, n as i32, 20)).unwrap().to_vec().unwrap();
        let window = |x: usize| floats[x.saturating_sub(20)..n.min(x + 21)].iter().sum::<f32>();
        assert!(got == (0..n).map(window).collect::<Vec<_>>());
        kernel.code((&floats, n as i32, 20)).unwrap().unwrap()
    });
    assert!(codes[0].contains("scalar7") && codes[0] == codes[1], "{}", codes[0]);
}

#[test]
fn a_shader_that_rests_on_small_numbers_is_not_used_for_large_ones() {
    let source = "function (a, t) { return Math.sin(a[this.thread.x] + t); }";
    for device in compute_devices(Some(true), None) {
        let kernel = device.kernel(source).output([2]).build().unwrap();
        let calls =
            [(0.5, 0.25), (4_000_000.5, 0.0), (0.5, 0.25), (0.5, 3_000_000.0), (f32::NAN, 0.25)];
        let lengths = calls.map(|(first, t)| {
            let angles = [first, 1.5];
            let got = kernel.run((&angles[..], t)).unwrap().to_vec().unwrap();
            for (got, angle) in got.into_iter().zip(angles) {
                let expected = (f64::from(angle) + t).sin();
                let is_close = (f64::from(got) - expected).abs() < 1e-6;
                assert!(
                    is_close || (got.is_nan() && angle.is_nan()),
                    "sin({angle} + {t}) is not {got}"
                );
            }
            kernel.code((&angles[..], t)).unwrap().unwrap().len()
        });
        assert!(lengths[0] < lengths[1] && lengths[0] == lengths[2], "{lengths:?}");
    }
}

#[test]
fn a_work_group_that_shares_its_loads_gives_the_references_cells() {
    let bodies = [
        "for (let i = 0; i < w + r; i++) s += a[y][i] * a[i][x]",
        "for (let i = 0; i < h; i++) s = Math.max(s, a[x][i] - a[y][a[i][y] | 0] + a[x][y] * a[0][i])",
        "for (let j = 0; j < r; j++) for (let i = 0; i < w; i++) if (a[i][x] > j) s += a[y][j]",
    ];
    let devices = compute_devices(Some(true), Some(true));
    for code in compare(&devices, &bodies, &[[64, 32], [45, 37]]) {
        assert!(code.contains("barrier()") || code.contains("workgroupBarrier()"), "{code}");
    }
}

#[test]
fn a_long_product_is_tried_both_ways_and_is_right_each_time() {
    let source = "function (a, b) { let s = 0;
        for (let i = 0; i < b.length; i++) s += a[this.thread.y][i] * b[i][this.thread.x];
        return s; }";
    let (side, floats) = (512, numbers(512 * 512));
    let matrices = || (Array::new(&floats, [side; 2]), Array::new(&floats, [side; 2]));
    let cell = |at: usize| {
        (0..side).map(|i| floats[at / side * side + i] * floats[i * side + at % side]).sum::<f32>()
    };
    for device in compute_devices(None, None) {
        let kernel = device.kernel(source).output([side; 2]).build().unwrap();
        let shares = [(); 4].map(|()| {
            let got = kernel.run(matrices()).unwrap().to_vec().unwrap();
            assert!((0..side * side).step_by(97).all(|at| got[at] == cell(at)));
            kernel.code(matrices()).unwrap().unwrap().contains("arrier()")
        });
        assert_eq!(shares, [false, false, true, false], "{}", device.report().backend);
    }
}

/// llvmpipe allows neighbours 65,535 iterations between them, whichever arms they take.
#[test]
fn an_edge_takes_none_of_the_iterations_that_a_cell_needs() {
    let bodies = [
        "for (let i = 0; i < 20000 * r; i++) { s = (s ^ i) + x | 0; if (x < 1) s >>= 1; } s &= 255",
        "for (let i = 0; i < 200 * r; i++) s ^= i + x; if (x < 1) for (let i = 0; i < 21600 * r; i++) s = s + i & 255",
    ];
    let mut devices = compute_devices(Some(true), None);
    devices.push(gles3(gles::Options::default().tiles(true)));
    compare(&devices, &bodies, &[[64, 1]]);
}
