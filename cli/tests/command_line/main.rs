//! The `percell` program, run as a user runs it.

mod csv;
mod devices;
mod files;
mod imports;
mod modes;
mod numbers;
mod objects;
mod out;
mod pictures;
#[cfg(unix)]
#[path = "../../../tests/release/rust/command_line.rs"]
mod release;
mod typescript;

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// A folder to work in, with `k.js` in it.
struct Folder(TempDir);

impl Folder {
    fn with(kernel: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("k.js", kernel);
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_percell"));
        command.args(words.split(' ')).current_dir(self.0.path());
        command
    }

    fn outcome(&self, words: &str) -> (i32, String, String) {
        outcome(&mut self.command(words))
    }

    /// What the program prints: on standard output if it succeeds, else on standard error.
    #[track_caller]
    fn run(&self, words: &str, status: i32) -> String {
        let (code, stdout, stderr) = self.outcome(words);
        assert_eq!(code, status, "{words}: {stderr}");
        if status == 0 { stdout } else { stderr }
    }

    #[track_caller]
    fn says(&self, words: &str, status: i32, mentions: &str) {
        let said = self.run(words, status);
        assert!(said.contains(mentions), "{words}: {said}");
    }
}

/// The exit status, standard output and standard error.
fn outcome(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

const SCALE: &str = "function (a, k = 1) { return a[this.thread.y][this.thread.x] * k; }";

#[test]
fn prints_and_saves_a_result() {
    let folder = Folder::with(SCALE);
    let call = "run k.js --arg k=0.5 --arg a=[[1,2,3],[4,5,\"Infinity\"]]";
    let printed = "[[0.5, 1, 1.5],\n [2, 2.5, \"Infinity\"]]\n";
    assert_eq!(folder.run(call, 0), printed);
    for file in ["out.json", "out.npy"] {
        assert_eq!(folder.run(&format!("{call} --out {file}"), 0), "");
        assert_eq!(folder.run(&format!("run k.js --backend cpu --arg a={file}"), 0), printed);
    }
    // What NumPy writes for the same array.
    let header = format!("{:117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }");
    let body = [0.5, 1.0, 1.5, 2.0, 2.5, f32::INFINITY].map(f32::to_le_bytes).concat();
    assert_eq!(
        folder.read("out.npy"),
        [b"\x93NUMPY\x01\0\x76\0", header.as_bytes(), &body].concat()
    );
}

#[test]
fn bad_input_names_its_cause_and_leaves_the_old_result() {
    let folder = Folder::with(SCALE);
    folder.write("out.npy", "old");
    folder.write("broken.js", "function (a) {\n  return a +;\n}");
    folder.write("text.png", "not a picture");
    for (words, mentions) in [
        ("absent.js", "can't read absent.js"),
        ("broken.js", "broken.js:2:13"),
        ("k.js", "--arg a=VALUE"),
        ("k.js --arg a=[[1]] --arg b=2", "no parameter `b`"),
        ("k.js --arg a=[[1,2],[3]]", "ragged: row [1]"),
        ("k.js --arg a=[1,2]", "k.js:1:30"),
        ("k.js --arg a=one", "`one` is not a number"),
        ("k.js --arg a=absent.npy", "can't read absent.npy"),
        ("k.js --arg a=text.png", "can't read text.png"),
        ("k.js --arg a=[[1]] --output 0", "empty"),
        ("k.js --arg a=[[1]] --output 1000000,1000000", "more than"),
    ] {
        folder.says(&format!("run {words} --backend simd --out out.npy"), 1, mentions);
    }
    folder.says("run k.js --backend simd --arg a=[[1]] --out absent/out.npy", 1, "can't write");
    assert_eq!(folder.read("out.npy"), b"old");
}

#[test]
fn a_wrong_call_exits_with_two() {
    let folder = Folder::with(SCALE);
    folder.says("run", 2, "FILE");
    folder.says("run k.js --output wide", 2, "whole numbers");
    folder.says("run k.js --output result.npy", 2, "--out takes a file");
    folder.says("run k.js --backend cuda", 2, "simd-portable");
    folder.says("run k.js --arg a", 2, "NAME=VALUE");
    folder.says("run k.js --arg a=1 --arg a=2", 2, "twice");
    folder.says("run k.js --out out.txt", 2, ".npy");
}

#[test]
fn checks_and_emits_without_arguments() {
    let folder = Folder::with(SCALE);
    assert_eq!(folder.run("check k.js", 0), "k.js: ok\n");
    folder.says("emit k.js --backend cpu", 0, "input0[cell.y, cell.x]");
    folder.says("emit k.js --backend gles3", 0, "#version 300 es");
    folder.says("emit k.js --backend gles3 --ir", 0, "input0: f32[][]");
    folder.write("typo.js", "a => Math.sine(a[0])");
    folder.says("check typo.js", 1, "typo.js:1:11");
}

#[test]
fn lists_dumps_and_times_passes() {
    let folder = Folder::with(SCALE);
    let emit = |flags: &str| folder.run(&format!("emit k.js --backend gles2 {flags}"), 0);
    let passes = emit("--list-passes");
    assert!(passes.starts_with("input\n") && passes.contains("\nemulate-integers\n"), "{passes}");
    folder.says("emit k.js --backend cpu --dump-after emulate-integers", 2, "--list-passes");

    assert_eq!(emit("--dump-after compact"), format!("; after compact\n{}", emit("--ir")));
    let dumps = emit("--dump-after all");
    assert!(dumps.lines().filter_map(|it| it.strip_prefix("; after ")).eq(passes.lines()));

    let times = emit("--time-passes");
    let rows: Vec<Vec<_>> =
        times.lines().skip(1).map(|it| it.split_whitespace().collect()).collect();
    assert!(rows.iter().map(|it| it[0]).eq(passes.lines()), "{times}");
    assert!(rows.iter().map(|it| it[1].parse::<f64>().unwrap()).sum::<f64>() > 0.0, "{times}");
}

#[cfg(feature = "wgpu")]
#[test]
fn runs_on_wgpu_and_emits_its_languages() {
    let folder = Folder::with(SCALE);
    folder.says("run k.js --backend wgpu --gpu 0 --arg a=[[1,2]] --arg k=3", 0, "6");
    folder.says("run k.js --backend wgpu --gpu 99 --arg a=[[1]]", 1, "there is no GPU 99");
    folder.says("run k.js --backend wgpu --packed --arg a=[[1]]", 2, "needs OpenGL ES");
    folder.says("devices", 0, "interface: Vulkan");

    folder.says("emit k.js --backend wgpu", 0, "@compute");
    folder.says("emit k.js --language msl", 0, "#include <metal_stdlib>");
    folder.says("emit k.js --language msl --backend gles3", 2, "--language needs `wgpu`");
    let mut command = Command::new(env!("CARGO_BIN_EXE_percell"));
    command.args(["emit", "k.js", "--language", "spirv"]).current_dir(folder.0.path());
    let without_a_driver = command.env("VK_ICD_FILENAMES", "/nonexistent.json").output().unwrap();
    assert!(without_a_driver.stdout.starts_with(&0x0723_0203u32.to_le_bytes()));
}

/// The README's first command, against the same filter in doubles.
#[test]
fn filters_the_photograph() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples");
    let folder = Folder::with(fs::read(examples.join("ink.js")).unwrap());
    folder.write("cat.png", fs::read(examples.join("chelsea.png")).unwrap());
    folder.run("run k.js --backend simd --arg photo=cat.png --out ink.png", 0);

    let [photo, inked] = ["cat.png", "ink.png"]
        .map(|it| image::load_from_memory(&folder.read(it)).unwrap().into_rgb8());
    assert_eq!(inked.dimensions(), photo.dimensions());
    for (x, y, pixel) in inked.enumerate_pixels() {
        let level = |dx: i32, dy: i32| {
            let x = x.saturating_add_signed(dx).min(photo.width() - 1);
            let y = y.saturating_add_signed(dy).min(photo.height() - 1);
            photo[(x, y)].0.map(|it| f64::from(it) / 255.0)
        };
        let light =
            |dx, dy| level(dx, dy).iter().zip([0.3, 0.59, 0.11]).map(|(a, b)| a * b).sum::<f64>();
        let edge = f64::hypot(light(1, 0) - light(-1, 0), light(0, 1) - light(0, -1));
        for (got, level) in pixel.0.into_iter().zip(level(0, 0)) {
            let expected = (level.sqrt() * (1.0 - 5.0 * edge)).clamp(0.0, 1.0) * 255.0;
            assert!(
                (f64::from(got) - expected).abs() <= 0.501,
                "({x}, {y}): {got}, not {expected}"
            );
        }
    }
}

