//! Kernels that import other files.

use crate::Folder;

/// Files, of which the kernel's is `k.js`.
fn project(kernel: &str, files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(kernel);
    files.iter().for_each(|(name, text)| folder.write(name, text));
    folder
}

#[test]
fn every_form_of_import_and_export() {
    let folder = project(
        "import triple, { one, two as deux } from './lib/a.js';
        import * as all from './lib';
        import { inner, renamed, typed } from './lib/index';
        import table from './table.json' with { type: 'json' };
        import './lib/effect.mjs';
        const secret = 5;
        export default () => [triple(one), deux, all.one + all.inner.two, inner.default(secret), renamed, typed(), table.at[1], all.state.n];",
        &[
            ("lib/a.js", "const secret = 3; export const { one, pair: [two] } = { one: 1, pair: [2] }, state = { n: 0 }; export default function (x) { return x * secret; }"),
            ("lib/index.js", "export * from './a.js'; export * as inner from '../lib/a'; export { two as renamed } from './a.js'; export * from './typed.js';"),
            ("lib/typed.ts", "import { Shape, half } from './types.js'; export { Shape }; export const typed = (s?: Shape): number => half;"),
            ("lib/types.ts", "export interface Shape {} export const half: number = 0.5;"),
            ("lib/effect.mjs", "import { state } from './a.js'; state.n += 9;"),
            ("table.json", "{ \"at\": [6, 7] }"),
        ],
    );
    assert_eq!(folder.run("run k.js", 0), "[[3, 2, 3, 15, 2, 0.5, 7, 9]]\n");
}

#[test]
fn imports_are_live_and_may_form_cycles() {
    let folder = project(
        "import { count, bump, viaB } from './a.js';
        import * as a from './a.js';
        export const SCALE = 100;
        export default function () {
            for (let i = 0; i <= this.thread.x; i++) bump();
            return [count, a.count, viaB()];
        }",
        &[
            (
                "a.js",
                "import { b, early } from './b.js'; export let count = early; export function bump() { count++; } export function seven() { return 7; } export const viaB = () => b();",
            ),
            (
                "b.js",
                "import { seven } from './a.js'; import { SCALE } from './k.js'; export const early = seven(); export const b = () => SCALE;",
            ),
        ],
    );
    assert_eq!(folder.run("run k.js --output 2", 0), "[[8, 8, 100],\n [9, 9, 100]]\n");
}

#[test]
fn common_js_modules() {
    let folder = project(
        "const { add } = require('./a'), twice = require('./b.cjs');
        module.exports = () => [add(1, 2), twice(4), require('./a').three];",
        &[
            (
                "a.js",
                "'use strict'; const fs = require('fs'); exports.add = (a, b) => a + b; module.exports.three = 3;",
            ),
            ("b.cts", "import a = require('./a'); export = (x: number) => a.add(x, x);"),
            ("m.js", "import a, { three } from './a.js'; export default () => a.add(three, 1);"),
        ],
    );
    assert_eq!(folder.run("run k.js", 0), "[[3, 8, 3]]\n");
    assert_eq!(folder.run("run m.js", 0), "[4]\n");
}

#[test]
fn what_a_kernel_cant_use_is_an_error_only_where_it_is_reached() {
    let library = "import { readFileSync } from 'node:fs';
export const cache = new Map(), spare = 1;
const pattern = /x/;
export async function load() {}
export class Failure extends Error {}
export function read() { return readFileSync('x'); }
export function matches() { return pattern; }
export const half = (x) => x / 2;";
    let folder = project("", &[("lib.js", library)]);
    for (cell, status, said) in [
        ("lib.half(3)", 0, "[1.5]"),
        ("lib.read()", 1, "lib.js:1:30"),
        ("cache", 1, "lib.js:2:26"),
        ("lib.cache", 1, "lib.js:2:26"),
        ("lib.matches()", 1, "lib.js:3:17"),
        ("lib.load()", 1, "`async`"),
    ] {
        folder.write(
            "k.js",
            format!(
                "import * as lib from './lib.js'; import {{ cache }} from './lib.js'; () => {cell}"
            ),
        );
        folder.says("run k.js", status, said);
    }
    // Without this declaration, the table would be wrong.
    folder.write(
        "lib.js",
        "export const table = [0]; function fill() { table[0] = Date.now(); } const done = fill();",
    );
    folder.write("k.js", "import { table } from './lib.js'; () => table[0]");
    folder.says("run k.js", 1, "unknown name `Date`");
}

#[test]
fn errors_name_the_cause_and_the_file() {
    let files = [
        ("a.js", "export let n = 1;\nexport const f = () => secret;"),
        ("broken.js", "export const n =\n  1 +;"),
        ("broken.ts", "export const n: = 1;"),
        ("typed.ts", "export const f = (x: number): number => x.y.z;"),
        ("circle.js", "export { n } from './circle.js'; export * from './circle.js';"),
    ];
    let folder = project("", &files);
    for (kernel, mentions) in [
        ("import { vec3 } from 'gl-matrix'; () => vec3", "`gl-matrix` is a package"),
        ("import { n } from './absent.js'; () => n", "k.js:1:19"),
        ("import { m } from './a.js'; () => m", "a.js has no export `m`"),
        ("import m from './a.js'; () => m", "it has `f`, `n`"),
        ("import { n } from './a.js'; () => n++", "can't be assigned"),
        ("import { n } from './a.js'; const n = 2; () => n", "already declared"),
        ("import { f } from './a.js'; const secret = 1; () => f()", "a.js:2:24"),
        ("import { n } from './broken.js'; () => n", "broken.js:2:"),
        ("import { n } from './broken.ts'; () => n", "broken.ts:1:17"),
        ("import { f } from './typed'; () => f(1)", "(x: number): number => x.y.z"),
        ("import { n } from './circle.js'; () => n", "no export `n`"),
    ] {
        folder.write("k.js", kernel);
        folder.says("run k.js", 1, mentions);
    }
}
