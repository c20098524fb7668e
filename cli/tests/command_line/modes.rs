//! The flags of `percell run` that change how it runs, or what it shows.

use std::process::Command;

use super::Folder;

const OTHERS: [&str; 5] = ["simd", "simd-portable", "gles2", "gles3", "gles31"];

/// What a comparison says of one backend.
fn verdict(report: &str, backend: &str) -> String {
    let mut lines = report.lines().skip_while(|it| it.split(' ').next() != Some(backend));
    let first = lines.next().unwrap_or_else(|| panic!("no {backend} in {report}"));
    let all =
        [&first[backend.len()..]].into_iter().chain(lines.take_while(|it| it.starts_with(' ')));
    all.map(str::trim).collect::<Vec<_>>().join("\n")
}

#[test]
fn double_precision_keeps_every_digit() {
    let folder = Folder::with("function (a, k = 1) { return a[this.thread.x] * k; }");
    let call = "run k.js --precision double --arg a=[0.1,-0,1e300,3002399751580331] --arg k=3";
    let printed = "[0.30000000000000004, -0, 3e300, 9007199254740992]\n";
    assert_eq!(folder.run(call, 0), printed);
    for file in ["out.json", "out.npy"] {
        folder.run(&format!("{call} --out {file}"), 0);
        assert_eq!(folder.run(&format!("run k.js --precision double --arg a={file}"), 0), printed);
    }
    let saved = folder.read("out.npy");
    let (header, body) = saved.split_at(10 + usize::from(saved[8]));
    assert!(String::from_utf8_lossy(header).contains("<f8"));
    assert_eq!(body, [0.1 * 3.0, -0.0, 3e300, 2f64.powi(53)].map(f64::to_le_bytes).concat());

    let (on_the_cpu, on_a_gpu) = OTHERS.split_at(2);
    for backend in on_the_cpu {
        assert_eq!(folder.run(&format!("{call} --backend {backend}"), 0), printed);
    }
    for backend in on_a_gpu {
        let refusal = format!("the `{backend}` backend has no double precision");
        folder.says(&format!("{call} --backend {backend}"), 1, &refusal);
    }
    folder.says("run k.js --precision half", 2, "double");
}

#[test]
fn fast_math_may_round_a_product_and_a_sum_once() {
    let folder = Folder::with("function (a) { const x = a[this.thread.x]; return x * x - 1; }");
    // The square of 1 + 2^-13 loses its last term, 2^-26, if it is rounded by itself.
    let call = "run k.js --backend simd --arg a=[1.0001220703125]";
    let x = 1.0 + 2f32.powi(-13);
    assert_eq!(folder.run(call, 0), format!("[{}]\n", x * x - 1.0));
    assert_eq!(
        folder.run(&format!("{call} --fast-math"), 0),
        format!("[{}]\n", x.mul_add(x, -1.0))
    );
}

#[test]
fn checked_mode_names_the_cell_and_the_line() {
    let folder = Folder::with("function (a) {\n  return a[this.thread.x + 1];\n}");
    let call = "run k.js --arg a=[5,6,7]";
    assert_eq!(folder.run(call, 0), "[6, 7, 0]\n");
    assert_eq!(folder.run(&format!("{call} --checked --output 2"), 0), "[6, 7]\n");
    let said = folder.run(&format!("{call} --checked"), 1);
    for words in ["cell (2, 0, 0)", "index is 3, but the length is 3", "k.js:2:10", "return a["] {
        assert!(said.contains(words), "{said}");
    }
    for backend in OTHERS {
        folder.says(&format!("{call} --checked --backend {backend}"), 1, "no checked mode");
    }
}

#[test]
fn the_named_cell_is_the_same_on_any_number_of_threads() {
    let folder = Folder::with(
        "function (a) { let s = 0; for (let i = this.thread.x; i < 900; i++) s += a[0];
           return s + a[Math.floor(this.thread.x / 900)]; }",
    );
    for threads in ["1", "2", "7"] {
        let output = Command::new(env!("CARGO_BIN_EXE_percell"))
            .args("run k.js --checked --backend cpu --output 20000 --arg a=[1]".split(' '))
            .env("RAYON_NUM_THREADS", threads)
            .current_dir(folder.0.path())
            .output();
        let said = String::from_utf8(output.unwrap().stderr).unwrap();
        assert!(said.contains("cell (900, 0, 0)"), "{said}");
    }
}

