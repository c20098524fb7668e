//! Files as people save them. `../files/write.py` wrote those that aren't text.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Folder;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files")
}

/// A folder with a kernel, and the files whose names start so; and those names.
fn with_fixtures(kernel: &str, prefix: &str) -> (Folder, Vec<String>) {
    let folder = Folder::with(kernel);
    let names = fs::read_dir(fixtures()).unwrap().map(|it| it.unwrap().file_name());
    let names = names.map(|it| it.into_string().unwrap()).filter(|it| it.starts_with(prefix));
    let names: Vec<_> = names.collect();
    names.iter().for_each(|it| folder.write(it, fs::read(fixtures().join(it)).unwrap()));
    (folder, names)
}

/// The shape and the numbers of nested arrays.
fn flattened(json: &str) -> (Vec<usize>, Vec<f64>) {
    let (mut shape, mut level) = (Vec::new(), vec![serde_json::from_str::<Value>(json).unwrap()]);
    while let Some(first) = level[0].as_array() {
        shape.push(first.len());
        level = level.iter().flat_map(|it| it.as_array().unwrap().clone()).collect();
    }
    (shape, level.iter().map(|it| it.as_f64().unwrap()).collect())
}

#[test]
fn arrays_and_pictures_read_as_numpy_and_pillow_have_them() {
    let (folder, names) =
        with_fixtures("a => a[this.thread.z][this.thread.y][this.thread.x]", "same-");
    let bytes = "a => a[a.length - 1 - this.thread.y][this.thread.x].map(v => Math.round(v * 255))";
    folder.write("bytes.js", bytes);
    assert_eq!(names.len(), 48);
    for name in names {
        let stem = name["same-".len()..].split('.').next().unwrap();
        let expected = fs::read_to_string(fixtures().join(format!("{stem}.json"))).unwrap();
        let kernel = if name.ends_with(".npy") { "k.js" } else { "bytes.js" };
        let printed = folder.run(&format!("run {kernel} --backend cpu --arg a={name}"), 0);
        let [(shape, found), (expected_shape, expected)] =
            [printed, expected].map(|it| flattened(&it));
        assert_eq!(shape, expected_shape, "{name}");
        // JPEG leaves the rounding of its transforms, and how to enlarge colour, to the decoder.
        let allowed = if stem.starts_with("photo") { 4.0 } else { 0.0 };
        let worst = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(worst <= allowed, "{name} is off by {worst}");
    }
}

#[test]
fn a_file_that_lies_or_holds_no_numbers_is_refused_with_the_cause() {
    let (folder, names) = with_fixtures("a => a.length", "bad-");
    let causes = [
        ("complex.npy", "are complex"),
        ("long-double.npy", "long doubles"),
        ("objects.npy", "Python objects"),
        ("records.npy", "records"),
        ("strings.npy", "not numbers"),
        ("wide.npy", "element [0], 9007199254740993, is beyond 2^53"),
        ("cut.npy", "but 23 bytes follow"),
        ("longer.npy", "but 176 bytes follow"),
        ("shape.npy", "[4294967296, 4294967296, 24]"),
        ("header-length.npy", "ends inside its header"),
        ("cut.png", "cut short"),
        ("size.png", "100000 x 100000, which its"),
        ("rows.png", "cut short"),
        ("bomb.png", "more than 134217728 pixels"),
        ("gif.png", "Gif"),
        ("cut.jpg", "cut short"),
        ("cut-progressive.jpg", "cut short"),
        ("size.jpg", "65000 x 65000, which its"),
        ("rows.jpg", "cut short"),
        ("rows-progressive.jpg", "cut short"),
    ];
    assert_eq!(names.len(), causes.len());
    for (name, cause) in causes {
        let said = folder.run(&format!("run k.js --backend cpu --arg a=bad-{name}"), 1);
        assert!(
            said.contains(&format!("can't read bad-{name}: ")) && said.contains(cause),
            "{said}"
        );
    }
}

/// A text as editors and shells on each system save it.
fn saved_forms(text: &str) -> [Vec<u8>; 6] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    let (little, big) = (utf16(u16::to_le_bytes), utf16(u16::to_be_bytes));
    let old_mac = text.replace('\n', "\r");
    [text.into(), text.trim_end().into(), old_mac.into(), windows.into(), little, big]
}

#[test]
fn kernels_and_json_read_the_same_however_they_are_saved() {
    let body =
        "(größe, 倍) {\n  // ½ 😀\n  const π = 3\n  return größe[this.thread.x] * 倍\n    + π\n}\n";
    let folder = Folder::with("");
    let call = "run ядро.js --backend cpu --arg größe=données.JSON --arg 倍=2";
    let openings =
        ["function ", "method", "export default function ", "module.exports = function f"];
    for (opening, shebang) in
        openings.into_iter().flat_map(|it| [(it, ""), (it, "#!/bin/env percell\n")])
    {
        let kernels = saved_forms(&format!("{shebang}{opening}{body}"));
        for (kernel, json) in kernels.into_iter().zip(saved_forms("[\n  1,\n  2.5\n]\n")) {
            folder.write("ядро.js", kernel);
            folder.write("données.JSON", json);
            assert_eq!(folder.run(call, 0), "[5, 8]\n");
        }
    }
    for kernel in saved_forms("function () {\n  // é\n  return é;\n}\n") {
        folder.write("k.js", kernel);
        folder.says("check k.js", 1, "k.js:3:10");
    }
}

