//! lavapipe ends an invocation's loops after 65,535 iterations in all, and says nothing.

use percell::Error;

use crate::*;

fn counter(loops: &str) -> String {
    format!("function (n, a) {{ let s = 0; const one = a[this.thread.x];\n{loops}\nreturn s; }}")
}

#[track_caller]
fn assert_points_at_a_loop(error: &Error) {
    assert_eq!(
        (error.kind(), error.location().map(|it| it.line)),
        (ErrorKind::LoopLimit, Some(2)),
        "{error}"
    );
}

#[test]
fn a_count_is_right_or_an_error_on_either_side_of_the_drivers_limit() {
    let loops = [
        "for (let i = 0; i < n; i++) s += one;",
        "while (s < n) s += one;",
        "do { s += one; } while (s !== n);",
        "for (let k = 0; k < 2; k++) { for (let j = k; j < n; j += 2) s += one; }",
        // The library's loops, and the one that fills a long array, run on what is left.
        "while (s < n) s += one; s += (one * 2 ** 100) % 7 - 2;",
        "while (s < n) s += one; const t = new Float32Array(300).fill(s); t[one] = 0; s = t[298 + one];",
    ];
    for device in [false, true].map(|it| open(Options::default().tiles(it))) {
        for loops in loops {
            let kernel = device.kernel(counter(loops)).output([3]).build().unwrap();
            let count = |n: i32| kernel.run((n, &[1.0f32; 3])).and_then(|it| it.to_vec());
            assert_eq!(count(30_000).unwrap(), [30_000.0; 3], "{loops}");
            assert_points_at_a_loop(&count(200_000).unwrap_err());
            for n in (65_200..65_540).step_by(37).chain(65_530..65_538) {
                match count(n) {
                    Ok(got) => assert_eq!(got, [n as f32; 3], "{loops}"),
                    Err(error) => assert_points_at_a_loop(&error),
                }
            }
        }
    }
}

#[test]
fn a_constant_count_is_no_different() {
    let source = counter("for (let i = 0; i < 70000; i++) s += one;");
    assert_points_at_a_loop(&values(&plain(), &[1], &source, (0, &[1.0f32])).unwrap_err());
}

#[test]
fn a_fault_names_its_cell() {
    let source = "function (u, v, w) { const { x, y, z } = this.thread; let n = 0;
        while (n < (x === u && y === v && z === w ? 99 : 3)) n += 0.5; this.color(n, 0, 0); }";
    let numbers = source.replace("this.color(n, 0, 0)", "return n");
    for device in [false, true].map(|it| open(Options::default().tiles(it))) {
        for (source, size, (u, v, w)) in
            [(source, &[71, 30][..], (70, 29, 0)), (&numbers, &[9, 7, 5], (6, 1, 3))]
        {
            let kernel = device.kernel(source).output(size).loop_limit(50).build().unwrap();
            let error = kernel.run((u, v, w)).and_then(|it| it.wait()).unwrap_err();
            assert_points_at_a_loop(&error);
            assert!(error.message().contains(&format!("({u}, {v}, {w})")), "{error}");
            kernel.run((size[0] as i32, v, w)).unwrap().wait().unwrap();
        }
    }
}

#[test]
fn a_fault_fails_every_buffer_that_is_computed_from_it_and_no_other() {
    let device = plain();
    let copy = device.kernel(IDENTITY).build().unwrap();
    let count = device.kernel(counter("while (s < n) s += one;")).output([3]).build().unwrap();
    // Steps of a half, since a run on whole numbers waits to see whether they fit.
    let mut chains = [9, 200_000].map(|n| count.run((n, &[0.5f32; 3])).unwrap());
    let first = chains[1].clone();
    // More than the tallies that can be open.
    for _ in 0..100 {
        chains = chains.map(|it| copy.run((&it,)).unwrap());
    }
    assert_points_at_a_loop(&chains[1].to_vec().unwrap_err());
    assert_points_at_a_loop(&first.wait().unwrap_err());
    assert_eq!(chains[0].to_vec().unwrap(), [9.0; 3]);
}

#[test]
fn a_large_runaway_stops_at_its_first_cells() {
    let source = "function (n) { let s = 2 * this.thread.x;\nwhile (s !== n) s += 2; return s; }";
    let kernel = plain().kernel(source).output([2048, 2048]).build().unwrap();
    // A run that went on to its end would give a buffer, and fail only when that is read.
    assert_points_at_a_loop(&kernel.run((1,)).unwrap_err());
}

#[test]
fn deep_nesting_compiles_on_a_small_stack() {
    let branches: String =
        (0..60).map(|it| format!("if (a[{it}] > 0) {{ s += a[s] * a[s + 1]; ")).collect();
    let source = format!("function (a) {{ let s = 0; {branches}{} return s; }}", "}".repeat(60));
    let device = plain();
    let run = move || values(&device, &[1], &source, (&[1.0f32; 128],)).unwrap();
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap();
    assert_eq!(thread.join().unwrap(), [60.0]);
}
