//! Drivers that lie or fail. Each ends in the right answer or a typed error.

use glow::*;
use percell::ErrorKind;
use percell::gles::{Options, Tier};

use crate::app::App;
use crate::*;

const DOUBLE: &str = "function (a) { return [2 * a[this.thread.x], 0]; }";
const PAINT: &str = "function () { this.color(this.thread.x / 255, 0, 0, 0); }";

#[track_caller]
fn assert_works(device: &Device) {
    let got = values!(device, [5], DOUBLE, &[0.0f32, 1.0, 2.0, 3.0, 4.0]).unwrap();
    assert_eq!(got, [0.0, 0.0, 2.0, 0.0, 4.0, 0.0, 6.0, 0.0, 8.0, 0.0], "on {}", label(device));
}

#[test]
fn the_ipad_is_never_drawn_to_through_an_incomplete_framebuffer() {
    for (tier, storage) in
        [(Tier::Gles2, "float textures in, packed RGBA8 out"), (Tier::Gles3, "integer textures")]
    {
        let app = App::new();
        layer::with(|it| it.faults.ipad = true);
        let device = app.adopt(&options(tier)).unwrap();
        assert_eq!(detail(&device, "storage"), storage);
        assert_eq!(detail(&device, "passed over").contains("incomplete"), tier == Tier::Gles2);
        assert_works(&device);
        assert!(!layer::with(|it| it.seen.drew_to_incomplete_target));
        // SAFETY: the context is current.
        assert_eq!(unsafe { app.gl.get_error() }, NO_ERROR);
    }
}

#[test]
fn float_textures_that_hold_zeros_are_passed_over() {
    let app = App::new();
    layer::with(|it| it.faults.float_uploads_vanish = true);
    let device = app.adopt(&options(Tier::Gles2)).unwrap();
    assert_eq!(detail(&device, "storage"), "packed RGBA8");
    assert!(detail(&device, "passed over").contains("round trip"), "{device:?}");
    assert_works(&device);
}

#[test]
fn float_targets_that_read_as_zeros_are_passed_over() {
    let app = App::new();
    layer::with(|it| it.faults.float_reads_vanish = true);
    let device = app.adopt(&options(Tier::Gles2)).unwrap();
    assert_eq!(detail(&device, "storage"), "float textures in, packed RGBA8 out");
    assert_works(&device);
}

#[test]
fn a_gpu_without_a_full_highp_is_refused() {
    for (highp, reason) in [((0, 0), "no `highp`"), ((62, 16), "`highp` is short of f32")] {
        let app = App::new();
        layer::with(|it| it.faults.highp = Some(highp));
        let error = app.adopt(&Options::default()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.message().contains(reason), "{error}");
    }
}

#[test]
fn a_gpu_that_only_claims_highp_fails_the_self_test() {
    let app = App::new();
    layer::with(|it| it.faults.half_floats = true);
    let error = app.adopt(&Options::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable, "{error}");
    assert!(error.message().contains("self-test"), "{error}");
}

#[test]
fn the_best_tier_that_works_is_chosen() {
    let app = App::new();
    assert_eq!(app.adopt(&Options::default()).unwrap().report().backend, "gles31");
    assert_eq!(
        label(&app.adopt(&Options::default().packed(true)).unwrap()),
        "gles3 with packed RGBA8"
    );
    layer::with(|it| it.faults.limits = vec![(MAX_COMPUTE_SHADER_STORAGE_BLOCKS, 0)]);
    let device = app.adopt(&Options::default()).unwrap();
    assert_eq!(device.report().backend, "gles3");
    assert!(detail(&device, "passed over").contains("gles31"));
    assert_eq!(app.adopt(&options(Tier::Gles31)).unwrap_err().kind(), ErrorKind::Unavailable);
}

#[test]
fn a_driver_that_reads_back_only_rgba_works() {
    let app = App::new();
    layer::with(|it| {
        it.faults.limits = vec![(IMPLEMENTATION_COLOR_READ_FORMAT, RGBA_INTEGER as i32)]
    });
    let device = app.adopt(&options(Tier::Gles3)).unwrap();
    assert_works(&device);
    let n = 400_001;
    assert_cells(&device, &values!(device, [n], IDENTITY, &ramp(n)).unwrap(), n, |at| at as f32);
}

