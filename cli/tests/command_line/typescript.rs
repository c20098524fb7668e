//! Kernels in TypeScript.

use crate::Folder;

#[test]
fn types_are_removed_and_the_rest_runs() {
    let folder = Folder::with("");
    for name in ["k.ts", "k.mts", "k.cts"] {
        folder.write(name, include_str!("../files/types.ts"));
        assert_eq!(
            folder.run(&format!("run {name} --arg a=[3,5]"), 0),
            "[[26, 13, 27, 1],\n [58, 15, 27, 1]]\n"
        );
    }
    folder.says("run k.ts --arg a=[3] --arg mode=\"slow\"", 0, "27, 0]");
    folder.says("check k.ts", 0, "k.ts: ok");
    folder.run("emit k.ts --ir", 0);
    folder.write("bare.ts", "function (a: number[]): number { return (a[0] + 1 as number) * 2; }");
    assert_eq!(folder.run("run bare.ts --arg a=[3]", 0), "[8]\n");
}

#[test]
fn errors_show_the_text_as_it_was_written() {
    let folder = Folder::with("");
    for (source, place, marks) in [
        (
            "enum E { A }\r\nconst f = (é: number): number => (E.A as number) + gain;",
            "k.ts:2:52",
            " ^^^^\n",
        ),
        ("enum E { A = 1, B = nothing }\nconst f = () => E.B;", "k.ts:1:21", " ^^^^^^^\n"),
        ("const f = (a: number): number => {\n  return a +;\n};", "k.ts:2:13", " ^"),
        ("class A { @log x = 1 }", "k.ts:1:11", " ^^^^\n"),
        ("namespace N { export const a = 1; }", "k.ts:1:11", " ^\n"),
    ] {
        folder.write("k.ts", source);
        let said = folder.run("check k.ts", 1);
        let number: usize = place.split(':').nth(1).unwrap().parse().unwrap();
        let line = source.lines().nth(number - 1).unwrap();
        assert!([place, line, marks].iter().all(|it| said.contains(it)), "{said}");
    }
}

#[test]
fn deep_nesting_is_an_error_and_no_crash() {
    let folder = Folder::with("");
    for (open, close) in [("(", ")"), ("!", ""), ("[", "]"), ("a=>", ""), ("{a:", "}")] {
        folder.write(
            "k.ts",
            format!("const f = () => 1 + ({}1{});", open.repeat(5000), close.repeat(5000)),
        );
        folder.says("check k.ts", 1, "nested");
    }
}

#[test]
fn typescript_in_a_js_file_is_named() {
    for source in [
        "function (a: number[]) { return a[0]; }",
        "function f(a, b: Vec) {\n  const c: Vec = b;\n  return c;\n}",
        "const f = (a): Vec => a;",
        "interface Vec { x: number }\nconst f = a => a;",
        "type Id = Other;\nconst f = a => a;",
        "enum Kind { A, B }\nconst f = a => a;",
        "const f = a => (a as Vec).x;",
        "const f = a => a!.x;",
        "function f<T>(a) { return a; }",
        "import type { Vec } from './vec';\nconst f = a => a;",
        "class A {\n  constructor(private x) {}\n}\nconst f = a => a;",
    ] {
        let said = Folder::with(source).run("check k.js", 1);
        assert!(said.contains("TypeScript") && !said.contains("stray"), "{said}");
    }
    for source in [
        "a => (a ? f(a) : 1 +)",
        "a => a + // as usual\n;",
        "function (type) { return { a: type,, }[; }",
    ] {
        assert!(!Folder::with(source).run("check k.js", 1).contains("TypeScript"), "{source}");
    }
}