#[test]
fn native_functions_come_from_files() {
    let folder = Folder::with("function () { return scaled(this.thread.x); }");
    folder.write("f.glsl", "float scaled(float x) { return x * GAIN; }");
    folder.write("shared.glsl", "#define GAIN 2.5");
    let call = "run k.js --output 3 --native scaled=f.glsl";
    let whole = format!("{call} --native-source shared.glsl");
    for backend in ["gles2", "gles3", "gles31"] {
        assert_eq!(folder.run(&format!("{whole} --backend {backend}"), 0), "[0, 2.5, 5]\n");
        folder.says(&format!("{call} --backend {backend}"), 1, "`scaled` doesn't compile");
    }
    for backend in ["cpu", "simd", "simd-portable"] {
        folder.says(&format!("{whole} --backend {backend}"), 1, "k.js:1:22");
    }
    let report = folder.run(&format!("{whole} --compare"), 0);
    assert!(verdict(&report, "cpu").starts_with("unsupported: "), "{report}");
    assert_eq!([verdict(&report, "gles2"), verdict(&report, "gles31")], ["reference", "identical"]);
    folder.says("run k.js --native scaled=absent.glsl", 1, "can't read absent.glsl");
}

#[test]
fn compare_uses_one_seed() {
    let folder = Folder::with("function () { return [Math.random(), this.thread.y, NaN]; }");
    let report = folder.run("run k.js --compare --output 9,7 --out all.json", 0);
    assert_eq!(verdict(&report, "cpu"), "reference");
    for backend in OTHERS {
        assert_eq!(verdict(&report, backend), "identical");
    }
    let alone = folder.run("run k.js --backend cpu --seed 0 --output 9,7", 0);
    assert_eq!(folder.read("all.json"), alone.as_bytes());
}

/// The native function differs between dialects, by as much as it is told to.
#[test]
fn compare_shows_the_first_and_the_worst_cell() {
    let folder =
        Folder::with("function (by) { return [1, skew(by[this.thread.y][this.thread.x])]; }");
    folder.write("f.glsl", "float skew(float by) { return __VERSION__ == 310 ? 2.0 + by : 2.0; }");
    let call = "run k.js --compare --native skew=f.glsl --arg by=";

    let report = folder.run(&format!("{call}[[0,0,0],[0,1e-5,0]]"), 0);
    assert_eq!(verdict(&report, "gles3"), "identical");
    assert!(verdict(&report, "gles31").starts_with("within tolerance: 1 of 6 cells"), "{report}");

    let uneven = format!("{call}[[0,0,0.5],[1e-5,4,1]]");
    let (status, report, said) = folder.outcome(&format!("{uneven} --out none.json"));
    let expected = "different: 3 of 6 cells, and 1 more within tolerance\n\
                    first: cell (2, 0, 0) is [1, 2.5], and [1, 2] on gles2\n\
                    worst: cell (1, 1, 0) is [1, 6], and [1, 2] on gles2";
    assert_eq!((status, verdict(&report, "gles31").as_str()), (1, expected));
    assert!(said.contains("`gles31`") && !folder.0.path().join("none.json").exists(), "{said}");

    let (_, report, _) = folder.outcome(&format!("{uneven} --region 2,1:1,1"));
    assert!(verdict(&report, "gles31").contains("first: cell (2, 1, 0) is [1, 3]"), "{report}");
}

#[test]
fn compare_shows_a_backends_error() {
    // llvmpipe ends loops early, and a real GPU doesn't.
    let folder =
        Folder::with("n => { let s = 0; for (let i = 0; i < n; i++) s ^= i * 3; return s; }");
    let call = "run k.js --arg n=100000 --backend gles3";
    let (alone, ..) = folder.outcome(call);
    let (status, report, _) = folder.outcome(&format!("{call} --compare"));
    let expected = if alone == 0 { "identical" } else { "failed: cell (0, 0, 0) passed" };
    assert!(status == alone && verdict(&report, "gles3").starts_with(expected), "{report}");
    assert_eq!(report.lines().count(), 2);

    folder.says("run k.js --arg n=100 --loop-limit 9 --compare", 1, "k.js:1:19");
    let report = folder.run("run k.js --arg n=9 --checked --compare --backend simd", 0);
    assert_eq!(verdict(&report, "simd"), "identical");
}

