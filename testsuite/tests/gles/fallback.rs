//! `auto`, on a GPU whose faults show only when a result is read.

use percell::{ErrorKind, Reduction};

use crate::app::App;
use crate::*;

/// llvmpipe ends its loop early if `n` is this.
const TOO_MANY: i32 = 200_000;
const COUNT: &str = "function (a, n) { let s = 0; while (s < n) s += a[this.thread.x]; return s; }";

fn auto(gpu: &Device) -> Device {
    Device::auto_of(gpu, &Device::open("simd").unwrap()).unwrap()
}

#[test]
fn a_loop_that_the_driver_cut_is_run_again_on_the_cpu() {
    let wgpu = Device::open("wgpu").unwrap();
    for gpu in TIERS.map(|it| open(&options(it)).into()).into_iter().chain([wgpu]) {
        let count = auto(&gpu).kernel(COUNT).build().unwrap();
        let mut steps = vec![0.5f32, 1.5];
        let (short, long) =
            (count.run((&steps, 3)).unwrap(), count.run((&steps, TOO_MANY)).unwrap());
        steps.fill(7.0);
        assert_eq!(short.to_vec().unwrap(), [3.0, 3.0]);
        assert!(count.fallback_reason().is_none());
        assert_eq!(long.to_vec().unwrap(), [200_000.0, 200_001.0]);
        assert_eq!(count.fallback_reason().unwrap().kind(), ErrorKind::LoopLimit);
        assert_eq!(long.reduce(Reduction::Max).unwrap(), 200_001.0);
    }
}

#[test]
fn so_is_all_that_was_computed_from_it_with_the_same_random_numbers() {
    let source = "function (a) { return [a[this.thread.x][0] + 1, Math.random()]; }";
    let run = |device: &Device, steps| {
        let first =
            "function (a, n) { let s = 0; while (s < n) s += a[this.thread.x]; return [s, 0]; }";
        let mut state = run!(device, [1], first, &[0.5f32], TOO_MANY).unwrap();
        let next = device.kernel(source).seed(5).build().unwrap();
        (0..steps).for_each(|_| state = next.run((&state,)).unwrap());
        state.to_vec().unwrap()
    };
    let (auto, cpu) = (auto(&open(&options(Tier::Gles3))), Device::open("cpu").unwrap());
    for steps in [1, 20, 100] {
        let got = run(&auto, steps);
        assert_eq!(got[0], (TOO_MANY + steps) as f32);
        assert_eq!(got, run(&cpu, steps));
    }
}

#[test]
fn dropped_work_is_mended_for_every_kind_of_result_and_read() {
    let app = App::new();
    let device = auto(&app.adopt(&options(Tier::Gles3)).unwrap());
    let copy = device.kernel(IDENTITY).build().unwrap();
    let dropped = |source: &str| {
        layer::drop_draws(0..1);
        run!(device, [2], source, &[3, 1 << 30]).unwrap()
    };
    let (wide, expected) =
        ("function (a) { return a[this.thread.x] * 1001 + 1; }", [3004.0, 1_074_815_565_825.0]);
    assert_eq!(dropped(wide).to_vec_f64().unwrap(), expected);
    assert_eq!(dropped(wide).fetch().wait().unwrap().to_vec_f64().unwrap(), expected);
    assert_eq!(copy.run((dropped(wide),)).unwrap().to_vec_f64().unwrap(), expected);
    assert_eq!(copy.start((dropped(wide),)).wait().unwrap().to_vec_f64().unwrap(), expected);
    assert_eq!(dropped(wide).reduce(Reduction::Sum).unwrap(), expected[0] + expected[1]);
    dropped(wide).wait().unwrap();

    let mut halves = [0.0; 2];
    copy.run_into((dropped("function (a) { return a[this.thread.x] % 7 + 0.5; }"),), &mut halves)
        .unwrap();
    assert_eq!(halves, [3.5, 1.5]);
    layer::drop_draws(0..1);
    let picture = run!(device, [1, 1], "function () { this.color(1, 0, 0.2); }").unwrap();
    assert_eq!(picture.to_pixels().unwrap(), [255, 0, 51, 255]);
}