#[test]
#[cfg(not(feature = "view"))]
fn view_says_how_to_get_a_window() {
    Folder::with(SCALE).says("view k.js", 1, "--features view");
}

#[test]
fn bench_times_each_backend_and_compares_their_results() {
    let folder = Folder::with(SCALE);
    let printed = folder.run("bench k.js --arg a=[[1,2],[3,4]] --arg k=3", 0);
    for backend in ["simd", "simd-portable", "gles3"] {
        let line = printed.lines().find(|it| it.starts_with(&format!("{backend} "))).unwrap();
        let words: Vec<_> = line.split_whitespace().collect();
        assert!(words[1..4].iter().all(|it| it.parse::<f64>().is_ok()), "{line}");
        assert_eq!(words[4..], ["equal", "to", "cpu's"]);
    }
    assert_eq!(folder.run("bench k.js --arg a=[[1]] --backend simd", 0).lines().count(), 2);
    folder.says("bench k.js", 1, "no argument is given for `a`");
    folder.says("bench k.js --arg a=1", 1, "k.js:1:");
}

#[test]
fn the_manuals_kernel_for_the_window_compiles() {
    let (_, rest) = include_str!("../../../docs/cli.md").rsplit_once("```js\n").unwrap();
    let folder = Folder::with(rest.split_once("```").unwrap().0);
    folder.says("emit k.js --output 8,8 --backend gles3", 0, "void main()");
}
