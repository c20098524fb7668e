//! Objects and strings in JSON, and results that are objects or long arrays.

use crate::Folder;

const BALLS: &str = r#"[{"at": [1, 2], "kind": "a", "id": 9007199254740990},
    {"id": 1, "kind": "say \"NaN\", b", "at": [0.5, NaN], "more": {"x": 3}}]"#;

const MOVE: &str = "function (balls) {
    const { at, kind, id, more } = balls[this.thread.x];
    return { id: id + 1, kind, at: [at[1], at[0]], more: { x: more?.x ?? 0, has: more !== undefined } };
}";

#[test]
fn objects_go_in_and_come_out() {
    let folder = Folder::with(MOVE);
    folder.write("balls.json", BALLS);
    let printed = r#"[{"id": 9007199254740991, "kind": "a", "at": [2, 1], "more": {"x": 0, "has": false}},
 {"id": 2, "kind": "say \"NaN\", b", "at": ["NaN", 0.5], "more": {"x": 3, "has": true}}]
"#;
    let call = "run k.js --arg balls=balls.json";
    assert_eq!(folder.run(call, 0), printed);
    folder.run(&format!("{call} --out out.json"), 0);
    assert_eq!(folder.read("out.json"), printed.as_bytes());
    folder.says("run k.js --arg balls=out.json", 0, r#""at": [0.5, "NaN"]"#);

    folder.run(&format!("{call} --out out.csv"), 0);
    let rows = "id,kind,at[0],at[1],more.x,more.has\n9007199254740991,a,2,1,0,false\n2,\"say \"\"NaN\"\", b\",NaN,0.5,3,true\n";
    assert_eq!(folder.read("out.csv"), rows.as_bytes());
    for file in ["out.npy", "out.png"] {
        folder.says(&format!("{call} --out {file}"), 1, "save it as .json or .csv");
    }

    folder.says(&format!("{call} --compare --backend simd"), 0, "more.has: identical");
    folder.says("bench k.js --arg balls=balls.json --backend simd", 0, "simd");
}

#[test]
fn settings_and_strings_are_written_in_place() {
    let folder = Folder::with(
        "(mode, names) => mode === names[1] ? this.constants.all.gain[1] : this.constants.all.file",
    );
    let rest = r#"--arg names=["a","b.png"] --const all={"gain":[1,2],"file":3} --output 1"#;
    assert_eq!(folder.run(&format!("run k.js --arg mode=\"b.png\" {rest}"), 0), "[2]\n");
    assert_eq!(folder.run(&format!("run k.js --arg mode=\"a\" {rest}"), 0), "[3]\n");
    folder.says(&format!("run k.js --arg mode=a {rest}"), 1, "\"a string\"");
    folder.says(&format!("run k.js --arg mode={{\"a\":}} {rest}"), 1, "line 1 column 6");
}

#[test]
fn an_empty_list_is_one_of_anything() {
    let folder = Folder::with(
        "function ({ list }) { let sum = 1; for (const it of list) sum += it.x; return sum; }",
    );
    assert_eq!(folder.run(r#"run k.js --output 1 --arg _0={"list":[]}"#, 0), "[1]\n");
}

#[test]
fn wide_results_and_strings_are_saved() {
    let folder = Folder::with("() => [1, 2, 3, 4, this.thread.x, this.thread.y]");
    let printed = "[[[1, 2, 3, 4, 0, 0]],\n [[1, 2, 3, 4, 0, 1]]]\n";
    assert_eq!(folder.run("run k.js --output 1,2", 0), printed);
    folder.says("run k.js --output 1,2 --compare --backend simd", 0, "identical");
    folder.run("run k.js --output 1,2 --out out.npy", 0);
    folder.write("copy.js", "a => [...a[1][0]]");
    assert_eq!(folder.run("run copy.js --output 1 --arg a=out.npy", 0), "[[1, 2, 3, 4, 0, 1]]\n");

    folder.write("k.js", "() => ({ is: this.thread.x ? 'odd' : 'even' })");
    assert_eq!(
        folder.run("run k.js --output 2,1", 0),
        "[[{\"is\": \"even\"},\n  {\"is\": \"odd\"}]]\n"
    );
    folder.run("run k.js --output 2,1 --out out.csv", 0);
    assert_eq!(folder.read("out.csv"), b"thread.x,thread.y,is\n0,0,even\n1,0,odd\n");
}

#[test]
fn a_log_goes_to_standard_error() {
    let folder = Folder::with("function () { console.log('x is', this.thread.x); return 1; }");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_percell"));
    let output = command
        .args(["run", "k.js", "--output", "2"])
        .current_dir(folder.0.path())
        .output()
        .unwrap();
    assert_eq!(output.stdout, b"[1, 1]\n");
    assert_eq!(output.stderr, b"[0] x is 0\n[1] x is 1\n");
}