#[test]
fn a_kernel_that_only_a_gpu_can_run_gets_mended_arguments() {
    let device = auto(&open(&options(Tier::Gles3)));
    let cut = run!(device, [1], COUNT, &[0.5f32], TOO_MANY).unwrap();
    let kernel = device.kernel("function (a) { return halve(a[this.thread.x]); }");
    let kernel = kernel.native_function("halve", "float halve(float v) { return 0.5 * v; }");
    assert_eq!(kernel.build().unwrap().run((&cut,)).unwrap().to_vec().unwrap(), [100_000.0]);
}

#[test]
fn a_result_outlives_a_lost_context() {
    let app = App::new();
    let device = auto(&app.adopt(&options(Tier::Gles31)).unwrap());
    let result = run!(device, [2], COUNT, &[0.5f32, 1.5], 4).unwrap();
    layer::with(|it| it.faults.lost_after = Some(0));
    assert_eq!(result.to_vec().unwrap(), [4.0, 4.5]);
}

#[test]
fn a_fault_of_the_kernels_own_is_still_an_error() {
    let count = auto(&open(&options(Tier::Gles3))).kernel(COUNT).loop_limit(50).build().unwrap();
    let result = count.run((&[0.5f32], 100)).unwrap();
    for error in [result.to_vec().unwrap_err(), result.wait().unwrap_err()] {
        assert!(error.kind() == ErrorKind::LoopLimit && error.message().contains("50"), "{error}");
    }
}

#[test]
fn a_long_loop_that_inherits_such_a_fault_keeps_no_history() {
    let device = auto(&open(&options(Tier::Gles31)));
    let grows = "function (a) { const b = [1]; b[a[0]] = 2; return b.length + 0.5; }";
    let step = device.kernel("function (a) { return a[this.thread.x] + 0.5; }").build().unwrap();
    // Dropping a chain of all these calls would overflow the stack.
    let run = move || {
        let mut state = run!(device, [1], grows, &[5]).unwrap();
        (0..5000).for_each(|_| state = step.run((&state,)).unwrap());
        state.to_vec().unwrap_err().kind()
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap();
    assert_eq!(thread.join().unwrap(), ErrorKind::Kernel);
}

#[test]
fn a_feedback_loop_keeps_only_a_few_of_its_states() {
    let (app, n) = (App::new(), 100_000);
    let device = auto(&app.adopt(&options(Tier::Gles31)).unwrap());
    let step = device.kernel("function (a) { return a[this.thread.x] + 0.5; }").build().unwrap();
    let mut state = step.run((&vec![0.25f32; n],)).unwrap();
    (0..200).for_each(|_| state = step.run((&state,)).unwrap());
    let states = layer::with(|it| it.seen.memory.values().filter(|&&it| it >= 4 * n).count());
    assert!(states <= 4, "{states}");
    assert_cells(&device, &state.to_vec().unwrap(), n, |_| 100.75);
    assert!(step.fallback_reason().is_none());
}

#[test]
fn a_pipeline_is_mended_whether_its_steps_were_fused_or_not() {
    let device = auto(&open(&options(Tier::Gles3)));
    let count = device.kernel(COUNT).build().unwrap();
    let noisy = "function (a) { return a[this.thread.x] + Math.floor(Math.random() * 0.5) + 0.5; }";
    let noisy = device.kernel(noisy).build().unwrap();
    let mut plan = device.pipeline();
    let (start, steps) = (plan.parameter(), plan.parameter());
    let counted = plan.call(&count, [start, steps]);
    let end = plan.repeat(3, [counted], |plan, [a]| [plan.call(&noisy, [a])]);
    let pipeline = plan.build(end).unwrap();
    for steps in [3, TOO_MANY] {
        let got = pipeline.run((&[0.5f32], steps)).unwrap()[0].to_vec().unwrap();
        assert_eq!(
            (got, noisy.fallback_reason().is_some()),
            (vec![steps as f32 + 1.5], steps == TOO_MANY)
        );
    }
}
