//! Opening devices, and leaving nothing behind.

use percell::ErrorKind;
use percell::gles::{self, Options};

use crate::app::App;
use crate::*;

/// A number from Linux's account of this process.
fn status(name: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

fn resident_megabytes() -> usize {
    status("VmRSS:") / 1024
}

#[test]
fn ten_thousand_cycles_leave_objects_and_memory_flat() {
    // Without Mesa's cache, compiling the same shader this often takes many minutes.
    let cache = [
        ("MESA_SHADER_CACHE_DISABLE", "false"),
        ("MESA_SHADER_CACHE_DIR", env!("CARGO_TARGET_TMPDIR")),
    ];
    in_own_process(&cache, || {
        let app = App::new();
        let devices = TIERS.map(|tier| app.adopt(&options(tier)).unwrap());
        let cycles = |range: std::ops::Range<usize>| {
            for cycle in range {
                let (device, n) = (&devices[cycle % 3], 4000 + cycle % 500);
                let result = run!(device, [n], IDENTITY, &ramp(n)).unwrap();
                layer::with(|it| it.seen.shaders.clear());
                // Some are dropped unread.
                if cycle % 4 != 0 {
                    assert_eq!(result.to_vec().unwrap()[n - 1], (n - 1) as f32);
                }
            }
        };
        let measure = || (layer::with(|it| it.seen.objects), resident_megabytes());
        cycles(0..1500);
        let (objects, memory) = measure();
        cycles(1500..10_500);
        let after = measure();
        assert!(
            after.0 <= objects && after.1 <= memory + 8,
            "from {objects} and {memory} MB to {after:?}"
        );
        drop(devices);
        assert_eq!(layer::with(|it| it.seen.objects), 0);
    });
}

#[test]
fn a_feedback_loop_stays_on_the_device_in_flat_memory() {
    let n = 10_000;
    for options in all_options() {
        let app = App::new();
        let device = app.adopt(&options).unwrap();
        let step = device
            .kernel("function (a) { return a[this.thread.x] + 1; }")
            .output([n])
            .build()
            .unwrap();
        let mut state = step.run((&ramp(n),)).unwrap();
        let mut steps = |count| {
            (0..count).for_each(|_| state = step.run((&state,)).unwrap());
            layer::with(|it| (it.seen.objects, it.seen.bytes_uploaded + it.seen.bytes_read))
        };
        let (before, after) = (steps(99), steps(100));
        assert_eq!(before.0, after.0);
        assert!(after.1 - before.1 < 4 * n, "{before:?} {after:?} on {}", label(&device));
        assert_cells(&device, &state.to_vec().unwrap(), n, |at| (at + 200) as f32);
    }
}

/// Adds 1 to each of `0..CELLS` so many times, in one pipeline, and checks the result.
fn count_up(device: &Device, steps: usize, fuses: bool) {
    let step = device.kernel("function (a) { return a[this.thread.x] + 1; }").build().unwrap();
    let mut plan = device.pipeline();
    plan.fuse(fuses);
    let start = plan.parameter();
    let end = plan.repeat(steps, [start], |plan, [a]| [plan.call(&step, [a])]);
    let end = plan.build(end).unwrap().run((&ramp(CELLS),)).unwrap();
    assert_cells(device, &end[0].to_vec().unwrap(), CELLS, |at| (at + steps) as f32);
}

const CELLS: usize = 128 * 128;

#[test]
fn ten_thousand_steps_upload_once_and_read_back_once_in_flat_memory() {
    in_own_process(&[], || {
        let app = App::new();
        let gpus = TIERS.map(|tier| Device::from(app.adopt(&options(tier)).unwrap()));
        for device in gpus.iter().chain(&[Device::open("simd").unwrap()]) {
            let traffic = |steps, fuses| {
                layer::with(|it| (it.seen.bytes_uploaded, it.seen.bytes_read) = (0, 0));
                count_up(device, steps, fuses);
                layer::with(|it| (it.seen.bytes_uploaded, it.seen.bytes_read, it.seen.objects))
            };
            let (short, memory) = (traffic(100, false), resident_megabytes());
            let long = traffic(10_000, false);
            let about = format!("{short:?}, then {long:?}, on {}", device.report().backend);
            // Each step also moves a few words of status, a small share of the data.
            let (data, status) = (4 * CELLS, 4 * CELLS / 64);
            assert!(short.0 < 2 * data && long.0 < data + 10_000 * 16, "{about}");
            assert!(short.1 < 2 * data && long.1 < data + 10_000 * status, "{about}");
            assert!(long.2 <= short.2 + 8 && resident_megabytes() <= memory + 8, "{about}");

            let fused = traffic(10_000, true);
            let is_less = fused.0 <= long.0 && fused.1 <= long.1 && fused.2 <= long.2 + 8;
            assert!(is_less, "{about}, and fused {fused:?}");
        }
    });
}

#[test]
fn a_feedback_loop_on_fractions_is_looked_at_once_at_most() {
    in_own_process(&[], || {
        let app = App::new();
        let device = Device::from(app.adopt(&options(TIERS[1])).unwrap());
        // Each step, and how many times the state is read for its sake.
        let steps = [("[p + v, v * 0.9]", 0), ("[p + v, v]", 1), ("[(p + v) % 800, v * 0.9]", 1)];
        for (next, reads) in steps {
            let source = format!("a => {{ const [p, v] = a[this.thread.x]; return {next}; }}");
            let step = device.kernel(source).build().unwrap();
            let mut state = step.run((&vec![[0.25f32, 0.125]; CELLS],)).unwrap();
            layer::with(|it| it.seen.bytes_read = 0);
            for _ in 0..10 {
                state = step.run((&state,)).unwrap();
            }
            // A driver may give four floats for each cell.
            let read = layer::with(|it| it.seen.bytes_read);
            assert!(read < (16 * reads + 4) * CELLS, "{read} bytes for {next}");
        }
    });
}

#[test]
fn a_hundred_devices_open_and_close() {
    in_own_process(&[], || {
        let cycles = |count| {
            for tier in TIERS.into_iter().cycle().take(count) {
                assert_eq!(
                    values!(open(&options(tier)), [2], IDENTITY, &[1.0f32, 2.0]).unwrap(),
                    [1.0, 2.0]
                );
            }
            (status("Threads:"), resident_megabytes())
        };
        let (before, after) = (cycles(12), cycles(100));
        assert!(after.0 <= before.0 + 1 && after.1 <= before.1 + 16, "{before:?} {after:?}");
    });
}

#[test]
fn devices_share_one_context_where_the_driver_has_one_state() {
    in_own_process(&[("force_gl_renderer", "ANGLE (Direct3D11)")], || {
        let first = open(&Options::default());
        let threads = status("Threads:");
        let devices = TIERS.map(|tier| open(&options(tier)));
        assert_eq!(status("Threads:"), threads, "each context has a thread");
        std::thread::scope(|scope| {
            for (at, device) in devices.iter().enumerate() {
                let cells = move |length| values!(device, [length], IDENTITY, &ramp(length));
                let lengths = (1..40).map(move |it| 3 * it + at);
                scope
                    .spawn(move || lengths.for_each(|it| assert_eq!(cells(it).unwrap(), ramp(it))));
            }
        });
        drop((first, devices));
        assert_eq!(values!(open(&Options::default()), [9], IDENTITY, &ramp(9)).unwrap(), ramp(9));
    });
}

#[test]
fn a_buffer_outlives_its_kernel_and_its_device() {
    let buffer = run!(open(&Options::default()), [2], IDENTITY, &[1.0f32, 2.0]).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [1.0, 2.0]);
}

#[test]
fn a_gpu_can_be_picked_by_its_number() {
    let gpus = gles::gpus();
    let last = gpus.len() - 1;
    let device = open(&Options::default().gpu(last));
    assert_eq!((&device.report().device, detail(&device, "gpu")), (&gpus[last], last.to_string()));
    let error = GlesDevice::open(&Options::default().gpu(gpus.len())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
}

#[test]
fn a_software_driver_is_used_only_where_it_is_allowed() {
    let is_real = open(&Options::default()).report().kind == percell::DeviceKind::Gpu;
    assert_eq!(GlesDevice::open(&Options::default().software(false)).is_ok(), is_real);
    assert_eq!(Device::new().unwrap().report().backend.starts_with("gles"), is_real);
}

#[test]
fn without_a_driver_opening_says_what_to_install_and_auto_takes_the_cpu() {
    in_own_process(&[("__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent.json")], || {
        let error = Device::open("gles").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.help().unwrap().contains("libegl-mesa0"), "{error}");
        assert_eq!(Device::new().unwrap().report().kind, percell::DeviceKind::Cpu);
    });
}
