//! Results that stay on the device, and feed other kernels there.

use glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS;
use percell::gles::Tier;

use crate::app::App;
use crate::*;

fn traffic() -> usize {
    layer::with(|it| it.seen.bytes_uploaded + it.seen.bytes_read)
}

/// One kernel is long enough to take tiles and another isn't, so each layout meets each reader.
#[test]
fn results_of_every_shape_feed_kernels_of_every_shape() {
    let fill = "function () { const { x, y, z } = this.thread; return 1 + x + 7 * y + 11 * z; }";
    let shift =
        "function (a) { const { x, y, z } = this.thread; return a[z][y][x + 1] + a[z][y][x]; }";
    let corner = "function (a) { const row = a[1][a[0].length - 1];
        return [row[row.length - 1 + this.thread.x], row[this.thread.x - 1]]; }";
    for tier in [Tier::Gles3, Tier::Gles31] {
        let app = App::new();
        let device = app.adopt(&options(tier)).unwrap();
        for size @ [w, h, d] in [[400, 200, 2], [401, 67, 6], [6, 30_001, 2], [80_003, 1, 2]] {
            let filled = |x, y, z| if x < w { (1 + x + 7 * y + 11 * z) as f32 } else { 0.0 };
            let shifted = |x, y, z| filled(x, y, z) + filled(x + 1, y, z);
            let before = traffic();
            let first = run!(device, size, fill).unwrap();
            let second = run!(device, size, shift, &first).unwrap();
            let ends = values!(device, [2], corner, &second).unwrap();
            assert!(traffic() - before < w * h * d / 4, "{size:?} on {}", label(&device));
            assert_eq!(ends, [shifted(w - 1, h - 1, 1), 0.0, 0.0, shifted(0, h - 1, 1)]);
            let got = second.to_vec().unwrap();
            assert_cells(&device, &got, w * h * d, |at| shifted(at % w, at / w % h, at / w / h));
        }
    }
}

#[test]
fn a_result_that_gets_no_storage_block_moves_to_a_texture_on_the_device() {
    let sum = "function (a, b, c) { const x = this.thread.x; return a[x] + b[x + 1] + c[x - 1]; }";
    let app = App::new();
    layer::with(|it| it.faults.limits = vec![(MAX_COMPUTE_SHADER_STORAGE_BLOCKS, 3)]);
    let device = app.adopt(&options(Tier::Gles31)).unwrap();
    for n in [1001, 100_000, 100_001] {
        let ramp = run!(device, [n], "function () { return this.thread.x; }").unwrap();
        let before = layer::with(|it| it.seen.bytes_read);
        let result = run!(device, [n], sum, &ramp, &ramp, &ramp).unwrap();
        assert_eq!(layer::with(|it| it.seen.bytes_read), before);
        let inside = |at: usize| if at < n { at } else { 0 };
        let expected = |x: usize| (x + inside(x + 1) + inside(x.wrapping_sub(1))) as f32;
        assert_cells(&device, &result.to_vec().unwrap(), n, expected);
    }
}

#[test]
fn both_routes_of_readback_give_the_same_floats() {
    let device = open(&options(Tier::Gles31));
    // The first is more than the staging texture holds, and none is a whole number of its texels.
    for n in [4_200_003, 300_001] {
        let result = run!(device, [n], "function () { return this.thread.x; }").unwrap();
        for _ in 0..2 {
            assert_cells(&device, &result.to_vec().unwrap(), n, |at| at as f32);
        }
    }
}

#[test]
fn a_loop_of_operations_reads_nothing_back() {
    use percell::{Combine, Operation, Reduction};

    let app = App::new();
    let device = app.adopt(&options(Tier::Gles3)).unwrap();
    let cells = device
        .kernel("function (a) { return Math.floor(a[this.thread.x] * 50); }")
        .build()
        .unwrap();
    let next = "function (a, order, starts, sums, mean) { const x = this.thread.x;
        return (a[order[x]] + starts[x % 50] / 5000 + sums[x % 50] / 5000 + mean[0]) / 4; }";
    let next = device.kernel(next).build().unwrap();
    let mut plan = device.pipeline();
    let a = plan.parameter();
    let cells = plan.call(&cells, [a]);
    let (order, counts) =
        (plan.apply(Operation::argsort(), [cells]), plan.apply(Operation::histogram(50), [cells]));
    let starts = plan.apply(Operation::scan().exclusive(), [counts]);
    let (sums, mean) = (
        plan.apply(Operation::scatter(50, Combine::Sum), [cells, a]),
        plan.reduce(a, Reduction::Mean),
    );
    let end = [plan.call(&next, [a, order, starts, sums, mean])];
    let values = Vec::from_iter((0..5000).map(|it| (it * 37 % 101) as f32 / 101.0));
    let (step, mut state) = (plan.build(end).unwrap(), device.upload(&values).unwrap());
    for _ in 0..2 {
        let before = layer::with(|it| it.seen.bytes_read);
        state = step.run((&state,)).unwrap().remove(0);
        assert_eq!(layer::with(|it| it.seen.bytes_read), before);
        // This reads the runs' status, as enough further runs would.
        state.wait().unwrap();
    }
    assert!(state.to_vec().unwrap().iter().all(|it| (0.0..1.0).contains(it)));
}