#[test]
fn a_region_is_a_part_of_the_whole() {
    let folder =
        Folder::with("function () { return this.thread.y * this.output.x + this.thread.x; }");
    for backend in ["cpu"].into_iter().chain(OTHERS) {
        let words = format!("run k.js --backend {backend} --output 10,4 --region 7,2:3,2");
        assert_eq!(folder.run(&words, 0), "[[27, 28, 29],\n [37, 38, 39]]\n");
    }
    folder.says("run k.js --backend cpu --output 10,4 --region 8,2:3,2", 1, "reaches outside");
    for region in ["3", "1,2:3", "a:1", "1:"] {
        folder.says(&format!("run k.js --region {region}"), 2, "first cell and its size");
    }
}

#[test]
fn a_map_gives_each_output() {
    let folder = Folder::with(
        "const half = x => x / 2, pair = x => [x, -1];
         function kernel() { const { x } = this.thread; if (x) pair(x); return half(x) + 1; }",
    );
    let call = "run k.js --output 2 --map half --map pair";
    for backend in ["cpu"].into_iter().chain(OTHERS) {
        let printed = folder.run(&format!("{call} --backend {backend}"), 0);
        let expected =
            serde_json::json!({ "result": [1, 1.5], "half": [0, 0.5], "pair": [[0, 0], [1, -1]] });
        assert_eq!(serde_json::from_str::<serde_json::Value>(&printed).unwrap(), expected);
    }
    folder.run(&format!("{call} --backend cpu --out o.json"), 0);
    let saved = ["o.json", "o.half.json"].map(|it| String::from_utf8(folder.read(it)).unwrap());
    assert_eq!(saved, ["[1, 1.5]\n", "[0, 0.5]\n"]);
    let report = folder.run(&format!("{call} --compare --backend simd"), 0);
    assert_eq!(verdict(&report, "simd"), "result: identical\nhalf: identical\npair: identical");

    // The last is no picture, so none is saved.
    folder.says("run k.js --backend cpu --output 2,1 --map pair --out o.png", 1, "o.pair.png");
    assert!(!folder.0.path().join("o.png").exists());
    folder.says("run k.js --backend cpu --map third", 1, "no function `third`");
}

#[test]
fn an_unused_constant_gets_a_warning() {
    let folder = Folder::with("const n = 1; function kernel() { return n + this.constants.t[0]; }");
    let call = "run k.js --backend cpu --const t=[2]";
    assert_eq!(folder.outcome(call), (0, "[3]\n".into(), "".into()));
    let (status, printed, said) = folder.outcome(&format!("{call} --const n=5"));
    assert_eq!((status, printed.as_str(), said.lines().count()), (0, "[3]\n", 1));
    assert!(said.starts_with("warning: --const n is unused"), "{said}");
}

const SLOW: &str =
    "function () { let s = 0; for (let i = 0; i < 1e5; i++) s ^= i + this.thread.x; return s; }";

/// The run is interrupted as soon as its bar has moved.
#[cfg(target_os = "linux")]
#[test]
fn a_long_run_shows_a_bar_on_a_terminal() {
    use std::io::{Read, Write};
    use std::process::Stdio;

    let folder = Folder::with(SLOW);
    let program = env!("CARGO_BIN_EXE_percell");
    let line = format!("timeout --foreground 60 '{program}' run k.js --backend cpu --output 10000");
    let mut terminal = Command::new("script")
        .args(["--quiet", "--command", &line, "/dev/null"])
        .env("TERM", "xterm")
        .env("RAYON_NUM_THREADS", "1")
        .env_remove("NO_COLOR")
        .current_dir(folder.0.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("this test needs `script`: install `bsdutils`");
    let (mut shown, mut chunk) = (String::new(), [0; 4096]);
    let has_moved = |shown: &str| (1..100).any(|it| shown.contains(&format!(" {it}% in ")));
    while !has_moved(&shown) {
        let count = terminal.stdout.as_mut().unwrap().read(&mut chunk).unwrap();
        shown += &String::from_utf8_lossy(&chunk[..count]);
        if count == 0 {
            break;
        }
    }
    let interrupted = terminal.stdin.as_mut().unwrap().write_all(b"\x03");
    terminal.wait().unwrap();
    assert!(has_moved(&shown) && interrupted.is_ok(), "{shown}");
}

#[test]
fn a_long_run_shows_nothing_elsewhere() {
    let (status, _, said) = Folder::with(SLOW).outcome("run k.js --backend cpu --output 300");
    assert_eq!((status, said.as_str()), (0, ""));
}