#[test]
fn text_in_another_encoding_is_refused() {
    Folder::with(b"() =>\n1 // caf\xe9").says("check k.js", 1, "line 2 is not UTF-8");
    Folder::with(b"(\0)\0=\0>\x001\0").says("check k.js", 1, "line 1 is not UTF-8");
    Folder::with(vec![b' '; 17 << 20]).says("check k.js", 1, "longer than 16 MiB");
}

#[test]
fn json_is_numbers_in_a_box() {
    let folder = Folder::with("a => a[this.thread.x]");
    let specials = "[\"NaN\", \"-Infinity\", \"Infinity\", -0, 1000]\n";
    for json in [
        specials,
        "[NaN, -Infinity, Infinity, -0.0, 1e3]",
        "[NaN, \"-Infinity\", Infinity, -0, 1e3]",
    ] {
        folder.write("a.json", json);
        assert_eq!(folder.run("run k.js --backend cpu --arg a=a.json", 0), specials);
    }
    folder.write("scalar.js", "a => a % 10");
    assert_eq!(folder.run("run scalar.js --backend cpu --arg a=4294967291", 0), "[1]\n");
    for (json, cause) in [
        ("", "it is empty"),
        ("{\"a\": [1]}", "an object is used as an array"),
        ("[1,\n2,]", "trailing comma at line 2"),
        ("[1] [2]", "trailing characters"),
        ("[1, \"2\"]", "string"),
        ("[[1], 2]", "ragged: [1] "),
        ("[1, []]", "ragged: [1] "),
        ("[[], [1]]", "ragged"),
        ("[[], [[]]]", "ragged"),
        ("[[[1]], []]", "ragged: row [1] has length 0"),
        (&"[".repeat(100_000), "recursion limit"),
    ] {
        folder.write("a.json", json);
        folder.says("run k.js --backend cpu --arg a=a.json", 1, cause);
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_half_way_leaves_the_old_file() {
    let folder = Folder::with("() => Math.random()");
    for out in ["out.npy", "out.json", "out.png"] {
        folder.write(out, "old");
        let script = format!(
            "trap '' XFSZ; ulimit -f 8; \"$0\" run k.js --backend cpu --output 200x200 --out {out}"
        );
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_percell")]).current_dir(folder.0.path());
        let said = String::from_utf8(shell.output().unwrap().stderr).unwrap();
        assert!(said.contains(&format!("can't write {out}")), "{said}");
        assert_eq!(folder.read(out), b"old");
    }
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 4, "a draft is left");
}

#[test]
fn no_file_of_a_map_is_replaced_unless_all_can_be() {
    let folder = Folder::with("function half(v) { return v / 2; } export default () => half(1);");
    folder.write("out.json", "old");
    fs::create_dir(folder.0.path().join("out.half.json")).unwrap();
    folder.says("run k.js --backend cpu --map half --out out.json", 1, "not a plain file");
    assert_eq!(folder.read("out.json"), b"old");
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with(crate::SCALE);
    let (out, call) = (folder.0.path().join("out.json"), "run k.js --backend cpu --out out.json");
    folder.write("out.json", "old");
    fs::set_permissions(&out, PermissionsExt::from_mode(0o600)).unwrap();
    folder.run(&format!("{call} --arg a=[[1]]"), 0);
    assert_eq!(fs::metadata(&out).unwrap().permissions().mode() & 0o777, 0o600);
    fs::set_permissions(&out, PermissionsExt::from_mode(0o400)).unwrap();
    folder.says(&format!("{call} --arg a=[[2]]"), 1, "read-only");
    assert_eq!(folder.read("out.json"), b"[[1]]\n");
}

/// Two kernels that differ in every name, comment and file name give the same shader.
#[test]
fn nothing_that_a_user_names_reaches_a_shader() {
    let emitted = |[file, array, number, constant, helper, label, local, key]: [&str; 8],
                   to: &str| {
        let folder = Folder::with("");
        let source = format!(
            "function {helper}({local}) {{ return {local} * 2; }} // {file} */ #error \\
            export default function ({array}, {number}) {{
                const {local} = {{ {key}: new Float32Array(9) }};
                {label}: for (let i = 0; i < {number}; i++) {{
                    if ({array}[i] > this.constants.{constant}[i]) break {label};
                    {local}.{key}[i] = {helper}({array}[i]);
                }}
                return {local}.{key}[this.thread.x];
            }}"
        );
        folder.write(file, source);
        folder.run(&format!("emit {file} --const {constant}=[1,2] --map {helper} {to}"), 0)
    };
    let plain = ["k.js", "a", "n", "c", "h", "l", "t", "k"];
    let glsl = [
        "#define.js",
        "gl_FragColor",
        "__LINE__",
        "highp",
        "main",
        "discard",
        "texture",
        "uniform",
    ];
    let others = ["é;}.js", "größe", "$", "fn", "kernel", "loop", "device", "名前"];
    let gles = ["--backend gles2", "--backend gles3", "--backend gles31"].into_iter();
    let wgpu = ["--language wgsl", "--language msl"].into_iter().filter(|_| cfg!(feature = "wgpu"));
    for to in gles.chain(wgpu) {
        let expected = emitted(plain, to);
        assert!(expected.contains("cell"), "{expected}");
        assert_eq!(emitted(glsl, to), expected);
        assert_eq!(emitted(others, to), expected);
    }
}
