//! The command lines of the release's docs, through a shell. `cli/tests/command_line` includes them.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::Folder;

/// What the lines print, where `percell` is the program under test.
#[track_caller]
fn shell(folder: &Folder, lines: &str) -> String {
    let mut command = Command::new("sh");
    command.arg("-ec").arg(format!("percell() {{ \"$0\" \"$@\"; }}\n{lines}"));
    let output = command.arg(env!("CARGO_BIN_EXE_percell")).current_dir(folder.0.path()).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{lines}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn getting_started() {
    let folder = Folder::with("");
    folder.write("smooth.js", include_str!("../examples/smooth.js"));
    let run = "percell run smooth.js --arg 'values=[4, 8, 0, 4]'";
    assert_eq!(shell(&folder, run), "[4, 5, 3, 2]\n");
    assert!(shell(&folder, &format!("{run} --compare")).contains("identical"));
    assert!(shell(&folder, "percell devices").contains("simd-portable"));
}

#[test]
fn the_first_lines_of_the_page() {
    let lines = "echo '(a, k) => a[this.thread.x] * k' > scale.js
percell run scale.js --arg 'a=[1, 2, 3]' --arg k=0.5    # prints [0.5, 1, 1.5]";
    assert_eq!(shell(&Folder::with(""), lines), "[0.5, 1, 1.5]\n");
}

#[test]
fn the_readme_filters_a_photograph() {
    let folder = Folder::with("");
    let photo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/chelsea.png");
    let photo = std::fs::read(photo).unwrap();
    folder.write("examples/chelsea.png", &photo);
    folder.write("examples/ink.js", include_str!("../examples/ink.js"));
    shell(&folder, "percell run examples/ink.js --arg photo=examples/chelsea.png --out ink.png");
    // These bytes are a PNG's signature and size. `pictures::ink` checks the pixels.
    assert_eq!(folder.read("ink.png")[..24], photo[..24]);
}

#[test]
fn the_pages_of_the_gpu_backends() {
    let folder = Folder::with("");
    folder.write("kernel.js", "function () { return this.thread.x * 2; }");
    for (line, printed) in [
        ("percell run kernel.js --backend gles --output 8", "[0, 2, 4, 6, 8, 10, 12, 14]"),
        ("percell run kernel.js --backend wgpu --output 8", "[0, 2, 4, 6, 8, 10, 12, 14]"),
        ("percell emit kernel.js --backend gles2", "void main()"),
        ("percell emit kernel.js --language msl", "kernel void percell("),
    ] {
        assert!(shell(&folder, line).contains(printed), "{line}");
    }
}

#[test]
fn the_kernel_for_the_window_draws() {
    let folder = Folder::with(include_str!("../examples/trails.js"));
    let line = "percell run k.js --arg 'previous=[[[0, 0, 0, 0]]]' --arg 'pointer=[0, 19, 0]'";
    assert_eq!(shell(&folder, &format!("{line} --output 1,1")), "[[[1, 1, 1, 1]]]\n");
}

#[test]
fn each_flag_of_the_table() {
    let folder = Folder::with(
        "function third(x) { return x / 3; }
         function kernel(a) { return third(this.thread.x + this.thread.y * a) + this.constants.k; }",
    );
    let given = "k.js --output 4x3 --arg a=10 --const k=0.1 --precision double --checked \
                 --backend cpu --loop-limit 5 --seed 1 --map third";
    let printed = shell(&folder, &format!("percell run {given} --region 1,2:2,1"));
    let printed: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(printed["result"], json!([[21.0 / 3.0 + 0.1, 22.0 / 3.0 + 0.1]]));
    assert_eq!(printed["third"], json!([[7, 22.0 / 3.0]]));
    shell(&folder, &format!("percell check {given}; percell emit {given} --ir"));

    folder.write("k.js", "function () { return scaled(this.thread.x); }");
    folder.write("scaled.glsl", "float scaled(float x) { return x * GAIN; }");
    folder.write("shared.glsl", "const float GAIN = 3.0;");
    let line = "percell run k.js --output 3 --backend gles --packed \
                --native scaled=scaled.glsl --native-source shared.glsl";
    assert_eq!(shell(&folder, line), "[0, 3, 6]\n");
}
