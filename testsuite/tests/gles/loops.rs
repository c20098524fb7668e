//! llvmpipe ends a cell's loops after 65,535 iterations in all, and says nothing.

use percell::{Error, ErrorKind};

use crate::*;

/// Each counts to `n` and gives `n`, and has its loops on the second line.
const COUNTERS: [&str; 6] = [
    "for (let i = 0; i < n; i++) s += one;",
    "while (s < n) s += one;",
    "do { s += one; } while (s !== n);",
    "for (let i = 0; i < 100; i++) for (let j = 0; j < n / 100; j++) s += one;",
    "let pass = 0; do { while (s < n * pass) s += one; pass += one; } while (pass < 2);",
    "for (let k = 0; k < 2; k++) { if (this.thread.x < 9) for (let j = 0; j < n / 2; j++) s += one; }",
];

fn counter(loops: &str) -> String {
    format!("function (n, a) {{ let s = 0; const one = a[this.thread.x];\n{loops}\nreturn s; }}")
}

#[track_caller]
fn assert_points_at_a_loop(error: &Error) {
    assert_eq!(error.kind(), ErrorKind::LoopLimit, "{error}");
    assert_eq!(error.location().map(|it| it.line), Some(2), "{error}");
}

#[test]
fn a_loop_that_the_driver_ends_early_is_an_error() {
    for device in all_options().iter().map(open) {
        for loops in COUNTERS {
            println!("{loops} on {}", label(&device));
            let kernel = device.kernel(counter(loops)).output([3]).build().unwrap();
            let count = |n: i32| kernel.run((n, &[1.0f32; 3])).and_then(|it| it.to_vec());
            assert_eq!(count(10_000).unwrap(), [10_000.0; 3]);
            assert_points_at_a_loop(&count(200_000).unwrap_err());
        }
    }
}

#[test]
fn so_is_one_with_a_constant_count() {
    let source = counter("for (let i = 0; i < 70000; i++) s += one;");
    for device in TIERS.map(options).iter().map(open) {
        assert_points_at_a_loop(&values!(device, [1], &source, 0, &[1.0f32]).unwrap_err());
    }
}

#[test]
fn no_count_near_the_drivers_limit_gives_a_wrong_answer() {
    // The library's loops, and the one that fills a long array, run on what is left of the limit.
    let tails = [
        ("", 0.0),
        ("s += (one * 2 ** 100) % 7;", 2.0),
        ("const t = new Float32Array(300); t[one * 299] = 5; s += t[298 + one];", 5.0),
    ];
    for device in TIERS.map(options).iter().map(open) {
        for (tail, added) in tails {
            let source = counter(&format!("while (s < n) s += one; {tail}"));
            let kernel = device.kernel(source).output([1]).build().unwrap();
            let mut outcomes = Vec::new();
            for n in [30_000, 64_000, 65_000, 65_300].into_iter().chain(65_500..65_540) {
                let outcome = kernel.run((n, &[1.0f32])).and_then(|it| it.to_vec());
                match &outcome {
                    Ok(got) => {
                        assert_eq!(got, &[n as f32 + added], "{tail} on {}", label(&device))
                    }
                    Err(error) => assert_points_at_a_loop(error),
                }
                outcomes.push(outcome.is_ok());
            }
            assert!(outcomes.contains(&true) && outcomes.contains(&false));
        }
    }
}

#[test]
fn one_runaway_cell_among_many_is_found_and_named() {
    let source = "function (limit) { let n = 0;
        while (n < (this.thread.x === 201 && this.thread.y === 77 ? limit : 3)) n += 0.5;
        return n; }";
    for device in all_options().iter().map(open) {
        let kernel = device.kernel(source).output([301, 99]).loop_limit(50).build().unwrap();
        assert!(kernel.run((20.5,)).unwrap().to_vec().is_ok());
        let error = kernel.run((99.5,)).and_then(|it| it.to_vec()).unwrap_err();
        assert_points_at_a_loop(&error);
        assert!(
            error.message().contains("(201, 77, 0)") && error.message().contains("50"),
            "{error}"
        );
    }
}

#[test]
fn a_fault_fails_every_buffer_that_is_computed_from_it() {
    for device in TIERS.map(options).iter().map(open) {
        let copy = device.kernel(IDENTITY).output([3]).build().unwrap();
        let failed = run!(device, [3], &counter(COUNTERS[1]), 200_000, &[0.5f32; 3]).unwrap();
        let sound = copy.run((&[1.0f32, 2.0, 3.0],)).unwrap();
        let mut derived = copy.run((&failed,)).unwrap();
        for _ in 0..100 {
            derived = copy.run((&derived,)).unwrap();
        }
        for buffer in [&derived, &failed] {
            let error = buffer.to_vec().unwrap_err();
            assert_points_at_a_loop(&error);
            assert!(error.to_string().contains(COUNTERS[1]), "{error}");
        }
        assert_eq!(sound.to_vec().unwrap(), [1.0, 2.0, 3.0]);
    }
}

#[test]
fn a_thin_picture_is_never_cut_short_by_its_neighbours_loops() {
    let source = "function (n) { let s = 0; const { x, y } = this.thread;
        if (x + y === 0) for (let i = 0; i < n; i++) s += 0.5; if (x === 0 && y === 1) for (let i = 0; i < n; i++) s -= 0.5;
        this.color(Math.abs(2 * s / n), 0, 0); }";
    for device in all_options().iter().map(open) {
        let kernel = device.kernel(source).output([64, 2]).build().unwrap();
        match kernel.run((40_000,)).and_then(|it| it.to_pixels()) {
            Ok(pixels) => assert_eq!([pixels[0], pixels[64 * 4]], [255; 2], "{}", label(&device)),
            Err(error) => assert_points_at_a_loop(&error),
        }
    }
}

#[test]
fn a_large_runaway_stops_at_its_first_cells() {
    for device in TIERS.map(options).iter().map(open) {
        for end in ["return s", "this.color(s, 0, 0)"] {
            let source = format!(
                "function (n) {{ let s = 2 * this.thread.x;\nwhile (s !== n) s += 2; {end}; }}"
            );
            let kernel = device.kernel(source).output([2048, 2048]).build().unwrap();
            // A run that went on to its end would give a buffer, and fail only when that is read.
            assert_points_at_a_loop(&kernel.run((1,)).unwrap_err());
        }
    }
}