#[test]
fn a_dropped_draw_is_an_error_and_never_zeros_or_an_old_result() {
    let input = ramp(5000);
    for options in all_options() {
        let app = App::new();
        let device = app.adopt(&options).unwrap();
        let numbers = device.kernel(DOUBLE).output([5000]).build().unwrap();
        let picture = device.kernel(PAINT).output([70, 50]).build().unwrap();
        let runs: [&dyn Fn() -> percell::Result<()>; 2] =
            [&|| numbers.run((&input,))?.to_vec().map(drop), &|| {
                picture.run(())?.to_pixels().map(drop)
            }];
        for run in runs {
            // The kernel's draw alone; then all work from there on, as after a watchdog's reset.
            for (draws, drops_clears) in [(0..1, false), (0..usize::MAX, true)] {
                run().unwrap();
                layer::drop_draws(draws);
                layer::with(|it| it.faults.drops_clears = drops_clears);
                let error = run().unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Device, "{error} on {}", label(&device));
                assert!(error.message().contains("dropped"), "{error}");
                layer::drop_draws(0..0);
            }
        }
        assert_works(&device);
    }
}

#[test]
fn long_work_is_split_and_losing_any_piece_is_an_error() {
    let source = "function (a, n) { let s = this.thread.x; for (let i = 0; i < n; i++) s += a[i % 2]; return s; }";
    let (size, repeats) = ([300, 150], 1000);
    for tier in TIERS {
        let app = App::new();
        let device = app.adopt(&options(tier)).unwrap();
        let before = layer::with(|it| it.seen.draws.len());
        let got = values!(device, size, source, &[1.0f32, 3.0], repeats).unwrap();
        assert_cells(&device, &got, size[0] * size[1], |at| (at % size[0] + 2000) as f32);
        let draws = layer::with(|it| it.seen.draws[before..].to_vec());
        assert!(draws.len() > 2 && draws[0] < size[0] * size[1] / 4, "{draws:?}");

        layer::drop_draws(1..2);
        let error = values!(device, size, source, &[1.0f32, 3.0], repeats).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Device, "{error}");
    }
}

#[test]
fn running_out_of_memory_is_an_error_that_the_device_survives() {
    let large = ramp(1 << 20);
    for options in all_options() {
        let app = App::new();
        let device = app.adopt(&options).unwrap();
        layer::with(|it| it.faults.memory = Some(3 << 20));
        for error in [
            values!(device, [4], IDENTITY, &large),
            values!(device, [1 << 20], IDENTITY, &large[..4]),
        ] {
            assert_eq!(error.unwrap_err().kind(), ErrorKind::OutOfMemory, "on {}", label(&device));
        }
        assert_works(&device);
        // Each of these fits only once the memory that was kept from the last is given up.
        for length in [500_000, 510_000, 520_000] {
            assert_eq!(values!(device, [2], IDENTITY, &large[..length]).unwrap(), [0.0, 1.0]);
        }
    }
}

#[test]
fn a_rejected_shader_is_an_error_with_the_drivers_reason() {
    for tier in TIERS {
        let app = App::new();
        let device = app.adopt(&options(tier)).unwrap();
        layer::with(|it| it.faults.rejects_shaders = true);
        let error = values!(device, [2], IDENTITY, &[1.0f32, 2.0]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Device);
        assert!(error.message().contains("out of registers"), "{error}");
        layer::with(|it| it.faults.rejects_shaders = false);
        assert_works(&device);
    }
}

#[test]
fn after_a_lost_context_buffers_are_stale_and_the_device_reopens() {
    for tier in TIERS {
        let app = App::new();
        let device = app.adopt(&options(tier)).unwrap();
        let kernel = device.kernel(IDENTITY).output([2]).build().unwrap();
        let earlier = kernel.run((&[1.0f32, 2.0],)).unwrap();
        layer::with(|it| it.faults.lost_after = Some(it.seen.draws.len() + 1));
        for _ in 0..2 {
            let error = kernel.run((&earlier,)).and_then(|it| it.to_vec()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::DeviceLost, "{error}");
        }
        drop(app);

        let app = App::new();
        let reopened = app.adopt(&options(tier)).unwrap();
        for error in
            [earlier.to_vec(), values!(reopened, [2], IDENTITY, &earlier)].map(Result::unwrap_err)
        {
            assert_eq!(error.kind(), ErrorKind::DeviceLost);
            assert!(error.message().contains("stale"), "{error}");
        }
        // The old names may be the new context's now, so nothing may be deleted by them.
        let objects = layer::with(|it| it.seen.objects);
        drop((earlier, kernel, device));
        assert_eq!(layer::with(|it| it.seen.objects), objects);
        assert_works(&reopened);
    }
}
